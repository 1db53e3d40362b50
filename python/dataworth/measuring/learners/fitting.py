"""Training a copy of any estimator on any labels, and finding out whether it takes some features."""

import os
from typing import Any, Literal

import numpy as np
import sklearn
from joblib.externals.loky import ProcessPoolExecutor
from joblib.externals.loky.process_executor import TerminatedWorkerError
from narwhals.dependencies import is_polars_dataframe
from sklearn.dummy import DummyClassifier

from dataworth.measuring.learners import BOOSTERS
from dataworth.measuring.learners.estimators import (
    is_sklearn_native,
    library_of,
    parts_of,
    task_of,
    unfitted_copy,
)
from dataworth.measuring.learners.metadata import fit_weighted
from dataworth.measuring.running.process_state import recorded_warnings
from dataworth.model.losses import StandIn

Outcome = Literal["fits", "fails", "crashes"]


def fit_any_labels(model: Any, features: Any, labels: Any, weights: Any, groups: Any) -> Any:
    """Fit the model, and return what predicts the labels as they are spelt."""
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
