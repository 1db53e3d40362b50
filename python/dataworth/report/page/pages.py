"""Builds the template's context for each kind of result, and writes the page."""

import re
from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from typing import Any

from dataworth.campaign.payoff import Payoff
from dataworth.campaign.records import CampaignHistory, CampaignStatus
from dataworth.model.costs import Costs, as_text
from dataworth.model.curve import Curve
from dataworth.model.plan import LearnerComparison, Plan
from dataworth.model.wording import ANY_CURRENCY, bill, loss, printable, size_noun
from dataworth.report.markup import render
from dataworth.report.page.assumptions import Invocation, assumption_rows, curve_links, python_code, software
from dataworth.report.page.chart_data import learner_data, outcome_data, payoff_data, plan_data
from dataworth.report.page.controls import controls_of
from dataworth.report.page.destination import check_page_file
from dataworth.report.page.tiles import loss_title, tiles_of
from dataworth.report.reach import reach_of
from dataworth.report.text import payoff as payoff_text
from dataworth.report.text.basis import basis_text, loss_is_money, metric_of, unit_of
from dataworth.report.text.campaign import event_rows, order_rows, stage_text, status_rows
from dataworth.report.text.choices import TOTAL, choice_rows, sunk_text
from dataworth.report.text.choosing import choosing_text
from dataworth.report.text.evidence import curve_rows
from dataworth.report.text.learners import (
    baseline_text,
    choice_text,
    crossing_text,
    learner_rows,
    learners_warnings,
)
from dataworth.report.text.plan import (
    advice_text,
    free_gain_texts,
    headline,
    headline_in,
    order_text,
    risk_text,
)
from dataworth.report.text.suppliers import (
    best_option,
    choice_lines,
    labels_text,
    option_name,
    supplier_rows,
    table_note,
)
from dataworth.storage.atomic import write_atomically
from dataworth.suppliers.comparison import SupplierComparison

Context = dict[str, Any]


def write_plan_page(
    plan: Plan, path: str | PathLike[str], invocation: Invocation | None = None, *, title: str | None = None
) -> None:
    _write(path, _plans_context({_name(plan.curve): plan}) | {"invocation": invocation}, plan.costs, title)


def write_comparison_page(
    comparison: LearnerComparison,
    path: str | PathLike[str],
    invocation: Invocation | None = None,
    *,
    title: str | None = None,
) -> None:
    context = (
        _suppliers_context(comparison)
        if isinstance(comparison, SupplierComparison)
        else _learners_context(comparison)
    )
    _write(path, context | {"invocation": invocation}, next(iter(comparison.plans.values())).costs, title)


def _suppliers_context(comparison: SupplierComparison) -> Context:
    options = [best_option(comparison, name) for name in comparison.plans]
    plans = {option_name(each): comparison.plans[each.supplier] for each in options}
    context = _plans_context(plans, {option_name(each): each.curve for each in options})
    context["data"]["suppliers"] = True
    verdict, *remarks = choice_lines(comparison)
    goal, metric = comparison.plan.goal, metric_of(comparison.plan)
    for_goal = "" if goal is None else f", for a goal of {loss(goal.error, metric)} {metric}"
    return context | {
        "subject": f"Choice of supplier{for_goal}",
        "headline": verdict,
        "remarks": list(filter(None, [*remarks, labels_text(comparison)])),
        "leader": next(iter(plans)) if comparison.plan.buy else None,
        "suppliers": {"rows": supplier_rows(comparison), "note": table_note(comparison)},
        "warnings": comparison.warnings,
        "serious_warnings": [each for each in comparison.warnings if each.serious],
        "controls": context["controls"] and controls_of(comparison.plan, plans),
        "assumptions": assumption_rows(comparison.plan, plans),
        # The saved curves do not record the quality of each supplier's labels.
        "code": None,
    }


def _learners_context(comparison: LearnerComparison) -> Context:
    context = _plans_context(comparison.plans)
    return context | {
        "subject": f"Buying plan, with {next(iter(comparison.plans))}",
        "remarks": [choice_text(comparison), *context["remarks"]],
        "baseline": baseline_text(comparison),
        "learners": learner_rows(comparison),
        "crossings": list(map(crossing_text, comparison.crossings)),
        "warnings": learners_warnings(comparison),
    }


