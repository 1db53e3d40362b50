"""What a plan says about a goal."""

from dataclasses import dataclass
from typing import Literal

GoalStatus = Literal["met", "reachable", "doubtful", "out-of-reach"]


@dataclass(frozen=True, kw_only=True)
class Proof:
    """A test of the claim that a model's loss is below a goal.

    Attributes:
        labels: Fresh labelled examples to score the model on, once.
        pass_mark: The claim is proved if the loss on them is at most this.
        most_errors: The same as a count of wrong predictions; None where the loss is no error rate.
        true_error: The model's loss that the test is sized for. A worse model takes more labels.
        power: The chance that such a model passes.
        exact: True for the exact binomial test; false for an approximation.
    """

    labels: int
    pass_mark: float
    most_errors: int | None
    true_error: float
    power: float
    exact: bool


@dataclass(frozen=True, kw_only=True)
class GoalOutlook:
    """The prospects of a goal.

    Attributes:
        error: The goal.
        confidence: The chance that was asked for.
        status: "met" by what is owned, or "reachable" within the limits, each at that confidence;
            "out-of-reach" where the best chance is under one in four; else "doubtful".
        chance: The best chance of success within the budget and the other limits.
        chance_now: That the goal is met already.
        chance_after_order: That it is met once the order placed now has come.
        size_needed: The training size that reaches it at the confidence asked, whatever the limits.
        cost_needed: What one order up to that size costs. Both are None where no size does.
        likely_size: The median total that buying in stages ends with.
        likely_cost: The median of what it spends.
        likely_orders: The median number of its orders. These three are None unless the plan is in stages.
        proof: The test that would prove the goal met; None where that can't be worked out.
    """

    error: float
    confidence: float
    status: GoalStatus
    chance: float
    chance_now: float
    chance_after_order: float
    size_needed: int | None
    cost_needed: float | None
    likely_size: int | None
    likely_cost: float | None
    likely_orders: int | None
    proof: Proof | None
