"""From a metric's name, or a scikit-learn scorer, to a loss."""

from dataclasses import replace
from functools import partial
from typing import Any

from sklearn.metrics import get_scorer_names

from dataworth.measuring.data.labels import Labels
from dataworth.measuring.data.targets import SeveralTargets
from dataworth.measuring.metrics import losses
from dataworth.measuring.metrics.cost_matrix import COST_METRIC, cost_metric
from dataworth.measuring.metrics.losses import Metric
from dataworth.measuring.metrics.scorers import fitted_to_labels, scorer_metric
from dataworth.measuring.metrics.several_targets import for_several_targets
from dataworth.measuring.request import Request
from dataworth.model.errors import Argument, InputError, unknown_name
from dataworth.model.losses import loss_name, named_scorer, own_name, spelt_plainly

METRICS = {
    metric.name: metric
    for metric in (
        Metric("error", "classification", losses.error),
        Metric("balanced-error", "classification", losses.balanced_error, needs_every_class=True),
        Metric("label-error", "classification", losses.label_error),
        Metric("1-f1", "classification", partial(losses.one_minus_f1, None), needs_every_class=True),
        Metric("1-auc", "classification", losses.one_minus_auc, ("predict_proba", "decision_function"), True),
        Metric("log-loss", "classification", losses.log_loss, ("predict_proba",)),
        Metric("mae", "regression", losses.absolute_error),
        Metric("mse", "regression", losses.squared_error),
        Metric("rmse", "regression", losses.root_squared_error),
    )
}
_LABEL_ERROR = ("label-error", "hamming", "hamming-loss")


def requested_metric(request: Request, *, self_scored: bool) -> Metric | None:
    """The metric, before it is adapted to the labels. With `self_scored`, any name is accepted."""
    if request.prices_mistakes:
        if request.metric not in (None, "error", COST_METRIC):
            raise InputError(
                "With costs of mistakes, the loss is the mean cost, so no other metric can be used. Leave "
                "out the costs, or the metric."
            )
        return replace(METRICS["error"], name=COST_METRIC)
    if request.metric is None:
        return None
    if isinstance(request.metric, str) and spelt_plainly(request.metric) in _LABEL_ERROR and not self_scored:
        return METRICS["label-error"]
    try:
        return _find_metric(request.metric)
    except InputError:
        if not self_scored:
            raise
        return _loss_named(loss_name(request.metric))


def resolve_metric(
    requested: Metric | None, labels: Labels | None, request: Request, *, self_scored: bool
) -> Metric:
    is_regression = labels is not None and labels.task == "regression"
    if self_scored:
        # A function already returns a loss, even if the metric has the name of a scorer.
        if requested is not None and requested.name in METRICS and not isinstance(labels, SeveralTargets):
            return METRICS[requested.name]
        return _loss_named(requested.name if requested else "loss" if is_regression else "error")
    if isinstance(labels, SeveralTargets):
        metric = requested or METRICS["mae" if is_regression else "error"]
        metric = metric if metric.scorer is None else fitted_to_labels(metric, labels, request)
        return for_several_targets(metric, labels, request)
    if requested is None or labels is None:
        return METRICS["mae" if is_regression else "error"]
    if request.prices_mistakes:
        return cost_metric(labels, request)
    if requested.scorer is not None:
        return fitted_to_labels(requested, labels, request)
    if labels.classes is None or (len(labels.classes) > 2 and request.positive is None):
        return requested
    if requested.name == "1-f1":
        positive = labels.classes[labels.positive(request.positive)]
        return replace(requested, measure=partial(losses.one_minus_f1, positive))
    if requested.name == "1-auc" and len(labels.classes) > 2 and "ovr" not in spelt_plainly(request.metric):
        positive = labels.classes[labels.positive(request.positive)]
        return replace(requested, measure=partial(losses.one_against_rest, requested.measure, positive))
    return requested


def _loss_named(name: str) -> Metric:
    return replace(METRICS["error"], name=name, task=None)


def _find_metric(metric: Any) -> Metric:
    if callable(metric):
        found = scorer_metric(metric)
        return replace(found, needs_every_class=METRICS.get(found.name, found).needs_every_class)
    if not isinstance(metric, str):
        raise InputError(
            Argument("metric"), f" is {metric!r:.60}. Give a name, such as 'error', or a scikit-learn scorer."
        )
    if name := own_name(metric):
        return METRICS[name]
    if (scorer := named_scorer(metric)) is None:
        raise unknown_name("metric", metric, [*METRICS, *get_scorer_names()], most_listed=len(METRICS))
    return scorer_metric(scorer)
