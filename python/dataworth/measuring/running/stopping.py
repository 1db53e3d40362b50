"""Early stopping: which fits a default measurement can skip.

Prices are not known yet, so the rules hold for any price. The best order depends mostly on how fast the loss
falls at the largest sizes. Total cost is flat near its minimum, so once that slope is known to within a
quarter, a more exact one changes the cost by well under 1%.
"""

from collections.abc import Mapping

import numpy as np

from dataworth.measuring.request import Request
from dataworth.measuring.running.job import Fit, FitResult, Workload
from dataworth.measuring.sampling.splits import DEFAULT_FOLDS
from dataworth.model.checks import Ints
from dataworth.model.losses import RATES

# The advice depends mostly on the sizes within three doublings of the largest.
DECISIVE_RANGE = 8.5
SLOPE_TOLERANCE = 0.25
# Where a curve is flat, its slope need only be known to this share of the loss, per doubling.
FLAT_TOLERANCE = 0.005
# To leave out folds, those that were run must have had this many test rows, and for a rate, mistakes.
LEAST_RUNS = 3
LEAST_SCORING_ROWS = 5_000
LEAST_MISTAKES = 200


def may_stop_early(request: Request) -> bool:
    """No fit is skipped if the caller chose the repeats, sizes or splits."""
    return all(
        each is None
        for each in (request.repeats, request.sizes, request.cv, request.protocol, request.chosen)
    )


def sizes_of_run(sizes: Ints, run: int) -> Ints:
    return sizes if run < DEFAULT_FOLDS else sizes[sizes * DECISIVE_RANGE >= sizes[-1]]


def is_checkpoint(runs: int) -> bool:
    """Whether to consider stopping after so many runs."""
    return runs == LEAST_RUNS or (runs > 0 and runs % DEFAULT_FOLDS == 0)


def is_precise_enough(work: Workload, sizes: Ints, results: Mapping[Fit, FitResult], runs: int) -> bool:
    """Whether the first `runs` runs give every curve's slope precisely enough. False if a fit failed."""
    sizes = sizes_of_run(sizes, DEFAULT_FOLDS)
    rows = np.unique(np.concatenate([run.test for run in work.runs[:runs]])).size
    if len(sizes) < 2 or (runs < DEFAULT_FOLDS and rows < LEAST_SCORING_ROWS):
        return False
    for trainer in range(len(work.trainers)):
        values = np.array([[results[Fit(trainer, run, int(n))].value for run in range(runs)] for n in sizes])
        if not np.isfinite(values).all():
            return False
        loss = abs(values[-1].mean())
        if work.metric.scorer is not None:
            loss = min(loss, abs(1 - loss))  # A score's best value is 0 or 1.
        if runs < DEFAULT_FOLDS and work.metric.name in RATES and loss * rows < LEAST_MISTAKES:
            return False
        slopes = np.polyfit(np.log2(sizes), values, 1)[0]
        noise = slopes.std(ddof=1) / np.sqrt(runs)
        if runs >= 2 * DEFAULT_FOLDS:
            # Repeats cannot remove the test rows' sampling error, so see how far the last moved the slope.
            noise = min(noise, abs(slopes.mean() - slopes[:-DEFAULT_FOLDS].mean()))
        if noise > max(SLOPE_TOLERANCE * abs(slopes.mean()), FLAT_TOLERANCE * loss):
            return False
    return True
