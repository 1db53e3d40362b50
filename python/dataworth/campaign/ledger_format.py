"""Entries as JSON, in the ledger's format, which docs/reference/ledger.md describes."""

import json
import math
from collections.abc import Callable
from dataclasses import MISSING, asdict, fields
from datetime import datetime
from functools import partial
from typing import Any

import numpy as np

from dataworth.campaign.records import (
    OUTSIDE,
    Closing,
    Correction,
    Delivery,
    Entry,
    Expectation,
    Measurement,
    Order,
    PoolPart,
    RecordedPlan,
    Setup,
    Terms,
    Withdrawal,
)
from dataworth.model.checks import Ints, as_amount, as_count
from dataworth.model.costs import Costs
from dataworth.model.curve import Curve, FailedFit
from dataworth.model.notice import Notice
from dataworth.model.protocols import Goal
from dataworth.pools.evidence import PoolEvidence
from dataworth.storage.sqlite import Format

FORMAT = Format(
    noun="ledger",
    application_id=int.from_bytes(b"DWLG"),
    version=2,
    schema=(
        "CREATE TABLE entries (position INTEGER PRIMARY KEY, at TEXT NOT NULL, kind TEXT NOT NULL, "
        "body TEXT NOT NULL, checksum TEXT NOT NULL, rows BLOB)",
    ),
)

# Each kind's class and stored fields. Its other fields are computed from the earlier entries.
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
    "pool": (PoolPart, ("size", "target")),
    "correction": (Correction, ("number", "positions", "before", "after", "paid", "warnings")),
}
# Fields that a body holds only where they differ from their class's default. To add one, name it here and
# in `_READERS`, and check in `Books.can_follow` whatever depends on earlier entries.
_OPTIONAL: dict[str, tuple[str, ...]] = {
    "setup": ("selector", "selector_is_named", "pool_id"),
    "terms": ("supplier", "trusted"),
    "order": ("pool_rows", "random_rows", "selector", "supplier"),
    "delivery": ("pool_rows", "skipped_rows", "chosen", "supplier", "zero_padded"),
    "closing": ("returns_rows",),
    "measurement": ("evidence",),
    "pool": ("excluded",),
}


def encode(entry: Entry) -> tuple[str, str, str, bytes | None]:
    """The entry's time, kind, JSON body and rows."""
    kind, names = next((kind, names) for kind, (form, names) in _KINDS.items() if form is type(entry))
    names += tuple(name for name in _OPTIONAL.get(kind, ()) if not _has_default(entry, name))
    body, rows = as_json({name: getattr(entry, name) for name in names}), getattr(entry, "rows", None)
    return entry.at.isoformat(), kind, body, rows() if callable(rows) else rows


def _has_default(entry: Entry, name: str) -> bool:
    field = next(each for each in fields(entry) if each.name == name)
    default = field.default if field.default_factory is MISSING else field.default_factory()
    return as_json(getattr(entry, name)) == as_json(default)


def as_json(value: Any) -> str:
    """Raises TypeError or ValueError for what a ledger cannot hold."""
    return json.dumps(value, default=_plain, allow_nan=False, separators=(",", ":"))


def decode(at: str, kind: str, body: str, rows: bytes | None) -> Entry:
    """Rebuild an entry, and validate every field. A correct checksum does not make a file trustworthy."""
    form, names = _KINDS[kind]
    stored = json.loads(body, parse_float=_finite, parse_constant=_finite)
    if odd := (stored.keys() - set(_OPTIONAL.get(kind, ()))) ^ set(names):
        raise ValueError(f"the field {min(odd)!r} is unknown or missing")
    values: dict[str, Any] = {
        name: None if value is None and (kind, name) in _MAY_BE_NULL else _READERS[name](name, value)
        for name, value in stored.items()
    }
    if rows is not None:
        values["rows"] = rows
    elif form is PoolPart:
        raise ValueError("it lacks the pool's rows")
    moment = datetime.fromisoformat(at)
    if moment.tzinfo is None or not 1970 <= moment.year < 3000:
        raise ValueError(f"{at!r} is not a possible time")
    return form(at=moment, **values)


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Costs):
        return value.to_dict()
    if isinstance(value, Curve):
        return {each.name: getattr(value, each.name) for each in fields(value)}
    if isinstance(value, Goal | Notice | FailedFit | PoolEvidence):
        return asdict(value)
    raise TypeError(f"a {type(value).__name__} is not a plain value")


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not a finite number")
    return number


