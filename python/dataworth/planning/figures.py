"""The savings and risks of all the cells of a sweep. They equal those of `advice` to the last bit."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from dataworth._core import order_costs, power_laws
from dataworth.forecasting.guards import WEIGHED_BY_PLANS
from dataworth.model.checks import Bools, Floats, Ints, read_only
from dataworth.planning.cells import Cells
from dataworth.planning.doubts import HIDDEN_LOSS_QUANTILE, hidden_loss_matters, order_faults
from dataworth.planning.orderable import best_deal
from dataworth.planning.risk import Purchase, risks_of
from dataworth.planning.search.sizes import Best
from dataworth.planning.search.splines import Cell, tariffs_of


class Savings(NamedTuple):
    order_cost: Floats
    saving: Floats


class Risks(NamedTuple):
    low: Floats
    high: Floats
    loss_chance: Floats
    confident: Bools


def savings_in(cells: Cells, best: Best) -> Savings:
    """`best` and the results are flat."""
    found = Savings(*np.full((2, best.size.size), np.nan))
    tariffs = tariffs_of(cells.price_lists)
    for places, table in cells.blocks(cells.forecasts.usable):
        orders = _Orders(cells, table, best.size[places])
        cpu, errors = orders.running_costs(orders.cell.owned, orders.error_now)
        current = orders.cell.owned * orders.cell.per_example + cpu + errors
        found.order_cost[places] = order_costs(tariffs, table, best.size[places])
        found.saving[places] = np.where(orders.buys, np.maximum(current - best.cost[places], 0), 0)
    return Savings(*map(read_only, found))


def risks_in(cells: Cells, sizes: Ints, savings: Savings) -> Risks:
    """`sizes` and the results are flat."""
    risks, confident = np.full((3, sizes.size), np.nan), np.zeros(sizes.size, bool)
    serious, may_hide_loss = np.zeros((2, len(cells.forecasts)), bool)
    for (code, is_serious), has in cells.forecasts._flags().items():
        may_hide_loss |= has & (code in WEIGHED_BY_PLANS)
        serious |= has & (is_serious and code not in WEIGHED_BY_PLANS)
    for places, table in cells.blocks(cells.forecasts.usable):
        orders = _Orders(cells, table, sizes[places])
        risks[:, places] = risk = orders.risks(savings.saving[places])
        warned = orders.serious_warnings(savings.order_cost[places], risk[2], may_hide_loss[orders.curve])
        confident[places] = ~(warned | serious[orders.curve])
    if cells.open_ended:
        confident &= ~cells.at_edge(sizes)
    low, high, loss_chance = read_only(risks)
    return Risks(low, high, loss_chance, read_only(confident))


class _Orders:
    """A block of cells, with the total size after the order of each."""

    def __init__(self, cells: Cells, table: Floats, totals: Ints) -> None:
        self.cells, self.table, self.cell, self.totals = cells, table, Cell(*table.T), totals.astype(float)
        self.curve: Ints = self.cell.curve.astype(np.int64)
        self.buys: Bools = totals > self.cell.owned

    @cached_property
    def measured(self) -> Floats:
        return self.cells.forecasts.curves._largest.take(self.curve)

    @cached_property
    def error_now(self) -> Floats:
        return self.cells.forecasts._errors(self.curve, np.maximum(self.cell.owned, 1))

    @cached_property
    def error_after(self) -> Floats:
        return self.cells.forecasts._errors(self.curve, np.maximum(self.totals, 1))

    def running_costs(self, sizes: Floats, losses: Floats) -> tuple[Floats | float, Floats]:
        """The cost of the CPU time, and the cost of the errors."""
        errors = losses * self.cell.stake
        if not (price := self.cell.per_cpu_second).any():
            return 0.0, errors
        seconds = power_laws(np.ascontiguousarray(sizes), self.cells.forecasts._runtimes[self.curve])
        return np.where(price > 0, seconds, 0) * price, errors

    def risks(self, saving: Floats) -> Floats:
        """Rows of the saving's low and high ends, and of the chance of a loss."""
        forecasts, buys, found = self.cells.forecasts, self.buys, np.zeros((3, self.buys.size))
        sizes = np.column_stack([np.maximum(self.cell.owned, 1), self.totals, self.measured])[buys]
        quantiles = forecasts._quantiles(self.curve[buys].repeat(3), sizes.ravel())
        start, end, measured = sizes.T
        purchases = Purchase(
            start=start / measured,
            end=end / measured,
            ceiling=forecasts._ceilings(self.curve[buys]),
            expected_gain=(self.error_now - self.error_after)[buys],
            stake=self.cell.stake[buys],
            saving=saving[buys],
        )
        found[:, buys] = risks_of(quantiles, purchases, self.cells.n_jobs).T
        return found

    def serious_warnings(self, order_cost: Floats, loss_chance: Floats, may_hide_loss: Bools) -> Bools:
        """Where a plan would have a serious warning about its order. The totals are the best sizes."""
        cell, warned = self.cell, self._has_fault(order_cost, loss_chance)
        if (rows := np.flatnonzero(self._may_order_more(order_cost))).size:
            deals = self._best_deals(rows)
            bills = order_costs(
                tariffs_of(self.cells.price_lists), deals.table, deals.totals.astype(np.int64)
            )
            warned[rows] = deals._has_fault(bills, deals.risks(deals._gain() - bills)[2])
        if (rows := np.flatnonzero(may_hide_loss)).size:
            owned, forecasts = cell.owned[rows], self.cells.forecasts
            hidden = forecasts._quantile(self.curve[rows], np.maximum(owned, 1), HIDDEN_LOSS_QUANTILE)
            warned[rows] |= hidden_loss_matters(
                self.totals[rows] - owned, cell.stake[rows] * hidden, owned * cell.per_example[rows]
            )
        return warned

    def _gain(self) -> Floats:
        """What each order saves, before it is paid for."""
        cpu, errors = self.running_costs(self.cell.owned, self.error_now)
        more_cpu, fewer_errors = self.running_costs(self.totals, self.error_after)
        return (errors - fewer_errors) - (more_cpu - cpu)

    def _has_fault(self, order_cost: Floats, loss_chance: Floats) -> Bools:
        buy, extrapolation = self.totals - self.cell.owned, self.totals / self.measured
        faults = order_faults(buy, extrapolation, self._gain() - order_cost, loss_chance)
        found: Bools = np.logical_or.reduce(list(faults.values()))
        return found

    def _may_order_more(self, order_cost: Floats) -> Bools:
        """Where a plan might order more than the best size, because more costs no more.

        Otherwise the larger order would be the best size itself, as long as the running costs only fall.
        """
        cell, forecasts = self.cell, self.cells.forecasts
        free: Bools = (cell.per_example == 0) | (order_cost == 0)
        if not self.cells.price_lists:
            return self.buys & free
        may_rise: Bools = (cell.per_cpu_second > 0) | (self.totals < self.measured)
        return self.buys & (free | may_rise | np.isnan(forecasts._splines[0].take(self.curve)))

    def _best_deals(self, rows: Ints) -> "_Orders":
        totals, table = self.totals[rows].astype(np.int64), self.table[rows]
        for at, cell in enumerate(map(Cell._make, table.tolist())):
            prices = {name: getattr(cell, name) for name in ("per_example", "per_cpu_second", "per_order")}
            costs = self.cells.costs_of(row := int(cell.curve), **prices)
            totals[at] = best_deal(int(totals[at]), costs, self.cells.limits_of(row, cell.budget))
        return _Orders(self.cells, table, totals)
