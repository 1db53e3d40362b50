"""The options that say how to read a table or a curve file."""

from collections.abc import Mapping
from typing import Any

import click

from dataworth.cli.options.prices import Command, stacked
from dataworth.cli.options.types import Count
from dataworth.cli.output import tell, warn_of
from dataworth.model.curve import Curve
from dataworth.model.wording import counted
from dataworth.readers.options import CurveOptions, FileOptions, TableOptions
from dataworth.readers.table import Table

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
    from dataworth.readers.table import read_table

    return read_table(path, **options_of(TableOptions, options))


def options_of(kind: type[FileOptions], options: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a command's options that a reader takes, and that were given."""
    return {name: options[name] for name in kind.__annotations__ if options.get(name) not in (None, ())}


def _conditions(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> dict[str, str]:
    if any("=" not in text for text in texts):
        raise click.BadParameter("give a column and a value, as in model=forest.")
    return dict(text.split("=", 1) for text in texts)


# What `read_curve_from` reads, with --metric where the command has it.
curve_options = stacked(
    click.option(
        "--curve", metavar="FILE", help="A learning curve: training sizes, and the error or accuracy at each."
    ),
    click.option("--size-column", metavar="COL", help="The curve's column of training sizes."),
    click.option("--error-column", metavar="COL", help="Its column of results, where lower is better."),
    click.option("--score-column", metavar="COL", help="Its column of results, where higher is better."),
    click.option("--percent/--no-percent", default=None, help="Whether its results are percentages."),
    click.option(
        "--where",
        metavar="COL=VALUE",
        multiple=True,
        callback=_conditions,
        help="Pick one curve out of a file that holds several. May be repeated.",
    ),
    file_options,
)


def read_curve_from(options: Mapping[str, Any]) -> Curve:
    """Says how the file was read. The curve's own warnings are the caller's to print."""
    from dataworth.readers.curves.read import read_curve

    # A command's --owned is what the buyer has now, which may be more than the curve was measured on.
    curve, reading = read_curve(options["curve"], **options_of(CurveOptions, {**options, "owned": None}))
    fits = f"{counted(len(curve), 'fits')} at {counted(curve.sizes.size, 'sizes')}"
    tell(f"Read {fits} from {reading.source} ({'; '.join(reading.remarks)}).")
    warn_of(reading.warnings)
    return curve
