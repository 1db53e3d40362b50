import pickle
import tracemalloc

import numpy as np
import polars as pl
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

import dataworth as dw
from support.measuring import ONCE, QUICK, blobs, customers, messages

BUILTINS = [
    "tree",
    "forest",
    "extra-forest",
    "boosting",
    "deep-boosting",
    "logistic",
    "naive-bayes",
    "svm",
    "linear-text",
]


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


@pytest.mark.parametrize("row", [0, 7])
def test_a_missing_vector_is_as_many_missing_numbers(row):
    X, y = blobs()
    X[row] = np.nan
    expected = dw.measure("logistic", X, y, **ONCE, metric="log-loss").error
    vectors = pl.DataFrame({"embedding": [None if at == row else each for at, each in enumerate(X.tolist())]})
    tuples = vectors.to_pandas().map(tuple, na_action="ignore").fillna(np.nan)
    for table in (vectors, vectors.to_pandas(), tuples):
        assert dw.measure("logistic", table, y, **ONCE, metric="log-loss").error == pytest.approx(expected)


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
    fitted = []
    dw.measure("tree", customers(400), "label", metric=lambda model, X, y: fitted.append(model) or 1, **ONCE)
    model = fitted[0]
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


@pytest.mark.parametrize("option", ["max_depth=1", "max_leaf_nodes=2", "min_samples_leaf=120"])
@pytest.mark.parametrize("metric", ["error", "mae"])
def test_a_tree_whose_size_is_limited_cannot_learn_three_steps(option, metric):
    steps = np.arange(600) % 3
    free, held = (
        dw.measure(learner, steps[:, None], steps, metric=metric, sizes=[300], cv=2, repeats=1).mean_error[0]
        for learner in ("tree", f"tree({option})")
    )
    assert free == 0
    assert held >= 0.3
