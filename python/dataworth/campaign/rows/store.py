"""Converts labelled rows between the caller's container and the Parquet files of a ledger."""

import io
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from narwhals.dependencies import is_pandas_like_dataframe, is_polars_dataframe
from polars.exceptions import PanicException, PolarsError
from scipy import sparse

from dataworth.measuring.data.frames import (
    MOST_ROWS,
    Values,
    as_features,
    as_values,
    is_sparse,
    joined_frames,
)
from dataworth.measuring.data.targets import COLLECTIONS, are_several, as_targets, target_columns
from dataworth.model.checks import Bools, Ints, as_count
from dataworth.model.errors import InputError, unknown_name
from dataworth.readers.log import quoted

LABEL = "dataworth label"
FRAME_CONTAINERS = ("polars", "pandas")
_SEVERAL_COLUMNS = (
    "A campaign keeps one target column, and there are several. Give labels as a list of names for each "
    "row, or measure the rows yourself and give the curve to the campaign."
)
_METADATA_KEY = "dataworth"
_SPARSE_SCHEMA = pl.Schema({"values": pl.List(pl.Float64), "columns": pl.List(pl.Int64)})
# SQLite holds up to a thousand million bytes in a cell.
_MOST_BYTES = 900_000_000


@dataclass(frozen=True)
class StoredRows:
    """`container` is "polars", "pandas", "array", "cells", "list" or "sparse". `shape` is of one row."""

    frame: pl.DataFrame
    target: str
    container: str
    shape: tuple[int, ...] = ()

    def __len__(self) -> int:
        return self.frame.height

    def where(self, chosen: Any) -> "StoredRows":
        return replace(self, frame=self.frame.filter(chosen))

    def at(self, positions: Ints) -> "StoredRows":
        return replace(self, frame=self.frame[positions])

    @property
    def is_table(self) -> bool:
        return self.container in FRAME_CONTAINERS

    def to_parquet(self) -> bytes:
        layout = {"target": self.target, "container": self.container, "shape": self.shape}
        self.frame.write_parquet(buffer := io.BytesIO(), metadata={_METADATA_KEY: json.dumps(layout)})
        if buffer.tell() > _MOST_BYTES:
            raise InputError("These rows take more than 900 MB when compressed. Add them in parts.")
        return buffer.getvalue()

    def as_given(self) -> tuple[Any, Any]:
        """X and y."""
        features, labels = self.frame.drop(self.target), self.frame[self.target].to_numpy()
        match self.container:
            case "polars":
                return features, labels
            case "pandas":
                return _to_pandas(features), labels
            case "sparse":
                ends = np.append(0, features["columns"].list.len().cum_sum())
                values, columns = (
                    features[name].explode(empty_as_null=False).to_numpy() for name in ("values", "columns")
                )
                return sparse.csr_matrix((values, columns, ends), shape=(len(self), self.shape[0])), labels
            case "cells":
                return np.array(features.rows(), dtype=object), labels
        return features.to_series().to_numpy().reshape(len(self), *self.shape), labels


def as_rows(X: Any, y: Any, *, target: str | None = None) -> StoredRows:
    """`y` has the labels, or names their column. Without it, a frame has them in its column `target`."""
    features = as_features("X", X)
    frame, container = _as_frame(features)
    is_frame = container in FRAME_CONTAINERS
    shape = () if is_frame else tuple(features.shape[1:])
    name = target if y is None else y
    if isinstance(name, str) and is_frame and (y is not None or name != LABEL or LABEL in frame.columns):
        if name not in frame.columns and y is None:
            raise InputError(
                f"The new rows lack the column {quoted(name)}, which had the labels. Give them the header of "
                "the earlier rows, or name their column of labels. Nothing was added."
            )
        if name not in frame.columns:
            raise unknown_name("column", name, frame.columns)
        if any(isinstance(each, COLLECTIONS) for each in features[name].to_list()):
            frame = frame.with_columns(one_target(name, features[name], frame.height))
        return StoredRows(frame, name, container)
    if y is None:
        raise InputError("The rows have no labels. Give y: the labels, or the name of their column.")
    if target_columns(features, y):
        raise InputError(_SEVERAL_COLUMNS)
    labels = one_target(LABEL, y, frame.height)
    return StoredRows(frame.with_columns(labels), LABEL, container, shape)


def one_target(name: str, y: Any, rows: int) -> pl.Series:
    """The labels as one column. A row's set of labels is stored as text, sorted."""
    values = as_targets("y" if name == LABEL else name, y, rows)
    if not are_several(values):
        return as_series(name, values)
    if any(isinstance(each, tuple) for each in values):
        raise InputError(_SEVERAL_COLUMNS)
    return pl.Series(name, [None if each is None else str(sorted(each)) for each in values], pl.String)


def has_label(rows: StoredRows) -> Bools:
    return is_filled(rows.frame[rows.target])


def is_filled(labels: pl.Series) -> Bools:
    """Which labels are not null, NaN or empty text."""
    labels = labels.fill_nan(None) if labels.dtype.is_float() else labels
    return (labels.cast(pl.String).fill_null("") != "").to_numpy()


def with_leading_zeros(frame: pl.DataFrame, zero_padded: Mapping[str, Sequence[str]]) -> pl.DataFrame:
    """Turn columns of integers back into text, with the zeros that their file had."""
    return frame.with_columns(
        pl.col(name).cast(pl.String).replace({cell.lstrip("0") or "0": cell for cell in cells})
        for name, cells in zero_padded.items()
        if frame.schema.get(name, pl.Null).is_integer()
    )


