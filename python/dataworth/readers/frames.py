"""Reads a data frame in the same way as a file."""

from os import PathLike
from typing import Any

import polars as pl
from narwhals.dependencies import is_pandas_dataframe

from dataworth.model.errors import InputError
from dataworth.readers.cells import read_cells
from dataworth.readers.formats.parquet import UNNAMED_INDEX, typed_cells
from dataworth.readers.grid import Cells, distinct_names
from dataworth.readers.log import ReadLog
from dataworth.readers.source import source_name

# A path, or a frame of pandas or polars.
Source = Any
_FILE_ONLY_OPTIONS = ("delimiter", "encoding", "header", "skip_rows", "sheet")


def name_of(source: Source) -> str:
    if isinstance(source, str | PathLike):
        return source_name(source)
    if isinstance(source, pl.DataFrame | pl.LazyFrame) or is_pandas_dataframe(source):
        return "The data frame"
    raise InputError(
        "Give the path of a file, '-' for standard input, or a pandas or polars data frame, not a "
        f"{type(source).__name__}."
    )


def cells_of(source: Source, log: ReadLog) -> Cells:
    """The table, with at least one row."""
    if isinstance(source, str | PathLike):
        return read_cells(source, log)
    for name in log.options.keys() & _FILE_ONLY_OPTIONS:
        raise InputError(f"The option {name} applies only to files. For a data frame, leave it out.")
    frame, index = _from_pandas(source) if is_pandas_dataframe(source) else (source.lazy().collect(), [])
    cells = typed_cells(frame, index, log)
    if cells.frame.is_empty():
        raise log.refusal("it has no rows of data. Give one with a row for each fit.")
    return cells


def _from_pandas(frame: Any) -> tuple[pl.DataFrame, list[str]]:
    """The frame with its index as columns, and their names. This works without pyarrow."""
    columns = list(frame.items())
    # Unnamed whole numbers are row numbers, such as a filter leaves, unless they could be sizes.
    levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    levels = [each for each in levels if type(each).__name__ != "RangeIndex" or each.name or each.step > 1]
    index = [
        (f"{UNNAMED_INDEX}{place}__" if each.name is None else each.name, each.to_series())
        for place, each in enumerate(levels)
    ]
    parts = (name if isinstance(name, tuple) else [name] for name, _ in columns + index)
    names = distinct_names([" ".join(map(str, each)) for each in parts])
    series = [_series(column) for _, column in columns + index]
    return pl.DataFrame(dict(zip(names, series, strict=True))), names[len(columns) :]


def _series(column: Any) -> pl.Series:
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    missing = pl.Series(column.isna().to_numpy())
    if column.dtype.kind in "iuf":
        kind = getattr(column.dtype, "numpy_dtype", column.dtype)
        return pl.Series(column.fillna(0).to_numpy(kind)).set(missing, None)
    return pl.Series(column.astype(object).where(column.notna(), "").astype(str).tolist(), dtype=pl.String)
