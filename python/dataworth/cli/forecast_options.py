"""The options that choose a forecast."""

from collections.abc import Callable
from functools import partial
from typing import Any

import click

from dataworth.api.forecasts import check_families, forecast
from dataworth.cli.price_options import stacked
from dataworth.model.curve import Curve
from dataworth.model.forecast import Forecast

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
