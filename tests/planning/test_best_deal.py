"""No schedule places an order when a larger allowed one costs no more."""

from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest

import dataworth as dw
from support.curves import falling_curve
from support.price_lists import KINDS, every_total, random_costs, random_limits

LARGEST = 1500
FORECAST = dw.forecast(falling_curve([12, 25, 50, 100], eval_rows=2000))
SOME_MORE = SimpleNamespace(name="some-more", next_size=lambda state: state.owned + 137)
SCHEDULES = ["adaptive", "uniform", "geometric", "projective", "straw-man", SOME_MORE]


def assert_is_a_best_deal(total, costs, limits):
    totals, bills = every_total(costs, limits)
    assert (bills[totals > total] > bills[totals == total].item()).all(), (total, costs, limits)


def random_terms(kind, seeds):
    for seed in range(seeds):
        rng = np.random.default_rng(seed)
        costs = random_costs(rng, kind, LARGEST, per_error=10 ** rng.uniform(3.5, 5), predictions=1)
        yield rng, costs, random_limits(rng, LARGEST)


@pytest.mark.parametrize("kind", KINDS)
def test_plans_and_goal_plans(kind):
    placed = 0
    for rng, costs, limits in random_terms(kind, 8):
        given = {name: getattr(limits, name) for name in ("owned", "available", "sizes", "budget")}
        for schedule in SCHEDULES:
            for goal in (None, 0.9 * FORECAST.error(limits.owned)):
                rounds = [None, 1, 2][rng.integers(3)]
                plan = dw.plan(FORECAST, costs, schedule=schedule, goal_error=goal, rounds=rounds, **given)
                if plan.buy:
                    placed += 1
                    assert_is_a_best_deal(limits.owned + plan.buy, costs, limits)
    assert placed > 30


@pytest.mark.parametrize("kind", KINDS)
def test_every_order_of_a_replayed_campaign(kind):
    sizes, placed = np.arange(50, LARGEST + 1, 50), 0
    for rng, costs, limits in random_terms(kind, 5):
        curve = dw.Curve(sizes, 0.1 + 2 / np.sqrt(sizes) + rng.normal(0, 0.01, sizes.size), eval_rows=2000)
        for schedule in [*SCHEDULES, "optimal"]:
            replay = dw.replay(curve, costs, schedule=schedule, owned=150, budget=limits.budget)
            assert schedule != "optimal" or replay.excess == 0
            for before, after in pairwise(replay.steps):
                left = None if limits.budget is None else limits.budget - before.spent
                placed += 1
                assert_is_a_best_deal(
                    after.size,
                    costs,
                    dw.Limits(owned=before.size, available=LARGEST, sizes=sizes, budget=left),
                )
    assert placed


def test_a_campaign_takes_the_tier_that_makes_more_cost_less():
    curve = dw.Curve([125, 250, 500, 1000], [0.30, 0.25, 0.21, 0.18])
    tiers = {"tiers": {1: 1.0, 2000: 0.8, 5000: 0.6}, "tiering": "all-units", "min_order": 500}
    costs = dw.Costs(per_error=10, predictions=200_000, per_order=250, **tiers)
    order = dw.Campaign(costs, curve, budget=12_000).ask()
    assert (order.size, order.cost) == (5000, 3250)


@pytest.mark.parametrize(
    ("prices", "limits", "buy"),
    [({}, {"available": 5000}, 4200), ({}, {}, 137), ({"per_cpu_second": 1}, {"available": 5000}, 137)],
)
def test_free_examples_are_all_taken_only_if_they_end_and_training_is_free(prices, limits, buy):
    costs = dw.Costs(per_example=0, per_error=1, predictions=1, **prices)
    assert dw.plan(falling_curve(), costs, schedule=SOME_MORE, **limits).buy == buy
