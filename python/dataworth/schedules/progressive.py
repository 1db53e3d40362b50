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
        """The total one step on."""

    @abstractmethod
    def _before(self, state: ScheduleState) -> float:
        """The total one step back."""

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
            # A dropped point shows no rise, until even a loss of zero would not have paid for it.
            saved = errors[start] - errors[-1] if kept[last_step + 1 :].any() else errors[start]
        spent = _going_price(state.costs, int(sizes[-1] - sizes[start])) + _cpu_cost(state, curve)
        return bool(spent > stake * saved)

    def _start_of_last_step(self, state: ScheduleState, curve: Curve) -> int | None:
        """Its place among the sizes. With no past order, the curve counts as bought by this schedule."""
        sizes = curve.sizes
        before = state.owned - state.orders[-1] if state.orders else self._before(state)
        if sizes.size < 2 or (state.orders and not before):
            return None
        # Cross-validation trains on a share of what is owned.
        return int(np.abs(sizes[:-1] - before * sizes[-1] / state.owned).argmin())


def _cpu_cost(state: ScheduleState, curve: Curve) -> float:
    """Of the latest model. The earlier ones are in the total both before the step and after it."""
    if not state.costs.per_cpu_second:
        return 0.0
    if curve.mean_fit_seconds is None:
        raise no_fit_times()
    return state.costs.per_cpu_second * float(curve.mean_fit_seconds[-1])


def _going_price(costs: Costs, examples: int) -> float:
    """An order of so many, with its fee; where none is on sale, their share of the next that is."""
    on_sale = nearest_orderable(examples, costs, Limits(owned=0, available=LARGEST_SIZE))
    return costs.per_order + (float(costs.order_cost(on_sale)) - costs.per_order) * (examples / on_sale)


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
