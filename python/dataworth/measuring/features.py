"""The features in the caller's own container: an array, a sparse matrix, a data frame or a list of texts."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from dataworth.measuring.columns import Rows
from dataworth.measuring.values import is_frame, is_sparse
from dataworth.model.errors import InputError, unknown_name

MOST_ROWS = 100_000_000
MOST_COLUMNS = 1_000_000
MOST_SPARSE_COLUMNS = 100_000_000
MOST_CELLS = 2_000_000_000


def as_features(name: str, features: Any) -> Any:
    """A container whose rows can be taken by position."""
    if hasattr(features, "collect"):
        features = features.collect()
    if is_sparse(features):
        return _within_limits(name, features if features.ndim == 2 else features.reshape(-1, 1)).tocsr()
    if not hasattr(features, "__len__") or isinstance(features, str | dict | set):
        raise InputError(f"{name} must be a table with a row for each example, but is {features!r:.60}.")
    if not (is_frame(features) or hasattr(features, "iloc")):
        features = _as_array(name, features)
    if not features.shape or 0 in features.shape:
        raise InputError(f"{name} has shape {features.shape}. Give at least one feature for each example.")
    return _within_limits(name, features)


def _within_limits(name: str, features: Any) -> Any:
    rows, width = features.shape[0], math.prod(features.shape[1:])
    for count, most, unit in (
        (rows, MOST_ROWS, "rows"),
        (width, MOST_SPARSE_COLUMNS if is_sparse(features) else MOST_COLUMNS, "columns"),
        (features.nnz if is_sparse(features) else rows * width, MOST_CELLS, "values"),
    ):
        if count > most:
            raise InputError(
                f"{name} has {count:,} {unit}, and the limit is {most:,}. Measure on a part of it."
            )
    return features


def take_rows(features: Any, rows: Rows) -> Any:
    return features.iloc[rows] if hasattr(features, "iloc") else features[rows]


def without_columns(features: Any, dropped: Sequence[str]) -> Any:
    if not is_frame(features):
        raise InputError("drop takes the names of a data frame's columns. Slice an array before passing it.")
    names = [str(name) for name in features.columns]
    for name in dropped:
        if name not in names:
            raise unknown_name("column", name, names)
    kept = [name for name in features.columns if str(name) not in dropped]
    if not kept:
        raise InputError("No feature column is left. Drop fewer columns.")
    return features[kept]


def stacked(features: Any, test_features: Any) -> Any:
    """The rows of a fixed test set, below the others."""
    alike = type(features) is type(test_features) and features.shape[1:] == test_features.shape[1:]
    if not alike or (is_frame(features) and set(features.columns) != set(test_features.columns)):
        raise InputError(
            "The test set's features differ from the others'. Give it the same type and columns."
        )
    if is_sparse(features):
        return sparse.vstack([features, test_features], format="csr")
    if hasattr(features, "iloc"):
        import pandas

        return pandas.concat([features, test_features], ignore_index=True)
    if is_frame(features):
        both = joined_frames([features, test_features[features.columns]])
        for column in features:
            if column.count() and column.dtype.is_numeric() and not both[column.name].dtype.is_numeric():
                raise InputError(
                    f"Column {column.name!r} holds numbers, but in the test set it does not. Check its "
                    "cells, and how missing values are marked."
                )
        return both
    return np.concatenate([features, test_features])


def joined_frames(frames: Sequence[Any]) -> Any:
    """Polars frames, one below the other. An empty column is read as text, and must not make others so."""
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
    # Left to itself, NumPy would turn the numbers beside a string into strings.
    array = np.array(features, dtype=object)
    if array.ndim == 1 and any(isinstance(row, list | tuple) for row in array):
        raise InputError(f"The rows of {name} differ in length. Give every row the same columns.")
    numeric = all(isinstance(cell, int | float | np.number) for cell in array.flat)
    return array.astype(np.float64) if numeric else array
