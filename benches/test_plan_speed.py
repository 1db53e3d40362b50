"""One default `plan`, beside a bootstrap of `curve_fit`; and what it costs to start."""

import subprocess
import sys

import numpy as np
import pytest
from scipy.optimize import curve_fit

import dataworth as dw

WORK = "one default plan on 20 points"
N = np.geomspace(20, 2000, 20).round()
ERRORS = 0.1 + 2 / np.sqrt(N) + np.random.default_rng(0).normal(0, 0.005, N.size)
COSTS = dw.Costs(per_example=0.4, per_error=5, predictions=100_000)


def formula(n, a, b, c):
    return a + b * n**-c


def with_bootstrap(bounds):
    rng, sizes = np.random.default_rng(0), np.geomspace(N[-1], 1000 * N[-1], 500)
    start, _ = curve_fit(formula, N, ERRORS, [0.1, 1, 0.5], bounds=bounds)
    futures = []
    for picks in rng.integers(N.size, size=(200, N.size)):
        refit, _ = curve_fit(formula, N[picks], ERRORS[picks], start, bounds=bounds)
        futures.append(formula(sizes, *refit))
    return sizes[np.argmin(sizes * COSTS.per_example + np.mean(futures, axis=0) * COSTS.stake)]


def with_dataworth():
    return dw.plan(dw.Curve(N, ERRORS, eval_rows=2000), COSTS)


def test_dataworth(race):
    race(WORK, "dataworth", with_dataworth, rounds=101)


@pytest.mark.parametrize(("name", "bounds"), [("bounded", (0, np.inf)), ("unbounded", (-np.inf, np.inf))])
def test_bootstrap(race, name, bounds):
    size = race(WORK, f"{name} curve_fit, 200 refits", lambda: with_bootstrap(bounds), reach=100, rounds=3)
    # The two forecasts differ, so their best sizes agree only roughly.
    assert 1 / 3 < with_dataworth().best_size / size < 3


@pytest.mark.parametrize(("package", "reach"), [("dataworth", None), ("numpy", 0.5)])
def test_import(race, package, reach, tmp_path):
    # An installed package has its bytecode, which a checkout may lack.
    command = [sys.executable, "-E", "-X", f"pycache_prefix={tmp_path}", "-c", f"import {package}"]
    race(
        "import, in a new process",
        package,
        lambda: subprocess.run(command, check=True),
        reach=reach,
        rounds=11,
    )
