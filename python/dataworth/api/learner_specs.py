"""The ways to say what to train: a name, an import path, a `Learner`, an estimator or a function."""

import ast
from collections import Counter
from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any

from dataworth.measuring.learners.trainers import LossFunction
from dataworth.model.errors import InputError
from dataworth.model.protocols import Learner
from dataworth.plugins.hooks import LEARNER
from dataworth.plugins.names import resolve_learner
from dataworth.plugins.registry import registry

EXAMPLE = "'sklearn.svm.SVC(C=10)'"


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
    seen: Counter[str] = Counter()
    named = {}
    for name, learner in pairs:
        seen[name] += 1
        distinct = name if seen[name] == 1 else f"{name} ({seen[name]})"
        named[distinct] = _resolve(distinct, learner)
    return named


def _name_of(learner: Any) -> str:
    if isinstance(learner, str | Learner):
        return learner if isinstance(learner, str) else learner.name
    if hasattr(learner, "steps") and not isinstance(learner, type):
        return _name_of(learner.steps[-1][1])
    return getattr(learner, "__name__", type(learner).__name__)


def _resolve(name: str, learner: Any) -> Any:
    if isinstance(learner, str):
        is_path = bool(set(learner) & set(".:(")) and learner not in registry().offers(LEARNER)
        learner = _from_import_path(learner) if is_path else resolve_learner(learner)
    if isinstance(learner, type) and hasattr(learner, "fit"):
        learner = _call(name, learner, [], {})
    if isinstance(learner, Learner) or hasattr(learner, "fit"):
        return learner
    if callable(learner) and not isinstance(learner, type):
        return LossFunction(name, learner)
    if hasattr(learner, "shape"):
        raise InputError("The learner comes before the data, as in measure('boosting', X, y).")
    raise InputError(
        f"{learner!r:.60} is no learner. Give a name, a scikit-learn estimator, or a function "
        "(train_indices, test_indices) -> loss."
    )


def _from_import_path(text: str) -> Any:
    """What a path such as `sklearn.svm.SVC(C=10)` stands for. It imports and calls what it names."""
    head, bracket, rest = text.strip().partition("(")
    try:
        tree = ast.parse(head.replace(":", ".") + bracket + rest, mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise InputError(f"The learner {text!r:.80} cannot be read. Write it like {EXAMPLE}.") from None
    return _evaluate(tree.body)


def _evaluate(node: ast.expr) -> Any:
    if isinstance(node, ast.Call):
        path = ast.unparse(node.func)
        keywords = {str(keyword.arg): _evaluate(keyword.value) for keyword in node.keywords}
        return _call(path, _import(path), [_evaluate(each) for each in node.args], keywords)
    if isinstance(node, ast.Attribute):
        return _import(ast.unparse(node))
    if isinstance(node, ast.Name):  # A shell eats the quotes of kernel='rbf'.
        return {"true": True, "false": False, "none": None}.get(node.id, node.id)
    if isinstance(node, ast.List | ast.Tuple):
        items = [_evaluate(each) for each in node.elts]
        return items if isinstance(node, ast.List) else tuple(items)
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        raise InputError(
            f"{ast.unparse(node)!r:.60} is no plain value. Write the learner like {EXAMPLE}."
        ) from None


def _import(path: str) -> Any:
    try:
        return resolve_name(path)
    except Exception as cause:
        raise InputError(
            f"{path!r:.80} cannot be imported ({cause}). Give a whole path, like {EXAMPLE}, to something "
            "installed or on PYTHONPATH."
        ) from None


def _call(path: str, factory: Any, arguments: list[Any], keywords: dict[str, Any]) -> Any:
    try:
        return factory(*arguments, **keywords)
    except Exception as cause:
        raise InputError(f"{path} could not be made ({cause}). Check its parameters.") from None
