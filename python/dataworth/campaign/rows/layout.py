"""Whether new rows have the columns and classes of those in hand."""

import re
from dataclasses import replace

import polars as pl

from dataworth.campaign.rows.store import FRAME_CONTAINERS, StoredRows
from dataworth.measuring.data.frames import as_values
from dataworth.measuring.data.labels import guess_task
from dataworth.model.errors import InputError
from dataworth.model.notice import Notice
from dataworth.model.wording import counted, listed
from dataworth.readers.log import quoted

_NOTHING_ADDED = "Nothing was added."


def in_layout_of(held: StoredRows, new: StoredRows) -> StoredRows:
    """`new` with the names, order and types of the columns in hand."""
    both_frames = held.container in FRAME_CONTAINERS and new.container in FRAME_CONTAINERS
    if not both_frames and (held.container, held.shape) != (new.container, new.shape):
        raise InputError(
            f"The new rows are {_container_text(new)}, and the earlier ones {_container_text(held)}. "
            f"Give them in that form. {_NOTHING_ADDED}"
        )
    lacking, extra = (
        [name for name in one.frame.columns if name != one.target and name not in other.frame.columns]
        for one, other in ((held, new), (new, held))
    )
    if lacking or extra or (held.target != new.target and held.target in new.frame.columns):
        faults = [f"lack the column {listed(map(quoted, lacking))}"] if lacking else []
        faults += [f"have the unknown column {listed(map(quoted, extra))}"] if extra else []
        raise InputError(
            f"The new rows {', and '.join(faults) or f'have {quoted(held.target)} among their features'}. "
            f"Give them the columns of the earlier rows. {_NOTHING_ADDED}"
        )
    frame = new.frame.rename({new.target: held.target})
    return replace(
        held, frame=pl.DataFrame([_cast_like(column, frame[column.name]) for column in held.frame])
    )


def find_new_classes(held: StoredRows, new: StoredRows) -> list[Notice]:
    """Refuses classes that are the earlier ones in another spelling."""
    known, came = (set(rows.frame[rows.target].unique()) for rows in (held, new))
    unseen = sorted(came - known)
    if not unseen or is_regression(held):
        return []
    spellings = {_normalised(label): label for label in known}
    twins = [(label, spellings[_normalised(label)]) for label in unseen if _normalised(label) in spellings]
    names = listed(quoted(str(label)) for label in unseen)
    if twins or (len(known) > 1 and not came & known):
        earlier = listed(quoted(str(label)) for label in sorted([twin for _, twin in twins] or known))
        raise InputError(
            f"The new rows have the class {names}, where the earlier ones have {earlier}. Spell the labels "
            f"as before. {_NOTHING_ADDED}"
        )
    rows = int(new.frame[new.target].is_in(unseen).sum())
    message = (
        f"The delivery has {counted(rows, 'rows')} of a class not seen before: {names}. Check that these "
        "labels are meant."
    )
    return [Notice("new-classes", message, serious=True)]


def is_regression(rows: StoredRows) -> bool:
    return guess_task(as_values(rows.frame[rows.target]))[0] == "regression"


def _cast_like(old: pl.Series, new: pl.Series) -> pl.Series:
    was, now = _kind(old), _kind(new)
    if new.null_count() == len(new):
        return pl.Series(old.name, [None] * len(new), dtype=old.dtype)
    if old.null_count() == len(old):
        return new
    # In a small file, a column of codes may happen to hold only digits.
    if was == "text" and (now == "text" or new.dtype.is_integer()):
        return new.cast(pl.String).cast(old.dtype)
    if was == now and was != "text":
        try:
            pl.concat([old.head(1).to_frame(), new.head(1).to_frame()], how="vertical_relaxed")
            return new
        except pl.exceptions.PolarsError:
            was, now = str(old.dtype), str(new.dtype)
    raise InputError(
        f"Column {quoted(old.name)} holds {now} in the new rows, and {was} in the earlier ones. Check its "
        f"cells, and how missing values are marked. {_NOTHING_ADDED}"
    )


def _kind(column: pl.Series) -> str:
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        return "numbers"
    return "dates" if column.dtype.is_temporal() else "vectors" if column.dtype.is_nested() else "text"


def _container_text(rows: StoredRows) -> str:
    if rows.container in FRAME_CONTAINERS:
        return "a data frame"
    noun = {"sparse": "a sparse matrix", "cells": "an array of objects", "list": "a flat list"}
    shape = f" of {' by '.join(map(str, rows.shape))} columns" if rows.shape else ""
    return noun.get(rows.container, "an array of numbers") + shape


def _normalised(label: object) -> object:
    return re.sub(r"^[\s'\"]+|[\s.'\"]+$", "", label).casefold() if isinstance(label, str) else label
