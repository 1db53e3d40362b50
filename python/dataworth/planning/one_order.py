"""The total cost of one order at one set of prices, and its minimum."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
from numpy.typing import ArrayLike

from dataworth.model.checks import Floats
from dataworth.model.costs import CostItems, Costs
from dataworth.model.errors import InputError
from dataworth.model.forecast import Forecast
from dataworth.model.limits import Limits
from dataworth.planning.orderable import most_affordable
from dataworth.planning.price_steps import SteppedSearch
from dataworth.planning.search import Best, Search, UnitPrices, priced, reach, terms_at

NEAR = 0.01


@dataclass(frozen=True, kw_only=True)
class Optimum:
    """The cheapest size to end with, after at most one order.

    Attributes:
        at_edge: Whether it is the most that the limits allow, and more than is owned.
    """

    best_size: int
    total_cost: float
    at_edge: bool
    run_under: Callable[[int, float], tuple[int, int]] = field(repr=False, compare=False)

    @cached_property
    def near_best(self) -> tuple[int, int]:
        """The ends of the unbroken run of allowed sizes, around the best, that cost within 1% of it."""
        return self.run_under(self.best_size, self.total_cost * (1 + NEAR))


def cheapest(forecast: Forecast, costs: Costs, limits: Limits) -> Optimum:
    """Ties go to the smaller size."""
    owned, most = limits.owned, most_affordable(costs, limits)
    cost_at = partial(total_cost, forecast, costs, owned)
    search = Search(forecast=forecast, timed=costs.per_cpu_second > 0, listed=limits.sizes)

    def plain_run(size: int, ceiling: float) -> tuple[int, int]:
        towards = partial(reach, cost_at, ceiling, limits.sizes, forecast.smooth, size)
        return towards(owned), towards(most)

    run_under: Callable[[int, float], tuple[int, int]]
    if costs.stepped:
        steps = SteppedSearch(search=search, costs=costs, limits=limits, cost_at=cost_at)
        (size, cost), run_under = steps.cheapest(), steps.run_around
    else:
        best = Best(np.array([owned]), cost_at([owned]))
        prices = UnitPrices(
            *np.array([[costs.base_price], [costs.per_cpu_second], [costs.stake], [costs.per_order]])
        )
        search.improve(owned + 1, most, lambda: [(prices, best)])
        size, cost, run_under = int(best.size[0]), float(best.cost[0]), plain_run
    check_costs_are_finite(cost)
    return Optimum(best_size=size, total_cost=cost, at_edge=owned < size == most, run_under=run_under)


def total_cost(forecast: Forecast, costs: Costs, owned: int, sizes: ArrayLike) -> Floats:
    """What ending with each of `sizes` costs: every example owned or bought, the fee, one fit, the errors."""
    totals = np.asarray(sizes, dtype=np.float64)
    terms = terms_at(forecast, totals.ravel(), timed=costs.per_cpu_second > 0)
    if costs.stepped:
        unit, fixed = 0.0, owned * costs.base_price + costs.order_cost(terms.sizes - owned)
    else:
        unit, fixed = costs.base_price, np.where(terms.sizes > owned, costs.per_order, 0.0)
    return priced(terms, unit, costs.per_cpu_second, costs.stake, fixed).reshape(totals.shape)


def itemise(forecast: Forecast, costs: Costs, owned: int, size: int) -> CostItems:
    terms = terms_at(forecast, np.array([float(size)]), timed=costs.per_cpu_second > 0)
    fee = costs.per_order if size > owned else 0.0
    return CostItems(
        owned_examples=owned * costs.base_price,
        new_examples=float(costs.order_cost(size - owned)) - fee
        if costs.stepped
        else (size - owned) * costs.base_price,
        order_fees=fee,
        cpu=float(terms.seconds[0]) * costs.per_cpu_second,
        errors=float(terms.errors[0]) * costs.stake,
    )


def check_costs_are_finite(largest: float) -> None:
    if not largest < np.inf:
        raise InputError("The total cost is too large to compute with. Give the prices in a larger unit.")
