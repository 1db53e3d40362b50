"""Options that name a file to write."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import click

from dataworth.cli.price_options import Command
from dataworth.model.errors import InputError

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
