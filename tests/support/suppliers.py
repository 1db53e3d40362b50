"""A small pilot whose suppliers have known faults."""

import numpy as np
from sklearn.naive_bayes import GaussianNB

import dataworth as dw

QUICK = {"repeats": 1}
STAKES = {"per_error": 1, "predictions": 200_000}


def pilot(rows=400, seed=0):
    """Two classes that differ a little in each of many features, so that the curve is still falling."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(rows) % 2
    return rng.normal(size=(rows, 60)) + 0.25 * y[:, None], y


def flipped(y, share, seed=1):
    return np.where(np.random.default_rng(seed).random(len(y)) < share, 1 - y, y)


def biased(X, y):
    """Says 1 wherever the first feature is high, which a model can learn."""
    return np.where(X[:, 0] > 0, 1, y)


def offer(name, labels, price, **prices):
    return dw.Supplier(name, labels=labels, costs=dw.Costs(per_example=price, **STAKES | prices))


def compare(X, y, *offers, learner=None, **options):
    """For one order, which is much quicker to plan than several."""
    return dw.compare_suppliers(
        learner or GaussianNB(), X, y, list(offers), **QUICK | {"rounds": 1} | options
    )
