"""A plan and its parts, and a comparison of the plans of several learners."""

from dataclasses import asdict, dataclass, field
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from dataworth.model.checks import Bools, Ints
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
    """A statistical test that proves that a model's loss is below a goal.

    Attributes:
        labels: The number of new labelled examples in the test set. Score the model on them only once.
        pass_mark: The highest loss on the test set that proves the goal.
        most_errors: The pass mark as a number of wrong predictions. None if the loss is not an error rate.
        true_error: The true loss that the model is assumed to have. A worse model needs more labels.
        power: The chance that a model with that true loss passes the test.
        exact: True for the exact binomial test, and False for an approximation.
    """

    labels: int
    pass_mark: float
    most_errors: int | None
    true_error: float
    power: float
    exact: bool


@dataclass(frozen=True, kw_only=True)
class GoalOutlook:
    """The chance of reaching a goal, and what it would cost.

    The fields from `likely_size` to `give_up_cost` describe buying in stages, with a new measurement after
    each order. They are None if the plan does not buy in stages.

    Attributes:
        error: The loss to reach.
        confidence: The chance of reaching it that you asked for.
        status: "met" if the examples you own reach the goal with that confidence, and "reachable" if an
            order within your limits does. Otherwise it is "doubtful", or "out-of-reach" if the best chance
            is below 25%.
        chance: The best chance of reaching the goal with one order, within the budget and the other limits.
        chance_now: The chance that the goal is already met.
        chance_after_order: The chance that the goal is met after this order is delivered.
        size_needed: The training size that reaches the goal with the confidence, regardless of your limits.
            None if no size does.
        cost_needed: The cost of one order up to `size_needed`, or None if there is no such size.
        likely_size: The median training size at which the stages end, whether or not they reach the goal.
        likely_cost: The median amount that the stages spend.
        likely_orders: The median number of orders in the stages.
        success_chance: The chance that the stages reach the goal.
        success_cost: The median amount that they spend if they reach it. None if they never do.
        give_up_chance: The chance that the stages stop without reaching the goal.
        give_up_cost: The median amount that they spend in that case. None if it never happens.
        proof: The test that would prove that the goal is met, or None if no test can be designed.
        proof_cost: The cost of the labels for that test. None unless the costs have a `per_test_label`.
        proof_reserve: The part of the budget that is kept for those labels, and is not spent on orders.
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
        code: The code of the warning that reports it, which is "threshold" or "better-learner".
        action: What to do, in words.
        saving: The expected saving over all predictions. It is not included in the saving of the order.
        assumed: Whether the curve, and therefore the plan, assumes that you take the action.
    """

    code: str
    action: str
    saving: float
    assumed: bool


class Batch(NamedTuple):
    """The rows of a pool to label next.

    Attributes:
        rows: The positions of the rows in the pool, as you gave it.
        is_random: For each row, whether it counts as drawn at random. A batch of chosen rows can include
            some random ones, as a check.
    """

    rows: Ints
    is_random: Bools


