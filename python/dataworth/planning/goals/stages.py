"""The cheapest way to a goal in stages. The core finds it by dynamic programming over the futures.

After each order, the buyer makes a noisy measurement of the true loss. There are then three choices: stop,
because the goal is met or out of reach; place a last order that reaches the goal with the required
confidence; or place a smaller order and measure again.
"""

import math
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from dataworth._core import GoalPolicy
from dataworth.model.checks import Floats, Ints, read_only
from dataworth.model.costs import rounded
from dataworth.model.forecast import FUTURES
from dataworth.model.protocols import Goal
from dataworth.planning.goals.prospect import hopeless_below

# A stage adds at least this share of the examples owned. The effect of a smaller one could not be measured.
LEAST_STEP = 0.2
_RUNS_PER_FUTURE = 8
_ROWS_PER_BLOCK = 64


class Ending(NamedTuple):
    """The median outcome of the simulated stages, and the median costs of success and of giving up."""

    size: int
    cost: float
    orders: int
    success_chance: float
    success_cost: float | None
    give_up_cost: float | None


@dataclass(frozen=True, kw_only=True)
class Ladder:
    """The sizes at which a stage can end, in ascending order from the number owned.

    Attributes:
        futures: Equally likely true losses, with a column for each size.
        possible: Whether each future meets the goal anywhere within the limits.
        noise: The standard deviation of a measurement at each size.
        bills: The cost of an order from one size (row) to another, or infinity if it is not allowed.
        overhead: The assumed cost of waiting and measuring again, for an order up to each size.
        budget: The most that all the orders may cost together, or infinity.
    """

    goal: Goal
    sizes: Ints
    futures: Floats
    possible: Floats
    noise: Floats
    bills: Floats
    overhead: Floats
    budget: float = math.inf


class Stages:
    """The best choices after the first order. `rounds` is the number of orders that may follow it."""

    def __init__(self, ladder: Ladder, rounds: int | None) -> None:
        self._ladder, goal = ladder, ladder.goal
        sizes, futures = ladder.sizes.astype(float), np.ascontiguousarray(ladder.futures.T)
        terms = goal.error, goal.confidence, hopeless_below(goal), LEAST_STEP
        self._arrays = sizes, futures, ladder.possible, ladder.noise, ladder.bills, ladder.overhead, terms
        self._policy = GoalPolicy(self._arrays, rounds)

    def cost_after(self) -> Floats:
        """The expected remaining cost after a measurement at each size."""
        return self._policy.cost_after()

    def ending(self, first: int) -> Ending:
        """Simulates the later orders, after a first order up to the size with index `first`."""
        ladder = self._ladder
        noise = _measurement_noise(-(-ladder.sizes.size // _ROWS_PER_BLOCK))
        places, spent, orders = self._policy.play(self._arrays, first, noise).reshape(-1, 3).T
        place, spent, orders = _within_budget(ladder, first, places.astype(np.intp), spent, orders)
        reached = ladder.futures[np.arange(place.size) // _RUNS_PER_FUTURE, place] <= ladder.goal.error
        return Ending(
            size=int(_median(ladder.sizes[place])),
            cost=_median(spent),
            orders=int(_median(orders)),
            success_chance=float(reached.mean()),
            success_cost=_median(spent[reached]) if reached.any() else None,
            give_up_cost=None if reached.all() else _median(spent[~reached]),
        )


def _within_budget(
    ladder: Ladder, first: int, place: Ints, spent: Floats, orders: Floats
) -> tuple[Ints, Floats, Floats]:
    """Ends the runs that overspent at the largest size that they can afford.

    The policy knows only the current size, so it misses the fees and lost discounts of earlier stages.
    """
    if not (over := np.flatnonzero(rounded(spent) > ladder.budget)).size:
        return place, spent, orders
    at_once, indices = ladder.bills[0], np.arange(ladder.sizes.size)
    totals = rounded(at_once + (spent - at_once[place])[over, None])
    affordable = (totals <= ladder.budget) & (totals > at_once[first]) & (indices < place[over, None])
    end = np.maximum((indices * affordable).max(axis=1), first)
    place[over] = end
    spent[over] = np.where(end > first, totals[np.arange(over.size), end], at_once[first])
    orders[over] = np.where(end > first, orders[over], 1)
    return place, spent, orders


@cache
def _measurement_noise(blocks: int) -> Floats:
    """Noise with a row per measurement and a column per run. Adding blocks does not change earlier rows."""
    return read_only(
        np.random.default_rng(0).logistic(size=(blocks * _ROWS_PER_BLOCK, FUTURES * _RUNS_PER_FUTURE))
    )


def _median(values: Floats | Ints) -> float:
    """One of the values, so that it is a size or a bill that can occur."""
    return float(np.sort(values)[values.size // 2])
