"""A schedule with its options as text, such as `geometric(ratio=3)`: its name, and how one asks for it."""

import ast
from dataclasses import fields, is_dataclass, replace
from typing import Any

from dataworth.model.errors import InputError, unknown_name
from dataworth.planning.problem import Schedule


def spelt_out(name: str, schedule: Any) -> str:
    """`name`, with the options of a dataclass that are not at their defaults."""
    chosen = [
        f"{each.name}={getattr(schedule, each.name)!r}".removesuffix(".0")
        for each in fields(schedule)
        if getattr(schedule, each.name) != each.default
    ]
    return f"{name}({', '.join(chosen)})" if chosen else name


def with_options(schedule: Schedule, text: str) -> Schedule:
    """A copy of `schedule` with the options that `text` has in brackets. Nothing in it is run."""
    options = _read(text)
    known: list[str] = [each.name for each in fields(schedule) if each.init] if is_dataclass(schedule) else []
    if not known:
        raise InputError(f"The {schedule.name} schedule has no options. Give its name alone.")
    for name in options:
        if name not in known:
            raise unknown_name(f"{schedule.name} option", name, known)
    changed: Schedule = replace(schedule, **options)  # type: ignore[type-var]
    return changed


def _read(text: str) -> dict[str, Any]:
    try:
        call = ast.parse("schedule(" + text.partition("(")[2], mode="eval").body
        if isinstance(call, ast.Call) and isinstance(call.func, ast.Name) and not call.args:
            return {str(each.arg): ast.literal_eval(each.value) for each in call.keywords}
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        pass
    raise InputError(f"The schedule {text!r:.80} cannot be read. Write it like 'geometric(ratio=3)'.")
