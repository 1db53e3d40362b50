import functools
import importlib
import signal
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import joblib
import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import dataworth as dw
from support.commands import refusal, run
from support.measuring import QUICK, blobs, codes, customers

pytestmark = pytest.mark.filterwarnings("error::dataworth.DataworthWarning")
X, Y = blobs()
FITS = 6
KILLED_AT_THE_FIFTH_FIT = """
import itertools, os, runpy
from sklearn.tree import DecisionTreeClassifier as Tree

count, fit = itertools.count(1), Tree.fit
Tree.fit = lambda *given, **named: os.kill(os.getpid(), 9) if next(count) == 5 else fit(*given, **named)
runpy.run_module("dataworth", run_name="__main__")
"""


@pytest.fixture
def trained(monkeypatch):
    """The estimator's class and the number of rows, for each fit that scikit-learn really ran."""
    fits = []

    def watch(kind):
        original = kind.fit

        @functools.wraps(original)
        def fit(self, X, y, **options):
            fits.append((kind, len(y)))
            return original(self, X, y, **options)

        monkeypatch.setattr(kind, "fit", fit)

    for kind in (LogisticRegression, DecisionTreeClassifier, ExtraTreesClassifier):
        watch(kind)
    return fits


@pytest.fixture
def kept(tmp_path):
    return tmp_path / "kept"


@pytest.fixture
def measure(kept, trained):
    """Measures with kept fits, and leaves only this call's fits in `trained`."""

    def call(learner, X=X, y=Y, **options):
        trained.clear()
        return dw.measure(learner, X, y, keep_fits=kept, **QUICK | options)

    return call


@pytest.fixture
def command(tmp_path):
    customers().write_csv(tmp_path / "data.csv")
    sizes = ["--folds", "2", "--repeats", "1", "--train-sizes", "20,50,100"]
    return ["measure", tmp_path / "data.csv", "--target", "label", "--learner", "tree", *sizes]


def interrupt_at(count):
    def progress(done, total):
        if done == count:
            raise KeyboardInterrupt

    return progress


def vouched(function, fingerprint="first"):
    function.dataworth_fingerprint = fingerprint
    return function


def logistic_loss(train, test):
    return 1 - LogisticRegression().fit(X[train], Y[train]).score(X[test], Y[test])


def scaled_by(factor):
    return make_pipeline(FunctionTransformer(lambda X: X * factor), LogisticRegression())


def results(curve):
    return [np.asarray(getattr(curve, field)).tolist() for field in ("n", "split", "error", "train_error")]


@pytest.mark.parametrize(
    ("make", "data", "options"),
    [
        (lambda: "tree", (customers(), "label"), {}),
        (lambda: "logistic", (customers().to_pandas(), "label"), {"fp_cost": 1, "fn_cost": 9}),
        (lambda: DecisionTreeClassifier(max_features=1), (X, Y), {"metric": "f1_macro"}),
        (lambda: make_pipeline(StandardScaler(), LogisticRegression(max_iter=1)), (X, Y), {}),
        (lambda: scaled_by(2), (X, Y), {}),
        (lambda: "extra-trees", (X, Y), {}),
        (lambda: vouched(lambda train, test: logistic_loss(train, test)), (X, Y), {}),
    ],
    ids=["built-in", "costs", "estimator", "pipeline", "lambda", "plugin", "function"],
)
def test_an_interrupted_measurement_resumes_with_the_same_errors(measure, trained, make, data, options):
    unbroken = dw.measure(make(), *data, **QUICK, **options)
    with pytest.raises(KeyboardInterrupt):
        measure(make(), *data, progress=interrupt_at(4), **options)
    reports = []
    resumed = measure(make(), *data, progress=lambda *report: reports.append(report), **options)
    assert len(trained) == 2
    assert reports == [(4, FITS), (5, FITS), (6, FITS)]
    assert results(resumed) == results(unbroken)
    assert resumed.warnings == unbroken.warnings


