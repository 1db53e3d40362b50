"""Fits one family to one curve."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dataworth._core import fit_floored
from dataworth.forecasting.calls import LARGEST_LOSS, call_plugin, call_quantiles, reject_where, transform
from dataworth.forecasting.families.lines import Batch, KnownLine, regress, transform_errors
from dataworth.model.checks import Floats
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError, PluginError
from dataworth.model.protocols import NOT_AN_OPTION, CurveFamily, LinearizedFamily, Transform

_PARAMETER_NAMES = "abcde"


@dataclass(frozen=True, kw_only=True)
class FamilyFit(ABC):
    """The fitted loss as a function of an array of sizes, not clipped to what the loss can be.

    Attributes:
        name: The name of the family.
        parameters: The parameters, named as in the formula. Empty if the family does not report them.
        r: Pearson's r on the straightened axes, for a linearised family.
        smooth: Whether the curve is known to have no feature narrower than 1% of n.
    """

    name: str
    parameters: Mapping[str, float] = field(default_factory=dict)
    r: float | None = None
    smooth: bool = False

    @abstractmethod
    def _loss(self, n: Floats) -> Floats: ...

    def quantiles(self, n: Floats, q: Floats) -> Floats | None:
        """The family's own quantiles, as (sizes, probabilities), if it gives any."""
        return None

    def __call__(self, n: ArrayLike) -> Floats:
        sizes = np.asarray(n, dtype=np.float64)
        with np.errstate(all="ignore"):
            loss = self._loss(sizes.ravel())
        if not np.isfinite(loss).all():
            reject_where(np.isnan(loss), self.name, "fitted curve", sizes.ravel(), loss)
            loss = np.clip(loss, -LARGEST_LOSS, LARGEST_LOSS)
        return loss.reshape(sizes.shape)


@dataclass(frozen=True, kw_only=True)
class LineFit(FamilyFit):
    """y(loss) = intercept + slope x(n)"""

    family: LinearizedFamily
    intercept: float
    slope: float

    def _loss(self, n: Floats) -> Floats:
        height = self.slope * transform(self.name, "x", self.family.x, n)
        height += self.intercept
        inverse = self.family.y_inverse
        return height if inverse is None else transform(self.name, "y_inverse", inverse, height)


@dataclass(frozen=True, kw_only=True)
class CustomFit(FamilyFit):
    """The function that a custom family's own `fit` returned."""

    function: Transform

    def _loss(self, n: Floats) -> Floats:
        return transform(self.name, "fitted curve", self.function, n)

    def quantiles(self, n: Floats, q: Floats) -> Floats | None:
        method = getattr(self.function, "quantiles", None)
        return None if method is None else call_quantiles(self.name, method, n, q, kind="family")


@dataclass(frozen=True, kw_only=True)
class FlooredFit(FamilyFit):
    """The formula of a family with a floor, at the fitted parameters."""

    family: "FlooredFamily"

    def _loss(self, n: Floats) -> Floats:
        return self.family.formula(n, **self.parameters)


@dataclass(frozen=True)
class FlooredFamily:
    """A family that levels off at a floor. The core fits it, and knows it by its name.

    Attributes:
        formula: The loss as a function of n, with the parameters as keyword arguments.
        bounded: Whether the floor must be 0 or above.
    """

    name: str = field(metadata=NOT_AN_OPTION)
    formula: Callable[..., Floats] = field(metadata=NOT_AN_OPTION)
    bounded: bool = True

    def __post_init__(self) -> None:
        if not isinstance(self.bounded, bool):
            raise InputError(f"bounded is {self.bounded!r}. Give True or False.")

    def fit_many(self, batch: Batch, *, bounded: bool = True, n_jobs: int | None = None) -> Floats:
        """r and then a to e, in a row for each curve. A parameter that the family lacks is NaN."""
        results = np.empty((len(batch[1]), 1 + len(_PARAMETER_NAMES)))
        fit_floored(batch, self.name.partition("(")[0], bounded and self.bounded, results, n_jobs)
        return results

    def floors(self, n: Floats, errors: Floats, names: Iterable[str]) -> Floats:
        """The floor that is fitted to each row of `errors`. `names` are those of the family's parameters."""
        columns = dict(
            zip("r" + _PARAMETER_NAMES, self.fit_many((n[None], errors, None), n_jobs=1).T, strict=True)
        )
        with np.errstate(all="ignore"):
            return self.formula(np.inf, **{name: columns[name] for name in names})

    def fit(self, curve: Curve) -> FlooredFit:
        batch = curve.sizes.astype(np.float64)[None], curve.mean_error[None], None
        r, *values = self.fit_many(batch)[0].tolist()
        if math.isnan(r):
            raise InputError(
                f"Family {self.name!r} needs at least three sizes, and losses below 1e75. "
                "Measure more sizes, or give the loss in a larger unit."
            )
        parameters = {
            name: value for name, value in zip(_PARAMETER_NAMES, values, strict=True) if not math.isnan(value)
        }
        return FlooredFit(name=self.name, parameters=parameters, smooth=True, family=self)


def fit_family(family: LinearizedFamily | CurveFamily, curve: Curve) -> FamilyFit:
    """A linearised family is fitted to the mean loss at each size; any other fits itself."""
    if isinstance(family, LinearizedFamily):
        return fit_lines([family], curve)[0]
    function = call_plugin(family.name, "fit", family.fit, curve)
    if isinstance(function, FamilyFit) and function.name == family.name:
        return function
    if not callable(function):
        raise PluginError(
            f"The fit of family {family.name!r} returned {function!r:.60}. It must return a function of n."
        )
    fit = CustomFit(
        name=family.name,
        function=function,
        parameters=call_plugin(family.name, "parameters attribute", _parameters_of, function),
        smooth=getattr(function, "smooth", False) is True,
    )
    fit(curve.sizes)  # This reports a broken function now, and not in the middle of a search.
    return fit


def _parameters_of(function: Any) -> dict[str, float]:
    """The attribute `parameters` if it is a mapping. Other libraries use that name for other things."""
    given = getattr(function, "parameters", None)
    return {str(name): float(value) for name, value in given.items()} if isinstance(given, Mapping) else {}


def pearson_choice(families: Sequence[LinearizedFamily], curve: Curve) -> FamilyFit:
    """Last's method: the fit with the lowest r. The first wins a tie. A flat curve's r is 0."""
    return min(fit_lines(families, curve), key=lambda fit: fit.r or 0.0)


def fit_lines(families: Sequence[LinearizedFamily], curve: Curve) -> list[LineFit]:
    n, errors = curve.sizes.astype(np.float64)[None], curve.mean_error[None]
    half_an_error = 0.5 / curve.eval_rows.max() if curve.is_rate and curve.eval_rows is not None else None
    axes = []
    for family in families:
        x, y = transform(family.name, "x", family.x, n), transform_errors(family, errors, half_an_error)
        reject_where(~np.isfinite(x), family.name, "x", n, x)
        reject_where(~np.isfinite(y), family.name, "y", errors, y)
        axes.append((x, y))
    r, intercepts, slopes, _ = regress((n, errors, None), axes)
    return [
        _line_fit(*each) for each in zip(families, *np.vstack([r, intercepts, slopes]).tolist(), strict=True)
    ]


def _line_fit(family: LinearizedFamily, r: float, intercept: float, slope: float) -> LineFit:
    if not np.isfinite([r, intercept, slope]).all():
        raise InputError(
            f"No line of family {family.name!r} fits this curve. It needs three sizes that differ on the "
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
        smooth=family.smooth,
        family=family,
        intercept=intercept,
        slope=slope,
    )
