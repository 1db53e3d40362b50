"""The ways to say what to train: a name, an import path, a `Learner`, an estimator or a function."""

import ast
import inspect
import re
from collections.abc import Mapping
from importlib import import_module
from pkgutil import resolve_name
from typing import Any

from dataworth.measuring.learners import BUILTIN_LEARNERS
from dataworth.measuring.learners.trainers import LossFunction
from dataworth.model.errors import InputError
from dataworth.model.protocols import Learner
from dataworth.plugins.hooks import LEARNER
from dataworth.plugins.names import is_offered, resolve_learner
from dataworth.plugins.options import split_options
from dataworth.plugins.registry import registry

EXAMPLE = "'sklearn.svm.SVC(C=10)'"

# The scikit-learn modules that a stored learner may come from. Others take a cache folder, as pipelines do.
_SAFE_MODULES = {
    "calibration", "cross_decomposition", "discriminant_analysis", "dummy", "ensemble", "gaussian_process",
    "isotonic", "kernel_ridge", "linear_model", "naive_bayes", "neighbors", "neural_network",
    "semi_supervised", "svm", "tree",
}  # fmt: skip
_SAFE_SYNTAX = (ast.Constant, ast.Name, ast.Load, ast.List, ast.Tuple, ast.Dict, ast.UnaryOp, ast.unaryop)
# In these parameters, a string names a method, a class or a column. In any other, it might name a file.
_SAFE_TEXT_PARAMETERS = {
    "activation", "algorithm", "alpha", "batch_size", "categorical_features", "class_weight", "constant",
    "criterion", "decision_function_shape", "dual", "early_stopping", "ensemble", "gamma", "gcv_mode",
    "increasing", "init", "interaction_cst", "kernel", "learning_rate", "link", "loss", "max_features",
    "method", "metric", "metric_params", "monotonic_cst", "multi_class", "optimizer", "out_of_bounds",
    "outlier_label", "penalty", "precompute", "scoring", "selection", "shrinkage", "solver", "splitter",
    "strategy", "weights",
}  # fmt: skip
_SAFE_TEXT_OPTIONS = _SAFE_TEXT_PARAMETERS | {
    "auto_class_weights", "booster", "boosting_type", "bootstrap_type", "eval_metric", "grow_policy",
    "loss_function", "nan_mode", "objective", "sampling_method", "tree_method",
}  # fmt: skip


def named_learners(learners: Any) -> dict[str, Any]:
    """Learners, estimators and loss functions by their names, which are made distinct."""
    if isinstance(learners, Mapping):
        pairs = [(str(name), learner) for name, learner in learners.items()]
    elif isinstance(learners, list | tuple):
        pairs = [(_name_of(learner), learner) for learner in learners]
    else:
        raise InputError("learners must be a list, or a dict by name. For one learner, call measure.")
    if not pairs:
        raise InputError("No learner was given. Name one, such as 'forest'.")
    named: dict[str, Any] = {}
    for name, learner in pairs:
        distinct, copies = name, 1
        while distinct in named:
            copies += 1
            distinct = f"{name} ({copies})"
        named[distinct] = _resolve(distinct, learner)
    return named


def is_safe_from_a_file(text: str) -> bool:
    """Whether a learner's text is safe to build even if it comes from an untrusted file.

    That is true for an installed learner's name with plain options, and for one scikit-learn estimator with
    plain parameters. This judges what building evaluates, and imports nothing outside the allow-list.
    """
    if not _is_path(text):
        return text in registry().offers(LEARNER) or _has_safe_options(text)
    try:
        tree = _parse(text)
        call = tree if isinstance(tree, ast.Call) else ast.Call(tree, [], [])
        module, _, name = ast.unparse(call.func).rpartition(".")
        if module not in {f"sklearn.{each}" for each in _SAFE_MODULES} or name.startswith("_"):
            return False
        maker = getattr(import_module(module), name, None)
        if not (isinstance(maker, type) and hasattr(maker, "fit")):
            return False
        keywords = {str(each.arg): each.value for each in call.keywords}
        arguments = inspect.signature(maker).bind_partial(*call.args, **keywords).arguments
    except (InputError, TypeError, ImportError, RecursionError):
        return False
    return all(_is_safe_argument(parameter, node) for parameter, node in arguments.items())


