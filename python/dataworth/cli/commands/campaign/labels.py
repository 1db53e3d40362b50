"""`dataworth campaign recheck`, `correct` and `export`, which deal with the labels in hand."""

import click

from dataworth.campaign.campaign import Campaign, check_checks_export, export_rows, read_file
from dataworth.campaign.records import plain
from dataworth.cli.options.files import TableFlags
from dataworth.cli.options.groups import flag_group
from dataworth.cli.options.measuring import training_shown
from dataworth.cli.options.outputs import json_option
from dataworth.cli.options.types import AMOUNT, Count
from dataworth.cli.output import print_json, tell, warn_of
from dataworth.model.wording import counted


@click.command("recheck", short_help="Say whether checking doubtful labels beats buying.")
@click.argument("ledger")
@json_option
@click.option(
    "--check-cost", type=AMOUNT, required=True, metavar="AMOUNT", help="The price of checking one label."
)
@click.option("--count", type=Count(), metavar="N", help="How many to check.  [default: what gains most]")
@click.option(
    "--to-check", metavar="FILE", help="Write those rows there, with an empty column for their labels."
)
@click.option("--learner", metavar="PATH", help="The campaign's learner again, if it is your own code.")
def recheck(
    ledger: str,
    as_json: bool,
    check_cost: float,
    count: int | None,
    to_check: str | None,
    learner: str | None,
) -> None:
    """List the most doubtful labels, and say whether checking them beats buying new rows.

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
            f"Saved {counted(answer.rows.size, 'rows')} to {to_check}. When they are checked: dataworth "
            f"campaign correct {ledger} {to_check} --paid AMOUNT"
        )
    elif answer.beats_buying:
        tell("To write the rows to check, add --to-check FILE.")


@click.command("correct", short_help="Replace labels that were wrong.")
@click.argument("ledger")
@click.argument("data")
@json_option
@click.option("--target", metavar="COL", help="The column of right labels.  [default: as before]")
@click.option("--paid", type=AMOUNT, default=0.0, metavar="AMOUNT", help="What the checking cost.")
@click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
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
    """Replace labels that were wrong. DATA has rows of the campaign, or their ids, with the right labels.

    The old labels stay in the history. It counts only once.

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
        click.echo(f"{correction}{' This was a dry run, so the ledger is as it was.' * dry_run}")
    warn_of(correction.warnings)


@click.command("export", short_help="Write all the labelled rows.")
@click.argument("ledger")
@click.argument("file")
def export(ledger: str, file: str) -> None:
    """Write all the labelled rows to FILE, with every correction, to train your model on.

    \b
    Example:
      dataworth campaign export labels.db training.csv
    """
    export_rows(Campaign.open(ledger), file)
    tell(f"Saved the labelled rows to {file}.")
