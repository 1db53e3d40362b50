"""Where a command's curves come from, and how they are forecast."""

from collections.abc import Callable
from functools import partial
from typing import Any

import click
from click.core import ParameterSource

from dataworth.api.forecast import check_families, forecast
from dataworth.cli.options.files import curve_options, read_curve_from
from dataworth.cli.options.measuring import measure_from, measure_options
from dataworth.cli.options.prices import stacked
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError
from dataworth.model.forecast import Forecast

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


forecast_options = stacked(
    click.option(
        "--family", metavar="NAME", help="The shape to fit: auto, pearson, or a family. [default: auto]"
    ),
    click.option(
        "--candidate",
        "candidates",
        metavar="NAME",
        multiple=True,
        help="A family that may join auto, or that pearson chooses among. Repeat for more.",
    ),
    click.option(
        "--runtime",
        type=click.Choice(["linear", "power"]),
        default="linear",
        show_default=True,
        help="How CPU time grows with size.",
    ),
)


def forecaster_from(options: dict[str, Any], default_family: str = "auto") -> Callable[[Curve], Forecast]:
    """Checks the names at once, so that a slip shows before any training."""
    family, families = options["family"] or default_family, options["candidates"] or None
    check_families(family, families)
    return partial(forecast, family=family, families=families, runtime=options["runtime"])
