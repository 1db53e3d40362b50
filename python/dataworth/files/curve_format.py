"""The layout of a saved curve, which docs/file-formats.md describes. Its writer and reader share it."""

import json
import re
from collections.abc import Iterable
from typing import Any

VERSION = 1
VERSION_COLUMN = "dataworth_format"
# These stand in every row, so that they outlast sorting and the deletion of rows.
NUMBERS = ("owned", "baseline_error")
TEXTS = ("metric", "unit", "learner")
# These are JSON lists, from the first row down.
LISTS = ("class_counts", "warnings", "failures")

_LONGEST_CELL = 30_000  # A spreadsheet cuts a cell at 32,767 characters.
_PLAIN_TEXT = re.compile(r"[A-Za-z][\w.:-]*|1-[a-z]\w*", re.ASCII)


def text_cell(text: str) -> str:
    """A name as it is. Other text as a JSON string, which no spreadsheet runs, trims or retypes."""
    return text if _PLAIN_TEXT.fullmatch(text) else json.dumps(text)


def cell_text(cell: str) -> str:
    return str(json.loads(cell)) if cell.startswith('"') else cell


def list_cells(items: Iterable[Any], rows: int) -> list[str]:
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


def cells_list(cells: Iterable[str]) -> list[Any]:
    return [item for cell in cells for item in json.loads(cell)]
