"""How well each run-time curve predicts the fit times of LCDB at eight times the largest size seen.

DATAWORTH_DATA=folder python benches/runtime_choice.py
"""

import os
from pathlib import Path

import numpy as np
import polars as pl

import dataworth as dw
from dataworth.analyses import cpu_time

PILOTS, AHEAD = (512, 2048, 8192), 8
# Shorter fits cost next to nothing at any price.
COSTLY_SECONDS = 10


def pilots():
    """One run's times at doubling sizes, with a later size and the mean time there."""
    fits = pl.scan_parquet(Path(os.environ["DATAWORTH_DATA"], "curves", "lcdb.parquet"))
    # The rule's constants were chosen on the data sets with even numbers.
    fits = fits.filter(pl.col("outer_seed") == 0, pl.col("dataset") % 2 == 1).drop_nulls("fit_seconds")
    seconds = pl.col("fit_seconds").sort_by("inner_seed")
    sizes = fits.group_by("dataset", "learner", "n").agg(first=seconds.first(), mean=seconds.mean())
    for n, first, mean in sizes.group_by("dataset", "learner").agg(pl.all()).collect()[:, 2:].rows():
        n, first, truths = np.array(n), np.array(first), dict(zip(n, mean, strict=True))
        for largest in PILOTS:
            seen = (n <= largest) & (np.log2(n) % 1 == 0)
            if largest in truths and truths.get(AHEAD * largest) and seen.sum() >= 3:
                curve = dw.Curve(n[seen], np.full(seen.sum(), 0.1), fit_seconds=first[seen])
                yield curve, AHEAD * largest, truths[AHEAD * largest]


def main():
    cases = list(pilots())
    truths = np.array([seconds for _, _, seconds in cases])
    for kind in ("auto", "linear", "power"):
        fits = [cpu_time(curve, runtime=kind).summary[0] for curve, _, _ in cases]
        predicted = [fit["scale"] * n ** fit["exponent"] for fit, (_, n, _) in zip(fits, cases, strict=True)]
        misses = np.log2(np.maximum(predicted, 1e-9) / truths)
        for name, part in {"all": misses, "costly": misses[truths > COSTLY_SECONDS]}.items():
            print(
                f"{kind:6} {name:6} {part.size:5,} pilots: off by a factor of {2 ** abs(part).mean():.2f}; "
                f"under a quarter of the truth {np.mean(part < -2):.0%}, "
                f"over four times {np.mean(part > 2):.0%}"
            )


if __name__ == "__main__":
    main()
