"""How time and memory grow with the work, and how soon Ctrl-C is heard."""

import json
import os
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

import dataworth as dw

# A new process for each, since a process's peak memory never falls.
MEASURE = """
import json, resource, sys, time
import numpy as np
import dataworth as dw

def peak():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)

kind, count, available = json.loads(sys.argv[1])
n, rng = np.geomspace(20, 1000, 20).round(), np.random.default_rng(0)
if kind == "curves":
    errors = rng.random((count, 20))
    call = lambda count: vars(dw.fit_curves(n, errors[:count]))
    output_bytes = 104 * count
elif kind == "plans":
    errors = 0.1 + rng.uniform(1, 2, (count, 1)) / np.sqrt(n[7:])
    call = lambda count: dw.sweep(
        dw.Curves.from_arrays(n[7:], errors[:count], eval_rows=2000),
        per_example=0.4, per_error=5, predictions=1e5, risk=True,
    )
    output_bytes = 58 * count
else:
    forecast = dw.forecast(dw.Curve(n, 0.1 + 2 / np.sqrt(n), eval_rows=1000, fit_seconds=n / 100))
    prices = rng.random((2, count))
    np.power(1e5 if available is None else 1e10, prices, out=prices)
    call = lambda count: dw.sweep(
        forecast, per_example=1, per_error=prices[0, :count], predictions=1000,
        per_cpu_second=prices[1, :count] ** 0.1, available=available,
    )
    output_bytes = 17 * count
call(8)
before, times = peak(), []
for _ in range(9 if kind == "curves" else 3):
    start = time.perf_counter()
    call(count)
    times.append(time.perf_counter() - start)
print(json.dumps([min(times), peak() - before, output_bytes]))
"""


def measured(kind, count, available=None):
    """Seconds, the growth of peak memory, and the share of that which the results take."""
    # Starting it through a shell stops the child from inheriting the peak memory of this process.
    command = [
        "sh",
        "-c",
        '"$@"; exit',
        "sh",
        sys.executable,
        "-c",
        MEASURE,
        json.dumps([kind, count, available]),
    ]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def verdict(met):
    return "met" if met else "MISSED"


@pytest.mark.parametrize(("kind", "count"), [("curves", 200_000), ("plans", 30_000), ("scenarios", 100_000)])
def test_ten_times_the_work(finding, kind, count):
    (seconds, memory, _), (more_seconds, more_memory, _) = measured(kind, count), measured(kind, 10 * count)
    slower, larger = more_seconds / seconds, more_memory / memory
    finding(
        f"{10 * count:,} {kind} against {count:,}: {slower:.1f}x the time, {larger:.1f}x the memory; "
        f"at most 12x: {verdict(max(slower, larger) <= 12)}"
    )


@pytest.mark.parametrize("available", [None, 10**9])
def test_a_million_scenarios(finding, available):
    seconds, memory, outputs = measured("scenarios", 10**6, available)
    finding(
        f"a million scenarios, default forecast, available={available}: {seconds:.2f} s, "
        f"{(memory - outputs) / 1e6:.0f} MB beyond inputs and outputs; "
        f"under 200: {verdict(memory - outputs < 2e8)}"
    )


def test_ctrl_c(finding):
    errors = np.broadcast_to(np.random.default_rng(0).random(20), (10**6, 20))
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    start = time.perf_counter()
    with pytest.raises(KeyboardInterrupt):
        dw.fit_curves(np.arange(1, 21), errors, families=["mmf"])
    delay = time.perf_counter() - start - 0.5
    signal.signal(signal.SIGINT, previous)
    finding(f"Ctrl-C stops a long fit after {1000 * delay:.0f} ms; within a second: {verdict(delay < 1)}")
