"""The total cost that every plan, sweep, replay and analysis minimises."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dataworth.model.checks import Floats
from dataworth.model.costs import CostItems, Costs, cost_of_order
from dataworth.model.errors import InputError
from dataworth.model.forecast import Forecast

# Total costs within this share of each other count as nearly the same.
NEAR = 0.01
# Orders whose total costs are within this share are tied: a tiny change of input may swap them.
TIE = 0.001
# With this many sizes, the forecast's temporary arrays stay in the processor's cache.
_SIZES_AT_ONCE = 2**13


class CostTerms(NamedTuple):
    """The quantities that have a price, at some training sizes."""

    sizes: Floats
    seconds: Floats
    errors: Floats


def cost_of(
    examples_cost: ArrayLike,
    seconds: ArrayLike,
    errors: ArrayLike,
    *,
    per_cpu_second: Floats | float,
    stake: Floats | float,
    fixed: Floats | float = 0.0,
) -> Floats:
    """Weiss and Tian's equation 3. The Rust core adds in the same order, so the two agree to the last bit."""
    with np.errstate(over="ignore"):
        cpu, mistakes = np.multiply(seconds, per_cpu_second), np.multiply(errors, stake)
        total: Floats = np.add(examples_cost, cpu) + mistakes + fixed
    return total


def terms_at(forecast: Forecast, sizes: Floats, *, timed: bool) -> CostTerms:
    """The CPU time is 0 unless `timed` is True. A size of 0 has the loss of a size of 1."""
    seconds = forecast.cpu_seconds(sizes) if timed else np.zeros(sizes.size)
    if sizes.size <= _SIZES_AT_ONCE:
        return CostTerms(sizes, seconds, forecast._error(np.maximum(sizes, 1.0)))
    errors = np.empty(sizes.size)
    for start in range(0, sizes.size, _SIZES_AT_ONCE):
        part = slice(start, start + _SIZES_AT_ONCE)
        errors[part] = forecast._error(np.maximum(sizes[part], 1.0))
    return CostTerms(sizes, seconds, errors)


def linear_cost(
    terms: CostTerms,
    per_example: Floats | float,
    per_cpu_second: Floats | float,
    stake: Floats | float,
    fixed: Floats | float,
) -> Floats:
    """The total cost if every example has the same price."""
    with np.errstate(over="ignore"):
        examples_cost = terms.sizes * per_example
    return cost_of(
        examples_cost, terms.seconds, terms.errors, per_cpu_second=per_cpu_second, stake=stake, fixed=fixed
    )


def total_cost(forecast: Forecast, costs: Costs, owned: int, sizes: ArrayLike) -> Floats:
    """The total cost at each of `sizes`: all examples owned or bought, the fee, one fit and the errors."""
    totals = np.asarray(sizes, dtype=np.float64)
    terms = terms_at(forecast, totals.ravel(), timed=costs.per_cpu_second > 0)
    if costs.stepped:
        unit, fixed = 0.0, owned * costs.base_price + costs.order_cost(terms.sizes - owned)
    else:
        unit, fixed = costs.base_price, np.where(terms.sizes > owned, costs.per_order, 0.0)
    return linear_cost(terms, unit, costs.per_cpu_second, costs.stake, fixed).reshape(totals.shape)


def itemise(forecast: Forecast, costs: Costs, owned: int, size: int) -> CostItems:
    """`total_cost` at one size, item by item."""
    seconds = float(forecast.cpu_seconds(size)) if costs.per_cpu_second else 0.0
    bought, fee = size - owned, costs.per_order if size > owned else 0.0
    return CostItems(
        owned_examples=owned * costs.base_price,
        new_examples=cost_of_order(bought, costs) - fee if costs.stepped else bought * costs.base_price,
        order_fees=fee,
        cpu=seconds * costs.per_cpu_second,
        errors=forecast.error(max(size, 1)) * costs.stake,
    )


def check_costs_are_finite(largest: float) -> None:
    if not largest < np.inf:
        raise cost_too_large()


def cost_too_large() -> InputError:
    return InputError("The total cost is too large to compute. Give the prices in a larger unit.")
