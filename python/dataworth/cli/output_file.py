"""Options that name a file to write."""

from collections.abc import Callable

import click

from dataworth.cli.price_options import Command


def output_file_option(
    flag: str, metavar: str, check: Callable[[str], None], help: str
) -> Callable[[Command], Command]:
    """`check` runs as the flag is read, so that a bad path is refused before any training."""

    def checked(_context: click.Context, _option: click.Parameter, path: str | None) -> str | None:
        if path is not None:
            check(path)
        return path

    return click.option(flag, metavar=metavar, callback=checked, help=help)
