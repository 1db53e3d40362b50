"""The records in a campaign's ledger, and the summaries that a campaign returns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from dataworth.model.checks import Ints
from dataworth.model.costs import Costs
from dataworth.model.curve import Curve
from dataworth.model.notice import Notice
from dataworth.model.protocols import Goal
from dataworth.pools.evidence import PoolEvidence

# In place of a position in the pool, for a row that did not come from it.
OUTSIDE = -1
EXAMPLES = "examples"
_TOO_LONG_TO_PRINT = ("rows", "outlook", "evidence", "features", "written", "excluded", "zero_padded")


def no_rows() -> Ints:
    return np.empty(0, np.int64)


@dataclass(frozen=True, kw_only=True)
class Record:
    at: datetime = field(default_factory=lambda: datetime.now(UTC))


@dataclass(frozen=True, kw_only=True)
class Charged(Record):
    """A record that involves money. `currency` is empty if the prices name none."""

    currency: str = field(default="", repr=False, compare=False)


@dataclass(frozen=True, kw_only=True)
class Terms(Record):
    """A campaign's prices, limits, schedule and supplier, from a given time on.

    Attributes:
        at: When these terms were set.
        costs: The prices.
        schedule: The name of the schedule.
        schedule_is_named: Whether the schedule can be rebuilt from its name. It is False for an object that
            no plugin provides.
        budget: The most to spend over the whole campaign, or None.
        available: The largest number of examples that you could own, or None.
        sizes: The only totals that are allowed, or None.
        rounds: The largest number of orders over the whole campaign, or None.
        goal: The loss to reach, or None.
        supplier: The name of the supplier that gets the next orders, or None.
        trusted: The named suppliers whose labels may be used for testing.
    """

    costs: Costs
    schedule: str
    schedule_is_named: bool = field(default=True, repr=False)
    budget: float | None = None
    available: int | None = None
    sizes: tuple[int, ...] | None = None
    rounds: int | None = None
    goal: Goal | None = None
    supplier: str | None = None
    trusted: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class RecordedPlan(Record):
    """A plan as a campaign recorded it.

    Attributes:
        at: When the plan was made.
        fields: The result of `Plan.to_dict`.
        text: The advice in words, without the warnings.
    """

    fields: dict[str, Any]
    text: str

    @property
    def warnings(self) -> tuple[Notice, ...]:
        """The plan's warnings."""
        return tuple(Notice(**each) for each in self.fields["warnings"])


class Expectation(NamedTuple):
    """The loss forecast at a training size, with its 90% interval."""

    size: int
    expected: float
    low: float
    high: float


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """The loss that was measured after an order's delivery, and the loss that had been forecast.

    Attributes:
        size: The largest training size that was measured. With cross-validation, it is less than the number
            of examples owned.
        measured: The mean loss at that size.
        expected: The loss that had been forecast at that size, or None if there was no forecast.
        interval: The 90% interval of that forecast, or None.
    """

    size: int
    measured: float
    expected: float | None
    interval: tuple[float, float] | None


