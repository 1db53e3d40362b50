"""`dataworth campaign`."""

from typing import Any

import click

from dataworth.campaign.campaign import Campaign, check_export, read_file, read_pool_file
from dataworth.campaign.records import plain
from dataworth.cli.commands.campaign.labels import correct, export, learner_option, recheck
from dataworth.cli.commands.campaign.terms import change, start
from dataworth.cli.help import CommandWithHeadings
from dataworth.cli.options.columns import chosen_in, chosen_option
from dataworth.cli.options.fail_if import Advice, fail_if_option, note_advice
from dataworth.cli.options.files import CurveFlags, TableFlags
from dataworth.cli.options.groups import flag_group
from dataworth.cli.options.outputs import json_option, report_option, write_report
from dataworth.cli.options.pool import to_label_option
from dataworth.cli.options.source import check_flags_fit_source
from dataworth.cli.options.types import AMOUNT, Count, stacked
from dataworth.cli.output import print_json, tell, warn, warn_of
from dataworth.cli.training import MOST_DEFAULT_JOBS, default_jobs, training_shown
from dataworth.measuring.options import RunOptions
from dataworth.model.errors import InputError
from dataworth.model.wording import counted, printable
from dataworth.report.text.campaign import withdrawal_text
from dataworth.report.text.plan import advice_text

# Below this, starting workers takes longer than they save.
LEAST_PARALLEL_ROWS = 2_000

_ledger = stacked(click.argument("ledger"), json_option)


class _InOrderOfUse(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    "campaign",
    cls=_InOrderOfUse,
    commands=[start],
    short_help="Buy in several rounds, and keep the accounts.",
)
def command() -> None:
    """Buy in several rounds, over days or weeks, and keep the accounts in a ledger file.

    \b
    Example:
      dataworth campaign start labels.db data.csv --target label --prices prices.toml
      dataworth campaign next labels.db
      dataworth campaign add labels.db delivery.csv
    """


@command.command("next", short_help="Plan the next order, and record it.")
@_ledger
@to_label_option
@click.option("--dry-run", is_flag=True, help="Show the plan without recording an order.")
@learner_option
@click.option(
    "--jobs",
    type=int,
    metavar="N",
    help=f"The number of fits to run in parallel, or -1 for all cores.  [default: up to {MOST_DEFAULT_JOBS}]",
)
@click.option(
    "--keep-fits",
    metavar="FILE",
    help="Save the result of each fit in this file, to resume after an interruption.",
)
@click.option("--scheduler", metavar="ADDRESS", help="Train on a Dask cluster. Give its scheduler's address.")
@report_option
@fail_if_option
def next_order(
    ledger: str,
    as_json: bool,
    to_label: str | None,
    dry_run: bool,
    learner: str | None,
    jobs: int | None,
    keep_fits: str | None,
    scheduler: str | None,
    report: str | None,
) -> None:
    """Measure the curve with the latest deliveries, then plan the next order and record it.

    If an order is still open, it is shown again instead.

    \b
    Examples:
      dataworth campaign next labels.db
      dataworth campaign next labels.db --to-label next.csv
    """
    if to_label is not None:
        if dry_run:
            raise InputError(
                "A dry run orders nothing, so there is nothing to label. Leave out either --dry-run or "
                "--to-label."
            )
        check_export(Campaign.open(ledger), to_label)
    jobs = _usual_jobs(ledger) if jobs is None else jobs
    with training_shown() as progress:
        running = RunOptions(n_jobs=jobs, keep_fits=keep_fits, scheduler=scheduler, progress=progress)
        campaign = Campaign.open(ledger, learner=learner, measuring=running)
        preview, order = (campaign.plan(), None) if dry_run else (None, campaign.ask())
    if preview is not None:
        fields, text, warnings = preview.to_dict(), advice_text(preview), preview.warnings
    elif (plan := campaign.status().plan if order is None else order.plan) is not None:
        fields, text, warnings = plan.fields, plan.text, plan.warnings
    else:
        fields, text, warnings = {}, "", ()
    is_old = order is not None and not order.is_new
    note_advice(preview or Advice(order.size if order and order.is_new else 0, fields.get("confident", True)))
    if order is not None and to_label is not None:
        campaign.export_order(to_label)
    if as_json:
        # A script that orders `buy` must not do so twice.
        print_json(
            {"buy": order.size if order and order.is_new else 0, "order": plain(order), "plan": fields}
        )
    else:
        click.echo(printable(str(order) if is_old else text if order is None else f"{order}\n\n{text}"))
    warn_of(warnings)
    if is_old:
        warn(
            "This order is not new, so do not place it twice. When the delivery arrives, run 'campaign "
            "add'. If it never will, run 'campaign close'."
        )
    if order is None and to_label is not None:
        tell(f"There is nothing to label, so {to_label} was not written.")
    elif order is not None and to_label is not None:
        rows = counted(order.waiting_rows.size, "rows")
        tell(
            f"Saved {rows} to {to_label}. When they are labelled, run: dataworth campaign add {ledger} "
            f"{to_label}"
        )
    elif order is not None and order.pool_rows is not None:
        tell(f"To save the rows to label, run: dataworth campaign next {ledger} --to-label next.csv")
    write_report(report, campaign.report)


