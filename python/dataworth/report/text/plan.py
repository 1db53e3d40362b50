"""A plan in words: the free gains, the order, and the reasons for it."""

import math
import re
from dataclasses import replace

from dataworth.model.costs import Costs
from dataworth.model.limits import Limits
from dataworth.model.plan import FreeGain, GoalOutlook, Plan
from dataworth.model.price_list import OrderItem
from dataworth.model.wording import bill, chance, counted, duration, estimate, known, loss, singular
from dataworth.planning.orderable import most_affordable
from dataworth.report.text.basis import basis_text, metric_of, unit_of
from dataworth.report.text.choices import choice_rows, sunk_text
from dataworth.report.text.choosing import choosing_text
from dataworth.report.text.summary import Summary

NOT_CONFIDENT = "This plan is not confident: read the warnings first."


def order_text(plan: Plan) -> str:
    """The items of the order. It is empty if there is no price list."""
    if not (plan.costs.stepped and plan.buy):
        return ""
    return f"The order consists of {items_text(plan.costs, plan.buy, unit_of(plan))}."


def items_text(costs: Costs, count: int, unit: str) -> str:
    items = costs.order_items(count)
    parts = [_item_text(item, unit, costs.currency) for item in items]
    billed = math.fsum(item.quantity * item.price for item in items)
    if billed < costs.min_charge and not math.isclose(billed, costs.min_charge):
        parts.append(f"{bill(costs.min_charge - billed, costs.currency)} to reach the minimum charge")
    if costs.per_order:
        parts.append(f"the fee of {bill(costs.per_order, costs.currency)}")
    return parts[0] if len(parts) == 1 else f"{', '.join(parts[:-1])} and {parts[-1]}"


def _item_text(item: OrderItem, unit: str, currency: str | None) -> str:
    what = (
        counted(item.quantity, unit)
        if item.pack_size == 1
        else f"{counted(item.quantity, 'packs')} of {item.pack_size:,}"
    )
    return f"{what} at {bill(item.price, currency)}{' each' if item.quantity > 1 else ''}"


def _goal_headline(plan: Plan, goal: GoalOutlook, unit: str) -> str:
    target = f"the goal of {_loss(plan, goal.error)} {metric_of(plan)}"
    if plan.buy:
        order = _buy_text(plan)
        if goal.chance_after_order >= goal.confidence or goal.likely_size is None:
            return (
                f"{order}. The chance that this order reaches {target} is {chance(goal.chance_after_order)}."
            )
        if goal.status == "doubtful":
            return f"{order}. Then measure again, to learn whether {target} can be reached."
        return f"{order}. Then measure again. Buying in stages should be the cheapest way to reach {target}."
    stop = f"Buy no more {unit}"
    if goal.status == "met":
        return (
            f"{stop}: with the {plan.owned:,} that you own, the chance that {target} is already met is "
            f"{chance(goal.chance_now)}."
        )
    if goal.status == "reachable":
        return f"{stop}: the {plan.schedule} schedule stops here, although {target} may not be met yet."
    verdict = (
        f"is {'probably ' * (goal.chance > 1 - goal.confidence)}out of reach"
        if goal.status == "out-of-reach"
        else f"cannot be reached with {_confidence_text(goal)}"
    )
    return f"{stop}: {target} {verdict}{_limits_text(plan) if goal.size_needed else ''}."


def _goal_notes(plan: Plan, goal: GoalOutlook) -> str:
    lines = (
        _stages_text(plan, goal),
        _tie_text(plan),
        _one_order_text(plan, goal),
        _best_chance_text(plan, goal),
        _proof_text(plan, goal),
    )
    return "\n".join(line for line in lines if line)


def _stages_text(plan: Plan, goal: GoalOutlook) -> str:
    if goal.success_chance is None:
        return ""
    lines = [f"The chance that this order alone reaches the goal is {chance(goal.chance_after_order)}."]
    for outcome, likelihood, cost in [
        ("If you buy in stages, the chance of reaching the goal", goal.success_chance, goal.success_cost),
        ("The chance of giving up without reaching it", 1 - goal.success_chance, goal.give_up_cost),
    ]:
        spent = "" if cost is None else f" You would then spend about {outlay_text(plan, cost)} in all."
        lines.append(f"{outcome} is {chance(likelihood)}.{spent}")
    return "\n".join(lines)


def outlay_text(plan: Plan, cost: float) -> str:
    """An estimate of spending that includes this order. It has three digits if two would round too low."""
    return estimate(cost, plan.costs.currency, least=2 if known(cost) >= plan.order_cost else 3)


def _tie_text(plan: Plan) -> str:
    if plan.tied_orders is None:
        return ""
    low, high = plan.tied_orders
    return (
        f"Orders of {low:,} and {high:,} {unit_of(plan)} should cost nearly the same in the end, "
        "so a small change in the input may switch the advice between them."
    )


