"""The expected loss and its quantiles, as splines with a knot at each doubling of n. The core makes them."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dataworth._core import quantile_rows, splines_at
from dataworth.forecasting.auto.outputs import KNOTS
from dataworth.forecasting.auto.prior import Prior
from dataworth.forecasting.evidence import Measurements
from dataworth.forecasting.guards import Findings
from dataworth.model.checks import Floats
from dataworth.model.curve import Curve
from dataworth.model.forecast import SCORES
from dataworth.model.value import ArrayValue

# The knots from a curve's largest size on. Before it, there is one for each doubling measured, plus two.
_KNOTS_AHEAD = 50


@dataclass(frozen=True, kw_only=True, eq=False)
class Bands(ArrayValue):
    """Spline coefficients, from the knot at log2 n = `first_knot` on. `quantiles` has a row per score."""

    first_knot: float
    expected: Floats
    quantiles: Floats

    @property
    def knot_sizes(self) -> Floats:
        sizes: Floats = np.exp2(self.first_knot + np.arange(self.expected.size))
        return sizes

    def expected_at(self, n: Floats) -> Floats:
        return np.maximum(splines_at(self.first_knot, self.expected[None], np.ascontiguousarray(n)), 0.0)

    def quantiles_at(self, n: Floats) -> Floats:
        return splines_at(self.first_knot, self.quantiles, np.ascontiguousarray(n)).reshape(-1, SCORES.size)


class Facts(NamedTuple):
    """The scalars of one forecast, or a column of each. The order is that of `Facts` in the core."""

    first_knot: Any
    knots_behind: Any
    findings: Any
    misfit: Any
    last_error: Any
    origin: Any
    reference: Any
    one_error: Any
    ceiling: Any


class BandRows(NamedTuple):
    """The bands of many curves in a compact form, a row each. A curve that was left out has NaN.

    Attributes:
        facts: A `Facts` in each row.
        heights: The quantiles at the network's knots, on a log scale. The core extends them on demand.
        expected: The coefficients of the expected loss. Spare columns repeat the last.
    """

    facts: Floats
    heights: NDArray[np.float32]
    expected: Floats

    @classmethod
    def of(cls, curves: Measurements, prior: Prior, largest: float, n_jobs: int | None) -> "BandRows":
        """No curve has a size above `largest`."""
        count, width = len(curves.wholes), math.ceil(math.log2(largest)) + 3 + _KNOTS_AHEAD
        heights = np.empty((count, KNOTS * SCORES.size), np.float32)
        rows = cls(np.empty((count, len(Facts._fields))), heights, np.empty((count, width)))
        prior.network.forecast(*curves, rows, n_jobs)
        return rows

    @classmethod
    def of_one(cls, curve: Curve, prior: Prior) -> "BandRows":
        return cls.of(Measurements.of_one(curve), prior, curve.owned, 1)

    @property
    def columns(self) -> Facts:
        return Facts._make(self.facts.T)

    def bands(self, position: int) -> Bands:
        facts = Facts._make(self.facts[position].tolist())
        quantiles = quantile_rows(self, position).reshape(SCORES.size, -1)
        expected = self.expected[position, : quantiles.shape[1]].copy()
        return Bands(first_knot=facts.first_knot, expected=expected, quantiles=quantiles)

    def findings(self, position: int) -> Findings:
        facts = Facts._make(self.facts[position].tolist())
        return Findings(int(facts.findings), facts.misfit)


def bands_of(curve: Curve, prior: Prior) -> Bands:
    return BandRows.of_one(curve, prior).bands(0)
