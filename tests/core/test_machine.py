"""Threads, vector instructions, forks, signals and absurd input."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose

import dataworth as dw
from dataworth import _core
from support.curves import falling_curve
from support.twins import AXES

N = np.geomspace(16, 4096, 13)
FLOORED = ["floored-power", "general-weiss-tian", "mmf", "rectified", "m4"]


def fits_and_sweep(n_jobs=None):
    rng = np.random.default_rng(0)
    errors = N**-0.4 * rng.lognormal(0, 0.2, (30_001, N.size))
    errors[rng.random(errors.shape) < 0.01] = np.nan
    forecast = dw.forecast(falling_curve(), family="weiss-tian")
    prices = {"per_example": 1, "per_error": rng.lognormal(9, 3, 9001), "predictions": 100}
    return (
        dw.fit_curves(N, errors, n_jobs=n_jobs),
        dw.fit_curves(N, errors[:300], families=FLOORED, n_jobs=n_jobs),
        dw.sweep(forecast, **prices, n_jobs=n_jobs),
        dw.sweep(forecast, **prices, sizes=np.arange(1, 50_000), n_jobs=n_jobs),
    )


def default_plans(n_jobs=None):
    rng = np.random.default_rng(0)
    errors = 0.05 + N**-0.4 * rng.lognormal(0, 0.05, (3001, N.size))
    curves = dw.Curves.from_arrays(N.round(), errors, eval_rows=900, fit_seconds=N**1.3 / 1e4)
    prices = {"per_example": 1, "per_error": [1, 30], "predictions": 1e5, "per_cpu_second": 2}
    swept = dw.sweep(curves, **prices, risk=True, n_jobs=n_jobs)
    figures = swept.total_cost, swept.best_size, swept.saving, *swept.saving_interval
    return np.array([*figures, swept.loss_chance, swept.confident])


def plans_and_goal():
    return default_plans(), dw.plan(falling_curve(eval_rows=900), dw.Costs(per_example=1), goal_error=0.15)


@pytest.fixture(scope="module")
def scalar():
    """The results of the scalar path, by the function that makes them."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DATAWORTH_SIMD", "scalar")
        return {make: make() for make in (fits_and_sweep, plans_and_goal)}


def test_no_bit_depends_on_the_thread_count():
    assert fits_and_sweep(1) == fits_and_sweep(2) == fits_and_sweep(5) == fits_and_sweep(-1)
    one, two, five = map(default_plans, (1, 2, 5))
    assert np.array_equal(one, two)
    assert np.array_equal(one, five)


@pytest.mark.parametrize("path", _core.vector_paths()[1:])
def test_default_plans_agree_with_the_scalar_path(path, scalar, monkeypatch):
    monkeypatch.setenv("DATAWORTH_SIMD", path)
    (expected, expected_goal), (plans, goal) = scalar[plans_and_goal], plans_and_goal()
    # The network is in single precision, and only some paths fuse its multiplications and additions.
    assert_allclose(plans[0], expected[0], rtol=1e-5)
    assert_allclose(plans[1:5], expected[1:5], rtol=1e-3, atol=2)
    assert_allclose(plans[5], expected[5], atol=1 / 256)
    assert (plans[6] != expected[6]).mean() < 1e-3
    assert (goal.buy, goal.goal.likely_cost) == pytest.approx(
        (expected_goal.buy, expected_goal.goal.likely_cost), rel=1e-3
    )


@pytest.mark.parametrize("path", _core.vector_paths()[1:])
def test_every_vector_path_agrees_with_the_scalar_one(path, scalar, monkeypatch):
    expected_fits, expected_floored, *expected_sweeps = scalar[fits_and_sweep]
    monkeypatch.setenv("DATAWORTH_SIMD", path)
    fits, floored, *sweeps = fits_and_sweep()
    for name in ("r", "a", "b", "best"):
        assert_allclose(getattr(fits, name), getattr(expected_fits, name), rtol=1e-12)
    assert_allclose(floored.r, expected_floored.r, rtol=1e-6)
    assert sweeps == expected_sweeps