@dataclass(frozen=True, kw_only=True)
class Choosing:
    """What choosing rows from a pool gains, compared with drawing them at random.

    Attributes:
        selector: The name of the selector that chooses the rows of this order.
        pool_size: The number of rows, or groups, that are left in the pool before this order.
        order_equivalent: The number of random rows that would improve the model as much as this order.
        error_after_order: The expected loss after this order.
        random_error_after_order: The expected loss after an order of equally many random rows.
        random_best_size: The best size with random rows. With a goal, it is the size at which random rows
            reach the goal, or None if they do not.
        saving: How much lower the total cost is with chosen rows than with random rows, each at its best
            size. It allows for the fees of choosing in several batches. None with a goal.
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
    """The advice: what to order now, and what it should save.

    `dataworth.plan` returns one, and `print` shows it in words. The fields that begin with `order_` describe
    placing this order and then stopping. The fields from `best_size` to `cost_items` describe buying up to
    the best size in one order. If the schedule makes no forecast, the fields from `forecast` on are None.

    In a plan for a goal, `best_size` is the size that a single order for the goal would reach. Its costs
    include errors, and it has a `saving`, only if errors have a price.

    Attributes:
        buy: The number of examples to order now. This can be a step towards `best_size`, the whole way, or
            a probe beyond it.
        order_cost: The cost of that order, including its fee.
        schedule: The name of the schedule that chose the order.
        warnings: What you should know before you act on the plan.
        curve: The learning curve that the plan is based on, or None if nothing was measured.
        costs: The prices.
        limits: The number of examples you own, the budget and the other limits.
        order_saving: The expected saving of this order, after paying for it. It is 0 if the verdict is
            "stop". Otherwise it is None if there is no forecast, or if errors have no price.
        order_saving_interval: The 90% interval of that saving.
        order_loss_chance: The chance that this order costs more than it saves.
        order_break_even_price: The price per example, not counting the fee, at which `order_saving` is 0.
            It is negative if the order is not worth its fee, and None if the verdict is "stop".
        tied_orders: The smallest and the largest order that should do as well as `buy`. None unless one of
            them differs from `buy` by a factor of 1.5 or more.
        forecast: The forecast that the plan is based on.
        best_size: The training size with the lowest expected total cost, if one order is placed.
        near_best: The first and the last size of the range around `best_size` in which the total cost is
            within 1% of the lowest.
        expected_error: The expected loss at `best_size`.
        total_cost: The expected total cost at `best_size`. It includes the examples you own, the new
            examples, the order fee, one final fit and the errors.
        saving: The expected saving of buying up to `best_size`, compared with buying nothing.
        saving_interval: The 90% interval of that saving.
        loss_chance: The chance that buying up to `best_size` costs more than it saves.
        break_even_price: The price per example above which no order of any size pays.
        cost_items: The parts of `total_cost`.
        current_error: The expected loss with the examples you own.
        current_cost_items: The parts of the total cost if you buy nothing.
        goal: The chance and the cost of reaching the `goal_error`, or None if there is no goal.
        choosing: What choosing the rows gains, or None if they do not come from a pool.
        batch: The rows to label, if the plan was made from `forecast_pool`.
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
        """The advice in one word, which is "stop" if `buy` is 0, and "buy" otherwise."""
        return "buy" if self.buy else "stop"

    @property
    def is_probe(self) -> bool:
        """Whether the order only tests if more data would pay, and is not expected to save money itself."""
        return (
            bool(self.buy) and self.goal is None and self.order_saving is not None and self.order_saving <= 0
        )

    @property
    def order_payback_years(self) -> float | None:
        """The number of years until this order should have paid for itself.

        None if the costs have no `lifetime_years`, or if the order does not pay for itself in that time.
        """
        if not self.buy or self.forecast is None or self.order_saving is None:
            return None
        now, then = self.forecast.error([max(self.owned, 1), self.owned + self.buy])
        gain = float(now - then) * self.costs.stake
        return payback_years(self.costs, gain - self.order_saving, gain)

    @property
    def payback_years(self) -> float | None:
        """The payback time, like `order_payback_years`, of buying up to `best_size`."""
        if self.cost_items is None or self.current_cost_items is None or self.saving is None:
            return None
        gain = self.current_cost_items.errors - self.cost_items.errors
        return payback_years(self.costs, gain - self.saving, gain)

    @property
    def free_gains(self) -> tuple[FreeGain, ...]:
        """The savings that need no new data, largest first. It is empty unless errors have a price."""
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
        """The items of the order, which are the packs or the number of examples at each price."""
        return self.costs.order_items(self.buy)

    @property
    def pool_rows(self) -> Ints | None:
        """The positions in the pool of the rows to label, or None if there is no `batch`."""
        return None if self.batch is None else self.batch.rows

    @property
    def owned(self) -> int:
        """The number of examples you own before this order."""
        return self.limits.owned

    @property
    def extrapolation(self) -> float | None:
        """The ratio of `best_size` to the largest training size that was measured."""
        return self.best_size / int(self.curve.n.max()) if self.best_size and self.curve else None

    @property
    def confident(self) -> bool:
        """Whether the plan has no serious warning. If it is False, `warnings` says what to do."""
        return not any(warning.serious for warning in self.warnings)

    def to_dict(self) -> dict[str, Any]:
        """Return the plan as a dict that can be written as JSON. This is what `--json` prints."""
        return {name: _plain(getattr(self, name)) for name in _EXPORTED} | {
            "family": self.forecast.family if self.forecast else None,
            "metric": self.curve.metric if self.curve else None,
            "unit": self.curve.unit if self.curve else None,
            "currency": self.costs.currency,
            "title": self.costs.title,
        }

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Plot the expected total cost at each training size, and mark the order.

        A plan for a goal shows its forecast instead, and a plan without a forecast shows its curve.

        Args:
            ax: The matplotlib axes to draw on. By default, a new figure is made.

        Returns:
            The axes.
        """
        from dataworth.report.plots.plans import plot_plan

        return plot_plan(self, ax)

    def to_frame(self) -> "pl.DataFrame":
        """Return the plan as a polars DataFrame with one row.

        Every plan has the same columns, so you can concatenate the frames of several plans.
        """
        from dataworth.report.frames import plans_frame

        return plans_frame([self])

    def report(self, path: str | PathLike[str], *, title: str | None = None) -> None:
        """Write the plan as one HTML page that opens without a network connection.

        Args:
            path: The file to write. Its name must end in .html.
            title: A heading for the page. By default, the title of the costs is used.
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
    """A training size at which one learner becomes better than another.

    Attributes:
        n: The approximate training size at which their curves cross.
        below: The learner that is better below that size.
        above: The learner that is better above that size.
        measured: True if the crossing was measured, and False if it is only forecast.
    """

    n: int
    below: str
    above: str
    measured: bool


