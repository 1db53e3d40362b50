"""The risk of a purchase, and its break-even price."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dataworth._core import risks
from dataworth.model.checks import Floats
from dataworth.model.costs import Costs
from dataworth.model.forecast import Forecast, future_draws
from dataworth.model.limits import Limits
from dataworth.model.losses import highest_loss
from dataworth.planning.objective import cost_of, terms_at
from dataworth.planning.orderable import spread_of_orders


@dataclass(frozen=True, kw_only=True)
class Risk:
    saving_interval: tuple[float, float]
    loss_chance: float


class Purchase(NamedTuple):
    """An order whose risk is wanted. The fields can also be whole columns.

    Attributes:
        start: The size before it, as a ratio to the largest size measured.
        end: The same for the size after it.
        ceiling: The highest possible loss.
        expected_gain: The expected fall in the loss.
        stake: What the errors would cost at a loss of 1.
        saving: The expected saving.
    """

    start: Floats | float
    end: Floats | float
    ceiling: Floats | float
    expected_gain: Floats | float
    stake: Floats | float
    saving: Floats | float


def risk_of(forecast: Forecast, costs: Costs, owned: int, size: int, saving: float) -> Risk:
    """The risk of going from `owned` to `size`, which is expected to save `saving`."""
    if size == owned:
        return Risk(saving_interval=(0.0, 0.0), loss_chance=0.0)
    sizes = np.array([max(owned, 1), size, forecast._largest], float)
    (start, end, measured), (before, after) = sizes.tolist(), forecast._error(sizes[:2]).tolist()
    purchase = Purchase(
        start=start / measured,
        end=end / measured,
        ceiling=highest_loss(forecast.curve.is_rate),
        expected_gain=before - after,
        stake=costs.stake,
        saving=saving,
    )
    low, high, loss_chance = risks_of(forecast._quantiles(sizes), purchase, 1)[0].tolist()
    return Risk(saving_interval=(low, high), loss_chance=loss_chance)


def risks_of(quantiles: Floats, purchases: Purchase, n_jobs: int | None) -> Floats:
    """A row for each purchase: the ends of its saving's 90% interval, and its chance of a loss.

    Args:
        quantiles: Three rows for each purchase: before it, after it, and at the largest size measured.
        purchases: One purchase, or columns of them.
        n_jobs: The maximum number of threads.
    """
    rows = np.ascontiguousarray(np.array(purchases).T).reshape(-1, len(purchases))
    return risks(np.ascontiguousarray(quantiles), rows, future_draws(), n_jobs).reshape(-1, 3)


def gains_of(forecast: Forecast, owned: int, size: int) -> tuple[Floats, float]:
    """The fall in the loss in each future, as `risks_of` computes it, and the expected fall."""
    ends = [max(owned, 1), size]
    futures, expected = forecast.futures(ends), forecast.error(ends)
    expected_gain = expected[0] - expected[1]
    # A buyer whose error rises keeps the earlier model, and loses only what it paid.
    gains = np.maximum(futures[:, 0] - futures[:, 1], 0)
    return gains * (expected_gain / gains.mean()) if gains.any() else gains + expected_gain, expected_gain


def break_even_price(forecast: Forecast, costs: Costs, limits: Limits) -> float | None:
    """The price per example above which no order pays, whatever the budget. None if nothing is on sale."""
    owned = limits.owned
    if not (orders := spread_of_orders(costs, limits)).size:
        return None
    terms = terms_at(forecast, owned + np.concatenate([[0.0], orders]), timed=costs.per_cpu_second > 0)
    running = cost_of(
        0.0, terms.seconds, terms.errors, per_cpu_second=costs.per_cpu_second, stake=costs.stake
    )
    gains = running[0] - running[1:] - costs.per_order
    each = gains / orders
    each[gains <= costs.min_charge] = 0.0
    return float(each[each.argmax()])
