"""New rows: checked against those in hand, and then measured together with them."""

from dataclasses import replace
from typing import Any, cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dataworth.api.learner_specs import named_learners
from dataworth.api.measure import make_request
from dataworth.campaign.books import Books
from dataworth.campaign.deliveries import Arrival, GivenRows, repeated
from dataworth.campaign.records import Measurement
from dataworth.campaign.rows.layout import find_new_classes, in_layout_of, is_regression
from dataworth.campaign.rows.repeats import find_repeats
from dataworth.campaign.rows.shift import find_shift
from dataworth.campaign.rows.store import StoredRows, as_rows, count_rows, damaged_rows, read_rows
from dataworth.campaign.setup import COLUMN_OPTIONS
from dataworth.measuring.data.frames import unused_columns
from dataworth.measuring.learners import AUTO
from dataworth.measuring.measure import measure_curves
from dataworth.measuring.options import MeasureOptions, RunOptions
from dataworth.measuring.request import as_names
from dataworth.model.checks import Ints
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError, unknown_name
from dataworth.model.notice import Notice
from dataworth.model.wording import counted, listed
from dataworth.pools.evidence import PoolEvidence


def row_arrival(books: Books, given: GivenRows, *, all_new: bool) -> Arrival:
    """Check new rows against those in hand. Rows that came before, or have no label, are left out."""
    files, options = books.row_files, books.setup.measuring
    if books.owned and not files:
        raise InputError(
            "This campaign began with errors measured elsewhere, so it has no rows to add these to. Measure "
            "them together with the earlier ones, and add that curve."
        )
    held = _rows_in_hand(books) if files else None
    rows = as_rows(given.X, given.y, target=held.target if held else None)
    if held is None:
        _check_named_columns(rows, options)
    rows = rows if held is None else _in_layout(held, rows, options)
    has_label, unlabelled = _find_labelled(rows)
    rows, warnings = rows.where(has_label), [*given.warnings, *unlabelled]
    if held is not None and not all_new:
        same, relabelled = find_repeats(
            held, rows, list(map(count_rows, files)), dropped=_dropped(held, options)
        )
        if same.all():
            nothing = repeated("These rows were added before.")
            return replace(nothing, warnings=(*given.warnings, *nothing.warnings))
        if same.any():
            message = f"Left out {same.sum():,} of its {len(rows):,} rows, which were added before."
            warnings.append(Notice("repeated-rows", message))
        is_new = ~(same | relabelled)
        if relabelled.any():
            warnings.append(
                _corrected_labels(np.flatnonzero(has_label)[relabelled], has_new=bool(is_new.any()))
            )
        rows = rows.where(is_new)
    if held is not None:
        warnings += find_new_classes(held, rows)
        warnings += find_shift(
            held, rows, ignored=_named_columns(held, options), groups=options.get("groups")
        )
    return Arrival(
        examples=_count_examples(held, rows, options), warnings=tuple(warnings), rows=rows.to_parquet()
    )


def measure_rows(books: Books, learner: Any, run_options: RunOptions) -> Measurement:
    rows, options = measuring_inputs(books, run_options)
    request = make_request("measure", *rows.as_given(), options)
    # A learner that the user chose is compared with others once. One that `auto` chose may be outgrown.
    tries_rivals = not books.measurements or books.setup.learner == AUTO.name
    [curve] = measure_curves(named_learners([learner]), request, tries_rivals=tries_rivals)
    return measurement_of(books, curve)


def measuring_inputs(books: Books, run_options: RunOptions) -> tuple[StoredRows, MeasureOptions]:
    """All the rows in hand, and the options to measure them with."""
    rows, setup = _rows_in_hand(books), books.setup
    options: dict[str, Any] = {**setup.measuring, **run_options}
    if setup.rows is not None:
        options["test"] = _in_layout(rows, read_rows([setup.rows]), options).as_given()
    # Integer labels may look like classes at first and like regression targets later. Keep the metric.
    if books.curve and books.curve.metric == ("error" if is_regression(rows) else "mae"):
        options["metric"] = books.curve.metric
    options["chosen"] = _rounds(books)
    return rows, cast(MeasureOptions, options)


