"""How numbers and lists are written in every message and report."""

import math
import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal

from dataworth.model.losses import RATES

# Control characters other than the line feed, lone surrogates, and marks that change the text direction.
_UNPRINTABLE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")
# The letters that may end a count, as in 1.5B, and their powers of ten.
MULTIPLES = {"k": 3, "K": 3, "M": 6, "B": 9, "b": 9, "G": 9, "T": 12}
# Stands in for a currency that has no name, so that an amount never reads as a count.
ANY_CURRENCY = "currency units"
Interval = tuple[float, float]


def bill(amount: float, currency: str | None) -> str:
    """An exact price or payment. With the currency "", it has no unit, as in a table."""
    size = abs(amount)
    if size >= 1e15 or (size < 100 and not math.isclose(size, round(size, 2))):
        digits = Decimal(f"{size:.6g}")
        return _in_currency(amount, f"{digits:f}" if 1e-12 <= size < 100 else f"{digits:e}", currency)
    return _in_currency(amount, f"{size:,.2f}".removesuffix(".00"), currency)


def estimate(amount: float, currency: str | None, interval: Interval | None = None, least: int = 2) -> str:
    """An amount that is forecast, rounded to the digits that its uncertainty supports."""
    return bill(known(amount, interval, least), currency)


def known(value: float, interval: Interval | None = None, least: int = 2) -> float:
    """Rounded to the largest power of ten within a tenth of the interval's width.

    It keeps from `least` to three significant digits.
    """
    digits, width = least, 0 if interval is None else interval[1] - interval[0]
    if value and 0 < width < math.inf:
        digits = min(max(math.floor(math.log10(abs(value))) - math.floor(math.log10(width)) + 2, least), 3)
    return float(f"{value:.{digits}g}")


def _in_currency(amount: float, digits: str, currency: str | None) -> str:
    """A symbol goes before the number, and a code or a word after it."""
    unnamed = singular(ANY_CURRENCY) if digits == "1" else ANY_CURRENCY
    sign, name = "-" * (amount < 0), unnamed if currency is None else currency
    if name and unicodedata.category(name[-1]) == "Sc":
        return f"{sign}{name}{digits}"
    return f"{sign}{digits} {name}".rstrip()


def duration(years: float) -> str:
    """An estimate, in days, months or years."""
    if years >= 2:
        return f"{known(years):,g} years"
    months, days = round(12 * years), max(round(365.25 * years), 1)
    return counted(months, "months") if days > 60 else counted(days, "days")


def number(value: float) -> str:
    """A figure with no unit, for a table or a legend. It has at least four significant digits."""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"


def loss(value: float, metric: str) -> str:
    """A rate as a percentage, or any other loss as a plain number."""
    if metric not in RATES:
        return number(value)
    if value <= 0 or value >= 0.1:
        return f"{value:.1%}"
    return f"{value:.{min(1 - math.floor(math.log10(100 * value)) + (value >= 0.01), 6)}%}"


def chance(probability: float) -> str:
    """A percentage. It is never 0% or 100%, because no forecast is that certain."""
    return "under 1%" if probability < 0.01 else "over 99%" if probability > 0.99 else f"{probability:.0%}"


def printable(text: str) -> str:
    """Replace control characters, which could affect a terminal, by their Python escapes."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def counted(count: int, plural: str) -> str:
    """A count with its noun, such as "1 row" or "2,000 rows"."""
    return f"{count:,} {singular(plural) if count == 1 else plural}"


def singular(plural: str) -> str:
    """The singular of a unit, such as "row", "query" or "hour of audio"."""
    head, of, rest = plural.partition(" of ")
    if head.endswith(("series", "species")):
        return plural
    head = re.sub(r"(?<![fkv])ies$", "ys", head)
    return re.sub(r"(?<=ch|sh|ss)es$|(?<=x)es$|(?<!s)s$", "", head) + of + rest


def size_noun(unit: str) -> str:
    """What advice calls the things that a curve with this unit counts."""
    return "examples" if unit == "rows" else unit


def listed(items: Iterable[object], most: int = 5, between: str = ", ") -> str:
    texts = list(map(str, items))
    return between.join(texts[:most]) + (f" and {len(texts) - most:,} more" if len(texts) > most else "")


def key_text(key: object) -> str:
    """A curve's key as a table shows it."""
    parts = key if isinstance(key, tuple) else [key]
    return ", ".join("(empty)" if each is None else str(each) for each in parts)
