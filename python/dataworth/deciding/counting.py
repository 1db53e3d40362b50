"""A tighter bound for orders with fees, which uses the fact that the number of orders is an integer.

Charge an extra `rate` for each unit spent. No allocation with k orders saves more than the k best orders at
those charges, plus `rate` times the budget. Each k can have its own rate, and the highest of their bounds
applies to all allocations.
"""

from typing import NamedTuple

import numpy as np

from dataworth.deciding.projects import Projects
from dataworth.model.checks import Floats, Ints

_MOST_SWEEPS = 12
_LONGEST_STEP = 1.2
# The search ends once no rate can lower the bound by this share, or the orders spend the budget that closely.
_SMALL_GAIN, _NEAR_THE_BUDGET = 5e-5, 0.005


class _Ranking(NamedTuple):
    """The projects from best to worst at one rate. Entry k of `bounds` and `spends` is for the first k."""

    rate: float
    projects: Ints
    buy: Ints
    bounds: Floats
    spends: Floats


class Shortlist(NamedTuple):
    """The projects that look best to fund, what each might buy, and an upper bound on the saving."""

    projects: Ints
    buy: Ints
    bound: float


def shortlist(projects: Projects, budget: float, rate: float) -> Shortlist:
    """Starts from `rate`, and adjusts it to lower the highest bound over the numbers of orders."""
    rankings = [_ranking(projects, budget, rate)]
    while True:
        bounds = np.array([each.bounds for each in rankings])
        count = int(bounds.min(axis=0).argmax())
        best = rankings[int(bounds[:, count].argmin())]
        is_near = abs(best.spends[count] - budget) <= _NEAR_THE_BUDGET * budget
        rate, lowest = _next_rate(rankings, count, budget)
        if is_near or lowest >= best.bounds[count] * (1 - _SMALL_GAIN) or len(rankings) == _MOST_SWEEPS:
            return Shortlist(best.projects[:count], best.buy, float(best.bounds[count]))
        rankings.append(_ranking(projects, budget, rate))


def _ranking(projects: Projects, budget: float, rate: float) -> _Ranking:
    orders, possible = (
        projects.best_orders_without_fee(budget, rate),
        projects.usable & (projects.fee <= budget),
    )
    values = np.where(possible, (1 + rate) * (orders.saving - projects.fee), -np.inf)
    ranked = np.argsort(-values, kind="stable")
    bounds, spends = (
        np.cumsum(np.append(0, each[ranked])) for each in (values, orders.order_cost + projects.fee)
    )
    return _Ranking(rate, ranked, orders.buy, bounds + rate * budget, spends)


def _next_rate(rankings: list[_Ranking], count: int, budget: float) -> tuple[float, float]:
    """A rate to try for `count` orders, and a limit on how low any rate can take their bound.

    The bound is convex in the rate, and its slope is the budget less the spend.
    """
    tried = sorted(
        (each.rate, float(each.bounds[count]), budget - float(each.spends[count])) for each in rankings
    )
    falling, rising = [each for each in tried if each[2] < 0], [each for each in tried if each[2] >= 0]
    if falling and rising:
        (low, left, down), (high, right, up) = falling[-1], rising[0]
        rate = min(max((right - left + down * low - up * high) / (down - up), low), high)
        return rate, left + down * (rate - low)
    rate, bound, slope = falling[-1] if falling else rising[0]
    step = min(max(1 - slope / budget, 1 / _LONGEST_STEP), _LONGEST_STEP)
    return max((1 + rate) * step**2 - 1, 0.0), -np.inf if falling else bound - slope * rate
