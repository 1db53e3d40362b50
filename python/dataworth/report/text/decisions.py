"""The forecasts and plans of many curves, an allocation, and an order under uncertain prices, in words."""

import math
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import TYPE_CHECKING, Any

from dataworth.deciding.allocation import Allocation
from dataworth.deciding.regret import LeastRegret
from dataworth.model.plan import Plan
from dataworth.model.protocols import Goal
from dataworth.model.wording import bill, chance, counted, estimate, key_text, listed, loss
from dataworth.report.text.basis import unit_of
from dataworth.report.text.plan import NOT_CONFIDENT
from dataworth.report.text.summary import Summary, aligned

if TYPE_CHECKING:
    import polars as pl

_MOST_PROJECTS = 20
_MOST_CURVES = 100
_MOST_REASONS = 6
PRICE_NAMES = {
    "per_example": "price of an example",
    "per_error": "cost of an error",
    "predictions": "number of predictions",
    "per_cpu_second": "price of a CPU second",
    "per_order": "fee for an order",
}


def forecasts_text(table: "pl.DataFrame", rows_each: int, level: float, goal: Goal | None) -> str:
    """`table` has the keys, and then the columns that `forecast --by` writes."""
    keys = table.columns[: table.columns.index("n")]
    name, *others = table["metric"].drop_nulls().unique()
    expected = f"expected {'loss' if others else name}"
    rows, goals = [[", ".join(keys), "size", expected, f"{100 * level:g}% interval", ""]], []
    for place, row in enumerate(table.head(_MOST_CURVES * rows_each).iter_rows(named=True)):
        key, is_first = key_text(tuple(row[each] for each in keys)), not place % rows_each
        if not row["problem"]:
            error, low, high = (loss(row[each], row["metric"]) for each in ("error", "low", "high"))
            remark = "not confident" * (is_first and not row["confident"])
            rows.append([key * is_first, f"{row['n']:,}", error, f"{low} to {high}", remark])
        elif is_first:
            rows.append([key, "-", "-", "-", "left out"])
        if goal and is_first and not row["problem"]:
            sizes = (row["goal_size"], row["even_odds_size"])
            goals.append([key, *("out of reach" if each is None else f"{each:,}" for each in sizes)])
    left_out = table.drop_nulls("problem").unique("problem", keep="first", maintain_order=True)
    reasons = _reasons(dict(zip(left_out[keys].rows(), left_out["problem"], strict=True)))
    parts = [
        aligned(rows, "<>>><", indent=2),
        _truncation_note(table.height // rows_each),
        "\n".join(reasons),
    ]
    if goal:
        head = [
            rows[0][0],
            f"size for the goal at {100 * goal.confidence:g}% confidence",
            "at 50% confidence",
        ]
        parts.insert(0, aligned([head, *goals], "<>>", indent=2))
    return "\n\n".join(filter(None, parts))


def plans_text(key_names: Iterable[str], plans: Mapping[Any, Plan | str]) -> str:
    """A row for each curve's plan. A curve that has none has the reason in its place."""
    made = [each for each in plans.values() if isinstance(each, Plan)]
    buying, currencies = [each for each in made if each.buy], {each.costs.currency for each in made}
    verdict = f"Buy more for {len(buying):,} of {counted(len(plans), 'curves')}"
    if len(currencies) == 1:
        verdict += f", for {bill(math.fsum(each.order_cost for each in buying), *currencies)} in all"
    head = [", ".join(key_names), "owned", "loss now", "number to buy", "cost"]
    head += (
        ["goal", "chance after this order"]
        if made[0].goal
        else ["this order saves", "chance of losing money"]
    )
    rows = [[key_text(key), *_plan_cells(each)] for key, each in islice(plans.items(), _MOST_CURVES)]
    notes = [
        _truncation_note(len(plans)),
        *_reasons({key: each for key, each in plans.items() if isinstance(each, str)}),
    ]
    if len(made) > 1:
        notes.append(
            "Each curve is planned as a project of its own. If they are models for one task, add --compare."
        )
    if len(made) > 1 and any(each.limits.budget is not None for each in made):
        notes.append("The budget applies to each curve. To share one budget, use dataworth allocate.")
    parts = [
        made[0].costs.title,
        f"{verdict}." if buying else "Buy no more for any of the curves.",
        aligned([[*head, ""], *rows], "<>>>>>><", indent=2),
        "\n".join(filter(None, notes)),
    ]
    return "\n\n".join(filter(None, parts))


def _reasons(problems: Mapping[Any, str]) -> list[str]:
    """Why curves are left out. The warning gives only the first reason."""
    keys: dict[str, Any] = {}
    for key, reason in problems.items():
        keys.setdefault(reason, key)
    others = islice(keys.items(), 1, _MOST_REASONS)
    return [f"{key_text(key)} is left out: {reason}" for reason, key in others]


def _truncation_note(count: int) -> str:
    if count <= _MOST_CURVES:
        return ""
    return f"These are the first {_MOST_CURVES} of {count:,} curves. To get them all, add -o FILE or --json."


def _plan_cells(plan: Plan | str) -> list[str]:
    if isinstance(plan, str):
        return [*["-"] * 6, "left out"]
    now = (
        "-"
        if plan.current_error is None or plan.curve is None
        else loss(plan.current_error, plan.curve.metric)
    )
    outcome, currency = ["-", "-"], plan.costs.currency or ""
    if plan.goal is not None:
        outcome = [plan.goal.status.replace("-", " "), chance(plan.goal.chance_after_order)]
    elif plan.buy and plan.order_saving is not None and plan.order_loss_chance is not None:
        saving = estimate(plan.order_saving, currency, plan.order_saving_interval)
        outcome = [saving, chance(plan.order_loss_chance)]
    order = [f"{plan.buy:,}", bill(plan.order_cost, currency) if plan.buy else "-"]
    return [f"{plan.owned:,}", now, *order, *outcome, "" if plan.confident else "not confident"]


def allocation_summary(allocation: Allocation) -> Summary:
    currency = allocation._projects.currency
    rows = list(zip(allocation.buy, allocation.to_frame().iter_rows(named=True), strict=True))
    paragraphs = [*filter(None, [allocation._projects.costs[0].title])]
    paragraphs.append(f"{_spending_text(allocation, currency)} {_larger_budget_text(allocation, currency)}")
    if doubtful := [key_text(key) for key, row in rows if not (row["confident"] or row["problem"])]:
        paragraphs.append(
            f"The advice is not confident for {listed(doubtful, 3, '; ')}. The warnings say why."
        )
    rows.sort(key=lambda each: -(each[1]["order_cost"] or 0))
    table = [[", ".join(allocation._orders.curves.key_names), *_HEADINGS]]
    table += [[key_text(key), *_project_cells(row, currency or "")] for key, row in rows[:_MOST_PROJECTS]]
    notes = [f"These are the {_MOST_PROJECTS} largest orders."] * (len(rows) > _MOST_PROJECTS)
    notes += _reasons(allocation.problems)
    by = f" by more than {math.ceil(allocation.gap * 1e4) / 1e4:.2%}" if allocation.gap else ""
    notes.append(f"No other allocation is expected to beat this one{by}.")
    return Summary(paragraphs, table, labelled=True, notes=notes, warnings=allocation.warnings)


_HEADINGS = ("owned", "number to buy", "cost", "saving", "chance of losing money", "number if unlimited", "")


def _project_cells(row: dict[str, Any], currency: str) -> list[str]:
    if row["problem"]:
        return [*["-"] * (len(_HEADINGS) - 1), "left out"]
    saving = estimate(row["saving"], currency, (row["saving_low"], row["saving_high"]))
    figures = [bill(row["order_cost"], currency), saving, chance(row["loss_chance"])]
    order = [f"{row['owned']:,}", f"{row['buy']:,}", *(figures if row["buy"] else ["-"] * 3)]
    return [*order, f"{row['wanted']:,}", "" if row["confident"] else "not confident"]


def _spending_text(allocation: Allocation, currency: str | None) -> str:
    projects, budget = counted(len(allocation.buy), "projects"), bill(allocation.budget, currency)
    if not (funded := sum(map(bool, allocation.buy.values()))):
        return f"Buy nothing: in {projects}, no order within {budget} is expected to pay."
    return (
        f"Spend {bill(allocation.spent, currency or '')} of the budget of {budget}, on {funded:,} of "
        f"{projects}. That should save about {estimate(allocation.saving, currency)} after paying for "
        "the orders."
    )


def _larger_budget_text(allocation: Allocation, currency: str | None) -> str:
    if allocation.wanted <= allocation.budget:
        return "A larger budget would save no more."
    most = float(allocation._projects.unlimited.saving[allocation._projects.usable].sum())
    return (
        f"With an unlimited budget, the projects would spend about {estimate(allocation.wanted, currency)} "
        f"and save about {estimate(most, currency)}."
    )


def regret_summary(result: LeastRegret) -> Summary:
    plan, (low, high), currency = result.plan, result.buy_interval, result.plan.costs.currency
    unit = unit_of(plan)
    order = (
        f"Buy {counted(plan.buy, unit)}. On average over the prices, that costs "
        f"{bill(round(plan.order_cost, 2) or plan.order_cost, currency)} and should save about "
        f"{estimate(result.saving, currency)} after paying for it."
        if plan.buy
        else "Buy nothing. On average over the prices, no order is expected to pay."
    )
    if result.unprofitable_share:
        order += f" It is expected to lose money at {chance(result.unprofitable_share)} of the prices."
    if not result.expected_regret:
        knowing = "That is the best choice at all the prices given, so you need not know them more exactly."
    else:
        best = f"{low:,}" if low == high else f"between {low:,} and {high:,}"
        knowing = (
            f"If you knew the prices, you would buy {best} in nine cases out of ten. On average that would "
            f"save about {estimate(result.expected_regret, currency)} more, so do not spend more than that "
            f"to find them out. At most, it would save about {estimate(result.regret.max(), currency)} more."
        )
    worth = sorted(result.value_of_knowing.items(), key=lambda each: -each[1])
    rows = [["knowing only the", "is worth"]]
    rows += [[PRICE_NAMES[name], estimate(value, currency or "")] for name, value in worth]
    paragraphs = [
        order if result.confident else f"{order} {NOT_CONFIDENT}",
        knowing,
    ]
    return Summary(paragraphs, rows if len(worth) > 1 else [], labelled=True, warnings=result.warnings)
