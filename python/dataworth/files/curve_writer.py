"""Saving a curve as a plain CSV file."""

import csv
import io
import warnings
from collections.abc import Iterable
from dataclasses import asdict
from itertools import zip_longest
from os import PathLike
from pathlib import Path
from typing import Any

from dataworth.files import curve_format
from dataworth.files.atomic import write_atomically
from dataworth.model.curve import PER_FIT, Curve
from dataworth.model.errors import DataworthWarning

_OTHER_FORMATS = (".tsv", ".json", ".jsonl", ".parquet", ".xlsx", ".gz", ".bz2", ".xz", ".zip")


def save_curve(curve: Curve, path: str | PathLike[str]) -> None:
    """Write every field of `curve`, atomically."""
    write_atomically(path, curve_csv(curve))
    if (suffix := Path(path).suffix.lower()) in _OTHER_FORMATS:
        message = f"The curve was saved as plain CSV, although its name ends in {suffix}. Rename it to .csv."
        warnings.warn(message, DataworthWarning, stacklevel=4)


def curve_csv(curve: Curve) -> str:
    """The text of a saved curve. Floats have the shortest digits that read back exactly."""
    columns = _columns(curve)
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow(columns)
    writer.writerows(zip_longest(*columns.values()))
    return text.getvalue()


def _columns(curve: Curve) -> dict[str, Iterable[Any]]:
    columns = {name: values.tolist() for name in PER_FIT if (values := getattr(curve, name)) is not None}
    for name in curve_format.NUMBERS + curve_format.TEXTS:
        if (value := getattr(curve, name)) is not None:
            columns[name] = [curve_format.text_cell(value) if isinstance(value, str) else value] * len(curve)
    columns[curve_format.VERSION_COLUMN] = [curve_format.VERSION] * len(curve)
    lists = {
        "class_counts": curve.class_counts,
        "warnings": [asdict(each) | {"serious": bool(each.serious)} for each in curve.warnings] or None,
        "failures": [asdict(each) | {"n": int(each.n), "split": int(each.split)} for each in curve.failures]
        or None,
    }
    return columns | {
        name: curve_format.list_cells(items, len(curve)) for name, items in lists.items() if items is not None
    }
