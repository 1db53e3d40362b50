"""The entries of a ledger that are no public records."""

from dataclasses import dataclass, field
from typing import Any

from dataworth.model.campaign_records import (
    Delivery,
    Measurement,
    Order,
    Record,
    RecordedPlan,
    Terms,
    Withdrawal,
)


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
    """

    learner: str
    learner_is_named: bool
    measuring: dict[str, Any]
    forecasting: dict[str, Any]
    reading: dict[str, Any] = field(default_factory=dict)
    rows: bytes | None = field(default=None, repr=False)


@dataclass(frozen=True, kw_only=True)
class Closing(Record):
    """An end to waiting for an order, with any money that it still cost."""

    order: int
    paid: float


Entry = Setup | Terms | RecordedPlan | Order | Delivery | Closing | Measurement | Withdrawal