def read_rows(files: Sequence[bytes], *, without: str | None = None) -> StoredRows:
    """The rows of several deliveries, one below the other. They are checked, as they may be untrusted."""
    try:
        layout = json.loads(pl.read_parquet_metadata(io.BytesIO(files[0]))[_METADATA_KEY])
        if sum(map(count_rows, files)) > MOST_ROWS:
            raise ValueError(f"there are more than {MOST_ROWS:,}")
        # Release 0.1.0 stored sparse rows as arrays if they were all equally long.
        types = _SPARSE_SCHEMA if layout["container"] == "sparse" else pl.Schema()
        scans = (pl.scan_parquet(io.BytesIO(each)).drop(without or [], strict=False) for each in files)
        frame = joined_frames([scan.collect().cast(types) for scan in scans])
        shape = tuple(as_count("shape", each) for each in layout["shape"])
        rows = StoredRows(frame, layout["target"], layout["container"], shape)
        if not _fits_its_layout(rows):
            raise ValueError("they do not have the layout that they state")
    except (ValueError, TypeError, KeyError, OSError, RecursionError, PolarsError, PanicException) as cause:
        raise damaged_rows(cause) from None
    return rows


def damaged_rows(cause: object) -> InputError:
    return InputError(
        f"The rows in the ledger are damaged ({' '.join(str(cause).split()):.120}), and were left as they "
        "are. Restore the ledger from a copy."
    )


def _fits_its_layout(rows: StoredRows) -> bool:
    if rows.target not in rows.frame.columns or rows.frame.width < 2 or not len(rows):
        return False
    features = rows.frame.drop(rows.target)
    match rows.container:
        case "sparse":
            if features.width != 2 or len(rows.shape) != 1 or any(features.null_count().row(0)):
                return False
            # SciPy trusts the indices, and would read and write outside the matrix.
            indices = features["columns"].explode(empty_as_null=False)
            inside = indices.is_between(0, rows.shape[0], closed="left").all(ignore_nulls=False)
            return bool(inside) and features["columns"].list.len().equals(features["values"].list.len())
        case "array":
            kind = features.dtypes[0]
            is_vector = isinstance(kind, pl.Array) and kind.shape == (math.prod(rows.shape),)
            return is_vector and features.width == 1 and not features.to_series().has_nulls()
        case "list":
            return features.width == 1 and not rows.shape and not features.dtypes[0].is_nested()
    return rows.container in (*FRAME_CONTAINERS, "cells")


def count_rows(file: bytes) -> int:
    return int(pl.scan_parquet(io.BytesIO(file)).select(pl.len()).collect().item())


def _as_frame(features: Any) -> tuple[pl.DataFrame, str]:
    if is_polars_dataframe(features):
        if pl.Object in features.dtypes:
            raise InputError("A column holds Python objects, which a ledger cannot keep. Give plain values.")
        return features.with_columns(pl.selectors.enum().cast(pl.Categorical)), "polars"
    if is_pandas_like_dataframe(features):
        if len(set(map(str, features.columns))) < features.shape[1]:
            raise InputError("Two columns have the same name. Rename one.")
        return pl.DataFrame([_from_pandas(str(name), column) for name, column in features.items()]), "pandas"
    if is_sparse(features):
        matrix = sparse.csr_matrix(features, dtype=np.float64).sorted_indices()
        parts = {"values": matrix.data, "columns": matrix.indices}
        lists = [
            pl.Series(name, np.split(entries, matrix.indptr[1:-1]), dtype=_SPARSE_SCHEMA[name])
            for name, entries in parts.items()
        ]
        return pl.DataFrame(lists).cast(_SPARSE_SCHEMA), "sparse"
    array = np.asarray(features)
    if array.ndim == 1:
        return as_series("X", as_values(array)).to_frame(), "list"
    array = array.reshape(len(array), -1)
    if array.dtype.kind in "biuf":
        return pl.Series("X", array).to_frame(), "array"
    columns = [as_series(str(place), as_values(column)) for place, column in enumerate(array.T, 1)]
    return pl.DataFrame(columns), "cells"


def as_series(name: str, values: Values) -> pl.Series:
    if values.dtype == object:
        return pl.Series(name, values.tolist(), dtype=pl.String)
    if values.dtype.kind in "mM":
        values = values.astype(f"{values.dtype.char}8[us]")
    return pl.Series(name, values, nan_to_null=True)


def _from_pandas(name: str, column: Any) -> pl.Series:
    if isinstance(column.iloc[0], list | np.ndarray):
        # polars cannot read an array of objects, as pandas holds a list of strings.
        cells = [each.tolist() if getattr(each, "dtype", None) == np.object_ else each for each in column]
        return pl.Series(name, cells, strict=False)
    series = as_series(name, as_values(column))
    return series.cast(pl.String).cast(pl.Categorical) if str(column.dtype) == "category" else series


def _to_pandas(frame: pl.DataFrame) -> Any:
    import pandas

    return pandas.DataFrame(
        {
            column.name: pandas.Categorical(column.to_list())
            if column.dtype == pl.Categorical
            else column.to_numpy()
            for column in frame
        }
    )
