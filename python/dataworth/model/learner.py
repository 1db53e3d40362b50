"""The protocol of learners."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

Task = Literal["classification", "regression"]


@dataclass(frozen=True)
class Learner:
    """A named model. `make(task, random_state)` gives an unfitted scikit-learn estimator."""

    name: str
    make: Callable[[Task, int], Any]
