"""Repeatable packs: the cheapest way to make up any order exactly."""

import math
from collections.abc import Iterator

import numpy as np

from dataworth.model.arrays import LARGEST_SIZE, Floats
from dataworth.model.errors import InputError
from dataworth.model.price_list import OrderItem, PriceLine, Steps

_LONGEST_TABLE = 2**22
_SAME_PRICE = 1e-12


class PackList:
    """Packs, and single examples too if `single` is their price.

    A table holds the cheapest price of each multiple of the packs' common divisor. It ends where every
    further order is best made of a smaller one plus the pack that is cheapest per example.
    """

    def __init__(self, packs: Steps, single: float | None) -> None:
        self._divisor = math.gcd(*(size for size, _ in packs))
        self._single = single
        self._offers = [OrderItem(quantity=1, pack_size=size, price=price) for size, price in reversed(packs)]
        if single is not None:
            self._offers.append(OrderItem(quantity=self._divisor, pack_size=1, price=single))
        self._bulk = min(self._offers, key=lambda offer: offer.price / offer.pack_size)
        self._table = self._settled_table()

        self.step = self._divisor if single is None else 1
        unit = self._bulk.price / self._bulk.pack_size
        excess = self._table - unit * self._divisor * np.arange(self._table.size)
        slack = float(excess[np.isfinite(excess)].max()) + (single or 0.0) * (self._divisor - 1)
        self.lines = (PriceLine(1, LARGEST_SIZE, unit, 0.0, slack),)

    def price(self, examples: Floats) -> Floats:
        multiples, left_over = np.divmod(examples, self._divisor)
        repeats, rest = self._within_table(multiples)
        packed = self._table[rest.astype(np.intp)] + repeats * self._cost(self._bulk)
        return (
            np.where(left_over > 0, np.inf, packed)
            if self._single is None
            else packed + left_over * self._single
        )

    def items(self, examples: int) -> Iterator[OrderItem]:
        multiples, left_over = divmod(examples, self._divisor)
        repeats, rest = map(int, self._within_table(np.asarray(float(multiples))))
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
        return offer.quantity * offer.pack_size // self._divisor

    @staticmethod
    def _cost(offer: OrderItem) -> float:
        return offer.quantity * offer.price

    def _within_table(self, multiples: Floats) -> tuple[Floats, Floats]:
        """How many bulk packs bring each order down into the table, and to where."""
        period = self._length(self._bulk)
        repeats = np.maximum((multiples - self._table.size) // period + 1, 0)
        return repeats, multiples - repeats * period

    def _settled_table(self) -> Floats:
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
        """The unbounded knapsack, an offer at a time: a row down is one more of it."""
        table = np.full(length, np.inf)
        table[0] = 0
        for offer in self._offers:
            width = self._length(offer)
            rows = np.pad(table, (0, -length % width), constant_values=np.inf).reshape(-1, width)
            paid = self._cost(offer) * np.arange(len(rows))[:, None]
            table = np.minimum(table, (np.minimum.accumulate(rows - paid) + paid).ravel()[:length])
        return table
