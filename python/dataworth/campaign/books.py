"""The state of a campaign, worked out from its ledger's entries, and each order's forecast and outcome."""

import math
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from dataworth.campaign.pool.account import LABELLED, OPEN, ORDERED, SKIPPED, PoolAccount, labelled_by
from dataworth.campaign.records import (
    OUTSIDE,
    CampaignHistory,
    CampaignStatus,
    Closing,
    Correction,
    Delivery,
    Entry,
    Expectation,
    Measurement,
    Order,
    Outcome,
    PoolPart,
    PoolStatus,
    RecordedPlan,
    Setup,
    Terms,
    Withdrawal,
    no_rows,
)
from dataworth.model.checks import Ints
from dataworth.model.costs import Costs, rounded
from dataworth.model.curve import PER_FIT, Curve
from dataworth.model.errors import InputError
from dataworth.model.forecast import Forecast
from dataworth.model.limits import Limits
from dataworth.model.wording import size_noun
from dataworth.pools.evidence import PoolEvidence

# An order stores its forecast at this many sizes. They go beyond its total, as a delivery may be larger.
OUTLOOK_POINTS = 33
OUTLOOK_REACH = 1.5
MOST_POOL_ROWS = 100_000_000


class DataVersion(NamedTuple):
    """What a measurement depends on. It changes whenever the rows owned, their labels or the pool do."""

    latest_delivery: int | None
    pool: tuple[int, int]
    labels: tuple[object, ...]


