"""`Campaign`."""

from collections.abc import Callable
from dataclasses import replace
from os import PathLike
from typing import Any, Self, Unpack

from numpy.typing import ArrayLike

from dataworth.api.forecast import ForecastOptions
from dataworth.campaign import ordering
from dataworth.campaign.arrivals import arrival_of, begin
from dataworth.campaign.bookkeeper import Bookkeeper
from dataworth.campaign.books import Books
from dataworth.campaign.deliveries import closing_entry, delivery_entries, withdrawal_entry
from dataworth.campaign.ledger import FileLedger, MemoryLedger
from dataworth.campaign.loop import check_has_an_end, run_loop
from dataworth.campaign.records import (
    CampaignHistory,
    CampaignStatus,
    Delivery,
    Entry,
    Order,
    Terms,
    Withdrawal,
)
from dataworth.campaign.setup import RUN_OPTIONS, check_names, check_same_learner, make_setup, run_options
from dataworth.campaign.terms import TermOptions, changed_terms, check_goal, usable_schedule
from dataworth.measuring.learners import DEFAULT_LEARNER
from dataworth.measuring.options import MeasureOptions, RunOptions
from dataworth.model.checks import as_amount, as_count
from dataworth.model.costs import Costs
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError
from dataworth.model.plan import Plan
from dataworth.model.protocols import Schedule
from dataworth.readers.options import TableOptions