@dataclass(frozen=True, kw_only=True)
class Order(Charged):
    """An order in a campaign, and its current state.

    Attributes:
        at: When the order was placed.
        number: The number of the order, counting from 1.
        size: The number of examples to buy.
        cost: What they cost at the prices of that time, including the fee.
        fee: The order fee.
        owned: The number of examples that you owned when the order was placed.
        outlook: The forecast at that time. Each entry has a `size`, the `expected` loss, and the `low` and
            `high` ends of its 90% interval.
        plan: The plan that led to the order.
        delivered: The number of examples that have arrived.
        spent: The money paid so far.
        is_open: Whether the campaign is still waiting for the order.
        outcome: The measured and the forecast loss. It is None until a delivery has been measured.
        is_new: True only in the result of the `ask` call that created the order. Otherwise the order may
            have been placed already.
        warnings: Set only by `close_order`, if it did not count a charge.
        pool_rows: The positions in the pool of the rows to label, or None without a pool.
        random_rows: The `pool_rows` that were drawn at random. The others were chosen.
        waiting_rows: The `pool_rows` that have been neither labelled nor skipped.
        selector: The name of the selector that picked the rows.
        skipped: The number of rows that were returned without a label.
        supplier: The name of the supplier, or None.
        unit: What is counted, such as "examples" or "tokens".
        currency: The currency of the prices, or an empty string.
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
    warnings: tuple[Notice, ...] = field(default=(), compare=False)
    pool_rows: Ints | None = field(default=None, repr=False, compare=False)
    random_rows: Ints = field(default_factory=no_rows, repr=False, compare=False)
    waiting_rows: Ints = field(default_factory=no_rows, repr=False, compare=False)
    selector: str | None = None
    skipped: int = 0
    supplier: str | None = None
    unit: str = field(default=EXAMPLES, compare=False)

    @property
    def outstanding(self) -> int:
        """The number of examples that have neither arrived nor been skipped."""
        if self.pool_rows is not None:
            # A group counts as delivered when its first row arrives.
            return min(max(self.size - self.delivered, 1), self.waiting_rows.size)
        return max(self.size - self.delivered, 0)

    def __str__(self) -> str:
        from dataworth.report.text.campaign import placed_order_text

        return placed_order_text(self)


@dataclass(frozen=True, kw_only=True)
class Delivery(Charged):
    """The examples that were added to a campaign in one step.

    Attributes:
        at: When the delivery was added.
        number: The number of the delivery, counting from 1. It is 0 for the examples that the campaign
            started with, and None if nothing was counted.
        order: The number of its order, or None.
        examples: The number of examples that were counted.
        paid: The money that was counted.
        warnings: Any differences from its order or from the earlier data.
        rows: The rows as the bytes of a Parquet file, or None if the campaign does not hold rows.
        pool_rows: For each row, its position in the pool, or -1. It is empty if no row is from the pool.
        skipped_rows: The positions in the pool of ordered rows that were returned without a label.
        chosen: For each row, the round in which it was chosen, or 0 if it was drawn at random. It is empty
            if no row was chosen.
        zero_padded: For each column of integers, the cells that the file wrote with leading zeros.
        supplier: The name of the supplier that labelled the rows, or None.
        unit: What `examples` counts, such as "examples" or "tokens".
        currency: The currency of the prices, or an empty string.
    """

    number: int | None
    order: int | None
    examples: int
    paid: float
    warnings: tuple[Notice, ...] = ()
    rows: bytes | None = field(default=None, repr=False)
    pool_rows: Ints = field(default_factory=no_rows, repr=False, compare=False)
    skipped_rows: Ints = field(default_factory=no_rows, repr=False, compare=False)
    chosen: Ints = field(default_factory=no_rows, repr=False, compare=False)
    zero_padded: Mapping[str, Sequence[str]] = field(default_factory=dict, repr=False, compare=False)
    supplier: str | None = None
    unit: str = field(default=EXAMPLES, compare=False)

    @cached_property
    def row_count(self) -> int:
        """The number of rows. If you buy groups, it is larger than `examples`."""
        from dataworth.campaign.rows.store import count_rows

        return 0 if self.rows is None else count_rows(self.rows)

    def __str__(self) -> str:
        from dataworth.report.text.campaign import delivery_text

        return delivery_text(self)


@dataclass(frozen=True, kw_only=True)
class Measurement(Record):
    """A learning curve that a campaign recorded.

    Attributes:
        at: When the curve was recorded.
        curve: The measured losses.
        owned: The number of examples that you owned at that time.
        elsewhere: Whether you supplied the curve. If False, the campaign measured it.
        evidence: With a pool, the estimates that the forecast needs in addition to the curve.
    """

    curve: Curve
    owned: int
    elsewhere: bool
    evidence: PoolEvidence | None = field(default=None, repr=False)


@dataclass(frozen=True, kw_only=True)
class Withdrawal(Charged):
    """The record of a delivery that was taken back.

    Attributes:
        at: When the delivery was taken back.
        delivery: The number of the delivery.
        examples: The number of examples that no longer count.
        paid: The money that no longer counts.
        unit: What `examples` counts.
        currency: The currency of the prices, or an empty string.
    """

    delivery: int
    examples: int
    paid: float
    unit: str = field(default=EXAMPLES, compare=False)


@dataclass(frozen=True, kw_only=True)
class Setup(Record):
    """The first entry: how the campaign measures and forecasts.

    Attributes:
        learner: Its name, or a description of an object.
        learner_is_named: Whether the learner can be rebuilt from `learner`.
        measuring: Options of `measure`.
        forecasting: Options of `forecast`.
        reading: Options of `read_table`, for deliveries that come as files.
        rows: A fixed test set, as a Parquet file.
        selector: The name of the rule that chooses rows of a pool.
        selector_is_named: Whether the selector can be rebuilt from its name.
        pool_id: The column that identifies the rows of a pool.
    """

    learner: str
    learner_is_named: bool
    measuring: dict[str, Any]
    forecasting: dict[str, Any]
    reading: dict[str, Any] = field(default_factory=dict)
    rows: bytes | None = field(default=None, repr=False)
    selector: str = "auto"
    selector_is_named: bool = True
    pool_id: str | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class PoolPart(Record):
    """Rows that were added to the pool. Their positions follow those of the parts before.

    Attributes:
        size: How many rows it has.
        excluded: The positions in this part of rows that were already labelled, or already in the pool.
        target: The name for a column of its labels.
        features: The rows as they were given, in a campaign that has no file.
        written: With `features`, the cells of the file that they were read from.
        rows: Otherwise, a function that loads the rows as a Parquet file, which saves memory.
    """

    size: int
    excluded: Ints = field(default_factory=no_rows, repr=False)
    target: str
    features: Any = field(default=None, repr=False)
    written: Any = field(default=None, repr=False)
    rows: Callable[[], bytes] | None = field(default=None, repr=False)


@dataclass(frozen=True, kw_only=True)
class Closing(Record):
    """The record that an order was closed, with any further charge.

    With `returns_rows`, the order's undelivered rows go back into the pool.
    """

    order: int
    paid: float
    returns_rows: bool = False


@dataclass(frozen=True, kw_only=True)
class Correction(Charged):
    """Labels that were checked, and replaced if they were wrong.

    Attributes:
        at: When the correction was made.
        number: The number of the correction, counting from 1. It is None if nothing was new.
        positions: The positions of the rows in `Campaign.data()`.
        before: The old label of each row.
        after: The new label of each row. It equals the old one if that was right.
        paid: The money that was counted.
        warnings: Findings such as a new class or an exceeded budget.
        currency: The currency of the prices, or an empty string.
    """

    number: int | None
    positions: Ints = field(default_factory=no_rows, repr=False, compare=False)
    before: tuple[Any, ...] = field(default=(), repr=False)
    after: tuple[Any, ...] = field(default=(), repr=False)
    paid: float
    warnings: tuple[Notice, ...] = ()

    @property
    def checked(self) -> int:
        """The number of labels that were checked."""
        return len(self.after)

    @property
    def changed(self) -> int:
        """The number of labels that were replaced."""
        return sum(old != new for old, new in zip(self.before, self.after, strict=True))

    def __str__(self) -> str:
        from dataworth.report.text.campaign import correction_text

        return correction_text(self)


Entry = (
    Setup
    | Terms
    | RecordedPlan
    | Order
    | Delivery
    | Closing
    | Measurement
    | Withdrawal
    | PoolPart
    | Correction
)


@dataclass(frozen=True, kw_only=True)
class PoolAddition(Record):
    """The record of rows that were added to a campaign's pool.

    Attributes:
        at: When the rows were added.
        start: The position in the pool of the first row that you gave. The others follow it.
        added: The number of rows that can be ordered.
        left_out: The number of rows that were already labelled, or already in the pool.
    """

    start: int
    added: int
    left_out: int

    def __str__(self) -> str:
        from dataworth.report.text.campaign import addition_text

        return addition_text(self)


@dataclass(frozen=True, kw_only=True)
class PoolStatus:
    """The number of rows of a campaign's pool that are in each state.

    The last five counts add up to `size`.

    Attributes:
        selector: The name of the selector.
        size: The number of rows in the pool. Rows that were left out as already known are not counted.
        left: Rows that can still be ordered.
        waiting: Rows of the open order that have not arrived.
        chosen: Rows that were chosen and have been labelled.
        random: Rows that were drawn at random and have been labelled.
        skipped: Rows that were returned without a label, or had not arrived when their order was closed.
    """

    selector: str
    size: int
    left: int
    waiting: int
    chosen: int
    random: int
    skipped: int


@dataclass(frozen=True, kw_only=True)
class CampaignStatus:
    """The current state of a campaign, as `Campaign.status` returns it.

    Attributes:
        stage: "waiting" if an order is open, "unmeasured" if the latest data has not been measured, "stopped"
            if the latest plan was to buy nothing, and otherwise "ready".
        owned: The number of examples that you own.
        bought: The number of those that arrived during the campaign.
        spent: The money paid so far.
        committed: The money that is still due for the open order.
        budget_left: The budget minus `spent` and `committed`, or None without a budget.
        orders: The number of orders placed.
        open_order: The order that the campaign is waiting for, or None.
        terms: The current prices, limits and schedule.
        curve: The latest learning curve, or None.
        plan: The latest recorded plan, or None.
        pool: The state of the pool, or None without a pool.
        unit: What is counted, such as "examples" or "tokens".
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
    pool: PoolStatus | None = None
    unit: str = EXAMPLES

    def to_dict(self) -> dict[str, Any]:
        """Return the status as plain JSON types, as `--json` prints it."""
        return dict(plain(self))

    def __str__(self) -> str:
        from dataworth.report.text.campaign import status_text

        return status_text(self)


