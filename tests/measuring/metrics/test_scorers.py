from functools import partial

import numpy as np
import pytest
from sklearn import metrics
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import get_scorer, make_scorer
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict, cross_val_score
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeRegressor

import dataworth as dw
from support.measuring import QUICK, blobs, codes

X, Y = blobs(240)
THREE = np.array(["low", "mid", "severe"])[np.where(X[:, 0] > 1, 2, Y)]
NOISE = np.random.default_rng(1).lognormal(size=240)
FOLDS = list(KFold(3).split(X))
WHOLE = {"cv": FOLDS, "sizes": [1.0]}
OF_ONE_CLASS = [
    *("recall", "precision", "f1", "jaccard", "average_precision", "roc_auc"),
    *("neg_brier_score", "neg_negative_likelihood_ratio"),
]


def scores(model, y, scoring):
    return cross_val_score(model, X, y, cv=FOLDS, scoring=scoring)


@pytest.mark.parametrize("spelt", [str, get_scorer])
@pytest.mark.parametrize("name", OF_ONE_CLASS)
@pytest.mark.parametrize(
    ("other", "positive"), [(1, 2), (1, 0), ("no", "yes"), ("well", "ill"), (True, False)]
)
def test_the_positive_class_reaches_every_scorer(spelt, name, other, positive):
    y = np.where(Y == 1, positive, other)
    curve = dw.measure(LogisticRegression(), X, y, metric=spelt(name), positive=positive, **WHOLE)
    best = 0 if name.startswith("neg_") else 1
    assert curve.error == pytest.approx(best - scores(LogisticRegression(), Y, name))


@pytest.mark.parametrize(
    ("metric", "function", "method"),
    [
        ("recall", metrics.recall_score, "predict"),
        (make_scorer(metrics.fbeta_score, beta=2), partial(metrics.fbeta_score, beta=2), "predict"),
        (make_scorer(partial(metrics.fbeta_score, beta=2)), partial(metrics.fbeta_score, beta=2), "predict"),
        (make_scorer(metrics.recall_score, pos_label="mid"), metrics.recall_score, "predict"),
        ("average_precision", metrics.average_precision_score, "decision_function"),
        ("roc_auc", metrics.roc_auc_score, "decision_function"),
    ],
)
def test_among_more_classes_the_positive_one_is_scored_against_the_rest(metric, function, method):
    output = cross_val_predict(LinearSVC(), X, THREE, cv=FOLDS, method=method)
    output = output == "mid" if method == "predict" else output[:, 1]
    curve = dw.measure(LinearSVC(), X, THREE, metric=metric, positive="mid", **WHOLE)
    assert curve.error == pytest.approx(
        [1 - function(THREE[rows] == "mid", output[rows]) for _, rows in FOLDS]
    )


@pytest.mark.parametrize("name", ["recall_macro", "roc_auc_ovr", "matthews_corrcoef"])
def test_a_scorer_of_all_classes_stays_so(name):
    curve = dw.measure(LogisticRegression(), X, THREE, metric=name, positive="mid", **WHOLE)
    assert curve.error == pytest.approx(1 - scores(LogisticRegression(), THREE, name))


@pytest.mark.parametrize("y", [2 - Y, np.where(Y, "yes", "no")])
def test_the_default_positive_class_is_one_or_yes(y):
    curve = dw.measure(LogisticRegression(), X, y, metric="recall", **WHOLE)
    assert curve.error == pytest.approx(1 - scores(LogisticRegression(), Y, "recall"))


def test_a_function_gets_the_positive_class_as_pos_label_or_earns_a_warning():
    def recall(model, X, y, pos_label=1):
        return metrics.recall_score(y, model.predict(X), pos_label=pos_label)

    curve = dw.measure(LogisticRegression(), X, Y + 1, metric=recall, positive=2, **WHOLE)
    assert curve.error == pytest.approx(1 - scores(LogisticRegression(), Y, "recall"))
    curve = dw.measure(
        LogisticRegression(), X, Y + 1, metric=lambda *given: recall(*given), positive=2, **WHOLE
    )
    assert codes(curve) == ["positive-unused"]


def test_a_missing_or_contradictory_positive_class_is_refused_before_training():
    with pytest.raises(dw.InputError, match=r"1-recall scores one class.*positive"):
        dw.measure("tree", X, THREE, metric="recall")
    with pytest.raises(dw.InputError, match="pos_label=low"):
        dw.measure("tree", X, THREE, metric=make_scorer(metrics.f1_score, pos_label="low"), positive="mid")


@pytest.mark.parametrize("name", ["neg_mean_squared_error", "r2", "neg_max_error", "d2_absolute_error_score"])
def test_a_scorer_object_tells_the_task_as_its_name_does(name):
    y = np.clip(np.round(3 + X[:, 0]), 0, 6).astype(int)
    named, given = (dw.measure("tree", X, y, metric=each, **QUICK) for each in (name, get_scorer(name)))
    assert (given.class_counts, given.metric) == (None, named.metric)
    assert given.error == pytest.approx(named.error)
    assert given.baseline_error == pytest.approx(named.baseline_error)


