"""The design of a measurement: what is trained, on which rows, and which rows score it."""

import numbers
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dataworth.measuring.data.dataset import Dataset, prepare
from dataworth.measuring.learners import AUTO
from dataworth.measuring.learners.auto.choice import auto_trainer
from dataworth.measuring.learners.estimators import task_of
from dataworth.measuring.learners.trainers import LossFunction, Trainer, make_trainer
from dataworth.measuring.metrics.choice import requested_metric, resolve_metric
from dataworth.measuring.metrics.losses import Metric
from dataworth.measuring.request import Request
from dataworth.measuring.running.job import Run, Workload
from dataworth.measuring.sampling.presets import preset_of
from dataworth.measuring.sampling.splits import make_splits
from dataworth.measuring.sampling.subsets import choose_sizes, draw_subsets
from dataworth.model.checks import Ints
from dataworth.model.curve import LEAST_RANDOM_ROWS
from dataworth.model.errors import Argument, InputError
from dataworth.model.notice import Notice
from dataworth.model.protocols import Task

# A training set below this share of the largest, as in a TimeSeriesSplit, is measured only at smaller sizes.
NEARLY_ALL = 0.85


@dataclass(frozen=True)
class Experiment:
    """Everything that is decided before the first fit. `started` is a reading of `time.monotonic`."""

    request: Request
    data: Dataset
    work: Workload
    sizes: Ints
    notices: tuple[Notice, ...]
    started: float


def prepare_experiment(learners: Mapping[str, Any], request: Request, task: Task | None = None) -> Experiment:
    """Each of `learners` is a `Learner`, an estimator or a `LossFunction`. Here `auto` makes its choice.

    A `task` that is given is not guessed again.
    """
    started = time.monotonic()
    are_functions = [isinstance(learner, LossFunction) for learner in learners.values()]
    if any(are_functions) and (
        request.test is not None or request.sample_weight is not None or request.prices_mistakes
    ):
        raise InputError(
            "A function computes its own loss from positions in X, so ",
            Argument("test"),
            ", ",
            Argument("sample_weight"),
            " and costs of mistakes cannot be passed to it. Apply them inside the function, and give a "
            "fixed split as cv=[(train, test)].",
        )
    self_scored = all(are_functions)
    requested = requested_metric(request, self_scored=self_scored)
    data = prepare(request, task or _task(learners, requested, request), self_scored=self_scored)
    metric = resolve_metric(requested, data.labels, request, self_scored=self_scored)
    split_rng, subset_rng, seed_rng, race_rng = np.random.default_rng(request.random_state).spawn(4)
    runs = _make_runs(data, metric, request, split_rng, subset_rng)
    preset, largest = preset_of(request), _largest_size(runs, request)
    sizes, notices = choose_sizes(
        preset.sizes(largest) if preset and request.sizes is None else request.sizes,
        least=max(run.subsets.least for run in runs),
        largest=largest,
        unit=request.unit,
    )
    seeds = seed_rng.integers(2**31, size=len(runs)).tolist()
    trainers: list[Trainer | LossFunction] = []
    for name, learner in learners.items():
        if learner is AUTO and data.labels is not None:
            most_rows = max(len(run.subsets.rows(min(sizes[-1], run.subsets.largest))) for run in runs)
            chosen = auto_trainer(data, metric, runs, seeds, largest=most_rows, rng=race_rng)
            taken = [*learners, *(each.name for each in trainers)]
            trainers.append(replace(chosen, name=_name_of_choice(name, chosen.name, taken)))
        elif isinstance(learner, LossFunction):
            trainers.append(learner)
        else:
            trainers.append(make_trainer(name, learner, data, metric, seeds))
    work = Workload(tuple(trainers), runs, data.labels, data.weights, data.positions, metric)
    return Experiment(request, data, work, sizes, tuple(notices), started)


def _name_of_choice(given: str, chosen: str, taken: Sequence[str]) -> str:
    """The name of `auto`'s curve: the caller's own name for it, or else that of the chosen learner."""
    if given != AUTO.name:
        return given
    return f"{chosen} ({AUTO.name})" if chosen in taken else chosen


def scored_on_random_rows(experiment: Experiment) -> Experiment:
    """Remove chosen rows from the test sets. They are harder than future rows, so they inflate the loss."""
    rounds, work = experiment.data.rounds, experiment.work
    if rounds is None or experiment.data.fixed_test.size:
        return experiment
    runs = tuple(replace(run, test=run.test[rounds[run.test] == 0]) for run in work.runs)
    scoring_rows = np.unique(np.concatenate([run.test for run in runs])).size
    if scoring_rows < LEAST_RANDOM_ROWS or not all(run.test.size for run in runs):
        message = (
            f"Only {scoring_rows} random rows are available as test rows, so the chosen rows are used as "
            "test rows too. Chosen rows are harder than future rows, so the measured loss may be several "
            "times too high. Label 100 or more random rows, or give a fixed test set or the unlabelled "
            "pool."
        )
        return replace(
            experiment, notices=(*experiment.notices, Notice("few-random-rows", message, serious=True))
        )
    message = (
        f"{np.count_nonzero(rounds):,} rows were chosen, so only the {scoring_rows:,} random rows are used "
        "as test rows. The curve applies to rows that are chosen in the same way. Give the unlabelled "
        "pool, so that the forecast can allow for its useful rows running out."
    )
    notices = (*experiment.notices, Notice("chosen-rows", message))
    return replace(experiment, work=replace(work, runs=runs), notices=notices)


def _task(learners: Mapping[str, Any], metric: Metric | None, request: Request) -> Task | None:
    """The task that the metric and the estimators agree on, or None if none of them declares one."""
    claims = {task: name for name, learner in learners.items() if (task := task_of(learner))}
    # As in scikit-learn, a scorer object may score the other task, as MAE does a classifier of grades.
    if metric is not None and metric.task is not None and not (claims and callable(request.metric)):
        claims[metric.task] = f"the metric {metric.name}"
    if len(claims) > 1:
        raise InputError(
            f"The tasks differ: {claims['classification']} is for classification, but "
            f"{claims['regression']} is for regression. Change one of them. The regression metrics are mae, "
            "mse and rmse."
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
                rounds=data.rounds,
                rng=rng,
            ),
            split.test,
        )
        for split in splitter(data, request, most_folds=most_folds, rng=split_rng)
    )


def _largest_size(runs: Sequence[Run], request: Request) -> int:
    """The largest size that all runs reach. A splitter's much smaller training sets are ignored here."""
    limits = [run.subsets.largest for run in runs]
    if request.cv is None or isinstance(request.cv, numbers.Number):
        return min(limits)
    return min(limit for limit in limits if limit >= NEARLY_ALL * max(limits))
