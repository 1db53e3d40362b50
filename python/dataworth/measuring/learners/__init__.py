"""The built-in learners. Listing them does not import scikit-learn."""

from functools import partial
from typing import Any

from dataworth.measuring.learners.sentence_encoder import SentenceEncoder
from dataworth.model.protocols import Learner, Task

DEFAULT_LEARNER = "boosting"
BOOSTERS = ("lightgbm", "xgboost", "catboost")


def _make(name: str, task: Task, random_state: int) -> Any:
    from dataworth.measuring.learners.builtin import FACTORIES

    return FACTORIES[name](task, random_state)


def _make_booster(library: str, task: Task, random_state: int) -> Any:
    from dataworth.measuring.learners.boosters import make_booster

    return make_booster(library, task)


def _make_head(task: Task, random_state: int) -> Any:
    from dataworth.measuring.learners.linear_head import make_head

    return make_head(task)


_WITH_EXTRAS = (
    *(Learner(name, partial(_make_booster, name)) for name in BOOSTERS),
    Learner("embeddings", _make_head, prepare=SentenceEncoder()),
)
BUILTIN_LEARNERS = (
    tuple(
        Learner(name, partial(_make, name))
        for name in ("tree", "forest", "boosting", "logistic", "naive-bayes", "svm")
    )
    + _WITH_EXTRAS
)
