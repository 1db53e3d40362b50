"""Reads a delivery, finds what is new in it, and charges it to an order."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Any

import numpy as np

from dataworth.campaign.books import Books, due_for
from dataworth.campaign.records import (
    OUTSIDE,
    Closing,
    Delivery,
    Entry,
    Measurement,
    Order,
    Withdrawal,
    no_rows,
)
from dataworth.model.checks import Ints, as_count
from dataworth.model.costs import Costs
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError
from dataworth.model.notice import Notice
from dataworth.model.wording import bill, counted, listed
from dataworth.planning.orderable import cost_of_at_least
from dataworth.readers.table import Table


class NoLabelsError(InputError):
    """Rows of the pool came back, and none of them has a label."""


@dataclass(frozen=True)
class GivenRows:
    """Rows as the caller gave them, with any warnings from reading their file."""

    X: Any
    y: Any
    warnings: tuple[Notice, ...] = ()
    chosen: Any = None
    zero_padded: Mapping[str, Sequence[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class GivenPool:
    """Unlabelled rows, with the cells of any file that they were read from.

    With `is_the_data`, they are the same table as the labelled rows, and those without a label are the pool.
    """

    features: Any
    written: Any = None
    warnings: tuple[Notice, ...] = ()
    is_the_data: bool = False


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
    zero_padded: Mapping[str, Sequence[str]] = field(default_factory=dict)


def read_delivery(
    data: Any, y: Any, owned: int | None, chosen: Any, read: Callable[[Any], Table]
) -> GivenRows | GivenTotal:
    """Check that the arguments of `tell` go together, and read the table if `data` is a path."""
    if isinstance(data, Curve | None):
        if y is not None or (data is None and owned is None):
            raise InputError(
                "Give rows with their labels, or a Curve without labels, or the total that you now own."
            )
        if chosen is not None:
            raise InputError("chosen marks rows, and none are given. Leave it out.")
        return GivenTotal(data.owned if data and owned is None else as_count("owned", owned), data)
    if owned is not None:
        raise InputError("The campaign counts the rows itself. Leave out owned, which is only for a curve.")
    if isinstance(data, str | PathLike):
        table = read(data)
        return GivenRows(table.frame, y, tuple(table.warnings), chosen, table.zero_padded)
    if isinstance(data, Table):
        return GivenRows(data.frame, y, chosen=chosen, zero_padded=data.zero_padded)
    return GivenRows(data, y, chosen=chosen)


def repeated(what: str) -> Arrival:
    """The arrival of a delivery that was added before."""
    return Arrival(examples=0, warnings=(Notice("repeated-delivery", f"{what} Nothing was counted again."),))


def total_arrival(books: Books, given: GivenTotal) -> Arrival:
    """Check a new total, and its curve, against the books."""
    curve, total = given.curve, given.owned
    if books.pool.parts:
        raise InputError(
            "A campaign with a pool measures its rows itself, since it must know how each was picked. Add "
            "the labels instead. Nothing was added."
        )
    if curve is not None and total <= books.owned and _was_added(books, curve, total):
        return repeated("These errors were added before.")
    if total < books.owned:
        raise InputError(
            f"That is a total of {total:,} {books.unit}, and the campaign already has {books.owned:,}. Give "
            "the number that you own in all, not the size of the delivery, with --owned (owned= in "
            "Python). Nothing was added."
        )
    if total > books.owned and books.row_files:
        raise InputError(
            "This campaign keeps the rows themselves. Add the new rows, and then any errors that you "
            "measured on them. Nothing was added."
        )
    if curve is None:
        same = repeated(f"The campaign already has {total:,} {books.unit}.")
        return Arrival(examples=total - books.owned) if total > books.owned else same
    _check_comparable(books.curve, curve, total)
    measurement = Measurement(curve=curve, owned=total, elsewhere=True)
    return Arrival(examples=total - books.owned, measurements=(measurement,))


def delivery_entries(
    books: Books,
    arrival: Arrival,
    *,
    number: int | None,
    paid: float | None,
    final: bool,
    supplier: str | None,
) -> tuple[Delivery, list[Entry]]:
    """The delivery, and its entries. One with no new examples leaves only its measurements, if any."""
    order, examples = _order_for(books, arrival, number, supplier), arrival.examples
    if not (examples or arrival.rows or arrival.skipped_rows.size):
        warnings = (*arrival.warnings, *_unused_arguments(books, number, paid=paid, final=final))
        nothing = Delivery(number=None, order=None, examples=0, paid=0.0, warnings=warnings, unit=books.unit)
        return nothing, [*arrival.measurements]
    delivery = Delivery(
        number=books.next_delivery,
        order=None if order is None else order.number,
        examples=examples,
        paid=0.0,
        rows=arrival.rows,
        pool_rows=arrival.pool_rows,
        skipped_rows=arrival.skipped_rows,
        chosen=arrival.chosen,
        zero_padded=arrival.zero_padded,
        supplier=supplier or (order or books.terms[-1]).supplier,
        unit=books.unit,
        currency=books.currency,
    )
    shares = books.examples_by_order(delivery)
    unordered = examples - sum(shares.values())
    if paid is None:
        paid = sum(due_for(books.order(each), count) for each, count in shares.items())
        paid += cost_of_at_least(unordered, _prices_of(books, delivery.supplier)) if unordered else 0.0
    notices = (
        _order_warnings(books, order, examples, paid)
        if not books.pool.parts
        else _pool_warnings(books, order, unordered, paid)
    )
    notices += _supplier_warnings(books, [each for each, count in shares.items() if count], supplier)
    delivery = replace(
        delivery, paid=paid, warnings=(*arrival.warnings, *notices, *budget_warnings(books, paid))
    )
    if final and order is not None and order.is_open and _falls_short(order, delivery):
        return delivery, [delivery, Closing(order=order.number, paid=0.0), *arrival.measurements]
    return delivery, [delivery, *arrival.measurements]


def closing_entries(
    books: Books, number: int | None, paid: float, *, again: bool, return_rows: bool
) -> tuple[int, list[Entry], tuple[Notice, ...]]:
    """The order's number, the entries that close it, and any warning. A repeated call has no entries."""
    order = books.open_order if number is None else books.order(number)
    if order is None:
        raise InputError(
            "No order is open, so there is none to close. To add a charge to a closed order, give its number."
        )
    if not order.is_open and paid and not again and books.was_charged(order.number, paid):
        message = (
            f"Order {order.number} already has a charge of {bill(paid, books.currency)}, so this one was not "
            "counted. If it is a second charge of the same amount, repeat this with --again "
            "(again=True in Python)."
        )
        return order.number, [], (Notice("payment-not-counted", message),)
    if return_rows and order.pool_rows is None:
        raise InputError(
            f"Order {order.number} has no rows of a pool to return. Close it without that option."
        )
    returns_rows = return_rows and bool(order.waiting_rows.size)
    closing = Closing(order=order.number, paid=paid, returns_rows=returns_rows)
    return order.number, [closing] if order.is_open or paid or returns_rows else [], ()


