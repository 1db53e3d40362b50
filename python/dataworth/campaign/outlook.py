"""What was forecast against what then happened."""

import numpy as np

from dataworth.model.campaign_records import Expectation, Order, Outcome
from dataworth.model.curve import Curve
from dataworth.model.forecast import Forecast

POINTS = 33
# A delivery may be larger than its order.
BEYOND = 1.5


def outlook_of(forecast: Forecast, total: int) -> tuple[Expectation, ...]:
    """Kept as numbers, since a later release may forecast otherwise, and the delivery may be any size."""
    ladder = np.geomspace(forecast.curve.sizes[-1], BEYOND * total, POINTS)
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
