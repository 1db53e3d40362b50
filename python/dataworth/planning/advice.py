"""Asks a schedule for its order, and builds the plan around its answer."""

import math
import numbers
from dataclasses import replace

from dataworth.model.errors import DataworthError, PluginError
from dataworth.model.plan import Plan
from dataworth.planning.doubts import doubts
from dataworth.planning.goals.advice import with_goal_case
from dataworth.planning.objective import itemise
from dataworth.planning.orderable import nearest_orderable
from dataworth.planning.problem import Problem, Schedule, ScheduleState, problem_of
from dataworth.planning.risk import break_even_price, risk_of


def advise(schedule: Schedule, state: ScheduleState) -> Plan:
    buy = next_order(schedule, state)
    plan = Plan(
        buy=buy,
        order_cost=float(state.costs.order_cost(buy)),
        schedule=schedule.name,
        warnings=state.curve.warnings if state.curve else (),
        curve=state.curve,
        costs=state.costs,
        limits=state.limits,
    )
    # A schedule that did not look at the forecast is not explained by it.
    problem = problem_of(state) if state.forecast_was_read else None
    if problem is None:
        return plan
    return _with_case(plan, problem) if state.goal is None else with_goal_case(plan, problem, state.goal)


def _with_case(plan: Plan, problem: Problem) -> Plan:
    forecast, optimum, costs, owned = problem.forecast, problem.optimum, plan.costs, plan.owned
    best, current = optimum.best_size, itemise(forecast, costs, owned, owned)
    saving = max(current.total - optimum.total_cost, 0.0) if best > owned else 0.0
    risk = risk_of(forecast, costs, owned, best, saving)
    plan = replace(
        plan,
        forecast=forecast,
        best_size=best,
        near_best=optimum.near_best,
        expected_error=forecast.error(max(best, 1)),
        total_cost=optimum.total_cost,
        saving=saving,
        saving_interval=risk.saving_interval,
        loss_chance=risk.loss_chance,
        break_even_price=break_even_price(forecast, costs, plan.limits),
        current_error=forecast.error(max(owned, 1)),
        cost_items=itemise(forecast, costs, owned, best),
        current_cost_items=current,
    )
    return replace(plan, warnings=doubts(plan, forecast))


def next_order(schedule: Schedule, state: ScheduleState) -> int:
    """How many examples to order now; 0 to stop."""
    try:
        wanted: object = schedule.next_size(state)
    except DataworthError:
        raise
    except Exception as cause:
        raise PluginError(
            f"Schedule {schedule.name!r} failed: {cause!r}. Mend it, or use another."
        ) from cause
    if wanted is None:
        return 0
    if isinstance(wanted, bool) or not isinstance(wanted, numbers.Real) or not math.isfinite(wanted):
        raise PluginError(
            f"Schedule {schedule.name!r} returned {wanted!r:.60}. "
            "It must return the next total size, or None to stop."
        )
    size = math.ceil(float(wanted))
    if size < state.owned:
        raise PluginError(
            f"Schedule {schedule.name!r} asked for a total of {size:,}, below the {state.owned:,} owned. "
            "It must return the next total size, not the order, or None to stop."
        )
    return nearest_orderable(size, state.costs, state.limits) - state.owned
