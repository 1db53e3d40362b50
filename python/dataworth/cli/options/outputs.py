"""The flags that say how to print a result, or write it to a table, a plot or a page."""

import hashlib
import shlex
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import click

from dataworth.cli.options.types import Command
from dataworth.cli.output import print_json, show, tell
from dataworth.model.checks import user_path
from dataworth.model.errors import InputError
from dataworth.model.plan import LearnerComparison, Plan
from dataworth.planning.learners import compare_plans
from dataworth.report.page.destination import check_page_file
from dataworth.report.plots.saving import Panel, check_plot_file, save_plot

if TYPE_CHECKING:  # These load all of campaigns and replays, which most commands do not need.
    from dataworth.analyses.analysis import Analysis
    from dataworth.replays.compare import Comparison

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def check_is_not_an_input(output: str, inputs: Iterable[str | None]) -> None:
    """Refuses an -o that names a file which the command reads."""
    target = user_path(output)
    for name in filter(None, inputs):
        source = user_path(name)
        if target.is_file() and source.is_file() and target.samefile(source):
            raise InputError(f"-o {output} would overwrite an input file. Give another file name.")


def _output_file_option(
    flag: str, metavar: str, check: Callable[[str], None], help: str
) -> Callable[[Command], Command]:
    """`check` runs as the flag is read, so that a bad path is refused before any training."""

    def checked(_context: click.Context, _option: click.Parameter, path: str | None) -> str | None:
        if path is not None:
            check(path)
        return path

    return click.option(flag, metavar=metavar, callback=checked, help=help)


plot_option = _output_file_option(
    "--plot", "FILE", check_plot_file, "Also save a plot, as a .png, .svg or .pdf file."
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


report_option = _output_file_option(
    "--report", "FILE.html", check_page_file, "Also save a report, as a self-contained web page."
)


def write_report(path: str | None, write: Callable[[str], None]) -> None:
    """Does nothing without --report."""
    if path is not None:
        write(path)
        tell(f"Saved {path}.")


def write_plans_report(
    path: str | None, plans: Sequence[Plan] | LearnerComparison, inputs: Iterable[str | None]
) -> None:
    """The page quotes the command line, and a checksum of each file in `inputs`."""

    def write(path: str) -> None:
        from dataworth.report.page.assumptions import Invocation
        from dataworth.report.page.pages import write_comparison_page, write_plan_page

        arguments = click.get_current_context().meta["dataworth.arguments"]
        invocation = Invocation(shlex.join(["dataworth", *arguments]), _checksums(inputs))
        if isinstance(plans, LearnerComparison):
            write_comparison_page(plans, path, invocation)
        elif len(plans) > 1:
            write_comparison_page(compare_plans(plans), path, invocation)
        else:
            write_plan_page(plans[0], path, invocation)

    write_report(path, write)


def _checksums(inputs: Iterable[str | None]) -> dict[str, str]:
    """Only regular files get a checksum, because a pipe cannot be read twice."""
    checksums = {}
    for name in filter(None, inputs):
        if (path := user_path(name)).is_file():
            with path.open("rb") as stream:
                checksums[name] = hashlib.file_digest(stream, "sha256").hexdigest()
    return checksums


@dataclass(frozen=True)
class OutputFlags:
    """For a result that is a table."""

    as_json: Annotated[bool, json_option]
    as_csv: Annotated[bool, click.option("--csv", "as_csv", is_flag=True, help="Print the result as CSV.")]
    output: Annotated[
        str | None,
        click.option(
            "-o", "--output", metavar="FILE", help="Save the table as a .csv, .tsv, .json or .parquet file."
        ),
    ]
    plot: Annotated[str | None, plot_option]

    def check(self, inputs: Iterable[str | None]) -> None:
        """Call it before any training. `inputs` are the files that the command reads."""
        from dataworth.storage.export import check_export

        if self.as_json and self.as_csv:
            raise InputError("--json and --csv cannot be used together. Leave out one of them.")
        if self.output is not None:
            check_export(self.output)
            check_is_not_an_input(self.output, inputs)

    def write(self, result: "Analysis | Comparison") -> None:
        from dataworth.storage.export import csv_text, export_frame

        if self.output is not None:
            export_frame(result.to_frame(), self.output)
            tell(f"Saved {self.output}.")
        if self.as_json:
            print_json(result.to_dict())
        elif self.as_csv:
            show(csv_text(result.to_frame()), end_line=False)
        else:
            show(result)
