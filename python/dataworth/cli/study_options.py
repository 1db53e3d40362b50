"""What `compare` and `analyse` share: lists of prices in, and a table out."""

from pathlib import Path
from typing import Any

import click

from dataworth.cli.output import print_json, tell
from dataworth.cli.plot_option import plot_option
from dataworth.cli.price_options import stacked
from dataworth.model.analysis import Analysis
from dataworth.model.arrays import as_amount
from dataworth.model.comparison import Comparison
from dataworth.model.errors import InputError


def amounts(_context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> list[float]:
    """Reads an option that is a list of numbers, and may be repeated."""
    words = " ".join(texts).replace(",", " ").split()
    try:
        if any(len(word) > 1 and word.isdecimal() and word[0] == "0" for word in words):
            raise ValueError
        numbers = [float(word) for word in words]
    except ValueError:
        raise click.BadParameter("give numbers with no thousands mark, as in 1,100,10000.") from None
    return [as_amount(option.opts[0], number) for number in numbers]


output_options = stacked(
    click.option("--json", "as_json", is_flag=True, help="Print one JSON object."),
    click.option("--csv", "as_csv", is_flag=True, help="Print CSV."),
    click.option(
        "-o", "--output", metavar="FILE", help="Write the table to a .csv, .tsv, .json or .parquet file."
    ),
    plot_option,
)


def check_outputs(options: dict[str, Any], *more_inputs: str) -> None:
    """Refuses before any training."""
    from dataworth.files.export import check_export

    if options["as_json"] and options["as_csv"]:
        raise InputError("--json and --csv both say what to print. Leave out one of them.")
    if (output := options["output"]) is None:
        return
    check_export(output)
    for source in filter(None, (options["data"], options["curve"], options["test"], *more_inputs)):
        if Path(output).exists() and Path(source).exists() and Path(output).samefile(source):
            raise InputError(f"-o {output} would overwrite what is being read. Give another file name.")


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
