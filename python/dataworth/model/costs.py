"""Prices, and the checks on them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dataworth._core import Tariff, round_money
from dataworth.model.checks import Floats, as_amount, as_amounts, as_count
from dataworth.model.errors import Argument, InputError, unknown_name
from dataworth.model.price_list import OrderItem, PackList, PriceLine, PriceList, Steps, Tiering, TierList

StepsLike = Mapping[int, float] | Iterable[tuple[int, float]]
# No currency comes near this, and products of such prices and any size stay far from overflow.
HIGHEST_PRICE = 1e30
# The price of a pack is divided by its size, which must not give zero.
LOWEST_PACK_PRICE = 1e-30
SECONDS_PER_HOUR = 3600
# Each pair gives one thing in two units.
_ALTERNATIVES = ({"per_cpu_second", "per_gpu_hour"}, {"predictions", "predictions_per_year"})
# `to_dict` includes these only if they were given.
_OPTIONAL = (
    "per_gpu_hour",
    "predictions_per_year",
    "lifetime_years",
    "discount_rate",
    "per_test_label",
    "currency",
    "title",
)
_LONGEST_TEXT = {"currency": 20, "title": 200}
_LIST_DEFAULTS: dict[str, Any] = {
    "tiers": (),
    "tiering": None,
    "packs": (),
    "min_order": 1,
    "min_charge": 0.0,
}


@dataclass(frozen=True, init=False, repr=False)
class Costs:
    """The prices of examples, errors and training time, all in one currency.

    Examples need a price, so give `per_example`, `tiers` or `packs`. A plan also needs `per_error` and
    `predictions`, unless it is a plan for a `goal_error`. Each argument is available as an attribute.

    Args:
        per_example: The price of one more labelled example. With `tiers`, it is the price below the first
            tier. With `packs`, it is the price of single examples, which otherwise cannot be bought.
        per_error: The cost of one wrong prediction. For a loss that is not a rate, it is the cost of one
            unit of the loss on one prediction.
        predictions: The number of predictions that the model will make in its lifetime.
        per_cpu_second: The price of one second of training.
        per_gpu_hour: The price of one hour of training, for a curve whose fit times are GPU time. Give it
            instead of `per_cpu_second`, which is then set to the same price for one second.
        per_order: The fixed cost of placing an order, such as a fee or your own time.
        tiers: The price per example from each quantity upwards, within one order. An example is
            `{1: 0.5, 1000: 0.4}`. Tiers need a `tiering`, and cannot be combined with `packs`.
        tiering: "graduated" if each example costs the price of its own tier, or "all-units" if every example
            in the order costs the price of the tier that the order reaches.
        packs: The price of a pack of each size, such as `{1000: 600, 5000: 2500}`. An order can contain any
            number of each pack.
        min_order: The smallest number of examples in an order.
        min_charge: The lowest amount that is charged for the examples of an order. `per_order` is added to
            it.
        predictions_per_year: The number of predictions per year. Give it with `lifetime_years`, instead of
            `predictions`, which is then set to their product.
        lifetime_years: The number of years for which the model will be used. If you give it, plans include
            a payback time.
        discount_rate: The yearly rate at which the cost of later errors is discounted, such as 0.08. It
            needs `lifetime_years`.
        per_test_label: The price of one label for the test that proves a goal. If you give it, the test is
            paid from the budget.
        currency: A code or a symbol to show with amounts, such as "EUR" or "$". Nothing is converted.
        title: A heading for the printed plan and the report.

    Raises:
        InputError: If a price is negative, too large or missing, or if two arguments contradict each other.

    Example:
        >>> costs = Costs(per_example=0.4, per_order=50, per_error=5, predictions=100_000)
        >>> float(costs.order_cost(1_000))
        450.0
    """

    per_example: float | None
    per_error: float | None
    predictions: float | None
    per_cpu_second: float
    per_order: float
    tiers: Steps
    tiering: Tiering | None
    packs: Steps
    min_order: int
    min_charge: float
    # Pickles from before these fields have no values for them, and use the defaults.
    per_gpu_hour: float = 0.0
    predictions_per_year: float | None = None
    lifetime_years: float | None = None
    discount_rate: float = 0.0
    per_test_label: float = 0.0
    currency: str | None = None
    title: str | None = None

    def __init__(
        self,
        *,
        per_example: float | None = None,
        per_error: float | None = None,
        predictions: float | None = None,
        per_cpu_second: float = 0.0,
        per_gpu_hour: float = 0.0,
        per_order: float = 0.0,
        tiers: StepsLike | None = None,
        tiering: Tiering | None = None,
        packs: StepsLike | None = None,
        min_order: int = 1,
        min_charge: float = 0.0,
        predictions_per_year: float | None = None,
        lifetime_years: float | None = None,
        discount_rate: float = 0.0,
        per_test_label: float = 0.0,
        currency: str | None = None,
        title: str | None = None,
    ) -> None:
        self.__dict__.update(
            per_example=None if per_example is None else as_price("per_example", per_example),
            per_error=None if per_error is None else as_price("per_error", per_error),
            **_use_over_time(predictions, predictions_per_year, lifetime_years, discount_rate),
            per_cpu_second=price_of_a_second(
                as_price("per_cpu_second", per_cpu_second), as_price("per_gpu_hour", per_gpu_hour)
            ),
            per_gpu_hour=as_price("per_gpu_hour", per_gpu_hour),
            per_order=as_price("per_order", per_order),
            tiers=as_steps("tier", tiers),
            tiering=as_tiering(tiering),
            packs=as_steps("pack", packs),
            min_order=as_count("min_order", min_order, least=0) or 1,
            min_charge=as_price("min_charge", min_charge),
            per_test_label=as_price("per_test_label", per_test_label),
            currency=as_text("currency", currency),
            title=as_text("title", title),
        )
        check_price_list(self.per_example, self.tiers, tiering, self.packs, self.min_order)
        if self.packs:
            # This raises an error now if the packs combine in too many ways.
            _price_list(self.per_example, self.tiers, tiering, self.packs)

    @property
    def prices_errors(self) -> bool:
        """Whether errors have a price, which needs both `per_error` and `predictions`."""
        return self.per_error is not None and self.predictions is not None

    @property
    def stake(self) -> float:
        """What the errors would cost at a loss of 1.

        This is `per_error` times `predictions`, discounted if there is a `discount_rate`.

        Raises:
            InputError: If errors have no price.
        """
        if self.per_error is None or self.predictions is None:
            raise InputError(
                "The cost of errors needs both per_error and predictions. "
                "Give both, or give a goal_error and use a schedule that supports goals."
            )
        return self.per_error * (self.predictions * _mean_discount(self))

    @cached_property
    def stepped(self) -> bool:
        """Whether there is a price list, that is, tiers, packs, a minimum order or a minimum charge."""
        return any(getattr(self, name) != unset for name, unset in _LIST_DEFAULTS.items())

    @property
    def base_price(self) -> float:
        """The price per example before any discount. The examples you own are valued at this price."""
        if self.per_example is not None:
            return self.per_example
        return self.tiers[0][1] if self.tiers else self.packs[0][1] / self.packs[0][0]

    def order_cost(self, examples: ArrayLike) -> Floats:
        """Return the cost of one order, including its fee.

        Args:
            examples: The exact number of examples in the order, or an array of such numbers.

        Returns:
            The costs, in the shape of `examples`. An empty order costs 0. An order that cannot be bought,
            such as half a pack, costs infinity.
        """
        count = np.asarray(examples, dtype=np.float64)
        return (
            tariff_of(self).order_costs(count.ravel(), self.base_price, self.per_order).reshape(count.shape)
        )

    def order_items(self, examples: int) -> tuple[OrderItem, ...]:
        """Return the items of one order: the packs, or the number of examples at each price.

        Args:
            examples: The exact number of examples in the order.

        Raises:
            InputError: If the price list does not allow an order of that size.
        """
        count = as_count("examples", examples, least=0)
        if math.isinf(self.order_cost(count)):
            raise InputError(
                f"The price list allows no order of exactly {count:,} examples. "
                "Choose a number that fits the packs and the minimum order."
            )
        return tuple(self._list.items(count)) if count else ()

    def replace(self, **changes: Any) -> Costs:
        """Return a copy in which the given keyword arguments are changed."""
        return Costs.from_dict(with_changes(self.to_dict(), changes))

    def to_dict(self) -> dict[str, Any]:
        """Return the prices as a dict that can be written as JSON. `from_dict` restores them."""
        values = self._arguments()
        return values | {name: [list(step) for step in values[name]] for name in ("tiers", "packs")}

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Costs:
        """Create `Costs` from a dict of its arguments, such as the one that `to_dict` returns."""
        known = [each.name for each in fields(cls)]
        for name in values.keys() - known:
            raise unknown_name("price", str(name), known)
        return cls(**values)

    def __repr__(self) -> str:
        values = self._arguments()
        defaults = (
            _LIST_DEFAULTS
            | dict.fromkeys(["per_example", "per_error", "predictions"])
            | {"per_cpu_second": 0, "per_order": 0}
        )
        shown = (
            f"{name}={dict(value) if isinstance(value, tuple) else value!r}"
            for name, value in values.items()
            if value != defaults.get(name)
        )
        return f"Costs({', '.join(shown)})"

    def _arguments(self) -> dict[str, Any]:
        """The constructor's arguments, with training time and predictions in the units that were given."""
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        values |= {"per_cpu_second": 0.0} if self.per_gpu_hour else {}
        values |= {} if self.predictions_per_year is None else {"predictions": None}
        return {
            name: value
            for name, value in values.items()
            if name not in _OPTIONAL or value != getattr(Costs, name)
        }

    def __getstate__(self) -> dict[str, Any]:
        return {name: each for name, each in self.__dict__.items() if not name.startswith("_")}

    # These two are kept, because a budget may be shared among more price lists than the caches below hold.
    @cached_property
    def _list(self) -> PriceList:
        return _price_list(self.per_example, self.tiers, self.tiering, self.packs)

    @cached_property
    def _tariff(self) -> Tariff:
        return _tariff(self._list if self.tiers or self.packs else None, self.min_order, self.min_charge)


