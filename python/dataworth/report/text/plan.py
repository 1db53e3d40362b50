"""A plan in words: the free gains, the order, and the reasons for it."""

import math
import re
from dataclasses import replace

from dataworth.model.costs import Costs
from dataworth.model.plan import FreeGain, GoalOutlook, Plan
from dataworth.model.price_list import OrderItem
from dataworth.model.wording import bill, chance, counted, duration, estimate, known, loss
from dataworth.planning.orderable import most_affordable
from dataworth.report.text.basis import basis_text, metric_of, unit_of
from dataworth.report.text.choices import choice_rows, sunk_text
from dataworth.report.text.choosing import choosing_text
from dataworth.report.text.summary import Summary


def order_text(costs: Costs, examples: int) -> str:
    """Empty where there is no price list to choose from."""
    if not (costs.stepped and examples):
        return ""
    items = costs.order_items(examples)
    parts = [_item_text(item, costs.currency) for item in items]
    billed = math.fsum(item.quantity * item.price for item in items)
    if billed < costs.min_charge and not math.isclose(billed, costs.min_charge):
        parts.append(f"{bill(costs.min_charge - billed, costs.currency)} up to the minimum charge")
    if costs.per_order:
        parts.append(f"the fee of {bill(costs.per_order, costs.currency)}")
    listed = parts[0] if len(parts) == 1 else f"{', '.join(parts[:-1])} and {parts[-1]}"
    return f"The order: {listed}."


def _item_text(item: OrderItem, currency: str | None) -> str:
    what = (
        f"{item.quantity:,}"
        if item.pack_size == 1
        else f"{counted(item.quantity, 'packs')} of {item.pack_size:,}"
    )
    return f"{what} at {bill(item.price, currency)}{' each' if item.quantity > 1 else ''}"


def goal_headline(plan: Plan, goal: GoalOutlook, unit: str) -> str:
    aim = f"the goal of {_loss(plan, goal.error)} {metric_of(plan)}"
    if plan.buy:
        order = _buy(plan)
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
    lines = (_stages(plan, goal), _tie(plan), _one_order(plan, goal), _chance(plan, goal), _proof(plan, goal))
    return "\n".join(line for line in lines if line)


def _stages(plan: Plan, goal: GoalOutlook) -> str:
    if goal.success_chance is None:
        return ""
    lines = [f"This order alone has a chance of {chance(goal.chance_after_order)}."]
    for outcome, likelihood, cost in [
        ("reaches the goal", goal.success_chance, goal.success_cost),
        ("gives up short of it", 1 - goal.success_chance, goal.give_up_cost),
    ]:
        spent = "" if cost is None else f", after spending about {outlay_text(plan, cost)} in all"
        lines.append(f"Buying in stages {outcome} with a chance of {chance(likelihood)}{spent}.")
    return "\n".join(lines)


def outlay_text(plan: Plan, cost: float) -> str:
    """An estimate of spending that includes this order. It takes a third digit where two would show less."""
    return estimate(cost, plan.costs.currency, least=2 if known(cost) >= plan.order_cost else 3)


def _tie(plan: Plan) -> str:
    if plan.tied_orders is None:
        return ""
    low, high = plan.tied_orders
    return (
        f"Orders of {low:,} and {high:,} {unit_of(plan)} tie: they should cost nearly the same in the end, "
        "so a small change of input may move the advice between them."
    )


def _one_order(plan: Plan, goal: GoalOutlook) -> str:
    if goal.status == "met" or (goal.status == "reachable" and plan.owned + plan.buy == plan.best_size):
        return ""
    if goal.size_needed is None or goal.cost_needed is None:
        return f"No single order, however large, gives {_asked(goal)}."
    return (
        f"For {_asked(goal)}, a single order must bring the total to "
        f"{counted(goal.size_needed, unit_of(plan))}, for {bill(goal.cost_needed, plan.costs.currency)}."
    )


