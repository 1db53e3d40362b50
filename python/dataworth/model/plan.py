"""The answer."""

from dataclasses import asdict, dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal

from dataworth.model import services
from dataworth.model.costs import CostItems, Costs
from dataworth.model.curve import Curve
from dataworth.model.forecast import Forecast
from dataworth.model.goal_outlook import GoalOutlook
from dataworth.model.limits import Limits
from dataworth.model.notice import Notice
from dataworth.model.price_list import OrderItem
from dataworth.model.shown import Shown

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes


@dataclass(frozen=True, kw_only=True, repr=False)
class Plan(Shown):
    """What to order now, and why. The fields from `forecast` on are None if the schedule does not forecast.

    Attributes:
        buy: The order to place now: a step towards `best_size`, the whole way, or a probe beyond it.
        order_cost: What that order costs, with its fee.
        schedule: The name of the rule that chose it.
        warnings: What to know before acting.
        best_size: The training size of lowest expected total cost, if one order is placed.
        near_best: The ends of the unbroken run of sizes, around it, that cost within 1% of it.
        expected_error: The loss expected at `best_size`.
        total_cost: Every example owned or bought, one final fit, the errors, and the fee if buying.
        saving: Against buying nothing.
        saving_interval: The range that holds the true saving with a chance of 90%.
        loss_chance: The chance that buying up to `best_size` costs more than it saves.
        break_even_price: The price per example above which no order pays.
        current_error: The loss expected at `owned`.
        cost_items: `total_cost`, itemised.
        current_cost_items: The same for buying nothing.
        goal: The prospects of a `goal_error`. With one, `best_size` is where a single order for it would go,
            and errors count in the costs, and `saving` exists, only if errors have a price.
    """

    _summary_job = "plan_summary"

    buy: int
    order_cost: float
    schedule: str
    warnings: tuple[Notice, ...]
    curve: Curve | None
    costs: Costs
    limits: Limits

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

    @property
    def verdict(self) -> Literal["buy", "stop"]:
        return "buy" if self.buy else "stop"

    @property
    def order_items(self) -> tuple[OrderItem, ...]:
        """What to put in the order: the packs, or the count at each price."""
        return self.costs.order_items(self.buy)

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
        }

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the total cost of each size, and the order, on `ax` or on new axes."""
        axes: Axes = services.call("plot_plan", self, ax)
        return axes

    def to_frame(self) -> "pl.DataFrame":
        """A polars table of one row. Every plan's has the same columns, so they can be stacked."""
        frame: pl.DataFrame = services.call("plan_frame", self)
        return frame

    def report(self, path: str | PathLike[str]) -> None:
        """Write the plan for a budget holder, as one .html file that opens with no network."""
        services.call("plan_page", self, path)

    def __repr__(self) -> str:
        fields = {name: getattr(self, name) for name in ("verdict", "buy", "owned", "best_size")}
        fields |= {"saving": self.saving and round(self.saving, 2), "confident": self.confident}
        fields |= {"warnings": [each.code for each in self.warnings] or None}
        return f"Plan({', '.join(f'{name}={each!r}' for name, each in fields.items() if each is not None)})"


_EXPORTED = (
    "verdict",
    "buy",
    "order_cost",
    "order_items",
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
    "extrapolation",
    "cost_items",
    "current_cost_items",
    "goal",
    "confident",
    "warnings",
    "schedule",
)


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return [_plain(each) for each in value]
    return asdict(value) if hasattr(value, "__dataclass_fields__") else value
