"""`dataworth compare`."""

from functools import partial
from typing import Any

import click

from dataworth.cli.options.outputs import check_outputs, output_options, write_outputs, write_plot
from dataworth.cli.options.source import curves_from, source_options
from dataworth.cli.options.types import AMOUNT, Count, list_option
from dataworth.cli.output import warn_of
from dataworth.model.errors import InputError
from dataworth.replays.compare import COST_RATIOS, PREDICTIONS, SCHEDULES, compare, distinct_schedules

# The options of measuring that a protocol would otherwise settle.
_OWN_PROTOCOL = ("protocol", "train_sizes", "folds", "test_size", "test", "time")


@click.command("compare", short_help="Replay buying schedules at many prices.")
@click.option(
    "--schedule",
    "schedules",
    metavar="NAME",
    multiple=True,
    help="A schedule, or one with options: 'geometric(ratio=3)'. Repeat for more.  "
    f"[default: {', '.join(SCHEDULES)}]",
)
@list_option(
    "--cost-ratios",
    f"What an error costs, where an example costs 1.  [default: {','.join(map(str, COST_RATIOS))}]",
)
@list_option("--cpu-factors", "What a CPU second costs.  [default: 0]")
@click.option(
    "--predictions",
    type=AMOUNT,
    default=PREDICTIONS,
    metavar="N",
    help="How many the model makes.  [default: 100]",
)
@click.option("--order-cost", type=AMOUNT, default=0, metavar="AMOUNT", help="The fee for an order.")
@click.option("--owned", type=Count(least=0), default=0, metavar="N", help="Examples in hand at the start.")
@output_options
@source_options
def command(**options: Any) -> None:
    """Replay schedules at many prices, against a pool of rows (DATA) or a recorded curve.

    A pool is measured once for all prices, by Last's protocol unless you choose sizes or splits.

    \b
    Examples:
      dataworth compare data.csv --target label --learner tree --cpu-factors 0,1000
      dataworth compare --curve curve.csv --schedule 'geometric(ratio=3)' --schedule projective --csv
    """
    schedules = options["schedules"] or SCHEDULES
    distinct_schedules(schedules)  # A slip shows before any training.
    if len(options["learner"]) > 1:
        raise InputError("Schedules are compared on one learner's curve. Give --learner once.")
    check_outputs(options)
    if options["data"] is not None and all(options[name] is None for name in _OWN_PROTOCOL):
        options["protocol"] = "last"
    [curve] = curves_from(options)
    comparison = compare(
        curve,
        schedules=schedules,
        cost_ratios=options["cost_ratios"] or COST_RATIOS,
        cpu_factors=options["cpu_factors"] or 0,
        predictions=options["predictions"],
        per_order=options["order_cost"],
        owned=options["owned"],
    )
    write_outputs(comparison, options)
    write_plot(
        options["plot"], *(partial(comparison.plot, cpu_factor=each) for each in comparison.cpu_factors)
    )
    warn_of(curve.warnings)