class Books:
    """A campaign's state, built by replaying the ledger's entries in order. It is never stored."""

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
        self.corrections: list[Correction] = []
        self.owned = 0
        self.curve: Curve | None = None
        self.plan_is_current = False
        self.pool = PoolAccount()
        self._measured_version: DataVersion | None = None
        self._payments: list[float] = []
        self._curves_at_orders: list[Curve | None] = []

    def can_follow(self, entry: Entry) -> bool:
        """Whether a campaign could have written this entry next."""
        if self.count < 2:
            return isinstance(entry, (Setup, Terms)[self.count])
        match entry:
            case Order():
                is_next = (entry.number, entry.owned) == (len(self.orders) + 1, self.owned)
                return is_next and self.open_order is None and self._can_order_rows(entry)
            case Delivery():
                is_numbered = entry.number == self.next_delivery or (entry.number, self.count) == (0, 2)
                return is_numbered and (entry.order or 0) <= len(self.orders) and self._can_take_rows(entry)
            case Closing():
                return entry.order <= len(self.orders)
            case Measurement():
                if entry.evidence is None:
                    return entry.owned == self.owned and not self.pool.parts
                left = entry.evidence.sizes[-1] - self.owned
                is_of_pool = bool(self.pool.parts) and 0 <= left <= self.pool.size - self.taken_rows.size
                return entry.owned == entry.curve.owned == self.owned and is_of_pool
            case PoolPart():
                has_rows = bool(self.row_files) or not self.owned
                is_rising = bool(np.all(np.diff(entry.excluded, prepend=-1, append=entry.size) > 0))
                return has_rows and is_rising and self.pool.size + entry.size <= MOST_POOL_ROWS
            case Correction():
                rows = entry.positions
                has_pairs = 0 < np.unique(rows).size == rows.size == len(entry.before) == len(entry.after)
                return entry.number == len(self.corrections) + 1 and has_pairs and bool(self.row_files)
            case Withdrawal():
                latest = [(each.number, each.examples, each.paid) for each in self.deliveries[-1:]]
                is_latest = latest == [(entry.delivery, entry.examples, entry.paid)]
                return is_latest and not (self.ordered_since_last_delivery or self.corrected_last_delivery)
        return not isinstance(entry, Setup)

    def _can_order_rows(self, order: Order) -> bool:
        if (rows := order.pool_rows) is None:
            return not (self.pool.parts or order.random_rows.size)
        has_size = rows.size >= order.size if self.buys_groups else rows.size == order.size
        return has_size and self.pool.are(rows, OPEN) and bool(np.isin(order.random_rows, rows).all())

    def _can_take_rows(self, delivery: Delivery) -> bool:
        sizes = {delivery.pool_rows.size, delivery.chosen.size} - {0}
        if len(sizes) > 1 or not self.pool.can_deliver(delivery):
            return False
        if delivery.rows is None:
            keeps_rows = bool(self.row_files or self.pool.parts)
            return not (delivery.pool_rows.size or delivery.chosen.size or (keeps_rows and delivery.examples))
        return bool(self.row_files) or not self.owned

    def enter(self, entry: Entry) -> None:
        self.count += 1
        if not isinstance(entry, Withdrawal):
            self._apply(entry)
            return
        self.withdrawals.append(replace(entry, unit=self.unit, currency=self.currency))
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
                self.pool.place(entry)
                self._update(self.orders[-1])
                self._curves_at_orders.append(self.curve)
            case Delivery():
                self._deliver(entry)
            case Closing():
                self._payments.append(entry.paid)
                order = self.order(entry.order)
                if entry.returns_rows:
                    self.pool.put_back(order.waiting_rows)
                self._update(replace(order, spent=order.spent + entry.paid, is_open=False))
            case Measurement():
                self._measure(entry)
            case PoolPart():
                self.pool.add(entry)
            case Correction():
                self.corrections.append(replace(entry, currency=self.currency))
                self._payments.append(entry.paid)
        self.plan_is_current = isinstance(entry, RecordedPlan)

    def order(self, number: int) -> Order:
        if not 1 <= number <= len(self.orders):
            known = f"The last is order {len(self.orders)}." if self.orders else "None has been placed."
            raise InputError(f"There is no order {number}. {known} Check the history.")
        return self.orders[number - 1]

    def was_charged(self, order: int, paid: float) -> bool:
        """Whether the order already has an extra charge of exactly this amount."""
        return any(isinstance(e, Closing) and (e.order, e.paid) == (order, paid) for e in self._in_effect)

    @property
    def ordered_since_last_delivery(self) -> bool:
        return isinstance(
            next(e for e in reversed(self._in_effect) if isinstance(e, Order | Delivery)), Order
        )

    @property
    def checked_rows(self) -> Ints:
        return np.concatenate([no_rows(), *(each.positions for each in self.corrections)])

    @property
    def corrected_last_delivery(self) -> bool:
        if not self.corrections:
            return False
        return bool(self.checked_rows.max() >= sum(each.row_count for each in self.deliveries[:-1]))

    @property
    def next_delivery(self) -> int:
        """The next delivery's number. That of a withdrawn delivery is not used again."""
        return 1 + sum(1 for each in self.deliveries if each.number) + len(self.withdrawals)

    @property
    def open_order(self) -> Order | None:
        return self.orders[-1] if self.orders and self.orders[-1].is_open else None

    @property
    def filled_orders(self) -> list[Order]:
        """The orders with at least one example delivered. Only these count as rounds."""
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
        """How many examples were owned at the last measurement."""
        return self.measurements[-1].owned if self.measurements else 0

    @property
    def is_measured(self) -> bool:
        """Whether the last measurement is of the current rows, labels and pool."""
        if not (self.pool.parts or self.row_files):
            return self.measured_owned == self.owned
        return not self.owned or self._measured_version == self.data_version

    @property
    def data_version(self) -> DataVersion:
        terms, untrusted = self.terms[-1], self.untrusted_suppliers
        # Without a pool, the next supplier decides the order in which rows join the fits.
        last = self.source_of(terms.supplier) if untrusted and not self.pool.parts else None
        latest = self.deliveries[-1].number if self.deliveries else None
        changed = sum(each.changed for each in self.corrections)
        return DataVersion(latest, (self.pool.size, self.taken_rows.size), (untrusted, last, changed))

    @property
    def untrusted_suppliers(self) -> tuple[str, ...]:
        """The suppliers that labelled some of the rows and are not trusted."""
        sources = (self.source_of(each.supplier) for each in self.deliveries if each.rows)
        return tuple(dict.fromkeys(filter(None, sources)))

    def source_of(self, supplier: str | None) -> str | None:
        """The supplier's name, or None if its labels are trusted."""
        return None if supplier in self.terms[-1].trusted else supplier

    def costs_of(self, supplier: str | None) -> Costs | None:
        """The latest prices at which the campaign has bought, or would buy, from this supplier."""
        return next((each.costs for each in reversed(self.terms) if each.supplier == supplier), None)

    @property
    def origins(self) -> Ints:
        """For each owned row, its position in the pool, or OUTSIDE."""
        return np.concatenate(
            [
                each.pool_rows if each.pool_rows.size else np.full(each.row_count, OUTSIDE)
                for each in self.deliveries
            ]
        )

    @property
    def unit(self) -> str:
        """The plural noun for what is bought, such as "examples" or "tokens"."""
        return size_noun(self.curve.unit if self.curve else "groups" if self.buys_groups else "rows")

    @property
    def currency(self) -> str:
        return self.terms[-1].costs.currency or ""

    @property
    def buys_groups(self) -> bool:
        return self.setup.measuring.get("unit") == "groups"

    @property
    def taken_rows(self) -> Ints:
        """The pool's rows that a plan cannot use. A plan ignores an open order, so it can use those rows."""
        is_taken = self.pool.state != OPEN
        if self.open_order is not None:
            is_taken[self.open_order.waiting_rows] = False
        return np.flatnonzero(is_taken)

    @property
    def spent(self) -> float:
        return math.fsum(self._payments)

    @property
    def budget_left(self) -> float | None:
        """The budget minus the money spent, which may be negative. An open order is not subtracted."""
        budget = self.terms[-1].budget
        return None if budget is None else float(rounded(budget - self.spent, like=budget))

    def limits(self) -> Limits:
        terms, left = self.terms[-1], self.budget_left
        available = None if terms.available is None else max(terms.available, self.owned)
        if self.pool.parts:
            # Only a measurement counts the pool's groups.
            evidence = self.measurements[-1].evidence if self.measurements and self.is_measured else None
            most = int(evidence.sizes[-1]) if evidence else self.owned + self.pool.size - self.taken_rows.size
            available = min(most, available or most)
        return Limits(
            owned=self.owned,
            available=available,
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
            pool=self._pool_status() if self.pool.parts else None,
            unit=self.unit,
        )

    def _pool_status(self) -> PoolStatus:
        left, ordered, skipped, labelled = map(self.pool.count, (OPEN, ORDERED, SKIPPED, LABELLED))
        waiting = 0 if self.open_order is None else self.open_order.waiting_rows.size
        chosen = sum(
            int(np.count_nonzero(each.chosen[each.pool_rows != OUTSIDE]))
            for each in self.deliveries
            if each.chosen.size and each.pool_rows.size
        )
        return PoolStatus(
            selector=self.setup.selector,
            size=left + ordered + skipped + labelled,
            left=left,
            waiting=waiting,
            chosen=chosen,
            random=labelled - chosen,
            skipped=skipped + ordered - waiting,
        )

    def history(self) -> CampaignHistory:
        return CampaignHistory(
            orders=tuple(self.orders),
            deliveries=tuple(self.deliveries),
            measurements=tuple(self.measurements),
            plans=tuple(self.plans),
            terms=tuple(self.terms),
            withdrawals=tuple(self.withdrawals),
            pool_additions=self.pool.additions(),
            corrections=tuple(self.corrections),
        )

    def _stage(self) -> Literal["waiting", "unmeasured", "stopped", "ready"]:
        if self.open_order is not None:
            return "waiting"
        if self.plan_is_current:
            return "stopped"
        return "ready" if self.is_measured else "unmeasured"

    def _deliver(self, delivery: Delivery) -> None:
        self.deliveries.append(replace(delivery, unit=self.unit, currency=self.currency))
        self._payments.append(delivery.paid)
        self.owned += delivery.examples
        self.pool.deliver(delivery)
        for number, examples in self.examples_by_order(delivery).items():
            order = self.order(number)
            paid = delivery.paid * (
                examples / delivery.examples if delivery.examples else number == delivery.order
            )
            self._update(replace(order, delivered=order.delivered + examples, spent=order.spent + paid))

    def examples_by_order(self, delivery: Delivery) -> dict[int, int]:
        """How many examples count towards each order. An order from a pool accepts only its own rows."""
        if delivery.order is None:
            return {}
        if self.order(delivery.order).pool_rows is None:
            return {delivery.order: delivery.examples}
        orders, skipped = (self.pool.order[rows] for rows in (labelled_by(delivery), delivery.skipped_rows))
        counts = {number: int(np.sum(orders == number)) for number in np.union1d(orders, skipped).tolist()}
        counts.pop(0, None)
        if self.buys_groups:
            return dict.fromkeys(counts, 0) | {delivery.order: delivery.examples}
        return counts

    def _measure(self, measurement: Measurement) -> None:
        self.measurements.append(measurement)
        self._measured_version = self.data_version
        earlier = self.curve if measurement.elsewhere else None
        self.curve = curve = _merged_curve(earlier, measurement.curve)
        if earlier is None:
            # Earlier entries did not know the unit, so they take it from the curve.
            self.deliveries = [replace(each, unit=self.unit) for each in self.deliveries]
            self.orders = [replace(each, unit=self.unit) for each in self.orders]
        if self.orders and self.orders[-1].delivered:
            outcome = outcome_of(self.orders[-1], curve, measurement.evidence)
            self._update(replace(self.orders[-1], outcome=outcome))

    def _update(self, order: Order) -> None:
        if (rows := order.pool_rows) is not None:
            state = np.where(self.pool.order[rows] == order.number, self.pool.state[rows], OPEN)
            order = replace(order, waiting_rows=rows[state == ORDERED], skipped=int(np.sum(state == SKIPPED)))
            # Callers get these arrays without a copy.
            for each in (rows, order.random_rows, order.waiting_rows):
                each.setflags(write=False)
        self.orders[order.number - 1] = replace(
            order, is_open=order.is_open and order.outstanding > 0, unit=self.unit, currency=self.currency
        )


