"""The figures of the order that is placed, and the choices that tie with it."""

from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest

import dataworth as dw
from support.curves import PRICES, SIZES, falling_curve
from support.goals import OWNED, fan
from support.pages import markup, tiles
from support.wording import is_rounded_from

FORECAST = dw.forecast(falling_curve(eval_rows=1000, fit_seconds=SIZES / 1000))
FIGURES = ("order_saving", "order_saving_interval", "order_loss_chance", "order_break_even_price")


def ordering(count):
    """A schedule that looks at the forecast, and then orders so many."""
    return SimpleNamespace(name="fixed", next_size=lambda state: state.forecast and state.owned + count)


def codes(plan):
    return [each.code for each in plan.warnings]


@pytest.mark.parametrize("goal", [None, 0.15])
@pytest.mark.parametrize(
    ("prices", "unit"), [({}, 0.4), ({"tiers": {500: 0.39}, "tiering": "all-units"}, 0.39)]
)
def test_the_saving_and_the_break_even_price_by_plain_arithmetic(prices, unit, goal):
    costs = PRICES.replace(per_order=250, per_cpu_second=30, **prices)
    plan = dw.plan(FORECAST, costs, goal_error=goal, schedule=ordering(1000))
    worth = 500_000 * (FORECAST.error(800) - FORECAST.error(1800)) - 30 * 1000 / 1000
    assert plan.order_saving == pytest.approx(worth - 250 - 1000 * unit)
    assert plan.order_break_even_price == pytest.approx((worth - 250) / 1000)
    even = PRICES.replace(per_order=250, per_cpu_second=30, per_example=plan.order_break_even_price)
    assert dw.plan(FORECAST, even, schedule=ordering(1000)).order_saving == pytest.approx(0, abs=1e-6)


def test_the_risk_of_a_step_is_that_of_a_plan_that_ends_there():
    costs = PRICES.replace(per_example=5)
    step = dw.plan(FORECAST, costs, schedule=ordering(500))
    whole = dw.plan(FORECAST, costs, sizes=[1300], rounds=1)
    assert whole.best_size == 1300 < step.best_size
    assert step.order_saving == pytest.approx(whole.saving)
    assert step.order_saving_interval == pytest.approx(whole.saving_interval)
    assert step.order_loss_chance == whole.loss_chance != step.loss_chance


def test_the_risk_agrees_with_the_forecasts_futures():
    plan = dw.plan(fan(), PRICES.replace(per_example=12), schedule=ordering(OWNED))
    before, after = fan().futures([OWNED, 2 * OWNED]).T
    savings = 500_000 * np.maximum(before - after, 0) - 12 * OWNED
    assert plan.order_saving_interval == pytest.approx(np.quantile(savings, [0.05, 0.95]), abs=600)
    assert plan.order_loss_chance == pytest.approx((savings < 0).mean(), abs=0.01)


def test_the_text_and_the_json_lead_with_this_order():
    plan = dw.plan(FORECAST, PRICES)
    headline = str(plan).splitlines()[0]
    saving = headline.partition("This order should save about")[2]
    assert is_rounded_from(saving, plan.order_saving)
    assert not is_rounded_from(saving, plan.saving)
    assert is_rounded_from(str(plan).partition("breaks even at a price of")[2], plan.order_break_even_price)
    assert "Buying would pay" not in str(plan)
    assert list(plan.to_dict())[:7] == ["verdict", "buy", "order_cost", *FIGURES]
    assert plan.to_frame()["order_saving_high"].item() == plan.order_saving_interval[1]


@pytest.mark.parametrize(
    ("costs", "options", "figures"),
    [
        (PRICES.replace(per_example=1000), {}, [0, (0, 0), 0, None]),
        (PRICES, {"schedule": "geometric", "rounds": 0}, [0, (0, 0), 0, None]),
        (PRICES, {"schedule": "geometric"}, [None] * 4),
        (dw.Costs(per_example=0.4), {"goal_error": 0.15}, [None] * 4),
    ],
)
def test_a_stop_saves_nothing_and_an_unknown_saving_is_none(costs, options, figures):
    plan = dw.plan(FORECAST, costs, **options)
    assert ([getattr(plan, name) for name in FIGURES], plan.is_probe) == (figures, False)


