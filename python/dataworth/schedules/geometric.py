"""Weiss and Tian's geometric progressive sampling."""

from dataclasses import dataclass

from dataworth.model.arrays import as_amount
from dataworth.model.errors import InputError
from dataworth.model.schedule import ScheduleState
from dataworth.schedules.options import spelt_out
from dataworth.schedules.progressive import Progressive
from dataworth.schedules.steps import as_step, step_in_examples

USUAL_FIRST_SHARE = 0.01


@dataclass(frozen=True, kw_only=True)
class Geometric(Progressive):
    """Multiply what is owned by a ratio each time, until the measured total cost first rises.

    Args:
        ratio: Above 1.
        first: The first order where nothing is owned: a count, or a share of what is available. By default
            the smallest size on sale, else a hundredth of what is available, else 100.
        t_test: A confidence, such as 0.9, with which the t-test filter runs before the stopping rule.
    """

    ratio: float = 2.0
    first: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if (ratio := as_amount("ratio", self.ratio)) <= 1:
            raise InputError(f"ratio is {ratio:g}, with which nothing grows. Give a number above 1.")
        object.__setattr__(self, "ratio", ratio)
        object.__setattr__(self, "first", as_step("first", self.first))

    @property
    def name(self) -> str:
        return spelt_out("geometric", self)

    def _after(self, state: ScheduleState) -> float:
        if state.owned:
            return state.owned * self.ratio
        if self.first is None and state.limits.sizes is not None:
            return 1
        return step_in_examples(self.first, USUAL_FIRST_SHARE, state)

    def _before(self, state: ScheduleState) -> float:
        return state.owned / self.ratio
