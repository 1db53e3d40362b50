"""The flags that give prices, goals and limits."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, fields
from typing import Annotated, Any, TypedDict, TypeVar

import click

from dataworth.cli.options.groups import given
from dataworth.cli.options.types import (
    LOSS,
    PRICE,
    SHARE,
    YEARLY_RATE,
    Command,
    Count,
    parse_amount,
    sizes_option,
)
from dataworth.cli.output import warn
from dataworth.model.checks import as_count
from dataworth.model.costs import TIERINGS, Costs, as_steps, with_changes
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError, with_arguments_renamed
from dataworth.model.price_list import Steps, Tiering
from dataworth.readers.log import quoted
from dataworth.readers.prices import parse_count, read_price_file

PRICE_FLAGS = {
    "per_example": "--example-cost",
    "per_error": "--error-cost",
    "predictions": "--predictions",
    "per_cpu_second": "--cpu-cost",
    "per_gpu_hour": "--gpu-cost",
    "per_order": "--order-cost",
}
_FLAG_OF_TERM = {
    name: f"--{name.replace('_', '-')}"
    for name in (
        "predictions",
        "predictions_per_year",
        "lifetime_years",
        "discount_rate",
        "currency",
        "title",
    )
}

Price = TypeVar("Price")


def error_price(price: Price | None) -> Price | float:
    """The price per error for a loss that is already money. It is 1 unless one was given."""
    return 1 if price is None else price


def _price(name: str, help: str) -> Callable[[Command], Command]:
    return click.option(PRICE_FLAGS[name], name, type=PRICE, metavar="AMOUNT", help=help)


def _amount(flag: str, help: str) -> Callable[[Command], Command]:
    return click.option(flag, type=PRICE, metavar="AMOUNT", help=help)


def _steps(flag: str, name: str, metavar: str, example: str, help: str) -> Callable[[Command], Command]:
    def checked(_context: click.Context, _option: click.Parameter, texts: tuple[str, ...]) -> Steps | None:
        return as_steps(flag.removeprefix("--"), list(map(pair, texts))) or None

    def pair(text: str) -> tuple[int, float]:
        before, _, price = text.replace(":", "=").partition("=")
        with suppress(ValueError):
            count = parse_count(before) or as_count(flag, parse_amount(flag, before), least=0)
            return count, parse_amount(flag, price)
        raise InputError(f"{flag} takes {metavar}, as in {flag} {example}, not {quoted(text)}.")

    return click.option(flag, name, multiple=True, metavar=metavar, callback=checked, help=help)


@dataclass(frozen=True)
class PriceFile:
    path: str
    values: dict[str, Any]


def _read_file(_context: click.Context, _option: click.Parameter, path: str | None) -> PriceFile | None:
    return None if path is None else PriceFile(path, read_price_file(path))


@dataclass(frozen=True)
class PriceListFlags:
    """Every field but `file` is an argument of `Costs`."""

    packs: Annotated[
        Steps | None,
        _steps(
            "--pack",
            "packs",
            "SIZE=PRICE",
            "1000=600",
            "The size and price of a pack of examples. Repeat it for each pack.",
        ),
    ]
    tiers: Annotated[
        Steps | None,
        _steps(
            "--tier",
            "tiers",
            "FROM=PRICE",
            "1000=0.4",
            "The price per example from this quantity on. Repeat it for each tier.",
        ),
    ]
    tiering: Annotated[
        Tiering | None,
        click.option(
            "--tiering",
            type=click.Choice(TIERINGS),
            help="Whether a tier's price applies only to the examples in that tier (graduated), or to the "
            "whole order (all-units).",
        ),
    ]
    min_order: Annotated[
        int | None,
        click.option(
            "--min-order",
            type=Count(least=0),
            metavar="N",
            help="The minimum number of examples in an order.",
        ),
    ]
    min_charge: Annotated[
        float | None, _amount("--min-charge", "The minimum charge for the examples in an order.")
    ]
    file: Annotated[
        PriceFile | None,
        click.option(
            "--prices",
            "file",
            metavar="FILE",
            is_eager=True,
            callback=_read_file,
            help="A TOML file of prices, and optionally a budget. Flags override its values.",
        ),
    ]

    def arguments(self) -> dict[str, Any]:
        """The arguments of `Costs` that were given. A flag overrides the price file."""
        names = [each.name for each in fields(Costs)]
        from_file = {name: self.file.values.get(name) for name in names} if self.file else {}
        return given(from_file) | given({name: each for name, each in vars(self).items() if name in names})

    @property
    def budget(self) -> float | None:
        return self.file.values.get("budget") if self.file else None


currency_option = click.option(
    "--currency", metavar="TEXT", help="The currency code or symbol to show with amounts, such as EUR."
)


@dataclass(frozen=True)
class PriceFlags:
    """Every field but `listed` is an argument of `Costs`."""

    per_example: Annotated[float | None, _price("per_example", "The price of one more labelled example.")]
    per_error: Annotated[
        float | None,
        _price(
            "per_error",
            "The cost of one wrong prediction. Leave it out if you give a cost for each kind of mistake.",
        ),
    ]
    predictions: Annotated[
        float | None, _price("predictions", "How many predictions the model will make in its lifetime.")
    ]
    predictions_per_year: Annotated[
        float | None,
        _amount(
            "--predictions-per-year",
            "How many predictions the model will make each year. Use it with --lifetime-years, instead of "
            "--predictions.",
        ),
    ]
    lifetime_years: Annotated[
        float | None,
        click.option(
            "--lifetime-years",
            type=PRICE,
            metavar="YEARS",
            help="How long the model will be used. The plan then gives a payback time.",
        ),
    ]
    discount_rate: Annotated[
        float | None,
        click.option(
            "--discount-rate",
            type=YEARLY_RATE,
            metavar="RATE",
            help="The yearly discount rate for future savings, such as 0.08 or 8%.",
        ),
    ]
    per_cpu_second: Annotated[
        float | None, _price("per_cpu_second", "The cost of one CPU second of training.")
    ]
    per_gpu_hour: Annotated[
        float | None,
        _price("per_gpu_hour", "The cost of one GPU hour, if the curve's fit times are GPU time."),
    ]
    per_order: Annotated[
        float | None,
        _price("per_order", "The fixed cost of placing an order, such as a fee or your own time."),
    ]
    per_test_label: Annotated[
        float | None,
        click.option(
            "--test-label-cost",
            "per_test_label",
            type=PRICE,
            metavar="AMOUNT",
            help="The price of one label for the test that proves a goal. The test is paid from the budget.",
        ),
    ]
    listed: PriceListFlags
    currency: Annotated[str | None, currency_option]
    title: Annotated[
        str | None, click.option("--title", metavar="TEXT", help="A heading for the summary and the report.")
    ]

    @property
    def file(self) -> PriceFile | None:
        return self.listed.file

    def arguments(self) -> dict[str, Any]:
        """The arguments of `Costs` that were given. A flag overrides the price file."""
        flagged = {name: each for name, each in vars(self).items() if name != "listed"}
        return with_changes(self.listed.arguments(), given(flagged))

    def check(self, *, has_goal: bool, loss_may_be_money: bool) -> Costs:
        """The costs as far as they are known before any training. Refuses incomplete prices."""
        return complete_costs(self.arguments(), has_goal=has_goal, loss_may_be_money=loss_may_be_money)

    def costs_for(self, curve: Curve, *, has_goal: bool) -> Costs:
        """The costs for this curve, whose loss may already be money."""
        loss_is_money = curve.metric == "cost"
        costs = self.check(has_goal=has_goal, loss_may_be_money=loss_is_money)
        if not loss_is_money:
            return costs
        if (per_error := error_price(costs.per_error)) != 1:
            warn(f"Each kind of mistake already has a cost. --error-cost multiplies these by {per_error:g}.")
        return costs.replace(per_error=per_error)


def flags_text(flags: list[str]) -> str:
    *others, last = flags
    return f"{', '.join(others)} and {last}" if others else last


def complete_costs(
    prices: dict[str, Any], *, has_goal: bool | None = None, loss_may_be_money: bool = False
) -> Costs:
    """Names the flags that are missing. `has_goal` is None if the command takes no goal."""
    needed = [] if prices.keys() & {"tiers", "packs"} else ["per_example"]
    if not has_goal:
        needed += ["predictions"] if loss_may_be_money else ["per_error", "predictions"]
    named = prices.keys() | ({"predictions"} if "predictions_per_year" in prices else set())
    if missing := [name for name in needed if name not in named]:
        flags = flags_text([PRICE_FLAGS[name] for name in missing])
        alternative = "" if "per_example" in missing or has_goal is None else ", or plan for a --goal-error"
        raise InputError(f"The prices are incomplete. Add {flags}{alternative}.")
    try:
        return Costs(**prices)
    except InputError as refusal:
        raise InputError(with_arguments_renamed(refusal, _FLAG_OF_TERM)) from None


class GoalArguments(TypedDict, total=False):
    goal_error: float
    confidence: float


@dataclass(frozen=True)
class GoalFlags:
    goal_error: Annotated[
        float | None,
        click.option(
            "--goal-error",
            metavar="E",
            type=LOSS,
            help="The loss that you must reach, such as 0.07 or 7%. With a goal, errors need no price.",
        ),
    ]
    confidence: Annotated[
        float | None,
        click.option(
            "--confidence",
            metavar="P",
            type=SHARE,
            help="The required chance of reaching the goal. [default: 0.9]",
        ),
    ]

    @property
    def is_set(self) -> bool:
        return self.goal_error is not None

    def arguments(self) -> GoalArguments:
        """The arguments that were given. Refuses a confidence without a goal."""
        if self.goal_error is None:
            if self.confidence is not None:
                raise InputError(
                    "--confidence is the chance of reaching a goal. Add --goal-error, or leave it out."
                )
            return {}
        if self.confidence is None:
            return {"goal_error": self.goal_error}
        return {"goal_error": self.goal_error, "confidence": self.confidence}


class LimitArguments(TypedDict):
    budget: float | None
    available: int | None
    rounds: int | None
    sizes: list[int] | None


available_option = click.option(
    "--available",
    type=Count(),
    metavar="N",
    help="The most examples that you could have in total, including those you own.",
)
totals_option = sizes_option(
    "--sizes",
    "The only training sizes to consider. They are totals, so they include the examples you own. [default: "
    "any size]",
)


@dataclass(frozen=True)
class LimitFlags:
    budget: Annotated[float | None, _amount("--budget", "The most to spend on new examples and order fees.")]
    available: Annotated[int | None, available_option]
    rounds: Annotated[
        int | None,
        click.option(
            "--rounds",
            type=Count(least=0),
            metavar="N",
            help="The most orders that you may place. [default: no limit]",
        ),
    ]
    sizes: Annotated[list[int] | None, totals_option]

    def arguments(self, price_file: PriceFile | None) -> LimitArguments:
        """The limits, with the price file's budget unless --budget overrides it."""
        budget = price_file.values.get("budget") if self.budget is None and price_file else self.budget
        return {"budget": budget, "available": self.available, "rounds": self.rounds, "sizes": self.sizes}
