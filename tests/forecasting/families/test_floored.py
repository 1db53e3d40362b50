import pickle
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import curve_fit

import dataworth as dw
from support.closed_forms import stationary_sizes

N = np.geomspace(16, 4096, 13).round()
FORMULAS = {
    "floored-power": lambda n, a, b, c: a + b * n**-c,
    "general-weiss-tian": lambda n, a, b, c: a + b * n / (n + c),
    "mmf": lambda n, a, b, c, d: (a * b + c * n**d) / (b + n**d),
}
TRUTHS = {
    "floored-power": lambda u: [0.05 + 0.2 * u[0], 0.5 + u[1], 0.2 + u[2]],
    "general-weiss-tian": lambda u: [0.6 + 0.3 * u[0], -0.2 - 0.3 * u[1], 10 ** (1 + 2.5 * u[2])],
    "mmf": lambda u: [
        0.6 + 0.3 * u[0],
        10 ** ((1.5 + 1.5 * u[1]) * (0.6 + u[3])),
        0.05 + u[2] / 5,
        0.6 + u[3],
    ],
}


def parameters(fits, family):
    return np.hstack([fits.a, fits.b, fits.c, fits.d])[:, : 4 if family == "mmf" else 3]


def best_size(n, errors, family, stake):
    forecast = dw.forecast(dw.Curve(n, errors), family=family)
    costs = dw.Costs(per_example=1, per_error=stake / 100, predictions=100)
    return dw.plan(forecast, costs, owned=min(n), rounds=1)


@pytest.mark.parametrize("family", ["weiss-tian", "general-weiss-tian"])
@pytest.mark.parametrize("ratio", [25, 100, 10_000, 10**6])
def test_accuracy_x_over_x_plus_one_has_its_optimum_at_ten_root_r_less_one(family, ratio):
    n = np.array([10, 50, 100, 500, 1000])
    assert best_size(n, 1 - n / (n + 1), family, 100 * ratio).best_size == 10 * ratio**0.5 - 1


@pytest.mark.parametrize("ratio", [1, 5000, 10_000, 50_000, 200_000])
def test_covertype_has_its_derived_optimum_but_never_below_the_smallest_size(ratio):
    n = np.linspace(1000, 435_000, 50).round()
    found = best_size(n, 0.22 - 0.22 * n / (n + 120_000), "general-weiss-tian", 100 * ratio).best_size
    assert found == pytest.approx(max((2_640_000 * ratio) ** 0.5 - 120_000, 1000), abs=0.51)


def test_the_floored_power_law_has_its_optimum_at_2154():
    plan = best_size(N, 0.1 + 2 / np.sqrt(N), "floored-power", 100_000)
    assert (plan.best_size, round(plan.total_cost, 2)) == (2154, 16_463.30)


@pytest.mark.parametrize("family", ["floored-power", "general-weiss-tian"])
def test_the_closed_form_is_where_the_search_ends(family):
    plan = best_size(N, 0.1 + 2 / np.sqrt(N), family, 10**7)
    assert stationary_sizes(plan.forecast, 10**7, 1) == pytest.approx([plan.best_size], abs=0.51)
    assert pickle.loads(pickle.dumps(plan.forecast)) == plan.forecast


@pytest.mark.parametrize("family", FORMULAS)
@pytest.mark.parametrize("unit", [1, 1e-12, 1e9])
def test_exact_curves_give_back_their_parameters_in_any_unit(family, unit):
    truths = np.array([TRUTHS[family](u) for u in np.random.default_rng(0).random((50, 4))])
    errors = FORMULAS[family](N, *truths.T[:, :, None])
    fits = dw.fit_curves(N, errors * unit, families=[family])
    units = [unit, 1, unit, 1] if family == "mmf" else [unit, unit, 1]
    assert_allclose(parameters(fits, family) / units, truths, rtol=1e-7)
    assert_allclose(fits.r, -1)


@pytest.mark.parametrize("family", FORMULAS)
@settings(max_examples=25)
@given(st.integers(0, 2**32))
def test_residuals_are_no_worse_than_scipys_from_the_truth(family, seed):
    rng, formula = np.random.default_rng(seed), FORMULAS[family]
    truth, weights = TRUTHS[family](rng.random(4)), rng.uniform(0.2, 5, N.size)
    errors = formula(N, *truth) + rng.normal(0, 0.002, N.size)
    with warnings.catch_warnings(action="ignore"):
        theirs, _ = curve_fit(formula, N, errors, truth, sigma=weights**-0.5, maxfev=20_000)
    fits = dw.fit_curves(N, errors, families=[family], weights=weights, bounded=False)
    ours, theirs = (
        weights @ (formula(N, *each) - errors) ** 2 for each in (parameters(fits, family)[0], theirs)
    )
    assert ours <= theirs * (1 + 1e-7)
    total = weights @ (errors - np.average(errors, weights=weights)) ** 2
    assert fits.r[0, 0] == pytest.approx(-np.sqrt(1 - ours / total))


def test_a_floor_is_held_at_zero_unless_asked_otherwise():
    errors = -0.1 + N**-0.25
    held, free = (
        dw.fit_curves(N, errors, families=["floored-power"], bounded=each) for each in (True, False)
    )
    expected, _ = curve_fit(lambda n, b, c: b * n**-c, N, errors, [1, 0.3], xtol=1e-13, ftol=1e-13)
    assert_allclose(parameters(held, "floored-power")[0], [0, *expected], rtol=1e-6)
    assert_allclose(parameters(free, "floored-power")[0], [-0.1, 1, 0.25])


@pytest.mark.parametrize("family", [*FORMULAS, "rectified", "m4"])
@pytest.mark.parametrize("n", [N, N[:3], N * 1e11, 10**9 + np.arange(5), np.array([1, 2, 10**15])])
def test_every_awkward_curve_gets_a_fit_no_worse_than_its_mean(family, n):
    rng, ramp = np.random.default_rng(0), np.linspace(0, 1, len(n))
    shapes = [0 * ramp, 0 * ramp + 0.3, ramp, 1 - ramp, ramp == 0, ramp == 1, *rng.random((12, len(n)))]
    for errors in np.array(shapes, dtype=float):
        fit = dw.forecast(dw.Curve(n, errors), family=family).fit
        assert np.isfinite(fit([1, 1e15])).all()
        assert np.mean((fit(n) - errors) ** 2) <= errors.var() * (1 + 1e-6) + 1e-30
        assert fit(1e15) >= min(fit(1), -1e-9)


def test_each_row_depends_on_its_own_curve_alone():
    rng = np.random.default_rng(0)
    errors = N**-0.3 * rng.lognormal(0, 0.2, (19, N.size))
    errors[3], errors[5, 2], errors[8, 0] = np.nan, np.inf, np.nan
    families = ["mmf", "power", "floored-power", "general-weiss-tian"]
    together = dw.fit_curves(N, errors, families=families)
    for row, curve in enumerate(errors):
        alone = dw.fit_curves(N, curve, families=families)
        for name in ("r", "a", "b", "c", "d", "best"):
            assert_array_equal(getattr(together, name)[row], getattr(alone, name)[0])
    assert together.best[[3, 5]].tolist() == [-1, -1]
    assert together.best[0] == together.r[0].argmin()
    assert_array_equal(together.a[:, 1], dw.fit_curves(N, errors).a[:, 2])
    assert_allclose(
        together.c[8, 2], dw.fit_curves(N[1:], errors[8, 1:], families=families).c[0, 2], rtol=1e-5
    )
