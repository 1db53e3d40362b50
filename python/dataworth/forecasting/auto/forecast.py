"""The automatic forecast, and the blending of other families into it."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from dataworth.forecasting.auto.bands import BandRows, Bands, bands_of
from dataworth.forecasting.auto.prior import Prior
from dataworth.forecasting.evidence import pool
from dataworth.forecasting.families.fit import fit_family
from dataworth.forecasting.guards import guards, notices_of
from dataworth.forecasting.tabulated import spline_coefficients
from dataworth.model.checks import Floats
from dataworth.model.curve import Curve
from dataworth.model.errors import DataworthError, PluginWarning
from dataworth.model.forecast import Forecast, RuntimeCurve, Spline
from dataworth.model.losses import highest_loss
from dataworth.model.notice import Notice
from dataworth.model.protocols import CurveFamily, LinearizedFamily

# A candidate family is fitted to the smaller sizes and scored on the larger ones. Each part needs this many.
_MIN_FITTED_BINS = 4
_MIN_HELD_OUT_BINS = 2
# The prior's mean squared error must be this many times a family's, so that few families join by luck.
_MIN_ADVANTAGE = 4


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class AutoForecast(Forecast):
    """A forecast based on how real learning curves with a similar start went on."""

    bands: Bands

    @property
    def smooth(self) -> bool:
        return True

    @property
    def _spline(self) -> Spline:
        return Spline(self.bands.first_knot, self.bands.expected)

    def _error(self, n: Floats) -> Floats:
        return self.bands.expected_at(n)

    def _quantiles(self, n: Floats) -> Floats:
        return self.bands.quantiles_at(n)


def auto_forecast(
    curve: Curve,
    prior: Prior,
    *,
    name: str = "auto",
    runtime: RuntimeCurve | None = None,
    candidates: Sequence[LinearizedFamily | CurveFamily] = (),
) -> AutoForecast:
    rows = BandRows.of_one(curve, prior)
    bands = rows.bands(0)
    bands, joined = _blend_families(bands, curve, prior, candidates) if candidates else (bands, ())
    found = guards(curve, bands.expected_at) + joined if joined else notices_of(curve, rows.findings(0))
    return AutoForecast(
        curve=curve,
        family=name,
        forecaster=name,
        runtime=runtime,
        warnings=curve.warnings + found,
        bands=bands,
    )


def _blend_families(
    bands: Bands, curve: Curve, prior: Prior, families: Sequence[LinearizedFamily | CurveFamily]
) -> tuple[Bands, tuple[Notice, ...]]:
    """Moves the bands towards each family that predicts held-out sizes well, with a notice for each."""
    evidence = pool(curve)
    held_out = max(_MIN_HELD_OUT_BINS, evidence.log_n.size // 3)
    if evidence.log_n.size - held_out < _MIN_FITTED_BINS:
        return bands, ()
    early = curve.select(curve.n < 2 ** evidence.log_n[-held_out - 1 : -held_out + 1].mean())
    sizes, ceiling = np.exp2(evidence.log_n[-held_out:]), highest_loss(curve.is_rate)

    def squared_error(predicted: Floats) -> float:
        # The 1 is the variance of the noise. Without it, a lucky family could have any advantage.
        return (
            float(np.mean(((predicted - evidence.error[-held_out:]) / evidence.noise[-held_out:]) ** 2)) + 1
        )

    prior_error = squared_error(bands_of(early, prior).expected_at(sizes))
    if prior_error < _MIN_ADVANTAGE:
        return bands, ()
    members: dict[str, tuple[float, Floats]] = {}
    for family in families:
        try:
            advantage = prior_error / squared_error(np.clip(fit_family(family, early)(sizes), 0, ceiling))
            if advantage >= _MIN_ADVANTAGE:
                at_knots = fit_family(family, curve)(np.clip(bands.knot_sizes, curve.n.min() / 2, 1e15))
                members[family.name] = advantage, spline_coefficients(np.clip(at_knots, 0, ceiling))
        except DataworthError as cause:
            warnings.warn(f"{cause} It was left out of the automatic forecast.", PluginWarning, stacklevel=2)
    total = 1 + sum(advantage for advantage, _ in members.values())
    shift = sum((each - bands.expected) * advantage / total for advantage, each in members.values())
    notices = tuple(
        Notice(
            "family-joined",
            f"Family {name!r} makes up {advantage / total:.0%} of the forecast. With the largest sizes held "
            "out, it predicted them far better than the default forecast did.",
        )
        for name, (advantage, _) in members.items()
    )
    moved = replace(
        bands, expected=bands.expected + shift, quantiles=np.clip(bands.quantiles + shift, 0, ceiling)
    )
    return moved, notices
