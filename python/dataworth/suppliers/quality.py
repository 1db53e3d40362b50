"""How much a supplier's labels are worth, compared with trusted labels.

Errors in labels do two kinds of harm. More rows make up for random errors. The model learns systematic
errors, and no number of rows removes them. A pilot shows neither exactly, so a supplier is described by
several equally likely pairs of the two.
"""

from dataclasses import dataclass
from typing import NamedTuple
from zlib import crc32

import numpy as np

from dataworth.forecasting.evidence import pool
from dataworth.model.checks import Floats
from dataworth.model.curve import Curve
from dataworth.model.forecast import Forecast
from dataworth.suppliers.agreement import agreement_of
from dataworth.suppliers.pilot import Pilot, Trial

DRAWS = 32
_CANDIDATES = 2_048
# The harm that errors do, as a multiple of that of random ones: its median, and the spread of its log.
_SEVERITY, _SEVERITY_SPREAD = 0.8, 0.5
# The Beta distribution of the systematic share of that harm, by whether the errors show a pattern.
_SYSTEMATIC = {False: (1.0, 2.0), True: (3.0, 1.0)}
_LEAST_RELIABILITY = 0.02
# If a supplier's curve is this many times as long as the trusted one, its last point is extra evidence.
_MUCH_FURTHER = 1.5
_ONE_DEVIATION = 0.68


class Quality(NamedTuple):
    """Each field has `DRAWS` equally likely values.

    Attributes:
        worth: How many trusted rows one of these rows replaces.
        bias: The harm that remains however many rows are bought. `Harm` turns it into a loss.
    """

    worth: Floats
    bias: Floats


TRUSTED = Quality(np.ones(DRAWS), np.zeros(DRAWS))


@dataclass(frozen=True)
class Harm:
    """What a bias does to the loss of a model.

    A classifier keeps a share exp(-bias) of its lead over `chance`. In regression, which has no `chance`,
    the size of the residuals grows by exp(bias), and the loss by that factor raised to `power`.
    """

    chance: float | None
    power: int = 1

    def __call__(self, loss: Floats, bias: Floats) -> Floats:
        """A negative bias removes the harm that a positive one does."""
        if self.chance is None:
            return loss * np.exp(self.power * bias)
        harmed: Floats = np.maximum(loss - np.expm1(-bias) * np.maximum(self.chance - loss, 0), 0)
        return harmed

    def bias_between(self, loss: float, harmed: Floats) -> Floats:
        """The bias that turns one loss into the other; 0 if the other is no higher."""
        tiny = np.finfo(float).eps
        if self.chance is None:
            return np.log(np.maximum(harmed / max(loss, tiny), 1)) / self.power
        return np.log(np.maximum((self.chance - loss) / np.maximum(self.chance - harmed, tiny), 1))


def harm_of(pilot: Pilot) -> Harm:
    curve, sample = pilot.curve, pilot.trials[0].sample
    if sample.classes is None:
        return Harm(None, 2 if curve.metric in ("mse", "mean-squared-error") else 1)
    # With a rare class, bad labels can do worse than always naming the majority.
    guessing = 1 - 1 / len(sample.classes) if curve.metric == "error" else 0.0
    measured = max(each.mean_error[-1] for each in (curve, *(trial.curve for trial in pilot.trials)))
    return Harm(float(max(curve.baseline_error or 0, guessing, measured)))


def quality_of(trial: Trial, trusted: Forecast, harm: Harm) -> Quality:
    """Draws from a prior based on the agreement, weighted by the gap between the two measured curves."""
    if trial.is_trusted:
        return TRUSTED
    # Suppliers are uncertain independently of each other, and the same pilot always gives the same answer.
    rng, sample = np.random.default_rng(crc32(trial.sample.supplied.tobytes())), trial.sample
    rows, reliability = sample.trusted.size, max(sample.reliability, _LEAST_RELIABILITY)
    log_damage = (-np.log(reliability) + 0.5 / rows) * _SEVERITY
    spread = np.hypot(_SEVERITY_SPREAD, 1 / np.sqrt(1 + rows * (1 - reliability) / 2))
    log_damage = np.minimum(log_damage * rng.lognormal(0, spread, _CANDIDATES), -np.log(_LEAST_RELIABILITY))
    systematic = rng.beta(*_SYSTEMATIC[agreement_of(sample).pattern is not None], _CANDIDATES)
    worth, bias = np.exp(-2 * log_damage * (1 - systematic)), log_damage * systematic

    n, gap, noise = _measured_gap(trial.curve, trusted.curve)
    diluted = trusted.error(np.maximum(n * worth[:, None], 1))
    expected = (harm(diluted, bias[:, None]) - trusted.error(n)).mean(axis=1)
    misfit = ((gap - expected) / noise) ** 2
    if trial.curve.sizes[-1] >= _MUCH_FURTHER * trusted.curve.sizes[-1]:
        misfit += _misfit_at_largest_size(trial.curve, trusted, harm, Quality(worth, bias))
    order = np.argsort(log_damage)
    weights = np.cumsum(np.exp((misfit.min() - misfit[order]) / 2))
    drawn = rng.permutation(order[np.searchsorted(weights, (np.arange(DRAWS) + 0.5) / DRAWS * weights[-1])])
    return Quality(worth[drawn], bias[drawn])


def _misfit_at_largest_size(supplied: Curve, trusted: Forecast, harm: Harm, candidates: Quality) -> Floats:
    """The squared z-score of each candidate. A loss that kept falling rules out a large bias."""
    evidence, sizes = pool(supplied), np.maximum(supplied.sizes[-1] * candidates.worth, 1)
    low, high = trusted.interval(float(np.median(sizes)), level=_ONE_DEVIATION)
    expected = harm(trusted.error(sizes), candidates.bias)
    misfit: Floats = ((evidence.error[-1] - expected) / np.hypot(evidence.noise[-1], (high - low) / 2)) ** 2
    return misfit


def _measured_gap(supplied: Curve, trusted: Curve) -> tuple[Floats, float, float]:
    """The largest sizes that both curves have, the mean gap between the two there, and its standard error."""
    n = min(supplied.sizes[-1], trusted.sizes[-1]) * np.array([0.5, 0.71, 1])
    evidence = pool(supplied), pool(trusted)
    first, second = (np.interp(np.log2(n), each.log_n, each.error).mean() for each in evidence)
    noise = np.hypot(*(np.interp(np.log2(n[-1]), each.log_n, each.noise) for each in evidence))
    return n, float(first - second), float(noise)
