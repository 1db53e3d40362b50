"""What a buyer has, and what it may still do."""

from __future__ import annotations

from dataclasses import dataclass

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
    """The bounds of a purchase.

    Args:
        owned: Examples in hand.
        available: The most that one could own.
        sizes: The only totals that one may end with. Kept rising from `owned`, which is always allowed.
        budget: The most that may still be spent on orders.
        rounds: How many orders may still be placed; None for as many as pay.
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
            # Rounded as the cost of an order is, so that an order of just the budget is within it.
            budget=None if budget is None else float(rounded(as_amount("budget", budget))),
            rounds=None if rounds is None else as_count("rounds", rounds, least=0),
        )

    @property
    def open_ended(self) -> bool:
        """Whether `largest` is only the horizon of the search, and no limit of the buyer's."""
        return self.available is None and self.sizes is None

    @property
    def largest(self) -> int:
        """The largest total that is considered, whatever the budget."""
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
        "It is the most that you could own in all, so add those to what is on sale."
    )


def as_sizes(given: ArrayLike) -> Ints:
    """Distinct counts, rising."""
    sizes = as_counts("sizes", given).ravel()
    return sizes if (sizes[1:] > sizes[:-1]).all() else np.unique(sizes)


def _allowed(sizes: Ints, owned: int, available: int | None) -> Ints:
    first, last = np.searchsorted(sizes, [owned, available or LARGEST_SIZE], side="right")
    return np.concatenate([[owned], sizes[first:last]])
