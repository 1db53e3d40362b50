"""The estimator behind each built-in learner."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone
from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import SVC, SVR

from dataworth.measuring.learners.encoding import Encoded
from dataworth.measuring.learners.pruned_tree import PrunedTreeClassifier, PrunedTreeRegressor
from dataworth.measuring.learners.text import TextClassifier, TextRegressor
from dataworth.model.errors import InputError
from dataworth.model.protocols import Task

MOST_FOREST_BYTES = 600_000_000


def auto(task: Task, random_state: int) -> Encoded:
    """A fallback for calls to `make` without data. A measurement replaces `auto` with the chosen learner."""
    kind = _FallbackClassifier if task == "classification" else _FallbackRegressor
    return Encoded(kind(random_state=random_state), task=task, style="ranks")


def tree(task: Task, random_state: int) -> Encoded:
    kind = PrunedTreeClassifier if task == "classification" else PrunedTreeRegressor
    return Encoded(kind(random_state=random_state), task=task, style="ranks")


def forest(task: Task, random_state: int) -> Encoded:
    if task == "classification":
        model = RandomForestClassifier(random_state=random_state)
    else:
        model = RandomForestRegressor(max_features=1 / 3, min_samples_leaf=3, random_state=random_state)
    return Encoded(model, task=task, style="ranks")


def extra_forest(task: Task, random_state: int) -> Encoded:
    if task == "classification":
        model = _BoundedExtraTrees(50, random_state=random_state)
    else:
        model = ExtraTreesRegressor(50, max_features=0.7, min_samples_leaf=2, random_state=random_state)
    return Encoded(model, task=task, style="ranks")


def boosting(task: Task, random_state: int) -> Encoded:
    kind = _BoostedClassifier if task == "classification" else _BoostedRegressor
    return Encoded(kind(random_state=random_state), task=task, style="ranks")


def deep_boosting(task: Task, random_state: int) -> Encoded:
    kind = _DeepClassifier if task == "classification" else _DeepRegressor
    return Encoded(kind(random_state=random_state), task=task, style="ranks")


def logistic(task: Task, random_state: int) -> Encoded:
    model = LogisticRegression(max_iter=1000) if task == "classification" else Ridge()
    return Encoded(model, task=task, style="indicators")


def naive_bayes(task: Task, random_state: int) -> Encoded:
    if task != "classification":
        raise InputError(
            "naive-bayes predicts classes, and cannot do regression. Choose another learner, such as forest."
        )
    return Encoded(MultinomialNB(), task=task, style="counts")


def svm(task: Task, random_state: int) -> Encoded:
    model = SVC(C=10) if task == "classification" else _StandardisedSVR()
    return Encoded(model, task=task, style="indicators")


def linear_text(task: Task, random_state: int) -> TextClassifier | TextRegressor:
    return TextClassifier(random_state=random_state) if task == "classification" else TextRegressor()


FACTORIES = {
    "auto": auto,
    "tree": tree,
    "forest": forest,
    "extra-forest": extra_forest,
    "boosting": boosting,
    "deep-boosting": deep_boosting,
    "logistic": logistic,
    "naive-bayes": naive_bayes,
    "svm": svm,
    "linear-text": linear_text,
}


class _Boosted(BaseEstimator):  # type: ignore[misc]
    """Boosting whose settings change smoothly with the number of rows, so that its curve has no jumps.

    scikit-learn's defaults cannot split fewer than 40 rows, and begin to stop early at 10,000.
    """

    model: Any
    leaves_per_sqrt_rows, max_features = 0.25, 0.3

    def __init__(self, random_state: int | None = None, options: dict[str, Any] | None = None) -> None:
        self.random_state = random_state
        self.options = options

    def option_names(self) -> list[str]:
        return list(self.model.get_params())

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.fitted_ = clone(self.model).set_params(
            min_samples_leaf=int(np.clip(len(y) ** 0.5 / 2, 1, 20)),
            max_leaf_nodes=int(np.clip(len(y) ** 0.5 * self.leaves_per_sqrt_rows, 4, 31)),
            max_features=self.max_features,
            l2_regularization=1.0,
            early_stopping=False,
            random_state=self.random_state,
        )
        self.fitted_.set_params(**self.options or {}).fit(X, y, sample_weight=sample_weight)
        return self

    def predict(self, X: Any) -> Any:
        return self.fitted_.predict(X)


class _BoostedClassifier(ClassifierMixin, _Boosted):  # type: ignore[misc]
    model = HistGradientBoostingClassifier()

    def predict_proba(self, X: Any) -> Any:
        return self.fitted_.predict_proba(X)


class _BoostedRegressor(RegressorMixin, _Boosted):  # type: ignore[misc]
    model = HistGradientBoostingRegressor()


class _DeepClassifier(_BoostedClassifier):
    leaves_per_sqrt_rows, max_features = 0.5, 0.8


class _DeepRegressor(_BoostedRegressor):
    leaves_per_sqrt_rows, max_features = 0.5, 0.8


class _WithoutOptions:
    def option_names(self) -> list[str]:
        return []


class _FallbackClassifier(_WithoutOptions, _BoostedClassifier):
    pass


class _FallbackRegressor(_WithoutOptions, _BoostedRegressor):
    pass


class _BoundedExtraTrees(ExtraTreesClassifier):  # type: ignore[misc]
    """Every node holds a number for each class of each target, so full trees could fill the memory."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        node_bytes = 64 + 8 * np.unique(y).size * np.size(y) // len(y)
        leaves = max(MOST_FOREST_BYTES // (2 * self.n_estimators * node_bytes), 2)
        if self.max_leaf_nodes is None and leaves < len(y):  # type: ignore[has-type]
            self.max_leaf_nodes = leaves
        super().fit(X, y, sample_weight=sample_weight)
        return self


class _StandardisedSVR(SVR):  # type: ignore[misc]
    """SVR's margin and penalty depend on the target's unit, so the target is standardised."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.centre_, self.spread_ = np.mean(y), np.std(y) or 1.0
        super().fit(X, (y - self.centre_) / self.spread_, sample_weight=sample_weight)
        return self

    def predict(self, X: Any) -> Any:
        return super().predict(X) * self.spread_ + self.centre_
