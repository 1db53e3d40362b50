"""The chance that each label is wrong, from the scores of a model that was not trained on its row.

The true class is taken to follow those scores, sharpened by some factor, and each source of labels to
replace it at its own rate. That ranks labels well, but a hard row looks like a wrong label, and a model
learns the errors that are systematic. So the level of the chances stays uncertain until labels are checked.
"""

import numpy as np
from scipy.special import expit, log_expit, logsumexp, softmax

from dataworth.model.checks import Bools, Floats, Ints

TRUSTED = 0
DRAWS = 100
_SHARPNESS = np.geomspace(0.1, 40, 40)
# Shares of the rate at which labels would be pure guesses.
_NOISE_LEVELS = np.linspace(0.05, 0.95, 30) ** 2
# The rates have Beta(1, b) priors, with this b for trusted labels and for others.
_RATE_PRIORS = (60, 4)
# What is added to the log odds: its prior mean for trusted labels and for others, and its spread.
_SHIFT_MEANS, _SHIFT_SPREAD = (-1.0, 0.0), 1.5
_SHIFTS = np.linspace(-8, 8, 161)


def log_odds_of_error(scores: Floats, labels: Ints, sources: Ints) -> Floats:
    """`scores` are like log probabilities, with a column for each class. `sources` count from TRUSTED up."""
    others, own = scores.shape[1] - 1, scores[np.arange(labels.size), labels]
    rates = _NOISE_LEVELS * others / (others + 1)
    belief = np.exp([each * own - logsumexp(each * scores, axis=1) for each in _SHARPNESS])
    belief = belief.clip(1e-12, 1 - 1e-12)

    def log_posterior(source: int) -> Floats:
        """With a row for each sharpness, and a column for each rate."""
        seen = belief[:, sources == source]
        fits = np.transpose([np.log(seen * (1 - r) + (1 - seen) * r / others).sum(axis=1) for r in rates])
        prior = (_RATE_PRIORS[source != TRUSTED] - 1) * np.log1p(-rates) + np.log(np.gradient(rates))
        return np.asarray(fits + prior)

    tables = np.array([log_posterior(source) for source in range(sources.max() + 1)])
    best = logsumexp(tables, axis=2).sum(axis=0).argmax()
    rate, seen = (softmax(tables[:, best], axis=1) @ rates)[sources], belief[best]
    return np.asarray(np.log((1 - seen) * rate / others) - np.log(seen * (1 - rate)))


def chances_of_error(log_odds: Floats, sources: Ints, is_checked: Bools, was_wrong: Bools) -> Floats:
    """A row for each of `DRAWS` equally likely levels, given what the checks have found."""
    shifts = []
    for source in range(sources.max() + 1):
        known = is_checked & (sources == source)
        signs = np.where(was_wrong[known], 1, -1)
        # One surprise among rows that seemed certain must not outweigh all the other checks.
        fit = log_expit(signs * (log_odds[known].clip(-4, 4) + _SHIFTS[:, None])).sum(axis=1)
        prior = -(((_SHIFTS - _SHIFT_MEANS[source != TRUSTED]) / _SHIFT_SPREAD) ** 2) / 2
        shifts.append(np.interp((np.arange(DRAWS) + 0.5) / DRAWS, softmax(fit + prior).cumsum(), _SHIFTS))
    return np.asarray(expit(log_odds + np.transpose(shifts)[:, sources]))
