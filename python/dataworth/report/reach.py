"""The range of sizes that plots and tables show, and the forecast that they compare with."""

import numpy as np

from dataworth.model.checks import LARGEST_SIZE, Ints
from dataworth.model.forecast import Forecast
from dataworth.model.plan import Plan
from dataworth.pools.forecast import PoolForecast
from dataworth.pools.selectors import RANDOM


def end_of(forecast: Forecast | None) -> int:
    """The largest size that a forecast applies to."""
    return forecast.available if isinstance(forecast, PoolForecast) else LARGEST_SIZE


def at_random(forecast: Forecast) -> Forecast | None:
    """The forecast to show beside one for chosen rows."""
    if isinstance(forecast, PoolForecast) and forecast.selector != RANDOM.name:
        return forecast.rest_random()
    return None


def doublings(forecast: Forecast) -> Ints:
    """The number of examples owned, and each doubling up to 32 times that."""
    return np.unique(np.minimum(forecast.curve.owned * 2 ** np.arange(6, dtype=np.int64), end_of(forecast)))


def reach_of(plan: Plan) -> int:
    """The largest size to plot. It is far enough to show the total cost rising again."""
    return min(
        max(4 * plan.owned, 2 * (plan.owned + plan.buy), 3 * (plan.best_size or 0)), end_of(plan.forecast)
    )
