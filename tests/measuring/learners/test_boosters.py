"""LightGBM, XGBoost and CatBoost, against the same libraries used directly."""

import os
import sys

import numpy as np
import polars as pl
import pytest
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import GridSearchCV
from xgboost import XGBClassifier

import dataworth as dw
from support.measuring import ONCE, blobs, customers, messages

NAMED = ["lightgbm(n_estimators=20)", "xgboost(n_estimators=20)", "catboost(n_estimators=20)"]
PATHS = [
    "lightgbm.LGBMClassifier(n_estimators=20)",
    "xgboost.XGBClassifier(n_estimators=20)",
    "catboost.CatBoostClassifier(iterations=20)",
]


def fitted(learner, X, y, **options):
    """The model of one fit, as a scorer gets it, with the rows that score it."""
    seen = []

    def scorer(model, X, y):
        seen.append((model, X, y))
        return np.mean(np.ravel(model.predict(X)) == y)

    dw.measure(learner, X, y, metric=scorer, **ONCE | options)
    return seen[0]


@pytest.mark.parametrize("learner", [*NAMED, *PATHS])
def test_text_labels_categories_and_gaps_leave_no_output_and_no_file(learner, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    curve = dw.measure(learner, customers(600), "label", **ONCE)
    assert curve.error[0] < 0.2
    assert not curve.warnings
    assert capfd.readouterr().out == ""
    assert not list(tmp_path.iterdir())


def test_categories_are_native_and_a_fit_has_one_thread():
    lightgbm, xgboost, catboost = (fitted(each, customers(600), "label")[0].estimator_ for each in NAMED)
    assert lightgbm.booster_.dump_model()["tree_info"][0]["tree_structure"]["decision_type"] == "=="
    assert xgboost.get_booster().feature_types == ["q", "c"]
    assert catboost.get_cat_feature_indices() == [1]
    assert (lightgbm.n_jobs, xgboost.n_jobs, catboost.get_param("thread_count")) == (1, 1, 1)


@pytest.mark.parametrize(
    ("name", "peer"),
    [
        ("lightgbm", LGBMClassifier(n_jobs=1, verbose=-1)),
        ("xgboost", XGBClassifier(n_jobs=1)),
        (
            "catboost(random_seed=3)",
            CatBoostClassifier(200, random_seed=3, thread_count=1, verbose=False, allow_writing_files=False),
        ),
    ],
)
def test_a_name_trains_what_the_library_does(name, peer):
    X, y = blobs(200)
    train, test = np.arange(100), np.arange(100, 200)
    order = []
    options = {"cv": [(train, test)], "sizes": [100], "repeats": 1}
    dw.measure(lambda rows, _: order.append(rows) or 0.5, X, y, **options)
    curve = dw.measure(name, X, np.array(["no", "yes"])[y], metric="log-loss", **options)
    probabilities = peer.fit(X[order[0]], y[order[0]]).predict_proba(X[test])
    assert curve.error[0] == pytest.approx(-np.log(probabilities[np.arange(100), y[test]]).mean(), rel=1e-5)


@pytest.mark.parametrize("learner", [*NAMED, GridSearchCV(XGBClassifier(n_estimators=5), {}, cv=2)])
@pytest.mark.parametrize("classes", [[-1, 5, 70], ["a", "b", "c"], [1.5, 2.5, 3.5]])
@pytest.mark.parametrize("trained", [(0, 2), (1,)])
def test_training_rows_may_lack_classes(learner, classes, trained):
    codes = np.arange(300) % 3
    train, test = np.flatnonzero(np.isin(codes[:240], trained)), np.arange(240, 300)
    X, y = np.c_[codes, codes % 2], np.array(classes)[codes]
    options = {"cv": [(train, test)], "sizes": [1.0], "repeats": 1}
    assert dw.measure(learner, X, y, metric="error", **options).error[0] == pytest.approx(
        1 - len(trained) / 3
    )
    assert dw.measure(learner, X, y, metric="1-auc", **options).error[0] <= 0.5


@pytest.mark.parametrize("learner", NAMED)
def test_regression_on_text_beside_a_category_with_weights(learner):
    texts, y = messages(400)
    shop = np.random.default_rng(0).choice(["a", "b", "c"], 400)
    table = pl.DataFrame({"text": texts, "shop": shop, "y": 10.0 * y + 10 * (shop == "b"), "w": 1.0 + y})
    curve = dw.measure(learner, table, "y", metric="mae", sample_weight="w", **ONCE)
    assert curve.error[0] < 0.4 * curve.baseline_error


@pytest.mark.parametrize("learner", NAMED)
def test_a_pool_may_hold_other_levels(learner):
    pool = customers(200, seed=1).drop("label").with_columns(pl.col("plan").replace("basic", "a new one"))
    forecast = dw.forecast_pool(
        learner, customers(300), "label", pool, cv=2, repeats=1, sizes=[0.3, 0.6, 1.0]
    )
    assert len(set(forecast.choose(10).rows)) == 10


def test_an_estimator_that_names_its_columns_gets_them():
    table = customers(600).fill_null("none").to_pandas()
    model, X, _ = fitted(CatBoostClassifier(10, cat_features=["plan"]), table, "label")
    assert list(X.columns) == model.feature_names_ == ["age", "plan"]


@pytest.mark.parametrize("name", ["lightgbm", "xgboost", "catboost(depth=3)"])
def test_without_the_library_the_message_names_the_install_command(name, monkeypatch):
    monkeypatch.setitem(sys.modules, name.partition("(")[0], None)
    with pytest.raises(dw.InputError, match=r'pip install ".\[boosters\]"'):
        dw.measure(name, *blobs())


def crashing(*, always):
    class Crashing(ClassifierMixin, BaseEstimator):
        def fit(self, X, y):
            if always or not isinstance(X, np.ndarray):
                os._exit(134)
            self.model_ = LGBMClassifier(n_estimators=20, n_jobs=1, verbose=-1).fit(X, y)
            return self

        def predict(self, X):
            return self.model_.predict(X)

    return Crashing()


def test_an_estimator_that_would_crash_on_a_frame_gets_an_array():
    assert dw.measure(crashing(always=False), customers(600), "label", **ONCE).error[0] < 0.2


def test_a_crash_in_a_worker_names_the_learner():
    with pytest.raises(dw.DataworthError, match="died while training Crashing"):
        dw.measure(crashing(always=True), *blobs(), n_jobs=2, **ONCE)
