"""Finds a quick built-in learner that is clearly better than the one that was named."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from dataworth.measuring.data.dataset import Dataset
from dataworth.measuring.learners.auto.choice import builtin_trainers, candidates
from dataworth.measuring.learners.trainers import Trainer
from dataworth.measuring.running.job import Fit, FitResult, Workload, run_fit
from dataworth.model.checks import Floats
from dataworth.model.errors import DataworthError
from dataworth.model.losses import RATES
from dataworth.model.notice import Notice, better_learner

# A caller who asks for fewer fits wants a quick answer, and the check would take a large part of it.
LEAST_FITS = 30
MOST_TRIAL_ROWS = 1_000
MOST_CONFIRMING_ROWS = 20_000
CONFIRMING_RUNS = 3
# The gain must be this share of the loss, and this many standard errors.
LEAST_GAIN = 0.1
LEAST_STANDARD_ERRORS = 2.5


def find_better_learner(data: Dataset, work: Workload, results: Mapping[Fit, FitResult]) -> list[Notice]:
    """Try two other learners with one small fit each. If the better one is ahead, confirm on other runs."""
    [named] = work.trainers
    if len(results) < LEAST_FITS or not isinstance(named, Trainer) or named.kernel_columns is not None:
        return []
    own = {(fit.run, fit.n): result for fit, result in results.items() if result.cause is None}
    rows = {n: len(work.runs[0].subsets.rows(n)) for run, n in own if run == 0}
    if not (small := [n for n in rows if rows[n] <= MOST_TRIAL_ROWS]):
        return []
    trial, largest = max(small), max(n for n in rows if rows[n] <= MOST_CONFIRMING_ROWS)
    runs = [run for run in range(1, 1 + CONFIRMING_RUNS) if (run, largest) in own]
    if not runs:
        return []

    def losses_of(fits: list[FitResult]) -> Floats:
        return np.nan_to_num(work.metric.as_losses(np.array([each.value for each in fits])), nan=np.inf)

    try:
        names = [name for name in _quick_learners(data, work, rows[largest]) if name != named.name]
        rivals = replace(
            work, trainers=tuple(builtin_trainers(names, data, work.metric, range(len(work.runs))))
        )
        trials = losses_of([run_fit(rivals, Fit(index, 0, trial)) for index in range(len(names))])
        if not names or trials.min() >= (1 - LEAST_GAIN / 2) * losses_of([own[0, trial]])[0]:
            return []
        best, theirs, ours = int(trials.argmin()), np.empty(0), losses_of([own[run, largest] for run in runs])
        for run in runs:
            theirs = np.append(theirs, losses_of([run_fit(rivals, Fit(best, run, largest))]))
            if theirs.mean() >= ours[: theirs.size].mean():
                return []
    except (DataworthError, ValueError, TypeError):  # The built-in learners cannot take these features.
        return []
    loss, rival_loss = float(ours.mean()), float(theirs.mean())
    scoring_rows = np.unique(np.concatenate([work.runs[run].test for run in runs])).size
    # For a rate, this is the variance of a paired difference if half of the rival's mistakes are shared.
    noise = np.sqrt(loss / scoring_rows) if work.metric.name in RATES else loss / np.sqrt(scoring_rows)
    noise = max(noise, np.std(ours - theirs) / np.sqrt(max(len(runs) - 1, 1)))
    if loss - rival_loss <= max(LEAST_GAIN * loss, LEAST_STANDARD_ERRORS * noise):
        return []
    return [
        better_learner(names[best], rival_loss, named.name, loss, metric=work.metric.name, rows=rows[largest])
    ]


def _quick_learners(data: Dataset, work: Workload, rows: int) -> list[str]:
    """A linear model and an ensemble of trees, where each suits the table."""
    suited = candidates(data, work.metric, rows)
    trees = [name for name in ("deep-boosting", "extra-forest") if name in suited]
    return [name for name in suited if name in ("logistic", "linear-text")] + trees[:1]
