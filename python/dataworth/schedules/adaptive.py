"""The default schedule."""

from dataclasses import dataclass
from typing import ClassVar

from dataworth.model.forecast import Forecast
from dataworth.planning.caution import LONGEST_PROBE, LONGEST_STEP
from dataworth.planning.orderable import nearest_orderable
from dataworth.planning.problem import ScheduleState, problem_of
from dataworth.planning.stages import first_order, known_up_to

# With these warnings the forecast is a guess, and the order that tests it should be small.
_DOUBTS = frozenset({"rising", "no-skill", "poor-fit", "few-rows", "narrow-range", "flat"})
# A shorter step means another order, and is worth its fee where this share of the money held back exceeds it.
_AT_RISK = 0.1


@dataclass(frozen=True)
class Adaptive:
    """Place the order of lowest expected cost, counting what it will reveal for the orders after it."""

    name: ClassVar[str] = "adaptive"

    def next_size(self, state: ScheduleState) -> int | None:
        if (problem := problem_of(state)) is None:
            return None
        forecast, limits = problem.forecast, problem.limits
        if state.goal is not None:
            size = problem.route.size
        elif limits.rounds is None or limits.rounds > 1:
            size = _shortened(first_order(forecast, state.costs, limits, problem.optimum), forecast, state)
        else:
            size = problem.optimum.best_size
        return size if size > state.owned else None


def _shortened(size: int, forecast: Forecast, state: ScheduleState) -> int:
    """The revisions leave out the rare large surprises, which a long step pays for in full."""
    costs, owned = state.costs, state.owned
    doubted = any(each.code in _DOUBTS for each in forecast.warnings)
    longest = int(known_up_to(forecast, state.limits) * (LONGEST_PROBE if doubted else LONGEST_STEP))
    if size <= longest or not (doubted or state.limits.rounds is None):
        return size
    shorter = nearest_orderable(longest, costs, state.limits)
    held_back = costs.order_cost(size - owned) - costs.order_cost(shorter - owned)
    # The margin keeps rounding from deciding a tie one way in dollars and the other in cents.
    return shorter if _AT_RISK * held_back > costs.per_order * (1 + 1e-9) else size
