"""The state of a campaign, worked out from its ledger's entries, and each order's forecast and outcome."""

import math
from dataclasses import replace
from typing import Literal

import numpy as np

from dataworth.campaign.records import (
    CampaignHistory,
    CampaignStatus,
    Closing,
    Delivery,
    Entry,
    Expectation,
    Measurement,
    Order,
    Outcome,
    RecordedPlan,
    Setup,
    Terms,
    Withdrawal,
)
from dataworth.model.costs import rounded
from dataworth.model.curve import PER_FIT, Curve
from dataworth.model.errors import InputError
from dataworth.model.forecast import Forecast
from dataworth.model.limits import Limits

# An order's outlook has this many sizes. It reaches past the order's total, since a delivery may be larger.
OUTLOOK_POINTS = 33
OUTLOOK_REACH = 1.5


class Books:
    """Entries go in one by one. Nothing here is stored, so nothing can disagree with them."""

    setup: Setup

    def __init__(self) -> None:
        self.count = 0
        self.withdrawals: list[Withdrawal] = []
        self._clear()

    def _clear(self) -> None:
        self._in_effect: list[Entry] = []
        self.terms: list[Terms] = []
        self.plans: list[RecordedPlan] = []
        self.orders: list[Order] = []
        self.deliveries: list[Delivery] = []
        self.measurements: list[Measurement] = []
        self.owned = 0
        self.curve: Curve | None = None
        self.plan_is_current = False
        self._payments: list[float] = []
        self._curves_at_orders: list[Curve | None] = []

    def can_follow(self, entry: Entry) -> bool:
        """Whether a campaign could have written this entry next."""
        if self.count < 2:
            return isinstance(entry, (Setup, Terms)[self.count])
        match entry:
            case Order():
                return (entry.number, entry.owned, self.open_order) == (
                    len(self.orders) + 1,
                    self.owned,
                    None,
                )
            case Delivery():
                is_numbered = entry.number == self.next_delivery or (entry.number, self.count) == (0, 2)
                is_like_others = not self.owned or (entry.rows is not None) == bool(self.row_files)
                return is_numbered and is_like_others and (entry.order or 0) <= len(self.orders)
            case Closing():
                return entry.order <= len(self.orders)
            case Measurement():
                return entry.owned == self.owned
            case Withdrawal():
                latest = [(each.number, each.examples, each.paid) for each in self.deliveries[-1:]]
                is_latest = latest == [(entry.delivery, entry.examples, entry.paid)]
                return is_latest and not self.ordered_since_last_delivery
        return not isinstance(entry, Setup)

    def enter(self, entry: Entry) -> None:
        self.count += 1
        if not isinstance(entry, Withdrawal):
            self._apply(entry)
            return
        self.withdrawals.append(entry)
        in_effect = _without_last_delivery(self._in_effect)
        self._clear()
        for each in in_effect:
            self._apply(each)

    def _apply(self, entry: Entry) -> None:
        self._in_effect.append(entry)
        match entry:
            case Setup():
                self.setup = entry
            case Terms():
                self.terms.append(entry)
            case RecordedPlan():
                self.plans.append(entry)
            case Order():
                self.orders.append(replace(entry, plan=self.plans[-1] if self.plan_is_current else None))
                self._curves_at_orders.append(self.curve)
            case Delivery():
                self._deliver(entry)
            case Closing():
                self._payments.append(entry.paid)
                order = self.order(entry.order)
                self._update(replace(order, spent=order.spent + entry.paid, is_open=False))
            case Measurement():
                self._measure(entry)
        self.plan_is_current = isinstance(entry, RecordedPlan)

    def order(self, number: int) -> Order:
        if not 1 <= number <= len(self.orders):
            known = f"The last is order {len(self.orders)}." if self.orders else "None has been placed."
            raise InputError(f"There is no order {number}. {known} Check the history.")
        return self.orders[number - 1]

    def was_charged(self, order: int, paid: float) -> bool:
        """Whether the order was closed with just this further charge."""
        return any(isinstance(e, Closing) and (e.order, e.paid) == (order, paid) for e in self._in_effect)

    @property
    def ordered_since_last_delivery(self) -> bool:
        return isinstance(
            next(e for e in reversed(self._in_effect) if isinstance(e, Order | Delivery)), Order
        )

    @property
    def next_delivery(self) -> int:
        """The number of a withdrawn delivery is not used again."""
        return 1 + sum(1 for each in self.deliveries if each.number) + len(self.withdrawals)

    @property
    def open_order(self) -> Order | None:
        return self.orders[-1] if self.orders and self.orders[-1].is_open else None

    @property
    def filled_orders(self) -> list[Order]:
        """An order that brought nothing is no step of a schedule, and uses up no round."""
        return [order for order in self.orders if order.delivered]

    @property
    def previous_curve(self) -> Curve | None:
        filled = self.filled_orders
        return self._curves_at_orders[filled[-1].number - 1] if filled else None

    @property
    def row_files(self) -> list[bytes]:
        return [each.rows for each in self.deliveries if each.rows is not None]

    @property
    def measured_owned(self) -> int:
        """How many examples were in hand at the last measurement."""
        return self.measurements[-1].owned if self.measurements else 0

    @property
    def spent(self) -> float:
        return math.fsum(self._payments)

    @property
    def budget_left(self) -> float | None:
        """Before the open order's dues. Below 0 if the budget was passed."""
        budget = self.terms[-1].budget
        return None if budget is None else float(rounded(budget - self.spent, like=budget))

    def limits(self) -> Limits:
        terms, left = self.terms[-1], self.budget_left
        return Limits(
            owned=self.owned,
            available=None if terms.available is None else max(terms.available, self.owned),
            sizes=terms.sizes,
            budget=None if left is None else max(left, 0.0),
            rounds=None if terms.rounds is None else max(terms.rounds - len(self.filled_orders), 0),
        )

    def status(self) -> CampaignStatus:
        order, left = self.open_order, self.budget_left
        committed = 0.0 if order is None else due_for(order, order.outstanding)
        return CampaignStatus(
            stage=self._stage(),
            owned=self.owned,
            bought=sum(each.examples for each in self.deliveries if each.number),
            spent=self.spent,
            committed=committed,
            budget_left=None if left is None else left - committed,
            orders=len(self.orders),
            open_order=order,
            terms=self.terms[-1],
            curve=self.curve,
            plan=self.plans[-1] if self.plans else None,
        )

    def history(self) -> CampaignHistory:
        return CampaignHistory(
            orders=tuple(self.orders),
            deliveries=tuple(self.deliveries),
            measurements=tuple(self.measurements),
            plans=tuple(self.plans),
            terms=tuple(self.terms),
            withdrawals=tuple(self.withdrawals),
        )

    def _stage(self) -> Literal["waiting", "unmeasured", "stopped", "ready"]:
        if self.open_order is not None:
            return "waiting"
        if self.plan_is_current:
            return "stopped"
        return "unmeasured" if self.measured_owned < self.owned else "ready"

    def _deliver(self, delivery: Delivery) -> None:
        self.deliveries.append(delivery)
        self._payments.append(delivery.paid)
        self.owned += delivery.examples
        if delivery.order is not None:
            order = self.order(delivery.order)
            delivered, spent = order.delivered + delivery.examples, order.spent + delivery.paid
            is_open = order.is_open and delivered < order.size
            self._update(replace(order, delivered=delivered, spent=spent, is_open=is_open))

    def _measure(self, measurement: Measurement) -> None:
        self.measurements.append(measurement)
        earlier = self.curve if measurement.elsewhere else None
        self.curve = curve = _merged_curve(earlier, measurement.curve)
        if self.orders and self.orders[-1].delivered:
            self._update(replace(self.orders[-1], outcome=outcome_of(self.orders[-1], curve)))

    def _update(self, order: Order) -> None:
        self.orders[order.number - 1] = order


