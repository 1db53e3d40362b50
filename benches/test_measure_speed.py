"""`measure` beside scikit-learn's `learning_curve`: the same estimator, splits and sizes."""

import numpy as np
import pytest
from sklearn.datasets import load_digits, make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold, learning_curve
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

import dataworth as dw

# Naive Bayes trains in no time, so there the work around the fits is all that is compared.
CASES = {
    "naive Bayes, digits": (GaussianNB(), lambda: load_digits(return_X_y=True)),
    "forest of 20, digits": (
        RandomForestClassifier(20, random_state=0),
        lambda: load_digits(return_X_y=True),
    ),
    "tree, 20,000 rows": (
        DecisionTreeClassifier(max_depth=8, random_state=0),
        lambda: make_classification(20_000, random_state=0),
    ),
}


@pytest.fixture(scope="module", params=CASES)
def case(request):
    estimator, load = CASES[request.param]
    X, y = load()
    splits = list(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y))
    sizes = min(len(train) for train, _ in splits) // 2 ** np.arange(5)[::-1]
    return request.param, (estimator, X, y), splits, sizes


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize("contender", ["dataworth", "learning_curve"])
def test_measure(race, case, contender, n_jobs):
    name, given, splits, sizes = case

    def with_dataworth():
        return dw.measure(*given, cv=splits, sizes=sizes, n_jobs=n_jobs).error

    def with_scikit_learn():
        options = {"cv": splits, "train_sizes": sizes, "shuffle": True, "random_state": 0, "n_jobs": n_jobs}
        return 1 - learning_curve(*given, **options)[2].T.ravel()

    work = f"measure: 25 fits, {name}, n_jobs={n_jobs}"
    if contender == "dataworth":
        errors = race(work, contender, with_dataworth, rounds=5)
    else:
        errors = race(work, contender, with_scikit_learn, reach=1, rounds=5)
    # At the largest size, a fit trains on its whole fold.
    estimator, X, y = given
    train, test = splits[0]
    assert len(errors) == 25
    assert errors[4] == pytest.approx(1 - estimator.fit(X[train], y[train]).score(X[test], y[test]), abs=0.05)
