"""What all analyses share: they take named curves, and give rows."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dataworth.model.analysis import Analysis, Row
from dataworth.model.arrays import Floats, as_amounts
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError

Curves = Curve | Sequence[Curve] | Mapping[str, Curve]
# Some rows of one curve, and the row that sums them up.
Part = tuple[list[Row], Row]


def analysed(name: str, curves: Curves, parts_of: Callable[[Curve], Iterable[Part]]) -> Analysis:
    named = _named(curves)
    rows: list[Row] = []
    summary: list[Row] = []
    for label, curve in named.items():
        try:
            for part, total in parts_of(curve):
                rows += [{"curve": label, **row} for row in part]
                summary.append({"curve": label, **total})
        except InputError as refusal:
            raise (InputError(f"{label}: {refusal}") if len(named) > 1 else refusal) from None
    first = next(iter(named.values()))
    return Analysis(
        name=name,
        rows=tuple(rows),
        summary=tuple(summary),
        metric=first.metric,
        unit=first.unit,
        warnings=tuple(dict.fromkeys(notice for curve in named.values() for notice in curve.warnings)),
    )


def rows_of(**columns: Any) -> list[Row]:
    """Columns, or single values that hold for all, as rows of plain values. NaN becomes None."""
    lists = (column.tolist() for column in np.broadcast_arrays(*columns.values()))
    return [
        {name: value if value == value else None for name, value in zip(columns, row, strict=True)}
        for row in zip(*lists, strict=True)
    ]


def prices_of(name: str, values: ArrayLike) -> Floats:
    """The distinct values, rising."""
    prices = np.unique(as_amounts(name, values))
    if not prices.size:
        raise InputError(f"{name} is empty. Give one number or more.")
    return prices


def fit_seconds_of(curve: Curve) -> Floats:
    if (seconds := curve.mean_fit_seconds) is None:
        raise InputError("The curve has no fit times, so CPU time cannot be analysed. Add fit_seconds to it.")
    return seconds


def _named(curves: Curves) -> dict[str, Curve]:
    given = curves.values() if isinstance(curves, Mapping) else curves
    listed = [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
    checked = [each for each in listed if isinstance(each, Curve)]
    if not checked or len(checked) < len(listed):
        raise InputError(
            "Expected a Curve, a list of them, or a dict that names them. Make one with measure, read_curve "
            "or Curve."
        )
    if len(kinds := {f"{curve.metric} by {curve.unit}" for curve in checked}) > 1:
        raise InputError(f"The curves differ in kind ({', '.join(sorted(kinds))}). Analyse them one by one.")
    names = [*map(str, curves)] if isinstance(curves, Mapping) else [c.learner or "curve" for c in checked]
    uses = Counter(names)
    return {
        name if uses[name] == 1 else f"{name} {place}": curve
        for place, (name, curve) in enumerate(zip(names, checked, strict=True), start=1)
    }
