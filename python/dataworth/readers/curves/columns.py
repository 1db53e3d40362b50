"""Choosing the rows and columns of a curve file."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from dataworth.model.losses import RATES
from dataworth.model.wording import listed
from dataworth.readers.curves import column_names
from dataworth.readers.curves.column_names import Quantity
from dataworth.readers.grid import Cells
from dataworth.readers.log import ReadLog, quoted
from dataworth.readers.options import CurveOptions, option
from dataworth.readers.table import find_column

_BY_DIRECTION = f"{option('error-column')} if lower is better, or {option('score-column')} if higher is"


@dataclass(frozen=True)
class Measure:
    """The columns, one or one for each fold, that hold the loss or score."""

    columns: list[str]
    quantity: Quantity
    train_column: str | None
    direction_given: bool


def picked_rows(cells: Cells, where: Mapping[str, Any], log: ReadLog) -> Cells:
    """The rows that `where` picks."""
    for wanted, value in where.items():
        column = cells.frame[find_column(cells.frame.columns, wanted)]
        kept = (column.str.to_lowercase() == str(value).strip().lower()).fill_null(False)
        if not kept.any():
            raise log.refusal(f"no row has {column.name}={value}. Choose from: {_levels(column)}.")
        cells = replace(cells, frame=cells.frame.filter(kept), lines=cells.lines[kept.to_numpy()])
    return cells


def check_one_curve(frame: pl.DataFrame, size: str, log: ReadLog) -> None:
    """Several models' results in one file would pass for one noisy curve."""
    for column in frame.drop(size):
        if _tells_curves_apart(column, frame[size]):
            example = quoted(f"{column.name}={column.drop_nulls()[-1]}")
            raise log.refusal(
                f"it holds a curve for each {quoted(column.name)}: {_levels(column)}. Choose one with "
                f"{option('where')}, as in {example}. If they are repeats of one, call that column split."
            )


def _tells_curves_apart(column: pl.Series, sizes: pl.Series) -> bool:
    levels = column.drop_nulls().unique()
    if levels.len() < 2:
        return False
    some = levels.head(10)
    if any(map(column_names.is_of_training, some)) and any(map(column_names.is_held_out, some)):
        return True
    pairs = pl.DataFrame({"level": column, "size": sizes}).drop_nulls().n_unique()
    if column_names.is_setting(column.name):
        return not pairs == levels.len() == sizes.n_unique()
    is_words = some.str.contains("^[A-Za-z]").all() and not column_names.is_repeat(column.name)
    at_every_size = pairs == levels.len() * sizes.n_unique() > levels.len()
    return at_every_size and (is_words or column_names.words(column.name) in (["epoch"], ["step"]))


def size_column(names: list[str], options: CurveOptions, log: ReadLog) -> str:
    if (wanted := options.get("size_column")) is not None:
        return find_column(names, wanted)
    found = [name for name in names if column_names.is_size(name)]
    found = (
        [name for name in found if name == "n"] or list(filter(column_names.is_of_training, found)) or found
    )
    if len(found) == 1:
        return found[0]
    if not found and len(names) == 2:
        named = [find_column(names, each) for each in _named_measures(options)]
        if len(others := [name for name in names if name not in named]) == 1:
            return others[0]
    problem = (
        f"{listed(map(quoted, found))} could each be"
        if found
        else f"none of {listed(map(quoted, names), 12)} is named as"
    )
    also = (
        ""
        if any(map(column_names.quantity, names)) or _named_measures(options)
        else f" Name the result with {_BY_DIRECTION}."
    )
    raise log.refusal(
        f"{problem} the training size. Call it n, or name it with {option('size-column')}.{also}"
    )


def only_column(names: list[str], exact: str, fits: Callable[[str], bool]) -> str | None:
    """An optional column, if just one bears such a name."""
    found = [exact] if exact in names else list(filter(fits, names))
    return found[0] if len(found) == 1 else None


def result_column(
    names: list[str], size: str, options: CurveOptions, metric: str | None, log: ReadLog
) -> Measure:
    asked = None if metric is None else column_names.named_metric(metric)
    if named := _named_measures(options):
        if len(named) > 1:
            raise log.refusal(f"give {_BY_DIRECTION}, and not both.")
        columns = [find_column(names, named[0])]
        said = _directed(column_names.quantity(columns[0]), is_score=options.get("score_column") is not None)
    else:
        columns = _found_measure([name for name in names if name != size], asked, log)
        said = column_names.quantity(columns[0]) or Quantity("error", is_vague=True)
    if asked is not None and not said.is_vague and not named and asked.metric != said.metric:
        raise log.refusal(
            f"the metric is {metric!r}, but column {quoted(columns[0])} gives {said.metric!r}. "
            f"Leave out {option('metric')}, or name the column with {_BY_DIRECTION}."
        )
    trained = [name for name in names if column_names.is_of_training(name) and name not in columns]
    trained = [
        name
        for name in trained
        if column_names.quantity(name) == column_names.quantity(columns[0]) is not None
    ]
    return Measure(
        columns,
        said if asked is None else Quantity(asked.metric, said.is_score),
        trained[0] if len(trained) == len(columns) == 1 else None,
        direction_given=bool(named) or asked is not None,
    )


def _named_measures(options: CurveOptions) -> list[str | int]:
    return [each for each in (options.get("error_column"), options.get("score_column")) if each is not None]


def _directed(said: Quantity | None, *, is_score: bool) -> Quantity:
    return said if said and said.is_score == is_score else Quantity("error", is_score, is_vague=True)


def _found_measure(names: list[str], asked: Quantity | None, log: ReadLog) -> list[str]:
    found = {name: each for name in names if (each := column_names.quantity(name))}
    if not found:
        raise log.refusal(
            f"it is unclear whether lower or higher is better in "
            f"{listed(map(quoted, names), 12) or 'any column'}. "
            f"Call the result error or accuracy, or name it with {_BY_DIRECTION}."
        )
    held_out = [name for name in found if not column_names.is_of_training(name)]
    if not held_out:
        raise log.refusal(
            f"{listed(map(quoted, found))} was measured on the training rows, which says little of new ones. "
            f"Add a test error, or name the column with {_BY_DIRECTION}."
        )
    best = held_out
    for is_preferred in (
        lambda name: asked is not None and found[name].metric == asked.metric and not found[name].is_vague,
        lambda name: name == "error",
        column_names.is_held_out,
        lambda name: found[name].metric == "error" and found[name] != Quantity("error", True, True),
        lambda name: found[name].metric in RATES,
        lambda name: not found[name].is_score,
        lambda name: "#" in column_names.without_fold(name),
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


def _levels(column: pl.Series) -> str:
    return listed(map(quoted, column.drop_nulls().unique(maintain_order=True)))
