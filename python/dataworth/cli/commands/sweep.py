"""`dataworth sweep`."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import click
import numpy as np

from dataworth.api.sweep import horizon_notice, sweep
from dataworth.cli.options.outputs import check_inputs_are_spared, plot_option, write_plot
from dataworth.cli.options.prices import totals_option
from dataworth.cli.options.scenarios import FLAGS, ScenarioGrid, scenario_options, scenarios_from
from dataworth.cli.options.source import curves_from, forecast_options, forecaster_from, source_options
from dataworth.cli.options.types import Count
from dataworth.cli.output import tell, warn_of
from dataworth.model.errors import InputError
from dataworth.model.forecast import Forecast
from dataworth.model.wording import counted
from dataworth.planning.sweep import Sweep

if TYPE_CHECKING:
    import polars as pl


@click.command("sweep")
@scenario_options
@click.option("--owned", type=Count(), metavar="N", help="Examples in hand. [default: the curve's]")
@click.option("--available", type=Count(), metavar="N", help="The most examples you could own in all.")
@totals_option
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    help="A .csv, .tsv, .json or .parquet file. [default: CSV on standard output]",
)
@plot_option
@forecast_options
@source_options
def command(**options: Any) -> None:
    """Find the best training size under many prices.

    VALUES is a number (5), a list (1,5,20), or a range FROM:TO:COUNT (1:100:50, or 1:100:50:log for equal
    ratios). Every combination is swept, and rows are written as they are found.

    \b
    Examples:
      dataworth sweep --curve curve.csv --example-cost 0.2,0.4 --error-cost 1:100:9:log --predictions 100000
      dataworth sweep --curve curve.csv --scenarios prices.csv --predictions 100000 -o results.parquet
    """
    from dataworth.storage.export import check_export, csv_parts, export_frames  # This loads polars.

    grid, output = scenarios_from(options), options["output"]
    _check_complete(grid, per_error=options["curve"] is None and not _prices_mistakes(options))
    if output is not None:
        check_export(output)
        check_inputs_are_spared(options)
    make_forecast = forecaster_from(options)
    forecasts = [make_forecast(curve) for curve in curves_from(options)]
    _check_complete(grid, per_error=any(each.curve.metric != "cost" for each in forecasts))
    warn_of(dict.fromkeys(notice for each in forecasts for notice in each.warnings))

    limits = {name: options[name] for name in ("owned", "available", "sizes")}
    # A loss that is money already needs no price.
    run: Callable[..., Sweep] = partial(sweep, per_error=1, n_jobs=options["jobs"], **limits)
    frames = _frames(run, forecasts, grid)
    if output is None:
        for text in csv_parts(frames):
            click.echo(text, nl=False)
    else:
        export_frames(frames, output)
        tell(f"Saved {counted(grid.count * len(forecasts), 'scenarios')} to {output}.")
    if options["plot"] is not None:
        write_plot(options["plot"], *(run(each, **grid.prices).plot for each in forecasts))


def _prices_mistakes(options: dict[str, Any]) -> bool:
    return any(options[name] is not None for name in ("fp_cost", "fn_cost", "cost_matrix"))


def _check_complete(grid: ScenarioGrid, *, per_error: bool) -> None:
    needed = ["per_example", *["per_error"] * per_error, "predictions"]
    if missing := [FLAGS[name][0] for name in needed if name not in grid.prices]:
        raise InputError(
            f"The prices are incomplete. Add {' and '.join(missing)}, as flags or in --scenarios."
        )


def _frames(
    run: Callable[..., Sweep], forecasts: Sequence[Forecast], grid: ScenarioGrid
) -> Iterator["pl.DataFrame"]:
    import polars as pl

    at_horizon = 0
    for forecast in forecasts:
        for prices, rows in grid.blocks():
            result = run(forecast, **prices)
            if any(notice.code == "horizon" for notice in result.warnings):
                at_horizon += int(np.count_nonzero(result.at_edge))
            frame = result.to_frame()
            if len(forecasts) > 1:
                frame = frame.select(pl.lit(forecast.curve.learner, pl.String).alias("learner"), pl.all())
            if grid.labels is not None and (
                kept := [n for n in grid.labels.columns if n not in frame.columns]
            ):
                frame = grid.labels[kept][rows].hstack(frame)
            yield frame
    if at_horizon:
        warn_of([horizon_notice(at_horizon, grid.count * len(forecasts))])
