"""The largest files that are read. docs/tables.md states these limits."""

from dataworth.model.errors import InputError

MOST_BYTES = 2 * 1024**3
MOST_ROWS = 20_000_000
MOST_COLUMNS = 50_000
MOST_CELLS = 250_000_000

_FEWER_ROWS = "Give a random sample of the rows."


def check_bytes(source: str, count: int) -> None:
    if count > MOST_BYTES:
        raise InputError(
            f"{source} holds more than {MOST_BYTES / 1024**3:g} GiB, unpacked, which is the limit. "
            + _FEWER_ROWS
        )


def check_shape(source: str, rows: int, columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise InputError(
            f"{source} has {columns:,} columns, and the limit is {MOST_COLUMNS:,}. "
            "Drop some, or pass a sparse matrix to dataworth.measure."
        )
    if rows > MOST_ROWS:
        raise InputError(f"{source} has {rows:,} rows, and the limit is {MOST_ROWS:,}. {_FEWER_ROWS}")
    if rows * columns > MOST_CELLS:
        raise InputError(
            f"{source} spans {rows:,} rows by {columns:,} columns, and the limit is {MOST_CELLS:,} cells. "
            + _FEWER_ROWS
        )
