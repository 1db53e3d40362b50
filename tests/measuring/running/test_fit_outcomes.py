import subprocess
import sys
import threading
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import joblib
import numpy as np
import polars as pl
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_info, threadpool_limits

import dataworth as dw
from support.measuring import ONCE, QUICK, blobs, codes, notice


def test_fit_time_counts_a_child_process_and_not_waiting():
    busy = "import time\nwhile time.process_time() < 0.15: pass"

    def in_a_child(train, test):
        return subprocess.run([sys.executable, "-S", "-c", busy], check=True).returncode

    def asleep(train, test):
        time.sleep(0.2)
        return 0

    working, waiting = dw.measure_learners([in_a_child, asleep], range(20), **ONCE)
    assert waiting.fit_seconds < 0.1 < working.fit_seconds


@pytest.mark.parametrize("start", ["spawn", "forkserver"])
def test_fit_time_counts_a_pool_that_outlives_the_fit(start):
    busy = "import time\nend = time.process_time() + 0.15\nwhile time.process_time() < end: pass"
    with ProcessPoolExecutor(1, mp_context=get_context(start)) as pool:
        pool.submit(int).result()
        curve = dw.measure(lambda train, test: pool.submit(exec, busy, {}).result() or 0, range(20), **ONCE)
    assert curve.fit_seconds > 0.1


def test_fit_time_counts_what_a_living_child_does_during_the_fit_and_nothing_earlier():
    server = (
        "import sys, time\nfor line in sys.stdin:\n"
        "    end = time.process_time() + float(line)\n"
        "    while time.process_time() < end: pass\n"
        "    print(flush=True)"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-S", "-c", server], **pipes) as child:

        def work_for(seconds):
            print(seconds, file=child.stdin, flush=True)
            child.stdout.readline()
            return 0

        work_for(0.3)
        curve = dw.measure(lambda train, test: work_for(0.15), range(20), **ONCE)
    assert 0.1 < curve.fit_seconds < 0.3


def test_fits_in_threads_keep_their_own_warnings_and_leave_the_process_as_it_was():
    both_began, first_ended = threading.Barrier(2, timeout=60), threading.Event()

    class WarnsWhenLarge(DummyClassifier):
        def fit(self, X, y):
            both_began.wait()
            if len(y) == 60:
                assert first_ended.wait(60)
                warnings.warn("large", stacklevel=1)
            return super().fit(X, y)

    def state():
        pools = {each["filepath"]: each["num_threads"] for each in threadpool_info()}
        return list(warnings.filters), warnings.showwarning, pools

    dw.measure("logistic", *blobs(), **ONCE)
    with (
        threadpool_limits(2),
        warnings.catch_warnings(record=True) as shown,
        joblib.parallel_config(backend="threading", n_jobs=2),
    ):
        before = state()
        curve = dw.measure(
            WarnsWhenLarge(),
            *blobs(),
            progress=lambda done, total: done and first_ended.set(),
            **ONCE | {"sizes": [30, 60]},
        )
        dw.measure("logistic", *blobs(), cv=5, repeats=1, sizes=[20, 40, 60, 80])
        assert state() == before
        warnings.warn("afterwards", stacklevel=1)
    assert [str(each.message) for each in shown] == ["afterwards"]
    assert "1 of 2 fits. UserWarning: large" in notice(curve, "learner-warned").message


def test_joblibs_multiprocessing_backend_takes_a_polars_frame():
    X, y = blobs()
    table = pl.DataFrame(X).with_columns(label=y).sort("column_0")
    with joblib.parallel_config(backend="multiprocessing", n_jobs=2):
        parallel = dw.measure(LogisticRegression(), table, "label", **QUICK)
    assert parallel.error.tolist() == dw.measure(LogisticRegression(), table, "label", **QUICK).error.tolist()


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


def test_a_long_warning_is_cut_between_words():
    class Wordy(DummyClassifier):
        def fit(self, X, y):
            warnings.warn("thoroughly " * 50, stacklevel=1)
            return super().fit(X, y)

    message = notice(dw.measure(Wordy(), *blobs(), **ONCE), "learner-warned").message
    assert f"UserWarning: {'thoroughly ' * 17}..." in message


def test_a_learners_warnings_become_one_notice():
    curve = dw.measure(LogisticRegression(max_iter=1), *blobs(), **QUICK)
    assert "6 of 6 fits. ConvergenceWarning" in notice(curve, "learner-warned").message
