"""Rows that another tool chose for being hard."""

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression

import dataworth as dw
from support.measuring import QUICK
from support.pools import margin_sampling, noisy_rows


@pytest.fixture(scope="module")
def chosen():
    """400 random rows, 400 chosen ones, their rounds, and the true error of a model trained on them."""
    (X, y), (X_test, y_test) = noisy_rows(8000), noisy_rows(20_000, seed=1)
    rows, rounds = margin_sampling(X, y, [400, 600, 800])
    truth = 1 - LogisticRegression().fit(X[rows], y[rows]).score(X_test, y_test)
    return X[rows], y[rows], rounds, truth


def codes(curve):
    return {notice.code: notice.serious for notice in curve.warnings}


def test_only_random_rows_score_the_fits(chosen):
    X, y, rounds, truth = chosen
    plain, told = (
        dw.measure(LogisticRegression(), X, y, repeats=1, sizes=[1.0], chosen=each) for each in (None, rounds)
    )
    assert plain.mean_error[-1] > 2 * truth
    assert told.mean_error[-1] == pytest.approx(truth, abs=2 * np.sqrt(truth / 400))
    assert told.eval_rows[told.n == told.n.max()].sum() == 400
    assert codes(told) == {"chosen-rows": False}


@pytest.mark.parametrize("grouped", [False, True])
def test_subsets_follow_the_order_of_purchase(chosen, grouped):
    X, y, rounds, _ = chosen
    shuffle, seen = np.random.default_rng(0).permutation(len(y)), []
    groups = (np.arange(len(y)) // 4)[shuffle] if grouped else None
    rounds = rounds[shuffle]

    def loss(train, test):
        seen.append((rounds[train], rounds[test]))
        return 0.1

    dw.measure(loss, X[shuffle], y[shuffle], chosen=rounds, groups=groups, repeats=1)
    assert all((np.diff(train) >= 0).all() and not test.any() for train, test in seen)
    assert {train.max() for train, _ in seen} == {0, 1, 2}


@pytest.mark.parametrize("words", [("uncertainty", "Random"), ("Y", "N")])
def test_a_column_of_words_says_how_each_row_was_picked_and_is_no_feature(chosen, words):
    X, y, rounds, _ = chosen
    table = pl.DataFrame(X).with_columns(label=y, how=np.where(rounds, *words))
    by_column = dw.measure("logistic", table, "label", chosen="how", **QUICK)
    by_array = dw.measure("logistic", X, y, chosen=rounds > 0, **QUICK)
    assert by_column.error == pytest.approx(by_array.error)


def test_with_every_row_chosen_the_plan_is_not_confident(chosen):
    X, y, _, _ = chosen
    curve = dw.measure(LogisticRegression(), X, y, chosen=True, **QUICK)
    assert codes(curve) == {"few-random-rows": True}
    assert not dw.plan(curve, dw.Costs(per_example=1, per_error=1, predictions=1e5)).confident


def test_a_fixed_test_set_scores_chosen_rows_as_it_is(chosen):
    X, y, _, truth = chosen
    test = noisy_rows(20_000, seed=1)
    curve = dw.measure(LogisticRegression(), X, y, repeats=1, sizes=[1.0], chosen=True, test=test)
    assert curve.mean_error[-1] == pytest.approx(truth, abs=1e-3)
    assert not codes(curve)
