"""error(n) = a b^n"""

import numpy as np

from dataworth.forecasting.known_line import KnownLine


def _parameters(intercept: float, slope: float) -> tuple[float, float]:
    return np.exp(intercept), np.exp(slope)


def _stationary(intercept: float, slope: float, leverage: float) -> tuple[float, ...]:
    return (-(np.log(-leverage * slope) + intercept) / slope,)


EXPONENTIAL = KnownLine(
    "exponential", x=np.positive, y=np.log, y_inverse=np.exp, parameters=_parameters, stationary=_stationary
)
