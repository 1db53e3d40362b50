"""From a grid to a table: its header and body, without titles, empty rows and totals."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from dataworth.model.checks import Ints
from dataworth.model.wording import counted, listed
from dataworth.readers.grid import Cells, Grid, distinct_names, stripped
from dataworth.readers.header import Head
from dataworth.readers.log import ReadLog, quoted
from dataworth.readers.options import option
from dataworth.storage.order_ids import ORDER_ID, PATTERN

_HEAD_ROWS = 300
_HEAD_COLUMNS = 200
_MAX_FOOTER_ROWS = 5
_RULE = re.compile(r":?[-=+]{3,}:?|```\w*")
_SUMMARY = re.compile(r"(grand )?(total|sum|average|mean|summe|gesamt)s?:?", re.IGNORECASE)


def find_table(grid: Grid, log: ReadLog, *, plain_numbers: bool = True) -> Cells:
    grid, order_ids = _without_pasted_ids(grid)
    frame = stripped(grid.frame)
    sheet = _Sheet(frame, grid, log)
    sheet.drop_empty_rows()
    header = sheet.take_header()
    sheet.drop_footer()
    names = sheet.column_names(header)
    rows = sheet.rows
    is_contiguous = rows.size and np.ptp(rows) < rows.size
    body = frame.slice(int(rows[0]), rows.size) if is_contiguous else frame[rows]  # A slice copies nothing.
    body = pl.DataFrame([body.to_series(place).alias(name) for place, name in names.items()])
    if order_ids is not None:
        earlier = body.get_column(ORDER_ID, default=None)
        body = body.with_columns(pl.coalesce(order_ids[rows], earlier).alias(ORDER_ID))
    return Cells(body, grid.lines[rows], plain_numbers)


def _without_pasted_ids(grid: Grid) -> tuple[Grid, pl.Series | None]:
    """Splits off the ids of labelled rows that were pasted below a table with fewer columns."""
    if grid.frame.is_empty() or (ids := grid.frame.to_series(-1))[0] is not None:
        return grid, None
    if not (ids.count() and ids.dtype == pl.String and ids.str.contains(PATTERN).all()):
        return grid, None
    above = grid.frame[: ids.is_not_null().arg_max()]
    if not (width := max((place for place, each in enumerate(above, 1) if each.count()), default=0)):
        return grid, None
    return replace(grid, frame=grid.frame[:, :width], widths=np.minimum(grid.widths, width)), ids


class _Sheet:
    """Narrows down `rows`, the positions of the rows that may be data, and warns of what it leaves out."""

    def __init__(self, frame: pl.DataFrame, grid: Grid, log: ReadLog) -> None:
        self.frame, self.lines, self.widths, self.log = frame, grid.lines, grid.widths, log
        self.filled = frame.select(pl.all().is_not_null()).to_numpy()
        self.rows: Ints = np.flatnonzero(self.filled.any(axis=1))
        self.header_width = 0

    def drop_empty_rows(self) -> None:
        """Rules and code fences, as around a table in Markdown, count as empty."""
        edges = np.union1d(self.rows[:5], self.rows[-2:])
        rules = [at for at in edges if all(_RULE.fullmatch(cell) for cell in self._cells(at))]
        self.rows = self.rows[~np.isin(self.rows, rules)]
        if not self.rows.size:
            raise self.log.refusal("it has no rows. Give a file that has a row for each example.")

    def take_header(self) -> list[str | None] | None:
        """Returns the column names, if there are any, and keeps only the rows below them."""
        rows = self.rows[:_HEAD_ROWS]
        columns = np.flatnonzero(self.filled[rows].any(axis=0))
        columns = np.union1d(columns[: _HEAD_COLUMNS // 2], columns[-_HEAD_COLUMNS // 2 :])
        head = Head(self.frame[rows, columns.tolist()].rows(), np.flatnonzero(np.diff(rows) > 1).tolist())
        wanted, skipped = self.log.options.get("header"), "skip_rows" in self.log.options
        if wanted is not False and columns.size == self.frame.width and (stacked := head.stacked_names()):
            names, depth = stacked
            self.log.remarks.append(f"a header of {depth} rows")
            self.rows, self.header_width = self.rows[depth:], len(names)
            return names
        place = None if wanted is False else head.header(certain=bool(wanted))
        if skipped and (wanted or place is not None):
            place = 0
        if place is None:
            self.log.remarks.append("no header, so the columns are named column_1 and so on")
            titles = 0
            while not skipped and titles < len(rows) - 1 and self._is_title(head, titles):
                titles += 1
            self._leave_out(rows[:titles], "above the table")
            return None
        self._leave_out(rows[:place], "above the header")
        header = self._aligned(rows[place], rows[place + 1 :])
        self.rows = self.rows[1:]
        if place + 2 < len(rows) and not skipped and head.is_caption(head.rows[place + 1]):
            self._leave_out(self.rows[:1], "below the header, where there are words in place of numbers")
        if not wanted and head.is_doubtful(place):
            self.log.warn(
                "doubtful-header",
                f"took line {self.lines[rows[place]]:,} as the header, although it is mostly numbers. If it "
                "is data, give --no-header (header=False in Python).",
            )
        if head.value_columns:
            self._drop_copies_of(rows[place])
        return header

    def drop_footer(self) -> None:
        usual_width = np.median(self.widths[self.rows]) if self.rows.size else 0
        for _ in range(min(_MAX_FOOTER_ROWS, self.rows.size - 2)):
            last = self.rows[-1]
            first = self.frame.to_series(int(self.filled[last].argmax()))
            label = first[int(last)]
            is_summary = _SUMMARY.fullmatch(label) and (first == label).sum() == 1
            is_note = self.widths[last] == 1 < usual_width and not label[0].isdigit()
            if not (is_summary or is_note):
                return
            self._leave_out(self.rows[-1:], "below the table")

    def column_names(self, header: list[str | None] | None) -> dict[int, str]:
        """The name of each column that has a name or a value, by its place."""
        used = np.asarray(self.filled[self.rows].any(axis=0))
        if header is None:
            # Without a header, columns are identified by number, so an empty column is kept.
            used = np.logical_or.accumulate(used[::-1])[::-1]
        else:
            used |= np.array([name is not None for name in header])
        if self.rows.size:
            self._check_widths(int(np.flatnonzero(used)[-1]) + 1, header)
        places = np.flatnonzero(used).tolist()
        given = [header[place] if header else None for place in places]
        names = distinct_names(given)
        if repeats := [
            new for old, new in zip(given, names, strict=True) if old and new != " ".join(old.split())
        ]:
            self.log.warn(
                "repeated-names",
                "some column names are repeated, so the copies were renamed to "
                f"{listed(map(quoted, repeats))}.",
            )
        return dict(zip(places, names, strict=True))

    def _check_widths(self, width: int, header: list[str | None] | None) -> None:
        widths = self.widths[self.rows]
        usual = int(np.bincount(widths).argmax())
        allowed = usual if header is None else self.header_width
        if (long := self.rows[self.filled[self.rows, allowed:].any(axis=1)]).size:
            raise self.log.refusal(
                f"line {self.lines[long[0]]:,} has {self.widths[long[0]]:,} cells, but the table has "
                f"{counted(allowed, 'columns')}. Put quotes around cells that contain the delimiter, such "
                f"as numbers with a decimal comma, or set the delimiter with {option('delimiter')}."
            )
        if (short := self.rows[widths < width]).size:
            self.log.warn(
                "short-rows",
                f"{counted(short.size, 'rows')} had fewer than {width:,} cells (line "
                f"{listed(self.lines[short])}). Their last cells were taken as missing. Check that the file "
                "is complete.",
            )

    def _aligned(self, at: int, below: Ints) -> list[str | None]:
        """R gives no name to its first column, of row names, and writes no empty cell for it."""
        names, self.header_width = list(self.frame.row(int(at))), int(self.widths[at])
        if below.size > 1 and (self.widths[below] == self.header_width + 1).all():
            first = self.frame.to_series(0)[below]
            if self.filled[below, self.header_width].any() and first.to_list() == [
                str(n + 1) for n in range(below.size)
            ]:
                self.header_width += 1
                self.log.warn("row-names", "took the first column as row numbers, since the header omits it.")
                return [None, *names[:-1]]
        return names

    def _is_title(self, head: Head, place: int) -> bool:
        row, at = head.rows[place], self.rows[place]
        narrow = self.widths[at] != np.median(self.widths[self.rows[:_HEAD_ROWS]])
        return not head.is_full(row) and bool(narrow or (self.filled[at].sum() == 1 and head.is_caption(row)))

    def _drop_copies_of(self, header: int) -> None:
        """Files that were joined end to end repeat their header."""
        names = self.frame.row(int(header))
        copies = self.rows
        for place, name in enumerate(names[:_HEAD_COLUMNS]):
            if name is not None and copies.size:
                copies = copies[(self.frame.to_series(place) == name).fill_null(False).to_numpy()[copies]]
        self._leave_out(copies, "that repeated the header")

    def _leave_out(self, rows: Ints, where: str) -> None:
        if not rows.size:
            return
        self.rows = self.rows[~np.isin(self.rows, rows)]
        self.log.warn(
            "skipped-rows",
            f"left out {counted(rows.size, 'rows')} {where} (line {listed(self.lines[rows])}: "
            f"{quoted(' '.join(self._cells(rows[0])))}).",
        )

    def _cells(self, at: int) -> list[str]:
        return [cell for cell in self.frame.row(int(at)) if cell is not None]