def _typed(kind: Any, name: str, value: Any) -> Any:
    if not isinstance(value, kind):
        raise TypeError(f"{name} cannot be {value!r:.40}")
    return value


_text, _flag, _mapping, _list = (partial(_typed, kind) for kind in (str, bool, dict, list))
_count = partial(as_count, least=0)


def _notices(name: str, items: Any) -> tuple[Notice, ...]:
    notices = tuple(Notice(**each) for each in _list(name, items))
    return tuple(
        Notice(_text(name, each.code), _text(name, each.message), serious=_flag(name, each.serious))
        for each in notices
    )


def _curve(name: str, values: Any) -> Curve:
    _typed(str | None, "learner", _mapping(name, values)["learner"])
    failures = [
        FailedFit(_count("n", each["n"]), _typed(int, "split", each["split"]), _text("cause", each["cause"]))
        for each in values.pop("failures")
    ]
    return Curve(warnings=_notices("warnings", values.pop("warnings")), failures=failures, **values)


def _plan_fields(name: str, values: Any) -> Any:
    """Check a plan's warnings. Its other fields are not validated."""
    _notices("warnings", _mapping(name, values)["warnings"])
    return values


def _outlook(name: str, points: Any) -> tuple[Expectation, ...]:
    return tuple(
        Expectation(as_count(name, size), *(float(_typed(int | float, name, each)) for each in losses))
        for size, *losses in _list(name, points)
    )


def _whole_numbers(name: str, values: Any, least: int = 0) -> Ints:
    if set(map(type, _list(name, values))) - {int} or min(values, default=0) < least:
        raise ValueError(f"{name} must be whole numbers from {least} up")
    return np.array(values, np.int32).astype(np.int64)


def _labels(name: str, values: Any) -> tuple[Any, ...]:
    return tuple(_typed(str | int | float, name, each) for each in _list(name, values))


def _texts(name: str, values: Any) -> tuple[str, ...]:
    return tuple(_text(name, each) for each in _list(name, values))


def _evidence(name: str, values: Any) -> PoolEvidence:
    given = PoolEvidence(**_mapping(name, values))
    sizes, worth = (
        tuple(as_amount(name, each) for each in _list(name, part)) for part in (given.sizes, given.worth)
    )
    is_rising = len(sizes) == len(worth) > 1 and sizes[0] == 0 and min(np.diff(sizes)) > 0
    if not is_rising or not all(
        size <= each <= 1.001 * sizes[-1] for size, each in zip(sizes, worth, strict=True)
    ):
        raise ValueError(f"the sizes and equivalent sizes in {name} do not fit together")
    error = None if given.error is None else as_amount("error", given.error)
    rows = None if given.scoring_rows is None else as_count("scoring_rows", given.scoring_rows)
    return PoolEvidence(sizes=sizes, worth=worth, error=error, scoring_rows=rows)


# Each takes a field's name and its stored value.
_READERS: dict[str, Callable[[str, Any], Any]] = {
    **dict.fromkeys(("learner", "schedule", "text", "selector", "pool_id", "target", "supplier"), _text),
    "trusted": _texts,
    "zero_padded": lambda name, cells: {
        key: _texts(name, each) for key, each in _mapping(name, cells).items()
    },
    **dict.fromkeys(
        ("learner_is_named", "schedule_is_named", "selector_is_named", "elsewhere", "returns_rows"), _flag
    ),
    **dict.fromkeys(("random_rows", "skipped_rows", "excluded", "chosen", "positions"), _whole_numbers),
    **dict.fromkeys(("before", "after"), _labels),
    "pool_rows": partial(_whole_numbers, least=OUTSIDE),
    "evidence": _evidence,
    **dict.fromkeys(("measuring", "forecasting", "reading"), _mapping),
    **dict.fromkeys(("budget", "cost", "fee", "paid"), as_amount),
    **dict.fromkeys(("available", "size", "order"), as_count),
    **dict.fromkeys(("rounds", "number", "owned", "examples", "delivery"), _count),
    "costs": lambda name, values: Costs.from_dict(_mapping(name, values)),
    "curve": _curve,
    "fields": _plan_fields,
    "goal": lambda _, values: Goal(**values),
    "outlook": _outlook,
    "sizes": lambda name, sizes: tuple(as_count(name, each) for each in _list(name, sizes)),
    "warnings": _notices,
}
_MAY_BE_NULL = {
    ("delivery", "order"),
    *(("terms", name) for name in ("budget", "available", "sizes", "rounds", "goal")),
}
