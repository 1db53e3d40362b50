"""From the outcomes of one learner's fits to its curve."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor

from dataworth.measuring.fitting import Fit, Outcome, Run, Workload
from dataworth.measuring.labels import Labels
from dataworth.measuring.metrics import Metric, Scoring
from dataworth.measuring.mistake_costs import threshold_notices
from dataworth.measuring.trainers import LossFunction
from dataworth.model.curve import Curve, FailedFit
from dataworth.model.errors import InputError
from dataworth.model.losses import RATES
from dataworth.model.notice import Notice

BASELINE_RUNS = 15


def assemble(
    work: Workload,
    trainer: int,
    outcomes: Mapping[Fit, Outcome],
    found: list[Notice],
    shared: Mapping[str, Any],
) -> Curve:
    """`shared` holds the arguments of the curve that do not depend on the learner."""
    name = work.trainers[trainer].name
    fits = sorted((fit for fit in outcomes if fit.trainer == trainer), key=lambda fit: (fit.run, fit.n))
    failures = [
        FailedFit(fit.n, work.runs[fit.run].split, cause) for fit in fits if (cause := outcomes[fit].cause)
    ]
    if len(failures) == len(fits):
        largest = max(failures, key=lambda failure: failure.n)
        raise InputError(
            f"Every fit of {name} failed, so there is no curve. At n = {largest.n:,} the cause "
            f"was {largest.cause.rstrip('.')}. Mend that, or choose another learner."
        )
    fits = [fit for fit in fits if outcomes[fit].cause is None]
    done, runs = [outcomes[fit] for fit in fits], [work.runs[fit.run] for fit in fits]
    values, own = [each.value for each in done], [each.train_value for each in done]
    if None not in own:
        values += [value for value in own if value is not None]
    self_scored = isinstance(work.trainers[trainer], LossFunction)
    losses = np.array(values) if self_scored else work.metric.as_losses(np.array(values))
    notices = [*found, *_of_failures(name, failures, fits), *_of_warnings(name, done)]
    metric = work.metric.name
    if metric in RATES and losses.max() > 1:
        message = (
            f"{name} returned {losses.max():g}, which is no rate, so the metric is named 'loss', not "
            f"{metric!r}."
        )
        metric, notices = "loss", [*notices, Notice("not-a-rate", message)]
    if plain := [each.plain_value for each in done if each.plain_value is not None]:
        sizes, best = [fit.n for fit in fits], [each.value for each in done]
        notices += threshold_notices(name, work.metric.decision_rule, n=sizes, best=best, plain=plain)
    return Curve(
        [fit.n for fit in fits],
        losses[: len(fits)],
        eval_rows=[len(run.test) for run in runs],
        fit_seconds=[each.seconds for each in done],
        split=[run.split for run in runs],
        metric=metric,
        train_error=None if None in own else losses[len(fits) :],
        learner=name,
        warnings=notices,
        failures=failures,
        **shared,
    )


def baseline_error(work: Workload, runs: Sequence[Run], labels: Labels) -> float | None:
    """The loss of the best answer that ignores the features, on the rows that scored the fits."""
    metric = work.metric
    if metric.task is None:  # A caller's own scorer may look at the features.
        return None
    values = []
    for run in {run.split: run for run in runs[:BASELINE_RUNS]}.values():
        train, test = run.subsets.order, run.test
        weights = [None if work.weights is None else work.weights[rows] for rows in (train, test)]
        losses = []
        for model in _constant_models(labels, metric):
            try:
                model.fit(train, labels[train], sample_weight=weights[0])
                losses.append(metric.measure(Scoring(model, test, labels[test], weights[1], labels.classes)))
            except (ValueError, ZeroDivisionError, AttributeError):  # Undefined here, as it was for the fits.
                continue
        if losses and np.isfinite(losses).all():
            values.append(metric.as_losses(np.array(losses)).min())
    return float(np.mean(values)) if values else None


def _constant_models(labels: Labels, metric: Metric) -> list[Any]:
    if labels.classes is None:
        return [DummyRegressor(strategy="median" if "abs" in metric.name or metric.name == "mae" else "mean")]
    # Always naming the rare class has a better F1 than never doing so.
    constants = labels.classes.tolist() if metric.name == "1-f1" and len(labels.classes) == 2 else []
    return [DummyClassifier(), *(DummyClassifier(strategy="constant", constant=[each]) for each in constants)]


def _of_failures(name: str, failures: list[FailedFit], scored: list[Fit]) -> list[Notice]:
    if not failures:
        return []
    sizes = sorted({failure.n for failure in failures})
    where = f"n = {sizes[0]:,}" + (f" to {sizes[-1]:,}" if len(sizes) > 1 else "")
    cause = Counter(failure.cause for failure in reversed(failures)).most_common(1)[0][0]
    message = (
        f"{len(failures):,} of {len(failures) + len(scored):,} fits of {name} failed, at {where}, and are "
        f"left out. The commonest cause: {cause.rstrip('.')}."
    )
    # What survives at the largest size may be only the easy splits, and the forecast leans on it most.
    return [Notice("failed-fits", message, serious=sizes[-1] >= max(fit.n for fit in scored))]


def _of_warnings(name: str, done: list[Outcome]) -> list[Notice]:
    warned = [each.warning for each in done if each.warning]
    if not warned:
        return []
    commonest = Counter(warned).most_common(1)[0][0]
    return [Notice("learner-warned", f"{name} warned in {len(warned):,} of {len(done):,} fits. {commonest}")]
