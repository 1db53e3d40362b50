"""Intervals follow what a curve shows. The truths are closed forms."""

import numpy as np
import pytest

import dataworth as dw

FLOORS = [0.5, 1.69, 3, 6]
LAWS = {
    "tokens": (np.array([1e5, 3e5, 1e6, 3e6, 1e7]), 2.364, 0.28),
    "doublings": (1000 * 2.0 ** np.arange(7), 1, 0.3),
    "shallow": (1000 * 4.0 ** np.arange(5), 1.5, 0.1),
    "steep": (100 * 2.0 ** np.arange(8), 2, 0.5),
}
SIZES = 100 * 2 ** np.arange(5)


def scaling_law(name, floor, noise=0.001, eval_rows=None):
    sizes, height, exponent = LAWS[name]

    def truth(n):
        return floor + height * (n / sizes[0]) ** -exponent

    n = np.repeat(sizes, 3)
    losses = truth(n) + np.random.default_rng(0).normal(0, noise, n.size)
    return dw.Curve(n, losses, metric="log-loss", eval_rows=eval_rows), truth, sizes[-1]


@pytest.mark.parametrize("eval_rows", [None, 1_000_000])
@pytest.mark.parametrize("name", LAWS)
def test_a_clean_power_law_has_a_narrow_interval_and_the_same_risk_over_any_floor(name, eval_rows):
    chances = []
    for floor in FLOORS:
        curve, truth, owned = scaling_law(name, floor, eval_rows=eval_rows)
        forecast = dw.forecast(curve)
        low, high = forecast.interval(2 * owned)
        assert low <= truth(2 * owned) <= high < low + 0.1
        # Doubling the data saves twice what it costs.
        stake = 2 * owned / (truth(owned) - truth(2 * owned))
        plan = dw.plan(forecast, dw.Costs(per_example=1, per_error=stake, predictions=1), rounds=1)
        assert plan.buy
        assert plan.confident
        chances.append(plan.loss_chance)
    assert np.ptp(chances) <= 0.1


def test_a_scaling_law_without_noise_is_known_closely_at_the_size_measured():
    costs, chances = dw.Costs(per_example=0.01, per_error=1, predictions=2e6), []
    for floor in (0, 1.69, 5):
        curve, truth, owned = scaling_law("tokens", floor, noise=0, eval_rows=1_000_000)
        low, high = dw.forecast(curve).interval(owned)
        assert low <= truth(owned) <= high < low + 0.05
        chances.append(dw.plan(curve, costs, rounds=1).loss_chance)
    assert max(chances) < 0.1
    assert np.ptp(chances) < 0.02


def test_a_rougher_curve_has_a_wider_interval():
    curves = [scaling_law("doublings", 2, noise)[0] for noise in (0.001, 0.01, 0.05)]
    widths = [np.ptp(dw.forecast(curve).interval(128_000)) for curve in curves]
    assert widths == sorted(widths)
    assert widths[-1] > 2 * widths[0]


def test_a_small_clean_fall_over_a_high_floor_is_not_called_flat():
    n = np.repeat(1000 * 2 ** np.arange(6), 3)
    losses = 6 + 0.1 * (n / 1000) ** -0.3 + np.random.default_rng(0).normal(0, 0.001, n.size)
    assert dw.forecast(dw.Curve(n, losses, metric="log-loss")).warnings == ()


@pytest.mark.parametrize(
    "curve",
    [
        dw.Curve(SIZES, [0.5, 0.505, 0.495, 0.5, 0.497], eval_rows=2000),
        dw.Curve(SIZES, [0.5, 0.5, 0.495, 0.48, 0.44], eval_rows=20_000),
        dw.Curve(SIZES, [0.9, 0.9, 0.895, 0.9, 0.893], eval_rows=10_000, baseline_error=0.9),
        dw.Curve(100 * SIZES, [0.75, 0.75, 0.749, 0.748, 0.745], eval_rows=50_000),
        dw.Curve(SIZES, [0.693, 0.693, 0.692, 0.69, 0.685], metric="log-loss"),
    ],
    ids=["guessing", "speeding-up", "baseline", "large", "log-loss"],
)
def test_a_curve_that_may_not_have_begun_has_a_wide_lower_tail_and_is_not_confident(curve):
    low, high = dw.forecast(curve).interval(16 * curve.owned)
    latest = curve.error[-1]
    # Few curves stay at chance for 160,000 examples and then drop.
    assert low < (0.8 if curve.owned < 100_000 else 0.9) * latest
    assert latest - low > 3 * (high - latest)
    for predictions in (100, 100_000):
        assert not dw.plan(curve, dw.Costs(per_example=1, per_error=1, predictions=predictions)).confident
