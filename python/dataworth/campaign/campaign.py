"""The `Campaign` class, which places orders and adds deliveries."""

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
    NoLabelsError,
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
    """Buy data in rounds, and keep the rows and the accounts in a ledger.

    Call `ask` to get the next order, and `tell` to add its delivery. Repeat until `ask` returns None.

    Args:
        costs: The prices.
        data: The examples that you own. Give their features (X) or the path of a table, which are measured
            at once, or a `Curve` that was measured elsewhere. Leave it out to start from nothing.
        y: The labels of the rows, or the name of their column.
        ledger: The path of a new file to keep the campaign in. `Campaign.open` opens it again later. By
            default, the campaign is kept in memory.
        learner: The learner to train, as in `measure`.
        pool: Unlabelled rows in the same form as `data`, or the path of a table. Each order then lists the
            rows to label. A campaign in memory does not copy the pool, so do not change it during the
            campaign.
        selector: The rule that chooses rows from the pool, or its name. The default is "auto". If you give a
            selector but no `pool`, the rows of `data` that have no label are the pool.
        pool_id: The name of the pool's column of ids. It identifies the rows, and is not a feature.
        supplier: The supplier that gets the orders at the prices in `costs`, as a name or a `Supplier`. Its
            labels are used for training, but not for testing unless it is `trusted`.
        trusted: The names of the suppliers whose labels may be used for testing. The labels in `y` are
            always trusted.
        owned: The number of examples that you own, if that is more than the `Curve` says.
        available: The largest number of examples that you could own in all.
        sizes: The only totals of examples that are allowed.
        budget: The most to spend, over the whole campaign.
        rounds: The largest number of orders, over the whole campaign.
        schedule: The rule that decides the size of each order, or its name.
        goal_error: A loss that you must reach. With a goal, errors need no price.
        confidence: The required probability of reaching the goal.
        measuring: Options of `measure`. Here `groups`, `time` and `sample_weight` must be column names. If
            `chosen` is a column name, deliveries may have that column too.
        forecasting: Options of `forecast`.
        reading: Options of `read_table`, for tables that are given as a path.

    Example:
        >>> import dataworth as dw
        >>> costs = dw.Costs(per_example=0.4, per_error=5, predictions=100_000)
        >>> curve = dw.Curve([250, 500, 1000], [0.25, 0.21, 0.18], eval_rows=2000)
        >>> campaign = dw.Campaign(costs, curve)
        >>> order = campaign.ask()
        >>> delivery = campaign.tell(dw.Curve([1000 + order.size], [0.15], eval_rows=2000))
        >>> campaign.status().orders
        1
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
        """Open the campaign in a ledger file.

        A ledger stores names and not objects. If the learner, schedule or selector was an object, give it
        again.

        Args:
            ledger: The path of the file.
            learner: The learner that the campaign started with.
            schedule: The campaign's current schedule.
            selector: The selector that the campaign started with.
            measuring: The options that a ledger does not store: `n_jobs`, `progress`, `keep_fits` and
                `scheduler`.

        Raises:
            InputError: If the file is missing or damaged, is not a ledger, or has a newer format.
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
        """The options of `read_table` that the campaign started with."""
        with self._keeper.current_books() as books:
            return reading_of(books.setup)

    def ask(self) -> Order | None:
        """Record the next order in the ledger and return it, or return None if you should stop buying.

        New rows are measured first. While an order is open, that order is returned again with `is_new` set to
        False. Do not place it a second time.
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
        """Add a delivery. If it was added before, it is not counted again.

        Args:
            data: The new rows, as features (X) or the path of a table. Or a `Curve` that was measured
                elsewhere, on all the examples that you now own.
            y: The labels of the rows. Leave it out if they are in the same column as before.
            labels: Instead of `data`, a label for each of the latest order's `pool_rows`. A missing label
                marks a skipped row, which is not charged and is not ordered again.
            pool_rows: The positions in the pool that `labels` belong to, if they cover only part of the
                order.
            chosen: Which of the rows another tool chose, as in `measure`. True means all of them.
            supplier: The supplier that labelled the rows. The default is the supplier of their order, or
                else the current supplier.
            owned: The total that you now own, if that is more than the `Curve` says. Without `data`, it
                records a delivery that has not been measured yet.
            order: The number of the delivery's order. The default is the open order, or else the latest
                incomplete one.
            paid: What the delivery cost. The default is its share of the order's cost.
            final: Whether to close the order even if the delivery is short.
            all_new: Whether to count every row, even those that look like earlier ones.
            dry_run: Whether to only check the delivery, without adding it.

        Returns:
            What was counted. Read its `warnings`.

        Raises:
            InputError: If the delivery does not fit the campaign, for example because it has other columns,
                or if none of its rows has a label. Nothing is added.
        """
        paid = None if paid is None else as_amount("paid", paid)
        number = None if order is None else as_count("order", order)
        name = supplier_name(supplier)
        given: GivenRows | GivenLabels | GivenTotal
        if labels is None and pool_rows is None:
            given = read_delivery(data, y, owned, chosen, self._read)
        elif labels is None or any(each is not None for each in (data, y, owned, chosen)):
            raise InputError(
                "These arguments do not go together. Give labels, and optionally their pool_rows. Or give "
                "rows with their labels as y."
            )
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

        Rows that are already labelled, or already in the pool, are left out.

        Args:
            rows: Rows in the same form as the earlier ones, or the path of a table. Their positions in the
                pool come after those of the earlier rows.
            all_new: Whether to add rows that have the same values as earlier rows. A row with a known id is
                never added again.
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
        """Write the open order's remaining rows to a table with an empty column of labels.

        When the labels are filled in, give the file to `tell`.

        Args:
            path: The file to write. An existing file is replaced only if it is a table of the same kind, and
                none of its labels would be lost.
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
        """Replace wrong labels. The history keeps the old ones, and a repeated call counts once.

        Args:
            data: Rows that the campaign owns, as features (X) or the path of a table. They are matched by
                their ids or by their values.
            y: The right labels of those rows. Leave it out if they are in the same column as before.
            labels: Instead of `data`, the right labels of `rows` or `pool_rows`. Include the labels that were
                checked and found to be right. A missing label marks a row that was not checked.
            rows: Positions in `data()`, such as those that `recheck` returns.
            pool_rows: Positions in the pool.
            paid: What the checking cost. It counts against the budget.
            dry_run: Whether to only report what would change.
        """
        from dataworth.campaign.labels.correcting import correction_of_labels, correction_of_rows

        paid, places = as_amount("paid", paid), sum(each is not None for each in (rows, pool_rows))
        if (data is None, labels is None, places) not in ((False, True, 0), (True, False, 1)):
            raise InputError(
                "These arguments do not go together. Give rows with their right labels. Or give labels, "
                "with either rows or pool_rows."
            )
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
        """List the most doubtful labels, and say whether checking them is better than buying new rows.

        This trains the model, but orders nothing. Give the results of the checks to `correct`.

        Args:
            price: The cost of checking one label, and of correcting it if it is wrong.
            count: How many labels to check. The default is the number that gains most.

        Raises:
            InputError: If the task is regression, or the campaign does not hold the rows.
        """
        from dataworth.campaign.labels.doubts import recheck_of
        from dataworth.campaign.rows.owned import held_rows

        price, count = as_price("price", price), None if count is None else as_count("count", count)
        self.measure()
        with self._keeper.current_books() as books:
            held_rows(books)
            forecast = ordering.current_forecast(books, self._keeper.schedule(books))
            experiment = self._keeper.experiment(books)
            assert experiment is not None
            return recheck_of(books, experiment, forecast, price, count)

    def export_checks(self, path: str | PathLike[str], rows: ArrayLike) -> None:
        """Write rows to check to a table with an empty column of labels.

        When the labels are filled in, give the file to `correct`.

        Args:
            path: The file to write. An existing file is replaced only if it is a table of the same kind, and
                none of its labels would be lost.
            rows: Positions in `data()`, usually the `rows` of a `Recheck`.
        """
        from dataworth.campaign.labels.correcting import write_file_to_check

        with self._keeper.current_books() as books:
            write_file_to_check(books, path, rows)

    def data(self) -> tuple[Any, Any]:
        """Return X and y of all the labelled rows, in the order of delivery and with every correction."""
        from dataworth.campaign.rows.owned import held_rows

        with self._keeper.current_books() as books:
            return held_rows(books).as_given()

    def withdraw(self, delivery: int) -> Withdrawal:
        """Take back the latest delivery, which was added by mistake.

        Args:
            delivery: The number of the delivery.

        Raises:
            InputError: If it is not the latest, an order has followed it, or its labels were corrected.
        """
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
            order: The number of the order. The default is the open order.
            paid: A further charge. If the order already has a charge of this amount, the call is treated as a
                retry. Nothing is counted, and you get a `DataworthWarning`.
            again: Whether to count the charge even if the order already has one of this amount.
            return_rows: Whether to put the order's undelivered rows back in the pool, so that they can be
                ordered again. Use this only if nobody is labelling them.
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
        """Change the prices, limits, goal, schedule or supplier for future orders.

        An open order keeps its price. If you change the supplier without giving `costs`, a `Supplier` brings
        its own prices, and a name gets the prices that it last had. `trusted` also applies to the labels that
        you already own.

        Args:
            terms: Any of `costs`, `budget`, `available`, `sizes`, `rounds`, `schedule`, `goal_error`,
                `confidence`, `supplier` and `trusted`, as in `Campaign`. None removes a limit.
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
        """Return the learning curve of the examples that you own, or None if there are too few.

        The model is trained only if something has changed since the last measurement.
        """
        while True:
            with self._keeper.current_books() as books:
                if self._keeper.append(self._keeper.pending_measurement(books)):
                    return books.curve

    def plan(self) -> Plan:
        """Return the plan that `ask` would follow if no order were open. Nothing is ordered."""
        self.measure()
        with self._keeper.current_books() as books:
            return ordering.preview(books, self._keeper.schedule(books))

    def run(self, acquire: Callable[[Any], Any], *, retry: bool = False) -> CampaignStatus:
        """Place orders and add their deliveries, until the schedule stops or `acquire` returns nothing.

        Args:
            acquire: A function that takes a number of examples and buys them. It returns `(X, y)`, a data
                frame that includes the labels, a `Curve` measured on all the examples now owned, or None.
                With a pool, it takes the positions of the rows to label. It then returns their labels in the
                same order, a data frame of those rows with their labels, or None. A short delivery closes
                its order. If the function raises an error, the order stays open.
            retry: Whether to call `acquire` for the rest of an order that is already open.

        Raises:
            InputError: If an order is already open and `retry` is False. That order may have reached the
                supplier.
        """
        self._run(self.ask, acquire, retry=retry)
        return self.status()

    def status(self) -> CampaignStatus:
        """Return what you own, have spent and are waiting for. Nothing is trained or written."""
        with self._keeper.current_books() as books:
            return books.status()

    def history(self) -> CampaignHistory:
        """Return every order, delivery, correction, measurement, plan and change of terms."""
        with self._keeper.current_books() as books:
            return books.history()

    def payoff(self) -> Payoff:
        """Measure the realised saving of each order and correction, and compare it with the promised one.

        This trains the model as it was before and after each, and tests all the models on the same rows.

        Raises:
            InputError: If the campaign has not bought anything yet.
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
        """Write an HTML report of the plan, the orders and their outcomes. Nothing is ordered.

        Args:
            path: The file to write. Its name must end in .html.
            title: A title to use instead of the one in the prices.
            payoff: Whether to show the realised savings. True calls `payoff()`, which trains models. You can
                also pass its result. Nothing else is trained.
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
                if measurement := self._keeper.pending_measurement(books):
                    # Write the measurement first, so that the training is not lost if deciding fails.
                    self._keeper.append(measurement)
                    continue
                entries = decide(books, self._keeper.schedule(books))
                if self._keeper.append(entries):
                    return ordering.new_order_in(entries)

    def _run(self, ask: Callable[[], Order | None], acquire: Callable[[Any], Any], *, retry: bool) -> None:
        """The loop behind `run` and behind replays."""
        with self._keeper.current_books() as books:
            check_has_an_end(books.terms[-1], self._keeper.schedule(books))
        with self._keeper.ledger.run_lock():
            if not callable(acquire):
                raise InputError(
                    f"acquire is {acquire!r:.60}. Give a function that buys a given number of examples."
                )
            while (order := ask()) is not None:
                if not (order.is_new or retry):
                    raise InputError(
                        f"Order {order.number} is still open, for {order.outstanding:,} {order.unit}, and "
                        "may have reached the supplier. Either someone called ask(), or acquire failed "
                        "midway. Ask the supplier. Then add the delivery with tell(), cancel with "
                        "close_order(), or run with retry=True to buy the rest."
                    )
                retry = False
                if not self._fill(order, acquire):
                    return

    def _fill(self, order: Order, acquire: Callable[[Any], Any]) -> bool:
        """Buy the rest of the order and add it. If nothing arrives, close the order and return False."""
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
                self.tell(labels=data, pool_rows=order.waiting_rows, order=order.number, final=True)
            elif not self.tell(data, y, order=order.number, final=True).examples:
                raise InputError(
                    f"acquire returned nothing new for order {order.number}, which stays open. It must "
                    "return rows not seen before, or a Curve whose owned is the new total."
                )
        except NoLabelsError:
            # Stop, or a labeller who skips every row would be sent the whole pool.
            self.close_order(order.number)
            return False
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
    """Read a delivery's file, without emitting its warnings. `options` add to the campaign's own.

    With a pool, or with `by_ids`, the file needs only ids and labels.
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
    from dataworth.campaign.rows.owned import owned_rows_or_none

    with campaign._keeper.current_books() as books:
        return read_pool(path, campaign.reading | dict(options), owned_rows_or_none(books))


