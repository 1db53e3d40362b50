"""CSV, TSV and other delimited text, from text to a grid of cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from dataworth.model.checks import Ints
from dataworth.readers import size_limits
from dataworth.readers.grid import Grid
from dataworth.readers.log import ReadLog
from dataworth.readers.options import DELIMITER_NAMES, option

_SAMPLE = 1 << 20
_SAMPLED_LINES = 500
_MIN_AGREEMENT = 0.5
_ONE_COLUMN = "\x1f"
_QUOTED = re.compile(r'(?<![^\s,;|])"(?:[^"]|"")*+"(?![^\s,;|])')


@dataclass(frozen=True)
class StandardCsv:
    """UTF-8 with standard quotes. It starts with an empty line, which stands for line `first_line`."""

    data: bytes
    delimiter: str
    first_line: int


def standard_csv(text: str, log: ReadLog) -> StandardCsv:
    """Find the delimiter, and rewrite the spacing and quotes that polars cannot read."""
    size_limits.check_shape(log.source, text.count("\n"), 1)
    *skipped, text = text.split("\n", min(log.options.get("skip_rows") or 0, len(text)))
    delimiter = log.options.get("delimiter")
    if declared := re.match(r'"?sep=([\t !#-~])"?\n', text):
        text, delimiter = text[declared.end() - 1 :], delimiter or declared[1]
    delimiter = delimiter or _detected_delimiter(text, log)
    if delimiter not in (",", _ONE_COLUMN):
        log.remarks.append(f"separated by {DELIMITER_NAMES.get(delimiter, repr(delimiter))}s")
    if delimiter == " ":
        # NumPy writes its header as a comment.
        text = re.sub(r"(?m)^[ \t]*(# +)?|(?<![ \t])[ \t]+$", "", text).replace("\t", " ")
        if _is_aligned(text):
            text, delimiter = re.sub("  +", "\t", text), "\t"
    # The empty first line keeps polars from taking the text's first bytes for a compressed stream.
    text = "\n" + text + ("" if text.endswith("\n") else "\n")
    if delimiter == " " or not _has_standard_quotes(text, delimiter):
        # Some programs write a quote inside quotes as \", where the standard doubles it.
        doubled = text.replace('\\"', '""')
        is_escaped = delimiter != " " and _has_standard_quotes(doubled, delimiter)
        text = doubled if is_escaped else _requoted(text, delimiter, len(skipped), log)
    return StandardCsv(text.encode(errors="replace"), delimiter, len(skipped))


def _detected_delimiter(text: str, log: ReadLog) -> str:
    """The character that occurs equally often on most lines. Ties go to the rarer one, as in `1,5;2,5`."""
    lines = _QUOTED.sub("x", text[:_SAMPLE]).split("\n")
    lines = [line for line in lines if line.strip() and not line.startswith("```")][:_SAMPLED_LINES]
    lines = [line for line in lines if not line.startswith("#")] or lines
    scores = {mark: _agreement([line.count(mark) for line in lines]) for mark in DELIMITER_NAMES}
    spaced = [0 if re.search(r"[,;|\t] | [,;|]", line) else len(line.split()) - 1 for line in lines]
    scores[" "] = _agreement(spaced) if " " in text[:_SAMPLE] else 0
    best = max(scores, key=lambda mark: scores[mark])
    if scores[best] >= _MIN_AGREEMENT:
        return best
    for mark in "\t;,":
        # Rows that leave out their last, empty cells.
        if lines and all(0 < line.count(mark) <= lines[0].count(mark) for line in lines):
            return mark
    if not any(mark in line for line in lines for mark in "\t;|,"):
        return _ONE_COLUMN
    raise log.refusal(
        "it does not look like a table, since its lines have different numbers of cells. If it is a table, "
        f"set the delimiter with {option('delimiter')}, or skip the text above it with "
        f"{option('skip-rows')}."
    )


def _is_aligned(text: str) -> bool:
    """Whether columns are separated by several spaces, so that single spaces belong to the cells."""
    lines = [line for line in text[:_SAMPLE].split("\n")[:_SAMPLED_LINES] if line]
    wide, any_gap = (_agreement([len(re.findall(gap, line)) for line in lines]) for gap in ("  +", " +"))
    return wide > any_gap


def _agreement(counts: list[int]) -> float:
    """The share of lines that have the commonest count. The first, which may be titles, weigh less."""
    weights: Counter[int] = Counter()
    for place, count in enumerate(counts, 1):
        weights[count] += min(place, 20)
    return max((weight / weights.total() for count, weight in weights.items() if count), default=0)


def _has_standard_quotes(text: str, delimiter: str) -> bool:
    """Whether every quote is where RFC 4180 allows one. polars reads no other quotes reliably."""
    if '"' not in text:
        return True
    mark = f"\\x{ord(delimiter):02x}"
    quoted = r'"(?:[^"\t]|"")*"|"(?:[^"\n]|"")*"' if delimiter == "\t" else '"(?:[^"]|"")*"'
    return bool(pl.Series([text]).str.contains(rf'\A(?:(?:{quoted}|[^"\n{mark}]*)[\n{mark}])*\z').item())


def _requoted(text: str, delimiter: str, first_line: int, log: ReadLog) -> str:
    """The same cells, line for line, quoted as RFC 4180 requires."""
    with _cells_of_any_length():
        rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        requoted, multiline_at = _rewritten(rows, delimiter)
        if delimiter == "\t":
            # Many programs write TSV without quoting, so a cell may well begin with a quotation.
            if multiline_at is None and _is_strictly_valid(text, delimiter):
                return requoted
        elif multiline_at is None or _is_strictly_valid(text, delimiter):
            return requoted
        elif len({line.count(delimiter) for line in text.split("\n") if line.strip()}) > 1:
            raise log.refusal(
                f"a quote opens on line {multiline_at + first_line - 1:,} or below and does not close "
                'where its cell ends. Close it, and double any quote inside a quoted cell ("").'
            )
        log.remarks.append("quotes taken as plain text")
        rows = csv.reader(io.StringIO(text), delimiter=delimiter, quoting=csv.QUOTE_NONE)
        return _rewritten(rows, delimiter)[0]


def _rewritten(rows: Any, delimiter: str) -> tuple[str, int | None]:
    """The rows as standard CSV, and the first line where a cell contains a line end and a delimiter."""
    writer = csv.writer(out := io.StringIO(), delimiter=delimiter, lineterminator="\n")
    line, multiline_at = 1, None
    for row in rows:
        writer.writerow(row)
        if multiline_at is None and any("\n" in cell and delimiter in cell for cell in row):
            multiline_at = line
        line = rows.line_num + 1
    return out.getvalue(), multiline_at


def _is_strictly_valid(text: str, delimiter: str) -> bool:
    try:
        for _ in csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True):
            pass
    except csv.Error:
        return False
    return True


@contextmanager
def _cells_of_any_length() -> Iterator[None]:
    before = csv.field_size_limit(2**31 - 1)
    try:
        yield
    finally:
        csv.field_size_limit(before)


def read_grid(table: StandardCsv, log: ReadLog) -> Grid:
    lines, widths = _row_shapes(table.data, table.delimiter)
    size_limits.check_shape(log.source, lines.size, width := int(widths.max()))
    frame = pl.read_csv(
        table.data,
        has_header=False,
        separator=table.delimiter,
        schema=dict.fromkeys(map(str, range(width)), pl.String),
        missing_columns="insert",
    )
    return Grid(frame, lines + table.first_line, widths)


def _row_shapes(data: bytes, delimiter: str) -> tuple[Ints, Ints]:
    """The line on which each row starts, and its count of cells, which polars does not report."""
    codes = np.frombuffer(data, np.uint8)
    line_ends = np.flatnonzero(codes == ord("\n"))
    marks = codes == ord(delimiter)
    closing = np.arange(line_ends.size)
    if b'"' in data:
        outside = ~np.logical_xor.accumulate(codes == ord('"'))
        marks &= outside
        closing = closing[outside[line_ends]]
    before = np.zeros(closing.size, np.int64)
    for start in range(0, codes.size, step := 1 << 24):
        before += np.searchsorted(np.flatnonzero(marks[start : start + step]) + start, line_ends[closing])
    return np.concatenate([[0], closing[:-1] + 1]), np.diff(before, prepend=0) + 1
