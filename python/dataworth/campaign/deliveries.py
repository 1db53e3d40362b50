"""Which order a delivery is for, and what it costs."""

from dataclasses import dataclass

from dataworth.campaign.books import Books, due_for
from dataworth.campaign.records import Closing, Delivery, Entry, Measurement, Order, Withdrawal
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError
from dataworth.model.notice import Notice
from dataworth.model.wording import counted, money
from dataworth.planning.orderable import cost_of_at_least


@dataclass(frozen=True, kw_only=True)
class Arrival:
    """What came, less anything that came before."""

    examples: int
    warnings: tuple[Notice, ...] = ()
    rows: bytes | None = None


def repeated(what: str) -> Arrival:
    return Arrival(examples=0, warnings=(Notice("repeated-delivery", f"{what} Nothing was counted again."),))


def delivery_entries(
    books: Books, arrival: Arrival, *, number: int | None, paid: float | None, final: bool
) -> tuple[Delivery, list[Entry]]:
    """The delivery, and what to write down of it: nothing, if it brings nothing."""
    order = _order_awaited(books) if number is None else books.order(number)
    examples = arrival.examples
    if not examples:
        warnings = arrival.warnings or ((_payment_not_counted(paid),) if paid else ())
        return Delivery(number=None, order=None, examples=0, paid=0.0, warnings=warnings), []
    if paid is None:
        paid = (
            cost_of_at_least(examples, books.terms[-1].costs) if order is None else due_for(order, examples)
        )
    delivery = Delivery(
        number=1 + sum(1 for each in books.deliveries if each.number) + len(books.withdrawals),
        order=None if order is None else order.number,
        examples=examples,
        paid=paid,
        warnings=(*arrival.warnings, *_against_order(order, examples, paid), *_against_budget(books, paid)),
        rows=arrival.rows,
    )
    if final and order is not None and order.is_open and examples < order.outstanding:
        return delivery, [delivery, Closing(order=order.number, paid=0.0)]
    return delivery, [delivery]


def closing_entry(books: Books, number: int | None, paid: float) -> tuple[int, list[Entry]]:
    """The order's number, and what to write down: nothing, if this was said before."""
    order = books.open_order if number is None else books.order(number)
    if order is None:
        raise InputError("No order is open, so there is none to close. See the campaign's status.")
    is_news = order.is_open or (paid and not books.was_charged(order.number, paid))
    return order.number, [Closing(order=order.number, paid=paid)] if is_news else []


def withdrawal_entry(books: Books, number: int) -> tuple[Withdrawal, list[Entry]]:
    for earlier in books.withdrawals:
        if earlier.delivery == number:
            return earlier, []
    if not books.deliveries or (last := books.deliveries[-1]).number != number:
        raise InputError(
            f"Delivery {number} is not the latest, and only that can be withdrawn. Check the history."
        )
    if books.ordered_since_last_delivery:
        raise InputError(
            f"Order {len(books.orders)} was made after delivery {number}, and rests on it, so it cannot be "
            "withdrawn. To do without it, begin a new campaign from the rows that you trust."
        )
    withdrawal = Withdrawal(delivery=number, examples=last.examples, paid=last.paid)
    return withdrawal, [withdrawal]


def _order_awaited(books: Books) -> Order | None:
    """The open order; else the latest that fell short."""
    return next((order for order in reversed(books.orders) if order.outstanding), None)


def _payment_not_counted(paid: float) -> Notice:
    return Notice(
        "payment-not-counted",
        f"These errors bring no new examples, so the {money(paid)} paid was not counted. To add a charge to "
        "an order, close it by its number, with what more was paid.",
    )


def _against_order(order: Order | None, examples: int, paid: float) -> list[Notice]:
    if order is None:
        message = f"No order was waiting for this delivery. It was counted at {money(paid)}."
        return [Notice("unordered-delivery", message)]
    notices = []
    if not order.is_open and order.outstanding:
        message = f"Order {order.number} had been closed. This late delivery was counted towards it."
        notices.append(Notice("late-delivery", message))
    if examples > order.outstanding:
        message = (
            f"The delivery has {counted(examples - order.outstanding, 'examples')} more than order "
            f"{order.number} was waiting for. They are kept, and counted as free unless you said what was "
            "paid."
        )
        notices.append(Notice("surplus", message))
    return notices


def _against_budget(books: Books, paid: float) -> list[Notice]:
    left = books.budget_left
    # Shares of an order's cost may add up to a hair more than it.
    if left is None or not paid or paid - left <= 1e-9 * paid:
        return []
    return [Notice("over-budget", f"The campaign has now spent {money(paid - left)} more than its budget.")]


def curve_arrival(books: Books, curve: Curve | None, total: int) -> tuple[Arrival, list[Measurement]]:
    if curve is not None and total <= books.owned and _was_told(books, curve, total):
        return repeated("These errors were added before."), []
    if total < books.owned:
        raise InputError(
            f"That is a total of {total:,} examples, and the campaign already has {books.owned:,}. Say how "
            "many you own in all, not how many came: owned=, or --owned. Nothing was added."
        )
    if total > books.owned and books.row_files:
        raise InputError(
            "This campaign keeps the rows themselves. Add the new rows, and then any errors that you "
            "measured on them. Nothing was added."
        )
    if curve is None:
        same = repeated(f"The campaign already has {total:,} examples.")
        return Arrival(examples=total - books.owned) if total > books.owned else same, []
    _check_comparable(books.curve, curve, total)
    return Arrival(examples=total - books.owned), [Measurement(curve=curve, owned=total, elsewhere=True)]


def _was_told(books: Books, curve: Curve, total: int) -> bool:
    return any(each.owned == total and each.curve == curve for each in books.measurements)


def _check_comparable(earlier: Curve | None, curve: Curve, total: int) -> None:
    if total < curve.n.max():
        raise InputError(
            f"owned is {total:,}, but the curve was trained on {curve.n.max():,}. Give the total that you "
            "own."
        )
    for name in ("metric", "unit"):
        if earlier is not None and getattr(curve, name) != getattr(earlier, name):
            raise InputError(
                f"The new curve's {name} is {getattr(curve, name)!r}, and the campaign's is "
                f"{getattr(earlier, name)!r}. Measure it as before. Nothing was added."
            )
