"""Detects the type of each column: integers, floats, dates or text."""

from collections.abc import Collection

import numpy as np
import polars as pl

from dataworth.model.wording import counted, listed
from dataworth.readers import size_limits
from dataworth.readers.grid import MISSING_AMONG_VALUES, MISSING_ANYWHERE, Cells, folded
from dataworth.readers.log import ReadLog, quoted
from dataworth.readers.options import DateOrder, Decimal, option
from dataworth.readers.values.dates import Dates, date_order, inferred_order
from dataworth.readers.values.numbers import Numbers, decimal_mark, inferred_mark

_MIN_READABLE_SHARE = 0.8
_MAX_CATEGORIES = 20
_PROBED_CELLS = 500
_POINT_ONLY = r"^-?0\.|\.([0-9]{1,2}$|[0-9]{4})"
_LARGEST_EXACT = 2**53


def typed_frame(
    cells: Cells, as_text: Collection[str], order: DateOrder | None, log: ReadLog
) -> pl.DataFrame:
    """Columns of Int64, Float64, Date, Datetime or String, with null for what is missing."""
    converter = _ColumnConverter(cells, log)
    columns = {column.name: column for column in cells.frame}
    numbers: dict[str, Numbers] = {}
    dates: dict[str, Dates] = {}
    untyped = [name for name, kind in cells.frame.schema.items() if kind == pl.String and name not in as_text]
    plain = {name: typed for name in untyped if (typed := _plain_numbers(columns[name], log)) is not None}
    if len(untyped) - len(plain) > size_limits.MAX_FORMATTED_COLUMNS:
        raise log.refusal(
            f"{len(untyped) - len(plain):,} of its columns contain text, dates or formatted numbers, and "
            f"the limit is {size_limits.MAX_FORMATTED_COLUMNS:,}. Drop some, or pass a data frame to "
            "dataworth.measure."
        )
    columns |= plain | {name: columns[name].cast(pl.String) for name in as_text}
    for name in untyped:
        found = None if name in plain else converter.parse(columns[name])
        if isinstance(found, Numbers):
            numbers[name] = found
        elif found is not None:
            dates[name] = found
    has_points = any(each.dtype == pl.Float64 for each in plain.values())
    file_mark: Decimal | None = "." if has_points else inferred_mark(numbers.values())
    file_order = inferred_order(dates.values())
    for name, each in numbers.items():
        mark = decimal_mark(each, file_mark, cells.plain_numbers, log)
        columns[name] = converter.mapped(columns[name], each.texts, _exact(each.texts, each.values(mark)))
    for name, days in dates.items():
        moments = days.parsed_as[date_order(days, order, file_order, log)]
        columns[name] = converter.mapped(columns[name], days.texts, moments)
    frame = pl.DataFrame([converter.finished(column) for column in columns.values()])
    if marks := sorted(converter.marks_seen - {""}):
        log.remarks.append(f"{listed(map(quoted, marks))} taken as missing")
    return frame


