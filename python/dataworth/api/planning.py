"""`plan`."""

from collections.abc import Callable
from functools import partial

from numpy.typing import ArrayLike

from dataworth.api.forecasts import check_curve, forecast
from dataworth.api.names import resolve_schedule
from dataworth.model.costs import Costs, check_costs
from dataworth.model.curve import Curve
from dataworth.model.forecast import Forecast
from dataworth.model.limits import Limits
from dataworth.model.plan import Plan
from dataworth.model.schedule import Goal, Schedule, ScheduleState
from dataworth.schedules.advice import advise


def plan(
    curve: Curve | Forecast,
    costs: Costs,
    *,
    owned: int | None = None,
    available: int | None = None,
    sizes: ArrayLike | None = None,
    budget: float | None = None,
    rounds: int | None = None,
    schedule: str | Schedule = "adaptive",
    goal_error: float | None = None,
    confidence: float = 0.9,
) -> Plan:
    """Say how many examples to order now.

    Args:
        curve: A Forecast, or a Curve that stands for its forecast.
        costs: The prices.
        owned: Examples in hand; by default the curve's own count.
        available: The most that one could own. Without it the search ends at 1,000 times `owned`, or
            at a million if that is more, and warns if it gets there.
        sizes: The only totals that one may end with, besides `owned`; else every whole number.
        budget: The most to spend on new examples and order fees.
        rounds: How many orders may still be placed; None for as many as pay.
        schedule: The rule that chooses the order, or its name.
        goal_error: A loss to reach at the least cost. It sets the size, and errors then need no price.
        confidence: The chance with which to reach it.
    """
    rule = resolve_schedule(schedule)
    make_forecast: Callable[[Curve], Forecast] = partial(forecast, family=family_of(rule))
    if isinstance(curve, Forecast):
        given = curve
        curve, make_forecast = given.curve, lambda _: given
    check_curve(curve)
    check_costs(costs)
    limits = Limits(
        owned=curve.owned if owned is None else owned,
        available=available,
        sizes=sizes,
        budget=budget,
        rounds=rounds,
    )
    goal = None if goal_error is None else Goal(error=goal_error, confidence=confidence)
    return advise(
        rule, ScheduleState(curve=curve, costs=costs, limits=limits, goal=goal, make_forecast=make_forecast)
    )


def family_of(schedule: Schedule) -> str:
    """The forecast that a schedule wants where the user names none."""
    return getattr(schedule, "family", None) or "auto"
