"""`dataworth regret`."""

from dataclasses import replace
from typing import Any

import click

from dataworth.cli.help import CommandWithHeadings
from dataworth.cli.options.fail_if import fail_if_option, note_advice
from dataworth.cli.options.groups import flag_group, given
from dataworth.cli.options.outputs import json_option, plot_option, write_plot
from dataworth.cli.options.prices import (
    PriceListFlags,
    available_option,
    complete_costs,
    currency_option,
    error_price,
    totals_option,
)
from dataworth.cli.options.scenarios import ScenarioFlags, heading_of
from dataworth.cli.options.source import ForecastFlags, SourceFlags
from dataworth.cli.options.types import PRICE, Count
from dataworth.cli.output import print_json, show, warn_of
from dataworth.deciding.regret import least_regret
from dataworth.model.errors import InputError
from dataworth.readers.log import quoted
from dataworth.report.text.decisions import regret_summary

_WEIGHTS = {"probability", "prob", "p", "chance", "likelihood", "weight"}


@click.command(
    "regret",
    cls=CommandWithHeadings,
    first="--target --curve --example-cost --error-cost --predictions --scenarios",
    short_help="Find the best order when prices are uncertain.",
)
@flag_group("scenarios", ScenarioFlags)
@flag_group("listed", PriceListFlags)
@currency_option
@click.option("--budget", type=PRICE, metavar="AMOUNT", help="The most to spend, at any of the prices.")
@click.option(
    "--owned", type=Count(), metavar="N", help="The number of examples you own. [default: as in the curve]"
)
@available_option
@totals_option
@json_option
@fail_if_option
@plot_option
@flag_group("forecasting", ForecastFlags)
@flag_group("source", SourceFlags)
def command(
    scenarios: ScenarioFlags,
    listed: PriceListFlags,
    currency: str | None,
    budget: float | None,
    owned: int | None,
    available: int | None,
    sizes: list[int] | None,
    as_json: bool,
    plot: str | None,
    forecasting: ForecastFlags,
    source: SourceFlags,
) -> None:
    """Find the order that is best on average when prices are uncertain.

    It also shows how much it would be worth to learn the prices first. Give an uncertain price as a list
    (1,5,20) or a range FROM:TO:COUNT (1:20:100, or 1:20:100:log for a log scale), or give sets of prices as
    the rows of --scenarios. Every combination counts as equally likely.

    \b
    Examples:
      dataworth regret --curve curve.csv --example-cost 0.4 --error-cost 1:20:100:log --predictions 100000
      dataworth regret --curve curve.csv --prices prices.toml --scenarios draws.csv --json
    """
    grid, make_forecast = scenarios.grid(), forecasting.forecaster()
    for name in () if grid.labels is None else grid.labels.columns:
        if heading_of(name) in _WEIGHTS:
            raise InputError(
                f"{scenarios.scenario_file} has a column {quoted(name)}, but every row counts as equally "
                "likely. Remove the column, and repeat each row in proportion to its chance."
            )
    first = grid.with_price_list(listed) | given({"currency": currency})
    complete_costs(first, loss_may_be_money=source.loss_may_be_money)
    if len(source.measuring.learner) > 1:
        raise InputError("regret takes one --learner. Run it once for each, or compare them with plan.")
    (curve,) = source.curves()
    first |= {"per_error": error_price(first.get("per_error"))} if curve.metric == "cost" else {}
    uncertain: dict[str, Any] = {name: each for name, each in grid.prices.items() if each.size > 1}
    result = least_regret(
        make_forecast(curve),
        costs=complete_costs(first),
        budget=listed.budget if budget is None else budget,
        owned=owned,
        available=available,
        sizes=sizes,
        n_jobs=source.measuring.jobs,
        **uncertain,
    )
    print_json(result.to_dict()) if as_json else show(replace(regret_summary(result), warnings=()).text())
    warn_of(result.warnings)
    note_advice(result)
    write_plot(plot, result.plot)
