"""What `compare` and `analyse` share: the ways to give their table out."""

from typing import Any

import click

from dataworth.cli.output import print_json, tell
from dataworth.cli.output_file import check_inputs_are_spared
from dataworth.cli.plot_option import plot_option
from dataworth.cli.price_options import stacked
from dataworth.model.analysis import Analysis
from dataworth.model.comparison import Comparison
from dataworth.model.errors import InputError

output_options = stacked(
    click.option("--json", "as_json", is_flag=True, help="Print one JSON object."),
    click.option("--csv", "as_csv", is_flag=True, help="Print CSV."),
    click.option(
        "-o", "--output", metavar="FILE", help="Write the table to a .csv, .tsv, .json or .parquet file."
    ),
    plot_option,
)


def check_outputs(options: dict[str, Any]) -> None:
    """Refuses before any training."""
    from dataworth.files.export import check_export

    if options["as_json"] and options["as_csv"]:
        raise InputError("--json and --csv both say what to print. Leave out one of them.")
    if (output := options["output"]) is None:
        return
    check_export(output)
    check_inputs_are_spared(options)


def write_outputs(result: Analysis | Comparison, options: dict[str, Any]) -> None:
    from dataworth.files.export import csv_text, export_frame

    if options["output"] is not None:
        export_frame(result.to_frame(), options["output"])
        tell(f"Saved {options['output']}.")
    if options["as_json"]:
        print_json(result.to_dict())
    elif options["as_csv"]:
        click.echo(csv_text(result.to_frame()), nl=False)
    else:
        click.echo(str(result))
