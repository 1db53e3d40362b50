"""One fit: train on a subset, score on the split's test rows, and count the CPU time."""

import logging
import math
import textwrap
import traceback
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import sklearn

from dataworth.measuring.data.frames import RowIndices
from dataworth.measuring.data.labels import Labels
from dataworth.measuring.learners.encoding import Encoded
from dataworth.measuring.learners.trainers import LossFunction, Trainer
from dataworth.measuring.metrics.losses import Metric, Scoring
from dataworth.measuring.running.cpu_time import timed
from dataworth.measuring.running.process_state import one_thread, recorded_warnings, restoring_warnings
from dataworth.measuring.sampling.subsets import Subsets
from dataworth.model.checks import Floats, as_amount

TRAIN_ERROR_ROWS = 300
_logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Run:
    """One order of training rows, and the rows that score its subsets. Runs of one `split` share those."""

    split: int
    subsets: Subsets
    test: RowIndices


@dataclass(frozen=True)
class Workload:
    """Everything large that fits share, and the caller's scikit-learn settings, which workers lack.

    `scoring_weights` say how many future rows each row stands for when it scores a fit.
    """

    trainers: tuple[Trainer | LossFunction, ...]
    runs: tuple[Run, ...]
    labels: Labels | None
    weights: Floats | None
    positions: RowIndices
    metric: Metric
    sklearn_config: dict[str, Any] = field(default_factory=sklearn.get_config)
    scoring_weights: Floats | None = None

    def names_of(self, fits: Iterable["Fit"]) -> str:
        return " or ".join(self.trainers[index].name for index in sorted({fit.trainer for fit in fits}))

    def weights_of_test(self, run: Run) -> Floats | None:
        factors = [each[run.test] for each in (self.weights, self.scoring_weights) if each is not None]
        return np.prod(factors, axis=0) if factors else None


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
    reference_value: float | None = None
    warning: str | None = None
    cause: str | None = None
    traceback: str = ""


def run_fit(work: Workload, fit: Fit) -> FitResult:
    """An exception from the learner is recorded as the failure of this one fit."""
    trainer, run = work.trainers[fit.trainer], work.runs[fit.run]
    train = run.subsets.rows(fit.n)
    try:
        with sklearn.config_context(**work.sklearn_config), restoring_warnings:
            if isinstance(trainer, Trainer):
                return _train_and_score(work, trainer, fit.run, train)
            loss, seconds = timed(lambda: trainer.loss(work.positions[train], work.positions[run.test]))
            return FitResult(as_amount("The loss", loss.item() if hasattr(loss, "item") else loss), seconds)
    except Exception as cause:
        return FitResult(cause=_summary(cause), traceback=traceback.format_exc())


def log_fit(work: Workload, fit: Fit, result: FitResult) -> None:
    """Call this in the process that asked for the fit, since workers have no handlers."""
    where = f"The fit of {work.trainers[fit.trainer].name} at n = {fit.n:,} in run {fit.run + 1}"
    if result.cause is None:
        _logger.debug("%s took %.3f CPU seconds, and scored %.4g.", where, result.seconds, result.value)
    else:
        _logger.warning("%s failed.\n%s", where, result.traceback)


def _train_and_score(work: Workload, trainer: Trainer, run: int, train: RowIndices) -> FitResult:
    metric, test, weights = work.metric, work.runs[run].test, work.weights_of_test(work.runs[run])
    # Idle threads spin, which would count as training time, and make boosting crawl on a busy machine.
    threads = one_thread() if isinstance(trainer.estimators[run], Encoded) else nullcontext()
    with threads, recorded_warnings() as caught:
        trained = trainer.train(run, train)
        held_out = trainer.scoring(trained, test)._replace(weights=weights)
        if not math.isfinite(value := metric.measure(held_out)):
            raise ValueError(f"{metric.name} is {value}")
        warning = next((_summary(each) for each in caught if not isinstance(each, DeprecationWarning)), None)
        reference = math.nan if metric.reference is None else metric.reference(held_out)
        train_value = None
        if trainer.sklearn_native:
            train_value = _train_value(metric, trainer.scoring(trained, train[:TRAIN_ERROR_ROWS]))
    return FitResult(
        value, trained.seconds, train_value, None if math.isnan(reference) else reference, warning
    )


def _train_value(metric: Metric, scoring: Scoring) -> float | None:
    try:
        value = metric.measure(scoring)
    except (ValueError, ZeroDivisionError):  # The metric is not defined on so few rows.
        return None
    return value if math.isfinite(value) else None


def _summary(problem: Exception) -> str:
    return f"{type(problem).__name__}: {textwrap.shorten(str(problem), 200, placeholder=' ...')}"
