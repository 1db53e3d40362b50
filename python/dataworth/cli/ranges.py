"""Flags that take a number, a list or a range."""

import re
from collections.abc import Callable
from typing import Any

import click
import numpy as np

from dataworth.cli.numbers import parse_number
from dataworth.files.reading import quoted
from dataworth.model.arrays import Floats, as_amounts, as_count, as_counts
from dataworth.model.costs import rounded
from dataworth.model.errors import InputError
from dataworth.model.machine import check_memory

_GROUPED_DIGITS = re.compile(r",0\d\d(?![\d.])")


def range_option(flag: str, name: str, help: str) -> Callable[[Any], Any]:
    def parsed(_context: click.Context, _option: click.Parameter, text: str | None) -> Floats | None:
        return None if text is None else parse_values(flag, text)

    return click.option(flag, name, metavar="VALUES", callback=parsed, help=help)


def list_option(flag: str, help: str) -> Callable[[Any], Any]:
    """It may be repeated, and gives one list."""

    def parsed(_context: click.Context, _option: click.Parameter, texts: tuple[str, ...]) -> list[float]:
        return [value for text in texts for value in parse_values(flag, text).tolist()]

    return click.option(flag, metavar="VALUES", multiple=True, callback=parsed, help=help)


def sizes_option(flag: str, help: str) -> Callable[[Any], Any]:
    def parsed(_context: click.Context, _option: click.Parameter, texts: tuple[str, ...]) -> list[int] | None:
        if not texts:
            return None
        values = parse_values(flag, text := ",".join(texts))
        # A range's inner values are seldom whole.
        sizes: list[int] = as_counts(flag, values.round() if ":" in text else values).tolist()
        return sizes

    return click.option(flag, metavar="VALUES", multiple=True, callback=parsed, help=help)


def parse_values(flag: str, text: str) -> Floats:
    """Numbers and ranges between commas. A range is FROM:TO:COUNT, or FROM:TO:COUNT:log."""
    if _GROUPED_DIGITS.search(text):
        raise InputError(
            f"{flag} is {quoted(text)}, but commas separate values. "
            "Write numbers with no thousands mark, as in 100000, 1e5 or 100k."
        )
    return np.concatenate([_values(flag, item) for item in text.split(",")])


def _values(flag: str, item: str) -> Floats:
    parts = item.strip().removesuffix(":log").split(":")
    logarithmic = item.strip().endswith(":log")
    try:
        numbers = [parse_number(part) for part in parts]
    except ValueError:
        numbers = []
    if len(numbers) == 1 and not logarithmic:
        return as_amounts(flag, numbers)
    if len(numbers) != 3:
        raise InputError(
            f"{flag} holds {quoted(item)}. Give a number (5), a list (1,5,20), or a range FROM:TO:COUNT "
            "(1:100:50, or 1:100:50:log for equal ratios)."
        )
    (first, last), count = (
        as_amounts(flag, numbers[:2]),
        as_count(f"The count of {flag}", numbers[2], least=2),
    )
    if logarithmic and not (first and last):
        raise InputError(
            f"{flag} is a log range, which cannot reach 0. Put it before, as in 0,0.01:10:4:log."
        )
    check_memory(40 * count, f"{count:,} values of {flag}", "Give a smaller count.")
    return rounded((np.geomspace if logarithmic else np.linspace)(first, last, count))
