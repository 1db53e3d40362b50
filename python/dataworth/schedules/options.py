"""The name of a schedule with its options, such as `geometric(ratio=3)`."""

from dataclasses import fields
from typing import Any


def spelt_out(name: str, schedule: Any) -> str:
    """`name`, with the options of a dataclass that are not at their defaults."""
    chosen = [
        f"{each.name}={getattr(schedule, each.name)!r}".removesuffix(".0")
        for each in fields(schedule)
        if getattr(schedule, each.name) != each.default
    ]
    return f"{name}({', '.join(chosen)})" if chosen else name
