"""Checks of a learner."""

from typing import Any, get_args

import numpy as np

from dataworth.api.measure import measure
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError
from dataworth.model.protocols import Learner, Task
from dataworth.plugins.names import resolve_learner
from dataworth.testing.checking import CheckFailed, require, run_checks

_ROWS = 200
_SIZES = [40, 150]
_METRICS = {"classification": "error", "regression": "mae"}


def check_learner(learner: str | Learner) -> None:
    """Raise `CheckFailed` unless `measure` can train this learner, on each task that it does not refuse."""
    subject = resolve_learner(learner)
    run_checks(f"The learner {subject.name!r}", subject, CHECKS)


def makes_estimators(learner: Learner) -> None:
    require(_tasks(learner), "It refuses both classification and regression.")
    for task in _tasks(learner):
        made = learner.make(task, 0)
        require(
            not isinstance(made, type) and hasattr(made, "fit") and hasattr(made, "predict"),
            f"For {task}, make gave {made!r:.60}. It must give an object with fit and predict.",
        )


def learns_an_easy_task(learner: Learner) -> None:
    for task in _tasks(learner):
        curve = _measured(learner, task)
        loss, baseline = curve.mean_error[-1], curve.baseline_error or 0
        require(
            loss < 0.8 * baseline,
            f"On an easy {task} task its {curve.metric} is {loss:.3g}, and ignoring the features gives "
            f"{baseline:.3g}. Check that it predicts the labels as it was given them.",
        )


def takes_categories_and_gaps(learner: Learner) -> None:
    import polars as pl

    for task in _tasks(learner):
        numbers = _features()[:, 0]
        rows = np.arange(_ROWS)
        table = {
            "amount": pl.Series(np.where(rows % 10, numbers, np.nan)).fill_nan(None),
            # Some levels are met only when scoring.
            "kind": [None if row % 7 == 0 else f"level {row % 3 if row % 20 else row}" for row in rows],
        }
        _measured(learner, task, pl.DataFrame(table))


def is_repeatable(learner: Learner) -> None:
    for task in _tasks(learner):
        require(
            np.allclose(_measured(learner, task).error, _measured(learner, task).error),
            f"The same seed gave different {task} errors. Pass random_state on to all that is random.",
        )


def trains_in_other_processes(learner: Learner) -> None:
    for task in _tasks(learner):
        _measured(learner, task, n_jobs=2)


def _tasks(learner: Learner) -> list[Task]:
    tasks = []
    for task in get_args(Task):
        try:
            learner.make(task, 0)
        except InputError:
            continue
        tasks.append(task)
    return tasks


def _features() -> Any:
    return np.random.default_rng(0).uniform(size=(_ROWS, 3))


def _measured(learner: Learner, task: Task, features: Any = None, n_jobs: int = 1) -> Curve:
    """The label follows the first feature, with noise enough that two different models seldom tie."""
    amounts = _features()[:, 0] + np.random.default_rng(1).normal(scale=0.1, size=_ROWS)
    curve = measure(
        learner,
        _features() if features is None else features,
        amounts if task == "regression" else np.where(amounts > 0.5, "high", "low"),
        metric=_METRICS[task],
        sizes=_SIZES,
        test_size=0.25,
        repeats=1,
        n_jobs=n_jobs,
    )
    if failures := curve.failures:
        raise CheckFailed(f"A {task} fit on {failures[0].n} rows failed with {failures[0].cause}")
    return curve


CHECKS = (
    makes_estimators,
    learns_an_easy_task,
    takes_categories_and_gaps,
    is_repeatable,
    trains_in_other_processes,
)
