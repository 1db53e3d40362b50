"""Measures the curves of several learners on the same subsets."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor

from dataworth.measuring.checks.better_learner import find_better_learner
from dataworth.measuring.checks.drift import find_drift
from dataworth.measuring.checks.leaks import find_leaks
from dataworth.measuring.checks.rare_classes import find_rare_classes
from dataworth.measuring.data.dataset import Dataset
from dataworth.measuring.data.labels import MOST_PLAIN_CLASSES, Labels
from dataworth.measuring.data.targets import SeveralTargets
from dataworth.measuring.experiment import Experiment, prepare_experiment, scored_on_random_rows
from dataworth.measuring.learners import AUTO
from dataworth.measuring.learners.trainers import LossFunction, Trainer
from dataworth.measuring.metrics.cost_matrix import mistake_costs, threshold_notices
from dataworth.measuring.metrics.losses import Metric, Scoring
from dataworth.measuring.metrics.scorers import settled
from dataworth.measuring.metrics.several_targets import constant_models
from dataworth.measuring.request import Request
from dataworth.measuring.running.job import Fit, FitResult, Run, Workload
from dataworth.measuring.running.process_state import recorded_warnings
from dataworth.measuring.running.run import run_fits
from dataworth.model.checks import Floats
from dataworth.model.curve import UNEVEN_ROWS, Curve, FailedFit
from dataworth.model.errors import InputError
from dataworth.model.losses import RATES
from dataworth.model.notice import Notice

BASELINE_RUNS = 15


def measure_curves(
    learners: Mapping[str, Any], request: Request, *, tries_rivals: bool = True
) -> list[Curve]:
    """Each of `learners` is a `Learner`, an estimator or a `LossFunction`.

    With `tries_rivals`, a single learner that the caller named is compared with quick built-in learners.
    """
    is_named = len(learners) == 1 and next(iter(learners.values())) is not AUTO
    may_add_fits = request.protocol is None and request.time_budget is None
    experiment = scored_on_random_rows(prepare_experiment(learners, request))
    return run_experiment(experiment, tries_rivals=tries_rivals and is_named and may_add_fits)


def run_experiment(experiment: Experiment, *, tries_rivals: bool = False) -> list[Curve]:
    request, data, work = experiment.request, experiment.data, experiment.work
    runs, labels, notices = work.runs, data.labels, [*experiment.notices, *_data_notices(experiment)]
    results, finished, out_of_time = run_fits(work, experiment.sizes, request, experiment.started)
    work = replace(work, metric=_settled_metric(work, results))
    notices += work.metric.notices
    if tries_rivals:
        notices += find_better_learner(data, work, results)
    if out_of_time:
        message = (
            f"The time budget allowed {finished} of {len(runs)} runs, so the curve is noisier than usual. "
            "Give more time for a smoother curve."
        )
        notices.append(Notice("time-budget", message))
    shared = {
        "owned": data.owned if data.groups is None or request.unit == "rows" else int(data.groups.max()) + 1,
        "unit": request.unit,
        "mistake_costs": ()
        if labels is None or not work.metric.decision_rule
        else mistake_costs(labels, request),
        "class_counts": None if labels is None else labels.first(data.owned).class_counts,
        "baseline_error": None if labels is None else _baseline_error(work, runs[:finished], labels),
    }
    return [
        _assemble_curve(work, index, results, [*data.notices, *notices], shared)
        for index in range(len(work.trainers))
    ]


def _data_notices(experiment: Experiment) -> list[Notice]:
    data, work = experiment.data, experiment.work
    notices, labels, first = _uneven_rows_notices(data), data.labels, work.runs[0]
    if labels is None:
        return notices
    notices += find_rare_classes(labels, work.runs)
    # A function's X may be no more than a list of file names, and the columns of a kernel are not features.
    trainers = [each for each in work.trainers if isinstance(each, Trainer)]
    if trainers and all(each.kernel_columns is None for each in trainers):
        notices += find_leaks(data, labels, first.subsets.order, first.test)
        if data.times is not None:
            notices += find_drift(data, labels, first.subsets.order, first.test)
    return notices


def _settled_metric(work: Workload, results: Mapping[Fit, FitResult]) -> Metric:
    """All learners share one conversion from scores to losses, so that their curves are comparable."""
    done = [
        result
        for fit, result in results.items()
        if result.cause is None and isinstance(work.trainers[fit.trainer], Trainer)
    ]
    scores = [value for each in done for value in (each.value, each.train_value) if value is not None]
    perfect = [each.reference_value for each in done if each.reference_value is not None]
    return settled(work.metric, np.array(scores), perfect)


def _assemble_curve(
    work: Workload,
    trainer: int,
    results: Mapping[Fit, FitResult],
    found: list[Notice],
    shared: Mapping[str, Any],
) -> Curve:
    """`shared` holds the arguments of the curve that do not depend on the learner."""
    name = work.trainers[trainer].name
    fits = sorted((fit for fit in results if fit.trainer == trainer), key=lambda fit: (fit.run, fit.n))
    failures = [
        FailedFit(fit.n, work.runs[fit.run].split, cause).with_traceback(results[fit].traceback)
        for fit in fits
        if (cause := results[fit].cause)
    ]
    if len(failures) == len(fits):
        largest = max(failures, key=lambda failure: failure.n)
        raise InputError(
            f"Every fit of {name} failed, so there is no curve. At n = {largest.n:,} the cause "
            f"was {largest.cause.rstrip('.')}. Fix that error, or choose another learner."
        ) from RuntimeError(largest.traceback)
    fits = [fit for fit in fits if results[fit].cause is None]
    done, runs = [results[fit] for fit in fits], [work.runs[fit.run] for fit in fits]
    sizes, self_scored = [fit.n for fit in fits], isinstance(work.trainers[trainer], LossFunction)

    def as_losses(values: Sequence[float | None]) -> Floats:
        given = np.array(values, dtype=np.float64)
        return work.metric.pooled(np.array(sizes), given if self_scored else work.metric.as_losses(given))

    losses, train_values = as_losses([each.value for each in done]), [each.train_value for each in done]
    notices = [*found, *_failure_notices(name, failures, fits), *_warning_notices(name, done)]
    metric = work.metric.name
    if metric in RATES and losses.max() > 1:
        message = (
            f"{name} returned {losses.max():g}, which is too large for a rate, so the metric is named "
            f"'loss', not {metric!r}."
        )
        metric, notices = "loss", [*notices, Notice("not-a-rate", message)]
    if work.metric.decision_rule:
        best = [each.value for each in done]
        plain = [each.reference_value for each in done if each.reference_value is not None]
        notices += threshold_notices(name, work.metric.decision_rule, n=sizes, best=best, plain=plain)
    return Curve(
        sizes,
        losses,
        eval_rows=[len(run.test) for run in runs],
        fit_seconds=[each.seconds for each in done],
        split=[run.split for run in runs],
        metric=metric,
        train_error=None if None in train_values else as_losses(train_values),
        learner=name,
        warnings=notices,
        failures=failures,
        **shared,
    )


def _baseline_error(work: Workload, runs: Sequence[Run], labels: Labels) -> float | None:
    """The loss of the best constant prediction, on the same test rows as the fits."""
    metric = work.metric
    if metric.task is None:  # A caller's own scorer may look at the features.
        return None
    values = []
    for run in {run.split: run for run in runs[:BASELINE_RUNS]}.values():
        train, test = run.subsets.order, run.test
        weights = [None if work.weights is None else work.weights[train], work.weights_of_test(run)]
        losses = []
        for model in _constant_models(labels, metric):
            try:
                model.fit(train, labels[train], sample_weight=weights[0])
                with recorded_warnings():  # Precision, for one, warns of a constant answer.
                    losses.append(
                        metric.measure(Scoring(model, test, labels[test], weights[1], labels.classes))
                    )
            except (ValueError, ZeroDivisionError, AttributeError):  # Undefined here, as it was for the fits.
                continue
        if losses and np.isfinite(losses).all():
            values.append(metric.as_losses(np.array(losses)).min())
    return float(metric.pooled(np.zeros(len(values), np.int64), np.array(values)).mean()) if values else None


def _constant_models(labels: Labels, metric: Metric) -> list[Any]:
    if isinstance(labels, SeveralTargets):
        return constant_models(labels, metric)
    if labels.classes is None:
        return [DummyRegressor(strategy="median" if "abs" in metric.name or metric.name == "mae" else "mean")]
    # The most common class is not always best: the rare one has a better F1, and the middle one a better MAE.
    try_each = metric.name in ("1-f1", "1-fbeta-score", "1-jaccard") or metric.task == "regression"
    constants = labels.classes.tolist() if try_each and len(labels.classes) <= MOST_PLAIN_CLASSES else []
    return [DummyClassifier(), *(DummyClassifier(strategy="constant", constant=[each]) for each in constants)]


def _uneven_rows_notices(data: Dataset) -> list[Notice]:
    grouped = data.groups is not None and np.unique(data.groups).size < data.groups.size
    weighted = data.weights is not None and np.ptp(data.weights) > 0
    if not (grouped or weighted):
        return []
    used = " and ".join(["groups"] * grouped + ["weights"] * bool(weighted))
    message = (
        f"The curve was measured with {used}, so a test set may be worth fewer independent rows than it "
        "holds. Treat the size of a test that proves a goal as a minimum."
    )
    return [Notice(UNEVEN_ROWS, message)]


def _failure_notices(name: str, failures: list[FailedFit], scored: list[Fit]) -> list[Notice]:
    if not failures:
        return []
    sizes = sorted({failure.n for failure in failures})
    where = f"n = {sizes[0]:,}" + (f" to {sizes[-1]:,}" if len(sizes) > 1 else "")
    cause = Counter(failure.cause for failure in reversed(failures)).most_common(1)[0][0]
    message = (
        f"{len(failures):,} of {len(failures) + len(scored):,} fits of {name} failed, at {where}, and are "
        f"left out. The most common cause: {cause.rstrip('.')}."
    )
    # The forecast depends most on the largest size, where only the easy splits may have succeeded.
    return [Notice("failed-fits", message, serious=sizes[-1] >= max(fit.n for fit in scored))]


def _warning_notices(name: str, done: list[FitResult]) -> list[Notice]:
    warned = [each.warning for each in done if each.warning]
    if not warned:
        return []
    commonest = Counter(warned).most_common(1)[0][0]
    return [Notice("learner-warned", f"{name} warned in {len(warned):,} of {len(done):,} fits. {commonest}")]
