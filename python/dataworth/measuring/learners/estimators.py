"""Inspects, copies and seeds any estimator, even one that does not follow scikit-learn's conventions."""

from collections.abc import Iterator
from typing import Any

from sklearn.base import clone
from sklearn.utils import InputTags, get_tags

from dataworth.measuring.learners import BOOSTERS
from dataworth.model.errors import DataworthError, PluginError
from dataworth.model.protocols import Learner, Task


def make_estimator(learner: Learner, task: Task, seed: int) -> Any:
    """Call the learner's `make`, and name the learner if that fails."""
    try:
        estimator = learner.make(task, seed)
    except DataworthError:
        raise
    except Exception as cause:
        raise PluginError(
            f"The learner {learner.name!r} could not make a model for {task}: {str(cause) or repr(cause)}"
        ) from cause
    if isinstance(estimator, type) or not hasattr(estimator, "fit"):
        raise PluginError(f"The learner {learner.name!r} made {estimator!r:.60}, which is not an estimator.")
    return estimator


def parts_of(estimator: Any) -> list[Any]:
    """The estimator, and all those nested in it."""
    return [estimator, *(each for each in _parameters(estimator).values() if hasattr(each, "fit"))]


def input_tags(estimator: Any) -> Any:
    tags = _tags(estimator)
    return InputTags() if tags is None else tags.input_tags


def task_of(estimator: Any) -> Task | None:
    tasks: dict[str | None, Task] = {"classifier": "classification", "regressor": "regression"}
    return tasks.get(getattr(_tags(estimator), "estimator_type", None))


def takes_several_targets(estimator: Any) -> bool:
    """Whether one fit takes a matrix of labels or of regression targets. A booster gets one at a time."""
    if hasattr(estimator, "steps"):
        return takes_several_targets(estimator.steps[-1][1])
    if is_search(estimator):
        return takes_several_targets(estimator.estimator)
    if (tags := _tags(estimator)) is None or library_of(estimator) in BOOSTERS:
        return False
    return bool(tags.target_tags.multi_output or getattr(tags.classifier_tags, "multi_label", False))


def is_search(estimator: Any) -> bool:
    return hasattr(estimator, "estimator") and any(
        kind.__name__.endswith("SearchCV") for kind in type(estimator).__mro__
    )


def is_sklearn_native(estimator: Any) -> bool:
    """Whether it is made wholly of scikit-learn's parts and ours, whose needs and costs are known."""
    return all(type(part).__module__.startswith(("sklearn.", "dataworth.")) for part in parts_of(estimator))


def is_splitter(value: Any) -> bool:
    return hasattr(value, "split") and hasattr(value, "get_n_splits")


def library_of(estimator: Any) -> str:
    """The top package of its class, or of the nearest base class that a boosting library defines."""
    packages = [kind.__module__.partition(".")[0] for kind in type(estimator).__mro__]
    return next((each for each in packages if each in BOOSTERS), packages[0])


def unfitted_copy(estimator: Any) -> Any:
    if type(estimator).__module__.startswith("catboost."):  # It fails clone's test of any list parameter.
        return type(estimator)(**estimator.get_params())
    return clone(estimator, safe=False)


def seeded(estimator: Any, seed: int) -> Any:
    """An unfitted copy in which every `random_state` of None is `seed`, including those of splitters."""
    copy = unfitted_copy(estimator)
    _set_seeds(copy, seed)
    return copy


def _set_seeds(estimator: Any, seed: int) -> None:
    parameters = _parameters(estimator)
    unset = [
        name
        for name, value in parameters.items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    if unset:
        estimator.set_params(**dict.fromkeys(unset, seed))
    for name, value in parameters.items():
        is_grid = name.rpartition("__")[2] in ("param_grid", "param_distributions")
        for each in _candidates(value) if is_grid else [value]:
            if is_splitter(each) and getattr(each, "random_state", seed) is None:
                each.random_state = seed
            elif is_grid and not isinstance(each, type):
                _set_seeds(each, seed)


def _candidates(grid: Any) -> Iterator[Any]:
    if isinstance(grid, dict | list | tuple):
        for each in grid.values() if isinstance(grid, dict) else grid:
            yield from _candidates(each)
    else:
        yield grid


def _parameters(estimator: Any) -> dict[str, Any]:
    return dict(estimator.get_params(deep=True)) if hasattr(estimator, "get_params") else {}


def _tags(estimator: Any) -> Any:
    try:
        return get_tags(estimator) if hasattr(estimator, "__sklearn_tags__") else None
    except AttributeError:  # It has one of scikit-learn's mixins, but not its base class.
        return None