def test_a_classifier_of_ordered_classes_may_have_a_regression_scorer():
    scorer = get_scorer("neg_mean_absolute_error")
    curve = dw.measure(LogisticRegression(), X, 3 * Y, metric=scorer, **WHOLE)
    assert curve.error == pytest.approx(-scores(LogisticRegression(), 3 * Y, scorer))


def test_the_baseline_of_ordered_classes_is_the_median_and_not_the_commonest():
    y = np.tile([0, 0, 1, 2, 3], 48)
    curve = dw.measure(LogisticRegression(), X, y, metric=get_scorer("neg_mean_absolute_error"), **WHOLE)
    assert curve.baseline_error == pytest.approx(np.abs(y - 1).mean())


@pytest.mark.filterwarnings("error")
def test_the_baseline_of_precision_raises_no_warning():
    assert dw.measure("logistic", X, X[:, 0] > 1, metric="precision", **WHOLE).baseline_error == 1


class OwnTree(DecisionTreeRegressor):
    """It gets no training score, which would show that its scores can be positive."""


def own_score(model, X, y):
    return model.score(X, y)


def searched(scoring):
    return GridSearchCV(OwnTree(random_state=0), {"max_depth": [6]}, cv=2, scoring=scoring)


@pytest.mark.parametrize(
    ("scoring", "metric"),
    [
        ("r2", own_score),
        ("r2", lambda model, X, y: metrics.r2_score(y, model.predict(X))),
        ("r2", lambda model, X, y: model.best_estimator_.score(X, y)),
        ("r2", make_scorer(lambda y, predicted: metrics.r2_score(y, predicted))),
        ("neg_mean_squared_error", own_score),
        ("neg_mean_squared_error", lambda model, X, y: -np.mean((y - model.predict(X)) ** 2)),
        ("neg_mean_squared_error", lambda model, X, y: np.mean((y - model.predict(X)) ** 2)),
        ("neg_mean_squared_error", make_scorer(metrics.mean_squared_error)),
    ],
)
def test_a_callables_best_value_is_found_and_not_guessed_from_its_sign(scoring, metric):
    model, y = searched(scoring), NOISE / 10
    expected = scores(model, y, scoring)
    assert (expected < 0).all()
    curve = dw.measure(model, X, y, metric=metric, **WHOLE)
    assert curve.error == pytest.approx((scoring == "r2") - expected)
    assert codes(curve) == []


def test_a_score_that_is_always_zero_is_no_perfect_loss():
    class NeverPositive(LogisticRegression):
        def predict(self, X):
            return np.zeros(len(X), int)

    def recall(model, X, y):
        return metrics.recall_score(y, model.predict(X))

    assert dw.measure(NeverPositive(), X, Y, metric=recall, **WHOLE).error.tolist() == [1, 1, 1]


def test_a_best_value_that_cannot_be_found_is_reported():
    curve = dw.measure(OwnTree(), X, NOISE, metric=lambda model, X, y: -2.0, **WHOLE)
    assert (curve.mean_error, codes(curve)) == (2, ["best-score-assumed"])


def test_kept_fits_remember_a_callables_best_value(tmp_path):
    options = WHOLE | {"metric": own_score, "keep_fits": tmp_path / "kept"}
    first, again = (dw.measure(OwnTree(), X, NOISE, **options) for _ in range(2))
    assert first == again
    assert again.error.min() > 1


def test_a_scorer_that_takes_no_weights_is_reported_and_loses_no_fit():
    curve = dw.measure(LinearRegression(), X, NOISE, metric="neg_max_error", sample_weight=1 + Y, **WHOLE)
    predicted = cross_val_predict(LinearRegression(), X, NOISE, cv=FOLDS, params={"sample_weight": 1 + Y})
    assert curve.error == pytest.approx([np.abs(predicted - NOISE)[rows].max() for _, rows in FOLDS])
    assert "unweighted-scorer" in codes(curve)


def own_root(y, predicted):
    return np.sqrt(np.mean((y - predicted) ** 2))


@pytest.mark.parametrize(
    ("metric", "squared"),
    [
        ("rmse", "neg_mean_squared_error"),
        (get_scorer("neg_root_mean_squared_error"), "neg_mean_squared_error"),
        (make_scorer(own_root, greater_is_better=False), "neg_mean_squared_error"),
        (lambda model, X, y: -own_root(y, model.predict(X)), "neg_mean_squared_error"),
        ("neg_root_mean_squared_log_error", "neg_mean_squared_log_error"),
    ],
)
def test_a_root_of_a_mean_is_taken_over_all_folds(metric, squared):
    squares = -scores(LinearRegression(), NOISE, squared)
    curve = dw.measure(LinearRegression(), X, NOISE, metric=metric, **WHOLE)
    assert curve.mean_error == pytest.approx(np.sqrt(squares.mean()))
    assert curve.error / curve.mean_error == pytest.approx(np.sqrt(squares) / np.sqrt(squares).mean())


def test_the_baseline_and_the_training_rmse_are_the_roots_of_those_of_mse():
    root, square = (
        dw.measure(LinearRegression(), X, NOISE, metric=each, **WHOLE) for each in ("rmse", "mse")
    )
    assert root.baseline_error**2 == pytest.approx(square.baseline_error)
    assert root.train_error.mean() ** 2 == pytest.approx(square.train_error.mean())