def _chance(plan: Plan, goal: GoalOutlook) -> str:
    if goal.status == "met":
        return ""
    within = _within(plan) or f" with up to {counted(plan.limits.largest, unit_of(plan))}"
    return f"The chance of success{within} is {chance(goal.chance)}."


def _proof(plan: Plan, goal: GoalOutlook) -> str:
    if (proof := goal.proof) is None or goal.status == "out-of-reach":
        return ""
    mark = (
        f"{_loss(plan, proof.pass_mark)} {metric_of(plan)}"
        if proof.most_errors is None
        else f"{proof.most_errors:,} wrong"
    )
    priced = (
        "" if goal.proof_cost is None else f" The labels cost {bill(goal.proof_cost, plan.costs.currency)}."
    )
    if goal.proof_reserve and plan.buy:
        priced += " The plan keeps enough of the budget for them."
    return (
        f"To prove the goal met, test on {'' if proof.exact else 'about '}"
        f"{counted(proof.labels, 'fresh labels')} and get at most {mark}. "
        f"A model at {_loss(plan, proof.true_error)} passes {proof.power:.0%} of the time.{priced}"
        f"{'' if proof.exact else ' This is approximate: the test assumes independent rows of equal weight.'}"
    )


def _within(plan: Plan) -> str:
    limits, currency = plan.limits, plan.costs.currency
    if limits.rounds == 0:
        return " with no order left"
    bounds = [] if limits.budget is None else [f"the budget of {bill(limits.budget, currency)}"]
    if plan.goal and plan.goal.proof_reserve:
        bounds[0] += f" (less {bill(plan.goal.proof_reserve, currency)} for test labels)"
    bounds += [] if limits.open_ended else [f"the {counted(limits.largest, unit_of(plan))} available"]
    return f" within {' and '.join(bounds)}" if bounds else ""


def _asked(goal: GoalOutlook) -> str:
    return f"{100 * goal.confidence:g}% confidence"


def _loss(plan: Plan, value: float) -> str:
    return loss(value, metric_of(plan))


def plan_summary(plan: Plan, *, titled: bool = True) -> Summary:
    said = [*free_gain_texts(plan), headline(plan), order_text(plan.costs, plan.buy), choosing_text(plan)]
    rows = choice_rows(plan)
    notes = [
        *case_text(plan).splitlines(),
        *filter(None, [sunk_text(plan), basis_text(plan) if rows else ""]),
    ]
    title = [plan.costs.title] if titled and plan.costs.title else []
    return Summary([*title, *said], rows, labelled=True, notes=notes, warnings=plan.warnings)


def advice_text(plan: Plan, *, titled: bool = True) -> str:
    """The plan without its warnings."""
    return replace(plan_summary(plan, titled=titled), warnings=()).text()


def headline_in(advice: str) -> str:
    """The verdict within an `advice_text`, where a title and free gains may stand before it."""
    return str([advice.partition("\n")[0], *re.findall(r"(?m)^Buy .*", advice)][-1])


def free_gain_texts(plan: Plan) -> list[str]:
    return [
        f"{'Also' if place else 'First'}, with no new data: {gain.action}. "
        + _worth(gain, plan.costs.currency)
        for place, gain in enumerate(plan.free_gains)
    ]


def _worth(gain: FreeGain, currency: str | None) -> str:
    saves = f"should save about {estimate(gain.saving, currency)} over all predictions"
    if gain.assumed:
        return f"Unless you do so already, that {saves}. The figures below assume it."
    return f"That {saves}. The figures below do not include it, so measure again with it before you buy."


