"""The training sizes of a curve, and the nested subsets of those sizes."""

import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dataworth.measuring.data.frames import RowIndices
from dataworth.model.checks import Ints, as_counts
from dataworth.model.errors import Argument, InputError
from dataworth.model.notice import Notice

SMALLEST_DEFAULT_SIZE = 16
LEAST_DEFAULT_SIZES = 7
MOST_DEFAULT_SIZES = 14
HALF_DOUBLINGS = 6


@dataclass(frozen=True)
class Subsets:
    """`ends[k]` is how many rows the first k + 1 groups have, where sizes count groups.

    `least` is the smallest size that has every class of the training rows.
    """

    order: RowIndices
    ends: Ints | None
    least: int

    @property
    def largest(self) -> int:
        return len(self.order if self.ends is None else self.ends)

    def rows(self, size: int) -> RowIndices:
        return self.order[: size if self.ends is None else self.ends[size - 1]]

    def among(self, usable: NDArray[np.bool_], classes: Ints | None) -> "Subsets":
        """The same order without the rows that are not `usable`, for rows that have these `classes`."""
        kept = usable[self.order]
        order = self.order[kept]
        if self.ends is not None:
            return Subsets(order, np.setdiff1d(np.cumsum(kept)[self.ends - 1], 0), self.least)
        return Subsets(order if classes is None else _each_class_first(order, classes), None, self.least)


def choose_sizes(sizes: Any, *, least: int, largest: int, unit: str) -> tuple[Ints, list[Notice]]:
    """Rising sizes from `least`, the smallest subset with every class, to `largest`."""
    if least > largest:
        raise InputError(
            f"It takes {least:,} {unit} to include every class, but a split leaves only {largest:,} to "
            "train on. Merge the rare classes, or get more rows."
        )
    if sizes is None:
        return _default_sizes(max(least, min(2, largest) if unit == "rows" else 1), largest), []
    counts = _as_counts(sizes, largest, unit)
    if counts.min() >= least:
        return np.unique(counts), []
    message = f"The first size was raised from {counts.min():,} to {least:,} {unit}, to include every class."
    return np.unique(np.maximum(counts, least)), [Notice("size-raised", message)]


def _default_sizes(least: int, largest: int) -> Ints:
    """Steps of sqrt(2) near the top, where a forecast learns most, and of 2 below."""
    steps = np.arange(MOST_DEFAULT_SIZES)
    sizes = largest / 2 ** np.where(steps <= HALF_DOUBLINGS, steps / 2, steps - HALF_DOUBLINGS / 2)
    sizes = sizes[sizes >= max(SMALLEST_DEFAULT_SIZE, 2 * least)]
    if len(sizes) < LEAST_DEFAULT_SIZES:
        smallest = np.clip(largest / 8, min(2 * least, max(least, largest / 2)), None)
        sizes = np.geomspace(smallest, largest, LEAST_DEFAULT_SIZES)
    return np.unique(np.round(sizes).astype(np.int64))


def _as_counts(sizes: Any, largest: int, unit: str) -> Ints:
    listed = list(sizes) if np.iterable(sizes) and not isinstance(sizes, str) else []
    if not listed or not all(
        isinstance(size, numbers.Real) and not isinstance(size, bool) for size in listed
    ):
        raise InputError(
            Argument("sizes"),
            f" is {sizes!r:.60}. Give a list of counts, such as [100, 200, 400], or of shares, such as "
            "[0.25, 0.5, 1.0].",
        )
    are_shares = [not isinstance(size, numbers.Integral) and 0 < size <= 1 for size in listed]
    if all(are_shares):
        return as_counts("sizes", np.maximum(np.round(np.array(listed) * largest), 1))
    if any(are_shares):
        share, count = listed[are_shares.index(True)], listed[are_shares.index(False)]
        raise InputError(
            Argument("sizes"),
            f" mixes a share ({share}) with a count ({count}). Give only whole numbers, or only shares "
            "up to 1.0, written with a decimal point.",
        )
    counts = as_counts("sizes", listed)
    if counts.max() > largest:
        raise InputError(
            Argument("sizes"),
            f" reaches {counts.max():,}, but only {largest:,} {unit} are left to train on once the test set "
            "is held out. Give smaller counts, or shares such as 0.5 and 1.0.",
        )
    return counts


def stratified_order(rows: RowIndices, strata: Ints, rng: np.random.Generator) -> RowIndices:
    """A random order that begins with a row of each stratum, and in which every prefix is stratified."""
    shuffled = rng.permutation(rows)
    by_stratum = shuffled[np.argsort(strata[shuffled], kind="stable")]
    stratum, counts = strata[by_stratum], np.bincount(strata[rows])
    rank = np.arange(len(rows)) - (np.cumsum(counts) - counts)[stratum]
    position = (rank + rng.uniform(size=len(counts))[stratum]) / counts[stratum]
    return by_stratum[np.argsort(position - (rank == 0), kind="stable")]


def draw_subsets(
    train: RowIndices,
    strata: Ints,
    groups: Ints | None,
    *,
    has_classes: bool,
    count_groups: bool,
    rounds: Ints | None,
    rng: np.random.Generator,
) -> Subsets:
    """Order the rows as they would be bought: a group at a time, and chosen rows round by round."""
    order = stratified_order(train, strata, rng)
    class_count = len(np.unique(strata[train])) if has_classes else 0
    if groups is None:
        if rounds is not None:
            order = order[np.argsort(rounds[order], kind="stable")]
            order = _each_class_first(order, strata) if has_classes else order
        return Subsets(order, None, max(class_count, 1))
    group_rank = rng.permutation(groups.max() + 1)
    if rounds is not None:
        latest = np.zeros_like(group_rank)
        np.maximum.at(latest, groups, rounds)
        group_rank = np.argsort(np.lexsort((group_rank, latest)))
    needed = (
        _groups_with_every_class(order, group_rank[groups[order]], strata, groups)
        if has_classes
        else order[:0]
    )
    group_rank[needed] -= len(group_rank)
    order = order[np.argsort(group_rank[groups[order]], kind="stable")]
    if count_groups:
        ends = np.append(np.flatnonzero(np.diff(groups[order])) + 1, len(order))
        return Subsets(order, ends, max(len(needed), 1))
    return Subsets(_each_class_first(order, strata) if has_classes else order, None, max(class_count, 1))


def _each_class_first(order: RowIndices, strata: Ints) -> RowIndices:
    first = np.unique(strata[order], return_index=True)[1]
    return np.concatenate([order[first], np.delete(order, first)])


def _groups_with_every_class(rows: RowIndices, ranks: Ints, strata: Ints, groups: Ints) -> Ints:
    """For each class, the group of lowest rank that has it."""
    ranked = rows[np.argsort(ranks, kind="stable")]
    return np.unique(groups[ranked[np.unique(strata[ranked], return_index=True)[1]]])
