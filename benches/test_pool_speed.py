"""Choosing a batch from a million rows, beside predicting those rows once."""

import time
import tracemalloc

import numpy as np
import polars as pl
import pytest
from scipy import sparse
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

import dataworth as dw

LABELLED, POOL, BATCH = 2_000, 1_000_000, 1_000


def dense(rows):
    return np.random.default_rng(0).standard_normal((rows, 30))


def words(rows):
    columns = np.sort(np.random.default_rng(0).integers(20_000, size=(rows, 20), dtype=np.int32), axis=1)
    return sparse.csr_matrix((np.ones(columns.size), columns.ravel(), 20 * np.arange(rows + 1)))


CASES = {
    "logistic regression": (LogisticRegression(), dense),
    "logistic regression, data frame": (LogisticRegression(), lambda rows: pl.DataFrame(dense(rows))),
    "logistic regression, sparse": (LogisticRegression(), words),
    "30 trees": (ExtraTreesClassifier(30, random_state=0), dense),
    "boosting": (HistGradientBoostingClassifier(max_iter=30), dense),
}


def problem(learner, make, rows):
    """A forecast that has not yet looked at the whole pool, the model that it trained, and the pool."""
    table = make(LABELLED + rows)
    X, pool = table[:LABELLED], table[LABELLED:]
    score = (X.to_numpy() if isinstance(X, pl.DataFrame) else X) @ np.cos(np.arange(X.shape[1]))
    options = {"selector": "margin", "repeats": 1, "sizes": [0.1, 0.2, 0.4]}
    return lambda: dw.forecast_pool(learner, X, score > 0, pool, **options), learner.fit(X, score > 0), pool


def cpu_seconds(function, *arguments):
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start


def time_and_memory(make_forecast):
    seconds = min(cpu_seconds(make_forecast().choose, BATCH) for _ in range(3))
    tracemalloc.start()
    batch = make_forecast().choose(BATCH)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak, batch.rows


@pytest.mark.parametrize("case", CASES)
def test_choosing_from_a_million_rows(case, finding):
    make_forecast, model, pool = problem(*CASES[case], POOL)
    seconds, peak, rows = time_and_memory(make_forecast)
    predicting = min(cpu_seconds(model.predict_proba, pool) for _ in range(3))
    tenth_seconds, tenth_peak, _ = time_and_memory(problem(*CASES[case], POOL // 10)[0])
    margins = np.abs(model.predict_proba(pool)[:, 1] - 0.5)
    assert margins[rows].max() <= np.sort(margins)[BATCH - 1] + 1e-9
    finding(
        f"choosing from a million rows, {case}: {seconds / predicting:.2f}x the CPU time of predict_proba "
        f"(at most 2), {peak / 1e6:.0f} MB (under 1,000); beside a tenth of the rows, "
        f"{seconds / tenth_seconds:.1f}x the time and {peak / tenth_peak:.1f}x the memory (at most 12)"
    )
