"""Slow, plain NumPy twins of the core's kernels, and a forecast of any shape to feed them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.interpolate import make_interp_spline

import dataworth as dw
from support.curves import falling_curve

AXES = {
    "log": (np.log, np.positive),
    "weiss-tian": (lambda n: n / (n + 1), np.positive),
    "power": (np.log, np.log),
    "exponential": (np.positive, np.log),
}


def parameters_from(family, intercept, slope):
    a = np.exp(intercept) if family in ("power", "exponential") else intercept
    return a, np.exp(slope) if family == "exponential" else slope


def fit_one(n, errors, weights=None):
    """r, a and b of Last's four families, each as a row, in extended precision."""
    weights = np.ones(len(n)) if weights is None else weights
    kept = ~np.isnan(n + errors + weights) & (weights > 0)
    n, errors, weights = (np.asarray(each, np.longdouble)[kept] for each in (n, errors, weights))
    columns = []
    for family, (to_x, to_y) in AXES.items():
        floored = np.where(errors > 0, errors, errors[errors > 0].min() / 2)
        x, y = to_x(n), to_y(floored if to_y is np.log else errors)
        mean_x, mean_y = np.average(x, weights=weights), np.average(y, weights=weights)
        x, y = x - mean_x, y - mean_y
        slope = (weights * x * y).sum() / (weights * x * x).sum()
        r = slope * np.sqrt((weights * x * x).sum() / (weights * y * y).sum())
        columns.append([r, *parameters_from(family, mean_y - slope * mean_x, slope)])
    return np.array(columns, dtype=float).T


def every_cost(forecast, sizes, *, per_example, per_error, predictions, per_cpu_second=0, per_order=0):
    """The total cost at each size; the first is what is owned."""
    sizes = np.asarray(sizes)
    cpu = forecast.cpu_seconds(sizes) * per_cpu_second if per_cpu_second else 0
    errors = forecast.error(sizes) * (per_error * predictions)
    return sizes * per_example + cpu + errors + per_order * (sizes > sizes[0])


def brute_force(forecast, sizes, **prices):
    """The first cheapest size, and its cost."""
    costs = every_cost(forecast, sizes, **prices)
    return sizes[costs.argmin()], costs.min()


def first_order_values(error_costs, revision, moves, later_orders):
    """The expected change in cost from ordering up to each size now, by plain recursion over later orders.

    Like the core, it keeps the factor that revises the gain on a grid, and is linear in it elsewhere.
    """
    count, factors = len(error_costs), np.exp(0.4 * np.arange(-14, 11))
    nodes, weights = hermegauss(5)

    def order(start, end, orders_left):
        variance = np.clip(revision[end] - revision[start], 0, 4)
        revised = np.outer(factors, np.exp(nodes * np.sqrt(variance) - variance / 2))
        later = np.minimum(best(end, orders_left)(revised), 0) @ weights / weights.sum()
        return moves[start, end] - factors * (error_costs[start] - error_costs[end]) + later

    @cache
    def best(start, orders_left):
        orders = [order(start, end, orders_left - 1) for end in range(start + 1, count) if orders_left]
        return make_interp_spline(factors, np.min([0 * factors, *orders], axis=0), k=1)

    orders_left = count if later_orders is None else later_orders
    return np.array([0, *(order(0, end, orders_left)[factors == 1].item() for end in range(1, count))])


@dataclass(frozen=True, kw_only=True, eq=False)
class Shaped(dw.Forecast):
    shape: Callable
    claims_smooth: bool

    @property
    def smooth(self):
        return self.claims_smooth

    def _error(self, n):
        return self.shape(n)


def shaped(shape, *, smooth=False, runtime=None, owned=10):
    """A forecast whose expected loss is `shape(n)`."""
    curve = falling_curve([1, 2, 3], metric="loss", owned=max(owned, 3))
    return Shaped(
        curve=curve, family="shaped", runtime=runtime, warnings=(), shape=shape, claims_smooth=smooth
    )
