"""The losses that score a fit."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import roc_auc_score

from dataworth.measuring.data.frames import Values, is_sparse
from dataworth.model.checks import Floats, Ints
from dataworth.model.losses import ScorerLoss, StandIn, is_root_of_mean, pooled_roots
from dataworth.model.notice import Notice
from dataworth.model.protocols import Task

# A probability of 0 for the true class would make one row's loss infinite.
LEAST_PROBABILITY = 1e-15


class Scoring(NamedTuple):
    """A fitted model, and the rows that score it. `truth` holds values of `classes`, or is a matrix."""

    model: Any
    features: Any
    truth: Values
    weights: Floats | None
    classes: Any
    groups: Ints | None = None

    def predicted(self) -> Values:
        predicted = self.model.predict(self.features)
        predicted = np.asarray(predicted.toarray() if is_sparse(predicted) else predicted)
        if predicted.size != self.truth.size:
            raise ValueError(f"predict returned shape {predicted.shape} for {len(self.truth)} rows")
        predicted = predicted.reshape(self.truth.shape)
        if self.classes is not None and not np.isin(predicted, self.classes).all():
            raise ValueError(
                f"predict returned {predicted[~np.isin(predicted, self.classes)][0]}, which is not a class"
            )
        return predicted

    def per_class(self, method: str) -> Floats:
        """The model's output with a column for each class, including any that it never saw."""
        output = np.asarray(getattr(self.model, method)(self.features), dtype=np.float64)
        if not np.isfinite(output).all():
            raise ValueError(f"{method} returned a value that is not finite")
        known = self.class_indices(getattr(self.model, "classes_", self.classes))
        table = np.zeros((len(output), len(self.classes)))
        table[:, known] = np.c_[-output, output] if output.ndim == 1 else output
        return table

    def class_indices(self, labels: Any) -> Values:
        return np.searchsorted(self.classes, np.asarray(labels).astype(self.classes.dtype))

    def mean(self, values: Any) -> float:
        return float(np.average(values, axis=0, weights=self.weights).mean())


@dataclass(frozen=True)
class Metric:
    """`measure` gives a loss, or the score of a `scorer`, which `scorer_loss` turns into one.

    A model needs one of `methods`. With `needs_every_class`, each fold should have rows of the rare class.
    A metric that makes its own decisions states its `decision_rule`, and `reference` scores the model's own.
    For a scorer whose best value is unknown, `reference` scores perfect predictions.
    """

    name: str
    task: Task | None
    measure: Callable[[Scoring], float]
    methods: tuple[str, ...] = ("predict",)
    needs_every_class: bool = False
    reference: Callable[[Scoring], float] | None = None
    decision_rule: str = ""
    scorer: Any = None
    scorer_loss: ScorerLoss | None = None
    notices: tuple[Notice, ...] = ()

    def as_losses(self, values: Floats) -> Floats:
        return values if self.scorer_loss is None else self.scorer_loss.of(values)

    def pooled(self, n: Ints, losses: Floats) -> Floats:
        """The losses of fits of sizes `n`, adjusted so that their mean at each size is not biased."""
        is_root = self.scorer_loss.is_root if self.scorer_loss else is_root_of_mean(self.name)
        return pooled_roots(n, losses) if is_root else losses


def response_methods(model: Any) -> list[str]:
    return [each for each in ("predict", "predict_proba", "decision_function") if hasattr(model, each)]


def one_against_rest(measure: Callable[[Scoring], float], positive: Any, scoring: Scoring) -> float:
    """Measure as if the labels were 1 for the `positive` class, and 0 for all others."""
    column, classes = int(scoring.class_indices(positive)), np.array([0, 1])

    def predict(X: Any) -> Values:
        return np.asarray(np.ravel(scoring.model.predict(X)) == positive, dtype=np.int64)

    def predict_proba(X: Any) -> Floats:
        probability = scoring._replace(features=X).per_class("predict_proba")[:, column]
        return np.column_stack([1 - probability, probability])

    def decision_function(X: Any) -> Floats:
        return scoring._replace(features=X).per_class("decision_function")[:, column]

    methods = (predict, predict_proba, decision_function)
    model = StandIn(
        scoring.model,
        classes_=classes,
        **{each.__name__: each for each in methods if hasattr(scoring.model, each.__name__)},
    )
    truth = (scoring.truth == positive).astype(np.int64)
    return measure(scoring._replace(model=model, truth=truth, classes=classes))


def error(scoring: Scoring) -> float:
    """A set of labels is wrong unless all of it is right."""
    is_wrong = scoring.predicted() != scoring.truth
    return scoring.mean(is_wrong.reshape(len(is_wrong), -1).any(axis=1))


def label_error(scoring: Scoring) -> float:
    return scoring.mean(scoring.predicted() != scoring.truth)


def balanced_error(scoring: Scoring) -> float:
    codes = scoring.class_indices(scoring.truth)
    weights = np.ones(len(codes)) if scoring.weights is None else scoring.weights
    totals = np.bincount(codes, weights)
    wrong = np.bincount(codes, weights * (scoring.predicted() != scoring.truth))
    if np.count_nonzero(totals) < 2:
        raise ValueError("the test rows are all of one class")
    return float(np.mean(wrong[totals > 0] / totals[totals > 0]))


def one_minus_f1(positive: Any, scoring: Scoring) -> float:
    """1 - F1 of the `positive` class. Without one, the mean over the classes."""
    predicted, losses = scoring.predicted(), []
    for label in scoring.classes if positive is None else [positive]:
        is_predicted, is_true = predicted == label, scoring.truth == label
        if total := scoring.mean(is_predicted) + scoring.mean(is_true):
            losses.append(scoring.mean(is_predicted != is_true) / total)
    if positive is not None and positive not in scoring.truth:
        raise ValueError(f"no test row is of the class {positive}")
    return min(float(np.mean(losses)), 1.0)


def one_minus_auc(scoring: Scoring) -> float:
    """With more than two classes, the mean of each against the rest."""
    method = "predict_proba" if hasattr(scoring.model, "predict_proba") else "decision_function"
    scores, present = scoring.per_class(method), np.flatnonzero(np.isin(scoring.classes, scoring.truth))
    if len(present) < 2:
        raise ValueError("the test rows are all of one class")
    scored = present[1:] if len(scoring.classes) == 2 else present
    areas = [
        roc_auc_score(scoring.truth == scoring.classes[each], scores[:, each], sample_weight=scoring.weights)
        for each in scored
    ]
    return float(np.clip(1 - np.mean(areas), 0, 1))


def log_loss(scoring: Scoring) -> float:
    probabilities = scoring.per_class("predict_proba")
    of_truth = probabilities[np.arange(len(probabilities)), scoring.class_indices(scoring.truth)]
    return abs(scoring.mean(np.log(np.clip(of_truth, LEAST_PROBABILITY, 1))))


def absolute_error(scoring: Scoring) -> float:
    return scoring.mean(np.abs(scoring.predicted() - scoring.truth))


def squared_error(scoring: Scoring) -> float:
    return scoring.mean((scoring.predicted() - scoring.truth) ** 2)


def root_squared_error(scoring: Scoring) -> float:
    return float(np.sqrt(squared_error(scoring)))
