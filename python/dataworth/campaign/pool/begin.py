"""Adds rows to a pool, leaving out those that are already labelled or already in it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from scipy.stats import binom

from dataworth.campaign.books import Books
from dataworth.campaign.deliveries import GivenPool, GivenRows
from dataworth.campaign.pool.finding import by_order_id, by_pool_id, by_values, compared, order_ids_in
from dataworth.campaign.pool.labels import labels_like
from dataworth.campaign.pool.store import Pool
from dataworth.campaign.records import OUTSIDE, PoolPart
from dataworth.campaign.rows.layout import needed_columns
from dataworth.campaign.rows.owned import owned_rows_or_none
from dataworth.campaign.rows.receive import stored_rows
from dataworth.campaign.rows.repeats import SIGNIFICANCE, duplicate_share
from dataworth.campaign.rows.store import LABEL, StoredRows, has_label
from dataworth.measuring.data.dataset import column_or_values, is_blank
from dataworth.measuring.data.frames import as_features, is_frame, joined_frames, one_per_row, take_rows
from dataworth.measuring.data.targets import as_targets
from dataworth.model.checks import Ints
from dataworth.model.errors import Argument, InputError, unknown_name
from dataworth.model.notice import Notice
from dataworth.model.wording import counted, listed
from dataworth.readers.log import quoted
from dataworth.storage.order_ids import ORDER_ID, parse_order_ids

# If more of the labelled rows than this are in the pool, the pool is simply a file of all the rows.
_MOST_BOUGHT_SHARE = 0.95


@dataclass(frozen=True)
class InitialData:
    """The labelled rows, if there are any, with the round of each; and the pool."""

    rows: StoredRows | None
    chosen: Ints
    part: PoolPart
    warnings: tuple[Notice, ...]


def has_unlabelled_rows(given: GivenRows) -> bool:
    return bool(is_blank(_column(given, "y", given.y)).any())


def begin_with_pool(
    given: GivenRows | None, pool: GivenPool, options: Mapping[str, Any], id_column: str | None
) -> InitialData:
    """Split the input into labelled rows and a pool, which excludes the rows that are already labelled."""
    rows, chosen, is_owned = None, np.empty(0, np.int64), np.zeros(0, dtype=bool)
    if given is not None:
        is_owned = ~is_blank(_column(given, "y", given.y))
        if is_frame(given.X) and ORDER_ID in given.X.columns:
            is_owned |= parse_order_ids(given.X[ORDER_ID]).positions >= 0
        if is_owned.any():
            rows, chosen = stored_rows(_only(given, is_owned), None, options)
    if pool.is_the_data and is_owned.all():
        raise InputError("Every row has a label, so there is none to choose. Give a ", Argument("pool"), ".")
    target = given.y if given is not None and isinstance(given.y, str) else LABEL
    excluded = np.flatnonzero(is_owned if pool.is_the_data else [])
    part = _checked_part(pool, target, excluded, rows, options, id_column)
    warnings = list(pool.warnings)
    if rows is not None:
        has_ids = ORDER_ID in rows.frame.columns or id_column in rows.frame.columns
        if has_ids or pool.written is not None:
            rows, chosen, part, found = _without_overlap(rows, chosen, Pool([part], options, id_column))
            warnings += found
        if not pool.is_the_data and (unlabelled := int(np.sum(~is_owned))):
            warnings.append(
                Notice("unlabelled-rows", f"Left out {counted(unlabelled, 'rows')} with no label.")
            )
    return InitialData(rows if rows is not None and len(rows) else None, chosen, part, tuple(warnings))


def further_part(books: Books, pool: GivenPool, *, all_new: bool) -> PoolPart:
    """More rows for a campaign's pool. Those that it has already are excluded."""
    if books.owned and not books.row_files:
        raise InputError(
            "This campaign began with errors measured elsewhere, so it has no model to choose rows with. "
            "Start a new campaign from the labelled rows."
        )
    options, id_column = books.setup.measuring, books.setup.pool_id
    held = owned_rows_or_none(books)
    earlier = Pool(books.pool.parts, options, id_column)
    like = held or (earlier.rows(np.zeros(1, np.int64), None) if earlier.parts else None)
    part = _checked_part(
        pool, like.target if like else LABEL, np.empty(0, np.int64), like, options, id_column
    )
    new, everything = Pool([part], options, id_column), np.arange(part.size)
    is_known = np.zeros(part.size, dtype=bool)
    if id_column is not None and earlier.parts:
        is_known = _has_known_id(earlier, new, like)
    elif earlier.parts and not all_new:
        is_known = by_values(earlier, new.rows(everything, like), like, np.arange(earlier.size)) != OUTSIDE
    if held is not None and (id_column in held.frame.columns or not all_new):
        # Rows that came from the pool have been compared above.
        outside = held.where(books.origins == OUTSIDE)
        found = _find(new, outside, held, everything[~is_known])
        is_known[found[found != OUTSIDE]] = True
    return replace(part, excluded=np.flatnonzero(is_known))


