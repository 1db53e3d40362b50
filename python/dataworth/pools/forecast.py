"""The forecast for rows that are chosen from a pool."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import overload

import numpy as np
from numpy.typing import ArrayLike

from dataworth.model.checks import Floats, as_amounts, as_count
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError
from dataworth.model.forecast import SCORES, Forecast
from dataworth.model.losses import highest_loss
from dataworth.model.plan import Batch
from dataworth.pools.evidence import PoolEvidence

# The standard deviation of what choosing will gain, as a share of the gain that is expected.
_GAIN_UNCERTAINTY = 0.3
# `auto` chooses rows only where the next ones should be worth this many random ones.
_LEAST_ADVANTAGE = 1.15


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class PoolForecast(Forecast):
    """A forecast for rows that are chosen from a pool, as `forecast_pool` returns it.

    It gives the loss on future rows at each total number of labelled rows. The loss stops falling at
    `available`, where the pool runs out.

    Attributes:
        selector: The name of the selector that picks the next rows. If you asked for "auto", this is
            "margin" or "random".
        available: The number of rows that you own plus the number left in the pool.
    """

    selector: str
    available: int
    _of_random_rows: Forecast
    _scale: float
    _sizes: Floats
    _worth: Floats
    _choose: Callable[[int], Batch] | None = field(default=None, compare=False)

    @property
    def smooth(self) -> bool:
        return self._of_random_rows.smooth

    @overload
    def equivalent_size(self, n: float) -> float: ...
    @overload
    def equivalent_size(self, n: ArrayLike) -> Floats: ...
    def equivalent_size(self, n: ArrayLike) -> float | Floats:
        """Return the number of random rows that would train an equally good model.

        Args:
            n: A total number of labelled rows, including those that you own, or an array of totals.
        """
        return np.interp(as_amounts("n", n), self._sizes, self._worth)[()]

    def all_random(self) -> PoolForecast:
        """Return the forecast as if all rows, past and future, were drawn at random."""
        ends = np.array([0.0, self.available])
        return replace(self, selector="random", _sizes=ends, _worth=ends, _choose=None)

    def rest_random(self) -> PoolForecast:
        """Return the forecast as if all further rows were drawn at random from the rest of the pool."""
        kept = (self._sizes <= self.curve.owned) | (self._sizes == self.available)
        sizes = np.union1d(self._sizes[kept], [self.curve.owned])
        return replace(
            self, selector="random", _sizes=sizes, _worth=self.equivalent_size(sizes), _choose=None
        )

    def choose(self, count: int) -> Batch:
        """Choose the next rows to label.

        Args:
            count: The number of rows. If you buy groups, it is the number of groups.

        Raises:
            InputError: If the pool has too few rows left, or the forecast comes from a campaign.
        """
        if self._choose is None:
            raise InputError("This forecast does not hold the pool. Ask its campaign for the next order.")
        return self._choose(as_count("count", count, least=0))

    def _error(self, n: Floats) -> Floats:
        return self._scaled(self._of_random_rows._error(np.interp(n, self._sizes, self._worth)))

    def _quantiles(self, n: Floats) -> Floats:
        """A bad future is one where random rows teach little, and where choosing gains little too."""
        worth, owned = np.interp(n, self._sizes, self._worth), self.curve.owned
        now = self.equivalent_size(owned)
        at_random = np.where(n > owned, np.interp(n, [owned, self.available], [now, self.available]), worth)
        gain = np.maximum(1 - _GAIN_UNCERTAINTY * SCORES, 0) * np.log(worth / at_random)[:, None]
        sizes = np.minimum(at_random[:, None] * np.exp(gain), self.available)
        table = self._of_random_rows._quantiles(sizes.ravel()).reshape(n.size, SCORES.size, SCORES.size)
        return self._scaled(np.sort(np.diagonal(table, axis1=1, axis2=2), axis=1))

    def _scaled(self, losses: Floats) -> Floats:
        return np.minimum(self._scale * losses, highest_loss(self.curve.is_rate))


def pool_forecast(
    curve: Curve, evidence: PoolEvidence, selector: str, make_forecast: Callable[[Curve], Forecast]
) -> PoolForecast:
    """Restate the curve in random rows, forecast that as usual, and read it at what chosen rows are worth."""
    sizes, worth, owned = np.array(evidence.sizes), np.array(evidence.worth), curve.owned
    of_random_rows = make_forecast(_in_random_rows(curve, evidence))
    now = float(np.interp(owned, sizes, worth))
    forecast = PoolForecast(
        curve=curve,
        family=of_random_rows.family,
        forecaster=of_random_rows.forecaster,
        runtime=(of_random_rows if of_random_rows.curve is curve else make_forecast(curve)).runtime,
        warnings=of_random_rows.warnings,
        selector=selector,
        available=int(sizes[-1]),
        _of_random_rows=of_random_rows,
        _scale=_scale(of_random_rows.error(now), evidence),
        _sizes=sizes,
        _worth=worth,
    )
    if selector == "auto":
        forecast = replace(forecast, selector="margin" if _choosing_gains(forecast) else "random")
    return forecast.rest_random() if forecast.selector == "random" else forecast


def _in_random_rows(curve: Curve, evidence: PoolEvidence) -> Curve:
    if evidence.scoring_rows is None:
        return curve
    # A fit trains on a share of each delivery, since the other rows score it.
    share = curve.n.max() / curve.owned
    n = np.round(share * np.interp(curve.n / share, evidence.sizes, evidence.worth))
    splits = 1 if curve.split is None else np.unique(curve.split).size
    rows = curve.eval_rows
    if rows is not None and splits > 1:
        rows = np.minimum(rows, -(-evidence.scoring_rows // splits))
    owned = round(np.interp(curve.owned, evidence.sizes, evidence.worth))
    return curve.replace(n=n, owned=owned, eval_rows=rows, train_error=None, fit_seconds=None)


def _scale(expected: float, evidence: PoolEvidence) -> float:
    if evidence.error is None or not expected:
        return 1.0
    return evidence.error / expected


def _choosing_gains(forecast: PoolForecast) -> bool:
    """Whether mistakes gather among the least certain rows, and chosen rows have not made the model worse."""
    owned = forecast.curve.owned
    ends = [owned, owned + min(owned, forecast.available - owned) / 4]
    chosen, at_random = (np.ptp(each.equivalent_size(ends)) for each in (forecast, forecast.rest_random()))
    has_chosen = forecast.equivalent_size(owned) > owned
    made_worse = has_chosen and any(notice.code == "rising" for notice in forecast.warnings)
    return bool(chosen > _LEAST_ADVANTAGE * at_random) and not made_worse


def batch_of(forecast: PoolForecast, count: int) -> Batch | None:
    """None for a campaign's forecast, which does not hold the pool."""
    return None if forecast._choose is None else forecast.choose(count)


def with_chooser(forecast: PoolForecast, choose: Callable[[int], Batch]) -> PoolForecast:
    return replace(forecast, _choose=choose)
