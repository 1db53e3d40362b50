"""Scoring a fit with a scikit-learn scorer, or with any function of (model, X, y)."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from functools import partial
from inspect import Parameter, signature
from typing import Any

import numpy as np
from sklearn import get_config

from dataworth.measuring.data.labels import Labels
from dataworth.measuring.metrics.losses import Metric, Scoring, one_against_rest
from dataworth.measuring.request import Request
from dataworth.model.checks import Floats
from dataworth.model.errors import Argument, InputError
from dataworth.model.losses import StandIn, is_near, score_function, scorer_loss, try_score
from dataworth.model.notice import Notice
from dataworth.model.protocols import Task

_LIKELIHOOD_RATIOS = ("positive_likelihood_ratio", "negative_likelihood_ratio")
# A decision function this far from 0 is as good as certain.
_CERTAIN_MARGIN = 50.0


def scorer_metric(scorer: Any) -> Metric:
    """The metric of a scorer, before it is adapted to the labels."""
    loss = scorer_loss(scorer)
    return Metric(
        loss.name,
        _task_of(scorer),
        partial(_score, scorer, ()),
        methods=(),
        scorer=scorer,
        scorer_loss=loss,
    )


def fitted_to_labels(metric: Metric, labels: Labels, request: Request) -> Metric:
    """Give a scorer its positive class, and the weights and groups that it takes."""
    scorer, notices, positive = metric.scorer, [], None
    if labels.classes is not None and score_function(scorer):
        positive = _positive_class(metric, labels, request.positive)
    if positive is not None:
        scorer = _with_positive_one(scorer)
    elif request.positive is not None and metric.task is None and labels.classes is not None:
        if "pos_label" not in _parameters(scorer):
            notices.append(_positive_unused(request.positive))
        elif score_function(scorer) is None:
            scorer = partial(scorer, pos_label=labels.classes[labels.index_of(request.positive)])
    if request.sample_weight is not None and not _accepts(scorer, "sample_weight"):
        message = "The scorer takes no sample_weight, so the weights count in training but not in scoring."
        notices.append(Notice("unweighted-scorer", message))

    def measured_by(score: Callable[..., float]) -> Callable[[Scoring], float]:
        measure = partial(score, scorer, _metadata_taken(metric.scorer))
        return measure if positive is None else partial(one_against_rest, measure, positive)

    assert metric.scorer_loss is not None
    return replace(
        metric,
        measure=measured_by(_score),
        reference=measured_by(_perfect_score) if metric.scorer_loss.form is None else None,
        needs_every_class=positive is not None or metric.needs_every_class,
        notices=tuple(notices),
    )


def settled(metric: Metric, scores: Floats, perfect: list[float]) -> Metric:
    """Decide how a scorer's scores become losses, after all fits have finished."""
    if metric.scorer_loss is None or not scores.size:
        return metric
    # On rows where a score is undefined, it is often 0 even for perfect predictions.
    loss = metric.scorer_loss.settled(metric.scorer, scores, max(perfect, default=None))
    notices = metric.notices
    if loss.form is None:
        message = (
            "No score is above 0, and the scorer's best value could not be found, so the loss is -score. "
            "If its best value is 1, as for R², every loss is too low by 1. In that case, make the scorer "
            "return score - 1."
        )
        notices = (*notices, Notice("best-score-assumed", message))
    return replace(metric, name=loss.name, scorer_loss=loss, notices=notices)


def _positive_unused(positive: object) -> Notice:
    message = (
        "The scorer has no pos_label argument, so it was not told the positive class. Give it that argument, "
        f"or check that it treats {positive} as positive."
    )
    return Notice("positive-unused", message)


def _task_of(scorer: Any) -> Task | None:
    """Only scikit-learn's own functions are known to look at nothing but the predictions."""
    module = getattr(score_function(scorer), "__module__", None) or ""
    if not module.startswith("sklearn.metrics"):
        return None
    return "regression" if "regression" in module else "classification"


def _parameters(scorer: Any) -> dict[str, Parameter]:
    try:
        return dict(signature(getattr(scorer, "_score_func", scorer)).parameters)
    except (TypeError, ValueError):  # A compiled function may have no signature.
        return {}


def takes_weights(metric: Metric) -> bool:
    return metric.scorer is None or "sample_weight" in dict(_metadata_taken(metric.scorer))


