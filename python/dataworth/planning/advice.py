"""Asks a schedule for its order, and builds the plan around its answer."""

import math
import numbers
from functools import partial

from dataworth.model.costs import cost_of_order
from dataworth.model.errors import DataworthError, PluginError
from dataworth.model.plan import Choosing, Plan
from dataworth.model.value import changed
from dataworth.planning.doubts import plan_warnings
from dataworth.planning.goals.advice import with_goal_figures
from dataworth.planning.goals.proof_budget import with_proof_paid
from dataworth.planning.objective import itemise
from dataworth.planning.one_order import cheapest
from dataworth.planning.orderable import best_deal
from dataworth.planning.problem import Problem, Schedule, ScheduleState, problem_of
from dataworth.planning.risk import break_even_price, risk_of
from dataworth.planning.stages import batch_sizes
from dataworth.planning.ties import tied_in_one_order, tied_orders
from dataworth.pools.forecast import PoolForecast
from dataworth.pools.selectors import RANDOM


def advise(schedule: Schedule, state: ScheduleState) -> Plan:
    return with_proof_paid(state, partial(_advise, schedule))


def _advise(schedule: Schedule, state: ScheduleState) -> Plan:
    buy = next_order(schedule, state)
    plan = Plan(
        buy=buy,
        order_cost=cost_of_order(buy, state.costs),
        schedule=schedule.name,
        warnings=state.curve.warnings if state.curve else (),
        curve=state.curve,
        costs=state.costs,
        limits=state.limits,
    )
    if not buy:
        plan = changed(plan, order_saving=0.0, order_saving_interval=(0.0, 0.0), order_loss_chance=0.0)
    # If the schedule did not use the forecast, figures from the forecast would not explain its order.
    problem = problem_of(state) if state.forecast_was_read else None
    if problem is None:
        return plan
    if buy and state.costs.prices_errors:
        plan = _with_order_figures(plan, problem)
    goal = state.goal
    plan = _with_best_size(plan, problem) if goal is None else with_goal_figures(plan, problem, goal)
    if isinstance(problem.forecast, PoolForecast):
        plan = changed(plan, choosing=_choosing(plan, problem.forecast))
    return plan


def _with_order_figures(plan: Plan, problem: Problem) -> Plan:
    """Adds the saving and the risk of placing this order and no later one."""
    costs, owned, total = plan.costs, plan.owned, plan.owned + plan.buy
    before, after = problem.current_cost_items, itemise(problem.forecast, costs, owned, total)
    gain = (before.errors - after.errors) - (after.cpu - before.cpu)
    risk = risk_of(problem.forecast, costs, owned, total, gain - plan.order_cost)
    return changed(
        plan,
        order_saving=gain - plan.order_cost,
        order_saving_interval=risk.saving_interval,
        order_loss_chance=risk.loss_chance,
        order_break_even_price=(gain - costs.per_order) / plan.buy,
    )


def _with_best_size(plan: Plan, problem: Problem) -> Plan:
    """Adds the figures of the best size, and the warnings."""
    forecast, optimum, costs, owned = problem.forecast, problem.optimum, plan.costs, plan.owned
    best, current = optimum.best_size, problem.current_cost_items
    saving = max(current.total - optimum.total_cost, 0.0) if best > owned else 0.0
    risk = risk_of(forecast, costs, owned, best, saving)
    plan = changed(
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
        tied_orders=tied_orders(plan, _tied_totals(plan, problem)),
    )
    return changed(plan, warnings=plan_warnings(plan, forecast))


def _choosing(plan: Plan, forecast: PoolForecast) -> Choosing:
    """Compares the plan with one that draws the remaining rows at random."""
    at_random, total = forecast.rest_random(), plan.owned + plan.buy
    saving = None
    if plan.goal is not None:
        size = at_random.size_for(plan.goal.error, plan.goal.confidence)
        size = size and max(size, plan.owned)
    else:
        assert plan.total_cost is not None
        optimum = cheapest(at_random, plan.costs, plan.limits)
        size, saving = optimum.best_size, optimum.total_cost - plan.total_cost
        if forecast.selector != RANDOM.name:
            saving -= _extra_cost_of_batches(plan)
    gained = forecast.equivalent_size(total) - forecast.equivalent_size(plan.owned)
    return Choosing(
        selector=forecast.selector,
        pool_size=forecast.available - forecast.curve.owned,
        order_equivalent=round(gained),
        error_after_order=forecast.error(total),
        random_error_after_order=at_random.error(total),
        random_best_size=size,
        saving=saving,
    )


def _extra_cost_of_batches(plan: Plan) -> float:
    """The fees and lost discounts of reaching the best size in steps like this order, and not at once."""
    owned, best, costs = plan.owned, plan.best_size or 0, plan.costs
    if not owned < owned + plan.buy < best:
        return 0.0
    batches = max(round(math.log(best / owned) / math.log1p(plan.buy / owned)), 2)
    in_batches = costs.order_cost(batch_sizes(best, batches, costs, plan.limits)).sum()
    return float(in_batches - costs.order_cost(best - owned))


def _tied_totals(plan: Plan, problem: Problem) -> tuple[int, ...]:
    """The totals that cost about the same as the plan's. Empty if the schedule used a rule of its own."""
    total = plan.owned + plan.buy
    if not plan.buy:
        return ()
    if problem.step.size == total and problem.step.tied:
        return problem.step.tied
    if total == problem.optimum.best_size:
        return tied_in_one_order(problem.forecast, plan.costs, plan.limits, problem.optimum)
    return ()


def next_order(schedule: Schedule, state: ScheduleState) -> int:
    """How many examples to order now; 0 to stop."""
    try:
        wanted: object = schedule.next_size(state)
    except DataworthError:
        raise
    except Exception as cause:
        raise PluginError(
            f"Schedule {schedule.name!r} failed: {cause!r}. Fix that error, or choose another schedule."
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
            "It must return the total size after the order, not the size of the order. To stop, return None."
        )
    return best_deal(size, state.costs, state.limits) - state.owned
