"""`dataworth analyse`."""

from collections.abc import Callable
from inspect import signature
from pathlib import Path
from typing import Any

import click

from dataworth import analyses
from dataworth.analyses.analysis import Analysis, Curves
from dataworth.api.forecast import check_families
from dataworth.cli.options.files import read_curve_from
from dataworth.cli.options.outputs import check_outputs, output_options, write_outputs, write_plot
from dataworth.cli.options.source import curves_from, source_options
from dataworth.cli.options.types import AMOUNT, SHARE, Count, list_option
from dataworth.cli.output import warn_of
from dataworth.model.errors import InputError, unknown_name
from dataworth.replays.compare import distinct_schedules

ANALYSES: dict[str, Callable[..., Analysis]] = {
    name.replace("_", "-"): getattr(analyses, name) for name in analyses.__all__
}
SETTINGS = {name: list(signature(each).parameters)[1:] for name, each in ANALYSES.items()}


@click.command("analyse", short_help="Redo one of the papers' analyses.")
@click.argument("name")
@list_option("--cost-ratios", "What an error costs, where an example costs 1, as in 1,100,10000.")
@list_option("--cpu-factors", "What a CPU second costs.")
@click.option("--predictions", type=AMOUNT, metavar="N", help="How many the model makes.  [default: 100]")
@list_option("--runs", "Numbers of runs to average.  [default: 1, a fifth, and all]")
@click.option("--confidence", type=SHARE, metavar="P", help="What the t-test asks for.  [default: 0.9]")
@click.option("--family", metavar="NAME", help="The shape to fit: pearson, auto, or a family.")
@click.option(
    "--points", type=Count(least=3), metavar="N", help="Sizes to project from.  [default: by Last's rule]"
)
@click.option(
    "--runtime", type=click.Choice(["linear", "power"]), help="How CPU time grows.  [default: power]"
)
@click.option(
    "--schedule", "schedules", metavar="NAME", multiple=True, help="As in compare. May be repeated."
)
@click.option("--beside", metavar="FILE", multiple=True, help="Another curve to analyse. May be repeated.")
@output_options
@source_options
def command(name: str, **options: Any) -> None:
    """Redo one of the papers' analyses on a table (DATA) or a curve file. NAME is one of:

    \b
      learning-curves     the mean loss at each size
      effect-of-runs      the curve, averaged over more and more runs
      t-test              the curve without the sizes that may be noise
      projection          the curve projected from its first sizes, against the whole
      cpu-time            CPU time against size, and its fitted curve
      utility             total cost against size, and its minimum
      normalised-utility  the same, as a share of the highest cost
      size-by-cost-ratio  the cheapest size against the price of an error
      size-by-cpu-factor  the cheapest size against the price of CPU time
      derived-optimum     a fitted family's optimum, against the observed one
      schedule-paths      the sizes that each schedule buys, and their cost

    \b
    Examples:
      dataworth analyse utility --curve curve.csv --cost-ratios 100,1000 --plot utility.png
      dataworth analyse projection data.csv --target label --learner tree --protocol last --csv
    """
    name = name.lower().replace("_", "-").replace("normalized", "normalised")
    if name not in ANALYSES:
        raise unknown_name("analysis", name, ANALYSES)
    settings = _settings(name, options)
    check_outputs(options)
    analysis = ANALYSES[name](_curves(options), **settings)
    write_outputs(analysis, options)
    write_plot(options["plot"], analysis.plot)
    warn_of(analysis.warnings)


def _settings(name: str, options: dict[str, Any]) -> dict[str, Any]:
    """Those that were given, checked as far as they can be before any training."""
    known = {setting for each in SETTINGS.values() for setting in each}
    given = {setting: options[setting] for setting in sorted(known) if options[setting] not in (None, (), [])}
    if unused := [setting for setting in given if setting not in SETTINGS[name]]:
        takes = ", ".join(map(_flag, SETTINGS[name])) or "no such options"
        raise InputError(f"{_flag(unused[0])} means nothing to {name}, which takes {takes}. Leave it out.")
    if "family" in given:
        check_families(given["family"], None)
    if "schedules" in given:
        distinct_schedules(given["schedules"])
    return given


def _flag(setting: str) -> str:
    return "--schedule" if setting == "schedules" else f"--{setting.replace('_', '-')}"


def _curves(options: dict[str, Any]) -> Curves:
    """Curves from files are named after them, where there are several."""
    paths = [*filter(None, [options["curve"]]), *options["beside"]]
    others = [read_curve_from(options | {"curve": path}) for path in options["beside"]]
    curves = [*curves_from(options), *others]
    if not others:
        return curves
    stems = [Path(path).stem for path in paths]
    names = [str(curve.learner) for curve in curves[: len(curves) - len(paths)]]
    names += stems if len({*stems, *names}) == len(curves) else paths
    return dict(zip(names, curves, strict=True))
