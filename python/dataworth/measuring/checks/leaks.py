"""Ways in which a table lets a model score well without learning anything."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from dataworth.measuring.data.columns import Columns
from dataworth.measuring.data.dataset import Dataset
from dataworth.measuring.data.frames import RowIndices, Values, is_sparse
from dataworth.measuring.data.labels import Labels
from dataworth.model.notice import Notice
from dataworth.model.wording import listed

LEAST_ROWS = 20
SAMPLED_CELLS = 2_000_000
SAMPLED_ROWS = 5_000
NOTABLE_TWIN_SHARE = 0.01
# A column gives the label away when it leaves this little of the label's disorder. Honest ones leave more:
# a mushroom's odour leaves 0.06.
MOST_DISORDER = {"classification": 0.02, "regression": 0.002}
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid|key|index|row|unnamed: 0)$)|[a-z]I[dD]$")


def find_leaks(data: Dataset, labels: Labels, train: RowIndices, test: RowIndices) -> list[Notice]:
    rng = np.random.default_rng(0)
    table = data.columns
    return [*_twins(table, labels, train, test, rng), *_identifiers(table), *_giveaways(table, labels, rng)]


def _twins(
    table: Columns, labels: Labels, train: RowIndices, test: RowIndices, rng: np.random.Generator
) -> Iterator[Notice]:
    def share_with_twin(hashes: NDArray[np.uint64]) -> float:
        return float(np.isin(hashes[test], hashes[train]).mean())

    hashes = _row_hashes(table, labels, None)
    share = share_with_twin(hashes)
    if share < NOTABLE_TWIN_SHARE or share * len(test) < 2:
        return
    # Where a few columns have a few values each, rows repeat by chance, and will in the future too.
    coarse = not (table.texts.size or is_sparse(table.numbers)) and len(np.unique(hashes)) < 0.9 * len(hashes)
    if coarse and share_with_twin(_row_hashes(table, labels, rng)) > share / 2:
        return
    copies = len(hashes) - len(np.unique(hashes))
    yield Notice(
        "duplicate-rows",
        f"{copies:,} rows are duplicates, so {share:.0%} of the scoring rows have a twin in training. Unless "
        "future rows repeat as often, the curve is too good: remove the copies, or give each set of them a "
        "group.",
        serious=share >= 0.5,
    )


def _row_hashes(table: Columns, labels: Labels, shuffler: np.random.Generator | None) -> NDArray[np.uint64]:
    """Equal for equal rows. With a `shuffler`, of a table whose columns are each shuffled alone."""
    columns: list[Any] = [labels.values, *table.codes.T]
    columns += [np.fromiter(map(hash, texts), np.int64) >> 12 for texts in table.texts.T]
    if is_sparse(table.numbers):
        columns.append(table.numbers @ np.random.default_rng(0).uniform(1, 2, table.numbers.shape[1]))
    else:
        columns += list(table.numbers.T)
    hashes = np.zeros(table.shape[0], np.uint64)
    for column in columns:
        bits = np.nan_to_num(column + 0.0, nan=np.pi).view(np.uint64)
        hashes = (hashes ^ (bits if shuffler is None else shuffler.permutation(bits))) * np.uint64(
            0x9E3779B97F4A7C15
        )
        hashes ^= hashes >> np.uint64(29)
    return hashes


def _identifiers(table: Columns) -> Iterator[Notice]:
    rows = table.shape[0]
    if rows < LEAST_ROWS or is_sparse(table.numbers):
        return
    names = [
        name
        for name, levels in zip(table.names_of("category"), table.levels, strict=True)
        if len(levels) >= (0.5 if _ID_NAME.search(name) else 0.95) * rows
    ]
    head = table.numbers[:LEAST_ROWS]
    number_names = table.names_of("number")
    for place in np.flatnonzero((head == np.floor(head)).all(axis=0)):
        if _numbers_the_rows(number_names[place], table.numbers[:, place]):
            names.append(number_names[place])
    if names:
        yield Notice(
            "identifier-column",
            f"{_subject(names, 'seem')} only to identify rows. That teaches nothing, and can leak the label: "
            "drop it.",
        )


def _numbers_the_rows(name: str, column: Values) -> bool:
    if _ID_NAME.search(name):
        return len(np.unique(column)) >= 0.5 * len(column)
    distinct = len(np.unique(column)) / len(column)
    counts_up = distinct == 1 and np.ptp(column) < 2 * len(column)
    # Long serial numbers rise down the file, with a repeat or a new batch here and there.
    serial = distinct >= 0.9 and column.min() >= 10_000 and np.mean(np.diff(column) > 0) >= 0.75
    return bool(counts_up or serial)


def _giveaways(table: Columns, labels: Labels, rng: np.random.Generator) -> Iterator[Notice]:
    """Sorting by such a column leaves neighbouring rows with the same label."""
    if is_sparse(table.numbers) or table.shape[1] < 2:
        return
    rows = rng.permutation(table.shape[0])[: int(np.clip(SAMPLED_CELLS / table.shape[1], 100, SAMPLED_ROWS))]
    sample, targets = table[rows], labels.values[rows]
    if labels.classes is None:
        targets = rankdata(targets)

    def disorder(ordered: Values) -> float:
        if labels.classes is None:
            return float(np.sum(np.diff(ordered) ** 2))
        return float(np.count_nonzero(np.diff(ordered)) - (len(np.unique(ordered)) - 1))

    if (by_chance := disorder(targets)) < LEAST_ROWS:
        return
    # The alphabet's order is no part of a category.
    categories = (
        rng.permutation(len(levels) + 1)[codes]
        for codes, levels in zip(sample.codes.T, table.levels, strict=True)
    )
    columns = zip(
        [*table.names_of("number"), *table.names_of("category")],
        [*sample.numbers.T, *categories],
        strict=True,
    )
    names = [
        name
        for name, column in columns
        if disorder(targets[np.argsort(column, kind="stable")]) <= MOST_DISORDER[labels.task] * by_chance
    ]
    if names:
        yield Notice(
            "label-leak",
            f"{_subject(names, 'give')} the label away. Unless it is known before the label is, drop it and "
            "measure again.",
            serious=True,
        )


def _subject(names: list[str], verb: str) -> str:
    shown = listed(map(repr, names))
    return f"The column {shown} {verb}s" if len(names) == 1 else f"Each of the columns {shown} {verb}s"
