"""Checking a campaign's prices and limits before they go into its ledger."""

from typing import Any, TypedDict

from numpy.typing import ArrayLike

from dataworth.campaign.records import Terms
from dataworth.model.costs import Costs, check_costs
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError, unknown_name
from dataworth.model.limits import Limits
from dataworth.model.losses import as_goal
from dataworth.model.protocols import Goal
from dataworth.planning.problem import Schedule
from dataworth.plugins.names import resolve_schedule
from dataworth.schedules.baselines import ONLY_IN_REPLAYS, Optimal
from dataworth.schedules.progressive import Progressive


class TermOptions(TypedDict, total=False):
    """The keyword arguments of `Campaign.change`. `Campaign` describes each."""

    costs: Costs
    schedule: str | Schedule
    budget: float | None
    available: int | None
    sizes: ArrayLike | None
    rounds: int | None
    goal_error: float | None
    confidence: float


def make_terms(owned: int, options: TermOptions) -> Terms:
    """The terms that a campaign begins with. `options` has every term."""
    return _checked_terms(owned, options, *_schedule_name(options["schedule"]))


def _checked_terms(owned: int, options: TermOptions, schedule: str, schedule_is_named: bool) -> Terms:
    costs, goal_error = options["costs"], options["goal_error"]
    check_costs(costs)
    if goal_error is None and not costs.prices_errors:
        raise InputError(
            "A campaign needs a reason to stop. Give per_error and predictions, or a goal_error."
        )
    limits: dict[str, Any] = {
        name: value for name, value in options.items() if name in ("budget", "available", "sizes", "rounds")
    }
    checked = Limits(owned=owned, **limits)
    # Those beyond what is available stay, since that may be raised later.
    sizes = Limits(owned=owned, sizes=limits["sizes"]).sizes
    return Terms(
        costs=costs,
        schedule=schedule,
        schedule_is_named=schedule_is_named,
        budget=checked.budget,
        available=checked.available,
        sizes=None if sizes is None else tuple(sizes[1:].tolist()),
        rounds=checked.rounds,
        goal=None if goal_error is None else Goal(error=goal_error, confidence=options["confidence"]),
    )


def changed_terms(terms: Terms, owned: int, changes: TermOptions) -> Terms:
    current: TermOptions = {
        "costs": terms.costs,
        "schedule": terms.schedule,
        "budget": terms.budget,
        "available": None if terms.available is None else max(terms.available, owned),
        "sizes": terms.sizes,
        "rounds": terms.rounds,
        "goal_error": terms.goal.error if terms.goal else None,
        "confidence": (terms.goal or Goal).confidence,
    }
    for name in changes.keys() - current:
        raise unknown_name("term", name, current)
    if "schedule" in changes:
        return make_terms(owned, current | changes)
    return _checked_terms(owned, current | changes, terms.schedule, terms.schedule_is_named)


def check_goal(terms: Terms, curve: Curve | None) -> None:
    """What a goal may be depends on the loss, which is known once there is a curve."""
    if terms.goal is not None and curve is not None:
        as_goal(terms.goal.error, curve.metric)


def check_has_an_end(terms: Terms, schedule: Schedule) -> None:
    """Refuse terms under which an automatic loop could buy forever."""
    limits = (terms.budget, terms.available, terms.sizes, terms.rounds)
    if terms.goal is not None and isinstance(schedule, Progressive) and limits == (None,) * len(limits):
        raise InputError(
            f"The {schedule.name} schedule cannot tell that a goal is out of reach, and would buy without "
            "end. Set a budget, rounds or available."
        )


def usable_schedule(schedule: str | Schedule) -> Schedule:
    if isinstance(rule := resolve_schedule(schedule), Optimal):
        raise InputError(ONLY_IN_REPLAYS)
    return rule


def _schedule_name(schedule: str | Schedule) -> tuple[str, bool]:
    """Its name, and whether that is all it takes to make it again."""
    rule = usable_schedule(schedule)
    if isinstance(schedule, str):
        return schedule, True
    try:
        return rule.name, resolve_schedule(rule.name) == rule
    except InputError:
        return rule.name, False
