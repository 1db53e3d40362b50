"""The built-in curve families: Last's four straight lines, and five that level off at a floor.

The functions have names, rather than being lambdas, so that forecasts can be pickled.
"""

import numpy as np

from dataworth.forecasting.families.fit import FlooredFamily
from dataworth.forecasting.families.lines import KnownLine
from dataworth.model.checks import Floats
from dataworth.model.protocols import CurveFamily, LinearizedFamily

# Enough for full precision at any d that the core fits.
_NEWTON_STEPS = 9


def _log_parameters(intercept: float, slope: float) -> tuple[float, float]:
    """error(n) = a + b ln n"""
    return intercept, slope


def _weiss_tian_parameters(intercept: float, slope: float) -> tuple[float, float]:
    """error(n) = a + b n / (n + 1)"""
    return intercept - slope, slope


def _weiss_tian_x(n: Floats) -> Floats:
    """n / (n + 1) - 1, which keeps the digits that n / (n + 1) loses for large n."""
    return -1 / (n + 1)


def _power_parameters(intercept: float, slope: float) -> tuple[float, float]:
    """error(n) = a n^b"""
    return np.exp(intercept), slope


def _exponential_parameters(intercept: float, slope: float) -> tuple[float, float]:
    """error(n) = a b^n"""
    return np.exp(intercept), np.exp(slope)


def _floored_power(n: Floats, *, a: float, b: float, c: float) -> Floats:
    """error(n) = a + b n^-c"""
    return a + b * n**-c


def _general_weiss_tian(n: Floats, *, a: float, b: float, c: float) -> Floats:
    """error(n) = a + b n / (n + c), where c is the size that brings half of all improvement."""
    # Measured from the floor, the part that depends on n keeps its digits at large sizes.
    return (a + b) - b * c / (n + c)


def _mmf(n: Floats, *, a: float, b: float, c: float, d: float) -> Floats:
    """error(n) = (a b + c n^d) / (b + n^d), the Morgan-Mercer-Flodin curve. It starts at a and ends at c."""
    return c + (a - c) * b / (b + n**d)


def _rectified(n: Floats, *, a: float, b: float, c: float, d: float) -> Floats:
    """error(n) = a + b / (d + n^c), the law of Lin and others (2024). d stands for pre-training data."""
    return a + b / (d + n**c)


def _m4(n: Floats, *, a: float, b: float, c: float, d: float, e: float) -> Floats:
    """error(n) = a + (e - a) u, where u / (1 - u)^d = b n^-c: M4 of Alabdulmohsin and others (2022)."""
    # Newton's method for the logit of u. The equation is convex or concave in it, so this converges.
    target = np.maximum(np.log(b) - c * np.log(n), -700)
    logit = np.where(target < 0, target, target / d)
    for _ in range(_NEWTON_STEPS):
        softplus = np.logaddexp(0, logit)
        logit = logit - (logit + (d - 1) * softplus - target) / (1 + (d - 1) * np.exp(logit - softplus))
    share: Floats = np.exp(-np.logaddexp(0, -logit))
    return a + (e - a) * share


LASTS_FAMILIES: tuple[LinearizedFamily, ...] = (
    KnownLine("log", x=np.log, parameters=_log_parameters),
    KnownLine("weiss-tian", x=_weiss_tian_x, parameters=_weiss_tian_parameters),
    KnownLine("power", x=np.log, y=np.log, y_inverse=np.exp, parameters=_power_parameters),
    KnownLine("exponential", x=np.positive, y=np.log, y_inverse=np.exp, parameters=_exponential_parameters),
)
BUILTIN_FAMILIES: tuple[LinearizedFamily | CurveFamily, ...] = (
    *LASTS_FAMILIES,
    FlooredFamily("floored-power", _floored_power),
    FlooredFamily("general-weiss-tian", _general_weiss_tian),
    FlooredFamily("mmf", _mmf),
    FlooredFamily("rectified", _rectified),
    FlooredFamily("m4", _m4),
)
