"""The `Supplier` class, and the price of a row that gets several votes."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from dataworth.model.costs import Costs, check_costs, order_step, pack_divisor
from dataworth.model.errors import InputError

_MAY_BE_ZERO = {"per_error", "predictions", "predictions_per_year"}
# These prices do not depend on the supplier. A value of 0 counts as not given, except in `_MAY_BE_ZERO`.
SHARED_PRICES = _MAY_BE_ZERO | {
    "lifetime_years", "discount_rate", "per_cpu_second", "per_gpu_hour", "per_test_label", "currency",
    "title",
}  # fmt: skip
# The share of a pack's labels that may be left unused, to make its size in rows simpler.
_MOST_UNUSED = 0.02


@dataclass(frozen=True, eq=False)
class Supplier:
    """A source of labels, such as experts, a crowd or a language model.

    Args:
        name: The supplier's name.
        labels: The supplier's label for each row of the pilot, as an array or a column name. For repeated
            votes, give a list of these. A missing value marks a row that it did not label.
        costs: Its prices, which count labels: three votes on a row are three examples. Prices that are the
            same for all suppliers, such as `per_error`, need only be given for one of them.
    """

    name: str
    _: KW_ONLY
    labels: Any = field(repr=False)
    costs: Costs

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and self.name.strip()):
            raise InputError(f"A supplier's name is {self.name!r:.60}. Give a word, such as 'experts'.")
        check_costs(self.costs)


def checked_offers(offers: Sequence[Supplier]) -> list[Supplier]:
    """Check the offers, and copy the shared prices from any of them to all of them."""
    if not (isinstance(offers, list | tuple) and offers and all(isinstance(x, Supplier) for x in offers)):
        raise InputError("The offers must be a list of suppliers, each as Supplier(name, labels=, costs=).")
    names = [offer.name for offer in offers]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Two suppliers are named {repeated[0]!r}. Give each its own name.")
    shared: dict[str, Any] = {}
    for offer in offers:
        for key, value in offer.costs.to_dict().items():
            if (
                key in SHARED_PRICES
                and (value or (value == 0 and key in _MAY_BE_ZERO))
                and shared.setdefault(key, value) != value
            ):
                raise InputError(
                    f"{key} is {value!r} for {offer.name!r}, but {shared[key]!r} for another supplier. It "
                    "does not depend on who labels the rows, so give all suppliers the same value."
                )
    return [replace(each, costs=each.costs.replace(**shared)) for each in offers]


def costs_per_row(costs: Costs, votes: int) -> Costs:
    """Convert a price list from labels to rows, where each row gets `votes` labels."""
    if votes == 1:
        return costs
    # Orders come in steps, so any rows that need more than the last step below the minimum reach it.
    too_few = (costs.min_order - 1) // order_step(costs) * order_step(costs)
    with_packs = partial(
        costs.replace,
        per_example=None if costs.per_example is None or costs.tiers else costs.per_example * votes,
        tiers=_tiers_per_row(costs, votes),
        min_order=too_few // votes + 1,
    )
    try:
        return with_packs(packs=_packs_per_row(costs, votes))
    except InputError:
        # Sizes such as 333, 3,333 and 10,000 combine in too many ways.
        return with_packs(packs=_packs_in_proportion(costs, votes))


def _tiers_per_row(costs: Costs, votes: int) -> dict[int, float]:
    if not costs.tiers:
        return {}
    tiers = {1: costs.base_price} | dict(costs.tiers)
    starts, prices = np.array(list(tiers)), np.array(list(tiers.values()))

    def price_of(row: int) -> float:
        # A row's votes may lie in two graduated tiers. With all-units, the order's last label sets the price.
        labels = row * votes - np.arange(votes) * (costs.tiering == "graduated")
        return float(prices[np.searchsorted(starts, labels, side="right") - 1].sum())

    rows = {math.ceil(start / votes) + step for start in tiers for step in (0, 1)}
    return {row: price_of(row) for row in sorted(rows) if row == 1 or price_of(row) != price_of(row - 1)}


def _packs_per_row(costs: Costs, votes: int) -> dict[int, float]:
    """A pack pays for the whole rows that fit into it, and `votes` packs for exactly its size in rows."""
    packs: dict[int, float] = {}
    for size, price in costs.packs:
        for rows, amount in [(size // votes, price), *([(size, price * votes)] if size % votes else [])]:
            if rows:
                packs[rows] = min(amount, packs.get(rows, math.inf))
    return packs


def _packs_in_proportion(costs: Costs, votes: int) -> dict[int, float]:
    """Packs of rows whose sizes keep the ratios of those on sale, so that they combine in no more ways."""
    divisor = pack_divisor(costs)
    if divisor % votes > _MOST_UNUSED * divisor:
        return {size: price * votes for size, price in costs.packs}
    return {size // divisor * (divisor // votes): price for size, price in costs.packs}
