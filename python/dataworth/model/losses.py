"""The names of losses, and which of them are rates."""

import math
import re

from dataworth.model.checks import as_amount
from dataworth.model.errors import InputError

RATES = frozenset({"error", "balanced-error", "1-f1", "1-auc"})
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


def loss_name(metric: object) -> str:
    """The one spelling of a loss's name. Any name outside `RATES` is a loss with no upper bound."""
    if not isinstance(metric, str) or not metric.strip():
        raise InputError(f"metric must be the name of a loss, such as 'error' or 'mse', not {metric!r}.")
    name = re.sub(r"[\s_-]+", "-", metric.strip().lower())
    if name in _SCORES:
        raise InputError(
            f"A curve holds a loss, where lower is better, and {metric!r} is a score. "
            f"Give 1 - {metric}, with metric='error' for a rate or metric='loss' for anything else."
        )
    return _RATES_BY_SCORE.get(name) or _SPELLINGS.get(name, name)
