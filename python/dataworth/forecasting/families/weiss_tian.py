"""error(n) = a + b n / (n + 1)"""

import numpy as np

from dataworth.forecasting.known_line import KnownLine
from dataworth.model.arrays import Floats


def _saturation_less_one(n: Floats) -> Floats:
    """n / (n + 1) - 1, which keeps the digits that n / (n + 1) loses for large n."""
    return -1 / (n + 1)


def _parameters(intercept: float, slope: float) -> tuple[float, float]:
    return intercept - slope, slope


def _stationary(intercept: float, slope: float, leverage: float) -> tuple[float, ...]:
    reaches_zero = slope / intercept - 1 if intercept < 0 else np.inf
    return np.sqrt(-leverage * slope) - 1, reaches_zero


WEISS_TIAN = KnownLine("weiss-tian", x=_saturation_less_one, parameters=_parameters, stationary=_stationary)
