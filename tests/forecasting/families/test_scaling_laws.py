"""M4 and the rectified law, against scipy and against curves made from the papers' own formulas."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import least_squares

import dataworth as dw
from dataworth.testing import check_family

N = np.geomspace(16, 2**18, 15).round()


def rectified(n, a, b, c, d):
    return a + b / (d + n**c)


def m4(n, a, b, c, d, e):
    """Solves the paper's (loss - a) / (e - loss)^d = beta n^-c by bisection."""
    right = b * (e - a) ** (1 - d) * n**-c
    low, step = a + 0 * right, (e - a) / 2
    for _ in range(50):
        low, step = low + step * (low + step - a < right * (e - low - step) ** d), step / 2
    return low


def random_rectified(u):
    exponent = 0.3 + 0.6 * u[1]
    learned = 10 ** ((1.5 + 2 * u[2]) * exponent)
    return np.array([0.5 + u[0], (1 + 2 * u[3]) * learned, exponent, learned])


def random_m4(u):
    exponent = 0.3 + 0.6 * u[1]
    return np.array(
        [0.05 + u[0] / 5, 10 ** ((2 + u[2]) * exponent), exponent, 0.3 + 1.7 * u[3], 0.7 + u[4] / 5]
    )


LAWS = {"rectified": (rectified, random_rectified), "m4": (m4, random_m4)}


def fitted(family, errors, **options):
    fits = dw.fit_curves(N, errors, families=[family], **options)
    return np.hstack([fits.a, fits.b, fits.c, fits.d, fits.e])[:, : 5 if family == "m4" else 4]


def truths_of(family, count):
    return np.array([LAWS[family][1](u) for u in np.random.default_rng(0).random((count, 5))])


def at(family, n, parameters):
    return LAWS[family][0](n, *parameters.T[:, :, None])


@pytest.mark.parametrize("family", LAWS)
def test_exact_curves_give_back_their_parameters(family):
    truths = truths_of(family, 50)
    assert_allclose(fitted(family, at(family, N, truths)), truths, rtol=1e-6)


@pytest.mark.parametrize("family", LAWS)
def test_noisy_curves_give_back_the_loss_at_four_times_the_data(family):
    truths, later = truths_of(family, 200), 4 * N[-1:]
    errors = at(family, N, truths) + np.random.default_rng(1).normal(0, 0.001, (200, N.size))
    found = fitted(family, errors)
    assert np.median(np.abs(found[:, 2] / truths[:, 2] - 1)) < 0.05
    assert np.abs(at(family, later, found) - at(family, later, truths)).max() < 0.01


@pytest.mark.parametrize("family", LAWS)
@pytest.mark.parametrize("seed", range(3))
def test_residuals_are_no_worse_than_scipys_best_of_many_starts(family, seed):
    rng, (formula, random_parameters) = np.random.default_rng(seed), LAWS[family]
    errors = formula(N, *random_parameters(rng.random(5))) + rng.normal(0, 0.01, N.size)
    starts = [np.log(random_parameters(u)) for u in rng.random((6, 5))]
    with np.errstate(all="ignore"):
        solved = [least_squares(lambda p: formula(N, *np.exp(p)) - errors, start) for start in starts]
    ours = np.sum((formula(N, *fitted(family, errors)[0]) - errors) ** 2) / 2
    assert ours <= min(each.cost for each in solved) * (1 + 1e-6)


@pytest.mark.parametrize("bend", [0.01, 0.2, 1, 20])
def test_the_forecast_of_m4_solves_its_equation(bend):
    forecast = dw.forecast(dw.Curve(N, m4(N, 0.1, 100, 0.6, bend, 0.9)), family="m4")
    n = np.geomspace(1, 1e12, 500)
    assert_allclose(forecast.error(n), m4(n, **forecast.parameters), rtol=1e-10)
    assert forecast.parameters["d"] == pytest.approx(bend, rel=1e-3)


@pytest.mark.parametrize("family", LAWS)
def test_a_plain_power_law_is_a_limit_of_each(family):
    forecast = dw.forecast(dw.Curve(N, 2 + 9 * N**-0.3, metric="loss"), family=family)
    assert forecast.error(1e8) == pytest.approx(2 + 9 * 1e8**-0.3, rel=1e-5)
    check_family(family)


def test_each_m4_fit_depends_on_its_own_curve_alone():
    errors = N**-0.3 * np.random.default_rng(0).lognormal(0, 0.2, (11, N.size))
    errors[3], errors[8, 0] = np.nan, np.nan
    assert_array_equal(fitted("m4", errors), np.vstack([fitted("m4", each) for each in errors]))


@settings(max_examples=40)
@given(arrays(float, (3, 2, 6)), st.booleans())
def test_any_floats_give_a_fit_or_nan(values, bounded):
    n, errors, weights = values
    fits = dw.fit_curves(np.abs(n), errors, families=list(LAWS), weights=weights, bounded=bounded)
    assert (np.isnan(fits.r) | (np.abs(fits.r) <= 1) & np.isfinite(fits.a)).all()


def test_bounded_is_an_option_of_a_named_family():
    curve = dw.Curve(N, N**-0.25 - 0.01)
    assert dw.forecast(curve, family="floored-power").parameters["a"] == 0
    free = dw.forecast(curve, family="floored-power(bounded=False)")
    assert (free.family, free.parameters["a"]) == ("floored-power(bounded=False)", pytest.approx(-0.01))
    with pytest.raises(dw.InputError, match="True or False"):
        dw.forecast(curve, family="m4(bounded='no')")
