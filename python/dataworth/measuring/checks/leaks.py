"""Finds data leakage: duplicate rows, identifiers, and columns that reveal the label."""

import re
from collections.abc import Iterator

import numpy as np
from scipy.stats import rankdata

from dataworth.measuring.checks.annotations import find_annotation_faults
from dataworth.measuring.data.columns import Columns
from dataworth.measuring.data.dataset import Dataset
from dataworth.measuring.data.frames import RowIndices, Values, is_sparse
from dataworth.measuring.data.labels import Labels
from dataworth.model.checks import Ints
from dataworth.model.notice import Notice
from dataworth.model.wording import listed

LEAST_CHECKED_ROWS = 20
SAMPLED_CELLS = 2_000_000
SAMPLED_ROWS = 5_000
NOTABLE_DUPLICATE_SHARE = 0.01
# A column leaks if sorting by it leaves at most this share of the variation between neighbouring labels.
# Strong real features leave more: odour leaves 0.06 in the mushroom data.
MOST_VARIATION_LEFT = {"classification": 0.02, "regression": 0.002}
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid|key|index|row|unnamed: 0)$)|[a-z]I[dD]$")


def find_leaks(data: Dataset, labels: Labels, train: RowIndices, test: RowIndices) -> list[Notice]:
    rng = np.random.default_rng(0)
    table = data.columns
    return [
        *find_annotation_faults(data, labels),
        *_duplicate_rows(table, labels, train, test, rng),
        *_identifiers(table),
        *_target_leaks(table, labels, rng),
    ]


def _duplicate_rows(
    table: Columns, labels: Labels, train: RowIndices, test: RowIndices, rng: np.random.Generator
) -> Iterator[Notice]:
    def duplicated_share(hashes: Ints) -> float:
        return float(np.isin(hashes[test], hashes[train]).mean())

    hashes = _row_hashes(table, labels, None)
    share = duplicated_share(hashes)
    if share < NOTABLE_DUPLICATE_SHARE or share * len(test) < 2:
        return
    # Where a few columns have a few values each, rows repeat by chance, and will in the future too.
    coarse = not (table.texts.size or is_sparse(table.numbers)) and len(np.unique(hashes)) < 0.9 * len(hashes)
    if coarse and duplicated_share(_row_hashes(table, labels, rng)) > share / 2:
        return
    copies = len(hashes) - len(np.unique(hashes))
    yield Notice(
        "duplicate-rows",
        f"{copies:,} rows are duplicates, so {share:.0%} of the test rows have a copy in the training set. "
        "Unless future rows repeat as often, the measured loss is too low. Remove the copies, or put the "
        "copies of each row in one group.",
        serious=share >= 0.5,
    )


def _row_hashes(table: Columns, labels: Labels, shuffler: np.random.Generator | None) -> Ints:
    """A hash of each row with its label. A `shuffler` first shuffles each column on its own."""
    numbers = table.numbers
    if is_sparse(numbers):
        numbers = numbers @ np.random.default_rng(0).uniform(1, 2, numbers.shape[1])
    texts = [np.fromiter(map(hash, column), np.int64) for column in table.texts.T]
    cells = np.column_stack([labels.values, table.codes, *texts, numbers])
    # Equal values must have equal bytes, which neither -0.0 and 0.0 nor all NaNs have.
    cells += 0.0
    cells[np.isnan(cells)] = np.nan
    if shuffler is not None:
        shuffler.permuted(cells, axis=0, out=cells)
    return np.fromiter((hash(row.tobytes()) for row in cells), np.int64, len(cells))


def _identifiers(table: Columns) -> Iterator[Notice]:
    rows = table.shape[0]
    if rows < LEAST_CHECKED_ROWS or is_sparse(table.numbers):
        return
    names = [
        name
        for name, levels in zip(table.names_of("category"), table.levels, strict=True)
        if len(levels) >= (0.5 if _ID_NAME.search(name) else 0.95) * rows
    ]
    head = table.numbers[:LEAST_CHECKED_ROWS]
    number_names = table.names_of("number")
    for index in np.flatnonzero((head == np.floor(head)).all(axis=0)):
        if _is_row_identifier(number_names[index], table.numbers[:, index]):
            names.append(number_names[index])
    if names:
        yield Notice(
            "identifier-column",
            f"{_subject(names, 'seem')} only to identify rows. A model cannot learn from an identifier, and "
            "it can leak the label. Drop it.",
        )


def _is_row_identifier(name: str, column: Values) -> bool:
    if _ID_NAME.search(name):
        return len(np.unique(column)) >= 0.5 * len(column)
    distinct = len(np.unique(column)) / len(column)
    counts_up = distinct == 1 and np.ptp(column) < 2 * len(column)
    # Long serial numbers mostly increase down the file, apart from a few repeats and new batches.
    serial = distinct >= 0.9 and column.min() >= 10_000 and np.mean(np.diff(column) > 0) >= 0.75
    return bool(counts_up or serial)


def _target_leaks(table: Columns, labels: Labels, rng: np.random.Generator) -> Iterator[Notice]:
    """Finds the columns for which, after sorting, neighbouring rows nearly always have the same label."""
    if is_sparse(table.numbers) or table.shape[1] < 2:
        return
    rows = rng.permutation(table.shape[0])[: int(np.clip(SAMPLED_CELLS / table.shape[1], 100, SAMPLED_ROWS))]
    sample, targets = table[rows], labels.values[rows]
    if labels.classes is None:
        targets = rankdata(targets)

    def variation(ordered: Values) -> float:
        if labels.classes is None:
            return float(np.sum(np.diff(ordered) ** 2))
        return float(np.count_nonzero(np.diff(ordered)) - (len(np.unique(ordered)) - 1))

    if (by_chance := variation(targets)) < LEAST_CHECKED_ROWS:
        return
    # Shuffle the levels, because their alphabetical order has no meaning.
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
        if variation(targets[np.argsort(column, kind="stable")])
        <= MOST_VARIATION_LEFT[labels.task] * by_chance
    ]
    if names:
        yield Notice(
            "label-leak",
            f"{_subject(names, 'give')} the label away. Unless its value is known at prediction time, drop "
            "it and measure again.",
            serious=True,
        )


def _subject(names: list[str], verb: str) -> str:
    shown = listed(map(repr, names))
    return f"The column {shown} {verb}s" if len(names) == 1 else f"Each of the columns {shown} {verb}s"
