"""Several learners' plans, side by side."""

from dataclasses import asdict, dataclass
from os import PathLike
from typing import Any

from dataworth.model import services
from dataworth.model.plan import Plan


@dataclass(frozen=True, kw_only=True)
class Crossing:
    """Near `n`, the learner `above` overtakes the learner `below`. Unless `measured`, that is a forecast."""

    n: int
    below: str
    above: str
    measured: bool


@dataclass(frozen=True, kw_only=True)
class LearnerComparison:
    """Which learner costs least in all, each at its own best size.

    Attributes:
        plans: A plan for each learner, the cheapest first.
        cheapest: Its name; None if no plan has a total cost, or none is likely to reach its goal.
        rivals: The others that may be as cheap.
        crossings: Where the curves cross, by rising size.
    """

    plans: dict[str, Plan]
    cheapest: str | None
    rivals: tuple[str, ...]
    crossings: tuple[Crossing, ...]

    @property
    def too_close_to_call(self) -> bool:
        return bool(self.rivals)

    def to_dict(self) -> dict[str, Any]:
        """The leading plan's fields, and the comparison's, as `--json` prints them."""
        plans = {name: plan.to_dict() for name, plan in self.plans.items()}
        return next(iter(plans.values())) | {
            "cheapest": self.cheapest,
            "too_close_to_call": self.too_close_to_call,
            "rivals": list(self.rivals),
            "crossings": [asdict(crossing) for crossing in self.crossings],
            "plans": plans,
        }

    def report(self, path: str | PathLike[str]) -> None:
        """Write the comparison and the leading plan, as one .html file that opens with no network."""
        services.call("learners_page", self, path)

    def __str__(self) -> str:
        return str(services.call("learners_text", self))
