"""`--suppliers`, and how its file combines with the flags that give prices."""

from collections.abc import Sequence
from dataclasses import replace

import click

from dataworth.cli.options.prices import PriceFlags
from dataworth.cli.output import tell
from dataworth.model.errors import InputError
from dataworth.readers.log import quoted
from dataworth.readers.table import find_column
from dataworth.suppliers.file import SuppliersFile, read_suppliers_file
from dataworth.suppliers.offers import SHARED_PRICES, Supplier, checked_offers

_FLAGS_OF_PRICE_LIST = {
    "per_example": "--example-cost",
    "tiers": "--tier",
    "tiering": "--tiering",
    "packs": "--pack",
    "min_order": "--min-order",
    "min_charge": "--min-charge",
}

suppliers_option = click.option(
    "--suppliers",
    metavar="FILE.toml",
    callback=lambda _context, _option, path: None if path is None else read_suppliers_file(path),
    help="Compare suppliers. The file gives each supplier's prices, and the columns that contain its labels.",
)


def priced_offers(
    file: SuppliersFile, prices: PriceFlags, *, has_goal: bool, loss_is_money: bool
) -> list[Supplier]:
    """Flags and --prices override the prices that all suppliers share, but no supplier's own price list."""
    given, typed = prices.arguments(), click.get_current_context().params
    for name, flag in _FLAGS_OF_PRICE_LIST.items():
        if typed.get(name) is not None:
            raise InputError(
                f"Each supplier has its own price list. Leave out {flag}, and give {name} under the "
                f"supplier's name in {file.path}."
            )
    if prices.file and given.keys() & _FLAGS_OF_PRICE_LIST:
        tell(
            f"The price list in {prices.file.path} is not used, because each supplier has its own in "
            f"{file.path}."
        )
    shared = {name: each for name, each in given.items() if name in SHARED_PRICES}
    offers = checked_offers(file.offers(shared, {"per_order": given.get("per_order", 0)}))
    if loss_is_money and offers[0].costs.per_error is None:
        offers = [replace(each, costs=each.costs.replace(per_error=1)) for each in offers]
    needed = {"per_error": "--error-cost", "predictions": "--predictions"}
    missing = [name for name in needed if getattr(offers[0].costs, name) is None]
    if missing and not has_goal:
        raise InputError(
            f"The prices are incomplete. Add {' and '.join(map(needed.__getitem__, missing))}, or write "
            f"{' and '.join(missing)} at the top of {file.path}, or plan for a --goal-error."
        )
    return offers


def with_exact_columns(offers: Sequence[Supplier], path: str, columns: Sequence[str]) -> list[Supplier]:
    """The file may name a column in any letter case, as a flag may."""
    exact = []
    for offer in offers:
        try:
            exact.append(replace(offer, labels=[find_column(columns, name) for name in offer.labels]))
        except InputError as cause:
            raise InputError(f"{path}, supplier {quoted(offer.name)}: {cause}") from None
    return exact
