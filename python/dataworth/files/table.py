"""A table as it was read."""

from dataclasses import dataclass

import polars as pl

from dataworth.model.errors import InputError, unknown_name
from dataworth.model.notice import Notice


@dataclass(frozen=True, eq=False)
class Table:
    frame: pl.DataFrame
    source: str
    warnings: tuple[Notice, ...] = ()

    def column(self, name_or_number: str | int) -> str:
        names = self.frame.columns
        text = str(name_or_number)
        if text in names:
            return text
        if text.removeprefix("-").isdecimal():
            if not 1 <= abs(number := int(text)) <= len(names):
                raise InputError(f"There is no column {number}. Give 1 to {len(names)}, or -1 for the last.")
            return names[number - (number > 0)]
        raise unknown_name("column", text, names)

    def describe(self, target: str | int | None = None) -> str:
        return f"Read {self.frame.height:,} rows and {self.frame.width:,} columns from {self.source}."
