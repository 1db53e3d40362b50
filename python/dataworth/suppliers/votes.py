"""A supplier's labels as a table of votes, and the label that several votes give a row."""

import unicodedata
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import numpy as np

from dataworth.measuring.data.frames import Values, as_values, factorize, is_frame, one_per_row
from dataworth.measuring.data.labels import Labels
from dataworth.model.checks import Bools, Floats
from dataworth.model.errors import InputError, unknown_name
from dataworth.model.notice import Notice
from dataworth.model.wording import listed
from dataworth.suppliers.offers import Supplier

# An even number of votes on a class can tie, and is then no better than one vote fewer.
_VOTES_ON_CLASSES = (1, 3, 5, 7, 9)
_VOTES_ON_TARGETS = (1, 2, 3, 5, 9)
# The rows that got more votes than most are often the disputed ones, so they do not represent the rest.
_LEAST_SHARE_WITH_VOTES = 0.75
_MOST_UNKNOWN_SHARE = 0.05


@dataclass(frozen=True)
class Votes:
    """`table` has a row for each row of X, with its votes first and in a random order, and then NaN.

    A vote is a regression target, or the index of a class.
    """

    table: Floats
    are_classes: bool
    notices: tuple[Notice, ...]

    def has(self, count: int) -> Bools:
        """Which rows have at least this many votes."""
        return ~np.isnan(self.table[:, count - 1])

    @property
    def counts(self) -> list[int]:
        """The numbers of votes per row that can be compared."""
        usual = _VOTES_ON_CLASSES if self.are_classes else _VOTES_ON_TARGETS
        least = _LEAST_SHARE_WITH_VOTES * self.has(1).sum()
        return [count for count in usual if count <= self.table.shape[1] and self.has(count).sum() >= least]

    def combined(self, count: int) -> Floats:
        """The mean or the commonest of each row's first votes; NaN where it has fewer."""
        votes = self.table[:, :count]
        if not self.are_classes:
            return np.asarray(votes.mean(axis=1))
        support = (votes[:, :, None] == votes[:, None, :]).sum(axis=2)
        return np.where(self.has(count), votes[np.arange(len(votes)), support.argmax(axis=1)], np.nan)


def vote_columns(supplier: Supplier, table: Any) -> list[Values]:
    """The supplier's labels as they were given, with an entry for each row of `table` in each column."""
    given, rows = supplier.labels, table.shape[0]
    names = {str(name): name for name in table.columns} if is_frame(table) else {}
    if is_frame(given):
        given = [given[name] for name in given.columns]
    elif isinstance(given, np.ndarray) and given.ndim == 2:
        given = list(given.T if len(given) == rows else given)
    elif not isinstance(given, list | tuple):
        given = [given]
    elif len(given) == rows:  # Each row has a list of votes, a single label or a missing value.
        given = list(map(list, zip_longest(*(each if _is_sequence(each) else [each] for each in given))))
    elif not all((isinstance(each, str) and names) or _is_sequence(each) for each in given):
        given = [given]
    for name in (each for each in given if isinstance(each, str) and each not in names):
        if not names:
            raise InputError(
                f"The labels of {supplier.name!r} name a column, but X is not a data frame. Give the labels "
                "as an array."
            )
        raise unknown_name("column", name, names)
    columns = [table[names[each]] if isinstance(each, str) else each for each in given]
    return [one_per_row(f"The column of labels of {supplier.name!r}", each, rows) for each in columns]


def _is_sequence(value: Any) -> bool:
    return isinstance(value, list | tuple) or np.ndim(value) > 0


def columns_holding(table: Any, columns: list[Values]) -> list[str]:
    """The names of the table's columns that hold these labels, however they were passed."""
    if not is_frame(table):
        return []
    wanted = {_fingerprint(column) for column in columns}
    return [str(name) for name in table.columns if _fingerprint(as_values(table[name])) in wanted]


def _fingerprint(column: Values) -> tuple[tuple[Any, ...], bytes]:
    distinct, codes = factorize(column)
    return tuple(distinct.tolist()), codes.tobytes()


def as_votes(name: str, columns: list[Values], trusted: Labels, rng: np.random.Generator) -> Votes:
    """Labels are matched to the trusted classes whatever their case, and 1, 1.0 and "1" are the same."""
    if not columns:
        raise InputError(f"{name!r} has no labels. Give an array or a column's name, or several of them.")
    classes = [] if trusted.classes is None else trusted.classes.tolist()
    known = {_spelling(label): index for index, label in enumerate(classes)}
    exact = {str(label): index for index, label in enumerate(classes)}
    table = np.full((len(columns[0]), len(columns)), np.nan)
    unknown: Counter[str] = Counter()
    for at, column in enumerate(columns):
        distinct, codes = factorize(column)
        values = np.full(len(distinct) + 1, np.nan)
        for index, label in enumerate(distinct.tolist()):
            spelling = _spelling(label)
            value = exact.get(str(label), known.get(spelling)) if classes else spelling
            if isinstance(value, int | float) and np.isfinite(value):
                values[index] = value
            elif spelling != "":
                unknown[repr(label)[:40]] += int(np.sum(codes == index))
        table[:, at] = values[codes]
    notices = _unknown_labels(name, unknown, int(np.sum(~np.isnan(table))), classes)
    order = np.argsort(rng.random(table.shape) + np.isnan(table), axis=1)[:, : max(_VOTES_ON_CLASSES)]
    return Votes(np.take_along_axis(table, order, axis=1), bool(classes), notices)


def _spelling(label: object) -> str | float:
    # An LLM often answers "Positive." for the class positive.
    text = unicodedata.normalize("NFKC", str(label)).strip().strip("\"'").removesuffix(".").casefold()
    with suppress(ValueError):
        if np.isfinite(number := float({"false": "0", "true": "1"}.get(text, text))):
            return number
    return text


def _unknown_labels(
    name: str, unknown: dict[str, int], usable: int, classes: list[Any]
) -> tuple[Notice, ...]:
    if not (count := sum(unknown.values())):
        return ()
    expected = f"among the trusted classes ({listed(map(repr, classes))})" if classes else "numbers"
    found = f"{count:,} labels from {name} are not {expected}: {listed(unknown)}."
    if count > _MOST_UNKNOWN_SHARE * (count + usable):
        raise InputError(f"{found} Correct them, or leave them empty where it gave no label.")
    return (
        Notice(
            "unknown-labels",
            f"{found} They count as missing, which may make that supplier look better than it is.",
        ),
    )
