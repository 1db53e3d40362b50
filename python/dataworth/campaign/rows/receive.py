"""New rows: checked against those owned, and then measured together with them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dataworth.api.learner_specs import named_learners
from dataworth.api.measure import make_request
from dataworth.campaign.books import Books
from dataworth.campaign.deliveries import Arrival, GivenRows, repeated
from dataworth.campaign.labels.scoring import scored_on_trusted_rows, with_next_supplier_last
from dataworth.campaign.records import Correction, Measurement, no_rows
from dataworth.campaign.rows.chosen import LOOKS_CHOSEN, find_choosing
from dataworth.campaign.rows.layout import (
    dropped_columns,
    find_new_classes,
    in_campaign_layout,
    is_regression,
    named_columns,
    text_columns,
)
from dataworth.campaign.rows.repeats import find_repeats
from dataworth.campaign.rows.shift import find_shift
from dataworth.campaign.rows.store import (
    StoredRows,
    as_rows,
    count_rows,
    damaged_rows,
    has_label,
    read_rows,
    with_leading_zeros,
)
from dataworth.measuring.data.dataset import rounds_of
from dataworth.measuring.data.frames import as_features, is_frame
from dataworth.measuring.experiment import Experiment, prepare_experiment
from dataworth.measuring.learners import AUTO
from dataworth.measuring.measure import measure_curves, run_experiment
from dataworth.measuring.options import MeasureOptions, RunOptions
from dataworth.model.checks import Bools, Ints
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError, unknown_name
from dataworth.model.notice import Notice
from dataworth.model.wording import counted, listed
from dataworth.pools.evidence import PoolEvidence
from dataworth.storage.order_ids import ORDER_ID

_RELABELLED = "corrected-labels"


def stored_rows(given: GivenRows, target: str | None, options: Mapping[str, Any]) -> tuple[StoredRows, Ints]:
    """The rows, and for each the round that chose it, or 0. A column that says so is taken out of them."""
    features, chosen = as_features("X", given.X), given.chosen
    if chosen is None and is_frame(features) and options.get("chosen") in list(features.columns):
        chosen = options["chosen"]
    rounds, rows = rounds_of(features, chosen), as_rows(features, given.y, target=target)
    marks = [
        name for name in (chosen, options.get("chosen")) if isinstance(name, str) and name != rows.target
    ]
    return replace(rows, frame=rows.frame.drop(marks, strict=False)), rounds


def ordinary_arrival(books: Books, given: GivenRows, learner: Any, *, all_new: bool) -> Arrival:
    if books.owned and not books.row_files:
        raise InputError(
            "This campaign began with errors measured elsewhere, so it has no rows to add these to. "
            "Measure the loss with the new and the earlier rows together, and add that curve."
        )
    first = read_rows(books.row_files[:1]) if books.row_files else None
    rows, chosen = stored_rows(given, None if first is None else first.target, books.setup.measuring)
    # A column of codes that was text before may hold only digits in this file.
    codes = {name: given.zero_padded[name] for name in text_columns(first) if name in given.zero_padded}
    rows = replace(rows, frame=with_leading_zeros(rows.frame, codes))
    # A delivery that is said to be random is not tested for having been chosen.
    learner = None if given.chosen is False else learner
    arrival = row_arrival(books, rows, chosen, learner, all_new=all_new)
    return replace(arrival, warnings=(*given.warnings, *arrival.warnings))


def row_arrival(books: Books, rows: StoredRows, chosen: Ints, learner: Any, *, all_new: bool) -> Arrival:
    """Check new rows against those owned. Rows that came before, or have no label, are left out.

    With a `learner`, they are also tested for having been chosen.
    """
    files, options = books.row_files, books.setup.measuring
    held = owned_rows_or_none(books)
    if held is None or ORDER_ID not in held.frame.columns:
        rows = replace(rows, frame=rows.frame.drop(ORDER_ID, strict=False))
    if held is None:
        _check_named_columns(rows, options)
    rows = rows if held is None else in_campaign_layout(held, rows, options)
    is_labelled, warnings = _find_labelled(rows)
    rows, chosen = rows.where(is_labelled), chosen[is_labelled]
    if held is not None and not all_new:
        sizes, dropped = list(map(count_rows, files)), dropped_columns(held, options)
        same, relabelled = find_repeats(held, rows, sizes, dropped=dropped)
        if books.corrections:
            # A file that was added before a correction still has the old labels.
            same = same | find_repeats(read_rows(files), rows, sizes, dropped=dropped).same
            relabelled = relabelled & ~same
        if same.all():
            return repeated("These rows were added before.")
        if same.any():
            message = f"Left out {same.sum():,} of its {len(rows):,} rows, which were added before."
            warnings.append(Notice("repeated-rows", message))
        is_new = ~(same | relabelled)
        if relabelled.any():
            warnings.append(
                corrected_labels(np.flatnonzero(is_labelled)[relabelled], has_new=bool(is_new.any()))
            )
        rows, chosen = rows.where(is_new), chosen[is_new]
    if held is not None:
        warnings += find_new_classes(held, rows)
        warnings += _differences(books, held, rows.where(chosen == 0), learner)
    if not (examples := count_examples(held, rows, options)):
        raise InputError(
            "This campaign buys groups, and these rows contain no new group. Add them together with the "
            "next delivery. Nothing was added."
        )
    return Arrival(
        examples=examples,
        warnings=tuple(warnings),
        rows=rows.to_parquet(),
        chosen=chosen if chosen.any() else no_rows(),
    )


def _differences(books: Books, held: StoredRows, new: StoredRows, learner: Any) -> list[Notice]:
    """Chosen rows are meant to differ, so only random rows are compared."""
    options, rounds = books.setup.measuring, _rounds(books)
    if learner is not None:
        names = (
            "features",
            "drop",
            "sample_weight",
            "groups",
            "time",
            "fp_cost",
            "fn_cost",
            "cost_matrix",
            "positive",
        )
        own = cast(MeasureOptions, {name: options[name] for name in names if name in options})
        if choosing := find_choosing(held, rounds, new, learner, own):
            return choosing
    at_random = held if rounds is None else held.where(rounds == 0)
    return find_shift(at_random, new, ignored=named_columns(held, options), groups=options.get("groups"))


def measure_rows(books: Books, learner: Any, run_options: RunOptions) -> Measurement:
    rows, options = measuring_inputs(books, run_options)
    request = make_request("measure", *rows.as_given(), options)
    # A learner that the user chose is compared with others once. One that `auto` chose may be outgrown.
    tries_rivals = not books.measurements or books.setup.learner == AUTO.name
    if books.untrusted_suppliers:
        experiment = with_next_supplier_last(books, prepare_experiment(named_learners([learner]), request))
        [curve] = run_experiment(scored_on_trusted_rows(books, experiment)[0])
    else:
        [curve] = measure_curves(named_learners([learner]), request, tries_rivals=tries_rivals)
    return measurement_of(books, curve)


def experiment_on_rows(books: Books, learner: Any, run_options: RunOptions) -> Experiment:
    rows, options = measuring_inputs(books, run_options)
    return prepare_experiment(named_learners([learner]), make_request("measure", *rows.as_given(), options))


def measuring_inputs(books: Books, run_options: RunOptions) -> tuple[StoredRows, MeasureOptions]:
    """All the rows owned, and the options to measure them with."""
    rows, setup = owned_rows(books), books.setup
    options: dict[str, Any] = {**setup.measuring, **run_options}
    if setup.rows is not None:
        options["test"] = in_campaign_layout(rows, read_rows([setup.rows]), options).as_given()
    # Integer labels may look like classes at first and like regression targets later. Keep the metric.
    if books.curve and books.curve.metric == ("error" if is_regression(rows) else "mae"):
        options["metric"] = books.curve.metric
    options["chosen"] = _rounds(books)
    return rows, cast(MeasureOptions, options)


def measurement_of(books: Books, curve: Curve, evidence: PoolEvidence | None = None) -> Measurement:
    """The curve repeats the new deliveries' serious warnings, for the next plan."""
    serious, owned = [], 0
    # The same rows may be measured again before any order, as when the supplier changes.
    before = max((each.owned for each in books.measurements if each.owned < books.owned), default=0)
    for delivery in books.deliveries:
        is_new = (owned := owned + delivery.examples) > before
        # Rows that were chosen, and not marked so, raise every later measurement too.
        lasting = [each for each in delivery.warnings if is_new or each.code == LOOKS_CHOSEN]
        is_corrected = any(each.changed and each.at > delivery.at for each in books.corrections)
        serious += [
            each for each in lasting if each.serious and not (is_corrected and each.code == _RELABELLED)
        ]
    return Measurement(
        curve=curve.replace(warnings=(*curve.warnings, *serious)),
        owned=owned,
        elsewhere=False,
        evidence=evidence,
    )


