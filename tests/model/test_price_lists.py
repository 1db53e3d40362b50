import dataclasses
import json
import pickle

import numpy as np
import pytest

import dataworth as dw
from support.curves import falling_curve
from support.price_lists import KINDS, VENDOR, every_order_cost, random_costs

TIERS = {1: 0.5, 1000: 0.4, 5000: 0.25}


@pytest.mark.parametrize("kind", KINDS)
def test_order_costs_and_items_agree_with_plain_loops(kind):
    for seed in range(25):
        rng = np.random.default_rng(seed)
        costs = random_costs(rng, kind, 1200)
        expected = every_order_cost(costs, 6000)
        assert costs.order_cost(np.arange(6001)).tolist() == expected.tolist()
        for count in rng.choice(np.flatnonzero(np.isfinite(expected))[1:], 5):
            items = costs.order_items(count)
            assert sum(item.quantity * item.pack_size for item in items) == count
            billed = sum(item.quantity * item.price for item in items)
            assert max(billed, costs.min_charge) + costs.per_order == expected[count]


def test_a_tier_starts_at_its_own_count():
    orders = [999, 1000, 6000]
    assert dw.Costs(tiers=TIERS, tiering="all-units").order_cost(orders).tolist() == [499.5, 400, 1500]
    assert dw.Costs(tiers=TIERS, tiering="graduated").order_cost(orders).tolist() == [499.5, 499.9, 2349.75]


def test_packs_repeat_and_leave_gaps():
    costs = dw.Costs(**VENDOR)
    assert costs.order_cost([0, 1500, 9000, 47_000, 10**12]).tolist() == [0, np.inf, 5400, 16_200, 3e11 + 500]
    with pytest.raises(dw.InputError, match="exactly 1,500"):
        costs.order_items(1500)


@pytest.mark.parametrize(("price", "budget"), [(0.1, 0.3), (199.99, 599.97), (1100.1, 3300.3)])
def test_a_budget_that_fits_to_the_cent_is_enough(price, budget):
    plan = dw.plan(falling_curve(), dw.Costs(packs={10: price}), budget=budget, schedule="straw-man")
    assert plan.buy == 30


@pytest.mark.parametrize("kind", KINDS)
def test_prices_survive_json_pickle_and_repr(kind):
    costs = random_costs(np.random.default_rng(1), kind, 1000, per_error=0.1 + 0.2, predictions=7)
    assert dw.Costs.from_dict(json.loads(json.dumps(costs.to_dict()))) == costs
    assert pickle.loads(pickle.dumps(costs)) == costs
    assert eval(repr(costs), {"Costs": dw.Costs}) == costs
    assert hash(costs.replace(per_order=3)) == hash(dataclasses.replace(costs, per_order=3))


@pytest.mark.parametrize(
    ("prices", "cause"),
    [
        ({}, "no price"),
        ({"tiers": TIERS}, "no tiering.*graduated.*all-units"),
        ({"tiers": TIERS, "tiering": "bulk"}, "'bulk'"),
        ({"per_example": 1, "tiering": "graduated"}, "no tiers"),
        ({"tiers": {500: 1}, "tiering": "graduated"}, "smaller orders have no price"),
        ({"tiers": TIERS, "tiering": "graduated", "per_example": 0.6}, "two prices"),
        ({"tiers": TIERS, "tiering": "graduated", "packs": {5: 1}}, "cannot be combined"),
        ({"tiers": {0: 1, 1: 2}, "tiering": "graduated"}, "Two tiers"),
        ({"packs": [1000, 600]}, "must pair"),
        ({"packs": {0: 5}}, "pack's size is 0"),
        ({"packs": {10.5: 5}}, "whole number"),
        ({"packs": {1000: -5}}, "pack at 1,000 is -5"),
        ({"packs": {9_999_991: 5, 10_000_019: 5}}, "Round their sizes"),
        ({"per_example": 1, "min_order": 2.5}, "min_order"),
        ({"per_exampel": 1}, "Did you mean 'per_example'"),
    ],
)
def test_a_bad_price_list_is_refused_with_its_cause(prices, cause):
    with pytest.raises(dw.InputError, match=cause):
        dw.Costs.from_dict(prices)
