"""Time and peak memory of `dataworth sweep --by`, from Parquet to Parquet."""

import subprocess
import sys

import numpy as np
import polars as pl

import dataworth as dw

SIZES = np.geomspace(20, 1280, 13).round().astype(int)
PART = 50_000
PRICES = {"per_example": 0.4, "per_error": 5, "predictions": 1e5}
FLAGS = "--by project --example-cost 0.4 --error-cost 5 --predictions 1e5 --risk"
# The peak of a process is handed down to its children, so a small one starts the command.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def runs(start):
    rng = np.random.default_rng(start)
    floor, scale, power = (rng.uniform(*ends, (PART, 1)) for ends in ((0.02, 0.3), (0.5, 2), (0.4, 0.7)))
    errors = floor + scale * SIZES**-power + rng.normal(0, 0.003, (PART, SIZES.size))
    keys = np.arange(start, start + PART).repeat(SIZES.size)
    table = pl.DataFrame({"project": keys, "n": np.tile(SIZES, PART), "error": errors.ravel()})
    return table.with_columns(project=pl.format("project-{}", "project"), eval_rows=2000)


def streamed(folder, count):
    """CPU seconds and peak bytes of the whole command."""
    source, output = folder / f"runs-{count}.parquet", folder / f"results-{count}.parquet"
    pl.concat(runs(start) for start in range(0, count, PART)).write_parquet(source)
    command = [sys.executable, "-m", "dataworth", "sweep", "--curve", source, *FLAGS.split(), "-o", output]
    printed = subprocess.run(
        [sys.executable, "-c", MEASURE, *command], capture_output=True, check=True
    ).stdout
    found = pl.read_parquet(output)
    last = dw.sweep(
        dw.read_curves(runs(count - PART)[-13_000:], by="project"), **PRICES, risk=True
    ).to_frame()
    assert found.height == count
    assert found[-last.height :].equals(last)
    return map(float, printed.split())


def test_a_million_curves(finding, tmp_path):
    (seconds, memory), (more_seconds, more_memory) = streamed(tmp_path, 10**5), streamed(tmp_path, 10**6)
    slower, larger = more_seconds / seconds, more_memory / memory
    met = more_memory < 1e9 and max(slower, larger) <= 12
    finding(
        f"a million curves from Parquet to Parquet, with risk: {more_seconds:.1f} CPU seconds and "
        f"{more_memory / 1e6:.0f} MB; {slower:.1f}x and {larger:.1f}x those of 100,000; "
        f"under 1 GB and at most 12x: {'met' if met else 'MISSED'}"
    )
