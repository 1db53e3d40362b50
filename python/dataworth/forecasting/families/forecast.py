"""The forecast of one fitted family."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np

from dataworth.forecasting.auto.bands import Bands, bands_of
from dataworth.forecasting.auto.prior import shipped_prior
from dataworth.forecasting.families.fit import FamilyFit, FlooredFit
from dataworth.forecasting.guards import guards
from dataworth.model.checks import Floats
from dataworth.model.curve import Curve
from dataworth.model.forecast import PROBABILITIES, SCORES, Forecast, RuntimeCurve
from dataworth.model.losses import highest_loss
from dataworth.model.notice import Notice
from dataworth.model.wording import loss

_REFITS = 40
# A floor is identified if its 90% range is above 0, and narrower than this share of the current loss.
_WIDEST_FLOOR_RANGE = 0.5


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class FamilyForecast(Forecast):
    """A forecast whose expected loss is the fitted curve, clipped to the possible range of the loss."""

    fit: FamilyFit
    automatic: Bands = field(compare=False)

    @property
    def smooth(self) -> bool:
        return self.fit.smooth

    @property
    def parameters(self) -> dict[str, float]:
        return dict(self.fit.parameters)

    @property
    def r(self) -> float | None:
        return self.fit.r

    def _error(self, n: Floats) -> Floats:
        return _clipped_loss(self.fit, self.curve, n)

    def _quantiles(self, n: Floats) -> Floats:
        """A fit's own standard errors assume that the family is right, and cover the truth far too rarely.

        So unless the family gives quantiles, those of the automatic forecast are centred on the fit. They
        are then widened on one side, so that the interval also contains the automatic one.
        """
        if (own := self.fit.quantiles(n, PROBABILITIES)) is not None:
            return np.clip(np.sort(own), 0.0, highest_loss(self.curve.is_rate))
        automatic, fitted = self.automatic.quantiles_at(n), self._error(n)[:, None]
        offset = automatic[:, SCORES == 0] - fitted
        widening = np.where(offset * SCORES > 0, np.minimum(np.abs(SCORES) / 1.5, 1), 0)
        table: Floats = automatic - offset * (1 - widening)
        return np.clip(table, 0.0, highest_loss(self.curve.is_rate))


def family_forecast(curve: Curve, fit: FamilyFit, *, runtime: RuntimeCurve | None) -> FamilyForecast:
    fitted = partial(_clipped_loss, fit, curve)
    automatic = bands_of(curve, shipped_prior())
    warnings = curve.warnings + guards(curve, fitted) + _unlikely_family(curve, fit, automatic)
    if isinstance(fit, FlooredFit):
        warnings += _unidentified_floor(curve, fit)
    return FamilyForecast(
        curve=curve, family=fit.name, runtime=runtime, warnings=warnings, fit=fit, automatic=automatic
    )


def _unlikely_family(curve: Curve, fit: FamilyFit, automatic: Bands) -> tuple[Notice, ...]:
    """A family can fit the measured sizes well, and still predict losses that almost no real curve has."""
    sizes = float(curve.n.max()) * np.array([4.0, 16.0, 64.0])
    ranges = automatic.quantiles_at(sizes)[:, np.abs(SCORES) == 2]
    for n, value, (low, high) in zip(sizes, _clipped_loss(fit, curve, sizes), ranges, strict=True):
        if not low <= value <= high:
            texts = [loss(each, curve.metric) for each in (value, low, high)]
            message = (
                f"Family {fit.name!r} predicts {texts[0]} at a training size of {n:,.0f}. At that size, 95% "
                f"of real curves with a similar start are between {texts[1]} and {texts[2]}. Compare it with "
                "the default forecast, 'auto'."
            )
            return (Notice("unlikely-family", message, serious=True),)
    return ()


def _unidentified_floor(curve: Curve, fit: FlooredFit) -> tuple[Notice, ...]:
    """Refits the family to its own curve plus noise like the residuals, to see how far the floor moves."""
    n, level = curve.sizes.astype(np.float64), float(curve.mean_error[-1])
    if level == 0:
        return ()
    if (freedom := n.size - len(fit.parameters)) <= 0:
        reason = f"it fits {len(fit.parameters)} parameters to only {n.size} sizes"
    else:
        scatter = np.linalg.norm(curve.mean_error - fit(n)) / np.sqrt(freedom)
        # The t distribution allows for the scatter itself being an estimate.
        noise = scatter * np.random.default_rng(0).standard_t(freedom, (_REFITS, n.size))
        floors = fit.family.floors(n, np.maximum(fit(n) + noise, 0), fit.parameters)
        low, high = np.quantile(np.clip(np.nan_to_num(floors), 0, level), [0.05, 0.95])
        if low < 0.01 * level:
            reason = "they are also consistent with a curve that falls to 0"
        elif high - low > _WIDEST_FLOOR_RANGE * level:
            reason = f"any value from {loss(low, curve.metric)} to {loss(high, curve.metric)} would fit"
        else:
            return ()
    message = (
        f"The measurements do not determine the floor at which family {fit.name!r} levels off: {reason}. "
        "Do not rely on the fitted floor. Measure more sizes, or use the default forecast, 'auto'."
    )
    return (Notice("unidentified-floor", message),)


def _clipped_loss(fit: FamilyFit, curve: Curve, n: Floats) -> Floats:
    return np.clip(fit(n), 0.0, highest_loss(curve.is_rate))