def _rounds(books: Books) -> Ints | None:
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


def owned_rows_or_none(books: Books) -> StoredRows | None:
    return owned_rows(books) if books.row_files else None


def owned_rows(books: Books) -> StoredRows:
    rows, options = read_rows(books.row_files), books.setup.measuring
    _check_named_columns(rows, options)
    if (count := count_examples(None, rows, options)) != books.owned:
        raise damaged_rows(f"they hold {count:,} examples, and the accounts say {books.owned:,}")
    for each in books.deliveries:
        if {each.pool_rows.size, each.chosen.size} - {0, each.row_count}:
            raise damaged_rows(f"delivery {each.number} does not say of each row where it came from")
    return _corrected(rows, books.corrections) if books.corrections else rows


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


def _check_named_columns(rows: StoredRows, options: dict[str, Any]) -> None:
    for name in named_columns(rows, options):
        if name not in rows.frame.columns:
            raise unknown_name("column", name, rows.frame.columns)


def corrected_labels(positions: NDArray[np.intp], *, has_new: bool) -> Notice:
    """Rejects a delivery that has nothing but earlier rows, since to accept it would change nothing."""
    cause = (
        f"The delivery gives another label to {counted(positions.size, 'rows')} that the campaign already "
        f"has (row {listed(f'{each + 1:,}' for each in positions)}). It looks like a file of corrections."
    )
    fix = (
        "To replace the labels, give the file to 'campaign correct' (correct() in Python). "
        "If these are new examples, add them with --all-new (all_new=True in Python)."
    )
    if not has_new:
        raise InputError(f"{cause} Nothing was added or paid for, and the earlier labels stay. {fix}")
    message = f"{cause} Those rows were left out and not paid for, and their earlier labels stay."
    return Notice(
        _RELABELLED,
        f"{message} To replace them, give the file to 'campaign correct' (correct() in Python).",
        serious=True,
    )


def _find_labelled(rows: StoredRows) -> tuple[Bools, list[Notice]]:
    is_labelled = has_label(rows)
    if is_labelled.all():
        return is_labelled, []
    if not is_labelled.any():
        raise InputError("None of these rows has a label. Check the target column. Nothing was added.")
    message = f"Left out {counted(int((~is_labelled).sum()), 'rows')} with no label."
    return is_labelled, [Notice("unlabelled-rows", message)]


def count_examples(held: StoredRows | None, rows: StoredRows, options: dict[str, Any]) -> int:
    if options.get("unit") != "groups" or not options.get("groups"):
        return len(rows)
    groups: pl.Series = rows.frame[options["groups"]]
    known = set() if held is None else set(held.frame[options["groups"]])
    # A row with no group is one of its own.
    return len(set(groups.drop_nulls()) - known) + groups.null_count()
