"""Which totals one order can reach."""

import numpy as np

from dataworth.model.costs import Costs
from dataworth.model.limits import Limits


def nearest_orderable(wanted: int, costs: Costs, limits: Limits) -> int:
    """The first total on sale from `wanted` up; failing that, the largest that the limits allow."""
    most = most_affordable(costs, limits)
    if limits.sizes is not None and wanted < most:
        return int(limits.sizes[np.searchsorted(limits.sizes, wanted)])
    return min(wanted, most)


def most_affordable(costs: Costs, limits: Limits) -> int:
    """The largest total that one order can reach."""
    low, high = limits.owned, limits.largest
    # Bisection asks the price list itself, so no rounding can disagree with it.
    while limits.budget is not None and low < high:
        middle = (low + high + 1) // 2
        low, high = (
            (middle, high) if costs.order_cost(middle - limits.owned) <= limits.budget else (low, middle - 1)
        )
    if limits.sizes is None:
        return high
    return int(limits.sizes[np.searchsorted(limits.sizes, high, side="right") - 1])
