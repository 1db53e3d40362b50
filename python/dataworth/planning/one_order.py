"""The cheapest size to end with after one order, at one set of prices."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from dataworth._core import run_under as run_on_spline
from dataworth.model.costs import Costs
from dataworth.model.forecast import Forecast
from dataworth.model.limits import Limits
from dataworth.planning.objective import NEAR, check_costs_are_finite, total_cost
from dataworth.planning.orderable import most_affordable
from dataworth.planning.search.price_steps import SteppedSearch
from dataworth.planning.search.sizes import Best, Search, UnitPrices, last_size_under
from dataworth.planning.search.splines import Cell, Market


@dataclass(frozen=True, kw_only=True)
class Optimum:
    """The cheapest size to end with, after at most one order."""

    best_size: int
    total_cost: float
    run_under: Callable[[int, float], tuple[int, int]] = field(repr=False, compare=False)

    @cached_property
    def near_best(self) -> tuple[int, int]:
        """The ends of the unbroken run of allowed sizes, around the best, that cost within 1% of it."""
        return self.run_under(self.best_size, self.total_cost * (1 + NEAR))


def cheapest(forecast: Forecast, costs: Costs, limits: Limits) -> Optimum:
    """The size with the lowest total cost after at most one order. Ties go to the smaller size."""
    owned, most = limits.owned, most_affordable(costs, limits)
    cost_at = partial(total_cost, forecast, costs, owned)
    search = Search(forecast=forecast, timed=costs.per_cpu_second > 0, listed=limits.sizes)
    steps = (
        SteppedSearch(search=search, costs=costs, limits=limits, cost_at=cost_at) if costs.stepped else None
    )

    def run_under(size: int, ceiling: float) -> tuple[int, int]:
        if steps:
            return steps.run_around(size, ceiling)
        if market:
            return run_on_spline(market, cell._replace(largest=most), size, ceiling)
        towards = partial(last_size_under, cost_at, ceiling, limits.sizes, forecast.smooth, size)
        return towards(owned), towards(most)

    cell = Cell.of(costs, limits)
    if market := Market.of(forecast, costs, limits):
        best = market.cheapest(np.array([cell], float), 1)
    elif steps:
        best = Best(*(np.array([each]) for each in steps.cheapest()))
    else:
        best = Best(np.array([owned]), cost_at([owned]))
        prices = UnitPrices(*np.array(cell[-4:])[:, None])
        search.improve(owned + 1, most, lambda: [(prices, best)])
    check_costs_are_finite(cost := float(best.cost[0]))
    return Optimum(best_size=int(best.size[0]), total_cost=cost, run_under=run_under)
