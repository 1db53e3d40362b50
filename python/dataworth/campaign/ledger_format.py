"""Entries as JSON, in the ledger's format, which docs/campaigns.md describes."""

import json
from collections.abc import Callable
from dataclasses import asdict, fields
from datetime import datetime
from typing import Any

import numpy as np

from dataworth.campaign.records import (
    Closing,
    Delivery,
    Entry,
    Expectation,
    Measurement,
    Order,
    RecordedPlan,
    Setup,
    Terms,
    Withdrawal,
)
from dataworth.model.costs import Costs
from dataworth.model.curve import Curve, FailedFit
from dataworth.model.notice import Notice
from dataworth.model.protocols import Goal
from dataworth.storage.sqlite import Format

FORMAT = Format(
    noun="ledger",
    application_id=int.from_bytes(b"DWLG"),
    version=1,
    schema=(
        "CREATE TABLE entries (position INTEGER PRIMARY KEY, at TEXT NOT NULL, kind TEXT NOT NULL, "
        "body TEXT NOT NULL, checksum TEXT NOT NULL, rows BLOB)",
    ),
)

# Each kind's class, and the fields that its body holds. All else follows from the entries before it.
_KINDS: dict[str, tuple[type[Entry], tuple[str, ...]]] = {
    "setup": (Setup, ("learner", "learner_is_named", "measuring", "forecasting", "reading")),
    "terms": (
        Terms,
        ("costs", "schedule", "schedule_is_named", "budget", "available", "sizes", "rounds", "goal"),
    ),
    "plan": (RecordedPlan, ("fields", "text")),
    "order": (Order, ("number", "size", "cost", "fee", "owned", "outlook")),
    "delivery": (Delivery, ("number", "order", "examples", "paid", "warnings")),
    "closing": (Closing, ("order", "paid")),
    "measurement": (Measurement, ("curve", "owned", "elsewhere")),
    "withdrawal": (Withdrawal, ("delivery", "examples", "paid")),
}


def encode(entry: Entry) -> tuple[str, str, str, bytes | None]:
    """Its time, kind, body and rows."""
    kind, names = next((kind, names) for kind, (form, names) in _KINDS.items() if form is type(entry))
    body = as_json({name: getattr(entry, name) for name in names})
    return entry.at.isoformat(), kind, body, getattr(entry, "rows", None)


def as_json(value: Any) -> str:
    """Raises TypeError or ValueError for what a ledger cannot hold."""
    return json.dumps(value, default=_plain, allow_nan=False, separators=(",", ":"))


def decode(at: str, kind: str, body: str, rows: bytes | None) -> Entry:
    values = {
        name: _READERS[name](value) if name in _READERS and value is not None else value
        for name, value in json.loads(body).items()
    }
    if rows is not None:
        values["rows"] = rows
    return _KINDS[kind][0](at=datetime.fromisoformat(at), **values)


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Costs):
        return value.to_dict()
    if isinstance(value, Curve):
        return {each.name: getattr(value, each.name) for each in fields(value)}
    if isinstance(value, Goal | Notice | FailedFit):
        return asdict(value)
    raise TypeError(f"a {type(value).__name__} is no plain value")


def _notices(items: list[dict[str, Any]]) -> tuple[Notice, ...]:
    return tuple(Notice(**each) for each in items)


def _curve(values: dict[str, Any]) -> Curve:
    failures = [FailedFit(**each) for each in values.pop("failures")]
    return Curve(warnings=_notices(values.pop("warnings")), failures=failures, **values)


_READERS: dict[str, Callable[[Any], Any]] = {
    "costs": Costs.from_dict,
    "curve": _curve,
    "goal": lambda values: Goal(**values),
    "outlook": lambda points: tuple(Expectation(*each) for each in points),
    "sizes": tuple,
    "warnings": _notices,
}
