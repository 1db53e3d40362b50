"""The limits on what a buyer can order."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from dataworth.model.checks import LARGEST_SIZE, Ints, as_amount, as_count, as_counts
from dataworth.model.costs import rounded
from dataworth.model.errors import InputError
from dataworth.model.value import ArrayValue

HORIZON_FACTOR = 1_000
LEAST_HORIZON = 1_000_000


@dataclass(frozen=True, eq=False, init=False)
class Limits(ArrayValue):
    """The limits within which a plan chooses its order.

    Each argument is available as an attribute.

    Args:
        owned: The number of examples you own.
        available: The largest number of examples that you could own, including those you own now.
        sizes: The only training sizes that you can end with. They are stored in ascending order, starting
            with `owned`, which is always allowed.
        budget: The most that can still be spent on orders.
        rounds: The number of orders that can still be placed, or None for no limit.
    """

    owned: int
    available: int | None
    sizes: Ints | None
    budget: float | None
    rounds: int | None

    def __init__(
        self,
        *,
        owned: int,
        available: int | None = None,
        sizes: ArrayLike | None = None,
        budget: float | None = None,
        rounds: int | None = None,
    ) -> None:
        owned = as_count("owned", owned, least=0)
        if available is not None and (available := as_count("available", available)) < owned:
            raise too_few_available(available, owned)
        self._store(
            owned=owned,
            available=available,
            sizes=None if sizes is None else _allowed(as_sizes(sizes), owned, available),
            # Rounded as the cost of an order is, so that an order that costs exactly the budget is allowed.
            budget=None if budget is None else float(rounded(as_amount("budget", budget))),
            rounds=None if rounds is None else as_count("rounds", rounds, least=0),
        )

    @property
    def open_ended(self) -> bool:
        """Whether the supply is unlimited, so that `largest` is only where the search stops."""
        return self.available is None and self.sizes is None

    @cached_property
    def largest(self) -> int:
        """The largest training size that is considered, regardless of the budget.

        If the supply is unlimited, it is 1,000 times `owned`, and at least one million.
        """
        if self.rounds == 0:
            return self.owned
        if self.sizes is not None:
            return int(self.sizes[-1])
        if self.available is not None:
            return self.available
        return min(max(HORIZON_FACTOR * self.owned, LEAST_HORIZON), LARGEST_SIZE)


def too_few_available(available: int, owned: int) -> InputError:
    return InputError(
        f"available is {available:,}, below the {owned:,} already owned. "
        "Give the number that you own plus the number that you could buy."
    )


def as_sizes(given: ArrayLike) -> Ints:
    """The distinct sizes, in ascending order."""
    sizes = as_counts("sizes", given).ravel()
    return sizes if (sizes[1:] > sizes[:-1]).all() else np.unique(sizes)


def _allowed(sizes: Ints, owned: int, available: int | None) -> Ints:
    first, last = np.searchsorted(sizes, [owned, available or LARGEST_SIZE], side="right")
    return np.concatenate([[owned], sizes[first:last]])
