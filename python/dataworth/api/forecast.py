"""`forecast`, and the lookup of the forecaster or family that its options name."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, TypedDict, Unpack, cast, overload

from dataworth.forecasting.families.fit import fit_family
from dataworth.forecasting.families.forecast import family_forecast
from dataworth.forecasting.forecasters import (
    BuiltinForecaster,
    PearsonForecaster,
    PriorForecaster,
    pearson_candidates,
)
from dataworth.forecasting.many import Forecasts, forecast_each
from dataworth.forecasting.runtime import RuntimeKind, check_runtime_kind, fit_runtime
from dataworth.forecasting.tabulated import tabulated_forecast
from dataworth.model.checks import as_jobs
from dataworth.model.curve import Curve
from dataworth.model.curves import Curves
from dataworth.model.errors import Argument, InputError
from dataworth.model.forecast import Forecast, RuntimeCurve, check_curve
from dataworth.model.protocols import CurveFamily, LinearizedFamily
from dataworth.plugins.hooks import FAMILY, FORECASTER
from dataworth.plugins.names import ForecasterLike, is_offered, resolve_family, resolve_forecaster

FamilyLike = str | LinearizedFamily | CurveFamily


class ForecastOptions(TypedDict, total=False):
    """The keyword arguments of `forecast`, for functions that pass them on."""

    forecaster: ForecasterLike | None
    family: FamilyLike
    families: Sequence[FamilyLike] | None
    runtime: RuntimeKind


@overload
def forecast(curve: Curve, **options: Unpack[ForecastOptions]) -> Forecast: ...
@overload
def forecast(
    curve: Mapping[Any, Curve], *, n_jobs: int | None = None, **options: Unpack[ForecastOptions]
) -> Forecasts: ...
def forecast(
    curve: Curve | Mapping[Any, Curve],
    *,
    forecaster: ForecasterLike | None = None,
    family: FamilyLike = "auto",
    families: Sequence[FamilyLike] | None = None,
    runtime: RuntimeKind = "auto",
    n_jobs: int | None = None,
) -> Forecast | Forecasts:
    """Forecast the loss at any training size, with its uncertainty.

    By default, the forecast is based on how real learning curves with a similar start went on.

    Args:
        curve: A `Curve` with at least three sizes. To forecast many curves at once, give a `Curves` or a dict
            of curves.
        forecaster: The forecasting method, as a name, a `Forecaster`, or the path of a saved prior. The
            default is "auto". "pearson" uses Last's method, which picks the family with the lowest
            correlation r. Plugins can add more.
        family: One family of curves to fit instead of using a forecaster, as a name or an object. The name of
            a forecaster also works.
        families: The candidate families. With "pearson", they replace Last's four. With "auto", a candidate
            joins the forecast if it predicts the largest sizes well when they are held out. By default "auto"
            has no candidates, even if plugins are installed.
        runtime: How CPU time grows with the training size: "linear", "power" or "auto". With "auto" it is
            linear, unless the largest fits clearly show faster growth. A power law is then fitted to them.
        n_jobs: The maximum number of threads for many curves. The default is OMP_NUM_THREADS if it is set,
            and otherwise all cores. It does not affect the results.

    Returns:
        A `Forecast`, or a `Forecasts` for many curves. Pass it to `plan` or `sweep`, or call its `error(n)`
        and `interval(n)`.

    Raises:
        InputError: If a single curve has fewer than three sizes, or a name is unknown.

    Example:
        >>> curve = dw.Curve([250, 500, 1000, 2000], [0.25, 0.21, 0.18, 0.16], eval_rows=2000)
        >>> forecast = dw.forecast(curve)
        >>> expected = forecast.error(10_000)
        >>> low, high = forecast.interval(10_000)
    """
    options = ForecastOptions(forecaster=forecaster, family=family, families=families, runtime=runtime)
    if isinstance(curve, Curve) or not isinstance(curve, Mapping):
        return forecast_function(options)(curve)
    (chosen, _), jobs = _resolve_method(options, "auto"), as_jobs(n_jobs)
    if isinstance(chosen, PriorForecaster) and families is None:
        check_runtime_kind(runtime)
        return chosen._forecast_many(Curves(curve), runtime, jobs)
    return forecast_each(Curves(curve), forecast_function(options))


def forecast_function(options: ForecastOptions, default: str = "auto") -> Callable[[Curve], Forecast]:
    """`forecast` with these options. Names are looked up at once, so that a mistake shows before training.

    `default` is used if the options name neither a forecaster nor a family.
    """
    (chosen, is_family), families = _resolve_method(options, default), options.get("families")
    check_runtime_kind(runtime := options.get("runtime", "auto"))
    make: Callable[..., Forecast]
    if isinstance(chosen, BuiltinForecaster):
        candidates = None if families is None else resolve_families(families)
        if isinstance(chosen, PearsonForecaster):
            pearson_candidates(candidates)
        make = partial(chosen._forecast, candidates=candidates)
    elif families is not None:
        raise InputError(
            "Candidate families work only with 'auto' or 'pearson'. Leave out the candidates, or use one "
            "of those."
        )
    else:
        make = partial(_fit_and_forecast if is_family else tabulated_forecast, chosen)
    return partial(_checked_forecast, make, runtime)


def _resolve_method(options: ForecastOptions, default: str) -> tuple[Any, bool]:
    """The family or the forecaster that the options name, and whether it is a family."""
    forecaster = options.get("forecaster")
    family = options.get("family", default if forecaster is None else "auto")
    if forecaster is not None and family not in ("auto", forecaster):
        raise InputError(
            Argument("forecaster"), " and ", Argument("family"), " are both given. Leave out one of them."
        )
    if forecaster is None and is_offered(FORECASTER, family) and not is_offered(FAMILY, family):
        forecaster = cast(str, family)
    return (resolve_family(family), True) if forecaster is None else (resolve_forecaster(forecaster), False)


def _checked_forecast(make: Callable[..., Forecast], runtime: RuntimeKind, curve: Curve) -> Forecast:
    check_curve(curve)
    return make(curve, fit_runtime(curve, runtime))


def _fit_and_forecast(family: Any, curve: Curve, runtime: RuntimeCurve | None) -> Forecast:
    return family_forecast(curve, fit_family(family, curve), runtime=runtime)


def as_forecast(source: Curve | Forecast) -> Forecast:
    """Returns a Forecast as it is, or the default forecast of a Curve."""
    return source if isinstance(source, Forecast) else forecast(source)


def resolve_families(families: Sequence[FamilyLike]) -> list[LinearizedFamily | CurveFamily]:
    """Accepts a list of families, or a single one."""
    listed: Any = families if isinstance(families, Iterable) and not isinstance(families, str) else [families]
    return [resolve_family(each) for each in listed]
