"""The default schedule."""

from dataclasses import dataclass
from typing import ClassVar

from dataworth.model.schedule import ScheduleState
from dataworth.optimum.single import cheapest


@dataclass(frozen=True)
class Adaptive:
    """Buy up to the forecast's optimum."""

    name: ClassVar[str] = "adaptive"

    def next_size(self, state: ScheduleState) -> int | None:
        if state.forecast is None:
            return None
        best = cheapest(state.forecast, state.costs, state.limits).best_size
        return best if best > state.owned else None
