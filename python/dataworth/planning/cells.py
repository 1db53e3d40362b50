"""Finds the cheapest size in each cell of a sweep. A cell is one curve under one scenario of prices."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from dataworth.forecasting.many import Forecasts
from dataworth.model.checks import LARGEST_SIZE, Bools, Floats, Ints
from dataworth.model.costs import Costs, rounded
from dataworth.model.errors import InputError, no_fit_times
from dataworth.model.limits import HORIZON_FACTOR, LEAST_HORIZON, Limits, too_few_available
from dataworth.planning.objective import cost_too_large, linear_cost, terms_at
from dataworth.planning.one_order import cheapest
from dataworth.planning.orderable import available_in_pool, reaches_limit
from dataworth.planning.search.sizes import Best, Search, UnitPrices
from dataworth.planning.search.splines import Market, tariffs_of
from dataworth.pools.forecast import PoolForecast

_CELLS_AT_ONCE = 2**14
_SCENARIOS_AT_ONCE = 2**16
# From this many scenarios on, a grid that they share is faster than searching a spline for each.
_MANY_SCENARIOS = 2**12
# Above this, rounding decides between neighbouring sizes, so only the spline search matches `plan` exactly.
_LARGEST_ON_A_GRID = 10**7


class Scenarios(NamedTuple):
    """Arrays of prices that broadcast together."""

    per_example: Floats
    per_error: Floats
    predictions: Floats
    per_cpu_second: Floats
    per_order: Floats


@dataclass(frozen=True, kw_only=True)
class Cells:
    """The inputs of a sweep. The prices broadcast with (curves, *shape), and flat results are in C order.

    Attributes:
        price_lists: No entry, one for all curves, or one for each.
        sizes: The only allowed totals, in ascending order.
        strict: Whether the curves were given without keys, so that a bad one raises an error.
    """

    forecasts: Forecasts
    shape: tuple[int, ...]
    scenarios: Scenarios
    owned: Ints
    budget: Floats | None = None
    price_lists: Sequence[Costs] = ()
    available: Ints | None = None
    sizes: Ints | None = None
    n_jobs: int | None = None
    strict: bool = True

    @property
    def flat(self) -> tuple[int, int]:
        return len(self.forecasts), math.prod(self.shape)

    @property
    def open_ended(self) -> bool:
        return self.available is None and self.sizes is None

    @cached_property
    def largest(self) -> Ints:
        """Each curve's `Limits.largest`."""
        if self.sizes is not None:
            allowed = np.searchsorted(
                self.sizes, LARGEST_SIZE if self.available is None else self.available, "right"
            )
            largest: Ints = np.maximum(np.append(0, self.sizes)[allowed], self.owned)
            return largest
        if self.available is not None:
            return self.available
        return np.clip(HORIZON_FACTOR * self.owned, LEAST_HORIZON, LARGEST_SIZE)

    def within_pools(self) -> Cells:
        """These cells, with `available` lowered to the size of the pool for each forecast that has one."""
        rows = np.flatnonzero(np.isnan(self.forecasts._splines[0]) & self.forecasts.usable).tolist()
        pools = {row: each for row in rows if isinstance(each := self.forecasts.at(row), PoolForecast)}
        if not pools:
            return self
        available = (self.largest if self.available is None else self.available).copy()
        for row, pool in pools.items():
            given = None if self.available is None else int(self.available[row])
            available[row] = available_in_pool(pool, int(self.owned[row]), given)
        return replace(self, available=available)

    def searched(self) -> tuple[Cells, Best]:
        """These cells with any failed curves marked as unusable, and a row of results for each curve."""
        cells = self._within_limits()._with_fit_times()
        best = Best(np.repeat(self.owned, self.flat[1]), np.full(math.prod(self.flat), np.nan))
        first_knots, coefficients = cells.forecasts._splines
        usable, one_by_one = cells.forecasts.usable, ~np.isnan(first_knots) & ~self._share_a_grid()
        curves = np.column_stack([first_knots, cells.forecasts._runtimes])
        market = Market(coefficients, curves, tariffs_of(self.price_lists), self.sizes)
        for places, table in cells.blocks(usable & one_by_one):
            best.size[places], best.cost[places] = market.cheapest(table, self.n_jobs)
        best = Best(best.size.reshape(self.flat), best.cost.reshape(self.flat))
        for row in np.flatnonzero(usable & ~one_by_one).tolist():
            cells._search_sizes(row, Best(best.size[row], best.cost[row]))
        if (overflows := usable & ~np.isfinite(best.cost).all(axis=1)).any():
            best.size[overflows], best.cost[overflows] = self.owned[overflows, None], np.nan
        return cells._excluding(overflows, lambda _: cost_too_large()), best

    def blocks(self, curves: Bools) -> Iterator[tuple[slice | Ints, Floats]]:
        """Yields the cells of these curves in blocks: their flat positions, and a table of `Cell` rows."""
        if not curves.any():
            return
        by_curve = (each.reshape(-1, *[1] * len(self.shape)) for each in (self.owned, self.largest))
        positions = np.arange(self.flat[0]).reshape(-1, *[1] * len(self.shape))
        columns = self._broadcast(positions), *by_curve, np.inf if self.budget is None else self.budget
        every_curve = curves.all()
        for part, (curve, owned, largest, budget, *prices) in _in_blocks(
            (*columns, *self.scenarios), _CELLS_AT_ONCE
        ):
            budget = budget if self.budget is None else rounded(budget)
            table = np.column_stack([curve, owned, largest, budget, *_unit_prices(*prices)])
            if every_curve:
                yield part, table
            elif (kept := np.flatnonzero(curves[curve])).size:
                yield part.start + kept, table[kept]

    def at_edge(self, best_sizes: Ints) -> Bools:
        """Whether each cell's best size is at the end of the search. The result is flat."""
        orders = best_sizes.reshape(self.flat) - self.owned[:, None]
        room = (self.largest - self.owned)[:, None]
        reaches = partial(reaches_limit, open_ended=self.open_ended)
        lists = self.price_lists if self.sizes is None else ()
        if len(lists) > 1:
            found = np.array(list(map(reaches, orders, room, lists)))
        else:
            found = reaches(orders, room, lists[0] if lists else None)
        at_edge: Bools = found & self.forecasts.usable[:, None]
        return at_edge.ravel()

    def costs_of(self, row: int, **prices: float) -> Costs:
        """A curve's price list, if it has one, with these prices."""
        if not self.price_lists:
            return Costs.from_dict(prices)
        listed = self.price_lists[row % len(self.price_lists)]
        if listed.tiers or listed.packs:
            del prices["per_example"]
        return listed.replace(**prices)

    def limits_of(self, row: int, budget: float = math.inf) -> Limits:
        return Limits(
            owned=int(self.owned[row]),
            available=None if self.available is None else int(self.available[row]),
            sizes=self.sizes,
            budget=budget if budget < math.inf else None,
            rounds=1,
        )

    def _share_a_grid(self) -> Bools:
        plain = not self.price_lists and self.budget is None
        return (self.largest <= _LARGEST_ON_A_GRID) & (plain and self.flat[1] >= _MANY_SCENARIOS)

    def _broadcast(self, values: Any) -> Any:
        return np.broadcast_to(values, (self.flat[0], *self.shape))

    def _within_limits(self) -> Cells:
        if (available := self.available) is None:
            return self
        return self._excluding(
            available < self.owned, lambda row: too_few_available(available[row], self.owned[row])
        )

    def _with_fit_times(self) -> Cells:
        if not self.scenarios.per_cpu_second.any():
            return self
        priced = self._broadcast(self.scenarios.per_cpu_second).any(axis=tuple(range(1, 1 + len(self.shape))))
        return self._excluding(priced & np.isnan(self.forecasts._runtimes[:, 0]), lambda _: no_fit_times())

    def _excluding(self, curves: Bools, error: Callable[[int], InputError]) -> Cells:
        """Marks these curves as unusable. Raises instead if they have no keys, or if none would be left."""
        usable = self.forecasts.usable
        if not (rows := np.flatnonzero(curves & usable).tolist()):
            return self
        if self.strict or len(rows) == usable.sum():
            raise error(rows[0])
        return replace(self, forecasts=self.forecasts._without({row: str(error(row)) for row in rows}))

    def _search_sizes(self, row: int, best: Best) -> None:
        """Fills one curve's results by asking its forecast for the loss at many sizes."""
        forecast, limits = self.forecasts.at(row), self.limits_of(row)
        scenarios = Scenarios(*(self._broadcast(each)[row, ...] for each in self.scenarios))

        def blocks() -> Iterator[tuple[UnitPrices, Best]]:
            for part, prices in _in_blocks(scenarios, _SCENARIOS_AT_ONCE):
                yield _unit_prices(*prices), Best(best.size[part], best.cost[part])

        if self.price_lists or self.budget is not None:
            budgets = self._broadcast(np.inf if self.budget is None else self.budget)[row, ...].flat
            for place, prices in enumerate(np.broadcast(*scenarios)):
                costs = self.costs_of(row, **dict(zip(Scenarios._fields, prices, strict=True)))
                optimum = cheapest(forecast, costs, self.limits_of(row, budgets[place]))
                best.size[place], best.cost[place] = optimum.best_size, optimum.total_cost
            return
        timed = bool(scenarios.per_cpu_second.any())
        now = terms_at(forecast, np.array([float(limits.owned)]), timed=timed)
        for unit, block in blocks():
            block.cost[:] = linear_cost(now, unit.per_example, unit.per_cpu_second, unit.stake, 0.0)
        search = Search(forecast=forecast, timed=timed, listed=limits.sizes, n_jobs=self.n_jobs)
        search.improve(limits.owned + 1, limits.largest, blocks)


def _unit_prices(
    per_example: Any, per_error: Any, predictions: Any, per_cpu_second: Any, fee: Any
) -> UnitPrices:
    return UnitPrices(per_example, per_cpu_second, per_error * predictions, fee)


def _in_blocks(arrays: Sequence[Any], most: int) -> Iterator[tuple[slice, Any]]:
    """Broadcasts a block at a time, so that no input is ever expanded whole."""
    start = 0
    for columns in np.nditer(
        arrays, ["external_loop", "buffered", "zerosize_ok"], order="C", buffersize=most
    ):
        yield slice(start, start := start + columns[0].size), columns
