"""Where a command's curves come from: a table to train on, or a curve file."""

from typing import Any

import click

from dataworth.cli.curve_options import curve_options, read_curve_from
from dataworth.cli.measure_options import measure_from, measure_options
from dataworth.cli.price_options import stacked
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError

source_options = stacked(click.argument("data", required=False), measure_options, curve_options)


def curves_from(options: dict[str, Any]) -> list[Curve]:
    """A curve for each learner, or the one in the file."""
    data, curve_file = options["data"], options["curve"]
    if data is None and curve_file is None:
        raise InputError(
            "There is nothing to work on. Give a table with --target, or a curve file with --curve."
        )
    if data is not None and curve_file is not None:
        raise InputError(f"Both a table ({data}) and --curve are given. Leave out one of them.")
    if data is not None:
        return measure_from(data, options)
    if options["target"] is not None or options["learner"]:
        raise InputError("--target and --learner are for training on a table. With --curve, leave them out.")
    return [read_curve_from(options)]
