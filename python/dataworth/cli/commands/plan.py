"""`dataworth plan`."""

from collections.abc import Sequence
from typing import Any

import click

from dataworth.api.plan import family_of, plan
from dataworth.cli.options.outputs import plot_option, report_option, write_plans_plot, write_plans_report
from dataworth.cli.options.prices import costs_from, goal_from, goal_options, limit_options, price_options
from dataworth.cli.options.source import curves_from, forecast_options, forecaster_from, source_options
from dataworth.cli.options.types import Count
from dataworth.cli.output import print_json, warn_of
from dataworth.model.plan import Plan
from dataworth.planning.learners import compare_plans
from dataworth.plugins.names import resolve_schedule
from dataworth.report.text.learners import learners_advice_text, learners_warnings
from dataworth.report.text.plan import advice_text


@click.command("plan", short_help="Say how many more examples to buy.")
@price_options
@goal_options
@limit_options
@click.option("--owned", type=Count(), metavar="N", help="Examples in hand. [default: the curve's]")
@click.option(
    "--schedule", metavar="NAME", default="adaptive", show_default=True, help="The rule for the order."
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@report_option
@plot_option
@forecast_options
@source_options
def command(**options: Any) -> None:
    """Say how many more examples to buy, from a table (DATA) or a curve file.

    \b
    Examples:
      dataworth plan data.csv --target label --example-cost 0.4 --error-cost 5 --predictions 100000
      dataworth plan --curve curve.csv --example-cost 0.4 --error-cost 5 --predictions 100000 --json
      dataworth plan --curve curve.csv --prices prices.toml --goal-error 7% --report plan.html
    """
    costs_from(options)  # Refuses bad prices before any training.
    schedule = resolve_schedule(options["schedule"])
    make_forecast = forecaster_from(options, family_of(schedule))
    limits = {name: options[name] for name in ("owned", "available", "budget", "rounds", "sizes")}
    limits |= goal_from(options)
    plans = [
        plan(make_forecast(curve), costs_from(options, curve), schedule=schedule, **limits)
        for curve in curves_from(options)
    ]
    if len(plans) > 1:
        print_learners(plans, as_json=options["as_json"])
    else:
        print_json(plans[0].to_dict()) if options["as_json"] else click.echo(advice_text(plans[0]))
        warn_of(plans[0].warnings)
    write_plans_plot(options["plot"], plans)
    write_plans_report(options, plans)


def print_learners(plans: Sequence[Plan], *, as_json: bool) -> Plan:
    """Print the comparison and its warnings, and return the leading plan."""
    comparison = compare_plans(plans)
    if as_json:
        print_json(comparison.to_dict())
    else:
        click.echo(learners_advice_text(comparison))
    warn_of(learners_warnings(comparison))
    return next(iter(comparison.plans.values()))
