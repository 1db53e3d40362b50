"""The answer: a plan, the outlook for its goal, and several learners' plans side by side."""

from dataclasses import asdict, dataclass, field
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dataworth.model.checks import Ints
from dataworth.model.costs import CostItems, Costs, payback_years
from dataworth.model.curve import Curve
from dataworth.model.forecast import Forecast
from dataworth.model.limits import Limits
from dataworth.model.notice import THRESHOLD, Notice, free_step
from dataworth.model.price_list import OrderItem
from dataworth.model.value import Shown

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes

    from dataworth.report.text.summary import Summary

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
        likely_size: The median total that buying in stages ends with, in success or not.
        likely_cost: The median of what it spends.
        likely_orders: The median number of its orders.
        success_chance: That the stages end with the goal reached.
        success_cost: The median of all that they spend in that case; None if it never occurs.
        give_up_chance: That they end short of the goal.
        give_up_cost: The same median for that case. These seven are None unless the plan is in stages.
        proof: The test that would prove the goal met; None where that can't be worked out.
        proof_cost: What its labels cost; None unless they have a price, `per_test_label`.
        proof_reserve: The part of the budget that is kept for them, and not spent on orders.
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
    success_chance: float | None = None
    success_cost: float | None = None
    give_up_chance: float | None = None
    give_up_cost: float | None = None
    proof_cost: float | None = None
    proof_reserve: float = 0.0


@dataclass(frozen=True, kw_only=True)
class FreeGain:
    """A saving that needs no new data.

    Attributes:
        code: That of the warning which reports it.
        action: What to do.
        saving: Over all predictions. It is no part of the order's saving.
        assumed: Whether the curve, and so the plan, already takes it as done.
    """

    code: str
    action: str
    saving: float
    assumed: bool


class Batch(NamedTuple):
    """The rows to label next.

    Attributes:
        rows: Their positions in the pool as it was given.
        is_random: Whether each counts as drawn at random. Some rows of a chosen batch may be, as a check.
    """

    rows: Ints
    is_random: NDArray[np.bool_]


@dataclass(frozen=True, kw_only=True)
class Choosing:
    """Choosing rows from a pool, beside drawing them from it at random.

    Attributes:
        selector: The name of the rule that picks this order's rows.
        pool_size: How many rows, or groups, the pool has left before this order.
        order_equivalent: How many random rows would teach the model as much as this order.
        error_after_order: The loss expected after this order.
        random_error_after_order: The same for an equally large order of random rows.
        random_best_size: The best size with random rows. With a goal, the size that reaches it, if any does.
        saving: How much lower the total cost is than with random rows, each at its best size, after the
            fees of choosing in several batches. None with a goal.
    """

    selector: str
    pool_size: int
    order_equivalent: int
    error_after_order: float
    random_error_after_order: float
    random_best_size: int | None
    saving: float | None