class _ColumnConverter:
    """Works on each column's distinct cells, and records the marks that it takes as missing."""

    def __init__(self, cells: Cells, log: ReadLog) -> None:
        self.lines, self.log = cells.lines, log
        given = log.options.get("missing")
        self.by_option = None if given is None else {"", *(mark.strip().lower() for mark in given)}
        self.marks_seen: set[str] = set()

    def parse(self, column: pl.Series) -> Numbers | Dates | None:
        """The distinct cells as numbers or as dates, where nearly all cells are such."""
        distinct = column.drop_nulls().unique(maintain_order=True)
        texts = distinct.filter(~self._is_mark(distinct, MISSING_AMONG_VALUES))
        if not texts.str.contains(r"[0-9\uff10-\uff19]").any():
            return None
        probe = texts.gather_every(texts.len() // _PROBED_CELLS + 1)
        for kind in (Numbers, Dates):
            if texts.len() > _PROBED_CELLS and kind(probe).readable.sum() < probe.len() / 2:
                continue
            found = kind(texts)
            if self._is_mostly_readable(column, texts, found.readable) and not self._would_merge(
                column, found
            ):
                return found
        return None

    def mapped(self, column: pl.Series, texts: pl.Series, values: pl.Series) -> pl.Series:
        """The column with each text's value in its place."""
        typed = column.replace_strict(texts, values, default=None, return_dtype=values.dtype)
        lost = typed.is_null() & column.is_not_null()
        bad = lost & column.is_in(texts.implode())
        self.marks_seen.update(column.filter(lost & ~bad).unique())
        if bad.any():
            self.log.warn(
                "unreadable-cells",
                f"took {counted(int(bad.sum()), 'cells')} of column {quoted(column.name)} as missing, for "
                f"not being a {'number' if values.dtype.is_numeric() else 'date'}: "
                f"{listed(map(quoted, column.filter(bad).unique(maintain_order=True)), 3)} (first on line "
                f"{self.lines[bad.arg_true()[0]]:,}). Correct them, or keep the column as text with "
                f"{option('text-column')}.",
            )
        percents = texts.str.ends_with("%")
        if percents.any() and (~percents & (values.cast(pl.Float64).abs() > 1)).any():
            raise self.log.refusal(
                f"column {quoted(column.name)} has numbers both with and without a percent sign. Write them "
                f"all the same way, or keep the column as text with {option('text-column')}."
            )
        return typed

    def finished(self, column: pl.Series) -> pl.Series:
        if column.dtype in (pl.String, pl.Categorical, pl.Enum):
            # Declared levels are categories, even if they are spelled null or N/A.
            return self._text(column.cast(pl.String), () if column.dtype == pl.Enum else MISSING_ANYWHERE)
        if isinstance(column.dtype, pl.Datetime):
            moments = column.dt.convert_time_zone("UTC") if column.dtype.time_zone else column
            moments = moments.dt.replace_time_zone(None).dt.cast_time_unit("us")
            return moments.dt.date() if (moments == moments.dt.truncate("1d")).all() else moments
        if column.dtype in (pl.Int64, pl.Date):
            return column
        if column.dtype.is_integer():
            whole = column.cast(pl.Int64, strict=False)
            return whole if whole.null_count() == column.null_count() else column.cast(pl.String)
        return self._finite(column.cast(pl.Float64))

    def _finite(self, numbers: pl.Series) -> pl.Series:
        values = numbers.to_numpy()
        if infinite := int(np.isinf(values).sum()):
            self.log.warn(
                "infinite-cells",
                f"took {counted(infinite, 'infinite numbers')} of column {quoted(numbers.name)} as missing.",
            )
        finite = values[np.isfinite(values)]
        if finite.size < numbers.count():
            numbers = numbers.set(pl.Series(~np.isfinite(values)), None)
        whole = ((finite == np.floor(finite)) & (np.abs(finite) <= _LARGEST_EXACT)).all()
        return numbers.cast(pl.Int64) if whole else numbers

    def _text(self, column: pl.Series, usual_marks: Collection[str]) -> pl.Series:
        distinct = column.drop_nulls().unique(maintain_order=True)
        tidy = distinct.str.normalize("NFC").str.replace_all("[\xa0\u202f]", " ").str.strip_chars()
        # NA is missing among words only in a file that has it among numbers too.
        marks = self._is_mark(tidy, [*usual_marks, "na" if usual_marks and "NA" in self.marks_seen else ""])
        self.marks_seen.update(tidy.filter(marks))
        tidy = tidy.set(marks, None)
        if tidy.str.to_lowercase().is_in(["true", "false"]).all():
            tidy = tidy.str.to_lowercase()
        levels = tidy.drop_nulls().unique(maintain_order=True)
        if self.by_option is None and "NA" in levels:
            self.log.remarks.append(f"'NA' kept as a category of {quoted(column.name)}")
        self._warn_of_lookalikes(levels)
        return column if tidy.equals(distinct) else column.replace_strict(distinct, tidy, default=None)

    def _warn_of_lookalikes(self, levels: pl.Series) -> None:
        if levels.len() > 10 * _MAX_CATEGORIES:
            return
        first_spelling: dict[str, str] = {}
        for level, normalised in zip(levels, folded(levels), strict=True):
            if len(normalised) > 1 and (first := first_spelling.setdefault(normalised, level)) != level:
                self.log.warn(
                    "lookalike-categories",
                    f"column {quoted(levels.name)} has both {quoted(first)} and {quoted(level)}, which "
                    "count as two categories. If they mean the same, spell them the same way.",
                )
                return

    def _would_merge(self, column: pl.Series, found: Numbers | Dates) -> bool:
        """Whether distinct codes would become equal numbers: 007 and 7, 1.1 and 1.10, or very long ids."""
        texts = found.texts
        if isinstance(found, Dates) or not texts.str.contains(r"^[0-9]+(\.[0-9]+)?$").all():
            return False
        collisions = texts.filter(_exact(texts, found.values(".")).is_duplicated())
        if collisions.is_empty() or not texts.str.contains(r"\.").any():
            return not collisions.is_empty()
        # Sections and versions count up to 10 after the point, and never have a zero there, as 1.05 does.
        are_codes = collisions.str.ends_with(".10").any() and not texts.str.contains(r"\.0[0-9]").any()
        if are_codes or (texts.len() <= column.len() / 2 and collisions.str.contains(r"\.").all()):
            first, second = collisions.filter(collisions.cast(pl.Float64) == float(collisions[0]))[:2]
            taken = (
                "different codes. If they are numbers, write them the same way"
                if are_codes
                else f"one number. If they are codes, give {option('text-column')}"
            )
            self.log.warn(
                "lookalike-numbers",
                f"took {first} and {second} in column {quoted(column.name)} to be {taken}.",
            )
        return are_codes

    def _is_mark(self, texts: pl.Series, usual: Collection[str]) -> pl.Series:
        return texts.str.to_lowercase().is_in(["", *(self.by_option or usual)])

    @staticmethod
    def _is_mostly_readable(column: pl.Series, texts: pl.Series, readable: pl.Series) -> bool:
        """A few words among many numbers are mistakes. Among few numbers they are categories: 1, 2, 3+."""
        if readable.all() or not readable.any():
            return bool(readable.all())
        values = int(readable.sum())
        good, given = (int(column.is_in(each.implode()).sum()) for each in (texts.filter(readable), texts))
        return good >= _MIN_READABLE_SHARE * given and (values > _MAX_CATEGORIES or values > max(good / 2, 3))


def _plain_numbers(column: pl.Series, log: ReadLog) -> pl.Series | None:
    """The fast path for the commonest columns: integers, and numbers with a clear decimal point."""
    numbers = column.cast(pl.Float64, strict=False)
    if log.options.get("missing") or not numbers.null_count() == column.null_count() < column.len():
        return None
    whole = column.cast(pl.Int64, strict=False)
    if whole.null_count() == column.null_count():
        return None if column.str.contains("^0.").any() else whole
    if log.options.get("decimal") != "," and column.head(_PROBED_CELLS).str.contains(_POINT_ONLY).any():
        head = column.head(_PROBED_CELLS)  # Values that recur may be codes, such as 1.1 and 1.10.
        may_be_codes = (
            head.n_unique() <= head.len() / 2 or head.n_unique() > numbers.head(_PROBED_CELLS).n_unique()
        )
        return None if may_be_codes and column.n_unique() > numbers.n_unique() else numbers
    return None


def _exact(texts: pl.Series, numbers: pl.Series) -> pl.Series:
    """Integers where all the cells are such, since a float would round a long identifier."""
    whole = texts.cast(pl.Int64, strict=False)
    return numbers if whole.has_nulls() else whole
