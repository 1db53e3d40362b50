"""A plan in words: one sentence, then the itemised cost."""

from dataclasses import replace

from dataworth.model.plan import Plan
from dataworth.model.wording import chance, counted, loss, money
from dataworth.optimum.orderable import most_affordable
from dataworth.report.goal_text import goal_case, goal_headline
from dataworth.report.order_text import order_text
from dataworth.report.summary import Summary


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
