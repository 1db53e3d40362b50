"""Closed forms for the minimum of the total cost, as an independent check on the searches."""

import numpy as np


# Each takes the stake divided by the cost of one example, and the family's parameters. It gives the size
# at which the derivative of the total cost is zero and, if there is one, the size at which the loss is zero.
def _log(ratio, a, b):
    return [-ratio * b, np.exp(-a / b)] if b < 0 else []


def _weiss_tian(ratio, a, b):
    return [np.sqrt(-ratio * b) - 1, -a / (a + b) if a + b < 0 else np.inf] if b < 0 else []


def _power(ratio, a, b):
    return [(-ratio * a * b) ** (1 / (1 - b))] if b < 0 else []


def _exponential(ratio, a, b):
    return [-np.log(-ratio * a * np.log(b)) / np.log(b)] if b < 1 else []


def _floored_power(ratio, a, b, c):
    return [(ratio * b * c) ** (1 / (1 + c))]


def _general_weiss_tian(ratio, a, b, c):
    return [np.sqrt(-ratio * b * c) - c]


CLOSED_FORMS = {
    "log": _log,
    "weiss-tian": _weiss_tian,
    "power": _power,
    "exponential": _exponential,
    "floored-power": _floored_power,
    "general-weiss-tian": _general_weiss_tian,
}


def stationary_sizes(forecast, stake, unit_cost):
    """The sizes at which `n * unit_cost + max(loss(n), 0) * stake` can turn upwards.

    The cheapest whole size is a neighbour of one of these, or a bound of the search.
    """
    with np.errstate(all="ignore"):
        sizes = CLOSED_FORMS[forecast.family](np.float64(stake) / unit_cost, **forecast.parameters)
    return tuple(float(size) for size in sizes if 0 < size < np.inf)
