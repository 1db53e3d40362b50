"""How a campaign measures and forecasts. These settings are stored once, and rebuilt when it is opened."""

import base64
import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import is_dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

import numpy as np

from dataworth.api.forecast import ForecastOptions, forecast_function
from dataworth.api.plan import family_of
from dataworth.campaign.ledger_format import as_json
from dataworth.campaign.records import Measurement, Setup
from dataworth.forecasting.forecasters import load_forecaster
from dataworth.measuring.learners import AUTO, BUILTIN_LEARNERS, LEAST_RACE_ROWS
from dataworth.measuring.options import MeasureOptions, RunOptions
from dataworth.measuring.request import as_names
from dataworth.model.checks import user_path
from dataworth.model.curve import Curve
from dataworth.model.errors import Argument, InputError, unknown_name
from dataworth.model.forecast import Forecast
from dataworth.model.protocols import Forecaster, Learner
from dataworth.planning.problem import Schedule
from dataworth.plugins.hooks import FORECASTER
from dataworth.plugins.names import (
    is_forecaster_file,
    is_offered,
    name_with_options,
    resolve_forecaster,
    resolve_selector,
)
from dataworth.pools.selectors import Selector
from dataworth.readers.options import TableOptions

# These belong to one run of the program, so a ledger does not keep them.
RUN_OPTIONS = tuple(RunOptions.__annotations__)
COLUMN_OPTIONS = ("groups", "time", "sample_weight")
# An error lists the common options first, and the other run options last.
_COMMON_OPTIONS = ("groups", "time", "metric", "random_state", "n_jobs")
_MEASURING_OPTIONS = _COMMON_OPTIONS + tuple(
    sorted(
        (name for name in MeasureOptions.__annotations__ if name not in _COMMON_OPTIONS),
        key=RUN_OPTIONS.count,
    )
)
# The only options that a ledger holds, with the JSON types that each takes besides null. A ledger may be
# untrusted, so an option that can name an address, a file, a backend or code must never be listed.
_NUMBER = (int, float)
_STORED_OPTIONS: dict[str, dict[str, tuple[type, ...]]] = {
    "measuring": {
        **dict.fromkeys((*COLUMN_OPTIONS, "chosen", "metric", "protocol", "unit"), (str,)),
        **dict.fromkeys(("random_state", "cv", "repeats", "test_size", "time_budget"), _NUMBER),
        **dict.fromkeys(("fp_cost", "fn_cost"), _NUMBER),
        "sizes": (list, *_NUMBER),
        **dict.fromkeys(("features", "drop"), (str, list)),
        "positive": (str, *_NUMBER),
        "cost_matrix": (dict, list),
    },
    "forecasting": {"family": (str,), "families": (str, list), "runtime": (str,), "forecaster": (str, dict)},
    "reading": {
        **dict.fromkeys(("delimiter", "decimal", "encoding", "date_order"), (str,)),
        **dict.fromkeys(("missing", "text_columns"), (str, list, *_NUMBER)),
        "header": (bool,),
        "skip_rows": _NUMBER,
        **dict.fromkeys(("sheet", "merge_by"), (str, int)),
        "where": (dict,),
    },
}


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
    check_names("reading", reading, tuple(TableOptions.__annotations__))
    forecast_function(forecasting)
    if for_file and (forecaster := forecasting.get("forecaster")) is not None:
        forecasting = {**forecasting, "forecaster": _stored_forecaster(forecaster)}
    for name in COLUMN_OPTIONS:
        if not isinstance(measuring.get(name), str | None):
            raise InputError(
                "In a campaign, every delivery needs its own values of ",
                Argument(name),
                ". Give the name of a data frame's column.",
            )
    _check_growing(measuring.get("sizes"), measuring.get("cv"))
    kept = {name: value for name, value in measuring.items() if name not in (*RUN_OPTIONS, "test")}
    if not isinstance(kept.get("chosen"), str):
        # Only a column name also applies to later deliveries. Other values describe the first rows.
        kept.pop("chosen", None)
    if isinstance(matrix := kept.get("cost_matrix"), Mapping) and for_file:
        kept["cost_matrix"] = {str(true): {str(k): v for k, v in row.items()} for true, row in matrix.items()}
    if for_file:
        _check_storable("measuring", kept)
        _check_storable("forecasting", forecasting)
        _check_storable("reading", reading)
    return Setup(
        learner=_described(learner),
        learner_is_named=isinstance(learner, str),
        measuring=kept,
        forecasting=dict(forecasting),
        reading=dict(reading),
        rows=_test_rows(measuring.get("test")),
    )


