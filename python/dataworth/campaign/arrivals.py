"""What a campaign is given, at its beginning or later, as entries for its ledger."""

from dataclasses import replace
from os import PathLike
from typing import Any

from dataworth.api.read import read_table
from dataworth.campaign.books import Books
from dataworth.campaign.deliveries import Arrival, curve_arrival
from dataworth.campaign.records import Delivery, Entry, Measurement, Setup
from dataworth.campaign.setup import check_learner
from dataworth.campaign.terms import TermOptions, make_terms
from dataworth.measuring.learners import DEFAULT_LEARNER
from dataworth.model.checks import as_count
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError


def begin(
    setup: Setup, learner: Any, data: Any, y: Any, owned: int | None, terms: TermOptions
) -> list[Entry]:
    """The first entries. What is in hand is delivery 0, and costs the campaign nothing."""
    if learner is not DEFAULT_LEARNER:
        check_learner(learner)
    if data is None and y is None and not owned:
        return [setup, make_terms(0, terms)]
    books = Books()
    books.enter(setup)
    arrival, measurements = arrival_of(books, data, y, owned)
    holding = Delivery(
        number=0,
        order=None,
        examples=arrival.examples,
        paid=0.0,
        warnings=arrival.warnings,
        rows=arrival.rows,
    )
    return [setup, make_terms(arrival.examples, terms), holding, *measurements]


def arrival_of(books: Books, data: Any, y: Any, owned: int | None) -> tuple[Arrival, list[Measurement]]:
    if isinstance(data, Curve | None):
        if y is not None or (data is None and owned is None):
            raise InputError(
                "Give rows with their labels, or a Curve without labels, or the total now owned."
            )
        return curve_arrival(books, data, data.owned if data and owned is None else as_count("owned", owned))
    if owned is not None:
        raise InputError("Rows are counted as they come. Leave out owned, which is for a curve.")
    # This loads polars.
    from dataworth.campaign.rows.receive import row_arrival

    if not isinstance(data, str | PathLike):
        return row_arrival(books, data, y), []
    table = read_table(data, **books.setup.reading)
    arrival = row_arrival(books, table.frame, y)
    return replace(arrival, warnings=(*table.warnings, *arrival.warnings)), []
