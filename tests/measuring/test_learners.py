import pickle
import subprocess
import sys
import time
import tracemalloc

import numpy as np
import polars as pl
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import dataworth as dw
from dataworth.measuring.learners import BUILTIN_LEARNERS
from support.measuring import QUICK, blobs, codes, customers, notice

BUILTINS = {learner.name: learner for learner in BUILTIN_LEARNERS}
ONCE = {"test_size": 0.5, "repeats": 1, "sizes": [1.0]}


def messages(rows=200):
    rng = np.random.default_rng(0)
    y = np.arange(rows) % 2
    filler = [f"word{each}" for each in range(50)]
    return [" ".join([*rng.choice(filler, 6), "prize" if spam else "lunch"]) for spam in y], y


@pytest.mark.parametrize("name", BUILTINS)
def test_built_ins_learn_from_categories_beside_gaps_infinities_dates_and_empty_columns(name):
    table = customers(400).with_columns(
        empty=pl.lit(None, pl.Float64),
        endless=pl.when(pl.col("age") > 70).then(np.inf).otherwise(1.0),
        day=pl.date(2024, 1, 1),
        member=pl.col("age") > 40,
    )
    curve = dw.measure(name, table, "label", **ONCE)
    assert curve.error < 0.22 < 0.35 < curve.baseline_error
    assert curve.fit_seconds > 0


@pytest.mark.parametrize("name", [name for name in BUILTINS if name != "naive-bayes"])
def test_built_ins_predict_amounts_in_any_unit(name):
    table = customers(300).drop("label")
    y = 1e6 * ((table["plan"] == "gold").fill_null(False) + np.random.default_rng(0).normal(0, 0.05, 300))
    curve = dw.measure(name, table, y, metric="rmse", **ONCE)
    assert curve.error < 0.5 * curve.baseline_error


@pytest.mark.parametrize("name", BUILTINS)
def test_built_ins_read_free_text_and_sparse_matrices(name):
    texts, y = messages()
    assert dw.measure(name, pl.DataFrame({"text": [*texts[:-1], None]}), y, **ONCE).error < 0.1
    assert dw.measure(name, CountVectorizer().fit_transform(texts), y, **ONCE).error < 0.1


def test_short_texts_and_texts_without_spaces_are_text():
    y = np.arange(60) % 2
    short = [f"{'great' if good else 'awful'} thing{row}" for row, good in enumerate(y)]
    unspaced = [f"这个产品{'好' if good else '差'}{chr(0x5000 + row)}" for row, good in enumerate(y)]
    for texts in (short, unspaced):
        assert dw.measure("logistic", texts, y, **ONCE).error == 0


def test_a_column_of_vectors_is_as_many_columns():
    X, y = blobs()
    expected = dw.measure("logistic", X, y, **QUICK).error
    vectors = pl.DataFrame({"embedding": X})
    for table in (vectors, vectors.select(pl.all().arr.to_list()), vectors.to_pandas()):
        assert np.array_equal(dw.measure("logistic", table, y, **QUICK).error, expected)


def test_a_function_needs_only_the_length_of_its_examples():
    tokens = [[0] * (1 + row % 5) for row in range(40)]
    assert dw.measure(lambda train, test: 0.1, tokens, **QUICK).owned == 40
    assert dw.measure(lambda train, test: 0.1, None, np.arange(40) % 2, **QUICK).owned == 40


def test_every_kind_of_container_gives_the_same_errors():
    table = customers()
    X, y = table.drop("label"), table["label"]
    shuffled_index = X.to_pandas().set_axis(np.arange(200)[::-1])
    expected = dw.measure("tree", X, y, **QUICK).error
    for features, labels in [
        (X.lazy(), y.to_list()),
        (X.with_columns(pl.col("plan").cast(pl.Categorical)), y.cast(pl.Categorical)),
        (shuffled_index, y.to_pandas()),
        (shuffled_index.convert_dtypes(), y.to_frame()),
        (shuffled_index.astype({"plan": "category"}), y.to_pandas().astype("category")),
        (X.to_numpy(), y.to_numpy()),
        (X.rows(), (y == "stays").to_numpy()),
    ]:
        assert np.array_equal(dw.measure("tree", features, labels, **QUICK).error, expected)
    X, y = blobs()
    dense = dw.measure(LogisticRegression(), X, y, **QUICK).error
    assert np.array_equal(dw.measure(LogisticRegression(), sparse.coo_array(X), y, **QUICK).error, dense)


