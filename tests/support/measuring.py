"""Small data sets for measuring, and a way to see what `measure` trains on."""

import warnings

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import dataworth as dw

QUICK = {"cv": 2, "repeats": 1, "sizes": [0.25, 0.5, 1.0]}
ONCE = {"test_size": 0.5, "repeats": 1, "sizes": [1.0]}


def blobs(rows=120, *, seed=0):
    """Two overlapping classes in three columns."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(rows) % 2)
    return rng.normal(size=(rows, 3)) + y[:, None], y


def customers(rows=200, *, seed=0):
    """A number and a category, both with gaps. Only the category tells who stays, and it errs on 10%."""
    rng = np.random.default_rng(seed)
    plan = rng.choice(["basic", "family", "gold", "trial", None], rows)
    stays = np.isin(plan, ["basic", "gold"]) ^ (rng.uniform(size=rows) < 0.1)
    age = [None if rng.uniform() < 0.1 else float(each) for each in rng.uniform(18, 80, rows)]
    return pl.DataFrame({"age": age, "plan": plan.tolist(), "label": np.where(stays, "stays", "leaves")})


def messages(rows=200):
    rng = np.random.default_rng(0)
    y = np.arange(rows) % 2
    filler = [f"word{each}" for each in range(50)]
    return [" ".join([*rng.choice(filler, 6), "prize" if spam else "lunch"]) for spam in y], y


def needing_pandas_output():
    """A pipeline that works only under `transform_output="pandas"`, with its X and y."""
    X, y = blobs()
    by_name = make_column_transformer(("passthrough", ["a"]))
    frame = pl.DataFrame(X, schema=["a", "b", "c"]).to_pandas()
    return make_pipeline(StandardScaler(), by_name, LogisticRegression()), frame, y


def subsets_of(y, **options):
    """The curve of a constant loss, and the (train, test) positions of each of its fits."""
    seen = []

    def record(train, test):
        seen.append((train, test))
        return 0.5

    return dw.measure(record, np.zeros(len(y)), y, **options), seen


class Holder(ClassifierMixin, BaseEstimator):
    """An estimator whose only parameter is a function, since cloning leaves what a function holds alone."""

    def __init__(self, held=None):
        self.held = held

    def fit(self, X, y):
        return self

    def predict(self, X):
        return np.zeros(len(X), int)


def holding(thing, kind=Holder):
    return kind(lambda: thing)


def is_reused(learner, kept, X=None, *, package=dw):
    """Measure one fit, keep it in the file `kept`, and say whether it was there already."""
    rows, y = blobs(40)
    done = []
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*all are trained again")
        package.measure(
            learner, rows if X is None else X, y, keep_fits=kept, progress=lambda n, _: done.append(n), **ONCE
        )
    return done[0] == 1


def codes(result):
    return [notice.code for notice in result.warnings]


def notice(result, code):
    (found,) = [each for each in result.warnings if each.code == code]
    return found
