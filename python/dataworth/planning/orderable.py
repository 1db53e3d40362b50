"""Which totals one order can reach."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from dataworth.model.checks import LARGEST_SIZE, Ints
from dataworth.model.costs import Costs, order_lines, order_step
from dataworth.model.limits import Limits
from dataworth.model.price_list import PriceLine

_FIRST_LENGTH = 64
_LONGEST = 2**16
# More than the rounding of `order_cost`, so that a line never rules out what the price list allows.
_LEEWAY = 1e-10
_MOST_BREAK_POINTS = 64


def nearest_orderable(wanted: int, costs: Costs, limits: Limits) -> int:
    """`wanted` if it is on sale, else the cheapest total above it, else the largest that the limits allow."""
    if costs.stepped:
        if can_order(np.array([wanted]), costs, limits)[0]:
            return wanted
        return cheapest_from(wanted, costs, limits) or most_affordable(costs, limits)
    most = most_affordable(costs, limits)
    if limits.sizes is not None and wanted < most:
        return int(limits.sizes[np.searchsorted(limits.sizes, wanted)])
    return min(wanted, most)


def most_affordable(costs: Costs, limits: Limits) -> int:
    """The largest total that one order can reach."""
    if limits.budget is None and not costs.stepped:
        return limits.largest
    for line in reversed(lines_within(costs, limits)):
        for totals in walk(line.high, line.low, costs, limits):
            return int(totals[0])
    return limits.owned


def cheapest_from(wanted: int, costs: Costs, limits: Limits) -> int | None:
    """The total of at least `wanted` that costs least to reach, if the limits allow any.

    A larger order may cost less, where it fills a pack or reaches a tier. Ties go to the smaller.
    """
    if wanted <= limits.owned:
        return limits.owned
    best, least = None, math.inf
    for line in lines_within(costs, limits):
        low = max(wanted, line.low)
        for totals in walk(low, line.high, costs, limits) if low <= line.high else ():
            prices = costs.order_cost(totals - limits.owned)
            if prices.min() < least:
                best, least = int(totals[prices.argmin()]), float(prices.min())
            if line.unit * (totals[-1] - limits.owned) + line.fixed >= least * (1 - _LEEWAY):
                break
    return best


def cost_of_at_least(examples: int, costs: Costs) -> float:
    """The least that an order of so many examples or more costs. Unlike `order_cost`, it is finite."""
    enough = cheapest_from(examples, costs, Limits(owned=0, available=LARGEST_SIZE))
    return float(costs.order_cost(examples if enough is None else enough))


def orderable_totals(costs: Costs, limits: Limits, wanted: Ints) -> Ints:
    """Candidates for the next order: rising totals above `owned` that one order can reach.

    They are those nearest to the `wanted` ones, and up to the largest of these the price list's own break
    points: where a tier starts, a pack is full, or the minimum is used up.
    """
    owned, most = limits.owned, most_affordable(costs, limits)
    totals = np.minimum(wanted[wanted > owned], most).astype(np.int64)
    if most == owned or not totals.size:
        return totals[:0]
    if not costs.stepped:
        return np.unique(
            totals if limits.sizes is None else limits.sizes[np.searchsorted(limits.sizes, totals)]
        )
    near = [cheapest_from(int(total), costs, limits) or most for total in np.unique(totals)]
    on_sale = can_order(totals, costs, limits)
    points = owned + _break_points(costs, max(near) - owned)
    return np.unique(np.concatenate([near, totals[on_sale], points[can_order(points, costs, limits)]]))


def can_order(totals: Ints, costs: Costs, limits: Limits) -> NDArray[np.bool_]:
    """Whether one order, or none, can reach each total exactly."""
    prices = costs.order_cost(totals - limits.owned)
    allowed = (totals >= limits.owned) & (totals <= limits.largest) & (prices < np.inf)
    if limits.budget is not None:
        allowed &= prices <= limits.budget
    if limits.sizes is not None:
        allowed &= limits.sizes.take(np.searchsorted(limits.sizes, totals), mode="clip") == totals
    return allowed


def lines_within(costs: Costs, limits: Limits) -> list[PriceLine]:
    """The price list's lines, with `low` and `high` as totals, less the parts that the limits rule out."""
    lines = []
    for line in order_lines(costs):
        high = min(line.high, limits.largest - limits.owned)
        if limits.budget is not None:
            spare = limits.budget * (1 + _LEEWAY) - line.fixed
            if line.unit * high > spare:
                high = math.floor(spare / line.unit) if line.unit and spare > 0 else 0
        if line.low <= high:
            lines.append(line._replace(low=limits.owned + line.low, high=limits.owned + high))
    return lines


def walk(start: int, end: int, costs: Costs, limits: Limits) -> Iterator[Ints]:
    """The totals that can be ordered, from `start` up or down to `end`, in growing runs. None is empty."""
    low, high = sorted([start, end])
    step = order_step(costs)
    if limits.sizes is None:
        places = range(-((limits.owned - low) // step), (high - limits.owned) // step + 1)
    else:
        places = range(*np.searchsorted(limits.sizes, [low, high + 1]))
    places, length = places[:: 1 if start <= end else -1], _FIRST_LENGTH
    while part := places[:length]:
        indices = np.arange(part.start, part.stop, part.step)
        totals = limits.owned + step * indices if limits.sizes is None else limits.sizes[indices]
        if (totals := totals[can_order(totals, costs, limits)]).size:
            yield totals
        places, length = places[length:], min(4 * length, _LONGEST)


def _break_points(costs: Costs, largest: int) -> Ints:
    """The orders up to `largest` that are cheap for their size."""
    points = [end for line in order_lines(costs) for end in (line.low, line.high * (line.unit == 0))]
    for size, _ in costs.packs:
        bigger = min((other for other, _ in costs.packs if other > size), default=largest + 1)
        points += range(size, bigger, size)[: _MOST_BREAK_POINTS // len(costs.packs) + 1]
    return np.array([point for point in points if 0 < point <= largest], dtype=np.int64)
