"""Sets up a learner for one data set: creates its estimators, and chooses the form of their features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from narwhals.dependencies import is_polars_dataframe
from sklearn.compose import ColumnTransformer

from dataworth.measuring.data.columns import Columns, Kind, as_columns
from dataworth.measuring.data.dataset import Dataset
from dataworth.measuring.data.frames import RowIndices, is_frame, take_rows
from dataworth.measuring.data.labels import Labels
from dataworth.measuring.learners.boosters import NativeCategories, is_plain_booster, with_booster_defaults
from dataworth.measuring.learners.encoding import Encoded
from dataworth.measuring.learners.estimators import (
    input_tags,
    is_sklearn_native,
    make_estimator,
    parts_of,
    seeded,
    unfitted_copy,
)
from dataworth.measuring.learners.fitting import fit_any_labels, trial_fit
from dataworth.measuring.learners.metadata import weight_keywords
from dataworth.measuring.learners.preparation import Preparation
from dataworth.measuring.metrics.losses import Metric, Scoring
from dataworth.measuring.running.cpu_time import timed
from dataworth.measuring.sampling.subsets import stratified_order
from dataworth.model.checks import Floats, Ints, as_amount
from dataworth.model.errors import Argument, InputError
from dataworth.model.protocols import Learner, Task

TRIAL_ROWS = 200


class Trained(NamedTuple):
    """A fitted model, the rows that trained it, and the CPU seconds that this took."""

    model: Any
    rows: RowIndices
    seconds: float


@dataclass(frozen=True)
class Trainer:
    """Trains one learner on any rows of one data set.

    Attributes:
        estimators: An unfitted estimator for each run.
        sklearn_native: Whether all its parts are scikit-learn's or ours. If so, training error is measured.
        kernel_columns: If `features` is a precomputed kernel, the column that belongs to each row.
        as_array_of: If `features` is an array made from the caller's data frame, the kinds of its columns.
        preparation: If the learner prepared `features`, the step that prepares other rows.
        training_labels: Labels, such as a supplier's, that replace `labels` in training but not in scoring.
    """

    name: str
    estimators: tuple[Any, ...]
    features: Any
    sklearn_native: bool
    labels: Labels
    weights: Floats | None
    groups: Ints | None
    kernel_columns: RowIndices | None = None
    as_array_of: tuple[Kind, ...] | None = None
    preparation: Preparation | None = None
    training_labels: Labels | None = None

    def convert(self, features: Any) -> Any:
        """Convert other rows from the caller's form to the form that the trained models take."""
        if self.preparation is not None:
            return self.preparation(features)
        return features if self.as_array_of is None else as_columns(features, self.as_array_of).numbers

    def train(self, run: int, rows: RowIndices) -> Trained:
        """Fit a copy of this run's estimator on these rows, with their weights and groups."""
        model = unfitted_copy(self.estimators[run])
        given = self.scoring(Trained(model, rows, 0.0), rows)
        if self.training_labels is not None:
            given = given._replace(truth=self.training_labels[rows])
        fitted, seconds = timed(
            lambda: fit_any_labels(model, given.features, given.truth, given.weights, given.groups)
        )
        return Trained(fitted, rows, as_amount("fit_seconds_", getattr(fitted, "fit_seconds_", seconds)))

    def features_of(self, trained: Trained, rows: RowIndices) -> Any:
        """The trained model's input for these rows."""
        features = take_rows(self.features, rows)
        return features if self.kernel_columns is None else features[:, self.kernel_columns[trained.rows]]

    def scoring(self, trained: Trained, rows: RowIndices) -> Scoring:
        """A metric's input for scoring the trained model on these rows."""
        weights = None if self.weights is None else self.weights[rows]
        groups = None if self.groups is None else self.groups[rows]
        features = self.features_of(trained, rows)
        return Scoring(trained.model, features, self.labels[rows], weights, self.labels.classes, groups)


@dataclass(frozen=True)
class LossFunction:
    """A model outside scikit-learn: `loss(train_indices, test_indices)` trains and scores it."""

    name: str
    loss: Callable[[RowIndices, RowIndices], float]


