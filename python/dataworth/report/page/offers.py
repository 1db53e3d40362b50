"""The table from which the page's script finds the best size at any prices.

If any size can be ordered, the table holds enough sizes for the script to interpolate the rest.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from dataworth.model.checks import Floats, Ints
from dataworth.model.costs import Costs, order_lines, order_step
from dataworth.model.forecast import Forecast
from dataworth.model.limits import Limits
from dataworth.model.plan import Plan
from dataworth.planning.orderable import can_order
from dataworth.planning.risk import gains_of

_STEP = 0.005
# Near its minimum the cost is flat, so only a loss this exact gives the same whole number as `sweep`.
_TOLERANCE = 1e-12
# All the learners of a page share these, which keeps it small enough to send.
MOST_OFFERS = 20_000
_RISK_ORDERS, _MOST_RISK_ORDERS = 96, 240
_CUBIC = 4


def offers_of(plan: Plan, forecast: Forecast, learners: int) -> dict[str, Any]:
    """The totals that one order can reach, ignoring the budget, with the bill, loss and CPU time of each.

    A bill leaves out the fee. Without a price list it counts examples, and the script multiplies it by their
    price. Under a goal, the loss is the one that is not exceeded with the required confidence.
    """
    owned, goal, most = plan.owned, plan.goal, MOST_OFFERS // learners
    costs = plan.costs.replace(per_order=0) if plan.costs.stepped else Costs(per_example=1)

    def loss_at(sizes: Ints) -> Floats:
        sizes = np.maximum(sizes, 1)
        return forecast.error(sizes) if goal is None else forecast.quantile(sizes, goal.confidence)

    limits = Limits(owned=owned, available=max(plan.limits.largest, 1), sizes=_listed(plan.limits))
    contiguous = limits.sizes is None and not costs.packs
    own = [owned + plan.buy, plan.best_size or 0]
    sizes = np.unique(np.append(_candidates(costs, limits, most), [*own, *(plan.near_best or ())]))
    sizes = sizes[(sizes > owned) & (sizes <= plan.limits.largest) & can_order(sizes, costs, limits)]
    if contiguous:
        sizes = _refined(sizes, loss_at, most)
    sizes = np.append(owned, sizes)
    timed = plan.costs.per_cpu_second > 0 and goal is None
    return {
        "sizes": sizes.tolist(),
        "bills": costs.order_cost(sizes - owned).tolist(),
        "losses": loss_at(sizes).tolist(),
        "ownedBill": owned * costs.base_price,
        "runtime": [forecast.runtime.scale, forecast.runtime.exponent]
        if timed and forecast.runtime
        else [0, 1],
        "contiguous": contiguous,
        "openEnded": plan.limits.open_ended,
        "risk": None if goal or sizes.size == 1 else _risk(forecast, sizes, own, learners),
    }


def _risk(forecast: Forecast, sizes: Ints, own: list[int], learners: int) -> dict[str, Any]:
    """At some orders, the gain in each future as a share of the expected gain, sorted.

    The script interpolates between them. The plan's `own` sizes are among them, and so are exact.
    """
    owned, count = int(sizes[0]), min(_RISK_ORDERS, _MOST_RISK_ORDERS // learners + 2)
    orders = sizes[1:] - owned
    if orders.size > count:
        # The shares hardly change among orders that are small compared with the number owned.
        start = np.clip(owned // 50, orders[0], orders[-1])
        orders = np.append(orders[0], np.geomspace(start, orders[-1], count).round().astype(np.int64))
    orders = np.union1d(orders, np.array([each - owned for each in own if each > owned], np.int64))
    shares = []
    for order in orders.tolist():
        gains, expected = gains_of(forecast, owned, owned + order)
        shares.append(np.sort(gains / expected if expected else np.ones(gains.size)).round(4).tolist())
    return {"orders": orders.tolist(), "shares": shares}


def _listed(limits: Limits) -> Ints | None:
    return None if limits.sizes is None else limits.sizes[limits.sizes > 0]


def _candidates(costs: Costs, limits: Limits, count: int) -> Ints:
    owned, most = limits.owned, limits.largest
    if limits.sizes is not None:
        return limits.sizes[:: -(-limits.sizes.size // count)]
    first = max(owned, 1)
    spaced = np.geomspace(first, most, int(np.log(most / first) / _STEP) + _CUBIC).round().astype(np.int64)
    if not costs.packs:
        ends = [owned + min(end, most) for line in order_lines(costs) for end in (line.low, line.high)]
        return np.concatenate([spaced, ends, [most]])
    steps = [order_step(costs), *(size for size, _ in costs.packs)]
    first_orders = (step * np.arange(count // len(steps)) for step in steps)
    spaced = spaced[:: -(-spaced.size * len(steps) * 2 // count)]
    return owned + np.concatenate([*first_orders, *((spaced - owned) // step * step for step in steps)])


def _refined(sizes: Ints, loss_at: Callable[[Ints], Floats], count: int) -> Ints:
    """Bisects each gap where cubic interpolation is inexact, as it is near a corner of the forecast."""
    while sizes.size and sizes.size < count:
        (gaps,) = np.nonzero(np.diff(sizes) > 1)
        middles, losses = (sizes[gaps] + sizes[gaps + 1]) // 2, loss_at(sizes)
        if sizes.size >= _CUBIC:
            miss = np.abs(_cubic(sizes, losses, gaps, middles) - loss_at(middles))
            middles = middles[miss > _TOLERANCE * losses.max()]
        if not middles.size:
            break
        sizes = np.union1d(sizes, middles[: count - sizes.size])
    return sizes


def _cubic(sizes: Ints, losses: Floats, gaps: Ints, wanted: Ints) -> Floats:
    """Interpolates over ln n through the four entries around each gap, as `lossAt` in offers.js does."""
    around = np.clip(gaps - 1, 0, sizes.size - _CUBIC)[:, None] + np.arange(_CUBIC)
    x = np.log1p((sizes[around] - wanted[:, None]) / wanted[:, None])
    total = np.zeros(wanted.size)
    for one in range(_CUBIC):
        others = np.delete(x, one, axis=1)
        total += losses[around[:, one]] * np.prod(others / (others - x[:, [one]]), axis=1)
    return total
