"""`Campaign`: asking for orders, telling what was delivered, and the loop that does both."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping, Sequence, Sized
from dataclasses import replace
from functools import partial
from os import PathLike
from typing import Any, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike

from dataworth.api.forecast import ForecastOptions
from dataworth.campaign import ordering
from dataworth.campaign.bookkeeper import Bookkeeper
from dataworth.campaign.books import Books
from dataworth.campaign.deliveries import (
    Arrival,
    GivenLabels,
    GivenPool,
    GivenRows,
    GivenTotal,
    closing_entries,
    delivery_entries,
    read_delivery,
    total_arrival,
    withdrawal_entries,
)
from dataworth.campaign.first_entries import first_entries
from dataworth.campaign.labels.recheck import Recheck
from dataworth.campaign.ledger import FileLedger, MemoryLedger
from dataworth.campaign.payoff import Payoff, check_has_bought, payoff_of
from dataworth.campaign.records import (
    CampaignHistory,
    CampaignStatus,
    Correction,
    Delivery,
    Order,
    PoolAddition,
    Terms,
    Withdrawal,
)
from dataworth.campaign.setup import (
    RUN_OPTIONS,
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
    supplier_name,
    usable_schedule,
)
from dataworth.measuring.learners import DEFAULT_LEARNER
from dataworth.measuring.options import MeasureOptions, RunOptions
from dataworth.model.checks import as_amount, as_count
from dataworth.model.costs import Costs, as_price
from dataworth.model.curve import Curve
from dataworth.model.errors import DataworthWarning, InputError
from dataworth.model.plan import Plan
from dataworth.planning.problem import Schedule
from dataworth.pools.selectors import Selector
from dataworth.readers.options import TableOptions
from dataworth.readers.table import Table, load_table
from dataworth.suppliers.offers import Supplier


class Campaign:
    """Buying in rounds: `ask` for an order, and `tell` what came. A ledger keeps the accounts.

    Args:
        costs: The prices.
        data: What is in hand: rows (X), which are measured now, or a Curve that was measured elsewhere.
        y: The rows' labels, or the name of their column.
        ledger: A new file to keep the campaign in, which `Campaign.open` takes up again. Else memory.
        learner: What to train on the rows, as in `measure`.
        pool: Unlabelled rows in the same form as `data`, or a table's path. Each order then names the rows to
            label. A campaign in memory does not copy them, so do not change them while it runs.
        selector: The rule that chooses them, or its name; by default "auto". If it is given without a `pool`,
            the rows of `data` that have no label are the pool.
        pool_id: The pool's column of ids, by which its rows are recognised. It is not a feature.
        supplier: Who gets the orders, at the prices in `costs`: a name, or a `Supplier`. Its labels train the
            model, but do not score it unless it is `trusted`. The labels in `y` are trusted.
        trusted: The names of the suppliers whose labels may score the model.
        owned: Examples in hand, if they are more than a Curve says.
        available: The most that one could own.
        sizes: The only totals that one may end with.
        budget: The most to spend on orders, over the whole campaign.
        rounds: The most orders to place, over the whole campaign.
        schedule: The rule that chooses each order, or its name.
        goal_error: The loss to get down to, in place of a price per error.
        confidence: The chance with which to reach it.
        measuring: Options of `measure`. `groups`, `time` and `sample_weight` name columns. If `chosen`
            does, deliveries may have that column too.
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
        pool_id: str | None = None,
        supplier: str | Supplier | None = None,
        trusted: str | Sequence[str] | None = None,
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
        setup, is_selecting = with_selector(setup, selector, pool_id), selector is not None
        terms: TermOptions = {
            "costs": costs,
            "available": available,
            "sizes": sizes,
            "budget": budget,
            "rounds": rounds,
            "schedule": schedule,
            "goal_error": goal_error,
            "confidence": confidence,
            "supplier": supplier,
            "trusted": trusted,
        }
        file = None if ledger is None else FileLedger(ledger, create=True)
        if file is not None and not file.is_empty():
            raise _ledger_in_use(ledger)
        running = run_options(measuring)
        # The file comes last, so that options which measuring refuses leave none behind.
        rule = None if isinstance(selector, str) else selector
        self._keeper = Bookkeeper(draft := MemoryLedger(), learner, rule, running)
        draft.append(
            first_entries(setup, learner, data, y, owned, terms, pool, measuring.get("chosen"), is_selecting),
            0,
        )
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

        A `learner`, `schedule` or `selector` that was an object must be given again. `measuring` takes the
        options that no ledger keeps: `n_jobs`, `progress`, `keep_fits` and `scheduler`.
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
        pool_rows: ArrayLike | None = None,
        chosen: Any = None,
        supplier: str | Supplier | None = None,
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
            labels: In place of `data`, the labels of the latest order's `pool_rows`, in their order. A
                missing label is a row that was skipped: it is not charged, and is not ordered again.
            pool_rows: The positions in the pool that `labels` are for, if they are only a part of the order.
            chosen: Which of the rows another tool chose, as in `measure`. True stands for all of them.
            supplier: Who labelled them. By default the supplier of their order, or else the current one.
            owned: The total now in hand, if a Curve says less. Alone, a delivery that is not yet measured.
            order: The number of its order. By default the open one, else the latest that fell short.
            paid: What it cost. By default its share of the order's cost.
            final: Close the order even if it is short. Else it stays open for the rest.
            all_new: Count every row, even those that look like earlier ones.
            dry_run: Check it and say what would be counted, but add nothing.
        """
        paid = None if paid is None else as_amount("paid", paid)
        number = None if order is None else as_count("order", order)
        name = supplier_name(supplier)
        given: GivenRows | GivenLabels | GivenTotal
        if labels is None and pool_rows is None:
            given = read_delivery(data, y, owned, chosen, self._read)
        elif labels is None or any(each is not None for each in (data, y, owned, chosen)):
            raise InputError("Give labels, and perhaps their pool_rows; or else rows with their labels as y.")
        else:
            given = GivenLabels(labels, pool_rows, number)
        while True:
            with self._keeper.current_books() as books:
                arrival = _check_delivery(books, given, self._keeper.learner_if_known(books), all_new=all_new)
                delivery, entries = delivery_entries(
                    books, arrival, number=number, paid=paid, final=final, supplier=name
                )
                if dry_run or self._keeper.append(entries):
                    return delivery
            # Another program wrote to the ledger meanwhile, perhaps this same delivery, so check it again.

    def add_pool(self, rows: Any, *, all_new: bool = False) -> PoolAddition:
        """Add unlabelled rows to the pool, or give the campaign its first pool.

        Args:
            rows: In the same form as the earlier ones, or a table's path. Their positions follow those of
                the earlier rows. Any that are already labelled, or already in the pool, are left out.
            all_new: Add even those that have the same values as earlier rows. An id is never added twice.
        """
        from dataworth.campaign.pool.begin import further_part

        if isinstance(rows, str | PathLike):
            rows = read_pool_file(self, rows, {})[1]
        pool = (
            rows
            if isinstance(rows, GivenPool)
            else GivenPool(rows.frame if isinstance(rows, Table) else rows)
        )
        for notice in pool.warnings:
            warnings.warn(notice.message, DataworthWarning, stacklevel=2)
        while True:
            with self._keeper.current_books() as books:
                part = further_part(books, pool, all_new=all_new)
                if part.excluded.size == part.size:
                    return PoolAddition(start=books.pool.size, added=0, left_out=part.size)
                if self._keeper.append([part]):
                    return books.pool.additions()[-1]

    def export_order(self, path: str | PathLike[str]) -> None:
        """Write the rows that the open order still waits for, as a table with an empty column of labels.

        `tell` takes that file when it comes back. An existing file is replaced only if it is such a table,
        and has no labels.
        """
        from dataworth.campaign.pool.files import write_order

        with self._keeper.current_books() as books:
            write_order(books, path)

    def correct(
        self,
        data: Any = None,
        y: Any = None,
        *,
        labels: Any = None,
        rows: ArrayLike | None = None,
        pool_rows: ArrayLike | None = None,
        paid: float = 0.0,
        dry_run: bool = False,
    ) -> Correction:
        """Replace labels that were wrong. The old ones stay in the history. A repeated call counts once.

        Args:
            data: Rows that the campaign has (X, or a table's path), found by their ids or their values.
            y: Their right labels. Leave it out if they are in the same column as before.
            labels: In place of `data`, the right labels of `rows` or `pool_rows`. Include those that were
                checked and found right. A missing label is a row that was not checked.
            rows: Positions in `data()`, as `recheck` gives them.
            pool_rows: Positions in the pool.
            paid: What the checking cost. It counts against the budget.
            dry_run: Say what would change, but change nothing.
        """
        from dataworth.campaign.labels.correcting import correction_of_labels, correction_of_rows

        paid, places = as_amount("paid", paid), sum(each is not None for each in (rows, pool_rows))
        if (data is None, labels is None, places) not in ((False, True, 0), (True, False, 1)):
            raise InputError("Give rows with their right labels; or else labels, with rows or pool_rows.")
        if isinstance(data, str | PathLike):
            data = self._read(data, by_ids=True)
        given = GivenRows(data.frame if isinstance(data, Table) else data, y)
        while True:
            with self._keeper.current_books() as books:
                correction, entries = (
                    correction_of_rows(books, given, paid)
                    if labels is None
                    else correction_of_labels(books, labels, rows, pool_rows, paid)
                )
                if dry_run or self._keeper.append(entries):
                    return correction

    def recheck(self, price: float, *, count: int | None = None) -> Recheck:
        """Whether checking the most doubtful labels beats buying new rows, and which they are.

        It trains the model, and orders nothing. Give what the checks find to `correct`.

        Args:
            price: What it costs to check one label, and to correct it if it is wrong.
            count: How many to check. By default, the number that gains most.
        """
        from dataworth.campaign.labels.correcting import held_rows
        from dataworth.campaign.labels.doubts import recheck_of

        price, count = as_price("price", price), None if count is None else as_count("count", count)
        self.measure()
        with self._keeper.current_books() as books:
            held_rows(books)
            forecast = ordering.current_forecast(books, self._keeper.schedule(books))
            experiment = self._keeper.experiment(books)
            assert experiment is not None
            return recheck_of(books, experiment, forecast, price, count)

    def export_checks(self, path: str | PathLike[str], rows: ArrayLike) -> None:
        """Write the `rows` of a `Recheck` as a table with an empty column of labels, for `correct`.

        An existing file is replaced only if it is such a table, and none of its labels would be lost.
        """
        from dataworth.campaign.labels.correcting import write_file_to_check

        with self._keeper.current_books() as books:
            write_file_to_check(books, path, rows)

    def data(self) -> tuple[Any, Any]:
        """X and y of the labelled rows, in the order in which they came, and with every correction."""
        from dataworth.campaign.labels.correcting import held_rows

        with self._keeper.current_books() as books:
            return held_rows(books).as_given()

    def withdraw(self, delivery: int) -> Withdrawal:
        """Take back the latest delivery, by its number, unless an order has followed it."""
        number = as_count("delivery", delivery)
        while True:
            with self._keeper.current_books() as books:
                withdrawal, entries = withdrawal_entries(books, number)
                if self._keeper.append(entries):
                    return withdrawal

    def close_order(
        self, order: int | None = None, *, paid: float = 0.0, again: bool = False, return_rows: bool = False
    ) -> Order:
        """Stop waiting for an order, or add a charge to it.

        Args:
            order: Its number. By default the open one.
            paid: Any further charge. If the order already has a charge of this amount, the call is taken
                for a retry: nothing is counted, and a `DataworthWarning` says so.
            again: Count the charge even if the order already has one of this amount.
            return_rows: Let its rows of the pool that have not come be ordered again. Use it only if nobody
                is labelling them.
        """
        number, paid = None if order is None else as_count("order", order), as_amount("paid", paid)
        while True:
            with self._keeper.current_books() as books:
                closed, entries, notices = closing_entries(
                    books, number, paid, again=again, return_rows=return_rows
                )
                if self._keeper.append(entries):
                    for notice in notices:
                        warnings.warn(notice.message, DataworthWarning, stacklevel=2)
                    return replace(books.order(closed), warnings=notices)

    def change(self, **terms: Unpack[TermOptions]) -> Terms:
        """Set new terms for the orders still to come. An open order keeps its price.

        The terms are `costs`, `budget`, `available`, `sizes`, `rounds`, `schedule`, `goal_error`,
        `confidence`, `supplier` and `trusted`, as in `Campaign`. None lifts a limit.

        Without `costs`, a `Supplier` brings its own price list, and a name the one that it last had.
        `trusted` also applies to the labels in hand.
        """
        while True:
            with self._keeper.current_books() as books:
                old = books.terms[-1]
                new = changed_terms(books, terms)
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

    def run(self, acquire: Callable[[Any], Any], *, retry: bool = False) -> CampaignStatus:
        """Ask, buy and tell, until the schedule stops or `acquire` brings nothing.

        Args:
            acquire: Buys so many examples, and returns `(X, y)`, a data frame with the labels' column, a
                Curve measured on all that is now owned, or None. A short delivery ends its order. If it
                raises, the order stays open. With a pool, it is given the positions of the rows to label, and
                returns their labels in that order, a data frame of those rows with their labels, or None.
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

    def payoff(self) -> Payoff:
        """Whether the orders paid: for each, the saving that was realised, beside the one that was promised.

        Trains the model as it was before and after each order, and scores them all on the same rows.
        """
        with self._keeper.current_books() as books:
            check_has_bought(books)
        self.measure()
        with self._keeper.current_books() as books:
            forecast = ordering.current_forecast(books, self._keeper.schedule(books))
            return payoff_of(books, forecast, self._keeper.experiment(books))

    def report(
        self, path: str | PathLike[str], *, title: str | None = None, payoff: bool | Payoff = False
    ) -> None:
        """Write the plan, the orders and their outcomes, as one .html file. Orders nothing.

        Args:
            title: In place of the prices' title.
            payoff: Show whether the orders paid. True calls `payoff()`, which trains models; its result may
                be given instead. Nothing else is trained.
        """
        from dataworth.report.page.destination import check_page_file
        from dataworth.report.page.pages import write_campaign_page

        check_page_file(path)
        paid = payoff if isinstance(payoff, Payoff) else self.payoff() if payoff else None
        with self._keeper.current_books() as books:
            plan = ordering.preview(books, self._keeper.schedule(books)) if books.is_measured else None
            status, history = books.status(), books.history()
        write_campaign_page(status, history, plan, path, title=title, payoff=paid)

    def __repr__(self) -> str:
        status = self.status()
        return (
            f"Campaign({status.stage}, owned={status.owned}, orders={status.orders}, spent={status.spent:g})"
        )

    def _read(self, path: str | PathLike[str], *, by_ids: bool = False) -> Table:
        table = read_file(self, path, {}, by_ids=by_ids)
        for notice in table.warnings:
            warnings.warn(notice.message, DataworthWarning, stacklevel=4)
        return table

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

    def _run(self, ask: Callable[[], Order | None], acquire: Callable[[Any], Any], *, retry: bool) -> None:
        """The one loop that drives every schedule, in real purchases and in replays."""
        with self._keeper.current_books() as books:
            check_has_an_end(books.terms[-1], self._keeper.schedule(books))
        with self._keeper.ledger.sole_buyer():
            if not callable(acquire):
                raise InputError(f"acquire is {acquire!r:.60}. Give a function that buys so many examples.")
            while (order := ask()) is not None:
                if not (order.is_new or retry):
                    raise InputError(
                        f"Order {order.number} is still open, for {order.outstanding:,} {order.unit}, and "
                        "may have reached the supplier: someone asked for it, or acquire failed midway. Find "
                        "out, and then tell() what came, close_order(), or run with retry=True to buy them."
                    )
                retry = False
                if not self._fill(order, acquire):
                    return

    def _fill(self, order: Order, acquire: Callable[[Any], Any]) -> bool:
        """Buy what the order lacks, and tell it. If nothing comes, close the order and return False."""
        bought = acquire(order.outstanding if order.pool_rows is None else order.waiting_rows)
        is_pair = (
            isinstance(bought, tuple)
            and len(bought) == 2
            and (order.pool_rows is None or np.ndim(bought[1]) > 0)
        )
        data, y = bought if is_pair else (bought, None)
        if _is_empty(data):
            self.close_order(order.number)
            return False
        try:
            if order.pool_rows is not None and y is None and len(getattr(data, "columns", ())) < 2:
                told = self.tell(labels=data, pool_rows=order.waiting_rows, order=order.number, final=True)
                # A labeller who skips everything would otherwise be sent the whole pool.
                return told.pool_rows.size > 0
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


def read_file(
    campaign: Campaign, path: str | PathLike[str], options: Mapping[str, Any], *, by_ids: bool = False
) -> Table:
    """A delivery's file, without emitting its warnings. `options` add to the campaign's own.

    With a pool, or `by_ids`, it may hold no more than ids and labels.
    """
    options = campaign.reading | dict(options)
    with campaign._keeper.current_books() as books:
        if not (books.pool.parts or by_ids):
            return load_table(path, **options)
        from dataworth.campaign.pool.files import read_labelled

        return read_labelled(path, options, books)


def read_pool_file(
    campaign: Campaign, path: str | PathLike[str], options: Mapping[str, Any]
) -> tuple[Table, GivenPool]:
    from dataworth.campaign.pool.files import read_pool
    from dataworth.campaign.rows.receive import any_rows_in_hand

    with campaign._keeper.current_books() as books:
        return read_pool(path, campaign.reading | dict(options), any_rows_in_hand(books))


def check_export(campaign: Campaign, path: str | PathLike[str]) -> None:
    """Refuse, before anything is ordered, what `export_order` would refuse."""
    from dataworth.campaign.pool.files import check_order_file

    with campaign._keeper.current_books() as books:
        check_order_file(books, path)


def check_checks_export(campaign: Campaign, path: str | PathLike[str]) -> None:
    """Refuse, before anything is trained, what `export_checks` would refuse."""
    from dataworth.campaign.labels.correcting import check_file_to_check

    with campaign._keeper.current_books() as books:
        check_file_to_check(books, path)


def export_rows(campaign: Campaign, path: str | PathLike[str]) -> None:
    from dataworth.campaign.labels.correcting import write_rows

    with campaign._keeper.current_books() as books:
        write_rows(books, path)


def _check_delivery(
    books: Books, given: GivenRows | GivenLabels | GivenTotal, learner: Any, *, all_new: bool
) -> Arrival:
    """Compare a delivery with what is in hand, and return what is new in it."""
    if isinstance(given, GivenTotal):
        return total_arrival(books, given)
    # These load polars.
    from dataworth.campaign.pool.receive import label_arrival, table_arrival
    from dataworth.campaign.rows.receive import ordinary_arrival

    if isinstance(given, GivenLabels):
        return label_arrival(books, given)
    receive = table_arrival if books.pool.parts else ordinary_arrival
    return replace(receive(books, given, learner, all_new=all_new), zero_padded=given.zero_padded)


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
