"""The error on future rows, against a large test set, when the labelled rows were chosen."""

import pickle

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_blobs
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

import dataworth as dw
from support.pools import clustered_rows, margin_sampling, noisy_rows

QUICK = {"repeats": 1, "sizes": [0.125, 0.25, 0.5, 0.7, 1.0]}
TEST = noisy_rows(30_000, seed=99)


def true_error(X, y):
    return 1 - LogisticRegression().fit(X, y).score(*TEST)


def after_choosing(seed, totals, **options):
    X, y = noisy_rows(5000, seed=seed)
    rows, rounds = margin_sampling(X, y, totals)
    pool = np.delete(X, rows, axis=0)
    forecast = dw.forecast_pool(
        LogisticRegression(), X[rows], y[rows], pool, chosen=rounds, **QUICK | options
    )
    return forecast, true_error(X[rows], y[rows])


def test_the_error_on_future_rows_is_estimated_without_the_bias_of_cross_validation():
    cases = [after_choosing(seed, [200, 300, 450, 650]) for seed in range(6)]
    assert np.mean([forecast.error(650) / truth for forecast, truth in cases]) == pytest.approx(1, abs=0.15)
    held = [forecast.interval(650)[0] <= truth <= forecast.interval(650)[1] for forecast, truth in cases]
    assert sum(held) >= 5


@pytest.mark.parametrize("are_hard", [True, False])
def test_the_estimate_holds_for_a_model_that_needs_every_row(are_hard):
    # Holding out a row costs such a model much more where the rows were chosen for being hard.
    learner, ratios = ExtraTreesClassifier(15, random_state=0), []
    for seed in range(3):
        X, y = clustered_rows(8000, seed=seed)
        (X, X_test), (y, y_test) = np.split(X, 2), np.split(y, 2)
        rows, rounds = margin_sampling(X, y, [300, 500, 800, 1200], learner)
        rows = rows if are_hard else np.arange(1200)
        pool, options = np.delete(X, rows, axis=0), {"repeats": 1, "sizes": [0.25, 0.5, 1.0], "cv": 5}
        forecast = dw.forecast_pool(learner, X[rows], y[rows], pool, chosen=rounds, **options)
        ratios.append(forecast.error(1200) / (1 - learner.fit(X[rows], y[rows]).score(X_test, y_test)))
    assert np.mean(ratios) == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize(
    "metric", ["balanced-error", make_scorer(lambda truth, said: np.mean(truth == said))]
)
def test_other_metrics_are_corrected_too(metric):
    # The classes are equally common, so both equal the error rate. Plain cross-validation reads 30%.
    cases = [after_choosing(seed, [300, 450, 650], metric=metric) for seed in range(3)]
    assert np.mean([forecast.error(650) / truth for forecast, truth in cases]) == pytest.approx(1, abs=0.3)


def test_chosen_rows_gain_about_as_much_as_their_equivalent_in_random_rows():
    gains = []
    for seed in range(6):
        X, y = noisy_rows(5000, seed=seed)
        forecast = dw.forecast_pool(LogisticRegression(), X[:200], y[:200], X[200:], **QUICK)
        assert forecast.selector == "margin"
        chosen, equivalent = (
            margin_sampling(X, y, [200, 300, 450])[0],
            slice(round(forecast.equivalent_size(450))),
        )
        gains.append(
            [true_error(X[:450], y[:450]) - true_error(X[rows], y[rows]) for rows in (chosen, equivalent)]
        )
    real, foreseen = np.mean(gains, axis=0)
    assert foreseen == pytest.approx(real, rel=0.5)


def test_the_forecast_ends_at_the_error_of_the_whole_pool_however_it_is_labelled():
    forecast, _ = after_choosing(0, [200, 300])
    assert forecast.available == forecast.equivalent_size(5000) == 5000
    ends = [each.error(5000) for each in (forecast, forecast.rest_random(), forecast.all_random())]
    assert ends == pytest.approx([forecast.error(10**6)] * 3)
    assert forecast.error(1000) < forecast.rest_random().error(1000) < forecast.all_random().error(1000)


def test_with_the_random_selector_it_is_the_usual_forecast():
    X, y = noisy_rows(2000)
    forecast = dw.forecast_pool(LogisticRegression(), X[:300], y[:300], X[300:], selector="random", **QUICK)
    usual = dw.forecast(dw.measure(LogisticRegression(), X[:300], y[:300], **QUICK))
    sizes = [100, 300, 1000, 2000]
    assert forecast.error(sizes) == pytest.approx(usual.error(sizes))
    assert np.array(forecast.interval(sizes)) == pytest.approx(np.array(usual.interval(sizes)))


def test_auto_draws_at_random_where_mistakes_are_as_common_among_sure_rows():
    selectors = []
    for seed in range(5):
        X, _ = noisy_rows(3000, seed=seed, columns=3)
        y = np.random.default_rng(seed).integers(2, size=600)
        selectors.append(dw.forecast_pool(LogisticRegression(), X[:600], y, X[600:], **QUICK).selector)
    assert selectors.count("random") >= 4


def test_without_random_rows_the_estimate_is_called_rough():
    X, y = noisy_rows(3000)
    forecast = dw.forecast_pool(LogisticRegression(), X[:300], y[:300], X[300:], chosen=True, **QUICK)
    assert [each.serious for each in forecast.warnings if each.code == "few-random-rows"] == [True]
    assert forecast.choose(300).is_random.sum() == 100


def test_a_pickled_forecast_chooses_the_same_rows():
    forecast, _ = after_choosing(0, [200, 300])
    assert np.array_equal(pickle.loads(pickle.dumps(forecast)).choose(20).rows, forecast.choose(20).rows)


@pytest.mark.parametrize(
    ("learner", "classes"),
    [
        (SVC(decision_function_shape="ovo"), 3),
        (SVC(decision_function_shape="ovo"), 4),
        (FixedThresholdClassifier(GaussianNB(), threshold=0.999), 2),
        (KNeighborsClassifier(50), 3),
    ],
    ids=["scores of three pairs", "scores of six pairs", "own threshold", "needs more than the first round"],
)
def test_the_estimate_is_of_the_learners_own_predictions(learner, classes):
    X, y = make_blobs(1500, centers=[[0, 0], [3, 0], [0, 3], [3, 3]][:classes], random_state=0)
    options = {"chosen": np.arange(300) >= 40, "repeats": 1, "sizes": [0.5, 0.7, 1.0], "cv": 5}
    forecast = dw.forecast_pool(learner, X[:300], y[:300], X[300:600], **options)
    truth = 1 - learner.fit(X[:300], y[:300]).score(X[300:], y[300:])
    assert forecast.error(300) == pytest.approx(truth, rel=0.35)


def test_a_failure_to_train_is_not_blamed_on_the_pool():
    X, y = noisy_rows(200)
    y[:3] = 2
    with pytest.raises(dw.InputError, match=r"when it was trained on \d+ of the labelled rows"):
        dw.forecast_pool(CalibratedClassifierCV(GaussianNB(), cv=3), X[:100], y[:100], X[100:])


def test_an_empty_pool_is_called_empty():
    X, y = noisy_rows(100)
    with pytest.raises(dw.InputError, match="The pool has no rows"):
        dw.forecast_pool(GaussianNB(), X, y, X[:0])
