import pickle
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
from matplotlib.figure import Figure

import dataworth as dw
from support.curves import falling_curve
from support.price_lists import KINDS, VENDOR, every_total, random_costs, random_limits
from support.twins import shaped

LARGEST = 4000
SEEDS = 40


def planned(forecast, costs, limits, **options):
    given = {name: getattr(limits, name) for name in ("owned", "available", "sizes", "budget")}
    return dw.plan(forecast, costs, rounds=1, **given, **options)


def asking_for(total):
    return SimpleNamespace(name="fixed", next_size=lambda state: total)


def plan_for_at_least(total, costs, limits):
    """The goal of a forecast without uncertainty, which is first reached at `total`."""
    return planned(shaped(lambda n: 1 / n, smooth=True), costs, limits, goal_error=1 / (total - 0.5))


@pytest.mark.parametrize("kind", KINDS)
def test_the_optimum_and_its_range_agree_with_brute_force(kind):
    for seed in range(SEEDS):
        rng = np.random.default_rng(seed)
        ripple = rng.choice([0, 0.01, 0.2])
        forecast = shaped(
            lambda n, ripple=ripple: 0.1 + (2 + ripple * np.sin(9 * np.log(n))) / np.sqrt(n),
            smooth=bool(rng.integers(2)),
            runtime=dw.RuntimeCurve(kind="power", scale=1e-3, exponent=1.5),
        )
        stake, per_cpu_second = 10 ** rng.uniform(3, 6), rng.choice([0, 2])
        costs = random_costs(
            rng, kind, LARGEST, per_error=stake, predictions=1, per_cpu_second=per_cpu_second
        )
        limits = random_limits(rng, LARGEST)
        sizes, bills = every_total(costs, limits)
        totals = bills + limits.owned * costs.base_price + stake * forecast.error(sizes)
        totals += per_cpu_second * 1e-3 * sizes**1.5
        best = totals.argmin()
        dear = np.r_[-1, np.flatnonzero(totals > totals[best] * 1.01), sizes.size]

        optimum = planned(forecast, costs, limits)
        assert optimum.best_size == sizes[best], seed
        assert optimum.total_cost == pytest.approx(totals[best], rel=1e-12)
        assert optimum.near_best == (sizes[dear[dear < best][-1] + 1], sizes[dear[dear > best][0] - 1]), seed
        items = optimum.cost_items
        assert items.new_examples + items.order_fees == bills[best]
        assert items.total == pytest.approx(totals[best], rel=1e-12)


@pytest.mark.parametrize("kind", KINDS)
def test_what_can_be_ordered_agrees_with_brute_force(kind):
    for seed in range(SEEDS):
        rng = np.random.default_rng(seed)
        costs, limits = random_costs(rng, kind, 1500), random_limits(rng, 1500)
        sizes, bills = every_total(costs, limits)
        assert planned(falling_curve(), costs, limits, schedule="straw-man").buy == sizes[-1] - limits.owned
        for total in map(int, limits.owned + rng.integers(100, 1600, 4)):
            enough = sizes >= total
            expected = sizes[enough & (bills == bills[enough].min())][-1] if enough.any() else None
            assert plan_for_at_least(total, costs, limits).best_size == (expected or limits.owned)
            placed = limits.owned + planned(falling_curve(), costs, limits, schedule=asking_for(total)).buy
            assert placed == (expected or sizes[-1])


def test_an_odd_count_costs_what_the_cheapest_order_that_holds_it_does():
    limits, counts = dw.Limits(owned=800), (0, 1, 4001, 8600, 20_001)
    paid = [plan_for_at_least(800 + each, dw.Costs(**VENDOR), limits).goal.cost_needed for each in counts]
    assert paid == [0, 1100, 3000, 4500, 7100]


