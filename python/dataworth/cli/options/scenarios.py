"""The price scenarios that a command line asks for: every combination of its ranges and its table's rows."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from typing import TYPE_CHECKING, Annotated, Any

import click
import numpy as np

from dataworth.cli.options.prices import PRICE_FLAGS, PriceListFlags
from dataworth.cli.options.types import range_option
from dataworth.cli.output import tell, warn, warn_of
from dataworth.model.checks import LARGEST_SIZE, Floats, Ints
from dataworth.model.costs import with_changes
from dataworth.model.errors import InputError
from dataworth.model.wording import listed
from dataworth.readers.log import quoted
from dataworth.readers.table import load_table

if TYPE_CHECKING:
    import polars as pl

# A column may be named after the price's Python argument, or after its flag.
HEADINGS = {
    heading: name for name, flag in PRICE_FLAGS.items() for heading in (name, flag[2:].replace("-", "_"))
}
BLOCK_SIZE = 2**17
# Limits and prices that a table of scenarios cannot set.
_FLAG_OF_UNUSED = {
    name: f"--{name.replace('_', '-')}"
    for name in ("budget", "owned", "available", "min_order", "min_charge")
} | dict.fromkeys(["predictions_per_year", "lifetime_years", "discount_rate"], "--prices")


@dataclass(frozen=True)
class ScenarioGrid:
    """Prices that broadcast to `shape`. A table's rows, and its other columns, lie along the first axis."""

    prices: dict[str, Floats]
    shape: tuple[int, ...]
    labels: "pl.DataFrame | None"

    @property
    def count(self) -> int:
        return math.prod(self.shape)

    def with_price_list(self, listed: PriceListFlags) -> dict[str, Any]:
        """The arguments of `Costs` in the first scenario."""
        first = {name: each.flat[0] for name, each in self.prices.items() if name != "budget"}
        return with_changes(listed.arguments(), first)

    def blocks(self) -> Iterator[tuple[dict[str, Floats], Ints]]:
        """Flat prices, a block at a time, with each scenario's row in the table."""
        for start in range(0, self.count, BLOCK_SIZE):
            places = np.unravel_index(np.arange(start, min(start + BLOCK_SIZE, self.count)), self.shape)
            yield (
                {name: np.broadcast_to(each, self.shape)[places] for name, each in self.prices.items()},
                places[0],
            )


def _prices(name: str, help: str) -> Callable[[Any], Any]:
    return range_option(PRICE_FLAGS[name], name, help)


@dataclass(frozen=True)
class ScenarioFlags:
    per_example: Annotated[Floats | None, _prices("per_example", "The price of one more labelled example.")]
    per_error: Annotated[Floats | None, _prices("per_error", "The cost of one wrong prediction.")]
    predictions: Annotated[
        Floats | None, _prices("predictions", "How many predictions the model will make in its lifetime.")
    ]
    per_cpu_second: Annotated[
        Floats | None, _prices("per_cpu_second", "The cost of one CPU second of training. [default: 0]")
    ]
    per_gpu_hour: Annotated[
        Floats | None,
        _prices("per_gpu_hour", "The cost of one GPU hour, if the curve's fit times are GPU time."),
    ]
    per_order: Annotated[
        Floats | None,
        _prices(
            "per_order", "The fixed cost of placing an order, such as a fee or your own time. [default: 0]"
        ),
    ]
    scenario_file: Annotated[
        str | None,
        click.option(
            "--scenarios",
            "scenario_file",
            metavar="FILE",
            help="A table with a row for each scenario, and columns named after the price flags, such as "
            "error_cost. Other columns are copied to the results.",
        ),
    ]

    def grid(self, budget: Floats | None = None) -> ScenarioGrid:
        file = self.scenario_file
        columns, labels = ({}, None) if file is None else _read_scenarios(file)
        flagged = {name: values for name in PRICE_FLAGS if (values := getattr(self, name)) is not None}
        if twice := [PRICE_FLAGS[name] for name in flagged if name in columns]:
            raise InputError(f"{twice[0]} is also a column of {file}. Leave out one of the two.")
        flagged |= {} if budget is None else {"budget": budget}
        axes = [columns] * bool(columns) + [{name: values} for name, values in flagged.items()]
        prices = {
            name: values.reshape(-1, *[1] * (len(axes) - 1 - axis))
            for axis, together in enumerate(axes)
            for name, values in together.items()
        }
        grid = ScenarioGrid(prices, tuple(len(next(iter(each.values()))) for each in axes) or (1,), labels)
        if grid.count > LARGEST_SIZE:
            raise InputError(
                f"These values make {grid.count:.1e} scenarios, and the limit is {LARGEST_SIZE:.0e}. Give "
                "fewer values."
            )
        return grid


def heading_of(name: str) -> str:
    return name.strip().lower().replace("-", "_").replace(" ", "_").lstrip("_")


def _read_scenarios(path: str) -> tuple[dict[str, Floats], "pl.DataFrame | None"]:
    table = load_table(path, header=True)
    warn_of(table.warnings)
    prices, labels = {}, []
    for column in table.frame:
        heading = heading_of(column.name)
        if (name := HEADINGS.get(heading)) in prices:
            raise InputError(f"{table.source} has two columns for {name}. Remove one.")
        if name is not None:
            prices[name] = _amounts(column, table.source)
            continue
        labels.append(column.name)
        if flag := _FLAG_OF_UNUSED.get(heading):
            warn(f"{table.source}: column {quoted(column.name)} does not affect the results. Use {flag}.")
            continue
        for nearest in get_close_matches(heading, HEADINGS, n=1, cutoff=0.8):
            warn(f"{table.source}: {quoted(column.name)} is not read as a price. Did you mean {nearest!r}?")
    if not prices or not table.frame.height:
        raise InputError(
            f"{table.source} has no prices. It needs at least one row, and a column with one of these "
            f"names: {', '.join(HEADINGS)}."
        )
    tell(f"Read {listed(prices)} from {table.source}.")
    return prices, table.frame[labels] if labels else None


def _amounts(column: "pl.Series", source: str) -> Floats:
    readable = column if column.dtype.is_numeric() else column.cast(str)
    values: Floats = readable.cast(float, strict=False).to_numpy()
    if (bad := np.flatnonzero(~((values >= 0) & (values < np.inf)))).size:
        cell = column[int(bad[0])]
        raise InputError(
            f"{source}: {quoted(column.name)} is {'empty' if cell is None else quoted(cell)} in scenario "
            f"{bad[0] + 1:,}. Give a finite number that is at least 0."
        )
    return values
