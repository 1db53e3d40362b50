"""The rows of a campaign's pool that its next order may list."""

from typing import Any

import numpy as np

from dataworth.api.pool import candidates_of
from dataworth.campaign.books import Books
from dataworth.campaign.pool.receive import pool_of
from dataworth.campaign.rows.measure import measuring_inputs
from dataworth.measuring.options import RunOptions
from dataworth.model.curve import LEAST_ROWS
from dataworth.model.errors import InputError
from dataworth.model.plan import Batch
from dataworth.pools.candidates import Candidates


def candidates_in(books: Books, learner: Any, run_options: RunOptions) -> Candidates:
    """The rows that may be ordered. No model is trained until one is needed."""
    held, options = measuring_inputs(books, run_options)
    pool = pool_of(books).features(held)
    return candidates_of(learner, *held.as_given(), pool, options, taken=books.taken_rows)


def first_batch(books: Books, size: int) -> Batch:
    """Random rows, for a campaign that has too few labels to train on."""
    if books.buys_groups:
        raise InputError(
            f"Groups are chosen from a pool only after {LEAST_ROWS} have been labelled. Add some first."
        )
    left = np.setdiff1d(np.arange(books.pool.size), books.taken_rows)
    rows = np.random.default_rng(books.setup.measuring.get("random_state") or 0).choice(left, size, False)
    return Batch(rows, np.ones(size, dtype=bool))
