"""What is to be predicted: classes or regression targets."""

from dataclasses import dataclass

import numpy as np

from dataworth.measuring.data.frames import RowIndices, Values, factorize
from dataworth.model.checks import Ints
from dataworth.model.errors import InputError, unknown_name
from dataworth.model.notice import Notice
from dataworth.model.protocols import Task

# Whole numbers with more distinct values than this may be classes or regression targets.
MOST_PLAIN_CLASSES = 20
MOST_CLASSES = 10_000
REGRESSION_STRATA = 10
_NEGATIVE = {"0", "-1", "false", "f", "no", "n", "negative", "neg"}
_POSITIVE = {"1", "true", "t", "yes", "y", "positive", "pos"}


@dataclass(frozen=True)
class Labels:
    """`values` are regression targets, or indices into `classes`."""

    values: Values
    classes: Values | None

    @property
    def task(self) -> Task:
        return "regression" if self.classes is None else "classification"

    @property
    def class_counts(self) -> dict[str, int] | None:
        if self.classes is None:
            return None
        counts = np.bincount(self.values, minlength=len(self.classes))
        return {str(label): int(count) for label, count in zip(self.classes, counts, strict=True)}

    @property
    def strata(self) -> Ints:
        """What the subsets are stratified by: the classes, or the deciles of the targets."""
        if self.classes is not None:
            return self.values
        edges = np.quantile(self.values, np.arange(1, REGRESSION_STRATA) / REGRESSION_STRATA)
        return np.searchsorted(edges, self.values).astype(np.int64)

    def first(self, rows: int) -> "Labels":
        return Labels(self.values[:rows], self.classes)

    def index_of(self, label: object) -> int:
        """The index of a class in `classes`, whether it is given as it is or as text."""
        names = list(self.class_counts or ())
        whole = str(int(label)) if isinstance(label, float) and label.is_integer() else str(label)
        for spelling in (str(label), whole, str(label).capitalize()):
            if spelling in names:
                return names.index(spelling)
        raise unknown_name("class", str(label), names)

    def positive(self, chosen: object) -> int:
        """The index of the class to be detected: the chosen one, else 1, true or yes, else the rarer."""
        if chosen is not None:
            return self.index_of(chosen)
        counts = self.class_counts or {}
        names = [name.lower() for name in counts]
        if len(names) == 2 and _NEGATIVE.intersection(names) and _POSITIVE.intersection(names):
            return int(names[1] in _POSITIVE)
        return int(np.argmin(list(counts.values())))

    def __getitem__(self, rows: RowIndices) -> Values:
        """The labels of these rows, as the user gave them."""
        return self.values[rows] if self.classes is None else self.classes[self.values[rows]]


def guess_task(values: Values) -> tuple[Task, list[Notice]]:
    """Guess the task from the labels. A doubtful guess comes with a notice."""
    if values.dtype.kind not in "iuf":
        return "classification", []
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) <= 2 or (_are_whole(distinct) and not _look_like_regression_targets(counts)):
        if len(distinct) <= MOST_PLAIN_CLASSES:
            return "classification", []
        message = (
            f"The label's {len(distinct):,} whole numbers were taken as classes. If they are regression "
            "targets, give the metric mae, mse or rmse."
        )
        return "classification", [Notice("task-guessed", message)]
    message = (
        f"The label's {len(distinct):,} distinct numbers were taken as regression targets, so the price of "
        "an error is the cost of missing by one unit. Give the metric mae, mse or rmse to confirm it, or "
        "error if they are classes."
    )
    return "regression", [Notice("task-guessed", message)]


def as_labels(values: Values, task: Task) -> Labels:
    """`values` has no missing entry."""
    if task == "regression":
        if values.dtype.kind not in "biuf":
            raise InputError(
                f"The label holds {str(values[0])!r:.40}, but a regression needs numbers. "
                "For classes, give a classifier and a metric such as error."
            )
        if not np.isfinite(values).all():
            raise InputError("The label holds an infinite number. Correct or remove that row.")
        return Labels(values.astype(np.float64), None)
    classes, codes = factorize(values)
    if len(classes) < 2:
        raise InputError(
            f"Every row has the label {str(classes[0])!r:.40}, so there is nothing to learn. "
            "Check the target column, or get rows of another class."
        )
    if len(classes) > MOST_CLASSES or (len(classes) > MOST_PLAIN_CLASSES and len(classes) > len(codes) / 2):
        raise InputError(
            f"The label has {len(classes):,} distinct values in {len(codes):,} rows: too many to be classes "
            f"(at most {MOST_CLASSES:,}, with two rows each). Check the target column, or for regression "
            "give the metric mae, mse or rmse."
        )
    # scikit-learn takes neither fractions nor dates as classes.
    if classes.dtype.kind == "f" and _are_whole(classes):
        classes = classes.astype(np.int64)
    elif classes.dtype.kind not in "biu":
        classes = classes.astype(str)
        order = np.argsort(classes)
        classes, codes = classes[order], np.argsort(order)[codes]
    return Labels(codes, classes)


def _look_like_regression_targets(counts: Ints) -> bool:
    """Whether a histogram of integers has many rare values, or a single peak with thin tails."""
    if len(counts) > MOST_PLAIN_CLASSES and np.mean(counts < 3) >= 0.5:
        return True
    if len(counts) <= 10 or counts.argmax() == 0 or counts.max() > counts.sum() / 3:
        return False
    indices = np.arange(len(counts))
    return bool(np.cov(indices, fweights=counts) < 0.6 * indices.var())


def _are_whole(numbers: Values) -> bool:
    return bool(((numbers == np.floor(numbers)) & (np.abs(numbers) < 2**62)).all())
