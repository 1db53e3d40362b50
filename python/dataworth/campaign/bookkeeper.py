"""Keeps one program's books in step with a ledger, and holds the objects that a ledger cannot store."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from dataworth.campaign.books import Books
from dataworth.campaign.ledger import Ledger
from dataworth.campaign.records import Delivery, Entry, Measurement
from dataworth.campaign.setup import learner_of
from dataworth.campaign.terms import usable_schedule
from dataworth.measuring.options import RunOptions
from dataworth.model.curve import LEAST_ROWS
from dataworth.model.errors import InputError
from dataworth.planning.problem import Schedule


class Bookkeeper:
    """Deciding what to write may take hours, so the ledger is not locked against other programs meanwhile.

    A writer takes `current_books`, works out its entries, and starts again if `append` returns False.
    """

    def __init__(self, ledger: Ledger, learner: Any, run_options: RunOptions) -> None:
        self.ledger, self._books, self._lock = ledger, Books(), threading.RLock()
        self._learner, self._run_options = learner, run_options
        self._schedules: dict[str, Schedule] = {}
        # The latest measurement, and the delivery that it followed, so that a retry does not train again.
        self._measured: tuple[Delivery, Measurement] | None = None

    @contextmanager
    def current_books(self) -> Iterator[Books]:
        """The books, with every entry that the ledger has now. Other threads wait until the block ends."""
        with self._lock:
            self._catch_up()
            yield self._books

    def append(self, entries: Sequence[Entry]) -> bool:
        """Write the entries, unless the ledger has grown since it was read. Use within `current_books`."""
        if not entries:
            return True
        if is_written := self.ledger.append(entries, self._books.count):
            self._catch_up()
        return is_written

    def keep_schedule(self, schedule: str | Schedule | None) -> None:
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
            self._measured = books.deliveries[-1], measure_rows(books, learner, self._run_options)
        return [self._measured[1]]

    def _catch_up(self) -> None:
        for entry in self.ledger.read(self._books.count):
            if not self._books.can_follow(entry):
                raise self.ledger.damaged(f"entry {self._books.count + 1} does not fit those before it")
            self._books.enter(entry)
