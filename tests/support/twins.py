"""Slow, plain NumPy twins of the core's kernels, and a forecast of any shape to feed them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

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