def write_campaign_page(
    status: CampaignStatus,
    history: CampaignHistory,
    plan: Plan | None,
    path: str | PathLike[str],
    *,
    title: str | None = None,
    payoff: Payoff | None = None,
) -> None:
    """`plan` is the current plan, which ignores any open order. It is None until a delivery is measured."""
    curve, order = status.curve, status.open_order
    metric = curve.metric if curve else "error"
    is_open_order = bool(plan and order and order.plan and order.plan.text == advice_text(plan))
    if plan is None:
        context = _curves_context({_name(curve): (curve, None)} if curve else {})
    else:
        kept = tuple(each for each in plan.warnings if not (is_open_order and each.code == "open-order"))
        context = _plans_context({_name(curve): replace(plan, warnings=kept)})
    if order is not None and is_open_order:
        context["remarks"] += [f"This is order {order.number} in the ledger. Place it only once."]
    elif order is not None or plan is None:
        # The current advice could be mistaken for a second order.
        reason = order and order.plan and f"It was based on this advice: {headline_in(order.plan.text)}"
        context |= {"headline": stage_text(status), "tiles": [], "remarks": [reason] if reason else []}
        context["data"]["plan"] = context["data"].get("plan") and context["data"]["plan"] | {"buy": 0}
    if status.spent:
        spent = bill(status.spent, status.terms.costs.currency)
        context["sunk"] = f"Money already spent is left out: this campaign has paid {spent} so far."
    context["data"]["outcomes"] = outcome_data(history.orders)
    context["campaign"] = {
        "accounts": status_rows(status),
        "orders": order_rows(history.orders, metric) if history.orders else [],
        "events": event_rows(history, metric),
        "has_bought": status.bought > 0,
    }
    if payoff is not None:
        context["payoff"], context["data"]["payoff"] = _payoff_context(payoff), payoff_data(payoff)
    delivered = [notice for delivery in history.deliveries for notice in delivery.warnings]
    warnings = list(dict.fromkeys([*context["warnings"], *delivered, *(payoff.warnings if payoff else ())]))
    _write(path, context | {"subject": "Buying campaign", "warnings": warnings}, status.terms.costs, title)


def _payoff_context(payoff: Payoff) -> Context:
    return {
        "headline": _split_verdict(payoff_text.verdict_text(payoff)),
        "rows": payoff_text.payoff_rows(payoff),
        "total": payoff_text.TOTAL,
        "method": payoff_text.method_text(payoff),
        "unnamed_currency": None if payoff.costs.currency else ANY_CURRENCY,
        "warnings": payoff.warnings,
    }


def _plans_context(plans: Mapping[str, Plan], curves: Mapping[str, Curve] | None = None) -> Context:
    """The advice is that of the first plan. If given, `curves` are shown instead of the plans' own."""
    plan = next(iter(plans.values()))
    curves = curves or {name: each.curve for name, each in plans.items() if each.curve}
    context = _curves_context({name: (curve, plans[name]) for name, curve in curves.items()})
    context["data"] |= {"plan": plan_data(plan), "unit": unit_of(plan), "isMoney": loss_is_money(plan)}
    return context | {
        "headline": headline(plan),
        "tiles": tiles_of(plan),
        "basis": basis_text(plan),
        "remarks": list(filter(None, [order_text(plan), choosing_text(plan)])),
        "warnings": plan.warnings,
        "serious_warnings": [each for each in plan.warnings if each.serious],
        "free_gains": free_gain_texts(plan),
        "choices": choice_rows(plan),
        "total_label": TOTAL,
        "sunk": sunk_text(plan),
        "risks": risk_text(plan).splitlines(),
        "controls": controls_of(plan) if plan.forecast and plan.limits.largest > plan.owned else [],
        "has_forecast": plan.forecast is not None,
        "assumptions": assumption_rows(plan),
        "code": plan.curve and python_code(plan, context["curve_links"][0][0]),
    }


def _curves_context(learners: Mapping[str, tuple[Curve, Plan | None]]) -> Context:
    curves = [curve for curve, _ in learners.values()]
    reach = max((reach_of(plan) for _, plan in learners.values() if plan), default=0)
    data: Context = {
        "learners": [learner_data(name, *each, reach, len(learners)) for name, each in learners.items()]
    }
    if curves:
        unit = size_noun(curves[0].unit)
        data |= {
            "isRate": curves[0].is_rate,
            "lossTitle": printable(loss_title(curves[0].metric)),
            "unit": unit,
        }
    return {
        "subject": "Buying plan",
        "data": data,
        "warnings": list(dict.fromkeys(notice for curve in curves for notice in curve.warnings)),
        "measurements": {name: curve_rows(curve) for name, (curve, _) in learners.items()},
        "curve_links": curve_links(curves),
    }


def _name(curve: Curve | None) -> str:
    return (curve and curve.learner) or "learner"


def _split_verdict(text: str) -> tuple[str, str]:
    """The opening words, which are set in bold, and the rest."""
    verdict, *reason = re.split(r"(?<=:) |(?<=\.) (?=[A-Z])", text, maxsplit=1)
    return verdict, "".join(reason)


def _write(path: str | PathLike[str], context: Context, costs: Costs, title: str | None) -> None:
    check_page_file(path)
    context["data"]["currency"] = printable(costs.currency or ANY_CURRENCY)
    context |= {
        "title": as_text("title", title) or costs.title,
        "headline": _split_verdict(context["headline"]),
    }
    write_atomically(path, render("page.html", **context, software=software()))