def withdrawal_entries(books: Books, number: int) -> tuple[Withdrawal, list[Entry]]:
    """The withdrawal, and its entries. There are none if this was done before."""
    for earlier in books.withdrawals:
        if earlier.delivery == number:
            return earlier, []
    if not books.deliveries or (last := books.deliveries[-1]).number != number:
        raise InputError(
            f"Delivery {number} is not the latest, and only the latest can be withdrawn. Check the history."
        )
    if books.ordered_since_last_delivery:
        raise InputError(
            f"Order {len(books.orders)} was made after delivery {number}, and depends on it, so the "
            "delivery cannot be withdrawn. To leave it out, start a new campaign from the rows that you "
            "trust."
        )
    if books.corrected_last_delivery:
        raise InputError(
            f"Labels of delivery {number} have been corrected since, so it cannot be withdrawn. Correct any "
            "others that are wrong, or start a new campaign from the rows that you trust."
        )
    withdrawal = Withdrawal(
        delivery=number, examples=last.examples, paid=last.paid, unit=books.unit, currency=books.currency
    )
    return withdrawal, [withdrawal]


def _was_added(books: Books, curve: Curve, total: int) -> bool:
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


def _prices_of(books: Books, supplier: str | None) -> Costs:
    if (costs := books.costs_of(supplier)) is None:
        raise InputError(
            f"The campaign has no prices for the supplier {supplier!r}. Check its name, or say what this "
            "delivery cost with --paid (paid= in Python). Nothing was added."
        )
    return costs


def _supplier_warnings(books: Books, orders: list[int], named: str | None) -> list[Notice]:
    """Rejects rows that were ordered from several suppliers, unless the one that labelled them is named."""
    suppliers = {books.order(each).supplier for each in orders}
    if named is None and len(suppliers) > 1:
        raise InputError(
            f"These rows belong to orders {listed(orders)}, which went to different suppliers. Add the rows "
            "of each order as a delivery of their own. Nothing was added."
        )
    if named is None or suppliers <= {named}:
        return []
    message = (
        f"These rows were ordered from another supplier. They are recorded as labelled by {named}, and "
        "counted at the order's price unless you said what was paid."
    )
    return [Notice("other-supplier", message)]


