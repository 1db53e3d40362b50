"""The margin of a support vector machine with several classes, against one machine for each pair."""

from itertools import permutations

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

import dataworth as dw
from support.pools import noisy_rows

X, POOL = noisy_rows(150, columns=3)[0], noisy_rows(400, seed=1, columns=3)[0]
Y = np.array(list("abcd"))[2 * (X[:, 0] > 0) + (X[:, 1] > 0)]
OPTIONS = {"gamma": 0.3, "tol": 1e-8}


def choose(learner):
    forecast = dw.forecast_pool(learner, X, Y, POOL, selector="margin", repeats=1, sizes=[0.4, 0.7, 1.0])
    return forecast.choose(20).rows


@pytest.mark.parametrize(
    "learner",
    [
        SVC(**OPTIONS),
        SVC(**OPTIONS, decision_function_shape="ovo"),
        GridSearchCV(make_pipeline(FunctionTransformer(), SVC(**OPTIONS)), {"svc__C": [1]}, cv=2),
    ],
)
def test_the_margin_is_that_of_the_closest_pair(learner):
    worst = {name: np.full(len(POOL), np.inf) for name in "abcd"}
    for one, other in permutations("abcd", 2):
        pair = np.isin(Y, [one, other])
        result = SVC(**OPTIONS).fit(X[pair], Y[pair] == one).decision_function(POOL)
        worst[one] = np.minimum(worst[one], result)
    scores = np.sort(list(worst.values()), axis=0)
    assert choose(learner).tolist() == np.argsort(scores[-1] - scores[-2])[:20].tolist()


def test_the_built_in_svm_has_the_same_margin():
    assert set(choose("svm")) == set(choose(make_pipeline(StandardScaler(), SVC(C=10))))
