import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import linregress

import dataworth as dw
from support.twins import AXES, fit_one, parameters_from

N = np.geomspace(16, 4096, 13).round()


def noisy_curves(count, seed=0, n=N):
    rng = np.random.default_rng(seed)
    clean = rng.uniform(0.01, 0.2, (count, 1)) + n ** -rng.uniform(0.2, 0.9, (count, 1))
    return clean * rng.lognormal(0, 0.05, clean.shape)


def stacked(fits):
    """Shaped (curves, 3, families)."""
    return np.stack([fits.r, fits.a, fits.b], axis=1)


def test_agrees_with_linregress():
    errors = noisy_curves(21)
    fits = dw.fit_curves(N, errors)
    assert fits.families == tuple(AXES)
    for row, curve in enumerate(errors):
        for column, (family, (x, y)) in enumerate(AXES.items()):
            line = linregress(x(N), y(curve))
            expected = line.rvalue, *parameters_from(family, line.intercept, line.slope)
            assert_allclose(stacked(fits)[row, :, column], expected, rtol=1e-9)
    assert_array_equal(fits.best, fits.r.argmin(axis=1))


@pytest.mark.parametrize("largest", [1e7, 1e10])
def test_saturation_keeps_its_digits_at_huge_sizes(largest):
    n = np.linspace(largest / 2, largest, 20)
    errors = 0.1 + 0.05 * largest / (n + 1) + np.random.default_rng(0).normal(0, 1e-3, 20)
    line = linregress(-1 / (n + 1), errors)
    fits = dw.fit_curves(n, errors)
    assert_allclose(stacked(fits)[0, :, 1], [line.rvalue, line.intercept - line.slope, line.slope], rtol=1e-9)


@given(st.integers(0, 2**32), st.integers(1, 19), st.integers(5, 23), st.booleans(), st.integers(0, 2))
def test_agrees_with_its_twin_on_ragged_weighted_curves(seed, curves, points, own_grids, weight_axes):
    rng = np.random.default_rng(seed)
    n = rng.integers(1, 300, (curves if own_grids else 1, points)).cumsum(axis=1).astype(float)
    errors = noisy_curves(curves, seed, n)
    errors[:, 1][rng.random(curves) < 0.2] = 0
    errors[:, 4:][rng.random((curves, points - 4)) < 0.1] = np.nan
    errors[:, 0][rng.random(curves) < 0.2] = np.nan
    weights = rng.uniform(0.1, 9, errors.shape[2 - weight_axes :]) if weight_axes else None
    found = stacked(dw.fit_curves(n, errors, weights=weights))
    grids, shares = (np.broadcast_to(each, errors.shape) for each in (n, 1.0 if weights is None else weights))
    assert_allclose(found, list(map(fit_one, grids, errors, shares)), rtol=1e-9, atol=1e-12)


def test_a_weight_counts_as_repeats_and_zero_as_absence():
    errors, repeats = noisy_curves(3), np.arange(N.size) % 4
    weighted = dw.fit_curves(N, np.where(repeats, errors, 1e9), weights=repeats)
    repeated = dw.fit_curves(N.repeat(repeats), errors.repeat(repeats, axis=1))
    assert_allclose(stacked(weighted), stacked(repeated), rtol=1e-11)


def unaligned(errors):
    return np.frombuffer(b"\0" + errors.tobytes(), offset=1).reshape(errors.shape)


def in_records(errors):
    records = np.zeros(errors.shape, [("error", float), ("flag", np.int32)])
    records["error"] = errors
    return records["error"]


@pytest.mark.parametrize(
    "layout",
    [
        np.asfortranarray,
        lambda errors: errors.repeat(2, axis=1)[:, ::2],
        lambda errors: errors[::-1, ::-1].copy()[::-1, ::-1],
        lambda errors: np.frombuffer(errors.tobytes()).reshape(errors.shape),
        lambda errors: errors.astype(np.float32),
        lambda errors: np.asfortranarray(errors, np.float32),
        lambda errors: errors.astype(">f8"),
        np.ndarray.tolist,
        unaligned,
        in_records,
    ],
)
def test_no_layout_changes_a_bit(layout):
    errors = noisy_curves(19).astype(np.float32).astype(float)
    assert dw.fit_curves(N.astype(int), layout(errors)) == dw.fit_curves(N, errors)


def test_a_masked_point_is_missing():
    errors = noisy_curves(4)
    masked = np.ma.masked_greater(errors, np.quantile(errors, 0.9))
    assert dw.fit_curves(N, masked) == dw.fit_curves(N, masked.filled(np.nan))


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf, [0.5, 0.4] + [np.nan] * 11, [np.inf] + [0.1] * 12])
def test_a_bad_curve_spoils_only_its_own_row(bad):
    errors = noisy_curves(30)
    clean = dw.fit_curves(N, errors)
    errors[11] = bad
    fits = dw.fit_curves(N, errors)
    assert np.isnan(stacked(fits)[11]).all()
    assert fits.best[11] == -1
    assert_array_equal(np.delete(stacked(fits), 11, 0), np.delete(stacked(clean), 11, 0))