def test_an_order_that_does_not_pay_for_itself_is_called_a_probe(tmp_path):
    plan = dw.plan(FORECAST, PRICES.replace(per_order=3000), schedule=ordering(20))
    assert plan.order_saving < 0 < plan.saving
    assert (plan.is_probe, codes(plan), plan.confident) == (True, ["probe"], False)
    assert "as a probe" in str(plan).splitlines()[0]
    assert "should save" not in str(plan)
    plan.report(tmp_path / "page.html")
    assert tiles(markup(tmp_path / "page.html"))["Expected saving"] == "None"


@pytest.mark.parametrize(
    ("share", "verdict", "close"),
    [(0.1, "buy", False), (0.7, "buy", True), (1.4, "stop", True), (3, "stop", False)],
)
def test_a_price_near_break_even_is_a_close_call(share, verdict, close):
    price = share * dw.plan(FORECAST, PRICES).break_even_price
    plan = dw.plan(FORECAST, PRICES.replace(per_example=price))
    assert (plan.verdict, "close-call" in codes(plan), plan.confident) == (verdict, close, True)
    assert ("cost nearly the same" in str(plan).splitlines()[0]) == close


def test_the_cap_on_a_step_sets_in_without_a_jump():
    curve = dw.Curve(
        [50, 100, 200, 400, 800, 1600], [0.362, 0.312, 0.256, 0.221, 0.185, 0.166], eval_rows=500
    )
    forecast, costs = dw.forecast(curve), PRICES.replace(per_example=0.25)
    orders = [dw.plan(forecast, costs.replace(per_order=fee)).buy for fee in np.geomspace(70, 220, 100)]
    assert orders[0] == 4.5 * 1600 < 0.8 * orders[-1]
    assert np.abs(np.diff(np.log(orders))).max() < 0.1


@pytest.mark.parametrize(
    ("prices", "rounds"),
    [({}, None), ({"per_order": 500}, None), ({"tiers": {20_000: 0.2}, "tiering": "all-units"}, 1)],
)
def test_where_a_tiny_change_doubles_the_order_the_plan_tells_of_a_tie(prices, rounds):
    def plan_at(per_error):
        return dw.plan(FORECAST, PRICES.replace(per_error=per_error, **prices), rounds=rounds)

    def leap(one, other):
        return abs(np.log2(max(one.buy, 0.4) / max(other.buy, 0.4)))

    plans, jumps = [plan_at(each) for each in np.geomspace(0.03, 30, 13)], 0
    for low, high in pairwise(plans):
        while leap(low, high) >= 1 and high.costs.per_error > 1.001 * low.costs.per_error:
            middle = plan_at(np.sqrt(low.costs.per_error * high.costs.per_error))
            low, high = max((low, middle), (middle, high), key=lambda pair: leap(*pair))
        if leap(low, high) >= 1:
            jumps += 1
            assert all("nearly the same" in str(plan) for plan in (low, high))
    assert jumps
    assert sum(plan.tied_orders is not None for plan in plans) < len(plans) / 2


def test_two_tiers_that_tie_cost_the_same_by_plain_arithmetic():
    small = dw.plan(FORECAST, PRICES.replace(per_error=1), rounds=1)
    price = (small.total_cost - 800 * 0.4 - 100_000 * FORECAST.error(30_800)) / 30_000
    costs = PRICES.replace(per_error=1, tiers={30_000: 1.0001 * price}, tiering="all-units")
    plan = dw.plan(FORECAST, costs, rounds=1, available=30_800)
    assert (plan.buy, plan.tied_orders[1]) == (small.buy, 30_000)


@pytest.mark.parametrize("last", [6399, 6400])
def test_first_stages_that_tie_are_named(last):
    errors = [0.12, 0.111, 0.104, 0.111, 0.102, 0.092, 0.092]
    curve = dw.Curve([100, 200, 400, 800, 1600, 3200, last], errors, eval_rows=500)
    plan = dw.plan(curve, dw.Costs(per_example=3.6, per_order=100), goal_error=0.0782)
    low, high = plan.tied_orders
    assert low <= plan.buy <= high
    assert f"Orders of {low:,} and {high:,} examples should cost nearly the same" in str(plan)
