"""A recorded curve as a supplier: it hands out the fits that an order pays for, and no others."""

import math

import numpy as np

from dataworth.model.arrays import Floats, Ints
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError


class Recording:
    def __init__(self, curve: Curve) -> None:
        if not isinstance(curve, Curve):
            raise InputError(
                f"Expected a Curve, but got {type(curve).__name__}. To replay on a pool of rows, measure it "
                "first, at the sizes that are to be on sale."
            )
        self.sizes, self.errors, self.metric = curve.sizes, curve.mean_error, curve.metric
        self.has_times = curve.fit_seconds is not None
        seconds = curve.mean_fit_seconds
        self.seconds: Floats = np.zeros(self.sizes.size) if seconds is None else seconds
        self._curve, self._place_of_fit = curve, np.searchsorted(self.sizes, curve.n)

    def place_of(self, total: int) -> int:
        """Of the largest recorded size that so many examples can train; -1 if there is none."""
        return int(np.searchsorted(self.sizes, total, side="right")) - 1

    def models_for(self, before: int, total: int, *, stepwise: bool) -> Ints:
        """The places of the models built when an order takes one from `before` to `total`.

        A schedule of the papers builds one. Any other gets what `measure` would give it: the sizes
        nearest to steps of sqrt(2) down from the top.
        """
        first, last = self.place_of(before) + 1, self.place_of(total)
        if stepwise or last - first < 3:
            return np.arange(last if stepwise else first, last + 1)
        logs = np.log2(self.sizes[first : last + 1])
        ladder = logs[-1] - np.arange(math.floor(2 * (logs[-1] - logs[0])) + 1) / 2
        return np.unique(first + np.abs(logs - ladder[:, None]).argmin(axis=1))

    def fits_at(self, places: Ints, owned: int) -> Curve:
        """A copy, without what measuring found in the whole pool."""
        fits = (self._place_of_fit == places[:, None]).any(axis=0)
        return self._curve.select(fits, owned=owned, class_counts=None, warnings=(), failures=())
