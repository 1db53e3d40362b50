"""Reading a long Parquet file of curves in parts, each of which holds all the rows of its curves."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dataworth.model.checks import check_memory, user_path
from dataworth.readers.curves.keys import normalised_keys
from dataworth.readers.formats.parquet import collected, pandas_index, reading_parquet, typed_cells
from dataworth.readers.frames import Source
from dataworth.readers.grid import Cells
from dataworth.readers.log import ReadLog
from dataworth.readers.rows import picked_rows

_CELLS_IN_A_BLOCK = 2**20
_BYTES_OF_A_ROW = 12


def parquet_blocks(source: Source, by: Sequence[str | int], log: ReadLog) -> Iterator[Cells] | None:
    """None unless the source is a long Parquet file in which `by` and `where` name plain columns exactly."""
    if not isinstance(source, str | PathLike):
        return None
    try:
        path = user_path(source)
        if not path.is_file():
            return None
        with path.open("rb") as file:
            if file.read(4) != b"PAR1":
                return None
            file.seek(0)
            index = pandas_index(file)
        scan = pl.scan_parquet(path.absolute(), glob=False, hive_partitioning=False)
        schema, height = scan.collect_schema(), scan.select(pl.len()).collect().item()
    except (OSError, ValueError, pl.exceptions.PolarsError, pl.exceptions.PanicException):
        return None  # Reading it whole says what is wrong.
    named = [*by, *(log.options.get("where") or ())]
    if height * len(schema) <= _CELLS_IN_A_BLOCK or any(
        not isinstance(name, str) or name not in schema or schema[name].is_nested() for name in named
    ):
        return None
    check_memory(height * _BYTES_OF_A_ROW, f"Sorting the rows of {log.source}", "Split the file.")
    return _blocks(scan, height, list(dict.fromkeys(map(str, by))), index, log)


def _blocks(
    scan: pl.LazyFrame, height: int, by: list[str], index: list[str], log: ReadLog
) -> Iterator[Cells]:
    step = max(_CELLS_IN_A_BLOCK // len(scan.collect_schema()), 1)
    with reading_parquet(log):
        slices = [scan.slice(start, step) for start in range(0, height, step)]
        numbers = _block_numbers(slices, by, step, _picked(scan, log))
    in_slice = [set(np.unique(each).tolist()) for each in numbers]
    for block in sorted(set().union(*in_slice) - {-1}):
        frames, lines = [], []
        for place in (place for place, held in enumerate(in_slice) if block in held):
            rows = np.flatnonzero(numbers[place] == block)
            first = int(rows[0])
            with reading_parquet(log):
                frames.append(
                    collected(slices[place].slice(first, int(rows[-1]) - first + 1), log)[rows - first]
                )
            lines.append(place * step + rows + 1)
        yield replace(typed_cells(pl.concat(frames), index, log), lines=np.concatenate(lines))


def _picked(scan: pl.LazyFrame, log: ReadLog) -> pl.Expr:
    """Whether `where` keeps a row."""
    if not (names := list(log.options.get("where") or ())):
        return pl.repeat(True, pl.len())
    levels = scan.select(names).unique(maintain_order=True).collect(engine="streaming")
    kept = picked_rows(typed_cells(levels, [], log), replace(log, remarks=[])).lines - 1
    code = pl.struct(pl.col(names).cast(pl.String)).hash()
    return code.is_in(levels[kept].select(code).to_series().implode())


def _block_numbers(
    slices: list[pl.LazyFrame], by: list[str], length: int, picked: pl.Expr
) -> list[NDArray[Any]]:
    """For each slice, the block of each row, or -1. Curves are in the order of their first rows."""
    hashes, curves = [], pl.DataFrame(schema={"key": pl.UInt64, "len": pl.Int64})
    pending: list[pl.DataFrame] = []
    for part in slices:
        keys = normalised_keys(part.select(by).collect()).hash_rows()
        hashes.append(keys.set(part.select(~picked).collect().to_series(), None).alias("key"))
        counts = hashes[-1].drop_nulls().to_frame().group_by("key", maintain_order=True).len()
        pending.append(counts.cast({"len": pl.Int64}))
        if part is slices[-1] or sum(map(len, pending)) > curves.height:
            curves, pending = pl.concat([curves, *pending]).group_by("key", maintain_order=True).sum(), []
    curves = curves.select("key", block=((pl.col("len").cum_sum() - pl.col("len")) // length).cast(pl.Int32))
    keys, blocks = curves.sort("key")
    numbers = []
    while hashes:
        own = hashes.pop(0)
        found = blocks.to_numpy()[np.searchsorted(keys.to_numpy(), own.fill_null(0).to_numpy())]
        numbers.append(np.where(own.is_null().to_numpy(), np.int32(-1), found))
    return numbers
