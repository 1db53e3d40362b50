"""Plans and a sweep of many curves beside the first release, in CPU time on one thread.

DATAWORTH_RELEASE names the Python of an environment that has that release installed.
"""

import json
import os
import runpy
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import dataworth as dw

CURVES = 100_000
SCRIPT = str(Path(__file__).with_name("timed_plans.py"))
COSTS, N, power_laws = map(runpy.run_path(SCRIPT).get, ("COSTS", "N", "power_laws"))


def timed_plans(python, environment):
    one_thread = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    return json.loads(subprocess.check_output([python, SCRIPT], env=environment | one_thread))


@pytest.fixture(scope="module")
def release():
    if not (python := os.environ.get("DATAWORTH_RELEASE")):
        pytest.skip("needs the first release: set DATAWORTH_RELEASE to the Python of its environment")
    return timed_plans(python, {name: each for name, each in os.environ.items() if name != "PYTHONPATH"})


@pytest.fixture(scope="module")
def current():
    return timed_plans(sys.executable, os.environ)


def compared(work, ours, theirs, reach):
    verdict = "met" if theirs / ours >= reach else "MISSED"
    times = f"{1000 * ours:,.2f} ms, the release {1000 * theirs:,.2f} ms"
    return f"{work}: {times}, {theirs / ours:.1f}x; reach {reach}x: {verdict}"


@pytest.mark.parametrize("kind", ["default", "goal"])
def test_one_plan(finding, release, current, kind):
    (ours, our_answers), (theirs, their_answers) = current[kind], release[kind]
    finding(compared(f"one {kind} plan", ours, theirs, 5))
    # The two versions have different priors, so their forecasts are only close.
    apart = np.median(np.abs(np.log(np.divide(our_answers, their_answers))), axis=0)
    finding(f"    median distance from the release's answers: {apart[0]:.0%} in size, {apart[1]:.0%} in cost")
    assert apart[0] < 0.5


def test_many_curves(finding, release, current):
    errors, times = power_laws(CURVES), []
    for n_jobs in (1, 1, 1, -1, -1, -1):
        start = time.process_time(), time.perf_counter()
        swept = dw.sweep(
            dw.Curves.from_arrays(N, errors, eval_rows=2000), costs=COSTS, risk=True, n_jobs=n_jobs
        )
        times.append((time.process_time() - start[0], time.perf_counter() - start[1]))
    ours, (loop, answers) = min(cpu for cpu, _ in times[:3]), current["one order"]
    assert np.column_stack([swept.best_size, swept.total_cost])[: len(answers)].tolist() == answers
    work = f"{CURVES:,} curves, with saving and risk"
    finding(compared(work, ours, CURVES * release["one order"][0], 50))
    on_all = min(wall for _, wall in times[3:])
    finding(f"    {CURVES * loop / ours:.0f}x a loop of today's plan; {on_all:.2f} s on every core")
