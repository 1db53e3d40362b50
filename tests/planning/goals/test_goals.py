import json
import pickle
from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize

import dataworth as dw
from dataworth.planning.goals.stages import Ladder, Stages
from support.commands import refusal, run, run_json
from support.curves import falling_curve
from support.goals import OWNED, fan
from support.price_lists import KINDS, VENDOR, every_total, random_costs
from support.slow.stages import cost_after
from support.wording import is_rounded_from

COSTS = dw.Costs(per_example=0.4)


def plan_for(forecast=None, costs=COSTS, *, goal_error=0.07, **options):
    return dw.plan(forecast or fan(), costs, goal_error=goal_error, **options)


@pytest.mark.parametrize("confidence", [0.5, 0.9, 0.977])
def test_one_order_goes_the_whole_way(confidence):
    forecast = fan()
    plan = plan_for(forecast, rounds=1, confidence=confidence)
    needed = optimize.brentq(lambda n: forecast.true_chance(0.07, n) - confidence, OWNED, 1e6)
    assert OWNED + plan.buy == plan.best_size == forecast.size_for(0.07, confidence=confidence)
    assert plan.best_size == pytest.approx(needed, rel=0.01)
    assert (plan.goal.status, plan.confident, plan.saving) == ("reachable", True, None)
    assert plan.total_cost == pytest.approx(0.4 * plan.best_size)
    assert plan.near_best == (plan.best_size, int(1.01 * plan.best_size))


def test_stages_start_short_of_the_median_need_and_end_well_below_one_order():
    plan = plan_for()
    median_need = OWNED * (0.16 / 0.07) ** 2
    assert 2 * OWNED < OWNED + plan.buy < median_need < plan.goal.likely_size < 0.7 * plan.best_size
    assert plan.goal.likely_cost == pytest.approx(0.4 * (plan.goal.likely_size - OWNED))
    assert "Then measure again" in str(plan)


def test_a_dearer_order_means_a_larger_first_one_and_at_last_the_only_one():
    orders = [plan_for(costs=COSTS.replace(per_order=fee)).buy for fee in (0, 1000, 20_000)]
    assert orders[0] < orders[1] < orders[2] == plan_for(rounds=1).buy


def test_a_long_shot_is_given_up_without_confidence():
    plan = plan_for(budget=1100)
    assert 0.1 < fan().true_chance(0.07, OWNED + 2750) < 0.25
    assert (plan.goal.status, plan.buy, plan.confident) == ("out-of-reach", 0, False)
    assert "probably out of reach" in str(plan)
    assert plan_for(budget=1100, confidence=0.1).buy > 0


def test_a_forecast_in_doubt_is_tested_before_a_large_order():
    sure = fan(doubt=0)
    doubted = replace(sure, warnings=(dw.Notice("poor-fit", "It misses.", serious=True),))
    assert OWNED < OWNED + plan_for(doubted).buy <= 4 * OWNED < OWNED + plan_for(sure).buy
    assert plan_for(doubted, COSTS.replace(per_order=9000)).buy == plan_for(sure).buy


def test_a_flat_pilot_never_rules_a_goal_out_with_confidence():
    flat = dw.Curve([100, 200, 400, 800], [0.3] * 4, eval_rows=2000)
    assert not plan_for(flat, goal_error=0.01).confident
    assert plan_for(flat, goal_error=0.4).confident


@pytest.mark.parametrize("limits", [{"available": 10**8}, {"owned": 100_000}], ids=str)
def test_a_goal_is_sought_as_far_as_the_limits_allow(limits):
    forecast = fan(doubt=0.01)
    plan = plan_for(forecast, goal_error=0.003, rounds=1, **limits)
    needed = optimize.brentq(lambda n: forecast.true_chance(0.003, n) - 0.9, OWNED, 1e8)
    assert plan.goal.status == "reachable"
    assert plan.owned + plan.buy == plan.goal.size_needed == pytest.approx(needed, rel=0.01)
    assert plan_for(forecast, goal_error=0.003, schedule="projective", **limits).buy == plan.buy


def test_a_goal_that_only_a_smaller_size_is_sure_to_meet_has_no_size_needed():
    forecast = dw.forecast(dw.Curve([100, 200, 400, 800], [0.3] * 4, eval_rows=20_000, owned=1000))
    goal_error = 0.9999 * forecast.quantile(1000, 0.9)
    assert forecast.size_for(goal_error) < 1000
    plan = plan_for(forecast, goal_error=goal_error)
    assert (plan.goal.status, plan.goal.size_needed, plan.goal.cost_needed) == ("doubtful", None, None)
    assert "is just below the 90% that you asked for" in plan.warnings[1].message


