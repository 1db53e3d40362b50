"""A forecast whose answers about goals have closed forms."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

import dataworth as dw

OWNED, ERROR_NOW = 1000, 0.16
# The normal scores at which a forecast tabulates its quantiles.
SCORES = np.linspace(-2.5, 2.5, 11)


@dataclass(frozen=True, kw_only=True, eq=False)
class Fan(dw.Forecast):
    """A power law through 16% at 1,000 rows, above a floor. Its log has a normal doubt that grows with n."""

    exponent: float
    doubt: float
    floor: float

    def at_score(self, n, score):
        beyond = np.log(n / OWNED)
        spread = np.hypot(0.05, self.doubt * np.maximum(beyond, 0))
        return self.floor + (ERROR_NOW - self.floor) * np.exp(score * spread - self.exponent * beyond)

    def true_chance(self, error, n):
        middle, high = (np.log(self.at_score(n, score) - self.floor) for score in (0, 1))
        return NormalDist().cdf((np.log(error - self.floor) - middle) / (high - middle))

    def _error(self, n):
        return np.minimum(self.at_score(n, 0), 1)

    def _quantiles(self, n):
        return self.at_score(n[:, None], SCORES)


def fan(*, exponent=0.5, doubt=0.12, floor=0.0, **curve_options):
    sizes = np.array([250, 500, OWNED])
    curve = dw.Curve(sizes, ERROR_NOW * (sizes / OWNED) ** -0.5, **curve_options)
    return Fan(
        curve=curve, family="fan", runtime=None, warnings=(), exponent=exponent, doubt=doubt, floor=floor
    )
