"""Shares a budget by solving a knapsack problem over a menu of orders for each project.

If few orders are on sale, the menus list them all. Otherwise they start as a coarse grid, which is refined
around the solution. The upper bound then comes from Lagrangian relaxation: if each unit spent is charged an
extra `rate`, no allocation saves more than the projects' best savings plus `rate` times the budget.
"""

from typing import NamedTuple

import numpy as np

from dataworth.deciding.counting import shortlist
from dataworth.deciding.knapsack import Menus, Solution, solve
from dataworth.deciding.projects import Projects
from dataworth.model.checks import Floats, Ints

_GRID = 48
_WINDOW = np.linspace(-1, 1, 17)
_WIDTHS = (0.1, 0.01, 0.001)
# With few projects, the search is exact. Otherwise it stops within these shares of the bound.
_FEW_PROJECTS, _MANY_PROJECTS = 16, 100
_CLOSE, _CLOSE_FOR_MANY = 1e-4, 5e-4
# Menus of every order are tried first if they are small, and as a last resort if they are feasible.
_SMALL, _FEASIBLE = 2**18, 2**22
_QUICK_WORK, _MOST_WORK, _MOST_WORK_FOR_MANY = 2**19, 2**26, 2**21


class Sharing(NamedTuple):
    """The budget of each project, an upper bound on the saving, and the saving per extra unit of budget."""

    shares: Floats
    bound: float
    rate: float


