"""error(n) = a + b ln n"""

import numpy as np

from dataworth.forecasting.known_line import KnownLine


def _parameters(intercept: float, slope: float) -> tuple[float, float]:
    return intercept, slope


def _stationary(intercept: float, slope: float, leverage: float) -> tuple[float, ...]:
    reaches_zero = np.exp(-intercept / slope)
    return -leverage * slope, reaches_zero


LOG = KnownLine("log", x=np.log, parameters=_parameters, stationary=_stationary)
