"""Fits families to one curve."""

from collections.abc import Sequence

import numpy as np

from dataworth.forecasting.family_calls import call_family, refuse_where, transform
from dataworth.forecasting.family_fit import FamilyFit, LineFit, OpaqueFit
from dataworth.forecasting.known_line import KnownLine
from dataworth.forecasting.lines import heights, regress
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError, PluginError
from dataworth.model.family import CurveFamily, LinearizedFamily

__all__ = ["FamilyFit", "fit_family", "pearson_choice"]


def fit_family(family: LinearizedFamily | CurveFamily, curve: Curve) -> FamilyFit:
    """A linearised family is fitted to the mean loss at each size; any other fits itself."""
    if isinstance(family, LinearizedFamily):
        return fit_lines([family], curve)[0]
    function = call_family(family.name, "fit", family.fit, curve)
    if isinstance(function, FamilyFit) and function.name == family.name:
        return function
    if not callable(function):
        raise PluginError(
            f"The fit of family {family.name!r} gave {function!r:.60}. It must give a function of n."
        )
    fit = OpaqueFit(name=family.name, function=function)
    fit(curve.sizes)  # A broken function is named now, and not in the middle of a search.
    return fit


def pearson_choice(families: Sequence[LinearizedFamily], curve: Curve) -> FamilyFit:
    """Last's choice: the fit of lowest r, or the first of those that tie. A flat curve's r is 0."""
    return min(fit_lines(families, curve), key=lambda fit: fit.r or 0.0)


def fit_lines(families: Sequence[LinearizedFamily], curve: Curve) -> list[LineFit]:
    n, errors = curve.sizes.astype(np.float64)[None], curve.mean_error[None]
    half_an_error = 0.5 / curve.eval_rows.max() if curve.is_rate and curve.eval_rows is not None else None
    axes = []
    for family in families:
        x, y = transform(family.name, "x", family.x, n), heights(family, errors, half_an_error)
        refuse_where(~np.isfinite(x), family.name, "x", n, x)
        refuse_where(~np.isfinite(y), family.name, "y", errors, y)
        axes.append((x, y))
    r, intercepts, slopes, _ = regress((n, errors, None), axes)
    return [
        _line_fit(*each) for each in zip(families, *np.vstack([r, intercepts, slopes]).tolist(), strict=True)
    ]


def _line_fit(family: LinearizedFamily, r: float, intercept: float, slope: float) -> LineFit:
    if not np.isfinite([r, intercept, slope]).all():
        raise InputError(
            f"No line of family {family.name!r} fits this curve: it takes three sizes that differ on the "
            "family's x axis, and losses below 1e150. Measure more sizes, or choose another family."
        )
    a, b = intercept, slope
    if isinstance(family, KnownLine):
        with np.errstate(over="ignore"):
            a, b = family.parameters(intercept, slope)
    return LineFit(
        name=family.name,
        parameters={"a": float(a), "b": float(b)},
        r=r,
        smooth=isinstance(family, KnownLine),
        family=family,
        intercept=intercept,
        slope=slope,
    )
