import numpy as np
import pytest
from sklearn.metrics import fbeta_score, get_scorer, get_scorer_names, make_scorer, r2_score
from sklearn.model_selection import KFold, learning_curve
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor

import dataworth as dw
from support.measuring import blobs

X, Y = blobs(120)
AMOUNTS = np.random.default_rng(1).lognormal(size=120)
FOLDS = list(KFold(3).split(X))
# These need several labels on each row, or more than two classes.
NAMES = [name for name in get_scorer_names() if not name.endswith("_samples") and name != "top_k_accuracy"]


def both_curves(model, y, scoring):
    result = learning_curve(model, X, y, cv=FOLDS, train_sizes=[1.0], scoring=scoring, error_score="raise")
    measured = dw.measure(model, X, y, cv=FOLDS, sizes=[1.0], metric=scoring)
    return dw.from_learning_curve(result, scoring=scoring), measured, result[2][0]


@pytest.mark.parametrize("spelt", [str, get_scorer])
@pytest.mark.parametrize("name", NAMES)
def test_every_scorer_gives_the_loss_that_measure_does(spelt, name):
    is_regression = any(word in name for word in ("r2", "variance", "deviance", "_error"))
    model, y = (KNeighborsRegressor(), AMOUNTS) if is_regression else (GaussianNB(), Y)
    read, measured, scores = both_curves(model, y, spelt(name))
    expected = -scores if name.startswith("neg_") else 1 - scores
    if "root" in name:
        expected *= np.sqrt(np.mean(expected**2)) / expected.mean()
    if name == "positive_likelihood_ratio":
        expected = 1 / (1 + scores)
    assert read.metric == measured.metric
    assert read.error == pytest.approx(expected)
    assert measured.error == pytest.approx(expected)
    assert read.train_error == pytest.approx(measured.train_error)


@pytest.mark.parametrize(
    ("scoring", "name"),
    [
        ("neg_mean_squared_log_error", "mean-squared-log-error"),
        ("d2_absolute_error_score", "1-d2-absolute-error-score"),
        ("top_k_accuracy", "1-top-k-accuracy"),
        ("f1_samples", "1-f1-samples"),
        ("average_precision", "1-average-precision"),
        (make_scorer(fbeta_score, beta=2), "1-fbeta-score"),
        ("acc", "error"),
        ("neg_pinball", "pinball"),
    ],
)
def test_the_loss_is_named_after_the_scorer(scoring, name):
    scores = np.array([[0.5, 0.6], [0.7, 0.8]]) - str(scoring).startswith("neg_")
    assert dw.from_learning_curve(([10, 20], scores, scores), scoring=scoring).metric == name


def test_negative_scores_of_a_callable_are_read_by_its_best_value():
    scores = np.array([[-0.5], [-0.25]])

    def errors(scoring):
        return dw.from_learning_curve(([10, 20], scores, scores), scoring=scoring).error.tolist()

    assert errors(lambda model, X, y: r2_score(y, model.predict(X))) == [1.5, 1.25]
    assert errors(lambda model, X, y: -np.abs(y - model.predict(X)).mean()) == [0.5, 0.25]
    with pytest.raises(dw.InputError, match="best value could not be found"):
        errors(lambda model, X, y: model.score(X, y))


@pytest.mark.parametrize("scoring", ["accuracy", "neg_log_loss", "mse", get_scorer("r2")])
def test_scores_that_the_scorer_cannot_give_are_refused(scoring):
    with pytest.raises(dw.InputError, match="does not fit"):
        dw.from_learning_curve(([10], [[3.0]], [[3.0]]), scoring=scoring)
