"""How a campaign stands, and how it got there."""

from dataclasses import dataclass, field, fields, is_dataclass
from datetime import datetime
from typing import Any, Literal

from dataworth.model import services
from dataworth.model.campaign_records import Delivery, Measurement, Order, RecordedPlan, Terms, Withdrawal
from dataworth.model.costs import Costs
from dataworth.model.curve import Curve

_TOO_LONG_TO_PRINT = ("rows", "outlook")


@dataclass(frozen=True, kw_only=True)
class CampaignStatus:
    """What `Campaign.status` gives.

    Attributes:
        stage: "waiting" for an open order; "unmeasured" since the last delivery; "stopped" by the last
            plan; or "ready" to be asked.
        owned: Examples in hand.
        bought: Those of them that came during the campaign.
        spent: Money paid.
        committed: Money still due for the open order.
        budget_left: The budget, less both.
        orders: How many were placed.
        terms: Today's prices, limits and schedule.
        curve: The latest measurements.
        plan: The latest plan.
    """

    stage: Literal["waiting", "unmeasured", "stopped", "ready"]
    owned: int
    bought: int
    spent: float
    committed: float
    budget_left: float | None
    orders: int
    open_order: Order | None
    terms: Terms = field(repr=False)
    curve: Curve | None = field(repr=False)
    plan: RecordedPlan | None = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        """In JSON's types, as `--json` prints it."""
        return dict(plain(self))

    def __str__(self) -> str:
        return str(services.call("status_text", self))


@dataclass(frozen=True, kw_only=True)
class CampaignHistory:
    """What `Campaign.history` gives: every record that stands, oldest first."""

    orders: tuple[Order, ...]
    deliveries: tuple[Delivery, ...]
    measurements: tuple[Measurement, ...]
    plans: tuple[RecordedPlan, ...]
    terms: tuple[Terms, ...]
    withdrawals: tuple[Withdrawal, ...]

    def to_dict(self) -> dict[str, Any]:
        """In JSON's types, as `--json` prints it. A curve has the mean loss at each size."""
        return dict(plain(self))

    def __str__(self) -> str:
        return str(services.call("history_text", self))


def plain(value: Any) -> Any:
    """A record, or several, in JSON's types."""
    if isinstance(value, tuple):
        return [plain(each) for each in value]
    if isinstance(value, datetime):
        return value.isoformat(timespec="seconds")
    if isinstance(value, Costs):
        return value.to_dict()
    if isinstance(value, RecordedPlan):
        return {"at": plain(value.at)} | value.fields
    if isinstance(value, Curve):
        return {"metric": value.metric, "n": value.sizes.tolist(), "error": value.mean_error.tolist()}
    if is_dataclass(value):
        names = (each.name for each in fields(value) if each.name not in _TOO_LONG_TO_PRINT)
        return {name: plain(getattr(value, name)) for name in names}
    return value
