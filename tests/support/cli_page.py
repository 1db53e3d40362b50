"""Writes docs/reference/cli.md from the commands' own help: PYTHONPATH=tests python -m support.cli_page"""

import inspect
import re
import textwrap
from pathlib import Path

import click

from dataworth.cli.options.files import CurveFlags, FileFlags, TableFlags
from dataworth.cli.options.groups import flag_group
from dataworth.cli.options.measuring import MeasureFlags
from dataworth.cli.options.prices import GoalFlags, LimitFlags, PriceFlags
from dataworth.cli.options.source import ForecastFlags
from support.usage import commands_under, examples_in

PAGE = Path(__file__).parents[2] / "docs/reference/cli.md"
REMAKE = "PYTHONPATH=tests python -m support.cli_page"
OPENING = f"""<!-- Written from the commands' help by: {REMAKE} -->
# Command line

`dataworth COMMAND --help` shows the same, and `dataworth --version` the version. Results go to standard
output; progress and warnings go to standard error. `DATA` is a [table](tables.md), or `-` for
standard input.

Write a number as `20000`, `2e4`, `20k` or `1B`, with no thousands mark, and a share as `0.9` or `90%`.
`VALUES` is a number, a list (`1,5,20`), or a range `FROM:TO:COUNT`, which `:log` spaces by equal ratios.

| Exit code | Meaning |
|---|---|
| 0 | A result, even "stop" or a doubtful one. A script reads `verdict` and `confident` from `--json`. |
| 1 | Interrupted |
| 2 | Bad input. One message names the cause and the fix. |
| 3 | With `--fail-if not-confident`: the advice is [doubtful](../explanations/plans.md#in-a-pipeline). |
| 4 | With `--fail-if buy`: the advice is to buy. |
"""
# A flag stands in the first group that has it.
SHARED = {
    "Prices": (PriceFlags, "[choosing prices](../guides/prices.md)"),
    "Goal": (GoalFlags, "[goals](../guides/goals.md)"),
    "Limits": (LimitFlags, "[`plan`](api.md#plans)"),
    "Forecasting": (ForecastFlags, "[the method](../explanations/method.md)"),
    "Files": (FileFlags, "[tables](tables.md)"),
    "Tables": (TableFlags, "[tables](tables.md)"),
    "Curve files": (CurveFlags, "[results files](results-files.md)"),
    "Training": (MeasureFlags, "[measuring](../guides/measuring.md)"),
}


def _rows(command):
    """A line of a table for each flag, as the help words it."""
    context, rows = click.Context(command), []
    for option in command.params:
        if record := isinstance(option, click.Option) and option.get_help_record(context):
            flag, meaning = (" ".join(text.split()).replace("|", "\\|") for text in record)
            meaning = re.sub(r";? ?x>=?[\d.]+(?=\])", "", meaning).replace(" []", "")
            rows.append(f"| `{flag}` | {meaning} |")
    return rows


def _table(rows):
    return "\n".join(["| Flag | Meaning |", "|---|---|", *rows]) if rows else ""


def _groups():
    groups, taken = {}, set()
    for title, (group, _) in SHARED.items():
        groups[title] = [
            row
            for row in _rows(click.command()(flag_group("flags", group)(lambda: None)))
            if row not in taken
        ]
        taken.update(groups[title])
    return groups


def _section(path, command, groups):
    words = " ".join(["dataworth", *path, *command.collect_usage_pieces(click.Context(command))[1:]])
    about, *verbatim = inspect.cleandoc(command.help).split("\b\n")
    lists = [
        f"```text\n{textwrap.dedent(each).strip()}\n```" for each in verbatim if not any(examples_in(each))
    ]
    examples = [inspect.cleandoc(each.partition("\n")[2]) for each in verbatim if any(examples_in(each))]
    rows = _rows(command)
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
        links and f"It also takes the flags for {links}.",
    ]


def page():
    groups, parts = _groups(), [OPENING.strip()]
    for path, command in commands_under():
        parts += _section(path, command, groups) if path else []
    parts.append("## Shared flags")
    for title, rows in groups.items():
        parts += [f"### {title}", f"See {SHARED[title][1]}.", _table(rows)]
    return "\n\n".join(filter(None, parts)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
