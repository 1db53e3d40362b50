"""Writes docs/reference/cli.md from the commands' own help: PYTHONPATH=tests python -m support.cli_page"""

import inspect
import re
import textwrap
from pathlib import Path

import click

from dataworth.cli.help import HEADINGS
from support.usage import commands_under, examples_in

PAGE = Path(__file__).parents[2] / "docs/reference/cli.md"
REMAKE = "PYTHONPATH=tests python -m support.cli_page"
OPENING = f"""<!-- Written from the commands' help by: {REMAKE} -->
# Command line

This page lists every command and flag. `dataworth COMMAND --help` shows the same text, and
`dataworth --version` shows the version. Results go to standard output. Progress and warnings go to standard
error. `DATA` is a [table](tables.md), or `-` for standard input.

Write a number as `20000`, `2e4`, `20k` or `1B`, with no thousands separator. Write a share as `0.9` or `90%`.
`VALUES` is a number, a list (`1,5,20`), or a range `FROM:TO:COUNT`. Add `:log` to a range for a log scale.

| Exit code | Meaning |
|---|---|
| 0 | Success, even if the advice is doubtful or is to stop. `--json` has `verdict` and `confident`. |
| 1 | The command was interrupted. |
| 2 | The input is invalid. The message names the cause and the fix. |
| 3 | With `--fail-if not-confident`: the advice is [doubtful](../explanations/plans.md#in-a-pipeline). |
| 4 | With `--fail-if buy`: the advice is to buy. |
"""
# The headings of the help that several commands share, and where to read more.
SHARED = {
    "Prices": "[choosing prices](../guides/prices.md)",
    "Price lists": "[choosing prices](../guides/prices.md)",
    "Goal": "[goals](../guides/goals.md)",
    "Model and loss": "[learners](../guides/learners.md) and [measuring](../guides/measuring.md)",
    "Columns": "[measuring](../guides/measuring.md)",
    "Splits": "[measuring](../guides/measuring.md)",
    "Running": "[long measurements](../guides/long-measurements.md)",
    "Forecasting": "[the method](../explanations/method.md)",
    "Reading files": "[tables](tables.md)",
    "Reading tables": "[tables](tables.md)",
    "Reading curves": "[results files](results-files.md)",
}


def _rows(command):
    """A row of a table for each flag, with its help text."""
    context, rows = click.Context(command), {}
    for option in command.params:
        if record := isinstance(option, click.Option) and option.get_help_record(context):
            flag, meaning = (" ".join(text.split()).replace("|", "\\|") for text in record)
            meaning = re.sub(r";? ?x>=?[\d.]+(?=\])", "", meaning).replace(" []", "")
            rows[option.opts[-1]] = f"| `{flag}` | {meaning} |"
    return rows


def _table(rows):
    return "\n".join(["| Flag | Meaning |", "|---|---|", *rows]) if rows else ""


def _groups():
    rows = _rows(dict(commands_under())[("plan",)])
    return {title: [rows[flag] for flag in HEADINGS[title].split()] for title in SHARED}


def _section(path, command, groups):
    words = " ".join(["dataworth", *path, *command.collect_usage_pieces(click.Context(command))[1:]])
    about, *verbatim = inspect.cleandoc(command.help).split("\b\n")
    lists = [
        f"```text\n{textwrap.dedent(each).strip()}\n```" for each in verbatim if not any(examples_in(each))
    ]
    examples = [inspect.cleandoc(each.partition("\n")[2]) for each in verbatim if any(examples_in(each))]
    rows = _rows(command).values()
    shared = [title for title in groups if set(groups[title]) <= set(rows)]
    own = [row for row in rows if not any(row in groups[title] for title in shared)]
    links = ", ".join(f"[{title.lower()}](#{title.lower().replace(' ', '-')})" for title in shared)
    return [
        f"{'#' * (len(path) + 1)} {' '.join(path)}",
        f"`{words}`",
        about.strip(),
        *lists,
        *(f"```sh\n{each}\n```" for each in examples),
        _table(own),
        links and f"It also takes these shared flags: {links}.",
    ]


def page():
    groups, parts = _groups(), [OPENING.strip()]
    for path, command in commands_under():
        parts += _section(path, command, groups) if path else []
    parts.append("## Shared flags")
    for title, rows in groups.items():
        parts += [f"### {title}", f"See {SHARED[title]}.", _table(rows)]
    return "\n\n".join(filter(None, parts)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
