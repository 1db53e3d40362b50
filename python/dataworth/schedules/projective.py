"""Last's projective sampling."""

from dataclasses import dataclass
from typing import ClassVar

from dataworth.model.schedule import ScheduleState
from dataworth.optimum.single import cheapest


@dataclass(frozen=True, kw_only=True)
class Projective:
    """Buy an increment at a time until a family's r is negative, then buy up to that family's optimum."""

    name: ClassVar[str] = "projective"
    family: ClassVar[str] = "pearson"

    def next_size(self, state: ScheduleState) -> int | None:
        forecast = state.forecast
        if forecast is None or (forecast.r is not None and forecast.r >= 0):
            return state.owned + max(1, (state.limits.available or 100 * state.owned) // 100)
        best = cheapest(forecast, state.costs, state.limits).best_size
        return best if best > state.owned else None
