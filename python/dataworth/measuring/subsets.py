"""Nested training subsets: each is the beginning of one order of a split's training rows."""

from dataclasses import dataclass

import numpy as np

from dataworth.measuring.columns import Rows
from dataworth.model.arrays import Ints


@dataclass(frozen=True)
class Subsets:
    """`ends[k]` is how many rows the first k + 1 groups have, where sizes count groups.

    `least` is the smallest size that has every class of the training rows.
    """

    order: Rows
    ends: Ints | None
    least: int

    @property
    def largest(self) -> int:
        return len(self.order if self.ends is None else self.ends)

    def rows(self, size: int) -> Rows:
        return self.order[: size if self.ends is None else self.ends[size - 1]]


def stratified_order(rows: Rows, strata: Ints, rng: np.random.Generator) -> Rows:
    """A shuffle that begins with a row of each stratum, and whose every beginning has the strata's shares."""
    shuffled = rng.permutation(rows)
    by_stratum = shuffled[np.argsort(strata[shuffled], kind="stable")]
    stratum, counts = strata[by_stratum], np.bincount(strata[rows])
    rank = np.arange(len(rows)) - (np.cumsum(counts) - counts)[stratum]
    turn = (rank + rng.uniform(size=len(counts))[stratum]) / counts[stratum]
    return by_stratum[np.argsort(turn - (rank == 0), kind="stable")]


def draw_subsets(
    train: Rows,
    strata: Ints,
    groups: Ints | None,
    *,
    has_classes: bool,
    count_groups: bool,
    rng: np.random.Generator,
) -> Subsets:
    """With groups, rows come a group at a time, as they would be bought."""
    order = stratified_order(train, strata, rng)
    leaders = len(np.unique(strata[train])) if has_classes else 0
    if groups is None:
        return Subsets(order, None, max(leaders, 1))
    turn = rng.permutation(groups.max() + 1)
    needed = (
        _groups_with_every_class(order, turn[groups[order]], strata, groups) if has_classes else order[:0]
    )
    turn[needed] -= len(turn)
    order = order[np.argsort(turn[groups[order]], kind="stable")]
    if count_groups:
        ends = np.append(np.flatnonzero(np.diff(groups[order])) + 1, len(order))
        return Subsets(order, ends, max(len(needed), 1))
    if has_classes:
        first = np.unique(strata[order], return_index=True)[1]
        order = np.concatenate([order[first], np.delete(order, first)])
    return Subsets(order, None, max(leaders, 1))


def _groups_with_every_class(rows: Rows, turns: Ints, strata: Ints, groups: Ints) -> Ints:
    """For each class, the first group in turn that has it."""
    in_turn = rows[np.argsort(turns, kind="stable")]
    return np.unique(groups[in_turn[np.unique(strata[in_turn], return_index=True)[1]]])
