"""Class scores for a support vector machine, which decides between more than two classes by pairwise votes.

Its own scores are counts of votes. The winner nearly always leads by one vote, however close that vote was.
"""

from copy import deepcopy
from typing import Any

import numpy as np
from sklearn.svm import SVC, NuSVC

from dataworth.measuring.learners.encoding import Encoded
from dataworth.measuring.learners.estimators import is_search
from dataworth.model.checks import Floats


class PairwiseScores:
    """A trained model, with each class scored by its worst result against another class."""

    def __init__(self, model: Any) -> None:
        self._model, self.classes_ = deepcopy(model), model.classes_
        _last_step(self._model).decision_function_shape = "ovo"

    def decision_function(self, features: Any) -> Floats:
        results = self._model.decision_function(features)
        first, second = np.triu_indices(len(self.classes_), 1)
        worst = [
            np.hstack([results[:, first == each], -results[:, second == each]]).min(axis=1)
            for each in range(len(self.classes_))
        ]
        return np.column_stack(worst)


def votes_in_pairs(model: Any) -> bool:
    last = _last_step(model)
    return isinstance(last, SVC | NuSVC) and len(last.classes_) > 2


def _last_step(model: Any) -> Any:
    if isinstance(model, Encoded):
        return _last_step(model.estimator_)
    if is_search(model):
        return _last_step(model.best_estimator_)
    return _last_step(model.steps[-1][1]) if hasattr(model, "steps") else model