def _one_order_text(plan: Plan, goal: GoalOutlook) -> str:
    if goal.status == "met" or (goal.status == "reachable" and plan.owned + plan.buy == plan.best_size):
        return ""
    if goal.size_needed is None or goal.cost_needed is None:
        return f"No single order, however large, reaches the goal with {_confidence_text(goal)}."
    return (
        f"To reach the goal with {_confidence_text(goal)} in a single order, you need "
        f"{counted(goal.size_needed, unit_of(plan))} in all. "
        f"That order would cost {bill(goal.cost_needed, plan.costs.currency)}."
    )


def _best_chance_text(plan: Plan, goal: GoalOutlook) -> str:
    if goal.status == "met":
        return ""
    within = _limits_text(plan) or f" with up to {counted(plan.limits.largest, unit_of(plan))}"
    return f"The best chance of reaching the goal{within} is {chance(goal.chance)}."


def _proof_text(plan: Plan, goal: GoalOutlook) -> str:
    if (proof := goal.proof) is None or goal.status == "out-of-reach":
        return ""
    mark = (
        f"{_loss(plan, proof.pass_mark)} {metric_of(plan)}"
        if proof.most_errors is None
        else counted(proof.most_errors, "wrong predictions")
    )
    priced = (
        "" if goal.proof_cost is None else f" The labels cost {bill(goal.proof_cost, plan.costs.currency)}."
    )
    if goal.proof_reserve and plan.buy:
        priced += " The plan keeps enough of the budget for them."
    return (
        f"To prove that the goal is met, test the model on {'' if proof.exact else 'about '}"
        f"{counted(proof.labels, 'new labels')}. It passes with at most {mark}. "
        f"A model whose true {metric_of(plan)} is {_loss(plan, proof.true_error)} passes "
        f"{proof.power:.0%} of the time.{priced}"
        f"{'' if proof.exact else ' This is approximate: the test assumes independent rows of equal weight.'}"
    )


def _limits_text(plan: Plan) -> str:
    limits, currency = plan.limits, plan.costs.currency
    if limits.rounds == 0:
        return " with no order left"
    bounds = [] if limits.budget is None else [f"the budget of {bill(limits.budget, currency)}"]
    if plan.goal and plan.goal.proof_reserve:
        bounds[0] += f" (less {bill(plan.goal.proof_reserve, currency)} for test labels)"
    bounds += [] if limits.open_ended else [f"the {counted(limits.largest, unit_of(plan))} available"]
    return f" within {' and '.join(bounds)}" if bounds else ""


def _confidence_text(goal: GoalOutlook) -> str:
    return f"{100 * goal.confidence:g}% confidence"


def _loss(plan: Plan, value: float) -> str:
    return loss(value, metric_of(plan))


def plan_summary(plan: Plan, *, titled: bool = True, order: str | None = None) -> Summary:
    """`order` replaces the `order_text`."""
    paragraphs = [*free_gain_texts(plan), headline(plan), order or order_text(plan), choosing_text(plan)]
    rows = choice_rows(plan)
    notes = [
        *risk_text(plan).splitlines(),
        *filter(None, [sunk_text(plan), basis_text(plan) if rows else ""]),
    ]
    title = [plan.costs.title] if titled and plan.costs.title else []
    return Summary([*title, *paragraphs], rows, labelled=True, notes=notes, warnings=plan.warnings)


def advice_text(plan: Plan, *, titled: bool = True, order: str | None = None) -> str:
    """The plan without its warnings."""
    return replace(plan_summary(plan, titled=titled, order=order), warnings=()).text()


def headline_in(advice: str) -> str:
    """The verdict within an `advice_text`. A title and free gains may come before it."""
    return str([advice.partition("\n")[0], *re.findall(r"(?m)^Buy .*", advice)][-1])


def free_gain_texts(plan: Plan) -> list[str]:
    return [
        f"{'Also' if place else 'First'}, with no new data: {gain.action}. "
        + _gain_text(gain, plan.costs.currency)
        for place, gain in enumerate(plan.free_gains)
    ]


def _gain_text(gain: FreeGain, currency: str | None) -> str:
    saves = f"should save about {estimate(gain.saving, currency)} over all predictions"
    if gain.assumed:
        return f"Unless you do so already, that {saves}. The figures below assume that you do it."
    return f"That {saves}. The figures below do not include it, so measure again with it before you buy."


