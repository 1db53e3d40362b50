"""What a curve shows at each size, and how noisy that is. The core pools the fits."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dataworth._core import pool as pool_fits
from dataworth.model.checks import Floats, Ints
from dataworth.model.curve import Curve
from dataworth.model.curves import Curves


class FitColumns(NamedTuple):
    """An entry per fit. Curve i has the fits from `offsets[i]` to `offsets[i + 1]`."""

    offsets: Ints
    n: Floats
    error: Floats
    eval_rows: Floats | None = None
    split: Floats | None = None
    train_error: Floats | None = None


class Measurements(NamedTuple):
    """Curves as the core reads them.

    Attributes:
        wholes: A row for each curve: the examples owned, or NaN to leave it out; whether its loss is a rate;
            whether its sizes count rows; and its baseline, or NaN.
    """

    fits: FitColumns
    wholes: Floats

    @classmethod
    def of_one(cls, curve: Curve) -> "Measurements":
        rows, split = (
            None if each is None else each.astype(float) for each in (curve.eval_rows, curve.split)
        )
        fits = FitColumns(
            np.array([0, len(curve)]), curve.n.astype(float), curve.error, rows, split, curve.train_error
        )
        whole = curve.owned, curve.is_rate, curve.unit == "rows", baseline_of(curve) or np.nan
        return cls(fits, np.array([whole], float))

    @classmethod
    def of_many(cls, curves: Curves) -> "Measurements":
        baselines = curves._wholes.baseline_error.copy()
        for place, curve in annotated(curves).items():
            baselines[place] = baseline_of(curve) or np.nan
        owned = np.where(curves.usable, curves.owned, np.nan)
        fits = FitColumns(curves._offsets, *(getattr(curves._fits, name) for name in FitColumns._fields[1:]))
        return cls(
            fits, np.column_stack([owned, curves._is_rate, curves._where("unit", ["rows"]), baselines])
        )


def annotated(curves: Curves) -> dict[int, Curve]:
    """By position, the curves that have warnings or class counts, which flat arrays leave out."""
    given = curves._wholes.original
    if given.strides == (0,) and given.size and given[0] is None:
        return {}
    return {
        place: curve
        for place, curve in enumerate(given)
        if curve is not None and (curve.warnings or curve.class_counts)
    }


def baseline_of(curve: Curve) -> float | None:
    """The loss of the best prediction that ignores the features, if it is known."""
    if curve.baseline_error is None and curve.metric == "error" and curve.class_counts:
        counts = [count for _, count in curve.class_counts]
        return 1 - max(counts) / max(sum(counts), 1)
    return curve.baseline_error


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """A curve pooled into bins of half a doubling, smallest sizes first.

    Attributes:
        log_n: The mean log2 of the sizes in each bin.
        error: Its mean loss.
        train_error: Its mean loss on the training rows, if known.
        runs: How many independent fits that is worth.
        scatter: The standard error of its mean, as far as repeated fits show it.
        noise: The standard deviation of its loss, without the part that all sizes share.
        largest: The largest size measured.
        scoring_rows: The number of distinct test rows, if known.
    """

    log_n: Floats
    error: Floats
    train_error: Floats | None
    runs: Floats
    scatter: Floats
    noise: Floats
    largest: int
    scoring_rows: int | None
    is_rate: bool


def pool(curve: Curve) -> Evidence:
    bins, scoring_rows = pool_fits(*Measurements.of_one(curve))
    log_n, error, train_error, runs, scatter, noise = bins.reshape(-1, 6).T.copy()
    return Evidence(
        log_n=log_n,
        error=error,
        train_error=None if curve.train_error is None else train_error,
        runs=runs,
        scatter=scatter,
        noise=noise,
        largest=int(curve.n.max()),
        scoring_rows=scoring_rows,
        is_rate=curve.is_rate,
    )
