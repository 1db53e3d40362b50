"""Whether a goal can be reached within the limits, and with which single order."""

from dataclasses import dataclass

import numpy as np

from dataworth.model.costs import Costs
from dataworth.model.forecast import Forecast, log_spaced
from dataworth.model.limits import Limits
from dataworth.model.plan import GoalStatus
from dataworth.model.protocols import Goal
from dataworth.planning.orderable import (
    best_deal,
    cheapest_from,
    cost_of_at_least,
    most_affordable,
    orderable_totals,
)

# If no order has the required confidence, a last order is placed only if it has at least this chance.
_WORTH_TRYING = 0.5
_LEAST_CHANCE = 0.25
_SIZES_TRIED = 48
_SAME_CHANCE = 0.005


@dataclass(frozen=True, kw_only=True)
class Prospect:
    """Whether a goal can be reached, and at what size.

    Attributes:
        chance: The best chance of reaching it within the limits.
        size_needed: The size that reaches it with the required confidence, ignoring the limits.
        one_order: The total to buy up to if only one order is left. It is `owned` if none is worth placing.
        target: The total that must stay affordable after each stage. For a doubtful goal, it is the first
            total whose chance is at least the confidence times `chance`. Otherwise it is `one_order`.
    """

    status: GoalStatus
    chance: float
    size_needed: int | None
    one_order: int
    target: int


def hopeless_below(goal: Goal) -> float:
    """The chance under which a goal is given up."""
    return min(goal.confidence, _LEAST_CHANCE)


def prospect_of(forecast: Forecast, goal: Goal, costs: Costs, limits: Limits) -> Prospect:
    owned, most = limits.owned, most_affordable(costs, limits)
    wanted = log_spaced(max(owned, 1), max(most, 1), _SIZES_TRIED).astype(np.int64)
    totals = np.concatenate([[owned], orderable_totals(costs, limits, np.append(wanted, most))])
    chances = np.asarray(forecast.chance_of(goal.error, np.maximum(totals, 1)))
    chance, is_met = float(chances.max()), bool(chances[0] >= goal.confidence)
    needed = _size_needed(forecast, goal, limits, is_met=is_met)

    status: GoalStatus
    if is_met:
        status, one_order, target = "met", owned, owned
    elif needed is not None and (enough := cheapest_from(needed, costs, limits)):
        status, one_order, target = "reachable", enough, enough
        chance = max(chance, float(forecast.chance_of(goal.error, enough)))
    elif chance < hopeless_below(goal):
        status, one_order, target = "out-of-reach", owned, owned
    else:
        status, target = "doubtful", int(totals[np.argmax(chances >= goal.confidence * chance)])
        if chance < _WORTH_TRYING:
            one_order = owned
        elif limits.budget is not None and limits.budget < cost_of_at_least(limits.largest - owned, costs):
            one_order = int(totals[np.argmax(chances >= chance - _SAME_CHANCE)])
        else:
            # Without a budget, the last few points of chance are too expensive. Without any limit, the
            # target depends only on where the search ends, so nothing is bought.
            one_order = owned if limits.open_ended else target
    one_order = best_deal(one_order, costs, limits)
    return Prospect(status=status, chance=chance, size_needed=needed, one_order=one_order, target=target)


def _size_needed(forecast: Forecast, goal: Goal, limits: Limits, *, is_met: bool) -> int | None:
    """Like `size_for`, but it searches as far as the limits allow, and above `owned` if the goal is unmet."""
    needed = forecast.size_for(goal.error, confidence=goal.confidence)
    if needed is not None and (is_met or needed > limits.owned):
        return needed
    searched = Limits(owned=forecast.curve.owned).largest
    high = max(searched, limits.largest, Limits(owned=limits.owned).largest)
    low = max(searched if needed is None else 0, 0 if is_met else limits.owned)
    return forecast._size_for_between(goal.error, goal.confidence, low + 1, high) if low < high else None
