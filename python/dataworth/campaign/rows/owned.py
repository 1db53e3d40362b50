"""The labelled rows that a campaign owns, read from its ledger."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from dataworth.campaign.books import Books
from dataworth.campaign.records import Correction
from dataworth.campaign.rows.layout import (
    named_columns,
)
from dataworth.campaign.rows.store import (
    StoredRows,
    damaged_rows,
    read_rows,
)
from dataworth.model.checks import Ints
from dataworth.model.errors import InputError, unknown_name


def owned_rows(books: Books) -> StoredRows:
    """All the labelled rows, in the order of delivery and with every correction applied."""
    rows, options = read_rows(books.row_files), books.setup.measuring
    check_named_columns(rows, options)
    if (count := count_examples(None, rows, options)) != books.owned:
        raise damaged_rows(f"they hold {count:,} examples, and the accounts say {books.owned:,}")
    for each in books.deliveries:
        if {each.pool_rows.size, each.chosen.size} - {0, each.row_count}:
            raise damaged_rows(f"delivery {each.number} does not say of each row where it came from")
    return _corrected(rows, books.corrections) if books.corrections else rows


def owned_rows_or_none(books: Books) -> StoredRows | None:
    return owned_rows(books) if books.row_files else None


def held_rows(books: Books) -> StoredRows:
    """`owned_rows`, with an error for a campaign that stores no rows."""
    if not books.row_files:
        raise InputError(
            "This campaign holds no labelled rows. If its errors are measured elsewhere, correct the labels "
            "there, measure again, and add that curve."
        )
    return owned_rows(books)


def owned_rounds(books: Books) -> Ints | None:
    """For each owned row, 0 or the round that chose it. The parts of one order share their rounds."""
    if not any(each.chosen.any() for each in books.deliveries):
        return None
    rounds, latest = [], 0
    starts: dict[int | None, int] = {}
    for delivery in books.deliveries:
        if delivery.rows is not None:
            own = delivery.chosen if delivery.chosen.size else np.zeros(delivery.row_count, np.int64)
            start = latest if delivery.order is None else starts.setdefault(delivery.order, latest)
            rounds.append(np.where(own > 0, start + own, 0))
            latest = max(latest, int(rounds[-1].max()))
    return np.concatenate(rounds)


def count_examples(held: StoredRows | None, rows: StoredRows, options: dict[str, Any]) -> int:
    if options.get("unit") != "groups" or not options.get("groups"):
        return len(rows)
    groups: pl.Series = rows.frame[options["groups"]]
    known = set() if held is None else set(held.frame[options["groups"]])
    # A row with no group counts as a group of its own.
    return len(set(groups.drop_nulls()) - known) + groups.null_count()


def check_named_columns(rows: StoredRows, options: dict[str, Any]) -> None:
    for name in named_columns(rows, options):
        if name not in rows.frame.columns:
            raise unknown_name("column", name, rows.frame.columns)


def _corrected(rows: StoredRows, corrections: Sequence[Correction]) -> StoredRows:
    labels = rows.frame[rows.target].to_list()
    try:
        for correction in corrections:
            for position, label in zip(correction.positions, correction.after, strict=True):
                labels[position] = label
        kind = rows.frame.schema[rows.target]
        # A whole-numbered target may have been corrected to a fraction.
        is_float = kind.is_integer() and any(isinstance(each, float) for each in labels)
        column = pl.Series(rows.target, labels, pl.Float64 if is_float else kind)
    except (IndexError, TypeError, ValueError, OverflowError, pl.exceptions.PolarsError):
        raise damaged_rows("a correction does not fit them") from None
    return replace(rows, frame=rows.frame.with_columns(column))
