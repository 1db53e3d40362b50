"""The choices side by side: buying nothing, this order, and the best size."""

from typing import NamedTuple

from dataworth.model.plan import Plan
from dataworth.model.wording import ANY_CURRENCY, Interval, bill, chance, counted, duration, estimate
from dataworth.planning.objective import itemise
from dataworth.report.text.basis import loss_is_money, loss_text, metric_of, unit_of

TOTAL = "Total cost from now on"


class _Choice(NamedTuple):
    heading: str
    saving: float | None = None
    saving_interval: Interval | None = None
    loss_chance: float | None = None
    payback_years: float | None = None


def _choices(plan: Plan, best: int) -> dict[int, _Choice]:
    """By training size. Choices that end at the same size share a column."""
    owned, total = plan.owned, plan.owned + plan.buy
    choices = {owned: _Choice("Buy nothing")}
    if plan.buy:
        choices[total] = _Choice(
            "This order",
            plan.order_saving,
            plan.order_saving_interval,
            plan.order_loss_chance,
            plan.order_payback_years,
        )
    if best not in choices:
        heading = "All in one order" if plan.goal else "Best size"
        choices[best] = _Choice(
            heading, plan.saving, plan.saving_interval, plan.loss_chance, plan.payback_years
        )
    elif plan.goal is None:
        choices[best] = choices[best]._replace(heading=f"{choices[best].heading} (best size)")
    return choices


def choice_rows(plan: Plan) -> list[tuple[str, ...]]:
    """The headings, then the figures; no rows if nothing was forecast. Money already spent is left out."""
    if (forecast := plan.forecast) is None or plan.best_size is None:
        return []
    choices, unit, metric = _choices(plan, plan.best_size), unit_of(plan), metric_of(plan)
    label = "Cost of mistakes per prediction" if metric == "cost" else f"Expected {metric}"
    if loss_is_money(plan) and not plan.costs.currency:
        label += f" ({ANY_CURRENCY})"
    return [
        ("", *(each.heading for each in choices.values())),
        (f"Number of {unit} to buy", *(f"{size - plan.owned:,}" for size in choices)),
        (f"Number of {unit} in all", *(f"{size:,}" for size in choices)),
        (label, *(loss_text(plan, forecast.error(max(size, 1)), bare=True) for size in choices)),
        *_money_rows(plan, choices),
        *_risk_rows(plan, list(choices.values())),
    ]


def _money_rows(plan: Plan, choices: dict[int, _Choice]) -> list[tuple[str, ...]]:
    assert plan.forecast is not None
    costs = plan.costs if plan.costs.prices_errors else plan.costs.replace(per_error=0, predictions=0)
    items = [itemise(plan.forecast, costs, plan.owned, size) for size in choices]
    bills = costs.order_cost([size - plan.owned for size in choices]).tolist()
    currency = costs.currency or ""
    # One interval rounds all the costs, so that the columns can be compared.
    interval = plan.order_saving_interval if plan.buy else plan.saving_interval
    # A third digit is kept where rounding to two could hide the whole price of the order.
    least = 3 if 0 < plan.order_cost < 10 ** (len(f"{items[0].errors:.0f}") - 2) else 2

    def estimates(amounts: list[float]) -> list[str]:
        return [estimate(each, currency, interval, least) for each in amounts]

    rows = {"Spend now": [bill(each, currency) for each in bills]}
    if any(cpu := [each.cpu for each in items]):
        rows[f"Cost of {'GPU' if costs.per_gpu_hour else 'CPU'} time"] = estimates(cpu)
    if any(errors := [each.errors for each in items]):
        rows["Cost of errors"] = estimates(errors)
    if len(rows) > 1:
        rows[TOTAL] = estimates([sum(parts) for parts in zip(bills, cpu, errors, strict=True)])
    if any(each.saving for each in choices.values()):
        rows["Expected saving"] = [
            "-" if each.saving is None else estimate(each.saving, currency, each.saving_interval)
            for each in choices.values()
        ]
    suffix = "" if currency else f" ({ANY_CURRENCY})"
    return [(label + suffix, *cells) for label, cells in rows.items()]


def _risk_rows(plan: Plan, choices: list[_Choice]) -> list[tuple[str, ...]]:
    rows = []
    if any(each.loss_chance is not None for each in choices):
        chances = ("-" if each.loss_chance is None else chance(each.loss_chance) for each in choices)
        rows.append(("Chance of losing money", *chances))
    if plan.costs.lifetime_years is not None and any(each.saving is not None for each in choices):
        times = (payback_text(each.payback_years) for each in choices[1:])
        rows.append(("Payback time", "-", *times))
    return rows


def payback_text(years: float | None) -> str:
    return "never" if years is None else duration(years)


def sunk_text(plan: Plan) -> str:
    """What `total_cost` counts, and the table does not."""
    if plan.cost_items is None or not plan.cost_items.owned_examples:
        return ""
    return (
        f"Money already spent is left out: the {counted(plan.owned, unit_of(plan))} that you own "
        f"would cost {bill(plan.cost_items.owned_examples, plan.costs.currency)} at today's price."
    )


def total_from_now(plan: Plan) -> float | None:
    """`total_cost` without the examples that are owned."""
    return None if plan.cost_items is None else plan.cost_items.total - plan.cost_items.owned_examples