def due_for(order: Order, examples: int) -> float:
    """The cost of this many more examples of an order. The first delivery includes the fee."""
    share = min(examples, order.size - order.delivered) / order.size
    if share <= 0:
        return 0.0
    fee = 0.0 if order.delivered else order.fee
    due = order.cost if share == 1 else fee + (order.cost - order.fee) * share
    return min(due, max(order.cost - order.spent, 0.0))


def _without_last_delivery(entries: list[Entry]) -> list[Entry]:
    """Drop the last delivery, the measurements and plans after it, and any free closing of its order."""
    last = max(place for place, each in enumerate(entries) if isinstance(each, Delivery))
    delivery, later = entries[last], entries[last + 1 :]
    assert isinstance(delivery, Delivery)
    return entries[:last] + [
        each
        for each in later
        if isinstance(each, Terms | PoolPart | Correction)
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
    """The forecast on a grid of sizes. It is stored because a later release may forecast differently."""
    grid = np.geomspace(forecast.curve.sizes[-1], OUTLOOK_REACH * total, OUTLOOK_POINTS)
    sizes = np.unique(np.append(grid.round(), total).astype(np.int64))
    low, high = (bound.tolist() for bound in forecast.interval(sizes, level=0.9))
    return tuple(map(Expectation, sizes.tolist(), forecast.error(sizes).tolist(), low, high))


def outcome_of(order: Order, curve: Curve, evidence: PoolEvidence | None) -> Outcome:
    size = int(curve.n.max())
    measured = float(curve.error[curve.n == size].mean())
    if evidence is not None and evidence.error is not None:
        size, measured = curve.owned, evidence.error
    if not (order.outlook and order.outlook[0].size <= size <= order.outlook[-1].size):
        return Outcome(size=size, measured=measured, expected=None, interval=None)
    _, expected, low, high = expectation_at(order, size)
    return Outcome(size=size, measured=measured, expected=expected, interval=(low, high))


def expectation_at(order: Order, size: int) -> Expectation:
    """The order's forecast at this size, interpolated in log size."""
    sizes, *columns = np.array(order.outlook).T
    return Expectation(size, *(float(np.interp(np.log(size), np.log(sizes), each)) for each in columns))
