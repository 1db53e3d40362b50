"""`dataworth campaign start` and `change`, which set a campaign's terms."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any

import click

from dataworth.campaign.campaign import Campaign
from dataworth.campaign.deliveries import GivenPool
from dataworth.campaign.records import plain
from dataworth.campaign.terms import with_price_list
from dataworth.cli.help import CommandWithHeadings
from dataworth.cli.options.groups import flag_group, given
from dataworth.cli.options.outputs import json_option
from dataworth.cli.options.pool import PoolFlags
from dataworth.cli.options.prices import GoalFlags, LimitFlags, PriceFlags, error_price
from dataworth.cli.options.source import ForecastFlags, SourceFlags, check_flags_fit_source
from dataworth.cli.options.suppliers import priced_offers
from dataworth.cli.options.types import Count
from dataworth.cli.output import print_json, tell, warn, warn_of
from dataworth.cli.training import training_shown
from dataworth.measuring.learners import DEFAULT_LEARNER
from dataworth.model.costs import Costs
from dataworth.model.errors import InputError, unknown_name
from dataworth.model.wording import bill, listed
from dataworth.readers.table import find_column
from dataworth.report.text.campaign import terms_text
from dataworth.suppliers.file import SuppliersFile, read_suppliers_file
from dataworth.suppliers.offers import Supplier

_LIMITS = ("budget", "available", "rounds", "sizes")
_PRICE_LIST = {"per_example": None, "tiers": None, "tiering": None, "packs": None}
_SUPPLIERS_PRICES = _PRICE_LIST | {"per_order": 0.0, "min_order": 1, "min_charge": 0.0}


@dataclass(frozen=True)
class TermFlags:
    prices: PriceFlags
    limits: LimitFlags
    goal: GoalFlags
    schedule: Annotated[
        str | None,
        click.option(
            "--schedule",
            metavar="NAME",
            help="The rule that sets the size of each order.  [default: adaptive]",
        ),
    ]
    supplier: Annotated[
        str | None,
        click.option(
            "--supplier",
            metavar="NAME",
            help="The supplier who gets the orders. Its labels are used for scoring only if it is --trusted.",
        ),
    ]
    trusted: Annotated[
        tuple[str, ...],
        click.option(
            "--trusted",
            metavar="NAME",
            multiple=True,
            help="A supplier whose labels may be used to score the model. May be repeated.",
        ),
    ]
    suppliers: Annotated[
        SuppliersFile | None,
        click.option(
            "--suppliers",
            metavar="FILE.toml",
            callback=lambda _context, _option, path: None if path is None else read_suppliers_file(path),
            help="Take the prices of --supplier from this file.",
        ),
    ]

    def offer_in(self, offers: Sequence[Supplier]) -> Supplier:
        names = [each.name for each in offers]
        if self.supplier is None:
            raise InputError(f"Choose who gets the orders with --supplier: {listed(names)}.")
        if self.supplier not in names:
            raise unknown_name("supplier", self.supplier, names)
        return offers[names.index(self.supplier)]


@click.command(
    "start",
    cls=CommandWithHeadings,
    first="--target --curve --example-cost --error-cost --predictions --prices --budget",
    short_help="Start a campaign in a new ledger file.",
)
@click.argument("ledger")
@flag_group("terms", TermFlags)
@json_option
@click.option(
    "--owned", type=Count(), metavar="N", help="The number of examples you own. [default: as in the curve]"
)
@flag_group("pool", PoolFlags)
@flag_group("forecasting", ForecastFlags)
@flag_group("source", SourceFlags)
def start(
    ledger: str,
    terms: TermFlags,
    as_json: bool,
    owned: int | None,
    pool: PoolFlags,
    forecasting: ForecastFlags,
    source: SourceFlags,
) -> None:
    """Start a campaign in the new file LEDGER, from your labelled rows (DATA) or a curve file (--curve).

    --budget and --rounds apply to the whole campaign.

    \b
    Examples:
      dataworth campaign start labels.db data.csv --target label --prices prices.toml
      dataworth campaign start labels.db data.csv --target label --pool unlabelled.csv --prices prices.toml
      dataworth campaign start labels.db --curve curve.csv --example-cost 0.4 --goal-error 7% --budget 5000
    """
    prices, has_goal, measuring = terms.prices, terms.goal.is_set, source.measuring
    offers: list[Supplier] = []
    limits, goal = terms.limits.arguments(prices.file), terms.goal.arguments()
    if terms.suppliers is None:
        costs = prices.check(has_goal=has_goal, loss_may_be_money=source.loss_may_be_money)
    else:
        offers = priced_offers(
            terms.suppliers, prices, has_goal=has_goal, loss_is_money=source.loss_may_be_money
        )
        costs = terms.offer_in(offers).costs
        if limits["budget"] is None:
            limits["budget"] = terms.suppliers.budget
    if (source.data is None) == (source.curve.path is None):
        raise InputError("Give either a table and its --target, or a curve file with --curve.")
    if len(measuring.learner) > 1:
        raise InputError("A campaign trains one learner. Give --learner once.")
    check_flags_fit_source(from_curve=source.curve.path is not None)
    if pool.are_given:
        pool.labelled_file(source)
    begin = partial(
        Campaign,
        ledger=ledger,
        owned=owned,
        schedule=terms.schedule or "adaptive",
        forecasting=forecasting.options(),
        supplier=terms.supplier,
        trusted=terms.trusted,
        **limits,
        **goal,
    )
    with training_shown() as progress:
        if source.curve.path is not None:
            curve = source.read_curve(source.curve.path)
            campaign = begin(costs if offers else prices.costs_for(curve, has_goal=has_goal), curve)
        elif source.data is not None:
            table = measuring.table.read(source.data)
            frame, target, options = measuring.read(table, suggest_curve=True)
            if not isinstance(target, str):
                raise InputError("A campaign keeps one target column. Give --target once.")
            options["progress"] = progress
            if measuring.fp_cost is not None or measuring.cost_matrix is not None:
                costs = costs.replace(per_error=error_price(costs.per_error))
            columns = {each.name: _label_columns(each, frame.columns) for each in offers}
            own = [name for name, names in columns.items() if names == {target}]
            # The suppliers' label columns would leak the target, and deliveries do not have them.
            unwanted = set().union(*columns.values()) - {target}
            options["drop"] = [name for name in options["drop"] if name not in unwanted]
            if pool.are_given:
                rows, id_column = pool.read(source.data, frame, target, measuring.table)
                begin = partial(
                    begin, pool=_without(rows, unwanted), selector=pool.selector, pool_id=id_column
                )
            campaign = begin(
                costs,
                replace(table, frame=frame.drop(unwanted)),
                target,
                trusted=[*terms.trusted, *own],
                learner=next(iter(measuring.learner), DEFAULT_LEARNER),
                measuring=given(options),
                reading=measuring.table.cell_options(),
            )
    status = campaign.status()
    print_json(status.to_dict()) if as_json else click.echo(status)
    for delivery in campaign.history().deliveries:
        warn_of(delivery.warnings)
    tell(
        f"Created {ledger}. To plan the first order, run: dataworth campaign next "
        f"{ledger}{' --to-label next.csv' * pool.are_given}"
    )


def _label_columns(offer: Supplier, columns: Sequence[str]) -> set[str]:
    """The supplier's label columns that the table has."""
    found = set()
    for name in offer.labels:
        with suppress(InputError):
            found.add(find_column(columns, name))
    return found


