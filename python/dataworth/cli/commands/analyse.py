"""`dataworth analyse`."""

from collections.abc import Callable
from dataclasses import dataclass
from inspect import signature
from pathlib import Path
from typing import Annotated, Any

import click

from dataworth import analyses
from dataworth.analyses.analysis import Analysis
from dataworth.api.forecast import forecast_function
from dataworth.cli.help import CommandWithHeadings
from dataworth.cli.options.groups import flag_group
from dataworth.cli.options.outputs import OutputFlags, write_plot
from dataworth.cli.options.source import SourceFlags
from dataworth.cli.options.types import AMOUNT, SHARE, Count, list_option
from dataworth.cli.output import warn_of
from dataworth.forecasting.runtime import RUNTIME_KINDS, RuntimeKind
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError, unknown_name
from dataworth.replays.compare import distinct_schedules

ANALYSES: dict[str, Callable[..., Analysis]] = {
    name.replace("_", "-"): getattr(analyses, name) for name in analyses.__all__
}
SETTINGS = {name: list(signature(each).parameters)[1:] for name, each in ANALYSES.items()}


@dataclass(frozen=True)
class SettingFlags:
    """The arguments of the analyses, each of which takes only some of them."""

    cost_ratios: Annotated[
        list[float],
        list_option(
            "--cost-ratios", "The cost of an error relative to the price of an example, as in 1,100,10000."
        ),
    ]
    cpu_factors: Annotated[
        list[float],
        list_option("--cpu-factors", "The cost of a CPU second relative to the price of an example."),
    ]
    predictions: Annotated[
        float | None,
        click.option(
            "--predictions",
            type=AMOUNT,
            metavar="N",
            help="How many predictions the model makes.  [default: 100]",
        ),
    ]
    runs: Annotated[
        list[float],
        list_option("--runs", "The numbers of runs to average over.  [default: 1, a fifth of them, and all]"),
    ]
    confidence: Annotated[
        float | None,
        click.option(
            "--confidence",
            type=SHARE,
            metavar="P",
            help="The confidence level of the t-test.  [default: 0.9]",
        ),
    ]
    family: Annotated[
        str | None,
        click.option("--family", metavar="NAME", help="The family to fit, or pearson or auto."),
    ]
    points: Annotated[
        int | None,
        click.option(
            "--points",
            type=Count(least=3),
            metavar="N",
            help="How many sizes to project from.  [default: set by Last's rule]",
        ),
    ]
    runtime: Annotated[
        RuntimeKind | None,
        click.option(
            "--runtime",
            type=click.Choice(RUNTIME_KINDS),
            help="How CPU time grows with the training size.  [default: power]",
        ),
    ]
    schedules: Annotated[
        tuple[str, ...],
        click.option(
            "--schedule",
            "schedules",
            metavar="NAME",
            multiple=True,
            help="A schedule, written as for `dataworth compare`. May be repeated.",
        ),
    ]

    def arguments_for(self, analysis: str) -> dict[str, Any]:
        """The settings that were given, checked as far as they can be before any training."""
        chosen = {name: value for name, value in sorted(vars(self).items()) if value not in (None, (), [])}
        if unused := [name for name in chosen if name not in SETTINGS[analysis]]:
            takes = ", ".join(map(_flag, SETTINGS[analysis])) or "no such options"
            raise InputError(
                f"{_flag(unused[0])} does not apply to {analysis}, which takes {takes}. Leave it out."
            )
        if self.family is not None:
            forecast_function({"family": self.family})
        if self.schedules:
            distinct_schedules(self.schedules)
        return chosen


@click.command(
    "analyse",
    cls=CommandWithHeadings,
    first="--target --curve --predictions --confidence --family --runtime --schedule",
    short_help="Repeat a published analysis on your own data.",
)
@click.argument("name")
@flag_group("settings", SettingFlags)
@click.option("--beside", metavar="FILE", multiple=True, help="Another curve to analyse. May be repeated.")
@flag_group("outputs", OutputFlags)
@flag_group("source", SourceFlags)
def command(
    name: str, settings: SettingFlags, beside: tuple[str, ...], outputs: OutputFlags, source: SourceFlags
) -> None:
    """Repeat an analysis from the papers by Weiss and Tian or by Last, on a table (DATA) or a curve file.

    NAME is one of:

    \b
      learning-curves     the mean loss at each size
      effect-of-runs      the curve, averaged over more and more runs
      t-test              the curve without the sizes that may be noise
      projection          the curve projected from its first sizes, against the full curve
      cpu-time            CPU time against size, and its fitted curve
      utility             total cost against size, and its minimum
      normalised-utility  the same, as a share of the highest cost
      size-by-cost-ratio  the cheapest size against the price of an error
      size-by-cpu-factor  the cheapest size against the price of CPU time
      derived-optimum     a fitted family's optimum, against the observed one
      schedule-paths      the sizes that each schedule reaches, and their cost

    \b
    Examples:
      dataworth analyse utility --curve curve.csv --cost-ratios 100,1000 --plot utility.png
      dataworth analyse projection data.csv --target label --learner tree --protocol last --csv
    """
    name = name.lower().replace("_", "-").replace("normalized", "normalised")
    if name not in ANALYSES:
        raise unknown_name("analysis", name, ANALYSES)
    arguments = settings.arguments_for(name)
    outputs.check([*source.files, *beside])
    analysis = ANALYSES[name](_curves(source, beside), **arguments)
    outputs.write(analysis)
    write_plot(outputs.plot, analysis.plot)
    warn_of(analysis.warnings)


def _flag(setting: str) -> str:
    return "--schedule" if setting == "schedules" else f"--{setting.replace('_', '-')}"


def _curves(source: SourceFlags, beside: tuple[str, ...]) -> list[Curve] | dict[str, Curve]:
    """If there are several curves, those from files are named after their files."""
    paths = [*filter(None, [source.curve.path]), *beside]
    others = [source.read_curve(path) for path in beside]
    curves = [*source.curves(reads_other_curves=bool(beside)), *others]
    if not others:
        return curves
    stems = [Path(path).stem for path in paths]
    names = [str(curve.learner) for curve in curves[: len(curves) - len(paths)]]
    names += stems if len({*stems, *names}) == len(curves) else paths
    return dict(zip(names, curves, strict=True))
