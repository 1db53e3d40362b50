"""The files that go with a pool: the pool itself, the file to label, and that file when it comes back."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
import polars as pl

from dataworth.campaign.books import Books
from dataworth.campaign.deliveries import GivenPool
from dataworth.campaign.pool.finding import by_order_id, checksums
from dataworth.campaign.pool.labels import labels_like
from dataworth.campaign.pool.receive import owned_labels, pool_of
from dataworth.campaign.pool.store import Pool
from dataworth.campaign.rows.layout import is_regression, text_columns
from dataworth.campaign.rows.owned import owned_rows_or_none
from dataworth.campaign.rows.store import StoredRows
from dataworth.model.checks import Ints, user_path
from dataworth.model.errors import InputError
from dataworth.readers.cells import read_cells
from dataworth.readers.grid import Cells
from dataworth.readers.log import ReadLog
from dataworth.readers.options import TableOptions, checked
from dataworth.readers.rows import picked_rows
from dataworth.readers.source import source_name
from dataworth.readers.table import Table, find_column, table_of
from dataworth.storage.export import check_export, export_frame
from dataworth.storage.order_ids import ORDER_ID, ROW_ID, checksum_of, order_id, parse_order_ids

FilePath = str | PathLike[str]
# Returns the stored label of each id, or null. There may be two series: as corrected, and as delivered.
KeptLabels = Callable[[pl.Series], list[pl.Series]]


def read_pool(path: FilePath, options: Mapping[str, Any], held: StoredRows | None) -> tuple[Table, GivenPool]:
    """A column that is text in the labelled rows is text in the pool even if it holds only digits."""
    table, cells = _read(path, {**options, "merge_by": None}, held, text_columns(held))
    return table, GivenPool(table.frame, cells.frame, table.warnings)


def read_labelled(path: FilePath, options: Mapping[str, Any], books: Books) -> Table:
    """Ids and classes are read as text, since a spreadsheet may have retyped some of them."""
    held, id_column = owned_rows_or_none(books), books.setup.pool_id
    as_text = [] if held is None else text_columns(held) + ([] if is_regression(held) else [held.target])
    table, cells = _read(path, options, held, as_text)
    held_has_ids = held is not None and id_column in held.frame.columns
    if held_has_ids or id_column not in table.frame.columns or table.frame.height != cells.frame.height:
        return table
    return replace(table, frame=table.frame.with_columns(cells.frame[id_column]))


def check_file_to_label(
    path: FilePath, target: str, kept_labels: KeptLabels, id_column: str = ORDER_ID
) -> None:
    """Only an earlier file to label may be replaced, and only if none of its labels would be lost."""
    check_export(path)
    file = user_path(path)
    if not (file.is_file() and file.stat().st_size):
        return
    cause = "is not a file to label"
    with suppress(InputError):
        frame = read_cells(path, ReadLog(source_name(path), {})).frame
        if {id_column, target} <= set(frame.columns):
            cause, labelled = "holds labels that have not been added", frame.drop_nulls(target)
            if labelled.is_empty():
                return
            versions = kept_labels(labelled[id_column])
            given = labels_like(versions[0], labelled[target])
            if all(label in kept for label, *kept in zip(given, *versions, strict=True)):
                return
    raise InputError(
        f"{str(path)!r} already exists and {cause}, so it was left as it is. Give another file name."
    )


def check_order_file(books: Books, path: FilePath) -> None:
    if not books.pool.parts:
        raise InputError(
            "This campaign has no pool, so it cannot list rows to label. Add a pool to it first."
        )
    target = books.pool.parts[0].target

    def kept_labels(ids: pl.Series) -> list[pl.Series]:
        rows = by_order_id(pool_of(books), parse_order_ids(ids), target)
        return [owned_labels(books, rows, as_delivered=each) for each in (False, True)]

    check_file_to_label(path, target, kept_labels)


def write_order(books: Books, path: FilePath) -> None:
    check_order_file(books, path)
    if (order := books.open_order) is None or order.pool_rows is None:
        raise InputError(
            "No order of rows from a pool is open, so there is nothing to label. Ask for one first."
        )
    held, pool = owned_rows_or_none(books), pool_of(books)
    rounds = np.where(np.isin(order.waiting_rows, order.random_rows), 0, order.number)
    write_file_to_label(path, pool, order.waiting_rows, rounds, [] if held is None else held.frame.columns)


def write_file_to_label(
    path: FilePath, pool: Pool, positions: Ints, rounds: Ints, columns: Sequence[str]
) -> None:
    """Write the columns in the order of the labelled rows' `columns`, so that the file can be appended."""
    target = pool.parts[0].target
    written = pool.written(positions).drop(target, ORDER_ID, strict=False)
    ids = list(map(order_id, rounds.tolist(), positions.tolist(), checksums(written, target).tolist()))
    frame = written.with_columns(pl.lit(None, pl.String).alias(target), pl.Series(ORDER_ID, ids))
    names = [name for name in dict.fromkeys([*columns, *frame.columns]) if name in frame.columns]
    if not set(names) <= set(columns):
        # Cells that are pasted beyond a table's header are accepted only if they end with the id.
        names.sort(key=lambda name: name == ORDER_ID)
    # The random rows must not all come last, where a labeller who runs out of time leaves them.
    shuffled = np.argsort([checksum_of([each]) for each in ids], kind="stable")
    export_frame(frame[shuffled, names], path, numbers_as_text=True)


def _read(
    path: FilePath, options: Mapping[str, Any], held: StoredRows | None, as_text: Sequence[str]
) -> tuple[Table, Cells]:
    """Read a table, ignoring any option that names a column which it lacks."""
    given = checked(options, TableOptions)
    cells = read_cells(path, log := ReadLog(source_name(path), given))
    if held is not None:
        cells = replace(cells, frame=_named_like(cells.frame, [*held.frame.columns, ORDER_ID, ROW_ID]))

    def has(name: str | int) -> bool:
        with suppress(InputError):
            return (
                isinstance(name, str)
                and not name.lstrip("-").isdigit()
                and bool(find_column(cells.frame.columns, name))
            )
        return False

    given["where"] = {name: value for name, value in given.get("where", {}).items() if has(name)}
    given["text_columns"] = [
        *filter(has, given.get("text_columns", ())),
        *set(as_text) & set(cells.frame.columns),
    ]
    if not has(given.get("merge_by", 0)):
        given.pop("merge_by", None)
    return table_of(cells := picked_rows(cells, log), log), cells


def _named_like(frame: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    """A labelling tool may have changed the letter case of the header, or its underscores."""
    for name in (each for each in names if each not in frame.columns and not each.lstrip("-").isdigit()):
        with suppress(InputError):
            if (found := find_column(frame.columns, name)) not in names:
                frame = frame.rename({found: name})
    return frame
