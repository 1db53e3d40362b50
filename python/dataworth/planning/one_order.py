"""The cheapest size to end with after one order, at one set of prices."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from dataworth.model.costs import Costs
from dataworth.model.forecast import Forecast
from dataworth.model.limits import Limits
from dataworth.planning.objective import NEAR, check_costs_are_finite, total_cost
from dataworth.planning.orderable import most_affordable
from dataworth.planning.price_steps import SteppedSearch
from dataworth.planning.search import Best, Search, UnitPrices, last_size_under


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
    """Ties go to the smaller size."""
    owned, most = limits.owned, most_affordable(costs, limits)
    cost_at = partial(total_cost, forecast, costs, owned)
    search = Search(forecast=forecast, timed=costs.per_cpu_second > 0, listed=limits.sizes)

    def plain_run(size: int, ceiling: float) -> tuple[int, int]:
        towards = partial(last_size_under, cost_at, ceiling, limits.sizes, forecast.smooth, size)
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
    return Optimum(best_size=size, total_cost=cost, run_under=run_under)
