"""Finding a table's header among its first rows."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise, takewhile
from statistics import median_high

from dataworth.readers.grid import MISSING_AMONG_VALUES

Row = Sequence[str | None]

_MAX_HEADER_ROW = 50
# In a table that has only text, any row of rare categories could pass for a header.
_MAX_CANDIDATES = 2
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_VALUE = re.compile(
    rf"[-+\u2212($€£¥ ]*[.,]?\d[\d\s.,'/:+\-]*(e[-+]?\d+|t[\d:.+\-]+)?\s*([%km$€£z)]|[ap]m|utc)?"
    r"|[-+]?inf(inity)?"
    rf"|(\d\d?[ \-/.]+)?{_MONTH}[ \-/.,]+\d[\d\s,:apm]*",
    re.IGNORECASE,
)
_STATISTICS = frozenset({"mean", "median", "std", "sem", "var", "min", "max", "count", "size", "sum"})
_YEARS = range(1900, 2101)
_UNIT = re.compile(r"[(\[].*[)\]]|.*:|[%#$€£-]|units?|percent|count|fraction", re.IGNORECASE)


class Head:
    """The first rows of a table, none empty, and what each of its columns usually holds."""

    def __init__(self, rows: Sequence[Row], above_gaps: Collection[int]) -> None:
        self.rows, self.above_gaps = rows, above_gaps
        body = rows[min(len(rows) // 2, _MAX_HEADER_ROW) :]
        self.usual_fill = median_high(_filled_count(row) for row in body)
        self.value_columns: list[int] = []
        self.category_columns: list[int] = []
        for place, column in enumerate(zip(*body, strict=True)):
            cells = [cell for cell in column if _is_present(cell)]
            if cells and sum(map(_is_value, cells)) >= 2 / 3 * len(cells):
                self.value_columns.append(place)
            elif cells and len(set(cells)) <= len(cells) / 2:
                self.category_columns.append(place)

    def header(self, *, certain: bool = False) -> int | None:
        """The position of the header, or None. With `certain`, the user has said that there is one."""
        found: list[int] = []
        for place, row in enumerate(self.rows[:_MAX_HEADER_ROW]):
            if self._could_be_header(place) and (self.value_columns or len(found) < _MAX_CANDIDATES):
                found.append(place)
            elif self.is_full(row) and (not found or self._has_values(row) or not self.value_columns):
                if certain and not found:
                    return place
                break
        if not found:
            return 0 if certain else None
        return max(found, key=self._rank)

    def stacked_names(self) -> tuple[list[str | None], int] | None:
        """The names in a header of several rows, as pandas writes a grouped table, and its count of rows."""
        if names := self._unstacked_names():
            return names, 3
        depth = next(
            (
                place
                for place, row in enumerate(self.rows[:5])
                if self._has_values(row) and not _STATISTICS & set(row)
            ),
            0,
        )
        if depth < 2 or not any(self.rows[0][1:]):
            return None
        *levels, last = (list(row) for row in self.rows[:depth])
        index = list(takewhile(bool, last))
        # The last row has either the names of the index only, or the statistics of the columns above.
        names_index = 0 < len(index) == _filled_count(last) < len(last) and all(levels[-1][len(index) :])
        if not (names_index and (depth > 2 or self._words_among_values(last))):
            if "mean" not in last or last[0] is not None:
                return None
            levels, index = [*levels, last], []
        for upper, lower in pairwise(levels):  # A merged cell spans the columns to its right.
            for at in range(len(index) + 1, len(upper)):
                upper[at] = upper[at] or (upper[at - 1] if lower[at] else None)
        names = [" ".join(filter(None, column)) or None for column in zip(*levels, strict=True)]
        return index + names[len(index) :], depth

    def _unstacked_names(self) -> list[str | None]:
        """The names in a pandas pivot table that has one result above a row of sizes or seeds."""
        if len(self.rows) < 4:
            return []
        top, levels, last = self.rows[:3]
        index: list[str | None] = list(takewhile(bool, last))
        results, numbers = list(filter(None, top)), levels[len(index) :]
        is_pivot = top[0] is None and len(set(results)) == 1 and 0 < len(index) == _filled_count(last)
        if not is_pivot or len(numbers) < 2 or not all(map(_is_value, numbers)) or _is_value(index[0]):
            return []
        level_name = " ".join(filter(None, levels[: len(index)]))
        return index + [f"{results[0]} {level_name} {number}" for number in numbers]

    def is_full(self, row: Row) -> bool:
        """Whether a row has too many cells to be a title, a comment, or a name with its value."""
        comment = (row[0] or "").startswith("# ")
        # The corner of a table whose rows have names is often blank.
        corner = row[0] is None and None not in row[1:]
        return not comment and _filled_count(row) + corner >= min(
            self.usual_fill, max(3, self.usual_fill // 2 + 1)
        )

    def is_caption(self, row: Row) -> bool:
        """Whether a row has only words or dashes in the columns of numbers or dates, like a row of units."""
        words = self._words_among_values(row)
        if self._has_values(row) or any(re.search(r"\d\d", each) for each in words):
            return False
        return bool(words) or set(row) <= {None, "-"}

    def is_doubtful(self, place: int) -> bool:
        """Whether a header has a number or a date in most of the columns of values."""
        return 2 * sum(_is_value(self.rows[place][at]) for at in self.value_columns) > len(self.value_columns)

    def _could_be_header(self, place: int) -> bool:
        row = self.rows[place]
        if _filled_count(row) < max(min(2, self.usual_fill), self.usual_fill / 2):
            return False
        if self._is_numbered(place):
            return True
        recurring = self._recurring_categories(place)
        if not self.value_columns:
            distinct = len(set(row) - {None}) == _filled_count(row)
            return self.is_full(row) and (
                not recurring or (distinct and 2 * recurring < len(self.category_columns))
            )
        words = len(self._words_among_values(row))
        return 2 * words > len(self.value_columns) or (words > 0 and not recurring)

    def _rank(self, place: int) -> tuple[int, bool, bool, int]:
        """Ranks a candidate header. Names are distinct, short, not units or values, and not above a gap."""
        row = self.rows[place]
        cells = {cell for cell in row if cell}
        names = (
            cells
            if self._is_numbered(place)
            else {c for c in cells if not (_UNIT.fullmatch(c) or _is_value(c))}
        )
        is_comment = (row[0] or "").startswith("#")
        return len(names), not is_comment, place not in self.above_gaps, -sum(c.count(" ") > 1 for c in cells)

    def _is_numbered(self, place: int) -> bool:
        """Whether a row is a sequence such as 0, 1, 2 or 2021, 2022, 2023, and the next row is not."""
        row, below = self.rows[place], self.rows[place + 1 :]
        years = [at for at in self.value_columns if _is_value(row[at])]
        if (
            len(years) > 1
            and all(_is_year(row[at]) for at in years)
            and len({row[at] for at in years}) == len(years)
        ):
            return not any(all(_is_year(each[at]) for at in years) for each in below)
        numbers, following = (_even_steps(row) for row in [*self.rows[place : place + 2], ()][:2])
        if not numbers or following or self._recurring_categories(place):
            return False
        return (
            numbers[:2] == [0, 1] or len(numbers) >= 5 or bool(self.category_columns and numbers[0] > 1_900)
        )

    def _has_values(self, row: Row) -> bool:
        return any(_is_value(row[place]) for place in self.value_columns)

    def _words_among_values(self, row: Row) -> list[str]:
        cells = (row[place] for place in self.value_columns)
        return [cell for cell in cells if cell and _is_present(cell) and not _is_value(cell)]

    def _recurring_categories(self, place: int) -> int:
        """How many of a row's categories recur below it. A header's copies, in joined files, don't count."""
        row, below = self.rows[place], self.rows[place + 1 :]
        if Counter(map(tuple, below))[tuple(row)] < len(below) / 10 or self.value_columns:
            below = [each for each in below if each != row]
        return sum(
            row[at] is not None and any(each[at] == row[at] for each in below) for at in self.category_columns
        )


def _filled_count(row: Row) -> int:
    return sum(cell is not None for cell in row)


def _is_present(cell: str | None) -> bool:
    return cell is not None and cell.lower() not in MISSING_AMONG_VALUES


def _is_value(cell: str | None) -> bool:
    return cell is not None and len(cell) < 60 and _VALUE.fullmatch(cell) is not None


def _is_year(cell: str | None) -> bool:
    return cell is not None and len(cell) == 4 and cell.isdecimal() and int(cell) in _YEARS


def _even_steps(row: Row) -> list[int]:
    """A row's numbers, if there are three or more, whole, and rising in even steps."""
    cells = [cell for cell in row if cell and _is_value(cell)]
    if len(cells) < 3 or not all(cell.isdecimal() for cell in cells):
        return []
    numbers = list(map(int, cells))
    steps = {later - earlier for earlier, later in pairwise(numbers)}
    return numbers if len(steps) == 1 and min(steps) > 0 else []
