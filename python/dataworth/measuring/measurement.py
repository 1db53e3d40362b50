"""Measures the curves of several learners on the same subsets."""

import numbers
import time
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from dataworth.measuring.curves import assemble, baseline_error
from dataworth.measuring.dataset import Dataset, prepare
from dataworth.measuring.drift import find_drift
from dataworth.measuring.estimators import task_of
from dataworth.measuring.fitting import Run, Workload
from dataworth.measuring.leaks import find_leaks
from dataworth.measuring.metric_choice import asked_metric, settled_metric
from dataworth.measuring.metrics import Metric
from dataworth.measuring.protocols import preset_of
from dataworth.measuring.rare_classes import find_rare_classes
from dataworth.measuring.request import Request
from dataworth.measuring.running import run_fits
from dataworth.measuring.sizes import choose_sizes
from dataworth.measuring.splits import make_splits
from dataworth.measuring.subsets import draw_subsets
from dataworth.measuring.trainers import LossFunction, make_trainer
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError
from dataworth.model.learner import Task
from dataworth.model.notice import Notice

NEARLY_ALL = 0.85


def measure_curves(learners: Mapping[str, Any], request: Request) -> list[Curve]:
    """Each of `learners` is a `Learner`, an estimator or a `LossFunction`."""
    started = time.monotonic()
    are_functions = [isinstance(learner, LossFunction) for learner in learners.values()]
    if any(are_functions) and (
        request.test is not None or request.sample_weight is not None or request.prices_mistakes
    ):
        raise InputError(
            "A function scores itself on positions in X, so test, sample_weight and costs of mistakes cannot "
            "reach it. Apply them inside the function, and give a fixed split as cv=[(train, test)]."
        )
    self_scored = all(are_functions)
    asked = asked_metric(request, self_scored=self_scored)
    data = prepare(request, _task(learners, asked), self_scored=self_scored)
    metric = settled_metric(asked, data.labels, request, self_scored=self_scored)
    split_rng, subset_rng, seed_rng = np.random.default_rng(request.random_state).spawn(3)
    runs = _make_runs(data, metric, request, split_rng, subset_rng)
    preset, largest = preset_of(request), _largest_size(runs, request)
    sizes, notices = choose_sizes(
        preset.sizes(largest) if preset and request.sizes is None else request.sizes,
        least=max(run.subsets.least for run in runs),
        largest=largest,
        unit=request.unit,
    )
    seeds = seed_rng.integers(2**31, size=len(runs)).tolist()
    trainers = tuple(
        learner if isinstance(learner, LossFunction) else make_trainer(name, learner, data, metric, seeds)
        for name, learner in learners.items()
    )
    work = Workload(trainers, runs, data.labels, data.weights, data.positions, metric)
    labels = data.labels
    if labels is not None:
        notices += find_rare_classes(labels, runs)
    # A function's X may be no more than a list of file names.
    if labels is not None and not self_scored:
        notices += find_leaks(data, labels, runs[0].subsets.order, runs[0].test)
        if data.times is not None:
            notices += find_drift(data, labels, runs[0].subsets.order, runs[0].test)

    outcomes = run_fits(work, sizes, request, started)
    if (finished := 1 + max(fit.run for fit in outcomes)) < len(runs) and request.time_budget is not None:
        message = (
            f"The time budget allowed {finished} of {len(runs)} runs, so the curve is noisier than it could "
            "be."
        )
        notices.append(Notice("time-budget", message))
    shared = {
        "owned": data.owned if data.groups is None or request.unit == "rows" else int(data.groups.max()) + 1,
        "unit": request.unit,
        "class_counts": None if labels is None else labels.first(data.owned).class_counts,
        "baseline_error": None if labels is None else baseline_error(work, runs[:finished], labels),
    }
    return [
        assemble(work, place, outcomes, [*data.notices, *notices], shared) for place in range(len(trainers))
    ]


def _task(learners: Mapping[str, Any], metric: Metric | None) -> Task | None:
    """The task that the metric and the estimators agree on, if any of them says."""
    claims = {task: name for name, learner in learners.items() if (task := task_of(learner))}
    if metric is not None and metric.task is not None:
        claims[metric.task] = f"the metric {metric.name}"
    if len(claims) > 1:
        raise InputError(
            f"Classes are what {claims['classification']} is for, and amounts what {claims['regression']} is "
            "for. Change one of them: mae, mse and rmse score amounts."
        )
    return next(iter(claims), None)


def _make_runs(
    data: Dataset, metric: Metric, request: Request, split_rng: np.random.Generator, rng: np.random.Generator
) -> tuple[Run, ...]:
    strata, most_folds = data.strata, data.owned
    if metric.needs_every_class and data.has_classes:
        most_folds = max(int(np.sort(np.bincount(strata))[-2]), 2)
    split_numbers: dict[bytes, int] = {}
    by_groups, preset = request.unit == "groups", preset_of(request)
    splitter = preset.splits if preset else make_splits
    return tuple(
        Run(
            split_numbers.setdefault(split.test.tobytes(), len(split_numbers)),
            draw_subsets(
                split.train,
                np.zeros_like(strata) if preset else strata,
                data.groups,
                has_classes=data.has_classes and not preset,
                count_groups=by_groups,
                rng=rng,
            ),
            split.test,
        )
        for split in splitter(data, request, most_folds=most_folds, rng=split_rng)
    )


def _largest_size(runs: Sequence[Run], request: Request) -> int:
    """All runs share their sizes, unless a caller's splits differ widely, as in a growing history."""
    limits = [run.subsets.largest for run in runs]
    if request.cv is None or isinstance(request.cv, numbers.Number):
        return min(limits)
    return min(limit for limit in limits if limit >= NEARLY_ALL * max(limits))
