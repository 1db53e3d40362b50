"""The options that write a result to a file: a table, a plot or a page."""

import hashlib
import shlex
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from dataworth.analyses.analysis import Analysis
from dataworth.cli.options.prices import Command, stacked
from dataworth.cli.output import print_json, tell
from dataworth.model.errors import InputError
from dataworth.model.plan import Plan
from dataworth.planning.learners import compare_plans
from dataworth.replays.compare import Comparison
from dataworth.report.page.destination import check_page_file
from dataworth.report.plots.saving import Panel, check_plot_file, save_plot

_INPUTS = ("data", "curve", "test", "cost_matrix", "scenarios", "keep_fits")


def check_inputs_are_spared(options: Mapping[str, Any]) -> None:
    """Refuses an -o that names a file which the command reads."""
    output = Path(options["output"]).expanduser()
    for name in filter(None, [*map(options.get, _INPUTS), *options.get("beside", ())]):
        source = Path(name).expanduser()
        if output.is_file() and source.is_file() and output.samefile(source):
            raise InputError(
                f"-o {options['output']} would overwrite what is being read. Give another file name."
            )


def output_file_option(
    flag: str, metavar: str, check: Callable[[str], None], help: str
) -> Callable[[Command], Command]:
    """`check` runs as the flag is read, so that a bad path is refused before any training."""

    def checked(_context: click.Context, _option: click.Parameter, path: str | None) -> str | None:
        if path is not None:
            check(path)
        return path

    return click.option(flag, metavar=metavar, callback=checked, help=help)


plot_option = output_file_option(
    "--plot", "FILE", check_plot_file, "Draw the result too, to a .png, .svg or .pdf file."
)


def write_plot(path: str | None, *panels: Panel) -> None:
    """Each panel draws on axes of its own. Does nothing without --plot."""
    if path is not None:
        save_plot(panels, path)
        tell(f"Saved {path}.")


def write_plans_plot(path: str | None, plans: Sequence[Plan]) -> None:
    if path is not None:
        from dataworth.report.plots.plans import plan_panels  # This loads matplotlib.

        write_plot(path, *plan_panels(plans))


_CHECKSUMMED = ("data", "curve", "test", "prices", "cost_matrix")


report_option = output_file_option(
    "--report", "FILE.html", check_page_file, "Write a page too, which opens with no network."
)


def write_report(path: str | None, write: Callable[[str], None]) -> None:
    """Does nothing without --report."""
    if path is not None:
        write(path)
        tell(f"Saved {path}.")


def write_plans_report(options: dict[str, Any], plans: Sequence[Plan]) -> None:
    def write(path: str) -> None:
        from dataworth.report.page.assumptions import Invocation
        from dataworth.report.page.pages import write_learners_page, write_plan_page

        arguments = click.get_current_context().meta["dataworth.arguments"]
        invocation = Invocation(shlex.join(["dataworth", *arguments]), _checksums(options))
        if len(plans) > 1:
            write_learners_page(compare_plans(plans), path, invocation)
        else:
            write_plan_page(plans[0], path, invocation)

    write_report(options["report"], write)


def _checksums(options: dict[str, Any]) -> dict[str, str]:
    """Of the inputs that are plain files: a pipe can't be read twice."""
    checksums = {}
    for name in map(options.get, _CHECKSUMMED):
        if isinstance(name, str) and (path := Path(name).expanduser()).is_file():
            with path.open("rb") as stream:
                checksums[name] = hashlib.file_digest(stream, "sha256").hexdigest()
    return checksums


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
    from dataworth.storage.export import check_export

    if options["as_json"] and options["as_csv"]:
        raise InputError("--json and --csv both say what to print. Leave out one of them.")
    if (output := options["output"]) is None:
        return
    check_export(output)
    check_inputs_are_spared(options)


def write_outputs(result: Analysis | Comparison, options: dict[str, Any]) -> None:
    from dataworth.storage.export import csv_text, export_frame

    if options["output"] is not None:
        export_frame(result.to_frame(), options["output"])
        tell(f"Saved {options['output']}.")
    if options["as_json"]:
        print_json(result.to_dict())
    elif options["as_csv"]:
        click.echo(csv_text(result.to_frame()), nl=False)
    else:
        click.echo(str(result))
