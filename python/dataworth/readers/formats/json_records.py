"""JSON Lines and JSON, from text to cells."""

import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from dataworth.readers import size_limits
from dataworth.readers.grid import Cells, distinct_names, stripped
from dataworth.readers.log import ReadLog

# Between values may stand comments, and the fences of a code block.
_GAP = re.compile(r"(?:\s|(?://|#|```)[^\n]*+)*+")
START = re.compile(_GAP.pattern + r'(?:(?:\[\s*+)?\{\s*+["}]|\[\s*+\]\s*+$)')


class _Number(str):
    """A number, kept as its digits so that it is typed as a CSV file's would be."""


_DECODER = json.JSONDecoder(parse_float=_Number, parse_int=_Number, parse_constant=_Number, strict=False)


def read_json(text: str, log: ReadLog) -> Cells:
    """An object a line, an array of objects, or one object that holds columns."""
    columns: dict[str, list[str | None]] = {}
    lines: list[int] = []
    try:
        for line, record in _records(text, log):
            if not isinstance(record, dict):
                raise log.refusal(f'record {line:,} is not an object, such as {{"age": 30}}. Correct it.')
            for name, cell in _flattened(record, ""):
                column = columns.setdefault(name, [])
                if len(column) > len(lines):
                    raise log.refusal(f"record {line:,} has {name!r} twice. Rename one.")
                if len(column) < len(lines):
                    column += [None] * (len(lines) - len(column))
                column.append(cell)
            lines.append(line)
            size_limits.check_shape(log.source, len(lines), len(columns))
        series = [_series(column + [None] * (len(lines) - len(column))) for column in columns.values()]
    except RecursionError:
        raise log.refusal("its JSON is nested too deeply. Give a flat object for each row.") from None
    names = distinct_names(_series(list(columns)).to_list())
    return Cells(
        stripped(pl.DataFrame(dict(zip(names, series, strict=True)))), np.array(lines, dtype=np.int64)
    )


def _records(text: str, log: ReadLog) -> Iterator[tuple[int, Any]]:
    values = _values(text, log)
    first, second = next(values), next(values, None)
    if second is not None:
        yield from (first, second)
        yield from values
    else:
        yield from enumerate(_rows(first[1], log), 1)


def _values(text: str, log: ReadLog) -> Iterator[tuple[int, Any]]:
    """Each value at the top level, with its line."""
    start, end, line = 0, 0, 1
    while True:
        if gap := _GAP.match(text, end):
            end = gap.end()
        if end == len(text):
            return
        line, start = line + text.count("\n", start, end), end
        try:
            value, end = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as cause:
            raise log.refusal(
                f"line {cause.lineno:,} is not valid JSON ({cause.msg}, column {cause.colno:,}). "
                "Correct or remove it."
            ) from None
        yield line, value


def _rows(whole: Any, log: ReadLog) -> list[Any]:
    """The rows of a file that is one JSON value."""
    if not isinstance(whole, dict):
        return whole if isinstance(whole, list) else [whole]
    lists = {name: each for name, each in whole.items() if isinstance(each, list)}
    if len(lists) == 1 and all(isinstance(each, dict) for each in next(iter(lists.values()))):
        return next(iter(lists.values()))
    if whole and all(isinstance(each, dict) for each in whole.values()):
        keys = dict.fromkeys(key for column in whole.values() for key in column)
        size_limits.check_shape(log.source, len(keys), len(whole))
        return [{name: column.get(key) for name, column in whole.items()} for key in keys]
    if len({len(each) for each in lists.values()}) > 1:
        raise log.refusal("its lists differ in length. Give each column an entry for each row.")
    size_limits.check_shape(log.source, max(map(len, lists.values()), default=1), len(whole))
    return [whole | dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)] or [
        whole
    ]


def _flattened(record: dict[str, Any], prefix: str) -> Iterator[tuple[str, str | None]]:
    """A nested object, or a list of numbers, gives a column for each part."""
    for key, value in record.items():
        if isinstance(value, str):
            yield prefix + key, value
        elif value is None or isinstance(value, bool):
            yield prefix + key, None if value is None else str(value).lower()
        elif isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        elif value and all(type(item) is str for item in value):
            yield prefix + key, " ".join(value)
        else:
            yield from _flattened({str(place): item for place, item in enumerate(value)}, f"{prefix}{key}.")


def _series(cells: list[str | None]) -> pl.Series:
    # JSON can spell half of a surrogate pair, which is no character.
    whole = [
        cell if cell is None or cell.isascii() else cell.encode(errors="replace").decode() for cell in cells
    ]
    return pl.Series(whole, dtype=pl.String)
