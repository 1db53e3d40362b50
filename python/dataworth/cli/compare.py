"""`dataworth compare`."""

from typing import Any

import click

from dataworth.campaign.comparing import COST_RATIOS, PREDICTIONS, SCHEDULES, compare, distinct_schedules
from dataworth.cli.curve_source import curves_from, source_options
from dataworth.cli.output import print_json, tell, warn_of
from dataworth.model.arrays import as_amount
from dataworth.model.errors import InputError

# The options of measuring that a protocol would otherwise settle.
_OWN_PROTOCOL = ("protocol", "train_sizes", "folds", "test_size", "test", "time")


def _amounts(_context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> list[float]:
    words = " ".join(texts).replace(",", " ").split()
    try:
        if any(len(word) > 1 and word.isdecimal() and word[0] == "0" for word in words):
            raise ValueError
        amounts = [float(word) for word in words]
    except ValueError:
        raise click.BadParameter("give numbers with no thousands mark, as in 1,100,10000.") from None
    return [as_amount(option.opts[0], amount) for amount in amounts]


@click.command("compare")
@click.option(
    "--schedule",
    "schedules",
    metavar="NAME",
    multiple=True,
    help="A schedule, or one with options: 'geometric(ratio=3)'. Repeat for more.  "
    f"[default: {', '.join(SCHEDULES)}]",
)
@click.option(
    "--cost-ratios",
    metavar="LIST",
    multiple=True,
    callback=_amounts,
    help=f"What an error costs, where an example costs 1.  [default: {','.join(map(str, COST_RATIOS))}]",
)
@click.option(
    "--cpu-factors",
    metavar="LIST",
    multiple=True,
    callback=_amounts,
    help="What a CPU second costs.  [default: 0]",
)
@click.option(
    "--predictions",
    type=click.FloatRange(0),
    default=PREDICTIONS,
    metavar="N",
    help="How many the model makes.  [default: 100]",
)
@click.option(
    "--order-cost", type=click.FloatRange(0), default=0, metavar="AMOUNT", help="The fee for an order."
)
@click.option(
    "--owned", type=click.IntRange(0), default=0, metavar="N", help="Examples in hand at the start."
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object, with each schedule's path.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
@click.option(
    "-o", "--output", metavar="FILE", help="Write the table to a .csv, .tsv, .json or .parquet file."
)
@source_options
def command(**options: Any) -> None:
    """Replay schedules at many prices, against a pool of rows (DATA) or a recorded curve.

    A pool is measured once for all prices, by Last's protocol unless you choose sizes or splits.

    \b
    Examples:
      dataworth compare data.csv --target label --learner tree --cpu-factors 0,1000
      dataworth compare --curve curve.csv --schedule 'geometric(ratio=3)' --schedule projective --csv
    """
    from dataworth.files.export import check_export, csv_text, export_frame

    schedules = distinct_schedules(options["schedules"] or SCHEDULES)
    if options["as_json"] and options["as_csv"]:
        raise InputError("--json and --csv both say what to print. Leave out one of them.")
    if len(options["learner"]) > 1:
        raise InputError("Schedules are compared on one learner's curve. Give --learner once.")
    if options["output"] is not None:
        check_export(options["output"])
    if options["data"] is not None and all(options[name] is None for name in _OWN_PROTOCOL):
        options["protocol"] = "last"
    [curve] = curves_from(options)
    comparison = compare(
        curve,
        schedules=schedules,
        cost_ratios=options["cost_ratios"] or COST_RATIOS,
        cpu_factors=options["cpu_factors"] or 0,
        predictions=options["predictions"],
        per_order=options["order_cost"],
        owned=options["owned"],
    )
    if options["output"] is not None:
        export_frame(comparison.to_frame(), options["output"])
        tell(f"Wrote {options['output']}.")
    if options["as_json"]:
        print_json(comparison.to_dict())
    elif options["as_csv"]:
        click.echo(csv_text(comparison.to_frame()), nl=False)
    else:
        click.echo(str(comparison))
    warn_of(curve.warnings)