def _order_for(books: Books, arrival: Arrival, number: int | None, supplier: str | None) -> Order | None:
    """The latest order that listed any of these rows, or else their supplier's latest incomplete order."""
    named = None if number is None else books.order(number)
    rows = np.append(arrival.pool_rows[arrival.pool_rows != OUTSIDE], arrival.skipped_rows)
    numbers = set(books.pool.order[rows].tolist()) - {0}
    if (
        named is not None
        and named.pool_rows is not None
        and (arrival.rows or numbers)
        and number not in numbers
    ):
        raise InputError(
            f"Order {number} is for particular rows of the pool, and these are none of them. Leave out the "
            "order's number, or add the rows that were ordered. Nothing was added."
        )
    if numbers:
        return books.order(max(numbers))
    short = (each for each in reversed(books.orders) if each.outstanding and each.pool_rows is None)
    latest = next((each for each in short if supplier in (None, each.supplier) or not each.supplier), None)
    is_stale = latest and not (latest.is_open or supplier or latest.supplier == books.terms[-1].supplier)
    if latest is not None and is_stale and named is None and arrival.examples:
        raise InputError(
            f"These examples may be late for order {latest.number}, or they may be from the new supplier. "
            "Say which with --order or --supplier (order= or supplier= in Python). Nothing was added."
        )
    return named or latest


def _falls_short(order: Order, delivery: Delivery) -> bool:
    if order.pool_rows is None:
        return delivery.examples < order.outstanding
    return not np.isin(order.waiting_rows, np.append(delivery.pool_rows, delivery.skipped_rows)).all()


def _pool_warnings(books: Books, order: Order | None, unordered: int, paid: float) -> list[Notice]:
    notices = []
    if order is not None and not order.is_open:
        notices += _order_warnings(books, order, 0, paid)
    if unordered:
        what = counted(unordered, books.unit)
        message = (
            f"This delivery has {what} that no order asked for. The delivery was counted at "
            f"{bill(paid, books.currency)}."
        )
        if (waiting := books.open_order) is not None and order is None:
            message += f" Order {waiting.number} is still waiting for its own rows."
        notices.append(Notice("unordered-delivery", message))
    return notices


def _unused_arguments(books: Books, number: int | None, *, paid: float | None, final: bool) -> list[Notice]:
    """Warn that `paid` and `final` were ignored. A call with no new examples may be a retry."""
    notices = []
    if paid is not None:
        message = (
            f"The delivery has no new {books.unit}, so the {bill(paid, books.currency)} paid was not "
            f"counted, and the total spent is still {bill(books.spent, books.currency)}. To add a charge to "
            "an order, close that order and give the extra amount with --paid (paid= in Python). To "
            "correct what the latest delivery cost, withdraw it and add it again."
        )
        notices.append(Notice("payment-not-counted", message))
    if final and (order := books.open_order) is not None and number in (None, order.number):
        message = (
            f"The delivery has no new {books.unit}, so order {order.number} was not closed, and is still "
            f"waiting for {counted(order.outstanding, books.unit)}. If no more will arrive, close it with "
            "'campaign close' (close_order() in Python)."
        )
        notices.append(Notice("order-not-closed", message))
    return notices


def _order_warnings(books: Books, order: Order | None, examples: int, paid: float) -> list[Notice]:
    if order is None:
        message = f"No order was waiting for this delivery. It was counted at {bill(paid, books.currency)}."
        return [Notice("unordered-delivery", message)]
    notices = []
    if not order.is_open and order.outstanding:
        message = f"Order {order.number} had been closed. This late delivery was counted towards it."
        notices.append(Notice("late-delivery", message))
    if examples > order.outstanding:
        message = (
            f"The delivery has {counted(examples - order.outstanding, order.unit)} more than order "
            f"{order.number} was waiting for. They are kept, and counted as free unless you said what was "
            "paid."
        )
        notices.append(Notice("surplus", message))
    return notices


def budget_warnings(books: Books, paid: float) -> list[Notice]:
    left = books.budget_left
    # Shares of an order's cost may add up to slightly more than it.
    if left is None or not paid or paid - left <= 1e-9 * paid:
        return []
    return [
        Notice(
            "over-budget",
            f"The campaign has now spent {bill(paid - left, books.currency)} more than its budget.",
        )
    ]
