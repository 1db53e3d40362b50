"""The best purchase under each of many prices."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dataworth.forecasting.many import Forecasts, InOrder
from dataworth.model.checks import Floats, Ints, read_only
from dataworth.model.costs import Costs
from dataworth.model.curves import Curves, Flags
from dataworth.model.forecast import Forecast
from dataworth.model.limits import Limits
from dataworth.model.notice import Notice
from dataworth.model.plan import Plan
from dataworth.model.value import ArrayValue, Shown
from dataworth.planning.advice import advise
from dataworth.planning.objective import check_costs_are_finite, linear_cost, terms_at
from dataworth.planning.problem import ScheduleState, problem_of
from dataworth.planning.search import Best, Search, UnitPrices

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes

    from dataworth.report.text.summary import Summary


class Scenarios(NamedTuple):
    """Arrays of prices that broadcast together."""

    per_example: Floats
    per_error: Floats
    predictions: Floats
    per_cpu_second: Floats
    per_order: Floats


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Sweep(ArrayValue, Shown):
    """What `sweep` found. Results take the prices' joint shape; several curves add a first axis.

    A curve in `problems` buys nothing, is not confident, and has NaN for its costs and its risk.

    Attributes:
        best_size: The training size of lowest expected total cost, if one order is placed.
        total_cost: That cost.
        at_edge: Where `best_size` is a purchase up to the largest size searched, so more might be better.
        owned: Examples in hand; for several curves, an array that broadcasts with the results.
        forecasts: One for each curve.
        warnings: The forecasts', and one if the search's horizon was reached. They name keyed curves.
        budget: The most to spend on an order, or None.
        loss_chance: The chance that the order loses money; None without `risk=True`.

    The prices are kept as they were given, and broadcast with the results.
    """

    best_size: Ints
    total_cost: Floats
    at_edge: Flags
    owned: int | Ints
    per_example: Floats
    per_error: Floats
    predictions: Floats
    per_cpu_second: Floats
    per_order: Floats
    forecasts: Sequence[Forecast]
    warnings: tuple[Notice, ...]
    budget: Floats | None = None
    loss_chance: Floats | None = None
    _source: Cells | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        self._store(**vars(self))

    @property
    def buy(self) -> Ints:
        """The order that reaches `best_size`."""
        return np.asarray(self.best_size - self.owned)

    @cached_property
    def expected_error(self) -> Floats:
        """The expected loss at `best_size`."""
        sizes = np.maximum(self.best_size.reshape(self._cells.flat), 1)
        return read_only(self._cells.forecasts.error(sizes).reshape(self.best_size.shape))

    @property
    def order_cost(self) -> Floats:
        """What the order costs, with its fee."""
        return self._figure("order_cost")

    @property
    def saving(self) -> Floats:
        """How much lower the expected total cost is at `best_size` than with what is owned."""
        return self._figure("saving")

    @property
    def saving_interval(self) -> tuple[Floats, Floats] | None:
        """The (low, high) range that holds the saving nine times in ten; None without `risk=True`."""
        return None if self.loss_chance is None else (self._figure("low"), self._figure("high"))

    @property
    def confident(self) -> Flags:
        """False where a plan would have a serious warning."""
        return np.asarray(self._figure("confident") == 1)

    @property
    def curves(self) -> Curves:
        """The curves along the first axis. Those of a list have the keys 0, 1, ..."""
        return self._cells.forecasts.curves

    @property
    def keys(self) -> list[Any]:
        """The key of each curve."""
        return list(self.curves)

    @property
    def problems(self) -> Mapping[Any, str]:
        """Why a curve has no results, by key."""
        return self._cells.forecasts.problems

    def warnings_of(self, key: Any) -> tuple[Notice, ...]:
        """The warnings about one curve and its forecast."""
        return self._cells.forecasts.warnings_of(key)

    def to_frame(self) -> pl.DataFrame:
        """A polars table with a row for each curve and scenario, in C order.

        Curves with keys, or `risk=True`, add the saving and `confident`.
        """
        import polars as pl

        cells, shape = self._cells, self.best_size.shape
        names = [*Scenarios._fields, *["budget"] * (self.budget is not None)]
        names += ["best_size", "buy", "expected_error", "total_cost", "at_edge"]
        names += ["saving", "confident"] * (not cells.strict or self.loss_chance is not None)
        columns = {name: getattr(self, name) for name in names}
        if (interval := self.saving_interval) is not None:
            columns |= {
                "saving_low": interval[0],
                "saving_high": interval[1],
                "loss_chance": self.loss_chance,
            }
        flat = {name: np.broadcast_to(each, shape).ravel() for name, each in columns.items()}
        table = pl.DataFrame(flat, nan_to_null=not cells.strict)
        if not cells.strict:
            known = pl.col("total_cost").is_not_null()
            table = table.with_columns(pl.when(known).then(pl.col("best_size", "buy")))
            return cells.forecasts._keyed(table, cells.flat[1])
        if isinstance(self.owned, np.ndarray):
            table = table.insert_column(0, pl.Series("curve", np.arange(cells.flat[0]).repeat(cells.flat[1])))
        return table

    @cached_property
    def _cells(self) -> Cells:
        return self._source or Cells(
            forecasts=Forecasts.of(dict(enumerate(self.forecasts))),
            shape=self.best_size.shape[isinstance(self.owned, np.ndarray) :],
            scenarios=Scenarios(*(getattr(self, name) for name in Scenarios._fields)),
            owned=np.ravel(self.owned),
        )

    def _figure(self, name: str) -> Floats:
        return self._cells.figures[name].reshape(self.best_size.shape)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the best size against the price that has the most values, on `ax` or on new axes."""
        from dataworth.report.plots.sweeps import plot_sweep

        return plot_sweep(self, ax)

    def _summary(self) -> Summary:
        from dataworth.report.text.evidence import sweep_summary

        return sweep_summary(self)

    def __repr__(self) -> str:
        sizes = self.best_size
        span = f", best_size from {sizes.min():,} to {sizes.max():,}" if sizes.size else ""
        return f"Sweep(shape={sizes.shape}{span}, {np.count_nonzero(self.at_edge):,} at the edge)"


