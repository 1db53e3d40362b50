"""Choices that cost nearly the same: buying and stopping, or two orders of very different size."""

from typing import NamedTuple

import numpy as np

from dataworth.model.checks import Ints
from dataworth.model.costs import Costs
from dataworth.model.forecast import Forecast
from dataworth.model.limits import Limits
from dataworth.model.plan import Plan
from dataworth.planning.objective import NEAR, TIE, total_cost
from dataworth.planning.one_order import Optimum
from dataworth.planning.orderable import best_deal, break_points, can_order, spread_of_orders

# A tie is reported if one order is at least this many times the other.
_FAR_APART = 1.5
# Measuring again changes the expected gain by less than this factor nine times in ten, after one doubling.
_REVISION = 2
# If a revision could change the advice, costs within this share of each other count as nearly the same.
_CLOSE = 0.05


class Rival(NamedTuple):
    order: int
    total_cost: float


def tied_orders(plan: Plan, tied_totals: tuple[int, ...]) -> tuple[int, int] | None:
    """The smallest and the largest of the orders that tie, if either is far from the plan's own."""
    if not (plan.buy and tied_totals):
        return None
    ends = (best_deal(end(tied_totals), plan.costs, plan.limits) - plan.owned for end in (min, max))
    low, _, high = sorted([*ends, plan.buy])
    return (low, high) if max(plan.buy / low, high / plan.buy) >= _FAR_APART else None


def tied_in_one_order(forecast: Forecast, costs: Costs, limits: Limits, optimum: Optimum) -> tuple[int, ...]:
    """Totals that cost as little as the best one. With a price list, they may be far apart."""
    totals = _candidate_totals(costs, limits, optimum.best_size)
    tied = total_cost(forecast, costs, limits.owned, totals) <= optimum.total_cost * (1 + TIE)
    return tuple(totals[tied].tolist())


def close_rival_of_stopping(plan: Plan, forecast: Forecast) -> Rival | None:
    """An order that costs nearly the same as buying nothing, where neither is clearly the right choice."""
    costs, owned, best = plan.costs, plan.owned, plan.best_size or plan.owned
    assert plan.current_cost_items is not None
    stopping, saving = plan.current_cost_items.total, plan.saving or 0.0
    if best > owned and saving >= _CLOSE * stopping:
        return None
    if best > owned and saving < NEAR * stopping:
        return Rival(best - owned, stopping - saving)
    totals = _candidate_totals(costs, plan.limits, best)
    buying, order_costs = total_cost(forecast, costs, owned, totals), costs.order_cost(totals - owned)
    gains = stopping - buying + order_costs
    if best > owned:
        may_change = (gains <= _REVISION * order_costs).all()
        return Rival(best - owned, stopping - saving) if may_change else None
    close = (gains * _REVISION > order_costs) & (np.abs(buying - stopping) < _CLOSE * stopping)
    if not close.any():
        return None
    rival = np.argmax(np.where(close, gains * _REVISION - order_costs, -np.inf))
    return Rival(int(totals[rival]) - owned, float(buying[rival]))


def _candidate_totals(costs: Costs, limits: Limits, best: int) -> Ints:
    """Totals that an order can reach: a log-spaced grid, the price list's break points, and `best`."""
    points = break_points(costs, limits.largest - limits.owned)
    orders = np.concatenate([spread_of_orders(costs, limits), points, [best - limits.owned]])
    totals = limits.owned + orders.astype(np.int64)
    return totals[(totals > limits.owned) & can_order(totals, costs, limits)]
