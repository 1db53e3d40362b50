"""Keeps a campaign's state up to date with its ledger, and holds the objects that a ledger cannot store."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from dataworth.api.pool import selector_in_use
from dataworth.campaign.books import Books, DataVersion
from dataworth.campaign.ledger import Ledger
from dataworth.campaign.records import Entry, Measurement
from dataworth.campaign.setup import learner_of, selector_of, with_choice_kept
from dataworth.campaign.terms import usable_schedule
from dataworth.measuring.options import RunOptions
from dataworth.model.curve import LEAST_ROWS
from dataworth.model.errors import InputError
from dataworth.model.plan import Batch
from dataworth.planning.problem import Schedule
from dataworth.pools.forecast import PoolForecast
from dataworth.pools.selectors import Selector

if TYPE_CHECKING:
    from dataworth.measuring.experiment import Experiment
    from dataworth.pools.candidates import Candidates

STAND_IN_LEARNER = "forest"


class Bookkeeper:
    """Reads and writes a ledger with optimistic concurrency, because computing an entry can take hours.

    A writer takes `current_books`, computes its entries, and starts again if `append` returns False.
    """

    def __init__(
        self, ledger: Ledger, learner: Any, selector: Selector | None, run_options: RunOptions
    ) -> None:
        self.ledger, self._books, self._lock = ledger, Books(), threading.RLock()
        self._learner, self._selector, self._run_options = learner, selector, run_options
        self._schedules: dict[str, Schedule] = {}
        # Cached, so that a retry or an order does not train the models again.
        self._measured: tuple[DataVersion, Measurement] | None = None
        self._candidates: tuple[DataVersion, Candidates] | None = None

    def move_to(self, ledger: Ledger) -> bool:
        """Copy the entries to a new ledger and use it from now on. Return False if it is not empty."""
        if is_written := ledger.append(self.ledger.read(0), 0):
            self.ledger, self._books = ledger, Books()
        return is_written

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

    def pending_measurement(self, books: Books) -> list[Measurement]:
        """Measure the rows owned, if anything has changed since the last measurement."""
        if books.is_measured or (books.curve is None and books.owned < LEAST_ROWS):
            return []
        if not books.row_files:
            raise InputError(
                f"The campaign has {books.owned:,} {books.unit}, and no errors measured since the last "
                "delivery. Measure the loss with all of them, and add that curve."
            )
        if self._measured is None or self._measured[0] != books.data_version:
            self._measured = books.data_version, self._measure(books)
        return [self._measured[1]]

    def learner_if_known(self, books: Books) -> Any:
        """The campaign's learner, or a substitute if it was an object that has not been given again."""
        try:
            return learner_of(books.setup, self._learner)
        except InputError:
            return STAND_IN_LEARNER

    def choose(self, books: Books, forecast: PoolForecast | None, size: int) -> Batch:
        from dataworth.campaign.pool.choosing import first_batch

        if forecast is None:
            return first_batch(books, size)
        selector = selector_in_use(selector_of(books.setup, self._selector), forecast)
        return self._current_candidates(books).choose(selector, size)

    def experiment(self, books: Books) -> "Experiment | None":
        """The learner and the rows owned, ready to train. None if the errors are measured elsewhere."""
        if not books.row_files:
            return None
        from dataworth.campaign.rows.measure import experiment_on_rows

        return experiment_on_rows(books, self._current_learner(books), self._run_options)

    def _measure(self, books: Books) -> Measurement:
        # These load polars and scikit-learn.
        from dataworth.campaign.labels.scoring import scored_on_trusted_rows
        from dataworth.campaign.rows.measure import measure_rows, measurement_of
        from dataworth.pools.measure import measure_with_pool

        if not books.pool.parts:
            return measure_rows(books, self._current_learner(books), self._run_options)
        selector, candidates = selector_of(books.setup, self._selector), self._current_candidates(books)
        scored = scored_on_trusted_rows(books, candidates.experiment) if books.untrusted_suppliers else None
        return measurement_of(books, *measure_with_pool(candidates, selector, scored))

    def _current_learner(self, books: Books) -> Any:
        return with_choice_kept(learner_of(books.setup, self._learner), books.measurements)

    def _current_candidates(self, books: Books) -> "Candidates":
        from dataworth.campaign.pool.choosing import candidates_in

        if self._candidates is None or self._candidates[0] != books.data_version:
            # The old candidates hold a copy of the pool. Free it before the pool is read again.
            self._candidates = None
            self._candidates = (
                books.data_version,
                candidates_in(books, self._current_learner(books), self._run_options),
            )
        return self._candidates[1]

    def _catch_up(self) -> None:
        for entry in self.ledger.read(self._books.count):
            if not self._books.can_follow(entry):
                raise self.ledger.damaged(f"entry {self._books.count + 1} does not fit those before it")
            self._books.enter(entry)
