"""Which supplier labelled each row, and whether the forecast applies to the next supplier."""

from typing import Any

import numpy as np

from dataworth.campaign.books import Books
from dataworth.campaign.records import OUTSIDE, Correction
from dataworth.model.checks import Bools, Ints
from dataworth.model.notice import Notice

# A forecast depends most on the last step of the curve, which adds this share of the rows.
_LAST_STEP = 0.3


def rows_from_source(books: Books, supplier: str | None) -> Bools:
    """Which of the owned rows this supplier labelled. All trusted suppliers count as one source."""
    return np.repeat(
        [books.source_of(each.supplier) == books.source_of(supplier) for each in books.deliveries],
        [each.row_count for each in books.deliveries],
    )


def trusted_rows(books: Books) -> Bools:
    return rows_from_source(books, None)


def representative_rows(books: Books, rounds: Ints | None) -> Bools:
    """Which rows are a random sample: not chosen, and not drawn after chosen rows had left the pool."""
    is_from_pool = books.origins != OUTSIDE
    if rounds is None:
        return np.ones(is_from_pool.size, dtype=bool)
    orders = np.zeros(is_from_pool.size, np.int64)
    orders[is_from_pool] = books.pool.order[books.origins[is_from_pool]]
    first_choice = orders[(orders > 0) & (rounds > 0)].min(initial=orders.max())
    return np.asarray((rounds == 0) & (orders <= first_choice))


def values_before(correction: Correction, values: Any, classes: Any) -> list[Any]:
    """The labels that a correction replaced, as targets or as indices of `classes`.

    A row whose old class no longer occurs keeps its entry in `values`.
    """
    if classes is None:
        return list(correction.before)
    index = {label: place for place, label in enumerate(classes.tolist())}
    return list(map(index.get, correction.before, values[correction.positions]))


def untested_supplier(books: Books) -> list[Notice]:
    """Warns unless the end of the curve was measured mostly on labels like those of the next order."""
    terms = books.terms[-1]
    is_alike = [
        books.source_of(each.supplier) == books.source_of(terms.supplier) for each in books.deliveries
    ]
    if all(is_alike):
        return []
    ends = np.cumsum([0, *(each.examples for each in books.deliveries)])
    if books.row_files and not books.pool.parts:
        # Such a curve ends with the next supplier's rows, whenever they came.
        share = np.diff(ends) @ is_alike / (_LAST_STEP * books.owned)
    else:
        share = np.diff(ends.clip((1 - _LAST_STEP) * books.owned)) @ is_alike / (_LAST_STEP * books.owned)
    if share >= 0.5:
        return []
    if books.source_of(terms.supplier) is None:
        message = (
            "The end of the curve was measured on untrusted labels, but the next order is for trusted "
            "ones. They may help more than this forecast says. To find out, add a trial batch of them."
        )
    else:
        message = (
            f"The curve has few or no labels from {terms.supplier}, so this plan assumes that they are as "
            f"good as the earlier ones. Buy no more than {books.owned:,} at first, add them with --final "
            "(final=True in Python), and plan again. That measures how much they help."
        )
        if books.pool.parts and books.setup.rows is None:
            message += (
                " With a pool, a reliable measurement also needs a fixed test set of trusted labels. Give "
                "one when you start the campaign, with --test FILE."
            )
    return [Notice("untested-supplier", message, serious=True)]
