"""The one loop that drives every schedule, in real purchases and in replays."""

from collections.abc import Callable
from typing import Any, Protocol

from dataworth.campaign.books import Books
from dataworth.campaign.records import Delivery, Order
from dataworth.model.errors import InputError
from dataworth.model.protocols import Schedule
from dataworth.schedules.progressive import Progressive


class Buyer(Protocol):
    def ask(self) -> Order | None: ...
    def tell(self, data: Any, y: Any, *, order: int, final: bool) -> Delivery: ...
    def close_order(self, order: int) -> Order: ...


def check_has_an_end(books: Books, schedule: Schedule) -> None:
    terms = books.terms[-1]
    limits = (terms.budget, terms.available, terms.sizes, terms.rounds)
    if terms.goal is not None and isinstance(schedule, Progressive) and limits == (None,) * len(limits):
        raise InputError(
            f"The {schedule.name} schedule cannot tell that a goal is out of reach, and would buy without "
            "end. Set a budget, rounds or available."
        )


def run_loop(buyer: Buyer, acquire: Callable[[int], Any], *, retry: bool) -> None:
    if not callable(acquire):
        raise InputError(f"acquire is {acquire!r:.60}. Give a function that buys so many examples.")
    while (order := buyer.ask()) is not None:
        if not (order.is_new or retry):
            raise InputError(
                f"Order {order.number} is still open, for {order.outstanding:,} examples, and may have "
                "reached the supplier: someone asked for it, or acquire failed midway. Find "
                "out, and then tell() what came, close_order(), or run with retry=True to buy them."
            )
        retry, bought = False, acquire(order.outstanding)
        data, y = bought if isinstance(bought, tuple) and len(bought) == 2 else (bought, None)
        if data is None or (data.shape[0] if hasattr(data, "shape") else _length(data)) == 0:
            buyer.close_order(order.number)
            return
        try:
            if not buyer.tell(data, y, order=order.number, final=True).examples:
                raise InputError(
                    f"acquire returned nothing new for order {order.number}, which stays open. It must "
                    "return rows not seen before, or a Curve whose owned is the new total."
                )
        except Exception as failure:
            # They may have been paid for, and the caller has no other way to them.
            failure.delivery = bought  # type: ignore[attr-defined]
            failure.add_note("What acquire returned is in this exception's `delivery` attribute.")
            raise


def _length(data: Any) -> int | None:
    return len(data) if hasattr(data, "__len__") else None