def _without(pool: GivenPool, columns: set[str]) -> GivenPool:
    written = None if pool.written is None else pool.written.drop(columns, strict=False)
    return replace(pool, features=pool.features.drop(columns, strict=False), written=written)


@click.command(
    "change",
    cls=CommandWithHeadings,
    first="--prices --budget --supplier --trusted",
    short_help="Change the supplier, prices, limits, goal or schedule.",
)
@click.argument("ledger")
@flag_group("terms", TermFlags)
@json_option
@click.option(
    "--lift",
    type=click.Choice([*_LIMITS, "goal"]),
    multiple=True,
    help="A limit to remove. May be repeated.",
)
@click.option(
    "--untrusted", metavar="NAME", multiple=True, help="A supplier to stop trusting. May be repeated."
)
def change(
    ledger: str, terms: TermFlags, as_json: bool, lift: tuple[str, ...], untrusted: tuple[str, ...]
) -> None:
    """Change the supplier, prices, limits, goal or schedule for future orders.

    Anything that you leave out stays the same. A price file, packs, tiers or a new supplier replace the whole
    price list. If you go back to an earlier supplier, its last prices apply again.

    \b
    Examples:
      dataworth campaign change labels.db --example-cost 0.35 --budget 8000
      dataworth campaign change labels.db --prices new-prices.toml --lift rounds
      dataworth campaign change labels.db --supplier llm --example-cost 0.02
    """
    prices = terms.prices.arguments()
    changes: dict[str, Any] = given(
        {
            **terms.limits.arguments(terms.prices.file),
            "schedule": terms.schedule,
            "goal_error": terms.goal.goal_error,
            "confidence": terms.goal.confidence,
        }
    )
    lifted: dict[str, Any] = dict.fromkeys("goal_error" if name == "goal" else name for name in lift)
    if lifted.keys() & changes.keys():
        raise InputError("A limit is both set and lifted. Leave out one of the two.")
    if not (changes or lifted or prices or terms.supplier or terms.suppliers or terms.trusted or untrusted):
        raise InputError("There is nothing to change. Give a price or a limit, such as --example-cost 0.35.")
    campaign = Campaign.open(ledger)
    past = campaign.history().terms
    if terms.trusted or untrusted:
        for name in set(untrusted) - set(past[-1].trusted):
            raise InputError(f"The supplier {name!r} is not among the trusted suppliers. Check its name.")
        changes["trusted"] = {*past[-1].trusted, *terms.trusted} - set(untrusted)
    costs, is_new = past[-1].costs, False
    if terms.suppliers is not None:
        changes["supplier"] = terms.offer_in(terms.suppliers.offers({}))
        costs = with_price_list(costs, changes["supplier"].costs)
    elif terms.supplier is not None:
        changes["supplier"] = terms.supplier
        earlier = [each.costs for each in past if each.supplier == terms.supplier]
        costs, is_new = with_price_list(costs, earlier[-1]) if earlier else costs, not earlier
    if is_new and not prices.keys() & _PRICE_LIST.keys():
        raise InputError(
            f"The campaign has no prices for the supplier {terms.supplier!r}. Check its name, or give its "
            "prices with --example-cost or --suppliers."
        )
    if prices:
        changes["costs"] = _repriced(costs, prices, is_whole=is_new or terms.prices.file is not None)
    changed, status = campaign.change(**changes, **lifted), campaign.status()
    metric = status.curve.metric if status.curve else "error"
    print_json(plain(changed)) if as_json else click.echo(f"{terms_text(changed, metric, status.unit)}.")
    if "budget" in changes and changes["budget"] < (used := status.spent + status.committed):
        amount = bill(used, changed.costs.currency or "")
        warn(f"The budget is for the whole campaign, and {amount} is already spent or due. Nothing is left.")
    if status.open_order is not None:
        tell(f"Order {status.open_order.number} is open, and keeps its price.")


def _repriced(costs: Costs, prices: dict[str, Any], *, is_whole: bool) -> Costs:
    if is_whole and prices.keys() & _PRICE_LIST.keys():
        return costs.replace(**_SUPPLIERS_PRICES | prices)
    if prices.keys() & {"tiers", "packs"}:
        tiering = {"tiering": costs.tiering} if "tiers" in prices else {}
        return costs.replace(**_PRICE_LIST | tiering | prices)
    return costs.replace(**prices)
