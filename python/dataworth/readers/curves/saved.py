"""Writing and reading dataworth's own curve files, which docs/reference/file-formats.md describes."""

import csv
import io
import json
import re
import warnings
from collections.abc import Callable, Iterable
from dataclasses import asdict
from itertools import zip_longest
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from dataworth.model.checks import Floats
from dataworth.model.curve import PER_FIT, Curve, FailedFit
from dataworth.model.errors import DataworthWarning
from dataworth.model.notice import Notice
from dataworth.model.wording import listed
from dataworth.readers.log import ReadLog, quoted
from dataworth.storage.atomic import write_atomically

if TYPE_CHECKING:
    import polars as pl

VERSION = 1
VERSION_COLUMN = "dataworth_format"
# These are written in every row, so that they survive sorting and the deletion of rows.
NUMBERS = ("owned", "baseline_error")
TEXTS = ("metric", "unit", "learner")
# These are JSON lists, from the first row down.
LISTS = ("class_counts", "warnings", "failures", "mistake_costs")

_LONGEST_CELL = 30_000  # A spreadsheet cuts a cell at 32,767 characters.
_PLAIN_TEXT = re.compile(r"[A-Za-z][\w.:-]*|1-[a-z]\w*", re.ASCII)


def _escape(text: str) -> str:
    """A name as it is. Other text as a JSON string, which no spreadsheet runs, trims or retypes."""
    return text if _PLAIN_TEXT.fullmatch(text) else json.dumps(text)


def _unescape(cell: str) -> str:
    return str(json.loads(cell)) if cell.startswith('"') else cell


def _list_to_cells(items: Iterable[Any], rows: int) -> list[str]:
    """`items` as JSON lists, in at most `rows` cells."""
    cells: list[list[str]] = [[]]
    length = 0
    for text in map(json.dumps, items):
        if length and length + len(text) > _LONGEST_CELL and len(cells) < rows:
            cells.append([])
            length = 0
        cells[-1].append(text)
        length += len(text) + 2
    return [f"[{', '.join(cell)}]" for cell in cells]


def _list_from_cells(cells: Iterable[str]) -> list[Any]:
    return [item for cell in cells for item in json.loads(cell)]


_OTHER_FORMATS = (".tsv", ".json", ".jsonl", ".parquet", ".xlsx", ".gz", ".bz2", ".xz", ".zip")


def save_curve(curve: Curve, path: str | PathLike[str]) -> None:
    """Write every field of `curve`, atomically."""
    write_atomically(path, curve_csv(curve))
    if (suffix := Path(path).suffix.lower()) in _OTHER_FORMATS:
        message = f"The curve was saved as plain CSV, although its name ends in {suffix}. Rename it to .csv."
        warnings.warn(message, DataworthWarning, stacklevel=3)


def curve_csv(curve: Curve) -> str:
    """The text of a saved curve. Floats have the shortest digits that read back exactly."""
    columns = _columns(curve)
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow(columns)
    writer.writerows(zip_longest(*columns.values()))
    return text.getvalue()


def _columns(curve: Curve) -> dict[str, Iterable[Any]]:
    columns = {name: values.tolist() for name in PER_FIT if (values := getattr(curve, name)) is not None}
    for name in NUMBERS + TEXTS:
        if (value := getattr(curve, name)) is not None:
            columns[name] = [_escape(value) if isinstance(value, str) else value] * len(curve)
    columns[VERSION_COLUMN] = [VERSION] * len(curve)
    lists = {
        "class_counts": curve.class_counts,
        "warnings": [asdict(each) | {"serious": bool(each.serious)} for each in curve.warnings] or None,
        "failures": [asdict(each) | {"n": int(each.n), "split": int(each.split)} for each in curve.failures]
        or None,
        "mistake_costs": curve.mistake_costs or None,
    }
    return columns | {
        name: _list_to_cells(items, len(curve)) for name, items in lists.items() if items is not None
    }


def check_version(frame: "pl.DataFrame", log: ReadLog) -> bool:
    """Whether dataworth saved the file. Refuses a later release's format."""
    if (column := own_column(frame, VERSION_COLUMN)) is None:
        return False
    for version in column.drop_nulls().unique():
        whole = version.replace(",", ".").partition(".")[0]
        if not (whole.isdecimal() and len(whole) < 9 and int(whole) >= 1):
            raise log.refusal(
                f"its {column.name} is {quoted(version)}, which is not a version number. Restore the file."
            )
        if int(whole) > VERSION:
            raise log.refusal(
                f"it is in curve format {whole}, but this version of dataworth reads only up to format "
                f"{VERSION}. Upgrade dataworth."
            )
    return True


def read_details(
    frame: "pl.DataFrame", numbers: Callable[..., Floats], is_saved: bool, log: ReadLog
) -> dict[str, Any]:
    """Arguments of Curve. From another trainer's file, only `owned` and `learner` are taken."""
    names = NUMBERS + TEXTS + LISTS
    details: dict[str, Any] = {}
    for name in names if is_saved else ("owned", "learner"):
        if (column := own_column(frame, name)) is None or not (cells := column.drop_nulls()).len():
            continue
        if name in NUMBERS:
            # Take the largest value, because rows added after a purchase have a larger `owned`.
            if not np.isnan(largest := np.fmax.reduce(numbers(column.name, counts=name == "owned"))):
                details[name] = float(largest)
            continue
        if name in TEXTS and not is_saved:
            details[name] = cells[0] if cells.n_unique() == 1 else None
            continue
        try:
            details[name] = _text(cells) if name in TEXTS else _items(name, cells)
        except (ValueError, TypeError, KeyError, OverflowError, RecursionError) as cause:
            raise log.refusal(
                f"column {quoted(column.name)} is damaged ({cause}). Restore the file, or delete that column."
            ) from None
    return details


def own_column(frame: "pl.DataFrame", name: str) -> "pl.Series | None":
    return next((column for column in frame if column.name.lower().replace(" ", "_") == name), None)


def _text(cells: "pl.Series") -> str:
    if (distinct := cells.unique(maintain_order=True)).len() > 1:
        raise ValueError(f"it has {listed(map(quoted, distinct))}, but must have a single value")
    return _unescape(cells[0])


def _items(name: str, cells: "pl.Series") -> list[Any]:
    items = _list_from_cells(cells)
    if name == "warnings":
        return [
            Notice(str(each["code"]), str(each["message"]), serious=bool(each["serious"])) for each in items
        ]
    if name == "failures":
        return [FailedFit(int(each["n"]), int(each["split"]), str(each["cause"])) for each in items]
    return [(str(label), rows) for label, rows in items]
