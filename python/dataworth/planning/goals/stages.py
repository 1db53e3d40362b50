"""The cheapest way to a goal in stages. The core finds it by dynamic programming over the futures.

After each order the buyer measures, and sees the true loss through noise. The buyer then stops, as the goal
is met or hopeless; places a last order, up to where the goal has the confidence asked; or places a smaller
one and measures again.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from dataworth._core import GoalPolicy
from dataworth.model.checks import Floats, Ints, read_only
from dataworth.model.forecast import FUTURES
from dataworth.model.protocols import Goal
from dataworth.planning.goals.prospect import hopeless_below

# No stage adds less than this share of what is owned: a measurement could not tell it from nothing.
LEAST_STEP = 0.2
_RUNS_PER_FUTURE = 8
_ROWS_OF_LUCK = 64


class Ending(NamedTuple):
    """Medians of how the stages end, and the same apart for the runs that reach the goal and the rest."""

    size: int
    cost: float
    orders: int
    success_chance: float
    success_cost: float | None
    give_up_cost: float | None


@dataclass(frozen=True, kw_only=True)
class Ladder:
    """The sizes that one may pass through, rising from what is owned.

    Attributes:
        futures: Equally likely true losses, with a column for each size.
        possible: Whether each future meets the goal anywhere within the limits.
        noise: The standard deviation of a measurement at each size.
        bills: What going from one size (row) to another costs; infinite where that is ruled out.
        overhead: The assumed cost of waiting and measuring again, for an order up to each size.
    """

    goal: Goal
    sizes: Ints
    futures: Floats
    possible: Floats
    noise: Floats
    bills: Floats
    overhead: Floats


class Stages:
    """The best choices after the first order. `rounds` is the number of orders that may follow it."""

    def __init__(self, ladder: Ladder, rounds: int | None) -> None:
        self._ladder, goal = ladder, ladder.goal
        sizes, futures = ladder.sizes.astype(float), np.ascontiguousarray(ladder.futures.T)
        terms = goal.error, goal.confidence, hopeless_below(goal), LEAST_STEP
        self._arrays = sizes, futures, ladder.possible, ladder.noise, ladder.bills, ladder.overhead, terms
        self._policy = GoalPolicy(self._arrays, rounds)

    def cost_after(self) -> Floats:
        """What is still to be spent, on average, once one measures at each size."""
        return self._policy.cost_after()

    def ending(self, first: int) -> Ending:
        """Simulates the later orders, after a first order up to the size with index `first`."""
        ladder = self._ladder
        luck = _luck(-(-ladder.sizes.size // _ROWS_OF_LUCK))
        places, spent, orders = self._policy.play(self._arrays, first, luck).reshape(-1, 3).T
        place = places.astype(np.intp)
        reached = ladder.futures[np.arange(place.size) // _RUNS_PER_FUTURE, place] <= ladder.goal.error
        return Ending(
            size=int(_median(ladder.sizes[place])),
            cost=_median(spent),
            orders=int(_median(orders)),
            success_chance=float(reached.mean()),
            success_cost=_median(spent[reached]) if reached.any() else None,
            give_up_cost=None if reached.all() else _median(spent[~reached]),
        )


@cache
def _luck(blocks: int) -> Floats:
    """The noise of each run's measurements, a row for each. More blocks leave the first as they are."""
    return read_only(
        np.random.default_rng(0).logistic(size=(blocks * _ROWS_OF_LUCK, FUTURES * _RUNS_PER_FUTURE))
    )


def _median(values: Floats | Ints) -> float:
    """One of the values, so that it is a size or a bill that can occur."""
    return float(np.sort(values)[values.size // 2])
