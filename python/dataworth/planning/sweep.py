"""The best purchase under each of many prices."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from dataworth.forecasting.many import Forecasts, InOrder
from dataworth.model.checks import Bools, Floats, Ints, Scalar, read_only
from dataworth.model.curves import Curves
from dataworth.model.forecast import Forecast
from dataworth.model.notice import Notice
from dataworth.model.value import ArrayValue, Shown
from dataworth.planning.cells import Cells, Scenarios
from dataworth.planning.figures import Risks, Savings, risks_in, savings_in
from dataworth.planning.search.sizes import Best

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes

    from dataworth.report.text.summary import Summary

__all__ = ["Scenarios", "Sweep", "horizon_notice", "sweep_of"]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Sweep(ArrayValue, Shown):
    """The best single order at each of many prices, as returned by `sweep`.

    Each result is an array with the broadcast shape of the prices. With several curves, it has an extra first
    axis for the curves. The prices are kept as you gave them, and broadcast with the results.

    A curve that is listed in `problems` buys nothing, is not confident, and has NaN for its costs and risk.

    Attributes:
        best_size: The training size with the lowest expected total cost, if you place one order.
        total_cost: The expected total cost at `best_size`.
        at_edge: True where the order goes up to the largest size searched, so that more might be better.
        owned: The number of examples you own. With several curves, it is an array.
        per_example: The price of one example.
        per_error: The cost of one error.
        predictions: The number of predictions.
        per_cpu_second: The price of one second of training.
        per_order: The fee for an order.
        forecasts: The forecast of each curve.
        warnings: The warnings of the forecasts, and "horizon" if the cost was still falling where the search
            ended. If the curves have keys, each warning names its curves.
        budget: The most to spend on an order, or None.
        loss_chance: The chance that the order loses money, or None without `risk=True`.
    """

    best_size: Ints
    total_cost: Floats
    at_edge: Bools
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
        """The number of examples to order to reach `best_size`."""
        return np.asarray(self.best_size - self.owned)

    @cached_property
    def expected_error(self) -> Floats:
        """The expected loss at `best_size`."""
        sizes = np.maximum(self.best_size.reshape(self._cells.flat), 1)
        return read_only(self._cells.forecasts.error(sizes).reshape(self.best_size.shape))

    @property
    def order_cost(self) -> Floats:
        """The cost of the order, including its fee."""
        return self._shaped(self._savings.order_cost)

    @property
    def saving(self) -> Floats:
        """How much lower the expected total cost is at `best_size` than if you buy nothing."""
        return self._shaped(self._savings.saving)

    @property
    def saving_interval(self) -> tuple[Floats, Floats] | None:
        """The lower and upper ends of the 90% interval of the saving, or None without `risk=True`."""
        if self.loss_chance is None:
            return None
        return self._shaped(self._risks.low), self._shaped(self._risks.high)

    @property
    def confident(self) -> Bools:
        """False where a plan would have a serious warning."""
        return self._shaped(self._risks.confident)

    @property
    def curves(self) -> Curves:
        """The curves along the first axis. If you gave a list, their keys are their positions."""
        return self._cells.forecasts.curves

    @property
    def keys(self) -> list[Any]:
        """The key of each curve."""
        return list(self.curves)

    @property
    def problems(self) -> Mapping[Any, str]:
        """A mapping from the key of each curve that has no results to the reason."""
        return self._cells.forecasts.problems

    def warnings_of(self, key: Any) -> tuple[Notice, ...]:
        """Return the warnings about the curve with this key, and about its forecast."""
        return self._cells.forecasts.warnings_of(key)

    def to_frame(self) -> pl.DataFrame:
        """Return the results as a polars DataFrame, with one row for each curve and scenario.

        The rows are in C order, so the last axis varies fastest. If the curves have keys, or with
        `risk=True`, the columns include `saving` and `confident`.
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

    @cached_property
    def _savings(self) -> Savings:
        return savings_in(self._cells, Best(self.best_size.ravel(), self.total_cost.ravel()))

    @cached_property
    def _risks(self) -> Risks:
        return risks_in(self._cells, self.best_size.ravel(), self._savings)

    def _shaped(self, flat: NDArray[Scalar]) -> NDArray[Scalar]:
        return flat.reshape(self.best_size.shape)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Plot the best size against the price that has the most values.

        Args:
            ax: The matplotlib axes to draw on. By default, a new figure is made.

        Returns:
            The axes.
        """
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
        f"In {reached:,} of {scenarios:,} scenarios, the total cost was still falling where the search "
        "ended. They are marked in at_edge. Check the prices, and say how many examples exist (available).",
        serious=True,
    )


def sweep_of(cells: Cells, *, several: bool, risk: bool) -> Sweep:
    """Runs the search. With `several`, the results have a first axis even for one curve."""
    cells, best = cells.searched()
    at_edge, shape = cells.at_edge(best.size), (cells.flat[0], *cells.shape)[not several :]
    forecasts: Sequence[Forecast] = InOrder(cells.forecasts)
    if cells.strict:
        forecasts = tuple(forecasts)
        warnings = tuple(dict.fromkeys(notice for each in forecasts for notice in each.warnings))
    else:
        warnings = cells.forecasts.warnings
    if cells.open_ended and at_edge.any():
        warnings += (horizon_notice(int(np.count_nonzero(at_edge)), at_edge.size),)
    made = Sweep(
        forecasts=forecasts,
        warnings=warnings,
        best_size=best.size.reshape(shape),
        total_cost=best.cost.reshape(shape),
        at_edge=at_edge.reshape(shape),
        owned=cells.owned.reshape([-1] + [1] * len(cells.shape)) if several else int(cells.owned[0]),
        budget=cells.budget,
        _source=cells,
        **cells.scenarios._asdict(),
    )
    if risk:
        made._store(loss_chance=made._shaped(made._risks.loss_chance))
    return made
