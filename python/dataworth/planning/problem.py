"""One buying decision: what a schedule is told, and the searches that it shares with its plan."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol, runtime_checkable

from dataworth.model.costs import CostItems, Costs
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError
from dataworth.model.forecast import Forecast, has_enough_sizes
from dataworth.model.limits import Limits
from dataworth.model.protocols import Goal
from dataworth.planning.goals.prospect import Prospect, prospect_of
from dataworth.planning.goals.route import Route, route_to
from dataworth.planning.objective import itemise
from dataworth.planning.one_order import Optimum, cheapest
from dataworth.planning.stages import Step, first_order


@dataclass(frozen=True)
class Problem:
    """The searches for one decision. Each is run at most once.

    `topping_up` says whether orders have been placed before. `prospect` and `route` need a goal.
    """

    forecast: Forecast
    costs: Costs
    limits: Limits
    goal: Goal | None
    topping_up: bool

    @cached_property
    def current_cost_items(self) -> CostItems:
        return itemise(self.forecast, self.costs, self.limits.owned, self.limits.owned)

    @cached_property
    def optimum(self) -> Optimum:
        return cheapest(self.forecast, self.costs, self.limits)

    @cached_property
    def step(self) -> Step:
        if self.limits.rounds in (0, 1):
            return Step(self.optimum.best_size)
        return first_order(self.forecast, self.costs, self.limits, self.optimum)

    @cached_property
    def prospect(self) -> Prospect:
        assert self.goal is not None
        return prospect_of(self.forecast, self.goal, self.costs, self.limits)

    @cached_property
    def route(self) -> Route:
        assert self.goal is not None
        return route_to(
            self.forecast, self.goal, self.costs, self.limits, self.prospect, topping_up=self.topping_up
        )


@dataclass(frozen=True, kw_only=True)
class ScheduleState:
    """The information that a schedule receives to decide the next order.

    Attributes:
        curve: The measured curve, or None if nothing has been measured yet.
        costs: The prices.
        limits: The number of examples you own, and the limits on buying more.
        orders: The number of examples that each past order delivered, oldest first.
        previous_curve: The curve as it was when the last of those orders was placed, or None.
        goal: The loss to reach, or None if the plan minimises the total cost.
        make_forecast: The function that makes `forecast`. It is called when `forecast` is first read.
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
        """The number of examples you own."""
        return self.limits.owned

    @cached_property
    def forecast(self) -> Forecast | None:
        """The forecast of the curve, or None if the curve has fewer than three sizes."""
        if self.curve is None or not has_enough_sizes(self.curve):
            return None
        return self.make_forecast(self.curve)

    @property
    def forecast_was_read(self) -> bool:
        """Whether `forecast` has been read. If a schedule never reads it, its plan has no forecast."""
        return "forecast" in self.__dict__

    @cached_property
    def _problem(self) -> Problem | None:
        if self.forecast is None:
            return None
        return Problem(self.forecast, self.costs, self.limits, self.goal, topping_up=bool(self.orders))


def problem_of(state: ScheduleState) -> Problem | None:
    """The state's `Problem`, which is not public. None while there is no forecast."""
    return state._problem


@runtime_checkable
class Schedule(Protocol):
    """A rule that decides the size of the next order.

    Any object with a `name` and a `next_size` method is a schedule. Two more attributes are optional:

    - `family` names the family or forecaster to use if the user names none.
    - `stepwise` is True if the schedule can start without a curve. A replay then buys no pilot, and trains
      one model for each order.
    """

    @property
    def name(self) -> str:
        """The name that selects the schedule, and that results show."""

    def next_size(self, state: ScheduleState) -> int | None:
        """Return the total number of examples to own after the next order, or None to stop buying."""
