"""A campaign in words."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from dataworth.campaign.records import (
    EXAMPLES,
    CampaignHistory,
    CampaignStatus,
    Correction,
    Delivery,
    Order,
    PoolAddition,
    Record,
    Terms,
    Withdrawal,
)
from dataworth.model.wording import bill, counted, listed, loss, printable, singular, size_noun
from dataworth.report.text.plan import headline_in
from dataworth.report.text.summary import aligned

_STAGES = {
    "unmeasured": "Some of the {unit} that you own have not been measured yet.",
    "stopped": "The last plan was to stop.",
    "ready": "The campaign is ready for the next order.",
}


def placed_order_text(order: Order) -> str:
    what = _order_text(order)
    if order.is_new:
        return f"{what}."
    skipped = f" {order.skipped:,} came back with no label." if order.skipped else ""
    if not order.is_open:
        progress = f"{order.delivered:,} delivered, for {bill(order.spent, order.currency)}"
        return f"{what}, placed on {_day(order.at)}, is closed: {progress}.{skipped}"
    progress = (
        f"{order.delivered:,} delivered and {order.outstanding:,} outstanding"
        if order.delivered
        else "nothing has been delivered"
    )
    return f"{what}, placed on {_day(order.at)}, is still open: {progress}.{skipped}"


def _order_text(order: Order) -> str:
    what = f"{counted(order.size, order.unit)}{_from(order.supplier)}"
    return f"Order {order.number}: {what} for {bill(order.cost, order.currency)}"


def _from(supplier: str | None) -> str:
    return "" if supplier is None else f" from {printable(supplier)}"


def correction_text(correction: Correction) -> str:
    if correction.number is None:
        return "No labels were changed."
    changes = Counter(
        f"'{old!s:.40}' to '{new!s:.40}'"
        for old, new in zip(correction.before, correction.after, strict=True)
        if old != new
    )
    kinds = listed((f"{count:,} from {change}" for change, count in changes.most_common()), 3)
    of = f" of the {correction.checked:,} checked" * (correction.changed < correction.checked)
    what = f"changed {counted(correction.changed, 'labels')}{of}{f' ({kinds})' * bool(changes)}"
    return printable(
        f"Correction {correction.number}: {what}, for {bill(correction.paid, correction.currency)}."
    )


def delivery_text(delivery: Delivery) -> str:
    if delivery.number is None:
        return f"No {delivery.unit} were added."
    towards = "" if delivery.order is None else f" towards order {delivery.order}"
    what = f"{counted(delivery.examples, delivery.unit)}{_from(delivery.supplier)}{towards}"
    return f"Delivery {delivery.number}: {what}, for {bill(delivery.paid, delivery.currency)}."


def withdrawal_text(withdrawal: Withdrawal) -> str:
    what = f"{counted(withdrawal.examples, withdrawal.unit)} and {bill(withdrawal.paid, withdrawal.currency)}"
    return f"Delivery {withdrawal.delivery} was withdrawn: its {what} no longer count."


def addition_text(addition: PoolAddition) -> str:
    known = f" Left out {addition.left_out:,} that the campaign already has." if addition.left_out else ""
    return f"Added {counted(addition.added, 'rows')} to the pool.{known}"


def status_text(status: CampaignStatus) -> str:
    rows = status_rows(status) + _term_rows(
        status.terms, status.curve.metric if status.curve else "error", status.unit
    )
    return printable(f"{stage_text(status)}\n\n{aligned(rows, '<<', indent=2)}")


def stage_text(status: CampaignStatus) -> str:
    if status.open_order is not None:
        return placed_order_text(status.open_order)
    return _STAGES[status.stage].format(unit=status.unit)


def status_rows(status: CampaignStatus) -> list[tuple[str, str]]:
    order, curve, terms = status.open_order, status.curve, status.terms
    currency = terms.costs.currency or ""
    rows = [
        (f"{status.unit[:1].upper()}{status.unit[1:]} owned", f"{status.owned:,}"),
        ("Bought", f"{status.bought:,}"),
        ("Orders placed", f"{status.orders:,}"),
        ("Spent", bill(status.spent, currency)),
    ]
    if order is not None:
        rows.append(("Still due", bill(status.committed, currency)))
    if status.budget_left is not None and terms.budget is not None:
        rows.append(
            ("Budget left", f"{bill(status.budget_left, currency)} of {bill(terms.budget, currency)}")
        )
    if (pool := status.pool) is not None:
        counts = {
            "chosen": pool.chosen,
            "drawn at random": pool.random,
            "waiting for labels": pool.waiting,
            "skipped": pool.skipped,
        }
        gone = "".join(f", {count:,} {what}" for what, count in counts.items() if count)
        rows += [
            ("Pool", f"{pool.left:,} of {counted(pool.size, 'rows')} left{gone}"),
            ("Selector", pool.selector),
        ]
    if curve is not None:
        latest = loss(float(curve.mean_error[-1]), curve.metric)
        size = counted(int(curve.sizes[-1]), curve.unit)
        rows.append((f"Measured {curve.metric}", f"{latest}, trained on {size}"))
        if curve.learner:
            rows.append(("Learner", printable(curve.learner)))
    return rows


def history_text(history: CampaignHistory) -> str:
    metric = history.measurements[-1].curve.metric if history.measurements else "error"
    orders = (
        aligned(order_rows(history.orders, metric), "><>>>>>><")
        if history.orders
        else "No order has been placed."
    )
    return printable(f"{orders}\n\n{aligned(event_rows(history, metric), '<<')}")


def event_rows(history: CampaignHistory, metric: str) -> list[tuple[str, str]]:
    """When, and what happened; the oldest first."""
    events = sorted(_events(history, metric), key=lambda each: each[0].at)
    return [(f"{record.at.astimezone():%Y-%m-%d %H:%M}", event) for record, event in events]


def terms_text(terms: Terms, metric: str, unit: str) -> str:
    return ". ".join(f"{name}: {value}" for name, value in _term_rows(terms, metric, unit, with_budget=True))


def order_rows(orders: tuple[Order, ...], metric: str) -> Sequence[tuple[str, ...]]:
    """The headings, then a row for each order."""
    rows = [
        ("order", "placed", "ordered", "delivered", "spent", "trained on", "forecast (90%)", "measured", "")
    ]
    for order in orders:
        figures = (f"{order.size:,}", f"{order.delivered:,}", bill(order.spent, order.currency))
        is_filled = order.delivered + order.skipped >= order.size
        state = "" if is_filled else "closed early" if order.delivered else "cancelled"
        state = "open" if order.is_open else state
        state = f"{state}{_from(order.supplier)}".strip()
        rows.append((str(order.number), _day(order.at), *figures, *_outcome_cells(order, metric), state))
    return rows


def _outcome_cells(order: Order, metric: str) -> tuple[str, str, str]:
    if (outcome := order.outcome) is None:
        return "", "", ""
    forecast = ""
    if outcome.expected is not None and outcome.interval is not None:
        low, high = (loss(each, metric) for each in outcome.interval)
        forecast = loss(outcome.expected, metric) + (f" ({low} to {high})" if low != high else "")
    return f"{outcome.size:,}", forecast, loss(outcome.measured, metric)


def _events(history: CampaignHistory, metric: str) -> list[tuple[Record, str]]:
    unit = size_noun(history.measurements[-1].curve.unit) if history.measurements else EXAMPLES
    events: list[tuple[Record, str]] = [
        (each, f"{terms_text(each, metric, unit)}.") for each in history.terms
    ]
    for delivery in history.deliveries:
        began = f"Began with {counted(delivery.examples, unit)}."
        events.append((delivery, delivery_text(delivery) if delivery.number else began))
        events += [(delivery, f"Warning: {each.message}") for each in delivery.warnings]
    events += [(each, addition_text(each)) for each in history.pool_additions]
    for measurement in history.measurements:
        curve = measurement.curve
        size = counted(int(curve.sizes[-1]), curve.unit)
        result = f"{loss(float(curve.mean_error[-1]), curve.metric)}, trained on {size}"
        if measurement.evidence is not None and measurement.evidence.error is not None:
            estimate = loss(measurement.evidence.error, curve.metric)
            result += f". With all {measurement.owned:,}, the estimate for future rows is {estimate}"
        events.append((measurement, f"Measured{' elsewhere' * measurement.elsewhere}: {result}."))
    events += [(each, correction_text(each)) for each in history.corrections]
    events += [(each, withdrawal_text(each)) for each in history.withdrawals]
    events += [(plan, f"Plan: {headline_in(plan.text)}") for plan in history.plans if plan.text]
    return events + [(each, f"{_order_text(each)}.") for each in history.orders]


def _term_rows(terms: Terms, metric: str, unit: str, *, with_budget: bool = False) -> list[tuple[str, str]]:
    costs, goal, currency = terms.costs, terms.goal, terms.costs.currency or ""
    each = f"per {singular(unit)}"
    prices = [f"{bill(costs.per_example, currency)} {each}"] if costs.per_example is not None else []
    prices += [f"{bill(price, currency)} from {count:,} on ({costs.tiering})" for count, price in costs.tiers]
    prices += [f"{bill(price, currency)} per pack of {count:,}" for count, price in costs.packs]
    amounts = {
        "per order": costs.per_order,
        "minimum charge": costs.min_charge,
        "per CPU second": 0 if costs.per_gpu_hour else costs.per_cpu_second,
        "per GPU hour": costs.per_gpu_hour,
    }
    prices += [f"{bill(amount, currency)} {what}" for what, amount in amounts.items() if amount]
    if costs.min_order > 1:
        prices.append(f"no order below {costs.min_order:,}")
    if costs.per_error is not None and costs.predictions is not None:
        prices.append(
            f"{bill(costs.per_error, currency)} per error over {bill(costs.predictions, '')} predictions"
        )
    is_trusted = terms.supplier in terms.trusted
    rows = {
        "Supplier": terms.supplier
        and printable(terms.supplier) + ", whose labels are not trusted" * (not is_trusted),
        "Trusted": printable(", ".join(terms.trusted)),
        "Prices": ", ".join(prices),
        "Goal": goal and f"{loss(goal.error, metric)} at {goal.confidence:.0%} confidence",
        "Budget": bill(terms.budget, currency) if with_budget and terms.budget is not None else None,
        "Available": None if terms.available is None else f"{terms.available:,}",
        "Sizes": None if terms.sizes is None else _sizes_text(terms.sizes),
        "Rounds": None if terms.rounds is None else f"at most {terms.rounds:,}",
        "Schedule": printable(terms.schedule),
    }
    return [(name, value) for name, value in rows.items() if value]


def _sizes_text(sizes: tuple[int, ...]) -> str:
    if len(sizes) > 5:
        return f"{len(sizes):,} sizes from {sizes[0]:,} to {sizes[-1]:,}"
    return " or ".join(f"{size:,}" for size in sizes) or "none above the number owned"


def _day(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d}"