def check_stored_setup(setup: Setup) -> None:
    """Validate a setup that was read from a file, by the same rules as a new one."""
    _check_storable("measuring", setup.measuring)
    _check_storable("forecasting", setup.forecasting)
    _check_growing(setup.measuring.get("sizes"), setup.measuring.get("cv"))
    match setup.forecasting.get("forecaster"):
        case None | {"name": str(), "prior": str()}:
            pass
        case forecaster if not isinstance(forecaster, str) or is_forecaster_file(forecaster):
            raise InputError(f"A ledger cannot keep the forecaster {forecaster!r:.60}.")


def reading_of(setup: Setup) -> dict[str, Any]:
    """The options of `read_table`. They are checked only here, as release 0.1.0 stored misspelt ones."""
    check_names("reading", setup.reading, tuple(TableOptions.__annotations__))
    return dict(setup.reading)


def run_options(measuring: RunOptions) -> RunOptions:
    """The options that a ledger does not store."""
    return cast(RunOptions, {name: value for name, value in measuring.items() if name in RUN_OPTIONS})


def check_learner(learner: Any) -> None:
    from dataworth.api.learner_specs import named_learners
    from dataworth.measuring.learners.trainers import LossFunction

    if any(isinstance(each, LossFunction) for each in named_learners([learner]).values()):
        raise InputError(
            "A campaign cannot train a learner that is a function. Measure the curve with it yourself, and "
            "give that curve to the campaign."
        )


def learner_of(setup: Setup, given: Any) -> Any:
    """The learner to train. An import path in a ledger could run any code, so the user must give it again."""
    from dataworth.api.learner_specs import is_safe_from_a_file

    if given is not None:
        return given
    if setup.learner_is_named and is_safe_from_a_file(setup.learner):
        return setup.learner
    raise InputError(
        f"The campaign trains {setup.learner!r:.200}, which is not loaded automatically because it could "
        "run any code. If you trust that learner, give it again with --learner (learner= in Campaign.open)."
    )


def with_choice_kept(learner: Any, measurements: Sequence[Measurement]) -> Any:
    """Replace `auto` by its first choice on enough rows, so that the measurements stay comparable."""
    if not (isinstance(learner, str) and learner == AUTO.name):
        return learner
    # A ledger may be untrusted, so the name is never taken for a path.
    builtin = {each.name for each in BUILTIN_LEARNERS}
    names = (
        each.curve.learner for each in measurements if not each.elsewhere and each.owned >= LEAST_RACE_ROWS
    )
    return next((name for name in names if name in builtin), learner)


def check_same_learner(setup: Setup, given: Any) -> None:
    if given is not None and _described(given) != setup.learner:
        raise InputError(
            f"The campaign trains {setup.learner:.200}, not {_described(given):.200}. Give the same "
            "learner, so that the measurements stay comparable."
        )


def with_selector(setup: Setup, selector: str | Selector | None, pool_id: str | None) -> Setup:
    if not isinstance(pool_id, str | None):
        raise InputError(f"pool_id is {pool_id!r:.60}. Give the name of the pool's column of ids.")
    if selector is None or isinstance(selector, str):
        resolve_selector(selector := selector or setup.selector)
        return replace(setup, selector=selector, pool_id=pool_id)
    return replace(setup, selector=resolve_selector(selector).name, selector_is_named=False, pool_id=pool_id)