def test_a_sure_forecast_is_not_staged():
    assert plan_for(fan(doubt=0)).buy == plan_for(fan(doubt=0), rounds=1).buy


@pytest.mark.parametrize("rounds", [1, 2, 3, None])
def test_with_exact_measurements_the_stages_cost_what_a_plain_recursion_finds(rounds):
    """Three kinds of future, alike at the first size. From the second on, a measurement tells them apart."""
    sizes, fee = np.array([100, 150, 200, 400, 800]), 30
    kinds = {200: [3, 2, 0.5, 0.4, 0.3], 400: [3, 3, 2, 0.5, 0.4], 800: [3, 4, 3, 2, 0.5]}
    needs = np.repeat(list(kinds), [128, 85, 43])
    bills = np.where(sizes > sizes[:, None], sizes - sizes[:, None] + fee, np.inf)
    np.fill_diagonal(bills, 0)
    futures = np.array([kinds[need] for need in needs]) + np.linspace(0, 0.01, 256)[:, None]
    ladder = Ladder(
        goal=dw.Goal(error=1, confidence=0.9),
        sizes=sizes,
        futures=futures,
        possible=np.ones(256),
        noise=np.array([1e3, 1e-6, 1e-6, 1e-6, 1e-6]),
        bills=bills,
        overhead=np.zeros(5),
    )
    informed = [np.where(needs > size, needs - size + fee, 0).mean() for size in sizes]
    blind = 700 + fee
    expected = [blind if rounds == 1 else min(blind, *(bills[0, 1:] + informed[1:])), *informed[1:]]
    assert Stages(ladder, rounds).cost_after() == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("rounds", [1, 2, 3, None])
@pytest.mark.parametrize(("goal", "budget"), [(0.09, np.inf), (0.06, 9000), (0.04, np.inf)])
def test_with_noisy_measurements_the_stages_agree_with_their_slow_twin(rounds, goal, budget):
    sizes = np.geomspace(1000, 30_000, 20).round().astype(int)
    futures, bills = fan(doubt=0.25).futures(sizes), sizes - sizes[:, None] + 30.0
    bills[(sizes < sizes[:, None]) | (bills[0, :, None] + bills > budget)] = np.inf
    np.fill_diagonal(bills, 0)
    ladder = Ladder(
        goal=dw.Goal(error=goal, confidence=0.9),
        sizes=sizes,
        futures=futures,
        possible=1.0 * (futures.min(axis=1) <= goal),
        noise=0.25 / np.sqrt(sizes),
        bills=bills,
        overhead=0.2 * sizes,
    )
    assert Stages(ladder, rounds).cost_after() == pytest.approx(
        cost_after(ladder, rounds), rel=1e-6, abs=1e-3
    )


def test_success_and_giving_up_have_their_own_chances_and_costs():
    """Three futures in four reach the goal at 400, and the rest never. A measurement at 200 tells which."""
    sizes, reaches = np.array([100, 200, 400]), np.arange(256) < 192
    bills = np.where(sizes > sizes[:, None], sizes - sizes[:, None] + 30.0, np.inf)
    np.fill_diagonal(bills, 0)
    futures = np.where(reaches[:, None], [3, 1.2, 0.5], [3, 3, 3]) + np.linspace(0, 0.01, 256)[:, None]
    ladder = Ladder(
        goal=dw.Goal(error=1, confidence=0.9),
        sizes=sizes,
        futures=futures,
        possible=reaches.astype(float),
        noise=np.array([1e3, 0.01, 0.01]),
        bills=bills,
        overhead=np.zeros(3),
    )
    ending = Stages(ladder, None).ending(1)
    assert ending.success_chance == pytest.approx(0.75, abs=0.01)
    assert (ending.success_cost, ending.give_up_cost) == (130 + 230, 130)


def test_a_plan_in_stages_states_both_endings_and_a_single_order_neither():
    plan = plan_for(fan(doubt=0.3), budget=5000)
    goal = plan.goal
    assert goal.chance_after_order < goal.success_chance <= fan(doubt=0.3).true_chance(0.07, 13_500) + 0.02
    assert goal.give_up_chance == pytest.approx(1 - goal.success_chance)
    assert plan.order_cost <= min(goal.success_cost, goal.give_up_cost) <= goal.likely_cost
    assert goal.likely_cost <= max(goal.success_cost, goal.give_up_cost) <= 5000
    for words, likelihood, cost in [
        ("chance of reaching the goal", goal.success_chance, goal.success_cost),
        ("giving up without reaching it", goal.give_up_chance, goal.give_up_cost),
    ]:
        spent = str(plan).partition(f"{words} is {likelihood:.0%}. You would then spend about")[2]
        assert is_rounded_from(spent, cost)
    single = plan_for(rounds=1).goal
    assert [single.success_chance, single.success_cost, single.give_up_chance, single.give_up_cost] == [
        None
    ] * 4


