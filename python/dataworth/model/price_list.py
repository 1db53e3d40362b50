"""Price lists: single examples in tiers, and packs."""

import math
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

import numpy as np

from dataworth.model.checks import LARGEST_SIZE, Floats
from dataworth.model.errors import InputError

Tiering = Literal["graduated", "all-units"]
# Pairs of a count of examples and a price, in ascending order of count.
Steps = tuple[tuple[int, float], ...]


@dataclass(frozen=True, kw_only=True)
class OrderItem:
    """One line of an order: a number of packs of one size, or of single examples at one price.

    Attributes:
        quantity: The number of packs, or of single examples.
        pack_size: The number of examples in each pack. It is 1 for single examples.
        price: The price of one pack, or of one single example.
    """

    quantity: int
    pack_size: int
    price: float


class PriceLine(NamedTuple):
    """An order of k examples, from `low` to `high`, costs `unit * k + fixed` and at most `slack` more."""

    low: int
    high: int
    unit: float
    fixed: float
    slack: float = 0.0


class PackTable(NamedTuple):
    """The core's input for pricing packs. The pack that is cheapest per example has `period * divisor`."""

    table: Floats
    divisor: int
    period: int
    bulk_price: float
    single: float | None


class PriceList(Hashable, Protocol):
    """The price of an order's examples, before any minimum or fee."""

    @property
    def step(self) -> int:
        """Every order on sale is a multiple of this."""

    @property
    def divisor(self) -> int:
        """Along one line, no order is cheaper than a smaller one unless it is a multiple of this."""

    @property
    def lines(self) -> tuple[PriceLine, ...]:
        """Lines that cover every order size from 1, in ascending order."""

    @property
    def packs(self) -> PackTable | None:
        """The table of pack prices, or None if the lines give every price exactly."""

    def items(self, examples: int) -> Iterator[OrderItem]:
        """The items of the cheapest order of this many examples."""


class TierList:
    """Single examples, whose price changes with the size of the order. The first tier starts at 1."""

    step = divisor = 1
    packs = None

    def __init__(self, tiers: Steps, tiering: Tiering | None) -> None:
        self._graduated = tiering == "graduated"
        ends = [start - 1 for start, _ in tiers[1:]] + [LARGEST_SIZE]
        lines, earlier = [], 0.0
        for (start, unit), end in zip(tiers, ends, strict=True):
            lines.append(
                PriceLine(start, end, unit, earlier - (start - 1) * unit if self._graduated else 0.0)
            )
            earlier += (end - start + 1) * unit
        self.lines = tuple(lines)

    def items(self, examples: int) -> Iterator[OrderItem]:
        for line in self.lines:
            if self._graduated and line.low <= examples:
                quantity = min(examples, line.high) - line.low + 1
                yield OrderItem(quantity=quantity, pack_size=1, price=line.unit)
            elif line.low <= examples <= line.high:
                yield OrderItem(quantity=examples, pack_size=1, price=line.unit)


_LONGEST_TABLE = 2**22
_SAME_PRICE = 1e-12


class PackList:
    """Packs, and single examples too if `single` is their price.

    A table holds the cheapest price of each multiple of the packs' common divisor. It ends where every
    further order is best made of a smaller one plus the pack that is cheapest per example.
    """

    def __init__(self, packs: Steps, single: float | None) -> None:
        self.divisor = math.gcd(*(size for size, _ in packs))
        self._single = single
        self._offers = [OrderItem(quantity=1, pack_size=size, price=price) for size, price in reversed(packs)]
        if single is not None:
            self._offers.append(OrderItem(quantity=self.divisor, pack_size=1, price=single))
        self._bulk = min(self._offers, key=lambda offer: offer.price / offer.pack_size)
        self._table = self._table_until_periodic()
        bulk = self._length(self._bulk), self._cost(self._bulk)
        self.packs = PackTable(self._table, self.divisor, *bulk, single)

        self.step = self.divisor if single is None else 1
        bulk_size = self._bulk.pack_size
        self.lines: tuple[PriceLine, ...] = (self._line(1, LARGEST_SIZE),)
        # Orders too small for the cheapest pack cost more per example. A tighter bound speeds up searches.
        if self._offers[-1].pack_size < bulk_size:
            self.lines = (self._line(1, bulk_size - 1), self._line(bulk_size, LARGEST_SIZE))

    def _line(self, low: int, high: int) -> PriceLine:
        """A line at the lowest price per example among the offers of at most `high` examples."""
        unit = min(offer.price / offer.pack_size for offer in self._offers if offer.pack_size <= high)
        table = self._table[: high // self.divisor + 1]
        excess = table - unit * self.divisor * np.arange(table.size)
        singles = 0.0 if self._single is None else (self._single - unit) * (self.divisor - 1)
        return PriceLine(low, high, unit, 0.0, float(excess[np.isfinite(excess)].max()) + singles)

    def items(self, examples: int) -> Iterator[OrderItem]:
        multiples, left_over = divmod(examples, self.divisor)
        # This many bulk packs reduce the order to a size that is in the table.
        repeats = max((multiples - self._table.size) // self.packs.period + 1, 0)
        rest = multiples - repeats * self.packs.period
        for offer in self._offers:
            counts = np.arange(rest // self._length(offer) + 1)
            prices = self._table[rest - counts * self._length(offer)] + counts * self._cost(offer)
            count = int(counts[np.isclose(prices, self._table[rest], rtol=_SAME_PRICE, atol=0)][-1])
            rest -= count * self._length(offer)
            quantity = (count + repeats * (offer is self._bulk)) * offer.quantity
            quantity += left_over * (offer is self._offers[-1])
            if quantity:
                yield OrderItem(quantity=quantity, pack_size=offer.pack_size, price=offer.price)

    def _length(self, offer: OrderItem) -> int:
        return offer.quantity * offer.pack_size // self.divisor

    @staticmethod
    def _cost(offer: OrderItem) -> float:
        return offer.quantity * offer.price

    def _table_until_periodic(self) -> Floats:
        longest, period = self._length(self._offers[0]), self._length(self._bulk)
        length = 2 * longest
        while length <= _LONGEST_TABLE:
            table = self._cheapest(length)
            # An entry depends on the `longest` before it, so once those repeat, all later ones do.
            repeated = table[-longest - period : -period] + self._cost(self._bulk)
            if np.allclose(table[-longest:], repeated, rtol=_SAME_PRICE, atol=0):
                return table
            length *= 2
        raise InputError(
            "The packs combine in too many ways to price every order. "
            "Round their sizes, so that they share a divisor such as 10 or 100."
        )

    def _cheapest(self, length: int) -> Floats:
        """Solve the unbounded knapsack, one offer at a time. Each row adds one more of the offer."""
        table = np.full(length, np.inf)
        table[0] = 0
        for offer in self._offers:
            width = self._length(offer)
            rows = np.pad(table, (0, -length % width), constant_values=np.inf).reshape(-1, width)
            paid = self._cost(offer) * np.arange(len(rows))[:, None]
            table = np.minimum(table, (np.minimum.accumulate(rows - paid) + paid).ravel()[:length])
        return table
