"""A family that levels off at a floor, fitted by the core without start values."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from dataworth._core import fit_floored
from dataworth.forecasting.family_fit import FamilyFit
from dataworth.forecasting.lines import Batch
from dataworth.model.arrays import Floats
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError


@dataclass(frozen=True)
class FlooredFamily:
    """The core knows it by its name.

    Attributes:
        formula: The loss, from n and the parameters by name.
        stationary: Where the total cost of a falling curve turns, from the stake over the cost of one
            example and the parameters by name; None if there is no closed form.
    """

    name: str
    formula: Callable[..., Floats]
    stationary: Callable[..., float] | None = None

    def fit_many(self, batch: Batch, *, bounded: bool = True, n_jobs: int | None = None) -> Floats:
        """r, a, b, c and d, a row for each curve. A parameter that the family lacks is NaN."""
        results = np.empty((len(batch[1]), 5))
        fit_floored(batch, self.name, bounded, results, n_jobs)
        return results

    def fit(self, curve: Curve) -> "FlooredFit":
        batch = curve.sizes.astype(np.float64)[None], curve.mean_error[None], None
        r, *values = self.fit_many(batch)[0].tolist()
        if math.isnan(r):
            raise InputError(
                f"Family {self.name!r} needs three sizes, and losses below 1e75. "
                "Measure more sizes, or give the loss in a larger unit."
            )
        parameters = {
            name: value for name, value in zip("abcd", values, strict=True) if not math.isnan(value)
        }
        return FlooredFit(name=self.name, parameters=parameters, smooth=True, family=self)


@dataclass(frozen=True, kw_only=True)
class FlooredFit(FamilyFit):
    family: FlooredFamily

    def _loss(self, n: Floats) -> Floats:
        return self.family.formula(n, **self.parameters)

    def stationary_sizes(self, stake: float, unit_cost: float) -> tuple[float, ...] | None:
        if self.family.stationary is None:
            return None
        with np.errstate(all="ignore"):
            size = self.family.stationary(np.float64(stake) / unit_cost, **self.parameters)
        return (float(size),) if 0 < size < np.inf else ()
