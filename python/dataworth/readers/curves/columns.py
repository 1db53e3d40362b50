"""Choosing the columns of a curve file that hold the sizes and the results."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from dataworth.model.losses import RATES
from dataworth.model.wording import listed
from dataworth.readers.curves import column_names
from dataworth.readers.curves.column_names import Quantity
from dataworth.readers.log import ReadLog, quoted
from dataworth.readers.options import CurveOptions, option
from dataworth.readers.table import find_column

_BY_DIRECTION = (
    f"{option('error-column')} if lower is better, or {option('score-column')} if higher is better"
)


@dataclass(frozen=True)
class ResultColumns:
    """The columns, one or one for each fold or seed, that hold the loss or score."""

    columns: list[str]
    quantity: Quantity
    train_column: str | None
    direction_given: bool
    # Neither a name nor an option says whether higher is better, as in columns named seed_0 and seed_1.
    is_unnamed: bool = False
    # Only a number in their names suggests that the columns are repeats, as in acc_1 and acc_5.
    may_differ: bool = False


def size_column(names: list[str], options: CurveOptions, log: ReadLog) -> str:
    if (wanted := options.get("size_column")) is not None:
        return find_column(names, wanted)
    found = column_names.size_columns(names)
    if len(found) == 1:
        return found[0]
    if not found and len(names) == 2:
        named = [find_column(names, each) for each in _given_results(options)]
        if len(others := [name for name in names if name not in named]) == 1:
            return others[0]
    problem = (
        f"{listed(map(quoted, found))} could each be"
        if found
        else f"none of {listed(map(quoted, names), 12)} is named as"
    )
    also = (
        ""
        if any(map(column_names.quantity, names)) or _given_results(options)
        else f" Name the result with {_BY_DIRECTION}."
    )
    raise log.refusal(
        f"{problem} the training size. Call that column n, or name it with {option('size-column')}.{also}"
    )


def only_column(names: list[str], exact: str, fits: Callable[[str], bool]) -> str | None:
    """Returns the name of an optional column, if exactly one matches."""
    found = [exact] if exact in names else list(filter(fits, names))
    return found[0] if len(found) == 1 else None


def result_column(
    names: list[str], size: str, options: CurveOptions, asked: Quantity | None, log: ReadLog
) -> ResultColumns:
    """`asked` is the option's metric, or else the one that a column of the file names."""
    others = [name for name in names if name != size]
    if named := _given_results(options):
        is_score = options.get("score_column") is not None
        if is_score and options.get("error_column") is not None:
            raise log.refusal(f"give {_BY_DIRECTION}, and not both.")
        columns = list(dict.fromkeys(find_column(names, each) for each in named))
        by_name = _quantity_of_given(columns, others, is_score, log)
    elif any(map(column_names.quantity, others)):
        columns = _detected_result(others, asked, log)
        by_name = column_names.quantity(columns[0]) or Quantity("error", is_generic=True)
    else:
        columns = _unnamed_result(others, asked, log)
        return ResultColumns(
            columns, asked or Quantity("error", is_generic=True), None, True, is_unnamed=not asked
        )
    if asked is not None and not named:
        by_name = _quantity_for_metric(by_name, asked, columns[0], "metric" in options, log)
    trained = [name for name in names if column_names.is_of_training(name) and name not in columns]
    trained = [
        name
        for name in trained
        if column_names.quantity(name) == column_names.quantity(columns[0]) is not None
    ]
    return ResultColumns(
        columns,
        by_name if asked is None else Quantity(asked.metric, by_name.is_score),
        trained[0] if len(trained) == len(columns) == 1 else None,
        direction_given=bool(named) or asked is not None,
        may_differ=not named and len(columns) > 1 and all(map(column_names.has_bare_number, columns)),
    )


def _given_results(options: CurveOptions) -> list[Any]:
    given = (options.get("error_column"), options.get("score_column"))
    return [
        name
        for each in given
        if each is not None
        for name in (each if isinstance(each, list | tuple) else [each])
    ]