def make_trainer(name: str, learner: Any, data: Dataset, metric: Metric, seeds: Sequence[int]) -> Trainer:
    """`learner` is a `Learner` or an estimator."""
    if (labels := data.labels) is None:
        raise InputError(f"{name} needs labels. Give y.")
    estimators = tuple(_estimator(learner, labels.task, seed) for seed in seeds)
    first = estimators[0]
    model = first.estimator if isinstance(first, Encoded) else first
    if metric.methods and not any(hasattr(model, method) for method in metric.methods):
        raise InputError(
            f"{metric.name} needs {' or '.join(metric.methods)}, which {name} lacks. Choose another metric "
            "or learner, or wrap it in scikit-learn's CalibratedClassifierCV."
        )
    if data.weights is not None and weight_keywords(model) is None:
        raise InputError(
            f"{name} takes no ",
            Argument("sample_weight"),
            ". Choose another learner, or leave the weights out.",
        )
    trainer = Trainer(
        name, estimators, data.features, is_sklearn_native(first), labels, data.weights, data.groups
    )
    if isinstance(learner, Learner) and learner.prepare is not None:
        preparation = Preparation(name, learner.prepare)
        return replace(trainer, features=preparation.of_dataset(data), preparation=preparation)
    if input_tags(first).pairwise:
        return replace(trainer, features=_kernel(name, data), kernel_columns=data.positions)
    features = _features_for(first, data, labels)
    if isinstance(features, Columns) and model is first:
        trainer = replace(trainer, estimators=tuple(_encoded(each, labels.task) for each in estimators))
    was_made_array = is_frame(data.features) and isinstance(features, np.ndarray)
    return replace(trainer, features=features, as_array_of=data.columns.kinds if was_made_array else None)


def _kernel(name: str, data: Dataset) -> Any:
    """The kernel or distances between all rows and those that may be trained on."""
    if data.features.shape[1:] != (data.given_rows,):
        raise InputError(
            f"{name} takes a precomputed kernel or distances, so X must be square, with a column for each of "
            f"its {data.given_rows:,} rows. Give that matrix, or a learner that takes features."
        )
    return data.features.to_numpy() if is_frame(data.features) else data.features


def _estimator(learner: Any, task: Task, seed: int) -> Any:
    estimator = make_estimator(learner, task, seed) if isinstance(learner, Learner) else learner
    try:
        return with_booster_defaults(seeded(estimator, seed), seed)
    except Exception as cause:
        raise InputError(
            f"{type(estimator).__name__} cannot be copied for each fit ({cause}). Fix that error, or "
            "give a function (train_indices, test_indices) -> loss."
        ) from cause


def _encoded(estimator: Any, task: Task) -> Encoded:
    if is_plain_booster(estimator):
        return NativeCategories(estimator, task=task)
    return Encoded(
        estimator, task=task, style="counts" if input_tags(estimator).positive_only else "indicators"
    )


def _features_for(estimator: Any, data: Dataset, labels: Labels) -> Any:
    """The caller's own features, or `Columns` to be encoded. Without tags, a trial fit decides."""
    if isinstance(estimator, Encoded):
        return data.columns
    tags = input_tags(estimator)
    if tags.string or any(isinstance(part, ColumnTransformer) for part in parts_of(estimator)):
        return data.features
    table = data.columns
    if not table.all_numbers or (table.has_missing_numbers and not tags.allow_nan):
        other, other_estimator = table, _encoded(estimator, labels.task)
    elif is_polars_dataframe(data.features) and not is_sklearn_native(estimator):
        # The command line reads a polars frame, and much code knows only arrays.
        other, other_estimator = table.numbers, estimator
    else:
        return data.features
    if is_plain_booster(estimator) and is_polars_dataframe(data.features):
        return other
    rows = _trial_rows(data)
    groups = None if data.groups is None else data.groups[rows]
    outcome = trial_fit(estimator, take_rows(data.features, rows), labels[rows], groups)
    if outcome == "fails" and trial_fit(other_estimator, other[rows], labels[rows], groups) == "fits":
        return other
    # Where neither form works, the estimator's error about the caller's own is the more useful one.
    return other if outcome == "crashes" else data.features


def _trial_rows(data: Dataset) -> RowIndices:
    """A small sample that includes every class, and a missing value of each column that has one."""
    table, rows = data.columns, np.arange(len(data.positions))
    sample = stratified_order(rows, data.strata, np.random.default_rng(0))[:TRIAL_ROWS]
    missing = np.c_[table.codes < 0, table.texts == ""]
    if isinstance(table.numbers, np.ndarray):
        missing = np.c_[missing, np.isnan(table.numbers)]
    else:
        missing = np.c_[missing, np.isnan(table.numbers.sum(axis=1))]
    return np.union1d(sample, missing.argmax(axis=0))
