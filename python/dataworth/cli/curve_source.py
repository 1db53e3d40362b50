"""Where a command's curves come from: a table to train on, or a curve file."""

from collections.abc import Callable
from typing import Any

import click
from click.core import ParameterSource

from dataworth.cli.curve_options import curve_options, read_curve_from
from dataworth.cli.measure_options import measure_from, measure_options
from dataworth.cli.price_options import stacked
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError

# Flags of training that may stand beside --curve.
_OF_USE_OR_NO_HARM = {"metric", "seed", "jobs"}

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
    check_flags_fit_source(options)
    return [read_curve_from(options)] if data is None else measure_from(data, options)


def check_flags_fit_source(options: dict[str, Any]) -> None:
    """Refuses a flag that would be ignored, as --where would be on a table, or --fp-cost on a curve."""
    training, reading = _names(measure_options), _names(curve_options)
    if options["curve"] is not None:
        idle, purpose = training - reading - _OF_USE_OR_NO_HARM, "training on a table. With --curve"
    elif not options.get("beside"):
        idle, purpose = reading - training, "reading a curve file. With a table"
    else:
        return
    context = click.get_current_context()
    for option in context.command.params:
        name = str(option.name)
        if name in idle and context.get_parameter_source(name) is ParameterSource.COMMANDLINE:
            raise InputError(f"{option.opts[0]} is for {purpose}, leave it out.")


def _names(declare: Callable[[Any], Any]) -> set[str]:
    return {str(option.name) for option in click.command()(declare(lambda: None)).params}
