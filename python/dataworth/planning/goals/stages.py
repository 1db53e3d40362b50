"""The cheapest way to a goal in stages, by dynamic programming over the forecast's futures.

After each order the buyer measures, and sees the true loss through noise. A reading shifts the weight of
the futures. The buyer then stops, as the goal is met or hopeless; places a last order, up to where the goal
has the confidence asked; or places a smaller one and measures again. Working back from the largest size
gives the cheapest choice for every reading, and so the cheapest first order.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dataworth.model.checks import Floats, Ints
from dataworth.model.protocols import Goal
from dataworth.planning.goals.prospect import hopeless_below

# No stage adds less than this share of what is owned: a measurement could not tell it from nothing.
LEAST_STEP = 0.2
_QUANTILES = np.linspace(0, 1, 13)[1:-1]
# Readings are told apart finely around the goal, in standard deviations of the noise.
_AROUND_GOAL = np.array([-3, -2, -1.5, -1, -0.5, 0, 1])
_LOGISTIC_SCALE = np.sqrt(3) / np.pi
_RUNS_PER_FUTURE = 8
# More orders than these save nothing that shows, so such a limit counts as none.
_MANY_ROUNDS = 6


class Choices(NamedTuple):
    """By size (rows) and reading: the place of the next size (its own, to stop), and if that is the last."""

    place: Ints
    last: Ints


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
        overhead: What an order up to each size is held to cost besides.
    """

    goal: Goal
    sizes: Ints
    futures: Floats
    possible: Floats
    noise: Floats
    bills: Floats
    overhead: Floats


class Stages:
    """The best choices after the first order, with so many `rounds` left then."""

    def __init__(self, ladder: Ladder, rounds: int | None) -> None:
        self._ladder = ladder
        self._readings = [_chances_of_readings(ladder, place) for place in range(ladder.sizes.size)]
        self._by_rounds: list[Choices] = []
        self._to_come = np.full(ladder.futures.shape, np.inf)
        self._endless = rounds is None or rounds >= _MANY_ROUNDS
        for _ in range(1 if rounds is None or self._endless else rounds):
            self._add_round()

    def cost_after(self) -> Floats:
        """What is still to be spent, on average, once one measures at each size."""
        mean: Floats = self._to_come.mean(axis=0)
        return mean

    def ending(self, first: int) -> Ending:
        """Play the choices out, from a first order up to the size at that place."""
        ladder, draws = self._ladder, np.random.default_rng(0)
        future = np.repeat(np.arange(len(ladder.futures)), _RUNS_PER_FUTURE)
        place, spent = np.full(future.size, first), np.full(future.size, ladder.bills[0, first])
        orders, going = np.ones(future.size, int), np.ones(future.size, bool)
        cumulative = np.cumsum(self._readings, axis=2)[:, :, :-1]
        for choices in self._by_rounds * ladder.sizes.size if self._endless else self._by_rounds[::-1]:
            reading = (cumulative[place, future] < draws.random((future.size, 1))).sum(axis=1)
            following = np.where(going, choices.place[place, reading], place)
            going &= choices.last[place, reading] == 0
            spent += ladder.bills[place, following]
            orders += following > place
            place = following
            if not going.any():
                break
        reached = ladder.futures[future, place] <= ladder.goal.error
        return Ending(
            size=int(_median(ladder.sizes[place])),
            cost=_median(spent),
            orders=int(_median(orders)),
            success_chance=float(reached.mean()),
            success_cost=_median(spent[reached]) if reached.any() else None,
            give_up_cost=None if reached.all() else _median(spent[~reached]),
        )

    def _add_round(self) -> None:
        ladder, count = self._ladder, self._ladder.sizes.size
        # With no limit on rounds, a size builds on the larger ones of this same pass.
        to_come = self._to_come if self._endless else np.empty_like(self._to_come)
        choices = Choices(*np.zeros((2, count, self._readings[0].shape[1]), np.int64))
        for place in reversed(range(count)):
            readings, prices = self._readings[place], ladder.bills[place] + ladder.overhead
            prices[place] = 0
            weights = (readings / readings.sum(axis=0)).T
            largest = int(np.flatnonzero(np.isfinite(prices))[-1])
            hopeless = weights @ ladder.possible < hopeless_below(ladder.goal)
            ends = np.where(hopeless, place, self._last_orders(weights, prices, largest))
            # Giving up on a goal that was possible is no saving.
            paid = np.where(hopeless, ladder.possible[:, None] * prices[largest], prices[ends])
            choices.place[place], choices.last[place] = ends, True

            a_stage_on = ladder.sizes > ladder.sizes[place] * (1 + LEAST_STEP)
            onward = np.flatnonzero(a_stage_on & np.isfinite(prices + self._to_come[0]))
            if onward.size:
                outcomes = prices[onward] + self._to_come[:, onward]
                expected = weights @ outcomes
                best, staged = expected.argmin(axis=1), expected.min(axis=1) < prices[ends]
                paid = np.where(staged, outcomes[:, best], paid)
                choices.place[place], choices.last[place] = np.where(staged, onward[best], ends), ~staged
            to_come[:, place] = (readings * paid).sum(axis=1)
        self._to_come = to_come
        self._by_rounds.append(choices)

    def _last_orders(self, weights: Floats, prices: Floats, largest: int) -> Ints:
        """For each reading, the cheapest size at which the goal has its confidence.

        Where none has, it is the largest, so that running out of rounds never looks like a saving.
        """
        ladder = self._ladder
        sure = weights @ (ladder.futures <= ladder.goal.error) >= ladder.goal.confidence
        offers = np.where(sure, prices, np.inf)
        return np.where(np.isfinite(offers.min(axis=1)), offers.argmin(axis=1), largest)


def _median(values: Floats | Ints) -> float:
    """One of the values, so that it is a size or a bill that can occur."""
    return float(np.quantile(values, 0.5, method="higher"))


def _chances_of_readings(ladder: Ladder, place: int) -> Floats:
    """For each future (rows), the chance that a measurement at that size falls in each band."""
    losses, noise = ladder.futures[:, place], ladder.noise[place]
    edges = np.sort(
        np.concatenate([np.quantile(losses, _QUANTILES), ladder.goal.error + noise * _AROUND_GOAL])
    )
    below = 0.5 + 0.5 * np.tanh((edges - losses[:, None]) / (2 * noise * _LOGISTIC_SCALE))
    # The trace keeps a band that nothing falls in from dividing by zero.
    chances: Floats = np.diff(below, axis=1, prepend=0, append=1) + 1e-12
    return chances
