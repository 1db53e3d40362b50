"""Finds the rows of another table in the pool, by id or by value."""

from collections.abc import Collection

import numpy as np
import polars as pl

from dataworth.campaign.pool.store import Pool, ids_as_text
from dataworth.campaign.records import OUTSIDE
from dataworth.campaign.rows.layout import can_compare
from dataworth.campaign.rows.matching import NO_MATCH, RowMatcher
from dataworth.campaign.rows.store import StoredRows
from dataworth.model.checks import Ints
from dataworth.model.errors import InputError
from dataworth.model.wording import listed
from dataworth.storage.export import unescaped
from dataworth.storage.order_ids import ORDER_ID, OrderIds, checksum_of, parse_order_ids


def order_ids_in(rows: StoredRows) -> OrderIds:
    return parse_order_ids(rows.frame[ORDER_ID] if ORDER_ID in rows.frame.columns else [None] * len(rows))


def checksums(written: pl.DataFrame, target: str) -> Ints:
    """A checksum for each row, which does not depend on the order of the columns or on empty cells."""
    names = sorted(
        name for name, kind in written.schema.items() if not (kind.is_nested() or kind == pl.Binary)
    )
    # Joining other rows to these may turn their integers or their float32 numbers into float64.
    cells = written.cast({pl.Float32: pl.Float64}).select(
        pl.col(name).cast(pl.String).str.strip_suffix(".0")
        for name in names
        if name not in (target, ORDER_ID)
    )
    rows = cells.rows() if cells.width else [()] * len(written)
    return np.array([checksum_of(filter(None, row)) for row in rows], np.int64)


def by_order_id(pool: Pool, ids: OrderIds, target: str) -> Ints:
    """The position that each id names, or OUTSIDE if its checksum does not match that row."""
    found = np.full(ids.positions.size, OUTSIDE)
    places = np.flatnonzero((ids.positions >= 0) & (ids.positions < pool.size))
    if places.size:
        places = places[checksums(pool.written(ids.positions[places]), target) == ids.checksums[places]]
        found[places] = ids.positions[places]
    return found


def by_pool_id(pool: Pool, rows: StoredRows, among: Ints) -> Ints:
    """Match rows by the pool's own id: first exactly, and then ignoring leading zeros."""
    if pool.id_column not in rows.frame.columns or not among.size:
        return np.full(len(rows), OUTSIDE)
    known = pool.ids()[among].alias("id")
    given = unescaped(ids_as_text(rows.frame[pool.id_column]).to_frame("id"))["id"]
    found = np.full(len(rows), OUTSIDE)
    for spelling in (pl.col("id"), pl.col("id").str.replace(r"^0*(\d+?)(\.0)?$", "$1")):
        places = known.to_frame().select(spelling).with_columns(position=among).unique("id", keep="none")
        matched = given.to_frame().select(spelling).join(places, on="id", how="left", maintain_order="left")
        found = np.where(found == OUTSIDE, matched["position"].fill_null(OUTSIDE).to_numpy(), found)
    return found


def compared(known: StoredRows, rows: StoredRows, pool: Pool) -> tuple[RowMatcher, list[str]] | None:
    return matcher_of(known, rows, pool.non_features(known))


def matcher_of(
    known: StoredRows, rows: StoredRows, ignored: Collection[str]
) -> tuple[RowMatcher, list[str]] | None:
    """A matcher for two tables, and the features that both have. None if they share none."""
    if not (known.is_table and rows.is_table) and (known.container, known.shape) != (
        rows.container,
        rows.shape,
    ):
        return None
    ignored = {known.target, rows.target, ORDER_ID, *ignored}
    names = [
        column.name
        for column in known.frame
        if column.name not in ignored
        and column.name in rows.frame.columns
        and can_compare(column, rows.frame[column.name])
    ]
    return (RowMatcher(unescaped(known.frame[names]), unescaped(rows.frame[names])), names) if names else None


def check_unswapped(known: StoredRows, rows: StoredRows, ignored: Collection[str], numbers: Ints) -> None:
    """Reject rows whose values belong to another id. `known` has the row that each id names."""
    if (both := matcher_of(known, rows, ignored)) is None:
        return
    matcher, names = both
    fits = matcher.agreement(names, np.arange(len(rows))).sum(axis=1)
    others = matcher.by_values(names)
    if (is_swapped := (others >= 0) & (matcher.agreement(names, others).sum(axis=1) > fits)).any():
        raise InputError(
            f"Row {listed(f'{each:,}' for each in numbers[is_swapped])} has the id of one row and the "
            "values of another, which happens when only some columns are sorted. Fix the file. If each "
            "label still belongs to its id, you can keep just those two columns. Nothing was added."
        )


def by_values(pool: Pool, rows: StoredRows, held: StoredRows | None, among: Ints) -> Ints:
    """Match rows one to one by their values. Equal rows are matched in the order of `among`."""
    if among.size and len(rows) and (both := compared(pool.rows(among, held), rows, pool)) is not None:
        matches = both[0].by_values(both[1])
        return np.where(matches == NO_MATCH, OUTSIDE, among[matches])
    return np.full(len(rows), OUTSIDE)
