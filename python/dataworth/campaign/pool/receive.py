"""Labels for rows of the pool."""

import numpy as np

from dataworth.campaign.books import Books
from dataworth.campaign.deliveries import Arrival, GivenLabels
from dataworth.campaign.pool.store import rows_at
from dataworth.measuring.data.frames import missing_in, one_per_row
from dataworth.model.errors import InputError


def label_arrival(books: Books, given: GivenLabels) -> Arrival:
    if (order := books.open_order) is None or order.pool_rows is None:
        raise InputError("No order of rows from a pool is open. Ask for one first.")
    labels = one_per_row("labels", given.labels, order.pool_rows.size)
    has_label = ~missing_in(labels)
    positions = order.pool_rows[has_label]
    return Arrival(
        examples=positions.size,
        rows=rows_at(books.pool.parts, positions, labels[has_label]).to_parquet() if positions.size else None,
        pool_rows=positions,
        skipped_rows=order.pool_rows[~has_label],
        chosen=(~np.isin(positions, order.random_rows)).astype(np.int64),
    )
