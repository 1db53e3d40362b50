"""The three kinds of thing that a plugin can offer, and what each must look like."""

from collections.abc import Callable
from dataclasses import dataclass

from dataworth.model.family import LinearizedFamily
from dataworth.model.learner import Learner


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
SCHEDULE = Kind(
    "schedule",
    "dataworth_schedules",
    "an object with a name and next_size(state)",
    lambda item: callable(getattr(item, "next_size", None)),
)
KINDS = (LEARNER, FAMILY, SCHEDULE)
