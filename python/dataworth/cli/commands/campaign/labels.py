"""`dataworth campaign recheck`, `correct` and `export`, which deal with the labels you own."""

import click

from dataworth.campaign.campaign import Campaign, check_checks_export, export_rows, read_file
from dataworth.campaign.records import plain
from dataworth.cli.options.files import TableFlags
from dataworth.cli.options.groups import flag_group
from dataworth.cli.options.outputs import json_option
from dataworth.cli.options.types import AMOUNT, Count
from dataworth.cli.output import print_json, tell, warn_of
from dataworth.cli.training import training_shown
from dataworth.model.wording import counted

learner_option = click.option(
    "--learner",
    metavar="PATH",
    help="The import path of the campaign's learner. Needed if it is your own code.",
)


@click.command("recheck", short_help="Find out whether to check labels or buy new ones.")
@click.argument("ledger")
@json_option
@click.option(
    "--check-cost", type=AMOUNT, required=True, metavar="AMOUNT", help="The price of checking one label."
)
@click.option(
    "--count",
    type=Count(),
    metavar="N",
    help="How many labels to check.  [default: the number that gains most]",
)
@click.option(
    "--to-check",
    metavar="FILE",
    help="Save the rows to check in this file, with an empty column for their labels.",
)
@learner_option
def recheck(
    ledger: str,
    as_json: bool,
    check_cost: float,
    count: int | None,
    to_check: str | None,
    learner: str | None,
) -> None:
    """List the most doubtful labels, and find out whether checking them is better than buying new rows.

    \b
    Example:
      dataworth campaign recheck labels.db --check-cost 0.2 --to-check doubtful.csv
    """
    with training_shown() as progress:
        campaign = Campaign.open(ledger, learner=learner, measuring={"progress": progress})
        if to_check is not None:
            check_checks_export(campaign, to_check)
        answer = campaign.recheck(check_cost, count=count)
    if to_check is not None:
        campaign.export_checks(to_check, answer.rows)
    print_json(answer.to_dict()) if as_json else click.echo(answer)
    warn_of(answer.warnings)
    if to_check is not None:
        tell(
            f"Saved {counted(answer.rows.size, 'rows')} to {to_check}. When they are checked, run: "
            f"dataworth campaign correct {ledger} {to_check} --paid AMOUNT"
        )
    elif answer.beats_buying:
        tell("To save the rows to check, add --to-check FILE.")


@click.command("correct", short_help="Replace labels that were wrong.")
@click.argument("ledger")
@click.argument("data")
@json_option
@click.option(
    "--target", metavar="COL", help="The column of corrected labels.  [default: the campaign's target]"
)
@click.option("--paid", type=AMOUNT, default=0.0, metavar="AMOUNT", help="What you paid for the checking.")
@click.option("--dry-run", is_flag=True, help="Show what would change, without changing it.")
@flag_group("table_flags", TableFlags)
def correct(
    ledger: str,
    data: str,
    as_json: bool,
    target: str | None,
    paid: float,
    dry_run: bool,
    table_flags: TableFlags,
) -> None:
    """Replace labels that were wrong.

    DATA has rows of the campaign, or their ids, with the correct labels. The old labels stay in the history.
    If you apply the same file twice, it counts only once.

    \b
    Example:
      dataworth campaign correct labels.db checked.csv --paid 20
    """
    campaign = Campaign.open(ledger)
    table = read_file(campaign, data, table_flags.options(), by_ids=True)
    tell(table.describe())
    warn_of(table.warnings)
    correction = campaign.correct(
        table, None if target is None else table.column(target), paid=paid, dry_run=dry_run
    )
    if as_json:
        print_json(plain(correction) | {"checked": correction.checked, "changed": correction.changed})
    else:
        click.echo(f"{correction}{' This was a dry run, so the ledger is unchanged.' * dry_run}")
    warn_of(correction.warnings)


@click.command("export", short_help="Save all the labelled rows in a file.")
@click.argument("ledger")
@click.argument("file")
def export(ledger: str, file: str) -> None:
    """Save all the labelled rows in FILE, with all corrections applied, so that you can train on them.

    \b
    Example:
      dataworth campaign export labels.db training.csv
    """
    export_rows(Campaign.open(ledger), file)
    tell(f"Saved the labelled rows to {file}.")
