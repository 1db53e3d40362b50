"""The largest files that are read. docs/reference/tables.md states these limits."""

import sys

from dataworth.model.checks import check_memory
from dataworth.model.errors import InputError

MAX_BYTES = 1024**3
MAX_ROWS = 10_000_000
MAX_COLUMNS = 25_000
MAX_CELLS = 100_000_000
# JSON, ARFF and workbooks are read cell by cell, which takes about ten times as long.
MAX_PARSED_CELLS = 20_000_000
# A column of text, dates or formatted numbers takes a few milliseconds, however short it is.
MAX_FORMATTED_COLUMNS = 3_000
# Real tables compress by a factor of 3 to 30. In a small file, any factor is harmless.
MAX_EXPANSION, _FREELY_UNPACKED_BYTES = 200, 8 * 1024**2

# Measured peaks of address space. polars aborts the process when it cannot allocate.
_BASE_MEMORY, _MEMORY_PER_BYTE, _MEMORY_PER_CELL, _MEMORY_PER_ROW = 1_200_000_000, 18, 60, 100
_FEWER_ROWS = "Give a random sample of the rows."


def check_bytes(source: str, count: int, packed: int | None = None) -> None:
    if count > MAX_BYTES:
        raise InputError(
            f"{source} is larger than the limit of {MAX_BYTES / 1024**3:g} GiB, uncompressed. {_FEWER_ROWS}"
        )
    if packed is not None and count > max(_FREELY_UNPACKED_BYTES, MAX_EXPANSION * packed):
        raise InputError(
            f"{source} unpacks to over {MAX_EXPANSION} times its size, which is the limit for a compressed "
            "file. If it really is your table, unpack it first."
        )
    _check_memory(source, _MEMORY_PER_BYTE * count)


def check_shape(source: str, rows: int, columns: int, *, parsed: bool = False) -> None:
    """`parsed` is for the formats that are read cell by cell."""
    if columns > MAX_COLUMNS:
        raise InputError(
            f"{source} has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Drop some, or pass an array or a sparse matrix to dataworth.measure."
        )
    if rows > MAX_ROWS:
        raise InputError(f"{source} has {rows:,} rows, and the limit is {MAX_ROWS:,}. {_FEWER_ROWS}")
    if rows * columns > (most := MAX_PARSED_CELLS if parsed else MAX_CELLS):
        raise InputError(
            f"{source} spans at least {rows * columns:,} cells, and the limit for its format is {most:,}. "
            + ("Save it as CSV or Parquet. " if rows * columns <= MAX_CELLS else "")
            + _FEWER_ROWS
        )
    _check_memory(source, rows * (_MEMORY_PER_ROW + _MEMORY_PER_CELL * columns) * (3 if parsed else 1))


def _check_memory(source: str, address_space: int) -> None:
    """`ulimit -v` limits the address space. Less than half of that is ever in memory."""
    if address_space < _BASE_MEMORY / 10 or sys.platform == "win32":
        return
    import resource

    is_capped = resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY
    needed = _BASE_MEMORY + address_space if is_capped else address_space // 2
    check_memory(needed, f"Reading {source}", _FEWER_ROWS)
