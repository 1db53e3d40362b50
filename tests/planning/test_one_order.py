from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dataworth as dw
from support.closed_forms import stationary_sizes
from support.curves import PRICES, SIZES, falling_curve
from support.goals import fan
from support.twins import AXES, brute_force, every_cost, shaped


def test_lasts_chess_curve_stops_where_its_error_reaches_zero():
    n = np.array([24, 48, 72])
    forecast = dw.forecast(dw.Curve(n, 0.624 - 0.097 * np.log(n)), family="log")
    costs = dw.Costs(per_example=1, per_error=50_000, predictions=100)
    assert dw.plan(forecast, costs, rounds=1).best_size == 623
    assert stationary_sizes(forecast, costs.stake, 1) == pytest.approx((485_000, 622.03), abs=0.01)


@given(st.sampled_from(list(AXES)), st.integers(0, 2**32), st.floats(2, 8), st.floats(0, 300))
def test_closed_form_and_search_agree_with_brute_force(family, seed, digits, per_cpu_second):
    rng = np.random.default_rng(seed)
    errors = rng.uniform(0, 0.3) * rng.random(9) ** 9 + rng.uniform(0.1, 2) * SIZES ** -rng.uniform(0.3, 1.5)
    forecast = dw.forecast(dw.Curve(SIZES, errors, fit_seconds=SIZES / 100, metric="loss"), family=family)
    prices = {"per_example": 0.5, "per_error": 10**digits, "predictions": 1, "per_cpu_second": per_cpu_second}
    expected = brute_force(forecast, np.arange(5, 30_001), **prices)

    optimum = dw.plan(forecast, dw.Costs(**prices), owned=5, available=30_000, rounds=1)
    assert (optimum.best_size, optimum.total_cost) == expected
    turns = np.array(stationary_sizes(forecast, 10**digits, 0.5 + per_cpu_second / 100))
    candidates = np.unique(np.clip([5, 30_000, *np.floor(turns), *np.ceil(turns)], 5, 30_000))
    assert brute_force(forecast, candidates, **prices) == expected


@given(
    st.integers(0, 2**32),
    st.booleans(),
    st.booleans(),
    st.sampled_from([0, 30, 2000]),
    st.none() | st.floats(0, 9000),
)
def test_limits_and_the_near_best_range_agree_with_brute_force(seed, smooth, listed, fee, budget):
    rng = np.random.default_rng(seed)
    ripple, owned = rng.choice([0, 0.01, 0.2]), int(rng.integers(3, 3000))
    forecast = shaped(lambda n: 0.1 + (2 + ripple * np.sin(9 * np.log(n))) / np.sqrt(n), smooth=smooth)
    prices = {"per_example": 0.25, "per_error": 10 ** rng.uniform(2, 7), "predictions": 1, "per_order": fee}
    offered = rng.integers(1, 50_000, 300) if listed else None
    limits = {"owned": owned, "available": 40_000, "sizes": offered, "budget": budget}
    optimum = dw.plan(forecast, dw.Costs(**prices), rounds=1, **limits)

    sizes = np.arange(owned, 40_001)
    allowed = np.isin(sizes, offered) if listed else True
    affordable = (sizes - owned) * 0.25 + fee <= (np.inf if budget is None else budget)
    sizes = sizes[(sizes == owned) | allowed & affordable]
    costs = every_cost(forecast, sizes, **prices)
    best = costs.argmin()
    dear = np.r_[-1, np.flatnonzero(costs > costs[best] * 1.01), sizes.size]
    assert (optimum.best_size, optimum.total_cost) == (sizes[best], costs[best])
    assert optimum.near_best == (sizes[dear[dear < best][-1] + 1], sizes[dear[dear > best][0] - 1])


def test_with_no_round_left_one_stays():
    plan = dw.plan(falling_curve(), PRICES, rounds=0)
    assert (plan.buy, plan.best_size, plan.near_best) == (0, 800, (800, 800))


def test_owning_nothing_is_harmless():
    forecast = dw.forecast(falling_curve(), family="power")
    assert dw.plan(forecast, PRICES, owned=0).best_size == dw.plan(forecast, PRICES, owned=800).best_size
    expensive = dw.Costs(per_example=9, per_error=1, predictions=1)
    assert dw.plan(forecast, expensive, owned=0).best_size == 0


@pytest.mark.parametrize("size", [800, 5000])
def test_the_items_add_up(size):
    forecast = dw.forecast(falling_curve(fit_seconds=SIZES / 50), family="power")
    costs = dw.Costs(per_example=0.4, per_error=5, predictions=1e5, per_cpu_second=2, per_order=70)
    plan = dw.plan(forecast, costs, sizes=[size])
    items = plan.cost_items
    assert (plan.best_size, items.owned_examples, items.order_fees) == (size, 320, 70 * (size > 800))
    assert items.cpu == pytest.approx(size / 25)
    assert items.total == pytest.approx(plan.total_cost, rel=1e-14)


@pytest.mark.parametrize("goal", [{"rounds": 1}, {"goal_error": 0.1}], ids=["price", "goal"])
def test_the_schedule_and_its_plan_share_one_search(goal, monkeypatch):
    """A schedule that only looks at the forecast leaves the search to the plan, and costs as much work."""
    forecast, calls = fan(), []
    for method in ("_error", "_quantiles"):
        original = getattr(type(forecast), method)
        monkeypatch.setattr(type(forecast), method, lambda *given, f=original: calls.append(f) or f(*given))

    def calls_of(schedule):
        calls.clear()
        return dw.plan(forecast, PRICES, schedule=schedule, **goal), len(calls)

    plan, searching = calls_of("adaptive")
    told = SimpleNamespace(name="told", next_size=lambda state: state.forecast and plan.owned + plan.buy)
    assert searching == calls_of(told)[1]
