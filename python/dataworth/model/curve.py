"""A measured learning curve."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import timedelta
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dataworth.model.checks import Floats, Ints, as_amount, as_amounts, as_count, as_counts
from dataworth.model.errors import Argument, InputError
from dataworth.model.losses import RATES, loss_name
from dataworth.model.notice import Notice
from dataworth.model.value import ArrayValue, Shown

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes

    from dataworth.report.text.summary import Summary

# The fewest labelled rows that a curve can be measured on.
LEAST_ROWS = 6
# With fewer random rows than this, the models are tested on chosen rows as well.
LEAST_RANDOM_ROWS = 30
# The code of the notice that marks a curve as measured with groups or weights.
UNEVEN_ROWS = "groups-or-weights"
_LONGEST_UNIT = 40
PER_FIT = ("n", "error", "eval_rows", "fit_seconds", "split", "train_error")


@dataclass(frozen=True)
class FailedFit:
    """A fit in which the model could not be trained or scored.

    It is listed in `Curve.failures`, and has no loss in the curve.

    Attributes:
        n: The training size.
        split: The number of the split.
        cause: The type and the message of the error.
        traceback: Where the error was raised. It is not saved with the curve, because it contains local
            file paths.
    """

    n: int
    split: int
    cause: str
    traceback = ""

    def with_traceback(self, traceback: str) -> FailedFit:
        """Set `traceback`, and return this same object."""
        object.__setattr__(self, "traceback", traceback)
        return self


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Curve(ArrayValue, Shown):
    """A learning curve: the losses of a learner at several training sizes.

    `measure` and `read_curve` return one, or you can create one from your own results. It has one entry for
    each fit, so a training size can appear several times. Each argument is available as an attribute.

    Args:
        n: The training size of each fit.
        error: The loss of each fit. Lower is better. Give a rate as a fraction, not as a percentage.
        eval_rows: The number of test rows, as one number or as one number for each fit.
        fit_seconds: The training time of each fit, in seconds or as durations such as `timedelta(hours=2)`.
            `measure` records CPU time, including that of child processes.
        split: A label for the split of each fit. Fits with the same label have the same test rows. By
            default, all fits are assumed to have the same test rows. Labels that are not integers are
            numbered in sorted order.
        owned: The number of examples you own. The default is the largest training size.
        metric: The name of the loss. "error", "balanced-error" and names such as "1-f1" are rates.
        train_error: The loss of each fit on its own training rows.
        baseline_error: The loss of a model that ignores the features, for example by always predicting the
            most frequent class.
        class_counts: The number of rows that you own in each class.
        unit: What `n` and `owned` count. Give "rows", "groups", or any plural, such as "hours of audio".
        learner: The name of the learner.
        warnings: The warnings from measuring the curve. Plans repeat them.
        failures: The fits that failed.
        mistake_costs: For a loss that is measured in money, the cost of each kind of mistake, by its
            description. Reports list these costs, but nothing is computed from them.

    Raises:
        InputError: If the arrays differ in length, or if a value is invalid, such as a rate above 1.

    Example:
        >>> curve = Curve([250, 500, 1000], [0.25, 0.21, 0.18], eval_rows=2000)
        >>> curve.owned
        1000
    """

    n: Ints
    error: Floats
    eval_rows: Ints | None
    fit_seconds: Floats | None
    split: Ints | None
    owned: int
    metric: str
    train_error: Floats | None
    baseline_error: float | None
    class_counts: tuple[tuple[str, int], ...] | None
    unit: str
    learner: str | None
    warnings: tuple[Notice, ...]
    failures: tuple[FailedFit, ...]
    # Pickles from before this field have no value for it, and use the default.
    mistake_costs: tuple[tuple[str, float], ...] = ()

    def __init__(
        self,
        n: ArrayLike,
        error: ArrayLike,
        *,
        eval_rows: ArrayLike | None = None,
        fit_seconds: ArrayLike | Sequence[timedelta] | None = None,
        split: ArrayLike | None = None,
        owned: int | None = None,
        metric: str = "error",
        train_error: ArrayLike | None = None,
        baseline_error: float | None = None,
        class_counts: Mapping[Any, int] | Iterable[tuple[Any, int]] | None = None,
        unit: str = "rows",
        learner: str | None = None,
        warnings: Iterable[Notice] = (),
        failures: Iterable[FailedFit] = (),
        mistake_costs: Mapping[str, float] | Iterable[tuple[str, float]] = (),
    ) -> None:
        sizes = as_counts("n", n)
        if sizes.ndim != 1 or sizes.size == 0:
            raise InputError(f"n must be a flat list with a size for each fit, but has shape {sizes.shape}.")
        fits, metric = sizes.size, loss_name(metric)
        if eval_rows is not None:
            rows = as_counts("eval_rows", eval_rows)
            eval_rows = _per_fit("eval_rows", np.full(fits, rows) if rows.ndim == 0 else rows, fits)
        if fit_seconds is not None:
            fit_seconds = _per_fit("fit_seconds", as_amounts("fit_seconds", _seconds(fit_seconds)), fits)
        self._store(
            n=sizes,
            error=_losses("error", error, fits, metric),
            eval_rows=eval_rows,
            fit_seconds=fit_seconds,
            split=None if split is None else _per_fit("split", _numbered(split), fits),
            owned=_owned(owned, int(sizes.max())),
            metric=metric,
            train_error=None if train_error is None else _losses("train_error", train_error, fits, metric),
            baseline_error=None if baseline_error is None else as_amount("baseline_error", baseline_error),
            class_counts=None if class_counts is None else _class_counts(class_counts),
            unit=_unit(unit),
            learner=learner,
            warnings=tuple(warnings),
            failures=tuple(failures),
            mistake_costs=tuple(
                (str(kind), as_amount(f"The cost of {kind!r}", cost))
                for kind, cost in dict(mistake_costs).items()
            ),
        )

    @property
    def is_rate(self) -> bool:
        """Whether the loss is a rate, which lies between 0 and 1."""
        return self.metric in RATES

    @property
    def sizes(self) -> Ints:
        """The distinct training sizes, in ascending order."""
        return np.unique(self.n)

    @property
    def mean_error(self) -> Floats:
        """The mean loss at each of `sizes`."""
        return mean_by_size(self.n, self.error)

    @property
    def mean_fit_seconds(self) -> Floats | None:
        """The mean time of one fit at each of `sizes`, or None if the curve has no fit times."""
        return None if self.fit_seconds is None else mean_by_size(self.n, self.fit_seconds)

    def replace(self, **changes: Any) -> Curve:
        """Return a copy in which the given keyword arguments are changed."""
        return Curve(**{each.name: getattr(self, each.name) for each in fields(self)} | changes)

    def select(self, fits: ArrayLike, **changes: Any) -> Curve:
        """Return a copy that has only some of the fits.

        Args:
            fits: A boolean mask, or the positions of the fits to keep.
            **changes: Other arguments to change, as in `replace`.
        """
        columns = {name: getattr(self, name) for name in PER_FIT}
        try:
            kept = {name: column[np.asarray(fits)] for name, column in columns.items() if column is not None}
        except IndexError:
            raise InputError(
                f"The curve has {len(self):,} fits. Give a boolean mask of that length, or one or more "
                "positions below that number."
            ) from None
        return self.replace(**kept | changes)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the curve and its metadata to a CSV file that `read_curve` can open.

        Args:
            path: The file to write.
        """
        from dataworth.readers.curves.saved import save_curve

        save_curve(self, path)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Plot the mean loss at each training size, with a dot for each fit.

        Args:
            ax: The matplotlib axes to draw on. By default, a new figure is made.

        Returns:
            The axes.
        """
        from dataworth.report.plots.curves import plot_curve

        return plot_curve(self, ax)

    def to_frame(self) -> pl.DataFrame:
        """Return a polars DataFrame with one row for each fit.

        The columns are `n` and `error`, and those of `eval_rows`, `fit_seconds`, `split` and `train_error`
        that the curve has.
        """
        from dataworth.report.frames import curve_frame

        return curve_frame(self)

    def __len__(self) -> int:
        return self.n.size

    def _summary(self) -> Summary:
        from dataworth.report.text.evidence import curve_summary

        return curve_summary(self)

    def __repr__(self) -> str:
        sizes = self.sizes
        return (
            f"Curve({len(self)} fits at {sizes.size} sizes from {sizes[0]:,} to {sizes[-1]:,}, "
            f"owned={self.owned}, metric={self.metric!r})"
        )


def mean_by_size(n: Ints, values: Floats) -> Floats:
    """The mean of `values` at each distinct size. Sorting makes it independent of the order of the fits."""
    order = np.lexsort((values, n))
    _, starts, counts = np.unique(n[order], return_index=True, return_counts=True)
    means: Floats = np.add.reduceat(values[order], starts) / counts
    return means


def _per_fit(name: str, values: NDArray[Any], fits: int) -> NDArray[Any]:
    if values.shape != (fits,):
        raise InputError(
            f"n has {fits} entries, but {name} has shape {values.shape}. Give one entry per fit."
        )
    return values.copy()


def _losses(name: str, values: ArrayLike, fits: int, metric: str) -> Floats:
    losses = _per_fit(name, as_amounts(name, values), fits)
    if metric in RATES and losses.max() > 1:
        raise InputError(
            f"{name} reaches {losses.max():g}, but {metric!r} is a rate, at most 1. Divide percentages by "
            "100, or name a loss that is not a rate, such as metric='mse'."
        )
    return losses


def _seconds(times: Any) -> Any:
    """Durations in seconds. Anything else is left as it is."""
    if isinstance(times, list | tuple):
        return [_seconds(each) for each in times]
    if isinstance(times, timedelta):
        return times.total_seconds()
    array = np.asarray(times)
    if array.dtype.kind == "O" and array.ndim:
        return _seconds(array.tolist())
    return array / np.timedelta64(1, "s") if array.dtype.kind == "m" else times


def _unit(unit: object) -> str:
    """It appears in sentences, plots and pages, so the unit is limited to a few plain words."""
    words = " ".join(unit.split()) if isinstance(unit, str) else ""
    if not (0 < len(words) <= _LONGEST_UNIT and words.isprintable() and set(words).isdisjoint('<>&"$\\{}')):
        raise InputError(
            Argument("unit"),
            f" is {unit!r:.60}. Give a few plain words in the plural, such as 'rows' or 'hours of audio'.",
        )
    return words.lower() if words.lower() in ("rows", "groups") else words


def _numbered(split: ArrayLike) -> Ints:
    labels = np.asarray(split)
    if labels.dtype.kind in "iu":
        return labels.astype(np.int64)
    return np.unique(labels.astype(str), return_inverse=True)[1].astype(np.int64)


def _owned(owned: int | None, largest: int) -> int:
    count = largest if owned is None else as_count("owned", owned)
    if count < largest:
        raise InputError(
            f"owned is {count:,}, but the curve was trained on {largest:,} examples. Give at least that many."
        )
    return count


def _class_counts(counts: Mapping[Any, int] | Iterable[tuple[Any, int]]) -> tuple[tuple[str, int], ...]:
    pairs = dict(counts).items()
    return tuple(
        (str(label), as_count(f"The count of class {label!r}", rows, least=0)) for label, rows in pairs
    )
