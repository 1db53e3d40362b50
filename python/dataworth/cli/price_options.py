"""The options that give prices and limits."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from dataworth.model.arrays import as_amount
from dataworth.model.costs import Costs
from dataworth.model.errors import InputError

Command = TypeVar("Command", bound=Callable[..., Any])


def _amount(flag: str, help: str) -> Callable[[Command], Command]:
    def checked(_context: click.Context, _option: click.Parameter, value: float | None) -> float | None:
        return None if value is None else as_amount(flag, value)

    return click.option(flag, type=float, metavar="AMOUNT", callback=checked, help=help)


def stacked(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    """Several options as one decorator, listed in the help in the order given."""

    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


price_options = stacked(
    _amount("--example-cost", "What one more labelled example costs."),
    _amount("--error-cost", "What one wrong prediction costs."),
    _amount("--predictions", "How many predictions the model will make in its life."),
    _amount("--cpu-cost", "What one CPU second of training costs."),
    _amount("--order-cost", "The fixed fee, or trouble, of placing an order."),
)

limit_options = stacked(
    _amount("--budget", "The most to spend on new examples and fees."),
    click.option(
        "--available", type=click.IntRange(1), metavar="N", help="The most examples you could own in all."
    ),
    click.option(
        "--rounds",
        type=click.IntRange(0),
        metavar="N",
        help="How many orders you may place. [default: as many as pay]",
    ),
)


def costs_from(options: dict[str, Any]) -> Costs:
    missing = [
        f"--{name.replace('_', '-')}"
        for name in ("example_cost", "error_cost", "predictions")
        if options[name] is None
    ]
    if missing:
        raise InputError(f"The prices are incomplete. Add {' and '.join(missing)}.")
    return Costs(
        per_example=options["example_cost"],
        per_error=options["error_cost"],
        predictions=options["predictions"],
        per_cpu_second=options["cpu_cost"] or 0.0,
        per_order=options["order_cost"] or 0.0,
    )
