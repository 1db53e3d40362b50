"""Analyses of the measurements themselves."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from dataworth.analyses.analysis import Analysis, CurvesLike, Part, analysed, fit_seconds_of, rows_of
from dataworth.forecasting.runtime import RuntimeKind, fit_runtime
from dataworth.model.checks import Floats, as_counts
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError
from dataworth.model.wording import counted
from dataworth.schedules.t_test import t_test_filter


def learning_curves(curves: CurvesLike) -> Analysis:
    """Compute the mean loss at each size, and its standard deviation over the runs.

    Args:
        curves: A `Curve`, a list of curves, or a dict of named curves.
    """

    def parts(curve: Curve) -> Iterator[Part]:
        sizes, means = curve.sizes, curve.mean_error
        _, place, runs = np.unique(curve.n, return_inverse=True, return_counts=True)
        squares = np.bincount(place, (curve.error - means[place]) ** 2)
        deviation = np.sqrt(squares / np.where(runs > 1, runs - 1, np.nan))
        rows = rows_of(n=sizes, runs=runs, error=means, standard_deviation=deviation)
        yield rows, {"sizes": len(rows), "n": rows[-1]["n"], "error": rows[-1]["error"], **_rises(means)}

    return analysed("learning-curves", curves, parts)


def effect_of_runs(curves: CurvesLike, *, runs: ArrayLike | None = None) -> Analysis:
    """Average the curve over more and more runs, and count how often it still rises.

    Args:
        curves: A `Curve`, a list of curves, or a dict of named curves.
        runs: The numbers of runs to average. The first fits at each size are used. The default is one run, a
            fifth of the runs, and all of them.
    """
    asked = None if runs is None else np.unique(as_counts("runs", runs))

    def parts(curve: Curve) -> Iterator[Part]:
        _, place, fits = np.unique(curve.n, return_inverse=True, return_counts=True)
        most = fits.max()
        if asked is not None and not (asked.size and asked[-1] <= most):
            raise InputError(f"The curve has {counted(most, 'runs')}. Give runs from 1 to {most:,}.")
        run = np.argsort(np.argsort(curve.n, kind="stable")) - (np.cumsum(fits) - fits)[place]
        for count in (np.unique([1, max(most // 5, 1), most]) if asked is None else asked).tolist():
            means = curve.select(run < count).mean_error
            yield rows_of(runs=count, n=curve.sizes, error=means), {"runs": count, **_rises(means)}

    return analysed("effect-of-runs", curves, parts)


def t_test(curves: CurvesLike, *, confidence: float = 0.9) -> Analysis:
    """Show which sizes of the curve `t_test_filter` keeps, with their p-values.

    Args:
        curves: A `Curve`, a list of curves, or a dict of named curves. Each size needs at least two fits.
        confidence: The confidence level of the test.
    """

    def parts(curve: Curve) -> Iterator[Part]:
        test = t_test_filter(curve, confidence=confidence)
        summary = {
            "sizes": test.sizes.size,
            "kept": int(test.kept.sum()),
            **_rises(test.mean_error),
            "rises_kept": _rises(test.mean_error[test.kept])["rises"],
        }
        yield rows_of(n=test.sizes, error=test.mean_error, p_value=test.p_value, kept=test.kept), summary

    return analysed("t-test", curves, parts)


def cpu_time(curves: CurvesLike, *, runtime: RuntimeKind = "power") -> Analysis:
    """Compute the mean CPU time of a fit at each size, and fit `scale * n ** exponent` to it.

    Args:
        curves: A `Curve`, a list of curves, or a dict of named curves. They must have fit times.
        runtime: "power" fits the exponent, "linear" fixes it at 1, and "auto" chooses as `forecast` does.
    """

    def parts(curve: Curve) -> Iterator[Part]:
        seconds, fitted = fit_seconds_of(curve), fit_runtime(curve, runtime)
        assert fitted is not None
        summary = {"runtime": fitted.kind, "scale": fitted.scale, "exponent": fitted.exponent}
        yield rows_of(n=curve.sizes, seconds=seconds, fitted_seconds=fitted(curve.sizes)), summary

    return analysed("cpu-time", curves, parts)


def _rises(means: Floats) -> dict[str, int]:
    # Equal means of rates can differ in their last bits.
    return {"rises": int(np.count_nonzero(means[1:] > means[:-1] * (1 + 1e-12)))}
