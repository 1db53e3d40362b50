"""A curve's fits, pooled into bins."""

from functools import cached_property
from types import SimpleNamespace

import numpy as np

# Sizes are pooled in bins of half a doubling, counted back from the largest.
BINS_PER_DOUBLING = 2
# Neighbouring sizes share most of their training rows, so many of them are worth little more than two.
_MAX_SIZES_PER_BIN = 2
_ASSUMED_ROWS = 2000


class Evidence(SimpleNamespace):
    @cached_property
    def noise(self):
        """The standard deviation of each bin's loss, without the part that all sizes share."""
        rows = self.scoring_rows or _ASSUMED_ROWS
        level = np.maximum(self.error, 1 / rows if self.is_rate else 1e-6 * self.error.max() + 1e-150)
        scoring = level * np.sqrt((np.maximum(1 / level - 1, 1 / rows) if self.is_rate else 2) / rows / 2)
        # From run to run, a real learner's loss varies by about 12% at 16 rows, and less with more.
        sensitivity = 1.3 * level * (1 - level) if self.is_rate else level
        training = sensitivity * 0.12 * 2 ** (1 - self.log_n / 4) / np.sqrt(np.minimum(self.runs, 4))
        assumed = np.hypot(scoring, np.maximum(training, 0.005 * level))
        # About half the variance between folds is the luck of their scoring rows, which all sizes share.
        return np.maximum(assumed, self.scatter / np.sqrt(2))


def pool(curve):
    sizes, repeats = np.unique(curve.n, return_counts=True)
    log_n = np.log2(sizes)
    bins = np.round((log_n - log_n[-1]) * BINS_PER_DOUBLING)
    _, starts, members = np.unique(bins, return_index=True, return_counts=True)
    fits = np.add.reduceat(repeats, starts)

    def pooled(per_size):
        return np.add.reduceat(per_size * repeats, starts) / fits

    means = curve.mean_error
    scale = curve.error.max() or 1.0  # Squares of the losses themselves may overflow.
    squares = mean_by_size(curve.n, ((curve.error - means[np.searchsorted(sizes, curve.n)]) / scale) ** 2)
    return Evidence(
        log_n=pooled(log_n),
        error=pooled(means),
        train_error=None if curve.train_error is None else pooled(mean_by_size(curve.n, curve.train_error)),
        runs=fits / members * np.minimum(members, _MAX_SIZES_PER_BIN),
        scatter=scale * np.sqrt(pooled(squares) / np.maximum(fits - members, 1)),
        largest=int(sizes[-1]),
        scoring_rows=None if curve.eval_rows is None else _scoring_rows(curve, curve.eval_rows),
        owned=curve.owned,
        is_rate=curve.is_rate,
    )


def _scoring_rows(curve, eval_rows):
    """Splits add up, but repeated cross-validation only scores the owned rows again."""
    top = curve.n == curve.n.max()
    most = int(eval_rows[top].max())
    if curve.split is None:
        return most
    splits, place = np.unique(curve.split[top], return_inverse=True)
    by_split = np.zeros(splits.size)
    np.maximum.at(by_split, place, eval_rows[top])
    # Where n counts groups, the share that one split holds out tells how many rows there are.
    rows = curve.owned if curve.unit == "rows" else most * curve.owned / max(curve.owned - curve.n.max(), 1)
    return int(min(by_split.sum(), max(rows, most)))


def mean_by_size(n, values):
    return np.array([values[n == size].mean() for size in np.unique(n)])
