"""The best first order, where later ones may follow and will be placed knowing more."""

import numpy as np

from dataworth._core import first_order_values
from dataworth.model.checks import Floats, Ints
from dataworth.model.costs import Costs
from dataworth.model.forecast import Forecast
from dataworth.model.limits import Limits
from dataworth.planning.caution import OVERHEAD_OF_TOTAL_COST
from dataworth.planning.objective import terms_at
from dataworth.planning.one_order import Optimum
from dataworth.planning.orderable import orderable_totals

# The variance of the log of the factor by which measuring again revises the gain still expected.
# On real curves it is about 0.2 after one doubling, 0.35 after two and 0.65 after four.
REVISION_PER_DOUBLING = 0.17
# A probe may go this many doublings beyond the best single order.
_BEYOND = 4
_MOST_CANDIDATES = 28


def first_order(forecast: Forecast, costs: Costs, limits: Limits, single: Optimum) -> int:
    """The total to own next, which is `limits.owned` to stop. `single` is the best that one order can do."""
    known = known_up_to(forecast, limits)
    sizes = _candidates(costs, limits, known, single.best_size)
    terms = terms_at(forecast, sizes.astype(np.float64), timed=costs.per_cpu_second > 0)
    moves = _moves(sizes, terms.seconds * costs.per_cpu_second, costs, limits)
    # The sunk cost of what is owned has no say in the overhead.
    moves[1:] += OVERHEAD_OF_TOTAL_COST * (single.total_cost - limits.owned * costs.base_price)
    doublings = np.log2(np.maximum(sizes / known, 1))
    revision = REVISION_PER_DOUBLING * doublings
    later = None if limits.rounds is None else limits.rounds - 1
    values = first_order_values(terms.errors * costs.stake, revision, moves, later)
    # Rounding must not break a tie differently when the prices are given in another currency.
    return int(sizes[np.argmax(values <= values.min() + 1e-9 * single.total_cost)])


def known_up_to(forecast: Forecast, limits: Limits) -> int:
    """The size up to which an order reveals nothing. A borrowed curve may go beyond what is owned."""
    return max(limits.owned, int(forecast.curve.n.max()))


def _candidates(costs: Costs, limits: Limits, start: int, best: int) -> Ints:
    """What is owned, the best single order, and totals about half a doubling apart up to well beyond it."""
    doublings = np.log2(max(best, start) / start) + _BEYOND
    step = max(0.5, doublings / _MOST_CANDIDATES)
    wanted = np.round(start * np.exp2(step * np.arange(1, doublings // step + 1))).astype(np.int64)
    return np.union1d(orderable_totals(costs, limits, wanted), [limits.owned, best])


def _moves(sizes: Ints, cpu_costs: Floats, costs: Costs, limits: Limits) -> Floats:
    """The cost of going from each size to each larger one."""
    orders = np.maximum(sizes - sizes[:, None], 0)
    prices = costs.order_cost(orders.ravel()).reshape(orders.shape)
    if limits.budget is not None:
        prices[prices[0][:, None] + prices > limits.budget] = np.inf
    moves = prices + cpu_costs - cpu_costs[:, None]
    # A model that a later order replaces has been trained all the same.
    moves[1:] += cpu_costs[1:, None]
    return np.where(orders > 0, moves, np.inf)
