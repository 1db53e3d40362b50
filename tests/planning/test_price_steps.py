from itertools import product

import numpy as np
import pytest

import dataworth as dw
from dataworth.planning.one_order import cheapest, itemise
from dataworth.planning.orderable import (
    cheapest_from,
    cost_of_at_least,
    most_affordable,
    nearest_orderable,
    orderable_totals,
)
from support.curves import falling_curve
from support.price_lists import KINDS, VENDOR, every_total, random_costs, random_limits
from support.twins import shaped

LARGEST = 4000
SEEDS = 40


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

        optimum = cheapest(forecast, costs, limits)
        assert optimum.best_size == sizes[best], seed
        assert optimum.total_cost == pytest.approx(totals[best], rel=1e-12)
        assert optimum.near_best == (sizes[dear[dear < best][-1] + 1], sizes[dear[dear > best][0] - 1]), seed
        items = itemise(forecast, costs, limits.owned, optimum.best_size)
        assert items.new_examples + items.order_fees == bills[best]
        assert items.total == pytest.approx(totals[best], rel=1e-12)


@pytest.mark.parametrize("kind", KINDS)
def test_what_can_be_ordered_agrees_with_brute_force(kind):
    for seed in range(SEEDS):
        rng = np.random.default_rng(seed)
        costs, limits = random_costs(rng, kind, 1500), random_limits(rng, 1500)
        sizes, bills = every_total(costs, limits)
        assert most_affordable(costs, limits) == sizes[-1]
        wanted = limits.owned + rng.integers(0, 1600, 6)
        candidates = orderable_totals(costs, limits, wanted)
        assert list(candidates) == sorted(set(candidates) & set(sizes[1:]))
        for total in map(int, wanted):
            enough = sizes >= total
            expected = sizes[enough][bills[enough].argmin()] if enough.any() else None
            assert cheapest_from(total, costs, limits) == expected
            assert nearest_orderable(total, costs, limits) == (
                total if total in sizes else expected or sizes[-1]
            )
            assert (expected or sizes[-1]) in [limits.owned, *candidates]


def test_an_odd_count_costs_what_the_cheapest_order_that_holds_it_does():
    paid = [cost_of_at_least(count, dw.Costs(**VENDOR)) for count in (0, 1, 4001, 8600, 20_001)]
    assert paid == [0, 1100, 3000, 4500, 7100]


def test_the_candidates_hold_the_break_points():
    limits, wanted = dw.Limits(owned=100), np.array([150, 30_000])
    tiers = dw.Costs(per_example=1, tiers={777: 0.9, 50_000: 0.8}, tiering="all-units", min_charge=300)
    assert {400, 877} <= set(orderable_totals(tiers, limits, wanted))
    assert 50_100 not in orderable_totals(tiers, limits, wanted)
    assert {1100, 2100, 5100, 10_100, 20_100} <= set(orderable_totals(dw.Costs(**VENDOR), limits, wanted))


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
    optimum = cheapest(forecast, costs, dw.Limits(owned=20_000, available=10**14))
    # 0.3 n + 6e14 / sqrt(n) is least at 1e10, which is a whole number of the largest packs away.
    assert optimum.best_size == 10**10
    assert optimum.near_best[0] < 0.9e10 < 1.1e10 < optimum.near_best[1]


@pytest.mark.parametrize(
    "free", [{"packs": {100: 0}}, {"tiers": {1: 0.1, 50: 0}, "tiering": "graduated"}], ids=["packs", "tiers"]
)
def test_free_examples_are_taken_only_while_they_help(free):
    forecast = shaped(lambda n: np.maximum(1 - n / 1010, 0), smooth=True)
    costs = dw.Costs(per_error=1000, predictions=1, **free)
    assert cheapest(forecast, costs, dw.Limits(owned=10, available=10**12)).best_size == 1010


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
