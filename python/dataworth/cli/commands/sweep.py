"""`dataworth sweep`."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click
import numpy as np

from dataworth.api.sweep import horizon_notice, sweep
from dataworth.cli.options.fail_if import fail_if_option, note_advice
from dataworth.cli.options.groups import flag_group
from dataworth.cli.options.outputs import check_inputs_are_spared, plot_option, write_plot
from dataworth.cli.options.prices import PRICE_FLAGS, available_option, error_price, totals_option
from dataworth.cli.options.scenarios import ScenarioFlags, ScenarioGrid
from dataworth.cli.options.source import ForecastFlags, SourceFlags
from dataworth.cli.options.types import Count
from dataworth.cli.output import show, tell, warn_of
from dataworth.model.checks import Floats
from dataworth.model.errors import InputError
from dataworth.model.forecast import Forecast
from dataworth.model.wording import counted
from dataworth.planning.sweep import Sweep

if TYPE_CHECKING:
    import polars as pl


@click.command("sweep")
@flag_group("scenarios", ScenarioFlags)
@click.option("--owned", type=Count(), metavar="N", help="Examples in hand. [default: the curve's]")
@available_option
@totals_option
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    help="A .csv, .tsv, .json or .parquet file. [default: CSV on standard output]",
)
@plot_option
@fail_if_option
@flag_group("forecasting", ForecastFlags)
@flag_group("source", SourceFlags)
def command(
    scenarios: ScenarioFlags,
    owned: int | None,
    available: int | None,
    sizes: list[int] | None,
    output: str | None,
    plot: str | None,
    forecasting: ForecastFlags,
    source: SourceFlags,
) -> None:
    """Find the best training size under many prices.

    VALUES is a number (5), a list (1,5,20), or a range FROM:TO:COUNT (1:100:50, or 1:100:50:log for equal
    ratios). Every combination is swept, and rows are written as they are found.

    \b
    Examples:
      dataworth sweep --curve curve.csv --example-cost 0.2,0.4 --error-cost 1:100:9:log --predictions 100000
      dataworth sweep --curve curve.csv --scenarios prices.csv --predictions 100000 -o results.parquet
    """
    from dataworth.storage.export import check_export, csv_parts, export_frames  # This loads polars.

    grid = scenarios.grid()
    _check_complete(grid, per_error=not source.loss_may_be_money)
    if output is not None:
        check_export(output)
        check_inputs_are_spared(output, [*source.files, scenarios.scenario_file])
    make_forecast = forecasting.forecaster()
    forecasts = [make_forecast(curve) for curve in source.curves()]
    _check_complete(grid, per_error=any(each.curve.metric != "cost" for each in forecasts))
    warn_of(dict.fromkeys(notice for each in forecasts for notice in each.warnings))

    def run(forecast: Forecast, prices: dict[str, Floats]) -> Sweep:
        complete: dict[str, Any] = prices | {"per_error": error_price(prices.get("per_error"))}
        return sweep(
            forecast, owned=owned, available=available, sizes=sizes, n_jobs=source.measuring.jobs, **complete
        )

    frames = _frames(run, forecasts, grid)
    if output is None:
        for text in csv_parts(frames):
            show(text, end_line=False)
    else:
        export_frames(frames, output)
        tell(f"Saved {counted(grid.count * len(forecasts), 'scenarios')} to {output}.")
    if plot is not None:
        write_plot(plot, *(run(each, grid.prices).plot for each in forecasts))


def _check_complete(grid: ScenarioGrid, *, per_error: bool) -> None:
    needed = ["per_example", *["per_error"] * per_error, "predictions"]
    if missing := [PRICE_FLAGS[name] for name in needed if name not in grid.prices]:
        raise InputError(
            f"The prices are incomplete. Add {' and '.join(missing)}, as flags or in --scenarios."
        )


def _frames(
    run: Callable[[Forecast, dict[str, Floats]], Sweep], forecasts: Sequence[Forecast], grid: ScenarioGrid
) -> Iterator["pl.DataFrame"]:
    import polars as pl

    at_horizon = 0
    for forecast in forecasts:
        for prices, rows in grid.blocks():
            result = run(forecast, prices)
            note_advice(result)
            if any(notice.code == "horizon" for notice in result.warnings):
                at_horizon += int(np.count_nonzero(result.at_edge))
            frame = result.to_frame()
            if "per_gpu_hour" in prices:
                frame = frame.with_columns(per_cpu_second=prices["per_gpu_hour"])
                frame = frame.rename({"per_cpu_second": "per_gpu_hour"})
            if len(forecasts) > 1:
                frame = frame.select(pl.lit(forecast.curve.learner, pl.String).alias("learner"), pl.all())
            if grid.labels is not None and (
                kept := [n for n in grid.labels.columns if n not in frame.columns]
            ):
                frame = grid.labels[kept][rows].hstack(frame)
            yield frame
    if at_horizon:
        warn_of([horizon_notice(at_horizon, grid.count * len(forecasts))])
