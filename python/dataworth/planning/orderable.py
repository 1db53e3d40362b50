"""The totals that one order can reach, given the price list and the limits."""

import math
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np

from dataworth.model.checks import LARGEST_SIZE, Bools, Floats, Ints, as_count
from dataworth.model.costs import Costs, cost_of_order, order_lines, order_step, pack_divisor
from dataworth.model.errors import Argument, InputError
from dataworth.model.limits import Limits
from dataworth.model.price_list import PriceLine
from dataworth.pools.forecast import PoolForecast

_FIRST_LENGTH = 64
_LONGEST = 2**16
# This exceeds the rounding of `order_cost`, so that a line never excludes an order that is allowed.
_LEEWAY = 1e-10
_MOST_BREAK_POINTS = 64
# `spread_of_orders` raises the largest order to these powers.
_SPREAD = np.linspace(0, 1, 256)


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


def best_deal(wanted: int, costs: Costs, limits: Limits) -> int:
    """The total to order in place of `wanted`, such that no larger one is on sale for the same or less."""
    total = nearest_orderable(wanted, costs, limits)
    if total == limits.owned or (not costs.stepped and costs.base_price):
        return total
    total = cheapest_from(total, costs, limits) or total
    *_, last_line = order_lines(costs)
    # An unlimited supply of free examples has no largest order. With a CPU price, they are not really free.
    if not last_line.unit and (limits.open_ended or costs.per_cpu_second):
        return total
    return most_for(cost_of_order(total - limits.owned, costs), costs, limits)


def are_best_deals(totals: Ints, costs: Costs, limits: Limits) -> Bools:
    if not costs.stepped and costs.base_price and limits.budget is None and limits.sizes is None:
        return totals <= limits.largest
    return np.array([best_deal(total, costs, limits) == total for total in totals.tolist()], dtype=bool)


def most_for(spend: float, costs: Costs, limits: Limits) -> int:
    """The largest total that one order can reach for at most `spend`."""
    within = Limits(
        owned=limits.owned,
        available=max(limits.largest, 1),
        sizes=None if limits.sizes is None else limits.sizes[1:],
        budget=spend if limits.budget is None else min(spend, limits.budget),
        rounds=limits.rounds,
    )
    return most_affordable(costs, within)


def most_affordable(costs: Costs, limits: Limits) -> int:
    """The largest total that one order can reach."""
    if limits.budget is None and not costs.stepped:
        return limits.largest
    for line in reversed(lines_within(costs, limits)):
        for totals in walk(line.high, line.low, costs, limits):
            return int(totals[0])
    return limits.owned


def available_in_pool(forecast: PoolForecast, owned: int | None, available: int | None) -> int:
    """The most examples that one can own, which is never more than the pool allows."""
    if owned not in (None, forecast.curve.owned):
        raise InputError(
            f"With a pool, the examples you own are the {forecast.curve.owned:,} labelled rows. Leave out ",
            Argument("owned"),
            ".",
        )
    return min(
        forecast.available, forecast.available if available is None else as_count("available", available)
    )


def reaches_limit(orders: int | Ints, room: int | Ints, costs: Costs | None, *, open_ended: bool) -> Any:
    """Whether each best order is at the end of the search, which considers orders of up to `room`."""
    if costs is None or not costs.stepped:
        return (room > 0) & (orders == room)
    if not open_ended:
        return (orders > 0) & (orders + order_step(costs) > room)
    # The best order may stop up to one large pack short of the end, because small packs cost more each.
    packs = np.array([1, *(size for size, _ in costs.packs)])
    smallest_order = max(costs.min_order, packs[1] if costs.packs and costs.per_example is None else 1)
    step = np.where(orders > 0, packs[np.searchsorted(packs, orders, "right") - 1], smallest_order)
    return (room > 0) & (orders + step > room)


def cheapest_from(wanted: int, costs: Costs, limits: Limits) -> int | None:
    """The total of at least `wanted` that costs least to reach, if the limits allow any.

    A larger order may cost less, where it fills a pack or reaches a tier. Ties go to the smaller.
    """
    if wanted <= limits.owned:
        return limits.owned
    best, least = None, math.inf
    for line in lines_within(costs, limits):
        if (low := max(wanted, line.low)) > line.high:
            continue
        later = walk(low, line.high, costs, limits, step=pack_divisor(costs))
        for totals in chain(walk(low, low, costs, limits), later):
            prices = costs.order_cost(totals - limits.owned)
            if prices.min() < least:
                best, least = int(totals[prices.argmin()]), float(prices.min())
            if line.unit * (totals[-1] - limits.owned) + line.fixed >= least * (1 - _LEEWAY):
                break
    return best


