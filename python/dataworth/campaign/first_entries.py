"""The entries that a campaign begins with."""

from dataclasses import replace
from functools import partial
from os import PathLike
from typing import Any

from dataworth.api.read import read_table
from dataworth.campaign.books import Books
from dataworth.campaign.deliveries import (
    Arrival,
    GivenPool,
    GivenRows,
    GivenTotal,
    read_delivery,
    total_arrival,
)
from dataworth.campaign.records import Delivery, Entry, PoolPart, Setup
from dataworth.campaign.setup import check_learner, reading_of, without_id_feature
from dataworth.campaign.terms import TermOptions, label_columns, make_terms, with_trust_implied
from dataworth.measuring.learners import DEFAULT_LEARNER
from dataworth.model.errors import InputError
from dataworth.readers.table import Table


def first_entries(
    setup: Setup,
    learner: Any,
    data: Any,
    y: Any,
    owned: int | None,
    terms: TermOptions,
    pool: Any,
    chosen: Any,
    is_selecting: bool,
) -> list[Entry]:
    """The setup, the terms, the pool, and the initial examples as delivery 0, which costs nothing."""
    if learner is not DEFAULT_LEARNER:
        check_learner(learner)
    given = None
    if data is not None or y is not None or owned:
        given = read_delivery(data, y, owned, chosen, partial(read_table, **reading_of(setup)))
    if isinstance(given, GivenRows):
        setup, terms = without_id_feature(setup, given.X), with_trust_implied(terms, given.y)
        given = _without_labels_of(terms["supplier"], given)
    books = Books()
    books.enter(setup)
    arrival: Arrival | None
    parts: list[PoolPart]
    if isinstance(given, GivenTotal):
        if pool is not None:
            raise InputError(
                "Choosing from a pool needs a trained model. Give the labelled rows instead of a curve."
            )
        arrival, parts = total_arrival(books, given), []
    else:
        arrival, parts = _first_rows(books, given, pool, is_selecting=is_selecting)
    if arrival is None:
        return [setup, make_terms(0, terms), *parts]
    initial = Delivery(
        number=0,
        order=None,
        examples=arrival.examples,
        paid=0.0,
        warnings=arrival.warnings,
        rows=arrival.rows,
        chosen=arrival.chosen,
        zero_padded=given.zero_padded if isinstance(given, GivenRows) else {},
    )
    return [
        setup,
        make_terms(arrival.examples, terms),
        initial,
        *arrival.measurements,
        *(replace(part, at=initial.at) for part in parts),
    ]


def _without_labels_of(supplier: object, given: GivenRows) -> GivenRows:
    """Drop the supplier's columns of labels. They would leak the target, and deliveries lack them."""
    # This loads SciPy.
    from dataworth.measuring.data.frames import is_frame, without_columns

    columns = list(given.X.columns) if is_frame(given.X) else []
    target = given.y if isinstance(given.y, str) else None
    names = [name for name in label_columns(supplier) if name in columns and name != target]
    return replace(given, X=without_columns(given.X, names)) if names else given


def _first_rows(
    books: Books, given: GivenRows | None, pool: Any, *, is_selecting: bool
) -> tuple[Arrival | None, list[PoolPart]]:
    if given is None and pool is None:
        return None, []
    # These load polars.
    from dataworth.campaign.pool.begin import begin_with_pool, has_unlabelled_rows
    from dataworth.campaign.pool.files import read_pool
    from dataworth.campaign.rows.receive import ordinary_arrival, row_arrival
    from dataworth.campaign.rows.store import as_rows

    setup = books.setup
    if given is not None and pool is None:
        # "auto" may be given only because it is the default.
        if not is_selecting or (setup.selector == "auto" and not has_unlabelled_rows(given)):
            return ordinary_arrival(books, given, None, all_new=False), []
        pool = GivenPool(given.X, is_the_data=True)
    elif isinstance(pool, str | PathLike):
        pool = read_pool(pool, reading_of(setup), None if given is None else as_rows(given.X, given.y))[1]
    elif not isinstance(pool, GivenPool):
        pool = GivenPool(pool.frame if isinstance(pool, Table) else pool)
    begun = begin_with_pool(given, pool, setup.measuring, setup.pool_id)
    if given is None or begun.rows is None:
        return None, [begun.part]
    arrival = row_arrival(books, begun.rows, begun.chosen, None, all_new=False)
    return replace(arrival, warnings=(*given.warnings, *begun.warnings, *arrival.warnings)), [begun.part]
