"""Reading what a curve file says of the whole curve: its format, metric, warnings and the like."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from dataworth.files import curve_format
from dataworth.files.reading import Reading, quoted
from dataworth.model.arrays import Floats
from dataworth.model.curve import FailedFit
from dataworth.model.notice import Notice
from dataworth.model.wording import listed


def check_version(frame: pl.DataFrame, reading: Reading) -> bool:
    """Whether dataworth saved the file. Refuses a later release's format."""
    if (column := _column(frame, curve_format.VERSION_COLUMN)) is None:
        return False
    for version in column.drop_nulls().unique():
        whole = version.replace(",", ".").partition(".")[0]
        if not (whole.isdecimal() and len(whole) < 9 and int(whole) >= 1):
            raise reading.refusal(
                f"its {column.name} is {quoted(version)}, which is no version. Restore the file."
            )
        if int(whole) > curve_format.VERSION:
            raise reading.refusal(
                f"it is in curve format {whole}, and this release reads up to format {curve_format.VERSION}. "
                "Upgrade dataworth."
            )
    return True


def read_details(
    frame: pl.DataFrame, numbers: Callable[..., Floats], is_saved: bool, reading: Reading
) -> dict[str, Any]:
    """Arguments of Curve. From another trainer's file, only `owned`, `metric` and `learner` are taken."""
    names = curve_format.NUMBERS + curve_format.TEXTS + curve_format.LISTS
    details: dict[str, Any] = {}
    for name in names if is_saved else ("owned", "metric", "learner"):
        if (column := _column(frame, name)) is None or not (cells := column.drop_nulls()).len():
            continue
        if name in curve_format.NUMBERS:
            # Rows added after a purchase own more than the earlier ones.
            details[name] = float(np.fmax.reduce(numbers(column.name, counts=name == "owned")))
            continue
        try:
            details[name] = _text(cells) if name in curve_format.TEXTS else _items(name, cells)
        except (ValueError, TypeError, KeyError, OverflowError, RecursionError) as cause:
            raise reading.refusal(
                f"column {quoted(column.name)} is damaged ({cause}). Restore the file, or delete that column."
            ) from None
    return details


def _column(frame: pl.DataFrame, name: str) -> pl.Series | None:
    return next((column for column in frame if column.name.lower().replace(" ", "_") == name), None)


def _text(cells: pl.Series) -> str:
    if (distinct := cells.unique(maintain_order=True)).len() > 1:
        raise ValueError(f"it holds {listed(map(quoted, distinct))}, where a curve has one")
    return curve_format.cell_text(cells[0])


def _items(name: str, cells: pl.Series) -> list[Any]:
    items = curve_format.cells_list(cells)
    if name == "warnings":
        return [
            Notice(str(each["code"]), str(each["message"]), serious=bool(each["serious"])) for each in items
        ]
    if name == "failures":
        return [FailedFit(int(each["n"]), int(each["split"]), str(each["cause"])) for each in items]
    return [(str(label), rows) for label, rows in items]
