"""J48 as a scikit-learn classifier."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from dataworth_weka import jvm
from dataworth_weka.attributes import attribute_of, columns_of, encoded
from dataworth_weka.installation import code_digest


class J48(ClassifierMixin, BaseEstimator):
    """Weka's C4.5 decision tree. It handles nominal columns and missing values itself.

    Args:
        options: Weka's command-line options, such as "-C 0.1 -M 5", or "-U" for no pruning.

    Attributes:
        fit_seconds_: The CPU time of building the tree, which dataworth records as the fit time.
    """

    def __init__(self, options: str = "") -> None:
        self.options = options

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        columns = columns_of(X)
        self.n_features_in_ = len(columns)
        self.attributes_ = [attribute_of(column) for column in columns]
        self.classes_, classes = np.unique(np.asarray(y), return_inverse=True)
        weights = np.ones(len(classes)) if sample_weight is None else np.asarray(sample_weight, np.float64)
        rows = np.column_stack([encoded(columns, self.attributes_), classes])
        # Weka reads weights as counts of rows, for the minimum leaf size and for pruning.
        self.tree_, self.fit_seconds_ = jvm.train(self.options, self._levels, rows, weights / weights.mean())
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self)
        probabilities = jvm.predict(self.tree_, self._levels, encoded(columns_of(X), self.attributes_))
        probabilities = probabilities[:, : len(self.classes_)]
        return probabilities / probabilities.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> NDArray[Any]:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    @property
    def dataworth_fingerprint(self) -> str:
        """dataworth cannot see into Java, and must not reuse the kept fits of another Weka."""
        return code_digest()

    @property
    def _levels(self) -> list[int]:
        """Weka rejects a class with one value, which a small subset may have, so two are declared."""
        nominal = [*self.attributes_, self.classes_]
        return [0 if values is None else max(len(values), 2) for values in nominal]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.categorical = tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        return tags
