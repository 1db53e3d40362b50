"""The hooks, and the requirements on the objects that they return."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pluggy

from dataworth.model.protocols import CurveFamily, Forecaster, Learner, LinearizedFamily
from dataworth.planning.problem import Schedule
from dataworth.pools.selectors import Selector

PROJECT = "dataworth"

hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


@hookspec
def dataworth_learners() -> Sequence[Learner]:
    """Return the learners that `measure` can train by name."""
    return []


@hookspec
def dataworth_curve_families() -> Sequence[LinearizedFamily | CurveFamily]:
    """Return the curve families that `forecast` can fit by name."""
    return []


@hookspec
def dataworth_forecasters() -> Sequence[Forecaster]:
    """Return the forecasters that `forecast` can use by name."""
    return []


@hookspec
def dataworth_schedules() -> Sequence[Schedule]:
    """Return the schedules that `plan` and campaigns can follow by name."""
    return []


@hookspec
def dataworth_selectors() -> Sequence[Selector]:
    """Return the selectors that can choose rows from a pool by name."""
    return []


@dataclass(frozen=True)
class Kind:
    noun: str
    hook: str
    looks_like: str
    can_work: Callable[[object], bool]
    reserved: frozenset[str] = frozenset()

    def accepts(self, item: object) -> bool:
        name = getattr(item, "name", None)
        return isinstance(name, str) and bool(name) and not isinstance(item, type) and self.can_work(item)


LEARNER = Kind(
    "learner",
    "dataworth_learners",
    "a dataworth.Learner(name, make)",
    lambda item: isinstance(item, Learner) and callable(item.make),
)
FAMILY = Kind(
    "family",
    "dataworth_curve_families",
    "a dataworth.LinearizedFamily, or an object with a name and fit(curve)",
    lambda item: callable(item.x if isinstance(item, LinearizedFamily) else getattr(item, "fit", None)),
    reserved=frozenset({"auto", "pearson"}),
)
FORECASTER = Kind(
    "forecaster",
    "dataworth_forecasters",
    "an object with a name and quantiles(curves, n, q)",
    lambda item: callable(getattr(item, "quantiles", None)),
)
SCHEDULE = Kind(
    "schedule",
    "dataworth_schedules",
    "an object with a name and next_size(state)",
    lambda item: callable(getattr(item, "next_size", None)),
)
SELECTOR = Kind(
    "selector",
    "dataworth_selectors",
    "an object with a name and select(state)",
    lambda item: callable(getattr(item, "select", None)),
)
KINDS = (LEARNER, FAMILY, FORECASTER, SCHEDULE, SELECTOR)
