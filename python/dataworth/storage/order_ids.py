"""The id that a row gets in a file to label, such as `dw2-1042-7f3a9c`.

It holds the round that chose the row, or 0 if it was drawn at random; its number in the pool, from 1; and a
checksum of its cells. It starts with a letter, so that no spreadsheet takes it for a number or a date.
"""

import re
import zlib
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from dataworth.model.checks import Ints

ORDER_ID = "dataworth_id"
# The same for a row in a file to check, such as `row1042-7f3a9c`.
ROW_ID = "dataworth_row"
PATTERN = r"^dw([0-9]{1,9})-([0-9]{1,9})-([0-9a-f]{6})$"


class OrderIds(NamedTuple):
    """Each array has -1 for a cell that holds no id."""

    rounds: Ints
    positions: Ints
    checksums: Ints


def checksum_of(cells: Iterable[str | None]) -> int:
    return zlib.crc32("\n".join(cell or "" for cell in cells).encode()) & 0xFFFFFF


def order_id(round: int, position: int, checksum: int) -> str:
    return f"dw{round}-{position + 1}-{checksum:06x}"


def parse_order_ids(cells: Iterable[object]) -> OrderIds:
    match = re.compile(PATTERN).match
    found = (match(cell.strip().lower()) if isinstance(cell, str) else None for cell in cells)
    parts = [(int(each[1]), int(each[2]) - 1, int(each[3], 16)) if each else (-1, -1, -1) for each in found]
    return OrderIds(*np.array(parts, np.int64).reshape(-1, 3).T)
