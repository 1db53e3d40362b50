"""The ways to give a supplier's labels, and the mistakes in them."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.naive_bayes import GaussianNB

import dataworth as dw
from support import suppliers
from support.suppliers import flipped, offer, pilot

# These tests compare the inputs, not the suppliers, so a few fits are enough.
QUICK = {"repeats": 1, "cv": 2, "sizes": [12, 20, 40]}
compare = partial(suppliers.compare, **QUICK)
X, Y = pilot(120)
X = X[:, :4]
VOTES = np.column_stack([flipped(Y, 0.1, seed) for seed in range(3)])
NAMES = ["v0", "v1", "v2"]
TABLE = (
    {f"x{at}": column for at, column in enumerate(X.T)} | dict(zip(NAMES, VOTES.T, strict=True)) | {"y": Y}
)


def figures(choice):
    return [(each.votes, each.agreement, each.plan.curve.error.tolist()) for each in choice.options]


@pytest.fixture(scope="module")
def expected():
    return figures(compare(X, Y, offer("crowd", VOTES, 0.1)))


@pytest.mark.parametrize(
    "labels",
    [list(VOTES.T), VOTES.tolist(), pd.DataFrame(VOTES), VOTES.astype(str), VOTES.astype(bool), 1.0 * VOTES],
    ids=["columns", "rows", "frame", "text", "booleans", "floats"],
)
def test_every_form_of_the_same_votes_gives_the_same_result(labels, expected):
    assert figures(compare(X, Y, offer("crowd", labels, 0.1))) == expected


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("by_name", [True, False])
def test_label_columns_are_never_features(frame, by_name, expected):
    table = frame(TABLE)
    assert figures(compare(table, "y", offer("crowd", NAMES if by_name else table[NAMES], 0.1))) == expected


def test_label_columns_are_not_features_of_a_fixed_test_set_either():
    table = pl.DataFrame(TABLE)
    offers = offer("experts", "y", 1), offer("crowd", NAMES, 0.1)
    found = suppliers.compare(table[:80], "y", *offers, test=(table[80:], "y"))
    plain = dw.measure(GaussianNB(), X[:80], Y[:80], test=(X[80:], Y[80:]), **suppliers.QUICK)
    assert found.plans["experts"].curve.error == pytest.approx(plain.error)


@pytest.mark.parametrize("missing", [None, np.nan, "", pd.NA])
def test_missing_labels_are_rows_that_it_did_not_label(missing):
    words = np.array(["no", "yes"], dtype=object)
    labels = np.where(
        np.arange(120) < 90,
        np.array([" NO", "Yes."], dtype=object)[VOTES[:, 0]],
        np.array(missing, dtype=object),
    )
    agreement = compare(X, words[Y], offer("crowd", labels, 0.1)).agreement["crowd"]
    assert (agreement.rows, agreement.share) == (90, np.mean(VOTES[:90, 0] == Y[:90]))


def test_among_lists_of_votes_a_row_may_have_a_single_label_or_none():
    lists = [[], [VOTES[1, 0]], *VOTES[2:-1].tolist(), []]
    mixed = [None, VOTES[1, 0], *VOTES[2:-1].tolist(), np.nan]
    found, same = (compare(X, Y, offer("crowd", each, 0.1)) for each in (mixed, lists))
    assert figures(found) == figures(same)
    assert found.agreement["crowd"].rows == 118


def test_auto_chooses_one_learner_for_all_suppliers():
    trusted = np.where(np.arange(120) < 45, Y, np.nan)
    offers = offer("experts", trusted, 1), offer("llm", VOTES[:, 0], 0.1)
    found = compare(X, trusted, *offers, learner="auto", sizes=None)
    assert {plan.curve.learner for plan in found.plans.values()} == {"logistic"}


@pytest.mark.parametrize(
    ("offers", "options", "message"),
    [
        ([], {}, "list of suppliers"),
        ([offer("a", "v0", 1), offer("a", "v1", 1)], {}, "Two suppliers are named 'a'"),
        ([offer("a", "v0", 1), offer("b", "v1", 1, per_error=2)], {}, "give all suppliers the same"),
        ([offer("a", "v0", 1, currency="EUR"), offer("b", "v1", 1, currency="$")], {}, "currency"),
        ([offer("a", "v0", 1, per_error=None)], {}, "per_error and predictions"),
        ([offer("a", "v7", 1)], {}, "v7"),
        ([offer("a", Y[:50], 1)], {}, "50"),
        ([offer("a", None, 1)], {}, "labels"),
        ([offer("a", Y + 1, 1)], {}, "not among the trusted classes"),
        ([offer("a", 0 * Y, 1)], {}, "the same label"),
        ([offer("a", np.where(np.arange(120) < 10, Y, np.nan), 1)], {}, "190 more rows"),
        ([offer("a", "v0", 1)], {"features": ["x0", "v0"]}, "cannot be a feature"),
        ([offer("a", "v0", 1)], {"chosen": True}, "drawn at random"),
        ([offer("a", "v0", 1)], {"learner": lambda train, test: 0.1}, "fetches its own labels"),
    ],
)
def test_bad_input_names_its_cause(offers, options, message):
    with pytest.raises(dw.InputError, match=message):
        compare(pl.DataFrame(TABLE), "y", *offers, **options)
