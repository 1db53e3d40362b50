"""`dataworth sweep`."""

from collections.abc import Sequence

import click
import numpy as np

from dataworth.api.forecast import forecast
from dataworth.cli.help import CommandWithHeadings
from dataworth.cli.many.flags import CurveFileFlags, ManyFlags
from dataworth.cli.options.fail_if import fail_if_option
from dataworth.cli.options.groups import flag_group
from dataworth.cli.options.outputs import json_option, plot_option, write_plot
from dataworth.cli.options.prices import PriceListFlags, available_option, totals_option
from dataworth.cli.options.scenarios import BLOCK_SIZE, ScenarioFlags
from dataworth.cli.options.source import ForecastFlags, SourceFlags
from dataworth.cli.options.types import Count, range_option
from dataworth.cli.output import warn_of
from dataworth.forecasting.many import Forecasts
from dataworth.model.checks import Floats
from dataworth.model.forecast import Forecast
from dataworth.model.notice import Notice


@click.command(
    "sweep",
    cls=CommandWithHeadings,
    first="--target --curve --example-cost --error-cost --predictions --scenarios --output",
)
@flag_group("scenarios", ScenarioFlags)
@flag_group("listed", PriceListFlags)
@range_option("--budget", "budget", "The most to spend on one curve's order.")
@click.option(
    "--owned", type=Count(), metavar="N", help="The number of examples you own. [default: as in the curve]"
)
@available_option
@totals_option
@flag_group("many", ManyFlags)
@click.option(
    "--risk",
    is_flag=True,
    help="Add columns for the saving's 90% interval, the chance of losing money, and whether the plan is "
    "confident.",
)
@json_option
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    help="Save the results as a .csv, .tsv, .json or .parquet file. [default: print CSV]",
)
@plot_option
@fail_if_option
@flag_group("forecasting", ForecastFlags)
@flag_group("source", SourceFlags)
def command(
    scenarios: ScenarioFlags,
    listed: PriceListFlags,
    budget: Floats | None,
    owned: int | None,
    available: int | None,
    sizes: list[int] | None,
    many: ManyFlags,
    risk: bool,
    as_json: bool,
    output: str | None,
    plot: str | None,
    forecasting: ForecastFlags,
    source: SourceFlags,
) -> None:
    """Find the best training size at each of many prices.

    VALUES is a number (5), a list (1,5,20), or a range FROM:TO:COUNT (1:100:50, or 1:100:50:log for a log
    scale). The result has a row for every combination of the values.

    \b
    Examples:
      dataworth sweep --curve curve.csv --example-cost 0.2,0.4 --error-cost 1:100:9:log --predictions 100000
      dataworth sweep --curve curve.csv --scenarios prices.csv --predictions 100000 -o results.parquet
      dataworth sweep --curve runs.parquet --by project --prices prices.toml --budget 500,5000 --risk --json
    """
    from dataworth.cli.many import results  # This loads polars.
    from dataworth.cli.many.sweeps import SweepRows

    grid = scenarios.grid(
        np.array([listed.budget]) if budget is None and listed.budget is not None else budget
    )
    rows = SweepRows(
        grid=grid,
        flagged=grid.with_price_list(listed),
        projects=many.projects(),
        owned=owned,
        available=available,
        options={"sizes": sizes, "risk": risk, "n_jobs": source.measuring.jobs},
        with_confidence=as_json,
    )
    rows.check_complete(loss_is_money=source.loss_may_be_money)
    results.check_output(output, [*source.files, scenarios.scenario_file, many.projects_file])
    make_forecast = forecasting.forecaster()
    plotted: Sequence[Forecast | Forecasts] = []
    known: list[Notice] = []
    if many.by:
        file = CurveFileFlags.of(source)
        most = min(max(BLOCK_SIZE // grid.count, 1), results.CURVES_AT_ONCE)
        parts = file.stream(many.by, most)
        if plot is not None:
            results.check_plotted(len(curves := file.read(many.by)))
            plotted, parts = [forecast(curves, **forecasting.options())], curves.blocks(most)
        frames = rows.of_curves(forecast(each, n_jobs=file.jobs, **forecasting.options()) for each in parts)
    else:
        plotted = forecasts = [make_forecast(curve) for curve in source.curves()]
        rows.check_complete(loss_is_money=all(each.curve.metric == "cost" for each in forecasts))
        warn_of(known := list(dict.fromkeys(notice for each in forecasts for notice in each.warnings)))
        frames = rows.of_learners(forecasts)
    results.write_rows(
        frames, lambda: known + rows.notices(), output=output, as_json=as_json, noun="scenarios"
    )
    warn_of(rows.notices())
    if plot is not None:
        write_plot(plot, *(rows.whole(each).plot for each in plotted))
