"""One family, fitted to one curve."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from dataworth.forecasting.family_calls import refuse_where, transform
from dataworth.forecasting.known_line import KnownLine
from dataworth.model.arrays import Floats
from dataworth.model.family import LinearizedFamily, Transform

# A curve that overflows stops here, where a price of 0 still makes it free.
_LARGEST_LOSS = 1e300


@dataclass(frozen=True, kw_only=True)
class FamilyFit(ABC):
    """The fitted loss as a function of an array of sizes, not clipped to what the loss can be.

    Attributes:
        name: The family's.
        parameters: By their names in the family's formula; empty where the family keeps them to itself.
        r: Pearson's r on the straightened axes, for a linearised family.
        smooth: Whether the curve is known to have no feature narrower than 1% of n.
    """

    name: str
    parameters: Mapping[str, float] = field(default_factory=dict)
    r: float | None = None
    smooth: bool = False

    @abstractmethod
    def _loss(self, n: Floats) -> Floats: ...

    def __call__(self, n: ArrayLike) -> Floats:
        sizes = np.asarray(n, dtype=np.float64)
        with np.errstate(all="ignore"):
            loss = self._loss(sizes.ravel())
        if not np.isfinite(loss).all():
            refuse_where(np.isnan(loss), self.name, "fitted curve", sizes.ravel(), loss)
            loss = np.clip(loss, -_LARGEST_LOSS, _LARGEST_LOSS)
        return loss.reshape(sizes.shape)

    def stationary_sizes(self, stake: float, unit_cost: float) -> tuple[float, ...] | None:
        """Where `n * unit_cost + max(loss, 0) * stake` can turn upwards; None if there is no closed form.

        The cheapest whole size is a neighbour of one of these, or a bound of the search.
        """
        return None


@dataclass(frozen=True, kw_only=True)
class LineFit(FamilyFit):
    """y(loss) = intercept + slope x(n)"""

    family: LinearizedFamily
    intercept: float
    slope: float

    def _loss(self, n: Floats) -> Floats:
        height = self.slope * transform(self.name, "x", self.family.x, n)
        height += self.intercept
        inverse = self.family.y_inverse
        return height if inverse is None else transform(self.name, "y_inverse", inverse, height)

    def stationary_sizes(self, stake: float, unit_cost: float) -> tuple[float, ...] | None:
        if not isinstance(self.family, KnownLine):
            return None
        if self.slope >= 0:
            return ()
        with np.errstate(all="ignore"):
            sizes = self.family.stationary(self.intercept, self.slope, np.float64(stake) / unit_cost)
        return tuple(float(size) for size in sizes if 0 < size < np.inf)


@dataclass(frozen=True, kw_only=True)
class OpaqueFit(FamilyFit):
    """Whatever function a family's own `fit` gave."""

    function: Transform

    def _loss(self, n: Floats) -> Floats:
        return transform(self.name, "fitted curve", self.function, n)
