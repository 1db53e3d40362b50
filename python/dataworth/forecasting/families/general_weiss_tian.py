"""error(n) = a + b n / (n + c), where c is the size that brings half of all improvement."""

import numpy as np

from dataworth.forecasting.floored import FlooredFamily
from dataworth.model.arrays import Floats


def _formula(n: Floats, *, a: float, b: float, c: float) -> Floats:
    # Measured from the floor, the part that depends on n keeps its digits at large sizes.
    return (a + b) - b * c / (n + c)


def _stationary(leverage: float, *, a: float, b: float, c: float) -> float:
    return float(np.sqrt(-leverage * b * c) - c)


GENERAL_WEISS_TIAN = FlooredFamily("general-weiss-tian", _formula, _stationary)
