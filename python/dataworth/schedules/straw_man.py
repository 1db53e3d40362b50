"""The papers' straw man."""

from dataclasses import dataclass
from typing import ClassVar

from dataworth.model.errors import InputError
from dataworth.model.schedule import ScheduleState


@dataclass(frozen=True)
class StrawMan:
    """Buy all that is available, or all that the budget pays for, in one order."""

    name: ClassVar[str] = "straw-man"
    stepwise: ClassVar[bool] = True

    def next_size(self, state: ScheduleState) -> int | None:
        limits = state.limits
        if limits.open_ended and limits.budget is None and limits.rounds != 0:
            raise InputError(
                "The straw man buys everything, and nothing says how much that is. "
                "Say how many examples are available, or give a budget."
            )
        return limits.largest