@pytest.mark.parametrize("doubt", [0.3, 0.4, 0.5])
def test_a_doubtful_goal_is_tested_before_a_large_order(doubt):
    plan = plan_for(fan(doubt=doubt), available=20_000)
    assert (plan.goal.status, plan.best_size > 4 * OWNED) == ("doubtful", True)
    assert 0 < plan.buy <= 3 * OWNED


def test_a_goal_on_the_edge_of_being_given_up_is_a_close_call():
    edge = optimize.brentq(lambda n: fan().true_chance(0.07, n) - 0.25, OWNED, 1e5)
    plans = [plan_for(available=int(edge * factor)) for factor in (0.99, 1.01, 1.5)]
    assert [plan.verdict for plan in plans] == ["stop", "buy", "buy"]
    assert ["close-call" in [each.code for each in plan.warnings] for plan in plans] == [True, True, False]


@pytest.mark.parametrize("kind", KINDS)
def test_price_lists_and_limits_against_brute_force(kind):
    forecast = fan()
    needed = forecast.size_for(0.11)
    for seed in range(6):
        rng = np.random.default_rng(seed)
        costs, budget = random_costs(rng, kind, 4000), [None, 1200, 2500][seed % 3]
        limits = {
            "available": 5000,
            "budget": budget,
            "sizes": rng.integers(1, 5000, 500) if seed > 3 else None,
        }
        sizes, bills = every_total(costs, dw.Limits(owned=OWNED, **limits))
        single, staged = (plan_for(forecast, costs, goal_error=0.11, rounds=n, **limits) for n in (1, None))
        assert single.goal.chance == pytest.approx(forecast.true_chance(0.11, sizes[-1]), abs=0.01)
        assert staged.order_cost == bills[list(sizes).index(OWNED + staged.buy)]
        assert (single.goal.status == "reachable") == (sizes[-1] >= needed)
        if sizes[-1] >= needed:
            assert (
                OWNED + single.buy == sizes[(sizes >= needed) & (bills == bills[sizes >= needed].min())][-1]
            )
            left = limits | {"budget": budget and budget - staged.order_cost}
            assert every_total(costs, dw.Limits(owned=OWNED + staged.buy, **left))[0][-1] >= needed


def test_the_four_packs_are_staged_within_their_budget():
    plan = plan_for(costs=dw.Costs(**VENDOR), budget=10_000)
    assert (plan.buy, plan.order_cost, plan.best_size) == (5000, 3000, 12_000)
    assert plan.goal.chance == pytest.approx(fan().true_chance(0.07, 27_000), abs=0.002)


@pytest.mark.parametrize(
    ("options", "status", "buys", "words"),
    [
        ({"goal_error": 0.2}, "met", False, "is already met"),
        ({"forecast": fan(floor=0.12)}, "out-of-reach", False, "is out of reach."),
        ({"goal_error": 0}, "out-of-reach", False, "is out of reach."),
        ({"budget": 300}, "out-of-reach", False, "out of reach within the budget of 300"),
        ({"available": 1500}, "out-of-reach", False, "within the 1,500 examples available"),
        ({"rounds": 0}, "out-of-reach", False, "no order left"),
        ({"budget": 1300}, "doubtful", True, "to learn whether"),
        ({"budget": 1300, "rounds": 1}, "doubtful", False, "cannot be reached with 90% confidence"),
        ({"budget": 2200, "rounds": 1}, "doubtful", True, "error is 68%"),
        ({"forecast": fan(doubt=0.5)}, "doubtful", True, "No single order"),
        ({"forecast": fan(doubt=0.5), "rounds": 1}, "doubtful", False, "No single order"),
        ({"forecast": fan(doubt=0.5), "rounds": 1, "budget": 1e9}, "doubtful", False, "No single order"),
        ({"forecast": fan(doubt=0.5), "rounds": 1, "available": 10**6}, "doubtful", True, "error is 67%"),
        ({"owned": 0, "sizes": [20_000]}, "reachable", True, "Buy 20,000"),
    ],
)
def test_each_outcome_is_named_and_only_doubt_lacks_confidence(options, status, buys, words):
    plan = plan_for(**options)
    assert (plan.goal.status, plan.buy > 0, plan.confident) == (status, buys, status != "doubtful")
    assert words in str(plan)
    assert plan.order_cost <= options.get("budget", np.inf)
    assert json.loads(json.dumps(plan.to_dict(), allow_nan=False))["goal"]["status"] == status
    assert pickle.loads(pickle.dumps(plan)) == plan


