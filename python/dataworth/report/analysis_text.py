"""An analysis as plain-text tables."""

from collections.abc import Sequence
from typing import Any

from dataworth.model.analysis import Analysis, Row
from dataworth.model.wording import loss
from dataworth.report.columns import aligned

_LOSSES = ("error", "projected_error", "standard_deviation")
_SHARES = ("normalised_cost", "excess", "mean_excess", "most_excess")


def analysis_text(analysis: Analysis) -> str:
    """The summary comes last, where a terminal shows it."""
    return f"{_table(analysis.rows, analysis.metric)}\n\n{_table(analysis.summary, analysis.metric)}"


def _table(rows: Sequence[Row], metric: str) -> str:
    names = list(dict.fromkeys(name for row in rows for name in row))
    if len({row["curve"] for row in rows}) == 1:
        names.remove("curve")
    heading = [name.replace("_", " ") for name in names]
    cells = [[_cell(name, row.get(name), metric) for name in names] for row in rows]
    sides = "".join("<" if isinstance(rows[0].get(name), str) else ">" for name in names)
    return aligned([heading, *cells], sides)


def _cell(name: str, value: Any, metric: str) -> str:
    if value is None or isinstance(value, str):
        return "-" if value is None else value
    if isinstance(value, bool):
        return "yes" if value else "no"
    if name in _LOSSES:
        return loss(value, metric)
    if name in _SHARES:
        return f"{value:.1%}"
    if 1_000 <= abs(value) < 1e15:
        return f"{value:,.0f}"
    # The base of an exponential differs from 1 only in its later digits.
    return f"{value:.7g}" if name == "b" and abs(value - 1) < 0.01 else f"{value:.4g}"