def _quantity_of_given(columns: list[str], names: list[str], is_score: bool, log: ReadLog) -> Quantity:
    """What the columns that an option names measure. Several must be repeats of one result."""
    if len({(column_names.quantity(name), column_names.is_of_training(name)) for name in columns}) > 1:
        raise log.refusal(
            f"{listed(map(quoted, columns))} are different results, which cannot be averaged. Name just one."
        )
    family = column_names.without_fold(columns[0])
    if left := [name for name in names if name not in columns and column_names.without_fold(name) == family]:
        log.warn(
            "several-results",
            f"used {listed(map(quoted, columns))}, and not {listed(map(quoted, left))}. To use them all, "
            "repeat the flag for each (give a list in Python).",
        )
    by_name = column_names.quantity(columns[0])
    return (
        by_name if by_name and by_name.is_score == is_score else Quantity("error", is_score, is_generic=True)
    )


def _quantity_for_metric(
    by_name: Quantity, asked: Quantity, column: str, by_option: bool, log: ReadLog
) -> Quantity:
    """The column's quantity, given the metric's name. A column called `score` may well hold an RMSE."""
    if by_name.is_generic:
        is_loss = not asked.is_score and not (by_option and (asked.is_fraction or asked.metric[:2] == "1-"))
        return asked if is_loss or (asked.is_score and not by_option) else by_name
    if asked.metric != by_name.metric and not (
        by_name.metric in column_names.EDIT_RATES and asked.metric == "error"
    ):
        raise log.refusal(
            f"the metric is {asked.metric!r}, but column {quoted(column)} gives {by_name.metric!r}. "
            f"Leave out {option('metric')}, or name the column with {_BY_DIRECTION}."
        )
    return by_name


def _unnamed_result(names: list[str], asked: Quantity | None, log: ReadLog) -> list[str]:
    """Finds results that name no metric: a column for each seed, or one that is just called `mean`."""
    for form in ("(test |val )?#", "mean|result" + ("|value|metric value" if asked else "")):
        if found := [name for name in names if re.fullmatch(form, column_names.without_fold(name))]:
            family = column_names.without_fold(found[0])
            return [name for name in found if column_names.without_fold(name) == family]
    raise log.refusal(
        f"it is unclear whether lower or higher is better in "
        f"{listed(map(quoted, names), 12) or 'any column'}. "
        f"Call the result error or accuracy, or name it with {_BY_DIRECTION}."
    )


def _detected_result(names: list[str], asked: Quantity | None, log: ReadLog) -> list[str]:
    found = {name: each for name in names if (each := column_names.quantity(name))}
    held_out = [name for name in found if not column_names.is_of_training(name)]
    if not held_out:
        raise log.refusal(
            f"{listed(map(quoted, found))} was measured on the training rows, so it says little about new "
            f"data. Add a result on a test set, and name it with {_BY_DIRECTION}."
        )
    best = held_out
    for is_preferred in (
        lambda name: asked is not None and found[name].metric == asked.metric and not found[name].is_generic,
        lambda name: name == "error",
        # Ultralytics puts its validation scores under metrics/, and only its losses under val/.
        lambda name: column_names.is_held_out(name) or name.startswith("metrics/"),
        lambda name: found[name].metric == "error" and found[name] != Quantity("error", True, True),
        lambda name: found[name].metric in (*RATES, *column_names.EDIT_RATES),
        lambda name: not found[name].is_score,
        lambda name: "#" in column_names.without_fold(name) and "%" not in name,
        lambda name: "mean" in column_names.words(name),
    ):
        best = list(filter(is_preferred, best)) or best
    if len({column_names.without_fold(name) for name in best}) > 1:
        raise log.refusal(
            f"{listed(map(quoted, best))} could each be the result. Name one with {_BY_DIRECTION}."
        )
    if others := [name for name in held_out if name not in best]:
        log.warn(
            "several-results",
            f"used {listed(map(quoted, best))}, and not {listed(map(quoted, others))}. "
            f"To use another, name it with {_BY_DIRECTION}.",
        )
    return best
