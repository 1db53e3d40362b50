"""Checks the caller's features, labels, groups, times and weights, and aligns them by row."""

import re
import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from dataworth.measuring.data.columns import Columns, as_columns
from dataworth.measuring.data.frames import (
    RowIndices,
    Values,
    as_features,
    as_values,
    factorize,
    is_frame,
    is_sparse,
    missing_in,
    one_per_row,
    stacked,
    take_rows,
    unused_columns,
    without_columns,
)
from dataworth.measuring.data.labels import Labels, as_labels, guess_task
from dataworth.measuring.data.targets import (
    are_several,
    as_several_targets,
    as_targets,
    joined_targets,
    target_columns,
)
from dataworth.measuring.request import Request
from dataworth.model.checks import Floats, Ints, as_amounts
from dataworth.model.curve import LEAST_ROWS
from dataworth.model.errors import Argument, InputError, unknown_name
from dataworth.model.notice import Notice
from dataworth.model.protocols import Task
from dataworth.storage.order_ids import ORDER_ID, parse_order_ids

_NOT_CHOSEN = {"", "none", "0", "0.0", "false", "f", "no", "n", "random", "seed", "initial"}
# A long number with a leading zero, such as 01022024, is probably a date that begins with the day or month.
_TIME_AS_NUMBER = re.compile(r"[1-9]\d*|0\d{0,5}")


@dataclass(frozen=True)
class Dataset:
    """The labelled rows. The first `owned` may be trained on, and any after them are a fixed test set.

    Attributes:
        table: The caller's X, with all its rows and columns.
        target: The name of the label column in `table`, if there is one.
        positions: Each row's position among the caller's `given_rows`, which include unlabelled rows.
        groups: An integer code for each row's group.
        times: The rank of each row's time.
        rounds: The round that chose each owned row, or 0 for a random row. None if all are random.
    """

    features: Any
    table: Any
    target: str | None
    labels: Labels | None
    owned: int
    positions: RowIndices
    given_rows: int
    groups: Ints | None
    times: Ints | None
    weights: Floats | None
    rounds: Ints | None
    notices: tuple[Notice, ...]

    @cached_property
    def columns(self) -> Columns:
        return as_columns(self.features)

    @property
    def strata(self) -> Ints:
        return np.zeros(len(self.positions), np.int64) if self.labels is None else self.labels.strata

    @property
    def has_classes(self) -> bool:
        return self.labels is not None and self.labels.classes is not None

    @property
    def fixed_test(self) -> RowIndices:
        return np.arange(self.owned, len(self.positions))


def prepare(request: Request, task: Task | None, *, self_scored: bool) -> Dataset:
    """Without a `task`, the labels decide it. A column that an argument names is not a feature."""
    features = table = as_features("X", _placeholder_features(request) if self_scored else request.X)
    test = request.test
    rows = features.shape[0]
    arguments = {name: getattr(request, name) for name in ("y", "groups", "time", "sample_weight")}
    given = {
        name: _targets(name, features, value)
        if name == "y"
        else one_per_row(name, column_or_values(features, value), rows)
        for name, value in arguments.items()
        if value is not None
    }
    rounds = rounds_of(features, request.chosen)
    dropped = columns_left_out(features, request)
    features = without_columns(features, dropped) if dropped else features
    if test is not None:
        features, given = _with_test_set(features, given, request, dropped)

    notices: list[Notice] = []
    labelled = ~is_blank(given["y"]) if "y" in given else np.ones(features.shape[0], dtype=bool)
    positions, owned = np.flatnonzero(labelled), int(labelled[:rows].sum())
    if owned < LEAST_ROWS:
        raise InputError(
            f"Only {owned} rows have a label. A curve needs at least {LEAST_ROWS}. Label more rows first."
        )
    if test is not None and owned == len(positions):
        raise InputError("No row of the test set has a label. Check its target column.")
    if not labelled.all():
        message = f"Left out {np.sum(~labelled):,} of {len(labelled):,} rows, which have no label."
        notices.append(Notice("unlabelled-rows", message))
        features, given = (
            take_rows(features, positions),
            {key: each[positions] for key, each in given.items()},
        )
    labels: Labels | None = None
    if "y" in given and are_several(given["y"]):
        labels = as_several_targets(given["y"], task)
    elif "y" in given:
        if task is None:
            task, guessed = guess_task(given["y"])
            notices += guessed
        labels = as_labels(given["y"], task)
    return Dataset(
        features=features,
        table=table,
        target=request.y if isinstance(request.y, str) else None,
        labels=labels,
        owned=owned,
        positions=positions,
        given_rows=rows,
        groups=_group_numbers(given["groups"], notices) if "groups" in given else None,
        times=_time_ranks(given["time"]) if "time" in given else None,
        weights=_weights(given["sample_weight"]) if "sample_weight" in given else None,
        rounds=rounds[positions[:owned]] if rounds[positions[:owned]].any() else None,
        notices=tuple(notices),
    )


def columns_left_out(features: Any, request: Request) -> list[str]:
    """The columns that are not features."""
    dropped = unused_columns(features, request.features, request.drop)
    arguments = (
        *target_columns(features, request.y),
        request.groups,
        request.time,
        request.sample_weight,
        request.chosen,
    )
    dropped += [ORDER_ID] if is_frame(features) and ORDER_ID in features.columns else []
    return [*dropped, *(value for value in arguments if isinstance(value, str))]