def with_cell(array, place, value):
    array = array.copy()
    array[place] = value
    return array


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"X": with_cell(X, (77, 2), np.nextafter(X[77, 2], 9))}, "the data"),
        ({"y": with_cell(Y, 5, 1 - Y[5])}, "the data"),
        ({"sample_weight": np.arange(len(Y)) + 1.0}, "the data"),
        ({"metric": "log-loss"}, "the metric"),
        ({"learner": scaled_by(3)}, "the learner's"),
        ({"learner": scaled_by(2).set_params(logisticregression__C=2)}, "the learner's"),
        ({"random_state": 1}, "the splits"),
        ({"cv": 3}, "the splits"),
        ({"groups": np.arange(len(Y)) // 2}, "the splits"),
    ],
)
def test_nothing_is_reused_after_a_change_and_the_change_is_named(measure, trained, change, named):
    measure(scaled_by(2))
    with pytest.warns(dw.DataworthWarning, match=f"has 6 fits of LogisticRegression, but .* {named}"):
        curve = measure(**{"learner": scaled_by(2)} | change)
    assert len(trained) == len(curve)
    measure(scaled_by(2))
    assert trained == []


@pytest.mark.parametrize("library", ["sklearn", "numpy", "scipy"])
def test_nothing_is_reused_under_another_loaded_version(measure, trained, monkeypatch, library):
    measure("tree")
    module = importlib.import_module(library)
    monkeypatch.setattr(module, "__version__", f"{module.__version__}.post1")
    with pytest.warns(dw.DataworthWarning, match="a change in the version of a library") as warned:
        measure("tree")
    assert warned[0].filename == __file__
    assert len(trained) == FITS


def test_further_sizes_and_learners_train_only_what_is_new(measure, kept, trained):
    measure("tree", sizes=[20, 40])
    trained.clear()
    options = QUICK | {"sizes": [20, 40, 60]}
    curves = dw.measure_learners(["logistic", "tree"], X, Y, keep_fits=kept, **options)
    assert [n for kind, n in trained if kind is DecisionTreeClassifier] == [60, 60]
    assert list(map(results, curves)) == list(
        map(results, dw.measure_learners(["logistic", "tree"], X, Y, **options))
    )


def test_a_function_is_reused_only_on_its_authors_word(measure, kept, trained):
    def loss(train, test):
        return logistic_loss(train, test)

    with pytest.warns(dw.DataworthWarning, match="neither kept nor reused.*own data.*dataworth_fingerprint"):
        measure(loss)
    assert not kept.exists()
    measure(vouched(loss))
    measure(loss)
    assert trained == []
    for changed, rows in (
        (loss, X + 1),
        (vouched(lambda train, test: logistic_loss(train, test), "second"), X),
    ):
        changed.__name__ = "loss"
        with pytest.warns(dw.DataworthWarning, match="trained again"):
            measure(changed, rows)
        assert len(trained) == FITS


def test_an_estimator_that_cannot_be_read_is_reused_only_on_its_authors_word(measure, trained):
    feed = (each for each in range(9))

    class Fed(DecisionTreeClassifier):
        def fit(self, X, y):
            self.feed_ = feed
            return super().fit(X, y)

    for _ in range(2):
        with pytest.warns(dw.DataworthWarning, match="neither kept nor reused.*holds a generator"):
            measure(Fed())
        assert len(trained) == FITS
    vouched(Fed)
    measure(make_pipeline(Fed()))
    measure(make_pipeline(Fed()))
    assert trained == []


def test_a_failed_fit_is_tried_again(measure, trained, monkeypatch):
    fit = LogisticRegression.fit

    def short_of_memory(self, X, y):
        if len(y) == 30:
            raise MemoryError
        return fit(self, X, y)

    with monkeypatch.context() as patch:
        patch.setattr(LogisticRegression, "fit", short_of_memory)
        assert len(measure(LogisticRegression()).failures) == 2
    assert measure(LogisticRegression()).failures == ()
    assert [n for _, n in trained] == [30, 30]


