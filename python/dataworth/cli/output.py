"""Results go to standard output; progress and warnings to standard error."""

import json
from collections.abc import Iterable
from typing import Any

import click

from dataworth.model.notice import Notice
from dataworth.model.wording import printable


def show(text: object, *, end_line: bool = True) -> None:
    """Print a result. Control characters are escaped, since even a pipe may end at a terminal."""
    click.echo(printable(str(text)), nl=end_line)


def tell(message: str) -> None:
    """Print a progress message."""
    click.echo(printable(message), err=True)


def warn(message: str) -> None:
    tell(f"Warning: {message}")


def warn_of(notices: Iterable[Notice]) -> None:
    for notice in notices:
        warn(notice.message)


def print_json(result: Any) -> None:
    click.echo(json.dumps(result, indent=2, allow_nan=False))
