"""A learner that prepares the rows once, against a pipeline that does the same in every fit."""

import threading
import time

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import dataworth as dw
from support.pools import noisy_rows

QUICK = {"repeats": 1, "sizes": [0.25, 0.5, 1.0], "cv": 2}
X, Y = noisy_rows(200, columns=4)
OTHER_X, OTHER_Y = noisy_rows(300, seed=1, columns=4)


def learner(prepare):
    return dw.Learner("prepared", lambda task, seed: LogisticRegression(), prepare=prepare)


def cubed(rows):
    return rows[:, :2] ** 3


PIPELINE = make_pipeline(FunctionTransformer(cubed), LogisticRegression())


@pytest.mark.parametrize("split", [{"cv": 2}, {"test": (OTHER_X, OTHER_Y)}])
def test_each_row_is_prepared_once_and_the_curve_is_that_of_a_pipeline(split):
    seen, options = [], {"repeats": 1, "sizes": [40, 100], **split}
    curve = dw.measure(learner(lambda rows: seen.append(len(rows)) or cubed(rows).tolist()), X, Y, **options)
    assert seen == [500 if "test" in split else 200]
    assert curve.error.tolist() == dw.measure(PIPELINE, X, Y, **options).error.tolist()


def test_a_pool_is_prepared_too():
    chosen = [
        dw.forecast_pool(each, X, Y, OTHER_X, selector="margin", **QUICK).choose(20).rows.tolist()
        for each in (learner(cubed), PIPELINE)
    ]
    assert chosen[0] == chosen[1]


def test_a_transformer_learns_nothing_from_a_fixed_test_set():
    options = {"repeats": 1, "sizes": [40, 100]}
    pca, far = PCA(2).fit(X), OTHER_X + np.array([0, 0, 0, 9])
    expected = dw.measure(
        LogisticRegression(), pca.transform(X), Y, test=(pca.transform(far), OTHER_Y), **options
    )
    curve = dw.measure(learner(PCA(2)), X, Y, test=(far, OTHER_Y), **options)
    assert curve.error.tolist() == expected.error.tolist()


def test_the_time_of_preparing_is_no_fit_time():
    def slow(rows):
        until = time.process_time() + 0.5
        while time.process_time() < until:
            pass
        return rows

    assert dw.measure(learner(slow), X, Y, **QUICK).fit_seconds.max() < 0.5


def test_workers_need_no_copy_of_the_step():
    lock = threading.Lock()
    curve = dw.measure(learner(lambda rows: lock and cubed(rows)), X, Y, n_jobs=2, **QUICK)
    assert curve.error.tolist() == dw.measure(PIPELINE, X, Y, **QUICK).error.tolist()


def test_kept_fits_notice_a_change(tmp_path):
    options = QUICK | {"keep_fits": tmp_path / "fits"}
    first = dw.measure(learner(cubed), X, Y, **options)
    assert dw.measure(learner(cubed), X, Y, **options).fit_seconds.tolist() == first.fit_seconds.tolist()
    with pytest.warns(dw.DataworthWarning, match="trained again"):
        changed = dw.measure(learner(np.sin), X, Y, **options)
    assert changed.error.tolist() == dw.measure(learner(np.sin), X, Y, **QUICK).error.tolist()


@pytest.mark.parametrize(
    ("prepare", "message"),
    [(lambda rows: rows[1:], r"200 rows to prepare.*\(199, 4\)"), (lambda rows: 1 / 0, "ZeroDivisionError")],
)
def test_a_faulty_step_is_named(prepare, message):
    with pytest.raises(dw.PluginError, match=f"'prepared'.*{message}"):
        dw.measure(learner(prepare), X, Y, **QUICK)
