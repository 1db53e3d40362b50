"""The `race` fixture, and the table of ratios that ends a run of `pytest benches`."""

import os
import platform
import re
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest

from dataworth._core import vector_paths

OURS = "dataworth"
SECONDS = pytest.StashKey[dict]()
FINDINGS = pytest.StashKey[list]()


def pytest_configure(config):
    os.environ["DATAWORTH_NO_PLUGINS"] = "1"  # An installed family would join the default forecast.
    config.stash[SECONDS], config.stash[FINDINGS] = defaultdict(dict), []


@pytest.fixture
def race(benchmark, request):
    """Times one contender at some work, and gives its answer. A peer's `reach` is our target ratio."""

    def run(work, contender, function, *, reach=None, rounds=7, repeats=1):
        """`repeats` scales the time of a peer that is given only a sample of the work."""
        benchmark.group = work
        answer = benchmark.pedantic(function, rounds=rounds, warmup_rounds=int(rounds > 1))
        if benchmark.stats:
            request.config.stash[SECONDS][work][contender] = benchmark.stats.stats.median * repeats, reach
        return answer

    return run


@pytest.fixture
def arithmetic_limit(race):
    """Adds the time that so many multiplications would take at the rate of a large matrix product."""

    def add(work, name, multiplications):
        matrix, out = np.ones((2, 768, 768))
        race(work, name, lambda: np.matmul(matrix, matrix, out=out), repeats=multiplications / 768**3)

    return add


@pytest.fixture
def finding(request):
    """Adds a line under the table."""
    return request.config.stash[FINDINGS].append


@pytest.fixture(scope="session")
def real_curves_file():
    path = Path(os.environ.get("DATAWORTH_DATA", ""), "curves", "lcdb.parquet")
    if not path.is_file():
        pytest.skip("needs real curves: set DATAWORTH_DATA to a folder with curves/lcdb.parquet")
    return path


def processor():
    info = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", info.read_text()) if info.is_file() else None
    return name[1] if name else platform.processor()


@pytest.hookimpl(trylast=True)
def pytest_terminal_summary(terminalreporter, config):
    write = terminalreporter.write_line
    terminalreporter.section("median times, and each peer's over ours")
    write(f"processor: {processor()}; vectors: {vector_paths()[-1]}; cores: {os.cpu_count()}")
    for work, contenders in config.stash[SECONDS].items():
        write(work)
        ours, _ = contenders.get(OURS, (None, None))
        for name, (seconds, reach) in contenders.items():
            line = f"    {name:<44}{1000 * seconds:>12,.2f} ms"
            if ours and name != OURS:
                line += f"{seconds / ours:>10,.2f}x"
                line += (
                    f"   reach {reach:g}x: {'met' if seconds / ours >= reach else 'MISSED'}" if reach else ""
                )
            write(line)
    for line in config.stash[FINDINGS]:
        write(line)
