"""The names of losses, and which of them are rates."""

import math
import re

import numpy as np

from dataworth.model.checks import Floats, Ints, as_amount
from dataworth.model.errors import InputError

RATES = frozenset({"error", "balanced-error", "1-f1", "1-auc", "1-map", "1-iou", "1-ndcg"})
_SPELLINGS = {"error-rate": "error", "logloss": "log-loss"}
_SCORES = frozenset({"accuracy", "balanced-accuracy", "r2", "precision", "recall", "score"})
_RATES_BY_SCORE = {"f1": "1-f1", "auc": "1-auc", "roc-auc": "1-auc"}


def as_goal(error: float, metric: str) -> float:
    """A loss to aim at."""
    loss = as_amount("The goal", error)
    if metric in RATES and loss > 1:
        raise InputError(
            f"The goal is {loss:g}, but a rate is a fraction. Give {loss / 100:g} for {loss:g}%."
        )
    return loss


def highest_loss(is_rate: bool) -> float:
    return 1.0 if is_rate else math.inf


def is_root_of_mean(metric: str) -> bool:
    """Whether the name is that of a root of a mean over rows, such as RMSE or RMSLE."""
    return bool(re.search(r"^(?!1-).*\b(rms[lp]?e|root-mean)\b", spelt_plainly(metric)))


def pooled_roots(n: Ints, losses: Floats) -> Floats:
    """Scale the roots at each size, so that their mean is the root of their mean square.

    The plain mean of roots is too low, and the more so the fewer rows a fold has.
    """
    pooled = np.array(losses, dtype=np.float64)
    for size in np.unique(n):
        if np.ptp(roots := pooled[n == size]) > 0:
            pooled[n == size] = roots * (np.sqrt(np.mean(roots**2)) / roots.mean())
    return pooled


def spelt_plainly(name: str) -> str:
    return re.sub(r"[\s_-]+", "-", name.strip().lower())


def loss_name(metric: object) -> str:
    """The one spelling of a loss's name. Any name outside `RATES` is a loss with no upper bound."""
    if not isinstance(metric, str) or not metric.strip():
        raise InputError(f"metric must be the name of a loss, such as 'error' or 'mse', not {metric!r}.")
    name = spelt_plainly(metric)
    if name in _SCORES:
        raise InputError(
            f"A curve holds a loss, where lower is better, and {metric!r} is a score. "
            f"Give 1 - {metric}, with metric='error' for a rate or metric='loss' for anything else."
        )
    return _RATES_BY_SCORE.get(name) or _SPELLINGS.get(name, name)
