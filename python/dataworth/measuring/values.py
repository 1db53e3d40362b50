"""One column, from NumPy, pandas, polars or a list, as a NumPy array."""

import datetime
import numbers
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from dataworth.model.arrays import Ints
from dataworth.model.errors import InputError

Values = NDArray[Any]


def is_frame(features: Any) -> bool:
    """Whether it is a pandas or a polars data frame. Asking imports neither."""
    return hasattr(features, "columns") and (hasattr(features, "iloc") or hasattr(features, "get_columns"))


def is_sparse(features: Any) -> bool:
    return sparse.issparse(features)


def as_values(column: Any) -> Values:
    """Numbers (NaN where missing), dates (NaT), or else objects (None)."""
    values: Values
    if hasattr(column, "iloc") and column.dtype.kind == "O":
        values = column.to_numpy(dtype=object, na_value=None)
    elif isinstance(column, list | tuple):
        # NumPy would turn a NaN among strings into the word "nan".
        values = np.array(column, dtype=object)
    else:
        values = np.asarray(column.to_numpy() if hasattr(column, "to_numpy") else column)
    if values.dtype.kind in "biufmM":
        return values
    if values.dtype.kind == "c":
        raise InputError(
            "A column holds complex numbers. Give their real and imaginary parts as two columns."
        )
    values = values.astype(object, copy=False)
    types = set(map(type, values))
    if types <= {str, type(None)} and str in types:
        return values
    missing = np.fromiter(map(_is_missing, values), dtype=bool, count=len(values))
    values = np.where(missing, np.array(None), values)
    types = set(map(type, values[~missing]))
    if all(issubclass(each, numbers.Number | np.bool_) for each in types):
        return values.astype(np.float64) if missing.any() else _narrowest(values)
    if all(issubclass(each, datetime.date | np.datetime64) for each in types):
        return np.array([_in_utc(value) for value in values], dtype="datetime64[us]")
    values[~missing] = [str(value) for value in values[~missing]]
    return values


def one_per_row(name: str, column: Any, rows: int | None) -> Values:
    """The values of an argument, such as `y` or `groups`, that has an entry for each row."""
    if not hasattr(column, "__len__") or isinstance(column, str | dict | set):
        raise InputError(f"{name} must have an entry for each row, but is {column!r:.60}.")
    if not hasattr(column, "shape"):
        column = np.array(list(column), dtype=object)
    if len(column.shape) == 2 and column.shape[1] == 1:
        column = np.asarray(column)[:, 0]
    if len(column.shape) != 1:
        raise InputError(f"{name} has shape {column.shape}. Give one column, with an entry for each row.")
    if rows is not None and len(column) != rows:
        raise InputError(f"{name} has {len(column):,} entries for {rows:,} rows. Give one for each row.")
    return as_values(column)


def missing_in(values: Values) -> NDArray[np.bool_]:
    if values.dtype == object:
        return np.fromiter((value is None for value in values), dtype=bool, count=len(values))
    return np.asarray(np.isnan(values))


def factorize(values: Values) -> tuple[Values, Ints]:
    """The sorted distinct values, and each entry's place among them: -1 where it is missing."""
    if values.dtype == object:
        # Hashing strings is many times faster than sorting them all.
        distinct = sorted(set(values) - {None})
        places = {value: place for place, value in enumerate(distinct)} | {None: -1}
        codes = np.fromiter(map(places.__getitem__, values), dtype=np.int64, count=len(values))
        return np.array(distinct, dtype=object), codes
    present = ~missing_in(values)
    codes = np.full(len(values), -1)
    levels, codes[present] = np.unique(values[present], return_inverse=True)
    return levels, codes


def _is_missing(value: Any) -> bool:
    try:
        return value is None or bool(value != value)
    except TypeError:  # pandas.NA has no truth value.
        return True
    except ValueError:  # Nor has an array in a cell.
        return False


def _narrowest(values: Values) -> Values:
    narrow = np.array(values.tolist())
    return narrow if narrow.dtype.kind in "biuf" else values.astype(np.float64)


def _in_utc(moment: Any) -> Any:
    if getattr(moment, "tzinfo", None) is None:
        return moment
    return moment.astimezone(datetime.UTC).replace(tzinfo=None)
