"""The forecast of a plugin's forecaster: its quantiles on a grid of sizes, joined by splines."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from dataworth._core import splines_at
from dataworth.forecasting.calls import call_quantiles
from dataworth.forecasting.guards import guards
from dataworth.model.checks import Floats
from dataworth.model.curve import Curve
from dataworth.model.forecast import PROBABILITIES, SCORES, Forecast, RuntimeCurve
from dataworth.model.losses import highest_loss
from dataworth.model.protocols import Forecaster

_SIZES_PER_DOUBLING = 4
# The grid runs from one example to a trillion, or to a million times the examples owned if that is more.
_MIN_GRID_END = 1e12
_MIN_TIMES_OWNED = 1e6
_SCORE_WEIGHTS = np.exp(-(SCORES**2) / 2) / np.exp(-(SCORES**2) / 2).sum()


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class TabulatedForecast(Forecast):
    """A forecast that holds only arrays, so it can be pickled and searched quickly with any forecaster.

    Attributes:
        first_size: The first size of the grid.
        coefficients: The spline coefficients, with a row for each of `SCORES`, and a column for each size.
    """

    first_size: float
    coefficients: Floats

    @property
    def smooth(self) -> bool:
        return True

    def _error(self, n: Floats) -> Floats:
        return self._splines((_SCORE_WEIGHTS @ self.coefficients)[None], n)

    def _quantiles(self, n: Floats) -> Floats:
        return self._splines(self.coefficients, n).reshape(-1, SCORES.size)

    def _splines(self, rows: Floats, n: Floats) -> Floats:
        # The core's splines have one knot at each doubling, so a power of n gives them more.
        stretched = np.minimum(n / self.first_size, 1e70) ** _SIZES_PER_DOUBLING
        return np.clip(splines_at(0, rows, stretched), 0, highest_loss(self.curve.is_rate))


def tabulate(forecaster: Forecaster, curves: Sequence[Curve], n: Floats) -> Floats:
    """A batch's quantiles at `SCORES`, as (curves, sizes, scores). `n` has a row for each curve."""
    method = partial(forecaster.quantiles, curves)
    return call_quantiles(forecaster.name, method, n, PROBABILITIES, kind="forecaster")


def tabulated_forecast(forecaster: Forecaster, curve: Curve, runtime: RuntimeCurve | None) -> Forecast:
    n = _grid(curve)
    table = np.clip(tabulate(forecaster, [curve], n[None])[0].T, 0, highest_loss(curve.is_rate))
    forecast = TabulatedForecast(
        curve=curve,
        family=forecaster.name,
        forecaster=forecaster.name,
        runtime=runtime,
        warnings=(),
        first_size=float(n[0]),
        # Sorting repairs quantiles that cross.
        coefficients=np.ascontiguousarray(np.sort(spline_coefficients(table), axis=0)),
    )
    return replace(forecast, warnings=curve.warnings + guards(curve, forecast._error))


def spline_coefficients(at_knots: Floats) -> Floats:
    """A B-spline smooths its coefficients, so each row is sharpened first, but not enough to overshoot."""
    padded = np.concatenate([at_knots[..., :1], at_knots, at_knots[..., -1:]], axis=-1)
    before, after = (padded[..., :-2] + at_knots) / 2, (padded[..., 2:] + at_knots) / 2
    around = np.array([before, at_knots, after])
    sharp: Floats = at_knots - (before + after - 2 * at_knots) / 3
    return np.clip(sharp, around.min(axis=0), around.max(axis=0))


def _grid(curve: Curve) -> Floats:
    """Evenly spaced on a log scale, and including the largest size measured."""
    largest = float(curve.n.max())
    below = math.floor(_SIZES_PER_DOUBLING * math.log2(largest))
    end = max(_MIN_GRID_END, _MIN_TIMES_OWNED * curve.owned)
    above = math.ceil(_SIZES_PER_DOUBLING * math.log2(end / largest))
    return largest * np.exp2(np.arange(-below, above + 1) / _SIZES_PER_DOUBLING)
