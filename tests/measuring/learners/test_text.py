"""The learner `linear-text`."""

import numpy as np
import polars as pl
import pytest
from joblib import parallel_config

import dataworth as dw
from support.measuring import ONCE, QUICK, messages


def test_it_reads_the_order_of_words():
    y = np.arange(200) % 2
    texts = [f"{'dog bites man' if news else 'man bites dog'} item{row}" for row, news in enumerate(y)]
    assert dw.measure("linear-text", texts, y, **ONCE).error == 0
    assert dw.measure("logistic", texts, y, **ONCE).error > 0.3


def test_it_reads_parts_of_words_that_it_never_saw():
    y = np.arange(200) % 2
    texts = [f"about {'refund' if money else 'deliver'}{row}" for row, money in enumerate(y)]
    assert dw.measure("linear-text", texts, y, **ONCE).error == 0
    assert dw.measure("logistic", texts, y, **ONCE).error > 0.3


def test_a_fit_learns_nothing_from_rows_outside_its_split():
    texts, y = messages(300)
    options = {"cv": [(np.arange(60), np.arange(60, 100))], "sizes": [1.0], "metric": "log-loss"}
    others = [*texts[:100], *(f"prize lunch word1 other{row}" for row in range(200))]
    first, second = (dw.measure("linear-text", each, y, **options).error for each in (texts, others))
    assert first == pytest.approx(second, rel=1e-9)


@pytest.mark.parametrize("classes", [2, 4])
def test_its_probabilities_come_near_the_entropy_of_noisy_labels(classes):
    rng = np.random.default_rng(0)
    topic = np.arange(1200) % classes
    y = np.where(rng.uniform(size=1200) < 0.3, rng.integers(classes, size=1200), topic)
    texts = [f"{'abcd'[each] * 5} note {rng.integers(20)}" for each in topic]
    shares = np.full(classes, 0.3 / classes) + 0.7 * (np.arange(classes) == 0)
    curve = dw.measure("linear-text", texts, y, metric="log-loss", **ONCE)
    assert curve.error[0] == pytest.approx(-shares @ np.log(shares), rel=0.15)


def test_it_predicts_amounts_from_text_beside_other_columns():
    texts, spam = messages(400)
    size = np.random.default_rng(0).normal(size=400)
    curve = dw.measure("linear-text", pl.DataFrame({"text": texts, "size": size}), 2 * spam + size, **ONCE)
    assert curve.error < 0.3 * curve.baseline_error


def test_fits_in_threads_and_kept_fits_give_the_same_errors(tmp_path):
    options, done = {**QUICK, "metric": "log-loss", "keep_fits": tmp_path / "fits"}, []
    with parallel_config("threading", n_jobs=3):
        threaded = dw.measure("linear-text", *messages(), **options)
    assert np.array_equal(
        dw.measure("linear-text", *messages(), **QUICK, metric="log-loss").error, threaded.error
    )
    dw.measure("linear-text", *messages(), **options, progress=lambda fits, _: done.append(fits))
    assert done[0] == len(threaded)
