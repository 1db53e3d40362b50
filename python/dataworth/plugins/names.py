"""Turns a name into its object. An object passes through."""

from typing import Any, cast

from dataworth.model.errors import InputError, unknown_name
from dataworth.model.protocols import CurveFamily, Learner, LinearizedFamily
from dataworth.planning.problem import Schedule
from dataworth.plugins.hooks import FAMILY, LEARNER, SCHEDULE, Kind
from dataworth.plugins.registry import registry
from dataworth.schedules.options import with_options


def resolve_learner(learner: str | Learner) -> Learner:
    return cast(Learner, _resolve(LEARNER, learner))


def resolve_family(family: str | LinearizedFamily | CurveFamily) -> LinearizedFamily | CurveFamily:
    return cast(LinearizedFamily | CurveFamily, _resolve(FAMILY, family))


def resolve_schedule(schedule: str | Schedule) -> Schedule:
    if isinstance(schedule, str) and "(" in schedule and schedule not in registry().offers(SCHEDULE):
        return with_options(resolve_schedule(schedule.partition("(")[0].strip()), schedule)
    return cast(Schedule, _resolve(SCHEDULE, schedule))


def _resolve(kind: Kind, wanted: Any) -> Any:
    if not isinstance(wanted, str):
        if not kind.accepts(wanted):
            raise InputError(f"{wanted!r:.80} is no {kind.noun}. Give a name, or {kind.looks_like}.")
        return wanted
    offers = registry().offers(kind)
    if wanted in kind.reserved:
        raise InputError(
            f"{wanted!r} chooses among families, and is none itself. Name one of: {', '.join(offers)}."
        )
    if wanted not in offers:
        raise unknown_name(kind.noun, wanted, [*sorted(kind.reserved), *offers])
    return offers[wanted].item