@pytest.mark.skipif(not Path("/proc/self/task").is_dir(), reason="counts threads through Linux's /proc")
@pytest.mark.parametrize(
    ("omp", "n_jobs", "helpers"), [("1", None, 0), ("3,1", None, 2), ("3", 1, 0), ("1", 2, 1)]
)
def test_threads_follow_n_jobs_and_else_omp_num_threads(omp, n_jobs, helpers, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", omp)
    errors, seen = np.random.default_rng(0).random((3000, N.size)), set()
    with ThreadPoolExecutor(1) as caller:
        caller.submit(int).result()
        before = set(Path("/proc/self/task").iterdir())
        call = caller.submit(dw.fit_curves, N, errors, families=["mmf"], n_jobs=n_jobs)
        while not call.done():
            seen |= set(Path("/proc/self/task").iterdir()) - before
            time.sleep(0.001)
    assert (len(call.result()), len(seen)) == (3000, helpers)


def test_an_unknown_vector_path_is_refused(monkeypatch):
    monkeypatch.setenv("DATAWORTH_SIMD", "quantum")
    with pytest.raises(dw.InputError, match="choose from: scalar, portable"):
        dw.fit_curves(N, N**-0.5)


def run_script(script):
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_can_use_threads_again():
    script = """
import os, signal, numpy as np, dataworth as dw
errors = np.random.default_rng(0).random((200_000, 5))
curves = dw.Curves.from_arrays([1, 2, 4, 8, 16], errors[:2000])
prices = dict(per_example=1, per_error=1, predictions=1e5, risk=True, n_jobs=2)
fit = lambda: (dw.fit_curves([1, 2, 4, 8, 16], errors, n_jobs=2), dw.sweep(curves, **prices).saving.tolist())
before = fit()
if os.fork() == 0:
    signal.alarm(60)
    os._exit(7 if fit() == before else 1)
print(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    assert run_script(script) == "7"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs POSIX signals")
def test_ctrl_c_stops_a_call_that_would_take_many_minutes():
    # Every size ties, so no bound rules any out. The signal comes from a thread, which needs the GIL.
    script = """
import os, signal, threading, numpy as np
from dataworth import _core
signal.signal(signal.SIGINT, signal.default_int_handler)
sizes, ones = np.arange(2.0**15), np.ones(10**6)
terms = sizes, sizes * 0, 2.0**15 - sizes
best = np.zeros(10**6, np.int64), ones * np.inf
threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    _core.search_grid(terms, (ones, ones, ones, ones), best, 2)
except KeyboardInterrupt:
    print("stopped", np.isfinite(best[1][0]), np.isfinite(best[1][-1]))
"""
    assert run_script(script) == "stopped True False"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs POSIX signals")
def test_ctrl_c_stops_the_forecast_of_many_curves():
    script = """
import os, signal, threading, numpy as np
from dataworth.forecasting.auto.prior import shipped_prior
signal.signal(signal.SIGINT, signal.default_int_handler)
count, network = 10**5, shipped_prior().network
# Each curve has so many fits that the whole call would take minutes. They all share one float of memory.
fits = np.arange(count + 1) * 10**4, *np.broadcast_to(1.0, (2, count * 10**4)), None, None, None
out = np.zeros((count, 9)), np.empty((count, 110), np.float32), np.empty((count, 60))
threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    network.forecast(fits, np.ones((count, 4)), out, 2)
except KeyboardInterrupt:
    print("stopped", out[0][-1].any())
"""
    assert run_script(script) == "stopped False"


EDGE_CASES = st.sampled_from([0.0, 1.0, 2.0, 5e-324, 1e308])
ANY_FLOAT = st.floats() | EDGE_CASES
VALID_FLOAT = st.floats(min_value=0, allow_infinity=False) | EDGE_CASES


@given(st.data(), array_shapes(min_dims=2, max_dims=2, min_side=0, max_side=10))
def test_no_table_makes_the_core_panic(data, shape):
    n, errors, weights = (data.draw(arrays(float, shape, elements=ANY_FLOAT)) for _ in range(3))
    with suppress(dw.InputError):
        fits = dw.fit_curves(
            n, errors, families=[*AXES, *FLOORED], weights=data.draw(st.sampled_from([None, weights]))
        )
        assert not (np.abs(fits.r) > 1).any()
        assert ((fits.best >= 0) == (fits.r < 0).any(axis=1)).all()


@given(st.data(), st.integers(0, 70), st.integers(0, 3))
def test_no_grid_or_price_makes_the_core_panic(data, count, scenarios):
    def column(length, elements=ANY_FLOAT):
        return data.draw(arrays(float, length, elements=elements))

    elements = data.draw(st.sampled_from([VALID_FLOAT, VALID_FLOAT, ANY_FLOAT]))
    terms = (1.0 + np.arange(count) ** 3, column(count, elements), column(count, elements))
    prices = (*(column(scenarios, elements) for _ in range(3)), column(scenarios))
    best = np.zeros(scenarios, np.int64), np.full(scenarios, np.inf)
    with suppress(dw.InputError):
        search = _core.GapSearch.start(terms, prices, best, None)
        while (sizes := search.wanted()).size:
            search.tell((sizes, column(sizes.size, elements), column(sizes.size, elements)), best, None)
        assert ((best[0] >= 0) & (best[0] <= terms[0][-1])).all()
