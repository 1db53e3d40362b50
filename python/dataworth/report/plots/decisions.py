"""An allocation's saving against its budget, and an order's saving against an uncertain price."""

import numpy as np
from matplotlib.axes import Axes

from dataworth.deciding.allocation import Allocation
from dataworth.deciding.regret import LeastRegret
from dataworth.model.wording import bill, counted, estimate
from dataworth.report.plots.style import BEST, GREY, axes_or_new, finish, label_axis, next_look, plain
from dataworth.report.text.decisions import PRICE_NAMES

_BUDGETS = 61
# The plot ends a little past what the projects can use, or at this multiple of the budget.
_FURTHEST = 8
_MOST_POINTS = 200


def plot_allocation(allocation: Allocation, ax: Axes | None = None) -> Axes:
    ax, budget, wanted = axes_or_new(ax), allocation.budget, allocation.wanted
    end = 1.1 * max(budget, min(wanted, _FURTHEST * budget or wanted)) or 1.0
    budgets = np.union1d(np.linspace(0, end, _BUDGETS), [budget])
    look = next_look(ax, budgets.size)
    look["marker"] = ""
    ax.plot(budgets, np.maximum.accumulate(allocation.saving_at(budgets)), **look, label="best allocation")
    currency = allocation._projects.currency or ""
    label = plain(f"{bill(budget, currency)} saves about {estimate(allocation.saving, currency)}")
    ax.plot([budget], [allocation.saving], **BEST, color=look["color"], label=label)
    if 0 < wanted <= end:
        ax.axvline(wanted, linestyle=":", linewidth=1, color=GREY, label="the most that is worth spending")
    label_axis(ax.xaxis, _with_unit("Budget", currency))
    label_axis(ax.yaxis, _with_unit("Expected saving, after paying for the orders", currency))
    return finish(ax, f"Saving against budget, over {counted(len(allocation.buy), 'projects')}")


def plot_regret(result: LeastRegret, ax: Axes | None = None) -> Axes:
    """Each point is the mean over the draws in which the price has that value, or one close to it."""
    ax, draws = axes_or_new(ax), result.to_frame()
    varying = [name for name in PRICE_NAMES if draws[name].n_unique() > 1] or ["per_error"]
    name = max(varying, key=lambda each: (result.value_of_knowing.get(each, 0), draws[each].n_unique()))
    prices, groups = np.unique(draws[name].to_numpy(), return_inverse=True)
    if prices.size > _MOST_POINTS:
        groups = groups * (_MOST_POINTS if len(varying) == 1 else _MOST_POINTS // 10) // prices.size
    x, saving, regret = (
        np.bincount(groups, draws[each].to_numpy()) / np.bincount(groups)
        for each in (name, "saving", "regret")
    )
    ax.plot(x, saving, **next_look(ax, x.size), label=f"buying {result.buy:,}")
    ax.plot(x, saving + regret, **next_look(ax, x.size), label="the best order, if the prices were known")
    ax.fill_between(x, saving, saving + regret, color=GREY, alpha=0.2, linewidth=0, label="regret")
    label_axis(ax.xaxis, PRICE_NAMES[name].capitalize(), log_of=x)
    currency = result.plan.costs.currency or ""
    label_axis(ax.yaxis, _with_unit("Expected saving, after paying for the order", currency))
    return finish(ax, plain(f"The expected regret is about {estimate(result.expected_regret, currency)}"))


def _with_unit(label: str, currency: str) -> str:
    return f"{label} ({plain(currency)})" if currency else label
