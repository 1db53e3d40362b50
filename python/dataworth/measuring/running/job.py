"""One fit: train on a subset, score on the split's test rows, and count the CPU time."""

import math
import warnings
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache
from typing import Any

from sklearn.base import clone
from threadpoolctl import ThreadpoolController

from dataworth.measuring.data.frames import RowIndices, take_rows
from dataworth.measuring.data.labels import Labels
from dataworth.measuring.learners.encoding import Encoded
from dataworth.measuring.learners.estimators import fit_weighted
from dataworth.measuring.learners.trainers import LossFunction, Trainer
from dataworth.measuring.metrics.losses import Metric, Scoring
from dataworth.measuring.running.cpu_time import timed
from dataworth.measuring.sampling.subsets import Subsets
from dataworth.model.checks import Floats, as_amount

TRAIN_ERROR_ROWS = 300


@dataclass(frozen=True)
class Run:
    """One order of training rows, and the rows that score its subsets. Runs of one `split` share those."""

    split: int
    subsets: Subsets
    test: RowIndices


@dataclass(frozen=True)
class Workload:
    """Everything large that fits share."""

    trainers: tuple[Trainer | LossFunction, ...]
    runs: tuple[Run, ...]
    labels: Labels | None
    weights: Floats | None
    positions: RowIndices
    metric: Metric


@dataclass(frozen=True)
class Fit:
    """A job: `trainer` and `run` are indices into the workload."""

    trainer: int
    run: int
    n: int


@dataclass(frozen=True)
class FitResult:
    """The metric's values, or else the `cause` of the fit's failure."""

    value: float = math.nan
    seconds: float = 0.0
    train_value: float | None = None
    plain_value: float | None = None
    warning: str | None = None
    cause: str | None = None


def run_fit(work: Workload, fit: Fit) -> FitResult:
    """A learner's exception costs this fit alone."""
    trainer, run = work.trainers[fit.trainer], work.runs[fit.run]
    train = run.subsets.rows(fit.n)
    try:
        if isinstance(trainer, LossFunction):
            loss, seconds = timed(lambda: trainer.loss(work.positions[train], work.positions[run.test]))
            return FitResult(as_amount("The loss", loss.item() if hasattr(loss, "item") else loss), seconds)
        return _train_and_score(
            work, trainer, clone(trainer.estimators[fit.run], safe=False), train, run.test
        )
    except Exception as cause:
        return FitResult(cause=_summary(type(cause), cause))


def _train_and_score(
    work: Workload, trainer: Trainer, model: Any, train: RowIndices, test: RowIndices
) -> FitResult:
    labels = work.labels
    assert labels is not None

    def scoring(rows: RowIndices) -> Scoring:
        weights = None if work.weights is None else work.weights[rows]
        return Scoring(model, take_rows(trainer.features, rows), labels[rows], weights, labels.classes)

    # Idle threads spin, which would count as training time, and make boosting crawl on a busy machine.
    threads = _thread_pools().limit(limits=1) if isinstance(model, Encoded) else nullcontext()
    with threads, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        seconds = _train(scoring(train))
        held_out = scoring(test)
        if not math.isfinite(value := work.metric.measure(held_out)):
            raise ValueError(f"{work.metric.name} came out as {value}")
        plain_value = None if work.metric.plain is None else work.metric.plain(held_out)
        warning = next((each for each in caught if not issubclass(each.category, DeprecationWarning)), None)
        train_value = (
            _train_value(work.metric, scoring(train[:TRAIN_ERROR_ROWS])) if trainer.sklearn_native else None
        )
    return FitResult(
        value,
        as_amount("fit_seconds_", getattr(model, "fit_seconds_", seconds)),
        train_value,
        plain_value,
        None if warning is None else _summary(warning.category, warning.message),
    )


def _train(given: Scoring) -> float:
    return timed(lambda: fit_weighted(given.model, given.features, given.truth, given.weights))[1]


def _train_value(metric: Metric, scoring: Scoring) -> float | None:
    try:
        value = metric.measure(scoring)
    except (ValueError, ZeroDivisionError):  # The metric is not defined on so few rows.
        return None
    return value if math.isfinite(value) else None


def _summary(kind: type, message: object) -> str:
    return f"{kind.__name__}: {' '.join(str(message).split())[:200]}"


@cache
def _thread_pools() -> Any:
    import sklearn.ensemble  # noqa: F401  The controller knows only the libraries that are loaded.

    return ThreadpoolController()
