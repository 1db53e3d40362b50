"""Weiss and Tian's uniform progressive sampling."""

from dataclasses import dataclass

from dataworth.model.schedule import ScheduleState
from dataworth.schedules.options import spelt_out
from dataworth.schedules.progressive import Progressive
from dataworth.schedules.steps import as_step, step_in_examples

USUAL_SHARE = 1 / 50


@dataclass(frozen=True, kw_only=True)
class Uniform(Progressive):
    """Buy the same amount each time, until the measured total cost first rises.

    Args:
        increment: A count, or a share of what is available. By default a fiftieth of that; where it is
            not known, as many as were first owned.
        t_test: A confidence, such as 0.9, with which the t-test filter runs before the stopping rule.
    """

    increment: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "increment", as_step("increment", self.increment))

    @property
    def name(self) -> str:
        return spelt_out("uniform", self)

    def _after(self, state: ScheduleState) -> float:
        return state.owned + step_in_examples(self.increment, USUAL_SHARE, state)

    def _before(self, state: ScheduleState) -> float:
        # Doubling is the largest step that the rows in hand can speak of.
        return max(state.owned - step_in_examples(self.increment, USUAL_SHARE, state), state.owned / 2)
