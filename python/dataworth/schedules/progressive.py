"""Weiss and Tian's progressive sampling: uniform or geometric steps, and one stopping rule."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from dataworth.model.checks import LARGEST_SIZE, as_amount, as_probability
from dataworth.model.costs import Costs
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError, no_fit_times
from dataworth.model.limits import Limits
from dataworth.planning.orderable import nearest_orderable
from dataworth.planning.problem import ScheduleState
from dataworth.schedules.options import spelt_out
from dataworth.schedules.steps import as_step, nearest_on_sale, step_in_examples
from dataworth.schedules.t_test import t_test_filter


@dataclass(frozen=True, kw_only=True)
class Progressive(ABC):
    """Takes fixed steps until the measured total cost first rises, or the measured loss meets the goal."""

    stepwise: ClassVar[bool] = True
    t_test: float | None = None

    def __post_init__(self) -> None:
        if self.t_test is not None:
            object.__setattr__(self, "t_test", as_probability("t_test", self.t_test))

    @abstractmethod
    def _after(self, state: ScheduleState) -> float:
        """The total size after the next step."""

    @abstractmethod
    def _before(self, state: ScheduleState) -> float:
        """The total size before the last step."""

    def next_size(self, state: ScheduleState) -> int | None:
        if state.curve is not None and self._is_done(state, state.curve):
            return None
        return nearest_on_sale(self._after(state), state)

    def _is_done(self, state: ScheduleState, curve: Curve) -> bool:
        sizes, errors = curve.sizes, curve.mean_error
        if state.goal is not None:
            return bool(errors[-1] <= state.goal.error)
        stake, last_step = state.costs.stake, self._start_of_last_step(state, curve)
        if last_step is None:
            return False
        start, saved = last_step, errors[last_step] - errors[-1]
        if self.t_test is not None:
            kept = t_test_filter(curve, confidence=self.t_test).kept
            start = int(np.flatnonzero(kept[: last_step + 1])[-1])
            # After a dropped point, buying continues until even a loss of zero would not repay the steps.
            saved = errors[start] - errors[-1] if kept[last_step + 1 :].any() else errors[start]
        spent = _price_of_step(state.costs, int(sizes[-1] - sizes[start])) + _cpu_cost(state, curve)
        return bool(spent > stake * saved)

    def _start_of_last_step(self, state: ScheduleState, curve: Curve) -> int | None:
        """The index of the size before the last order or, if there was none, one step back."""
        sizes = curve.sizes
        before = state.owned - state.orders[-1] if state.orders else self._before(state)
        if sizes.size < 2 or (state.orders and not before):
            return None
        # Cross-validation trains on a share of what is owned.
        return int(np.abs(sizes[:-1] - before * sizes[-1] / max(state.owned, 1)).argmin())


def _cpu_cost(state: ScheduleState, curve: Curve) -> float:
    """The CPU cost of the latest model. Earlier models count both before and after the step."""
    if not state.costs.per_cpu_second:
        return 0.0
    if curve.mean_fit_seconds is None:
        raise no_fit_times()
    return state.costs.per_cpu_second * float(curve.mean_fit_seconds[-1])


def _price_of_step(costs: Costs, examples: int) -> float:
    """The price of an order with its fee. If that size is not on sale, the next one is prorated."""
    on_sale = nearest_orderable(examples, costs, Limits(owned=0, available=LARGEST_SIZE))
    return costs.per_order + (float(costs.order_cost(on_sale)) - costs.per_order) * (examples / on_sale)


USUAL_SHARE = 1 / 50


@dataclass(frozen=True, kw_only=True)
class Uniform(Progressive):
    """A schedule that buys the same number of examples each time, until the measured total cost rises.

    Args:
        increment: The size of each order. A value below 1 is a share of the available examples. The default
            is 2% of them or, if their number is not known, the number that you owned at the start.
        t_test: A confidence level, such as 0.9. If it is given, `t_test_filter` is applied to the curve
            before the stopping rule.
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
        # A step of more than a doubling cannot be judged from the examples owned.
        return max(state.owned - step_in_examples(self.increment, USUAL_SHARE, state), state.owned / 2)


USUAL_FIRST_SHARE = 0.01


@dataclass(frozen=True, kw_only=True)
class Geometric(Progressive):
    """A schedule that multiplies the training size each time, until the measured total cost rises.

    Args:
        ratio: The factor by which each order multiplies the size. It must be above 1.
        first: The size of the first order, if you own no examples. A value below 1 is a share of the
            available examples. The default is the smallest size on sale if sizes are listed, 1% of the
            available examples if their number is known, and otherwise 100.
        t_test: A confidence level, such as 0.9. If it is given, `t_test_filter` is applied to the curve
            before the stopping rule.
    """

    ratio: float = 2.0
    first: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if (ratio := as_amount("ratio", self.ratio)) <= 1:
            raise InputError(f"ratio is {ratio:g}, so the size would not grow. Give a number above 1.")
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
