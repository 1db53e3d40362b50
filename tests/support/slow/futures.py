"""Equally likely true curves, and what a purchase saves on each."""

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.special import ndtr, ndtri

from support.goals import SCORES


def futures(forecast, sizes):
    strata = ndtri((np.arange(256) + 0.5) / 256)
    draws = (
        strata[(np.outer([1, 75, 55], np.arange(256)) + np.array([[0], [37], [101]])) % 256] / strata.std()
    )
    largest = forecast.curve.n.max()
    table = np.transpose([forecast.quantile([*sizes, largest], q) for q in ndtr(SCORES)])
    spread, ahead = np.sqrt(table[:, -3]) - np.sqrt(table[:, 2]), np.maximum(np.log2(sizes / largest), 0)
    level = np.minimum(spread[-1] / np.maximum(spread[:-1], 1e-300), 1) / np.hypot(1, 0.3 * ahead)
    level = np.where(ahead > 0, level, 1)
    gain, turn = np.sqrt(1 - level**2), np.pi / 2 * np.tanh(0.12 * ahead)
    scores = np.stack([level, gain * np.cos(turn), gain * np.sin(turn)], axis=1) @ draws
    losses = [make_interp_spline(SCORES, row, k=1)(each) for row, each in zip(table, scores, strict=False)]
    return np.clip(losses, 0, 1 if forecast.curve.is_rate else np.inf).T


def risk(plan):
    """The ends of the saving's 90% interval, and the chance of a loss."""
    ends = np.array([plan.owned, plan.best_size])
    gains = np.maximum(-np.diff(futures(plan.forecast, ends)).ravel(), 0)
    expected = plan.current_error - plan.expected_error
    gains = gains * (expected / gains.mean()) if gains.any() else gains + expected
    savings = np.sort(plan.saving + plan.costs.stake * (gains - expected))
    return savings[12], savings[-13], (savings < 0).mean()
