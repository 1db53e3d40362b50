import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dataworth as dw
from support.commands import refusal, run, run_json
from support.curves import PRICES, SIZES, falling_curve

FORECAST = dw.forecast(falling_curve(eval_rows=1000, fit_seconds=SIZES / 1000), families=[])


@st.composite
def noisy_forecasts(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    errors = rng.binomial(300, rng.uniform(0, 0.4) + rng.uniform(0, 2) / SIZES**0.5) / 300
    return dw.forecast(dw.Curve(SIZES, errors, eval_rows=300, fit_seconds=SIZES / 1000), families=[])


@given(
    noisy_forecasts(), st.floats(0.1, 100), st.sampled_from([0, 200]), st.sampled_from([1e-3, 0.37, 7, 1e6])
)
def test_multiplying_all_prices_by_a_constant_changes_no_size(forecast, per_error, fee, factor):
    def sizes(unit):
        prices = {"per_example": 1, "per_error": per_error, "per_order": fee, "per_cpu_second": 5}
        plan = dw.plan(
            forecast, dw.Costs(predictions=10_000, **{name: unit * each for name, each in prices.items()})
        )
        return plan.buy, plan.best_size, plan.near_best

    assert sizes(factor) == sizes(1)


@given(noisy_forecasts(), st.floats(0.001, 10), st.floats(1, 3), st.sampled_from([0, 200]))
def test_a_dearer_example_never_raises_the_best_size(forecast, price, rise, fee):
    cheap, dear = (
        dw.plan(forecast, PRICES.replace(per_example=each, per_order=fee)) for each in (price, price * rise)
    )
    assert dear.best_size <= cheap.best_size


@given(noisy_forecasts(), st.floats(0.01, 100), st.none() | st.floats(0, 3000), st.none() | st.integers(2, 5))
def test_an_order_keeps_to_the_limits_and_is_placed_whenever_one_order_would_pay(
    forecast, per_error, budget, rounds
):
    plan = dw.plan(
        forecast, PRICES.replace(per_error=per_error), budget=budget, rounds=rounds, available=50_000
    )
    assert 0 <= plan.buy <= 50_000 - 800
    assert plan.order_cost <= (np.inf if budget is None else budget)
    assert plan.buy or plan.best_size == 800


def test_with_free_orders_it_steps_and_with_one_round_or_a_high_fee_it_goes_the_whole_way():
    stepwise = dw.plan(FORECAST, PRICES)
    assert 0 < stepwise.buy < stepwise.best_size - 800
    assert "Then measure again" in str(stepwise)
    for whole in (dw.plan(FORECAST, PRICES, rounds=1), dw.plan(FORECAST, PRICES.replace(per_order=15_000))):
        assert whole.buy == whole.best_size - 800 > 0


@pytest.mark.parametrize("owned", [0, 10, 800])
def test_with_a_borrowed_curve_the_first_order_goes_beyond_what_it_shows(owned):
    assert owned + dw.plan(FORECAST, PRICES, owned=owned).buy > 800


def test_a_flat_pilot_at_high_stakes_earns_a_probe_and_at_low_stakes_a_stop():
    flat = dw.Curve(SIZES, np.full(9, 0.3), eval_rows=2000)
    probe = dw.plan(flat, dw.Costs(per_example=1, per_error=100, predictions=100_000))
    assert (probe.verdict, probe.confident) == ("buy", False)
    assert probe.buy <= 3 * 800
    stop = dw.plan(flat, dw.Costs(per_example=1, per_error=1, predictions=1000))
    assert (stop.verdict, stop.confident) == ("stop", True)


@pytest.mark.parametrize("rounds", [None, 2])
@pytest.mark.parametrize(
    ("curve", "code"),
    [
        (
            dw.Curve(SIZES[::2], [0.9, 0.9, 0.895, 0.885, 0.86], eval_rows=20_000, baseline_error=0.9),
            "not-begun",
        ),
        (falling_curve(eval_rows=2000, class_counts={"a": 785, "b": 15}, metric="1-f1"), "few-of-a-class"),
    ],
)
def test_an_unreliable_forecast_is_tested_with_a_small_order(curve, code, rounds):
    assert [each.code for each in dw.forecast(curve).warnings] == [code]
    assert dw.plan(curve, PRICES.replace(per_error=100), rounds=rounds).buy == 3 * 800


def test_the_break_even_price_parts_buying_from_stopping():
    costs = PRICES.replace(per_order=300, per_cpu_second=2)
    price = dw.plan(FORECAST, costs).break_even_price
    verdicts = [
        dw.plan(FORECAST, costs.replace(per_example=price * each), rounds=1).verdict for each in (0.99, 1.01)
    ]
    assert verdicts == ["buy", "stop"]


def test_the_case_for_a_purchase_hangs_together():
    sure, marginal = (dw.plan(FORECAST, PRICES.replace(per_example=price)) for price in (0.4, 12))
    for plan in (sure, marginal):
        low, high = plan.saving_interval
        assert low < plan.saving < high
        assert (low < 0) == (plan.loss_chance > 0.05)
        assert plan.extrapolation == plan.best_size / 800
    assert sure.loss_chance < marginal.loss_chance < 1


class TestForecastCommand:
    @pytest.fixture
    def source(self, tmp_path):
        FORECAST.curve.save(tmp_path / "curve.csv")
        return ["forecast", "--curve", tmp_path / "curve.csv"]

    def test_it_gives_the_forecasts_numbers(self, source):
        printed = run_json(
            *source, "--at", "5000,2e4", "--level", 0.8, "--goal-error", "16%", "--confidence", 0.7
        )
        assert [tuple(point.values()) for point in printed["points"]] == [
            (n, FORECAST.error(n), *FORECAST.interval(n, 0.8)) for n in (5000, 20_000)
        ]
        assert printed["goal"]["size"] == FORECAST.size_for(0.16, 0.7) > 800

    def test_it_says_when_a_goal_is_out_of_reach(self, source):
        assert run(*source, "--goal-error", 0.001).stdout.startswith("The goal of 0.10% is out of reach")

    def test_a_named_family_gives_the_closed_form(self, source):
        text = run(*source, "--family", "floored-power", "--goal-error", 0.12001, "--confidence", 0.5).stdout
        assert f"takes {int(np.ceil((2 / 0.02001) ** 2)):,} rows" in text

    @pytest.mark.parametrize("sizes", ["10,000", "many", "2.5", "-4"])
    def test_bad_sizes_are_refused(self, source, sizes):
        assert "--at" in refusal(*source, "--at", sizes)
