"""A name with options in brackets, such as `geometric(ratio=3)`. Nothing in the text is run."""

import ast
from collections.abc import Collection, Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any

from dataworth.model.errors import DataworthError, InputError, unknown_name
from dataworth.model.protocols import NOT_AN_OPTION


def split_options(text: str, noun: str) -> tuple[str, dict[str, Any]]:
    """The name, and the options, whose values are Python literals. `noun` says what the text names."""
    name, bracket, rest = text.partition("(")
    if not bracket:
        return text, {}
    try:
        call = ast.parse("name(" + rest, mode="eval").body
        if isinstance(call, ast.Call) and isinstance(call.func, ast.Name) and not call.args:
            options = {each.arg: ast.literal_eval(each.value) for each in call.keywords if each.arg}
            if len(options) == len(call.keywords):
                return name.strip(), options
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        pass
    raise InputError(
        f"The {noun} {text!r:.80} cannot be read. Write it like {name.strip():.40}(option=3, other='text'), "
        "with each option once."
    )


def join_options(name: str, options: Mapping[str, Any]) -> str:
    """The inverse of `split_options`."""
    listed = ", ".join(f"{option}={value!r}" for option, value in options.items())
    return f"{name}({listed})" if options else name


def check_options(name: str, noun: str, options: Collection[str], known: Collection[str]) -> None:
    for option in options:
        if not known:
            raise InputError(f"The {name} {noun} has no options. Give its name alone.")
        if option not in known:
            raise unknown_name(f"{name} option", option, known)


def options_of(item: Any) -> dict[str, Any]:
    """The fields of a dataclass, and their values. Any other object has no options."""
    own = fields(item) if is_dataclass(item) else ()
    return {
        each.name: getattr(item, each.name) for each in own if each.init and each.metadata != NOT_AN_OPTION
    }


def with_options(item: Any, noun: str, options: Mapping[str, Any]) -> Any:
    """A copy of `item` with some of its options changed."""
    check_options(item.name, noun, options, options_of(item))
    return replace_options(item, f"{item.name} {noun}", options) if options else item


def replace_options(item: Any, title: str, options: Mapping[str, Any]) -> Any:
    """Like `dataclasses.replace`, but any error from the item's own checks becomes an `InputError`."""
    try:
        return replace(item, **options)
    except DataworthError:
        raise
    except Exception as cause:
        raise InputError(
            f"The {title} rejected the options {join_options('', options):.200}: {cause!r:.200}. "
            "Check their values."
        ) from cause
