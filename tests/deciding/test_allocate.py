"""`allocate` against brute force, and against an integer program."""

import functools
import pickle

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy.optimize import LinearConstraint, milp
from scipy.sparse import block_diag

import dataworth as dw
from support.curves import PRICES, SIZES, falling_curve
from support.price_lists import KINDS, every_order_cost, random_costs


def random_forecasts(rng, count, family="auto"):
    floor, scale, power = (rng.uniform(*ends, (count, 1)) for ends in ((0.02, 0.3), (0.5, 2), (0.4, 0.7)))
    curves = dw.Curves.from_arrays(
        SIZES, floor + scale * SIZES**-power, eval_rows=2000, fit_seconds=SIZES / 90
    )
    return dw.forecast(curves, family=family)


def every_order(forecast, costs, largest):
    """The cost and the saving of each order on sale."""
    bills, sizes = every_order_cost(costs, largest), 800 + np.arange(largest + 1)
    running = costs.stake * forecast.error(sizes) + costs.per_cpu_second * forecast.cpu_seconds(sizes)
    on_sale = np.isfinite(bills)
    return bills[on_sale], (running[0] - running - bills)[on_sale]


def check_adds_up(found, forecasts, costs):
    plans = [
        dw.plan(forecasts[key], costs[key], sizes=[800 + buy], rounds=1) for key, buy in found.buy.items()
    ]
    assert [each.buy for each in plans] == list(found.buy.values())
    assert found.spent == pytest.approx(sum(each.order_cost for each in plans))
    assert found.saving == pytest.approx(sum(each.saving for each in plans))
    assert found.spent <= found.budget


@pytest.mark.parametrize("seed", range(30))
def test_small_cases_equal_brute_force(seed):
    rng, largest = np.random.default_rng(seed), 120 if seed % 3 else 900
    forecasts = random_forecasts(rng, 3 if seed % 3 else 2, "power" if seed % 2 else "auto")
    costs = {}
    for key in forecasts:
        prices = {"per_error": rng.uniform(0.5, 5), "predictions": 1e5, "per_cpu_second": rng.choice([0, 9])}
        plain = dw.Costs(per_example=rng.integers(1, 80) / 64, per_order=rng.choice([0, 25]), **prices)
        listed = random_costs(rng, KINDS[seed % 5], 1000, **prices)
        costs[key] = plain if rng.random() < 0.3 else listed
    menus = [every_order(forecasts[key], costs[key], largest) for key in forecasts]
    spends, savings = (functools.reduce(np.add.outer, each) for each in zip(*menus, strict=True))
    for budget in (0, *rng.integers(0, spends.max() + 1, 2), spends.max()):
        found = dw.allocate(forecasts, costs, budget=budget, available=800 + largest)
        assert found.saving == pytest.approx(savings[spends <= budget].max(), abs=1e-7)
        assert (found.gap, found.bound) == (0, found.saving)
        check_adds_up(found, forecasts, costs)


def test_many_projects_equal_an_integer_program():
    rng = np.random.default_rng(0)
    forecasts = random_forecasts(rng, 30)
    packs = dw.Costs(packs={100: 60, 500: 250}, per_order=90, min_order=200, per_error=1, predictions=1e5)
    costs = {key: packs.replace(per_error=rng.uniform(0.3, 3)) for key in forecasts}
    spends, savings = zip(*(every_order(forecasts[key], costs[key], 2000) for key in forecasts), strict=True)
    one_each = LinearConstraint(block_diag([np.ones((1, each.size)) for each in spends]), 1, 1)
    within = LinearConstraint(np.concatenate(spends), ub=7777)
    best = milp(
        -np.concatenate(savings), constraints=[one_each, within], integrality=1, options={"mip_rel_gap": 0}
    )
    found = dw.allocate(forecasts, costs, budget=7777, available=2800)
    assert found.saving - 1e-6 <= -best.fun <= found.bound + 1e-6
    assert found.gap <= 1e-4
    check_adds_up(found, forecasts, costs)