@pytest.mark.parametrize(("size", "weight"), [(0, 1), (-5, 1), (np.inf, 1), (7, -1), (7, np.inf)])
def test_a_bad_grid_or_weight_spoils_only_its_own_row(size, weight):
    n, weights = np.tile(N, (3, 1)), np.ones((3, N.size))
    n[1, 0], weights[1, 0] = size, weight
    assert np.isnan(dw.fit_curves(n, noisy_curves(3), weights=weights).r).tolist() == [
        [spoilt] * 4 for spoilt in (False, True, False)
    ]


def test_a_negative_error_spoils_only_the_families_that_take_its_logarithm():
    fits = dw.fit_curves([10, 20, 40, 80], [0.3, 0.2, 0.1, -0.01])
    assert np.isnan(fits.r[0]).tolist() == [False, False, True, True]
    assert fits.best[0] == 0


def test_flat_and_rising_curves_have_no_best_family():
    fits = dw.fit_curves(N, [np.full(N.size, 0.1), np.zeros(N.size), np.log(N) / 20])
    assert fits.best.tolist() == [-1, -1, -1]
    assert (fits.r[:2] == 0).all()
    assert_allclose(fits.a[:2], [[0.1] * 4, [0] * 4], atol=1e-300)


def test_the_unit_of_the_loss_is_immaterial_even_with_zeros():
    errors = np.array([0.3, 0.1, 0.02, 0.0, 0.0])
    assert_allclose(dw.fit_curves(N[:5], errors * 1e-9).r, dw.fit_curves(N[:5], errors).r, rtol=1e-12)


def test_plugin_axes_reach_the_same_kernel():
    twin = dw.LinearizedFamily("twin", x=np.log, y=np.log, y_inverse=np.exp)
    root = dw.LinearizedFamily("root", x=np.sqrt)
    errors = noisy_curves(11)
    errors[2, 5], errors[9, 0] = 0, np.nan
    fits = dw.fit_curves(N, errors, families=["power", twin, root])
    assert fits.families == ("power", "twin", "root")
    assert_allclose([fits.r[:, 1], np.exp(fits.a[:, 1])], [fits.r[:, 0], fits.a[:, 0]], rtol=1e-12)
    assert_allclose(fits.b[4, 2], linregress(np.sqrt(N), errors[4]).slope, rtol=1e-9)


def test_no_curves_give_empty_results():
    assert dw.fit_curves(N, np.empty((0, N.size))).r.shape == (0, 4)


def test_results_pickle_stay_read_only_and_make_a_table():
    fits = dw.fit_curves(N, noisy_curves(3))
    assert pickle.loads(pickle.dumps(fits)) == fits
    assert not fits.r.flags.writeable
    best = fits.to_frame().filter("best")
    assert best["family"].to_list() == [fits.families[each] for each in fits.best]
    assert best["r"].to_list() == fits.r.min(axis=1).tolist()


@pytest.mark.parametrize(
    ("n", "errors", "options", "words"),
    [
        ([1, 2], [0.2, 0.1], {}, "at least three"),
        ([5, 5, 6], [0.3, 0.2, 0.1], {}, "three distinct"),
        ([1, 2, 3, 4], [0.3, 0.2, 0.1], {}, r"shape \(3,\) or \(1, 3\)"),
        ([0, 2, 3], [0.3, 0.2, 0.1], {}, "n contains 0"),
        ([1, 2, 3], [[0.3, 0.2, 0.1], [0.2]], {}, "NaN for each missing"),
        ([1, 2, 3], np.ones((2, 2, 3)), {}, "a row for each curve"),
        ([1, 2, 3], ["a", "b", "c"], {}, "must be a number"),
        ([1, 2, 3], [0.3, 0.2, 0.1], {"weights": [1, -1, 1]}, "weights contains -1"),
        ([1, 2, 3], [0.3, 0.2, 0.1], {"families": ["powr"]}, "Did you mean 'power'"),
        ([1, 2, 3], [0.3, 0.2, 0.1], {"families": []}, "empty"),
        ([1, 2, 3], [0.3, 0.2, 0.1], {"n_jobs": 0}, "n_jobs is 0"),
        ([1, 2, 3], np.broadcast_to(0.1, (10**13, 3)), {}, "the limit is .* GB"),
    ],
)
def test_refusals(n, errors, options, words):
    with pytest.raises(dw.InputError, match=words):
        dw.fit_curves(n, errors, **options)
