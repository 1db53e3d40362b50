"""The best purchase under each of many prices."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dataworth.model.checks import Floats, Ints, read_only
from dataworth.model.forecast import Forecast
from dataworth.model.limits import Limits
from dataworth.model.notice import Notice
from dataworth.model.value import ArrayValue, Shown
from dataworth.planning.objective import check_costs_are_finite, linear_cost, terms_at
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
    """What `sweep` found. Results take the prices' joint shape; a list of curves adds a first axis.

    Attributes:
        best_size: The training size of lowest expected total cost, if one order is placed.
        total_cost: That cost.
        at_edge: Where `best_size` is a purchase up to the largest size searched, so more might be better.
        owned: Examples in hand; for a list of curves, an array that broadcasts with the results.
        forecasts: One for each curve.
        warnings: The forecasts', and one if the search's horizon was reached.

    The prices are kept as they were given, and broadcast with the results.
    """

    best_size: Ints
    total_cost: Floats
    at_edge: NDArray[np.bool_]
    owned: int | Ints
    per_example: Floats
    per_error: Floats
    predictions: Floats
    per_cpu_second: Floats
    per_order: Floats
    forecasts: tuple[Forecast, ...]
    warnings: tuple[Notice, ...]

    def __post_init__(self) -> None:
        self._store(**vars(self))

    @property
    def buy(self) -> Ints:
        """The order that reaches `best_size`."""
        return np.asarray(self.best_size - self.owned)

    @cached_property
    def expected_error(self) -> Floats:
        """The expected loss at `best_size`."""
        errors = np.empty(self.best_size.shape)
        rows = (array.reshape(len(self.forecasts), -1) for array in (self.best_size, errors))
        for forecast, sizes, row in zip(self.forecasts, *rows, strict=True):
            row[:] = forecast.error(np.maximum(sizes, 1))
        return read_only(errors)

    def to_frame(self) -> "pl.DataFrame":
        """A polars table with a row for each scenario, in C order; for a list of curves, for each curve."""
        import polars as pl

        results = ("best_size", "buy", "expected_error", "total_cost", "at_edge")
        columns = {name: getattr(self, name) for name in (*Scenarios._fields, *results)}
        if isinstance(self.owned, np.ndarray):
            columns = {"curve": np.arange(self.owned.size).reshape(self.owned.shape)} | columns
        shape = self.best_size.shape
        return pl.DataFrame({name: np.broadcast_to(each, shape).ravel() for name, each in columns.items()})

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the best size against the price that has the most values, on `ax` or on new axes."""
        from dataworth.report.plots.sweeps import plot_sweep

        return plot_sweep(self, ax)

    def _summary(self) -> "Summary":
        from dataworth.report.text.evidence import sweep_summary

        return sweep_summary(self)

    def __repr__(self) -> str:
        sizes = self.best_size
        span = f", best_size from {sizes.min():,} to {sizes.max():,}" if sizes.size else ""
        return f"Sweep(shape={sizes.shape}{span}, {np.count_nonzero(self.at_edge):,} at the edge)"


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
