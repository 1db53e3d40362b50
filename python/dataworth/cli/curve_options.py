"""The options that name a curve file and settle its columns."""

from collections.abc import Mapping
from typing import Any

import click

from dataworth.cli.output import tell, warn_of
from dataworth.cli.price_options import stacked
from dataworth.cli.table_options import file_options, options_of
from dataworth.files.read_options import CurveOptions
from dataworth.model.curve import Curve
from dataworth.model.wording import counted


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
    from dataworth.files.curve_reader import read_curve

    # A command's --owned is what the buyer has now, which may be more than the curve was measured on.
    curve, reading = read_curve(options["curve"], **options_of(CurveOptions, {**options, "owned": None}))
    fits = f"{counted(len(curve), 'fits')} at {counted(curve.sizes.size, 'sizes')}"
    tell(f"Read {fits} from {reading.source} ({'; '.join(reading.remarks)}).")
    warn_of(reading.warnings)
    return curve
