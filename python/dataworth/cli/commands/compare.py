"""`dataworth compare`."""

from dataclasses import replace
from functools import partial

import click

from dataworth.cli.help import CommandWithHeadings
from dataworth.cli.options.groups import flag_group
from dataworth.cli.options.measuring import MeasureFlags
from dataworth.cli.options.outputs import OutputFlags, write_plot
from dataworth.cli.options.source import SourceFlags
from dataworth.cli.options.types import AMOUNT, Count, list_option
from dataworth.cli.output import warn_of
from dataworth.model.errors import InputError
from dataworth.replays.compare import COST_RATIOS, PREDICTIONS, SCHEDULES, compare, distinct_schedules


@click.command(
    "compare",
    cls=CommandWithHeadings,
    first="--target --curve --schedule --cost-ratios --cpu-factors --predictions --order-cost --owned",
    short_help="Compare buying schedules at many prices.",
)
@click.option(
    "--schedule",
    "schedules",
    metavar="NAME",
    multiple=True,
    help="A schedule to compare. It may have options, as in 'geometric(ratio=3)'. May be repeated.  "
    f"[default: {', '.join(SCHEDULES)}]",
)
@list_option(
    "--cost-ratios",
    "The cost of an error relative to the price of an example.  [default: "
    f"{','.join(map(str, COST_RATIOS))}]",
)
@list_option("--cpu-factors", "The cost of a CPU second relative to the price of an example.  [default: 0]")
@click.option(
    "--predictions",
    type=AMOUNT,
    default=PREDICTIONS,
    metavar="N",
    help="How many predictions the model makes.  [default: 100]",
)
@click.option(
    "--order-cost", type=AMOUNT, default=0, metavar="AMOUNT", help="The fixed cost of placing an order."
)
@click.option(
    "--owned", type=Count(least=0), default=0, metavar="N", help="The number of examples owned at the start."
)
@flag_group("outputs", OutputFlags)
@flag_group("source", SourceFlags)
def command(
    schedules: tuple[str, ...],
    cost_ratios: list[float],
    cpu_factors: list[float],
    predictions: float,
    order_cost: float,
    owned: int,
    outputs: OutputFlags,
    source: SourceFlags,
) -> None:
    """Compare buying schedules at many prices, by replaying them on a table (DATA) or a curve file.

    A table is measured once for all prices. Last's protocol is used unless you choose the sizes or the
    splits.

    \b
    Examples:
      dataworth compare data.csv --target label --learner tree --cpu-factors 0,1000
      dataworth compare --curve curve.csv --schedule 'geometric(ratio=3)' --schedule projective --csv
    """
    schedules = schedules or SCHEDULES
    distinct_schedules(schedules)  # Check the names before any training.
    if len(source.measuring.learner) > 1:
        raise InputError("Schedules are compared on one learner's curve. Give --learner once.")
    outputs.check(source.files)
    if source.data is not None and not _chooses_protocol(source.measuring):
        source = replace(source, measuring=replace(source.measuring, protocol="last"))
    [curve] = source.curves()
    comparison = compare(
        curve,
        schedules=schedules,
        cost_ratios=cost_ratios or COST_RATIOS,
        cpu_factors=cpu_factors or 0,
        predictions=predictions,
        per_order=order_cost,
        owned=owned,
    )
    outputs.write(comparison)
    write_plot(outputs.plot, *(partial(comparison.plot, cpu_factor=each) for each in comparison.cpu_factors))
    warn_of(curve.warnings)


def _chooses_protocol(flags: MeasureFlags) -> bool:
    """Whether any flag sets the protocol, the sizes or the splits."""
    choices = (
        flags.protocol,
        flags.train_sizes,
        flags.folds,
        flags.test_size,
        flags.test,
        flags.columns.time,
    )
    return any(each is not None for each in choices)
