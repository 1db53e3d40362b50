"""What every forecast offers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import ArrayLike

from dataworth.model import services
from dataworth.model.arrays import Floats, as_floats
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError
from dataworth.model.notice import Notice
from dataworth.model.runtime import RuntimeCurve
from dataworth.model.value import ArrayValue

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LEAST_SIZES = 3


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Forecast(ArrayValue, ABC):
    """The loss to expect at any training size. `dataworth.forecast` makes one.

    Attributes:
        curve: The measurements that it rests on.
        family: "auto", or the name of the fitted family.
        runtime: CPU time against size; None where the curve has no fit times.
        warnings: Reasons to doubt it.
    """

    curve: Curve
    family: str
    runtime: RuntimeCurve | None
    warnings: tuple[Notice, ...]

    @property
    def smooth(self) -> bool:
        """Whether the expected loss has no feature narrower than 1% of n, so that a search may skip sizes."""
        return False

    @property
    def parameters(self) -> dict[str, float]:
        """The fitted parameters of a named family that tells them."""
        return {}

    @property
    def r(self) -> float | None:
        """Pearson's correlation of a linearised family; negative where the curve falls."""
        return None

    @abstractmethod
    def _error(self, n: Floats) -> Floats:
        """The expected loss at a flat array of valid sizes."""

    @overload
    def error(self, n: float) -> float: ...
    @overload
    def error(self, n: ArrayLike) -> Floats: ...
    def error(self, n: ArrayLike) -> float | Floats:
        """The expected loss at `n`, a number or an array."""
        sizes = _checked(n)
        return _shaped(self._error(sizes.ravel()), sizes)

    def plot(self, ax: "Axes | None" = None, *, up_to: int | None = None) -> "Axes":
        """Draw the forecast and its 90% interval, by default up to 16 times what is owned."""
        axes: Axes = services.call("plot_forecast", self, ax, up_to=up_to)
        return axes

    def cpu_seconds(self, n: ArrayLike) -> Floats:
        """The CPU time of one fit at `n`."""
        if self.runtime is None:
            raise InputError(
                "CPU time has a price, but the curve has no fit times. "
                "Add fit_seconds to the curve, or leave the CPU price at 0."
            )
        return self.runtime(n)


def _checked(n: ArrayLike) -> Floats:
    sizes = as_floats("n", n)
    if sizes.size and not (sizes.min() > 0 and sizes.max() < np.inf):
        raise InputError("n must hold training sizes: finite numbers above 0.")
    return sizes


def _shaped(values: Floats, like: Floats) -> Any:
    return float(values[0]) if like.ndim == 0 else values.reshape(like.shape)
