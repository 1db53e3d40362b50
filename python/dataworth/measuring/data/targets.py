"""Multi-label and multi-output targets: a set of labels, or several regression targets, for each row."""

import ast
import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np

from dataworth.measuring.data.frames import (
    MOST_VALUES,
    RowIndices,
    Values,
    as_values,
    factorize,
    is_frame,
    is_sparse,
    missing_in,
    one_per_row,
)
from dataworth.measuring.data.labels import Labels, guess_task
from dataworth.model.checks import Ints
from dataworth.model.errors import InputError
from dataworth.model.protocols import Task

MOST_LABELS = 1_000
MOST_STRATA = 10
LEAST_STRATUM_ROWS = 10
_BOOLEAN_WORDS = {"0": 0.0, "false": 0.0, "no": 0.0, "1": 1.0, "true": 1.0, "yes": 1.0}
COLLECTIONS = (list, tuple, set, frozenset, np.ndarray)


@dataclass(frozen=True)
class SeveralTargets(Labels):
    """`values` index the rows of `table`, which has a column for each target. Labels are 0 or 1."""

    table: Values
    are_labels: bool

    @property
    def task(self) -> Task:
        return "classification" if self.are_labels else "regression"

    @property
    def strata(self) -> Ints:
        """The most common sets of labels and all the others, or the deciles of the first target."""
        if not self.are_labels:
            return super().strata
        counts = np.bincount(self.values)
        commonest = np.argsort(-counts, kind="stable")[:MOST_STRATA]
        is_common = np.isin(self.values, commonest[counts[commonest] >= LEAST_STRATUM_ROWS])
        return np.unique(np.where(is_common, self.values, -1), return_inverse=True)[1]

    def __getitem__(self, rows: RowIndices) -> Values:
        return self.table[self.values[rows]]


def target_columns(features: Any, y: Any) -> list[str]:
    """The columns of `features` that `y` names, if it holds names and not labels."""
    if isinstance(y, str):
        return [y]
    is_short_list = is_frame(features) and isinstance(y, list | tuple) and len(y) != features.shape[0]
    are_names = is_short_list and all(isinstance(each, str) for each in y)
    return list(dict.fromkeys(y)) if are_names and not set(y).isdisjoint(features.columns) else []


def as_targets(name: str, y: Any, rows: int | None) -> Values:
    """An entry for each row, or None. It is a value, a frozenset of labels, or a tuple of numbers."""
    if is_sparse(y) and y.ndim == 2:
        _check_width(*y.shape)
        y = y.toarray()
    if len(getattr(y, "shape", ())) == 2 and y.shape[1] > 1:
        _check_width(*y.shape)
        entries = _rows_of([y[each] for each in y.columns] if is_frame(y) else list(np.asarray(y).T))
    elif (cells := _collections(y)) is None:
        return one_per_row(name, y, rows)
    elif all(cell is None or (len(cell) == 1 and not isinstance(cell, set | frozenset)) for cell in cells):
        return one_per_row(name, [None if cell is None else cell[0] for cell in cells], rows)
    else:
        entries = _from_collections(cells)
    one_per_row(name, np.empty(len(entries)), rows)
    return np.fromiter(entries, dtype=object, count=len(entries))


def are_several(targets: Values) -> bool:
    first = next((each for each in targets if each is not None), None) if targets.dtype == object else None
    return isinstance(first, frozenset | tuple)


def joined_targets(targets: Values, others: Values) -> Values:
    entries = [*targets.tolist(), *others.tolist()]
    if not (are_several(targets) or are_several(others)):
        return as_values(entries)
    # In a small test set, every row may have just one label.
    return np.fromiter((frozenset([each]) if isinstance(each, str) else each for each in entries), object)


def as_several_targets(targets: Values, task: Task | None) -> SeveralTargets:
    """`targets` has no missing entry. Without a `task`, they are labels if they hold only 0 and 1."""
    forms = {len(each) if isinstance(each, tuple) else type(each) for each in targets}
    if len(forms) > 1:
        raise InputError(
            "The test set's targets differ in form from the training set's. Give both the same columns."
        )
    if forms == {frozenset}:
        if task == "regression":
            raise InputError("The targets are sets of labels. Give a classifier, and a metric such as error.")
        matrix = _indicators(targets)
    else:
        matrix = np.array(targets.tolist(), dtype=np.float64)
    are_labels = task != "regression" and bool(np.isin(matrix, (0, 1)).all())
    if not np.isfinite(matrix).all():
        raise InputError("A target holds an infinite number. Correct or remove that row.")
    tasks = {task} if task else {guess_task(column)[0] for column in matrix.T}
    if not are_labels and "regression" not in tasks:
        raise InputError(
            "Several target columns must hold labels as 0 and 1, or regression targets, and these seem to "
            "hold other classes. Measure one column at a time, or for regression give the metric mae."
        )
    table, codes = np.unique(matrix.astype(np.int8) if are_labels else matrix, axis=0, return_inverse=True)
    if len(table) < 2:
        raise InputError("Every row has the same targets, so there is nothing to learn. Check the columns.")
    return SeveralTargets(codes.ravel(), None, table, are_labels)


