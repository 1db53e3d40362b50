"""An estimator that takes a table as it comes, around one that takes only numbers."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.utils.metaestimators import available_if

from dataworth.measuring.columns import as_columns
from dataworth.measuring.estimators import fit_weighted, input_tags
from dataworth.measuring.learners.encoding import Encoder, Style
from dataworth.model.learner import Task


def _inner_has(method: str) -> Any:
    return available_if(lambda self: hasattr(self.estimator, method))


class Encoded(BaseEstimator):  # type: ignore[misc]
    """Fits the encoding on the training rows, and then `estimator` on the result."""

    def __init__(self, estimator: Any, *, task: Task, style: Style) -> None:
        self.estimator = estimator
        self.task = task
        self.style = style

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        table, y = as_columns(X), np.asarray(y)
        if self.task == "classification":
            self.classes_, codes = np.unique(y, return_inverse=True)
            targets = sparse.csr_array((np.ones(len(y)), codes, np.arange(len(y) + 1)))
        else:
            targets = sparse.csr_array(y.astype(np.float64)[:, None] / (np.abs(y).max() or 1))
        self.kinds_ = table.kinds
        self.encoder_ = Encoder(table, targets, self.style, dense=not input_tags(self.estimator).sparse)
        self.estimator_ = clone(self.estimator, safe=False)
        fit_weighted(self.estimator_, self.encoder_(table), y, sample_weight)
        return self

    def predict(self, X: Any) -> Any:
        return self.estimator_.predict(self._encode(X))

    @_inner_has("predict_proba")  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Any:
        return self.estimator_.predict_proba(self._encode(X))

    @_inner_has("decision_function")  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Any:
        return self.estimator_.decision_function(self._encode(X))

    @property
    def fit_seconds_(self) -> Any:
        return self.estimator_.fit_seconds_

    def _encode(self, features: Any) -> Any:
        return self.encoder_(as_columns(features, self.kinds_))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.estimator_type = "classifier" if self.task == "classification" else "regressor"
        tags.input_tags.string = tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags
