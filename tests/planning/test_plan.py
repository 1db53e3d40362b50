from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dataworth as dw
from support.curves import PRICES, SIZES, falling_curve


def schedule_saying(answer):
    return SimpleNamespace(name="fixed", next_size=lambda state: answer)


def test_lasts_chess_curve_stops_where_its_error_reaches_zero():
    n = np.array([24, 48, 72])
    costs = dw.Costs(per_example=1, per_error=50_000, predictions=100)
    plan = dw.plan(dw.Curve(n, 0.624 - 0.097 * np.log(n)), costs, schedule="projective")
    assert (plan.forecast.family, plan.best_size, plan.buy) == ("log", 623, 623 - 72)


@given(
    family=st.sampled_from(["auto", "pearson", "log", "power", "exponential"]),
    per_example=st.floats(0.01, 10),
    per_error=st.floats(0.01, 50),
    per_order=st.sampled_from([0, 30, 3000]),
    per_cpu_second=st.sampled_from([0, 20]),
    runtime=st.sampled_from(["linear", "power"]),
    budget=st.none() | st.floats(0, 5000),
)
def test_one_order_equals_brute_force(
    family, per_example, per_error, per_order, per_cpu_second, runtime, budget
):
    curve = falling_curve(eval_rows=2000, fit_seconds=1e-4 * SIZES**1.3, owned=1000)
    forecast = dw.forecast(curve, family=family, runtime=runtime)
    costs = dw.Costs(
        per_example=per_example,
        per_error=per_error,
        predictions=10_000,
        per_order=per_order,
        per_cpu_second=per_cpu_second,
    )
    plan = dw.plan(forecast, costs, available=20_000, budget=budget, rounds=1)

    n = np.arange(1000, 20_001)
    fee = np.where(n > 1000, per_order, 0)
    cost = (
        n * per_example
        + fee
        + per_cpu_second * forecast.cpu_seconds(n)
        + 10_000 * per_error * forecast.error(n)
    )
    if budget is not None:
        cost[(n - 1000) * per_example + fee > budget] = np.inf
    run = np.cumsum(cost > 1.01 * cost.min())
    near = n[(run == run[cost.argmin()]) & (cost <= 1.01 * cost.min())]
    assert plan.best_size == n[cost.argmin()]
    assert plan.buy == plan.best_size - 1000
    assert plan.verdict == ("buy" if plan.buy else "stop")
    assert plan.total_cost == pytest.approx(cost.min())
    assert plan.cost_items.total == pytest.approx(cost.min())
    assert plan.saving == pytest.approx(cost[0] - cost.min(), abs=1e-6)
    assert plan.near_best == (near[0], near[-1])


def test_both_run_time_curves_recover_their_parameters():
    linear = dw.forecast(falling_curve(fit_seconds=0.002 * SIZES)).runtime
    power = dw.forecast(falling_curve(fit_seconds=0.002 * SIZES**1.3), runtime="power").runtime
    assert (linear.scale, linear.exponent) == pytest.approx((0.002, 1))
    assert (power.scale, power.exponent) == pytest.approx((0.002, 1.3))


def test_a_cpu_price_needs_fit_times():
    costs = dw.Costs(per_example=1, per_error=1, predictions=1e5, per_cpu_second=1)
    with pytest.raises(dw.InputError, match="no fit times"):
        dw.plan(falling_curve(), costs)


def test_only_the_sizes_on_sale_are_ordered():
    plan = dw.plan(falling_curve(), PRICES, sizes=[500, 3000, 9000, 10**7])
    assert plan.best_size in (3000, 9000)
    assert plan.owned + plan.buy in (3000, 9000)


@pytest.mark.parametrize(("price", "count"), [(0.3, 3), (0.07, 5000), (0.7160358662439855, 1), (1 / 3, 200)])
def test_a_budget_worked_out_from_the_price_buys_that_many(price, count):
    assert (
        dw.plan(falling_curve(), PRICES.replace(per_example=price), budget=count * price, rounds=1).buy
        == count
    )


def test_no_rounds_left_means_stop():
    plan = dw.plan(falling_curve(), PRICES, rounds=0)
    assert (plan.verdict, plan.best_size, plan.saving) == ("stop", 800, 0)


def test_reaching_the_horizon_is_warned_of_but_a_real_limit_is_not():
    free = dw.Costs(per_example=1e-9, per_error=5, predictions=1e9)
    open_ended = dw.plan(falling_curve(), free)
    assert open_ended.best_size == 1_000_000
    assert "horizon" in [each.code for each in open_ended.warnings]
    assert not open_ended.confident
    assert "horizon" not in [each.code for each in dw.plan(falling_curve(), free, available=5000).warnings]


@pytest.mark.parametrize(
    ("prices", "best_size", "words"),
    [
        ({"packs": {1000: 1}}, 999_800, "still falling"),
        ({"packs": {1000: 1e7, 20_000: 1}}, 980_800, "still falling"),
        ({"per_example": 1e-4, "min_order": 2 * 10**6}, 800, "before the smallest order"),
    ],
)
def test_a_price_list_does_not_hide_the_horizon(prices, best_size, words):
    curve, costs = falling_curve(eval_rows=2000), dw.Costs(per_error=5, predictions=1e9, **prices)
    plan = dw.plan(curve, costs)
    assert (plan.best_size, plan.confident) == (best_size, False)
    assert words in next(each.message for each in plan.warnings if each.code == "horizon")
    for listed in (costs, {"a": costs, "b": PRICES.replace(packs={1000: 300})}):
        swept = dw.sweep({"a": curve, "b": curve}, costs=listed)
        assert (swept.at_edge.tolist(), swept.confident[0]) == ([True, listed is costs], False)


def test_a_schedule_that_does_not_forecast_leaves_those_fields_empty():
    plan = dw.plan(falling_curve(), PRICES, schedule=schedule_saying(1600))
    assert (plan.buy, plan.order_cost) == (800, 320)
    assert [plan.best_size, plan.near_best, plan.expected_error, plan.total_cost, plan.saving] == [None] * 5
    assert str(plan).startswith("Buy 800 more examples for 320")


@pytest.mark.parametrize(
    ("limits", "buy"),
    [
        ({"available": 1000}, 200),
        ({"budget": 100}, 250),
        ({"sizes": [900, 2000, 4000]}, 1200),
        ({"rounds": 0}, 0),
    ],
)
def test_any_schedule_is_held_to_the_limits(limits, buy):
    assert dw.plan(falling_curve(), PRICES, schedule=schedule_saying(1600), **limits).buy == buy


@pytest.mark.parametrize("answer", [float("nan"), float("inf"), 100, "more", True])
def test_a_schedule_with_a_senseless_answer_is_blamed(answer):
    with pytest.raises(dw.PluginError, match="Schedule 'fixed'"):
        dw.plan(falling_curve(), PRICES, schedule=schedule_saying(answer))


def test_a_schedule_that_raises_is_blamed():
    with pytest.raises(dw.PluginError, match=r"'faulty' failed: ZeroDivisionError"):
        dw.plan(
            falling_curve(), PRICES, schedule=SimpleNamespace(name="faulty", next_size=lambda state: 1 / 0)
        )
