"""New rows: checked against those in hand, and then measured together with them."""

from dataclasses import replace
from typing import Any

import polars as pl

from dataworth.api.measure import measure
from dataworth.campaign.books import Books
from dataworth.campaign.deliveries import Arrival, GivenRows, repeated
from dataworth.campaign.records import Measurement
from dataworth.campaign.rows.matching import find_new_classes, in_layout_of, is_regression, sent_before
from dataworth.campaign.rows.shift import find_shift
from dataworth.campaign.rows.store import StoredRows, as_rows, count_rows, read_rows
from dataworth.campaign.setup import COLUMN_OPTIONS
from dataworth.measuring.options import RunOptions
from dataworth.model.errors import InputError, unknown_name
from dataworth.model.notice import Notice
from dataworth.model.wording import counted


def row_arrival(books: Books, given: GivenRows) -> Arrival:
    """Check new rows against those in hand. Rows that came before, or have no label, are left out."""
    files, options = books.row_files, books.setup.measuring
    if books.owned and not files:
        raise InputError(
            "This campaign began with errors measured elsewhere, so it has no rows to add these to. Measure "
            "them together with the earlier ones, and add that curve."
        )
    held = read_rows(files) if files else None
    rows = as_rows(given.X, given.y, target=held.target if held else None)
    for name in _named_columns(options):
        if held is None and name not in rows.frame.columns:
            raise unknown_name("column", name, rows.frame.columns)
    rows, unlabelled = _labelled(rows if held is None else in_layout_of(held, rows))
    warnings = [*given.warnings, *unlabelled]
    if held is not None:
        again = sent_before(held, rows, [count_rows(each) for each in files])
        if again.all():
            nothing = repeated("These rows were added before.")
            return replace(nothing, warnings=(*given.warnings, *nothing.warnings))
        if again.any():
            message = f"Left out {again.sum():,} of its {len(rows):,} rows, which were added before."
            warnings.append(Notice("repeated-rows", message))
            rows = rows.where(~again)
        warnings += find_new_classes(held, rows)
        warnings += find_shift(held, rows, ignored=_named_columns(options), groups=options.get("groups"))
    return Arrival(
        examples=_count_examples(held, rows, options), warnings=tuple(warnings), rows=rows.to_parquet()
    )


def measure_rows(books: Books, learner: Any, run_options: RunOptions) -> Measurement:
    """Measure all rows in hand. The curve repeats the new deliveries' serious warnings, for the next plan."""
    rows, setup = read_rows(books.row_files), books.setup
    options: dict[str, Any] = {**setup.measuring, **run_options}
    if setup.rows is not None:
        options["test"] = in_layout_of(rows, read_rows([setup.rows])).as_given()
    # Integer labels may look like classes at first and like regression targets later. Keep the metric.
    if books.curve and books.curve.metric == ("error" if is_regression(rows) else "mae"):
        options["metric"] = books.curve.metric
    curve = measure(learner, *rows.as_given(), **options)
    serious, owned = [], 0
    for delivery in books.deliveries:
        if (owned := owned + delivery.examples) > books.measured_owned:
            serious += [each for each in delivery.warnings if each.serious]
    return Measurement(
        curve=curve.replace(warnings=(*curve.warnings, *serious)), owned=owned, elsewhere=False
    )


def _named_columns(options: dict[str, Any]) -> list[str]:
    """The columns that are not features."""
    dropped = options.get("drop") or []
    named = [options[name] for name in COLUMN_OPTIONS if options.get(name)]
    return named + ([dropped] if isinstance(dropped, str) else list(dropped))


def _labelled(rows: StoredRows) -> tuple[StoredRows, list[Notice]]:
    labels = rows.frame[rows.target]
    labels = labels.fill_nan(None) if labels.dtype.is_float() else labels
    has_label = labels.cast(pl.String).fill_null("") != ""
    if has_label.all():
        return rows, []
    if not has_label.any():
        raise InputError("None of these rows has a label. Check the target column. Nothing was added.")
    message = f"Left out {counted(int((~has_label).sum()), 'rows')} with no label."
    return rows.where(has_label), [Notice("unlabelled-rows", message)]


def _count_examples(held: StoredRows | None, rows: StoredRows, options: dict[str, Any]) -> int:
    if options.get("unit") != "groups" or not options.get("groups"):
        return len(rows)
    groups: pl.Series = rows.frame[options["groups"]]
    known = set() if held is None else set(held.frame[options["groups"]])
    # A row with no group is one of its own.
    if not (count := len(set(groups.drop_nulls()) - known) + groups.null_count()):
        raise InputError(
            "This campaign buys groups, and these rows bring no new one. Add them together with the next "
            "delivery. Nothing was added."
        )
    return count