class _Offers:
    """The orders on each project's menu. More are added as the search goes on."""

    def __init__(self, projects: Projects, budget: float) -> None:
        self._projects, self._budget, self.largest = projects, budget, projects.largest_orders(budget)
        self._tables: list[tuple[Ints, Floats, Floats]] = []
        self.add(np.zeros((len(projects), 1), np.int64))

    @property
    def count_of_all(self) -> int:
        return len(self._projects) * int((self.largest[:, None] // self._projects.steps[0]).max())

    def add(self, wanted: Ints | Floats, step: Ints | int = 1) -> None:
        """Adds the orders nearest to `wanted` that are multiples of `step`."""
        multiples = np.clip(np.rint(wanted / step), 0, self.largest[:, None] // step)
        orders = multiples.astype(np.int64) * step
        costs = self._projects.order_costs(orders)
        savings = self._projects.gains(orders) - costs
        self._tables.append((orders, np.where(costs <= self._budget, costs, np.inf), savings))

    def add_near(self, wanted: Ints | Floats) -> None:
        """Adds the nearest orders. If single examples are sold too, it also adds the nearest whole packs."""
        step, pack = self._projects.steps
        for each in (step, pack)[: 1 + bool((step != pack).any())]:
            self.add(wanted, each)

    def add_most_for(self, spend: Floats | float) -> None:
        self.add(self._projects.largest_orders(spend)[:, None], self._projects.steps[0])

    def add_all(self) -> None:
        step = self._projects.steps[0]
        self.add(step * np.arange(1, self.count_of_all // len(step) + 1), step)

    def add_grid(self) -> None:
        self.add_near(self.largest[:, None] ** np.sqrt(np.linspace(0, 1, _GRID)))
        self.add(self._projects.break_points_of(self.largest))

    def menus(self) -> Menus:
        orders, costs, savings = (np.hstack(each) for each in zip(*self._tables, strict=True))
        return Menus.of(orders, costs, savings)


def share_out(projects: Projects, budget: float) -> Sharing:
    wanted, bound = np.nan_to_num(projects.unlimited.order_cost), _total(projects.unlimited.saving)
    if wanted.sum() <= budget:
        return Sharing(wanted, bound, 0.0)
    offers, found = _Offers(projects, budget), None
    tolerance, work = 0.0 if len(projects) <= _FEW_PROJECTS else _CLOSE, _MOST_WORK
    if len(projects) > _MANY_PROJECTS:
        tolerance, work = _CLOSE_FOR_MANY, _MOST_WORK_FOR_MANY
    if offers.count_of_all > _SMALL:
        found = _refined(projects, offers, budget, tolerance)
        bound = min(bound, found.bound)
    if found is None or (offers.count_of_all <= _FEASIBLE and not _is_close(found, tolerance)):
        offers.add_all()
        exact = solve(offers.menus(), budget, work=work, tolerance=tolerance)
        bound = min(bound, exact.bound)
        found = exact if found is None or exact.chosen.saving.sum() >= found.chosen.saving.sum() else found
    return Sharing(found.chosen.cost, bound, found.rate)


def savings_at(projects: Projects, budgets: Floats) -> Floats:
    """A saving that each budget attains, from one set of coarse menus."""
    offers = _Offers(projects, float(budgets.max(initial=0)))
    for budget in budgets.tolist() if len(projects) <= _FEW_PROJECTS else ():
        offers.add_most_for(budget)
    offers.add_near(offers.largest[:, None] * np.linspace(0, 1, 2 * _GRID))
    offers.add_grid()
    menus = offers.menus()
    found = (solve(menus, each, work=_QUICK_WORK // 4, tolerance=_CLOSE) for each in budgets.tolist())
    return np.array([each.chosen.saving.sum() for each in found])


def _refined(projects: Projects, offers: _Offers, budget: float, tolerance: float) -> Solution:
    """Solves on menus that are refined step by step. The bound holds for all orders, listed or not."""
    offers.add_grid()
    found, bound = solve(offers.menus(), budget, work=0), np.inf
    for width in _WIDTHS:
        charged = projects.best_orders(budget, rate=found.rate)
        bound = min(bound, (1 + found.rate) * _total(charged.saving) + found.rate * budget)
        if _is_close(found._replace(bound=bound), tolerance):
            break
        for centre in (charged.buy, found.chosen.order):
            offers.add_near(centre[:, None] * (1 + width * _WINDOW))
        if width == _WIDTHS[0] and projects.fee.any() and budget:
            found = _improved(found, offers, budget, tolerance, work=0)
            if not _is_close(found._replace(bound=bound), tolerance):
                found = _with_counted_orders(found, projects, offers, budget, tolerance)
                bound = min(bound, found.bound)
        if not _is_close(found._replace(bound=bound), tolerance):
            found = _improved(found, offers, budget, tolerance)
        if _is_close(found._replace(bound=bound), tolerance):
            break
    if not _is_close(found._replace(bound=bound), tolerance):
        # Any one project may take what is left.
        offers.add_most_for(found.chosen.cost + (budget - found.chosen.cost.sum()))
        found = _improved(found, offers, budget, tolerance)
    return found._replace(bound=bound)


def _with_counted_orders(
    found: Solution, projects: Projects, offers: _Offers, budget: float, tolerance: float
) -> Solution:
    """Tries funding just the shortlist, and takes its bound."""
    listed = shortlist(projects, budget, found.rate)
    if not _is_close(found := found._replace(bound=listed.bound), tolerance):
        offers.add_near(listed.buy[:, None] * (1 + _WIDTHS[0] / 4 * _WINDOW))
        menus = offers.menus()
        is_funded = np.isin(menus.project, listed.projects) & (menus.lasts > menus.starts)[menus.project]
        menus = menus.only(is_funded == (menus.cost > 0))
        if menus.cost[menus.starts].sum() <= budget:
            other = solve(menus, budget, work=_QUICK_WORK // 4, tolerance=tolerance / 4).chosen
            found = found._replace(chosen=max(found.chosen, other, key=lambda each: each.saving.sum()))
    return found


def _improved(
    found: Solution, offers: _Offers, budget: float, tolerance: float, work: int = _QUICK_WORK
) -> Solution:
    other = solve(offers.menus(), budget, work=work, tolerance=tolerance / 4)
    return other if other.chosen.saving.sum() >= found.chosen.saving.sum() else found


def _is_close(found: Solution, tolerance: float) -> bool:
    return bool(found.bound <= found.chosen.saving.sum() * (1 + tolerance))


def _total(savings: Floats) -> float:
    return float(np.nansum(savings))
