"""`dataworth measure`."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import click

from dataworth.cli.help import CommandWithHeadings
from dataworth.cli.options.groups import flag_group
from dataworth.cli.options.measuring import MeasureFlags
from dataworth.cli.options.outputs import check_is_not_an_input, plot_option, write_plot
from dataworth.cli.output import tell, warn_of
from dataworth.model.checks import user_path
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError
from dataworth.readers.curves.saved import curve_csv
from dataworth.report.plots.saving import together
from dataworth.storage.atomic import check_writable

_KEPT_FITS_SUFFIX = ".kept-fits"


@click.command(
    "measure",
    cls=CommandWithHeadings,
    first="--target --output --learner --metric",
    short_help="Measure a learning curve, and save it.",
)
@click.argument("data")
@click.option("-o", "--output", metavar="FILE", help="Where to save the curve.  [default: standard output]")
@plot_option
@flag_group("measuring", MeasureFlags)
def command(data: str, output: str | None, plot: str | None, measuring: MeasureFlags) -> None:
    """Measure a learning curve on the labelled table DATA, and save it.

    It trains a model on more and more of the rows. You can then run `plan --curve` at any prices without
    training again. With -o, you can resume an interrupted measurement by running the same command.

    Several learners are measured on the same splits, and saved as curve-forest.csv, curve-tree.csv and so on.

    \b
    Example:
      dataworth measure data.csv --target label -o curve.csv
    """
    several = len(measuring.learner) > 1
    if several and not output:
        raise InputError("Each learner's curve is saved in its own file. Give -o curve.csv to name them.")
    if output:
        check_writable(output)
        check_is_not_an_input(output, [data, *measuring.files])
    with _kept_fits_file(output, measuring.keep_fits) as kept:
        curves = replace(measuring, keep_fits=kept).measure(data, suggest_curve=False)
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


@contextmanager
def _kept_fits_file(output: str | None, chosen: str | None) -> Iterator[str | None]:
    """Yields the file to keep fits in: `chosen`, or else a temporary one next to `output`."""
    target = user_path(output) if output else None
    if chosen is not None and target is not None and user_path(chosen).resolve() == target.resolve():
        raise InputError(f"-o and --keep-fits both name {output}. Give two different files.")
    if chosen is not None or target is None or (target.exists() and not target.is_file()):
        yield chosen
        return
    kept = Path(f"{target.resolve() if target.is_symlink() else target}{_KEPT_FITS_SUFFIX}")
    try:
        yield str(kept)
    except KeyboardInterrupt:
        if kept.exists():
            tell(f"\nThe finished fits are in {kept}. Run the same command to resume.")
        raise
    kept.unlink(missing_ok=True)
