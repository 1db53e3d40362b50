"""Groups of flags, which reach a command as frozen dataclasses.

A field of a group is either another group, or a value annotated with the click option of the same name:

    @dataclass(frozen=True)
    class SplitFlags:
        folds: Annotated[int | None, click.option("--folds", type=int)]
        table: TableFlags

    @click.command()
    @flag_group("splits", SplitFlags)
    def command(splits: SplitFlags) -> None: ...

The help lists the flags in the order of the fields.
"""

from collections.abc import Callable, Mapping
from dataclasses import is_dataclass
from functools import wraps
from inspect import get_annotations
from typing import Any, TypeVar, cast

import click

Options = TypeVar("Options", bound=Mapping[str, object])


def flag_group(parameter: str, group: type) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Add the group's flags to a command, which receives their values in one parameter."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def with_group(**values: Any) -> None:
            names = flag_names(group)
            others = {name: value for name, value in values.items() if name not in names}
            command(**others, **{parameter: _build(group, click.get_current_context().params)})

        _declare(group, with_group)
        return with_group

    return decorate


def flag_names(group: type) -> set[str]:
    """The names of the group's flags, including those of the groups within it."""
    return {
        each
        for name, kind in get_annotations(group).items()
        for each in (flag_names(kind) if _is_group(kind) else [name])
    }


def given(options: Options) -> Options:
    """The options without those whose flags were left out."""
    return cast(Options, {name: value for name, value in options.items() if value not in (None, ())})


def _is_group(kind: object) -> bool:
    return isinstance(kind, type) and is_dataclass(kind)


def _declare(group: type, command: Callable[..., None]) -> None:
    # Two groups may share a third, as tables and curve files share --delimiter.
    declared = vars(command).setdefault("flag_groups", set())
    if group in declared:
        return
    declared.add(group)
    for kind in reversed(get_annotations(group).values()):
        if _is_group(kind):
            _declare(kind, command)
        else:
            (option,) = kind.__metadata__
            option(command)


def _build(group: type, values: Mapping[str, Any]) -> Any:
    fields = get_annotations(group).items()
    return group(**{name: _build(kind, values) if _is_group(kind) else values[name] for name, kind in fields})
