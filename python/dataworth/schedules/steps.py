"""Orders that need no forecast: the papers' fixed steps, and the pilot."""

import numbers
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from dataworth.model.checks import as_amount
from dataworth.model.errors import InputError
from dataworth.model.forecast import LEAST_SIZES
from dataworth.planning.problem import Schedule, ScheduleState

# The first order, if no examples are owned and the number available is not known.
FIRST_ORDER = 100


def is_stepwise(schedule: Schedule) -> bool:
    """Whether a schedule can start without a curve, and trains one model per order. Others need a pilot."""
    return bool(getattr(schedule, "stepwise", False))


def as_step(name: str, value: float | None) -> float | None:
    """A count of examples, or a share of those available."""
    if value is None:
        return None
    step = as_amount(name, value)
    if step == 1 and not isinstance(value, numbers.Integral):
        raise InputError(
            f"{name} is 1.0, which could mean one example or all of them. Give 1, or a share below 1."
        )
    if not step or (step > 1 and not step.is_integer()):
        raise InputError(f"{name} is {step:g}. Give a count, such as 500, or a share, such as 0.01.")
    return step if step < 1 else int(step)


def step_in_examples(step: float | None, usual_share: float, state: ScheduleState) -> int:
    """The step as a count. Without `step` or a limit on the supply, it is the number first owned."""
    limits = state.limits
    if step is not None and step >= 1:
        return int(step)
    if not limits.open_ended:
        pool = limits.available or limits.largest
        return max(round((step or usual_share) * pool), 1)
    if step is not None:
        raise InputError(
            f"A step of {step:g} is a share of the available examples, but their number is not known. Say "
            "how many are available, or give the step as a count."
        )
    return state.owned - sum(state.orders) or next(iter(state.orders), FIRST_ORDER)


def nearest_on_sale(wanted: float, state: ScheduleState) -> int:
    """Rounds a total. If sizes are listed, it takes the nearest, because rounding up could skip one."""
    ahead = () if state.limits.sizes is None else state.limits.sizes[1:]
    wanted = min(wanted, state.limits.largest)
    if len(ahead):
        return int(ahead[np.abs(np.subtract(ahead, wanted)).argmin()])
    return max(round(wanted), state.owned + 1)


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
    """A pilot ensures that a plugin's schedule gets a curve and a forecast, as it does in a plan."""
    return not is_stepwise(schedule) and (state.curve is None or state.curve.sizes.size < LEAST_SIZES)
