"""The flags that say where a command's curves come from, and how they are forecast."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import click
from click.core import ParameterSource

from dataworth.api.forecast import ForecastOptions, forecast_function
from dataworth.cli.options.files import CurveFlags
from dataworth.cli.options.groups import flag_names
from dataworth.cli.options.measuring import MeasureFlags
from dataworth.forecasting.runtime import RUNTIME_KINDS, RuntimeKind
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError
from dataworth.model.forecast import Forecast

# Training flags that are also allowed with --curve.
_ALLOWED_WITH_CURVE = {"metric", "unit", "seed", "jobs"}


@dataclass(frozen=True)
class SourceFlags:
    """A table to measure, or else a curve file."""

    data: Annotated[str | None, click.argument("data", required=False)]
    measuring: MeasureFlags
    curve: CurveFlags

    @property
    def loss_may_be_money(self) -> bool:
        return self.curve.path is not None or self.measuring.prices_mistakes

    @property
    def files(self) -> list[str | None]:
        return [self.data, self.curve.path, *self.measuring.files]

    def curves(self, *, reads_other_curves: bool = False) -> list[Curve]:
        """A curve for each learner, or the one in the file."""
        if self.data is not None and self.curve.path is not None:
            raise InputError(f"Both a table ({self.data}) and --curve were given. Leave out one of them.")
        if self.curve.path is not None:
            check_flags_fit_source(from_curve=True)
            return [self.read_curve(self.curve.path)]
        if self.data is None:
            raise InputError("No data was given. Give a table with --target, or a curve file with --curve.")
        if not reads_other_curves:
            check_flags_fit_source(from_curve=False)
        return self.measuring.measure(self.data, suggest_curve=True)

    def read_curve(self, path: str) -> Curve:
        return self.curve.read(path, self.measuring.metric, self.measuring.unit)


def check_flags_fit_source(*, from_curve: bool) -> None:
    """Refuses a flag that would be ignored, such as --size-column on a table, or --fp-cost on a curve."""
    training, reading = flag_names(MeasureFlags), flag_names(CurveFlags)
    if from_curve:
        ignored, purpose = training - reading - _ALLOWED_WITH_CURVE, "training on a table. With --curve"
    else:
        ignored, purpose = reading - training, "reading a curve file. With a table"
    context = click.get_current_context()
    for option in context.command.params:
        name = str(option.name)
        if name in ignored and context.get_parameter_source(name) is ParameterSource.COMMANDLINE:
            raise InputError(f"{option.opts[0]} is for {purpose}, leave it out.")


@dataclass(frozen=True)
class ForecastFlags:
    forecaster_name: Annotated[
        str | None,
        click.option(
            "--forecaster",
            "forecaster_name",
            metavar="NAME",
            help="The forecasting method: auto, pearson, a forecaster from a plugin, or a file saved by "
            "fit-prior. [default: auto]",
        ),
    ]
    family: Annotated[
        str | None,
        click.option(
            "--family", metavar="NAME", help="Fit this one family of curves instead of using a forecaster."
        ),
    ]
    candidates: Annotated[
        tuple[str, ...],
        click.option(
            "--candidate",
            "candidates",
            metavar="NAME",
            multiple=True,
            help="A family that auto may include in its forecast, or that pearson may choose. May be "
            "repeated.",
        ),
    ]
    runtime: Annotated[
        RuntimeKind,
        click.option(
            "--runtime",
            type=click.Choice(RUNTIME_KINDS),
            default="auto",
            show_default=True,
            help="How CPU time grows with the training size. With auto it is linear, unless the fit times "
            "clearly grow faster.",
        ),
    ]

    def options(self) -> ForecastOptions:
        """The arguments of `forecast` that were given."""
        options = ForecastOptions(family=self.family) if self.family else ForecastOptions()
        if self.forecaster_name:
            options["forecaster"] = self.forecaster_name
        if self.candidates:
            options["families"] = self.candidates
        if self.runtime != "auto":
            options["runtime"] = self.runtime
        return options

    def forecaster(self, default_family: str = "auto") -> Callable[[Curve], Forecast]:
        """Checks the names at once, so that a mistake shows before any training."""
        return forecast_function(self.options(), default_family)
