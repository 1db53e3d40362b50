"""The forecast for the rows that are owned plus those that one supplier would label."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from dataworth.model.checks import Floats
from dataworth.model.curve import Curve
from dataworth.model.forecast import SCORES, Forecast
from dataworth.model.losses import highest_loss
from dataworth.model.notice import Notice
from dataworth.model.wording import counted
from dataworth.suppliers.pilot import Pilot, Trial
from dataworth.suppliers.quality import TRUSTED, Harm, Quality, harm_of, quality_of


class _Rows(NamedTuple):
    size: int
    quality: Quality


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SupplierForecast(Forecast):
    """The loss on trusted labels at each total of rows, where those beyond `curve.owned` are bought.

    All suppliers share one forecast, `_shared`, of the labels that were measured furthest. Separate ones
    would differ mostly by the noise in their slopes. Each supplier evaluates it at the equivalent number
    of rows, and adds its own bias.
    """

    _shared: Forecast
    _of_shared: Floats
    _owned: Floats
    _bought: Floats
    _harm: Harm

    @property
    def smooth(self) -> bool:
        return self._shared.smooth

    def _error(self, n: Floats) -> Floats:
        mean: Floats = self._draws(n).mean(axis=1)
        return mean

    def _quantiles(self, n: Floats) -> Floats:
        """The shared forecast's quantiles, widened by the uncertainty in the labels' quality."""
        sizes, bias = self._in_shared_rows(n)
        size, draws = np.exp(np.log(sizes).mean(axis=1)), self._draws(n)
        table = np.column_stack([self._shared._error(size), self._shared._quantiles(size)])
        table = self._harm(table, bias.mean(axis=1, keepdims=True))
        middle = table[:, 1 + SCORES.size // 2, None]
        widened = np.sign(SCORES) * np.hypot(table[:, 1:] - middle, SCORES * draws.std(axis=1, keepdims=True))
        shifted = middle + draws.mean(axis=1, keepdims=True) - table[:, :1]
        quantiles: Floats = np.clip(shifted + widened, 0, highest_loss(self.curve.is_rate))
        return quantiles

    def _draws(self, n: Floats) -> Floats:
        """The expected loss under each draw of the labels' quality, with a row for each size."""
        sizes, bias = self._in_shared_rows(n)
        losses = self._harm(self._shared._error(sizes.ravel()).reshape(sizes.shape), bias)
        return np.minimum(losses, highest_loss(self.curve.is_rate))

    def _in_shared_rows(self, n: Floats) -> tuple[Floats, Floats]:
        """The size and the added bias at which to read the shared forecast."""
        owned, total = self.curve.owned, n[:, None]
        share = np.minimum(owned / total, 1)
        worth, bias = (
            share * own + (1 - share) * new for own, new in zip(self._owned, self._bought, strict=True)
        )
        return np.maximum(total * worth / self._of_shared[0], 1), bias - self._of_shared[1]


def supplier_forecasts(pilot: Pilot, make_forecast: Callable[[Curve], Forecast]) -> list[Forecast]:
    """A forecast for each of the pilot's trials. All begin with the same rows, and the same loss."""
    trusted, harm = make_forecast(pilot.curve), harm_of(pilot)
    pairs = [(trial, quality_of(trial, trusted, harm)) for trial in pilot.trials]
    longest, of_longest = max(
        [(pilot.curve, TRUSTED), *((trial.curve, quality) for trial, quality in pairs)],
        key=lambda pair: pair[0].sizes[-1] * pair[1].worth.mean(),
    )
    shared = trusted if longest is pilot.curve else make_forecast(longest)
    if shared is not trusted:
        # Taking the bias out of the shared forecast must not leave less loss than the trusted rows showed.
        owned = pilot.curve.owned
        most = harm.bias_between(trusted.error(owned), shared.error(owned / of_longest.worth))
        of_longest = of_longest._replace(bias=np.minimum(of_longest.bias, most))
        pairs = [(trial, of_longest if trial.curve is longest else quality) for trial, quality in pairs]

    def forecast_of(held: Sequence[_Rows], curve: Curve, bought: Quality) -> SupplierForecast:
        counts = [rows.size for rows in held]
        # A plan measures its extrapolation from this curve, which must not exceed the number owned.
        fitting = [each for each in (curve, longest, pilot.curve) if each.sizes[-1] <= sum(counts)]
        return SupplierForecast(
            curve=max(fitting, key=lambda each: each.sizes[-1]).replace(owned=sum(counts)),
            family=shared.family,
            forecaster=shared.forecaster,
            runtime=shared.runtime,
            warnings=_each_kind_once(pilot.curve.warnings, shared.warnings, curve.warnings),
            _shared=shared,
            _of_shared=np.array(of_longest),
            _owned=np.average([rows.quality for rows in held], axis=0, weights=counts),
            _bought=np.array(bought),
            _harm=harm,
        )

    def loss_of(held: Sequence[_Rows]) -> float:
        return forecast_of(held, pilot.curve, TRUSTED).error(sum(rows.size for rows in held))

    # Harmful rows can be left out at no cost, so that gain must not be credited to a purchase.
    held = [_Rows(pilot.curve.owned, TRUSTED)]
    left_out = []
    for trial, quality in sorted(pairs, key=lambda pair: pair[1].bias.mean()):
        if trial.untrusted_rows:
            more = [*held, _Rows(trial.untrusted_rows, quality)]
            if loss_of(more) <= loss_of(held):
                held = more
            else:
                left_out.append(_left_out(trial))
    is_plain = shared is trusted and len(held) == 1
    forecasts = [
        trusted if trial.is_trusted and is_plain else forecast_of(held, trial.curve, quality)
        for trial, quality in pairs
    ]
    return [replace(each, warnings=(*each.warnings, *left_out)) if left_out else each for each in forecasts]


def _each_kind_once(*sources: Sequence[Notice]) -> tuple[Notice, ...]:
    """Curves of the same rows repeat a finding with other figures. The first source that has it is kept."""
    kept: list[Notice] = []
    for notices in sources:
        codes = {each.code for each in kept}
        kept += [each for each in notices if each.code not in codes]
    return tuple(kept)


def _left_out(trial: Trial) -> Notice:
    return Notice(
        "harmful-labels",
        f"You own {counted(trial.untrusted_rows, trial.curve.unit)} labelled only by {trial.supplier}, "
        "and they seem to make the model worse. The plans assume that you train without them.",
    )


def joint_futures(forecast: Forecast, size: int) -> Floats:
    """Equally likely losses at one size: a row for each shape of the curve, and a column for each quality.

    The forecasts of one pilot have the same shapes, so the difference between two is far less uncertain.
    """
    if not isinstance(forecast, SupplierForecast):
        return forecast.futures([size])
    sizes, bias = forecast._in_shared_rows(np.array([float(size)]))
    return forecast._harm(forecast._shared.futures(sizes), bias)
