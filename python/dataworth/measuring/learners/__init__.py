"""The built-in learners. Listing them does not import scikit-learn."""

from functools import partial
from typing import Any

from dataworth.model.protocols import Learner, Task

DEFAULT_LEARNER = "boosting"
BOOSTERS = ("lightgbm", "xgboost", "catboost")


def _make(name: str, task: Task, random_state: int) -> Any:
    from dataworth.measuring.learners.builtin import FACTORIES

    return FACTORIES[name](task, random_state)


def _make_booster(library: str, task: Task, random_state: int) -> Any:
    from dataworth.measuring.learners.boosters import make_booster

    return make_booster(library, task)


BUILTIN_LEARNERS = tuple(
    Learner(name, partial(_make, name))
    for name in ("tree", "forest", "boosting", "logistic", "naive-bayes", "svm")
) + tuple(Learner(name, partial(_make_booster, name)) for name in BOOSTERS)
