"""Test labels that are paid for from the budget."""

import pytest

import dataworth as dw
from support.curves import falling_curve
from support.goals import fan

COSTS = dw.Costs(per_example=0.4, per_test_label=2, currency="$")


def plan_within(budget, costs=COSTS, **options):
    return dw.plan(fan(doubt=0.03), costs, goal_error=0.07, budget=budget, **{"rounds": 1} | options)


def codes(plan):
    return [each.code for each in plan.warnings]


def test_without_a_budget_the_labels_are_priced_and_the_order_is_the_same():
    plan, unpriced = plan_within(None), plan_within(None, COSTS.replace(per_test_label=0))
    assert (plan.buy, unpriced.goal.proof_cost) == (unpriced.buy, None)
    assert (plan.goal.proof_cost, plan.goal.proof_reserve) == (2 * plan.goal.proof.labels, 0)
    assert f"The labels cost ${2 * plan.goal.proof.labels:,}." in str(plan)


@pytest.mark.parametrize("options", [{}, {"rounds": None}, {"sizes": [2000, 4000, 7000, 9000]}], ids=str)
def test_the_order_and_the_test_together_keep_to_the_budget(options):
    free = plan_within(None)
    enough = free.order_cost + free.goal.proof_cost
    plans = [plan_within(share * enough, **options) for share in (0.3, 0.8, 0.97, 1.001, 3)]
    for plan in (each for each in plans if each.buy):
        assert plan.order_cost + plan.goal.proof_cost <= plan.limits.budget
    assert not plans[0].buy
    assert plans[-1].buy


def test_the_test_can_put_a_goal_out_of_reach():
    budget = plan_within(None).order_cost + 1
    assert plan_within(budget, COSTS.replace(per_test_label=0)).goal.status == "reachable"
    plan = plan_within(budget)
    assert (plan.buy, plan.limits.budget, plan.confident) == (0, budget, False)
    assert "proof-over-budget" in codes(plan)
    assert "for test labels" in str(plan).splitlines()[0]


def test_a_loss_with_no_test_says_that_nothing_is_kept_for_one():
    plan = dw.plan(falling_curve(metric="mse"), COSTS, goal_error=0.16, budget=5000, rounds=1)
    assert (plan.goal.proof_reserve, "proof-not-priced" in codes(plan)) == (0, True)
