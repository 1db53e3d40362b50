"""Parquet files, from bytes to cells."""

import io
import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO

import numpy as np
import polars as pl

from dataworth.readers import size_limits
from dataworth.readers.grid import Cells, distinct_names, joined_words, stripped
from dataworth.readers.log import ReadLog, quoted

UNNAMED_INDEX = "__index_level_"
_BYTES_OF_AN_ITEM = 8
# The last is what polars says of a decimal256 column.
_UNSUPPORTED = re.compile("not (yet )?(supported|implemented)|unsupported|precision must be", re.IGNORECASE)
_ERRORS = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError)


def read_parquet(data: bytes, log: ReadLog) -> Cells:
    with reading_parquet(log):
        frame = collected(pl.scan_parquet(io.BytesIO(data)), log)
        index = pandas_index(io.BytesIO(data))
    return typed_cells(frame, index, log)


@contextmanager
def reading_parquet(log: ReadLog) -> Iterator[None]:
    """Turns the errors that polars raises for a damaged file into an InputError."""
    # Without this, polars panics on a time zone such as +05:30. It has no other setting for that.
    os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")
    try:
        yield
    except (*_ERRORS, json.JSONDecodeError) as cause:
        raise log.refusal(
            f"it cannot be read as Parquet ({_first_line(cause)}). Copy it again, or save it as CSV."
        ) from None


def collected(scan: pl.LazyFrame, log: ReadLog) -> pl.DataFrame:
    try:
        return _within_limits(scan, log).collect()
    except pl.exceptions.PolarsError:
        return _within_limits(scan.select(_usable_columns(scan, log)), log).collect()


def pandas_index(file: IO[bytes]) -> list[str]:
    """The columns in which pandas stored its index."""
    return list(json.loads(pl.read_parquet_metadata(file).get("pandas", "{}")).get("index_columns", ()))


def typed_cells(frame: pl.DataFrame, index: Sequence[str], log: ReadLog) -> Cells:
    """The cells of a table whose columns have types. `index` names those that hold pandas' index."""
    # pandas stores its index last. With a name it is a column, and comes first as it would in CSV.
    labels = [column for column in frame if column.name in index and column.name.startswith(UNNAMED_INDEX)]
    if labels:
        log.remarks.append("pandas' index left out")
    named = [column for column in frame if all(column.name != each.name for each in labels)]
    ordered = sorted(named, key=lambda column: column.name not in index)
    columns = [flat for column in ordered for flat in _flattened(column, log)]
    if len(columns) > frame.width:
        size_limits.check_shape(log.source, frame.height, len(columns))
    names = distinct_names([column.name for column in columns])
    frame = stripped(pl.DataFrame(dict(zip(names, columns, strict=True))))
    return Cells(frame, np.arange(frame.height) + 1, row_labels=labels[0] if labels else None)


def _usable_columns(scan: pl.LazyFrame, log: ReadLog) -> Iterator[pl.Expr]:
    """Leaves out columns whose type or encoding polars lacks. A damaged file still fails later."""
    for place, name in enumerate(scan.collect_schema().names()):
        try:
            scan.select(pl.nth(place)).head(1).collect()
        except _ERRORS as cause:
            if _UNSUPPORTED.search(str(cause)):
                log.warn(
                    "skipped-column",
                    f"left out column {quoted(name)}, which polars cannot read ({_first_line(cause)}).",
                )
                continue
        yield pl.nth(place)


def _first_line(cause: BaseException) -> str:
    return str(cause).split("\n")[0]


def _within_limits(scan: pl.LazyFrame, log: ReadLog) -> pl.LazyFrame:
    """The shape comes from the footer. Texts and lists are measured a row group at a time."""
    kinds = scan.collect_schema().dtypes()
    size_limits.check_shape(log.source, scan.select(pl.len()).collect().item(), len(kinds))
    sizes = [size for place, kind in enumerate(kinds) for size in _sizes(pl.nth(place), kind)]
    if sizes:
        totals = scan.select(size.cast(pl.Int64).sum().alias(str(at)) for at, size in enumerate(sizes))
        size_limits.check_bytes(log.source, sum(totals.collect(engine="streaming").row(0)))
    return scan


def _sizes(column: pl.Expr, kind: pl.DataType) -> Iterator[pl.Expr]:
    """The bytes of each cell that is of no fixed size."""
    if kind in (pl.String, pl.Categorical, pl.Enum):
        yield column.cast(pl.String).str.len_bytes()
    elif kind == pl.Binary:
        yield column.bin.size()
    elif isinstance(kind, pl.List | pl.Array):
        items = column if isinstance(kind, pl.List) else column.arr.to_list()
        yield items.list.len().cast(pl.Int64) * _BYTES_OF_AN_ITEM
        yield from (items.list.eval(size).list.sum() for size in _sizes(pl.element(), kind.inner))  # type: ignore[arg-type]
    elif isinstance(kind, pl.Struct):
        for place, field in enumerate(kind.fields):
            yield from _sizes(column.struct[place], field.dtype)  # type: ignore[arg-type]


def _flattened(column: pl.Series, log: ReadLog) -> Iterator[pl.Series]:
    """Columns of numbers, dates or text. A record, or a list of numbers, gives a column for each part."""
    kind = column.dtype
    if isinstance(kind, pl.Array):
        yield from _flattened(column.arr.to_list(), log)
    elif isinstance(kind, pl.Struct):
        for part in column.struct.unnest():
            yield from _flattened(part.alias(f"{column.name}.{part.name}"), log)
    elif isinstance(kind, pl.List) and kind.inner.is_numeric():
        longest = int(column.list.len().fill_null(0).to_numpy().max(initial=0))
        size_limits.check_shape(log.source, column.len(), longest)
        for place in range(longest):
            yield column.list.get(place, null_on_oob=True).alias(f"{column.name}.{place}")
    elif kind == pl.List(pl.String):
        yield joined_words(column, log)
    elif kind in (pl.Boolean, pl.Time, pl.Null):
        yield column.cast(pl.String)
    elif kind == pl.Duration:
        yield column.dt.total_microseconds() / 1e6
    elif kind in (pl.Categorical, pl.Enum):
        yield column.cast(pl.String).cast(pl.Categorical)
    elif isinstance(kind, pl.Datetime) and (kind.time_zone or "").startswith(("+", "-")):
        yield column.to_physical().cast(pl.Datetime(kind.time_unit, "UTC"))
    elif kind.is_numeric() or kind.is_temporal() or kind == pl.String:
        yield column
    else:
        log.warn(
            "skipped-column", f"left out column {quoted(column.name)}, since {kind} values cannot be used."
        )
