"""Ranks learners by their plans, and finds where their curves cross."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, pairwise
from statistics import NormalDist

import numpy as np

from dataworth.model.costs import rounded
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError
from dataworth.model.forecast import Forecast
from dataworth.model.notice import Notice, share_saved_by_switching
from dataworth.model.plan import Crossing, LearnerComparison, Plan
from dataworth.model.wording import estimate
from dataworth.planning.objective import NEAR
from dataworth.planning.orderable import most_affordable

# A learner counts as cheaper than another if that is at least this likely.
CONFIDENCE = 0.9
DEVIATIONS = NormalDist().inv_cdf(CONFIDENCE)
_LEAST_PAIRS = 3
# Crossings are sought up to this many times the number owned, or up to the largest best size.
_RANGE = 16
# A lead counts once it reaches this share of the loss. Smaller ones may be noise.
_LEAST_LEAD = 0.03


def compare_plans(plans: Sequence[Plan]) -> LearnerComparison:
    """Compares plans that have the same prices. Each is named after the learner of its curve."""
    named = {_name(plan, place): plan for place, plan in enumerate(plans)}
    if len(named) < max(len(plans), 2):
        raise InputError("Give two or more curves to compare. Their learners must have different names.")
    if len({(plan.curve.metric, plan.curve.unit) for plan in plans if plan.curve}) > 1:
        raise InputError(
            "The curves differ in their metric or unit, so they cannot be compared. "
            "Measure them with the same metric and unit."
        )
    forecasts = {name: plan.forecast for name, plan in named.items() if plan.forecast}
    largest = max(max(plan.best_size or 0, min(_RANGE * plan.owned, plan.limits.largest)) for plan in plans)
    crossings = [
        each for pair in combinations(forecasts.items(), 2) for each in _crossings(dict(pair), largest)
    ]
    by_size = tuple(sorted(crossings, key=lambda crossing: crossing.n))
    return replace(rank_plans(named, _difference_std), crossings=by_size)


def rank_plans(named: dict[str, Plan], difference_std: Callable[[Plan, Plan], float]) -> LearnerComparison:
    """`difference_std` gives the standard deviation of the difference between two plans' total costs.

    Plans that cost the same keep their order.
    """
    # Giving up on a goal is the cheapest plan of all, so only those that reach it compete.
    totals = {
        name: plan.total_cost
        for name, plan in named.items()
        if plan.total_cost is not None and (plan.goal is None or plan.goal.status in ("met", "reachable"))
    }
    ranked = sorted(totals, key=lambda name: float(rounded(totals[name])))
    rest = sorted(named.keys() - totals, key=lambda name: (-_goal_chance(named[name]), name))
    rivals = [name for name in ranked[1:] if _may_be_as_cheap(named[name], named[ranked[0]], difference_std)]
    return LearnerComparison(
        plans={name: named[name] for name in ranked + rest},
        cheapest=ranked[0] if ranked else None,
        rivals=tuple(rivals),
        crossings=(),
    )


def with_switching_priced(notice: Notice, plan: Plan) -> Notice:
    """Adds the savings of switching and of buying to a notice about a better learner."""
    share = share_saved_by_switching(notice)
    if share is None or plan.current_error is None or plan.saving is None or not plan.costs.prices_errors:
        return notice
    switching = estimate(share * plan.current_error * plan.costs.stake, plan.costs.currency)
    saving = estimate(plan.saving, plan.costs.currency, plan.saving_interval)
    buying = f"would save about {saving}" if plan.saving > 0 else "would save nothing"
    message = (
        f"Switching would save about {switching} with no new examples. Buying without switching {buying}."
    )
    return replace(notice, message=f"{notice.message} {message}")


def _name(plan: Plan, place: int) -> str:
    return (plan.curve and plan.curve.learner) or f"curve {place + 1}"


def _goal_chance(plan: Plan) -> float:
    return plan.goal.chance if plan.goal else 0.0


def _may_be_as_cheap(plan: Plan, leader: Plan, difference_std: Callable[[Plan, Plan], float]) -> bool:
    if plan.goal and not plan.costs.prices_errors:
        return may_reach_goal_as_cheaply(plan, leader)
    other_cost, least = plan.total_cost or 0.0, leader.total_cost or 0.0
    return other_cost - least <= max(NEAR * least, DEVIATIONS * difference_std(leader, plan))


def may_reach_goal_as_cheaply(plan: Plan, leader: Plan) -> bool:
    """Whether it is more likely than not to reach its goal for what the leader's best size costs."""
    assert plan.forecast
    assert plan.goal
    assert leader.best_size is not None
    size = leader.best_size
    if plan.costs != leader.costs:
        spend = float(leader.costs.order_cost(size - leader.owned))
        size = most_affordable(plan.costs, replace(plan.limits, budget=spend))
    return bool(plan.forecast.chance_of(plan.goal.error, max(size, 1)) >= 0.5)


def _difference_std(one: Plan, other: Plan) -> float:
    """The standard deviation of the difference between two total costs."""
    measured, beyond = 0.0, 0.0
    for plan in (one, other):
        assert plan.forecast
        at_top = _variance(plan.forecast, int(plan.forecast.curve.sizes[-1]))
        measured += at_top
        beyond += max(_variance(plan.forecast, plan.best_size or 1) - at_top, 0.0)
    paired = _paired_variance(one.curve, other.curve) if one.curve and other.curve else None
    return float(one.costs.stake * np.sqrt((measured if paired is None else paired) + beyond))


def _variance(forecast: Forecast, n: int) -> float:
    low, high = forecast.interval(n, level=2 * CONFIDENCE - 1)
    return float((high - low) / (2 * DEVIATIONS)) ** 2


def _paired_variance(one: Curve, other: Curve) -> float | None:
    """The variance of the mean difference at the largest size. None unless the curves share their splits."""
    tops = [curve.select(curve.n == curve.sizes[-1]) for curve in (one, other)]
    first, second = tops
    if first.split is None or first.eval_rows is None or len(set(first.split)) < _LEAST_PAIRS:
        return None
    if not all(
        np.array_equal(getattr(first, name), getattr(second, name)) for name in ("n", "split", "eval_rows")
    ):
        return None
    # Splits share training rows, so repeats never remove all noise (Nadeau and Bengio, 2003).
    overlap = 1 / len(set(first.split)) + (one.owned - first.n[0]) / first.n[0]
    return float(np.var(first.error - second.error, ddof=1) * overlap)


def _crossings(pair: dict[str, Forecast], largest: int) -> Iterator[Crossing]:
    (one, first), (other, second) = pair.items()
    smallest = max(first.curve.sizes[0], second.curve.sizes[0])
    n = np.geomspace(smallest, max(largest, smallest), 2_000)
    losses = first.error(n), second.error(n)
    lead = losses[1] - losses[0]
    clear = np.flatnonzero(np.abs(lead) > _LEAST_LEAD * np.maximum(*losses))
    for before, after in pairwise(clear):
        if (lead[before] > 0) != (lead[after] > 0):
            size = round(n[before + np.argmin(np.abs(lead[before : after + 1]))])
            below, above = (one, other) if lead[before] > 0 else (other, one)
            measured = size <= min(first.curve.sizes[-1], second.curve.sizes[-1])
            yield Crossing(n=size, below=below, above=above, measured=bool(measured))
