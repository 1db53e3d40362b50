"""A delivery's way into the ledger: what was given, what is new in it, and which order it is charged to."""

from dataclasses import dataclass, field
from os import PathLike
from typing import Any

from dataworth.api.read import read_table
from dataworth.campaign.books import Books, due_for
from dataworth.campaign.records import (
    Closing,
    Delivery,
    Entry,
    Measurement,
    Order,
    Setup,
    Withdrawal,
    no_rows,
)
from dataworth.campaign.setup import reading_of
from dataworth.model.checks import Ints, as_count
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError
from dataworth.model.notice import Notice
from dataworth.model.wording import counted, money
from dataworth.planning.orderable import cost_of_at_least


@dataclass(frozen=True)
class GivenRows:
    """Rows as the caller gave them, with any warnings from reading their file."""

    X: Any
    y: Any
    warnings: tuple[Notice, ...] = ()


@dataclass(frozen=True)
class GivenLabels:
    """Labels for rows of the pool: those at `pool_rows`, or else all those of an order."""

    labels: Any
    pool_rows: Any
    order: int | None


@dataclass(frozen=True)
class GivenTotal:
    """The number of examples now owned, with any curve that was measured on them elsewhere."""

    owned: int
    curve: Curve | None


@dataclass(frozen=True, kw_only=True)
class Arrival:
    """The part of a delivery that the campaign does not have yet."""

    examples: int
    warnings: tuple[Notice, ...] = ()
    rows: bytes | None = None
    measurements: tuple[Measurement, ...] = ()
    pool_rows: Ints = field(default_factory=no_rows)
    skipped_rows: Ints = field(default_factory=no_rows)
    chosen: Ints = field(default_factory=no_rows)


def read_delivery(data: Any, y: Any, owned: int | None, setup: Setup) -> GivenRows | GivenTotal:
    """Check that the arguments of `tell` go together, and read the table if `data` is a path."""
    if isinstance(data, Curve | None):
        if y is not None or (data is None and owned is None):
            raise InputError(
                "Give rows with their labels, or a Curve without labels, or the total now owned."
            )
        return GivenTotal(data.owned if data and owned is None else as_count("owned", owned), data)
    if owned is not None:
        raise InputError("Rows are counted as they come. Leave out owned, which is for a curve.")
    if isinstance(data, str | PathLike):
        table = read_table(data, **reading_of(setup))
        return GivenRows(table.frame, y, tuple(table.warnings))
    return GivenRows(data, y)


def repeated(what: str) -> Arrival:
    """The arrival of a delivery that was added before."""
    return Arrival(examples=0, warnings=(Notice("repeated-delivery", f"{what} Nothing was counted again."),))


def total_arrival(books: Books, given: GivenTotal) -> Arrival:
    """Check a new total, and its curve, against the books."""
    curve, total = given.curve, given.owned
    if curve is not None and total <= books.owned and _was_told(books, curve, total):
        return repeated("These errors were added before.")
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
        return Arrival(examples=total - books.owned) if total > books.owned else same
    _check_comparable(books.curve, curve, total)
    measurement = Measurement(curve=curve, owned=total, elsewhere=True)
    return Arrival(examples=total - books.owned, measurements=(measurement,))


def delivery_entries(
    books: Books, arrival: Arrival, *, number: int | None, paid: float | None, final: bool
) -> tuple[Delivery, list[Entry]]:
    """The delivery, and its entries. One with no new examples leaves only its measurements, if any."""
    order = _awaited_order(books) if number is None else books.order(number)
    examples = arrival.examples
    if not (examples or arrival.rows or arrival.skipped_rows.size):
        warnings = (*arrival.warnings, *_unused_arguments(books, number, paid=paid, final=final))
        return Delivery(number=None, order=None, examples=0, paid=0.0, warnings=warnings), [
            *arrival.measurements
        ]
    if arrival.pool_rows.size or arrival.skipped_rows.size:
        assert order is not None
        paid = due_for(order, examples) if paid is None else paid
    if paid is None:
        paid = (
            cost_of_at_least(examples, books.terms[-1].costs) if order is None else due_for(order, examples)
        )
    delivery = Delivery(
        number=books.next_delivery,
        order=None if order is None else order.number,
        examples=examples,
        paid=paid,
        warnings=(*arrival.warnings, *_order_warnings(order, examples, paid), *_budget_warnings(books, paid)),
        rows=arrival.rows,
        pool_rows=arrival.pool_rows,
        skipped_rows=arrival.skipped_rows,
        chosen=arrival.chosen,
    )
    if final and order is not None and order.is_open and examples < order.outstanding:
        return delivery, [delivery, Closing(order=order.number, paid=0.0), *arrival.measurements]
    return delivery, [delivery, *arrival.measurements]


def closing_entries(
    books: Books, number: int | None, paid: float, *, again: bool
) -> tuple[int, list[Entry], tuple[Notice, ...]]:
    """The order's number, the entries that close it, and any warning. A repeated call has no entries."""
    order = books.open_order if number is None else books.order(number)
    if order is None:
        raise InputError(
            "No order is open, so there is none to close. To add a charge to a closed order, give its number."
        )
    if not order.is_open and paid and not again and books.was_charged(order.number, paid):
        message = (
            f"Order {order.number} already has a charge of {money(paid)}, so this one was not counted. If it "
            "is a second charge of the same amount, repeat this with --again (again=True in Python)."
        )
        return order.number, [], (Notice("payment-not-counted", message),)
    return order.number, [Closing(order=order.number, paid=paid)] if order.is_open or paid else [], ()


def withdrawal_entries(books: Books, number: int) -> tuple[Withdrawal, list[Entry]]:
    """The withdrawal, and its entries. There are none if this was done before."""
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


def _awaited_order(books: Books) -> Order | None:
    """The open order; else the latest that fell short."""
    return next((order for order in reversed(books.orders) if order.outstanding), None)


def _unused_arguments(books: Books, number: int | None, *, paid: float | None, final: bool) -> list[Notice]:
    """A call that brings no examples may be a retry, so it neither pays nor closes. It must say so."""
    notices = []
    if paid is not None:
        message = (
            f"No new examples came, so the {money(paid)} paid was not counted, and the total spent is still "
            f"{money(books.spent)}. To add a charge to an order, close it by its number, with what more was "
            "paid. To correct what the latest delivery cost, withdraw it and add it again."
        )
        notices.append(Notice("payment-not-counted", message))
    if final and (order := books.open_order) is not None and number in (None, order.number):
        message = (
            f"No new examples came, so order {order.number} was not closed, and still waits for "
            f"{counted(order.outstanding, 'examples')}. If no more will come, close it: 'campaign close', or "
            "close_order() in Python."
        )
        notices.append(Notice("order-not-closed", message))
    return notices


def _order_warnings(order: Order | None, examples: int, paid: float) -> list[Notice]:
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


def _budget_warnings(books: Books, paid: float) -> list[Notice]:
    left = books.budget_left
    # Shares of an order's cost may add up to a hair more than it.
    if left is None or not paid or paid - left <= 1e-9 * paid:
        return []
    return [Notice("over-budget", f"The campaign has now spent {money(paid - left)} more than its budget.")]
