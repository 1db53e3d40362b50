"""What every price list offers, and the list that sells examples one by one."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

import numpy as np

from dataworth.model.arrays import LARGEST_SIZE, Floats

Tiering = Literal["graduated", "all-units"]
# Pairs of a count of examples and a price, by rising count.
Steps = tuple[tuple[int, float], ...]


@dataclass(frozen=True, kw_only=True)
class OrderItem:
    """`quantity` packs of `pack_size` examples, at `price` a pack. Single examples are packs of 1."""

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


class PriceList(Protocol):
    """The price of an order's examples, before any minimum or fee."""

    @property
    def step(self) -> int:
        """Every order on sale is a multiple of this."""

    @property
    def lines(self) -> tuple[PriceLine, ...]:
        """Rising, and covering every order from 1."""

    def price(self, examples: Floats) -> Floats:
        """Of exactly so many examples, each at least 1; infinite where they are not on sale."""

    def items(self, examples: int) -> Iterator[OrderItem]:
        """What makes up that price."""


class TierList:
    """Single examples, whose price changes with the size of the order. The first tier starts at 1."""

    step = 1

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
        self._starts, _, self._units, self._fixed, _ = np.array(lines).T

    def price(self, examples: Floats) -> Floats:
        tier = np.searchsorted(self._starts, examples, side="right") - 1
        prices: Floats = examples * self._units[tier] + self._fixed[tier]
        return prices

    def items(self, examples: int) -> Iterator[OrderItem]:
        for line in self.lines:
            if self._graduated and line.low <= examples:
                quantity = min(examples, line.high) - line.low + 1
                yield OrderItem(quantity=quantity, pack_size=1, price=line.unit)
            elif line.low <= examples <= line.high:
                yield OrderItem(quantity=examples, pack_size=1, price=line.unit)
