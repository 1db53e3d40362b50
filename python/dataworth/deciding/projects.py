"""Projects that share a budget: what any order costs and saves in each of them."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from dataworth._core import power_laws
from dataworth.api.sweep import ByCurve, checked_costs, sweep
from dataworth.forecasting.many import Forecasts
from dataworth.model.checks import Bools, Floats, Ints
from dataworth.model.costs import (
    Costs,
    at_present_value,
    order_lines,
    order_step,
    pack_divisor,
    rounded,
)
from dataworth.model.errors import InputError
from dataworth.model.wording import listed
from dataworth.planning.orderable import break_points
from dataworth.planning.sweep import Sweep

# A margin that is larger than the rounding error of an order's cost.
_LEEWAY = 1 + 1e-10
_PRICE_LIST = ("per_example", "per_order", "tiers", "tiering", "packs", "min_order", "min_charge")


class Projects:
    """The forecasts, prices and limits of the projects. A table of orders has a row for each project."""

    def __init__(
        self,
        forecasts: Forecasts,
        costs: Costs | Mapping[Any, Costs],
        *,
        owned: ByCurve | None,
        available: ByCurve | None,
        n_jobs: int | None,
    ) -> None:
        given = checked_costs(costs, forecasts.curves)
        self.forecasts = forecasts
        self.costs = given if isinstance(costs, Mapping) else given * len(forecasts)
        currencies = {each.currency for each in given} - {None}
        if len(currencies) > 1:
            raise InputError(
                f"The prices are in {listed(sorted(map(str, currencies)))}. Give all in one currency."
            )
        self.currency = next(iter(currencies), None)
        distinct = [at_present_value(each) for each in given]
        self._given = (
            dict(zip(forecasts, distinct, strict=True)) if isinstance(costs, Mapping) else distinct[0]
        )
        self._options: dict[str, Any] = {"owned": owned, "available": available, "n_jobs": n_jobs}
        table = np.array([(c.base_price, c.per_order, c.stake, c.per_cpu_second) for c in distinct])
        self._unit, self.fee, self._stake, self._per_second = np.broadcast_to(table, (len(self), 4)).T
        rows = defaultdict(list)
        for row, each in enumerate(self.costs):
            if each.stepped:
                rows[tuple(getattr(each, name) for name in _PRICE_LIST)].append(row)
        self._price_lists = [(self.costs[same[0]], np.array(same)) for same in rows.values()]
        self.unlimited = self.best_orders()
        self.owned: Ints = np.ravel(self.unlimited.owned)

    def __len__(self) -> int:
        return len(self.forecasts)

    def best_orders(self, budget: Floats | float | None = None, *, rate: float = 0.0) -> Sweep:
        """Each project's best order within `budget`, if each unit spent must also earn `rate`."""
        return self._sweep(budget, rate, self.fee)

    def best_orders_without_fee(self, budget: float, rate: float) -> Sweep:
        """Like `best_orders`, but as if the fee were already paid, so the figures leave it out."""
        return self._sweep(np.maximum(budget * _LEEWAY - self.fee, 0), rate, np.zeros(len(self)))

    def _sweep(self, budget: Floats | float | None, rate: float, fee: Floats) -> Sweep:
        prices: dict[str, Any] = {"per_error": self._stake / (1 + rate), "per_order": fee}
        prices |= {"per_cpu_second": self._per_second / (1 + rate)}
        if not self._price_lists:
            prices |= {"per_example": self._unit}
        return sweep(
            self.forecasts,
            **prices,
            predictions=1,
            costs=self._given if self._price_lists else None,
            budget=budget,
            per_curve=[*prices, *["budget"] * isinstance(budget, np.ndarray)],
            **self._options,
        )

    def orders_within(self, shares: Floats) -> Sweep:
        """The best order that each project's share pays for, at the prices as they were given."""
        return sweep(
            self.forecasts, costs=self._given, budget=shares, per_curve="budget", risk=True, **self._options
        )

    def limits_of(self, row: int) -> dict[str, Any]:
        """The `owned` and `available` of one project."""
        available = self.unlimited._cells.available
        return {
            "owned": int(self.owned[row]),
            "available": None if available is None else int(available[row]),
        }

    def order_costs(self, orders: Ints) -> Floats:
        costs = np.where(orders > 0, rounded(orders * self._unit[:, None] + self.fee[:, None]), 0.0)
        for prices, rows in self._price_lists:
            costs[rows] = prices.order_cost(orders[rows])
        return costs

    def gains(self, orders: Ints) -> Floats:
        """What each order saves, before it is paid for."""
        sizes = self.owned[:, None] + np.column_stack([np.zeros(len(self)), orders])
        running = self._stake[:, None] * np.nan_to_num(self.forecasts.error(np.maximum(sizes, 1)))
        if (timed := np.flatnonzero((self._per_second > 0) & self.usable)).size:
            runtimes = self.forecasts._runtimes[timed].repeat(sizes.shape[1], axis=0)
            seconds = power_laws(sizes[timed].ravel(), runtimes).reshape(timed.size, -1)
            running[timed] += self._per_second[timed, None] * seconds
        return np.asarray(running[:, :1] - running[:, 1:])

    @cached_property
    def usable(self) -> Bools:
        return ~np.isnan(self.unlimited.total_cost)

    def largest_orders(self, budget: Floats | float) -> Ints:
        """Each project's largest useful order. A larger one costs more than the budget or the best order."""
        spend = np.minimum(np.nan_to_num(self.unlimited.order_cost), budget) * _LEEWAY
        most = np.minimum(_examples_for(spend - self.fee, self._unit), self.unlimited.buy)
        for prices, rows in self._price_lists:
            most[rows] = 0
            for line in order_lines(prices):
                fitting = np.minimum(_examples_for(spend[rows] - line.fixed, line.unit), line.high)
                most[rows] = np.where(fitting >= line.low, fitting, most[rows])
            most[rows] = np.minimum(most[rows], self.unlimited._cells.largest[rows] - self.owned[rows])
        return np.where(self.usable, most, 0).astype(np.int64)

    @cached_property
    def steps(self) -> tuple[Ints, Ints]:
        """Two columns: the number that divides every possible order, and the same for orders of packs."""
        steps = np.ones((2, len(self), 1), np.int64)
        for prices, rows in self._price_lists:
            steps[0, rows], steps[1, rows] = order_step(prices), pack_divisor(prices)
        return steps[0], steps[1]

    def break_points_of(self, largest: Ints) -> Ints:
        """The orders that are cheap for their size, such as a full pack. Rows are padded with 0."""
        points = [
            (rows, break_points(prices, int(largest[rows].max()))) for prices, rows in self._price_lists
        ]
        orders = np.zeros((len(self), max((each.size for _, each in points), default=0)), np.int64)
        for rows, each in points:
            orders[rows, : each.size] = each
        return orders


def _examples_for(spend: Floats, unit: Floats | float) -> Floats:
    with np.errstate(all="ignore"):
        return np.where(spend < 0, 0, np.where(np.equal(unit, 0), np.inf, np.floor(spend / unit)))
