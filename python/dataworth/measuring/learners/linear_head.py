"""The model that the learner `embeddings` trains on the vectors of the texts."""

from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, Ridge

from dataworth.measuring.learners.encoding import OTHER_COLUMNS_WEIGHT, Encoded, Encoder
from dataworth.measuring.learners.sentence_encoder import Embedded
from dataworth.model.protocols import Task


def make_head(task: Task) -> "LinearHead":
    model = LogisticRegression(C=30, max_iter=1000) if task == "classification" else Ridge()
    return LinearHead(model, task=task, style="indicators")


class LinearHead(Encoded):
    """The vectors stay as they are, and the other columns become indicators."""

    def fit(self, X: Embedded, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        self.encoder_ = Encoder(X.others, None, self.style, dense=True)
        self.estimator_ = clone(self.estimator).fit(self._encode(X), y, sample_weight=sample_weight)
        if self.task == "classification":
            self.classes_ = self.estimator_.classes_
        return self

    def _encode(self, features: Embedded) -> Any:
        return np.hstack([features.vectors, OTHER_COLUMNS_WEIGHT * self.encoder_(features.others)])
