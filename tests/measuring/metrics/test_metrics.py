import numpy as np
import polars as pl
import pytest
from sklearn import metrics
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict, cross_val_score
from sklearn.svm import SVC

import dataworth as dw
from support.measuring import QUICK, blobs, codes, notice

X, Y = blobs(240)
RARE = np.where((Y == 1) & (np.arange(240) % 3 == 0), "fraud", "good")
THREE = np.where(X[:, 0] > 1, 2, Y)
AMOUNTS = 100 * (X @ [1, 2, 3] + np.random.default_rng(5).normal(size=240))
FOLDS = list(StratifiedKFold(2).split(X, RARE))
WHOLE = {"cv": FOLDS, "sizes": [1.0]}
F2 = metrics.make_scorer(metrics.fbeta_score, beta=2)


@pytest.mark.parametrize(
    ("metric", "name", "y", "scoring", "best"),
    [
        (None, "error", THREE, "accuracy", 1),
        ("balanced_accuracy", "balanced-error", THREE, "balanced_accuracy", 1),
        ("1-f1", "1-f1", Y, "f1", 1),
        ("f1", "1-f1", RARE, metrics.make_scorer(metrics.f1_score, pos_label="fraud"), 1),
        ("1-f1", "1-f1", THREE, "f1_macro", 1),
        ("1-AUC", "1-auc", RARE, "roc_auc", 1),
        ("auc", "1-auc", THREE, "roc_auc_ovr", 1),
        ("log loss", "log-loss", THREE, "neg_log_loss", 0),
        ("neg_brier_score", "brier-score", Y, "neg_brier_score", 0),
        ("average_precision", "1-average-precision", Y, "average_precision", 1),
        (F2, "1-fbeta-score", Y, F2, 1),
        (metrics.get_scorer("neg_log_loss"), "log-loss", Y, "neg_log_loss", 0),
        (lambda model, X, y: model.score(X, y), "loss", Y, "accuracy", 1),
        ("mae", "mae", AMOUNTS, "neg_mean_absolute_error", 0),
        ("mse", "mse", AMOUNTS, "neg_mean_squared_error", 0),
        ("r2", "1-r2", AMOUNTS, "r2", 1),
    ],
)
def test_losses_agree_with_scikit_learn(metric, name, y, scoring, best):
    model = LinearRegression() if y is AMOUNTS else LogisticRegression()
    curve = dw.measure(model, X, y, metric=metric, **WHOLE)
    assert curve.metric == name
    assert curve.error == pytest.approx(best - cross_val_score(model, X, y, cv=FOLDS, scoring=scoring))


def test_auc_takes_a_decision_function_and_log_loss_says_that_it_cannot():
    expected = 1 - cross_val_score(SVC(), X, Y, cv=FOLDS, scoring="roc_auc")
    assert dw.measure(SVC(), X, Y, metric="1-auc", **WHOLE).error == pytest.approx(expected)
    with pytest.raises(dw.InputError, match="needs predict_proba, which svm lacks"):
        dw.measure("svm", X, Y, metric="log-loss")


def test_a_class_rarer_than_the_folds_gets_fewer_folds_and_loses_no_fit():
    curve = dw.measure("logistic", X[:60], np.arange(60) < 3, metric="1-auc", sizes=[1.0], repeats=1)
    assert (len(curve), curve.failures) == (3, ())


def test_the_positive_class_can_be_chosen():
    scorer = metrics.make_scorer(metrics.f1_score, pos_label="good")
    expected = 1 - cross_val_score(LogisticRegression(), X, RARE, cv=FOLDS, scoring=scorer)
    curve = dw.measure(LogisticRegression(), X, RARE, metric="f1", positive="good", **WHOLE)
    assert curve.error == pytest.approx(expected)


@pytest.mark.parametrize(
    ("metric", "expected"),
    [("error", 0.25), ("balanced-error", 0.5), ("1-auc", 0.5), ("1-f1", 0.6), ("log-loss", 0.562335)],
)
def test_the_baseline_is_the_best_answer_that_ignores_the_features(metric, expected):
    y = np.arange(240) % 4 == 0
    assert dw.measure("naive-bayes", X, y, metric=metric, **QUICK).baseline_error == pytest.approx(expected)


def test_the_labels_decide_the_task_and_a_doubtful_guess_is_reported():
    rng = np.random.default_rng(0)
    for y, metric, found in [
        (Y * 1.0, "error", []),
        (Y + 0.5, "error", []),
        (AMOUNTS, "mae", ["task-guessed"]),
        (rng.poisson(60, 240), "mae", ["task-guessed"]),
        (rng.poisson(8, 240), "mae", ["task-guessed"]),
        (rng.integers(15, size=240), "error", []),
        (np.arange(240) % 24, "error", ["task-guessed"]),
    ]:
        curve = dw.measure("tree", X, y, cv=2, repeats=1, sizes=[1.0])
        assert (curve.metric, codes(curve)) == (metric, found)
    assert dw.measure(LinearRegression(), X, Y, **QUICK).metric == "mae"


