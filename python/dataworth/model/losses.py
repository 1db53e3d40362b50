"""The names of losses, which of them are rates, and which loss a scikit-learn scorer stands for."""

import math
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np

from dataworth.model.checks import Floats, Ints, as_amount
from dataworth.model.errors import InputError

RATES = frozenset({"error", "balanced-error", "label-error", "1-f1", "1-auc", "1-map", "1-iou", "1-ndcg"})
_SPELLINGS = {"error-rate": "error", "logloss": "log-loss"}
_SCORES = frozenset({"accuracy", "balanced-accuracy", "r2", "precision", "recall", "score"})
_RATES_BY_SCORE = {"f1": "1-f1", "auc": "1-auc", "roc-auc": "1-auc"}


def as_goal(error: float, metric: str) -> float:
    """Check a goal for the loss `metric`, and return it as a float."""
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

    The plain mean of roots is too low, especially if the folds are small.
    """
    pooled = np.array(losses, dtype=np.float64)
    for size in np.unique(n):
        if np.ptp(roots := pooled[n == size]) > 0:
            pooled[n == size] = roots * (np.sqrt(np.mean(roots**2)) / roots.mean())
    return pooled


def spelt_plainly(name: str) -> str:
    return re.sub(r"[\s_-]+", "-", name.strip().lower())


def loss_name(metric: object) -> str:
    """The standard spelling of a loss's name. A name outside `RATES` is a loss with no upper bound."""
    if not isinstance(metric, str) or not metric.strip():
        raise InputError(f"metric must be the name of a loss, such as 'error' or 'mse', not {metric!r}.")
    name = spelt_plainly(metric)
    if name in _SCORES:
        raise InputError(
            f"{metric!r} is a score, but a curve needs a loss, for which lower is better. "
            f"Give 1 - {metric}, with metric='error' for a rate or metric='loss' for anything else."
        )
    return _RATES_BY_SCORE.get(name) or _SPELLINGS.get(name, name)


SYNONYMS = {
    "error": ("accuracy", "error-rate"),
    "balanced-error": ("balanced-accuracy",),
    "1-f1": ("f1",),
    "1-auc": ("auc", "roc-auc", "roc-auc-ovr"),
    "log-loss": ("logloss", "neg-log-loss"),
    "mae": ("neg-mean-absolute-error", "mean-absolute-error"),
    "mse": ("neg-mean-squared-error", "mean-squared-error"),
    "rmse": ("neg-root-mean-squared-error", "root-mean-squared-error"),
}
TOLERANCE = 1e-9
_UNBOUNDED_SCORES = ("1-positive-likelihood-ratio", "1-mutual-info-score")


@dataclass(frozen=True)
class ScorerLoss:
    """The loss that stands for a scorer's scores. `form` is its formula, or None while that is unknown."""

    name: str
    form: Literal["1 - score", "-score", "score", "1 / (1 + score)"] | None
    is_root: bool = False

    def settled(self, scorer: Any, scores: Floats, perfect: float | None) -> "ScorerLoss":
        """Infer the form from all the scores and the score of perfect predictions. It may remain unknown."""
        if self.name in _UNBOUNDED_SCORES and scores.max() > 1:
            return ScorerLoss(f"1/(1+{self.name.removeprefix('1-')})", "1 / (1 + score)")
        if self.form is not None:
            return self
        if is_near(perfect, 0) and scores.max() > TOLERANCE:
            name = f"{self.name.removeprefix('1-').removesuffix('loss')} loss"
            return ScorerLoss(spelt_plainly(name), "score", _acts_as_root(scorer))
        # The name that a scorer has from its function already says 1 - score.
        if is_near(perfect, 1) or scores.max() > TOLERANCE or self.name != "loss":
            return replace(self, form="1 - score")
        return replace(self, form="-score" if is_near(perfect, 0) else None, is_root=_acts_as_root(scorer))

    def of(self, scores: Floats) -> Floats:
        """The losses. While the form is unknown, the scores are assumed to be negated losses."""
        if self.form == "1 / (1 + score)":
            return 1 / (1 + scores)
        losses = scores if self.form == "score" else (1.0 if self.form == "1 - score" else 0.0) - scores
        if losses.size and losses.min() < -TOLERANCE:
            raise InputError(
                "The scorer's best value is neither 1 nor 0, so its scores cannot be turned into losses. "
                "Give a scorer that is at most 1, or a loss wrapped by make_scorer(..., "
                "greater_is_better=False)."
            )
        return np.maximum(losses, 0)


