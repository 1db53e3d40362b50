"""The exact optimum under tiers, packs and minimums.

This is branch and bound. Each segment of a price list has a straight line as its lower bound, and the plain
search finds the cheapest size along that line. Real orders are priced only around that size. The sizes on
either side are then searched in the same way, until the bound shows that none of them can be cheaper.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from dataworth.model.checks import Floats, Ints
from dataworth.model.costs import Costs, order_step
from dataworth.model.limits import Limits
from dataworth.model.price_list import PriceLine
from dataworth.planning.objective import linear_cost, terms_at
from dataworth.planning.orderable import lines_within, walk
from dataworth.planning.search.sizes import Best, Search, UnitPrices, last_size_under

_ORDERS_EACH_SIDE = 256
_MOST_EACH_SIDE = 2**16
# Costs this close are ties: a price list's sums are rounded, and its lines are not.
_TIE = 1e-13


@dataclass(frozen=True, kw_only=True)
class SteppedSearch:
    search: Search
    costs: Costs
    limits: Limits
    cost_at: Callable[[Ints], Floats]

    def cheapest(self) -> tuple[int, float]:
        """The size and its total cost. Ties go to the smaller size."""
        owned = self.limits.owned
        best = float(self.cost_at(np.array([owned]))[0]), owned
        margin = _ORDERS_EACH_SIDE * order_step(self.costs)
        open_lines = lines_within(self.costs, self.limits)[::-1]
        while open_lines:
            line = open_lines.pop()
            if line.low > line.high or (centre := self._promising(line, *best)) is None:
                continue
            low, high = max(line.low, centre - margin), min(line.high, centre + margin)
            for totals in walk(low, high, self.costs, self.limits):
                costs = self.cost_at(totals)
                best = min(best, (float(costs.min()), int(totals[costs.argmin()])))
            # Where every order lies on the line, the cheapest size along it was the cheapest order.
            if line.slack or order_step(self.costs) > 1:
                open_lines += [line._replace(low=high + 1), line._replace(high=low - 1)]
                margin = min(2 * margin, _MOST_EACH_SIDE * order_step(self.costs))
        return best[1], best[0]

    def run_around(self, size: int, ceiling: float) -> tuple[int, int]:
        """The ends of the unbroken run of totals on sale, around `size`, that cost at most `ceiling`."""
        lines, owned = lines_within(self.costs, self.limits), self.limits.owned
        below = [(line, min(line.high, size), line.low) for line in reversed(lines) if line.low <= size]
        above = [(line, max(line.low, size), line.high) for line in lines if line.high >= size]
        low, to_the_end = self._last_within(ceiling, size, below)
        if to_the_end and self.cost_at(np.array([owned]))[0] <= ceiling:
            low = owned
        return low, self._last_within(ceiling, size, above)[0]

    def _promising(self, line: PriceLine, cost: float, size: int) -> int | None:
        """The cheapest size along the line, if an order there might beat the best so far."""
        rival = Best(np.array([0]), np.array([cost * (1 + (_TIE if line.low < size else -_TIE))]))
        prices = UnitPrices(*np.array(self._prices(line))[:, None])
        self.search.improve(line.low, line.high, lambda: [(prices, rival)])
        return int(rival.size[0]) or None

    def _prices(self, line: PriceLine) -> tuple[float, float, float, float]:
        fixed = line.fixed + self.limits.owned * (self.costs.base_price - line.unit)
        return line.unit, self.costs.per_cpu_second, self.costs.stake, fixed

    def _upper_bound(self, line: PriceLine, sizes: Floats) -> Floats:
        terms = terms_at(self.search.forecast, sizes, timed=self.search.timed)
        return (linear_cost(terms, *self._prices(line)) + line.slack) * (1 + _TIE)

    def _last_within(
        self, ceiling: float, last: int, segments: list[tuple[PriceLine, int, int]]
    ) -> tuple[int, bool]:
        """The last total on sale before one costs more than `ceiling`, and whether none does."""
        for line, start, end in segments:
            # While even the upper bound is below the ceiling, no real order needs to be priced.
            upper_bound, smooth = partial(self._upper_bound, line), self.search.forecast.smooth
            if upper_bound(np.array([float(start)]))[0] <= ceiling:
                safe = last_size_under(upper_bound, ceiling, self.limits.sizes, smooth, start, end)
                last = int(next(walk(safe, start, self.costs, self.limits), [last])[0])
                if (start := safe) == end:
                    continue
            for totals in walk(start, end, self.costs, self.limits):
                over = self.cost_at(totals) > ceiling
                if over.any():
                    return (int(totals[over.argmax() - 1]) if over.argmax() else last), False
                last = int(totals[-1])
        return last, True