def measurement_of(books: Books, curve: Curve, evidence: PoolEvidence | None = None) -> Measurement:
    """The curve repeats the new deliveries' serious warnings, for the next plan."""
    serious, owned = [], 0
    for delivery in books.deliveries:
        if (owned := owned + delivery.examples) > books.measured_owned:
            serious += [each for each in delivery.warnings if each.serious]
    return Measurement(
        curve=curve.replace(warnings=(*curve.warnings, *serious)),
        owned=owned,
        elsewhere=False,
        evidence=evidence,
    )


def _rounds(books: Books) -> Ints | None:
    """For each row in hand, 0 or the round that chose it. The parts of one order share their rounds."""
    if not any(each.chosen.any() for each in books.deliveries):
        return None
    rounds, latest = [], 0
    starts: dict[int | None, int] = {}
    for delivery in books.deliveries:
        if delivery.rows is not None:
            own = delivery.chosen if delivery.chosen.size else np.zeros(count_rows(delivery.rows), np.int64)
            start = latest if delivery.order is None else starts.setdefault(delivery.order, latest)
            rounds.append(np.where(own > 0, start + own, 0))
            latest = max(latest, int(rounds[-1].max()))
    return np.concatenate(rounds)


def _rows_in_hand(books: Books) -> StoredRows:
    rows, options = read_rows(books.row_files), books.setup.measuring
    _check_named_columns(rows, options)
    if (count := _count_examples(None, rows, options)) != books.owned:
        raise damaged_rows(f"they hold {count:,} examples, and the accounts say {books.owned:,}")
    return rows


def _check_named_columns(rows: StoredRows, options: dict[str, Any]) -> None:
    for name in _named_columns(rows, options):
        if name not in rows.frame.columns:
            raise unknown_name("column", name, rows.frame.columns)


def _named_columns(rows: StoredRows, options: dict[str, Any]) -> list[str]:
    """The columns that are not features."""
    return [options[name] for name in COLUMN_OPTIONS if options.get(name)] + _dropped(rows, options)


def _dropped(rows: StoredRows, options: dict[str, Any]) -> list[str]:
    features, drop = as_names(options.get("features")), as_names(options.get("drop"))
    return unused_columns(rows.frame.drop(rows.target), features, drop)


def _in_layout(held: StoredRows, new: StoredRows, options: dict[str, Any]) -> StoredRows:
    """A nested field that is not a feature, such as drawn spans, may have other parts in each delivery."""
    needed, frame = {options.get(name) for name in COLUMN_OPTIONS}, new.frame
    parts = {name for name in _dropped(held, options) if "." in name and name not in needed}
    fields = tuple(f"{name.partition('.')[0]}." for name in parts)
    frame = frame.drop(
        name
        for name in frame.columns
        if name.startswith(fields) and name not in (new.target, *held.frame.columns)
    )
    frame = frame.with_columns(pl.lit(None).alias(name) for name in parts - set(frame.columns))
    return in_layout_of(held, replace(new, frame=frame))


def _corrected_labels(positions: NDArray[np.intp], *, has_new: bool) -> Notice:
    """Refuses a delivery that has nothing but earlier rows, since to accept it would change nothing."""
    cause = (
        f"The delivery gives another label to {counted(positions.size, 'rows')} that came before (row "
        f"{listed(f'{each + 1:,}' for each in positions)}), as a file of corrections does."
    )
    fix = (
        "To replace the labels of the latest delivery, withdraw it, and add it again with the corrections. "
        "If these are new examples, add them with --all-new (all_new=True in Python)."
    )
    if not has_new:
        raise InputError(f"{cause} Nothing was added or paid for, and the earlier labels stay. {fix}")
    message = f"{cause} Those rows were left out and not paid for, and their earlier labels stay."
    return Notice(
        "corrected-labels", f"{message} Keep the file, since the ledger does not hold them.", serious=True
    )


def _find_labelled(rows: StoredRows) -> tuple[NDArray[np.bool_], list[Notice]]:
    labels = rows.frame[rows.target]
    labels = labels.fill_nan(None) if labels.dtype.is_float() else labels
    has_label = (labels.cast(pl.String).fill_null("") != "").to_numpy()
    if has_label.all():
        return has_label, []
    if not has_label.any():
        raise InputError("None of these rows has a label. Check the target column. Nothing was added.")
    message = f"Left out {counted(int((~has_label).sum()), 'rows')} with no label."
    return has_label, [Notice("unlabelled-rows", message)]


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
