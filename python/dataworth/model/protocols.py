"""What a learner and a curve family must look like, and the goal that a schedule may be given."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, Protocol, runtime_checkable

from dataworth.model.checks import Floats, as_amount, as_probability
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError

Task = Literal["classification", "regression"]


@dataclass(frozen=True)
class Learner:
    """A named model. `make(task, random_state)` gives an unfitted scikit-learn estimator."""

    name: str
    make: Callable[[Task, int], Any]


Transform = Callable[[Floats], Floats]


@runtime_checkable
class CurveFamily(Protocol):
    """A shape that can be fitted to a learning curve."""

    @property
    def name(self) -> str: ...

    def fit(self, curve: Curve) -> Transform:
        """The fitted loss as a function of an array of sizes."""


@dataclass(frozen=True)
class LinearizedFamily:
    """A family that is a straight line, y(error) = a + b x(n), and so is fitted in Rust.

    Each transform takes and gives an array. Without `y`, the loss itself is the line's height.
    """

    name: str
    _: KW_ONLY
    x: Transform
    y: Transform | None = None
    y_inverse: Transform | None = None

    def __post_init__(self) -> None:
        if (self.y is None) != (self.y_inverse is None):
            raise InputError(f"Family {self.name!r} has only one of y and y_inverse. Give both, or neither.")


@dataclass(frozen=True, kw_only=True)
class Goal:
    """A loss to get down to, and the chance with which to get there."""

    error: float
    confidence: float = 0.9

    def __post_init__(self) -> None:
        object.__setattr__(self, "error", as_amount("goal_error", self.error))
        object.__setattr__(self, "confidence", as_probability("confidence", self.confidence))