def without_id_feature(setup: Setup, X: Any) -> Setup:
    """If the labelled rows have the pool's column of ids, drop it from the features."""
    options = setup.measuring
    dropped = as_names(options.get("drop"))
    if setup.pool_id not in list(getattr(X, "columns", ())) or setup.pool_id in dropped:
        return setup
    return replace(setup, measuring=options | {"drop": [*dropped, setup.pool_id]})


def selector_of(setup: Setup, given: Selector | None) -> Selector:
    if setup.selector_is_named:
        return resolve_selector(setup.selector)
    if given is None or resolve_selector(given).name != setup.selector:
        raise InputError(
            f"The campaign's selector, {setup.selector!r:.60}, is an object that a ledger cannot keep. Give "
            "it again as selector= in Campaign.open."
        )
    return given


def forecaster_of(setup: Setup, schedule: Schedule) -> Callable[[Curve], Forecast]:
    options = dict(setup.forecasting)
    if isinstance(stored := options.get("forecaster"), dict):
        options["forecaster"] = _stored_prior(stored["name"], stored["prior"])
    return forecast_function(cast(ForecastOptions, options), family_of(schedule))


def _stored_prior(name: str, content: str) -> Forecaster:
    with TemporaryDirectory() as folder:
        try:
            (path := Path(folder) / "prior.npz").write_bytes(base64.b64decode(content))
            return replace(load_forecaster(path), name=name)
        except ValueError:
            raise InputError("The prior in the ledger is damaged. Restore the ledger from a copy.") from None


def _stored_forecaster(forecaster: Any) -> Any:
    """The forecaster's name, or the content of a saved prior, because a ledger may not refer to a file."""
    if is_forecaster_file(forecaster):
        path = user_path(forecaster)
        return {"name": path.name, "prior": base64.b64encode(path.read_bytes()).decode()}
    if isinstance(forecaster, str):
        return forecaster
    name = name_with_options(FORECASTER, forecaster)
    if is_offered(FORECASTER, name):
        found = resolve_forecaster(name)
        if found is forecaster or (is_dataclass(found) and found == forecaster):
            return name
    raise InputError(
        f"A ledger keeps its forecaster by name, and this one, {name!r}, is not installed. Provide it in a "
        "plugin. If it is a fitted prior, save it and give the file's path."
    )


def check_names(argument: str, options: Mapping[str, Any], known: Sequence[str]) -> None:
    for name in options.keys() - known:
        raise unknown_name(f"{argument} option", str(name), known)


def _check_growing(sizes: Any, cv: Any) -> None:
    if np.iterable(sizes) and not all(isinstance(size, float | np.floating) and size <= 1 for size in sizes):
        raise InputError(
            Argument("sizes"),
            " must grow with every delivery. Give fractions of the rows, such as 0.25, 0.5 and 1.0.",
        )
    if np.iterable(cv):
        raise InputError(
            Argument("cv"), " must split every delivery too. Give a number of folds, or a splitter."
        )


def _check_storable(argument: str, options: Mapping[str, Any]) -> None:
    allowed = _STORED_OPTIONS[argument]
    for name, value in options.items():
        if name not in allowed:
            raise InputError(f"A ledger cannot keep the {argument} option {name!r:.60}. Leave it out.")
        try:
            is_storable = value is None or isinstance(json.loads(as_json(value)), allowed[name])
        except (TypeError, ValueError):
            is_storable = False
        if not is_storable:
            raise InputError(
                Argument(name),
                f" is {value!r:.60}, which a ledger cannot keep. Give a name, a number or a list, as that "
                "option takes.",
            )


def _test_rows(test: Any) -> bytes | None:
    if test is None:
        return None
    from dataworth.campaign.rows.store import as_rows

    if not (isinstance(test, tuple | list) and len(test) == 2):
        raise InputError(
            "test must be a pair, (X_test, y_test). For a fraction of the rows, give ",
            Argument("test_size"),
            ".",
        )
    return as_rows(*test).to_parquet()


def _described(learner: Any) -> str:
    if isinstance(learner, str | Learner):
        return learner if isinstance(learner, str) else learner.name
    return " ".join(re.sub(r" at 0x[0-9a-fA-F]+", "", repr(learner)).split())
