"""A comparison of suppliers in words: the choice, a row for each way to buy, and the leading plan."""

import math

from dataworth.model.checks import LARGEST_SIZE
from dataworth.model.limits import Limits
from dataworth.model.plan import Plan
from dataworth.model.wording import ANY_CURRENCY, bill, chance, counted, estimate, loss
from dataworth.planning.orderable import cheapest_from, most_affordable
from dataworth.report.text.basis import metric_of, unit_of
from dataworth.report.text.learners import choice_text
from dataworth.report.text.plan import NOT_CONFIDENT, advice_text, items_text, order_text
from dataworth.report.text.summary import Summary
from dataworth.suppliers.comparison import Agreement, SupplierComparison, SupplierOption


def suppliers_summary(comparison: SupplierComparison) -> Summary:
    return Summary(
        list(filter(None, [comparison.plan.costs.title, *choice_lines(comparison)])),
        supplier_rows(comparison),
        labelled=True,
        notes=[table_note(comparison)],
        warnings=comparison.warnings,
    )


def suppliers_advice_text(comparison: SupplierComparison) -> str:
    """The comparison and then the leading plan, without warnings."""
    summary = suppliers_summary(comparison)
    notes = [*summary.notes]
    if comparison.plan.buy:
        advice = advice_text(comparison.plan, titled=False, order=labels_text(comparison))
        notes += ["", f"With {option_name(_leading_option(comparison))}: {advice}"]
    return Summary(summary.paragraphs, summary.rows, labelled=True, notes=notes).text()


def labels_text(comparison: SupplierComparison) -> str:
    """The order as the supplier sells it. The plan itself counts rows, each with all its votes."""
    option, plan = _leading_option(comparison), comparison.plan
    if option.votes == 1 or not plan.buy:
        return order_text(plan)
    costs, labels = option.costs, plan.buy * option.votes
    text = f"The order is for {labels:,} labels."
    sold = cheapest_from(labels, costs, Limits(owned=0, available=LARGEST_SIZE))
    if costs.stepped and sold and math.isclose(costs.order_cost(sold), plan.order_cost):
        text += f" It consists of {items_text(costs, sold, 'labels')}."
    return text


def _leading_option(comparison: SupplierComparison) -> SupplierOption:
    return best_option(comparison, next(iter(comparison.plans)))


def best_option(comparison: SupplierComparison, name: str) -> SupplierOption:
    return next(x for x in comparison.options if (x.supplier, x.votes) == (name, comparison.votes[name]))


def option_name(option: SupplierOption) -> str:
    return option.supplier + f", {option.votes} votes per row" * (option.votes > 1)


def choice_lines(comparison: SupplierComparison) -> list[str]:
    """The verdict, and then how it compares with the other suppliers."""
    plan, name = comparison.plan, comparison.cheapest
    caveat = "" if plan.confident else f" {NOT_CONFIDENT}"
    if name is None:
        return [
            "No supplier reaches the goal with the required confidence. "
            f"The best chance is listed first.{caveat}"
        ]
    if not plan.buy:
        return [f"Buy no more labels: {_why_stop(comparison)}.{caveat}"]
    votes = f", with {comparison.votes[name]} votes on each," if comparison.votes[name] > 1 else ""
    order = (
        f"Buy labels for {counted(plan.buy, f'more {unit_of(plan)}')} from {name}{votes} for "
        f"{bill(plan.order_cost, plan.costs.currency)}.{caveat}"
    )
    if not comparison.too_close_to_call:
        return list(filter(None, [order, _margin_text(comparison)]))
    close = choice_text(comparison)
    # A pilot that is too small has its own warning, and its minimum size need not settle the choice.
    is_too_small = any(each.code == "few-trusted-rows" for each in comparison.warnings)
    if (needed := comparison.trusted_rows_needed) and not is_too_small:
        close += f" About {needed:,} more rows may settle it. "
        close += "Each needs a trusted label and a label from every supplier."
    return [close, order]


