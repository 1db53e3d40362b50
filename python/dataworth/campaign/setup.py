"""How a campaign measures and forecasts: written down once, and made again whenever it is opened."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import is_dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, cast

import numpy as np

from dataworth.api.forecast import ForecastOptions, forecast_function
from dataworth.api.plan import family_of
from dataworth.campaign.ledger_format import as_json
from dataworth.campaign.records import Setup
from dataworth.measuring.options import MeasureOptions, RunOptions
from dataworth.model.curve import Curve
from dataworth.model.errors import Argument, InputError, unknown_name
from dataworth.model.forecast import Forecast
from dataworth.model.protocols import Learner
from dataworth.planning.problem import Schedule
from dataworth.plugins.hooks import FORECASTER, LEARNER
from dataworth.plugins.names import is_forecaster_file, is_offered, name_with_options, resolve_forecaster
from dataworth.plugins.registry import registry
from dataworth.readers.options import TableOptions

# These belong to one run of the program, so a ledger does not keep them.
RUN_OPTIONS = tuple(RunOptions.__annotations__)
COLUMN_OPTIONS = ("groups", "time", "sample_weight")
# A refusal lists the options with the common ones first, and the other run options last.
_COMMON_OPTIONS = ("groups", "time", "metric", "random_state", "n_jobs")
_MEASURING_OPTIONS = _COMMON_OPTIONS + tuple(
    sorted(
        (name for name in MeasureOptions.__annotations__ if name not in _COMMON_OPTIONS),
        key=RUN_OPTIONS.count,
    )
)
_SCIKIT_LEARN_PATH = re.compile(r"(sklearn\.[\w.]+)(\([^()]*\))?")


def make_setup(
    learner: Any,
    measuring: MeasureOptions,
    forecasting: ForecastOptions,
    reading: TableOptions,
    *,
    for_file: bool,
) -> Setup:
    check_names("measuring", measuring, _MEASURING_OPTIONS)
    check_names("forecasting", forecasting, tuple(ForecastOptions.__annotations__))
    forecast_function(forecasting)
    if for_file and (forecaster := forecasting.get("forecaster")) is not None:
        forecasting = {**forecasting, "forecaster": _stored_name(forecaster)}
    for name in COLUMN_OPTIONS:
        if not isinstance(measuring.get(name), str | None):
            raise InputError(
                "Every delivery brings its own ", Argument(name), ". Give the name of a data frame's column."
            )
    _check_growing(measuring.get("sizes"), measuring.get("cv"))
    kept = {name: value for name, value in measuring.items() if name not in (*RUN_OPTIONS, "test")}
    if isinstance(matrix := kept.get("cost_matrix"), Mapping) and for_file:
        kept["cost_matrix"] = {str(true): {str(k): v for k, v in row.items()} for true, row in matrix.items()}
    for name, value in (kept | dict(forecasting) | dict(reading)).items() if for_file else ():
        _check_storable(name, value)
    return Setup(
        learner=_described(learner),
        learner_is_named=isinstance(learner, str),
        measuring=kept,
        forecasting=dict(forecasting),
        reading=dict(reading),
        rows=_test_rows(measuring.get("test")),
    )


def run_options(measuring: RunOptions) -> RunOptions:
    """Those of the options that a ledger does not keep."""
    return cast(RunOptions, {name: value for name, value in measuring.items() if name in RUN_OPTIONS})


def check_learner(learner: Any) -> None:
    from dataworth.api.learner_specs import named_learners
    from dataworth.measuring.learners.trainers import LossFunction

    if any(isinstance(each, LossFunction) for each in named_learners([learner]).values()):
        raise InputError(
            "A function that scores itself cannot train on a campaign's rows. Measure with it yourself, and "
            "tell the campaign the curve."
        )


def learner_of(setup: Setup, given: Any) -> Any:
    """A path can call any function, and a ledger may be a stranger's, so it is not followed unasked."""
    if given is not None:
        return given
    if setup.learner_is_named and _is_harmless(setup.learner):
        return setup.learner
    raise InputError(
        f"The campaign trains {setup.learner:.200}, which a ledger does not make by itself. Give that "
        "learner again: learner= in Campaign.open, or --learner."
    )


def check_same_learner(setup: Setup, given: Any) -> None:
    if given is not None and _described(given) != setup.learner:
        raise InputError(
            f"The campaign trains {setup.learner:.200}, not {_described(given):.200}. Give that one, so that "
            "its measurements stay comparable."
        )


def forecaster_of(setup: Setup, schedule: Schedule) -> Callable[[Curve], Forecast]:
    return forecast_function(cast(ForecastOptions, setup.forecasting), family_of(schedule))


def _stored_name(forecaster: Any) -> str:
    """What finds the same forecaster again, in another process and another folder."""
    if is_forecaster_file(forecaster):
        return str(Path(forecaster).expanduser().resolve())
    if isinstance(forecaster, str):
        return forecaster
    name = name_with_options(FORECASTER, forecaster)
    if is_offered(FORECASTER, name):
        found = resolve_forecaster(name)
        if found is forecaster or (is_dataclass(found) and found == forecaster):
            return name
    raise InputError(
        f"A ledger keeps its forecaster by name, and this one, {name!r}, is not installed. Offer it in a "
        "plugin, or if it is a fitted prior, save it and give the file's path."
    )


def check_names(argument: str, options: Mapping[str, Any], known: Sequence[str]) -> None:
    for name in options.keys() - known:
        raise unknown_name(f"{argument} option", str(name), known)


def _check_growing(sizes: Any, cv: Any) -> None:
    if np.iterable(sizes) and not all(isinstance(size, float | np.floating) and size <= 1 for size in sizes):
        raise InputError(
            Argument("sizes"), " must grow with every delivery. Give shares, such as 0.25, 0.5 and 1.0."
        )
    if np.iterable(cv):
        raise InputError(
            Argument("cv"), " must split every delivery too. Give a number of folds, or a splitter."
        )


def _check_storable(name: str, value: Any) -> None:
    try:
        as_json(value)
    except (TypeError, ValueError):
        raise InputError(
            Argument(name), f" is {value!r:.60}, which a ledger cannot keep. Give a name, a number or a list."
        ) from None


def _test_rows(test: Any) -> bytes | None:
    if test is None:
        return None
    from dataworth.campaign.rows.store import as_rows

    if not (isinstance(test, tuple | list) and len(test) == 2):
        raise InputError(
            "test must be a pair, (X_test, y_test). For a share, give ", Argument("test_size"), "."
        )
    return as_rows(*test).to_parquet()


def _described(learner: Any) -> str:
    if isinstance(learner, str | Learner):
        return learner if isinstance(learner, str) else learner.name
    return " ".join(re.sub(r" at 0x[0-9a-fA-F]+", "", repr(learner)).split())


def _is_harmless(learner: str) -> bool:
    if learner in registry().offers(LEARNER) or not set(learner) & set(".:("):
        return True
    if not (path := _SCIKIT_LEARN_PATH.fullmatch(learner)) or re.search(r"[A-Za-z_]\w*\s*\.", path[2] or ""):
        return False
    try:
        maker = resolve_name(path[1])
    except (ImportError, AttributeError, ValueError):
        return False
    return isinstance(maker, type) and hasattr(maker, "fit") and maker.__module__.startswith("sklearn.")