@dataclass(frozen=True, kw_only=True, repr=False)
class Plan(Shown):
    """What to order now, and why. The fields from `forecast` on are None if the schedule does not forecast.

    Attributes:
        buy: The order to place now: a step towards `best_size`, the whole way, or a probe beyond it.
        order_cost: What that order costs, with its fee.
        schedule: The name of the rule that chose it.
        warnings: What to know before acting.
        order_saving: The expected saving of placing this order and then stopping, net of its cost. It is 0
            on "stop", and otherwise None where there is no forecast or errors have no price.
        order_saving_interval: The range that holds this order's true saving with a chance of 90%.
        order_loss_chance: The chance that this order costs more than it saves.
        order_break_even_price: The price per example, besides the fee, at which `order_saving` is 0; negative
            if the order is not worth its fee. None on "stop".
        tied_orders: The smallest and the largest order that would do as well as `buy`, where one of them
            differs much from it.
        best_size: The training size of lowest expected total cost, if one order is placed.
        near_best: The ends of the unbroken run of sizes, around it, that cost within 1% of it.
        expected_error: The loss expected at `best_size`.
        total_cost: Every example owned or bought, one final fit, the errors, and the fee if buying.
        saving: Of buying up to `best_size`, against buying nothing.
        saving_interval: The range that holds the true saving with a chance of 90%.
        loss_chance: The chance that buying up to `best_size` costs more than it saves.
        break_even_price: The price per example above which no order pays.
        current_error: The loss expected at `owned`.
        cost_items: `total_cost`, itemised.
        current_cost_items: The same for buying nothing.
        goal: The prospects of a `goal_error`. With one, `best_size` is where a single order for it would go,
            and errors count in the costs, and `saving` exists, only if errors have a price.
        choosing: What choosing the rows gains, where they come from a pool.
        batch: The rows to label, where the plan was made from `forecast_pool`.
    """

    buy: int
    order_cost: float
    schedule: str
    warnings: tuple[Notice, ...]
    curve: Curve | None
    costs: Costs
    limits: Limits

    order_saving: float | None = None
    order_saving_interval: tuple[float, float] | None = None
    order_loss_chance: float | None = None
    order_break_even_price: float | None = None
    tied_orders: tuple[int, int] | None = None

    forecast: Forecast | None = None
    best_size: int | None = None
    near_best: tuple[int, int] | None = None
    expected_error: float | None = None
    total_cost: float | None = None
    saving: float | None = None
    saving_interval: tuple[float, float] | None = None
    loss_chance: float | None = None
    break_even_price: float | None = None
    current_error: float | None = None
    cost_items: CostItems | None = None
    current_cost_items: CostItems | None = None
    goal: GoalOutlook | None = None
    choosing: Choosing | None = None
    batch: Batch | None = field(default=None, compare=False)

    @property
    def verdict(self) -> Literal["buy", "stop"]:
        return "buy" if self.buy else "stop"

    @property
    def is_probe(self) -> bool:
        """Whether the order is placed for what it will reveal, and is not expected to pay for itself."""
        return (
            bool(self.buy) and self.goal is None and self.order_saving is not None and self.order_saving <= 0
        )

    @property
    def order_payback_years(self) -> float | None:
        """When this order should have paid for itself. None without a lifetime, or if it takes longer."""
        if not self.buy or self.forecast is None or self.order_saving is None:
            return None
        now, then = self.forecast.error([max(self.owned, 1), self.owned + self.buy])
        gain = float(now - then) * self.costs.stake
        return payback_years(self.costs, gain - self.order_saving, gain)

    @property
    def payback_years(self) -> float | None:
        """The same for buying up to `best_size`."""
        if self.cost_items is None or self.current_cost_items is None or self.saving is None:
            return None
        gain = self.current_cost_items.errors - self.cost_items.errors
        return payback_years(self.costs, gain - self.saving, gain)

    @property
    def free_gains(self) -> tuple[FreeGain, ...]:
        """What can be saved without buying anything, the largest first. Empty unless errors have a price."""
        gains = [
            FreeGain(
                code=notice.code,
                action=step[0],
                saving=step[1] * self.costs.stake,
                assumed=notice.code == THRESHOLD,
            )
            for notice in self.warnings
            if self.costs.prices_errors and (step := free_step(notice, self.current_error))
        ]
        return tuple(sorted((each for each in gains if each.saving > 0), key=lambda each: -each.saving))

    @property
    def order_items(self) -> tuple[OrderItem, ...]:
        """What to put in the order: the packs, or the count at each price."""
        return self.costs.order_items(self.buy)

    @property
    def pool_rows(self) -> Ints | None:
        """The positions in the pool of the rows to label."""
        return None if self.batch is None else self.batch.rows

    @property
    def owned(self) -> int:
        return self.limits.owned

    @property
    def extrapolation(self) -> float | None:
        """`best_size` as a multiple of the largest size measured."""
        return self.best_size / int(self.curve.n.max()) if self.best_size and self.curve else None

    @property
    def confident(self) -> bool:
        """False where the evidence can't carry the verdict; `warnings` then says what to do."""
        return not any(warning.serious for warning in self.warnings)

    def to_dict(self) -> dict[str, Any]:
        """The plan in JSON's types, as `--json` prints it."""
        return {name: _plain(getattr(self, name)) for name in _EXPORTED} | {
            "family": self.forecast.family if self.forecast else None,
            "metric": self.curve.metric if self.curve else None,
            "unit": self.curve.unit if self.curve else None,
            "currency": self.costs.currency,
            "title": self.costs.title,
        }

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the total cost of each size, and the order, on `ax` or on new axes."""
        from dataworth.report.plots.plans import plot_plan

        return plot_plan(self, ax)

    def to_frame(self) -> "pl.DataFrame":
        """A polars table of one row. Every plan's has the same columns, so they can be stacked."""
        from dataworth.report.frames import plans_frame

        return plans_frame([self])

    def report(self, path: str | PathLike[str], *, title: str | None = None) -> None:
        """Write the plan for a budget holder, as one .html file that opens with no network.

        `title` replaces that of the costs.
        """
        from dataworth.report.page.pages import write_plan_page

        write_plan_page(self, path, title=title)

    def _summary(self) -> "Summary":
        from dataworth.report.text.plan import plan_summary

        return plan_summary(self)

    def __repr__(self) -> str:
        fields: dict[str, Any] = {"verdict": self.verdict, "buy": self.buy}
        fields |= {"order_saving": self.order_saving and round(self.order_saving, 2)}
        fields |= {"owned": self.owned, "best_size": self.best_size}
        fields |= {"saving": self.saving and round(self.saving, 2), "confident": self.confident}
        fields |= {"warnings": [each.code for each in self.warnings] or None}
        return f"Plan({', '.join(f'{name}={each!r}' for name, each in fields.items() if each is not None)})"


_EXPORTED = (
    "verdict",
    "buy",
    "order_cost",
    "order_saving",
    "order_saving_interval",
    "order_loss_chance",
    "order_break_even_price",
    "order_payback_years",
    "order_items",
    "is_probe",
    "tied_orders",
    "owned",
    "best_size",
    "near_best",
    "current_error",
    "expected_error",
    "total_cost",
    "saving",
    "saving_interval",
    "loss_chance",
    "break_even_price",
    "payback_years",
    "free_gains",
    "extrapolation",
    "cost_items",
    "current_cost_items",
    "goal",
    "choosing",
    "confident",
    "warnings",
    "schedule",
)


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return [_plain(each) for each in value]
    return asdict(value) if hasattr(value, "__dataclass_fields__") else value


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

    def report(self, path: str | PathLike[str], *, title: str | None = None) -> None:
        """Write the comparison and the leading plan, as one .html file that opens with no network."""
        from dataworth.report.page.pages import write_comparison_page

        write_comparison_page(self, path, title=title)

    def __str__(self) -> str:
        from dataworth.report.text.learners import learners_text

        return learners_text(self)
