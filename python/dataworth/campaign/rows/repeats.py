"""Which rows of a delivery came before, with the same label or with another.

Real tables have equal rows, so a match alone proves nothing. Matches count only where an id backs them, or
where chance cannot explain them.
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

# How unlikely rows in common must be, to count as sent again and not as alike by chance.
SIGNIFICANCE = 1e-4
# The same, where there is already a reason to suspect it: an id in common, or a file with nothing new.
SUSPECT_SIGNIFICANCE = 0.01
# If more than this share of the rows have a duplicate, features alone cannot overrule an id.
MOST_TWINS = 0.1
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


def _repeats_of(known: pl.DataFrame, new: pl.DataFrame, target: str, dropped: Collection[str]) -> Repeats:
    matcher = RowMatcher(known, new)
    columns = [name for name in known.columns if name != target]
    ids = [name for name in columns if may_be_id(known[name], is_dropped=name in dropped)]
    features = [name for name in columns if name not in dropped and name not in ids] or columns
    for name in ids:
        if id_is_borne_out(matcher, matches := matcher.by_id(name), features):
            same = matcher.agreement([target], matches)[:, 0]
            return Repeats(same, (matches >= 0) & ~same)
    found = _repeats_by_values(matcher, columns, target)
    # An export may renumber its rows, or stamp them with its own date.
    if features != columns and not np.any(found) and twin_share(matcher.kinds(features)[0]) <= MOST_TWINS:
        return _repeats_by_values(matcher, features, target)
    return found


def may_be_id(column: pl.Series, *, is_dropped: bool) -> bool:
    is_meant = (is_dropped or bool(_ID_NAME.search(column.name))) and not column.dtype.is_nested()
    return is_meant and not column.has_nulls() and column.n_unique() == len(column)


def id_is_borne_out(matcher: RowMatcher, matches: Ints, features: Sequence[str]) -> bool:
    """Row numbers start again in every file, so rows with one id must be more alike than neighbours are."""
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
    old, came = matcher.kinds(features, matches)
    labelled = matcher.kinds([*features, target], with_label)
    if old.size == came.size and same.all():
        return Repeats(same, relabelled)
    in_order = np.where(np.arange(came.size) < old.size, np.arange(came.size), NO_MATCH)
    starts_alike = matcher.agreement(features, in_order).all(axis=1).sum() == old.size
    if starts_alike and _chance_of_order(old) < SIGNIFICANCE:
        same = matcher.agreement([target], in_order)[:, 0]
        return Repeats(same, (in_order >= 0) & ~same)
    if _is_all_old(old, came, matches):
        return Repeats(same, relabelled)
    # Real data has a few exact duplicates, so a few matches count as repeats only if a label changed.
    if relabelled.any() and _cannot_coincide(matcher, features, old, came):
        return Repeats(same, relabelled)
    if min(_chance_of_overlap(old, came), _chance_of_overlap(*labelled)) >= SIGNIFICANCE:
        return nothing
    # New rows beside the repeated ones may still have an earlier row's features and another label.
    conflicts = (twin_share(old) - twin_share(labelled[0])) * (1 - same.sum() / old.size)
    is_chance = binom.sf(relabelled.sum() - 1, (~same).sum(), max(conflicts, 0)) >= SUSPECT_SIGNIFICANCE
    return Repeats(same, nothing.relabelled if is_chance else relabelled)


def twin_share(kinds: Ints) -> float:
    """The share of rows that have an equal. It estimates the chance that a new row equals one of them."""
    return float(np.mean(np.bincount(kinds)[kinds] > 1))


def _chance_of_overlap(old: Ints, came: Ints) -> float:
    """Of the rows that occur exactly twice, chance puts a known share on both sides."""
    before, now = (np.bincount(each, minlength=max(old.max(), came.max()) + 1) for each in (old, came))
    pairs, across = np.sum(before + now == 2), np.sum((before == 1) & (now == 1))
    share = came.size / (came.size + old.size)
    return float(binom.sf(across - 1, pairs, 2 * share * (1 - share)))


def _chance_of_order(kinds: Ints) -> float:
    """That new rows would come in just this order. A run of equal rows counts once, as files get sorted."""
    runs = kinds[np.append(True, kinds[1:] != kinds[:-1])]
    return float(np.prod(np.bincount(kinds)[runs] / kinds.size))


def _is_all_old(old: Ints, came: Ints, matches: Ints) -> bool:
    """Whether every new row has a match, where new rows would not."""
    if (matches < 0).any():
        return False
    if old.size == came.size:
        counts = np.unique(old, return_counts=True)[1]
        log_chance = gammaln(old.size + 1) + np.sum(counts * np.log(counts / old.size) - gammaln(counts + 1))
        if log_chance < np.log(SIGNIFICANCE):
            return True
    return bool(((twin_share(old) * old.size + 1) / (old.size + 1)) ** came.size < SUSPECT_SIGNIFICANCE)


def _cannot_coincide(matcher: RowMatcher, features: Sequence[str], old: Ints, came: Ints) -> bool:
    """Whether rows hold so many fine measurements that even a single match must be a copy."""
    if twin_share(old) or twin_share(came) or old.size < 2:
        return False
    repeats = matcher.known_repeats(features)
    chances = (repeats[repeats < old.size / 2] + 1) / (old.size * (old.size - 1) / 2 + 1)
    return bool(np.prod(chances) * old.size * came.size < SIGNIFICANCE)
