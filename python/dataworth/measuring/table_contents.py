"""The values in arrays and tables, whatever their layout in memory."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from dataworth.measuring.values import is_sparse

CHUNK_CELLS = 1 << 20


def array_chunks(array: Any) -> Iterator[memoryview | list[Any]]:
    """Raw bytes, or lists where the cells are objects. No more than a chunk is copied at a time."""
    array = np.atleast_1d(array)
    rows = max(CHUNK_CELLS * len(array) // max(array.size, 1), 1)
    for start in range(0, len(array), rows):
        cells = np.ravel(array[start : start + rows])
        yield cells.tolist() if array.dtype.hasobject else memoryview(cells.tobytes())


def table_parts(table: Any) -> list[Any] | None:
    """Arrays and labels that say all about a sparse matrix, or a frame or column of pandas or polars."""
    kind = type(table)
    library = kind.__module__.partition(".")[0]
    if library == "scipy" and is_sparse(table):
        rows = table.tocsr()
        return [kind, rows.shape, rows.data, rows.indices, rows.indptr]
    if library == "polars" and kind.__name__ == "DataFrame":
        return [kind, *table.get_columns()]
    if library == "polars" and kind.__name__ == "Series":
        return [kind, table.name, str(table.dtype), table.is_null().to_numpy(), _polars_cells(table)]
    if library == "pandas" and kind.__name__ == "DataFrame":
        return [
            kind,
            table.index.to_series(),
            *(column.reset_index(drop=True) for _, column in table.items()),
        ]
    if library == "pandas" and kind.__name__ == "Series":
        # Left to itself, pandas turns whole numbers with gaps into floats, which rounds the large ones.
        cells = table.to_numpy(None if isinstance(table.dtype, np.dtype) else object)
        levels = getattr(table.dtype, "categories", np.array([])).tolist()
        return [kind, table.name, repr(table.dtype), levels, table.index.to_numpy(), cells]
    return None


def _polars_cells(column: Any) -> Any:
    present = column.drop_nulls()
    if column.dtype.is_nested() or column.dtype.is_object():
        return present.to_list()
    return present.to_numpy()