def horizon_notice(reached: int, scenarios: int) -> Notice:
    return Notice(
        "horizon",
        f"In {reached:,} of {scenarios:,} scenarios the cost was still falling where the search ended; "
        "at_edge marks them. Check the prices, and say how many examples exist (available).",
        serious=True,
    )


class _OneOrder:
    name = "one-order"

    def next_size(self, state: ScheduleState) -> int | None:
        problem = problem_of(state)
        return problem.optimum.best_size if problem else None


@dataclass(frozen=True, kw_only=True)
class Cells:
    """Every curve under every scenario. Prices broadcast with (curves, *shape).

    Attributes:
        price_lists: None, one for all curves, or one for each.
        strict: Whether the curves were given without keys, so that a bad one is refused.
    """

    forecasts: Forecasts
    shape: tuple[int, ...]
    scenarios: Scenarios
    owned: Ints
    budget: Floats | None = None
    price_lists: Sequence[Costs] = ()
    available: Ints | None = None
    sizes: ArrayLike | None = None
    n_jobs: int | None = None
    strict: bool = True

    @property
    def flat(self) -> tuple[int, int]:
        return len(self.forecasts), math.prod(self.shape)

    def sweep(self, *, several: bool, risk: bool) -> Sweep:
        best = Best(np.repeat(self.owned, self.flat[1]).reshape(self.flat), np.full(self.flat, np.nan))
        at_edge = np.zeros(self.flat, bool)
        for row in np.flatnonzero(self.forecasts.usable).tolist():
            limits = self._limits(row)
            if self.price_lists or self.budget is not None:
                best.size[row], best.cost[row] = (self.figures[name][row] for name in ("size", "cost"))
            else:
                prices = Scenarios(*(self._of_row(each, row) for each in self.scenarios))
                found = Best(best.size[row], best.cost[row])
                find_cheapest(self.forecasts.at(row), prices, limits, found, self.n_jobs)
            at_edge[row] = limits.largest > limits.owned and best.size[row] == limits.largest
        shape = (self.flat[0], *self.shape) if several else self.shape
        forecasts: Sequence[Forecast] = InOrder(self.forecasts)
        if self.strict:
            forecasts = tuple(forecasts)
            warnings = tuple(dict.fromkeys(notice for each in forecasts for notice in each.warnings))
        else:
            warnings = self.forecasts.warnings
        if self.available is None and self.sizes is None and at_edge.any():
            warnings += (horizon_notice(int(np.count_nonzero(at_edge)), at_edge.size),)
        return Sweep(
            forecasts=forecasts,
            warnings=warnings,
            best_size=best.size.reshape(shape),
            total_cost=best.cost.reshape(shape),
            at_edge=at_edge.reshape(shape),
            owned=self.owned.reshape([-1] + [1] * len(self.shape)) if several else int(self.owned[0]),
            budget=self.budget,
            loss_chance=self.figures["loss_chance"].reshape(shape) if risk else None,
            _source=self,
            **self.scenarios._asdict(),
        )

    @cached_property
    def figures(self) -> dict[str, Floats]:
        names = ("size", "cost", "order_cost", "saving", "low", "high", "loss_chance", "confident")
        table = np.full((len(names), *self.flat), np.nan)
        for row in np.flatnonzero(self.forecasts.usable).tolist():
            for cell in range(self.flat[1]):
                plan: Any = self._plan(row, cell)
                found = plan.best_size, plan.total_cost, plan.costs.order_cost(plan.best_size - plan.owned)
                risk = *plan.saving_interval, plan.loss_chance
                table[:, row, cell] = *found, plan.saving, *risk, plan.confident
        return dict(zip(names, read_only(table), strict=True))

    def _of_row(self, values: Floats, row: int) -> Floats:
        of_row: Floats = np.broadcast_to(values, (self.flat[0], *self.shape))[row, ...]
        return of_row

    def _limits(self, row: int, budget: float | None = None) -> Limits:
        available = None if self.available is None else int(self.available[row])
        return Limits(
            owned=int(self.owned[row]), available=available, sizes=self.sizes, budget=budget, rounds=1
        )

    def _plan(self, row: int, cell: int) -> Plan:
        forecast = self.forecasts.at(row)
        prices: dict[str, Any] = {
            name: float(self._of_row(each, row).flat[cell]) for name, each in self.scenarios._asdict().items()
        }
        if self.price_lists:
            listed = self.price_lists[row % len(self.price_lists)]
            costs = listed.replace(
                **prices | {"per_example": listed.per_example} if listed.tiers or listed.packs else prices
            )
        else:
            costs = Costs(**prices)
        limits = self._limits(row, None if self.budget is None else self._of_row(self.budget, row).flat[cell])
        state = ScheduleState(
            curve=forecast.curve, costs=costs, limits=limits, make_forecast=lambda _: forecast
        )
        return advise(_OneOrder(), state)


