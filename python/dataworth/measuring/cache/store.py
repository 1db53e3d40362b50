"""The file that finished fits are kept in. docs/reference/kept-fits.md describes its format."""

import json
import zlib
from collections.abc import Sequence
from os import PathLike
from typing import Any, NamedTuple

from dataworth.storage.sqlite import Database, Format


class FitKey(NamedTuple):
    """Fingerprints of everything that determines a fit's result."""

    data: str
    learner: str
    software: str
    split: str


class KeptFit(NamedTuple):
    """`name` is the learner's. The fields from `value` on are those of its `FitResult`."""

    key: FitKey
    name: str
    n: int
    value: float
    seconds: float
    train_value: float | None
    plain_value: float | None
    warning: str | None


FORMAT = Format(
    noun="file of kept fits",
    application_id=int.from_bytes(b"DWFT"),
    version=1,
    schema=(
        """CREATE TABLE fits (
            data TEXT NOT NULL, learner TEXT NOT NULL, software TEXT NOT NULL, split TEXT NOT NULL,
            name TEXT NOT NULL, n INTEGER NOT NULL,
            value REAL NOT NULL, seconds REAL NOT NULL, train_value REAL, plain_value REAL, warning TEXT,
            checksum INTEGER NOT NULL,
            PRIMARY KEY (data, learner, software, split)
        )""",
    ),
    if_damaged="Delete it, and measure again.",
)


class KeptFitsFile:
    """The file is created when the first fit is kept."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self._database = Database(path, FORMAT, create=True)
        self.name = self._database.name

    def read(self) -> list[KeptFit]:
        with self._database.reading() as sql:
            rows = sql.execute("SELECT * FROM fits").fetchall()
        # SQLite notices a broken structure, but not a changed number.
        if any(len(row) != 12 or row[-1] != _checksum(row[:-1]) for row in rows):
            raise self._database.damaged("a fit does not match its checksum")
        return [KeptFit(FitKey(*row[:4]), *row[4:-1]) for row in rows]

    def keep(self, fit: KeptFit) -> None:
        row = [*fit.key, *map(_as_read_back, fit[1:])]
        with self._database.writing() as sql:
            sql.execute(f"INSERT OR IGNORE INTO fits VALUES ({'?, ' * len(row)}?)", [*row, _checksum(row)])


def _as_read_back(cell: Any) -> Any:
    """The value as SQLite will return it. SQLite stores no NaN, negative zero or lone surrogate."""
    if isinstance(cell, str):
        return cell.encode(errors="backslashreplace").decode()
    if isinstance(cell, float):
        return float(cell) + 0.0 if cell == cell else None
    return cell


def _checksum(row: Sequence[Any]) -> int:
    cells = [cell.hex() if isinstance(cell, float | bytes) else cell for cell in row]
    return zlib.crc32(json.dumps(cells).encode())
