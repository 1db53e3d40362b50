"""Straight-line fits of many curves, by the core."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dataworth._core import fit_lines
from dataworth.forecasting.calls import transform
from dataworth.model.checks import Floats, Ints
from dataworth.model.protocols import NOT_AN_OPTION, LinearizedFamily

Matrix = NDArray[np.floating[Any]]
Batch = tuple[Matrix, Matrix, Matrix | None]
"""Sizes, errors and weights: a row for each curve, or for sizes and weights one row that all share."""
Axes = str | tuple[Matrix, Matrix | None]
"""The name of a family that the core knows, or the x and y values of any other family."""


@dataclass(frozen=True, kw_only=True)
class KnownLine(LinearizedFamily):
    """A built-in straight-line family, whose axes the core knows by the family's name.

    Attributes:
        parameters: Its a and b, from the line's intercept and slope.
    """

    smooth: bool = field(default=True, metadata=NOT_AN_OPTION)
    parameters: Callable[[float, float], tuple[float, float]] = field(metadata=NOT_AN_OPTION)


def regress(
    batch: Batch, axes: Sequence[Axes], n_jobs: int | None = None
) -> tuple[Floats, Floats, Floats, Ints]:
    """r, a and b for each curve and family, and each curve's column with the lowest negative r, or -1."""
    shape = len(batch[1]), len(axes)
    results = np.empty(shape), np.empty(shape), np.empty(shape), np.empty(shape[0], np.int64)
    fit_lines(batch, axes, results, n_jobs)
    return results


def axes_of(family: LinearizedFamily, n: Matrix, errors: Matrix) -> Axes:
    if isinstance(family, KnownLine):
        return family.name
    x = transform(family.name, "x", family.x, np.asarray(n, np.float64))
    return x, None if family.y is None else transform_errors(family, np.asarray(errors, np.float64))


def transform_errors(family: LinearizedFamily, errors: Floats, half_an_error: float | None = None) -> Floats:
    """The errors on the family's y axis, with a small positive value for 0 if the axis is undefined at 0."""
    if family.y is None:
        return errors
    y = transform(family.name, "y", family.y, errors)
    undefined = (errors == 0) & ~np.isfinite(y)
    if not undefined.any():
        return y
    smallest = np.min(errors, axis=1, keepdims=True, where=errors > 0, initial=np.inf)
    if half_an_error is None:
        floor = np.where(smallest < np.inf, smallest / 2, np.finfo(float).tiny)
    else:
        floor = np.minimum(smallest, half_an_error)
    return transform(family.name, "y", family.y, np.where(undefined, floor, errors))
