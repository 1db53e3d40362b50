"""The options for reading a file. Each is also a flag on the command line."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict

from dataworth.model.checks import as_count
from dataworth.model.errors import InputError, unknown_name

Decimal = Literal[".", ","]
DateOrder = Literal["day-first", "month-first"]

DELIMITER_NAMES = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", " ": "space"}
_CHOICES = {"decimal": (".", ","), "date_order": ("day-first", "month-first")}


class FileOptions(TypedDict, total=False):
    """The options for any file. An option that is absent, or None, is detected from the file."""

    delimiter: str | None
    decimal: Decimal | None
    encoding: str | None
    header: bool | None
    skip_rows: int | None
    sheet: str | int | None
    missing: str | Iterable[str] | None
    where: Mapping[str, Any] | None


class TableOptions(FileOptions, total=False):
    date_order: DateOrder | None
    text_columns: str | Iterable[str | int] | None
    merge_by: str | int | None


class CurveOptions(FileOptions, total=False):
    size_column: str | int | None
    error_column: str | int | Sequence[str | int] | None
    score_column: str | int | Sequence[str | int] | None
    percent: bool | None
    best_per_size: bool | None
    full_size: int | None
    classes: int | None
    metric: str | None
    owned: int | None
    unit: str | None


def checked(options: Mapping[str, Any], kind: type[FileOptions]) -> Any:
    """Validates the options, and returns those that are set, in a standard form."""
    for name in options.keys() - kind.__annotations__:
        raise unknown_name("option", name, kind.__annotations__)
    given = {name: value for name, value in options.items() if value is not None}
    for name, choices in _CHOICES.items():
        if given.get(name, choices[0]) not in choices:
            raise InputError(f"{name} is {given[name]!r}. Give {choices[0]!r} or {choices[1]!r}.")
    for name in given.keys() & {"header", "percent", "best_per_size"}:
        if not isinstance(given[name], bool):
            raise InputError(f"{name} is {given[name]!r}. Give True or False.")
    for name in given.keys() & {"missing", "text_columns"}:
        several = isinstance(given[name], Iterable) and not isinstance(given[name], str)
        given[name] = tuple(map(str, given[name] if several else [given[name]]))
    if not isinstance(given.get("where", {}), Mapping):
        raise InputError(f"where is {given['where']!r}. Give columns and values, as in {{'model': 'tree'}}.")
    for name in given.keys() & {"skip_rows", "full_size", "classes"}:
        given[name] = as_count(name, given[name], least=int(name != "skip_rows"))
    if "delimiter" in given:
        given["delimiter"] = _delimiter(given["delimiter"])
    return given


def option(flag: str) -> str:
    """How a message names an option, to users of the command line and of Python alike."""
    keyword = {"text-column": "text_columns"}.get(flag, flag.replace("-", "_"))
    return f"--{flag} ({keyword}= in Python)"


def _delimiter(given: object) -> str:
    by_name = {name: mark for mark, name in DELIMITER_NAMES.items()} | {"\\t": "\t"}
    mark = by_name.get(str(given).lower(), str(given))
    if len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0':
        raise InputError(f"The delimiter is {given!r}. Give one ASCII character, 'tab' or 'space'.")
    return mark
