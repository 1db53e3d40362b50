"""What the t-test filter found."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dataworth.model.arrays import Floats, Ints
from dataworth.model.curve import Curve
from dataworth.model.value import ArrayValue


@dataclass(frozen=True, kw_only=True, eq=False)
class TTestFilter(ArrayValue):
    """The arrays have an entry for each size of the unfiltered curve.

    Attributes:
        curve: The fits at the sizes that were kept.
        confidence: The confidence that a difference needed.
        sizes: Every size, rising.
        mean_error: The mean loss at each.
        p_value: Of the two-sided test against the last size kept before it. NaN for the first.
        kept: Whether the size stays. The first always does.
    """

    curve: Curve
    confidence: float
    sizes: Ints
    mean_error: Floats
    p_value: Floats
    kept: NDArray[np.bool_]