def _checked_part(
    given: GivenPool,
    target: str,
    excluded: Ints,
    held: StoredRows | None,
    options: Mapping[str, Any],
    id_column: str | None,
) -> PoolPart:
    features = as_features("The pool", given.features)
    part = PoolPart(
        size=features.shape[0], excluded=excluded, target=target, features=features, written=given.written
    )
    pool, columns = Pool([part], options, id_column), list(features.columns) if is_frame(features) else []
    for name in needed_columns(options):
        if name not in columns:
            raise InputError(f"The pool lacks the column {quoted(name)}, which every row needs. Add it.")
    if id_column is not None:
        if id_column not in columns:
            raise unknown_name("column of the pool", id_column, map(str, columns))
        _check_ids(pool.ids().alias(id_column), excluded)
    if held is not None:
        held = replace(held, frame=held.frame.drop(ORDER_ID, strict=False))
    pool.rows(np.arange(0, part.size, part.size // 1000 + 1), held)
    return part


def _check_ids(ids: pl.Series, excluded: Ints) -> None:
    numbers = np.setdiff1d(np.arange(len(ids)), excluded, assume_unique=True)
    ids = ids[numbers].replace("", None)
    if ids.has_nulls():
        rows = listed(f"{each + 1:,}" for each in numbers[ids.is_null().to_numpy()][:100])
        raise InputError(f"The pool has no {quoted(ids.name)} in row {rows}. Give every row an id.")
    if ids.n_unique() < len(ids):
        repeats = ids.filter(ids.is_duplicated()).unique(maintain_order=True)
        raise InputError(
            f"In the pool, the {quoted(ids.name)} {listed(map(quoted, repeats))} occurs more than once. Give "
            "each row an id of its own, or remove the repeats."
        )


def _has_known_id(earlier: Pool, new: Pool, like: StoredRows | None) -> Any:
    ids = new.ids().alias(str(new.id_column))
    found = by_pool_id(earlier, StoredRows(ids.to_frame(), LABEL, "polars"), np.arange(earlier.size))
    places = np.flatnonzero(found != OUTSIDE)
    if places.size and (both := compared(earlier.rows(found[places], like), new.rows(places, like), new)):
        differs = ~both[0].agreement(both[1], np.arange(places.size)).all(axis=1)
        if differs.any():
            raise InputError(
                f"The pool already has the {quoted(ids.name)} {listed(map(quoted, ids[places[differs]]))}, "
                "for a row with other values. Give each row an id of its own. Nothing was added."
            )
    return found != OUTSIDE


def _find(pool: Pool, rows: StoredRows, held: StoredRows, among: Ints) -> Ints:
    has_ids = pool.id_column in rows.frame.columns
    return by_pool_id(pool, rows, among) if has_ids else by_values(pool, rows, held, among)


def _without_overlap(
    rows: StoredRows, chosen: Ints, pool: Pool
) -> tuple[StoredRows, Ints, PoolPart, list[Notice]]:
    """Exclude the labelled rows from the pool. They may include files to label that the user appended."""
    [part], ids = pool.parts, order_ids_in(rows)
    was_ordered, found = ids.positions >= 0, by_order_id(pool, ids, rows.target)
    rows = replace(rows, frame=rows.frame.drop(ORDER_ID, strict=False))
    if (rest := found == OUTSIDE).any():
        among = np.setdiff1d(np.arange(pool.size), np.append(part.excluded, found))
        found[rest] = _find(pool, rows.where(rest), rows, among)
    if was_ordered.any():
        rows = _restored(rows, pool, found, was_ordered)
    is_kept, warnings = has_label(rows) & _is_last_label(rows, np.where(was_ordered, found, OUTSIDE)), []
    unmarked = is_kept & ~was_ordered & (chosen == 0)
    if (suspects := unmarked & (found != OUTSIDE)).any() and _were_bought(
        pool, rows, suspects.sum(), unmarked.sum()
    ):
        chosen = np.where(suspects, chosen.max() + 1, chosen)
        message = (
            f"{suspects.sum():,} of the labelled rows are also in the pool, and have no {ORDER_ID}. They "
            "are treated as chosen from it, all in one round. Keep that column when you add a labelled "
            "file to the data, since it says how each row was picked."
        )
        warnings.append(Notice("rows-from-pool", message))
    part = replace(part, excluded=np.union1d(part.excluded, found[found != OUTSIDE]))
    return rows.where(is_kept), chosen[is_kept], part, warnings


def _restored(rows: StoredRows, pool: Pool, found: Ints, was_ordered: Any) -> StoredRows:
    """Restore the features and the spelling of labels in ordered rows, which a spreadsheet may change."""
    labels = rows.frame[rows.target]
    if labels.dtype == pl.String and (known := labels.filter(~was_ordered)).count():
        labels = labels.clone().scatter(
            np.flatnonzero(was_ordered), labels_like(known, labels.filter(was_ordered))
        )
    if not (is_restored := was_ordered & (found != OUTSIDE)).any():
        return replace(rows, frame=rows.frame.with_columns(labels))
    both = joined_frames([rows.frame.filter(~is_restored), pool.rows(found[is_restored], rows).frame])
    return replace(rows, frame=both[np.argsort(np.argsort(is_restored, kind="stable"))].with_columns(labels))


def _is_last_label(rows: StoredRows, positions: Ints) -> Any:
    """Mark the last label of each row. A file may have been appended again with corrections."""
    frame = pl.DataFrame({"position": positions, "has_label": has_label(rows)})
    return frame.select(pl.struct(pl.all()).is_last_distinct()).to_series().to_numpy() | (
        positions == OUTSIDE
    )


def _were_bought(pool: Pool, held: StoredRows, in_pool: int, labelled: int) -> bool:
    """Whether more labelled rows are in the pool than its own share of equal rows explains."""
    if in_pool > _MOST_BOUGHT_SHARE * labelled:
        return False
    chance = 1 / labelled
    if pool.id_column not in held.frame.columns:
        among = np.setdiff1d(np.arange(pool.size), pool.parts[0].excluded)
        if both := compared(pool.rows(among, held), held, pool):
            chance = max(chance, duplicate_share(both[0].value_ids(both[1])[0]))
    return bool(binom.sf(in_pool - 1, labelled, chance) < SIGNIFICANCE)


def _column(given: GivenRows, name: str, value: Any) -> Any:
    if value is None:
        raise InputError("The rows have no labels. Give y: the labels, or the name of their column.")
    features = as_features("X", given.X)
    read = as_targets if name == "y" else one_per_row
    return read(name, column_or_values(features, value), features.shape[0])


def _only(given: GivenRows, is_kept: Any) -> GivenRows:
    if is_kept.all():
        return given
    y, chosen = (
        value if isinstance(value, str | bool | None) else _column(given, name, value)[is_kept]
        for name, value in (("y", given.y), ("chosen", given.chosen))
    )
    return GivenRows(take_rows(as_features("X", given.X), np.flatnonzero(is_kept)), y, chosen=chosen)
