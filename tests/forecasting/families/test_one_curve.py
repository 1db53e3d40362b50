import pickle
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import dataworth as dw
from support.curves import SIZES, falling_curve

EXACT = {
    "log": (lambda n, a, b: a + b * np.log(n), 0.9, -0.1),
    "weiss-tian": (lambda n, a, b: a + b * n / (n + 1), 9.1, -9.0),
    "power": (lambda n, a, b: a * n**b, 1.5, -0.3),
    "exponential": (lambda n, a, b: a * b**n, 0.6, 0.998),
}


def fit_of(family, curve):
    forecast = dw.forecast(curve, family=family)
    return forecast.parameters, forecast.r, forecast.error([7, 5000]).tolist()


@pytest.mark.parametrize("name", EXACT)
def test_pearson_finds_the_family_that_made_the_curve(name):
    formula, a, b = EXACT[name]
    forecast = dw.forecast(dw.Curve(SIZES, formula(SIZES, a, b), metric="mse"), family="pearson")
    assert (forecast.family, forecast.r) == (name, pytest.approx(-1))
    assert forecast.parameters == pytest.approx({"a": a, "b": b}, rel=1e-10)
    assert_allclose(forecast.error([7, 5000]), formula(np.array([7, 5000]), a, b), rtol=1e-9)
    assert pickle.loads(pickle.dumps(forecast)) == forecast


def test_repeats_are_averaged_and_their_order_changes_no_bit():
    rng = np.random.default_rng(0)
    n = SIZES.repeat(rng.integers(1, 6, SIZES.size))
    curve = dw.Curve(n, 2 / np.sqrt(n) + rng.uniform(0, 0.05, n.size))
    for family in EXACT:
        fit = fit_of(family, curve)
        assert fit == fit_of(family, curve.select(rng.permutation(n.size)))
        assert fit == fit_of(family, dw.Curve(curve.sizes, curve.mean_error))


@pytest.mark.parametrize(("eval_rows", "floor"), [(1000, 0.0005), (None, 0.005), (10, 0.01)])
def test_zero_counts_as_half_an_error_but_never_above_a_measured_one(eval_rows, floor):
    n = [10, 20, 40, 80]
    fit = dw.forecast(dw.Curve(n, [0.2, 0.05, 0.01, 0], eval_rows=eval_rows), family="power")
    assert fit.parameters["b"] == pytest.approx(np.polyfit(np.log(n), np.log([0.2, 0.05, 0.01, floor]), 1)[0])


@pytest.mark.parametrize("level", [0.0, 0.3])
def test_a_flat_curve_is_forecast_flat(level):
    curve = dw.Curve(SIZES, np.full(SIZES.size, level))
    assert dw.forecast(curve, family="pearson").r == 0
    for family in EXACT:
        assert dw.forecast(curve, family=family).error(10**9) == pytest.approx(level, abs=1e-15)


def test_a_curve_that_overflows_stays_finite_and_is_not_bought():
    curve = dw.Curve([1, 2, 3], [1, 10, 100], metric="mse")
    forecast = dw.forecast(curve, family="exponential")
    assert np.isfinite(forecast.error(10**6))
    assert dw.sweep(forecast, per_example=0, per_error=[0, 1e12], predictions=1).best_size.tolist() == [3, 3]


def test_a_transform_that_works_in_place_harms_nothing():
    family = dw.LinearizedFamily("in-place", x=lambda n: np.log(n, out=n))
    sizes = np.array([10.0, 100.0])
    in_place, log = (dw.forecast(falling_curve(), family=each) for each in (family, "log"))
    assert_allclose(in_place.error(sizes), log.error(sizes))
    assert sizes.tolist() == [10, 100]


@pytest.mark.parametrize(
    "family",
    [
        dw.LinearizedFamily("broken", x=lambda n: 1 / 0),
        dw.LinearizedFamily("broken", x=lambda n: n[..., :2]),
        dw.LinearizedFamily("broken", x=lambda n: np.log(n - 100)),
        dw.LinearizedFamily("broken", x=lambda n: None),
        dw.LinearizedFamily("broken", x=np.log, y=lambda error: np.sqrt(-error), y_inverse=np.square),
        dw.LinearizedFamily("broken", x=np.log, y=np.sqrt, y_inverse=lambda y: y * np.nan),
        SimpleNamespace(name="broken", fit=lambda curve: curve.nothing),
        SimpleNamespace(name="broken", fit=lambda curve: 0.1),
        SimpleNamespace(name="broken", fit=lambda curve: lambda n: "low"),
        SimpleNamespace(name="broken", fit=lambda curve: lambda n: np.where(n > 900, np.nan, 0.1)),
    ],
)
def test_a_broken_family_is_named(family):
    with pytest.raises(dw.PluginError, match="family 'broken'"):
        dw.forecast(falling_curve(), family=family).error([1000.0])
