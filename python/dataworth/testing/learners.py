"""Checks of a learner."""

from typing import Any, NamedTuple, get_args

import numpy as np

from dataworth.api.measure import measure
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError
from dataworth.model.protocols import Learner, Task
from dataworth.plugins.names import resolve_learner
from dataworth.testing.checking import CheckFailed, require, run_checks

_ROWS = 200
_METRICS = {"classification": "error", "regression": "mae"}


class _Sample(NamedTuple):
    X: Any
    y: Any
    metric: Any


class _Subject(NamedTuple):
    learner: Learner
    sample: _Sample | None

    def samples(self) -> list[_Sample]:
        """The caller's own, or else one for each task."""
        return [self.sample] if self.sample else [_synthetic(task) for task in _tasks(self.learner)]


def check_learner(learner: str | Learner, X: Any = None, y: Any = None, *, metric: Any = None) -> None:
    """Check that `measure` can train a learner, on each task that the learner supports.

    Args:
        learner: A `Learner`, or the name of an installed one.
        X: Sample rows, for a learner that takes only some kinds of data, such as text. They replace the
            generated test data, so give at least a hundred rows that are easy to learn.
        y: The labels of the sample rows, as in `measure`.
        metric: The loss for the sample rows, as in `measure`.

    Raises:
        CheckFailed: If any check fails.
    """
    if (X is None) != (y is None):
        raise InputError("Sample data needs both X and y. Give both, or neither.")
    subject = _Subject(resolve_learner(learner), None if X is None else _Sample(X, y, metric))
    run_checks(f"The learner {subject.learner.name!r}", subject, CHECKS)


def makes_estimators(subject: _Subject) -> None:
    tasks = _tasks(subject.learner)
    require(tasks, "It supports neither classification nor regression.")
    for task in tasks:
        made = subject.learner.make(task, 0)
        require(
            not isinstance(made, type) and hasattr(made, "fit") and hasattr(made, "predict"),
            f"For {task}, make returned {made!r:.60}. It must return an object with fit and predict.",
        )


def learns_an_easy_task(subject: _Subject) -> None:
    for sample in subject.samples():
        curve = _measured(subject.learner, sample)
        loss, baseline = curve.mean_error[-1], curve.baseline_error
        require(
            baseline is None or loss < 0.8 * baseline,
            f"On an easy task its {curve.metric} is {loss:.3g}, and ignoring the features gives "
            f"{baseline or 0:.3g}. Check that it predicts labels in the same form as it was trained on.",
        )


def takes_categories_and_gaps(subject: _Subject) -> None:
    import polars as pl

    for sample in subject.samples() if subject.sample is None else ():
        rows = np.arange(_ROWS)
        table = {
            "amount": pl.Series(np.where(rows % 10, sample.X[:, 0], np.nan)).fill_nan(None),
            # Some levels occur only in the test rows.
            "kind": [None if row % 7 == 0 else f"level {row % 3 if row % 20 else row}" for row in rows],
        }
        _measured(subject.learner, sample._replace(X=pl.DataFrame(table)))


def is_repeatable(subject: _Subject) -> None:
    for sample in subject.samples():
        first, second = (_measured(subject.learner, sample) for _ in range(2))
        require(
            np.allclose(first.error, second.error),
            "The same seed gave different losses. Pass random_state to every part that uses randomness.",
        )


def trains_in_other_processes(subject: _Subject) -> None:
    for sample in subject.samples():
        _measured(subject.learner, sample, n_jobs=2)


def _tasks(learner: Learner) -> list[Task]:
    tasks = []
    for task in get_args(Task):
        try:
            learner.make(task, 0)
        except InputError:
            continue
        tasks.append(task)
    return tasks


def _synthetic(task: Task) -> _Sample:
    """The label follows the first feature, with noise enough that two different models seldom tie."""
    features = np.random.default_rng(0).uniform(size=(_ROWS, 3))
    targets = features[:, 0] + np.random.default_rng(1).normal(scale=0.1, size=_ROWS)
    labels = targets if task == "regression" else np.where(targets > 0.5, "high", "low")
    return _Sample(features, labels, _METRICS[task])


def _measured(learner: Learner, sample: _Sample, n_jobs: int = 1) -> Curve:
    X, y, metric = sample
    curve = measure(
        learner, X, y, metric=metric, sizes=[4 / 15, 1.0], test_size=0.25, repeats=1, n_jobs=n_jobs
    )
    if failures := curve.failures:
        first = failures[0]
        raise CheckFailed(f"A fit on {first.n} rows failed with {first.cause}") from RuntimeError(
            first.traceback
        )
    return curve


CHECKS = (
    makes_estimators,
    learns_an_easy_task,
    takes_categories_and_gaps,
    is_repeatable,
    trains_in_other_processes,
)
