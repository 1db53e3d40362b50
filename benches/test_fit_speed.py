"""`fit_curves` beside what a strong user would write instead."""

import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose

import dataworth as dw
from dataworth._core import vector_paths

CURVES = 200_000
N = np.geomspace(16, 16_384, 20).round()
WORK = f"fit_curves: {CURVES:,} curves x {N.size} points x 4 families"


def power_laws(count):
    rng = np.random.default_rng(0)
    clean = rng.uniform(0.02, 0.2, (count, 1)) + N ** -rng.uniform(0.2, 0.8, (count, 1))
    return clean * rng.lognormal(0, 0.03, clean.shape)


@pytest.fixture(scope="module")
def errors():
    return power_laws(CURVES)


def centred_axes(n):
    x = np.column_stack([np.log(n), -1 / (n + 1), np.log(n), n])
    means = x.mean(axis=0)
    return x - means, means + np.array([0, 1, 0, 0]), ((x - means) ** 2).sum(axis=0)


def with_numpy(n, errors, block=2048):
    """Matrix products, on blocks that fit the cache."""
    x, x_means, x_squares = centred_axes(n)
    r, a, b = (np.empty((len(errors), 4)) for _ in range(3))
    halves = [slice(0, 2), slice(2, 4)]
    designs = [np.column_stack([x[:, half], np.full(n.size, 1 / n.size)]) for half in halves]
    for start in range(0, len(errors), block):
        rows = slice(start, start + block)
        heights = errors[rows], np.log(np.maximum(errors[rows], 1e-12))
        for y, half, design in zip(heights, halves, designs, strict=True):
            sums = y @ design
            products, mean = sums[:, :2], sums[:, 2:]
            y_squares = np.einsum("ij,ij->i", y, y)[:, None] - n.size * mean**2
            r[rows, half] = products / np.sqrt(y_squares * x_squares[half])
            b[rows, half] = slope = products / x_squares[half]
            a[rows, half] = mean - slope * x_means[half]
    a[:, 2:], b[:, 3] = np.exp(a[:, 2:]), np.exp(b[:, 3])
    return r, a, b, np.where(r.min(axis=1) < 0, r.argmin(axis=1), -1)


def with_plain_numpy(n, errors):
    """Whole arrays: centre, then matrix products."""
    x, x_means, x_squares = centred_axes(n)
    r, a, b = np.empty((3, len(errors), 4))
    for heights, half in ((errors, slice(0, 2)), (np.log(errors), slice(2, 4))):
        mean = heights.mean(axis=1, keepdims=True)
        y = heights - mean
        products = y @ x[:, half]
        r[:, half] = products / np.sqrt(np.einsum("ij,ij->i", y, y)[:, None] * x_squares[half])
        b[:, half] = products / x_squares[half]
        a[:, half] = mean - b[:, half] * x_means[half]
    a[:, 2:], b[:, 3] = np.exp(a[:, 2:]), np.exp(b[:, 3])
    return r, a, b, np.where(r.min(axis=1) < 0, r.argmin(axis=1), -1)


@numba.njit(parallel=True, fastmath=True)
def numba_kernel(x, x_means, x_squares, errors, r, a, b, best):
    points = errors.shape[1]
    for row in numba.prange(len(errors)):
        total = squares = ln_total = ln_squares = p0 = p1 = p2 = p3 = 0.0
        for point in range(points):
            y = errors[row, point]
            ln_y = np.log(max(y, 1e-12))
            total, squares = total + y, squares + y * y
            ln_total, ln_squares = ln_total + ln_y, ln_squares + ln_y * ln_y
            p0, p1 = p0 + x[0, point] * y, p1 + x[1, point] * y
            p2, p3 = p2 + x[2, point] * ln_y, p3 + x[3, point] * ln_y
        lowest, best[row] = 0.0, -1
        for family, product in enumerate((p0, p1, p2, p3)):
            y_total, y_squares = (total, squares) if family < 2 else (ln_total, ln_squares)
            slope = product / x_squares[family]
            intercept = y_total / points - slope * x_means[family]
            r[row, family] = product / np.sqrt((y_squares - y_total**2 / points) * x_squares[family])
            a[row, family] = np.exp(intercept) if family >= 2 else intercept
            b[row, family] = np.exp(slope) if family == 3 else slope
            if r[row, family] < lowest:
                lowest, best[row] = r[row, family], family


def with_numba(n, errors):
    x, x_means, x_squares = centred_axes(n)
    results = *(np.empty((len(errors), 4)) for _ in range(3)), np.empty(len(errors), np.int64)
    numba_kernel(x.T.copy(), x_means, x_squares, errors, *results)
    return results


def test_dataworth(race, errors):
    race(WORK, "dataworth", lambda: dw.fit_curves(N, errors), rounds=41)


@pytest.mark.parametrize(
    ("name", "peer", "reach"),
    [
        ("NumPy, whole arrays", with_plain_numpy, 10),
        ("NumPy, in blocks", with_numpy, None),
        ("Numba", with_numba, 2),
    ],
)
def test_peer(race, errors, name, peer, reach):
    answers = race(WORK, name, lambda: peer(N, errors), reach=reach, rounds=15)
    fits = dw.fit_curves(N, errors)
    for ours, theirs in zip((fits.r, fits.a, fits.b, fits.best), answers, strict=True):
        assert_allclose(ours, theirs, rtol=1e-8)


def test_one_thread(race, errors):
    race(WORK, "dataworth on one thread", lambda: dw.fit_curves(N, errors, n_jobs=1), rounds=21)


@pytest.mark.parametrize("path", vector_paths()[1:-1])
def test_slower_vectors(race, errors, path, monkeypatch):
    monkeypatch.setenv("DATAWORTH_SIMD", path)
    race(WORK, f"dataworth, {path} path", lambda: dw.fit_curves(N, errors), rounds=21)


def test_memory_limit(race, errors):
    def read_and_write():
        return errors.max(), [np.full(CURVES * columns, 1.0) for columns in (4, 4, 4, 1)]

    race(WORK, "limit: one thread reading and writing", read_and_write, reach=1 / 1.5, rounds=21)


def test_arithmetic_limit(arithmetic_limit):
    # For each point: 10 for its logarithm, 4 for two variances, 4 for the families' covariances.
    arithmetic_limit(WORK, "limit: multiplications", 18 * CURVES * N.size)
