"""What a campaign's ledger records."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

from dataworth.model import services
from dataworth.model.costs import Costs
from dataworth.model.curve import Curve
from dataworth.model.notice import Notice
from dataworth.model.schedule import Goal


@dataclass(frozen=True, kw_only=True)
class Record:
    at: datetime = field(default_factory=lambda: datetime.now(UTC))


@dataclass(frozen=True, kw_only=True)
class Terms(Record):
    """The prices, limits and schedule from the time `at` on.

    `budget` and `rounds` span the campaign. `schedule_is_named` is false for a schedule that its name does
    not make, such as an object that no plugin offers.
    """

    costs: Costs
    schedule: str
    schedule_is_named: bool = field(default=True, repr=False)
    budget: float | None = None
    available: int | None = None
    sizes: tuple[int, ...] | None = None
    rounds: int | None = None
    goal: Goal | None = None


@dataclass(frozen=True, kw_only=True)
class RecordedPlan(Record):
    """A plan as it was given.

    Attributes:
        fields: Its `to_dict()`.
        text: It in words, without the warnings.
    """

    fields: dict[str, Any]
    text: str

    @property
    def warnings(self) -> tuple[Notice, ...]:
        return tuple(Notice(**each) for each in self.fields["warnings"])


class Expectation(NamedTuple):
    """The loss forecast at a training size, with its 90% interval."""

    size: int
    expected: float
    low: float
    high: float


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """What was measured once an order had come, beside what was forecast when it was placed.

    Attributes:
        size: The largest training size that was measured. Cross-validation holds some examples out.
        measured: The mean loss there.
        expected: The loss that had been forecast there; None if there was no forecast yet.
        interval: The 90% interval of that forecast.
    """

    size: int
    measured: float
    expected: float | None
    interval: tuple[float, float] | None


@dataclass(frozen=True, kw_only=True)
class Order(Record):
    """An order, and how it stands.

    Attributes:
        number: From 1, in the order of placing.
        size: How many examples to buy.
        cost: What they cost, with the `fee`, at the prices of that day.
        owned: Examples in hand when it was placed.
        outlook: The forecast of that day, over the sizes that it brings within reach.
        plan: The plan behind it.
        delivered: Examples that have come.
        spent: Money paid.
        is_open: Whether the campaign is waiting for it.
        outcome: None until a delivery has been measured.
        is_new: True only from the `ask` that made it. Any other may have been placed already.
    """

    number: int
    size: int
    cost: float
    fee: float
    owned: int
    outlook: tuple[Expectation, ...] = field(default=(), repr=False)
    plan: RecordedPlan | None = field(default=None, repr=False)
    delivered: int = 0
    spent: float = 0.0
    is_open: bool = True
    outcome: Outcome | None = None
    is_new: bool = field(default=False, compare=False)

    @property
    def outstanding(self) -> int:
        """Examples that have not come."""
        return max(self.size - self.delivered, 0)

    def __str__(self) -> str:
        return str(services.call("placed_order_text", self))


@dataclass(frozen=True, kw_only=True)
class Delivery(Record):
    """Examples that came.

    Attributes:
        number: From 1; 0 for those that the campaign began with, and None where nothing was counted.
        order: The number of the order that it is for, if any.
        examples: How many were counted.
        paid: The money that was counted.
        warnings: How it differs from its order, or from the earlier data.
        rows: The rows as a Parquet file, if the campaign keeps rows.
    """

    number: int | None
    order: int | None
    examples: int
    paid: float
    warnings: tuple[Notice, ...] = ()
    rows: bytes | None = field(default=None, repr=False)

    def __str__(self) -> str:
        return str(services.call("delivery_text", self))


@dataclass(frozen=True, kw_only=True)
class Measurement(Record):
    """Errors measured with `owned` examples in hand, by the campaign itself or `elsewhere`."""

    curve: Curve
    owned: int
    elsewhere: bool


@dataclass(frozen=True, kw_only=True)
class Withdrawal(Record):
    """A delivery that was added by mistake, and taken back with its `examples` and what was `paid`."""

    delivery: int
    examples: int
    paid: float