def _why_stop(comparison: SupplierComparison) -> str:
    plan = comparison.plan
    if plan.goal and plan.goal.status == "met":
        return "the goal is met already"
    can_order = [_can_order(each) for each in comparison.plans.values()]
    if not any(can_order):
        return "your limits allow no order"
    if plan.best_size != plan.owned:
        return f"the {plan.schedule} schedule stops here, although the forecast favours buying more"
    if all(can_order):
        return "from every supplier, they should cost more than they save"
    return "every order that your limits allow should cost more than it saves"


def _can_order(plan: Plan) -> bool:
    return most_affordable(plan.costs, plan.limits) > plan.owned


def _margin_text(comparison: SupplierComparison) -> str:
    (_, leader), *others = comparison.plans.items()
    if not others:
        return ""
    name, second = others[0]
    if second.goal and second.goal.status not in ("met", "reachable"):
        return "No other supplier reaches the goal with the required confidence."
    if not second.buy:
        if all(_can_order(plan) for _, plan in others):
            return "No other supplier's labels should save more than they cost."
        return "Within your limits, no order from another supplier should save more than it costs."
    margin = estimate((second.total_cost or 0) - (leader.total_cost or 0), leader.costs.currency)
    return f"At its best size, that should cost about {margin} less in all than buying from {name}."


def supplier_rows(comparison: SupplierComparison) -> list[tuple[str, ...]]:
    """The headings, then a row for each option, sorted by the supplier's rank and then by votes."""
    plan, ranking = comparison.plan, list(comparison.plans)
    options = sorted(comparison.options, key=lambda each: (ranking.index(each.supplier), each.votes))
    head = (
        "supplier",
        "agreement" if options[0].agreement.share is not None else "mean difference",
        "number to buy",
        *(
            ("size needed", "spend to reach it", "best chance of the goal")
            if plan.goal
            else ("best size", f"{metric_of(plan)} at best size", "spend", "saving")
        ),
    )
    rows = [
        (option_name(each), _agreement_text(each.agreement), f"{each.plan.buy:,}", *_plan_cells(each.plan))
        for each in options
    ]
    return [head, *rows]


def _plan_cells(plan: Plan) -> tuple[str, ...]:
    currency = plan.costs.currency or ""
    if (goal := plan.goal) is not None:
        if goal.size_needed is None or goal.cost_needed is None:
            return "-", "-", chance(goal.chance)
        return f"{goal.size_needed:,}", estimate(goal.cost_needed, currency), chance(goal.chance)
    best = plan.best_size or plan.owned
    return (
        f"{best:,}",
        loss(plan.expected_error or 0, metric_of(plan)),
        estimate(float(plan.costs.order_cost(best - plan.owned)), currency),
        estimate(plan.saving or 0, currency),
    )


def _agreement_text(agreement: Agreement) -> str:
    low, high = agreement.interval
    if agreement.share is None:
        return f"{agreement.mean_difference:.3g} ({low:.3g} to {high:.3g})" if high else "0"
    return "100%" if agreement.share == 1 else f"{agreement.share:.0%} ({low:.0%} to {high:.0%})"


def table_note(comparison: SupplierComparison) -> str:
    plan, rows = comparison.plan, {each.agreement.rows for each in comparison.options}
    count = f"{min(rows):,}" + f" to {max(rows):,}" * (len(rows) > 1)
    size = "size needed" if plan.goal else "best size"
    money = "" if plan.costs.currency else f" Money is in {ANY_CURRENCY}."
    return (
        f"Each supplier was compared with the trusted labels on {count} rows. The ranges are 90% intervals.\n"
        f"The {size} includes the {plan.owned:,} {unit_of(plan)} that you own. With only those, the "
        f"{metric_of(plan)} is {loss(plan.current_error or 0, metric_of(plan))}.{money}"
    )