def check_export(campaign: Campaign, path: str | PathLike[str]) -> None:
    """Before anything is ordered, raise any error that `export_order` would raise."""
    from dataworth.campaign.pool.files import check_order_file

    with campaign._keeper.current_books() as books:
        check_order_file(books, path)


def check_checks_export(campaign: Campaign, path: str | PathLike[str]) -> None:
    """Before anything is trained, raise any error that `export_checks` would raise."""
    from dataworth.campaign.labels.correcting import check_file_to_check

    with campaign._keeper.current_books() as books:
        check_file_to_check(books, path)


def export_rows(campaign: Campaign, path: str | PathLike[str]) -> None:
    from dataworth.campaign.labels.correcting import write_rows

    if campaign._keeper.ledger.is_stored_in(path):
        raise InputError(
            f"{str(path)!r} is the ledger itself, and was left as it is. Give another file name."
        )
    with campaign._keeper.current_books() as books:
        write_rows(books, path)


def _check_delivery(
    books: Books, given: GivenRows | GivenLabels | GivenTotal, learner: Any, *, all_new: bool
) -> Arrival:
    """Compare a delivery with the examples owned, and return what is new in it."""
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
        f"{str(ledger)!r} already holds a campaign, and was left as it is. Continue that campaign, or give "
        "another file name."
    )
