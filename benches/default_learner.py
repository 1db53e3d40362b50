"""Which built-in learner should be the default? Errors and CPU time on the real tables.

DATAWORTH_DATA=folder python benches/default_learner.py
"""

import os
from pathlib import Path

import numpy as np
import polars as pl

import dataworth as dw

LEARNERS = ["tree", "forest", "boosting", "logistic", "naive-bayes", "svm"]
SIZES = [125, 500, 2000]
MOST_ROWS = 5000


def on_samples(folder):
    excess, seconds = [], []
    print(f"{'error, %, at the largest size':30}", *(f"{name:>11}" for name in LEARNERS))
    for path in sorted(folder.glob("*.csv.gz")):
        if path.name.startswith("abalone"):
            continue
        table = pl.read_csv(path, infer_schema_length=10_000)
        table = table.sample(min(table.height, MOST_ROWS), seed=0)
        sizes = [size for size in SIZES if size < 0.74 * table.height]
        curves = dw.measure_learners(
            LEARNERS, table, table.columns[-1], metric="error", sizes=sizes, test_size=0.25, repeats=3
        )
        errors = 100 * np.array([curve.mean_error for curve in curves])
        excess.append((errors - errors.min(axis=0)).mean(axis=1))
        seconds.append([curve.fit_seconds.sum() for curve in curves])
        print(f"{path.name[:-7]:25}{sizes[-1]:5}", *(f"{each:11.1f}" for each in errors[:, -1]), flush=True)
    for title, row in (
        ("mean points above the best", np.mean(excess, axis=0)),
        ("on its worst table", np.max(excess, axis=0)),
        ("CPU seconds in all", np.sum(seconds, axis=0)),
    ):
        print(f"{title:30}", *(f"{each:11.1f}" for each in row))


def on_all_of_adult(folder):
    table = pl.read_csv(folder / "adult.csv.gz")
    curves = dw.measure_learners(LEARNERS, table, "class", sizes=[1.0], test_size=0.25, repeats=1)
    print(f"{'adult at 24,421 rows: error':30}", *(f"{100 * curve.error[0]:11.1f}" for curve in curves))
    print(f"{'CPU seconds of that fit':30}", *(f"{curve.fit_seconds[0]:11.2f}" for curve in curves))


if __name__ == "__main__":
    datasets = Path(os.environ["DATAWORTH_DATA"], "datasets")
    on_samples(datasets)
    on_all_of_adult(datasets)
