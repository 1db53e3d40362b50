"""Features and single columns in the caller's own container, such as an array or a data frame."""

import datetime
import math
import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np
from narwhals.dependencies import (
    is_pandas_like_dataframe,
    is_pandas_like_series,
    is_polars_dataframe,
    is_polars_series,
)
from numpy.typing import NDArray
from scipy import sparse

from dataworth.model.checks import Ints
from dataworth.model.errors import Argument, InputError, unknown_name

RowIndices = NDArray[np.intp]
Values = NDArray[Any]

PANDAS_INDEX = "__index_level_"
MOST_ROWS = 100_000_000
MOST_DENSE_COLUMNS = 1_000_000
MOST_SPARSE_COLUMNS = 100_000_000
MOST_VALUES = 2_000_000_000


def is_frame(features: Any) -> bool:
    """Whether it is a pandas or a polars data frame. This imports neither library."""
    return is_pandas_like_dataframe(features) or is_polars_dataframe(features)


def _is_pandas(features: Any) -> bool:
    return is_pandas_like_dataframe(features) or is_pandas_like_series(features)


def is_sparse(features: Any) -> bool:
    return sparse.issparse(features)


def as_values(column: Any) -> Values:
    """A column as an array of numbers, dates or strings, in which NaN, NaT or None marks a missing value."""
    values: Values
    if _is_pandas(column) and column.dtype.kind == "O":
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
    missing = np.fromiter(map(is_missing, values), dtype=bool, count=len(values))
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
        raise InputError(Argument(name), f" must have an entry for each row, but is {column!r:.60}.")
    if not hasattr(column, "shape"):
        column = np.array(list(column), dtype=object)
    if len(column.shape) == 2 and column.shape[1] == 1:
        column = np.asarray(column)[:, 0]
    if len(column.shape) != 1:
        raise InputError(
            Argument(name), f" has shape {column.shape}. Give one column, with an entry for each row."
        )
    if rows is not None and len(column) != rows:
        raise InputError(
            Argument(name), f" has {len(column):,} entries for {rows:,} rows. Give one for each row."
        )
    return as_values(column)


def missing_in(values: Values) -> NDArray[np.bool_]:
    if values.dtype == object:
        return np.fromiter((value is None for value in values), dtype=bool, count=len(values))
    return np.asarray(np.isnan(values))


def factorize(values: Values) -> tuple[Values, Ints]:
    """The sorted distinct values, and each entry's index among them: -1 where it is missing."""
    if values.dtype == object:
        # Hashing strings is many times faster than sorting them all.
        distinct = sorted(set(values) - {None})
        indices = {value: index for index, value in enumerate(distinct)} | {None: -1}
        codes = np.fromiter(map(indices.__getitem__, values), dtype=np.int64, count=len(values))
        return np.array(distinct, dtype=object), codes
    present = ~missing_in(values)
    codes = np.full(len(values), -1)
    levels, codes[present] = np.unique(values[present], return_inverse=True)
    return levels, codes


def is_missing(value: Any) -> bool:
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


def as_features(name: str, features: Any) -> Any:
    """A container whose rows can be taken by position."""
    if callable(getattr(features, "collect", None)):
        features = features.collect()
    if is_sparse(features):
        return _within_limits(name, features if features.ndim == 2 else features.reshape(-1, 1)).tocsr()
    if not hasattr(features, "__len__") or isinstance(features, str | dict | set):
        raise InputError(f"{name} must be a table with a row for each example, but is {features!r:.60}.")
    if not (is_frame(features) or _is_pandas(features)):
        features = _as_array(name, features)
    if not features.shape or 0 in features.shape:
        raise InputError(f"{name} has shape {features.shape}. Give at least one feature for each example.")
    return _within_limits(name, features)


def _within_limits(name: str, features: Any) -> Any:
    rows, width = features.shape[0], math.prod(features.shape[1:])
    for count, most, unit in (
        (rows, MOST_ROWS, "rows"),
        (width, MOST_SPARSE_COLUMNS if is_sparse(features) else MOST_DENSE_COLUMNS, "columns"),
        (features.nnz if is_sparse(features) else rows * width, MOST_VALUES, "values"),
    ):
        if count > most:
            raise InputError(
                f"{name} has {count:,} {unit}, and the limit is {most:,}. Measure on a part of it."
            )
    return features


def take_rows(features: Any, rows: RowIndices | slice) -> Any:
    return features.iloc[rows] if _is_pandas(features) else features[rows]


def nested_columns(features: Any, field: str) -> list[str]:
    """The columns that a nested field was flattened into, as `spans` into `spans.0.start` and so on."""
    names = [str(name) for name in features.columns] if is_frame(features) else []
    return [] if field in names else [name for name in names if name.startswith(f"{field}.")]


