"""Warnings that depend on the prices and the order. `figures` finds the serious ones for a whole sweep."""

from dataclasses import replace

from dataworth.forecasting.guards import WEIGHED_BY_PLANS
from dataworth.model.forecast import Forecast
from dataworth.model.notice import Notice
from dataworth.model.plan import Plan
from dataworth.model.wording import chance, estimate, size_noun
from dataworth.planning.learners import with_switching_priced
from dataworth.planning.ties import close_rival_of_stopping

# The forecast was tested up to this many times the measured size. Few recorded curves go further.
FAR = 32
# An order is a long shot if its chance of losing money is above this.
LONG_SHOT = 0.5
# On a flat or error-free curve, the true loss is assumed to be as high as this quantile.
HIDDEN_LOSS_QUANTILE = 0.95


def doubts(plan: Plan, forecast: Forecast) -> tuple[Notice, ...]:
    """The forecast's warnings, with their seriousness set from the prices, and then the plan's own."""
    own = (
        _borrowed(plan, forecast),
        _horizon(plan),
        _far(plan, forecast),
        _long_shot(plan),
        _close_call(plan, forecast),
    )
    return (*(_weighed(each, plan, forecast) for each in forecast.warnings), *(each for each in own if each))


def _weighed(notice: Notice, plan: Plan, forecast: Forecast) -> Notice:
    """A flat or error-free curve is serious if the plan buys, or if errors may cost more than a doubling."""
    if notice.code not in WEIGHED_BY_PLANS:
        return with_switching_priced(notice, plan)
    if plan.goal is not None:
        return replace(notice, serious=plan.goal.status != "met")
    at_stake = plan.costs.stake * forecast.quantile(max(plan.owned, 1), HIDDEN_LOSS_QUANTILE)
    return replace(notice, serious=bool(plan.buy) or at_stake > plan.owned * plan.costs.base_price)


def _borrowed(plan: Plan, forecast: Forecast) -> Notice | None:
    largest = forecast._largest
    if plan.owned >= largest:
        return None
    return Notice(
        "borrowed-curve",
        f"The plan assumes that you own {plan.owned:,}, but the curve has training sizes up to {largest:,}. "
        "This is fine if the curve was measured on other data. Otherwise, correct the value of owned.",
    )


def _horizon(plan: Plan) -> Notice | None:
    if not (plan.limits.open_ended and plan.owned < plan.limits.largest == plan.best_size):
        return None
    unit = size_noun(plan.curve.unit if plan.curve else "rows")
    return Notice(
        "horizon",
        f"The total cost was still falling where the search ended, at {plan.best_size:,} {unit}. "
        f"Check the prices, and say how many {unit} exist (available) or what you can spend (budget).",
        serious=True,
    )


def _far(plan: Plan, forecast: Forecast) -> Notice | None:
    times = (plan.owned + plan.buy) / forecast._largest
    if times <= FAR:
        return None
    fix = "If you can, buy in rounds and measure after each." if plan.buy else "Measure on all your data."
    return Notice(
        "far-extrapolation",
        f"This plan needs a forecast for {times:,.0f} times the largest size measured, which is too far to "
        f"be reliable. {fix}",
        serious=True,
    )


def _long_shot(plan: Plan) -> Notice | None:
    if plan.goal or plan.order_loss_chance is None:
        return None
    if plan.is_probe:
        return Notice(
            "probe",
            "This order is a probe: it is not expected to pay for itself. Its purpose is to show whether a "
            "larger order would pay, so measure again when it arrives.",
            serious=True,
        )
    if plan.order_loss_chance <= LONG_SHOT:
        return None
    return Notice(
        "long-shot",
        f"This order is more likely to lose money ({chance(plan.order_loss_chance)}) than to save money. It "
        "pays on average because the saving could be large. Skip it if you cannot afford the loss.",
        serious=True,
    )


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
