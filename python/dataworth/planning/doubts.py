"""Warnings that depend on the prices and the order. `figures` finds the serious ones for a whole sweep."""

from dataclasses import replace

from dataworth.forecasting.guards import WEIGHED_BY_PLANS
from dataworth.model.forecast import Forecast
from dataworth.model.notice import Notice
from dataworth.model.plan import Plan
from dataworth.model.wording import chance, estimate, size_noun
from dataworth.planning.learners import with_switching_priced
from dataworth.planning.ties import close_rival_of_stopping

# Real curves were scored this far ahead; few go on for much longer.
FAR = 32
# An order is a long shot if its chance of losing money is above this.
LONG_SHOT = 0.5
# A curve that shows nothing may hide a loss up to this quantile.
HIDDEN_LOSS_QUANTILE = 0.95


def doubts(plan: Plan, forecast: Forecast) -> tuple[Notice, ...]:
    """The forecast's warnings, weighed by what is at stake, and the plan's own."""
    own = (
        _borrowed(plan, forecast),
        _horizon(plan),
        _far(plan, forecast),
        _long_shot(plan),
        _close_call(plan, forecast),
    )
    return (*(_weighed(each, plan, forecast) for each in forecast.warnings), *(each for each in own if each))


def _weighed(notice: Notice, plan: Plan, forecast: Forecast) -> Notice:
    """A curve that shows nothing is serious only if what it may hide would pay for doubling the data."""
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
        f"The plan takes it that you own {plan.owned:,}, though the curve was trained on up to {largest:,}. "
        "That is right for a curve from other data; otherwise correct owned.",
    )


def _horizon(plan: Plan) -> Notice | None:
    if not (plan.limits.open_ended and plan.owned < plan.limits.largest == plan.best_size):
        return None
    unit = size_noun(plan.curve.unit if plan.curve else "rows")
    return Notice(
        "horizon",
        f"The cost was still falling where the search ended, at {plan.best_size:,} {unit}. "
        f"Check the prices, and say how many {unit} exist (available) or what you can spend (budget).",
        serious=True,
    )


def _far(plan: Plan, forecast: Forecast) -> Notice | None:
    times = (plan.owned + plan.buy) / forecast._largest
    if times <= FAR:
        return None
    fix = "Buy in rounds if you can, and measure after each." if plan.buy else "Measure on all that you own."
    return Notice(
        "far-extrapolation",
        f"This advice is for {times:,.0f} times the largest size measured. {fix}",
        serious=True,
    )


def _long_shot(plan: Plan) -> Notice | None:
    if plan.goal or plan.order_loss_chance is None:
        return None
    if plan.is_probe:
        return Notice(
            "probe",
            "This order is a probe: it is not expected to pay for itself. It is to find out whether a larger "
            "one would, so measure again when it arrives.",
            serious=True,
        )
    if plan.order_loss_chance <= LONG_SHOT:
        return None
    return Notice(
        "long-shot",
        f"This order is more likely to lose money ({chance(plan.order_loss_chance)}) than to save it; it "
        "pays on average because a win would be large. Skip it if you can't bear the loss.",
        serious=True,
    )


def _close_call(plan: Plan, forecast: Forecast) -> Notice | None:
    if plan.goal or plan.current_cost_items is None or not (rival := close_rival_of_stopping(plan, forecast)):
        return None
    gap = estimate(abs(rival.total_cost - plan.current_cost_items.total), plan.costs.currency)
    return Notice(
        "close-call",
        f"Buying and stopping cost nearly the same: buying {rival.order:,} more "
        f"{size_noun(forecast.curve.unit)} changes the total cost by about {gap}. The verdict may turn with "
        "another split of the data or slightly different prices, and little is lost either way.",
    )
