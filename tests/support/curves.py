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
