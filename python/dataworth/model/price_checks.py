"""The checks that a price list passes at the public door."""

from collections.abc import Mapping
from typing import Any

from dataworth.model.arrays import as_amount, as_count
from dataworth.model.errors import InputError
from dataworth.model.price_list import Steps

TIERINGS = ("graduated", "all-units")
_TIERING_MEND = (
    "Set it to 'graduated' if each example costs the price of its own tier, "
    "or 'all-units' if the whole order costs the price of the tier that it reaches."
)
_EXAMPLES = {"tier": "{1: 0.5, 1000: 0.4}", "pack": "{1000: 600, 5000: 2500}"}


def as_steps(kind: str, given: Any) -> Steps:
    """Tiers or packs, from a mapping or from pairs. A tier from 0 is a tier from 1."""
    if given is None:
        return ()
    try:
        pairs = [(count, price) for count, price in (given.items() if isinstance(given, Mapping) else given)]
    except (TypeError, ValueError):
        raise InputError(
            f"{kind}s must pair counts of examples with prices, as in {_EXAMPLES[kind]}, "
            f"not be {given!r:.60}."
        ) from None
    steps: dict[int, float] = {}
    for count, price in pairs:
        count = (
            as_count("A pack's size", count)
            if kind == "pack"
            else as_count("A tier's start", count, least=0) or 1
        )
        if count in steps:
            raise InputError(f"Two {kind}s have the count {count:,}. Keep the one that applies.")
        steps[count] = as_amount(f"The price of the {kind} at {count:,}", price)
    return tuple(sorted(steps.items()))


def as_tiering(given: Any) -> Any:
    if given is not None and given not in TIERINGS:
        raise InputError(f"The tiering is {given!r:.60}. {_TIERING_MEND}")
    return given


def check_price_list(
    per_example: float | None, tiers: Steps, tiering: Any, packs: Steps, min_order: int
) -> None:
    if per_example is None and not tiers and not packs:
        raise InputError("Examples have no price. Give per_example, tiers or packs.")
    if tiers and packs:
        raise InputError("Tiers and packs are two price lists. Plan with each in turn, and compare.")
    if not tiers:
        if tiering is not None:
            raise InputError("A tiering is given, but no tiers. Add them, or leave it out.")
        return
    if tiering is None:
        raise InputError(f"The tiers have no tiering. {_TIERING_MEND}")
    start, price = tiers[0]
    if per_example is None and start > min_order:
        raise InputError(
            f"The first tier starts at {start:,}, so smaller orders have no price. "
            f"Add a tier from 1, or a minimum order of {start:,}."
        )
    if per_example is not None and start == 1 and price != per_example:
        raise InputError(
            f"The first example has two prices: {per_example:g} per example, and {price:g} in its tier. "
            "Leave out one of them."
        )