def due_for(order: Order, examples: int) -> float:
    """What so many more of an order's examples cost: their share, and the fee with the first of them."""
    if not min(examples, order.outstanding):
        return 0.0
    share = min(examples, order.outstanding) / order.size
    fee = 0.0 if order.delivered else order.fee
    due = order.cost if share == 1 else fee + (order.cost - order.fee) * share
    return min(due, max(order.cost - order.spent, 0.0))


def _without_last_delivery(entries: list[Entry]) -> list[Entry]:
    """Also drops what depends on it: measurements, plans, and its order's closing, unless that was paid."""
    last = max(place for place, each in enumerate(entries) if isinstance(each, Delivery))
    delivery, later = entries[last], entries[last + 1 :]
    assert isinstance(delivery, Delivery)
    return entries[:last] + [
        each
        for each in later
        if isinstance(each, Terms)
        or (isinstance(each, Closing) and (each.paid or each.order != delivery.order))
    ]


def _merged_curve(earlier: Curve | None, new: Curve) -> Curve:
    """New fits replace the earlier ones within their range of sizes, and all those of another learner."""
    if earlier is None or (earlier.learner and new.learner and earlier.learner != new.learner):
        return new
    kept = (earlier.n < new.n.min()) | (earlier.n > new.n.max())
    if not kept.any():
        return new
    columns = {
        name: None if old is None or added is None else np.concatenate([old[kept], added])
        for name in PER_FIT
        for old, added in [(getattr(earlier, name), getattr(new, name))]
    }
    baseline = earlier.baseline_error if new.baseline_error is None else new.baseline_error
    return new.replace(**columns, owned=max(new.owned, earlier.owned), baseline_error=baseline)


def outlook_of(forecast: Forecast, total: int) -> tuple[Expectation, ...]:
    """Kept as numbers, since a later release may forecast otherwise, and the delivery may be any size."""
    ladder = np.geomspace(forecast.curve.sizes[-1], OUTLOOK_REACH * total, OUTLOOK_POINTS)
    sizes = np.unique(np.append(ladder.round(), total).astype(np.int64))
    low, high = (bound.tolist() for bound in forecast.interval(sizes, level=0.9))
    return tuple(map(Expectation, sizes.tolist(), forecast.error(sizes).tolist(), low, high))


def outcome_of(order: Order, curve: Curve) -> Outcome:
    size = int(curve.n.max())
    measured = float(curve.error[curve.n == size].mean())
    if not (order.outlook and order.outlook[0].size <= size <= order.outlook[-1].size):
        return Outcome(size=size, measured=measured, expected=None, interval=None)
    sizes, *columns = np.array(order.outlook).T
    expected, low, high = (float(np.interp(np.log(size), np.log(sizes), column)) for column in columns)
    return Outcome(size=size, measured=measured, expected=expected, interval=(low, high))
