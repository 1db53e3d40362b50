"""The floored power law on real curves, beside a loop of scipy's `curve_fit`."""

import warnings

import numpy as np
import polars as pl
import pytest
from scipy.optimize import curve_fit

import dataworth as dw

CURVES = 10_000
# SciPy fits only one curve in this many, and its time is scaled up.
STRIDE = {False: 5, True: 20}


def work(bounded):
    return f"floored power law on {CURVES:,} real curves, {'floor at least 0' if bounded else 'unbounded'}"


def formula(n, a, b, c):
    return a + b * n**-c


@pytest.fixture(scope="module")
def curves(real_curves_file):
    """Sizes and mean errors, a row for each data set, learner and test set, padded with NaN."""
    keys = "dataset", "learner", "outer_seed"
    points = pl.read_parquet(real_curves_file).group_by(*keys, "n").agg(pl.col("test_error").mean())
    lists = points.sort(*keys, "n").group_by(keys, maintain_order=True).agg("n", "test_error")
    lists = lists.filter(pl.col("n").list.len() >= 5)
    rows = np.sort(np.random.default_rng(0).choice(len(lists), CURVES, replace=False))
    n, errors = np.full((2, CURVES, lists["n"].list.len().max()), np.nan)
    for row, (sizes, losses) in enumerate(lists[rows].select("n", "test_error").iter_rows()):
        n[row, : len(sizes)], errors[row, : len(sizes)] = sizes, losses
    return n, errors


def with_dataworth(curves, bounded, n_jobs=None):
    fits = dw.fit_curves(*curves, families=["floored-power"], bounded=bounded, n_jobs=n_jobs)
    return np.hstack([fits.a, fits.b, fits.c])


def with_scipy(curves, bounded):
    bounds = ([0, -np.inf, 0], np.inf) if bounded else (-np.inf, np.inf)
    found = np.full((len(curves[0]), 3), np.nan)
    with warnings.catch_warnings(action="ignore"):
        for row, (n, errors) in enumerate(zip(*curves, strict=True)):
            n, errors = n[~np.isnan(n)], errors[~np.isnan(n)]
            start = errors.min(), (errors[0] - errors.min()) * n[0] ** 0.5, 0.5
            try:
                found[row] = curve_fit(formula, n, errors, start, bounds=bounds)[0]
            except RuntimeError:
                continue
    return found


def squared_residuals(curves, parameters):
    n, errors = curves
    return np.sum((formula(n, *parameters.T[:, :, None]) - errors) ** 2, axis=1, where=~np.isnan(n))


@pytest.mark.parametrize("bounded", [False, True])
def test_dataworth(race, curves, bounded):
    assert np.isfinite(
        race(work(bounded), "dataworth", lambda: with_dataworth(curves, bounded), rounds=15)
    ).all()


@pytest.mark.parametrize("bounded", [False, True])
def test_scipy(race, finding, curves, bounded):
    some = [each[:: STRIDE[bounded]] for each in curves]
    name = f"curve_fit, from 1 curve in {STRIDE[bounded]}"
    found = race(
        work(bounded), name, lambda: with_scipy(some, bounded), reach=200, rounds=1, repeats=STRIDE[bounded]
    )
    ours, theirs = squared_residuals(some, with_dataworth(some, bounded)), squared_residuals(some, found)
    excess = (ours + 1e-20) / (theirs + 1e-20) - 1
    finding(
        f"{work(bounded)}: of {len(found):,}, curve_fit fails on {np.isnan(theirs).sum()}; "
        f"our squared residuals are lower on {(excess < -1e-6).sum()} and higher on {(excess > 1e-6).sum()}, "
        f"at worst by {max(np.nanmax(excess), 0):.1e} of theirs"
    )
    assert not (excess > 1e-6).any()


def test_one_thread(race, curves):
    race(work(True), "dataworth on one thread", lambda: with_dataworth(curves, True, 1), reach=1.6, rounds=15)


def test_arithmetic_limit(arithmetic_limit, curves):
    # For each point and each of 16 starts: 16 for the power, 3 for the sums. Polishing is not counted.
    arithmetic_limit(work(True), "limit: multiplications of the scan", 16 * 19 * np.isfinite(curves[0]).sum())
