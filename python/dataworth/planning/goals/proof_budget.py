"""Paying for the test that proves a goal, from the same budget as the orders."""

from collections.abc import Callable
from dataclasses import replace

from dataworth.model.costs import rounded
from dataworth.model.notice import Notice
from dataworth.model.plan import Plan
from dataworth.model.wording import bill
from dataworth.planning.problem import ScheduleState


def with_proof_paid(state: ScheduleState, make_plan: Callable[[ScheduleState], Plan]) -> Plan:
    """The plan within what the budget leaves for orders, once the test labels are paid for."""
    plan, budget, reserve = make_plan(state), state.limits.budget, 0.0
    if plan.goal is None or (forecast := plan.forecast) is None or not state.costs.per_test_label:
        return plan
    sizes = None if (listed := state.limits.sizes) is None else listed[listed > 0]
    # A smaller order may need a larger test. The reserve only grows, until nothing is bought.
    while budget is not None and plan.buy and (cost := _proof_cost(plan) or 0) > reserve:
        reserve = cost
        limits = replace(state.limits, sizes=sizes, budget=max(budget - reserve, 0))
        plan = make_plan(replace(state, limits=limits, make_forecast=lambda _: forecast))
    if plan.goal is None:
        return replace(plan, limits=state.limits)
    goal = replace(plan.goal, proof_cost=_proof_cost(plan), proof_reserve=reserve)
    plan = replace(plan, limits=state.limits, goal=goal)
    return replace(plan, warnings=(*plan.warnings, *_shortfall(plan)))


def _proof_cost(plan: Plan) -> float | None:
    proof = plan.goal.proof if plan.goal else None
    return None if proof is None else float(rounded(proof.labels * plan.costs.per_test_label))


def _shortfall(plan: Plan) -> list[Notice]:
    assert plan.goal is not None
    budget, currency = plan.limits.budget, plan.costs.currency
    if plan.goal.proof_cost is None:
        message = (
            "The number of test labels needed cannot be calculated for this loss and goal, so the plan "
            "reserves no money for them. Budget for them separately."
        )
        return [Notice("proof-not-priced", message)]
    if budget is None or (cost := max(plan.goal.proof_cost, plan.goal.proof_reserve)) <= budget:
        return []
    message = (
        f"The labels that would prove the goal cost {bill(cost, currency)}, which is more than the budget of "
        f"{bill(budget, currency)}. Raise the budget, or choose an easier goal or a lower confidence."
    )
    return [Notice("proof-over-budget", message, serious=True)]
