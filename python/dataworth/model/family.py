"""The protocols of curve families."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Protocol, runtime_checkable

from dataworth.model.arrays import Floats
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError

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
