"""Fits any estimator on any kind of labels, and tests with a trial fit whether it accepts some features."""

import os
from typing import Any, Literal

import numpy as np
import sklearn
from joblib.externals.loky import ProcessPoolExecutor
from joblib.externals.loky.process_executor import TerminatedWorkerError
from narwhals.dependencies import is_polars_dataframe
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyClassifier
from sklearn.utils.metaestimators import available_if

from dataworth.measuring.learners import BOOSTERS
from dataworth.measuring.learners.encoding import Encoded
from dataworth.measuring.learners.estimators import (
    is_sklearn_native,
    library_of,
    parts_of,
    takes_several_targets,
    task_of,
    unfitted_copy,
)
from dataworth.measuring.learners.metadata import fit_weighted
from dataworth.measuring.running.process_state import recorded_warnings
from dataworth.model.losses import StandIn

Outcome = Literal["fits", "fails", "crashes"]


def fit_any_labels(model: Any, features: Any, labels: Any, weights: Any, groups: Any) -> Any:
    """Fit the model, and return a predictor of the original labels."""
    if np.ndim(labels) == 2:
        return _fit_several_targets(model, features, labels, weights, groups)
    libraries = {library_of(part) for part in parts_of(model)}
    if libraries.isdisjoint(BOOSTERS) or task_of(model) != "classification":
        fit_weighted(model, features, labels, weights, groups)
        return model
    classes, codes = np.unique(labels, return_inverse=True)
    if len(classes) == 1:
        return DummyClassifier().fit(codes, labels)
    # XGBoost takes only 0, 1, 2 and so on. The others may have been given weights for the classes by name.
    if "xgboost" not in libraries:
        fit_weighted(model, features, labels, weights, groups)
        return model
    fit_weighted(model, features, codes, weights, groups)

    def predict(X: Any) -> Any:
        return classes[model.predict(X)]

    return StandIn(model, classes_=classes, predict=predict)


def _fit_several_targets(model: Any, features: Any, targets: Any, weights: Any, groups: Any) -> Any:
    if takes_several_targets(model.estimator if isinstance(model, Encoded) else model):
        fit_weighted(model, features, targets, weights, groups)
        return model
    are_labels = targets.dtype.kind != "f"
    models = [
        DummyClassifier().fit(column, column)
        if are_labels and not np.ptp(column)
        else fit_any_labels(unfitted_copy(model), features, column, weights, groups)
        for column in targets.T
    ]
    return _ModelPerTarget(model, models, are_labels=are_labels)


class _ModelPerTarget(BaseEstimator):  # type: ignore[misc]
    """The fitted copies of `estimator`. Their outputs have the same shape as a multi-output forest's."""

    def __init__(self, estimator: Any, models: list[Any], *, are_labels: bool) -> None:
        self.estimator, self.models, self.are_labels = estimator, models, are_labels
        if are_labels:
            self.classes_ = [np.array([0, 1])] * len(models)

    def predict(self, X: Any) -> Any:
        return np.column_stack([np.ravel(model.predict(X)) for model in self.models])

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Any:
        return [
            np.eye(2)[model.predict(X)] if isinstance(model, DummyClassifier) else model.predict_proba(X)
            for model in self.models
        ]

    @available_if(lambda self: hasattr(self.estimator, "decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Any:
        return np.column_stack(
            [
                2.0 * model.predict(X) - 1
                if isinstance(model, DummyClassifier)
                else model.decision_function(X)
                for model in self.models
            ]
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.estimator_type = "classifier" if self.are_labels else "regressor"
        return tags


def trial_fit(estimator: Any, features: Any, labels: Any, groups: Any) -> Outcome:
    """Native code can abort on a polars frame that is not all numbers, so that trial has its own process."""
    trial = (estimator, features, labels, groups, sklearn.get_config())
    if is_sklearn_native(estimator) or not _is_risky(features):
        return _try(*trial)
    try:
        with ProcessPoolExecutor(1, initializer=_silence) as executor:
            outcome: Outcome = executor.submit(_try, *trial).result()
    except TerminatedWorkerError:
        return "crashes"
    except Exception:  # The estimator cannot be sent to another process.
        return _try(*trial)
    return outcome


def _is_risky(features: Any) -> bool:
    if not is_polars_dataframe(features):
        return False
    return any(column.has_nulls() or not column.dtype.is_numeric() for column in features.get_columns())


def _silence() -> None:
    for descriptor in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)


def _try(estimator: Any, features: Any, labels: Any, groups: Any, config: dict[str, Any]) -> Outcome:
    try:
        with sklearn.config_context(**config), recorded_warnings():
            fit_any_labels(unfitted_copy(estimator), features, labels, None, groups).predict(features)
    except Exception:
        return "fails"
    return "fits"
