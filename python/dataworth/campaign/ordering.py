"""Asks a campaign's schedule for a plan, and turns the plan into an order."""

from collections.abc import Callable
from dataclasses import replace

from dataworth.campaign.books import Books, outcome_of, outlook_of
from dataworth.campaign.labels.sources import untested_supplier
from dataworth.campaign.records import Entry, Expectation, Order, RecordedPlan
from dataworth.campaign.setup import forecaster_of
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError
from dataworth.model.forecast import Forecast, check_curve
from dataworth.model.notice import Notice
from dataworth.model.plan import Batch, Plan
from dataworth.model.wording import counted, loss
from dataworth.planning.advice import advise, next_order
from dataworth.planning.problem import Schedule, ScheduleState
from dataworth.pools.forecast import PoolForecast, pool_forecast
from dataworth.pools.selectors import RANDOM
from dataworth.schedules.steps import Pilot, needs_pilot

# Decides on the next order, and returns the entries to write.
Decide = Callable[[Books, Schedule], list[Entry]]
# Picks a given number of rows of the pool, by the selector that the forecast assumes.
Choose = Callable[[Books, PoolForecast | None, int], Batch]


def _state_of(books: Books, schedule: Schedule) -> ScheduleState:
    return ScheduleState(
        curve=books.curve,
        costs=books.terms[-1].costs,
        limits=books.limits(),
        orders=tuple(order.delivered for order in books.filled_orders),
        previous_curve=books.previous_curve,
        goal=books.terms[-1].goal,
        make_forecast=_forecaster(books, schedule),
    )


def _forecaster(books: Books, schedule: Schedule) -> Callable[[Curve], Forecast]:
    of_random_rows = forecaster_of(books.setup, schedule)

    def forecast(curve: Curve) -> Forecast:
        evidence = next((each.evidence for each in books.measurements if each.curve is curve), None)
        if evidence is None:
            return of_random_rows(curve)
        return pool_forecast(curve, evidence, books.setup.selector, of_random_rows)

    return forecast


def current_forecast(books: Books, schedule: Schedule) -> Forecast:
    if books.curve is None:
        raise InputError(
            f"The {books.owned:,} {books.unit} that you own are too few to measure. Add more first."
        )
    return _forecaster(books, schedule)(books.curve)


def preview(books: Books, schedule: Schedule) -> Plan:
    state = _state_of(books, schedule)
    plan = _plan(books, schedule, state)
    if (order := books.open_order) is None:
        return plan
    message = (
        f"Order {order.number} is still open, for {counted(order.outstanding, books.unit)}. This plan "
        "ignores that order. It says what to buy instead of it, not in addition to it."
    )
    return replace(plan, warnings=(*plan.warnings, Notice("open-order", message)))


def explained_order(books: Books, schedule: Schedule, choose: Choose) -> list[Entry]:
    """The entries for the next plan, and for its order if it has one."""
    state = _state_of(books, schedule)
    plan = _plan(books, schedule, state)
    from dataworth.report.text.plan import advice_text

    record = RecordedPlan(fields=plan.to_dict(), text=advice_text(plan))
    if not plan.buy:
        said_before = books.plan_is_current and books.plans[-1].text == record.text
        return [] if said_before else [record]
    outlook = () if state.forecast is None else outlook_of(state.forecast, state.owned + plan.buy)
    order = _order(books, plan.buy, outlook)
    if books.pool.parts:
        forecast = state.forecast if isinstance(state.forecast, PoolForecast) else None
        rows, is_random = choose(books, forecast, order.size)
        selector = RANDOM.name if forecast is None else forecast.selector
        order = replace(order, pool_rows=rows, random_rows=rows[is_random], selector=selector)
    return [record, order]


def bare_order(books: Books, schedule: Schedule) -> list[Entry]:
    """The next order alone, for replays. They do not need its plan, which is far slower to compute."""
    state = _state_of(books, schedule)
    size = next_order(Pilot(recorded=True) if needs_pilot(schedule, state) else schedule, state)
    return [_order(books, size, ())] if size else []


def new_order_in(entries: list[Entry]) -> Order | None:
    if not entries or not isinstance(order := entries[-1], Order):
        return None
    plan = entries[0] if isinstance(entries[0], RecordedPlan) else None
    waiting = order.waiting_rows if order.pool_rows is None else order.pool_rows
    return replace(order, plan=plan, is_new=True, waiting_rows=waiting)


def _plan(books: Books, schedule: Schedule, state: ScheduleState) -> Plan:
    if not needs_pilot(schedule, state):
        plan = advise(schedule, state)
        return replace(plan, warnings=(*plan.warnings, *_missed_forecast(books), *untested_supplier(books)))
    if state.curve is not None:
        check_curve(state.curve)  # A curve with too few sizes needs more measuring, not a pilot.
    return advise(Pilot(), state)


def _missed_forecast(books: Books) -> list[Notice]:
    """Warns if the latest order's loss was measured outside the interval that was forecast for it."""
    if not (orders := books.filled_orders) or books.curve is None:
        return []
    outcome = outcome_of(orders[-1], books.curve, books.measurements[-1].evidence)
    if outcome.interval is None or outcome.interval[0] <= outcome.measured <= outcome.interval[1]:
        return []
    metric, is_above = books.curve.metric, outcome.measured > outcome.interval[1]
    measured, low, high = (loss(each, metric) for each in (outcome.measured, *outcome.interval))
    check = (
        "Check a sample of its labels, and that its examples are like the earlier ones."
        if is_above
        else "Check that its examples do not repeat earlier ones, and that a model did not make its labels."
    )
    message = (
        f"After order {orders[-1].number}, the {metric} was measured at {measured}. That is "
        f"{'above' if is_above else 'below'} its forecast of {low} to {high} (90% interval). This can be "
        f"due to chance, or to a fault in the delivery. {check}"
    )
    return [Notice("outside-forecast", message, serious=True)]


def _order(books: Books, size: int, outlook: tuple[Expectation, ...]) -> Order:
    costs = books.terms[-1].costs
    return Order(
        number=len(books.orders) + 1,
        size=size,
        cost=float(costs.order_cost(size)),
        fee=costs.per_order,
        owned=books.owned,
        supplier=books.terms[-1].supplier,
        outlook=outlook,
        unit=books.unit,
        currency=books.currency,
    )
