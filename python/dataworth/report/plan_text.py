"""A plan in words: one sentence, then the itemised cost."""

from dataworth.model.plan import Plan
from dataworth.model.wording import counted, loss, money
from dataworth.report.columns import aligned
from dataworth.report.goal_text import goal_case, goal_headline
from dataworth.report.order_text import order_text


def plan_text(plan: Plan) -> str:
    """The plan with its warnings."""
    return "\n\n".join([advice_text(plan), *(f"Warning: {each.message}" for each in plan.warnings)])


def advice_text(plan: Plan) -> str:
    return "\n\n".join(
        part
        for part in (headline(plan), order_text(plan.costs, plan.buy), _cost_table(plan), _case(plan))
        if part
    )


def headline(plan: Plan) -> str:
    """The verdict, for a budget holder."""
    unit = _unit(plan)
    doubt = "" if plan.confident else " This is uncertain: read the warnings first."
    if plan.goal:
        return goal_headline(plan, plan.goal, unit) + doubt
    order = f"Buy {counted(plan.buy, f'more {unit}')} for {money(plan.order_cost)}"
    if plan.saving is None:
        return f"{order if plan.buy else f'Buy no more {unit}'}, says the {plan.schedule} schedule.{doubt}"
    if not plan.buy:
        return f"Buy no more {unit}: beyond your {plan.owned:,}, they should cost more than they save.{doubt}"
    return f"{order}: that should save {money(plan.saving)} after paying for them.{doubt}"


def _unit(plan: Plan) -> str:
    return "groups" if plan.curve and plan.curve.unit == "groups" else "examples"


def _cost_table(plan: Plan) -> str:
    now, best, curve = plan.current_cost_items, plan.cost_items, plan.curve
    if not (now and best and curve) or plan.current_error is None or plan.expected_error is None:
        return ""
    unit = _unit(plan)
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
    return aligned([row[:columns] for row in rows], "<>>"[:columns], indent=2)


def _case(plan: Plan) -> str:
    if plan.goal:
        return goal_case(plan, plan.goal)
    if plan.near_best is None:
        return ""
    low, high = plan.near_best
    return f"Totals from {low:,} to {high:,} cost within 1% of the best."
