"""Passes curves to the core, which pools their fits into bins and estimates the noise of each bin."""

from dataclasses import dataclass
from typing import Any, NamedTuple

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


class Whole(NamedTuple):
    """The values that describe a whole curve, in the core's order. Or a column of each, for many curves."""

    owned: Any  # NaN leaves the curve out.
    is_rate: Any
    counts_rows: Any
    baseline: Any  # NaN if it is unknown.


class Measurements(NamedTuple):
    """Curves as the core reads them. `wholes` has a `Whole` in each row."""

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
        whole = Whole(curve.owned, curve.is_rate, curve.unit == "rows", baseline_of(curve) or np.nan)
        return cls(fits, np.array([whole], float))

    @classmethod
    def of_many(cls, curves: Curves) -> "Measurements":
        baselines = curves._wholes.baseline_error.copy()
        for place, curve in annotated(curves).items():
            baselines[place] = baseline_of(curve) or np.nan
        owned = np.where(curves.usable, curves.owned, np.nan)
        fits = FitColumns(curves._offsets, *(getattr(curves._fits, name) for name in FitColumns._fields[1:]))
        wholes = Whole(owned, curves._is_rate, curves._where("unit", ["rows"]), baselines)
        return cls(fits, np.column_stack(wholes))


def annotated(curves: Curves) -> dict[int, Curve]:
    """The curves that have warnings or class counts, by position. The flat arrays contain neither."""
    given = curves._wholes.original
    # Curves that were built from arrays share one broadcast None, so the loop can be skipped.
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
        runs: Its effective number of independent fits.
        scatter: The standard error of its mean, estimated from repeated fits. It is 0 without any.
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