def _usual_jobs(ledger: str) -> int | None:
    status = Campaign.open(ledger).status()
    if status.stage != "unmeasured" or status.owned < LEAST_PARALLEL_ROWS:
        return None
    return default_jobs()


@command.command(
    "add",
    cls=CommandWithHeadings,
    first="--target --curve --owned --order --paid --supplier --chosen --json",
    short_help="Add a delivery.",
)
@_ledger
@click.argument("data", required=False)
@click.option("--target", metavar="COL", help="The column of labels.  [default: the campaign's target]")
@click.option(
    "--owned",
    type=Count(),
    metavar="N",
    help="The total number of examples you now own.  [default: as in the curve]",
)
@click.option(
    "--order",
    type=Count(),
    metavar="N",
    help="The number of the order that was delivered.  [default: the order that is waiting for it]",
)
@click.option(
    "--paid",
    type=AMOUNT,
    metavar="AMOUNT",
    help="What you paid for the delivery.  [default: its share of the order's cost]",
)
@click.option("--final", is_flag=True, help="Close the order even if the delivery is incomplete.")
@click.option(
    "--all-new", is_flag=True, help="Add every row, even those that look like duplicates of earlier ones."
)
@click.option(
    "--supplier", metavar="NAME", help="The supplier who labelled the rows.  [default: the order's supplier]"
)
@chosen_option
@click.option(
    "--at-random", is_flag=True, help="Declare that the rows were drawn at random, even if they look chosen."
)
@click.option("--dry-run", is_flag=True, help="Check the delivery without adding it.")
@flag_group("table_flags", TableFlags)
@flag_group("curve_flags", CurveFlags)
def add(
    ledger: str,
    data: str | None,
    as_json: bool,
    target: str | None,
    owned: int | None,
    order: int | None,
    paid: float | None,
    final: bool,
    all_new: bool,
    supplier: str | None,
    chosen: str | None,
    at_random: bool,
    dry_run: bool,
    table_flags: TableFlags,
    curve_flags: CurveFlags,
) -> None:
    """Add a delivery of labelled rows (DATA), or a curve that you measured elsewhere (--curve).

    If you add the same delivery twice, it counts only once.

    \b
    Examples:
      dataworth campaign add labels.db delivery.csv
      dataworth campaign add labels.db --curve curve.csv --owned 5000 --paid 1150
    """
    curve_file = curve_flags.path
    if (data is None) == (curve_file is None and owned is None):
        raise InputError("Give either a table of the new rows, or one or both of --curve and --owned.")
    check_flags_fit_source(from_curve=curve_file is not None)
    if at_random and chosen is not None:
        raise InputError("--chosen and --at-random contradict each other. Leave out one of them.")
    campaign = Campaign.open(ledger)
    delivered: tuple[Any, ...] = ()
    marks: str | bool | None = False if at_random else chosen
    if data is not None:
        table = read_file(campaign, data, table_flags.options())
        tell(table.describe())
        warn_of(table.warnings)
        delivered = table, None if target is None else table.column(target)
        marks = False if at_random else chosen_in(table, chosen)
    elif curve_file is not None:
        metric, unit = (curve.metric, curve.unit) if (curve := campaign.status().curve) else (None, None)
        delivered = (curve_flags.read(curve_file, metric, unit),)
    delivery = campaign.tell(
        *delivered,
        chosen=marks,
        supplier=supplier,
        owned=owned,
        order=order,
        paid=paid,
        final=final,
        all_new=all_new,
        dry_run=dry_run,
    )
    open_order = campaign.status().open_order
    if curve_file is not None and not (dry_run or delivery.number or delivery.warnings):
        tell(f"Added the curve as a new measurement of the {delivery.unit} you own.")
    if as_json:
        print_json(plain(delivery) | {"open_order": plain(open_order)})
    elif dry_run:
        click.echo(f"{delivery} This was a dry run, so the ledger is unchanged.")
    else:
        click.echo(delivery if open_order is None else f"{delivery}\n{open_order}")
    warn_of(delivery.warnings)


