"""Tables and plain margin sampling, for the tests of pools."""

import numpy as np
from sklearn.linear_model import LogisticRegression


def noisy_rows(count, *, seed=0, columns=20, noise=0.2):
    """Two classes on either side of a plane, with wrong labels only near it."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(count, columns))
    return X, (X.sum(axis=1) / np.sqrt(columns) + noise * rng.normal(size=count) > 0).astype(int)


def margin_sampling(X, y, totals):
    """The rows that margin sampling buys after the first `totals[0]`, and the round of each."""
    rows, rounds = np.arange(totals[0]), np.zeros(totals[0], int)
    for number, total in enumerate(totals[1:], 1):
        rest = np.setdiff1d(np.arange(len(y)), rows)
        margins = np.abs(LogisticRegression().fit(X[rows], y[rows]).decision_function(X[rest]))
        new = rest[np.argsort(margins)[: total - len(rows)]]
        rows, rounds = np.append(rows, new), np.append(rounds, np.full(len(new), number))
    return rows, rounds
