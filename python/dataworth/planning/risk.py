"""The risk of a purchase, and its break-even price."""

from dataclasses import dataclass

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


def risk_of(forecast: Forecast, costs: Costs, owned: int, size: int, saving: float) -> Risk:
    """The risk of going from `owned` to `size`, which is expected to save `saving`."""
    if size == owned:
        return Risk(saving_interval=(0.0, 0.0), loss_chance=0.0)
    sizes = np.array([max(owned, 1), size, forecast._largest], float)
    (start, end, measured), (before, after) = sizes.tolist(), forecast._error(sizes[:2]).tolist()
    ceiling = highest_loss(forecast.curve.is_rate)
    purchase = start / measured, end / measured, ceiling, before - after, costs.stake, saving
    low, high, loss_chance = risks_of(forecast._quantiles(sizes), np.array([purchase]), 1)[0].tolist()
    return Risk(saving_interval=(low, high), loss_chance=loss_chance)


def risks_of(quantiles: Floats, purchases: Floats, n_jobs: int | None) -> Floats:
    """A row for each purchase: the ends of its saving's 90% interval, and its chance of a loss.

    Args:
        quantiles: Three rows for each purchase: before it, after it, and at the largest size measured.
        purchases: A row for each. The columns are the sizes before and after, as ratios to the largest
            measured; the highest possible loss; the expected fall in the loss; the stake; and the saving.
        n_jobs: The maximum number of threads.
    """
    return risks(np.ascontiguousarray(quantiles), purchases, future_draws(), n_jobs).reshape(-1, 3)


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
