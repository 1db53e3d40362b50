"""The search for the best size if the expected loss is a spline. It runs entirely in the core."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from dataworth._core import Tariff, cheapest_sizes
from dataworth.model.checks import Floats, Ints
from dataworth.model.costs import Costs, tariff_of
from dataworth.model.errors import no_fit_times
from dataworth.model.forecast import Forecast
from dataworth.model.limits import Limits
from dataworth.planning.search.sizes import Best


class Cell(NamedTuple):
    """The position of a curve, with one set of limits and prices. The fields can also be whole columns."""

    curve: Any
    owned: Any
    largest: Any
    budget: Any
    per_example: Any
    per_cpu_second: Any
    stake: Any
    per_order: Any

    @classmethod
    def of(cls, costs: Costs, limits: Limits) -> Cell:
        budget = math.inf if limits.budget is None else limits.budget
        prices = costs.base_price, costs.per_cpu_second, costs.stake, costs.per_order
        return cls(0, limits.owned, limits.largest, budget, *prices)


class Market(NamedTuple):
    """The curves, price lists and allowed sizes that the cells of one search share.

    Attributes:
        coefficients: A row for each curve's spline.
        curves: A row for each: the first knot, and the scale and the exponent of the CPU time.
        tariffs: No price list, one for all curves, or an entry for each.
        listed: The only allowed totals, in ascending order, or None to allow every integer.
    """

    coefficients: Floats
    curves: Floats
    tariffs: Sequence[Tariff | None]
    listed: Ints | None

    @classmethod
    def of(cls, forecast: Forecast, costs: Costs, limits: Limits) -> Market | None:
        """None unless the expected loss is a spline."""
        if (spline := forecast._spline) is None:
            return None
        if (runtime := forecast.runtime) is None and costs.per_cpu_second:
            raise no_fit_times()
        curve = spline.first_knot, *((runtime.scale, runtime.exponent) if runtime else (0, 1))
        return cls(spline.coefficients[None], np.array([curve]), tariffs_of([costs]), limits.sizes)

    def cheapest(self, cells: Floats, n_jobs: int | None) -> Best:
        """`cells` has a `Cell` in each row. Ties go to the smaller size."""
        best = Best(np.empty(len(cells), np.int64), np.empty(len(cells)))
        cheapest_sizes(self, cells, best, n_jobs)
        return best


def tariffs_of(price_lists: Sequence[Costs]) -> list[Tariff | None]:
    return [tariff_of(each) if each.stepped else None for each in price_lists]
