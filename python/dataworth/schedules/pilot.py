"""The first order for a schedule that needs a forecast, where there is none yet."""

from dataclasses import dataclass
from typing import ClassVar

from dataworth.model.forecast import LEAST_SIZES
from dataworth.model.schedule import Schedule, ScheduleState
from dataworth.schedules.steps import FIRST_ORDER, is_stepwise


@dataclass(frozen=True)
class Pilot:
    """Buy enough to measure a curve on."""

    name: ClassVar[str] = "pilot"

    def next_size(self, state: ScheduleState) -> int | None:
        listed = state.limits.sizes
        if listed is None:
            return max(2 * state.owned, FIRST_ORDER)
        measured = 0 if state.curve is None else state.curve.sizes.size
        return int(listed[min(LEAST_SIZES - measured, listed.size - 1)])


def schedule_in_charge(schedule: Schedule, state: ScheduleState) -> Schedule:
    """So a plugin's schedule may count on a curve and a forecast, as it can in a plan."""
    can_forecast = state.curve is not None and state.curve.sizes.size >= LEAST_SIZES
    return schedule if can_forecast or is_stepwise(schedule) else Pilot()
