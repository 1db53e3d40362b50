"""Fits CPU time against training size, with one of Last's two run-time curves."""

from typing import Literal, get_args

import numpy as np

from dataworth.model.checks import Floats
from dataworth.model.curve import Curve
from dataworth.model.errors import unknown_name
from dataworth.model.forecast import RuntimeCurve

RuntimeKind = Literal["auto", "linear", "power"]
RUNTIME_KINDS: tuple[RuntimeKind, ...] = get_args(RuntimeKind)

# Fixed overheads hide growth at small sizes, so "auto" looks only at this range below the largest size.
_RECENT_SPAN = 4
_LEAST_RECENT_SIZES = 3
# "auto" chooses a power law if its exponent is above this with the given confidence.
_NEARLY_LINEAR = 1.1
_CONFIDENCE = 0.9
# A few noisy times can fall on a line by chance, so each is assumed to be uncertain by at least this share.
_LEAST_NOISE = 0.08


def fit_runtime(curve: Curve, kind: RuntimeKind) -> RuntimeCurve | None:
    """Least squares: d n through the origin, or c n^d on logarithms. None without fit times."""
    if kind not in RUNTIME_KINDS:
        raise unknown_name("run-time curve", str(kind), RUNTIME_KINDS)
    seconds = curve.mean_fit_seconds
    if seconds is None:
        return None
    n = curve.sizes.astype(np.float64)
    timed = seconds > 0
    if kind == "auto" and (faster := _faster_than_linear(n, seconds)):
        return faster
    # A clock too coarse to see the fits leaves no slope to measure.
    if kind == "power" and timed.sum() >= 2:
        return _power_law(n[timed], seconds[timed])
    return RuntimeCurve(kind="linear", scale=float(n @ seconds / (n @ n)))


def _power_law(n: Floats, seconds: Floats) -> RuntimeCurve:
    x, y = np.log(n), np.log(seconds)
    centred = x - x.mean()
    exponent = max(float(centred @ y / (centred @ centred)), 0.0)
    return RuntimeCurve(kind="power", scale=float(np.exp(y.mean() - exponent * x.mean())), exponent=exponent)


def _faster_than_linear(n: Floats, seconds: Floats) -> RuntimeCurve | None:
    """The power law of the largest sizes, if their times clearly grow faster than n."""
    recent = max(int(np.count_nonzero(n >= n[-1] / _RECENT_SPAN)), _LEAST_RECENT_SIZES)
    n, seconds = n[-recent:], seconds[-recent:]
    if n.size < recent or seconds.min() == 0:
        return None
    fitted, x = _power_law(n, seconds), np.log(n)
    # The most that each log time could be in error, if the exponent is still to be above the limit.
    room = (fitted.exponent - _NEARLY_LINEAR) * np.linalg.norm(x - x.mean())
    if room <= 2 * _LEAST_NOISE:
        return None
    from scipy.special import stdtrit

    residuals = np.log(seconds) - fitted.exponent * x
    return fitted if room > stdtrit(recent - 2, _CONFIDENCE) * residuals.std(ddof=2) else None
