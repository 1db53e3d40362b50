"""A TOML file of prices. Its keys are the arguments of `Costs`, and `budget`."""

import re
import tomllib
import unicodedata
import warnings
from collections.abc import Iterator
from dataclasses import fields
from os import PathLike
from typing import Any

from dataworth.model.checks import as_amount, as_count
from dataworth.model.costs import Costs, as_discount_rate, as_price, as_steps, as_text, as_tiering
from dataworth.model.errors import DataworthWarning, InputError, unknown_name
from dataworth.model.wording import MULTIPLES
from dataworth.readers.log import ReadLog, quoted
from dataworth.readers.source import decode, read_bytes, source_name

KEYS = (*(each.name for each in fields(Costs)), "budget")
_COUNT_KEYS = {"tiers": "from", "packs": "size"}
_COUNT = re.compile(r"\d{1,16}|\d{1,3}([_, ']\d{3}){1,5}")
# In quotes, "2.500" may be two and a half thousand.
_UNAMBIGUOUS_NUMBER = re.compile(r"\d+(\.\d\d?)?|0\.\d+")
_WITH_MULTIPLE = re.compile(rf"(\d+(?:\.\d+)?) ?([{''.join(MULTIPLES)}])")
_PERCENT = re.compile(r"(\d+(?:\.\d+)?) ?%")
# In much of the world, 100.000 is a hundred thousand.
MAY_BE_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")
_USUALLY_WHOLE = ("budget", "predictions", "predictions_per_year", "min_order", "the count")
# tomllib's time and memory grow with the square of the points in a key.
_MAX_BYTES, _MAX_POINTS = 1_000_000, 3_000
_PLAIN_NUMBERS = (
    "Write numbers with a decimal point, and without quotes, currency signs or commas, as in 12_500.50"
)


class _FloatWithText(float):
    """A number that remembers how it was written."""

    def __init__(self, text: str) -> None:
        self.text = text


def read_price_file(path: str | PathLike[str]) -> dict[str, Any]:
    """Returns the file's prices. Each is checked alone, because flags or arguments may add others."""
    log = ReadLog(source_name(path), {})
    if not (table := read_toml(path, log)):
        raise log.refusal("it has no prices. Write one price on each line, as in per_example = 0.4.")
    try:
        return {key: checked_price(key, value) for key, value in table.items()}
    except InputError as cause:
        raise log.refusal(str(cause)) from None


def read_toml(path: str | PathLike[str], log: ReadLog) -> dict[str, Any]:
    """The file's keys and values, which `checked_price` takes."""
    data = read_bytes(path, log)
    if len(data) > _MAX_BYTES or data.count(b".") > _MAX_POINTS:
        raise log.refusal(
            "it is far too long for a price file. Write one price on each line, as in per_example = 0.4."
        )
    text = "".join(map(_plain_character, re.sub(r"(?m)^```.*", "", decode(data, log))))
    try:
        return tomllib.loads(text, parse_float=_FloatWithText)
    except (ValueError, RecursionError) as cause:
        raise log.refusal(_syntax_error_message(text, cause)) from None


def parse_count(text: str) -> int | None:
    """A count of examples, with or without marks between its thousands, or written as in 10k."""
    if (number := _with_multiple(text)) is not None and number.is_integer():
        return int(number)
    return int(re.sub(r"\D", "", text)) if _COUNT.fullmatch(text.strip()) else None


def warn_if_thousands(name: str, text: str, *, usually_whole: bool) -> None:
    """Warns of a number such as 100.000, whose point may be meant as a thousands separator."""
    if MAY_BE_THOUSANDS.fullmatch(text) and (usually_whole or text.endswith("0")):
        read, other = f"{float(text):g}", text.replace(".", "_")
        message = f"{name} has {text}, which is read as {read}. Write either {read} or {other}."
        warnings.warn(message, DataworthWarning, stacklevel=2)


