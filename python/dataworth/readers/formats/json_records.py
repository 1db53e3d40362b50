"""JSON Lines and JSON, from text to cells."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from dataworth.readers import size_limits
from dataworth.readers.grid import Cells, distinct_names, joined_words, stripped
from dataworth.readers.log import ReadLog

# Comments and the fences of a code block are allowed between values.
_GAP = re.compile(r"(?:\s|(?://|#|```)[^\n]*+)*+")
START = re.compile(_GAP.pattern + r'(?:(?:\[\s*+)?\{\s*+["}]|\[\s*+\]\s*+$|\[\s*+\[(?s:.*)\]\s*+\]\s*+$)')


class _Number(str):
    """A number, kept as its digits so that it is typed as a CSV file's would be."""


_BETWEEN_WORDS = "\x1f"
_ROW_LABEL = re.compile(r"[-\d(].*|all|full", re.IGNORECASE)
_DECODER = json.JSONDecoder(parse_float=_Number, parse_int=_Number, parse_constant=_Number, strict=False)


def read_json(text: str, log: ReadLog) -> Cells:
    """Reads one object per line, an array of objects, or any orientation that pandas writes."""
    columns: dict[str, list[str | None]] = {}
    lines: list[int] = []
    # Parsing is slow, so the size is first judged by the marks that end a value.
    values = _series([text]).str.count_matches(r'[\d"}\]],|\}\n').item()
    size_limits.check_shape(log.source, values // 10, 10, parsed=True)
    try:
        records, labels = _records(text, log)
        for line, record in records:
            if not isinstance(record, dict):
                raise log.refusal(f'record {line:,} is not an object, such as {{"age": 30}}. Correct it.')
            known = len(columns)
            for name, cell in _flattened(record, ""):
                column = columns.setdefault(name, [])
                if len(column) > len(lines):
                    raise log.refusal(f"record {line:,} has {name!r} twice. Rename one.")
                if len(column) < len(lines):
                    column += [None] * (len(lines) - len(column))
                column.append(cell)
            lines.append(line)
            if len(columns) > known or len(lines) % 1000 == 0:
                size_limits.check_shape(log.source, len(lines), len(columns), parsed=True)
    except RecursionError:
        raise log.refusal("its JSON is nested too deeply. Give a flat object for each row.") from None
    series = []
    for name, column in zip(distinct_names(_series(list(columns)).to_list()), columns.values(), strict=True):
        cells = _series(column + [None] * (len(lines) - len(column))).alias(name)
        has_lists = cells.str.contains(_BETWEEN_WORDS).any()
        series.append(joined_words(cells.str.split(_BETWEEN_WORDS), log) if has_lists else cells)
    row_labels = _series(labels) if labels and len(labels) == len(lines) else None
    return Cells(stripped(pl.DataFrame(series)), np.array(lines, dtype=np.int64), row_labels=row_labels)


def _records(text: str, log: ReadLog) -> tuple[Iterator[tuple[int, Any]], list[str | None]]:
    """Each record with its line or number, and the labels of the rows if they have any."""
    values = _values(text, log)
    first, second = next(values), next(values, None)
    if second is not None:
        return chain((first, second), values), []
    rows, labels = _rows(first[1], log)
    return enumerate(rows, 1), list(map(str, labels))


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


def _rows(whole: Any, log: ReadLog) -> tuple[list[Any], list[Any]]:
    """The rows of a file that is one JSON value, and their labels."""
    if isinstance(whole, list) and whole and _all_are(list, whole):
        log.remarks.append("no header, so the columns are named column_1 and so on")
        return [{f"column_{place}": cell for place, cell in enumerate(row, 1)} for row in whole], []
    if not isinstance(whole, dict):
        return whole if isinstance(whole, list) else [whole], []
    lists = {name: each for name, each in whole.items() if isinstance(each, list)}
    if {"columns", "data"} <= lists.keys() and _all_are(list, lists["data"]):
        names = distinct_names(
            [" ".join(map(str, each)) if isinstance(each, list) else str(each) for each in lists["columns"]]
        )
        return [dict(zip(names, row, strict=False)) for row in lists["data"]], lists.get("index", [])
    if len(lists) == 1 and _all_are(dict, rows := next(iter(lists.values()))):
        if isinstance(schema := whole.get("schema"), dict) and schema.get("primaryKey") == ["index"]:
            return rows, [row.pop("index", None) for row in rows]
        return rows, []
    if whole and _all_are(dict, whole.values()):
        return _keyed_rows(whole, log)
    if lists and lists == whole and all(_all_are(dict, each) for each in lists.values()):
        return _stacked_tables(whole, log), []
    if len({len(each) for each in lists.values()}) > 1:
        raise log.refusal("its JSON lists differ in length. Give each column an entry for each row.")
    size_limits.check_shape(log.source, max(map(len, lists.values()), default=1), len(whole), parsed=True)
    rows = [whole | dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
    return rows or [whole], []


def _keyed_rows(whole: dict[str, dict[str, Any]], log: ReadLog) -> tuple[list[Any], list[Any]]:
    """An object of objects, which may be rows or columns."""
    keys = list(dict.fromkeys(key for each in whole.values() for key in each))
    size_limits.check_shape(log.source, max(len(keys), len(whole)), min(len(keys), len(whole)), parsed=True)
    outer_are_labels, inner_are_labels = (all(map(_ROW_LABEL.fullmatch, each)) for each in (whole, keys))
    if not (outer_are_labels or inner_are_labels) and all(
        _all_are(list, each.values()) for each in whole.values()
    ):
        return _stacked_tables(whole, log), []
    # In order of priority: row labels are numbers or dates, a column has one type, rows outnumber columns.
    by_key = {key: {name: each.get(key) for name, each in whole.items()} for key in keys}
    as_rows = (outer_are_labels, _have_one_type(by_key), len(whole))
    rows = whole if as_rows > (inner_are_labels, _have_one_type(whole), len(keys)) else by_key
    return list(rows.values()), list(rows)


def _stacked_tables(tables: dict[str, Any], log: ReadLog) -> list[Any]:
    """A table under each name, such as a model's, gives one table with the names in column `key`."""
    return [{"key": name} | row for name, table in tables.items() for row in _rows(table, log)[0]]


def _have_one_type(columns: dict[str, dict[str, Any]]) -> bool:
    return all(len(set(map(type, each.values())) - {type(None)}) < 2 for each in columns.values())


def _all_are(kind: type, values: Iterable[Any]) -> bool:
    return all(isinstance(each, kind) for each in values)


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
            yield prefix + key, _BETWEEN_WORDS.join(value)
        else:
            yield from _flattened({str(place): item for place, item in enumerate(value)}, f"{prefix}{key}.")


def _series(cells: list[str | None]) -> pl.Series:
    # JSON can spell half of a surrogate pair, which is not a valid character.
    whole = [
        cell if cell is None or cell.isascii() else cell.encode(errors="replace").decode() for cell in cells
    ]
    return pl.Series(whole, dtype=pl.String)
