"""Finds the rows of a delivery that were added before, with the same label or with another.

Real tables have equal rows, so a match alone proves nothing. Matches count only if an id confirms them, or
if chance cannot explain them.
"""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import gammaln
from scipy.stats import binom

from dataworth.campaign.rows.matching import NO_MATCH, RowMatcher
from dataworth.campaign.rows.store import StoredRows
from dataworth.model.checks import Bools, Ints

# Matching rows count as repeats if their p-value is below this.
SIGNIFICANCE = 1e-4
# The level when there is already other evidence, such as a file in which every row matches.
SUSPECT_SIGNIFICANCE = 0.01
# If more than this share of the rows have a duplicate, features alone cannot overrule an id.
MOST_DUPLICATES = 0.1
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid|index|key)$)|[a-z]I[dD]$")


class Repeats(NamedTuple):
    """Masks of the new rows that came before: with the `same` label, or `relabelled`."""

    same: Bools
    relabelled: Bools


def find_repeats(
    held: StoredRows, new: StoredRows, deliveries: Sequence[int], *, dropped: Collection[str]
) -> Repeats:
    """`deliveries` has the number of rows in each earlier one. `dropped` columns are not features."""
    ends = np.cumsum(deliveries).tolist()
    # Each delivery was saved with its own precision, and may have its own numbering.
    parts = [held.frame[end - size : end] for size, end in zip(deliveries, ends, strict=True)]
    blocks = parts if len(parts) == 1 else [held.frame, *parts]
    blocks.sort(key=lambda block: len(block) != len(new))
    found = Repeats(np.zeros(len(new), dtype=bool), np.zeros(len(new), dtype=bool))
    for block in blocks:
        # A row that one block has with another label may be in a later block with this one.
        if not (rest := np.flatnonzero(~found.same)).size:
            break
        same, relabelled = _repeats_of(block, new.frame[rest], held.target, dropped)
        found.same[rest] = same
        found.relabelled[rest] = (found.relabelled[rest] | relabelled) & ~same
    return found


def find_copies(held: StoredRows, new: StoredRows, *, dropped: Collection[str]) -> Bools:
    """Mark the new rows that repeat one further up in the same delivery, with its id and its label."""
    has_id = np.zeros(len(new), dtype=bool)
    for column in held.frame.drop(held.target):
        if may_be_id(column, is_dropped=column.name in dropped):
            has_id |= new.frame[column.name].is_not_null().to_numpy()
    return has_id & ~new.frame.hash_rows().is_first_distinct().to_numpy() if has_id.any() else has_id


def count_unlikely_copies(held: StoredRows, new: StoredRows) -> int:
    """How many new rows equal one further up in the delivery, or 0 if the earlier rows make that likely."""
    if not (copies := len(new) - new.frame.hash_rows().n_unique()):
        return 0
    # The rule of three: if none of n rows has a duplicate, the true share may still be 3 / n.
    share = duplicate_share(held.frame.hash_rows().rank("dense").to_numpy()) + 3 / len(held)
    usual = share * max(len(new) / len(held), 1)
    return copies if binom.sf(copies - 1, len(new), min(usual, 1)) < SIGNIFICANCE else 0


def _repeats_of(known: pl.DataFrame, new: pl.DataFrame, target: str, dropped: Collection[str]) -> Repeats:
    matcher = RowMatcher(known, new)
    columns = [name for name in known.columns if name != target]
    ids = [name for name in columns if may_be_id(known[name], is_dropped=name in dropped)]
    features = [name for name in columns if name not in dropped and name not in ids] or columns
    for name in ids:
        if id_is_confirmed(matcher, matches := matcher.by_id(name), features):
            same = matcher.agreement([target], matches)[:, 0]
            return Repeats(same, (matches >= 0) & ~same)
    found = _repeats_by_values(matcher, columns, target)
    # An export may renumber its rows, or stamp them with its own date.
    if (
        features != columns
        and not np.any(found)
        and duplicate_share(matcher.value_ids(features)[0]) <= MOST_DUPLICATES
    ):
        return _repeats_by_values(matcher, features, target)
    return found


def may_be_id(column: pl.Series, *, is_dropped: bool) -> bool:
    is_meant = (is_dropped or bool(_ID_NAME.search(column.name))) and not column.dtype.is_nested()
    return is_meant and not column.has_nulls() and column.n_unique() == len(column)


