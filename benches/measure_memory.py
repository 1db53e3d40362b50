"""Time and peak memory of `dataworth plan` with its defaults, workers included.

DATAWORTH_DATA=folder python benches/measure_memory.py [adult] [adult-tenfold] [census-income]
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import polars as pl
import psutil

PRICES = ["--example-cost", "0.4", "--error-cost", "5", "--predictions", "100000"]


def table_path(name, folder):
    source = Path(os.environ["DATAWORTH_DATA"], "datasets", f"{name.removesuffix('-tenfold')}.csv.gz")
    if not name.endswith("-tenfold"):
        return source
    pl.concat([pl.read_csv(source)] * 10).write_csv(Path(folder, "tenfold.csv"))
    return Path(folder, "tenfold.csv")


def watch(command):
    """Seconds, CPU seconds, and the peak of all processes' memory, with shared pages counted once."""
    started, cpu, peak = time.monotonic(), {}, 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            memory = [each.memory_full_info() for each in family]
            peak = max(peak, sum(getattr(each, "pss", each.rss) for each in memory))
            cpu |= {each.pid: sum(each.cpu_times()[:2]) for each in family}
        time.sleep(0.2)
    if process.returncode:
        sys.exit(f"{command} exited with {process.returncode}")
    return time.monotonic() - started, sum(cpu.values()), peak


def main():
    for name in sys.argv[1:] or ["adult", "adult-tenfold", "census-income"]:
        with tempfile.TemporaryDirectory() as folder:
            seconds, cpu, peak = watch(
                ["dataworth", "plan", table_path(name, folder), "--target", "-1", *PRICES]
            )
        print(f"{name:15} {seconds:5.0f} s {cpu:5.0f} CPU s {peak / 1e6:6.0f} MB", flush=True)


if __name__ == "__main__":
    main()
