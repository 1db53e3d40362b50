from contextlib import suppress
from unittest import mock

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import dataworth as dw
from support.measuring import ONCE, QUICK, blobs, customers, messages


@pytest.mark.parametrize("frame", [pl.DataFrame.clone, pl.DataFrame.to_pandas])
def test_a_pipeline_selects_its_columns_by_name(frame):
    model = make_pipeline(make_column_transformer((OneHotEncoder(), ["plan"])), LogisticRegression())
    assert dw.measure(model, frame(customers()), "label", **ONCE).error < 0.2


def test_a_pipeline_that_reads_text_gets_it_whole():
    texts, y = messages()
    assert dw.measure(make_pipeline(CountVectorizer(), MultinomialNB()), texts, y, **ONCE).error < 0.1


@pytest.mark.parametrize(
    "model",
    [
        LogisticRegression(),
        DecisionTreeClassifier(max_depth=3),
        MultinomialNB(),
        GaussianNB(),
        make_pipeline(StandardScaler(), SVC()),
    ],
)
def test_an_estimator_that_takes_only_numbers_gets_the_table_encoded(model):
    assert dw.measure(model, customers(400), "label", **ONCE).error < 0.22


def test_encoded_columns_stay_dense_for_a_pipeline_that_centres_them():
    texts, y = messages()
    assert dw.measure(make_pipeline(StandardScaler(), SVC()), texts, y, **ONCE).error < 0.2


def test_an_estimator_that_declares_strings_gets_the_rows_untouched():
    table, seen = customers(), []

    class Nominal(ClassifierMixin, BaseEstimator):
        def fit(self, X, y):
            seen.append(X.with_columns(label=y))
            self.fit_seconds_ = 42.0

        def predict(self, X):
            return ["stays"] * len(X)

        def __sklearn_tags__(self):
            tags = super().__sklearn_tags__()
            tags.input_tags.string = True
            return tags

    curve = dw.measure(dw.Learner("nominal", lambda task, seed: Nominal()), table, "label", **ONCE)
    (rows,) = seen
    assert len(rows) == 100
    assert set(rows.rows()) <= set(table.rows())
    assert rows["plan"].has_nulls()
    assert curve.fit_seconds == 42
    assert curve.train_error is None


def test_a_plain_object_with_fit_and_predict_gets_arrays_where_a_frame_would_break_it():
    class NearestMean:
        def fit(self, X, y):
            self.means = np.array([X[y == each].mean(axis=0) for each in (0, 1)])

        def predict(self, X):
            return np.linalg.norm(X[:, None] - self.means, axis=2).argmin(axis=1)

    X, y = blobs()
    assert dw.measure(NearestMean(), pl.DataFrame(X), y, **ONCE).error < 0.3


def test_training_error_is_the_loss_on_a_fits_own_rows():
    X, y = blobs()
    curve = dw.measure(GaussianNB(), X, y, cv=[(range(80), range(80, 120))], sizes=[1.0])
    assert curve.train_error == pytest.approx(1 - GaussianNB().fit(X[:80], y[:80]).score(X[:80], y[:80]))


def test_the_callers_estimator_stays_as_it_was():
    model = DecisionTreeClassifier()
    dw.measure(model, *blobs(), **QUICK)
    assert model.random_state is None
    assert not hasattr(model, "tree_")


@pytest.mark.parametrize(
    ("path", "model"),
    [
        ("sklearn.svm.SVC(C=10, kernel='poly')", SVC(C=10, kernel="poly")),
        ("sklearn.svm:SVC(kernel=poly, class_weight={0: 9})", SVC(kernel="poly", class_weight={0: 9})),
        (
            "sklearn.pipeline.make_pipeline(sklearn.preprocessing.StandardScaler(), "
            "sklearn.svm.SVC(gamma=9))",
            make_pipeline(StandardScaler(), SVC(gamma=9)),
        ),
    ],
)
def test_an_import_path_with_parameters_is_that_estimator(path, model):
    by_path, by_object = dw.measure_learners([path, model], *blobs(), **QUICK)
    assert np.array_equal(by_path.error, by_object.error)
    assert by_path.learner == path


@pytest.mark.parametrize(
    ("learner", "cause"),
    [
        ("forrest", "Did you mean 'forest'"),
        ("sklearn.svm.SVD", "cannot be imported"),
        ("sklearn.svm.SVC(see=1)", "Check its parameters"),
        ("sklearn.svm.SVC(C=", "cannot be read"),
        ("sklearn.svm.SVC(C=1+x)", "not a literal value"),
        ("sklearn.svm.SVC(C=-1)", "Every fit .* failed.*'C' parameter"),
        ("sklearn.svm", "is not a learner"),
        (StandardScaler(), "needs predict"),
        (3, "is not a learner"),
    ],
)
def test_what_is_no_learner_is_refused(learner, cause):
    with pytest.raises(dw.InputError, match=cause):
        dw.measure(learner, *blobs(), **QUICK)


@given(st.lists(st.sampled_from([*"()[]{},=:*-.'\"\\\0\n é", "C", "10", "1e999", "None", "lambda", "not "])))
def test_any_text_after_a_path_makes_a_learner_or_a_refusal(pieces):
    with mock.patch.object(SVC, "fit", autospec=True, side_effect=SVC.fit) as fit, suppress(dw.InputError):
        dw.measure(f"sklearn.svm.SVC({''.join(pieces)})", *blobs(), **ONCE)
        fit.assert_called_once()


def test_a_plugin_learner_that_makes_no_model_is_named():
    for make in (lambda task, seed: 1 / 0, lambda task, seed: None):
        with pytest.raises(dw.PluginError, match="'odd'"):
            dw.measure(dw.Learner("odd", make), *blobs())
