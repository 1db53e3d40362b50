"""Adapts a prior to a team's own finished curves, and scores a prior on such curves."""

from collections.abc import Iterator, Sequence

import numpy as np

from dataworth.forecasting.auto.bands import Bands, bands_of
from dataworth.forecasting.auto.prior import Prior
from dataworth.forecasting.auto.training.bank import bank_of, recording_of
from dataworth.forecasting.auto.training.fit import refit_networks
from dataworth.forecasting.auto.training.pilots import Variety, draw_examples
from dataworth.forecasting.evidence import pool
from dataworth.model.checks import Floats, Ints
from dataworth.model.curve import Curve
from dataworth.model.forecast import LEAST_SIZES, SCORES

# Few curves get few examples, so that they move the prior only a little.
_EXAMPLES_PER_CURVE = 4000
_MOST_EXAMPLES = 120_000
_VARIETY = Variety(varied=0.3, blur=0.1, warp=0.2)
# A pilot is scored this many doublings ahead, from about twice its size to about 16 times.
_NEAREST, _FARTHEST = 0.7, 4.5
_MOST_PILOTS = 6
_SCORES_OF_INTERVAL = (-1.645, 0, 1.645)


def adapt(prior: Prior, curves: Sequence[Curve], rng: np.random.Generator) -> Prior:
    bank = bank_of([recording_of(curve, "") for curve in curves], rng)
    count = min(_EXAMPLES_PER_CURVE * len(curves), _MOST_EXAMPLES)
    return refit_networks(prior, draw_examples(bank, count, _VARIETY, rng), rng)


def pilot_ends(curve: Curve) -> Ints:
    """The bins at which a pilot could end, and be scored on a later one."""
    log_n = pool(curve).log_n
    ahead = log_n - log_n[:, None]
    (ends,) = np.nonzero(((ahead >= _NEAREST) & (ahead <= _FARTHEST)).any(axis=1))
    return ends[ends >= LEAST_SIZES - 1]


def trial(prior: Prior, curve: Curve) -> Floats:
    """How forecasts from the curve's start turned out: the means of three figures.

    They are the absolute log ratio of the median to the truth, the log of Winkler's score of the 90% interval
    over the truth, and whether that interval held.
    """
    rows = []
    least = 1e-3 * curve.error.max() + 1e-300
    for bands, sizes, truth in _forecasts(prior, curve):
        table = bands.quantiles_at(sizes)
        low, median, high = np.array([np.interp(_SCORES_OF_INTERVAL, SCORES, row) for row in table]).T
        outside = np.abs(truth - truth.clip(low, high))
        miss = np.abs(np.log((median + least) / (truth + least)))
        rows.append([miss, np.log((high - low + 20 * outside + least) / (truth + least)), outside == 0])
    means: Floats = np.hstack(rows).mean(axis=1)
    return means


def _forecasts(prior: Prior, curve: Curve) -> Iterator[tuple[Bands, Floats, Floats]]:
    whole, ends = pool(curve), pilot_ends(curve)
    for end in ends[:: -(-ends.size // _MOST_PILOTS)]:
        pilot = curve.select(np.log2(curve.n) < whole.log_n[end : end + 2].mean())
        ahead = whole.log_n - whole.log_n[end]
        scored = (ahead >= _NEAREST) & (ahead <= _FARTHEST)
        yield bands_of(pilot, prior), np.exp2(whole.log_n[scored]), whole.error[scored]
