"""What can be asked of any estimator, whether or not it follows all of scikit-learn's conventions."""

from inspect import signature
from typing import Any

from sklearn.base import clone
from sklearn.utils import InputTags, get_tags

from dataworth.model.protocols import Task


def parts_of(estimator: Any) -> list[Any]:
    """The estimator, and all those nested in it."""
    return [estimator, *(each for each in _parameters(estimator).values() if hasattr(each, "fit"))]


def input_tags(estimator: Any) -> Any:
    tags = _tags(estimator)
    return InputTags() if tags is None else tags.input_tags


def task_of(estimator: Any) -> Task | None:
    tasks: dict[str | None, Task] = {"classifier": "classification", "regressor": "regression"}
    return tasks.get(getattr(_tags(estimator), "estimator_type", None))


def is_sklearn_native(estimator: Any) -> bool:
    """Whether it is made wholly of scikit-learn's parts and ours, whose needs and costs are known."""
    return all(type(part).__module__.startswith(("sklearn.", "dataworth.")) for part in parts_of(estimator))


def seeded(estimator: Any, seed: int) -> Any:
    """An unfitted copy, with `seed` wherever a `random_state` was left open."""
    copy = clone(estimator, safe=False)
    unset = [
        name
        for name, value in _parameters(copy).items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    return copy.set_params(**dict.fromkeys(unset, seed)) if unset else copy


def weight_keyword(estimator: Any) -> str | None:
    """The argument by which its `fit` takes weights, which a pipeline passes to its last step."""
    if hasattr(estimator, "steps"):
        name, last = estimator.steps[-1]
        keyword = weight_keyword(last)
        return keyword and f"{name}__{keyword}"
    arguments = signature(estimator.fit).parameters.values()
    takes = any(each.name == "sample_weight" or each.kind is each.VAR_KEYWORD for each in arguments)
    return "sample_weight" if takes else None


def fit_weighted(estimator: Any, features: Any, labels: Any, weights: Any) -> None:
    if weights is None:
        estimator.fit(features, labels)
    else:
        estimator.fit(features, labels, **{weight_keyword(estimator) or "sample_weight": weights})


def _parameters(estimator: Any) -> dict[str, Any]:
    return dict(estimator.get_params(deep=True)) if hasattr(estimator, "get_params") else {}


def _tags(estimator: Any) -> Any:
    try:
        return get_tags(estimator) if hasattr(estimator, "__sklearn_tags__") else None
    except AttributeError:  # It has one of scikit-learn's mixins, but not its base class.
        return None
