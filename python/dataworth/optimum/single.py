"""The total cost of one order at one set of prices, and its minimum."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from dataworth.model.arrays import Floats, Ints
from dataworth.model.costs import CostItems, Costs
from dataworth.model.errors import InputError
from dataworth.model.forecast import Forecast
from dataworth.model.limits import Limits
from dataworth.optimum.orderable import most_affordable
from dataworth.optimum.search import Best, Prices, Search, priced, terms_at
from dataworth.optimum.stretches import stretches

NEAR = 0.01


@dataclass(frozen=True, kw_only=True)
class Optimum:
    """The cheapest size to end with, after at most one order.

    Attributes:
        near_best: The ends of the unbroken run of allowed sizes, around it, that cost within 1% of it.
        at_edge: Whether it is the most that the limits allow, and more than is owned.
    """

    best_size: int
    total_cost: float
    near_best: tuple[int, int]
    at_edge: bool


def cheapest(forecast: Forecast, costs: Costs, limits: Limits) -> Optimum:
    """Ties go to the smaller size."""
    owned, most = limits.owned, most_affordable(costs, limits)
    cost_at = partial(total_cost, forecast, costs, owned)
    search = Search(forecast=forecast, timed=costs.per_cpu_second > 0, listed=limits.sizes)
    best = Best(np.array([owned]), cost_at([owned]))
    prices = Prices(
        *np.array([[costs.per_example], [costs.per_cpu_second], [costs.stake], [costs.per_order]])
    )
    search.improve(owned + 1, most, lambda: [(prices, best)])
    size, cost = int(best.size[0]), float(best.cost[0])
    check_costs_are_finite(cost)
    reach = partial(_reach, cost_at, cost * (1 + NEAR), limits.sizes, forecast.smooth, size)
    return Optimum(
        best_size=size, total_cost=cost, near_best=(reach(owned), reach(most)), at_edge=owned < size == most
    )


def total_cost(forecast: Forecast, costs: Costs, owned: int, sizes: ArrayLike) -> Floats:
    """What ending with each of `sizes` costs: every example owned or bought, the fee, one fit, the errors."""
    totals = np.asarray(sizes, dtype=np.float64)
    terms = terms_at(forecast, totals.ravel(), timed=costs.per_cpu_second > 0)
    fee = (terms.sizes > owned) * costs.per_order
    return priced(terms, costs.per_example, costs.per_cpu_second, costs.stake, fee).reshape(totals.shape)


def itemise(forecast: Forecast, costs: Costs, owned: int, size: int) -> CostItems:
    terms = terms_at(forecast, np.array([float(size)]), timed=costs.per_cpu_second > 0)
    return CostItems(
        owned_examples=owned * costs.per_example,
        new_examples=(size - owned) * costs.per_example,
        order_fees=costs.per_order if size > owned else 0.0,
        cpu=float(terms.seconds[0]) * costs.per_cpu_second,
        errors=float(terms.errors[0]) * costs.stake,
    )


def check_costs_are_finite(largest: float) -> None:
    if not largest < np.inf:
        raise InputError("The total cost is too large to compute with. Give the prices in a larger unit.")


def _reach(
    cost_at: Callable[[Floats], Floats],
    ceiling: float,
    listed: Ints | None,
    smooth: bool,
    start: int,
    end: int,
) -> int:
    """The last size on the way from `start` to `end` before the cost first passes `ceiling`."""
    if start == end:
        return start
    direction = 1 if end > start else -1
    low, high = sorted([start + direction, end])
    for stretch in list(stretches(low, high, listed=listed, smooth=smooth))[::direction]:
        sizes = stretch.sizes()[::direction]
        over = cost_at(sizes) > ceiling
        if not over[first := int(over.argmax())]:
            start = int(sizes[-1])
            continue
        start = int(sizes[first - 1]) if first else start
        if stretch.step is None:
            return start
        return _reach(cost_at, ceiling, None, smooth, start, int(sizes[first]) - direction)
    return start
