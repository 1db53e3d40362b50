"""`plan`, `compare_learners` and `labels_to_prove`."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import TypedDict, Unpack

from numpy.typing import ArrayLike

from dataworth.api.forecast import forecast
from dataworth.model.checks import as_amount, as_count, as_probability
from dataworth.model.costs import Costs, check_costs
from dataworth.model.curve import Curve
from dataworth.model.errors import Argument, InputError
from dataworth.model.forecast import Forecast, check_curve
from dataworth.model.limits import Limits
from dataworth.model.plan import LearnerComparison, Plan, Proof
from dataworth.model.protocols import Goal
from dataworth.planning.advice import advise
from dataworth.planning.goals.proof import POWER, binomial_proof
from dataworth.planning.learners import compare_plans
from dataworth.planning.problem import Schedule, ScheduleState
from dataworth.plugins.names import resolve_schedule
from dataworth.pools.forecast import PoolForecast, batch_of


class PlanOptions(TypedDict, total=False):
    """The keyword arguments of `plan`, for functions that pass them on."""

    owned: int | None
    available: int | None
    sizes: ArrayLike | None
    budget: float | None
    rounds: int | None
    schedule: str | Schedule
    goal_error: float | None
    confidence: float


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
        curve: A Forecast, or a Curve that stands for its forecast. With the result of `forecast_pool`, the
            plan also says which rows to label.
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
    pool = curve if isinstance(curve, PoolForecast) else None
    if pool is not None:
        available = _available_in_pool(pool, owned, available)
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
    made = advise(
        rule, ScheduleState(curve=curve, costs=costs, limits=limits, goal=goal, make_forecast=make_forecast)
    )
    return made if pool is None else replace(made, batch=batch_of(pool, made.buy))


def _available_in_pool(forecast: PoolForecast, owned: int | None, available: int | None) -> int:
    if owned not in (None, forecast.curve.owned):
        raise InputError(
            f"With a pool, the {forecast.curve.owned:,} labelled rows are what is owned. Leave out ",
            Argument("owned"),
            ".",
        )
    return min(
        forecast.available, forecast.available if available is None else as_count("available", available)
    )


def family_of(schedule: Schedule) -> str:
    """The forecast that a schedule wants where the user names none."""
    return getattr(schedule, "family", None) or "auto"


def compare_learners(
    curves: Iterable[Curve | Forecast], costs: Costs, **options: Unpack[PlanOptions]
) -> LearnerComparison:
    """Plan for each learner's curve, and say which is cheapest at its own best size.

    Args:
        curves: As `measure_learners` gives them, or their forecasts. Each goes by its `learner`.
        costs: The prices.
        options: Those of `plan`.
    """
    if not isinstance(curves, Iterable):
        raise InputError("Comparing takes a list of curves. For one curve, call plan.")
    return compare_plans([plan(curve, costs, **options) for curve in curves])


def labels_to_prove(
    goal_error: float, *, true_error: float, confidence: float = 0.9, power: float = POWER
) -> Proof:
    """The smallest exact binomial test that proves an error rate to be below a goal.

    Args:
        goal_error: The rate to stay under.
        true_error: The rate that the model is thought to have.
        confidence: A model no better than the goal fails the test with at least this chance.
        power: A model of `true_error` passes it with at least this chance.
    """
    goal = Goal(error=as_probability("goal_error", goal_error), confidence=confidence)
    if (true_error := as_amount("true_error", true_error)) >= goal.error:
        raise InputError(
            f"No test can prove an error below {goal.error:g} for a model at {true_error:g}. "
            "Give a true_error below the goal."
        )
    return binomial_proof(goal, true_error, as_probability("power", power))
