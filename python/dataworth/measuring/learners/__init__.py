"""The built-in learners. Listing them does not import scikit-learn."""

from functools import partial
from pkgutil import resolve_name
from typing import Any

from dataworth.model.protocols import Learner, Task

DEFAULT_LEARNER = "boosting"


def _make(recipe: str, task: Task, random_state: int) -> Any:
    return resolve_name(f"{__name__}.recipes:{recipe}")(task, random_state)


BUILTIN_LEARNERS = tuple(
    Learner(name, partial(_make, name.replace("-", "_")))
    for name in ("tree", "forest", "boosting", "logistic", "naive-bayes", "svm")
)
