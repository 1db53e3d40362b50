"""The two schedules that the papers compare with: buying everything, and knowing the whole curve."""

from dataclasses import dataclass
from typing import ClassVar

from dataworth.model.errors import InputError
from dataworth.planning.problem import ScheduleState


@dataclass(frozen=True)
class StrawMan:
    """A schedule that buys all available examples, or all that the budget allows, in one order."""

    name: ClassVar[str] = "straw-man"
    stepwise: ClassVar[bool] = True

    def next_size(self, state: ScheduleState) -> int | None:
        limits = state.limits
        if limits.open_ended and limits.budget is None and limits.rounds != 0:
            raise InputError(
                "The straw-man schedule buys everything, but there is no limit. Say how many examples are "
                "available, or give a budget."
            )
        return limits.largest


ONLY_IN_REPLAYS = (
    "The optimal schedule needs the errors at sizes that it has not bought, so it works only in replay and "
    "compare. For a real purchase, use 'adaptive'."
)


@dataclass(frozen=True)
class Optimal:
    """In replays only: buy the recorded size of lowest total cost, in one order."""

    name: ClassVar[str] = "optimal"

    def next_size(self, state: ScheduleState) -> int | None:
        raise InputError(ONLY_IN_REPLAYS)


@dataclass(frozen=True)
class FixedSize:
    """Buys up to one size. A replay uses it in place of `Optimal`, once it has found the best size."""

    name: ClassVar[str] = Optimal.name
    stepwise: ClassVar[bool] = True
    size: int

    def next_size(self, state: ScheduleState) -> int | None:
        return self.size if self.size > state.owned else None
