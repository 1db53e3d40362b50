"""From a metric's name, or a scikit-learn scorer, to a loss."""

import re
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.metrics import get_scorer, get_scorer_names

from dataworth.measuring.data.labels import Labels
from dataworth.measuring.metrics import losses as metrics
from dataworth.measuring.metrics.cost_matrix import COST_METRIC, cost_metric
from dataworth.measuring.metrics.losses import Metric, Scoring
from dataworth.measuring.request import Request
from dataworth.model.checks import Floats
from dataworth.model.errors import Argument, InputError, unknown_name
from dataworth.model.losses import loss_name

METRICS = {
    metric.name: metric
    for metric in (
        Metric("error", "classification", metrics.error),
        Metric("balanced-error", "classification", metrics.balanced_error, needs_every_class=True),
        Metric("1-f1", "classification", partial(metrics.one_minus_f1, None), needs_every_class=True),
        Metric(
            "1-auc", "classification", metrics.one_minus_auc, ("predict_proba", "decision_function"), True
        ),
        Metric("log-loss", "classification", metrics.log_loss, ("predict_proba",)),
        Metric("mae", "regression", metrics.absolute_error),
        Metric("mse", "regression", metrics.squared_error),
        Metric("rmse", "regression", metrics.root_squared_error),
    )
}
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
_REGRESSION_SCORER = re.compile("r2|variance|deviance|_error")


def requested_metric(request: Request, *, self_scored: bool) -> Metric | None:
    """The metric as far as it is known before the labels are. `self_scored` learners may give it any name."""
    if request.prices_mistakes:
        if request.metric not in (None, "error", COST_METRIC):
            raise InputError(
                "With costs of mistakes, the loss is their mean. Leave out the costs, or the metric."
            )
        return replace(METRICS["error"], name=COST_METRIC)
    if request.metric is None:
        return None
    try:
        return _find_metric(request.metric)
    except InputError:
        if not self_scored:
            raise
        return _reported(loss_name(request.metric))


def resolve_metric(
    requested: Metric | None, labels: Labels | None, request: Request, *, self_scored: bool
) -> Metric:
    is_regression = labels is not None and labels.classes is None
    if self_scored:
        # A function returns a loss already, whatever scorer's name it goes by.
        if requested is not None and requested.name in METRICS:
            return requested
        return _reported(requested.name if requested else "loss" if is_regression else "error")
    if requested is None or labels is None:
        return METRICS["mae" if is_regression else "error"]
    if request.prices_mistakes:
        return cost_metric(labels, request)
    if (
        requested.name == "1-f1"
        and labels.classes is not None
        and (len(labels.classes) == 2 or request.positive is not None)
    ):
        return replace(
            requested,
            measure=partial(metrics.one_minus_f1, labels.classes[labels.positive(request.positive)]),
        )
    return requested


def _reported(name: str) -> Metric:
    return replace(METRICS["error"], name=name, task=None)


def _find_metric(metric: Any) -> Metric:
    if callable(metric):
        return _from_callable(metric)
    if not isinstance(metric, str):
        raise InputError(
            Argument("metric"), f" is {metric!r:.60}. Give a name, such as 'error', or a scikit-learn scorer."
        )
    name = re.sub(r"[\s_-]+", "-", metric.strip().lower())
    for ours, others in SYNONYMS.items():
        if name == ours or name in others:
            return METRICS[ours]
    theirs = name.replace("-", "_")
    if theirs not in get_scorer_names():
        raise unknown_name("metric", metric, [*METRICS, *get_scorer_names()], most_listed=len(METRICS))
    is_loss = theirs.startswith("neg_")
    return Metric(
        name.removeprefix("neg-") if is_loss else f"1-{name}",
        "regression" if _REGRESSION_SCORER.search(theirs) else "classification",
        partial(_score, get_scorer(theirs)),
        methods=(),
        as_losses=_negated if is_loss else _one_minus,
    )


def _from_callable(scorer: Any) -> Metric:
    if getattr(scorer, "__module__", "").startswith("sklearn.metrics") and hasattr(scorer, "__name__"):
        raise InputError(
            f"{scorer.__name__} compares labels, but ",
            Argument("metric"),
            " takes a scorer. Wrap it in sklearn.metrics.make_scorer.",
        )
    # A scorer of scikit-learn's shows its direction nowhere in public but in its repr.
    shown = re.match(r"make_scorer\((\w+)", repr(scorer))
    if shown is None:
        return Metric("loss", None, partial(_score, scorer), methods=(), as_losses=_by_sign)
    if "greater_is_better=False" in repr(scorer):
        name = f"{shown[1].removesuffix('_loss')}-loss"
        return Metric(name, None, partial(_score, scorer), methods=(), as_losses=_negated)
    return Metric(f"1-{shown[1]}", None, partial(_score, scorer), methods=(), as_losses=_one_minus)


def _score(scorer: Any, scoring: Scoring) -> float:
    weights = {} if scoring.weights is None else {"sample_weight": scoring.weights}
    return float(scorer(scoring.model, scoring.features, scoring.truth, **weights))


def _negated(scores: Floats) -> Floats:
    return _checked(0.0 - scores)


def _one_minus(scores: Floats) -> Floats:
    return _checked(1 - scores)


def _by_sign(scores: Floats) -> Floats:
    return _negated(scores) if (scores <= 0).all() else _one_minus(scores)


def _checked(losses: Floats) -> Floats:
    if losses.size and losses.min() < -1e-9:
        raise InputError(
            "The scorer's best value is neither 1 nor 0, so its scores cannot be turned into losses. Give a "
            "scorer that is at most 1, or a loss wrapped by make_scorer(..., greater_is_better=False)."
        )
    return np.maximum(losses, 0)
