"""One program's hold on a ledger, with the objects that a ledger cannot keep."""

import threading
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from dataworth.campaign.books import Books
from dataworth.campaign.ledger import Ledger
from dataworth.campaign.records import Delivery, Entry, Measurement
from dataworth.campaign.setup import learner_of
from dataworth.campaign.terms import usable_schedule
from dataworth.measuring.options import RunOptions
from dataworth.model.curve import LEAST_ROWS
from dataworth.model.errors import InputError
from dataworth.model.protocols import Schedule

Result = TypeVar("Result")


class Bookkeeper:
    def __init__(self, ledger: Ledger, learner: Any, running: RunOptions) -> None:
        self.ledger, self._books, self._lock = ledger, Books(), threading.RLock()
        self._learner, self._running = learner, running
        self._measured: tuple[Delivery, Measurement] | None = None
        self._schedules: dict[str, Schedule] = {}

    def read(self, look: Callable[[Books], Result]) -> Result:
        with self._lock:
            self._catch_up()
            return look(self._books)

    def write(self, decide: Callable[[Books], tuple[Result, Sequence[Entry]]]) -> Result:
        """Deciding may take hours, so the file is not locked meanwhile: if it has grown, decide again."""
        with self._lock:
            while True:
                result, entries = self.read(decide)
                if not entries:
                    return result
                if self.ledger.append(entries, self._books.count):
                    self._catch_up()
                    return result

    def write_when_measured(self, decide: Callable[[Books], tuple[Result, Sequence[Entry]]]) -> Result:
        """`write`, but unless an order is open, `decide` sees books in which all that came is measured."""

        def measure_or_decide(books: Books) -> tuple[list[Result], Sequence[Entry]]:
            if books.open_order is None and (due := self.due_measurement(books)):
                return [], due
            result, entries = decide(books)
            return [result], entries

        while not (decided := self.write(measure_or_decide)):
            pass
        return decided[0]

    def offer(self, schedule: str | Schedule | None) -> None:
        """Keep a schedule that was given as an object."""
        if not isinstance(schedule, str | None):
            self._schedules[schedule.name] = schedule

    def schedule(self, books: Books) -> Schedule:
        terms = books.terms[-1]
        if terms.schedule_is_named:
            return usable_schedule(terms.schedule)
        if terms.schedule not in self._schedules:
            raise InputError(
                f"The campaign's schedule, {terms.schedule!r}, is an object that a ledger cannot keep. Give "
                "it again as schedule= in Campaign.open, or change the schedule."
            )
        return self._schedules[terms.schedule]

    def due_measurement(self, books: Books) -> list[Measurement]:
        """Trains on the rows in hand, if some came since the last time."""
        if books.measured_owned == books.owned or (books.curve is None and books.owned < LEAST_ROWS):
            return []
        if not books.row_files:
            raise InputError(
                f"The campaign has {books.owned:,} examples, and no errors measured since the last of them "
                "came. Measure on all of them, and add that curve."
            )
        if self._measured is None or self._measured[0] is not books.deliveries[-1]:
            from dataworth.campaign.rows.receive import measure_rows

            learner = learner_of(books.setup, self._learner)
            self._measured = books.deliveries[-1], measure_rows(books, learner, self._running)
        return [self._measured[1]]

    def _catch_up(self) -> None:
        for entry in self.ledger.read(self._books.count):
            self._books.enter(entry)