def _with_multiple(text: str) -> float | None:
    found = _WITH_MULTIPLE.fullmatch(text.strip())
    return float(f"{found[1]}e{MULTIPLES[found[2]]}") if found else None


def _plain_character(character: str) -> str:
    """Pasted text has no-break spaces, and wide or bold letters and digits, which TOML does not accept.

    Superscripts and fractions are left as they are, because 10⁶ is not 106.
    """
    if unicodedata.category(character) == "Zs":
        return " "
    match unicodedata.decomposition(character).split():
        case ["<wide>" | "<small>" | "<font>", code]:
            return chr(int(code, 16))
    return character


def _syntax_error_message(text: str, cause: Exception) -> str:
    place = re.search(r"at line (\d+)", str(cause))
    line = text.split("\n")[int(place[1]) - 1] if place else text.rstrip().rpartition("\n")[2]
    return (
        f"it is not TOML: {cause!s:.100}, in {quoted(line)}. Give each key once, as key = value. "
        f'{_PLAIN_NUMBERS}. Put text in straight quotes, as in "graduated" or "8%".'
    )


def checked_price(key: str, value: Any) -> Any:
    if key not in KEYS:
        raise unknown_name("key", key[:50], KEYS)
    if key in _COUNT_KEYS:
        return as_steps(
            key.removesuffix("s"),
            [(_as_number("the count", count), _as_number(key, price)) for count, price in _pairs(key, value)],
        )
    if key in ("currency", "title"):
        return as_text(key, value)
    if key == "discount_rate":
        percent = _PERCENT.fullmatch(value.strip()) if isinstance(value, str) else None
        return as_discount_rate(key, float(f"{percent[1]}e-2") if percent else _as_number(key, value))
    if key == "tiering":
        return as_tiering(re.sub(r"[\s_]+", "-", value.strip().lower()) if isinstance(value, str) else value)
    if key == "min_order":
        return as_count(key, _as_number(key, value), least=0)
    return (as_amount if key == "budget" else as_price)(key, _as_number(key, value))


def _as_number(key: str, value: Any) -> Any:
    if isinstance(value, str) and (number := _with_multiple(value)) is not None:
        return number
    if isinstance(value, str) and _UNAMBIGUOUS_NUMBER.fullmatch(value.strip()):
        return float(value)
    if isinstance(value, str):
        raise InputError(f"{key} is the text {quoted(value)}, but must be a number. {_PLAIN_NUMBERS}.")
    if isinstance(value, _FloatWithText):
        warn_if_thousands(f"In the price file, {key}", value.text, usually_whole=key in _USUALLY_WHOLE)
    return float(value) if isinstance(value, float) else value


def _pairs(key: str, value: Any) -> Iterator[tuple[Any, Any]]:
    """From a table of `count = price`, or a list of tables or of pairs."""
    if isinstance(value, dict):
        for name, price in value.items():
            _check_is_not_misplaced(key, name)
            # TOML reads the key 1.000 as a table named 1.
            if (count := parse_count(name)) is None or isinstance(price, dict):
                raise InputError(
                    f"under [{key}], the line with {quoted(name)} is not a count and a price. Write it as "
                    "1000 = 0.4, with no decimal point or range in the count."
                )
            yield count, price
        return
    names = (_COUNT_KEYS[key], "price")
    for entry in value if isinstance(value, list) else [value]:
        for name in entry if isinstance(entry, dict) else ():
            _check_is_not_misplaced(key, name)
        if isinstance(entry, dict) and entry.keys() == set(names):
            yield entry[names[0]], entry[names[1]]
        elif isinstance(entry, list) and len(entry) == 2:
            yield entry[0], entry[1]
        else:
            raise InputError(f"each of the {key} takes {names[0]} and price, but one is {quoted(entry)}.")


def _check_is_not_misplaced(key: str, name: str) -> None:
    if name in KEYS:
        raise InputError(
            f"{name} is below [{key}], so TOML reads it as part of that table. Move it above that line."
        )
