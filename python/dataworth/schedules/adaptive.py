"""The default schedule."""

from dataclasses import dataclass
from typing import ClassVar

from dataworth.model.schedule import ScheduleState
from dataworth.optimum.single import cheapest
from dataworth.schedules.goal import next_size_for_goal


@dataclass(frozen=True)
class Adaptive:
    """Buy up to the forecast's optimum."""

    name: ClassVar[str] = "adaptive"

    def next_size(self, state: ScheduleState) -> int | None:
        if state.forecast is None:
            return None
        if state.goal is not None:
            return next_size_for_goal(state, state.forecast, state.goal)
        best = cheapest(state.forecast, state.costs, state.limits).best_size
        return best if best > state.owned else None
