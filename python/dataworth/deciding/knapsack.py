"""The multiple-choice knapsack problem: one option from each project's menu, within one budget.

Branch and bound on the linear relaxation. A branch that has few options left is finished by dynamic
programming. The search has a limit on its work, and always returns an upper bound.
"""

import heapq
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import NamedTuple

import numpy as np

from dataworth.model.checks import Bools, Floats, Ints

# This is above the floating-point error of a sum, and below the rounding of an order's cost.
_ROUNDING = 1e-13
# Work is counted in options looked at. A branch, and a step of the dynamic program, cost this much more.
_WORK_OF_A_BRANCH = 2**13
_WORK_OF_A_STEP = 2**9
_MOST_WORK_OF_A_PROGRAM = 2**21
_MOST_OPTIONS_OF_A_PROGRAM = 2**12


@dataclass(frozen=True)
class Menus:
    """Every project's options, one project after another. Within a project, cost and saving both rise."""

    project: Ints
    order: Ints
    cost: Floats
    saving: Floats

    @classmethod
    def of(cls, orders: Ints, costs: Floats, savings: Floats) -> "Menus":
        """Builds menus from tables with a row for each project, and drops the dominated options."""
        by_cost = np.argsort(costs, axis=1, kind="stable")
        costs, savings = (np.take_along_axis(each, by_cost, 1) for each in (costs, savings))
        useful = costs < np.inf
        useful[:, 1:] &= savings[:, 1:] > np.maximum.accumulate(savings, axis=1)[:, :-1]
        menus = cls(
            np.nonzero(useful)[0],
            np.take_along_axis(orders, by_cost, 1)[useful],
            costs[useful],
            savings[useful],
        )
        return menus.only(np.append((np.diff(menus.cost) != 0) | (np.diff(menus.project) != 0), True))

    @cached_property
    def starts(self) -> Ints:
        return np.flatnonzero(np.diff(self.project, prepend=-1))

    @property
    def lasts(self) -> Ints:
        return np.append(self.starts[1:] - 1, self.project.size - 1)

    def only(self, kept: Bools | Ints) -> "Menus":
        return Menus(self.project[kept], self.order[kept], self.cost[kept], self.saving[kept])

    def best(self, values: Floats) -> Ints:
        """The position of each project's highest value. Ties go to the cheaper option."""
        highest = np.flatnonzero(values == np.maximum.reduceat(values, self.starts)[self.project])
        return highest.compress(np.diff(self.project[highest], prepend=-1) != 0)


class Solution(NamedTuple):
    """One option for each project, and an upper bound on the saving of any choice from the menus.

    `rate` is what one more unit of budget saves in the relaxation.
    """

    chosen: Menus
    bound: float
    rate: float


def solve(menus: Menus, budget: float, *, work: int, tolerance: float = 0.0) -> Solution:
    """Stops once the saving is within the share `tolerance` of the bound. The cheapest options must fit."""
    budget *= 1 + _ROUNDING
    best, arrival = menus.only(menus.starts), count()
    rates: list[float] = []
    branches = [(-np.inf, next(arrival), menus)]
    while branches and (not rates or work > 0):
        if -branches[0][0] <= best.saving.sum() * (1 + tolerance):
            break
        menus = heapq.heappop(branches)[2]
        work -= menus.project.size + _WORK_OF_A_BRANCH
        relaxed = _relaxation(menus, budget)
        rates.append(relaxed.rate)
        best = _better(best, _filled(menus, relaxed.picks, budget))
        gap = relaxed.bound - best.saving.sum()
        if relaxed.split is None or gap <= 4 * _ROUNDING * (relaxed.bound + relaxed.rate * budget):
            continue
        # An option whose shortfall alone exceeds the gap cannot be part of a better solution.
        values = menus.saving - relaxed.rate * menus.cost
        shortfalls = np.maximum(values[relaxed.picks][menus.project] - values, 0)
        menus, shortfalls = menus.only(shortfalls <= gap), shortfalls[shortfalls <= gap]
        if gap > tolerance * relaxed.bound:
            picks, used = _dynamic_program(menus, shortfalls, gap, budget, min(work, _MOST_WORK_OF_A_PROGRAM))
            work -= used
            if picks is not None:
                best = _better(best, menus.only(picks))
                continue
        project, most = relaxed.split
        for side in (menus.cost <= most, menus.cost > most):
            branch = menus.only(side | (menus.project != project))
            if branch.starts.size == menus.starts.size and branch.cost[branch.starts].sum() <= budget:
                heapq.heappush(branches, (-relaxed.bound, next(arrival), branch))
    return Solution(best, max(float(best.saving.sum()), -branches[0][0] if branches else 0.0), rates[0])


