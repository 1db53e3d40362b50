"""The best first order, given that later orders can follow and will be based on new measurements."""

import math
from dataclasses import dataclass

import numpy as np

from dataworth._core import first_order_values
from dataworth.forecasting.guards import CODES
from dataworth.model.checks import Floats, Ints
from dataworth.model.costs import Costs, cost_of_order
from dataworth.model.forecast import Forecast
from dataworth.model.limits import Limits
from dataworth.planning.caution import LONGEST_PROBE, LONGEST_STEP, OVERHEAD_OF_TOTAL_COST
from dataworth.planning.objective import TIE, terms_at
from dataworth.planning.one_order import Optimum
from dataworth.planning.orderable import are_best_deals, best_deal, distinct, most_for, orderable_totals
from dataworth.pools.forecast import PoolForecast
from dataworth.pools.selectors import RANDOM

# The variance of the log of the factor by which measuring again revises the gain still expected.
# On real curves it is about 0.2 after one doubling, 0.35 after two and 0.65 after four.
REVISION_PER_DOUBLING = 0.17
# A probe may go this many doublings beyond the best single order.
_BEYOND = 4
_MOST_CANDIDATES = 28
# With a warning from one of the guards, the forecast is unreliable, so the next order should be small.
_UNRELIABLE = frozenset({*CODES, "few-of-a-class"}) - {"no-errors"}
# A shorter step means another order, and another fee. If the spending that it postpones is less than 10 fees,
# the step is not shortened. From 12 fees on, it is shortened fully. In between, it shrinks gradually.
_POSTPONED_FEES = 10, 12
# A batch is chosen by a model that has not seen any of it. On real tables, batches that multiply the
# labelled rows by f lose about this share of the gain, times ln f.
_LOSS_TO_STALE_MODEL = 0.4
# Retraining more often than at this growth gained nothing.
_LEAST_GROWTH = 1.2


@dataclass(frozen=True)
class Step:
    """The total after the next order, and the totals that tie with it. To stop, `size` is `owned`."""

    size: int
    tied: tuple[int, ...] = ()


def first_order(forecast: Forecast, costs: Costs, limits: Limits, single: Optimum) -> Step:
    """Finds the first order by backward induction. `single` is the optimum with only one order."""
    known = _known_up_to(forecast, limits)
    sizes = _candidates(costs, limits, known, single.best_size)
    terms = terms_at(forecast, sizes.astype(np.float64), timed=costs.per_cpu_second > 0)
    transitions = _transition_costs(terms.sizes, terms.seconds, costs, limits)
    # The overhead ignores the sunk cost of the examples owned.
    transitions[1:] += OVERHEAD_OF_TOTAL_COST * (single.total_cost - limits.owned * costs.base_price)
    revision = REVISION_PER_DOUBLING * np.log2(np.maximum(terms.sizes / known, 1.0))
    later = None if limits.rounds is None else limits.rounds - 1
    values = first_order_values(terms.errors * costs.stake, revision, transitions, later)
    values[~are_best_deals(sizes, costs, limits)] = np.inf
    excess = values - values.min()
    # Rounding must not break a tie differently when the prices are given in another currency.
    size = int(sizes[(excess <= 1e-9 * single.total_cost).argmax()])
    tied = [each for each in sizes[excess <= TIE * single.total_cost].tolist() if each > limits.owned]
    longest = _longest_step(forecast, limits, known)
    steps = {each: _shortened(each, longest, costs, limits) if each > longest else each for each in tied}
    chosen = steps.get(size, size)
    chooses_rows = isinstance(forecast, PoolForecast) and forecast.selector != RANDOM.name
    if chooses_rows and limits.owned < (batch := _first_batch(forecast, costs, limits, single)) < chosen:
        return Step(batch)
    return Step(chosen, tuple(steps.values()))


def _longest_step(forecast: Forecast, limits: Limits, known: int) -> int:
    """The cap on the next total. The revisions omit rare large surprises, which make a long step costly."""
    if any(each.code in _UNRELIABLE for each in forecast.warnings):
        return int(known * LONGEST_PROBE)
    return int(known * LONGEST_STEP) if limits.rounds is None else limits.largest


def _shortened(size: int, longest: int, costs: Costs, limits: Limits) -> int:
    """Moves a total above the cap down towards it, as far as the fee of another order allows."""
    shorter = best_deal(longest, costs, limits)
    least, whole = (cost_of_order(each - limits.owned, costs) for each in (shorter, size))
    low, high = (fees * costs.per_order for fees in _POSTPONED_FEES)
    if whole - least <= low:
        return size
    if whole - least >= high:
        return shorter
    # The margin keeps rounding from giving one example more in dollars than in cents.
    return most_for((least + low * (high - whole + least) / (high - low)) * (1 + 1e-9), costs, limits)


def _first_batch(forecast: Forecast, costs: Costs, limits: Limits, single: Optimum) -> int:
    """The total after the first batch, if the best size is reached in the cheapest number of batches."""
    owned, best = limits.owned, single.best_size
    growth = np.log(best / owned)
    gain = costs.stake * (forecast.error(owned) - forecast.error(best))
    overhead = OVERHEAD_OF_TOTAL_COST * (single.total_cost - owned * costs.base_price)
    most = max(int(growth / np.log(_LEAST_GROWTH)), 1)
    options = []
    for batches in range(1, min(most, limits.rounds or most) + 1):
        sizes = batch_sizes(best, batches, costs, limits)
        price = float(costs.order_cost(sizes).sum())
        if limits.budget is None or price <= limits.budget or batches == 1:
            cpu = (
                costs.per_cpu_second
                and costs.per_cpu_second * forecast.cpu_seconds(owned + sizes.cumsum()).sum()
            )
            stale = _LOSS_TO_STALE_MODEL * gain * growth / batches
            options.append((price + cpu + overhead * batches + stale, owned + int(sizes[0])))
    return min(options)[1]


def batch_sizes(total: int, batches: int, costs: Costs, limits: Limits) -> Ints:
    """Orders that are on sale, and that grow what is owned to about `total` by equal factors."""
    steps = np.diff(np.geomspace(limits.owned, total, batches + 1).round().astype(np.int64))
    return np.array([best_deal(limits.owned + step, costs, limits) - limits.owned for step in steps.tolist()])


def _known_up_to(forecast: Forecast, limits: Limits) -> int:
    """The size up to which an order reveals nothing. A borrowed curve may go beyond what is owned."""
    return max(limits.owned, forecast._largest)


def _candidates(costs: Costs, limits: Limits, start: int, best: int) -> Ints:
    """The current size, the best size, and totals about half a doubling apart up to well beyond it."""
    doublings = math.log2(max(best, start) / start) + _BEYOND
    step = max(0.5, doublings / _MOST_CANDIDATES)
    wanted = np.array([round(start * 2 ** (step * count)) for count in range(1, int(doublings // step) + 1)])
    return distinct(
        orderable_totals(costs, limits, wanted), limits.owned, best, best_deal(best, costs, limits)
    )


def _transition_costs(sizes: Floats, seconds: Floats, costs: Costs, limits: Limits) -> Floats:
    """The cost of going from each size to each larger one."""
    orders = sizes - sizes[:, None]
    prices = costs.order_cost(orders)
    if limits.budget is not None:
        prices[prices[0][:, None] + prices > limits.budget] = np.inf
    if costs.per_cpu_second:
        # A model that a later order replaces has been trained all the same, so only today's fit is saved.
        prices += seconds * costs.per_cpu_second
        prices[0] -= seconds[0] * costs.per_cpu_second
    prices[orders <= 0.0] = np.inf
    return prices
