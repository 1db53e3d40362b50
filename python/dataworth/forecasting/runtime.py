"""Fits CPU time against training size, with one of Last's two run-time curves."""

from typing import Literal

import numpy as np

from dataworth.model.curve import Curve
from dataworth.model.errors import unknown_name
from dataworth.model.forecast import RuntimeCurve

RuntimeKind = Literal["linear", "power"]


def fit_runtime(curve: Curve, kind: RuntimeKind) -> RuntimeCurve | None:
    """Least squares: d n through the origin, or c n^d on logarithms. None without fit times."""
    if kind not in ("linear", "power"):
        raise unknown_name("run-time curve", str(kind), ["linear", "power"])
    seconds = curve.mean_fit_seconds
    if seconds is None:
        return None
    n = curve.sizes.astype(np.float64)
    timed = seconds > 0
    # A clock too coarse to see the fits leaves no slope to measure.
    if kind == "linear" or timed.sum() < 2:
        return RuntimeCurve(kind="linear", scale=float(n @ seconds / (n @ n)))
    x, y = np.log(n[timed]), np.log(seconds[timed])
    centred = x - x.mean()
    exponent = max(float(centred @ y / (centred @ centred)), 0.0)
    return RuntimeCurve(kind="power", scale=float(np.exp(y.mean() - exponent * x.mean())), exponent=exponent)
