"""Reading a table."""

from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from dataworth.files.table import Table
from dataworth.model.errors import InputError

__all__ = ["Table", "read_cells", "read_table"]


def read_table(path: str | PathLike[str], *, delimiter: str | None = None) -> Table:
    return Table(read_cells(path, separator=delimiter or ",", infer_schema_length=None), str(path))


def read_cells(path: str | PathLike[str], **options: Any) -> pl.DataFrame:
    try:
        data = Path(path).read_bytes()
        if not data.strip():
            raise InputError(f"{path} is empty. Give a table with a header and a row for each example.")
        return pl.read_csv(data, **options)
    except OSError as cause:
        raise InputError(f"Cannot read {path}: {cause.strerror}. Give the path of a table.") from None
    except pl.exceptions.PolarsError:
        raise InputError(f"{path} is not a table. Save it as CSV.") from None