@pytest.mark.parametrize(
    ("learner", "y", "options", "cause"),
    [
        ("tree", Y, {"metric": "eror"}, "Did you mean 'error'"),
        ("tree", Y, {"metric": metrics.f1_score}, "make_scorer"),
        ("tree", Y, {"metric": lambda model, X, y: 80.0}, "neither 1 nor 0"),
        ("tree", RARE, {"metric": "mae"}, "needs numbers"),
        ("tree", AMOUNTS, {"metric": "error"}, "too many to be classes"),
        ("tree", np.ones(240), {}, "nothing to learn"),
        ("tree", None, {}, "needs labels"),
        ("tree", X[:, :, None], {}, "one column"),
        ("tree", np.array(1), {}, "one column"),
        ("naive-bayes", AMOUNTS, {}, "cannot do regression"),
        (SVC(), Y, {"metric": "mse"}, "Change one of them"),
        ("tree", RARE, {"metric": "f1", "positive": "froud"}, "Did you mean 'fraud'"),
        ("tree", Y, {"fp_cost": 5}, "Give fn_cost too"),
        ("tree", Y, {"fp_cost": -5, "fn_cost": 1}, "at least 0"),
        ("tree", Y, {"fp_cost": 0, "fn_cost": 0}, "nothing to save"),
        ("tree", Y, {"fp_cost": 5, "fn_cost": 1, "metric": "f1"}, "Leave out"),
        ("tree", THREE, {"fp_cost": 5, "fn_cost": 1}, "Give a cost_matrix"),
        ("tree", THREE, {"cost_matrix": [[0, 1], [1, 0]]}, "3 classes"),
        ("tree", RARE, {"cost_matrix": {"fraud": {"good": 5}}}, "no cost of predicting fraud for good"),
    ],
)
def test_a_metric_that_does_not_suit_is_refused(learner, y, options, cause):
    with pytest.raises(dw.InputError, match=cause):
        dw.measure(learner, X, y, **options | QUICK)


@pytest.mark.parametrize(
    "costs",
    [
        {"fp_cost": 1, "fn_cost": 9},
        {"fp_cost": 9, "fn_cost": 1, "positive": "good"},
        {"cost_matrix": [[0, 9], [1, 0]]},
        {"cost_matrix": {"good": {"fraud": 1}, "fraud": {"good": 9}}},
    ],
)
def test_costs_are_counted_at_the_cost_minimising_threshold(costs):
    fraud = cross_val_predict(LogisticRegression(), X, RARE, cv=FOLDS, method="predict_proba")[:, 0]
    paid = np.where(RARE == "fraud", 9.0 * (fraud < 0.1), 1.0 * (fraud > 0.1))
    curve = dw.measure(LogisticRegression(), X, RARE, **costs, **WHOLE)
    assert (curve.metric, curve.is_rate) == ("cost", False)
    assert curve.error == pytest.approx([paid[test].mean() for _, test in FOLDS])
    assert curve.baseline_error == pytest.approx(np.mean(RARE == "good"))
    assert "threshold" in codes(curve)


def test_equal_costs_are_the_error_rate_and_earn_no_advice():
    curve = dw.measure("logistic", X, THREE, cost_matrix=3 * (1 - np.eye(3)), **QUICK)
    assert curve.error == pytest.approx(3 * dw.measure("logistic", X, THREE, **QUICK).error)
    assert codes(curve) == []


def test_on_sms_spam_the_threshold_saves_more_than_data_does(reference_data):
    table = pl.read_csv(reference_data / "datasets/sms-spam.csv.gz").sample(600, seed=0)
    curve = dw.measure("naive-bayes", table, table.columns[-1], fp_cost=20, fn_cost=1, sizes=[120, 240, 480])
    message = notice(curve, "threshold").message
    assert "predict spam where its probability is above 0.952" in message
    assert "more than was saved by growing from 240 to 480" in message


@pytest.mark.parametrize(("no", "yes"), [(0, 1), ("N", "Y"), ("f", "t"), ("neg", "pos"), ("no", "YES")])
def test_a_label_that_says_yes_is_positive_though_it_is_the_commoner(no, yes):
    labels = np.where(np.arange(240) % 4, yes, no)
    curve = dw.measure(DummyClassifier(), X, labels, fp_cost=1, fn_cost=10, cv=2, repeats=1, sizes=[1.0])
    assert curve.mean_error == pytest.approx(0.25)
