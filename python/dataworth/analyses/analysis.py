"""What all analyses share: they take named curves, and return an `Analysis`."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from dataworth.model.checks import Floats, as_amounts
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError
from dataworth.model.notice import Notice

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes

Row = dict[str, Any]


@dataclass(frozen=True, kw_only=True, repr=False)
class Analysis:
    """The result of an analysis: the data for one figure, and a summary.

    Attributes:
        name: The name of the analysis, as `dataworth analyse` spells it.
        rows: A dict for each point of the figure.
        summary: A dict for each line of the figure, with values such as its minimum or its fitted parameters.
        metric: The name of the loss.
        unit: What the training sizes count, such as "rows".
        warnings: The warnings of the curves that were analysed.
    """

    name: str
    rows: tuple[Row, ...]
    summary: tuple[Row, ...]
    metric: str
    unit: str
    warnings: tuple[Notice, ...]

    def to_frame(self) -> "pl.DataFrame":
        """Return `rows` as a polars data frame."""
        import polars as pl

        return pl.DataFrame(self.rows, infer_schema_length=None)

    def to_dict(self) -> dict[str, Any]:
        """Return the analysis as a dict of JSON types, as `--json` prints it."""
        return {name: list(each) if isinstance(each, tuple) else each for name, each in asdict(self).items()}

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the figure on the matplotlib axes `ax`, or on new axes, and return the axes."""
        from dataworth.report.plots.analyses import plot_analysis

        return plot_analysis(self, ax)

    def __str__(self) -> str:
        from dataworth.report.text.studies import analysis_text

        return analysis_text(self)

    def __repr__(self) -> str:
        return f"Analysis({self.name!r}, {len(self.rows):,} rows of {', '.join(self.rows[0])})"


CurvesLike = Curve | Sequence[Curve] | Mapping[str, Curve]
# The rows of one line of a figure, and their summary row.
Part = tuple[list[Row], Row]


def analysed(name: str, curves: CurvesLike, parts_of: Callable[[Curve], Iterable[Part]]) -> Analysis:
    named = _named(curves)
    rows: list[Row] = []
    summary: list[Row] = []
    for label, curve in named.items():
        try:
            for part, total in parts_of(curve):
                rows += [{"curve": label, **row} for row in part]
                summary.append({"curve": label, **total})
        except InputError as error:
            raise (InputError(f"{label}: {error}") if len(named) > 1 else error) from None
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
    """Broadcasts the columns, and returns them as rows of plain values. NaN becomes None."""
    lists = (column.tolist() for column in np.broadcast_arrays(*columns.values()))
    return [
        {name: value if value == value else None for name, value in zip(columns, row, strict=True)}
        for row in zip(*lists, strict=True)
    ]


def prices_of(name: str, values: ArrayLike) -> Floats:
    """The distinct values, in increasing order."""
    prices = np.unique(as_amounts(name, values))
    if not prices.size:
        raise InputError(f"{name} is empty. Give one number or more.")
    return prices


def fit_seconds_of(curve: Curve) -> Floats:
    if (seconds := curve.mean_fit_seconds) is None:
        raise InputError("The curve has no fit times, so CPU time cannot be analysed. Add fit_seconds to it.")
    return seconds


def _named(curves: CurvesLike) -> dict[str, Curve]:
    given = curves.values() if isinstance(curves, Mapping) else curves
    listed = [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
    checked = [each for each in listed if isinstance(each, Curve)]
    if not checked or len(checked) < len(listed):
        raise InputError(
            "Expected a Curve, a list of curves or a dict of named curves. Make a curve with measure, "
            "read_curve or Curve."
        )
    if len(kinds := {f"{curve.metric} by {curve.unit}" for curve in checked}) > 1:
        raise InputError(
            f"The curves have different metrics or units ({', '.join(sorted(kinds))}). Analyse them one by "
            "one."
        )
    names = [*map(str, curves)] if isinstance(curves, Mapping) else [c.learner or "curve" for c in checked]
    uses = Counter(names)
    return {
        name if uses[name] == 1 else f"{name} {place}": curve
        for place, (name, curve) in enumerate(zip(names, checked, strict=True), start=1)
    }
