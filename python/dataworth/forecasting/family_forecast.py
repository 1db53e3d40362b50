"""The forecast of one fitted family."""

from dataclasses import dataclass

import numpy as np

from dataworth.forecasting.fitting import FamilyFit
from dataworth.model.arrays import Floats
from dataworth.model.forecast import Forecast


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

    def _error(self, n: Floats) -> Floats:
        return np.clip(self.fit(n), 0.0, 1.0 if self.curve.is_rate else np.inf)