def headline(plan: Plan) -> str:
    """The verdict, for a budget holder."""
    unit = unit_of(plan)
    caveat = "" if plan.confident else f" {NOT_CONFIDENT}"
    if plan.goal:
        return _goal_headline(plan, plan.goal, unit) + caveat
    order = _buy_text(plan)
    if plan.saving is None or plan.order_saving is None:
        verdict = order if plan.buy else f"Buy no more {unit}"
        return f"{verdict}. This follows the {plan.schedule} schedule.{caveat}"
    if any(each.code == "close-call" for each in plan.warnings):
        caveat = f" It is a close call, because buying and stopping cost nearly the same.{caveat}"
    if not plan.buy:
        return f"Buy no more {unit}: {_why_stop(plan)}.{caveat}"
    if plan.is_probe:
        purpose = "This order is not expected to pay for itself, but it will show whether more data would"
        return f"{order} as a probe, then measure again. {purpose}.{caveat}"
    saving = estimate(plan.order_saving, plan.costs.currency, plan.order_saving_interval)
    years = plan.order_payback_years
    payback = "" if years is None else f", and pay for itself in about {duration(years)}"
    return f"{order}. This order should save about {saving}{payback}.{_next_step(plan)}{caveat}"


def _buy_text(plan: Plan) -> str:
    return (
        f"Buy {counted(plan.buy, f'more {unit_of(plan)}')} for {bill(plan.order_cost, plan.costs.currency)}"
    )


def _next_step(plan: Plan) -> str:
    total, best = plan.owned + plan.buy, plan.best_size or 0
    if total == best or plan.limits.rounds == 1:
        return ""
    best = min(best, _affordable_after_order(plan))
    if total >= min(best, about := _rough_size(plan, best)):
        return " Then measure again."
    limit = counted(about, unit_of(plan))
    return f" Then measure again: buying more is likely to pay, up to about {limit} in all."


def _affordable_after_order(plan: Plan) -> int:
    """The largest total that a second order can reach. It pays another fee, and earns its own discounts."""
    limits = plan.limits
    if limits.budget is None:
        return limits.largest
    left = Limits(
        owned=plan.owned + plan.buy,
        available=limits.largest,
        sizes=None if limits.sizes is None else limits.sizes[1:],
        budget=max(limits.budget - plan.order_cost, 0),
    )
    return most_affordable(plan.costs, left)


def _rough_size(plan: Plan, size: int) -> int:
    return round(known(size, plan.near_best))


def _why_stop(plan: Plan) -> str:
    if most_affordable(plan.costs, plan.limits) == plan.owned:
        is_used_up = plan.choosing is not None and not plan.choosing.pool_size
        return "the pool has none left" if is_used_up else "your limits allow no order"
    if plan.best_size != plan.owned:
        best = counted(plan.best_size or 0, unit_of(plan))
        return f"the {plan.schedule} schedule stops here, although the forecast favours {best} in all"
    return f"adding to the {plan.owned:,} that you own should cost more than it saves"


def risk_text(plan: Plan) -> str:
    """The risks and margins, with one point on each line. Those of this order come first."""
    if plan.goal:
        return _goal_notes(plan, plan.goal)
    return "\n".join(filter(None, [*_order_notes(plan), _tie_text(plan), *_best_size_notes(plan)]))


def outcomes_text(plan: Plan, interval: tuple[float, float]) -> str:
    """An interval of this order's saving, as words that follow "this order should".

    In the worst case the whole price of the order is lost, and that amount is written exactly.
    """
    least, most = (
        bill(plan.order_cost, plan.costs.currency)
        if math.isclose(-end, plan.order_cost)
        else estimate(abs(end), plan.costs.currency, interval)
        for end in interval
    )
    if interval[0] >= 0:
        return f"save between {least} and {most}"
    if interval[1] < 0:
        return f"lose between {most} and {least}"
    return f"end between a loss of {least} and a saving of {most}"


def _order_notes(plan: Plan) -> list[str]:
    interval, price = plan.order_saving_interval, plan.order_break_even_price
    if not plan.buy or interval is None or price is None:
        return []
    lines = [f"After you pay for it, this order should {outcomes_text(plan, interval)} (90% interval)."]
    if price > 0:
        fee = ", plus the fee" if plan.costs.per_order else ""
        lines.append(f"It breaks even at a price of {_unit_price(plan, price)}{fee}.")
    return lines


def _best_size_notes(plan: Plan) -> list[str]:
    if plan.near_best is None or plan.best_size is None:
        return []
    lines = []
    if plan.best_size > plan.owned:
        lines.append(
            "The best size is the one with the lowest expected total cost. "
            f"It is {plan.extrapolation:,.1f} times the largest size measured."
        )
    low, high = (max(_rough_size(plan, each), plan.owned) for each in plan.near_best)
    if low < high and plan.near_best[0] < plan.near_best[1]:
        lines.append(
            f"From about {low:,} to {high:,} {unit_of(plan)} in all, the total cost is within 1% of the "
            "lowest."
        )
    if plan.break_even_price and not plan.buy:
        buying = "Buying" if plan.limits.budget is None else "With a large enough budget, buying"
        lines.append(f"{buying} would pay at a price below {_unit_price(plan, plan.break_even_price)}.")
    return lines


def _unit_price(plan: Plan, price: float) -> str:
    return f"about {estimate(price, plan.costs.currency)} per {singular(unit_of(plan))}"