def test_a_time_budget_takes_whole_kept_runs_and_no_part_of_a_later_one(measure, trained):
    with pytest.raises(KeyboardInterrupt):
        measure("tree", cv=4, progress=interrupt_at(7))
    curve = measure("tree", cv=4, time_budget=0)
    assert (len(curve), trained, codes(curve)) == (6, [], ["time-budget"])


def test_a_fit_is_kept_as_it_ends_though_an_earlier_one_still_runs(kept):
    others_kept = threading.Event()

    class Straggler(ClassifierMixin, BaseEstimator):
        dataworth_fingerprint = "first"

        def fit(self, X, y):
            assert len(y) < 60 or others_kept.wait(60)
            return self

        def predict(self, X):
            return np.zeros(len(X), int)

    def progress(done, total):
        if done == 2:
            with closing(sqlite3.connect(kept)) as sql:
                assert sql.execute("SELECT n FROM fits ORDER BY n").fetchall() == [(15,), (30,)]
            others_kept.set()

    with joblib.parallel_config(backend="threading"):
        options = {"test_size": 0.5, "repeats": 1, "sizes": [15, 30, 60]}
        assert len(dw.measure(Straggler(), X, Y, keep_fits=kept, n_jobs=2, progress=progress, **options)) == 3


def test_a_file_that_fails_midway_does_not_end_the_measurement(measure, kept):
    with pytest.warns(dw.DataworthWarning, match="continues, but keeps no more fits") as warned:
        curve = measure("tree", progress=lambda done, total: done == 2 and kept.write_text("My notes"))
    assert (len(curve), len(warned), kept.read_text()) == (FITS, 1, "My notes")


def test_the_command_resumes_by_itself_after_kill_9(command, tmp_path, trained):
    saving = [*command, "-o", tmp_path / "curve.csv"]
    killed = subprocess.run([sys.executable, "-c", KILLED_AT_THE_FIFTH_FIT, *saving], capture_output=True)
    assert killed.returncode == -signal.SIGKILL, killed.stderr
    assert "Reusing 4 of 6 fits" in run(*saving).stderr
    assert len(trained) == 2
    assert sorted(each.name for each in tmp_path.iterdir()) == ["curve.csv", "data.csv"]
    assert "Reusing" not in run(*command, "-o", tmp_path / "unbroken.csv").stderr
    assert results(dw.read_curve(tmp_path / "curve.csv")) == results(dw.read_curve(tmp_path / "unbroken.csv"))


def test_ctrl_c_says_how_to_go_on(command, tmp_path, monkeypatch):
    monkeypatch.setattr(dw.Curve, "save", lambda *_: interrupt_at(0)(0, 0))
    result = run(*command, "-o", tmp_path / "curve.csv")
    assert f"fits are in {tmp_path / 'curve.csv.kept-fits'}. Run the same command" in result.stderr
    assert (tmp_path / "curve.csv.kept-fits").exists()


def test_a_file_that_was_asked_for_stays_and_serves_plan(command, kept, tmp_path, trained):
    run(*command, "--keep-fits", kept, "-o", tmp_path / "curve.csv")
    prices = ["--example-cost", 1, "--error-cost", 5, "--predictions", 1000]
    planned = run("plan", *command[1:], *prices, "--keep-fits", kept)
    assert planned.exit_code == 0, planned.stderr
    assert len(trained) == FITS


def test_the_command_spares_files_that_are_not_its_own(command, tmp_path, trained):
    curve, notes = tmp_path / "curve.csv", tmp_path / "curve.csv.kept-fits"
    notes.write_text("My notes")
    assert "not a file of kept fits" in refusal(*command, "-o", curve)
    assert "not a file of kept fits" in refusal(*command, "--keep-fits", command[1])
    assert "two different files" in refusal(*command, "-o", curve, "--keep-fits", curve)
    assert (notes.read_text(), trained) == ("My notes", [])
