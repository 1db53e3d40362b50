"""`--report FILE.html`, for every command that can write a page."""

import hashlib
import shlex
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from dataworth.cli.output import tell
from dataworth.cli.output_file import output_file_option
from dataworth.model.plan import Plan
from dataworth.optimum.learners import compare_plans
from dataworth.report.page.destination import check_page_file

_INPUTS = ("data", "curve", "test", "prices", "cost_matrix")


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
    for name in map(options.get, _INPUTS):
        if isinstance(name, str) and (path := Path(name).expanduser()).is_file():
            with path.open("rb") as stream:
                checksums[name] = hashlib.file_digest(stream, "sha256").hexdigest()
    return checksums
