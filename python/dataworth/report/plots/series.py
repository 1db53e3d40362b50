"""Splits a table's rows into the lines of a plot."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from dataworth.analyses.analysis import Row
from dataworth.model.wording import counted, number
from dataworth.report.plots.style import Look, next_look, plain


@dataclass(frozen=True)
class Series:
    """One line's rows. `label` has the values that distinguish it, and is empty if there is one line."""

    label: str
    rows: list[Row]

    def __getitem__(self, column: str) -> NDArray[Any]:
        return np.array([np.nan if row[column] is None else row[column] for row in self.rows])

    def draw(self, ax: Axes, x: str, y: str, **changes: Any) -> Look:
        """Draw the line, and return its colour and marker for use in related marks."""
        look: Look = next_look(ax, len(self.rows)) | {"label": self.label} | changes
        ax.plot(self[x], self[y], **look)
        return {name: look[name] for name in ("color", "marker")}


def series_of(rows: Sequence[Row], *keys: str) -> Iterator[Series]:
    """A series for each combination of the columns `keys`."""
    varying = [key for key in keys if len({row[key] for row in rows}) > 1]
    groups: dict[tuple[Any, ...], list[Row]] = {}
    for row in rows:
        groups.setdefault(tuple(row[key] for key in varying), []).append(row)
    for members in groups.values():
        yield Series(_worded(members[0], varying), members)


def titled(title: str, rows: Sequence[Row], *keys: str) -> str:
    """The title, with what all the lines have in common."""
    shared = [
        key for key in keys if len({row[key] for row in rows}) == 1 and rows[0][key] not in (0, "curve")
    ]
    return f"{title}: {_worded(rows[0], shared)}" if shared else title


def _worded(row: Row, keys: Sequence[str]) -> str:
    def word(key: str) -> str:
        value = row[key]
        if isinstance(value, str):
            return plain(value)
        if key == "runs":
            return counted(value, "runs")
        return f"{key.replace('_', ' ').replace('cpu', 'CPU')} {number(value)}"

    return ", ".join(map(word, keys))