def test_the_plot_of_total_cost_shows_the_break_points():
    def plotted(**prices):
        plan = dw.plan(falling_curve(), dw.Costs(per_error=50, predictions=1e5, **prices))
        return set(plan.plot(Figure().add_subplot()).lines[0].get_xdata() - 800)

    assert {300, 777} <= plotted(per_example=1, tiers={777: 0.9}, tiering="all-units", min_charge=300)
    assert {1000, 2000, 5000, 10_000, 20_000} <= plotted(**VENDOR)


@pytest.mark.parametrize("per_error", [0.01, 0.3, 1, 3, 5, 20, 1000])
def test_four_packs_a_fee_and_a_budget_against_every_basket(per_error):
    forecast = dw.forecast(falling_curve(), family="floored-power")
    costs = dw.Costs(per_error=per_error, predictions=100_000, **VENDOR)
    plan = dw.plan(forecast, costs, budget=10_000, rounds=1)

    counts = np.array(list(product(range(17), range(5), range(3), range(2))))
    examples = counts @ list(VENDOR["packs"])
    bills = counts @ list(VENDOR["packs"].values()) + 500 * (examples > 0)
    totals = np.where(bills <= 10_000, bills + costs.stake * forecast.error(800 + examples), np.inf)
    best = totals.argmin()
    assert (plan.buy, plan.order_cost) == (examples[best], bills[best])
    assert plan.total_cost == pytest.approx(totals[best] + 800 * 0.6)
    basket = {size: count for size, count in zip(VENDOR["packs"], counts[best], strict=True) if count}
    assert {item.pack_size: item.quantity for item in costs.order_items(plan.buy)} == basket


@pytest.mark.parametrize("singles", [None, 0.7])
def test_a_vast_optimum_is_found_without_trying_every_order(singles):
    forecast = shaped(lambda n: 2 / np.sqrt(n), smooth=True)
    costs = dw.Costs(per_example=singles, per_error=3e14, predictions=1, **VENDOR)
    optimum = planned(forecast, costs, dw.Limits(owned=20_000, available=10**14))
    # 0.3 n + 6e14 / sqrt(n) is least at 1e10, which is a whole number of the largest packs away.
    assert optimum.best_size == 10**10
    assert optimum.near_best[0] < 0.9e10 < 1.1e10 < optimum.near_best[1]


@pytest.mark.parametrize(
    "free", [{"packs": {100: 0}}, {"tiers": {1: 0.1, 50: 0}, "tiering": "graduated"}], ids=["packs", "tiers"]
)
def test_free_examples_are_taken_only_while_they_help(free):
    forecast = shaped(lambda n: np.maximum(1 - n / 1010, 0), smooth=True)
    costs = dw.Costs(per_error=1000, predictions=1, **free)
    assert planned(forecast, costs, dw.Limits(owned=10, available=10**12)).best_size == 1010


@pytest.mark.parametrize(
    "at_price",
    [
        lambda price: {"per_example": price, "min_order": 20_000},
        lambda price: {"packs": {20_000: 20_000 * price, 30_000: 30_000 * price}},
        lambda price: {"per_example": price, "min_charge": 15_000},
    ],
)
def test_the_break_even_price_is_that_of_orders_on_sale(at_price):
    forecast = dw.forecast(falling_curve(), family="floored-power")

    def plan(price):
        return dw.plan(forecast, dw.Costs(per_error=5, predictions=1e5, **at_price(price)), rounds=1)

    price = plan(1).break_even_price
    assert (plan(0.99 * price).verdict, plan(1.05 * price).verdict) == ("buy", "stop")


def test_an_order_that_costs_just_the_budget_is_affordable():
    curve, costs = falling_curve(), dw.Costs(per_example=0.07, per_error=5, predictions=1e5)
    plan = dw.plan(curve, costs, budget=350, sizes=[curve.owned + 5000])
    assert (plan.buy, plan.order_cost) == (5000, 350)


def test_a_price_list_that_was_used_can_be_pickled():
    costs = dw.Costs(packs={100: 30, 250: 60})
    bill = costs.order_cost(350)
    assert pickle.loads(pickle.dumps(costs)).order_cost(350) == bill == 90
