"""The built-in learners. Listing them does not import scikit-learn."""

from functools import partial
from typing import Any

from dataworth.measuring.learners.sentence_encoder import SentenceEncoder
from dataworth.model.protocols import Learner, Task

DEFAULT_LEARNER = "auto"
# With fewer rows, `auto` chooses from the shape of the table alone.
LEAST_RACE_ROWS = 50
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


class _Tokeniser:
    takes_columns = True

    def __call__(self, table: Any) -> Any:
        from dataworth.measuring.learners.text import tokenise

        return tokenise(table)


AUTO = Learner(DEFAULT_LEARNER, partial(_make, DEFAULT_LEARNER))
_TREES = ("tree", "forest", "extra-forest", "boosting", "deep-boosting")
BUILTIN_LEARNERS = (
    AUTO,
    *(Learner(name, partial(_make, name)) for name in (*_TREES, "logistic", "naive-bayes", "svm")),
    Learner("linear-text", partial(_make, "linear-text"), prepare=_Tokeniser()),
    *(Learner(name, partial(_make_booster, name)) for name in BOOSTERS),
    Learner("embeddings", _make_head, prepare=SentenceEncoder()),
)
