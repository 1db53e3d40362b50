"""The forecast of one fitted family."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from dataworth.forecasting.auto.bands import Bands, bands_of
from dataworth.forecasting.auto.prior import shipped_prior
from dataworth.forecasting.evidence import pool
from dataworth.forecasting.family_fit import FamilyFit
from dataworth.forecasting.guards import guards
from dataworth.model.arrays import Floats
from dataworth.model.curve import Curve
from dataworth.model.forecast import SCORES, Forecast
from dataworth.model.runtime import RuntimeCurve


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class FamilyForecast(Forecast):
    """Expects the fitted curve itself, held within what the loss can be."""

    fit: FamilyFit

    @property
    def smooth(self) -> bool:
        return self.fit.smooth

    @property
    def parameters(self) -> dict[str, float]:
        return dict(self.fit.parameters)

    @property
    def r(self) -> float | None:
        return self.fit.r

    @cached_property
    def _bands(self) -> Bands:
        return bands_of(pool(self.curve), shipped_prior())

    def _error(self, n: Floats) -> Floats:
        return _held(self.fit, self.curve, n)

    def _quantiles(self, n: Floats) -> Floats:
        """A fit's own standard errors assume that the family is right, and hold the truth far too seldom.

        So the automatic forecast's spread goes around the fit, and stretches to take in that forecast too.
        """
        automatic, fitted = self._bands.quantiles_at(n), self._error(n)[:, None]
        apart = automatic[:, SCORES == 0] - fitted
        towards = np.where(apart * SCORES > 0, np.minimum(np.abs(SCORES) / 1.5, 1), 0)
        table: Floats = automatic - apart * (1 - towards)
        return np.clip(table, 0.0, 1.0 if self.curve.is_rate else np.inf)


def family_forecast(curve: Curve, fit: FamilyFit, *, runtime: RuntimeCurve | None) -> FamilyForecast:
    warnings = curve.warnings + guards(curve, pool(curve), partial(_held, fit, curve))
    return FamilyForecast(curve=curve, family=fit.name, runtime=runtime, warnings=warnings, fit=fit)


def _held(fit: FamilyFit, curve: Curve, n: Floats) -> Floats:
    return np.clip(fit(n), 0.0, 1.0 if curve.is_rate else np.inf)
