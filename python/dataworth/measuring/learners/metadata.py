"""How weights and groups reach an estimator's `fit`, with or without scikit-learn's metadata routing."""

from inspect import signature
from typing import Any

from sklearn import get_config
from sklearn.utils.metadata_routing import MetadataRequest, MetadataRouter, get_routing_for_object

from dataworth.measuring.learners.estimators import is_search, is_splitter, parts_of


def fit_weighted(estimator: Any, features: Any, labels: Any, weights: Any, groups: Any = None) -> None:
    """Fit it, and pass the weights and groups to those of its parts that take them."""
    metadata: dict[str, Any] = {}
    if weights is not None:
        keywords = weight_keywords(estimator)
        metadata |= dict.fromkeys(["sample_weight"] if keywords is None else keywords, weights)
    if groups is not None:
        metadata |= dict.fromkeys(_group_keywords(estimator), groups)
    estimator.fit(features, labels, **metadata)


def weight_keywords(estimator: Any) -> list[str] | None:
    """The arguments by which its `fit` takes weights. It is empty if it declines them, and None if it cannot.

    Without routing, a pipeline passes them to its last step.
    """
    routing = _routing(estimator)
    if isinstance(routing, MetadataRouter):
        requests = [_weight_request(part) for part in parts_of(estimator)]
        names = {"sample_weight", *(each for each in requests if isinstance(each, str))}
        if taken := routing.consumes("fit", names):
            return sorted(taken)
        # scikit-learn's own error names the parts that have yet to say whether they want weights.
        return [] if False in requests and None not in requests else ["sample_weight"]
    if _weight_request(estimator) is False:
        return []
    if hasattr(estimator, "steps"):
        name, last = estimator.steps[-1]
        keywords = weight_keywords(last)
        return keywords and [f"{name}__{each}" for each in keywords]
    if is_search(estimator):
        return weight_keywords(estimator.estimator)
    arguments = signature(estimator.fit).parameters.values()
    takes = any(each.name == "sample_weight" or each.kind is each.VAR_KEYWORD for each in arguments)
    return ["sample_weight"] if takes else None


def _group_keywords(estimator: Any) -> list[str]:
    if getattr(estimator, "forwards_groups", False):
        return ["groups"]
    routing = _routing(estimator)
    if routing is not None and routing.consumes("fit", ["groups"]):
        return ["groups"]
    if isinstance(routing, MetadataRouter):
        return []
    if hasattr(estimator, "steps"):
        return [f"{name}__{each}" for name, step in estimator.steps for each in _group_keywords(step)]
    if not is_splitter(splitter := getattr(estimator, "cv", None)):
        return []
    # A caller's own splitter need not declare that it uses groups, and a search can always pass them on.
    may_use = is_search(estimator) and not type(splitter).__module__.startswith("sklearn.")
    return ["groups"] if may_use or get_routing_for_object(splitter).consumes("split", ["groups"]) else []


def _routing(estimator: Any) -> Any:
    """The estimator's requests for metadata, or None where routing is off or it has no part in it."""
    if not get_config()["enable_metadata_routing"] or not hasattr(estimator, "get_metadata_routing"):
        return None
    try:
        return estimator.get_metadata_routing()
    except NotImplementedError:
        return None


def _weight_request(part: Any) -> object:
    """The part's request for weights: True, False, an alias, None if unset, or ... if not applicable."""
    routing = _routing(part)
    return routing.fit.requests.get("sample_weight", ...) if isinstance(routing, MetadataRequest) else ...
