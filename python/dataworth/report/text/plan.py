"""A plan in words: the order, the reasons for it, and the itemised cost."""

import math
from dataclasses import replace

from dataworth.model.costs import Costs
from dataworth.model.plan import GoalOutlook, Plan
from dataworth.model.price_list import OrderItem
from dataworth.model.wording import chance, counted, loss, money, size_noun
from dataworth.planning.objective import itemise
from dataworth.planning.orderable import most_affordable
from dataworth.report.text.choosing import choosing_text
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
    lines = (_stages(goal), _tie(plan), _one_order(plan, goal), _chance(plan, goal), _proof(plan, goal))
    return "\n".join(line for line in lines if line)


def _stages(goal: GoalOutlook) -> str:
    if goal.success_chance is None:
        return ""
    lines = [f"This order alone has a chance of {chance(goal.chance_after_order)}."]
    for outcome, likelihood, cost in [
        ("reaches the goal", goal.success_chance, goal.success_cost),
        ("gives up short of it", 1 - goal.success_chance, goal.give_up_cost),
    ]:
        spent = "" if cost is None else f", after spending about {money(cost)} in all"
        lines.append(f"Buying in stages {outcome} with a chance of {chance(likelihood)}{spent}.")
    return "\n".join(lines)


def _tie(plan: Plan) -> str:
    if plan.tied_orders is None:
        return ""
    low, high = plan.tied_orders
    return (
        f"Orders of {low:,} and {high:,} tie: they should cost nearly the same in the end, so a small change "
        "of input may move the advice between them."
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
        f"{'' if proof.exact else ' This is approximate: the test assumes independent rows of equal weight.'}"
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
    said = [headline(plan), order_text(plan.costs, plan.buy), choosing_text(plan)]
    case = case_text(plan).splitlines()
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
    if plan.saving is None or plan.order_saving is None:
        return f"{order if plan.buy else f'Buy no more {unit}'}, says the {plan.schedule} schedule.{doubt}"
    if any(each.code == "close-call" for each in plan.warnings):
        doubt = f" It is a close call, because buying and stopping cost nearly the same.{doubt}"
    if not plan.buy:
        return f"Buy no more {unit}: {_why_stop(plan)}.{doubt}"
    if plan.is_probe:
        aim = "it is not expected to pay for itself, but to show whether more would"
        return f"{order} as a probe, then measure again: {aim}.{doubt}"
    total, best = plan.owned + plan.buy, plan.best_size or 0
    saving = f"should save {money(plan.order_saving)} after paying for them"
    if total == best or plan.limits.rounds == 1:
        return f"{order}: that {saving}.{doubt}"
    more = f" More is likely to pay, up to a total of about {best:,}." if total < best else ""
    return f"{order}, then measure again: this order {saving}.{more}{doubt}"


def _why_stop(plan: Plan) -> str:
    if most_affordable(plan.costs, plan.limits) == plan.owned:
        is_used_up = plan.choosing is not None and not plan.choosing.pool_size
        return "the pool has none left" if is_used_up else "your limits allow no order"
    if plan.best_size != plan.owned:
        return (
            f"so says the {plan.schedule} schedule, though the forecast favours a total of {plan.best_size:,}"
        )
    return f"beyond your {plan.owned:,}, they should cost more than they save"


def unit_of(plan: Plan) -> str:
    return size_noun(plan.curve.unit if plan.curve else "rows")


def cost_rows(plan: Plan) -> list[tuple[str, ...]]:
    """The headings, then the itemised cost; no rows if nothing was forecast."""
    if (forecast := plan.forecast) is None or plan.best_size is None:
        return []
    unit, owned = unit_of(plan), plan.owned
    # Where two of these sizes are the same, the later heading names the column.
    headings = {owned: "", owned + plan.buy: ""}
    headings[plan.best_size] = "in one order" if plan.goal else "at the best size"
    headings |= {owned + plan.buy: "after this order", owned: "buying nothing"}
    costs = plan.costs if plan.costs.prices_errors else plan.costs.replace(per_error=0, predictions=0)
    columns = [itemise(forecast, costs, owned, size) for size in headings]
    rows = [
        ("", *headings.values()),
        (f"Training {unit}", *(f"{size:,}" for size in headings)),
        (f"Expected {_metric(plan)}", *(_loss(plan, forecast.error(max(size, 1))) for size in headings)),
    ]
    for label, item in [
        (f"Cost of the {unit} you own", "owned_examples"),
        (f"Cost of new {unit}", "new_examples"),
        ("Order fee", "order_fees"),
        (f"Cost of {'GPU' if plan.costs.per_gpu_hour else 'CPU'} time", "cpu"),
        ("Cost of errors", "errors"),
        ("Total cost", "total"),
    ]:
        amounts = [getattr(column, item) for column in columns]
        if any(amounts) or item == "total":
            rows.append((label, *map(money, amounts)))
    return rows


def case_text(plan: Plan) -> str:
    """The risks and margins, a sentence to a line. Those of this order come first."""
    if plan.goal:
        return goal_case(plan, plan.goal)
    return "\n".join(filter(None, [*_order_case(plan), _tie(plan), *_best_size_case(plan)]))


def outcomes_text(least: float, most: float) -> str:
    """An interval of savings, in which a negative one is called a loss."""
    if least >= 0:
        return f"between a saving of {money(least)} and one of {money(most)}"
    return f"between a loss of {money(-least)} and a {'loss' if most < 0 else 'saving'} of {money(abs(most))}"


def _order_case(plan: Plan) -> list[str]:
    interval, price = plan.order_saving_interval, plan.order_break_even_price
    if not plan.buy or interval is None or price is None or plan.order_loss_chance is None:
        return []
    lines = [
        f"This order's result lies {outcomes_text(*interval)} (90% interval).",
        f"The chance that it loses money is {chance(plan.order_loss_chance)}.",
    ]
    if price > 0:
        fee = ", plus the fee" if plan.costs.per_order else ""
        lines.append(f"It breaks even at a price of {money(price)} each{fee}.")
    return lines


def _best_size_case(plan: Plan) -> list[str]:
    if plan.near_best is None or plan.best_size is None:
        return []
    lines, whole = [], plan.best_size - plan.owned
    if whole not in (0, plan.buy) and not plan.is_probe and plan.saving and plan.loss_chance is not None:
        outlay = money(float(plan.costs.order_cost(whole)))
        lines.append(
            f"Going to the best size in one order would cost {outlay} and should save {money(plan.saving)}. "
            f"The chance of a loss would be {chance(plan.loss_chance)}."
        )
    if whole:
        lines.append(
            f"The forecast reaches {plan.extrapolation:,.1f} times beyond the largest size measured."
        )
    low, high = plan.near_best
    if low < high:
        lines.append(f"Totals from {low:,} to {high:,} cost within 1% of the best.")
    if plan.break_even_price and not plan.buy:
        lines.append(f"Buying pays at any price below {money(plan.break_even_price)} each.")
    return lines