def with_changes(prices: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Merge the two. A new training price or number of predictions replaces the old one in either unit."""
    given = {name for name, value in changes.items() if value is not None}
    replaced = {name for pair in _ALTERNATIVES if pair & given for name in pair}
    return {name: value for name, value in prices.items() if name not in replaced} | dict(changes)


def _use_over_time(total: Any, per_year: Any, years: Any, rate: Any) -> dict[str, float | None]:
    """The fields that say how many predictions are made, and when."""
    given = {"predictions": total, "predictions_per_year": per_year, "lifetime_years": years}
    total, per_year, years = (None if each is None else as_price(name, each) for name, each in given.items())
    rate, lifetime = as_discount_rate("discount_rate", rate), Argument("lifetime_years")
    if years == 0:
        raise InputError(
            lifetime, " is 0. Give the years for which the model will be used, such as 3 or 0.5."
        )
    if years is None and (per_year is not None or rate):
        needing = Argument("discount_rate" if per_year is None else "predictions_per_year")
        raise InputError(
            needing, " needs the number of years that the model will be used. Add ", lifetime, "."
        )
    if per_year is not None and years is not None:
        if total not in (None, per_year * years):
            raise InputError(
                Argument("predictions"),
                " and ",
                Argument("predictions_per_year"),
                " are both given, and disagree. Leave out one of them.",
            )
        total = as_price("predictions", per_year * years)
    return dict(zip(given, (total, per_year, years), strict=True)) | {"discount_rate": rate}


def as_discount_rate(name: str, value: Any) -> float:
    if (rate := as_amount(name, value)) >= 1:
        raise InputError(
            Argument(name),
            f" is {rate:g}, but it must be a fraction below 1. Give {rate / 100:g} for {rate:g}%.",
        )
    return rate


def _mean_discount(costs: Costs) -> float:
    """Today's value of one unit of money that is spread evenly over the lifetime."""
    decay = math.log1p(costs.discount_rate) * (costs.lifetime_years or 0)
    return -math.expm1(-decay) / decay if decay else 1.0


def at_present_value(costs: Costs) -> Costs:
    """Equivalent costs without a discount rate, in which the number of predictions is discounted instead."""
    if not costs.discount_rate or costs.predictions is None:
        return costs
    return costs.replace(predictions=costs.predictions * _mean_discount(costs), discount_rate=0)


def payback_years(costs: Costs, outlay: float, gain: float) -> float | None:
    """When the discounted savings, worth `gain` over the whole lifetime, have repaid `outlay`.

    None without a lifetime, or if they do not repay it in time.
    """
    if costs.lifetime_years is None or gain <= max(outlay, 0):
        return None
    share, log_rate = max(outlay, 0) / gain, math.log1p(costs.discount_rate)
    if not log_rate:
        return share * costs.lifetime_years
    return -math.log1p(share * math.expm1(-log_rate * costs.lifetime_years)) / log_rate


def as_text(name: str, value: Any) -> str | None:
    """A currency or a title, on one line. Blank text counts as none."""
    if value is None:
        return None
    example = "'EUR' or '$'" if name == "currency" else "'Labels for the fraud model'"
    if not isinstance(value, str) or (name == "currency" and any(map(str.isdigit, value))):
        raise InputError(Argument(name), f" is {value!r:.60}. Give text such as {example}.")
    if len(text := " ".join(value.split())) > _LONGEST_TEXT[name]:
        raise InputError(
            Argument(name), f" has {len(text):,} characters. Shorten it to at most {_LONGEST_TEXT[name]}."
        )
    return text or None


def price_of_a_second(per_cpu_second: Any, per_gpu_hour: Any) -> Any:
    """The price of one second of training, from whichever of the two prices is given."""
    if np.ndim(per_gpu_hour) == 0 and per_gpu_hour == 0:
        return per_cpu_second
    per_second = per_gpu_hour / SECONDS_PER_HOUR
    if np.any(per_cpu_second) and not np.array_equal(per_cpu_second, per_second):
        raise InputError(
            Argument("per_cpu_second"),
            " and ",
            Argument("per_gpu_hour"),
            " are both given, but a curve has only one kind of training time. Leave out one of them.",
        )
    return per_second


def check_costs(costs: object) -> None:
    if not isinstance(costs, Costs):
        raise InputError(f"Expected Costs, but got {type(costs).__name__}. Give the prices as Costs(...).")


def as_price(name: str, value: Any) -> float:
    """One amount, of at most `HIGHEST_PRICE`."""
    return float(as_prices(name, as_amount(name, value)))


def as_prices(name: str, values: ArrayLike) -> Floats:
    prices = as_amounts(name, values)
    if (highest := prices.max(initial=0.0)) > HIGHEST_PRICE:
        raise InputError(
            Argument(name),
            f" is {highest:g}, which is too large: the limit is {HIGHEST_PRICE:g}. "
            "Correct it, or give all prices in a larger unit.",
        )
    return prices


def order_step(costs: Costs) -> int:
    """Every order on sale is a multiple of this."""
    return costs._list.step


def pack_divisor(costs: Costs) -> int:
    """The greatest common divisor of the pack sizes, or 1. Between its multiples, the cost only rises."""
    return costs._list.divisor


def order_lines(costs: Costs) -> Iterator[PriceLine]:
    """The price lines with the fee and the minimums included, in ascending order of size."""
    for line in costs._list.lines:
        low, short = max(line.low, costs.min_order), costs.min_charge - line.fixed
        if line.unit * low < short:
            last = line.high if line.unit * line.high < short else math.floor(short / line.unit)
            if low <= last:
                yield PriceLine(low, last, 0.0, costs.min_charge + costs.per_order, line.slack)
                low = last + 1
        if low <= line.high:
            yield line._replace(low=low, fixed=line.fixed + costs.per_order)


@lru_cache(maxsize=8)
def _price_list(per_example: float | None, tiers: Steps, tiering: Tiering | None, packs: Steps) -> PriceList:
    if packs:
        return PackList(packs, per_example)
    first = (1, tiers[0][1] if per_example is None else per_example)
    later = tiers[1:] if per_example is None else [tier for tier in tiers if tier[0] > 1]
    return TierList((first, *later), tiering)


def tariff_of(costs: Costs) -> Tariff:
    """The price list for the core. Without tiers or packs, each call passes the price per example."""
    return costs._tariff


@lru_cache(maxsize=8)
def _tariff(prices: PriceList | None, min_order: int, min_charge: float) -> Tariff:
    return Tariff(prices.lines if prices else (), prices.packs if prices else None, min_order, min_charge)


def cost_of_order(examples: int, costs: Costs) -> float:
    """A faster `Costs.order_cost` for a single order."""
    return tariff_of(costs).order_cost(examples, costs.base_price, costs.per_order)


def rounded(amounts: ArrayLike, *, like: float | None = None) -> Floats:
    """Round sums of money, to remove floating-point noise.

    For a difference, give the larger amount as `like`. Only the digits of that amount are then kept.
    """
    sums = np.asarray(amounts, dtype=np.float64)
    return round_money(sums.ravel(), like).reshape(sums.shape)


@dataclass(frozen=True, kw_only=True)
class CostItems:
    """The parts of a total cost.

    Attributes:
        owned_examples: The value of the examples you own, at the price before any discount.
        new_examples: The price of the examples that are bought.
        order_fees: The fees for the orders.
        cpu: The cost of the training time.
        errors: The cost of the model's errors, over all predictions.
    """

    owned_examples: float
    new_examples: float
    order_fees: float
    cpu: float
    errors: float

    @property
    def total(self) -> float:
        """The sum of all the parts."""
        return self.owned_examples + self.new_examples + self.order_fees + self.cpu + self.errors


@dataclass(frozen=True, kw_only=True)
class Prices:
    """The prices and the budget that `read_prices` found in a file.

    Give both to a plan, as in `plan(curve, prices.costs, budget=prices.budget)`.

    Attributes:
        costs: The prices.
        budget: The most to spend on new examples and fees, or None if there is no limit.
    """

    costs: Costs
    budget: float | None = None


TIERINGS = ("graduated", "all-units")
_TIERING_FIX = (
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
            f"{kind}s is {given!r:.60}, but it must pair numbers of examples with prices, "
            f"as in {_EXAMPLES[kind]}."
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
        steps[count] = as_price(f"The price of the {kind} at {count:,}", price)
        if kind == "pack" and 0 < steps[count] < LOWEST_PACK_PRICE:
            raise InputError(
                f"The price of the pack of {count:,} is {steps[count]:g}, which is too small: the limit is "
                f"{LOWEST_PACK_PRICE:g}. Give 0, or give all prices in a smaller unit."
            )
    return tuple(sorted(steps.items()))


def as_tiering(given: Any) -> Any:
    if given is not None and given not in TIERINGS:
        raise InputError(f"The tiering is {given!r:.60}. {_TIERING_FIX}")
    return given


def check_price_list(
    per_example: float | None, tiers: Steps, tiering: Any, packs: Steps, min_order: int
) -> None:
    if per_example is None and not tiers and not packs:
        raise InputError("Examples have no price. Give per_example, tiers or packs.")
    if tiers and packs:
        raise InputError("Tiers and packs cannot be combined. Make a plan with each, and compare the plans.")
    if not tiers:
        if tiering is not None:
            raise InputError("A tiering is given, but no tiers. Add tiers, or leave out the tiering.")
        return
    if tiering is None:
        raise InputError(f"The tiers have no tiering. {_TIERING_FIX}")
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
