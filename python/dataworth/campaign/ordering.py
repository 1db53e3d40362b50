"""From the books to a schedule's state, and from its plan to an order."""

from collections.abc import Callable
from dataclasses import replace

from dataworth.api.forecast import check_curve
from dataworth.campaign.books import Books, outlook_of
from dataworth.campaign.records import Entry, Expectation, Order, RecordedPlan
from dataworth.campaign.setup import forecaster_of
from dataworth.model.notice import Notice
from dataworth.model.plan import Plan
from dataworth.planning.advice import advise, next_order
from dataworth.planning.problem import Schedule, ScheduleState
from dataworth.schedules.steps import Pilot, needs_pilot

# Decides on the next order, and returns the entries to write.
Decide = Callable[[Books, Schedule], list[Entry]]


def _state_of(books: Books, schedule: Schedule) -> ScheduleState:
    return ScheduleState(
        curve=books.curve,
        costs=books.terms[-1].costs,
        limits=books.limits(),
        orders=tuple(order.delivered for order in books.filled_orders),
        previous_curve=books.previous_curve,
        goal=books.terms[-1].goal,
        make_forecast=forecaster_of(books.setup, schedule),
    )


def preview(books: Books, schedule: Schedule) -> Plan:
    state = _state_of(books, schedule)
    plan = _plan(schedule, state)
    if (order := books.open_order) is None:
        return plan
    message = (
        f"Order {order.number} is still open, for {order.outstanding:,} examples. This plan leaves them out: "
        "it is what to do in place of that order, not on top of it."
    )
    return replace(plan, warnings=(*plan.warnings, Notice("open-order", message)))


def explained_order(books: Books, schedule: Schedule) -> list[Entry]:
    """The plan, and the order that it calls for, with what is forecast of it."""
    state = _state_of(books, schedule)
    plan = _plan(schedule, state)
    from dataworth.report.text.plan import advice_text

    record = RecordedPlan(fields=plan.to_dict(), text=advice_text(plan))
    if not plan.buy:
        said_before = books.plan_is_current and books.plans[-1].text == record.text
        return [] if said_before else [record]
    outlook = () if state.forecast is None else outlook_of(state.forecast, state.owned + plan.buy)
    return [record, _order(books, plan.buy, outlook)]


def bare_order(books: Books, schedule: Schedule) -> list[Entry]:
    """The same order without its plan, which takes far longer and which no replay reads."""
    state = _state_of(books, schedule)
    size = next_order(Pilot(recorded=True) if needs_pilot(schedule, state) else schedule, state)
    return [_order(books, size, ())] if size else []


def new_order_in(entries: list[Entry]) -> Order | None:
    if not entries or not isinstance(order := entries[-1], Order):
        return None
    return replace(order, plan=entries[0] if isinstance(entries[0], RecordedPlan) else None, is_new=True)


def _plan(schedule: Schedule, state: ScheduleState) -> Plan:
    if not needs_pilot(schedule, state):
        return advise(schedule, state)
    if state.curve is not None:
        check_curve(state.curve)  # More sizes can be measured on what is in hand, without buying.
    return advise(Pilot(), state)


def _order(books: Books, size: int, outlook: tuple[Expectation, ...]) -> Order:
    costs = books.terms[-1].costs
    return Order(
        number=len(books.orders) + 1,
        size=size,
        cost=float(costs.order_cost(size)),
        fee=costs.per_order,
        owned=books.owned,
        outlook=outlook,
    )
