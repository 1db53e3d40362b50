"""The first order for a schedule that needs a forecast, where there is none yet."""

from dataclasses import dataclass
from typing import ClassVar

from dataworth.model.forecast import LEAST_SIZES
from dataworth.model.schedule import Schedule, ScheduleState
from dataworth.schedules.steps import FIRST_ORDER, is_stepwise


@dataclass(frozen=True)
class Pilot:
    """Buy enough to measure a curve on. A `recorded` curve has a point only at each size on sale."""

    name: ClassVar[str] = "pilot"
    recorded: bool = False

    def next_size(self, state: ScheduleState) -> int | None:
        listed = state.limits.sizes
        if listed is None or not self.recorded:
            return FIRST_ORDER
        measured = 0 if state.curve is None else state.curve.sizes.size
        return int(listed[min(LEAST_SIZES - measured, listed.size - 1)])


def needs_pilot(schedule: Schedule, state: ScheduleState) -> bool:
    """So a plugin's schedule may count on a curve and a forecast, as it can in a plan."""
    return not is_stepwise(schedule) and (state.curve is None or state.curve.sizes.size < LEAST_SIZES)
