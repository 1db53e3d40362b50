"""Whether new rows have the columns and classes of those owned."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from dataworth.campaign.rows.store import StoredRows
from dataworth.campaign.setup import COLUMN_OPTIONS
from dataworth.measuring.data.frames import as_values, unused_columns
from dataworth.measuring.data.labels import guess_task
from dataworth.measuring.request import as_names
from dataworth.model.errors import InputError
from dataworth.model.notice import Notice
from dataworth.model.wording import counted, listed
from dataworth.readers.log import quoted

POOL = "The pool's rows"
_OR_AN_ID = ", or name a column of ids with --id (pool_id= in Python)"


def needed_columns(options: Mapping[str, Any]) -> list[str]:
    """The columns of groups, times and weights."""
    return [options[name] for name in COLUMN_OPTIONS if options.get(name)]


def dropped_columns(rows: StoredRows, options: Mapping[str, Any]) -> list[str]:
    features, drop = as_names(options.get("features")), as_names(options.get("drop"))
    return unused_columns(rows.frame.drop(rows.target), features, drop)


def named_columns(rows: StoredRows, options: Mapping[str, Any]) -> list[str]:
    """The columns that are not features."""
    return needed_columns(options) + dropped_columns(rows, options)


def text_columns(held: StoredRows | None) -> list[str]:
    columns = [] if held is None else held.frame.get_columns()
    return [each.name for each in columns if each.dtype in (pl.String, pl.Categorical)]


def in_campaign_layout(
    held: StoredRows, new: StoredRows, options: Mapping[str, Any], subject: str = "The new rows"
) -> StoredRows:
    """`new` with the names, order and types of the campaign's columns.

    A nested field that is not a feature, such as drawn spans, may have other parts in each delivery.
    """
    needed, frame = needed_columns(options), new.frame
    parts = {name for name in dropped_columns(held, options) if "." in name and name not in needed}
    fields = tuple(f"{name.partition('.')[0]}." for name in parts)
    frame = frame.drop(
        name
        for name in frame.columns
        if name.startswith(fields) and name not in (new.target, *held.frame.columns)
    )
    frame = frame.with_columns(pl.lit(None).alias(name) for name in parts - set(frame.columns))
    return _in_layout_of(held, replace(new, frame=frame), subject)


def can_compare(one: pl.Series, other: pl.Series) -> bool:
    """Whether two columns hold the same kind of value, or one of them is empty."""
    is_code = _kind(one) == "text" and other.dtype.is_integer()
    return _kind(one) == _kind(other) or is_code or not (one.count() and other.count())


def _in_layout_of(held: StoredRows, new: StoredRows, subject: str) -> StoredRows:
    if not (held.is_table and new.is_table) and (held.container, held.shape) != (new.container, new.shape):
        raise InputError(
            f"{subject} are {_container_text(new)}, and the earlier ones {_container_text(held)}. "
            f"Give them in that form. Nothing was added."
        )
    lacking, extra = (
        [name for name in one.frame.columns if name != one.target and name not in other.frame.columns]
        for one, other in ((held, new), (new, held))
    )
    if lacking or extra or (held.target != new.target and held.target in new.frame.columns):
        faults = [f"lack the column {listed(map(quoted, lacking))}"] if lacking else []
        faults += [f"have the unknown column {listed(map(quoted, extra))}"] if extra else []
        raise InputError(
            f"{subject} {', and '.join(faults) or f'have {quoted(held.target)} among their features'}. "
            f"Give them the columns of the earlier rows{_OR_AN_ID * (subject == POOL and len(extra) == 1)}. "
            f"Nothing was added."
        )
    frame = new.frame.rename({new.target: held.target})
    return replace(
        held, frame=pl.DataFrame([_cast_like(column, frame[column.name], subject) for column in held.frame])
    )


def find_new_classes(held: StoredRows, new: StoredRows, subject: str = "delivery") -> list[Notice]:
    """Rejects classes that are the earlier ones in another spelling."""
    known, delivered = (set(rows.frame[rows.target].unique()) for rows in (held, new))
    unseen = sorted(delivered - known)
    if not unseen or is_regression(held):
        return []
    spellings = {_normalised(label): label for label in known}
    misspelt = [(label, spellings[_normalised(label)]) for label in unseen if _normalised(label) in spellings]
    names = listed(quoted(str(label)) for label in unseen)
    if misspelt or (len(known) > 1 and not delivered & known):
        earlier = listed(quoted(str(label)) for label in sorted([usual for _, usual in misspelt] or known))
        raise InputError(
            f"The new rows have the class {names}, where the earlier ones have {earlier}. Spell the labels "
            f"as before. Nothing was added."
        )
    rows = int(new.frame[new.target].is_in(unseen).sum())
    message = (
        f"The {subject} has {counted(rows, 'rows')} of a class not seen before: {names}. Check that these "
        "labels are correct."
    )
    return [Notice("new-classes", message, serious=True)]


def is_regression(rows: StoredRows) -> bool:
    return guess_task(as_values(rows.frame[rows.target]))[0] == "regression"


def _cast_like(old: pl.Series, new: pl.Series, subject: str) -> pl.Series:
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
        f"Column {quoted(old.name)} holds {now} in {subject.lower()}, and {was} in the earlier ones. Check "
        f"its cells, and how missing values are marked. Nothing was added."
    )


def _kind(column: pl.Series) -> str:
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        return "numbers"
    return "dates" if column.dtype.is_temporal() else "vectors" if column.dtype.is_nested() else "text"


def _container_text(rows: StoredRows) -> str:
    if rows.is_table:
        return "a data frame"
    noun = {"sparse": "a sparse matrix", "cells": "an array of objects", "list": "a flat list"}
    shape = f" of {' by '.join(map(str, rows.shape))} columns" if rows.shape else ""
    return noun.get(rows.container, "an array of numbers") + shape


def _normalised(label: object) -> object:
    return re.sub(r"^[\s'\"]+|[\s.'\"]+$", "", label).casefold() if isinstance(label, str) else label
