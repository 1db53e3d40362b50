"""`dataworth measure`"""

import re
from pathlib import Path
from typing import Any

import click

from dataworth.cli.measure_options import measure_from, measure_options
from dataworth.cli.output import tell, warn_of
from dataworth.cli.output_file import check_inputs_are_spared
from dataworth.cli.plot_option import plot_option, write_plot
from dataworth.cli.resumable import resumable
from dataworth.files.atomic import check_writable
from dataworth.files.curve_writer import curve_csv
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError
from dataworth.report.plots.saving import together


@click.command("measure", short_help="Measure a learning curve, and save it.")
@click.argument("data")
@click.option("-o", "--output", metavar="FILE", help="Where to save the curve.  [default: standard output]")
@plot_option
@measure_options
def command(data: str, output: str | None, plot: str | None, **options: Any) -> None:
    """Measure a learning curve on the table DATA, for `plan --curve` to use at any prices.

    Several learners are measured on the same splits, and saved as curve-forest.csv, curve-tree.csv and so on.
    With -o, an interrupted measurement goes on where it stopped when you run the same command again.

    \b
    Example:
      dataworth measure data.csv --target label -o curve.csv
    """
    several = len(options["learner"]) > 1
    if several and not output:
        raise InputError("Each learner's curve goes to a file of its own. Give -o curve.csv to name them.")
    if output:
        check_writable(output)
        check_inputs_are_spared(options | {"data": data, "output": output})
    with resumable(output, options["keep_fits"]) as kept:
        curves = measure_from(data, options | {"keep_fits": kept})
        warn_of(dict.fromkeys(notice for curve in curves for notice in curve.warnings))
        _save(curves, output)
    write_plot(plot, together(curves))


def _save(curves: list[Curve], output: str | None) -> None:
    if not output:
        click.echo(curve_csv(curves[0]), nl=False)
        return
    for curve in curves:
        path = Path(output)
        if len(curves) > 1:
            path = path.with_stem(
                f"{path.stem}-{re.sub(r'[^A-Za-z0-9_.=-]+', '-', str(curve.learner)).strip('-')}"
            )
        curve.save(path)
        tell(f"Saved {path}.")
