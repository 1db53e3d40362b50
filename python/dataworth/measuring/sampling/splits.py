"""Splits the rows into training and test sets: at random, by group, by time or with the caller's splitter."""

import numbers
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from dataworth.measuring.data.dataset import Dataset
from dataworth.measuring.data.frames import RowIndices
from dataworth.measuring.request import Request
from dataworth.measuring.sampling.subsets import stratified_order
from dataworth.model.checks import Ints, as_count, as_probability
from dataworth.model.errors import Argument, InputError

DEFAULT_FOLDS = 5
LATEST_SHARE = 0.2
MOST_SPLITS = 10_000
# Each split keeps a position for every row.
MOST_SPLIT_ROWS = 200_000_000


@dataclass(frozen=True)
class Split:
    train: RowIndices
    test: RowIndices


def make_splits(data: Dataset, request: Request, *, most_folds: int, rng: np.random.Generator) -> list[Split]:
    """`most_folds` caps the default number of folds, for a metric that needs a rare class in each."""
    cv, test_size, repeats = request.cv, request.test_size, request.repeats
    fixed = data.fixed_test.size > 0
    if (cv is not None) + (test_size is not None) + fixed > 1:
        raise InputError(
            Argument("cv"),
            ", ",
            Argument("test_size"),
            " and a fixed test set each choose the test rows. Give only one.",
        )
    share = None if test_size is None else as_probability("test_size", test_size)
    runs = None if repeats is None else as_count("repeats", repeats)
    if cv is not None and not isinstance(cv, numbers.Number):
        splits = _from_splitter(data, cv)
        _check_count(data, len(splits) * (runs or 1))
        return splits * (runs or 1)
    folds = min(DEFAULT_FOLDS, most_folds) if cv is None else as_count("cv", cv, least=2)
    _check_count(data, (runs or 1) * (min(folds, data.owned) if share is None and not fixed else 1))
    if fixed:
        return [Split(np.arange(data.owned), data.fixed_test)] * (runs or DEFAULT_FOLDS)
    if data.times is not None:
        return _by_time(data, data.times, share or LATEST_SHARE, folds, runs, rng)
    if share is not None:
        return [_hold_out(data, share, rng) for _ in range(runs or DEFAULT_FOLDS)]
    return [split for _ in range(runs or _default_repeats(data.owned)) for split in _folds(data, folds, rng)]


