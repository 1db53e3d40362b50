"""The loss of a prediction that has several parts: a set of labels, or several regression targets."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor

from dataworth.measuring.data.targets import SeveralTargets
from dataworth.measuring.metrics.losses import Metric, Scoring, one_minus_f1, response_methods
from dataworth.measuring.request import Request
from dataworth.model.checks import Floats
from dataworth.model.errors import Argument, InputError
from dataworth.model.losses import StandIn
from dataworth.model.notice import Notice

_ABSENT_OR_PRESENT = np.array([0, 1])
_MEANINGS = {
    "error": "A prediction counts as one error unless its whole set of labels is right. For the share of "
    "labels that are wrong, give the metric label-error.",
    "label-error": "The loss of a prediction is the share of these labels that it gets wrong, so the price "
    "of an error is the cost of getting them all wrong.",
    "mae": "The loss of a prediction is its absolute error, averaged over the targets.",
    "mse": "The loss of a prediction is its squared error, averaged over the targets.",
    "rmse": "The loss is the root of the squared error, averaged over the rows and the targets.",
}


def for_several_targets(metric: Metric, targets: SeveralTargets, request: Request) -> Metric:
    """The metric, with a notice that says what it counts. A scorer gets the matrix of targets as it is."""
    if request.prices_mistakes or request.positive is not None:
        raise InputError(
            "Costs of mistakes and ",
            Argument("positive"),
            " apply to the classes of one target, but there are several targets. Leave them out, or "
            "measure one label at a time.",
        )
    meaning = _MEANINGS.get(metric.name, f"The loss is the mean {metric.name} of the labels.")
    if metric.scorer is not None:
        meaning = "The scorer defines how they are combined."
    elif targets.are_labels and metric.name not in _MEANINGS:
        measure = partial(one_minus_f1, 1) if metric.name == "1-f1" else metric.measure
        metric = replace(metric, measure=partial(_mean_over_labels, measure))
    count = targets.table.shape[1]
    if targets.are_labels:
        message = f"The target is multi-label, with {np.count_nonzero(targets.table.any(axis=0)):,} labels."
    else:
        message = f"There are {count:,} regression targets, each in its own unit."
    return replace(metric, notices=(*metric.notices, Notice("several-targets", f"{message} {meaning}")))


def constant_models(targets: SeveralTargets, metric: Metric) -> list[Any]:
    """Models that ignore the features, of which one is about the best under this metric."""
    if not targets.are_labels:
        return [DummyRegressor(strategy="median"), DummyRegressor()]
    label_sets = targets.table[np.bincount(targets.values).argmax()], np.ones(targets.table.shape[1], np.int8)
    return [
        DummyClassifier(),
        *(_ConstantLabels(each) for each in label_sets if metric.methods in ((), ("predict",))),
    ]


class _ConstantLabels(DummyClassifier):  # type: ignore[misc]
    """Always predicts one set of labels, even if the training rows lack some of them."""

    def __init__(self, labels: Any) -> None:
        super().__init__()
        self.labels = labels

    def predict(self, X: Any) -> Any:
        return np.tile(self.labels, (len(X), 1))


def _mean_over_labels(measure: Callable[[Scoring], float], scoring: Scoring) -> float:
    """A label is left out where the loss is not defined for it, as when no test row has it."""
    model = scoring.model

    @cache
    def output(method: str) -> Floats:
        return scoring.predicted() if method == "predict" else _label_scores(scoring, method)

    def column(method: str, label: int, features: Any) -> Floats:
        values = output(method)[:, label]
        return np.c_[1 - values, values] if method == "predict_proba" else values

    losses, undefined = [], ValueError("no label was scored")
    for label, truth in enumerate(scoring.truth.T):
        parts = {method: partial(column, method, label) for method in response_methods(model)}
        one = StandIn(model, classes_=_ABSENT_OR_PRESENT, **parts)
        try:
            losses.append(measure(scoring._replace(model=one, truth=truth, classes=_ABSENT_OR_PRESENT)))
        except ValueError as cause:
            undefined = cause
    if not losses:
        raise undefined
    return float(np.mean(losses))


def _label_scores(scoring: Scoring, method: str) -> Floats:
    """The model's score that each label is present. Some models return a separate matrix for each label."""
    output = getattr(scoring.model, method)(scoring.features)
    if isinstance(output, list):
        pairs = zip(output, scoring.model.classes_, strict=True)
        output = np.column_stack([each @ (np.asarray(classes) == 1) for each, classes in pairs])
    return np.asarray(output, dtype=np.float64)
