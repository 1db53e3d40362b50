"""What a learner, a curve family and a schedule must look like."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any, Literal, Protocol, runtime_checkable

from dataworth.model.checks import Floats, as_amount, as_probability
from dataworth.model.costs import Costs
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError
from dataworth.model.forecast import LEAST_SIZES, Forecast
from dataworth.model.limits import Limits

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


@dataclass(frozen=True, kw_only=True)
class ScheduleState:
    """All that a buyer knows when it decides.

    Attributes:
        curve: What has been measured; None before anything has.
        costs: The prices.
        limits: What is owned, and what may still be bought.
        orders: Examples that each past order brought, oldest first.
        previous_curve: What had been measured when the last of those orders was placed.
        goal: The loss to reach, where that replaces a price per error.
        make_forecast: Gives `forecast`, when a schedule first asks for it.
    """

    curve: Curve | None
    costs: Costs
    limits: Limits
    orders: tuple[int, ...] = ()
    previous_curve: Curve | None = None
    goal: Goal | None = None
    make_forecast: Callable[[Curve], Forecast] = field(repr=False, compare=False)

    def __post_init__(self) -> None:
        if self.goal and self.curve is not None and self.curve.is_rate and (error := self.goal.error) >= 1:
            raise InputError(
                f"The goal is {error:g}, but a rate is a fraction. Give {error / 100:g} for {error:g}%."
            )

    @property
    def owned(self) -> int:
        return self.limits.owned

    @cached_property
    def forecast(self) -> Forecast | None:
        """The curve's forecast; None while it has fewer than three sizes."""
        if self.curve is None or self.curve.sizes.size < LEAST_SIZES:
            return None
        return self.make_forecast(self.curve)

    @property
    def forecast_was_read(self) -> bool:
        return "forecast" in self.__dict__


@runtime_checkable
class Schedule(Protocol):
    """A rule for what to order next.

    It may have a `family` attribute too: the forecast that it wants where the user names none.
    """

    @property
    def name(self) -> str: ...

    def next_size(self, state: ScheduleState) -> int | None:
        """The total to own after the next order, or None to stop."""
