"""Tables and plain margin sampling, for the tests of pools."""

import numpy as np
from sklearn.linear_model import LogisticRegression


def noisy_rows(count, *, seed=0, columns=20, noise=0.2):
    """Two classes on either side of a plane, with wrong labels only near it."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(count, columns))
    return X, (X.sum(axis=1) / np.sqrt(columns) + noise * rng.normal(size=count) > 0).astype(int)


def clustered_rows(count, *, seed=0):
    """Twelve classes of six clusters each, which a model must learn one by one."""
    rng = np.random.default_rng(seed)
    cluster = rng.integers(72, size=count)
    centres, axes = rng.normal(size=(72, 12)), 0.38 * rng.normal(size=(72, 12, 4))
    return centres[cluster] + np.einsum(
        "nij,nj->ni", axes[cluster], rng.normal(size=(count, 4))
    ), cluster % 12


def margin_sampling(X, y, totals, learner=None):
    """The rows that margin sampling buys after the first `totals[0]`, and the round of each."""
    rows, rounds = np.arange(totals[0]), np.zeros(totals[0], int)
    for number, total in enumerate(totals[1:], 1):
        rest = np.setdiff1d(np.arange(len(y)), rows)
        model = (LogisticRegression() if learner is None else learner).fit(X[rows], y[rows])
        margins = np.diff(np.sort(model.predict_proba(X[rest]))[:, -2:]).ravel()
        new = rest[np.argsort(margins, kind="stable")[: total - len(rows)]]
        rows, rounds = np.append(rows, new), np.append(rounds, np.full(len(new), number))
    return rows, rounds
