"""Which rows are chosen, against brute force."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import dataworth as dw
from dataworth.testing import CheckFailed, check_selector
from support.pools import noisy_rows

QUICK = {"repeats": 1, "sizes": [0.25, 0.5, 1.0]}
X, Y = noisy_rows(200, columns=4)
POOL = noisy_rows(1000, seed=1, columns=4)[0]


def choose(count, learner=None, X=X, y=Y, pool=POOL, selector="margin", **options):
    learner = LogisticRegression() if learner is None else learner
    return dw.forecast_pool(learner, X, y, pool, selector=selector, **QUICK | options).choose(count)


def smallest(values, count):
    return np.argsort(values)[:count].tolist()


@pytest.mark.parametrize(
    "container",
    [np.asarray, np.ndarray.tolist, sparse.csr_matrix, sparse.coo_array, pd.DataFrame, pl.DataFrame],
)
def test_margin_takes_the_rows_nearest_the_boundary_in_any_container(container):
    distances = np.abs(LogisticRegression().fit(X, Y).decision_function(POOL))
    assert choose(30, X=container(X), pool=container(POOL)).rows.tolist() == smallest(distances, 30)


@pytest.mark.parametrize(
    ("learner", "method"), [(LogisticRegression(), "predict_proba"), (RidgeClassifier(), "decision_function")]
)
def test_with_many_classes_the_margin_is_between_the_two_likeliest(learner, method):
    y = np.array(["a", "b", "c", "d"])[np.digitize(X[:, 0], [-1, 0, 1])]
    scores = np.sort(getattr(learner.fit(X, y), method)(POOL), axis=1)
    assert choose(30, learner, y=y).rows.tolist() == smallest(scores[:, -1] - scores[:, -2], 30)


def test_a_learner_that_only_predicts_is_unsure_near_its_boundary():
    class OnlyPredicts(BaseEstimator):
        def fit(self, X, y):
            self.model_ = LogisticRegression().fit(X, y)
            return self

        def predict(self, X):
            return self.model_.predict(X)

    distances = np.abs(LogisticRegression().fit(X, Y).decision_function(POOL))
    assert distances[choose(20, OnlyPredicts()).rows].max() < np.quantile(distances, 0.25)


def test_with_costs_of_mistakes_the_boundary_is_the_cheapest_threshold():
    chances = LogisticRegression().fit(X, Y).predict_proba(POOL)[:, 1]
    assert chances[choose(20, fp_cost=1, fn_cost=9).rows] == pytest.approx(0.1, abs=0.03)


def test_in_regression_margin_takes_rows_of_high_leverage_and_auto_draws_at_random():
    y = X.sum(axis=1) + np.random.default_rng(2).normal(size=len(X))
    lengths = np.linalg.norm(POOL, axis=1)
    assert lengths[choose(30, LinearRegression(), y=y).rows].mean() > np.quantile(lengths, 0.85)
    assert choose(30, LinearRegression(), y=y, selector="auto").is_random.all()


def test_texts_are_chosen_by_the_model_that_is_trained_on_them():
    rng, words = np.random.default_rng(0), [f"word{number}" for number in range(60)]
    picks = rng.integers(60, size=(500, 6))
    texts, y = [" ".join(words[at] for at in row) for row in picks], picks[:200].mean(axis=1) > 30
    model = make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(texts[:200], y)
    expected = smallest(np.abs(model.decision_function(texts[200:])), 15)
    assert choose(15, model, texts[:200], y, texts[200:]).rows.tolist() == expected


@pytest.mark.parametrize("selector", ["margin", "random"])
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array, pl.DataFrame])
def test_a_batch_repeats_neither_itself_nor_a_labelled_row_while_it_can(selector, container):
    pool = np.vstack([X[:100], np.repeat(POOL[:40], 20, axis=0)])
    forecast = dw.forecast_pool(
        LogisticRegression(), container(X), Y, container(pool), selector=selector, **QUICK
    )
    batch = forecast.choose(40)
    assert np.array_equal(np.unique(pool[batch.rows], axis=0), np.unique(POOL[:40], axis=0))
    assert not batch.is_random.any()
    assert sorted(forecast.choose(len(pool)).rows) == list(range(len(pool)))


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array, pd.DataFrame])
def test_a_batch_leaves_out_the_rows_of_a_fixed_test_set(container):
    test = container(POOL[:500]), (POOL[:500].sum(axis=1) > 0).astype(int)
    assert choose(100, X=container(X), pool=container(POOL), test=test).rows.min() >= 500


def test_random_rows_are_added_as_a_check_when_few_are_in_hand():
    assert choose(100, X=X[:70], y=Y[:70]).is_random.sum() == 30
    assert not choose(100).is_random.any()


def test_rows_without_a_label_are_the_default_pool():
    table = pl.DataFrame(np.vstack([POOL, X])).with_columns(label=pl.Series([None] * len(POOL) + Y.tolist()))
    forecast = dw.forecast_pool(LogisticRegression(), table, "label", selector="margin", **QUICK)
    assert forecast.choose(30).rows.tolist() == choose(30).rows.tolist()
    assert forecast.available == len(table)
    assert not forecast.curve.warnings


def test_whole_groups_are_chosen_where_groups_are_bought():
    order = np.argsort(np.abs(POOL.sum(axis=1)))
    labelled = pl.DataFrame(X).with_columns(label=Y, patient=np.arange(len(X)) // 2)
    pool = pl.DataFrame(POOL[order]).with_columns(patient=1000 + np.arange(len(POOL)) // 5)
    rows = choose(6, X=labelled, y="label", pool=pool, groups="patient", unit="groups").rows
    assert np.unique(rows // 5, return_counts=True)[1].tolist() == [5] * 6
    assert rows.max() < 150


@pytest.mark.parametrize(
    ("pool", "complaint"),
    [
        (pl.DataFrame(POOL).drop("column_2"), "lacks the column 'column_2'"),
        (pl.DataFrame(POOL).with_columns(note=1), "has the column 'note'"),
        (POOL, "pool is an array, and the labelled rows are a polars data frame"),
        (pl.DataFrame(POOL).with_columns(column_0=pl.lit("x")), "kinds? of value"),
    ],
)
def test_a_pool_with_other_columns_is_refused_by_name(pool, complaint):
    with pytest.raises(dw.InputError, match=complaint):
        choose(5, X=pl.DataFrame(X), pool=pool)


def test_the_order_of_a_pools_columns_does_not_matter():
    pool = pd.DataFrame(POOL).iloc[:, ::-1]
    assert choose(9, X=pd.DataFrame(X), pool=pool).rows.tolist() == choose(9).rows.tolist()


@pytest.mark.parametrize(
    ("learner", "X"), [(lambda train, test: 0.1, X), (SVC(kernel="precomputed"), X @ X.T)]
)
def test_a_learner_that_cannot_predict_new_rows_is_refused(learner, X):
    with pytest.raises(dw.InputError, match="cannot choose rows from a pool"):
        choose(5, learner, X, pool=X)


class Custom:
    name = "custom"

    def __init__(self, select):
        self.select = select


def test_a_plugins_selector_is_found_by_name():
    class Plugin:
        @dw.hookimpl
        def dataworth_selectors(self):
            return [Custom(lambda state: np.argsort(-state.pool[:, 0])[: state.size])]

    dw.register(plugin := Plugin())
    try:
        assert choose(7, selector="custom").rows.tolist() == smallest(-POOL[:, 0], 7)
    finally:
        dw.unregister(plugin)


@pytest.mark.parametrize("name", ["auto", "margin", "random"])
def test_the_built_in_selectors_pass_the_checks(name):
    check_selector(name)


@pytest.mark.parametrize(
    ("select", "complaint"),
    [
        (lambda state: [0] * state.size, "the same position twice"),
        (lambda state: np.arange(state.size) + 1, "outside the pool"),
        (lambda state: np.arange(state.size - 1), "were asked for"),
        (lambda state: state.margins < 0.5, "bool values"),
        (lambda state: np.random.default_rng().permutation(state.pool_size), "state.rng"),
        (lambda state: np.argsort(state.model.predict_proba(state.pool).max(axis=1)), "no probabilities"),
    ],
)
def test_the_checks_name_a_selectors_fault(select, complaint):
    with pytest.raises(CheckFailed, match=complaint):
        check_selector(Custom(select))
