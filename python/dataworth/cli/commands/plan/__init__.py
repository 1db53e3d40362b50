"""`dataworth plan`."""

from collections.abc import Sequence

import click

from dataworth.api.plan import family_of, plan
from dataworth.cli.help import CommandWithHeadings
from dataworth.cli.many.flags import ManyFlags, check_needs_by, table_option
from dataworth.cli.options.fail_if import fail_if_option, note_advice
from dataworth.cli.options.groups import flag_group
from dataworth.cli.options.outputs import (
    json_option,
    plot_option,
    report_option,
    write_plans_plot,
    write_plans_report,
)
from dataworth.cli.options.pool import PoolFlags, to_label_option
from dataworth.cli.options.prices import GoalFlags, LimitFlags, PriceFlags
from dataworth.cli.options.source import ForecastFlags, SourceFlags
from dataworth.cli.options.suppliers import suppliers_option
from dataworth.cli.options.types import Count
from dataworth.cli.output import print_json, warn_of
from dataworth.model.errors import InputError
from dataworth.model.forecast import Forecast
from dataworth.model.plan import Plan
from dataworth.planning.learners import compare_plans
from dataworth.plugins.names import resolve_schedule
from dataworth.report.text.learners import learners_advice_text, learners_warnings
from dataworth.report.text.plan import advice_text
from dataworth.suppliers.file import SuppliersFile


@click.command(
    "plan",
    cls=CommandWithHeadings,
    first="--target --curve --example-cost --error-cost --predictions --prices --budget --report",
    short_help="Find out how many more examples to buy.",
)
@flag_group("prices", PriceFlags)
@suppliers_option
@flag_group("goal", GoalFlags)
@flag_group("limits", LimitFlags)
@click.option(
    "--owned", type=Count(), metavar="N", help="The number of examples you own. [default: as in the curve]"
)
@click.option(
    "--schedule",
    metavar="NAME",
    default="adaptive",
    show_default=True,
    help="The rule that sets the size of the order.",
)
@flag_group("pool", PoolFlags)
@to_label_option
@flag_group("many", ManyFlags)
@click.option(
    "--compare",
    is_flag=True,
    help="Treat the curves of --by as models for the same task, and find the cheapest.",
)
@table_option
@json_option
@fail_if_option
@report_option
@plot_option
@flag_group("forecasting", ForecastFlags)
@flag_group("source", SourceFlags)
def command(
    prices: PriceFlags,
    suppliers: SuppliersFile | None,
    goal: GoalFlags,
    limits: LimitFlags,
    owned: int | None,
    schedule: str,
    pool: PoolFlags,
    to_label: str | None,
    many: ManyFlags,
    compare: bool,
    output: str | None,
    as_json: bool,
    report: str | None,
    plot: str | None,
    forecasting: ForecastFlags,
    source: SourceFlags,
) -> None:
    """Find out how many more examples to buy.

    It measures a learning curve on the labelled table DATA, forecasts how the curve will continue, and finds
    the order with the lowest total cost of data and errors. If you already have a curve, give --curve instead
    of DATA.

    \b
    Examples:
      dataworth plan data.csv --target label --example-cost 0.4 --error-cost 5 --predictions 100000
      dataworth plan --curve curve.csv --prices prices.toml --goal-error 7% --report plan.html
      dataworth plan data.csv --target label --pool unlabelled.csv --to-label next.csv --prices prices.toml
      dataworth plan pilot.csv --target label --suppliers suppliers.toml --error-cost 5 --predictions 100000
      dataworth plan --curve runs.csv --by model --compare --prices prices.toml
    """
    price_file = prices.file.path if prices.file else None
    check_needs_by(many.by, {"--compare": compare, "-o": output})
    if many.by:
        from dataworth.cli.many.plans import plan_each  # This loads polars.

        if suppliers is not None or pool.are_given or to_label is not None:
            raise InputError(
                "--by works on curves, but suppliers and pools need a table. Leave out one of the two."
            )
        if report is not None and not compare:
            raise InputError("A report covers one decision. Choose a curve with --where, or add --compare.")
        planned = plan_each(
            source,
            many,
            prices,
            goal,
            limits,
            forecasting,
            schedule,
            owned=owned,
            compare=compare,
            output=output,
        )
        if compare:
            _print_learners(plans := planned.to_compare(), as_json=as_json)
            write_plans_plot(plot, plans)
            write_plans_report(report, plans, [source.curve.path, price_file, many.projects_file])
        else:
            planned.show(as_json=as_json, plot=plot)
        return
    if suppliers is not None:
        from dataworth.cli.commands.plan.suppliers import (  # This loads SciPy.
            plan_with_suppliers,
            show_suppliers,
        )

        choice = plan_with_suppliers(suppliers, source, prices, goal, limits, forecasting, schedule)
        show_suppliers(choice, as_json=as_json, plot=plot)
        write_plans_report(report, choice, [*source.files, suppliers.path, price_file])
        return
    prices.check(has_goal=goal.is_set, loss_may_be_money=source.loss_may_be_money)
    rule = resolve_schedule(schedule)
    make_forecast = forecasting.forecaster(family_of(rule))
    goal_arguments = goal.arguments()

    def make_plan(forecast: Forecast) -> Plan:
        costs = prices.costs_for(forecast.curve, has_goal=goal.is_set)
        return plan(
            forecast, costs, owned=owned, schedule=rule, **limits.arguments(prices.file), **goal_arguments
        )

    if pool.are_given or to_label is not None:
        from dataworth.cli.commands.plan.pool import plan_with_pool  # This loads polars.

        data, options = pool.labelled_file(source), forecasting.options()
        if not options.keys() & {"family", "forecaster"}:
            options["family"] = family_of(rule)
        plans = [plan_with_pool(data, source.measuring, pool, options, make_plan, to_label)]
    else:
        plans = [make_plan(make_forecast(curve)) for curve in source.curves()]
    if len(plans) > 1:
        _print_learners(plans, as_json=as_json)
    else:
        print_json(plans[0].to_dict()) if as_json else click.echo(advice_text(plans[0]))
        warn_of(plans[0].warnings)
        note_advice(plans[0])
    write_plans_plot(plot, plans)
    inputs = [source.data, source.curve.path, source.measuring.test, price_file, source.measuring.cost_matrix]
    write_plans_report(report, plans, [*inputs, pool.pool])


def _print_learners(plans: Sequence[Plan], *, as_json: bool) -> None:
    comparison = compare_plans(plans)
    if as_json:
        print_json(comparison.to_dict())
    else:
        click.echo(learners_advice_text(comparison))
    warn_of(learners_warnings(comparison))
    note_advice(next(iter(comparison.plans.values())))
