"""Corrects labels, and writes the files of rows to check and to train on."""

import re
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
import polars as pl

from dataworth.campaign.books import Books
from dataworth.campaign.deliveries import GivenRows, budget_warnings
from dataworth.campaign.pool.files import check_file_to_label
from dataworth.campaign.pool.finding import (
    by_order_id,
    by_pool_id,
    check_unswapped,
    checksums,
    matcher_of,
    order_ids_in,
)
from dataworth.campaign.pool.labels import labels_like
from dataworth.campaign.pool.receive import as_positions, one_label_each, pool_of, unknown_ids
from dataworth.campaign.records import OUTSIDE, Correction, Entry
from dataworth.campaign.rows.layout import dropped_columns, find_new_classes, is_regression, named_columns
from dataworth.campaign.rows.matching import RowMatcher
from dataworth.campaign.rows.owned import held_rows
from dataworth.campaign.rows.repeats import id_is_confirmed, may_be_id
from dataworth.campaign.rows.store import (
    StoredRows,
    as_rows,
    has_label,
    is_filled,
    one_target,
    with_leading_zeros,
)
from dataworth.model.checks import Ints
from dataworth.model.errors import InputError
from dataworth.model.notice import Notice
from dataworth.model.wording import bill, listed
from dataworth.readers.table import zero_padded_cells
from dataworth.storage.export import export_frame, unescaped
from dataworth.storage.order_ids import ORDER_ID, ROW_ID

PRESENT_LABEL = "dataworth_present_label"
_ID = re.compile(r"row([0-9]{1,9})-([0-9a-f]{6})")
_NOTHING_CHANGED = "Nothing was changed."


def correction_of_rows(books: Books, given: GivenRows, paid: float) -> tuple[Correction, list[Entry]]:
    """The correction, and its entries. A row with no label was not checked."""
    held = held_rows(books)
    rows = as_rows(given.X, given.y, target=held.target)
    rows = replace(
        rows, frame=rows.frame.with_columns(labels_like(held.frame[held.target], rows.frame[rows.target]))
    )
    numbers = np.flatnonzero(has_label(rows)) + 1
    positions = _find(books, held, rows := rows.where(has_label(rows)), numbers) if numbers.size else numbers
    # Only a file to check proves that unchanged labels were checked. Another table may be all the data.
    return _correction(
        books, held, positions, rows.frame[rows.target], paid, all_checked=ROW_ID in rows.frame.columns
    )


def correction_of_labels(
    books: Books, labels: Any, rows: Any, pool_rows: Any, paid: float
) -> tuple[Correction, list[Entry]]:
    held = held_rows(books)
    if pool_rows is None:
        positions = as_positions("rows", rows, len(held))
    elif not books.pool.parts:
        raise InputError("pool_rows are positions in a pool, and this campaign has none. Give rows instead.")
    else:
        given = as_positions("pool_rows", pool_rows, books.pool.size)
        if (is_unmatched := (positions := _owned_positions(books, given)) == OUTSIDE).any():
            raise InputError(
                f"The pool's row {listed(given[is_unmatched])} has no label yet. Add it with tell(). "
                f"{_NOTHING_CHANGED}"
            )
    spelt = labels_like(held.frame[held.target], one_target("labels", labels, positions.size))
    return _correction(books, held, positions, spelt, paid, all_checked=True)


def check_file_to_check(books: Books, path: str | PathLike[str]) -> None:
    held = held_rows(books)

    def kept_labels(ids: pl.Series) -> list[pl.Series]:
        found = _by_row_id(held, ids)
        is_kept = np.isin(found, books.checked_rows)
        return [held.frame[held.target].gather(found.clip(0)).scatter(np.flatnonzero(~is_kept), None)]

    _check_is_table(held)
    check_file_to_label(path, held.target, kept_labels, id_column=ROW_ID)


