"""The options that say how to read a file, for every command that reads one."""

from collections.abc import Mapping
from typing import Any

import click

from dataworth.cli.numbers import Count
from dataworth.cli.price_options import Command, stacked
from dataworth.files.read_options import FileOptions, TableOptions
from dataworth.files.table import Table

_FILE_OPTIONS = stacked(
    click.option("--delimiter", metavar="CHAR", help="What stands between cells: a character, tab or space."),
    click.option(
        "--decimal", type=click.Choice([".", ","]), help="The decimal mark, where 1,234 leaves it open."
    ),
    click.option("--encoding", metavar="NAME", help="For text that is not UTF-8, UTF-16 or Windows-1252."),
    click.option("--header/--no-header", default=None, help="Whether a row names the columns."),
    click.option("--skip-rows", type=Count(least=0), metavar="N", help="Lines above the table."),
    click.option("--sheet", metavar="NAME", help="A workbook's sheet: its name, or its number from 1."),
    click.option(
        "--missing",
        metavar="MARK",
        multiple=True,
        help="What stands for a missing value, in place of the usual marks. May be repeated.",
    ),
)


def file_options(command: Command) -> Command:
    """The options that tables and curve files share. A command that reads both declares them once."""
    declared = any(each.name == "delimiter" for each in getattr(command, "__click_params__", ()))
    return command if declared else _FILE_OPTIONS(command)


# What `read_table_from` reads.
table_options = stacked(
    file_options,
    click.option(
        "--date-order", type=click.Choice(["day-first", "month-first"]), help="How to read 01/02/2024."
    ),
    click.option(
        "--text-column",
        "text_columns",
        metavar="COL",
        multiple=True,
        help="A column to keep as text, such as a code made of digits. May be repeated.",
    ),
)


def read_table_from(path: str, options: Mapping[str, Any]) -> Table:
    """The caller prints its description and its warnings."""
    from dataworth.files.table_reader import read_table

    return read_table(path, **options_of(TableOptions, options))


def options_of(kind: type[FileOptions], options: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a command's options that a reader takes, and that were given."""
    return {name: options[name] for name in kind.__annotations__ if options.get(name) not in (None, ())}