@pytest.mark.parametrize("fee", [0, 40_000])
def test_the_bound_holds_where_orders_are_too_many_to_list(fee):
    forecasts = random_forecasts(np.random.default_rng(1), 2, "power")
    costs, budget = dw.Costs(per_example=1 / 32, per_error=900, predictions=1e5, per_order=fee), 150_000
    found = dw.allocate(forecasts, costs, budget=budget, available=10**9)
    assert found.wanted > 2 * budget  # So the best sharing spends it all.

    def saving(key, buy):
        forecast = forecasts[key]
        return costs.stake * (forecast.error(800) - forecast.error(800 + buy)) - costs.order_cost(buy)

    first = np.arange(1, both := 32 * (budget - 2 * fee))
    best = (saving(0, first) + saving(1, both - first)).max()
    assert best * (1 - 1e-7) <= found.saving <= best * (1 + 1e-12)
    assert best <= found.bound * (1 + 1e-12)
    assert found.gap < 1e-5


@pytest.mark.parametrize("alike", [False, True])
def test_a_budget_for_a_few_fees_among_hundreds_of_projects(alike):
    forecasts = random_forecasts(np.random.default_rng(2), 300)
    forecasts = dict.fromkeys(forecasts, forecasts[0]) if alike else forecasts
    costs, budget = dw.Costs(per_example=1, per_order=200, per_error=30, predictions=1e5), 1200
    best = np.zeros(budget + 1)  # By what is spent at most, over the projects so far.
    for forecast in list(forecasts.values())[: 6 if alike else None]:
        bills, savings = every_order(forecast, costs, budget - 200)
        earlier = sliding_window_view(np.append(np.full(budget, -np.inf), best), budget + 1)[:, ::-1]
        best = np.maximum(best, (earlier[:, int(bills[1]) :] + savings[1:]).max(axis=1))
    found = dw.allocate(forecasts, costs, budget=budget)
    assert found.saving - 1e-6 <= best[-1] <= found.bound + 1e-6
    assert found.gap <= 5e-4


@pytest.fixture(scope="module")
def shared():
    curves = {"spam": falling_curve(), "short": falling_curve([50, 100]), "fraud": falling_curve(owned=3000)}
    return dw.allocate(curves, PRICES, budget=1500)


def test_a_bad_curve_gets_nothing_and_says_why(shared):
    assert shared.buy["short"] == 0
    assert "at least three" in shared.problems["short"]
    assert (shared.confident, shared.spent) == (False, 1500)
    assert "left out" in str(shared)


@pytest.mark.parametrize(
    ("curve", "code"),
    [
        (dw.Curve(SIZES, np.full(9, 0.3), eval_rows=2000), "flat"),
        (falling_curve(eval_rows=2000, owned=10**6), "far-extrapolation"),
    ],
)
def test_a_serious_warning_says_why_an_allocation_is_not_confident(curve, code):
    found = dw.allocate({"spam": curve}, PRICES, budget=1000)
    assert not found.confident
    assert [each.code for each in found.warnings if each.serious][:1] == [code]


def test_each_order_is_the_plan_for_its_share(shared):
    for row in shared.to_frame().drop_nulls("saving").iter_rows(named=True):
        plan = shared.plan_of(row["curve"])
        assert (row["buy"], row["confident"]) == (plan.buy, plan.confident)
        assert (row["saving"], row["loss_chance"]) == pytest.approx((plan.saving, plan.loss_chance))


def test_other_budgets_save_what_allocating_them_would(shared):
    curves = {"spam": falling_curve(), "fraud": falling_curve(owned=3000)}
    budgets = [0, 400, 1510, 5000, 1e6]
    savings = [dw.allocate(curves, PRICES, budget=each).saving for each in budgets]
    assert shared.saving_at(budgets) == pytest.approx(savings, rel=2e-3)
    assert shared.marginal_saving == pytest.approx((savings[2] - shared.saving) / 10, rel=0.02)
    x, y = shared.plot().lines[0].get_data()
    assert np.interp(1500, x, y) == pytest.approx(shared.saving)


def test_a_result_can_be_pickled(shared):
    assert pickle.loads(pickle.dumps(shared)).to_dict() == shared.to_dict()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"curves": falling_curve()}, "a dict with a curve for each"),
        ({"curves": {}}, "a dict with a curve for each"),
        ({"costs": {"other": PRICES}}, "no entry for the curve 'spam'"),
        ({"costs": dw.Costs(per_example=1)}, "per_error and predictions"),
        ({"costs": 5}, "Expected Costs"),
        ({"budget": -1}, "budget is -1"),
    ],
)
def test_refusals(change, words):
    with pytest.raises(dw.InputError, match=words):
        dw.allocate(**{"curves": {"spam": falling_curve()}, "costs": PRICES, "budget": 9} | change)
