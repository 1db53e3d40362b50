"""The options that name a curve file and settle its columns."""

from collections.abc import Mapping
from typing import Any

import click

from dataworth.api.reading import read_curve
from dataworth.cli.table_options import Command, table_options
from dataworth.model.curve import Curve


def curve_options(command: Command) -> Command:
    """Declare --curve and the options that `read_curve_from` reads, the table options among them."""
    return click.option("--curve", metavar="FILE", help="A learning curve.")(table_options(command))


def read_curve_from(options: Mapping[str, Any]) -> Curve:
    return read_curve(options["curve"], metric=options.get("metric"))