@dataclass(frozen=True, kw_only=True)
class LearnerComparison:
    """The plans of several learners, ranked by the total cost of each at its own best size.

    `compare_learners` returns one, and `print` shows it in words.

    Attributes:
        plans: The plan of each learner, by name, with the cheapest first.
        cheapest: The name of the cheapest learner. None if no plan has a total cost, or if no learner is
            likely to reach the goal.
        rivals: The names of the other learners that may be just as cheap.
        crossings: The sizes at which the learning curves cross, in ascending order.
    """

    plans: dict[str, Plan]
    cheapest: str | None
    rivals: tuple[str, ...]
    crossings: tuple[Crossing, ...]

    @property
    def too_close_to_call(self) -> bool:
        """Whether another learner may be as cheap as `cheapest`."""
        return bool(self.rivals)

    def to_dict(self) -> dict[str, Any]:
        """Return the comparison as a dict that can be written as JSON.

        It has the fields of the first plan, followed by those of the comparison. This is what `--json`
        prints.
        """
        plans = {name: plan.to_dict() for name, plan in self.plans.items()}
        return next(iter(plans.values())) | {
            "cheapest": self.cheapest,
            "too_close_to_call": self.too_close_to_call,
            "rivals": list(self.rivals),
            "crossings": [asdict(crossing) for crossing in self.crossings],
            "plans": plans,
        }

    def report(self, path: str | PathLike[str], *, title: str | None = None) -> None:
        """Write the comparison and its first plan as one HTML page that opens without a network.

        Args:
            path: The file to write. Its name must end in .html.
            title: A heading for the page. By default, the title of the costs is used.
        """
        from dataworth.report.page.pages import write_comparison_page

        write_comparison_page(self, path, title=title)

    def __str__(self) -> str:
        from dataworth.report.text.learners import learners_text

        return learners_text(self)
