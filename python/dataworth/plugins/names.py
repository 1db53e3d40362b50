"""Looks up an object by its name. An object is returned as it is."""

from contextlib import suppress
from os import PathLike
from typing import Any, cast

from dataworth.forecasting.forecasters import load_forecaster
from dataworth.model.errors import InputError, unknown_name
from dataworth.model.protocols import CurveFamily, Forecaster, Learner, LinearizedFamily
from dataworth.planning.problem import Schedule
from dataworth.plugins.hooks import FAMILY, FORECASTER, LEARNER, SCHEDULE, SELECTOR, Kind
from dataworth.plugins.options import join_options, options_of, split_options, with_options
from dataworth.plugins.registry import registry
from dataworth.pools.selectors import Selector

ForecasterLike = str | PathLike[str] | Forecaster


def resolve_learner(learner: str | Learner) -> Learner:
    if not isinstance(learner, str) or "(" not in learner or learner in registry().offers(LEARNER):
        return cast(Learner, _resolve(LEARNER, learner))
    from dataworth.plugins.learner_options import learner_with_options

    name, options = split_options(learner, LEARNER.noun)
    return learner_with_options(_resolve(LEARNER, name), options)


def resolve_family(family: str | LinearizedFamily | CurveFamily) -> LinearizedFamily | CurveFamily:
    return cast(LinearizedFamily | CurveFamily, _resolve_with_options(FAMILY, family, rename=True))


def resolve_forecaster(forecaster: ForecasterLike) -> Forecaster:
    if isinstance(forecaster, str | PathLike) and is_forecaster_file(forecaster):
        return load_forecaster(forecaster)
    return cast(Forecaster, _resolve_with_options(FORECASTER, forecaster, rename=True))


def is_forecaster_file(forecaster: object) -> bool:
    """Text is a path if it has a folder or a suffix, and is not a forecaster's name."""
    if not isinstance(forecaster, str):
        return isinstance(forecaster, PathLike)
    head = forecaster.partition("(")[0] if forecaster.rstrip().endswith(")") else forecaster
    return not is_offered(FORECASTER, forecaster) and not set(head).isdisjoint("./\\")


def is_offered(kind: Kind, text: object) -> bool:
    """Whether `text` is a name of that kind, with or without options."""
    offers = registry().offers(kind)
    return isinstance(text, str) and (text in offers or text.partition("(")[0].strip() in offers)


def name_with_options(kind: Kind, item: Any) -> str:
    """The name of `item`, with the options in which it differs from the installed object of that name."""
    offer = registry().offers(kind).get(item.name)
    if offer is None or type(offer.item) is not type(item):
        return str(item.name)
    usual = options_of(offer.item)
    changed = {name: value for name, value in options_of(item).items() if repr(value) != repr(usual[name])}
    return join_options(item.name, changed)


def resolve_schedule(schedule: str | Schedule) -> Schedule:
    return cast(Schedule, _resolve_with_options(SCHEDULE, schedule))


def _resolve_with_options(kind: Kind, wanted: Any, *, rename: bool = False) -> Any:
    """With `rename`, the copy's name shows its options, so that results say what made them."""
    if not isinstance(wanted, str) or "(" not in wanted or wanted in registry().offers(kind):
        return _resolve(kind, wanted)
    name, options = split_options(wanted, kind.noun)
    item = with_options(_resolve(kind, name), kind.noun, options)
    if rename and options:
        # If `name` is a read-only property, the plugin keeps the name that it computes.
        with suppress(AttributeError):
            object.__setattr__(item, "name", name_with_options(kind, item))
    return item


def resolve_selector(selector: str | Selector) -> Selector:
    return cast(Selector, _resolve_with_options(SELECTOR, selector))


def _resolve(kind: Kind, wanted: Any) -> Any:
    if not isinstance(wanted, str):
        if not kind.accepts(wanted):
            raise InputError(f"{wanted!r:.80} is not a {kind.noun}. Give a name, or {kind.looks_like}.")
        return wanted
    offers = registry().offers(kind)
    if wanted in kind.reserved:
        raise InputError(
            f"{wanted!r} chooses among families, and is not a family itself. Name one of: "
            f"{', '.join(offers)}."
        )
    if wanted not in offers:
        raise unknown_name(kind.noun, wanted, [*sorted(kind.reserved), *offers])
    return offers[wanted].item
