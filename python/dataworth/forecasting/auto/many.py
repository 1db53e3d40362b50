"""The automatic forecasts of many curves. The core makes and evaluates them, with no loop in Python."""

from functools import cached_property

import numpy as np

from dataworth._core import forecasts_at
from dataworth.forecasting.auto.bands import BandRows
from dataworth.forecasting.auto.forecast import AutoForecast
from dataworth.forecasting.auto.prior import Prior
from dataworth.forecasting.evidence import FitColumns, Measurements, annotated
from dataworth.forecasting.guards import CODES, WEIGHED_BY_PLANS, few_of_a_class, notices_of
from dataworth.forecasting.many import Forecasts
from dataworth.forecasting.runtime import RuntimeKind, fit_runtime, fit_runtimes
from dataworth.model.checks import Bools, Floats, Ints
from dataworth.model.curves import Curves
from dataworth.model.forecast import SCORES, Forecast


class AutoForecasts(Forecasts):
    """A `Forecast` is built only when it is accessed."""

    def __init__(
        self, curves: Curves, prior: Prior, name: str, runtime: RuntimeKind, n_jobs: int | None
    ) -> None:
        super().__init__(curves, ())
        self._name, self._runtime_kind, self._n_jobs = name, runtime, n_jobs
        largest = curves._largest.max(where=curves.usable, initial=1)
        self._bands = BandRows.of(Measurements.of_many(curves), prior, largest, n_jobs)

    @cached_property
    def _valid_curves(self) -> Bools:
        return self.curves.usable

    def _forecast_at(self, position: int) -> Forecast:
        curve = self.curves.at(position)
        return AutoForecast(
            curve=curve,
            family=self._name,
            forecaster=self._name,
            runtime=fit_runtime(curve, self._runtime_kind),
            warnings=curve.warnings + notices_of(curve, self._bands.findings(position)),
            bands=self._bands.bands(position),
        )

    @cached_property
    def _warning_masks(self) -> dict[tuple[str, bool], Bools]:
        found = self._masks_of(
            (place, filter(None, (*curve.warnings, few_of_a_class(curve))))
            for place, curve in annotated(self.curves).items()
        )
        bits = np.nan_to_num(self._bands.columns.findings).astype(np.uint8)
        for bit, code in enumerate(CODES):
            kind = code, code not in WEIGHED_BY_PLANS
            found[kind] = (bits >> bit & 1 == 1) | found.get(kind, False)
        return found

    @cached_property
    def _runtimes(self) -> Floats:
        fits = self.curves._fits
        if fits.fit_seconds is None:
            return np.full((len(self), 2), np.nan)
        times = FitColumns(self.curves._offsets, fits.n, fits.fit_seconds)
        return fit_runtimes(times, self._runtime_kind, self._n_jobs)[0]

    @cached_property
    def _splines(self) -> tuple[Floats, Floats]:
        return self._bands.columns.first_knot, self._bands.expected

    def _errors(self, positions: Ints, sizes: Floats) -> Floats:
        forecasts_at(self._bands, positions, sizes, errors := np.empty(sizes.size), self._n_jobs)
        return errors

    def _quantiles(self, positions: Ints, sizes: Floats) -> Floats:
        forecasts_at(
            self._bands, positions, sizes, table := np.empty((sizes.size, SCORES.size)), self._n_jobs
        )
        return table
