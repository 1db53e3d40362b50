"""The yardstick of replays."""

from dataclasses import dataclass
from typing import ClassVar

from dataworth.model.errors import InputError
from dataworth.model.schedule import ScheduleState

ONLY_IN_REPLAYS = (
    "The optimal schedule knows the errors at sizes that it has not bought, so it exists only in replay "
    "and compare. To buy for real, use 'adaptive'."
)


@dataclass(frozen=True)
class Optimal:
    """In replays only: buy the recorded size of lowest total cost, in one order."""

    name: ClassVar[str] = "optimal"

    def next_size(self, state: ScheduleState) -> int | None:
        raise InputError(ONLY_IN_REPLAYS)


@dataclass(frozen=True)
class Foretold:
    """What a replay puts in the place of `Optimal`, once it has looked up the best size."""

    name: ClassVar[str] = Optimal.name
    stepwise: ClassVar[bool] = True
    size: int

    def next_size(self, state: ScheduleState) -> int | None:
        return self.size if self.size > state.owned else None
