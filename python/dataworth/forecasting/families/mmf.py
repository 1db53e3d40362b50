"""error(n) = (a b + c n^d) / (b + n^d), the Morgan-Mercer-Flodin curve: it starts at a and ends at c."""

from dataworth.forecasting.floored import FlooredFamily
from dataworth.model.arrays import Floats


def _formula(n: Floats, *, a: float, b: float, c: float, d: float) -> Floats:
    return c + (a - c) * b / (b + n**d)


MMF = FlooredFamily("mmf", _formula)
