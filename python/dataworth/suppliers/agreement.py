"""How well a supplier's labels agree with the trusted ones, and whether its errors follow a pattern."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from scipy import stats

from dataworth.measuring.data.frames import Values
from dataworth.model.checks import Floats
from dataworth.suppliers.comparison import Agreement

_Z_90 = NormalDist().inv_cdf(0.95)
# The chance that each test finds a pattern in errors that are random.
_FALSE_ALARM = 0.005


@dataclass(frozen=True)
class Sample:
    """The rows that have both labels, as targets or as the indices of `classes`.

    The last two fields are out-of-fold predictions of models that were trained on each kind of label. They
    are NaN where there is none.
    """

    classes: Values | None
    trusted: Floats
    supplied: Floats
    by_trusted: Floats
    by_supplied: Floats

    @property
    def reliability(self) -> float:
        """The share of the signal that these labels keep: 1 for trusted ones, and 0 for guesses.

        For classes it is Cohen's kappa. Errors in a target add their variance to that of the model's own
        residuals. In both cases, random errors multiply the rows needed by 1 / reliability².
        """
        if self.classes is None:
            noise = np.mean((self.supplied - self.trusted) ** 2)
            predicted = ~np.isnan(self.by_trusted)
            residual = np.var(
                (self.trusted - self.by_trusted)[predicted] if predicted.any() else self.trusted
            )
            return float(np.sqrt(residual / (residual + noise))) if noise else 1.0
        shares = _confusion(self) / self.trusted.size
        by_chance = shares.sum(axis=0) @ shares.sum(axis=1)
        return (
            float(np.clip((np.trace(shares) - by_chance) / (1 - by_chance), 0, 1)) if by_chance < 1 else 0.0
        )


def agreement_of(sample: Sample) -> Agreement:
    rows, misses = sample.trusted.size, sample.supplied - sample.trusted
    patterns = (
        (_shifted_targets if sample.classes is None else _favoured_class)(sample),
        _learnable_errors(sample),
    )
    pattern = " ".join(filter(None, patterns)) or None
    if sample.classes is None:
        mean, margin = float(np.abs(misses).mean()), _Z_90 * float(stats.sem(np.abs(misses)))
        interval = max(mean - margin, 0.0), mean + margin
        return Agreement(rows=rows, share=None, mean_difference=mean, interval=interval, pattern=pattern)
    same = int(np.sum(misses == 0))
    low, high = stats.binomtest(same, rows).proportion_ci(0.9, method="wilson")
    return Agreement(
        rows=rows,
        share=same / rows,
        mean_difference=None,
        interval=(float(low), float(high)),
        pattern=pattern,
    )


def _confusion(sample: Sample) -> Floats:
    """Counts with a row for each trusted class, and a column for each supplied one."""
    assert sample.classes is not None
    counts = np.zeros((len(sample.classes),) * 2)
    np.add.at(counts, (sample.trusted.astype(int), sample.supplied.astype(int)), 1)
    return counts


def _favoured_class(sample: Sample) -> str | None:
    """A class that is given too often. Random flips also add to a rare class, so that is allowed for."""
    assert sample.classes is not None
    counts = _confusion(sample)
    rows, true, right = counts.sum(), counts.sum(axis=1), np.diag(counts)
    gained, lost = counts.sum(axis=0) - right, true - right
    at_random = (rows - true) / rows / (len(true) - 1)
    chances = np.maximum(
        stats.binom.sf(gained - 1, gained + lost, 0.5), stats.binom.sf(gained - 1, lost.sum(), at_random)
    )
    if chances[worst := chances.argmin()] * len(true) > _FALSE_ALARM:
        return None
    return (
        f"It labels {counts[:, worst].sum() / rows:.0%} of the rows as {str(sample.classes[worst])!r}, "
        f"where the trusted share is {true[worst] / rows:.0%}."
    )


def _shifted_targets(sample: Sample) -> str | None:
    misses = sample.supplied - sample.trusted
    if abs(misses.mean()) <= stats.t.isf(_FALSE_ALARM / 2, misses.size - 1) * stats.sem(misses):
        return None
    return (
        f"Its values are too {'high' if misses.mean() > 0 else 'low'} by {abs(misses.mean()):.3g} on average."
    )


def _learnable_errors(sample: Sample) -> str | None:
    """Whether training on these labels moves the predictions for unseen rows towards the supplier's errors.

    Random errors make a classifier worse on all rows alike. Those that it can learn make it worse mainly on
    the rows where the supplier is wrong.
    """
    predicted = ~np.isnan(sample.by_trusted + sample.by_supplied)
    trusted, supplied, before, after = (
        each[predicted] for each in (sample.trusted, sample.supplied, sample.by_trusted, sample.by_supplied)
    )
    if sample.classes is None:
        error, change = supplied - trusted, after - before
    else:
        error, change = 1.0 * (supplied != trusted), 1.0 * (after != trusted) - (before != trusted)
    if not (error.size and np.ptp(error) and np.ptp(change)):
        return None
    products = (error - error.mean()) * (change - change.mean())
    if products.mean() <= stats.t.isf(_FALSE_ALARM, products.size - 1) * stats.sem(products):
        return None
    return "A model that is trained on its labels repeats its errors on rows that it has not seen."
