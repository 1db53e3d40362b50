"""What a schedule would have done on a recorded curve."""

from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from dataworth.model import services
from dataworth.model.costs import CostItems


class ReplayStep(NamedTuple):
    """Where a buyer stood after an order. `spent` on orders and `cpu_seconds` add up from the start."""

    size: int
    error: float
    spent: float
    cpu_seconds: float
    total_cost: float


@dataclass(frozen=True, kw_only=True)
class Replay:
    """What `replay` gives.

    Attributes:
        schedule: Its name.
        size: The examples that it ended with.
        error: The recorded mean loss there.
        orders: How many it placed.
        total_cost: Every example, every order's fee, the CPU time of every model built, and the errors.
        excess: How far that is above the optimal schedule's: 0.1 for 10%.
        cost_items: `total_cost`, itemised.
        steps: Its path: what it began with, if anything, and then each order.
        metric: The name of the loss.
    """

    schedule: str
    size: int
    error: float
    orders: int
    total_cost: float
    excess: float
    cost_items: CostItems = field(repr=False)
    steps: tuple[ReplayStep, ...] = field(repr=False)
    metric: str = field(repr=False)

    @property
    def sizes(self) -> tuple[int, ...]:
        """The size at each step."""
        return tuple(step.size for step in self.steps)

    def to_dict(self) -> dict[str, Any]:
        """In JSON's types. An excess over an optimum that costs nothing is None."""
        excess = self.excess if self.excess < float("inf") else None
        return asdict(self) | {"excess": excess, "steps": [step._asdict() for step in self.steps]}

    def __str__(self) -> str:
        return str(services.call("replay_text", self))
