"""The state of each row of a pool."""

from itertools import groupby

import numpy as np

from dataworth.campaign.records import OUTSIDE, Delivery, Order, PoolAddition, PoolPart
from dataworth.model.checks import Ints

OPEN, ORDERED, SKIPPED, LABELLED, EXCLUDED = range(5)


class PoolAccount:
    """`state` has one of the constants above for each row, and `order` the number of its order, or 0."""

    def __init__(self) -> None:
        self.parts: list[PoolPart] = []
        self.state = np.empty(0, np.int8)
        self.order = np.empty(0, np.int32)

    @property
    def size(self) -> int:
        return self.state.size

    def count(self, state: int) -> int:
        return int(np.count_nonzero(self.state == state))

    def additions(self) -> tuple[PoolAddition, ...]:
        """One record for each addition. The parts of one addition have the same time."""
        additions, start = [], 0
        for at, together in groupby(self.parts, lambda part: part.at):
            size, left_out = map(
                sum, zip(*((each.size, each.excluded.size) for each in together), strict=True)
            )
            additions.append(PoolAddition(at=at, start=start, added=size - left_out, left_out=left_out))
            start += size
        return tuple(additions)

    def add(self, part: PoolPart) -> None:
        state = np.full(part.size, OPEN, np.int8)
        state[part.excluded] = EXCLUDED
        self.parts.append(part)
        self.state = np.append(self.state, state)
        self.order = np.append(self.order, np.zeros(part.size, np.int32))

    def place(self, order: Order) -> None:
        if order.pool_rows is not None:
            self.state[order.pool_rows], self.order[order.pool_rows] = ORDERED, order.number

    def deliver(self, delivery: Delivery) -> None:
        self.state[delivery.skipped_rows], self.state[labelled_by(delivery)] = SKIPPED, LABELLED

    def put_back(self, rows: Ints) -> None:
        self.state[rows], self.order[rows] = OPEN, 0

    def are(self, rows: Ints, *states: int) -> bool:
        """Whether these are different rows of the pool, each in one of the states."""
        if rows.max(initial=-1) >= self.size or rows.min(initial=0) < 0:
            return False
        return np.unique(rows).size == rows.size and bool(np.isin(self.state[rows], states).all())

    def can_deliver(self, delivery: Delivery) -> bool:
        labelled, skipped = labelled_by(delivery), delivery.skipped_rows
        return self.are(np.append(labelled, skipped), OPEN, ORDERED, SKIPPED) and self.are(skipped, ORDERED)


def labelled_by(delivery: Delivery) -> Ints:
    """The positions in the pool of the delivery's rows."""
    return np.extract(delivery.pool_rows != OUTSIDE, delivery.pool_rows)
