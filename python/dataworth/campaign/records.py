"""What a campaign's ledger records, and the summaries of it that a campaign returns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from datetime import UTC, datetime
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
    """`currency` is that of the campaign's prices, or empty if they name none."""

    currency: str = field(default="", repr=False, compare=False)


@dataclass(frozen=True, kw_only=True)
class Terms(Record):
    """The prices, limits and schedule from the time `at` on.

    `budget` and `rounds` span the campaign. `schedule_is_named` is false for a schedule that its name does
    not make, such as an object that no plugin offers. `supplier` gets the next orders. Of the suppliers that
    have a name, only the `trusted` ones give labels that may score a model.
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
class Order(Charged):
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
        warnings: Set only by `close_order`, if it did not count a charge.
        pool_rows: The positions in the pool of the rows to label. None without a pool.
        random_rows: Those of them that were drawn at random. The others were chosen.
        waiting_rows: Those of them that have been neither labelled nor skipped.
        selector: The name of the rule that picked them.
        skipped: How many of them came back without a label.
        supplier: The name of the supplier that it is for, if the campaign names one.
        unit: What is counted, such as "examples" or "tokens".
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
        """Examples that have not come, and were not skipped."""
        if self.pool_rows is not None:
            # Where groups are bought, one counts as delivered with its first row.
            return min(max(self.size - self.delivered, 1), self.waiting_rows.size)
        return max(self.size - self.delivered, 0)

    def __str__(self) -> str:
        from dataworth.report.text.campaign import placed_order_text

        return placed_order_text(self)


@dataclass(frozen=True, kw_only=True)
class Delivery(Charged):
    """Examples that came.

    Attributes:
        number: From 1; 0 for those that the campaign began with, and None where nothing was counted.
        order: The number of the order that it is for, if any.
        examples: How many were counted.
        paid: The money that was counted.
        warnings: How it differs from its order, or from the earlier data.
        rows: The rows as a Parquet file, if the campaign keeps rows.
        pool_rows: For each of those rows, its position in the pool, or -1. Empty if none is from the pool.
        skipped_rows: The positions in the pool of ordered rows that came back without a label.
        chosen: For each row, 0 if it was drawn at random, and else its round. Empty if none was chosen.
        zero_padded: For each column of integers, the cells that its file wrote with leading zeros.
        supplier: The name of the supplier that labelled them, if it has one.
        unit: What `examples` counts.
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

    @property
    def row_count(self) -> int:
        """How many rows it holds. That is more than `examples` where groups are bought."""
        from dataworth.campaign.rows.store import count_rows

        return 0 if self.rows is None else count_rows(self.rows)

    def __str__(self) -> str:
        from dataworth.report.text.campaign import delivery_text

        return delivery_text(self)


@dataclass(frozen=True, kw_only=True)
class Measurement(Record):
    """Errors measured with `owned` examples in hand, by the campaign itself or `elsewhere`.

    With a pool, `evidence` has what the forecast needs beside the curve.
    """

    curve: Curve
    owned: int
    elsewhere: bool
    evidence: PoolEvidence | None = field(default=None, repr=False)


@dataclass(frozen=True, kw_only=True)
class Withdrawal(Charged):
    """A delivery that was added by mistake, and taken back with its `examples` and what was `paid`."""

    delivery: int
    examples: int
    paid: float
    unit: str = field(default=EXAMPLES, compare=False)


@dataclass(frozen=True, kw_only=True)
class Setup(Record):
    """The first entry: how the campaign measures and forecasts.

    Attributes:
        learner: Its name, or a description of an object.
        learner_is_named: Whether `learner` is all that it takes to make it.
        measuring: Options of `measure`.
        forecasting: Options of `forecast`.
        reading: Options of `read_table`, for deliveries that come as files.
        rows: A fixed test set, as a Parquet file.
        selector: The name of the rule that chooses rows of a pool.
        selector_is_named: Whether `selector` is all that it takes to make it.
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
        written: Beside them, the cells of the file that they were read from.
        rows: Otherwise a function that gives the rows as a Parquet file, which is too large to hold.
    """

    size: int
    excluded: Ints = field(default_factory=no_rows, repr=False)
    target: str
    features: Any = field(default=None, repr=False)
    written: Any = field(default=None, repr=False)
    rows: Callable[[], bytes] | None = field(default=None, repr=False)


@dataclass(frozen=True, kw_only=True)
class Closing(Record):
    """An end to waiting for an order, with any money that it still cost.

    With `returns_rows`, the rows of a pool that it was waiting for may be ordered again.
    """

    order: int
    paid: float
    returns_rows: bool = False


@dataclass(frozen=True, kw_only=True)
class Correction(Charged):
    """Labels that were checked, and replaced where they were wrong.

    Attributes:
        number: From 1. None where nothing was new.
        positions: Where the rows stand in `Campaign.data()`.
        before: The label that each had.
        after: The label that each was given, which is the same if it was right.
        paid: The money that was counted.
    """

    number: int | None
    positions: Ints = field(default_factory=no_rows, repr=False, compare=False)
    before: tuple[Any, ...] = field(default=(), repr=False)
    after: tuple[Any, ...] = field(default=(), repr=False)
    paid: float
    warnings: tuple[Notice, ...] = ()

    @property
    def checked(self) -> int:
        return len(self.after)

    @property
    def changed(self) -> int:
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
    """Rows that were added to the pool.

    Attributes:
        start: The position in the pool of the first row that was given. The others follow it.
        added: How many may be ordered.
        left_out: How many were already labelled, or already in the pool.
    """

    start: int
    added: int
    left_out: int

    def __str__(self) -> str:
        from dataworth.report.text.campaign import addition_text

        return addition_text(self)


@dataclass(frozen=True, kw_only=True)
class PoolStatus:
    """What has become of a pool's rows. The last five counts add up to `size`.

    Attributes:
        selector: The name of the rule that chooses rows.
        size: The rows that were given, without those that were already labelled or already in the pool.
        left: Those that may still be ordered.
        waiting: Those of the open order that have not come.
        chosen: Those that were chosen, and have been labelled.
        random: Those that were drawn at random, and have been labelled.
        skipped: Those that came back without a label, or had not come when their order was closed.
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
        pool: What has become of the pool's rows. None without a pool.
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
        """In JSON's types, as `--json` prints it."""
        return dict(plain(self))

    def __str__(self) -> str:
        from dataworth.report.text.campaign import status_text

        return status_text(self)


@dataclass(frozen=True, kw_only=True)
class CampaignHistory:
    """What `Campaign.history` gives: every record that stands, oldest first."""

    orders: tuple[Order, ...]
    deliveries: tuple[Delivery, ...]
    measurements: tuple[Measurement, ...]
    plans: tuple[RecordedPlan, ...]
    terms: tuple[Terms, ...]
    withdrawals: tuple[Withdrawal, ...]
    pool_additions: tuple[PoolAddition, ...] = ()
    corrections: tuple[Correction, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """In JSON's types, as `--json` prints it. A curve has the mean loss at each size."""
        return dict(plain(self))

    def __str__(self) -> str:
        from dataworth.report.text.campaign import history_text

        return history_text(self)


def plain(value: Any) -> Any:
    """A record, or several, in JSON's types."""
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
