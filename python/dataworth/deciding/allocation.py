"""`allocate`: one budget over many projects."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from dataworth.api.plan import plan
from dataworth.api.sweep import ByCurve, as_forecasts
from dataworth.deciding.projects import Projects
from dataworth.deciding.sharing import savings_at, share_out
from dataworth.model.checks import Floats, as_amount, as_amounts, as_jobs
from dataworth.model.costs import Costs, rounded
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError
from dataworth.model.forecast import Forecast
from dataworth.model.notice import Notice
from dataworth.model.plan import Plan
from dataworth.model.value import Shown
from dataworth.planning.sweep import Sweep

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes

    from dataworth.report.text.summary import Summary

# Two ways of adding up the same savings differ by less than this share of the total cost.
_NOISE = 1e-12
# The warnings come from the plans of at most this many projects.
_MOST_PLANS = 20


@dataclass(frozen=True, kw_only=True, repr=False)
class Allocation(Shown):
    """The result of `allocate`: how one budget is shared among projects.

    A project that is listed in `problems` gets nothing.

    Attributes:
        buy: The number of examples to order for each project, by key.
        spent: The cost of all the orders, including their fees.
        saving: The expected saving of all the orders, after paying for them.
        budget: The budget that was shared.
        bound: An upper bound on the expected saving of any orders within the budget. It equals `saving` if
            the allocation is proved to be the best.
        wanted: What the projects would spend if there were no budget.
        marginal_saving: Roughly how much one more unit of budget would add to the saving.
    """

    buy: Mapping[Any, int]
    spent: float
    saving: float
    budget: float
    bound: float
    wanted: float
    marginal_saving: float
    _projects: Projects = field(compare=False)
    _orders: Sweep = field(compare=False)

    @property
    def gap(self) -> float:
        """How far `saving` may be below the best possible saving, as a share of `bound`."""
        return 1 - self.saving / self.bound if self.bound else 0.0

    @property
    def confident(self) -> bool:
        """False if any project has a serious warning, or could not be forecast."""
        return bool(self._orders.confident.all())

    @cached_property
    def warnings(self) -> tuple[Notice, ...]:
        """One warning of each kind from the forecasts, then the serious ones about the largest orders."""
        orders = self._orders
        # A plan words the horizon better than a sweep does.
        notices = {each.code: each for each in orders.warnings if each.code != "horizon"}
        rows = np.flatnonzero(~orders.confident & self._projects.usable)
        for row in rows[np.argsort(-orders.order_cost[rows], kind="stable")][:_MOST_PLANS].tolist():
            key = orders.curves.key_at(row)
            for each in self.plan_of(key).warnings:
                if each.serious:
                    named = replace(each, message=f"Curve {key!r}: {each.message}")
                    notices[each.code] = replace(notices.get(each.code, named), serious=True)
        return tuple(notices.values())

    @property
    def problems(self) -> Mapping[Any, str]:
        """The reason why each unusable project was left out, by key."""
        return self._orders.problems

    def plan_of(self, key: Any) -> Plan:
        """Return the full `Plan` for the project `key`, with its share as the budget."""
        row = self._orders.curves.position_of(key)
        forecast, costs = self._projects.forecasts.at(row), self._projects.costs[row]
        share = float(self._orders.order_cost[row])
        return plan(forecast, costs, budget=share, rounds=1, **self._projects.limits_of(row))

    def saving_at(self, budgets: ArrayLike) -> Floats:
        """Return the expected saving for each of several other `budgets`.

        It uses a quick search, so `allocate` may find a slightly higher saving.
        """
        amounts = as_amounts("budgets", budgets)
        savings = savings_at(self._projects, amounts.ravel()).reshape(amounts.shape)
        return np.where(amounts >= self.budget, np.maximum(savings, self.saving), savings)

    def to_frame(self) -> pl.DataFrame:
        """Return a polars table with a row for each project: its order, saving, risk and warnings."""
        import polars as pl

        orders, keys = self._orders, len(self._orders.curves.key_names)
        table = orders.to_frame()
        figures = {"owned": self._projects.owned, "buy": orders.buy, "order_cost": orders.order_cost}
        figures |= {"wanted": self._projects.unlimited.buy}
        later = ["saving", "saving_low", "saving_high", "loss_chance", "expected_error", "confident"]
        rest = pl.DataFrame(figures, nan_to_null=True).hstack(table[[*later, "warnings", "problem"]])
        return table[:, :keys].rename(lambda name: f"{name}_key" if name in figures else name).hstack(rest)

    def to_dict(self) -> dict[str, Any]:
        """Return the allocation as a JSON-compatible dict, which is what `--json` prints."""
        names = ("budget", "spent", "saving", "bound", "gap", "wanted", "marginal_saving", "confident")
        return {name: getattr(self, name) for name in names} | {
            "projects": json.loads(self.to_frame().write_json()),
            "warnings": [vars(each) for each in self.warnings],
        }

    def plot(self, ax: Axes | None = None) -> Axes:
        """Plot the saving against the budget, on `ax` or on new axes, and return the axes."""
        from dataworth.report.plots.decisions import plot_allocation

        return plot_allocation(self, ax)

    def _summary(self) -> Summary:
        from dataworth.report.text.decisions import allocation_summary

        return allocation_summary(self)

    def __repr__(self) -> str:
        figures = f"spent={self.spent:.2f}, saving={self.saving:.2f}, gap={self.gap:.2g}"
        return f"Allocation({len(self.buy):,} projects, {figures}, confident={self.confident})"


def allocate(
    curves: Mapping[Any, Curve | Forecast],
    costs: Costs | Mapping[Any, Costs],
    *,
    budget: float,
    owned: ByCurve | None = None,
    available: ByCurve | None = None,
    n_jobs: int | None = None,
) -> Allocation:
    """Share one budget among many projects, so that the expected saving is highest.

    Each project places at most one order.

    Args:
        curves: The learning curve of each project, as a `Curves`, a `Forecasts`, or a dict of curves or
            forecasts.
        costs: One `Costs` for all projects, or a dict with one for each key. Each project pays its own order
            fee and buys its own packs.
        budget: The most to spend on all the orders and their fees.
        owned: The number of examples you own, as one number or one for each project. The default is each
            curve's `owned`.
        available: The most examples that a project could have in total, as one number or one for each
            project.
        n_jobs: The maximum number of threads. The default is OMP_NUM_THREADS if it is set, and otherwise all
            cores. It does not affect the results.

    Returns:
        An `Allocation`. Its `buy` has the order for each project.
    """
    if not isinstance(curves, Mapping) or not curves:
        raise InputError("Give the projects as a Curves, or as a dict with a curve for each project's name.")
    budget = float(rounded(as_amount("budget", budget)))
    forecasts = as_forecasts(curves, as_jobs(n_jobs))
    projects = Projects(forecasts, costs, owned=owned, available=available, n_jobs=n_jobs)
    sharing = share_out(projects, budget)
    orders = projects.orders_within(sharing.shares)
    saving = float(np.nansum(orders.saving))
    is_best = sharing.bound - saving <= _NOISE * np.nansum(orders.total_cost + orders.saving)
    return Allocation(
        buy=dict(zip(forecasts, orders.buy.tolist(), strict=True)),
        spent=float(rounded(np.nansum(orders.order_cost))),
        saving=saving,
        budget=budget,
        bound=saving if is_best else sharing.bound,
        wanted=float(rounded(np.nansum(projects.unlimited.order_cost))),
        marginal_saving=sharing.rate,
        _projects=projects,
        _orders=orders,
    )