def unused_columns(table: Any, features: Sequence[str], drop: Sequence[str]) -> list[str]:
    """The columns that `drop` names, and if there are `features`, those that it does not name."""
    chosen, dropped = (
        [column for name in names for column in nested_columns(table, name) or [name]]
        for names in (features, drop)
    )
    names = [str(name) for name in table.columns] if is_frame(table) else []
    for name in set(chosen) - set(names):
        if not names:
            raise InputError(Argument("features"), " takes the names of a data frame's columns.")
        raise unknown_name("column", name, names)
    # The index of a file that pandas wrote is not read as a column, but programs may ask to drop it.
    dropped = [name for name in dropped if name in names or not name.startswith(PANDAS_INDEX)]
    return dropped + (sorted(set(names) - set(chosen)) if chosen else [])


def without_columns(features: Any, dropped: Sequence[str]) -> Any:
    if not is_frame(features):
        raise InputError(
            Argument("drop"), " takes the names of a data frame's columns. Slice an array before passing it."
        )
    names = [str(name) for name in features.columns]
    for name in dropped:
        if name not in names:
            raise unknown_name("column", name, names)
    kept = [name for name in features.columns if str(name) not in dropped]
    if not kept:
        raise InputError("No feature column is left. Drop fewer columns.")
    return features[kept]


def stacked(features: Any, test_features: Any) -> Any:
    """Append the rows of a fixed test set to the other rows."""
    alike = type(features) is type(test_features) and features.shape[1:] == test_features.shape[1:]
    if not alike or (is_frame(features) and set(features.columns) != set(test_features.columns)):
        raise InputError(
            "The test set's features differ from the training set's. Give it the same type and columns."
        )
    if is_sparse(features):
        return sparse.vstack([features, test_features], format="csr")
    if _is_pandas(features):
        import pandas

        both = pandas.concat([features, test_features], ignore_index=True)
    elif is_frame(features):
        from polars.exceptions import PolarsError

        try:
            both = joined_frames([features, test_features[features.columns]])
        except PolarsError as cause:
            raise InputError(
                f"The test set's columns differ in type from the training set's ({cause}). Give both the "
                "same types."
            ) from None
    else:
        both = np.concatenate([features, test_features])
    _check_still_numbers(features, both)
    return both


def _check_still_numbers(features: Any, both: Any) -> None:
    """One word in the test set would turn a whole column of numbers into categories."""
    if isinstance(both, np.ndarray) and both.dtype.kind in "biuf":
        return
    for (name, before), (_, after) in zip(each_column(features), each_column(both), strict=True):
        if _holds_numbers(before) and not _holds_numbers(after):
            raise InputError(
                f"Column {name!r} holds numbers, but in the test set it does not. Check its cells, and how "
                "missing values are marked."
            )


def each_column(features: Any) -> list[tuple[str, Any]]:
    """The name and the values of each column of a frame or a dense array. An array's are numbered from 1."""
    if is_pandas_like_dataframe(features):
        return [(str(name), column) for name, column in features.items()]
    if is_polars_dataframe(features):
        return [(column.name, column) for column in features.get_columns()]
    columns = np.asarray(features).reshape(len(features), -1).T
    return [(str(position + 1), column) for position, column in enumerate(columns)]


def _holds_numbers(column: Any) -> bool:
    if is_polars_series(column):
        return bool(column.count() and column.dtype.is_numeric())
    if column.dtype.kind == "O":
        are_numbers = (isinstance(cell, numbers.Number) for cell in column if not is_missing(cell))
        return next(are_numbers, False) and all(are_numbers)
    return column.dtype.kind in "iuf" and not missing_in(as_values(column)).all()


def joined_frames(frames: Sequence[Any]) -> Any:
    """Concatenate polars frames. A column of nulls, which is read as text, takes the type of the others."""
    import polars as pl

    filled = {column.name for frame in frames for column in frame if column.count()}
    untyped = [
        frame.with_columns(
            pl.lit(None).alias(column.name)
            for column in frame
            if column.name in filled and not column.count()
        )
        for frame in frames
    ]
    return pl.concat(untyped, how="vertical_relaxed")


def _as_array(name: str, features: Any) -> Any:
    if hasattr(features, "shape"):
        return np.asarray(features)
    # Without dtype=object, one string would turn all the numbers into strings.
    ragged = InputError(f"The rows of {name} differ in length. Give every row the same columns.")
    try:
        array = np.array(features, dtype=object)
    except ValueError:
        raise ragged from None
    if array.ndim == 1 and any(isinstance(row, list | tuple) for row in array):
        raise ragged
    numeric = all(isinstance(cell, int | float | np.number) for cell in array.flat)
    return array.astype(np.float64) if numeric else array
