"""`fit_curves`, which fits families to many curves at once, and the checks on its input."""

from __future__ import annotations

from collections.abc import Sequence, Sized

import numpy as np
from numpy.typing import ArrayLike

from dataworth.api.forecast import FamilyLike, resolve_families
from dataworth.forecasting.families.batch import BatchFamily, CurveFits, bytes_needed, fit_batch
from dataworth.forecasting.families.builtin import LASTS_FAMILIES
from dataworth.forecasting.families.lines import Matrix
from dataworth.model.checks import as_floats, as_jobs, check_memory
from dataworth.model.errors import InputError
from dataworth.model.forecast import LEAST_SIZES


def fit_curves(
    n: ArrayLike,
    errors: ArrayLike,
    *,
    families: Sequence[FamilyLike] | None = None,
    weights: ArrayLike | None = None,
    bounded: bool = True,
    n_jobs: int | None = None,
) -> CurveFits:
    """Fit curve families to many learning curves at once, by least squares.

    A curve with fewer than three points, or with an infinite error, gets a row of NaN. The other curves are
    not affected. If a family takes the logarithm of the error, an error of 0 counts as half the curve's
    smallest positive error.

    Args:
        n: The training sizes, as one list for all curves or as a row for each curve.
        errors: The losses, with a row for each curve and NaN for a missing point. A flat list is one curve.
        families: The families to fit, or their names. The default is the four from Last's paper: "log",
            "weiss-tian", "power" and "exponential". You can also give "floored-power", "general-weiss-tian",
            "mmf", "rectified", "m4", or any `LinearizedFamily`.
        weights: The weight of each point in the sum of squares, with the shape of `n` or of `errors`.
        bounded: Whether a family with a floor must level off at 0 or above, as it does in `forecast`.
        n_jobs: The maximum number of threads. The default is OMP_NUM_THREADS if it is set, and otherwise all
            cores. It does not affect the results.

    Returns:
        A `CurveFits`, with the parameters and the goodness of fit for each curve and family.
    """
    chosen = LASTS_FAMILIES if families is None else _batch_families(families)
    losses = _as_matrix("errors", errors)
    if losses.shape[1] < LEAST_SIZES:
        raise InputError(
            f"errors has shape {losses.shape}, and a fit needs at least three points. "
            "Give a row for each curve and a column for each size."
        )
    sizes = _as_matching_matrix(losses, "n", n)
    point_weights = None if weights is None else _as_matching_matrix(losses, "weights", weights)
    _check_shared(sizes, point_weights)
    batch = sizes, losses, point_weights
    check_memory(
        bytes_needed(batch, chosen), f"Fitting {len(losses):,} curves", "Fit them in smaller batches."
    )
    return fit_batch(batch, chosen, bounded=bool(bounded), n_jobs=as_jobs(n_jobs))


def _batch_families(families: Sequence[FamilyLike]) -> Sequence[BatchFamily]:
    chosen = []
    for family in resolve_families(families):
        if not isinstance(family, BatchFamily):
            raise InputError(
                f"Family {family.name!r} fits one curve at a time. Use forecast(curve, family=...) for it."
            )
        chosen.append(family)
    if not chosen:
        raise InputError(
            "families is empty. Name at least one family, or leave it out to use the default four."
        )
    return chosen


def _as_matrix(name: str, values: ArrayLike) -> Matrix:
    """A 2-D array of float32 or float64. Values that already have one of these types are not copied."""
    if isinstance(values, np.ma.MaskedArray):
        values = np.where(np.ma.getmaskarray(values), np.nan, as_floats(name, values.data))
    if isinstance(values, np.ndarray) and values.dtype in (np.float32, np.float64) and values.flags.aligned:
        table = np.asarray(values)
    else:
        if isinstance(values, np.ndarray):
            check_memory(8 * values.size, f"A copy of {name} as floats", "Fit the curves in smaller batches.")
        elif isinstance(values, Sequence) and len({len(row) for row in values if isinstance(row, Sized)}) > 1:
            raise InputError(
                f"The rows of {name} differ in length. Pad them with NaN for each missing point."
            )
        table = as_floats(name, values)
    if table.ndim not in (1, 2):
        raise InputError(f"{name} has shape {table.shape}. Give a flat list, or a row for each curve.")
    return np.atleast_2d(table)


def _as_matching_matrix(errors: Matrix, name: str, values: ArrayLike) -> Matrix:
    table = _as_matrix(name, values)
    curves, points = errors.shape
    if table.shape not in ((1, points), errors.shape):
        raise InputError(
            f"errors has shape {errors.shape}, as (curves, points), but {name} has {np.shape(values)}. "
            f"Give {name} the shape ({points},) or ({curves}, {points})."
        )
    return table


def _check_shared(n: Matrix, weights: Matrix | None) -> None:
    """Rejects bad sizes or weights that all curves share, because no curve could be fitted."""
    if len(n) == 1:
        if (bad := (n <= 0) | np.isinf(n)).any():
            raise InputError(f"n contains {n[bad][0]:g}. Give training sizes: finite numbers above 0.")
        if len(set(n[~np.isnan(n)].tolist())) < LEAST_SIZES:
            raise InputError("n has fewer than three distinct sizes. Measure at more sizes.")
    if weights is not None and len(weights) == 1 and (bad := (weights < 0) | np.isinf(weights)).any():
        raise InputError(f"weights contains {weights[bad][0]:g}. Give finite weights that are at least 0.")