def write_file_to_check(books: Books, path: str | PathLike[str], rows: Any) -> None:
    """The column of labels is empty, so that a row which nobody looked at does not count as checked."""
    check_file_to_check(books, path)
    held = held_rows(books)
    frame = held.frame[positions := as_positions("rows", rows, len(held))]
    ids = [
        f"row{at + 1}-{checksum:06x}"
        for at, checksum in zip(positions, checksums(frame, held.target), strict=True)
    ]
    added = pl.col(held.target).alias(PRESENT_LABEL), pl.Series(ROW_ID, ids)
    written = _as_written(books, held, positions)
    export_frame(written.with_columns(pl.lit(None, pl.String).alias(held.target), *added), path)


def write_rows(books: Books, path: str | PathLike[str]) -> None:
    _check_is_table(held := held_rows(books))
    export_frame(_as_written(books, held, np.arange(len(held))), path)


def _as_written(books: Books, held: StoredRows, positions: Ints) -> pl.DataFrame:
    """These rows, with the leading zeros that their integers had in the user's files."""
    sources = [each.zero_padded for each in books.deliveries]
    if (pool_rows := np.setdiff1d(books.origins[positions], OUTSIDE)).size:
        sources.append(zero_padded_cells(pool_of(books).written(pool_rows), held.frame))
    padded = {name: [cell for each in sources for cell in each.get(name, ())] for name in held.frame.columns}
    return with_leading_zeros(held.frame[positions], {name: cells for name, cells in padded.items() if cells})


def _check_is_table(held: StoredRows) -> None:
    if not held.is_table:
        raise InputError(
            "This campaign's rows are not a table with named columns, so there is no file to write. Take "
            "them from Campaign.data() in Python."
        )


def _correction(
    books: Books, held: StoredRows, positions: Ints, labels: pl.Series, paid: float, *, all_checked: bool
) -> tuple[Correction, list[Entry]]:
    is_labelled = is_filled(labels)
    if not is_labelled.any():
        raise InputError(f"None of these rows has a label. Fill in the right ones first. {_NOTHING_CHANGED}")
    places = one_label_each(positions, labels)
    positions, labels = positions[places := places[is_labelled[places]]], labels[places]
    before = held.frame[held.target].gather(positions)
    if is_regression(held):
        # A target that was only rounded has not changed.
        matcher = RowMatcher(before.to_frame("y"), labels.to_frame("y"))
        is_new = ~matcher.agreement(["y"], np.arange(places.size))[:, 0]
    else:
        is_new = np.array([old != new for old, new in zip(before, labels, strict=True)])
    after = [new if differs else old for old, new, differs in zip(before, labels, is_new, strict=True)]
    is_new |= all_checked & ~np.isin(positions, books.checked_rows)
    if not is_new.any():
        unpaid = f", and the {bill(paid, books.currency)} paid was not counted" if paid else ""
        notice = Notice(
            "repeated-correction", f"The campaign already has these labels. Nothing changed{unpaid}."
        )
        return Correction(number=None, paid=0.0, warnings=(notice,)), []
    with_new = replace(
        held,
        frame=pl.concat([before.to_frame(held.target), labels.to_frame(held.target)], how="vertical_relaxed"),
    )
    correction = Correction(
        number=len(books.corrections) + 1,
        positions=positions[is_new],
        before=tuple(before.filter(is_new)),
        after=tuple(label for label, kept in zip(after, is_new, strict=True) if kept),
        paid=paid,
        currency=books.currency,
        warnings=(*find_new_classes(held, with_new, "correction"), *budget_warnings(books, paid)),
    )
    return correction, [correction]


