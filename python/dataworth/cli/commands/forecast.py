"""`dataworth forecast`."""

from dataclasses import asdict, replace
from functools import partial
from typing import Any

import click

from dataworth.cli.help import CommandWithHeadings
from dataworth.cli.many.flags import CurveFileFlags, by_option, check_needs_by, table_option
from dataworth.cli.options.fail_if import Advice, fail_if_option, is_asked, note_advice
from dataworth.cli.options.groups import flag_group
from dataworth.cli.options.outputs import json_option, plot_option, write_plot
from dataworth.cli.options.prices import GoalFlags
from dataworth.cli.options.source import ForecastFlags, SourceFlags
from dataworth.cli.options.types import LOSS, SHARE, sizes_option
from dataworth.cli.output import print_json, warn_of
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError
from dataworth.model.forecast import Forecast
from dataworth.model.notice import Notice
from dataworth.model.protocols import Goal, looks_like_a_score
from dataworth.model.wording import loss
from dataworth.report.text.summary import aligned

_USUAL_MULTIPLES = (1, 2, 4, 8, 16)


@click.command(
    "forecast",
    cls=CommandWithHeadings,
    short_help="Forecast the loss at other training sizes.",
    first="--target --curve --at --level --goal-error --goal-score --confidence",
)
@sizes_option("--at", "The training sizes to forecast. [default: 1 to 16 times the examples you own]")
@click.option(
    "--level",
    type=SHARE,
    default=0.9,
    show_default=True,
    metavar="P",
    help="The chance that an interval contains the true loss.",
)
@flag_group("goal_flags", GoalFlags)
@click.option(
    "--goal-score",
    type=LOSS,
    metavar="S",
    help="The goal as a score, such as an accuracy of 95%. It is the same as a --goal-error of 1 - S.",
)
@by_option
@table_option
@json_option
@fail_if_option
@plot_option
@flag_group("forecasting", ForecastFlags)
@flag_group("source", SourceFlags)
def command(
    at: list[int] | None,
    level: float,
    goal_flags: GoalFlags,
    goal_score: float | None,
    by: tuple[str, ...],
    output: str | None,
    as_json: bool,
    plot: str | None,
    forecasting: ForecastFlags,
    source: SourceFlags,
) -> None:
    """Forecast the loss at other training sizes, and the size that a goal needs.

    Give a labelled table (DATA) or a curve file (--curve). No prices are needed.

    \b
    Examples:
      dataworth forecast --curve curve.csv --at 5000,20000
      dataworth forecast data.csv --target label --goal-score 95%
      dataworth forecast --curve runs.csv --by model --at 20000
    """
    make_forecast = forecasting.forecaster()
    if goal_score is not None:
        goal_flags = replace(goal_flags, goal_error=_loss_of(goal_score, goal_flags))
    aim = goal_flags.arguments()
    goal = Goal(error=aim["goal_error"], confidence=aim.get("confidence", Goal.confidence)) if aim else None
    if goal is None and is_asked("buy"):
        raise InputError(
            "--fail-if buy needs a goal, because a forecast alone never says to buy. Add --goal-error, or "
            "use plan."
        )
    check_needs_by(by, {"-o": output})
    goal_warnings = partial(_goal_warnings, goal=goal, is_score=goal_score is not None)
    if by:
        from dataworth.cli.many.forecasts import ManyForecasts  # This loads polars.

        many = ManyForecasts(
            at=at, multiples=_USUAL_MULTIPLES, level=level, goal=goal, goal_warnings=goal_warnings
        )
        many.run(
            CurveFileFlags.of(source), by, forecasting.options(), output=output, as_json=as_json, plot=plot
        )
        return
    if len(source.measuring.learner) > 1:
        raise InputError("forecast takes one --learner. Run it once for each, or compare them with plan.")
    (curve,) = source.curves()
    about_goal, forecast = goal_warnings(curve), make_forecast(curve)
    warnings = [*forecast.warnings, *about_goal]
    sizes = at or [curve.owned * times for times in _USUAL_MULTIPLES]
    result = _result(forecast, sizes, level, goal)
    result["warnings"] = [asdict(each) for each in warnings]
    print_json(result) if as_json else click.echo(_text(result))
    warn_of(warnings)
    needed = result["goal"] and result["goal"]["size"]
    is_sure = not any(each.serious for each in warnings) and (goal is None or needed is not None)
    note_advice(Advice(max((needed or 0) - curve.owned, 0), is_sure))
    write_plot(plot, forecast.plot)


def _goal_warnings(curve: Curve, *, goal: Goal | None, is_score: bool) -> list[Notice]:
    if is_score and not (curve.is_rate or curve.metric.startswith("1-")):
        raise InputError(
            f"The curve measures {curve.metric}, which is not 1 minus a score. Give --goal-error instead."
        )
    if goal is None or is_score or not looks_like_a_score(goal, curve):
        return []
    message = (
        f"--goal-error is a loss, where lower is better. If you meant a score of {goal.error:.1%}, "
        f"such as an accuracy, give --goal-score {goal.error:g} or --goal-error {1 - goal.error:g}."
    )
    return [Notice("goal-like-a-score", message)]


def _loss_of(score: float, goal_flags: GoalFlags) -> float:
    if goal_flags.is_set:
        raise InputError("Give either --goal-error or --goal-score, not both.")
    if score > 1:
        raise InputError(f"--goal-score is {score:g}, but a score is at most 1. For a percentage, add %.")
    return round(1 - score, 12)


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
        verdict += f" The chance is 50% at {goal['even_odds_size']:,} {unit}."
    return f"{verdict}\n\n{table}"
