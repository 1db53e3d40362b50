"""Options on a named learner, such as `forest(n_estimators=300)`: they are its model's parameters."""

from collections.abc import Mapping
from functools import partial
from typing import Any, get_args

from dataworth.measuring.learners.boosters import booster_options, is_plain_booster
from dataworth.measuring.learners.encoding import Encoded
from dataworth.measuring.learners.estimators import make_estimator, unfitted_copy
from dataworth.model.errors import DataworthError
from dataworth.model.protocols import Learner, Task
from dataworth.plugins.options import check_options, join_options, options_of, replace_options


def learner_with_options(learner: Learner, options: Mapping[str, Any]) -> Learner:
    """Each option goes to the learner's `prepare` if that has it, and otherwise to its model."""
    if not options:
        return learner
    step = learner.prepare
    of_step = step.get_params() if hasattr(step, "get_params") else options_of(step)
    check_options(learner.name, "learner", options, sorted({*of_step, *_model_options(learner)}))
    if for_step := {name: value for name, value in options.items() if name in of_step}:
        if hasattr(step, "get_params"):
            step = unfitted_copy(step).set_params(**for_step)
        else:
            step = replace_options(step, f"{learner.name} learner", for_step)
    for_model = {name: value for name, value in options.items() if name not in of_step}
    return Learner(join_options(learner.name, options), partial(_make, learner, for_model), prepare=step)


def _model_options(learner: Learner) -> set[str]:
    """The task is not known yet, so these are the options of either."""
    names: set[str] = set()
    refusals = []
    for task in get_args(Task):
        try:
            names.update(_parameters(make_estimator(learner, task, 0)))
        except DataworthError as refusal:
            refusals.append(refusal)
    if len(refusals) == len(get_args(Task)):
        raise refusals[0]
    return names


def _make(learner: Learner, options: Mapping[str, Any], task: Task, random_state: int) -> Any:
    estimator = unfitted_copy(learner.make(task, random_state))
    parameters = _parameters(estimator)
    check_options(f"{learner.name} {task}", "learner", options, parameters)
    for name, value in options.items():
        model = parameters[name]
        if hasattr(model, "option_names") and name not in model.get_params():
            model.set_params(options={**(model.options or {}), name: value})
        else:
            model.set_params(**{name: value})
    return estimator


def _parameters(estimator: Any) -> dict[str, Any]:
    """Each option, with the part of the estimator that takes it.

    A model that chooses its parameters only as it is fitted lists them in `option_names`, and takes them
    as `options`.
    """
    if isinstance(estimator, Encoded):
        return _parameters(estimator.estimator)
    if hasattr(estimator, "option_names"):
        return dict.fromkeys(estimator.option_names(), estimator)
    if is_plain_booster(estimator):
        return dict.fromkeys(booster_options(estimator), estimator)
    own = dict.fromkeys(estimator.get_params(), estimator) if hasattr(estimator, "get_params") else {}
    return own | _parameters(estimator.steps[-1][1]) if hasattr(estimator, "steps") else own
