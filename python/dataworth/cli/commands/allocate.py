"""`dataworth allocate`."""

from dataclasses import replace

import click

from dataworth.api.forecast import forecast
from dataworth.cli.help import CommandWithHeadings
from dataworth.cli.many.flags import CurveFileFlags, ManyFlags
from dataworth.cli.options.fail_if import Advice, fail_if_option, note_advice
from dataworth.cli.options.groups import flag_group
from dataworth.cli.options.outputs import json_option, plot_option, write_plot
from dataworth.cli.options.prices import PriceFlags, available_option
from dataworth.cli.options.source import ForecastFlags
from dataworth.cli.options.types import PRICE, Count
from dataworth.cli.output import print_json, show, warn_of
from dataworth.deciding.allocation import allocate
from dataworth.model.errors import InputError
from dataworth.report.text.decisions import allocation_summary


@click.command(
    "allocate",
    cls=CommandWithHeadings,
    first="--curve --by --budget --projects --example-cost --error-cost --predictions --prices",
    short_help="Share one budget among many projects.",
)
@click.option(
    "--budget", type=PRICE, metavar="AMOUNT", help="The most to spend on all the projects together."
)
@flag_group("many", ManyFlags)
@flag_group("prices", PriceFlags)
@click.option(
    "--owned", type=Count(), metavar="N", help="The number of examples you own. [default: as in the curve]"
)
@available_option
@json_option
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    help="Save each project's order in a .csv, .tsv, .json or .parquet file.",
)
@fail_if_option
@plot_option
@flag_group("forecasting", ForecastFlags)
@flag_group("source", CurveFileFlags)
def command(
    budget: float | None,
    many: ManyFlags,
    prices: PriceFlags,
    owned: int | None,
    available: int | None,
    as_json: bool,
    output: str | None,
    plot: str | None,
    forecasting: ForecastFlags,
    source: CurveFileFlags,
) -> None:
    """Share one budget among many projects, so that the expected saving is highest.

    Give a file with a curve for each project. Each project places at most one order. The price flags apply to
    every project, unless its row in --projects overrides them.

    \b
    Examples:
      dataworth allocate --curve runs.csv --by project --budget 50000 --prices prices.toml
      dataworth allocate --curve runs.csv --by project --budget 50000 --projects projects.csv --plot a.png
    """
    from dataworth.cli.many.results import Tally, check_output, write_rows  # This loads polars.

    if (budget := prices.listed.budget if budget is None else budget) is None:
        raise InputError("There is no budget to share. Add --budget.")
    if not many.by:
        raise InputError("Add --by with the column that identifies each project, as in --by project.")
    check_output(output, [source.curve.path, many.projects_file])
    if (projects := many.projects()).gives("budget"):
        raise InputError(
            "The projects share one budget, so remove the column 'budget'. To limit a project, use a "
            "column 'available'."
        )
    curves = source.read(many.by)
    costs, limits = (
        projects.costs(curves, prices.arguments()),
        projects.limits(curves, owned=owned, available=available),
    )
    forecasts, tally = forecast(curves, n_jobs=source.jobs, **forecasting.options()), Tally()
    tally.add_forecasts(forecasts)
    tally.check_any_usable()
    result = allocate(forecasts, costs, budget=budget, n_jobs=source.jobs, **limits)
    if output is not None:
        write_rows([result.to_frame()], list, output=output, as_json=False, noun="projects")
    print_json(result.to_dict()) if as_json else show(replace(allocation_summary(result), warnings=()).text())
    warn_of(result.warnings)
    note_advice(Advice(sum(result.buy.values()), result.confident))
    write_plot(plot, result.plot)