def _accepts(scorer: Any, name: str) -> bool:
    parameters = _parameters(scorer)
    return name in parameters or any(each.kind is each.VAR_KEYWORD for each in parameters.values())


def _metadata_taken(scorer: Any) -> tuple[tuple[str, str], ...]:
    """Pairs of the scorer's keyword and a field of `Scoring`. It gets weights unless it declines them."""
    requests = {}
    if get_config()["enable_metadata_routing"] and score_function(scorer):
        requests = scorer.get_metadata_routing().score.requests
    weighted = _accepts(scorer, "sample_weight") and requests.get("sample_weight") is not False
    return (("sample_weight", "weights"),) * weighted + (("groups", "groups"),) * bool(requests.get("groups"))


def _positive_class(metric: Metric, labels: Labels, chosen: object) -> Any:
    """The class that the scorer is to detect, or None if it treats all classes alike."""
    assert labels.classes is not None
    scorer, classes = metric.scorer, labels.classes.tolist()
    given = scorer._kwargs
    options = {name: each.default for name, each in _parameters(scorer).items()} | given
    function = getattr(score_function(scorer), "__name__", None)
    takes_label = "pos_label" in options and (
        options.get("average", "binary") == "binary" or function == "average_precision_score"
    )
    is_binary_auc = function == "roc_auc_score" and options.get("multi_class") == "raise"
    if not (takes_label or is_binary_auc or function in _LIKELIHOOD_RATIOS):
        return None
    own = options.get("pos_label")
    if own is not None and ("pos_label" in given or own not in (1, Parameter.empty)):
        if chosen is not None and labels.index_of(chosen) != labels.index_of(own):
            raise InputError(
                Argument("positive"), f" is {chosen}, but the scorer has pos_label={own}. Leave one out."
            )
        chosen = own
    if chosen is not None:
        return classes[labels.index_of(chosen)]
    if len(classes) == 2:
        # These are scikit-learn's defaults, wherever it has one.
        return classes[1] if not takes_label else 1 if 1 in classes else classes[labels.positive(None)]
    if options.get("average") == "binary" or not takes_label:
        raise InputError(
            f"{metric.name} scores one class, but there are {len(classes):,}. Name that class with ",
            Argument("positive"),
            ", or choose a metric that averages over the classes, such as recall_macro.",
        )
    return None


def _with_positive_one(scorer: Any) -> Any:
    """The scorer for labels that are 1 for the positive class, and 0 for the rest."""
    label = {"pos_label": 1} if "pos_label" in _parameters(scorer) else {}
    changed = copy(scorer)
    changed._kwargs = {key: value for key, value in scorer._kwargs.items() if key != "labels"} | label
    return changed


def _score(scorer: Any, metadata: tuple[tuple[str, str], ...], scoring: Scoring) -> float:
    given = {key: value for key, field in metadata if (value := getattr(scoring, field)) is not None}
    return float(scorer(scoring.model, scoring.features, scoring.truth, **given))


def _perfect_score(scorer: Any, metadata: tuple[tuple[str, str], ...], scoring: Scoring) -> float:
    """The score of perfect predictions, or NaN if it cannot be found."""
    score = partial(try_score, partial(_score, scorer, metadata))
    best = score(scoring._replace(model=_perfect_model(scoring)))
    if not (is_near(best, 0) or is_near(best, 1)):
        # The scorer may bypass the model's methods. Then use the model's own predictions as the labels.
        best = try_score(lambda: score(scoring._replace(truth=scoring.predicted())))
    return np.nan if best is None else best


def _perfect_model(scoring: Scoring) -> StandIn:
    model = scoring.model

    def predict(X: Any) -> Any:
        return scoring.truth

    def predict_proba(X: Any) -> Any:
        return (scoring.truth[:, None] == np.asarray(model.classes_)).astype(np.float64)

    def decision_function(X: Any) -> Any:
        margins = _CERTAIN_MARGIN * (2 * predict_proba(X) - 1)
        return margins[:, 1] if margins.shape[1] == 2 else margins

    def score(X: Any, y: Any, **metadata: Any) -> Any:
        return model.score(X, model.predict(X), **metadata)

    methods = (predict, predict_proba, decision_function, score)
    return StandIn(model, **{each.__name__: each for each in methods if hasattr(model, each.__name__)})