def _better(one: Menus, other: Menus) -> Menus:
    return other if other.saving.sum() > one.saving.sum() else one


class _Relaxation(NamedTuple):
    """`picks` fit the budget. `split` is the project that would take a part of an option, and its spend."""

    picks: Ints
    bound: float
    rate: float
    split: tuple[int, float] | None


def _relaxation(menus: Menus, budget: float) -> _Relaxation:
    """Finds the rate at which the projects, each charged that much for every unit, spend the budget."""
    low, high = menus.starts, menus.lasts
    if menus.cost[high].sum() <= budget:
        return _Relaxation(high, float(menus.saving[high].sum()), 0.0, None)
    places = np.arange(menus.project.size)
    while True:
        steps = menus.cost[high] - menus.cost[low]
        rate = float((menus.saving[high] - menus.saving[low]).sum() / steps.sum())
        open_options = menus.only(places)
        picks = places[open_options.best(open_options.saving - rate * open_options.cost)]
        if np.array_equal(picks, low) or np.array_equal(picks, high):
            break
        low, high = (picks, high) if menus.cost[picks].sum() <= budget else (low, picks)
        places = places[(places >= low[open_options.project]) & (places <= high[open_options.project])]
    spare = budget - menus.cost[low].sum()
    fits = np.cumsum(steps) <= spare
    fits[np.flatnonzero(steps)[-1] :] = False  # All steps together do not fit, whatever the rounding.
    project = int(fits.argmin())
    most = menus.cost[low[project]] + spare - steps[fits].sum()
    split = project, float(min(most, np.nextafter(menus.cost[high[project]], 0)))
    return _Relaxation(np.where(fits, high, low), float(menus.saving[low].sum() + rate * spare), rate, split)


def _filled(menus: Menus, picks: Ints, budget: float) -> Menus:
    """Spends what is left, each time on the one change that saves most."""
    picks, places = picks.copy(), np.arange(menus.project.size)
    while True:
        current = picks[menus.project[places]]
        spare = budget - menus.cost[picks].sum()
        possible = (places > current) & (menus.cost[places] - menus.cost[current] <= spare)
        if not possible.any():
            return menus.only(picks)
        places, current = places[possible], current[possible]
        change = places[np.argmax(menus.saving[places] - menus.saving[current])]
        picks[menus.project[change]] = change


def _dynamic_program(
    menus: Menus, shortfalls: Floats, gap: float, budget: float, most_work: int
) -> tuple[Ints | None, int]:
    """The best picks of those whose shortfalls sum to at most `gap`, and the work done.

    It adds a project at a time, and keeps the partial choices that no cheaper one beats (Nemhauser and
    Ullmann, 1969). The picks are None if that would take too long.
    """
    picks, lengths = menus.starts.copy(), menus.lasts - menus.starts + 1
    undecided = np.flatnonzero(lengths > 1)
    if lengths[undecided].sum() > _MOST_OPTIONS_OF_A_PROGRAM:
        return None, 0
    cost, saving, shortfall = np.array([menus.cost[picks].sum()]), np.zeros(1), np.zeros(1)
    trail, work = [], 0
    for project in undecided[np.argsort(lengths[undecided], kind="stable")]:
        options = picks[project] + np.arange(lengths[project])
        if work + cost.size * options.size > most_work:
            return None, work
        work += cost.size * options.size + _WORK_OF_A_STEP
        costs = cost[:, None] + (menus.cost[options] - menus.cost[options[0]])
        earlier, added = np.nonzero((costs <= budget) & (shortfall[:, None] + shortfalls[options] <= gap))
        if not earlier.size:
            return menus.starts, work
        costs, savings = costs[earlier, added], saving[earlier] + menus.saving[options[added]]
        kept = np.argsort(costs, kind="stable")
        kept = kept[np.diff(np.maximum.accumulate(savings[kept]), prepend=-np.inf) > 0]
        kept = kept[np.diff(costs[kept], append=np.inf) > _ROUNDING * budget / 16]
        earlier, options = earlier[kept], options[added[kept]]
        cost, saving, shortfall = costs[kept], savings[kept], shortfall[earlier] + shortfalls[options]
        trail.append((project, earlier, options))
    state = cost.size - 1
    for project, earlier, options in reversed(trail):
        picks[project], state = options[state], earlier[state]
    return picks, work
