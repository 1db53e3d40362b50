"""A plan: the total cost of each size that could be bought."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from dataworth.model.checks import Ints
from dataworth.model.errors import InputError
from dataworth.model.plan import Plan
from dataworth.planning.objective import NEAR, total_cost
from dataworth.planning.orderable import most_affordable, orderable_totals
from dataworth.report.plots.curves import AT_RANDOM, plot_curve, plot_forecast
from dataworth.report.plots.saving import Panel, together
from dataworth.report.plots.style import (
    BAND,
    BEST,
    GREY,
    MOST_MARKERS,
    Look,
    axes_or_new,
    finish,
    label_axis,
    label_sizes,
    next_look,
    plain,
)
from dataworth.report.reach import at_random, reach_of

POINTS = 400
OWNED: Look = {"marker": "o", "markersize": 7, "markerfacecolor": "white", "linestyle": "", "zorder": 5}
ORDER: Look = {"linestyle": "--", "linewidth": 1}
GOAL: Look = {"linestyle": "-.", "linewidth": 1}


def plot_plan(plan: Plan, ax: Axes | None = None) -> Axes:
    """A plan for a goal, or without a forecast, shows its forecast or its curve instead."""
    if not _has_cost_curve(plan):
        return plot_evidence(plan, ax)
    forecast, best = plan.forecast, plan.best_size
    assert forecast is not None
    assert best is not None
    ax, sizes = axes_or_new(ax), _sizes(plan)
    costs = total_cost(forecast, plan.costs, plan.owned, sizes)
    if plan.cost_items is not None:  # The rows owned may have come from another supplier, at another price.
        costs += plan.cost_items.owned_examples - plan.owned * plan.costs.base_price
    look = next_look(ax, sizes.size)
    colour = look["color"]
    look |= {} if sizes.size <= MOST_MARKERS else {"marker": ""}
    ax.plot(sizes, costs, **look, label=plain(forecast.curve.learner or "expected"))
    ax.plot(sizes[0], costs[0], color=colour, **OWNED)
    ax.plot(best, costs[sizes == best], color=colour, **BEST)
    keys = [("buying nothing", OWNED), ("best size", BEST)]
    if (random := at_random(forecast)) is not None:
        ax.plot(sizes, total_cost(random, plan.costs, plan.owned, sizes), color=colour, **AT_RANDOM)
        keys.append(("with random rows instead", AT_RANDOM))
    if plan.near_best is not None and plan.near_best[0] < plan.near_best[1]:
        near = (sizes >= plan.near_best[0]) & (sizes <= plan.near_best[1])
        ax.plot(sizes[near], costs[near], color=colour, **BAND)
        keys.append((f"within {NEAR:.0%} of the best", BAND))
    if plan.buy:
        ax.axvline(plan.owned + plan.buy, color=colour, **ORDER)
        keys.append(("after this order", ORDER))
    currency = plan.costs.currency
    label_sizes(ax.xaxis, forecast.curve.unit, log_of=sizes)
    label_axis(ax.yaxis, plain(f"Expected total cost{f' ({currency})' if currency else ''}"))
    return finish(ax, _title("Total cost", plan), keys=keys)


def plot_evidence(plan: Plan, ax: Axes | None = None) -> Axes:
    """The forecast as far as the plan looks, or else the curve, with the order marked."""
    if plan.forecast is not None:
        title, ax = "Forecast", plot_forecast(plan.forecast, ax, up_to=reach_of(plan))
    elif plan.curve is not None:
        title, ax = "Learning curve", plot_curve(plan.curve, ax)
    else:
        raise InputError("Nothing was measured for this plan, so there is nothing to plot. Measure a curve.")
    keys, colour = [], [line for line in ax.lines if line.get_gid()][-1].get_color()
    if plan.buy:
        ax.axvline(plan.owned + plan.buy, color=colour, **ORDER)
        keys.append(("after this order", ORDER))
    if plan.goal is not None:
        ax.axhline(plan.goal.error, color=GREY, **GOAL)
        keys.append(("goal", GOAL))
    return finish(ax, _title(title, plan), keys=keys)


def plan_panels(plans: Sequence[Plan]) -> list[Panel]:
    """What `plan --plot` draws: the forecasts, and beside them the total costs."""
    costed = [plan for plan in plans if _has_cost_curve(plan)]
    return [together(plans, plot_evidence), *([together(costed)] if costed else [])]


def _has_cost_curve(plan: Plan) -> bool:
    return plan.best_size is not None and plan.goal is None


def _title(subject: str, plan: Plan) -> str:
    return subject if plan.confident else f"{subject} (not confident: see the warnings)"


def _sizes(plan: Plan) -> Ints:
    owned = plan.owned
    end = min(reach_of(plan), most_affordable(plan.costs, plan.limits))
    sizes = np.geomspace(max(owned, 1), max(end, 1), POINTS).round().astype(np.int64)
    # The cost jumps by the order's fee at the first example beyond those owned.
    sizes = np.append(sizes, min(owned + 1, end))
    on_sale = orderable_totals(plan.costs, plan.limits, sizes)
    return np.unique([*on_sale, owned, plan.best_size or owned, *(plan.near_best or ())])
