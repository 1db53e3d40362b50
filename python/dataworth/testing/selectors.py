"""Checks of a selector."""

from typing import Any

import numpy as np
from scipy import sparse

from dataworth.api.pool import candidates_of
from dataworth.plugins.names import resolve_selector
from dataworth.pools.selectors import Selector
from dataworth.testing.checking import require, run_checks
from dataworth.testing.situations import may_refuse

_LABELLED, _POOL, _BATCH = 120, 60, 10


def check_selector(selector: str | Selector) -> None:
    """Check that a selector works in plans and campaigns.

    It must support classification on a table of numbers. For any other data it may raise `InputError`.

    Args:
        selector: A `Selector`, or the name of an installed one.

    Raises:
        CheckFailed: If any check fails.
    """
    subject = resolve_selector(selector)
    run_checks(f"The selector {subject.name!r}", subject, CHECKS)


def chooses_rows_of_a_plain_table(selector: Selector) -> None:
    for count in (1, _BATCH, _POOL):
        _choose(selector, *_table(), count=count)


def keeps_no_memory(selector: Selector) -> None:
    first = _choose(selector, *_table())
    _choose(selector, *_table(seed=1))
    require(
        np.array_equal(first, _choose(selector, *_table())),
        "The same state gave different rows. A campaign may call it in a new process each time, so keep "
        "nothing between calls, and take any randomness from state.rng.",
    )


def leaves_the_rows_unchanged(selector: Selector) -> None:
    X, y = _table()
    _choose(selector, X, y)
    require(np.array_equal(X, _table()[0]), "It changed the user's rows. Work on a copy.")


def copes_with_other_tables(selector: Selector) -> None:
    import polars as pl

    X, y = _table()
    mixed = pl.DataFrame({"amount": X[:, 0], "colour": np.where(X[:, 1] > 0, "red", "blue")})
    situations: dict[str, tuple[Any, Any]] = {
        "a sparse matrix": (sparse.csr_matrix(np.maximum(X, 0)), y),
        "a data frame with a column of words": (mixed, y),
        "missing values": (np.where(X > 1.5, np.nan, X), y),
        "labels that are words": (X, np.array(["low", "middle", "high"])[y]),
        "a pool of equal rows": (np.vstack([X[:_LABELLED], np.ones((_POOL, X.shape[1]))]), y),
        "regression": (X, X[:_LABELLED].sum(axis=1)),
    }
    for situation, table in situations.items():
        with may_refuse(situation):
            _choose(selector, *table)


def copes_with_other_learners(selector: Selector) -> None:
    for situation, learner in {
        "a model with a decision function and no probabilities": "sklearn.linear_model.RidgeClassifier",
        "a model with neither": "sklearn.multiclass.OutputCodeClassifier(sklearn.naive_bayes.GaussianNB())",
    }.items():
        with may_refuse(situation):
            _choose(selector, *_table(), learner=learner)


def _table(seed: int = 0) -> tuple[Any, Any]:
    """The features of the labelled rows and then of the pool, and the labels of the former."""
    X = np.random.default_rng(seed).normal(size=(_LABELLED + _POOL, 3))
    return X, np.digitize(X[:_LABELLED].sum(axis=1), [-0.7, 0.7])


def _choose(selector: Selector, X: Any, y: Any, *, count: int = _BATCH, learner: str = "logistic") -> Any:
    return candidates_of(learner, X[:_LABELLED], y, X[_LABELLED:], {}).choose(selector, count).rows


CHECKS = (
    chooses_rows_of_a_plain_table,
    keeps_no_memory,
    leaves_the_rows_unchanged,
    copes_with_other_tables,
    copes_with_other_learners,
)