def own_name(name: str) -> str | None:
    """The built-in loss that a name stands for, if there is one."""
    plain = spelt_plainly(name)
    return next((ours for ours, others in SYNONYMS.items() if plain in (ours, *others)), None)


def named_scorer(name: str) -> Any:
    """The scorer that scikit-learn knows by this name, or None."""
    from sklearn.metrics import get_scorer, get_scorer_names

    theirs = spelt_plainly(name).replace("-", "_")
    return get_scorer(theirs) if theirs in get_scorer_names() else None


def scorer_loss(scorer: Any) -> ScorerLoss:
    """A scorer has the same loss whether it was given by its name or as an object."""
    if getattr(scorer, "__module__", "").startswith("sklearn.metrics") and hasattr(scorer, "__name__"):
        raise InputError(
            f"{scorer.__name__} compares labels, but a scorer is needed. Wrap it in "
            "sklearn.metrics.make_scorer."
        )
    if (function := score_function(scorer)) is None:
        return ScorerLoss("loss", None)
    is_negated = scorer._sign < 0
    if known := _standard_name(scorer):
        name = own_name(known) or (known.removeprefix("neg-") if is_negated else f"1-{known}")
        return ScorerLoss(name, "-score" if is_negated else "1 - score", is_root_of_mean(name))
    called = spelt_plainly("".join(re.findall(r"^\w+$", getattr(function, "__name__", ""))))
    if is_negated:
        name = f"{called.removesuffix('-loss')}-loss" if called else "loss"
        return ScorerLoss(name, "-score", _acts_as_root(scorer))
    return ScorerLoss(f"1-{called}" if called else "loss", None)


def score_function(scorer: Any) -> Callable[..., Any] | None:
    """The function that `make_scorer` was given, or None for any other callable."""
    # scikit-learn has no public way to look inside a scorer.
    function = getattr(scorer, "_score_func", None)
    while isinstance(function, partial):
        function = function.func
    return function


def is_near(value: float | None, target: float) -> bool:
    return value is not None and abs(value - target) <= 1e-6


class StandIn:
    """A model whose methods give fixed answers. Any other attribute is that of `model`."""

    def __init__(self, model: Any, **attributes: Any) -> None:
        self._model = model
        vars(self).update(attributes)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._model, name)


def try_score(scorer: Callable[..., Any], *arguments: Any) -> float | None:
    """The score, or None if the scorer cannot take these made-up arguments."""
    try:
        with np.errstate(all="ignore"):
            score = float(scorer(*arguments))
    except Exception:
        return None
    return score if math.isfinite(score) else None


def score_of_example(scorer: Any, truth: Floats, predicted: Floats) -> float | None:
    """The score of these fixed predictions. No trained model is needed."""
    from sklearn.dummy import DummyRegressor

    def predict(X: Any) -> Floats:  # scikit-learn checks the method's name.
        return predicted

    def refuse(*arguments: Any) -> None:
        raise NotImplementedError

    model = StandIn(DummyRegressor(), predict=predict, score=refuse)
    with warnings.catch_warnings(action="ignore"):
        return try_score(scorer, model, truth[:, None], truth)


def _standard_name(scorer: Any) -> str | None:
    """The name of the scikit-learn scorer that does the same, for whichever positive class."""
    from sklearn.metrics import get_scorer, get_scorer_names

    def settings(each: Any) -> tuple[Any, ...]:
        options = {
            key: repr(value)
            for key, value in each._kwargs.items()
            if key not in ("pos_label", "zero_division") and repr((key, value)) != "('average', 'binary')"
        }
        return each._score_func, each._sign, each._response_method == "predict", options

    same = (name for name in get_scorer_names() if settings(get_scorer(name)) == settings(scorer))
    return next(map(spelt_plainly, same), None)


def _acts_as_root(scorer: Any) -> bool:
    """Whether the scorer is a root of a mean, so that its squares average over equal sets of rows."""
    truth, predicted = np.array([2.0, 3.0, 5.0, 7.0]), np.array([2.5, 2.0, 9.0, 1.0])
    first, second, both = (
        score_of_example(scorer, truth[rows], predicted[rows]) for rows in (slice(2), slice(2, 4), slice(4))
    )
    if first is None or second is None or both is None or math.isclose(first, second):
        return False
    return math.isclose(both**2, (first**2 + second**2) / 2)
