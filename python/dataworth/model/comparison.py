"""Schedules replayed side by side."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from dataworth.model import services
from dataworth.model.arrays import Floats, Ints
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError
from dataworth.model.replay import Replay

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes

_COLUMNS = ("size", "error", "total_cost", "excess", "orders")


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """What `compare` gives. Its arrays have the axes (schedule, cost ratio, CPU factor).

    Attributes:
        curve: The recording.
        schedules: Their names.
        cost_ratios: What an error costs, where an example costs 1.
        cpu_factors: What a CPU second costs.
        predictions: How many the model makes.
        per_order: The fee.
        replays: One for each entry of the arrays, in their order.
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
        return self._array("size")

    @property
    def error(self) -> Floats:
        return self._array("error")

    @property
    def total_cost(self) -> Floats:
        return self._array("total_cost")

    @property
    def excess(self) -> Floats:
        """Over the optimal schedule's total cost: 0.1 for 10%."""
        return self._array("excess")

    @property
    def orders(self) -> Ints:
        return self._array("orders")

    def replay(self, schedule: str, cost_ratio: float, cpu_factor: float | None = None) -> Replay:
        """One of the replays, with its path. `cpu_factor` is by default the first."""
        places = (
            _place("schedule", self.schedules, schedule),
            _place("cost ratio", self.cost_ratios, cost_ratio),
            0 if cpu_factor is None else _place("CPU factor", self.cpu_factors, cpu_factor),
        )
        return self.replays[np.ravel_multi_index(places, self._shape)]

    def to_frame(self) -> "pl.DataFrame":
        """A polars frame with a row for each replay."""
        import polars

        return polars.DataFrame(
            [key | {name: getattr(each, name) for name in _COLUMNS} for key, each in self._keyed()]
        )

    def to_dict(self) -> dict[str, Any]:
        """In JSON's types, as `--json` prints it."""
        return {
            "predictions": self.predictions,
            "per_order": self.per_order,
            "replays": [key | each.to_dict() for key, each in self._keyed()],
        }

    def plot(self, ax: "Axes | None" = None, *, cpu_factor: float | None = None) -> "Axes":
        """Draw each schedule's excess against the cost ratio. `cpu_factor` is by default the first."""
        axes: Axes = services.call("plot_comparison", self, ax, cpu_factor=cpu_factor)
        return axes

    def __str__(self) -> str:
        return str(services.call("comparison_text", self))

    @property
    def _shape(self) -> tuple[int, int, int]:
        return len(self.schedules), len(self.cost_ratios), len(self.cpu_factors)

    def _array(self, name: str) -> NDArray[Any]:
        return np.reshape([getattr(each, name) for each in self.replays], self._shape)

    def _keyed(self) -> Iterator[tuple[dict[str, Any], Replay]]:
        keys = product(self.schedules, self.cost_ratios, self.cpu_factors)
        for (schedule, ratio, factor), each in zip(keys, self.replays, strict=True):
            yield {"schedule": schedule, "cost_ratio": ratio, "cpu_factor": factor}, each


def _place(noun: str, compared: Sequence[Any], wanted: Any) -> int:
    if wanted not in compared:
        raise InputError(
            f"The {noun} {wanted!r} was not compared. Choose from: {', '.join(map(str, compared))}."
        )
    return compared.index(wanted)