def headline(plan: Plan) -> str:
    """The verdict, for a budget holder."""
    unit = unit_of(plan)
    doubt = "" if plan.confident else " This is uncertain: read the warnings first."
    if plan.goal:
        return goal_headline(plan, plan.goal, unit) + doubt
    order = _buy(plan)
    if plan.saving is None or plan.order_saving is None:
        return f"{order if plan.buy else f'Buy no more {unit}'}, says the {plan.schedule} schedule.{doubt}"
    if any(each.code == "close-call" for each in plan.warnings):
        doubt = f" It is a close call, because buying and stopping cost nearly the same.{doubt}"
    if not plan.buy:
        return f"Buy no more {unit}: {_why_stop(plan)}.{doubt}"
    if plan.is_probe:
        aim = "it is not expected to pay for itself, but to show whether more would"
        return f"{order} as a probe, then measure again: {aim}.{doubt}"
    saving = estimate(plan.order_saving, plan.costs.currency, plan.order_saving_interval)
    years = plan.order_payback_years
    payback = "" if years is None else f", and pay for itself in about {duration(years)}"
    return f"{order}. This order should save about {saving}{payback}.{_next_step(plan)}{doubt}"


def _buy(plan: Plan) -> str:
    return (
        f"Buy {counted(plan.buy, f'more {unit_of(plan)}')} for {bill(plan.order_cost, plan.costs.currency)}"
    )


def _next_step(plan: Plan) -> str:
    total, best = plan.owned + plan.buy, plan.best_size or 0
    if total == best or plan.limits.rounds == 1:
        return ""
    if total >= min(best, about := _rough_size(plan, best)):
        return " Then measure again."
    return f" Then measure again: more is likely to pay, up to about {counted(about, unit_of(plan))} in all."


def _rough_size(plan: Plan, size: int) -> int:
    return round(known(size, plan.near_best))


def _why_stop(plan: Plan) -> str:
    if most_affordable(plan.costs, plan.limits) == plan.owned:
        is_used_up = plan.choosing is not None and not plan.choosing.pool_size
        return "the pool has none left" if is_used_up else "your limits allow no order"
    if plan.best_size != plan.owned:
        best = counted(plan.best_size or 0, unit_of(plan))
        return f"so says the {plan.schedule} schedule, though the forecast favours a total of {best}"
    return f"beyond the {plan.owned:,} in hand, they should cost more than they save"


def case_text(plan: Plan) -> str:
    """The risks and margins, a sentence to a line. Those of this order come first."""
    if plan.goal:
        return goal_case(plan, plan.goal)
    return "\n".join(filter(None, [*_order_case(plan), _tie(plan), *_best_size_case(plan)]))


def outcomes_text(plan: Plan, interval: tuple[float, float]) -> str:
    """An interval of this order's saving. At worst the whole bill is lost, and that amount is exact."""
    least, most = (
        bill(plan.order_cost, plan.costs.currency)
        if math.isclose(-end, plan.order_cost)
        else estimate(abs(end), plan.costs.currency, interval)
        for end in interval
    )
    if interval[0] >= 0:
        return f"between a saving of {least} and one of {most}"
    return f"between a loss of {least} and a {'loss' if interval[1] < 0 else 'saving'} of {most}"


def _order_case(plan: Plan) -> list[str]:
    interval, price = plan.order_saving_interval, plan.order_break_even_price
    if not plan.buy or interval is None or price is None:
        return []
    lines = [f"After paying for it, this order ends {outcomes_text(plan, interval)} (90% interval)."]
    if price > 0:
        fee = ", plus the fee" if plan.costs.per_order else ""
        lines.append(f"It breaks even at a price of about {estimate(price, plan.costs.currency)} each{fee}.")
    return lines


def _best_size_case(plan: Plan) -> list[str]:
    if plan.near_best is None or plan.best_size is None:
        return []
    lines = []
    if plan.best_size > plan.owned:
        lines.append(f"The best size is {plan.extrapolation:,.1f} times the largest size measured.")
    low, high = (max(_rough_size(plan, each), plan.owned) for each in plan.near_best)
    if low < high and plan.near_best[0] < plan.near_best[1]:
        lines.append(f"Totals from about {low:,} to {high:,} {unit_of(plan)} cost within 1% of the best.")
    if plan.break_even_price and not plan.buy:
        price = estimate(plan.break_even_price, plan.costs.currency)
        lines.append(f"Buying pays at any price below about {price} each.")
    return lines