@pytest.mark.parametrize("factor", [1e-6, 3, 1e9])
def test_the_unit_of_money_changes_no_size(factor):
    costs = dw.Costs(per_example=0.4 * factor, per_order=100 * factor)
    assert (
        plan_for(costs=costs, budget=5000 * factor).buy
        == plan_for(costs=COSTS.replace(per_order=100), budget=5000).buy
    )


def test_an_error_price_values_the_plan_but_the_goal_sets_it():
    plan = plan_for(costs=COSTS.replace(per_error=5, predictions=1e6))
    assert plan.buy == plan_for().buy
    assert plan.saving == pytest.approx(5e6 * (0.16 - plan.expected_error) - 0.4 * (plan.best_size - OWNED))
    assert ([each.code for each in plan.warnings], plan.confident) == (["price-beyond-goal"], True)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"goal_error": 7}, "0.07 for 7%"),
        ({"goal_error": 7, "schedule": "geometric"}, "0.07 for 7%"),
        ({"goal_error": -1}, "goal_error"),
        ({"confidence": 90}, "0.9 for 90%"),
        ({"goal_error": None}, "per_error and predictions"),
    ],
)
def test_a_bad_goal_is_refused(options, cause):
    with pytest.raises(dw.InputError, match=cause):
        plan_for(**options)


def test_a_goal_on_the_command_line(tmp_path):
    falling_curve(eval_rows=2000).save(tmp_path / "curve.csv")
    command = ["plan", "--curve", tmp_path / "curve.csv", "--example-cost", 0.4]
    plan = dw.plan(dw.read_curve(tmp_path / "curve.csv"), COSTS, goal_error=0.15, confidence=0.8)
    printed = run_json(*command, "--goal-error", "15%", "--confidence", 0.8)
    assert printed == json.loads(json.dumps(plan.to_dict()))
    assert "To prove that the goal is met" in run(*command, "--goal-error", 0.15).stdout
    assert "or plan for a --goal-error" in refusal(*command)
    assert "Add --goal-error" in refusal(*command, "--error-cost", 1, "--predictions", 1, "--confidence", 0.8)
    assert "as in 0.07 or 7%" in refusal(*command, "--goal-error", "low")


def test_following_the_plan_reaches_the_goal_for_less_than_one_order():
    def measured(owned):
        sizes = owned // 2 ** np.arange(6)
        # With many more scoring rows, so smooth a curve would leave nothing for an order to reveal.
        return dw.Curve(sizes, 5 / np.sqrt(sizes), eval_rows=3000)

    owned, costs = OWNED, dw.Costs(packs={100: 50, 1000: 400}, per_order=30)
    single = dw.plan(measured(owned), costs, goal_error=0.09, confidence=0.9, rounds=1)
    plans = []
    while (plan := dw.plan(measured(owned), costs, goal_error=0.09, confidence=0.9)).buy and len(plans) < 6:
        plans.append(plan)
        owned += plan.buy
    assert (plan.goal.status, 5 / np.sqrt(owned) <= 0.09) == ("met", True)
    assert sum(each.order_cost for each in plans) < single.order_cost


def test_a_top_up_is_large_enough_to_measure():
    def curve(total):
        return falling_curve([total // 8, total // 4, total // 2, total], eval_rows=5000)

    campaign = dw.Campaign(COSTS, curve(500), goal_error=0.15, available=1000, schedule="straw-man")
    campaign.ask()
    campaign.tell(curve(1000))
    forecast = dw.forecast(campaign.status().curve)
    goal = forecast.quantile(1050, 0.9)
    campaign.change(available=None, goal_error=goal, schedule="adaptive")
    assert dw.plan(forecast, COSTS, goal_error=goal).buy in (50, 51)
    assert campaign.plan().buy == 200


@pytest.mark.parametrize("budget", [1_200, 1_500, 1_800])
def test_the_stages_pay_all_their_fees_from_the_budget(budget):
    curve = dw.Curve([125, 250, 500, 1000], [0.30, 0.25, 0.21, 0.18], eval_rows=2000)
    plan = dw.plan(curve, dw.Costs(per_example=0.4, per_order=100), goal_error=0.135, budget=budget)
    for cost in (plan.goal.success_cost, plan.goal.give_up_cost, plan.goal.likely_cost):
        assert plan.order_cost <= cost <= budget
