"""A plan in words: the order, the reasons for it, and the itemised cost."""

import math
from dataclasses import replace

from dataworth.model.costs import Costs
from dataworth.model.plan import GoalOutlook, Plan
from dataworth.model.price_list import OrderItem
from dataworth.model.wording import chance, counted, loss, money
from dataworth.planning.orderable import most_affordable
from dataworth.report.text.summary import Summary


def order_text(costs: Costs, examples: int) -> str:
    """Empty where there is no price list to choose from."""
    if not (costs.stepped and examples):
        return ""
    items = costs.order_items(examples)
    parts = [_item_text(item) for item in items]
    billed = math.fsum(item.quantity * item.price for item in items)
    if billed < costs.min_charge and not math.isclose(billed, costs.min_charge):
        parts.append(f"{money(costs.min_charge - billed)} up to the minimum charge")
    if costs.per_order:
        parts.append(f"the fee of {money(costs.per_order)}")
    listed = parts[0] if len(parts) == 1 else f"{', '.join(parts[:-1])} and {parts[-1]}"
    return f"The order: {listed}."


def _item_text(item: OrderItem) -> str:
    what = (
        f"{item.quantity:,}"
        if item.pack_size == 1
        else f"{counted(item.quantity, 'packs')} of {item.pack_size:,}"
    )
    return f"{what} at {money(item.price)}{' each' if item.quantity > 1 else ''}"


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


def plan_summary(plan: Plan) -> Summary:
    said, case = [headline(plan), order_text(plan.costs, plan.buy)], case_text(plan).splitlines()
    return Summary(said, cost_rows(plan), labelled=True, notes=case, warnings=plan.warnings)


def advice_text(plan: Plan) -> str:
    """The plan without its warnings."""
    return replace(plan_summary(plan), warnings=()).text()


def headline(plan: Plan) -> str:
    """The verdict, for a budget holder."""
    unit = unit_of(plan)
    doubt = "" if plan.confident else " This is uncertain: read the warnings first."
    if plan.goal:
        return goal_headline(plan, plan.goal, unit) + doubt
    order = f"Buy {counted(plan.buy, f'more {unit}')} for {money(plan.order_cost)}"
    if plan.saving is None:
        return f"{order if plan.buy else f'Buy no more {unit}'}, says the {plan.schedule} schedule.{doubt}"
    if not plan.buy:
        return f"Buy no more {unit}: {_why_stop(plan)}.{doubt}"
    total, saving = plan.owned + plan.buy, money(plan.saving)
    if total == plan.best_size:
        return f"{order}: that should save {saving} after paying for them.{doubt}"
    if plan.best_size == plan.owned:
        return f"{order}, as a test of whether more would pay.{doubt}"
    towards = "a step towards" if total < (plan.best_size or 0) else "a look just beyond"
    aim = f"{towards} a total of {plan.best_size:,}, which should save {saving}"
    return f"{order}, then measure again: {aim}.{doubt}"


def _why_stop(plan: Plan) -> str:
    if most_affordable(plan.costs, plan.limits) == plan.owned:
        return "your limits allow no order"
    if plan.best_size != plan.owned:
        return (
            f"so says the {plan.schedule} schedule, though the forecast favours a total of {plan.best_size:,}"
        )
    return f"beyond your {plan.owned:,}, they should cost more than they save"


def unit_of(plan: Plan) -> str:
    return "groups" if plan.curve and plan.curve.unit == "groups" else "examples"


def cost_rows(plan: Plan) -> list[tuple[str, ...]]:
    """The headings, then the itemised cost; no rows if nothing was forecast."""
    now, best, curve = plan.current_cost_items, plan.cost_items, plan.curve
    if not (now and best and curve) or plan.current_error is None or plan.expected_error is None:
        return []
    unit = unit_of(plan)
    rows = [
        ("", "buying nothing", "in one order" if plan.goal else "at the best size"),
        (f"Training {unit}", f"{plan.owned:,}", f"{plan.best_size:,}"),
        (
            f"Expected {curve.metric}",
            loss(plan.current_error, curve.metric),
            loss(plan.expected_error, curve.metric),
        ),
    ]
    for label, item in [
        (f"Cost of the {unit} you own", "owned_examples"),
        (f"Cost of new {unit}", "new_examples"),
        ("Order fee", "order_fees"),
        ("Cost of CPU time", "cpu"),
        ("Cost of errors", "errors"),
        ("Total cost", "total"),
    ]:
        amounts = getattr(now, item), getattr(best, item)
        if any(amounts) or item == "total":
            rows.append((label, money(amounts[0]), money(amounts[1])))
    columns = 2 if plan.best_size == plan.owned else 3
    return [row[:columns] for row in rows]


def case_text(plan: Plan) -> str:
    """The risks and margins, a sentence to a line."""
    if plan.goal:
        return goal_case(plan, plan.goal)
    if plan.near_best is None:
        return ""
    lines = []
    if plan.saving_interval and plan.loss_chance is not None and plan.best_size != plan.owned:
        least, most = map(money, plan.saving_interval)
        lines += [
            f"At the best size, the saving lies between {least} and {most} (90% interval).",
            f"The chance of losing money is {chance(plan.loss_chance)}.",
            f"The forecast reaches {plan.extrapolation:,.1f} times beyond the largest size measured.",
        ]
    low, high = plan.near_best
    if low < high:
        lines.append(f"Totals from {low:,} to {high:,} cost within 1% of the best.")
    if plan.break_even_price:
        lines.append(f"Buying pays at any price below {money(plan.break_even_price)} each.")
    return "\n".join(lines)