def test_a_built_in_model_works_on_its_own_with_levels_that_it_never_saw():
    table = customers()
    model = BUILTINS["tree"].make("classification", 0).fit(table.drop("label"), table["label"])
    later = pl.DataFrame({"age": [30.0] * 3, "plan": ["trial", "gold", "platinum"]})
    assert pickle.loads(pickle.dumps(model)).predict(later).tolist()[:2] == ["leaves", "stays"]


def test_the_tree_is_pruned():
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(3000, 4))
    y = (X[:, 0] > 0.5) ^ (rng.uniform(size=3000) < 0.15)
    assert (
        dw.measure("tree", X, y, **ONCE).error
        < 0.18
        < dw.measure(DecisionTreeClassifier(), X, y, **ONCE).error
    )


def test_encoding_by_the_label_learns_nothing_from_the_scoring_rows():
    rng = np.random.default_rng(0)
    table = pl.DataFrame(
        {"shop": rng.integers(60, size=1200).astype(str), "label": rng.integers(2, size=1200)}
    )
    assert dw.measure("tree", table, "label", sizes=[1.0], repeats=1).mean_error > 0.46


@pytest.mark.parametrize("learner", ["tree", "logistic", GaussianNB()])
def test_a_category_of_100000_levels_builds_no_dense_matrix(learner):
    rows = 120_000
    table = pl.DataFrame({"shop": (np.arange(rows) % 100_000).astype(str), "label": np.arange(rows) % 2})
    tracemalloc.start()
    curve = dw.measure(learner, table, "label", test_size=0.1, repeats=1, sizes=[20_000])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert curve.failures == ()
    assert peak < 100e6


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


def test_fit_time_counts_a_child_process_and_not_waiting():
    busy = "import time\nwhile time.process_time() < 0.15: pass"

    def in_a_child(train, test):
        return subprocess.run([sys.executable, "-S", "-c", busy], check=True).returncode

    def asleep(train, test):
        time.sleep(0.2)
        return 0

    working, waiting = dw.measure_learners([in_a_child, asleep], range(20), **ONCE)
    assert waiting.fit_seconds < 0.1 < working.fit_seconds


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
        ("sklearn.svm.SVC(C=1+x)", "no plain value"),
        ("sklearn.svm.SVC(C=-1)", "Every fit .* failed.*'C' parameter"),
        ("sklearn.svm", "is no learner"),
        (StandardScaler(), "needs predict"),
        (3, "is no learner"),
    ],
)
def test_what_is_no_learner_is_refused(learner, cause):
    with pytest.raises(dw.InputError, match=cause):
        dw.measure(learner, *blobs(), **QUICK)


def test_a_plugin_learner_that_makes_no_model_is_named():
    for make in (lambda task, seed: 1 / 0, lambda task, seed: None):
        with pytest.raises(dw.PluginError, match="'odd'"):
            dw.measure(dw.Learner("odd", make), *blobs())


class NeedsThirty(DummyClassifier):
    def fit(self, X, y):
        if len(y) < 30:
            raise RuntimeError("too few rows")
        return super().fit(X, y)


def test_a_learner_that_fails_below_30_rows_loses_only_those_fits():
    curve = dw.measure(NeedsThirty(), *blobs(), sizes=[10, 20, 30, 60], cv=2, repeats=1)
    assert curve.n.tolist() == [30, 60] * 2
    assert curve.failures == tuple(
        dw.FailedFit(n, split, "RuntimeError: too few rows") for split in (0, 1) for n in (10, 20)
    )
    assert "4 of 8 fits" in notice(curve, "failed-fits").message
    assert not curve.warnings[0].serious


def test_a_loss_that_is_no_number_is_a_failure_and_one_at_the_top_is_serious():
    curve = dw.measure(lambda train, test: np.nan if len(train) == 50 else 0.3, range(100), **QUICK)
    assert curve.sizes.tolist() == [12, 25]
    assert notice(curve, "failed-fits").serious


def test_a_functions_loss_keeps_the_name_given_unless_it_cannot_be_a_rate():
    assert dw.measure(lambda train, test: 7.0, range(40), metric="perplexity", **QUICK).metric == "perplexity"
    unnamed = dw.measure(lambda train, test: 7.0, range(40), **QUICK)
    assert (unnamed.metric, codes(unnamed)) == ("loss", ["not-a-rate"])


def test_a_learners_warnings_become_one_notice():
    curve = dw.measure(LogisticRegression(max_iter=1), *blobs(), **QUICK)
    assert "6 of 6 fits. ConvergenceWarning" in notice(curve, "learner-warned").message
