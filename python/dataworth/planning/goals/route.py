"""The next order on the way to a goal."""

import math
from dataclasses import dataclass

import numpy as np

from dataworth.model.checks import Floats, Ints
from dataworth.model.costs import Costs
from dataworth.model.forecast import Forecast, log_spaced
from dataworth.model.limits import Limits
from dataworth.model.protocols import Goal
from dataworth.planning.caution import LONGEST_PROBE, OVERHEAD_OF_OWNED
from dataworth.planning.goals.prospect import Prospect
from dataworth.planning.goals.stages import LEAST_STEP, Ending, Ladder, Stages
from dataworth.planning.objective import NEAR
from dataworth.planning.orderable import are_best_deals, cheapest_from, most_affordable, orderable_totals

_BEYOND_TARGET = 4
_SIZES_PER_DOUBLING = 6
_MOST_SIZES = 48
# Wider than NEAR, so that an order which is about to be chosen counts as tied already.
_TIE = 1.5 * NEAR


@dataclass(frozen=True)
class Route:
    """The total after the next order, the likely outcome of all stages, and the totals that tie."""

    size: int
    ending: Ending | None = None
    tied: tuple[int, ...] = ()


def route_to(
    forecast: Forecast, goal: Goal, costs: Costs, limits: Limits, prospect: Prospect, *, topping_up: bool
) -> Route:
    """Chooses the next order. If earlier ones fell short (`topping_up`), it adds at least `LEAST_STEP`."""
    owned, least = limits.owned, math.ceil(limits.owned * (1 + LEAST_STEP))
    if prospect.status in ("met", "out-of-reach") or limits.rounds in (0, 1):
        return Route(prospect.one_order)
    one_order = prospect.one_order
    if topping_up and owned < one_order < least:
        return Route(cheapest_from(least, costs, limits) or one_order)

    ladder = _ladder(forecast, goal, costs, limits, prospect)
    sizes, bills = ladder.sizes, ladder.bills
    # A first stage must leave enough of the budget to reach the target.
    reaches_target = bills[:, sizes >= prospect.target].min(axis=1) < np.inf
    probe = max(LONGEST_PROBE * owned, sizes[:2].max())
    is_unreliable = any(each.serious for each in forecast.warnings)
    is_cautious = prospect.status == "doubtful" or (one_order > probe and is_unreliable)
    largest = probe if is_cautious else one_order - 1
    firsts = np.flatnonzero(
        reaches_target & (sizes > owned) & (sizes >= least) & (sizes <= largest) & (sizes < sizes[-1])
    )
    firsts = firsts[are_best_deals(sizes[firsts], costs, limits)]
    if not firsts.size:
        return Route(one_order)

    stages = Stages(ladder, None if limits.rounds is None else limits.rounds - 1)
    now = bills[0] + ladder.overhead
    expected = (now + stages.cost_after())[firsts]
    # The cost is flat around its minimum, and the largest of the orders there saves the most time.
    first = int(firsts[expected <= expected.min() * (1 + NEAR)][-1])
    single = now[np.searchsorted(sizes, one_order)]
    # A doubtful forecast is tested first, unless the probe and a second fee cost as much as one full order.
    staged = now[first] + costs.per_order if is_cautious else expected.min()
    tied = tuple(sizes[firsts[expected <= expected.min() * (1 + _TIE)]].tolist())
    if one_order > owned and math.isclose(single, staged, rel_tol=_TIE):
        tied += (one_order,)
    if one_order > owned and single <= staged:
        return Route(one_order, tied=tied if one_order in tied else ())
    return Route(int(sizes[first]), stages.ending(first), tied)


def _ladder(forecast: Forecast, goal: Goal, costs: Costs, limits: Limits, prospect: Prospect) -> Ladder:
    start, most = max(limits.owned, 1), most_affordable(costs, limits)
    top = min(most, max(_BEYOND_TARGET * prospect.target, prospect.one_order))
    count = min(math.ceil(_SIZES_PER_DOUBLING * math.log2(max(top, start) / start)) + 8, _MOST_SIZES)
    wanted = log_spaced(start, max(top, start), count).astype(np.int64)
    totals = orderable_totals(costs, limits, np.append(wanted, [prospect.target, prospect.one_order]))
    sizes = np.concatenate([[limits.owned], totals])
    futures = forecast.futures(np.maximum(np.append(sizes, most), 1))

    bills = costs.order_cost(sizes - sizes[:, None])
    bills[sizes < sizes[:, None]] = np.inf
    if limits.budget is not None:
        # Getting to a size costs at least one order, whatever the path was.
        bills[bills[0, :, None] + bills > limits.budget] = np.inf
    return Ladder(
        goal=goal,
        sizes=sizes,
        futures=futures[:, :-1],
        possible=(futures.min(axis=1) <= goal.error).astype(np.float64),
        noise=_noise(forecast, sizes, futures[:, :-1]),
        bills=bills,
        overhead=_overhead(forecast, costs, sizes, bills[0]),
        budget=math.inf if limits.budget is None else limits.budget,
    )


def _overhead(forecast: Forecast, costs: Costs, sizes: Ints, bills: Floats) -> Floats:
    price = max(bills[-1] - costs.per_order, 0) / max(sizes[-1] - sizes[0], 1)
    overhead: Floats = np.maximum(OVERHEAD_OF_OWNED * price * sizes - costs.per_order, 0)
    if costs.per_cpu_second:
        overhead += costs.per_cpu_second * forecast.cpu_seconds(sizes)
    return overhead


def _noise(forecast: Forecast, sizes: Ints, futures: Floats) -> Floats:
    """The noise of a later measurement: today's, reduced for the lower loss and for any extra test rows."""
    curve = forecast.curve
    now = forecast.futures([forecast._largest])
    level = _medians(futures) / max(_medians(now)[0], np.finfo(float).tiny)
    one_test_set = curve.eval_rows is not None and (curve.split is None or np.ptp(curve.split) == 0)
    rows = 1 if one_test_set else np.maximum(sizes, 1) / curve.owned
    noise: Floats = now.std() * level ** (0.5 if curve.is_rate else 1) / np.sqrt(rows)
    return np.maximum(noise, 1e-9 * futures.max() or 1.0)


def _medians(futures: Floats) -> Floats:
    """The median of each column. Sorting is vectorised, so it is faster than `np.median`."""
    ordered, half = np.sort(futures, axis=0), len(futures) // 2
    medians: Floats = (ordered[half - 1] + ordered[half]) / 2
    return medians
