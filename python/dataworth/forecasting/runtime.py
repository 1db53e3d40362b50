"""Fits CPU time against training size, with one of Last's two run-time curves."""

from typing import Literal, get_args

import numpy as np

from dataworth._core import fit_runtimes as fit_in_core
from dataworth.forecasting.evidence import FitColumns
from dataworth.model.checks import Bools, Floats
from dataworth.model.curve import Curve
from dataworth.model.errors import unknown_name
from dataworth.model.forecast import RuntimeCurve

RuntimeKind = Literal["auto", "linear", "power"]
RUNTIME_KINDS: tuple[RuntimeKind, ...] = get_args(RuntimeKind)

# "auto" chooses a power law if the largest fits grow faster than linearly with this confidence.
_CONFIDENCE = 0.9


def check_runtime_kind(kind: RuntimeKind) -> None:
    if kind not in RUNTIME_KINDS:
        raise unknown_name("run-time curve", str(kind), RUNTIME_KINDS)


def fit_runtime(curve: Curve, kind: RuntimeKind) -> RuntimeCurve | None:
    """Fits d n, or c n^d on a log scale, by least squares. Returns None if the curve has no fit times."""
    check_runtime_kind(kind)
    if curve.fit_seconds is None:
        return None
    times = FitColumns(np.array([0, len(curve)]), curve.n.astype(float), curve.fit_seconds)
    table, is_power = fit_runtimes(times, kind, 1)
    scale, exponent = table[0].tolist()
    return RuntimeCurve(kind="power" if is_power[0] else "linear", scale=scale, exponent=exponent)


def fit_runtimes(times: FitColumns, kind: RuntimeKind, n_jobs: int | None) -> tuple[Floats, Bools]:
    """Each curve's scale and exponent, and whether it has a power law. `times.error` holds seconds."""
    fit_in_core(times, kind == "auto", found := np.empty((times.offsets.size - 1, 5)), n_jobs)
    linear_scale, power_scale, exponent, student_t, freedom = found.T
    is_power = np.isfinite(exponent) & (kind != "linear")
    if kind == "auto" and is_power.any():
        from scipy.special import stdtrit

        distinct, place = np.unique(freedom[is_power], return_inverse=True)
        is_power[is_power] = student_t[is_power] > stdtrit(distinct, _CONFIDENCE)[place]
    scale = np.where(is_power, power_scale, linear_scale)
    return np.column_stack([scale, np.where(is_power, exponent, 1)]), is_power
