"""The figures and warnings of a plan for a goal."""

from dataworth.model.costs import cost_of_order
from dataworth.model.forecast import Forecast
from dataworth.model.notice import Notice
from dataworth.model.plan import GoalOutlook, Plan
from dataworth.model.protocols import Goal, looks_like_a_score
from dataworth.model.value import changed
from dataworth.model.wording import chance, loss
from dataworth.planning.doubts import plan_warnings
from dataworth.planning.goals.proof import proof_for
from dataworth.planning.goals.prospect import Prospect, hopeless_below
from dataworth.planning.goals.stages import Ending
from dataworth.planning.objective import NEAR, itemise
from dataworth.planning.orderable import cost_of_at_least, most_for
from dataworth.planning.problem import Problem
from dataworth.planning.ties import tied_orders

# The proof is sized for the model after this order. If that model may miss the goal, or is too close to it
# for any test, the proof assumes a loss of this share of the goal, which is about where stages end.
_JUST_UNDER = 0.9
_TOO_CLOSE = 0.99
# Within this distance of the chance at which a goal is given up, a slight change of input changes the advice.
_NEARLY_HOPELESS = 0.02


def with_goal_figures(plan: Plan, problem: Problem, goal: Goal) -> Plan:
    """`best_size` is where a single order would go. Errors count in the costs only if they have a price."""
    forecast, prospect, route = problem.forecast, problem.prospect, problem.route
    owned, best, priced = plan.owned, prospect.one_order, plan.costs.prices_errors
    costs = plan.costs if priced else changed(plan.costs, per_error=0.0, predictions=0.0)
    current, items = (itemise(forecast, costs, owned, size) for size in (owned, best))
    followed = route.size == owned + plan.buy
    nearly_as_much = cost_of_order(best - owned, plan.costs) + NEAR * items.total
    plan = changed(
        plan,
        forecast=forecast,
        best_size=best,
        near_best=(best, most_for(nearly_as_much, plan.costs, plan.limits)),
        expected_error=forecast.error(max(best, 1)),
        total_cost=items.total,
        saving=current.total - items.total if priced else None,
        current_error=forecast.error(max(owned, 1)),
        cost_items=items,
        current_cost_items=current,
        goal=_outlook(plan, forecast, goal, prospect, route.ending if followed else None),
        tied_orders=tied_orders(plan, route.tied) if followed else None,
    )
    return changed(plan, warnings=plan_warnings(plan, forecast) + _goal_warnings(plan, problem, goal))


def _outlook(
    plan: Plan, forecast: Forecast, goal: Goal, prospect: Prospect, ending: Ending | None
) -> GoalOutlook:
    needed = prospect.size_needed
    after_order = float(forecast.chance_of(goal.error, max(plan.owned + plan.buy, 1)))
    true_error = forecast.quantile(max(plan.owned + plan.buy, 1), 0.5)
    if after_order < goal.confidence or true_error > _TOO_CLOSE * goal.error:
        true_error = _JUST_UNDER * goal.error
    return GoalOutlook(
        error=goal.error,
        confidence=goal.confidence,
        status=prospect.status,
        chance=prospect.chance,
        chance_now=float(forecast.chance_of(goal.error, max(plan.owned, 1))),
        chance_after_order=after_order,
        size_needed=needed,
        cost_needed=None if needed is None else cost_of_at_least(max(needed - plan.owned, 0), plan.costs),
        likely_size=ending.size if ending else None,
        likely_cost=ending.cost if ending else None,
        likely_orders=ending.orders if ending else None,
        success_chance=ending.success_chance if ending else None,
        success_cost=ending.success_cost if ending else None,
        give_up_chance=1 - ending.success_chance if ending else None,
        give_up_cost=ending.give_up_cost if ending else None,
        proof=proof_for(forecast.curve, goal, true_error),
    )


def _goal_warnings(plan: Plan, problem: Problem, goal: Goal) -> tuple[Notice, ...]:
    forecast, prospect = problem.forecast, problem.prospect
    notices, goal_text = [], loss(goal.error, forecast.curve.metric)
    may_succeed = prospect.status == "out-of-reach" and prospect.chance > 1 - goal.confidence
    if prospect.status == "doubtful" or may_succeed:
        fix = "Allow a larger purchase" if prospect.size_needed else "Try another learner or better features"
        best, asked = chance(prospect.chance), f"{100 * goal.confidence:g}%"
        below = "just below" if best == asked else f"{best}, which is below"
        message = (
            f"The best chance of reaching {goal_text} is {below} the {asked} that you asked for. {fix}. "
            "You can also choose an easier goal or a lower confidence."
        )
        notices.append(Notice("goal-doubtful", message, serious=True))
    least = hopeless_below(goal)
    if prospect.status in ("doubtful", "out-of-reach") and abs(prospect.chance - least) < _NEARLY_HOPELESS:
        message = (
            "It is a close call between buying and stopping. A goal is given up if its chance is below "
            f"{least:.0%}, and this goal's chance is nearly the same. The advice may change with another "
            "split of the data."
        )
        notices.append(Notice("close-call", message))
    if looks_like_a_score(goal, forecast.curve):
        message = (
            f"The goal is a loss of {goal_text}, where lower is better. "
            f"If you meant a score of {goal_text}, such as an accuracy, give {1 - goal.error:g}."
        )
        notices.append(Notice("goal-like-a-score", message))
    if plan.costs.prices_errors:
        by_price = problem.optimum
        if by_price.near_best[0] > max(prospect.one_order, plan.owned + plan.buy):
            message = (
                "This plan buys only what the goal needs. At your price for errors, a training size of "
                f"{by_price.best_size:,} would have a lower total cost. To see that plan, leave out the goal."
            )
            notices.append(Notice("price-beyond-goal", message))
    return tuple(notices)
