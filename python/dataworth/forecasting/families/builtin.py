"""The curve families that dataworth brings."""

import numpy as np

from dataworth.forecasting.families.fit import FlooredFamily
from dataworth.forecasting.families.lines import KnownLine
from dataworth.model.checks import Floats
from dataworth.model.protocols import CurveFamily, LinearizedFamily


def _log_parameters(intercept: float, slope: float) -> tuple[float, float]:
    return intercept, slope


def _log_stationary(intercept: float, slope: float, leverage: float) -> tuple[float, ...]:
    reaches_zero = np.exp(-intercept / slope)
    return -leverage * slope, reaches_zero


# error(n) = a + b ln n
LOG = KnownLine("log", x=np.log, parameters=_log_parameters, stationary=_log_stationary)


def _saturation_less_one(n: Floats) -> Floats:
    """n / (n + 1) - 1, which keeps the digits that n / (n + 1) loses for large n."""
    return -1 / (n + 1)


def _weiss_tian_parameters(intercept: float, slope: float) -> tuple[float, float]:
    return intercept - slope, slope


def _weiss_tian_stationary(intercept: float, slope: float, leverage: float) -> tuple[float, ...]:
    reaches_zero = slope / intercept - 1 if intercept < 0 else np.inf
    return np.sqrt(-leverage * slope) - 1, reaches_zero


# error(n) = a + b n / (n + 1)
WEISS_TIAN = KnownLine(
    "weiss-tian", x=_saturation_less_one, parameters=_weiss_tian_parameters, stationary=_weiss_tian_stationary
)


def _power_parameters(intercept: float, slope: float) -> tuple[float, float]:
    return np.exp(intercept), slope


def _power_stationary(intercept: float, slope: float, leverage: float) -> tuple[float, ...]:
    return (np.exp((np.log(-leverage * slope) + intercept) / (1 - slope)),)


# error(n) = a n^b
POWER = KnownLine(
    "power", x=np.log, y=np.log, y_inverse=np.exp, parameters=_power_parameters, stationary=_power_stationary
)


def _exponential_parameters(intercept: float, slope: float) -> tuple[float, float]:
    return np.exp(intercept), np.exp(slope)


def _exponential_stationary(intercept: float, slope: float, leverage: float) -> tuple[float, ...]:
    return (-(np.log(-leverage * slope) + intercept) / slope,)


# error(n) = a b^n
EXPONENTIAL = KnownLine(
    "exponential",
    x=np.positive,
    y=np.log,
    y_inverse=np.exp,
    parameters=_exponential_parameters,
    stationary=_exponential_stationary,
)


def _floored_power_formula(n: Floats, *, a: float, b: float, c: float) -> Floats:
    return a + b * n**-c


def _floored_power_stationary(leverage: float, *, a: float, b: float, c: float) -> float:
    return float(np.exp(np.log(leverage * b * c) / (1 + c)))


# error(n) = a + b n^-c
FLOORED_POWER = FlooredFamily("floored-power", _floored_power_formula, _floored_power_stationary)


def _general_weiss_tian_formula(n: Floats, *, a: float, b: float, c: float) -> Floats:
    # Measured from the floor, the part that depends on n keeps its digits at large sizes.
    return (a + b) - b * c / (n + c)


def _general_weiss_tian_stationary(leverage: float, *, a: float, b: float, c: float) -> float:
    return float(np.sqrt(-leverage * b * c) - c)


# error(n) = a + b n / (n + c), where c is the size that brings half of all improvement.
GENERAL_WEISS_TIAN = FlooredFamily(
    "general-weiss-tian", _general_weiss_tian_formula, _general_weiss_tian_stationary
)


def _mmf_formula(n: Floats, *, a: float, b: float, c: float, d: float) -> Floats:
    return c + (a - c) * b / (b + n**d)


# error(n) = (a b + c n^d) / (b + n^d), the Morgan-Mercer-Flodin curve: it starts at a and ends at c.
MMF = FlooredFamily("mmf", _mmf_formula)

LASTS_FAMILIES: tuple[LinearizedFamily, ...] = (LOG, WEISS_TIAN, POWER, EXPONENTIAL)
BUILTIN_FAMILIES: tuple[LinearizedFamily | CurveFamily, ...] = (
    *LASTS_FAMILIES,
    FLOORED_POWER,
    GENERAL_WEISS_TIAN,
    MMF,
)