def _check_count(data: Dataset, splits: int) -> None:
    most = min(MOST_SPLITS, max(MOST_SPLIT_ROWS // data.owned, DEFAULT_FOLDS))
    if splits > most:
        raise InputError(
            f"These options make more than {most:,} splits, the limit for {data.owned:,} rows. Give fewer "
            "folds or repeats."
        )


def _default_repeats(rows: int) -> int:
    """Repeats reduce the variance from drawing the subsets. That matters, and is cheap, only on few rows."""
    return 3 if rows <= 1_000 else 2 if rows <= 4_000 else 1


def _scorable(data: Dataset) -> RowIndices:
    """The rows that may be test rows. The only row of a class may not, so that every subset has the class."""
    strata = data.strata
    rows = np.flatnonzero(np.bincount(strata)[strata] > 1) if data.has_classes else np.arange(data.owned)
    if len(rows) < 2:
        raise InputError("No class has two rows, so no fit can be scored. Check the target column.")
    return rows


def _split_with_test(data: Dataset, test: RowIndices) -> Split:
    trains = np.ones(data.owned, dtype=bool)
    trains[test] = False
    return Split(np.flatnonzero(trains), np.flatnonzero(~trains))


def _folds(data: Dataset, folds: int, rng: np.random.Generator) -> Iterator[Split]:
    if data.groups is not None:
        fold_of = _group_folds(data.groups, data.strata, folds, rng)
        return (_split_with_test(data, np.flatnonzero(fold_of == fold)) for fold in np.unique(fold_of))
    rows = rng.permutation(_scorable(data))
    by_stratum = rows[np.argsort(data.strata[rows], kind="stable")]
    return (_split_with_test(data, by_stratum[fold::folds]) for fold in range(min(folds, len(rows))))


def _group_sizes(groups: Ints) -> Ints:
    sizes = np.bincount(groups)
    if len(sizes) < 2:
        raise InputError("All rows are in one group, so none can be held out. Check the groups.")
    return sizes


def _group_folds(groups: Ints, strata: Ints, folds: int, rng: np.random.Generator) -> Ints:
    """Each row's fold. From large to small, a group goes to the fold with least of its rarest stratum."""
    sizes = _group_sizes(groups)
    rarity = np.argsort(np.argsort(np.bincount(strata), kind="stable"))[strata]
    rarest = np.full(len(sizes), rarity.max())
    np.minimum.at(rarest, groups, rarity)
    order = np.argsort(-sizes * rng.uniform(0.7, 1.3, len(sizes)))
    totals, fold_of = [0] * min(folds, len(sizes)), np.empty(len(sizes), np.int64)
    within = [[0] * len(totals) for _ in range(rarity.max() + 1)]
    for group, size, kind in zip(order.tolist(), sizes[order].tolist(), rarest[order].tolist(), strict=True):
        loads = [alike + total for alike, total in zip(within[kind], totals, strict=True)]
        fold_of[group] = fold = loads.index(min(loads))
        totals[fold] += size
        within[kind][fold] += size
    return fold_of[groups]


def _hold_out(data: Dataset, share: float, rng: np.random.Generator) -> Split:
    wanted = max(round(share * data.owned), 1)
    if data.groups is None:
        # The order begins with a row of each class, so the test rows come from its end.
        order = stratified_order(np.arange(data.owned), data.strata, rng)
        spare = data.owned - (len(np.unique(data.strata)) if data.has_classes else 1)
        return _split_with_test(data, order[-max(min(wanted, spare), 1) :])
    sizes = _group_sizes(data.groups)
    order = rng.permutation(len(sizes))
    taken = 1 + np.argmin(np.abs(np.cumsum(sizes[order])[:-1] - wanted))
    return _split_with_test(data, np.flatnonzero(np.isin(data.groups, order[:taken])))


def _by_time(
    data: Dataset, times: Ints, share: float, folds: int, runs: int | None, rng: np.random.Generator
) -> list[Split]:
    """The latest rows are the test set of every fit. The cut falls between two dates."""
    rows_up_to = np.cumsum(np.bincount(times))[:-1]
    if not rows_up_to.size:
        raise InputError(
            "All rows have the same time, so they cannot be split by time. Check the time column."
        )
    late = times > np.argmin(np.abs(rows_up_to - (1 - share) * data.owned))
    runs = runs or _default_repeats(data.owned) * (1 if data.groups is not None else folds)
    if data.groups is None:
        return [Split(np.flatnonzero(~late), np.flatnonzero(late))] * runs
    splits = []
    for _ in range(runs):
        # A group with rows on both sides of the cut is a test group in one fold, and trains in the others.
        fold_of = _group_folds(data.groups, data.strata, folds, rng)
        seen_early, seen_late = (np.isin(data.groups, data.groups[side]) for side in (~late, late))
        for fold in np.unique(fold_of):
            train = ~late & ((fold_of != fold) | ~seen_late)
            test = late & ((fold_of == fold) | ~seen_early)
            if train.any() and test.any():
                splits.append(Split(np.flatnonzero(train), np.flatnonzero(test)))
    if not splits:
        raise InputError(
            "All the latest rows are in the same group as the earlier rows, so none can be a test row. "
            "Check the groups and the times."
        )
    return splits


def _from_splitter(data: Dataset, cv: Any) -> list[Split]:
    if isinstance(cv, str) or not (hasattr(cv, "split") or hasattr(cv, "__iter__")):
        raise InputError(
            Argument("cv"), f" is {cv!r:.60}. Give a number of folds, a splitter, or (train, test) pairs."
        )
    try:
        if hasattr(cv, "split"):
            labels = None if data.labels is None else data.labels[np.arange(data.owned)]
            pairs = cv.split(data.features, labels, *([] if data.groups is None else [data.groups]))
            rows = np.arange(data.owned)
        else:
            # The caller's positions count the unlabelled rows too.
            pairs, rows = cv, np.full(data.given_rows, -1)
            rows[data.positions] = np.arange(data.owned)
        splits = []
        for train, test in pairs:
            splits.append(
                Split(np.setdiff1d(rows[np.asarray(train)], -1), np.setdiff1d(rows[np.asarray(test)], -1))
            )
            _check_count(data, len(splits))
    except InputError:
        raise
    except (ValueError, TypeError, IndexError) as cause:
        raise InputError(
            Argument("cv"),
            f" could not split these rows ({cause}). Give another splitter, or a number of folds.",
        ) from None
    if not splits:
        raise InputError(
            Argument("cv"), " makes no split. If it is a generator that was used before, create it again."
        )
    for split in splits:
        _check_disjoint(data, split)
    return splits


def _check_disjoint(data: Dataset, split: Split) -> None:
    if not (split.train.size and split.test.size):
        raise InputError(Argument("cv"), " makes a split with no rows on one side. Give another splitter.")
    if np.isin(split.test, split.train).any():
        raise InputError(
            Argument("cv"),
            " puts a row on both sides of a split, which would make the measured loss too low. Give "
            "another splitter.",
        )
    if data.groups is not None and np.isin(data.groups[split.test], data.groups[split.train]).any():
        raise InputError(
            Argument("cv"),
            " puts a group on both sides of a split. Give a group splitter, such as GroupKFold.",
        )
    if data.times is not None and data.times[split.train].max() >= data.times[split.test].min():
        raise InputError(
            Argument("cv"),
            " trains on rows that are not strictly before its test rows. Leave out ",
            Argument("cv"),
            ", or ",
            Argument("time"),
            ".",
        )
