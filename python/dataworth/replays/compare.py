"""Schedules replayed side by side."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dataworth.api.forecast import ForecastOptions
from dataworth.model.checks import Floats, Ints, as_amount, as_amounts
from dataworth.model.costs import Costs
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError
from dataworth.planning.problem import Schedule
from dataworth.plugins.names import resolve_schedule
from dataworth.replays.replay import Recording, Replay, replay_recording

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes

SCHEDULES = ("uniform", "geometric", "straw-man", "projective", "adaptive", "optimal")
COST_RATIOS = (1, 10, 100, 1_000, 10_000, 50_000)
PREDICTIONS = 100
_COLUMNS = ("size", "error", "total_cost", "excess", "orders")


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """The replays of several schedules at several prices, as `compare` returns them.

    The arrays `size`, `error`, `total_cost`, `excess` and `orders` have the axes (schedule, cost ratio, CPU
    factor).

    Attributes:
        curve: The recorded curve.
        schedules: The names of the schedules.
        cost_ratios: The prices of one error, where one example costs 1.
        cpu_factors: The prices of one CPU second.
        predictions: The number of predictions that the model makes.
        per_order: The fee for each order.
        replays: A `Replay` for each entry of the arrays, in row-major order.
    """

    curve: Curve
    schedules: tuple[str, ...]
    cost_ratios: tuple[float, ...]
    cpu_factors: tuple[float, ...]
    predictions: float
    per_order: float
    replays: tuple[Replay, ...] = field(repr=False)

    @property
    def size(self) -> Ints:
        """The number of examples at the end of each replay."""
        return self._array("size")

    @property
    def error(self) -> Floats:
        """The recorded mean loss at the end of each replay."""
        return self._array("error")

    @property
    def total_cost(self) -> Floats:
        """The total cost of each replay."""
        return self._array("total_cost")

    @property
    def excess(self) -> Floats:
        """The excess cost of each replay over the optimal schedule, where 0.1 means 10%."""
        return self._array("excess")

    @property
    def orders(self) -> Ints:
        """The number of orders in each replay."""
        return self._array("orders")

    def replay(self, schedule: str, cost_ratio: float, cpu_factor: float | None = None) -> Replay:
        """Return one of the replays.

        Args:
            schedule: One of the names in `schedules`.
            cost_ratio: One of `cost_ratios`.
            cpu_factor: One of `cpu_factors`. The default is the first.
        """
        indices = (
            _index_of("schedule", self.schedules, schedule),
            _index_of("cost ratio", self.cost_ratios, cost_ratio),
            0 if cpu_factor is None else _index_of("CPU factor", self.cpu_factors, cpu_factor),
        )
        return self.replays[np.ravel_multi_index(indices, self._shape)]

    def to_frame(self) -> pl.DataFrame:
        """Return a polars data frame with a row for each replay."""
        import polars

        return polars.DataFrame(
            [key | {name: getattr(each, name) for name in _COLUMNS} for key, each in self._keyed()]
        )

    def to_dict(self) -> dict[str, Any]:
        """Return the comparison as a dict of JSON types, as `--json` prints it."""
        return {
            "predictions": self.predictions,
            "per_order": self.per_order,
            "replays": [key | each.to_dict() for key, each in self._keyed()],
        }

    def plot(self, ax: Axes | None = None, *, cpu_factor: float | None = None) -> Axes:
        """Plot the excess cost of each schedule against the cost ratio, and return the axes.

        Args:
            ax: The matplotlib axes to draw on. By default, new axes are made.
            cpu_factor: One of `cpu_factors`. The default is the first.
        """
        from dataworth.report.plots.comparisons import plot_comparison

        return plot_comparison(self, ax, cpu_factor=cpu_factor)

    def __str__(self) -> str:
        from dataworth.report.text.studies import comparison_text

        return comparison_text(self)

    @property
    def _shape(self) -> tuple[int, int, int]:
        return len(self.schedules), len(self.cost_ratios), len(self.cpu_factors)

    def _array(self, name: str) -> NDArray[Any]:
        return np.reshape([getattr(each, name) for each in self.replays], self._shape)

    def _keyed(self) -> Iterator[tuple[dict[str, Any], Replay]]:
        keys = product(self.schedules, self.cost_ratios, self.cpu_factors)
        for (schedule, ratio, factor), each in zip(keys, self.replays, strict=True):
            yield {"schedule": schedule, "cost_ratio": ratio, "cpu_factor": factor}, each


def compare(
    curve: Curve,
    *,
    schedules: Sequence[str | Schedule] = SCHEDULES,
    cost_ratios: ArrayLike = COST_RATIOS,
    cpu_factors: ArrayLike = 0,
    predictions: float = PREDICTIONS,
    per_order: float = 0,
    owned: int = 0,
    forecasting: ForecastOptions | None = None,
) -> Comparison:
    """Replay several schedules on one recorded curve, at several prices.

    Prices are relative: one example costs 1. No model is trained.

    Args:
        curve: The recorded curve. To compare schedules on a table, `measure` it first.
        schedules: The schedules or their names. "optimal" is allowed too.
        cost_ratios: The prices of one error.
        cpu_factors: The prices of one CPU second. Last's factor of 1 per millisecond is 1000 here.
        predictions: The number of predictions that the model makes.
        per_order: The fee for each order.
        owned: The number of examples that you own at the start, as in `replay`.
        forecasting: Options of `forecast`, for the schedules that use a forecast.

    Returns:
        A `Comparison`, with a replay for each schedule, cost ratio and CPU factor.

    Example:
        >>> comparison = dw.compare(curve, schedules=["geometric", "adaptive"], cost_ratios=[100, 10_000])
        >>> comparison.excess.shape
        (2, 2, 1)
    """
    recording, rules = Recording(curve), distinct_schedules(schedules)
    ratios, factors = (
        _distinct_amounts("cost_ratios", cost_ratios),
        _distinct_amounts("cpu_factors", cpu_factors),
    )
    predictions, per_order = as_amount("predictions", predictions), as_amount("per_order", per_order)
    prices = [
        Costs(
            per_example=1, per_error=ratio, predictions=predictions, per_cpu_second=cpu, per_order=per_order
        )
        for ratio, cpu in product(ratios, factors)
    ]
    return Comparison(
        curve=curve,
        schedules=tuple(rules),
        cost_ratios=ratios,
        cpu_factors=factors,
        predictions=predictions,
        per_order=per_order,
        replays=tuple(
            replace(replay_recording(recording, costs, rule, owned, forecasting), schedule=name)
            for (name, rule), costs in product(rules.items(), prices)
        ),
    )


def distinct_schedules(schedules: Sequence[str | Schedule]) -> dict[str, Schedule]:
    """The schedules by name. If a name does not show the options, the user's own text is the name."""
    rules: dict[str, Schedule] = {}
    for given in schedules if isinstance(schedules, list | tuple) else [schedules]:
        rule = resolve_schedule(given)  # type: ignore[arg-type]
        name = given if isinstance(given, str) and "(" not in rule.name else rule.name
        if name in rules:
            raise InputError(f"Two schedules are named {name!r}. Leave one out, or give it another name.")
        rules[name] = rule
    if not rules:
        raise InputError("No schedule was given. Name one or more, such as 'geometric'.")
    return rules


def _index_of(noun: str, compared: Sequence[Any], wanted: Any) -> int:
    if wanted not in compared:
        raise InputError(
            f"The {noun} {wanted!r} was not compared. Choose from: {', '.join(map(str, compared))}."
        )
    return compared.index(wanted)


def _distinct_amounts(name: str, values: ArrayLike) -> tuple[float, ...]:
    if not (amounts := as_amounts(name, values)).size or amounts.ndim > 1:
        raise InputError(f"{name} has shape {amounts.shape}. Give a number, or a flat list of them.")
    return tuple(dict.fromkeys(amounts.ravel().tolist()))
