"""Builds the plan around a schedule's answer."""

from dataclasses import replace

from dataworth.model.forecast import Forecast
from dataworth.model.notice import Notice
from dataworth.model.plan import Plan
from dataworth.model.schedule import Schedule, ScheduleState
from dataworth.optimum.single import cheapest, itemise
from dataworth.schedules.asking import next_order
from dataworth.schedules.goal import with_goal_case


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
    if state.goal is not None and state.forecast_was_read and state.forecast:
        return with_goal_case(plan, state, state.forecast, state.goal)
    return _with_case(plan, state.forecast) if state.forecast_was_read and state.forecast else plan


def _with_case(plan: Plan, forecast: Forecast) -> Plan:
    optimum = cheapest(forecast, plan.costs, plan.limits)
    current = itemise(forecast, plan.costs, plan.owned, plan.owned)
    warnings = forecast.warnings
    if plan.limits.open_ended and plan.owned < optimum.best_size == plan.limits.largest:
        warnings += (_horizon(optimum.best_size),)
    return replace(
        plan,
        warnings=warnings,
        forecast=forecast,
        best_size=optimum.best_size,
        near_best=optimum.near_best,
        expected_error=forecast.error(optimum.best_size),
        total_cost=optimum.total_cost,
        saving=max(current.total - optimum.total_cost, 0.0) if optimum.best_size > plan.owned else 0.0,
        current_error=forecast.error(plan.owned),
        cost_items=itemise(forecast, plan.costs, plan.owned, optimum.best_size),
        current_cost_items=current,
    )


def _horizon(size: int) -> Notice:
    return Notice(
        "horizon",
        f"The cost was still falling where the search ended, at {size:,} examples. "
        "Check the prices, and say how many examples exist (available) or what you can spend (budget).",
        serious=True,
    )
