"""error(n) = a n^b"""

import numpy as np

from dataworth.forecasting.known_line import KnownLine


def _parameters(intercept: float, slope: float) -> tuple[float, float]:
    return np.exp(intercept), slope


def _stationary(intercept: float, slope: float, leverage: float) -> tuple[float, ...]:
    return (np.exp((np.log(-leverage * slope) + intercept) / (1 - slope)),)


POWER = KnownLine(
    "power", x=np.log, y=np.log, y_inverse=np.exp, parameters=_parameters, stationary=_stationary
)
