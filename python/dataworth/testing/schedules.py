"""Checks of a schedule."""

from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from typing import Any

from dataworth.api.forecast import forecast
from dataworth.api.plan import family_of
from dataworth.model.costs import Costs
from dataworth.model.errors import InputError
from dataworth.model.limits import Limits
from dataworth.model.protocols import Goal
from dataworth.planning.advice import next_order
from dataworth.planning.problem import Schedule, ScheduleState
from dataworth.plugins.names import resolve_schedule
from dataworth.testing.checking import CheckFailed, require, run_checks
from dataworth.testing.situations import SIZES, falling, may_refuse, odd_curves

_OWNED = int(SIZES[-1])
_AVAILABLE = 20_000
_MOST_ORDERS = 200
# At these prices the best size is near 10,000.
_COSTS = Costs(per_example=1, per_error=10, predictions=100_000)


def check_schedule(schedule: str | Schedule) -> None:
    """Check that a schedule works in plans, campaigns and replays.

    Args:
        schedule: A `Schedule`, or the name of an installed one.

    Raises:
        CheckFailed: If any check fails.
    """
    subject = resolve_schedule(schedule)
    run_checks(f"The schedule {subject.name!r}", subject, CHECKS)


def buys_where_it_clearly_pays(schedule: Schedule) -> None:
    require(
        next_order(schedule, _state(schedule)) > 0,
        "It stopped, though the next example saves fifteen times its price. Return the next total size.",
    )


def answers_without_a_forecast(schedule: Schedule) -> None:
    for situation, curve in {"no curve yet": None, "a curve of one size": falling(SIZES[:1])}.items():
        limits = Limits(owned=curve.owned if curve else 0, available=_AVAILABLE)
        with may_refuse(f"{situation}, where state.forecast is None"):
            next_order(schedule, _state(schedule, curve=curve, limits=limits))


def copes_with_odd_curves(schedule: Schedule) -> None:
    for situation, curve in odd_curves().items():
        limits = Limits(owned=curve.owned, available=10 * curve.owned)
        with may_refuse(situation):
            next_order(schedule, _state(schedule, curve=curve, limits=limits))


def copes_with_any_limits(schedule: Schedule) -> None:
    for situation, limits in {
        "no limit, where limits.available is None": Limits(owned=_OWNED),
        "nothing left to buy": Limits(owned=_OWNED, available=_OWNED),
        "a list of sizes": Limits(owned=_OWNED, sizes=[2500, 9000]),
        "a budget of 0": Limits(owned=_OWNED, available=_AVAILABLE, budget=0),
        "one round left": Limits(owned=_OWNED, available=_AVAILABLE, rounds=1),
    }.items():
        with may_refuse(situation):
            next_order(schedule, _state(schedule, limits=limits))


def copes_with_any_prices(schedule: Schedule) -> None:
    situations: dict[str, dict[str, Any]] = {
        "free examples": {"costs": replace(_COSTS, per_example=0)},
        "free errors": {"costs": replace(_COSTS, per_error=0)},
        "a goal, and no price of an error": {"costs": Costs(per_example=1), "goal": Goal(error=0.13)},
    }
    for situation, changes in situations.items():
        with may_refuse(situation):
            next_order(schedule, _state(schedule, **changes))


def keeps_no_memory(schedule: Schedule) -> None:
    """Asks about a few states in turn, many times, and expects the answers of an unused schedule."""
    curves = [falling(sizes) for sizes in (SIZES, SIZES[:-2], SIZES[:-1])]
    states = [
        _state(schedule, curve=each, limits=Limits(owned=each.owned, available=_AVAILABLE)) for each in curves
    ]
    unused = [_copy_of(schedule) for _ in states]
    expected = list(map(_order_or_refusal, unused, states))
    for state, order in islice(cycle(zip(states, expected, strict=True)), _MOST_ORDERS):
        require(
            _order_or_refusal(schedule, state) == order,
            "The same state gave different answers. A campaign may call it in a new process each time, so "
            "read past orders from state.orders, and seed any random draws.",
        )


def _copy_of(schedule: Schedule) -> Schedule:
    try:
        return deepcopy(schedule)
    except TypeError:  # It holds something like a lock or an open file.
        return schedule


def _order_or_refusal(schedule: Schedule, state: ScheduleState) -> int | None:
    with suppress(InputError):
        return next_order(schedule, state)
    return None


def ends_a_campaign(schedule: Schedule) -> None:
    state, sizes = _state(schedule), list(SIZES)
    for _ in range(_MOST_ORDERS):
        if not (order := next_order(schedule, state)):
            return
        sizes.append(state.owned + order)
        state = replace(
            state,
            curve=falling(sizes),
            previous_curve=state.curve,
            limits=Limits(owned=sizes[-1], available=_AVAILABLE),
            orders=(*state.orders, order),
        )
    raise CheckFailed(f"It was still buying after {_MOST_ORDERS} orders. Take larger steps, or stop sooner.")


def _state(schedule: Schedule, **changes: Any) -> ScheduleState:
    plain = ScheduleState(
        curve=falling(),
        costs=_COSTS,
        limits=Limits(owned=_OWNED, available=_AVAILABLE),
        make_forecast=partial(forecast, family=family_of(schedule)),
    )
    return replace(plain, **changes)


CHECKS = (
    keeps_no_memory,  # It comes first, because it needs a schedule that no other check has used.
    buys_where_it_clearly_pays,
    answers_without_a_forecast,
    copes_with_odd_curves,
    copes_with_any_limits,
    copes_with_any_prices,
    ends_a_campaign,
)
