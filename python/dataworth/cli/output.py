"""Results go to standard output; progress and warnings to standard error."""

import json
from collections.abc import Iterable
from typing import Any

import click

from dataworth.model.notice import Notice


def tell(message: str) -> None:
    """Say what is going on."""
    click.echo(message, err=True)


def warn(message: str) -> None:
    click.echo(f"Warning: {message}", err=True)


def warn_of(notices: Iterable[Notice]) -> None:
    for notice in notices:
        warn(notice.message)


def print_json(result: Any) -> None:
    click.echo(json.dumps(result, indent=2, allow_nan=False))
