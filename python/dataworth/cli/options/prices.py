"""The options that give prices and limits."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields
from typing import Any, TypeVar

import click

from dataworth.cli.options.types import AMOUNT, LOSS, SHARE, Count, parse_number, sizes_option
from dataworth.cli.output import warn
from dataworth.model.checks import as_count
from dataworth.model.costs import TIERINGS, Costs, as_steps
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError
from dataworth.model.price_list import Steps
from dataworth.readers.log import quoted
from dataworth.readers.prices import parse_count, read_price_file

Command = TypeVar("Command", bound=Callable[..., Any])

_FLAG_NAMES = {
    "per_example": "example_cost",
    "per_error": "error_cost",
    "per_cpu_second": "cpu_cost",
    "per_order": "order_cost",
}
_MAY_MEAN_COST = ("curve", "fp_cost", "fn_cost", "cost_matrix")


def _amount(flag: str, help: str) -> Callable[[Command], Command]:
    return click.option(flag, type=AMOUNT, metavar="AMOUNT", help=help)


def stacked(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    """Several options as one decorator, listed in the help in the order given."""

    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _steps(flag: str, name: str, metavar: str, example: str, help: str) -> Callable[[Command], Command]:
    def checked(_context: click.Context, _option: click.Parameter, texts: tuple[str, ...]) -> Steps | None:
        return as_steps(flag.removeprefix("--"), list(map(pair, texts))) or None

    def pair(text: str) -> tuple[int, float]:
        before, _, price = text.replace(":", "=").partition("=")
        with suppress(ValueError):
            count = parse_count(before) or as_count(flag, parse_number(before), least=0)
            return count, parse_number(price)
        raise InputError(f"{flag} takes {metavar}, as in {flag} {example}, not {quoted(text)}.")

    return click.option(flag, name, multiple=True, metavar=metavar, callback=checked, help=help)


def _take_file(context: click.Context, _option: click.Parameter, path: str | None) -> str | None:
    """The file's values become the flags' defaults, so that every command reads both in one way."""
    if path is not None:
        values = read_price_file(path)
        if "budget" in values and all(each.name != "budget" for each in context.command.params):
            warn(f"{path}: this command takes no budget, so the file's is not applied.")
        for name in values.keys() & {"tiers", "packs"}:
            values[name] = [f"{count}={price!r}" for count, price in values[name]]
        context.default_map = {_FLAG_NAMES.get(name, name): value for name, value in values.items()}
    return path


price_options = stacked(
    _amount("--example-cost", "What one more labelled example costs."),
    _amount(
        "--error-cost", "What one wrong prediction costs. [default: 1 where mistakes have their own costs]"
    ),
    _amount("--predictions", "How many predictions the model will make in its life."),
    _amount("--cpu-cost", "What one CPU second of training costs."),
    _amount("--order-cost", "The fixed fee, or trouble, of placing an order."),
    _steps("--pack", "packs", "SIZE=PRICE", "1000=600", "A pack on sale, and its price. Repeat for each."),
    _steps(
        "--tier", "tiers", "FROM=PRICE", "1000=0.4", "The price per example from a count on. Repeat for each."
    ),
    click.option(
        "--tiering",
        type=click.Choice(TIERINGS),
        help="Whether a tier's price holds for its own examples only, or for the whole order.",
    ),
    click.option("--min-order", type=Count(least=0), metavar="N", help="The fewest examples in an order."),
    _amount("--min-charge", "The least that an order's examples are billed at."),
    click.option(
        "--prices",
        metavar="FILE",
        is_eager=True,
        callback=_take_file,
        help="A TOML file of prices and a budget. Flags complete it, or override it.",
    ),
)

goal_options = stacked(
    click.option(
        "--goal-error",
        metavar="E",
        type=LOSS,
        help="Plan to reach this error, such as 0.07 or 7%. It needs no price per error.",
    ),
    click.option(
        "--confidence",
        metavar="P",
        type=SHARE,
        help="The chance with which to reach it. [default: 0.9]",
    ),
)

totals_option = sizes_option(
    "--sizes", "The only totals that you may end with. [default: every whole number]"
)
limit_options = stacked(
    _amount("--budget", "The most to spend on new examples and fees."),
    click.option("--available", type=Count(), metavar="N", help="The most examples you could own in all."),
    click.option(
        "--rounds",
        type=Count(least=0),
        metavar="N",
        help="How many orders you may place. [default: as many as pay]",
    ),
    totals_option,
)


def prices_given(options: dict[str, Any]) -> dict[str, Any]:
    """The arguments of `Costs` that the flags and the file give."""
    values = {each.name: options[_FLAG_NAMES.get(each.name, each.name)] for each in fields(Costs)}
    return {name: value for name, value in values.items() if value is not None}


def costs_from(options: dict[str, Any], curve: Curve | None = None) -> Costs:
    """Call it before measuring, to refuse early, and again with the curve, which may price the errors."""
    given = prices_given(options)
    needed = [] if given.keys() & {"tiers", "packs"} else ["per_example"]
    if options.get("goal_error") is None:
        undecided = curve is None and any(options.get(name) is not None for name in _MAY_MEAN_COST)
        needed += ["predictions"] if undecided else ["per_error", "predictions"]
    if curve is not None and curve.metric == "cost":
        given.setdefault("per_error", 1)  # This loss is money already.
        if given["per_error"] != 1:
            warn(f"Mistakes have their own costs, which --error-cost multiplies by {given['per_error']:g}.")
    if missing := [
        f"--{_FLAG_NAMES.get(name, name).replace('_', '-')}" for name in needed if name not in given
    ]:
        other = (
            ", or plan for a --goal-error"
            if "goal_error" in options and "--example-cost" not in missing
            else ""
        )
        raise InputError(f"The prices are incomplete. Add {' and '.join(missing)}{other}.")
    return Costs(**given)


def goal_from(options: dict[str, Any]) -> dict[str, float]:
    """The arguments `goal_error` and `confidence`, where they are given."""
    if options["goal_error"] is None and options["confidence"] is not None:
        raise InputError("--confidence is the chance of reaching a goal. Add --goal-error, or leave it out.")
    return {name: options[name] for name in ("goal_error", "confidence") if options[name] is not None}