def _placeholder_features(request: Request) -> Any:
    """A loss function's X may be anything, such as file names or a data loader. Only its length is used."""
    given = request.y if request.X is None else request.X
    if is_frame(given) or isinstance(given, str) or not hasattr(given, "__len__") or is_sparse(given):
        return given
    return np.broadcast_to(0, len(given))


def column_or_values(features: Any, value: Any) -> Any:
    if not (isinstance(value, str) and is_frame(features)):
        return value
    if value not in features.columns:
        raise unknown_name("column", value, map(str, features.columns))
    if list(features.columns).count(value) > 1:
        raise InputError(f"Several columns have the name {value!r}. Rename or remove all but one.")
    return features[value]


def _targets(name: str, features: Any, y: Any) -> Values:
    if not isinstance(y, str) and (names := target_columns(features, y)):
        for each in names:
            column_or_values(features, each)
        y = features[names]
    return as_targets(name, column_or_values(features, y), features.shape[0])


def _with_test_set(
    features: Any, given: dict[str, Values], request: Request, dropped: list[str]
) -> tuple[Any, dict[str, Values]]:
    test = request.test
    if not (isinstance(test, tuple | list) and len(test) == 2 and "y" in given):
        raise InputError(
            Argument("test"),
            " must be a pair, (X_test, y_test), in addition to X and y. To hold out a share of the rows, "
            "give ",
            Argument("test_size"),
            ".",
        )
    if "groups" in given or "time" in given:
        raise InputError(
            "A fixed test set already defines the test rows, so ",
            Argument("groups"),
            " and ",
            Argument("time"),
            " cannot be used with it. Give one or the other.",
        )
    test_features = as_features("The test set's X", test[0])
    test_labels = _targets("The test set's y", test_features, test[1])
    test_weights = _test_weights(test_features, request.sample_weight)
    if (dropped or request.features) and is_frame(test_features):
        # A nested field may have more parts here than in the other rows.
        parts = unused_columns(test_features, request.features, request.drop)
        test_features = without_columns(
            test_features, [name for name in [*dropped, *parts] if name in test_features.columns]
        )
    given = given | {"y": joined_targets(given["y"], test_labels)}
    if "sample_weight" in given:
        given["sample_weight"] = np.append(given["sample_weight"], test_weights)
    return stacked(features, test_features), given


def _test_weights(features: Any, sample_weight: Any) -> Values:
    """The test set's weight column, if it has one. Otherwise all its rows have weight 1."""
    if isinstance(sample_weight, str) and is_frame(features) and sample_weight in features.columns:
        return as_values(features[sample_weight])
    return np.ones(features.shape[0])


def is_blank(labels: Values) -> Any:
    return missing_in(labels) | (labels == "" if labels.dtype == object else False)


def _group_numbers(groups: Values, notices: list[Notice]) -> Ints:
    distinct, codes = factorize(groups)
    if ungrouped := int(np.sum(codes < 0)):
        codes[codes < 0] = len(distinct) + np.arange(ungrouped)
        notices.append(
            Notice("missing-groups", f"{ungrouped:,} rows have no group. Each counts as a separate group.")
        )
    return codes


def _time_ranks(times: Values) -> Ints:
    if times.dtype == object:
        try:
            times = _parsed_times([(text or "").strip() for text in times])
        except ValueError as cause:
            raise InputError(
                f"The times are text that cannot be put in order ({cause}). Give dates, such as 2024-03-31, "
                "or numbers that increase with time."
            ) from None
    if missing := int(missing_in(times).sum()):
        raise InputError(
            f"{missing:,} rows have no time, so they cannot be put in order. Fill or remove them."
        )
    return factorize(times)[1]


def _parsed_times(texts: list[str]) -> Values:
    """Whole numbers or ISO dates. An empty text is a missing time."""
    if all(_TIME_AS_NUMBER.fullmatch(text) for text in texts if text):
        return np.array([text or "nan" for text in texts], dtype=np.float64)
    # NumPy would read these digits as a year, which overflows without an error.
    if number := next((text for text in texts if re.match(r"[+-]?(0\d{6}|[1-9]\d{4})", text)), None):
        raise ValueError(f"{number!r:.40} is not written as year-month-day")
    with warnings.catch_warnings(action="ignore"):  # NumPy warns of each time that it converts to UTC.
        return np.array([text.removesuffix("Z") for text in texts], dtype="datetime64[us]")


def rounds_of(features: Any, chosen: Any) -> Ints:
    """The round that chose each row, or 0 for a random row. An order id takes precedence over `chosen`."""
    rounds = _rounds(column_or_values(features, chosen), features.shape[0])
    if not (is_frame(features) and ORDER_ID in features.columns):
        return rounds
    own = parse_order_ids(features[ORDER_ID]).rounds
    return np.select([own > 0, own == 0], [rounds[own < 0].max(initial=0) + own, 0], rounds)


def _rounds(chosen: Any, rows: int) -> Ints:
    if chosen is None or isinstance(chosen, bool | np.bool_):
        return np.full(rows, int(bool(chosen)))
    values = one_per_row("chosen", chosen, rows)
    if values.dtype.kind in "biuf":
        numbers = as_amounts("chosen", np.nan_to_num(values.astype(np.float64)))
        return np.searchsorted(np.union1d(numbers, [0]), numbers)
    return np.array([str(value).strip().lower() not in _NOT_CHOSEN for value in values], dtype=np.int64)


def _weights(weights: Values) -> Floats:
    values = as_amounts("sample_weight", weights)
    if not values.any():
        raise InputError("Every ", Argument("sample_weight"), " is 0. Give some rows a weight.")
    return values
