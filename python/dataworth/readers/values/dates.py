"""Dates and times as people write them. polars infers only some forms, and guesses at 01/02/2024."""

from collections.abc import Iterable

import polars as pl

from dataworth.readers.log import ReadLog, quoted
from dataworth.readers.options import DateOrder, option
from dataworth.readers.values.numbers import plain_characters

ORDERS: tuple[DateOrder, DateOrder] = ("day-first", "month-first")

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    name[:length]: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for length in (3, 4, 9)
} | {f"{number:0{width}}": number for number in range(1, 13) for width in (1, 2)}
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_DAY, _NAME, _YEAR = r"(?<day>\d\d?)(?:st|nd|rd|th|\.)?", r"(?<month>[a-z]{3,9})\.?", r"(?<year>\d{4}|\d\d)"
_TIME = (
    r"(?:(?:t|,? +|_| at )(?<hour>\d\d?)[:.](?<minute>\d\d)(?:[:.](?<second>\d\d)(?:[.,](?<fraction>\d+))?)?"
    r" ?(?<half>[ap])?(?:\.?m\.?)? ?(?:z|utc|gmt)?"
    r"(?:(?<east>[-+])(?<zone>\d\d)(?::?(?<zone_minute>\d\d))?)?)?"
)
# "day" and "month" change places in the first of these when the month comes first.
_EITHER_ORDER = r"(?:(?<day>\d\d?)[/-](?<month>\d\d?)[/-])" + _YEAR
_FORMS = (
    _EITHER_ORDER,
    r"(?<year>\d{4})(?:[-/.]|年|\. )(?<month>\d\d?|[a-z]{3})(?:[-/.]|月|\. )(?<day>\d\d?)[日.]?",
    r"(?<day>\d\d?)\. ?(?<month>\d\d?)\. ?(?<year>\d{4})",
    r"(?<day>\d\d)\.(?<month>\d\d)\.(?<year>\d\d)",
    rf"{_DAY}[ /-]?(?:of )?{_NAME},?[ /-]?{_YEAR}",
    rf"{_NAME}[ /-]{_DAY},?[ /-]{_YEAR}",
    r"(?<year>(?:19|20)\d\d)[-/](?<month>\d\d)(?<day>)",
    r"(?<day>)(?<month>[a-z]{3,9}|\d\d?)[ /-](?<year>(?:19|20)\d\d)",
)
_LAST_YEAR_OF_TWO_DIGITS = 68  # As in POSIX: 68 is 2068, and 69 is 1969.


class Dates:
    """A column of text, parsed with each order of day and month. Times with a zone become UTC."""

    def __init__(self, texts: pl.Series) -> None:
        self.texts = texts
        lower = plain_characters(texts).str.to_lowercase()
        empty = pl.Series(texts.name, dtype=pl.Datetime("us")).extend_constant(None, texts.len())
        self.parsed_as = dict.fromkeys(ORDERS, empty)
        for form in _FORMS:
            pattern = f"^{_WEEKDAY}{form}{_TIME}$".replace(r"\d", "[0-9]")  # Far quicker to compile.
            if not lower.str.contains(pattern).any():
                continue
            parts = lower.str.extract_groups(pattern).struct.unnest()
            day_first = month_first = _datetimes(parts)
            if form == _EITHER_ORDER:
                month_first = _datetimes(parts.rename({"day": "month", "month": "day"}))
            for order, moments in zip(ORDERS, (day_first, month_first), strict=True):
                self.parsed_as[order] = self.parsed_as[order].fill_null(moments)

    @property
    def readable(self) -> pl.Series:
        return self.parsed_as["day-first"].is_not_null() | self.parsed_as["month-first"].is_not_null()

    @property
    def ambiguous(self) -> pl.Series:
        return self.texts.filter(self.parsed_as["day-first"] != self.parsed_as["month-first"])

    def needs(self, order: DateOrder) -> bool:
        """Whether some cell is a valid date only in this order."""
        other = ORDERS[order == "day-first"]
        return bool((self.parsed_as[order].is_not_null() & self.parsed_as[other].is_null()).any())


def inferred_order(columns: Iterable[Dates]) -> DateOrder | None:
    """The order that the unambiguous cells use, if they agree."""
    needed = {order for column in columns for order in ORDERS if column.needs(order)}
    return needed.pop() if len(needed) == 1 else None


def date_order(column: Dates, given: DateOrder | None, of_file: DateOrder | None, log: ReadLog) -> DateOrder:
    """The order from the option, else from the column's own cells, else from the rest of the file."""
    name = quoted(column.texts.name)
    fix = f"Set {option('date-order')} to day-first or month-first"
    if given is None and all(map(column.needs, ORDERS)):
        raise log.refusal(f"column {name} mixes dates that start with the day and with the month. {fix}.")
    order = given or inferred_order([column]) or of_file
    if (ambiguous := column.ambiguous).len():
        if order is None:
            raise log.refusal(
                f"{quoted(ambiguous[0])} in column {name} may start with either the day or the month. {fix}."
            )
        log.remarks.append(f"{order} dates in {name}")
    return order or "day-first"


def _datetimes(parts: pl.DataFrame) -> pl.Series:
    def number(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Int64, strict=False)

    year, hour = number("year"), number("hour").fill_null(0)
    century = pl.when(year <= _LAST_YEAR_OF_TWO_DIGITS).then(2000).otherwise(1900)
    year = pl.when(pl.col("year").str.len_chars() == 2).then(year + century).otherwise(year)
    hour = pl.when(pl.col("half").is_null()).then(hour).otherwise(hour % 12 + 12 * (pl.col("half") == "p"))
    month = pl.col("month").replace_strict(_MONTHS, default=None)
    clock = [hour, number("minute").fill_null(0), number("second").fill_null(0)]
    moment = pl.format("{}-{}-{} {}:{}:{}", year, month, number("day").fill_null(1), *clock)
    zone = (60 * number("zone") + number("zone_minute").fill_null(0)).fill_null(0)
    shift = pl.duration(
        minutes=pl.when(pl.col("east") == "+").then(-zone).otherwise(zone),
        microseconds=pl.col("fraction")
        .str.pad_end(6, "0")
        .str.head(6)
        .cast(pl.Int64, strict=False)
        .fill_null(0),
    )
    return parts.select(
        moment.str.to_datetime("%Y-%m-%d %H:%M:%S", time_unit="us", strict=False) + shift
    ).to_series()
