"""`forecast`."""

from collections.abc import Iterable, Sequence
from typing import Any, TypedDict

from dataworth.forecasting.auto.forecast import auto_forecast
from dataworth.forecasting.auto.prior import shipped_prior
from dataworth.forecasting.families.builtin import LASTS_FAMILIES
from dataworth.forecasting.families.fit import fit_family, pearson_choice
from dataworth.forecasting.families.forecast import family_forecast
from dataworth.forecasting.runtime import RuntimeKind, fit_runtime
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError
from dataworth.model.forecast import LEAST_SIZES, Forecast
from dataworth.model.protocols import CurveFamily, LinearizedFamily
from dataworth.model.wording import counted
from dataworth.plugins.names import resolve_family

FamilyLike = str | LinearizedFamily | CurveFamily


class ForecastOptions(TypedDict, total=False):
    """The keyword arguments of `forecast`, for functions that pass them on."""

    family: FamilyLike
    families: Sequence[FamilyLike] | None
    runtime: RuntimeKind


def forecast(
    curve: Curve,
    *,
    family: FamilyLike = "auto",
    families: Sequence[FamilyLike] | None = None,
    runtime: RuntimeKind = "auto",
) -> Forecast:
    """Forecast the loss at any training size.

    Args:
        curve: Measurements at three sizes or more.
        family: "auto"; a family, or its name; or "pearson" for Last's choice, the family of lowest r.
        families: Those that "pearson" chooses among, in place of Last's four; or those that may join
            "auto" by predicting held-back sizes well. By default none joins, whatever plugins are installed.
        runtime: How CPU time grows with size: "linear", "power", or "auto". "auto" is linear unless the
            largest fits clearly show faster growth, and then it is a power law fitted to them.
    """
    check_curve(curve)
    check_families(family, families)
    seconds = fit_runtime(curve, runtime)
    if family == "auto":
        candidates = [] if families is None else resolve_families(families)
        return auto_forecast(curve, shipped_prior(), runtime=seconds, candidates=candidates)
    if family == "pearson":
        fit = pearson_choice(LASTS_FAMILIES if families is None else _linearized(families), curve)
    else:
        fit = fit_family(resolve_family(family), curve)
    return family_forecast(curve, fit, runtime=seconds)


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
            f"The curve has {counted(curve.sizes.size, 'distinct sizes')}, and a forecast needs at "
            "least three. Measure at more sizes, such as a half and a quarter of the largest."
        )


def check_families(family: FamilyLike, families: Sequence[FamilyLike] | None) -> None:
    if family not in ("auto", "pearson"):
        resolve_family(family)
        if families is not None:
            raise InputError("Candidates go with the family 'auto' or 'pearson'. Leave out one of the two.")
    elif families is not None and family == "auto":
        resolve_families(families)
    elif families is not None:
        _linearized(families)


def resolve_families(families: Sequence[FamilyLike]) -> list[LinearizedFamily | CurveFamily]:
    """One family stands for a list of it."""
    listed: Any = families if isinstance(families, Iterable) and not isinstance(families, str) else [families]
    return [resolve_family(each) for each in listed]


def _linearized(families: Sequence[FamilyLike]) -> list[LinearizedFamily]:
    resolved = resolve_families(families)
    lines = [each for each in resolved if isinstance(each, LinearizedFamily)]
    if not lines or len(lines) < len(resolved):
        raise InputError("Pearson's r compares straight lines: give families= one linearised family or more.")
    return lines
