"""`dataworth forecast`."""

from dataclasses import asdict
from typing import Any

import click

from dataworth.cli.options.groups import flag_group
from dataworth.cli.options.outputs import json_option, plot_option, write_plot
from dataworth.cli.options.prices import GoalFlags
from dataworth.cli.options.source import ForecastFlags, SourceFlags
from dataworth.cli.options.types import SHARE, sizes_option
from dataworth.cli.output import print_json, warn_of
from dataworth.model.errors import InputError
from dataworth.model.forecast import Forecast
from dataworth.model.protocols import Goal
from dataworth.model.wording import loss
from dataworth.report.text.summary import aligned

_USUAL_MULTIPLES = (1, 2, 4, 8, 16)


@click.command("forecast")
@sizes_option("--at", "The sizes to forecast. [default: 1 to 16 times what you own]")
@click.option(
    "--level",
    type=SHARE,
    default=0.9,
    show_default=True,
    metavar="P",
    help="The chance that an interval holds.",
)
@flag_group("goal_flags", GoalFlags)
@json_option
@plot_option
@flag_group("forecasting", ForecastFlags)
@flag_group("source", SourceFlags)
def command(
    at: list[int] | None,
    level: float,
    goal_flags: GoalFlags,
    as_json: bool,
    plot: str | None,
    forecasting: ForecastFlags,
    source: SourceFlags,
) -> None:
    """Forecast the error at other sizes, and the size for a goal. It needs no prices.

    \b
    Examples:
      dataworth forecast --curve curve.csv --at 5000,20000
      dataworth forecast data.csv --target label --goal-error 5%
    """
    make_forecast = forecasting.forecaster()
    aim = goal_flags.arguments()
    goal = Goal(error=aim["goal_error"], confidence=aim.get("confidence", Goal.confidence)) if aim else None
    if len(source.measuring.learner) > 1:
        raise InputError("forecast takes one --learner. Run it once for each, or compare them with plan.")
    (curve,) = source.curves()
    forecast = make_forecast(curve)
    sizes = at or [curve.owned * times for times in _USUAL_MULTIPLES]
    result = _result(forecast, sizes, level, goal)
    print_json(result) if as_json else click.echo(_text(result))
    warn_of(forecast.warnings)
    write_plot(plot, forecast.plot)


def _result(forecast: Forecast, sizes: list[int], level: float, goal: Goal | None) -> dict[str, Any]:
    columns = (sizes, *(each.tolist() for each in (forecast.error(sizes), *forecast.interval(sizes, level))))
    return {
        "family": forecast.family,
        "parameters": forecast.parameters,
        "metric": forecast.curve.metric,
        "unit": forecast.curve.unit,
        "owned": forecast.curve.owned,
        "level": level,
        "points": [
            dict(zip(("n", "error", "low", "high"), row, strict=True)) for row in zip(*columns, strict=True)
        ],
        "goal": goal
        and asdict(goal)
        | {
            "size": forecast.size_for(goal.error, goal.confidence),
            "even_odds_size": forecast.size_for(goal.error, 0.5),
        },
        "warnings": [asdict(each) for each in forecast.warnings],
    }


def _text(result: dict[str, Any]) -> str:
    metric, unit, goal = result["metric"], result["unit"], result["goal"]
    rows = [(unit, f"expected {metric}", f"{100 * result['level']:g}% interval")] + [
        (
            f"{at['n']:,}",
            loss(at["error"], metric),
            f"{loss(at['low'], metric)} to {loss(at['high'], metric)}",
        )
        for at in result["points"]
    ]
    table = aligned(rows, ">>>", indent=2)
    if goal is None:
        return table
    aim, sure = f"The goal of {loss(goal['error'], metric)}", f"at {100 * goal['confidence']:g}% confidence"
    verdict = (
        f"{aim} takes {goal['size']:,} {unit} {sure}." if goal["size"] else f"{aim} is out of reach {sure}."
    )
    if goal["even_odds_size"] and goal["confidence"] > 0.5:
        verdict += f" The odds are even at {goal['even_odds_size']:,} {unit}."
    return f"{verdict}\n\n{table}"
