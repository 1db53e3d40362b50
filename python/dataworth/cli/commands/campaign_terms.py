"""`dataworth campaign start` and `change`, which set a campaign's terms."""

from typing import Any

import click

from dataworth.campaign.campaign import Campaign
from dataworth.campaign.records import plain
from dataworth.cli.options.files import read_curve_from
from dataworth.cli.options.measuring import request_from, training_shown
from dataworth.cli.options.prices import (
    costs_from,
    goal_from,
    goal_options,
    limit_options,
    price_options,
    prices_given,
    stacked,
)
from dataworth.cli.options.source import check_flags_fit_source, forecast_options, source_options
from dataworth.cli.options.types import Count
from dataworth.cli.output import print_json, tell, warn, warn_of
from dataworth.measuring.learners import DEFAULT_LEARNER
from dataworth.model.costs import Costs
from dataworth.model.errors import InputError
from dataworth.model.wording import money
from dataworth.report.text.campaign import terms_text

_LIMITS = ("budget", "available", "rounds", "sizes")
# These say what cells mean. How a file is laid out may differ with every delivery.
_READING = ("missing", "date_order", "text_columns")
_PRICE_LIST = {"per_example": None, "tiers": None, "tiering": None, "packs": None}
_SUPPLIERS_PRICES = _PRICE_LIST | {"per_order": 0.0, "min_order": 1, "min_charge": 0.0}

_terms_options = stacked(
    click.argument("ledger"),
    price_options,
    limit_options,
    goal_options,
    click.option("--schedule", metavar="NAME", help="The rule for the orders.  [default: adaptive]"),
    click.option("--json", "as_json", is_flag=True, help="Print one JSON object."),
)


@click.command("start", short_help="Begin a ledger.")
@_terms_options
@click.option("--owned", type=Count(), metavar="N", help="Examples in hand.  [default: the curve's]")
@forecast_options
@source_options
def start(ledger: str, data: str | None, **options: Any) -> None:
    """Begin a ledger, from the rows in hand (DATA) or from errors measured elsewhere (--curve).

    The budget and the rounds are for the whole campaign.

    \b
    Examples:
      dataworth campaign start labels.db data.csv --target label --prices prices.toml
      dataworth campaign start labels.db --curve curve.csv --example-cost 0.4 --goal-error 7% --budget 5000
    """
    costs, goal = costs_from(options), goal_from(options)
    if (data is None) == (options["curve"] is None):
        raise InputError("Begin with a table and its --target, or else with a curve file as --curve.")
    if len(options["learner"]) > 1:
        raise InputError("A campaign trains one learner. Give --learner once.")
    check_flags_fit_source(options)
    forecasting = {
        "family": options["family"],
        "families": options["candidates"],
        "runtime": options["runtime"],
    }
    terms: dict[str, Any] = {name: options[name] for name in (*_LIMITS, "owned")} | goal
    terms |= {"schedule": options["schedule"] or "adaptive", "forecasting": _given(forecasting)}
    with training_shown() as progress:
        if data is None:
            curve = read_curve_from(options)
            campaign = Campaign(costs_from(options, curve), curve, ledger=ledger, **terms)
        else:
            request = request_from(data, options)
            prices_mistakes = request["fp_cost"] is not None or request["cost_matrix"] is not None
            campaign = Campaign(
                costs.replace(per_error=1) if prices_mistakes and costs.per_error is None else costs,
                request.pop("X"),
                request.pop("y"),
                ledger=ledger,
                learner=next(iter(options["learner"]), DEFAULT_LEARNER),
                measuring={name: value for name, value in request.items() if value is not None}
                | {"progress": progress},
                reading=_given({name: options[name] for name in _READING}),
                **terms,
            )
    status = campaign.status()
    print_json(status.to_dict()) if options["as_json"] else click.echo(status)
    warn_of(campaign.history().deliveries[0].warnings)
    tell(f"Began {ledger}. For the first order: dataworth campaign next {ledger}")


@click.command("change", short_help="Change prices, limits, the goal or the schedule.")
@_terms_options
@click.option(
    "--lift",
    type=click.Choice([*_LIMITS, "goal"]),
    multiple=True,
    help="A limit to do without from now on. May be repeated.",
)
def change(ledger: str, lift: tuple[str, ...], **options: Any) -> None:
    """Change prices, limits, the goal or the schedule, for the orders still to come.

    What you do not give stays as it is. A price file, packs or tiers replace the whole price list.

    \b
    Examples:
      dataworth campaign change labels.db --example-cost 0.35 --budget 8000
      dataworth campaign change labels.db --prices new-prices.toml --lift rounds
    """
    names = (*_LIMITS, "schedule", "goal_error", "confidence")
    changes = {name: options[name] for name in names if options[name] is not None}
    lifted = dict.fromkeys("goal_error" if name == "goal" else name for name in lift)
    if lifted.keys() & changes.keys():
        raise InputError("A limit is both set and lifted. Leave out one of the two.")
    if not (changes or lifted or prices_given(options)):
        raise InputError("There is nothing to change. Give a price or a limit, such as --example-cost 0.35.")
    campaign = Campaign.open(ledger)
    if prices_given(options):
        changes["costs"] = _repriced(campaign.status().terms.costs, options)
    terms, status = campaign.change(**changes, **lifted), campaign.status()
    metric = status.curve.metric if status.curve else "error"
    print_json(plain(terms)) if options["as_json"] else click.echo(f"{terms_text(terms, metric)}.")
    if "budget" in changes and changes["budget"] < (used := status.spent + status.committed):
        warn(f"The budget is for the whole campaign, and {money(used)} is spent or due. Nothing is left.")
    if status.open_order is not None:
        tell(f"Order {status.open_order.number} is open, and keeps its price.")


def _repriced(costs: Costs, options: dict[str, Any]) -> Costs:
    given = prices_given(options)
    if options["prices"] is not None and given.keys() & _PRICE_LIST.keys():
        return costs.replace(**_SUPPLIERS_PRICES | given)
    if given.keys() & {"tiers", "packs"}:
        return costs.replace(**_PRICE_LIST | ({"tiering": costs.tiering} if "tiers" in given else {}) | given)
    return costs.replace(**given)


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value}