def _find(books: Books, held: StoredRows, rows: StoredRows, numbers: Ints) -> Ints:
    """The position in the data of each row, by any id that it has, or else by its values."""
    options, columns = books.setup.measuring, rows.frame.columns
    dropped = dropped_columns(held, options)
    ids = [
        name
        for name in held.frame.columns
        if name != held.target and may_be_id(held.frame[name], is_dropped=name in dropped)
    ]
    both = matcher_of(held, rows, named_columns(held, options))
    for name in (ROW_ID, ORDER_ID, books.setup.pool_id):
        if name in columns and (name == ROW_ID or (books.pool.parts and name not in ids)):
            found = _by_known_id(books, held, rows, name)
            if (is_unmatched := found == OUTSIDE).any():
                raise unknown_ids(rows.frame[name].filter(is_unmatched), "This campaign has no labelled row")
            check_unswapped(held.at(found), rows, named_columns(held, options), numbers)
            return found
    features = [name for name in (both[1] if both else []) if name not in ids]
    for name in (each for each in ids if each in columns):
        shared = matcher_of(held, rows, set(columns) - {name, *features})
        if shared is not None and name in shared[1]:
            found = shared[0].by_id(name)
            if not features or id_is_confirmed(shared[0], found, features):
                return _all_found(found, numbers)
    lacking = set(held.frame.columns) - {held.target, *named_columns(held, options), *ids, *features}
    if both is None or lacking or not features:
        raise InputError(
            "These rows cannot be matched with the campaign's rows. Give them a column of ids, or all the "
            f"features in the same form as before. {_NOTHING_CHANGED}"
        )
    return _by_values(held, rows, features, numbers)


def _by_known_id(books: Books, held: StoredRows, rows: StoredRows, column: str) -> Ints:
    if column == ROW_ID:
        return _by_row_id(held, rows.frame[ROW_ID])
    pool = pool_of(books)
    if column == ORDER_ID:
        return _owned_positions(books, by_order_id(pool, order_ids_in(rows), pool.parts[0].target))
    return _owned_positions(books, by_pool_id(pool, rows, books.origins[books.origins != OUTSIDE]))


def _by_row_id(held: StoredRows, ids: pl.Series) -> Ints:
    matches = (_ID.fullmatch(str(each).strip().lower()) for each in ids)
    found, sums = np.array(
        [(int(each[1]) - 1, int(each[2], 16)) if each else (OUTSIDE, 0) for each in matches]
    ).T
    is_there = (found < len(held)) & (
        checksums(held.frame[found.clip(0, len(held) - 1)], held.target) == sums
    )
    return np.where(is_there, found, OUTSIDE)


def _by_values(held: StoredRows, rows: StoredRows, features: list[str], numbers: Ints) -> Ints:
    """Of equal rows, those that keep their label are matched first."""
    labels = rows.frame[rows.target].alias(held.target)
    matcher = RowMatcher(
        unescaped(held.frame[[*features, held.target]]), unescaped(rows.frame[features].with_columns(labels))
    )
    found = _all_found(
        matcher.by_values(features, after=matcher.by_values([*features, held.target])), numbers
    )
    value_ids, known = matcher.value_ids(features)[0], held.frame[held.target].to_list()
    # A row with the same features that is not in the file may be the row that was meant.
    left_out = {
        (value_ids[at], known[at])
        for at in np.setdiff1d(np.flatnonzero(np.isin(value_ids, value_ids[found])), found)
    }
    others: dict[int, set[object]] = {}
    for value_id, label in left_out:
        others.setdefault(value_id, set()).add(label)
    if unclear := [
        number
        for number, at, label in zip(numbers, found, labels, strict=True)
        if others.get(value_ids[at], {label}) != {label}
    ]:
        raise InputError(
            f"Row {listed(unclear)} has the same features as several rows of the campaign. Give all its "
            f"copies, or a column of ids. {_NOTHING_CHANGED}"
        )
    return found


def _all_found(found: Ints, numbers: Ints) -> Ints:
    if (found < 0).any():
        raise InputError(
            f"Row {listed(numbers[found < 0])} is not among the campaign's labelled rows. Leave it out, or "
            f"add it as a delivery if it is new. {_NOTHING_CHANGED}"
        )
    return found


def _owned_positions(books: Books, pool_rows: Ints) -> Ints:
    places = {origin: place for place, origin in enumerate(books.origins.tolist()) if origin != OUTSIDE}
    return np.array([places.get(each, OUTSIDE) for each in pool_rows.tolist()], np.int64)