@dataclass(frozen=True, kw_only=True)
class CampaignHistory:
    """All the records of a campaign, oldest first, as `Campaign.history` returns them.

    Attributes:
        orders: The orders, each in its current state.
        deliveries: The deliveries, except those that were withdrawn.
        measurements: The learning curves.
        plans: The plans that `ask` made.
        terms: The first terms, and each change to them.
        withdrawals: The deliveries that were taken back.
        pool_additions: The additions to the pool.
        corrections: The corrections of labels.
    """

    orders: tuple[Order, ...]
    deliveries: tuple[Delivery, ...]
    measurements: tuple[Measurement, ...]
    plans: tuple[RecordedPlan, ...]
    terms: tuple[Terms, ...]
    withdrawals: tuple[Withdrawal, ...]
    pool_additions: tuple[PoolAddition, ...] = ()
    corrections: tuple[Correction, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """Return the history as plain JSON types. Each curve has its mean loss at each size."""
        return dict(plain(self))

    def __str__(self) -> str:
        from dataworth.report.text.campaign import history_text

        return history_text(self)


def plain(value: Any) -> Any:
    """Convert a record, or a tuple of records, to plain JSON types."""
    if isinstance(value, tuple):
        return [plain(each) for each in value]
    if isinstance(value, np.ndarray):
        return value.tolist()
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
