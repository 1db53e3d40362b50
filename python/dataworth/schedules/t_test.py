"""Weiss and Tian's filter, which drops the points of a curve that may be noise."""

import math
from dataclasses import dataclass

import numpy as np

from dataworth.model.checks import Bools, Floats, Ints, as_probability, read_only
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError
from dataworth.model.value import ArrayValue


@dataclass(frozen=True, kw_only=True, eq=False)
class TTestFilter(ArrayValue):
    """The result of `t_test_filter`.

    Each array has an entry for each size of the original curve.

    Attributes:
        curve: The filtered curve, which has only the sizes that were kept.
        confidence: The confidence level of the test.
        sizes: All sizes, in increasing order.
        mean_error: The mean loss at each size.
        p_value: The p-value of the two-sided test against the previous kept size. It is NaN for the first
            size.
        kept: Whether each size was kept. The first size always is.
    """

    curve: Curve
    confidence: float
    sizes: Ints
    mean_error: Floats
    p_value: Floats
    kept: Bools


# Means that differ by less than this share differ by rounding alone.
_ROUNDING = 1e-12


def t_test_filter(curve: Curve, *, confidence: float = 0.9) -> TTestFilter:
    """Drop the sizes of a curve whose loss does not differ significantly from the previous kept size.

    This is Weiss and Tian's filter. It uses Student's two-sided t-test.

    Args:
        curve: A curve with at least two fits at every size.
        confidence: The confidence level of the test.

    Returns:
        A `TTestFilter`, with the filtered curve and the p-values.
    """
    from scipy.special import stdtr

    confidence = as_probability("confidence", confidence)
    if not isinstance(curve, Curve):
        raise InputError(f"Expected a Curve, but got {type(curve).__name__}. Make one with measure.")
    sizes, place, runs = np.unique(curve.n, return_inverse=True, return_counts=True)
    if runs.min() < 2:
        raise InputError(
            "The t-test needs two fits or more at every size, but the curve has one at "
            f"{sizes[runs.argmin()]:,}. Measure with repeats, or leave out the test."
        )
    means = curve.mean_error
    squares = np.bincount(place, (curve.error - means[place]) ** 2)
    p_value, kept, last = np.full(sizes.size, np.nan), np.ones(sizes.size, dtype=bool), 0
    for this in range(1, sizes.size):
        freedom = runs[last] + runs[this] - 2
        spread = math.sqrt((squares[last] + squares[this]) / freedom * (1 / runs[last] + 1 / runs[this]))
        gap = abs(means[this] - means[last])
        t = 0.0 if gap <= _ROUNDING * means[last] else gap / spread if spread else math.inf
        p_value[this] = 2 * stdtr(freedom, -t)
        kept[this] = p_value[this] < 1 - confidence
        last = this if kept[this] else last
    return TTestFilter(
        curve=curve.select(kept[place]),
        confidence=confidence,
        sizes=read_only(sizes),
        mean_error=read_only(means),
        p_value=read_only(p_value),
        kept=read_only(kept),
    )