def id_is_confirmed(matcher: RowMatcher, matches: Ints, features: Sequence[str]) -> bool:
    """Whether rows with the same id are more alike than neighbouring rows. Mere row numbers are not."""
    if not (is_matched := matches >= 0).any():
        return False
    agree = matcher.agreement(features, matches)[is_matched]
    neighbours = np.where(is_matched, np.abs(matches - 1), NO_MATCH)
    usual = (matcher.agreement(features, neighbours)[is_matched].sum() + 1) / (agree.size + 2)
    is_unlikely = binom.sf(agree.sum() - 1, agree.size, usual) < SIGNIFICANCE
    return bool(agree.all() or (is_unlikely and agree.mean() >= (1 + usual) / 2))


def _repeats_by_values(matcher: RowMatcher, features: Sequence[str], target: str) -> Repeats:
    with_label = matcher.by_values([*features, target])
    matches = matcher.by_values(features, after=with_label)
    same, relabelled = with_label >= 0, matches != with_label
    nothing = Repeats(np.zeros_like(same), np.zeros_like(same))
    if not (matches >= 0).any():
        return nothing
    old, new = matcher.value_ids(features, matches)
    labelled = matcher.value_ids([*features, target], with_label)
    if old.size == new.size and same.all():
        return Repeats(same, relabelled)
    in_order = np.where(np.arange(new.size) < old.size, np.arange(new.size), NO_MATCH)
    starts_alike = matcher.agreement(features, in_order).all(axis=1).sum() == old.size
    if starts_alike and _chance_of_order(old) < SIGNIFICANCE:
        same = matcher.agreement([target], in_order)[:, 0]
        return Repeats(same, (in_order >= 0) & ~same)
    if _is_all_old(old, new, matches):
        return Repeats(same, relabelled)
    # Real data has a few exact duplicates, so a few matches count as repeats only if a label changed.
    if relabelled.any() and _cannot_coincide(matcher, features, old, new):
        return Repeats(same, relabelled)
    if min(_chance_of_overlap(old, new), _chance_of_overlap(*labelled)) >= SIGNIFICANCE:
        return nothing
    # New rows beside the repeated ones may still have an earlier row's features and another label.
    conflicts = (duplicate_share(old) - duplicate_share(labelled[0])) * (1 - same.sum() / old.size)
    is_chance = binom.sf(relabelled.sum() - 1, (~same).sum(), max(conflicts, 0)) >= SUSPECT_SIGNIFICANCE
    return Repeats(same, nothing.relabelled if is_chance else relabelled)


def duplicate_share(value_ids: Ints) -> float:
    """The share of rows that have a duplicate. It estimates the chance that a new row equals an old one."""
    return float(np.mean(np.bincount(value_ids)[value_ids] > 1))


def _chance_of_overlap(old: Ints, new: Ints) -> float:
    """The p-value of the overlap: how many of the rows that occur exactly twice are in both tables."""
    before, now = (np.bincount(each, minlength=max(old.max(), new.max()) + 1) for each in (old, new))
    pairs, across = np.sum(before + now == 2), np.sum((before == 1) & (now == 1))
    share = new.size / (new.size + old.size)
    return float(binom.sf(across - 1, pairs, 2 * share * (1 - share)))


def _chance_of_order(value_ids: Ints) -> float:
    """The chance of new rows in exactly this order. A run of equal rows counts once, for sorted files."""
    runs = value_ids[np.append(True, value_ids[1:] != value_ids[:-1])]
    return float(np.prod(np.bincount(value_ids)[runs] / value_ids.size))


def _is_all_old(old: Ints, new: Ints, matches: Ints) -> bool:
    """Whether every delivered row has a match, and that is unlikely by chance."""
    if (matches < 0).any():
        return False
    if old.size == new.size:
        counts = np.unique(old, return_counts=True)[1]
        log_chance = gammaln(old.size + 1) + np.sum(counts * np.log(counts / old.size) - gammaln(counts + 1))
        if log_chance < np.log(SIGNIFICANCE):
            return True
    return bool(((duplicate_share(old) * old.size + 1) / (old.size + 1)) ** new.size < SUSPECT_SIGNIFICANCE)


def _cannot_coincide(matcher: RowMatcher, features: Sequence[str], old: Ints, new: Ints) -> bool:
    """Whether the rows have so many continuous values that even a single match must be a copy."""
    if duplicate_share(old) or duplicate_share(new) or old.size < 2:
        return False
    repeats = matcher.known_repeats(features)
    chances = (repeats[repeats < old.size / 2] + 1) / (old.size * (old.size - 1) / 2 + 1)
    return bool(np.prod(chances) * old.size * new.size < SIGNIFICANCE)
