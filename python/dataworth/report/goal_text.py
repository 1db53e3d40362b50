"""A plan for a goal, in words."""

from dataworth.model.goal_outlook import GoalOutlook
from dataworth.model.plan import Plan
from dataworth.model.wording import chance, counted, loss, money


def goal_headline(plan: Plan, goal: GoalOutlook, unit: str) -> str:
    aim = f"the goal of {_loss(plan, goal.error)} {_metric(plan)}"
    if plan.buy:
        order = f"Buy {counted(plan.buy, f'more {unit}')} for {money(plan.order_cost)}"
        if goal.chance_after_order >= goal.confidence:
            return f"{order}: that reaches {aim} with a chance of {chance(goal.chance_after_order)}."
        if goal.likely_size is None:
            return f"{order}: that gives {aim} a chance of {chance(goal.chance_after_order)}."
        if goal.status == "doubtful":
            return f"{order}, then measure again, to learn whether {aim} can be reached."
        return f"{order}, then measure again: that should be the cheapest way to {aim}."
    stop = f"Buy no more {unit}"
    if goal.status == "met":
        return f"{stop}: your {plan.owned:,} already meet {aim}, with a chance of {chance(goal.chance_now)}."
    if goal.status == "reachable":
        return f"{stop}, says the {plan.schedule} schedule, though {aim} is not yet sure."
    verdict = (
        f"is {'probably ' * (goal.chance > 1 - goal.confidence)}out of reach"
        if goal.status == "out-of-reach"
        else f"can't be reached with {_asked(goal)}"
    )
    return f"{stop}: {aim} {verdict}{_within(plan) if goal.size_needed else ''}."


def goal_case(plan: Plan, goal: GoalOutlook) -> str:
    lines = (_stages(plan, goal), _one_order(plan, goal), _chance(plan, goal), _proof(plan, goal))
    return "\n".join(line for line in lines if line)


def _stages(plan: Plan, goal: GoalOutlook) -> str:
    if goal.likely_size is None or goal.likely_cost is None or goal.likely_orders is None:
        return ""
    return (
        f"This order alone has a chance of {chance(goal.chance_after_order)}. In stages, expect to end near "
        f"{goal.likely_size:,} after {counted(goal.likely_orders, 'orders')}, "
        f"for about {money(goal.likely_cost)}."
    )


def _one_order(plan: Plan, goal: GoalOutlook) -> str:
    if goal.status == "met" or (goal.status == "reachable" and plan.owned + plan.buy == plan.best_size):
        return ""
    if goal.size_needed is None or goal.cost_needed is None:
        return f"No single order, however large, gives {_asked(goal)}."
    return (
        f"For {_asked(goal)}, a single order must bring the total to {goal.size_needed:,}, "
        f"for {money(goal.cost_needed)}."
    )


def _chance(plan: Plan, goal: GoalOutlook) -> str:
    if goal.status == "met":
        return ""
    within = _within(plan) or f" with up to {plan.limits.largest:,}"
    return f"The chance of success{within} is {chance(goal.chance)}."


def _proof(plan: Plan, goal: GoalOutlook) -> str:
    if (proof := goal.proof) is None or goal.status == "out-of-reach":
        return ""
    mark = (
        f"{_loss(plan, proof.pass_mark)} {_metric(plan)}"
        if proof.most_errors is None
        else f"{proof.most_errors:,} wrong"
    )
    return (
        f"To prove the goal met, test on {'' if proof.exact else 'about '}"
        f"{counted(proof.labels, 'fresh labels')} and get at most {mark}. "
        f"A model at {_loss(plan, proof.true_error)} passes {proof.power:.0%} of the time."
    )


def _within(plan: Plan) -> str:
    limits = plan.limits
    if limits.rounds == 0:
        return " with no order left"
    bounds = [] if limits.budget is None else [f"the budget of {money(limits.budget)}"]
    bounds += [] if limits.open_ended else [f"the {limits.largest:,} available"]
    return f" within {' and '.join(bounds)}" if bounds else ""


def _asked(goal: GoalOutlook) -> str:
    return f"{100 * goal.confidence:g}% confidence"


def _metric(plan: Plan) -> str:
    return plan.curve.metric if plan.curve else "error"


def _loss(plan: Plan, value: float) -> str:
    return loss(value, _metric(plan))
