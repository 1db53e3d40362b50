"""Warnings that depend on the prices and the order.

The rules for the serious ones take numbers or arrays, so that a plan and a sweep share them.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, TypeVar

from dataworth.forecasting.guards import WEIGHED_BY_PLANS
from dataworth.model.checks import Floats
from dataworth.model.forecast import Forecast
from dataworth.model.notice import Notice
from dataworth.model.plan import Plan
from dataworth.model.wording import chance, estimate, size_noun
from dataworth.planning.learners import with_switching_priced
from dataworth.planning.orderable import reaches_limit
from dataworth.planning.ties import close_rival_of_stopping

# The forecast was tested up to this many times the measured size. Few recorded curves go further.
_MOST_EXTRAPOLATION = 32
_MOST_LOSS_CHANCE = 0.5
# On a flat or error-free curve, the true loss is assumed to be as high as this quantile.
HIDDEN_LOSS_QUANTILE = 0.95

Values = TypeVar("Values", float, Floats)


def order_faults(buy: Values, extrapolation: Values, saving: Values, loss_chance: Values) -> dict[str, Any]:
    """Whether an order has each serious warning, by code. `saving` is NaN if the order need not pay."""
    return {
        "far-extrapolation": extrapolation > _MOST_EXTRAPOLATION,
        "probe": (buy > 0) & (saving <= 0),
        "long-shot": (saving > 0) & (loss_chance > _MOST_LOSS_CHANCE),
    }


def hidden_loss_matters(buy: Values, hidden_cost: Values, owned_cost: Values) -> Any:
    """A flat or error-free curve is serious if the plan buys, or if errors may cost more than a doubling."""
    return (buy > 0) | (hidden_cost > owned_cost)


def plan_warnings(plan: Plan, forecast: Forecast) -> tuple[Notice, ...]:
    """The forecast's warnings, with their seriousness set from the prices, and then the plan's own."""
    own = (
        _borrowed_curve(plan, forecast),
        _horizon(plan, forecast),
        *_order_warnings(plan, forecast),
        _close_call(plan, forecast),
    )
    return (*(_priced(each, plan, forecast) for each in forecast.warnings), *filter(None, own))


def _priced(notice: Notice, plan: Plan, forecast: Forecast) -> Notice:
    if notice.code not in WEIGHED_BY_PLANS:
        return with_switching_priced(notice, plan)
    if plan.goal is not None:
        return replace(notice, serious=plan.goal.status != "met")
    hidden_cost = plan.costs.stake * forecast.quantile(max(plan.owned, 1), HIDDEN_LOSS_QUANTILE)
    serious = hidden_loss_matters(plan.buy, hidden_cost, plan.owned * plan.costs.base_price)
    return replace(notice, serious=serious)


def _borrowed_curve(plan: Plan, forecast: Forecast) -> Notice | None:
    largest = forecast._largest
    if plan.owned >= largest:
        return None
    return Notice(
        "borrowed-curve",
        f"The plan assumes that you own {plan.owned:,}, but the curve has training sizes up to {largest:,}. "
        "This is fine if the curve was measured on other data. Otherwise, correct the value of owned.",
    )


def _horizon(plan: Plan, forecast: Forecast) -> Notice | None:
    limits, order = plan.limits, (plan.best_size or 0) - plan.owned
    if not limits.open_ended or (plan.goal and plan.goal.status in ("met", "reachable")):
        return None
    if not reaches_limit(order, limits.largest - plan.owned, plan.costs, open_ended=True):
        return None
    unit = size_noun(forecast.curve.unit)
    message = (
        f"The total cost was still falling where the search ended, at {plan.best_size:,} {unit}. "
        f"Check the prices, and say how many {unit} exist (available) or what you can spend (budget)."
        if order
        else f"The search ended at {limits.largest:,} {unit}, before the smallest order on sale. "
        f"To search further, say how many {unit} exist (available)."
    )
    return Notice("horizon", message, serious=True)


def _order_warnings(plan: Plan, forecast: Forecast) -> Iterator[Notice]:
    times, loss_chance = (plan.owned + plan.buy) / forecast._largest, plan.order_loss_chance or 0.0
    saving = math.nan if plan.goal or plan.order_saving is None else plan.order_saving
    faults = order_faults(plan.buy, times, saving, loss_chance)
    if faults["far-extrapolation"]:
        fix = "If you can, buy in rounds and measure after each." if plan.buy else "Measure on all your data."
        message = (
            f"This plan needs a forecast for {times:,.0f} times the largest size measured, which is too far "
            f"to be reliable. {fix}"
        )
        yield Notice("far-extrapolation", message, serious=True)
    if faults["probe"]:
        message = (
            "This order is a probe: it is not expected to pay for itself. Its purpose is to show whether a "
            "larger order would pay, so measure again when it arrives."
        )
        yield Notice("probe", message, serious=True)
    if faults["long-shot"]:
        message = (
            f"This order is more likely to lose money ({chance(loss_chance)}) than to save money. It pays on "
            "average because the saving could be large. Skip it if you cannot afford the loss."
        )
        yield Notice("long-shot", message, serious=True)


def _close_call(plan: Plan, forecast: Forecast) -> Notice | None:
    if plan.goal or plan.current_cost_items is None or not (rival := close_rival_of_stopping(plan, forecast)):
        return None
    gap = estimate(abs(rival.total_cost - plan.current_cost_items.total), plan.costs.currency)
    return Notice(
        "close-call",
        f"Buying and stopping cost nearly the same: buying {rival.order:,} more "
        f"{size_noun(forecast.curve.unit)} changes the total cost by about {gap}. The advice may change with "
        "another split of the data or slightly different prices. You lose little either way.",
    )
