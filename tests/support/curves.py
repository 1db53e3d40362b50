"""Curves and prices that many tests start from."""

import numpy as np

import dataworth as dw

SIZES = np.array([50, 71, 100, 141, 200, 283, 400, 566, 800])
PRICES = dw.Costs(per_example=0.4, per_error=5, predictions=100_000)
PRICE_FLAGS = ["--example-cost", "0.4", "--error-cost", "5", "--predictions", "100000"]


def repeated_curve(seed=0, runs=5, **options):
    """The falling curve with noise, and with fit times."""
    sizes = np.tile(SIZES, runs)
    errors = 0.1 + 2 / np.sqrt(sizes) + np.random.default_rng(seed).normal(0, 0.01, sizes.size)
    return dw.Curve(sizes, errors, eval_rows=500, fit_seconds=1e-4 * sizes**1.2, **options)


def falling_curve(sizes=SIZES, **options):
    """0.1 + 2 / sqrt(n), without noise."""
    sizes = np.asarray(sizes)
    return dw.Curve(sizes, 0.1 + 2 / np.sqrt(sizes), **options)


def any_curve(rng):
    """Falling, flat, rising or erratic, of any length, with any of the optional columns."""
    runs, largest = rng.choice([1, 1, 3]), 10 ** rng.uniform(1.7, 6)
    sizes = np.unique(
        np.geomspace(max(largest / rng.choice([1.6, 8, 64, 4000]), 2), largest, rng.integers(3, 20)).round()
    )
    n, fall = np.tile(sizes, runs), rng.choice([0, -0.1, *rng.uniform(0, 0.8, 5)])
    clean = rng.choice([0, *rng.uniform(0, 0.5, 7)]) + fall * (n / sizes[0]) ** -rng.uniform(-0.1, 1)
    error = np.clip(clean + rng.normal(0, rng.choice([0, 0.002, 0.01, 0.05]), n.size), 0, 1)
    metric, unit = [("error", 1), ("error", 1), ("mse", 10 ** rng.uniform(-4, 6))][rng.integers(3)]
    options = {
        "eval_rows": int(10 ** rng.uniform(1.6, 4.5)),
        "split": np.repeat(np.arange(runs), sizes.size),
        "train_error": unit * error * rng.random(),
        "baseline_error": unit * error.max() * rng.uniform(0.9, 2),
        "owned": int(sizes[-1] * 1.25),
        "unit": "groups",
    }
    given = {name: value for name, value in options.items() if rng.random() < 0.5}
    seconds = 1e-3 * n ** rng.choice([1, 1.6]) * rng.lognormal(0, 0.05, n.size)
    return dw.Curve(n, unit * error, metric=metric, fit_seconds=seconds, **given)
