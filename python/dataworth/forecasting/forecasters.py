"""The built-in forecasters, which build their forecasts directly and may take candidate families."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from os import PathLike, fspath

import numpy as np

from dataworth.forecasting.auto.forecast import auto_forecast
from dataworth.forecasting.auto.many import AutoForecasts
from dataworth.forecasting.auto.prior import Prior, shipped_prior
from dataworth.forecasting.families.builtin import LASTS_FAMILIES
from dataworth.forecasting.families.fit import pearson_choice
from dataworth.forecasting.families.forecast import family_forecast
from dataworth.forecasting.many import Forecasts
from dataworth.forecasting.runtime import RuntimeKind
from dataworth.model.checks import Floats, user_path
from dataworth.model.curve import Curve
from dataworth.model.curves import Curves
from dataworth.model.errors import InputError
from dataworth.model.forecast import Forecast, RuntimeCurve
from dataworth.model.protocols import NOT_AN_OPTION, CurveFamily, LinearizedFamily

Candidates = Sequence[LinearizedFamily | CurveFamily] | None


@dataclass(frozen=True)
class BuiltinForecaster(ABC):
    """A `Forecaster` whose forecasts need no interpolation between its quantiles."""

    name: str = field(metadata=NOT_AN_OPTION)

    @abstractmethod
    def _forecast(self, curve: Curve, runtime: RuntimeCurve | None, candidates: Candidates) -> Forecast: ...

    def quantiles(self, curves: Sequence[Curve], n: Floats, q: Floats) -> Floats:
        """Return quantiles of the true loss, with the shape (curves, sizes, probabilities).

        Args:
            curves: The measured curves.
            n: The training sizes, with one row for each curve.
            q: The probabilities, between 0 and 1.
        """
        table = np.empty((*np.shape(n), len(q)))
        for rows, curve, sizes in zip(table, curves, n, strict=True):
            forecast = self._forecast(curve, None, None)
            rows[:] = np.transpose([forecast.quantile(sizes, each) for each in q])
        return table


@dataclass(frozen=True)
class PriorForecaster(BuiltinForecaster):
    """Forecasts from how other curves with a similar start went on. By default it has the shipped prior."""

    prior: Prior | None = field(default=None, repr=False, metadata=NOT_AN_OPTION)

    def _forecast(self, curve: Curve, runtime: RuntimeCurve | None, candidates: Candidates) -> Forecast:
        prior = self.prior or shipped_prior()
        return auto_forecast(curve, prior, name=self.name, runtime=runtime, candidates=candidates or ())

    def _forecast_many(self, curves: Curves, runtime: RuntimeKind, n_jobs: int | None) -> Forecasts:
        return AutoForecasts(curves, self.prior or shipped_prior(), self.name, runtime, n_jobs)


@dataclass(frozen=True)
class PearsonForecaster(BuiltinForecaster):
    """Last's method: fits the straight-line family with the lowest r."""

    def _forecast(self, curve: Curve, runtime: RuntimeCurve | None, candidates: Candidates) -> Forecast:
        fit = pearson_choice(pearson_candidates(candidates), curve)
        return replace(family_forecast(curve, fit, runtime=runtime), forecaster=self.name)


def pearson_candidates(candidates: Candidates) -> Sequence[LinearizedFamily]:
    if candidates is None:
        return LASTS_FAMILIES
    lines = [each for each in candidates if isinstance(each, LinearizedFamily)]
    if not lines or len(lines) < len(candidates):
        raise InputError(
            "The forecaster 'pearson' can only compare linearised families. Give one or more candidate "
            "families, all of them linearised, such as 'log' or 'power'."
        )
    return lines


def load_forecaster(path: str | PathLike[str]) -> PriorForecaster:
    """The forecaster of a saved prior. Its name is the path."""
    try:
        return PriorForecaster(fspath(path), Prior.load(user_path(path)))
    except InputError:
        raise
    except (OSError, ValueError, TypeError) as cause:
        reason = getattr(cause, "strerror", None) or "it is not a valid path"
        raise InputError(
            f"The forecaster {fspath(path)!r} cannot be opened: {reason}. "
            "Give a forecaster's name, or the path of a saved prior."
        ) from None


BUILTIN_FORECASTERS = (PriorForecaster("auto"), PearsonForecaster("pearson"))
