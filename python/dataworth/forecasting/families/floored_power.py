"""error(n) = a + b n^-c"""

import numpy as np

from dataworth.forecasting.floored import FlooredFamily
from dataworth.model.arrays import Floats


def _formula(n: Floats, *, a: float, b: float, c: float) -> Floats:
    return a + b * n**-c


def _stationary(leverage: float, *, a: float, b: float, c: float) -> float:
    return float(np.exp(np.log(leverage * b * c) / (1 + c)))


FLOORED_POWER = FlooredFamily("floored-power", _formula, _stationary)
