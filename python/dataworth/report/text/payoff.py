"""Whether a campaign paid, in words."""

from dataworth.campaign.payoff import Payoff, RealisedSaving
from dataworth.model.wording import Interval, bill, estimate, loss, printable
from dataworth.report.text.summary import aligned

TOTAL = "all"
_NO_CHANGE = 1e-4


def payoff_text(payoff: Payoff) -> str:
    rows = payoff_rows(payoff)
    table = aligned(rows, "<".ljust(len(rows[0]), ">"))
    return printable(f"{verdict_text(payoff)}\n\n{table}\n\n{method_text(payoff)}")


def verdict_text(payoff: Payoff) -> str:
    total, currency = payoff.total, payoff.costs.currency
    before, after = (loss(each, payoff.metric) for each in (total.error_before, total.error_after))
    facts = f"For {bill(total.spent, currency)}, the {payoff.metric} went from {before} to {after}."
    if total.saving is None:
        return facts
    amount = estimate(abs(total.saving), currency, total.saving_interval)
    result = f"After that cost, the estimated {'saving' if total.saving >= 0 else 'loss'} is about {amount}."
    if total.saving_interval is None:
        return f"{facts} {result} The curve does not show how uncertain this is."
    low, high = total.saving_interval
    if low > 0 or high < 0:
        verdict = "The data paid for itself." if low > 0 else "The data did not pay for itself."
    else:
        verdict = "It is not clear whether the data paid for itself."
    return f"{verdict} {facts} {result}"


def payoff_rows(payoff: Payoff) -> list[tuple[str, ...]]:
    """The headings, a row for each order, and the total if there are several."""
    is_priced, currency = payoff.total.saving is not None, payoff.costs.currency or ""
    rows: list[tuple[str, ...]] = [("order", "examples", "spent", f"{payoff.metric} before", "after")]
    rows[0] += ("promised saving (90%)", "realised saving (90%)") if is_priced else ("fall (90%)",)

    def cells(name: str, each: RealisedSaving) -> tuple[str, ...]:
        losses = (loss(value, payoff.metric) for value in (each.error_before, each.error_after))
        row = (name, f"{each.examples:,}", bill(each.spent, currency), *losses)
        if not is_priced:
            return (*row, _fall(each, payoff.metric))
        promised = _amount(each.promised, each.promised_interval, currency)
        return (*row, promised, _amount(each.saving, each.saving_interval, currency))

    for each in payoff.orders:
        rows.append(
            cells(f"correction {each.correction}" if each.correction else str(each.order or "none"), each)
        )
    return rows + [cells(TOTAL, payoff.total)] * (len(payoff.orders) > 1)


def method_text(payoff: Payoff) -> str:
    source = (
        "The losses are read from the latest curve."
        if payoff.scoring_rows is None
        else f"Every model was scored on the same {payoff.scoring_rows:,} rows, without training on them."
    )
    if payoff.total.saving is None:
        return source
    return f"{source} Each saving is the fall in the cost of errors over all predictions, less the spending."


def _amount(amount: float | None, interval: Interval | None, currency: str) -> str:
    if amount is None:
        return ""
    text = estimate(amount, currency, interval)
    if interval is None or interval[0] == interval[1]:
        return text
    return f"{text} ({' to '.join(estimate(each, currency, interval) for each in interval)})"


def _fall(saving: RealisedSaving, metric: str) -> str:
    def signed(value: float) -> str:
        if abs(value) < _NO_CHANGE * saving.error_before:
            return "0"
        return "-" * (value < 0) + loss(abs(value), metric)

    text = signed(saving.error_before - saving.error_after)
    return (
        text if saving.gain_interval is None else f"{text} ({' to '.join(map(signed, saving.gain_interval))})"
    )