def _check_width(rows: int, width: int) -> None:
    if width > MOST_LABELS or rows * width > MOST_VALUES:
        raise InputError(
            f"There are {width:,} labels or targets for {rows:,} rows, and each needs a model. Keep the most "
            f"important ones, {MOST_LABELS:,} at most."
        )


def _indicators(sets: Values) -> Values:
    columns = {label: index for index, label in enumerate(sorted(frozenset().union(*sets)))}
    _check_width(len(sets), len(columns))
    # scikit-learn reads a single column as binary classification, so there are always at least two.
    matrix = np.zeros((len(sets), max(len(columns), 2)), np.int8)
    for row, labels in zip(matrix, sets, strict=True):
        row[[columns[label] for label in labels]] = 1
    return matrix


def _rows_of(columns: list[Any]) -> list[Any]:
    matrix = np.column_stack([_as_numbers(as_values(column)) for column in columns])
    return [None if np.isnan(row).any() else tuple(row.tolist()) for row in matrix]


def _as_numbers(values: Values) -> Values:
    if values.dtype.kind in "biuf":
        return values.astype(np.float64)
    distinct, codes = factorize(values)
    if unknown := [str(each) for each in distinct if str(each).lower() not in _BOOLEAN_WORDS]:
        raise InputError(
            f"One of the target columns holds {unknown[0]!r:.40}. Several columns must hold numbers, or say "
            "whether a row has a label: 1 or 0, true or false, yes or no. Measure one column at a time, or "
            "give one column with a list of labels for each row."
        )
    return np.array([*(_BOOLEAN_WORDS[str(each).lower()] for each in distinct), np.nan])[codes]


def _collections(y: Any) -> list[Any] | None:
    """The cells of a column of lists or sets, with None for a missing one. Any other column gives None."""
    if (
        not hasattr(y, "__len__")
        or isinstance(y, str | dict | set)
        or getattr(y, "ndim", 1) == 0
        or not len(y)
    ):
        return None
    if is_frame(y):
        y = y[y.columns[0]]
    if len(getattr(y, "shape", (0,))) != 1 or getattr(getattr(y, "dtype", None), "kind", "O") in "biufmM":
        return None
    cells = y.to_list() if hasattr(y, "to_list") else list(y)
    if not any(isinstance(cell, COLLECTIONS) for cell in cells):
        return _parsed_lists(cells)
    # A lone label, as some tools save it, counts as a list of one.
    lone = as_values([None if isinstance(cell, COLLECTIONS) else cell for cell in cells])
    return [
        cell if isinstance(cell, COLLECTIONS) else None if is_missing else [cell]
        for cell, is_missing in zip(cells, missing_in(lone), strict=True)
    ]


def _parsed_lists(cells: list[Any]) -> list[Any] | None:
    """Lists of names as a CSV file holds them, such as `['billing', 'login']`."""
    lists = {}
    for text in dict.fromkeys(cell for cell in cells if isinstance(cell, str) and cell):
        try:
            # A lone label beside such lists counts as a list of one.
            names = ast.literal_eval(text) if text.startswith("[") else [text]
        except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
            return None
        if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
            return None
        lists[text] = names
    if all(len(names) == 1 for names in lists.values()):
        return None
    return [lists.get(cell) if isinstance(cell, str) else None for cell in cells]


def _from_collections(cells: list[Any]) -> list[Any]:
    """Equally long lists of numbers are the rows of a matrix. Any others are sets of labels."""
    present = [cell for cell in cells if cell is not None]
    widths = {len(cell) for cell in present}
    are_numbers = all(isinstance(each, numbers.Number | np.bool_ | None) for cell in present for each in cell)
    are_sets = any(isinstance(cell, set | frozenset) for cell in present)
    if len(widths) == 1 and min(widths) > 1 and are_numbers and not are_sets:
        blank = [None] * min(widths)
        return _rows_of(list(zip(*(blank if cell is None else cell for cell in cells), strict=True)))
    return [None if cell is None else frozenset(map(_label_name, cell)) for cell in cells]


def _label_name(label: Any) -> str:
    return str(int(label)) if isinstance(label, float) and label.is_integer() else str(label)
