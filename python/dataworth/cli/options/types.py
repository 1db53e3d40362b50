"""The types of flags: how numbers, lists and ranges are written, and how options are combined."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import click
import numpy as np

from dataworth.model.checks import (
    Floats,
    as_amount,
    as_amounts,
    as_count,
    as_counts,
    as_probability,
    check_memory,
)
from dataworth.model.costs import as_discount_rate, as_price, rounded
from dataworth.model.errors import InputError
from dataworth.model.wording import MULTIPLES
from dataworth.readers.log import quoted
from dataworth.readers.prices import MAY_BE_THOUSANDS, warn_if_thousands

Command = TypeVar("Command", bound=Callable[..., Any])

_SUFFIXES = {letter: f"e{power}" for letter, power in MULTIPLES.items()}
_USUALLY_WHOLE = ("--budget", "--predictions", "--predictions-per-year")
_GROUPED_DIGITS = re.compile(r",0\d\d(?![\d.])")


def stacked(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    """Several options as one decorator, listed in the help in the order given."""

    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def parse_number(text: str, suffixes: dict[str, str] = _SUFFIXES) -> float:
    """As Python writes a number, or with a suffix, as in 10k. Raises ValueError for anything else."""
    text = text.strip()
    return float(text[:-1] + suffixes[text[-1]] if text[-1:] in suffixes else text)


def parse_amount(flag: str, text: str) -> float:
    """Like `parse_number`, with a warning if a point may be meant as a thousands separator."""
    context = click.get_current_context(silent=True)
    if not (context and context.resilient_parsing):  # The shell is not completing a word.
        warn_if_thousands(flag, text.strip(), usually_whole=flag in _USUALLY_WHOLE)
    return parse_number(text)


class _Number(click.ParamType):  # type: ignore[type-arg]
    name = "number"

    def __init__(self, check: Callable[[str, Any], Any], fix: str) -> None:
        self._check, self._fix = check, fix

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        flag = param.opts[-1] if param else "The value"
        try:
            number = self._parse(flag, value) if isinstance(value, str) else value
        except ValueError:
            raise InputError(f"{flag} is {quoted(value)}. {self._fix}") from None
        return self._check(flag, number)

    def _parse(self, flag: str, text: str) -> float:
        return parse_amount(flag, text)


class _Rate(_Number):
    def _parse(self, flag: str, text: str) -> float:
        return parse_number(text, {"%": "e-2"})


class Count(_Number):
    def __init__(self, least: int = 1) -> None:
        fix = "Give a whole number with no thousands separator, as in 20000, 2e4, 20k or 1B."
        super().__init__(partial(as_count, least=least), fix)

    def _parse(self, flag: str, text: str) -> float:
        if MAY_BE_THOUSANDS.fullmatch(text):
            raise ValueError
        return parse_number(text)


class OpenChoice(click.Choice):  # type: ignore[type-arg]
    """The shell completes the choices, but other text is passed on too."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return value


_PLAIN_NUMBER = "Give a number with no currency sign or thousands separator, as in 0.4, 20000, 2e4 or 20k."
AMOUNT = _Number(as_amount, _PLAIN_NUMBER)
PRICE = _Number(as_price, _PLAIN_NUMBER)
YEARLY_RATE = _Rate(as_discount_rate, "Give a rate, as in 0.08 or 8%.")
LOSS = _Rate(as_amount, "Give a number, as in 0.07 or 7%.")
SHARE = _Rate(as_probability, "Give a share, as in 0.9 or 90%.")


def range_option(flag: str, name: str, help: str) -> Callable[[Any], Any]:
    def parsed(_context: click.Context, _option: click.Parameter, text: str | None) -> Floats | None:
        return None if text is None else _parse_values(flag, text)

    return click.option(flag, name, metavar="VALUES", callback=parsed, help=help)


def list_option(flag: str, help: str) -> Callable[[Any], Any]:
    """It may be repeated, and gives one list."""

    def parsed(_context: click.Context, _option: click.Parameter, texts: tuple[str, ...]) -> list[float]:
        return [value for text in texts for value in _parse_values(flag, text).tolist()]

    return click.option(flag, metavar="VALUES", multiple=True, callback=parsed, help=help)


def sizes_option(flag: str, help: str) -> Callable[[Any], Any]:
    def parsed(_context: click.Context, _option: click.Parameter, texts: tuple[str, ...]) -> list[int] | None:
        if not texts:
            return None
        values = _parse_values(flag, text := ",".join(texts))
        # A range's inner values are seldom whole.
        sizes: list[int] = as_counts(flag, values.round() if ":" in text else values).tolist()
        return sizes

    return click.option(flag, metavar="VALUES", multiple=True, callback=parsed, help=help)


def _parse_values(flag: str, text: str) -> Floats:
    """Numbers and ranges between commas. A range is FROM:TO:COUNT, or FROM:TO:COUNT:log."""
    if _GROUPED_DIGITS.search(text):
        raise InputError(
            f"{flag} is {quoted(text)}, but commas separate values. Write numbers with no thousands "
            "separator, as in 100000, 1e5 or 100k."
        )
    return np.concatenate([_values(flag, item) for item in text.split(",")])


def _values(flag: str, item: str) -> Floats:
    parts = item.strip().removesuffix(":log").split(":")
    logarithmic = item.strip().endswith(":log")
    try:
        numbers = [parse_amount(flag, part) for part in parts]
    except ValueError:
        numbers = []
    if len(numbers) == 1 and not logarithmic:
        return as_amounts(flag, numbers)
    if len(numbers) != 3:
        raise InputError(
            f"{flag} contains {quoted(item)}. Give a number (5), a list (1,5,20), or a range FROM:TO:COUNT "
            "(1:100:50, or 1:100:50:log for a log scale)."
        )
    (first, last), count = (
        as_amounts(flag, numbers[:2]),
        as_count(f"The count of {flag}", numbers[2], least=2),
    )
    if logarithmic and not (first and last):
        raise InputError(
            f"{flag} is a log range, which cannot reach 0. List 0 separately, as in 0,0.01:10:4:log."
        )
    check_memory(40 * count, f"{count:,} values of {flag}", "Give a smaller count.")
    return rounded((np.geomspace if logarithmic else np.linspace)(first, last, count))
