"""What a file of prices holds."""

from dataclasses import dataclass

from dataworth.model.costs import Costs


@dataclass(frozen=True, kw_only=True)
class Prices:
    """Give both to a plan: `plan(curve, prices.costs, budget=prices.budget)`."""

    costs: Costs
    budget: float | None = None
