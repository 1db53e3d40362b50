"""The splines of the expected loss and of its quantiles."""

from statistics import NormalDist

import numpy as np

from dataworth._core import splines_at
from dataworth.forecasting.auto.outputs import decode
from support.goals import SCORES
from support.slow.profile import OFFSET, inputs_of, profile_of

# Few real curves go on for 256 times their pilot. Past that, each doubling gains this share of the last.
_GAIN_DECAY = 0.82
_FAR_GAINS = _GAIN_DECAY ** np.arange(1, 41)
_SCORE_WEIGHTS = np.exp(-(SCORES**2) / 2) / np.exp(-(SCORES**2) / 2).sum()
_ROUGHNESS_PENALTY = 0.05
# However well a model scores, this many errors may have been missed by luck: the rule of three, at each upper
# score. The networks alone put too much trust in a perfect score on few rows.
_UNSEEN_ERRORS = np.array([[-np.log(NormalDist().cdf(-score)) * min(max(score, 0), 1)] for score in SCORES])
_UNSEEN_DECAY = 0.7
# Neighbouring sizes tell a little about each other, so the spread may be this share of the binomial one.
_MIN_SPREAD = 0.8
_CROSS_VALIDATED_SPREAD = 0.9
# A continuity correction for the lower scores: half an error in the scoring rows can't be told from none.
_HALF_AN_ERROR = 0.5 * np.clip(-SCORES / 1.5, 0, 1)[:, None]


def network_output(prior, features):
    rest, outputs = prior.weights.astype(float), []
    while rest.size:
        signal = features
        for depth, width in enumerate(prior.widths[1:]):
            signal = np.append(signal / (1 + np.exp(-signal)) if depth else signal, 1)
            layer, rest = np.split(rest, [signal.size * width])
            signal = signal @ layer.reshape(-1, width)
        outputs.append(signal)
    return np.mean(outputs, axis=0)


def bands_of(evidence, prior):
    (expected,), (ahead,) = knots_ahead(profile_of(evidence), prior)
    if evidence.largest < evidence.owned == evidence.scoring_rows:
        _, (ahead,) = knots_ahead(profile_of(evidence), prior, _CROSS_VALIDATED_SPREAD)
    top, ceiling = float(evidence.log_n[-1]), 1 if evidence.is_rate else np.inf
    expected = np.concatenate([_fit_measured_knots(evidence, top, expected, ceiling), expected])
    measured = expected.size - ahead.shape[1]
    # The measured part is as uncertain as its last point, because most of the noise is shared.
    spread = np.sqrt(ahead[:, :1]) - np.sqrt(expected[measured])
    behind = np.minimum(np.maximum(np.sqrt(expected[:measured]) + spread, 0) ** 2, ceiling)
    quantiles = np.concatenate([behind, ahead], axis=1)
    if evidence.is_rate and evidence.scoring_rows:
        quantiles = np.maximum(quantiles - _HALF_AN_ERROR / evidence.scoring_rows, 0)
    return top - measured, expected, quantiles


def knots_ahead(profiles, prior, spread=1):
    """Each curve's expected loss from the knot before its last bin, and its quantiles from that bin."""
    features, anchor, origin, reference = inputs_of(profiles)
    heights, _, gains = decode(np.array([network_output(prior, row) for row in features]), anchor)
    ceiling = np.where(profiles.is_rate, 1, np.inf)
    heights = heights.clip(-30, 10)
    heights = spread * heights + (1 - spread) * heights[:, SCORES == 0]
    losses = origin[:, None, None] + reference[:, None, None] * (np.exp(_extrapolate(heights)) - OFFSET)
    one_error = np.nan_to_num(profiles.is_rate / profiles.scoring_rows)[:, None, None]
    losses = _at_least_binomial(losses, one_error)
    least = one_error * _UNSEEN_ERRORS * _UNSEEN_DECAY ** np.arange(losses.shape[2])
    quantiles = np.minimum(np.maximum(losses, least), ceiling[:, None, None])
    return _expected_losses(
        quantiles[:, :, 0] @ _SCORE_WEIGHTS, reference[:, None] * gains, ceiling
    ), quantiles


def _at_least_binomial(losses, one_error):
    """However smooth its curve, an error rate is known little better than its scoring rows allow."""
    median, scores = losses[:, SCORES == 0], SCORES[:, None]
    rate = median.clip(0, 1)
    spread = _MIN_SPREAD * np.abs(scores) * np.sqrt(rate * (1 - rate) * one_error)
    return median + np.sign(scores) * np.maximum(np.abs(losses - median), spread)


def _extrapolate(heights):
    """Adds many knots after the network's last one, with steps that shrink geometrically."""
    last_step = np.minimum((heights[..., -1:] - heights[..., -3:-2]) / 2, 0)
    far = heights[..., -1:] + last_step * _FAR_GAINS.cumsum()
    return np.sort(np.concatenate([heights, far], axis=2), axis=1)


def _expected_losses(level, gains, ceiling):
    """The current loss minus the cumulative gains, which saturate so that the loss stays above 0."""
    later = np.hstack([gains[:, 1:], gains[:, -1:] * np.append(_FAR_GAINS, 0)]).cumsum(axis=1)
    share = later / np.maximum(level, later[:, -1] * 1e-3 + 1e-300)[:, None]
    falling = level[:, None] * (1 - share / (1 + share**6) ** (1 / 6))
    return np.column_stack([np.minimum(level + gains[:, 0], ceiling), level, falling])


def _fit_measured_knots(evidence, top, expected, ceiling):
    """The knots before those of `expected`, fitted to the measurements by penalised least squares."""
    count = int(np.ceil(top - evidence.log_n[0])) + 1
    basis = np.eye(count + 4)
    design = splines_at(top - 1 - count, basis, np.exp2(evidence.log_n)).reshape(-1, count + 4)
    rows = np.concatenate([design, _ROUGHNESS_PENALTY**0.5 * np.diff(basis, 3, axis=0)])
    wanted = np.concatenate([evidence.error, np.zeros(count + 1)]) - rows[:, count:] @ expected[:4]
    free = rows[:, :count]
    return np.clip(np.linalg.solve(free.T @ free, free.T @ wanted), 0, ceiling)
