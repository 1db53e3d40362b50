"""Lists the built-in learners that suit a table's shape, and chooses one of them for `auto`."""

from collections.abc import Sequence

import numpy as np

from dataworth.measuring.data.dataset import Dataset
from dataworth.measuring.data.targets import SeveralTargets
from dataworth.measuring.learners import BUILTIN_LEARNERS
from dataworth.measuring.learners.auto.race import ROUND_SIZES, race
from dataworth.measuring.learners.trainers import Trainer, make_trainer
from dataworth.measuring.metrics.losses import Metric
from dataworth.measuring.running.job import Run

# Beyond these limits, a learner is too slow for a first run.
MOST_KERNEL_ROWS = 10_000
MOST_KERNEL_REGRESSION_ROWS = 5_000
MOST_KERNEL_CLASSES = 50
MOST_KERNEL_CELLS = 5_000_000
MOST_BOOSTED_CLASSES = 10
MOST_BOOSTED_COLUMNS = 1_000
MOST_TREE_COLUMNS = 2_000
MOST_TREE_REGRESSION_COLUMNS = 200
# Boosting grows a tree for each class, and on few rows that costs far more than the other learners do.
LEAST_BOOSTED_ROWS_PER_CLASS = 250
# Above this size, the race sees only some of the rows, and a linear model gains least from the rest.
LARGE_TABLE_ROWS = 30_000


def candidates(data: Dataset, metric: Metric, rows: int) -> list[str]:
    """The learners that are worth training on so many rows. Of two that do equally well, the first wins."""
    assert data.labels is not None
    table, classes = data.columns, data.labels.classes
    width, has_text, is_regression = table.shape[1], "text" in table.kinds, data.labels.task == "regression"
    if set(table.kinds) == {"text"}:
        return ["linear-text"]
    # Most learners need a model for each of several targets, as boosting needs a tree for each class.
    targets = data.labels.table.shape[1] if isinstance(data.labels, SeveralTargets) else 1
    trees_per_round = targets if classes is None or len(classes) == 2 else len(classes)
    boosts = trees_per_round * width <= MOST_BOOSTED_COLUMNS and (
        trees_per_round == 1
        or trees_per_round <= min(MOST_BOOSTED_CLASSES, rows / LEAST_BOOSTED_ROWS_PER_CLASS)
    )
    suits = {
        "linear-text": has_text,
        "logistic": not has_text,
        "svm": not has_text
        and metric.methods != ("predict_proba",)
        and rows <= (MOST_KERNEL_REGRESSION_ROWS if is_regression else MOST_KERNEL_ROWS) / targets**0.5
        and trees_per_round <= MOST_KERNEL_CLASSES
        and rows * width <= MOST_KERNEL_CELLS,
        "boosting": boosts and (trees_per_round > 1 or (classes is not None and rows > ROUND_SIZES[0])),
        "deep-boosting": boosts and trees_per_round == 1,
        "extra-forest": width <= (MOST_TREE_REGRESSION_COLUMNS if is_regression else MOST_TREE_COLUMNS),
    }
    names = [name for name, is_suited in suits.items() if is_suited]
    return [*names[1:], names[0]] if rows > LARGE_TABLE_ROWS and boosts and not has_text else names


def builtin_trainers(
    names: Sequence[str], data: Dataset, metric: Metric, seeds: Sequence[int]
) -> list[Trainer]:
    learners = {learner.name: learner for learner in BUILTIN_LEARNERS}
    return [make_trainer(name, learners[name], data, metric, seeds) for name in names]


def auto_trainer(
    data: Dataset,
    metric: Metric,
    runs: Sequence[Run],
    seeds: Sequence[int],
    *,
    largest: int,
    rng: np.random.Generator,
) -> Trainer:
    """The trainer of the chosen learner, under its own name. `largest` is the most rows that a fit gets."""
    trainers = builtin_trainers(candidates(data, metric, largest), data, metric, seeds)
    trained = np.unique(np.concatenate([run.subsets.order for run in runs]))
    unscored = np.setdiff1d(trained, np.concatenate([run.test for run in runs]))
    # If most rows are never test rows, the race uses only those, so it cannot bias the curve.
    rows = unscored if 2 * unscored.size >= trained.size else trained
    return race(trainers, data, metric, rows, largest=largest, rng=rng)
