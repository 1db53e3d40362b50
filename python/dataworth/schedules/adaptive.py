"""The default schedule."""

from dataclasses import dataclass
from typing import ClassVar

from dataworth.model.schedule import ScheduleState
from dataworth.optimum.orderable import nearest_orderable
from dataworth.optimum.single import cheapest
from dataworth.optimum.staged import first_order
from dataworth.schedules.goal import next_size_for_goal

# With these warnings the forecast is a guess, and the order that tests it should be small.
_DOUBTS = frozenset({"rising", "no-skill", "poor-fit", "few-rows", "narrow-range", "flat"})
_LARGEST_PROBE = 4


@dataclass(frozen=True)
class Adaptive:
    """Place the order of lowest expected cost, counting what it will reveal for the orders after it."""

    name: ClassVar[str] = "adaptive"

    def next_size(self, state: ScheduleState) -> int | None:
        forecast, costs, limits = state.forecast, state.costs, state.limits
        if forecast is None:
            return None
        if state.goal is not None:
            return next_size_for_goal(state, forecast, state.goal)
        single = cheapest(forecast, costs, limits)
        size = single.best_size
        if limits.rounds is None or limits.rounds > 1:
            size = first_order(forecast, costs, limits, single)
            probe = _LARGEST_PROBE * max(state.owned, 1)
            if size > probe and any(each.code in _DOUBTS for each in forecast.warnings):
                smaller = nearest_orderable(probe, costs, limits)
                # Where a fee outweighs the examples, a small order saves nothing.
                if (
                    costs.order_cost(smaller - state.owned)
                    < costs.order_cost(size - state.owned) - costs.per_order
                ):
                    size = smaller
        return size if size > state.owned else None
