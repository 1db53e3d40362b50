"""Checks delivered rows against the rows that the campaign owns."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from dataworth.campaign.books import Books
from dataworth.campaign.deliveries import Arrival, GivenRows, repeated
from dataworth.campaign.records import no_rows
from dataworth.campaign.rows.chosen import find_choosing
from dataworth.campaign.rows.layout import (
    dropped_columns,
    find_new_classes,
    in_campaign_layout,
    named_columns,
    text_columns,
)
from dataworth.campaign.rows.owned import (
    check_named_columns,
    count_examples,
    owned_rounds,
    owned_rows_or_none,
)
from dataworth.campaign.rows.repeats import count_unlikely_copies, find_copies, find_repeats
from dataworth.campaign.rows.shift import find_shift
from dataworth.campaign.rows.store import (
    StoredRows,
    as_rows,
    has_label,
    read_rows,
    with_leading_zeros,
)
from dataworth.campaign.setup import COLUMN_OPTIONS
from dataworth.measuring.data.dataset import rounds_of
from dataworth.measuring.data.frames import as_features, is_frame
from dataworth.measuring.options import MeasureOptions
from dataworth.model.checks import Bools, Ints
from dataworth.model.errors import InputError
from dataworth.model.notice import Notice
from dataworth.model.wording import counted, listed
from dataworth.storage.order_ids import ORDER_ID

RELABELLED = "corrected-labels"
# The options of `measure` that affect how a model is trained.
_MODEL_OPTIONS = (*COLUMN_OPTIONS, "features", "drop", "fp_cost", "fn_cost", "cost_matrix", "positive")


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
        check_named_columns(rows, options)
    rows = rows if held is None else in_campaign_layout(held, rows, options)
    is_labelled, warnings = _find_labelled(rows)
    rows, chosen = rows.where(is_labelled), chosen[is_labelled]
    if held is not None and not all_new:
        sizes = [each.row_count for each in books.deliveries if each.rows is not None]
        dropped = dropped_columns(held, options)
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
        if (is_copy := is_new & find_copies(held, rows, dropped=dropped)).any():
            message = (
                f"Left out {counted(int(is_copy.sum()), 'rows')} that the delivery lists more than once, "
                "with the same id and label."
            )
            warnings.append(Notice("repeated-rows", message))
        rows, chosen = rows.where(is_new & ~is_copy), chosen[is_new & ~is_copy]
        warnings += _copied_rows(held, rows)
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


def _copied_rows(held: StoredRows, new: StoredRows) -> list[Notice]:
    if not (copies := count_unlikely_copies(held, new)):
        return []
    message = (
        f"{copies:,} of the delivery's {len(new):,} rows are exact copies of its other rows. Copies are much "
        "rarer in the rows that you already own. These are counted and paid for. If they are a mistake, undo "
        "the delivery with 'campaign withdraw' (withdraw() in Python), and add it again without them."
    )
    return [Notice("copied-rows", message)]


def _differences(books: Books, held: StoredRows, new: StoredRows, learner: Any) -> list[Notice]:
    """Warn if the new rows look chosen or differently distributed. Only random rows are compared."""
    options, rounds = books.setup.measuring, owned_rounds(books)
    if learner is not None:
        own = cast(MeasureOptions, {name: options[name] for name in _MODEL_OPTIONS if name in options})
        if choosing := find_choosing(held, rounds, new, learner, own):
            return choosing
    at_random = held if rounds is None else held.where(rounds == 0)
    return find_shift(at_random, new, ignored=named_columns(held, options), groups=options.get("groups"))


def corrected_labels(positions: NDArray[np.intp], *, has_new: bool) -> Notice:
    """The warning for earlier rows with new labels. Raises an error if the delivery has no new rows."""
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
        RELABELLED,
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
