"""The automatic forecast."""

from collections.abc import Sequence
from dataclasses import dataclass

from dataworth.forecasting.auto.bands import Bands, bands_of
from dataworth.forecasting.auto.joining import joined
from dataworth.forecasting.auto.prior import Prior
from dataworth.forecasting.evidence import pool
from dataworth.forecasting.guards import guards
from dataworth.model.arrays import Floats
from dataworth.model.curve import Curve
from dataworth.model.family import CurveFamily, LinearizedFamily
from dataworth.model.forecast import Forecast
from dataworth.model.runtime import RuntimeCurve


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class AutoForecast(Forecast):
    """Expects of a curve what became of real curves that began like it."""

    bands: Bands

    @property
    def smooth(self) -> bool:
        return True

    def _error(self, n: Floats) -> Floats:
        return self.bands.expected_at(n)

    def _quantiles(self, n: Floats) -> Floats:
        return self.bands.quantiles_at(n)


def auto_forecast(
    curve: Curve,
    prior: Prior,
    *,
    runtime: RuntimeCurve | None = None,
    candidates: Sequence[LinearizedFamily | CurveFamily] = (),
) -> AutoForecast:
    evidence = pool(curve)
    bands, members = joined(bands_of(evidence, prior), curve, evidence, prior, candidates)
    warnings = curve.warnings + guards(curve, evidence, bands.expected_at) + members
    return AutoForecast(curve=curve, family="auto", runtime=runtime, warnings=warnings, bands=bands)