class Campaign:
    """Buying in rounds: `ask` for an order, and `tell` what came. A ledger keeps the accounts.

    Args:
        costs: The prices.
        data: What is in hand: rows (X), which are measured now, or a Curve that was measured elsewhere.
        y: The rows' labels, or the name of their column.
        ledger: A new file to keep the campaign in, which `Campaign.open` takes up again. Else memory.
        learner: What to train on the rows, as in `measure`.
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

    _decide = staticmethod(ordering.argued_order)

    def __init__(
        self,
        costs: Costs,
        data: Any = None,
        y: Any = None,
        *,
        ledger: str | PathLike[str] | None = None,
        learner: Any = DEFAULT_LEARNER,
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
            raise _taken(ledger)
        running = run_options(measuring)
        # The file comes last, so that options which measuring refuses leave none behind.
        self._keeper = Bookkeeper(draft := MemoryLedger(), learner, running)
        draft.append(begin(setup, learner, data, y, owned, terms), 0)
        if data is not None:
            check_goal(self.status().terms, self.measure())
        if file is not None:
            if not file.append(draft.read(0), 0):
                raise _taken(ledger)
            self._keeper = Bookkeeper(file, learner, running)
        self._keeper.offer(schedule)

    @classmethod
    def open(
        cls,
        ledger: str | PathLike[str],
        *,
        learner: Any = None,
        schedule: Schedule | None = None,
        measuring: RunOptions | None = None,
    ) -> Self:
        """Take up the campaign in a file.

        A `learner` or `schedule` that was an object must be given again. `measuring` takes the options that
        no ledger keeps: `n_jobs`, `progress`, `keep_fits` and `scheduler`.
        """
        check_names("measuring", measuring or {}, RUN_OPTIONS)
        campaign = cls.__new__(cls)
        campaign._keeper = Bookkeeper(FileLedger(ledger), learner, run_options(measuring or {}))
        campaign._keeper.read(lambda books: check_same_learner(books.setup, learner))
        if schedule is not None:
            if (name := campaign.status().terms.schedule) != usable_schedule(schedule).name:
                raise InputError(f"The campaign's schedule is {name!r}. Give that one, or call change().")
            campaign._keeper.offer(schedule)
        return campaign

    @property
    def reading(self) -> dict[str, Any]:
        """The options of `read_table` that the campaign began with."""
        return self._keeper.read(lambda books: dict(books.setup.reading))

    def ask(self) -> Order | None:
        """The order to place, which is now in the ledger; None to stop.

        While an order is open, that is the answer, and its `is_new` is false: do not place it again.
        """

        def decide(books: Books) -> tuple[Order | None, list[Entry]]:
            if books.open_order is not None:
                return books.open_order, []
            entries = self._decide(books, self._keeper.schedule(books))
            return ordering.new_order_in(entries), entries

        return self._keeper.write_when_measured(decide)

    def tell(
        self,
        data: Any = None,
        y: Any = None,
        *,
        owned: int | None = None,
        order: int | None = None,
        paid: float | None = None,
        final: bool = False,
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
            dry_run: Check it and say what would be counted, but add nothing.
        """
        paid = None if paid is None else as_amount("paid", paid)
        number = None if order is None else as_count("order", order)

        def decide(books: Books) -> tuple[Delivery, list[Entry]]:
            arrival, measurements = arrival_of(books, data, y, owned)
            delivery, entries = delivery_entries(books, arrival, number=number, paid=paid, final=final)
            return delivery, [] if dry_run else [*entries, *measurements]

        return self._keeper.write(decide)

    def withdraw(self, delivery: int) -> Withdrawal:
        """Take back the latest delivery, by its number, unless an order has followed it."""
        number = as_count("delivery", delivery)
        return self._keeper.write(lambda books: withdrawal_entry(books, number))

    def close_order(self, order: int | None = None, *, paid: float = 0.0) -> Order:
        """Stop waiting for the open order, which may be named by its number. `paid` is any further charge."""
        number, paid = None if order is None else as_count("order", order), as_amount("paid", paid)
        closed = self._keeper.write(lambda books: closing_entry(books, number, paid))
        return self._keeper.read(lambda books: books.order(closed))

    def change(self, **terms: Unpack[TermOptions]) -> Terms:
        """Set new terms for the orders still to come. An open order keeps its price.

        The terms are `costs`, `budget`, `available`, `sizes`, `rounds`, `schedule`, `goal_error` and
        `confidence`, as in `Campaign`. None lifts a limit.
        """

        def decide(books: Books) -> tuple[Terms, list[Entry]]:
            new, old = changed_terms(books.terms[-1], books.owned, terms), books.terms[-1]
            check_goal(new, books.curve)
            return (old, []) if replace(new, at=old.at) == old else (new, [new])

        changed = self._keeper.write(decide)
        self._keeper.offer(terms.get("schedule"))
        return changed

    def measure(self) -> Curve | None:
        """The curve of all that is in hand. Trains, if rows have come since it was last measured."""
        self._keeper.write(lambda books: (None, self._keeper.due_measurement(books)))
        return self._keeper.read(lambda books: books.curve)

    def plan(self) -> Plan:
        """What `ask` would order if no order were open, and why. Orders nothing."""
        self.measure()
        return self._keeper.read(lambda books: ordering.preview(books, self._keeper.schedule(books)))

    def run(self, acquire: Callable[[int], Any], *, retry: bool = False) -> CampaignStatus:
        """Ask, buy and tell, until the schedule stops or `acquire` brings nothing.

        Args:
            acquire: Buys so many examples, and returns `(X, y)`, a data frame with the labels' column, a
                Curve measured on all that is now owned, or None. A short delivery ends its order. If it
                raises, the order stays open.
            retry: An order that is already open may have reached the supplier, so it is refused. With this,
                `acquire` is called for what it still lacks.
        """
        self._keeper.read(lambda books: check_has_an_end(books, self._keeper.schedule(books)))
        with self._keeper.ledger.sole_buyer():
            run_loop(self, acquire, retry=retry)
        return self.status()

    def status(self) -> CampaignStatus:
        """How things stand. Trains nothing and writes nothing."""
        return self._keeper.read(Books.status)

    def history(self) -> CampaignHistory:
        """Every order, delivery, measurement, plan and change of terms."""
        return self._keeper.read(Books.history)

    def report(self, path: str | PathLike[str]) -> None:
        """Write the plan, the orders and their outcomes, as one .html file. Trains and orders nothing."""

        def contents(books: Books) -> tuple[CampaignStatus, CampaignHistory, Plan | None]:
            is_measured = books.measured_owned == books.owned
            plan = ordering.preview(books, self._keeper.schedule(books)) if is_measured else None
            return books.status(), books.history(), plan

        from dataworth.report.page.pages import write_campaign_page

        write_campaign_page(*self._keeper.read(contents), path)

    def __repr__(self) -> str:
        status = self.status()
        return (
            f"Campaign({status.stage}, owned={status.owned}, orders={status.orders}, spent={status.spent:g})"
        )


def _taken(ledger: object) -> InputError:
    return InputError(
        f"{str(ledger)!r} already holds a campaign, and was left as it is. Carry on with it, or give another "
        "file name."
    )