_SCENARIOS_AT_ONCE = 2**16


def find_cheapest(
    forecast: Forecast, scenarios: Scenarios, limits: Limits, best: Best, n_jobs: int | None
) -> None:
    """Fill the flat arrays of `best`, in the C order of the scenarios' joint shape."""
    timed = bool(scenarios.per_cpu_second.any())
    blocks = partial(_blocks, scenarios, best)
    now = terms_at(forecast, np.array([float(limits.owned)]), timed=timed)
    best.size.fill(limits.owned)
    for prices, block in blocks():
        block.cost[:] = linear_cost(now, prices.per_example, prices.per_cpu_second, prices.stake, 0.0)
    search = Search(forecast=forecast, timed=timed, listed=limits.sizes, n_jobs=n_jobs)
    search.improve(limits.owned + 1, limits.largest, blocks)
    check_costs_are_finite(best.cost.max(initial=0.0))


def _blocks(scenarios: Scenarios, best: Best) -> Iterator[tuple[UnitPrices, Best]]:
    """Broadcasts a block at a time, so that no input is ever expanded whole."""
    start = 0
    walk = np.nditer(
        scenarios, ["external_loop", "buffered", "zerosize_ok"], order="C", buffersize=_SCENARIOS_AT_ONCE
    )
    for per_example, per_error, predictions, per_cpu_second, per_order in walk:
        part = slice(start, start := start + per_example.size)
        yield (
            UnitPrices(per_example, per_cpu_second, per_error * predictions, per_order),
            Best(best.size[part], best.cost[part]),
        )
