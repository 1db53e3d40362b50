"""`plan`, `compare_learners` and `labels_to_prove`."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import TypedDict, Unpack

from numpy.typing import ArrayLike

from dataworth.api.forecast import forecast
from dataworth.model.checks import as_amount, as_probability
from dataworth.model.costs import Costs, check_costs
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError
from dataworth.model.forecast import Forecast, check_curve
from dataworth.model.limits import Limits
from dataworth.model.plan import LearnerComparison, Plan, Proof
from dataworth.model.protocols import Goal
from dataworth.planning.advice import advise
from dataworth.planning.goals.proof import POWER, binomial_proof
from dataworth.planning.learners import compare_plans
from dataworth.planning.orderable import available_in_pool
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
    """Find out how many more examples to order now.

    The plan looks for the lowest expected total cost of examples, order fees, training time and errors. With
    `goal_error`, it looks for the cheapest way to reach that loss instead.

    Args:
        curve: A `Curve`, which is forecast for you, or a `Forecast`. If you pass the result of
            `forecast_pool`, the plan also says which rows to label.
        costs: The prices of examples and errors, as `Costs`.
        owned: The number of examples you own. The default is `curve.owned`.
        available: The most examples that you could have in total, including those you own. Without it, the
            search stops at 1,000 times `owned`, or at a million if that is more. The plan has a warning if it
            reaches that limit.
        sizes: The only training sizes to consider, besides `owned`. They are totals, not order sizes. By
            default, any whole number is allowed.
        budget: The most to spend on new examples and order fees.
        rounds: The most orders that you may still place. By default there is no limit.
        schedule: The rule that sets the size of the order, as a name or a `Schedule`.
        goal_error: A loss that you must reach. With a goal, `costs` needs no price for errors.
        confidence: The required chance of reaching `goal_error`.

    Returns:
        A `Plan`. Print it for a summary. Its `buy` is the number of examples to order now, and `confident` is
        False if it has a serious warning.

    Raises:
        InputError: If the curve is too short to forecast, a price is missing, or an argument is invalid.

    Example:
        >>> curve = dw.Curve([250, 500, 1000, 2000], [0.25, 0.21, 0.18, 0.16], eval_rows=2000)
        >>> plan = dw.plan(curve, dw.Costs(per_example=0.4, per_error=5, predictions=100_000))
        >>> plan.verdict
        'buy'
    """
    rule = resolve_schedule(schedule)
    make_forecast: Callable[[Curve], Forecast] = partial(forecast, family=family_of(rule))
    pool = curve if isinstance(curve, PoolForecast) else None
    if pool is not None:
        available = available_in_pool(pool, owned, available)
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


def family_of(schedule: Schedule) -> str:
    """The family that a schedule forecasts with, if the user names none."""
    return getattr(schedule, "family", None) or "auto"


def compare_learners(
    curves: Iterable[Curve | Forecast], costs: Costs, **options: Unpack[PlanOptions]
) -> LearnerComparison:
    """Make a plan for each learner's curve, and find the learner that is cheapest at its own best size.

    Args:
        curves: The curves from `measure_learners`, or their forecasts. Each is named after its `learner`.
        costs: The prices, which are the same for all learners.
        **options: The keyword arguments of `plan`.

    Returns:
        A `LearnerComparison`, with the cheapest plan first.
    """
    if not isinstance(curves, Iterable):
        raise InputError("compare_learners takes a list of curves. For one curve, call plan.")
    return compare_plans([plan(curve, costs, **options) for curve in curves])


def labels_to_prove(
    goal_error: float, *, true_error: float, confidence: float = 0.9, power: float = POWER
) -> Proof:
    """Find how many test labels you need to prove that an error rate is below a goal.

    The result is the smallest exact binomial test with the given confidence and power.

    Args:
        goal_error: The error rate that the model must be below.
        true_error: The error rate that you expect the model to have. It must be below `goal_error`.
        confidence: A model that is no better than the goal fails the test with at least this chance.
        power: A model with an error rate of `true_error` passes the test with at least this chance.

    Returns:
        A `Proof`, with the number of labels and the most errors that still pass.
    """
    goal = Goal(error=as_probability("goal_error", goal_error), confidence=confidence)
    if (true_error := as_amount("true_error", true_error)) >= goal.error:
        raise InputError(
            f"No test can prove an error rate below {goal.error:g} for a model whose rate is "
            f"{true_error:g}. Give a true_error below the goal."
        )
    return binomial_proof(goal, true_error, as_probability("power", power))
