"""How a number is written on the command line, the same for every flag."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import click

from dataworth.files.reading import quoted
from dataworth.model.arrays import as_amount, as_count, as_probability
from dataworth.model.errors import InputError

_POWERS = {"k": "e3", "K": "e3", "M": "e6"}
_POWERS_OF_A_SHARE = {"%": "e-2"}
# In much of the world, 100.000 is a hundred thousand.
_POINTS_BETWEEN_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")


def parse_number(text: str, powers: dict[str, str] = _POWERS) -> float:
    """As Python writes a number, or with a suffix, as in 10k. Raises ValueError for anything else."""
    text = text.strip()
    return float(text[:-1] + powers[text[-1]] if text[-1:] in powers else text)


class _Number(click.ParamType):  # type: ignore[type-arg]
    name = "number"

    def __init__(self, check: Callable[[str, Any], Any], mend: str, powers: dict[str, str] = _POWERS) -> None:
        self._check, self._mend, self._powers = check, mend, powers

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        flag = param.opts[-1] if param else "The value"
        try:
            number = self._parse(value) if isinstance(value, str) else value
        except ValueError:
            raise InputError(f"{flag} is {quoted(value)}. {self._mend}") from None
        return self._check(flag, number)

    def _parse(self, text: str) -> float:
        return parse_number(text, self._powers)


class Count(_Number):
    def __init__(self, least: int = 1) -> None:
        mend = "Give a whole number with no thousands mark, as in 20000, 2e4 or 20k."
        super().__init__(partial(as_count, least=least), mend)

    def _parse(self, text: str) -> float:
        if _POINTS_BETWEEN_THOUSANDS.fullmatch(text):
            raise ValueError
        return parse_number(text)


AMOUNT = _Number(
    as_amount, "Give a number with no currency sign or thousands mark, as in 0.4, 20000, 2e4 or 20k."
)
LOSS = _Number(as_amount, "Give a number, as in 0.07 or 7%.", _POWERS_OF_A_SHARE)
SHARE = _Number(as_probability, "Give a share, as in 0.9 or 90%.", _POWERS_OF_A_SHARE)
