"""`forecast`."""

from collections.abc import Sequence

from dataworth.api.names import resolve_family
from dataworth.forecasting.families import LASTS_FAMILIES
from dataworth.forecasting.family_forecast import FamilyForecast
from dataworth.forecasting.fitting import fit_family, pearson_choice
from dataworth.forecasting.runtime import RuntimeKind, fit_runtime
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError
from dataworth.model.family import CurveFamily, LinearizedFamily
from dataworth.model.forecast import LEAST_SIZES, Forecast
from dataworth.model.wording import counted

FamilyLike = str | LinearizedFamily | CurveFamily


def forecast(
    curve: Curve,
    *,
    family: FamilyLike = "auto",
    families: Sequence[FamilyLike] | None = None,
    runtime: RuntimeKind = "linear",
) -> Forecast:
    """Forecast the loss at any training size.

    Args:
        curve: Measurements at three sizes or more.
        family: "auto"; a family, or its name; or "pearson" for Last's choice, the family of lowest r.
        families: Those that "pearson" chooses among, in place of Last's four.
        runtime: How CPU time grows with size: "linear" or "power".
    """
    check_curve(curve)
    check_families(family, families)
    if family in ("auto", "pearson"):
        fit = pearson_choice(LASTS_FAMILIES if families is None else _linearized(families), curve)
    else:
        fit = fit_family(resolve_family(family), curve)
    return FamilyForecast(
        curve=curve, family=fit.name, fit=fit, runtime=fit_runtime(curve, runtime), warnings=curve.warnings
    )


def as_forecast(source: Curve | Forecast) -> Forecast:
    """A Curve stands for its automatic forecast."""
    return source if isinstance(source, Forecast) else forecast(source)


def check_curve(curve: object) -> None:
    if not isinstance(curve, Curve):
        raise InputError(
            f"Expected a Curve, but got {type(curve).__name__}. Make one with measure, read_curve or Curve."
        )
    if curve.sizes.size < LEAST_SIZES:
        raise InputError(
            f"The curve has {counted(curve.sizes.size, 'distinct sizes')}, and a forecast needs at least three. "
            "Measure at more sizes, such as a half and a quarter of the largest."
        )


def check_families(family: FamilyLike, families: Sequence[FamilyLike] | None) -> None:
    if family not in ("auto", "pearson"):
        resolve_family(family)
        if families is not None:
            raise InputError(
                "Candidates go with the family 'auto' or 'pearson'. Leave out one of the two."
            )
    elif families is not None:
        _linearized(families)


def _linearized(families: Sequence[FamilyLike]) -> list[LinearizedFamily]:
    resolved = [resolve_family(each) for each in ([families] if isinstance(families, str) else families)]
    lines = [each for each in resolved if isinstance(each, LinearizedFamily)]
    if not lines or len(lines) < len(resolved):
        raise InputError("Pearson's r compares straight lines: give families= one linearised family or more.")
    return lines
