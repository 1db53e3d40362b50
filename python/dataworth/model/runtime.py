"""CPU time of one fit against its size."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from dataworth._core import power_law
from dataworth.model.arrays import Floats


@dataclass(frozen=True, kw_only=True)
class RuntimeCurve:
    """seconds(n) = scale * n ** exponent. The linear kind has exponent 1."""

    kind: Literal["linear", "power"]
    scale: float
    exponent: float = 1.0

    def __call__(self, n: ArrayLike) -> Floats:
        sizes = np.asarray(n, dtype=np.float64)
        if self.exponent == 1:
            return self.scale * sizes
        seconds = np.empty(sizes.shape)
        power_law(np.require(sizes.ravel(), requirements="A"), self.scale, self.exponent, seconds.reshape(-1))
        return seconds[()]
