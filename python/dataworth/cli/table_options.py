"""The options that say how to read a file, for every command that reads one."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from dataworth.files.table import Table

Command = TypeVar("Command", bound=Callable[..., Any])


def table_options(command: Command) -> Command:
    """Declare the options that `read_table_from` reads. Doing so twice is harmless."""
    if any(each.name == "delimiter" for each in getattr(command, "__click_params__", ())):
        return command
    return click.option("--delimiter", metavar="CHAR", help="What stands between cells.")(command)


def read_table_from(path: str, options: Mapping[str, Any]) -> "Table":
    from dataworth.files.tables import read_table

    return read_table(path, delimiter=options.get("delimiter"))