def _has_safe_options(text: str) -> bool:
    try:
        name, options = split_options(text, LEARNER.noun)
    except InputError:
        return False
    # A plugin could do anything with a string, so only built-in learners may be given one.
    offer = registry().offers(LEARNER).get(name)
    text_options = _SAFE_TEXT_OPTIONS if offer and offer.item in BUILTIN_LEARNERS else set()
    return all(_is_plain(value, may_be_word=option in text_options) for option, value in options.items())


def _is_plain(value: Any, *, may_be_word: bool) -> bool:
    if isinstance(value, str):
        # LightGBM joins its parameters with spaces, so a longer text could hold other parameters.
        return may_be_word and bool(re.fullmatch(r"[\w-]+", value))
    if isinstance(value, dict | list | tuple):
        parts = value.items() if isinstance(value, dict) else value
        return all(_is_plain(part, may_be_word=may_be_word) for part in parts)
    return isinstance(value, int | float | None)


def _is_safe_argument(parameter: str, node: ast.expr) -> bool:
    parts = list(ast.walk(node))
    if not all(isinstance(part, _SAFE_SYNTAX) for part in parts):
        return False
    values = [_evaluate(part) for part in parts if isinstance(part, ast.Constant | ast.Name)]
    return parameter in _SAFE_TEXT_PARAMETERS or all(isinstance(each, int | float | None) for each in values)


def _name_of(learner: Any) -> str:
    if isinstance(learner, str | Learner):
        return learner if isinstance(learner, str) else learner.name
    if hasattr(learner, "steps") and not isinstance(learner, type):
        return _name_of(learner.steps[-1][1])
    return getattr(learner, "__name__", type(learner).__name__)


def _resolve(name: str, learner: Any) -> Any:
    if isinstance(learner, str):
        learner = _evaluate(_parse(learner)) if _is_path(learner) else resolve_learner(learner)
    if isinstance(learner, type) and hasattr(learner, "fit"):
        learner = _call(name, learner, [], {})
    if isinstance(learner, Learner) or hasattr(learner, "fit"):
        return learner
    if callable(learner) and not isinstance(learner, type):
        return LossFunction(name, learner)
    if hasattr(learner, "shape"):
        raise InputError("The learner comes before the data, as in measure('boosting', X, y).")
    raise InputError(
        f"{learner!r:.60} is not a learner. Give a name, a scikit-learn estimator, or a function "
        "(train_indices, test_indices) -> loss."
    )


def _is_path(text: str) -> bool:
    return bool(set(text.partition("(")[0]) & set(".:")) and not is_offered(LEARNER, text)


def _parse(text: str) -> ast.expr:
    head, bracket, rest = text.strip().partition("(")
    try:
        return ast.parse(head.replace(":", ".") + bracket + rest, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise InputError(f"The learner {text!r:.80} cannot be read. Write it like {EXAMPLE}.") from None


def _evaluate(node: ast.expr) -> Any:
    """Evaluate a path such as `sklearn.svm.SVC(C=10)`. This imports and calls what it names."""
    if isinstance(node, ast.Call):
        path = ast.unparse(node.func)
        keywords = {str(keyword.arg): _evaluate(keyword.value) for keyword in node.keywords}
        return _call(path, _import(path), [_evaluate(each) for each in node.args], keywords)
    if isinstance(node, ast.Attribute):
        return _import(ast.unparse(node))
    if isinstance(node, ast.Name):  # A shell removes the quotes of kernel='rbf'.
        return {"true": True, "false": False, "none": None}.get(node.id, node.id)
    if isinstance(node, ast.List | ast.Tuple):
        items = [_evaluate(each) for each in node.elts]
        return items if isinstance(node, ast.List) else tuple(items)
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        raise InputError(
            f"{ast.unparse(node)!r:.60} is not a literal value. Write the learner like {EXAMPLE}."
        ) from None


def _import(path: str) -> Any:
    try:
        return resolve_name(path)
    except Exception as cause:
        raise InputError(
            f"{path!r:.80} cannot be imported ({cause}). Give a full import path, like {EXAMPLE}, to "
            "something installed or on PYTHONPATH."
        ) from None


def _call(path: str, factory: Any, arguments: list[Any], keywords: dict[str, Any]) -> Any:
    try:
        return factory(*arguments, **keywords)
    except Exception as cause:
        raise InputError(f"{path} could not be created ({cause}). Check its parameters.") from None
