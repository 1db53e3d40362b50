"""The default schedule."""

from dataclasses import dataclass
from typing import ClassVar

from dataworth.planning.problem import ScheduleState, problem_of


@dataclass(frozen=True)
class Adaptive:
    """Place the order with the lowest expected cost, allowing for what it will reveal for later orders."""

    name: ClassVar[str] = "adaptive"

    def next_size(self, state: ScheduleState) -> int | None:
        if (problem := problem_of(state)) is None:
            return None
        size = (problem.step if state.goal is None else problem.route).size
        return size if size > state.owned else None
