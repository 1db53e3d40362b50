"""One buying decision, whose searches are each run once and shared by the schedule and its plan."""

from dataclasses import dataclass
from functools import cached_property

from dataworth.model.costs import Costs
from dataworth.model.forecast import Forecast
from dataworth.model.limits import Limits
from dataworth.model.protocols import Goal, ScheduleState
from dataworth.planning.goals.prospect import Prospect, prospect_of
from dataworth.planning.goals.route import Route, route_to
from dataworth.planning.one_order import Optimum, cheapest


@dataclass(frozen=True)
class Problem:
    """`topping_up` says whether orders have been placed before. `prospect` and `route` need a goal."""

    forecast: Forecast
    costs: Costs
    limits: Limits
    goal: Goal | None
    topping_up: bool

    @cached_property
    def optimum(self) -> Optimum:
        return cheapest(self.forecast, self.costs, self.limits)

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


def problem_of(state: ScheduleState) -> Problem | None:
    """The same object on every call. None while there is no forecast."""
    if state.forecast is None:
        return None
    problem = Problem(state.forecast, state.costs, state.limits, state.goal, topping_up=bool(state.orders))
    return vars(state).setdefault("_problem", problem)  # type: ignore[no-any-return]
