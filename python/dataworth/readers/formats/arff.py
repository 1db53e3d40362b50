"""Weka's ARFF, dense or sparse, from text to cells.

scipy's reader takes no string attributes and no sparse rows, and refuses Weka's own soybean file.
"""

import re
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import polars as pl

from dataworth.readers import size_limits
from dataworth.readers.grid import Cells, distinct_names, stripped
from dataworth.readers.log import ReadLog, quoted

START = re.compile(r"(?:\s*+%[^\n]*+)*+\s*+@(relation|attribute)\b", re.IGNORECASE)

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]++)\s*+(\S.*)", re.IGNORECASE)
_VALUE = re.compile(rf"""\s*+({_QUOTED}|(?!['"])[^,%]*+)\s*+(?:(,)|%.*|$)""")
_SPACED_VALUE = re.compile(rf"""\s*+({_QUOTED}|(?!['"])[^\s,%]++)(?:\s*+(?:%.*|$)|(\s*+,|\s))""")
_SPARSE_ROW = re.compile(rf"\{{((?:{_QUOTED}|[^}}])*+)\}}\s*+(%.*)?")
_SPARSE_ENTRY = re.compile(rf"\s*+([0-9]{{1,9}})\s++({_QUOTED}|[^,]++)\s*+(,|$)")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
# Java's letters for the parts of a date, and strftime's. Longer ones come first.
_DATE_PARTS = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "M+": "%m", "d+": "%d", "H+": "%H"}
_DATE_PARTS |= {"h+": "%I", "m+": "%M", "s+": "%S", r"\.S+": "%.f", "a": "%p", "E+": "%a", "[ZX]+": "%#z"}


def read_arff(text: str, log: ReadLog) -> Cells:
    lines = ((number, line.strip()) for number, line in enumerate(text.split("\n"), 1))
    content = ((number, line) for number, line in lines if line and not line.startswith("%"))
    names, kinds = _attributes(content, log)
    size_limits.check_shape(log.source, text.count("\n") - len(names), len(names), parsed=True)
    # What a sparse row leaves out is 0, or an attribute's first category.
    zeros = [_first_level(kind) if kind[0] == "{" else "0" for kind in kinds]
    rows, numbers = [], []
    for number, line in content:
        row = _sparse(line, zeros) if line.startswith("{") else _dense(line, len(names))
        if row is None or len(row) != len(names):
            raise log.refusal(
                f"line {number:,} ({quoted(line)}) does not have one value for each of the {len(names):,} "
                "attributes. Correct it, and put quotes around values that contain a comma."
            )
        rows.append(row)
        numbers.append(number)
    frame = stripped(pl.DataFrame(rows, schema=dict.fromkeys(distinct_names(names), pl.String), orient="row"))
    return Cells(pl.DataFrame(list(map(_as_declared, frame, kinds))), np.array(numbers, np.int64))


def _as_declared(column: pl.Series, kind: str) -> pl.Series:
    if kind.startswith("{"):
        return column.cast(pl.Enum(column.drop_nulls().unique(maintain_order=True)))
    if kind.lower().startswith("string"):
        return column.cast(pl.Categorical)
    if declared := re.fullmatch(rf"date\s+({_QUOTED}|\S+).*", kind, re.IGNORECASE):
        parts = re.compile("|".join(f"({letters})" for letters in [*_DATE_PARTS, "'[^']*'"]))
        codes = [*_DATE_PARTS.values(), None]
        form = parts.sub(
            lambda part: codes[(part.lastindex or 0) - 1] or part[0][1:-1], _unquoted(declared[1]) or ""
        )
        with suppress(pl.exceptions.PolarsError):  # Dates in another form are read as those of any file are.
            return column.str.to_datetime(form)
    return column


def _first_level(kind: str) -> str | None:
    levels = kind[1:].rpartition("}")[0]
    return (_split(levels, _VALUE if "," in levels else _SPACED_VALUE) or ["0"])[0]


def _attributes(content: Iterator[tuple[int, str]], log: ReadLog) -> tuple[list[str | None], list[str]]:
    """Names and declared kinds. Takes the lines up to @data."""
    names: list[str | None] = []
    kinds: list[str] = []
    for number, line in content:
        if line.lower().startswith("@data") and names:
            return names, kinds
        if (found := _ATTRIBUTE.fullmatch(line)) and not found[2].lower().startswith("relational"):
            names.append(_unquoted(found[1]))
            kinds.append(found[2])
        elif kinds and kinds[-1].startswith("{") and "}" not in kinds[-1] and not line.startswith("@"):
            kinds[-1] += line
        elif not line.lower().startswith("@relation"):
            raise log.refusal(
                f"line {number:,} ({quoted(line)}) is not a numeric, nominal, string or date attribute of "
                "ARFF. Correct it, or save the table as CSV."
            )
    raise log.refusal("it has no @data line. Check that the ARFF file is complete.")


def _dense(line: str, width: int) -> list[str | None] | None:
    """Weka separates values by commas, tabs or spaces, but many files have unquoted spaces inside values."""
    row = _split(line, _VALUE)
    if row and len(row) == 1 < width:
        return _split(line, _SPACED_VALUE)
    if row and len(row) == width + 1 and row[-1] == "":
        return row[:-1]
    return row or _split(line, _SPACED_VALUE)


def _split(line: str, value: re.Pattern[str]) -> list[str | None] | None:
    """None if the quotes are broken."""
    values, end = [], 0
    while found := value.match(line, end):
        values.append(_unquoted(found[1]))
        if not found[2]:
            return values
        end = found.end()
    return None


def _sparse(line: str, zeros: list[str | None]) -> list[str | None] | None:
    if not (whole := _SPARSE_ROW.fullmatch(line)):
        return None
    row, entries, end = list(zeros), whole[1].strip(), 0
    while end < len(entries):
        if not (found := _SPARSE_ENTRY.match(entries, end)) or int(found[1]) >= len(row):
            return None
        row[int(found[1])], end = _unquoted(found[2]), found.end()
    return row


def _unquoted(value: str) -> str | None:
    value = value.strip()
    if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"":
        return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), value[1:-1])
    return None if value == "?" else value
