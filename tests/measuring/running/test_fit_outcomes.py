import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression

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


def test_fit_time_counts_a_pool_that_outlives_the_fit():
    busy = "import time\nend = time.process_time() + 0.15\nwhile time.process_time() < end: pass"
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        pool.submit(int).result()
        curve = dw.measure(lambda train, test: pool.submit(exec, busy, {}).result() or 0, range(20), **ONCE)
    assert curve.fit_seconds > 0.1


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