def cost_of_at_least(examples: int, costs: Costs) -> float:
    """The lowest cost of an order of at least this many examples. Unlike `order_cost`, it is finite."""
    enough = cheapest_from(examples, costs, Limits(owned=0, available=LARGEST_SIZE))
    return cost_of_order(examples if enough is None else enough, costs)


def orderable_totals(costs: Costs, limits: Limits, wanted: Ints) -> Ints:
    """Candidates for the next order: totals above `owned` that one order can reach, in ascending order.

    They are the totals nearest to the `wanted` ones, and the price list's break points up to the largest.
    """
    owned, most = limits.owned, most_affordable(costs, limits)
    totals = np.minimum(wanted[wanted > owned], most).astype(np.int64)
    if most == owned or not totals.size:
        return totals[:0]
    if not costs.stepped:
        return distinct(
            totals if limits.sizes is None else limits.sizes[np.searchsorted(limits.sizes, totals)]
        )
    near = [cheapest_from(int(total), costs, limits) or most for total in np.unique(totals)]
    on_sale = can_order(totals, costs, limits)
    points = owned + break_points(costs, max(near) - owned)
    return np.unique(np.concatenate([near, totals[on_sale], points[can_order(points, costs, limits)]]))


def distinct(totals: Ints, *more: int) -> Ints:
    """The distinct totals, sorted. On a few totals, this is much faster than `np.unique`."""
    return np.array(sorted({*totals.tolist(), *more}), np.int64)


def spread_of_orders(costs: Costs, limits: Limits) -> Floats:
    """Log-spaced orders that are on sale, regardless of the budget. They include the smallest one."""
    most, step = limits.largest - limits.owned, order_step(costs)
    if limits.sizes is None and most and not costs.stepped:
        return np.rint(most**_SPREAD)
    if limits.sizes is None:
        smallest = [costs.min_order, *(size for size, _ in costs.packs)]
        spaced = np.rint(most**_SPREAD)
        orders = step * np.ceil(np.append(spaced, smallest) / step)
    else:
        orders = limits.sizes[1:].astype(np.float64) - limits.owned
    on_sale: Floats = orders[(orders > 0) & (orders <= most) & (costs.order_cost(orders) < np.inf)]
    return on_sale


def can_order(totals: Ints, costs: Costs, limits: Limits) -> Bools:
    """Whether one order, or none, can reach each total exactly."""
    prices = costs.order_cost(totals - limits.owned)
    allowed = (totals >= limits.owned) & (totals <= limits.largest) & (prices < np.inf)
    if limits.budget is not None:
        allowed &= prices <= limits.budget
    if limits.sizes is not None:
        allowed &= limits.sizes.take(np.searchsorted(limits.sizes, totals), mode="clip") == totals
    return allowed


def lines_within(costs: Costs, limits: Limits) -> list[PriceLine]:
    """The price list's lines, with `low` and `high` as totals, cut off at the limits."""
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


def walk(start: int, end: int, costs: Costs, limits: Limits, *, step: int | None = None) -> Iterator[Ints]:
    """Yields the totals that can be ordered, from `start` up or down to `end`, in non-empty blocks.

    Unless sizes are listed, a `step` keeps only the orders that are multiples of it.
    """
    low, high = sorted([start, end])
    step = step or order_step(costs)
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


def break_points(costs: Costs, largest: int) -> Ints:
    """The orders up to `largest` at which a tier starts, a pack is full, or the minimum is used up."""
    if not costs.stepped:
        return np.ones(min(largest, 1), np.int64)
    points = [end for line in order_lines(costs) for end in (line.low, line.high * (line.unit == 0))]
    for size, _ in costs.packs:
        bigger = min((other for other, _ in costs.packs if other > size), default=largest + 1)
        points += range(size, bigger, size)[: _MOST_BREAK_POINTS // len(costs.packs) + 1]
    return np.array([point for point in points if 0 < point <= largest], dtype=np.int64)
