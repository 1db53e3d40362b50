"""What a learner, a curve family and a forecaster must look like, and the goal of a schedule."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal, Protocol, runtime_checkable

from numpy.typing import ArrayLike

from dataworth.model.checks import Floats, as_amount, as_probability
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError

Task = Literal["classification", "regression"]
# The metadata of a dataclass field that `name(option=value)` cannot set.
NOT_AN_OPTION = {"option": False}


@dataclass(frozen=True)
class Learner:
    """A named model. `make(task, random_state)` gives an unfitted scikit-learn estimator.

    `prepare` does slow work on the rows once, before any fit, and never sees a label. It is a function of X
    that treats each row alone, or a scikit-learn transformer. The estimator gets the rows that it returns.
    """

    name: str
    make: Callable[[Task, int], Any]
    _: KW_ONLY
    prepare: Any = None


Transform = Callable[[Floats], Floats]


@runtime_checkable
class CurveFamily(Protocol):
    """A shape that can be fitted to a learning curve."""

    @property
    def name(self) -> str: ...

    def fit(self, curve: Curve) -> Transform:
        """The fitted loss as a function of an array of sizes.

        The function may have the attributes `parameters`, a dict of numbers; `smooth`, True if it has no
        feature narrower than 1% of n; and `quantiles(n, q)`, which gives an array of (sizes, probabilities).
        """


@dataclass(frozen=True)
class LinearizedFamily:
    """A family that is a straight line, y(error) = a + b x(n), and so is fitted in Rust.

    Each transform takes and gives an array. Without `y`, the loss itself is the line's height.
    `smooth` promises that the curve has no feature narrower than 1% of n, so that a search may skip sizes.
    """

    name: str = field(metadata=NOT_AN_OPTION)
    _: KW_ONLY
    x: Transform = field(metadata=NOT_AN_OPTION)
    y: Transform | None = field(default=None, metadata=NOT_AN_OPTION)
    y_inverse: Transform | None = field(default=None, metadata=NOT_AN_OPTION)
    smooth: bool = field(default=False, metadata=NOT_AN_OPTION)

    def __post_init__(self) -> None:
        if (self.y is None) != (self.y_inverse is None):
            raise InputError(f"Family {self.name!r} has only one of y and y_inverse. Give both, or neither.")


@runtime_checkable
class Forecaster(Protocol):
    """Forecasts a batch of learning curves, with their uncertainty."""

    @property
    def name(self) -> str: ...

    def quantiles(self, curves: Sequence[Curve], n: Floats, q: Floats) -> ArrayLike:
        """The loss that the true one stays under with each probability, as (curves, sizes, probabilities).

        Args:
            curves: The measurements.
            n: The sizes to forecast, with a row for each curve. They need not be whole numbers.
            q: The probabilities, rising.
        """


@dataclass(frozen=True, kw_only=True)
class Goal:
    """A loss to get down to, and the chance with which to get there."""

    error: float
    confidence: float = 0.9

    def __post_init__(self) -> None:
        object.__setattr__(self, "error", as_amount("goal_error", self.error))
        object.__setattr__(self, "confidence", as_probability("confidence", self.confidence))