@command.command("add-pool", short_help="Add unlabelled rows to the pool.")
@_ledger
@click.argument("data")
@click.option(
    "--all-new", is_flag=True, help="Add every row, even those with the same values as earlier ones."
)
@flag_group("table_flags", TableFlags)
def add_pool(ledger: str, data: str, as_json: bool, all_new: bool, table_flags: TableFlags) -> None:
    """Add unlabelled rows (DATA) to the campaign's pool, or create the pool.

    Rows that the campaign already has are left out.

    \b
    Example:
      dataworth campaign add-pool labels.db more.csv
    """
    campaign = Campaign.open(ledger)
    table, rows = read_pool_file(campaign, data, table_flags.options())
    tell(table.describe())
    addition = campaign.add_pool(rows, all_new=all_new)
    print_json(plain(addition)) if as_json else click.echo(addition)


@command.command("withdraw", short_help="Undo the latest delivery.")
@_ledger
@click.option(
    "--delivery", type=Count(), required=True, metavar="N", help="The number of the latest delivery."
)
def withdraw(ledger: str, as_json: bool, delivery: int) -> None:
    """Undo the latest delivery, if you added it by mistake.

    \b
    Example:
      dataworth campaign withdraw labels.db --delivery 3
    """
    withdrawal = Campaign.open(ledger).withdraw(delivery)
    print_json(plain(withdrawal)) if as_json else click.echo(withdrawal_text(withdrawal))


@command.command("close", short_help="Stop waiting for the open order.")
@_ledger
@click.option(
    "--order", type=Count(), metavar="N", help="The number of the order.  [default: the open order]"
)
@click.option(
    "--paid",
    type=AMOUNT,
    default=0.0,
    metavar="AMOUNT",
    help="An extra charge for the order, such as a cancellation fee.",
)
@click.option(
    "--again", is_flag=True, help="Record the charge even if the order already has one of the same amount."
)
@click.option(
    "--return-rows",
    is_flag=True,
    help="Return the undelivered rows to the pool, so that they can be ordered again.",
)
def close(ledger: str, as_json: bool, order: int | None, paid: float, again: bool, return_rows: bool) -> None:
    """Stop waiting for the open order, because it was cancelled or only partly delivered.

    \b
    Example:
      dataworth campaign close labels.db
    """
    closed = Campaign.open(ledger).close_order(order, paid=paid, again=again, return_rows=return_rows)
    print_json(plain(closed)) if as_json else click.echo(closed)


for each in (change, recheck, correct, export):
    command.add_command(each)


@command.command("status")
@_ledger
@report_option
def status(ledger: str, as_json: bool, report: str | None) -> None:
    """Show the examples you own, the money spent, and any open order.

    \b
    Example:
      dataworth campaign status labels.db --json
    """
    campaign = Campaign.open(ledger)
    now = campaign.status()
    print_json(now.to_dict()) if as_json else click.echo(now)
    write_report(report, campaign.report)


@command.command("payoff", short_help="Show whether the orders paid off.")
@_ledger
@learner_option
@report_option
def payoff(ledger: str, as_json: bool, learner: str | None, report: str | None) -> None:
    """Show what each order cost and what it saved, next to the saving that was forecast.

    It trains the model as it was before and after each order, and scores each on the same test rows.

    \b
    Example:
      dataworth campaign payoff labels.db
    """
    with training_shown() as progress:
        running = RunOptions(n_jobs=_usual_jobs(ledger), progress=progress)
        campaign = Campaign.open(ledger, learner=learner, measuring=running)
        result = campaign.payoff()
    print_json(result.to_dict()) if as_json else click.echo(result)
    warn_of(result.warnings)
    write_report(report, lambda path: campaign.report(path, payoff=result))


@command.command("history", short_help="Show every order, forecast and outcome.")
@_ledger
@report_option
def history(ledger: str, as_json: bool, report: str | None) -> None:
    """Show every order, with its forecast and its measured outcome, and all other events.

    \b
    Example:
      dataworth campaign history labels.db --report campaign.html
    """
    campaign = Campaign.open(ledger)
    past = campaign.history()
    print_json(past.to_dict()) if as_json else click.echo(past)
    write_report(report, campaign.report)
