"""`Campaign`: asking for orders, telling what was delivered, and the loop that does both."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sized
from dataclasses import replace
from functools import partial
from os import PathLike
from typing import Any, Self, Unpack

from numpy.typing import ArrayLike

from dataworth.api.forecast import ForecastOptions
from dataworth.campaign import ordering
from dataworth.campaign.bookkeeper import Bookkeeper
from dataworth.campaign.books import Books
from dataworth.campaign.deliveries import (
    Arrival,
    GivenLabels,
    GivenRows,
    GivenTotal,
    closing_entries,
    delivery_entries,
    read_delivery,
    total_arrival,
    withdrawal_entries,
)
from dataworth.campaign.ledger import FileLedger, MemoryLedger
from dataworth.campaign.records import (
    CampaignHistory,
    CampaignStatus,
    Delivery,
    Entry,
    Order,
    PoolPart,
    Setup,
    Terms,
    Withdrawal,
)
from dataworth.campaign.setup import (
    RUN_OPTIONS,
    check_learner,
    check_names,
    check_same_learner,
    make_setup,
    reading_of,
    run_options,
    with_selector,
)
from dataworth.campaign.terms import (
    TermOptions,
    changed_terms,
    check_goal,
    check_has_an_end,
    make_terms,
    usable_schedule,
)
from dataworth.measuring.learners import DEFAULT_LEARNER
from dataworth.measuring.options import MeasureOptions, RunOptions
from dataworth.model.checks import as_amount, as_count
from dataworth.model.costs import Costs
from dataworth.model.curve import Curve
from dataworth.model.errors import DataworthWarning, InputError
from dataworth.model.plan import Plan
from dataworth.planning.problem import Schedule
from dataworth.pools.selectors import Selector
from dataworth.readers.options import TableOptions


class Campaign:
    """Buying in rounds: `ask` for an order, and `tell` what came. A ledger keeps the accounts.

    Args:
        costs: The prices.
        data: What is in hand: rows (X), which are measured now, or a Curve that was measured elsewhere.
        y: The rows' labels, or the name of their column.
        ledger: A new file to keep the campaign in, which `Campaign.open` takes up again. Else memory.
        learner: What to train on the rows, as in `measure`.
        pool: Unlabelled rows in the same form as `data`. Each order then names the rows to label.
        selector: The rule that chooses them, or its name; by default "auto".
        owned: Examples in hand, if they are more than a Curve says.
        available: The most that one could own.
        sizes: The only totals that one may end with.
        budget: The most to spend on orders, over the whole campaign.
        rounds: The most orders to place, over the whole campaign.
        schedule: The rule that chooses each order, or its name.
        goal_error: The loss to get down to, in place of a price per error.
        confidence: The chance with which to reach it.
        measuring: Options of `measure`. `groups`, `time` and `sample_weight` name columns.
        forecasting: Options of `forecast`.
        reading: Options of `read_table`, for deliveries that are told as a file's path.
    """

    def __init__(
        self,
        costs: Costs,
        data: Any = None,
        y: Any = None,
        *,
        ledger: str | PathLike[str] | None = None,
        learner: Any = DEFAULT_LEARNER,
        pool: Any = None,
        selector: str | Selector | None = None,
        owned: int | None = None,
        available: int | None = None,
        sizes: ArrayLike | None = None,
        budget: float | None = None,
        rounds: int | None = None,
        schedule: str | Schedule = "adaptive",
        goal_error: float | None = None,
        confidence: float = 0.9,
        measuring: MeasureOptions | None = None,
        forecasting: ForecastOptions | None = None,
        reading: TableOptions | None = None,
    ) -> None:
        measuring = measuring or {}
        setup = make_setup(learner, measuring, forecasting or {}, reading or {}, for_file=ledger is not None)
        setup = with_selector(setup, selector, None)
        terms: TermOptions = {
            "costs": costs,
            "available": available,
            "sizes": sizes,
            "budget": budget,
            "rounds": rounds,
            "schedule": schedule,
            "goal_error": goal_error,
            "confidence": confidence,
        }
        file = None if ledger is None else FileLedger(ledger, create=True)
        if file is not None and not file.is_empty():
            raise _ledger_in_use(ledger)
        running = run_options(measuring)
        # The file comes last, so that options which measuring refuses leave none behind.
        rule = None if isinstance(selector, str) else selector
        self._keeper = Bookkeeper(draft := MemoryLedger(), learner, rule, running)
        draft.append(_first_entries(setup, learner, data, y, owned, terms), 0)
        if pool is not None:
            from dataworth.measuring.data.frames import as_features

            if ledger is not None:
                raise InputError("A ledger file cannot hold a pool yet. Leave out the ledger.")
            features = as_features("The pool", pool)
            with self._keeper.current_books():
                self._keeper.append([PoolPart(size=features.shape[0], features=features)])
        if data is not None:
            check_goal(self.status().terms, self.measure())
        if file is not None and not self._keeper.move_to(file):
            raise _ledger_in_use(ledger)
        self._keeper.keep_schedule(schedule)

    @classmethod
    def open(
        cls,
        ledger: str | PathLike[str],
        *,
        learner: Any = None,
        schedule: Schedule | None = None,
        selector: Selector | None = None,
        measuring: RunOptions | None = None,
    ) -> Self:
        """Take up the campaign in a file.

        A `learner` or `schedule` that was an object must be given again. `measuring` takes the options that
        no ledger keeps: `n_jobs`, `progress`, `keep_fits` and `scheduler`.
        """
        check_names("measuring", measuring or {}, RUN_OPTIONS)
        campaign = cls.__new__(cls)
        campaign._keeper = Bookkeeper(FileLedger(ledger), learner, selector, run_options(measuring or {}))
        with campaign._keeper.current_books() as books:
            check_same_learner(books.setup, learner)
        if schedule is not None:
            if (name := campaign.status().terms.schedule) != usable_schedule(schedule).name:
                raise InputError(f"The campaign's schedule is {name!r}. Give that one, or call change().")
            campaign._keeper.keep_schedule(schedule)
        return campaign

    @property
    def reading(self) -> dict[str, Any]:
        """The options of `read_table` that the campaign began with."""
        with self._keeper.current_books() as books:
            return reading_of(books.setup)

    def ask(self) -> Order | None:
        """The order to place, which is now in the ledger; None to stop.

        While an order is open, that is the answer, and its `is_new` is false: do not place it again.
        """
        return self._ask(partial(ordering.explained_order, choose=self._keeper.choose))

    def tell(
        self,
        data: Any = None,
        y: Any = None,
        *,
        labels: Any = None,
        owned: int | None = None,
        order: int | None = None,
        paid: float | None = None,
        final: bool = False,
        all_new: bool = False,
        dry_run: bool = False,
    ) -> Delivery:
        """Add a delivery. One that was added before counts once. Read the result's `warnings`.

        Args:
            data: The new rows (X, or a table's path), or a Curve measured elsewhere on all that is now owned.
            y: The rows' labels. Leave it out if they are in the same column as before.
            owned: The total now in hand, if a Curve says less. Alone, a delivery that is not yet measured.
            order: The number of its order. By default the open one, else the latest that fell short.
            paid: What it cost. By default its share of the order's cost.
            final: Close the order even if it is short. Else it stays open for the rest.
            all_new: Count every row, even those that look like earlier ones.
            dry_run: Check it and say what would be counted, but add nothing.
        """
        paid = None if paid is None else as_amount("paid", paid)
        number = None if order is None else as_count("order", order)
        with self._keeper.current_books() as books:
            setup = books.setup
        given = read_delivery(data, y, owned, setup) if labels is None else GivenLabels(labels, None, number)
        while True:
            with self._keeper.current_books() as books:
                arrival = _check_delivery(books, given, all_new=all_new)
                delivery, entries = delivery_entries(books, arrival, number=number, paid=paid, final=final)
                if dry_run or self._keeper.append(entries):
                    return delivery
            # Another program wrote to the ledger meanwhile, perhaps this same delivery, so check it again.

    def withdraw(self, delivery: int) -> Withdrawal:
        """Take back the latest delivery, by its number, unless an order has followed it."""
        number = as_count("delivery", delivery)
        while True:
            with self._keeper.current_books() as books:
                withdrawal, entries = withdrawal_entries(books, number)
                if self._keeper.append(entries):
                    return withdrawal

    def close_order(self, order: int | None = None, *, paid: float = 0.0, again: bool = False) -> Order:
        """Stop waiting for an order, or add a charge to it.

        Args:
            order: Its number. By default the open one.
            paid: Any further charge. If the order already has a charge of this amount, the call is taken
                for a retry: nothing is counted, and a `DataworthWarning` says so.
            again: Count the charge even if the order already has one of this amount.
        """
        number, paid = None if order is None else as_count("order", order), as_amount("paid", paid)
        while True:
            with self._keeper.current_books() as books:
                closed, entries, notices = closing_entries(books, number, paid, again=again)
                if self._keeper.append(entries):
                    for notice in notices:
                        warnings.warn(notice.message, DataworthWarning, stacklevel=2)
                    return replace(books.order(closed), warnings=notices)

    def change(self, **terms: Unpack[TermOptions]) -> Terms:
        """Set new terms for the orders still to come. An open order keeps its price.

        The terms are `costs`, `budget`, `available`, `sizes`, `rounds`, `schedule`, `goal_error` and
        `confidence`, as in `Campaign`. None lifts a limit.
        """
        while True:
            with self._keeper.current_books() as books:
                old = books.terms[-1]
                new = changed_terms(old, books.owned, terms)
                check_goal(new, books.curve)
                is_same = replace(new, at=old.at) == old
                if is_same or self._keeper.append([new]):
                    self._keeper.keep_schedule(terms.get("schedule"))
                    return old if is_same else new

    def measure(self) -> Curve | None:
        """The curve of all that is in hand. Trains, if rows have come since it was last measured."""
        while True:
            with self._keeper.current_books() as books:
                if self._keeper.append(self._keeper.due_measurement(books)):
                    return books.curve

    def plan(self) -> Plan:
        """What `ask` would order if no order were open, and why. Orders nothing."""
        self.measure()
        with self._keeper.current_books() as books:
            return ordering.preview(books, self._keeper.schedule(books))

    def run(self, acquire: Callable[[int], Any], *, retry: bool = False) -> CampaignStatus:
        """Ask, buy and tell, until the schedule stops or `acquire` brings nothing.

        Args:
            acquire: Buys so many examples, and returns `(X, y)`, a data frame with the labels' column, a
                Curve measured on all that is now owned, or None. A short delivery ends its order. If it
                raises, the order stays open.
            retry: An order that is already open may have reached the supplier, so it is refused. With this,
                `acquire` is called for what it still lacks.
        """
        self._run(self.ask, acquire, retry=retry)
        return self.status()

    def status(self) -> CampaignStatus:
        """How things stand. Trains nothing and writes nothing."""
        with self._keeper.current_books() as books:
            return books.status()

    def history(self) -> CampaignHistory:
        """Every order, delivery, measurement, plan and change of terms."""
        with self._keeper.current_books() as books:
            return books.history()

    def report(self, path: str | PathLike[str]) -> None:
        """Write the plan, the orders and their outcomes, as one .html file. Trains and orders nothing."""
        from dataworth.report.page.pages import write_campaign_page

        with self._keeper.current_books() as books:
            plan = ordering.preview(books, self._keeper.schedule(books)) if books.is_measured else None
            status, history = books.status(), books.history()
        write_campaign_page(status, history, plan, path)

    def __repr__(self) -> str:
        status = self.status()
        return (
            f"Campaign({status.stage}, owned={status.owned}, orders={status.orders}, spent={status.spent:g})"
        )

    def _ask(self, decide: ordering.Decide) -> Order | None:
        while True:
            with self._keeper.current_books() as books:
                if books.open_order is not None:
                    return books.open_order
                if measurement := self._keeper.due_measurement(books):
                    # It is written by itself, so that the training is not lost if deciding fails.
                    self._keeper.append(measurement)
                    continue
                entries = decide(books, self._keeper.schedule(books))
                if self._keeper.append(entries):
                    return ordering.new_order_in(entries)

    def _run(self, ask: Callable[[], Order | None], acquire: Callable[[int], Any], *, retry: bool) -> None:
        """The one loop that drives every schedule, in real purchases and in replays."""
        with self._keeper.current_books() as books:
            check_has_an_end(books.terms[-1], self._keeper.schedule(books))
        with self._keeper.ledger.sole_buyer():
            if not callable(acquire):
                raise InputError(f"acquire is {acquire!r:.60}. Give a function that buys so many examples.")
            while (order := ask()) is not None:
                if not (order.is_new or retry):
                    raise InputError(
                        f"Order {order.number} is still open, for {order.outstanding:,} examples, and may "
                        "have reached the supplier: someone asked for it, or acquire failed midway. Find "
                        "out, and then tell() what came, close_order(), or run with retry=True to buy them."
                    )
                retry = False
                if not self._fill(order, acquire):
                    return

    def _fill(self, order: Order, acquire: Callable[[int], Any]) -> bool:
        """Buy what the order lacks, and tell it. If nothing comes, close the order and return False."""
        bought = acquire(order.outstanding)
        data, y = bought if isinstance(bought, tuple) and len(bought) == 2 else (bought, None)
        if _is_empty(data):
            self.close_order(order.number)
            return False
        try:
            if not self.tell(data, y, order=order.number, final=True).examples:
                raise InputError(
                    f"acquire returned nothing new for order {order.number}, which stays open. It must "
                    "return rows not seen before, or a Curve whose owned is the new total."
                )
        except Exception as failure:
            # The examples may have been paid for, and the caller has no other way to get them.
            failure.delivery = bought  # type: ignore[attr-defined]
            failure.add_note("What acquire returned is in this exception's `delivery` attribute.")
            raise
        return True


def run_with(campaign: Campaign, acquire: Callable[[int], Any], *, decide: ordering.Decide) -> None:
    """`Campaign.run`, with another function to decide on each order."""
    campaign._run(partial(campaign._ask, decide), acquire, retry=False)


def _first_entries(
    setup: Setup, learner: Any, data: Any, y: Any, owned: int | None, terms: TermOptions
) -> list[Entry]:
    """The examples in hand are delivery 0, and cost the campaign nothing."""
    if learner is not DEFAULT_LEARNER:
        check_learner(learner)
    if data is None and y is None and not owned:
        return [setup, make_terms(0, terms)]
    books = Books()
    books.enter(setup)
    arrival = _check_delivery(books, read_delivery(data, y, owned, setup))
    in_hand = Delivery(
        number=0,
        order=None,
        examples=arrival.examples,
        paid=0.0,
        warnings=arrival.warnings,
        rows=arrival.rows,
    )
    return [setup, make_terms(arrival.examples, terms), in_hand, *arrival.measurements]


def _check_delivery(
    books: Books, given: GivenRows | GivenLabels | GivenTotal, *, all_new: bool = False
) -> Arrival:
    """Compare a delivery with what is in hand, and return what is new in it."""
    if isinstance(given, GivenTotal):
        return total_arrival(books, given)
    # This loads polars.
    from dataworth.campaign.rows.receive import row_arrival

    if isinstance(given, GivenLabels):
        from dataworth.campaign.pool.receive import label_arrival

        return label_arrival(books, given)
    return row_arrival(books, given, all_new=all_new)


def _is_empty(data: Any) -> bool:
    # A sparse matrix has a shape, but refuses len().
    if hasattr(data, "shape"):
        return bool(data.shape[0] == 0)
    return data is None or (isinstance(data, Sized) and len(data) == 0)


def _ledger_in_use(ledger: object) -> InputError:
    return InputError(
        f"{str(ledger)!r} already holds a campaign, and was left as it is. Carry on with it, or give another "
        "file name."
    )
