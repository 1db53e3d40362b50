"""A TOML file of suppliers: a table for each, below the prices that they share."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from os import PathLike
from typing import Any

from dataworth.model.costs import Costs, with_changes
from dataworth.model.errors import InputError, unknown_name
from dataworth.readers.log import ReadLog, quoted
from dataworth.readers.prices import KEYS, checked_price, read_toml
from dataworth.readers.source import source_name
from dataworth.suppliers.offers import Supplier

_LISTS = ("suppliers", "supplier")
_EXAMPLE = 'Write a table for each, as in [experts], with labels = "a column" and per_example = 1.5 below it'


@dataclass(frozen=True)
class SuppliersFile:
    """`entries` has the names of the label columns, and the prices, of each supplier."""

    path: str
    entries: dict[str, tuple[list[str], dict[str, Any]]]
    budget: float | None

    def offers(self, changes: Mapping[str, Any], defaults: Mapping[str, Any] | None = None) -> list[Supplier]:
        """`changes` complete or replace the prices of all suppliers. `defaults` only complete them."""
        offers = []
        for name, (columns, prices) in self.entries.items():
            try:
                costs = Costs.from_dict(with_changes(with_changes(defaults or {}, prices), changes))
            except InputError as cause:
                raise InputError(f"{self.path}, supplier {quoted(name)}: {cause}") from None
            offers.append(Supplier(name, labels=columns, costs=costs))
        return offers


def read_suppliers_file(path: str | PathLike[str]) -> SuppliersFile:
    log = ReadLog(source_name(path), {})
    table, entries = read_toml(path, log), {}
    try:
        shared = {key: checked_price(key, value) for key, value in table.items() if key in KEYS}
        budget = shared.pop("budget", None)
        for name, entry in _suppliers(table):
            if name in entries:
                raise InputError(f"two suppliers are named {quoted(name)}. Give each its own name.")
            entries[name] = _columns(name, entry), with_changes(shared, _prices(name, entry))
    except InputError as cause:
        raise log.refusal(str(cause)) from None
    if not entries:
        raise log.refusal(f"it names no supplier. {_EXAMPLE}.")
    return SuppliersFile(log.source, entries, budget)


def _suppliers(table: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """From [experts], [suppliers.experts], or [[suppliers]] with a name."""
    for key, value in table.items():
        if key in KEYS:
            continue
        if key in _LISTS and isinstance(value, dict) and all(isinstance(x, dict) for x in value.values()):
            yield from ((_name(each, name), each) for name, each in value.items())
        elif isinstance(value, dict):
            yield _name(value, key), value
        elif isinstance(value, list) and value and all(isinstance(each, dict) for each in value):
            yield from ((_name(each, None if key in _LISTS else key), each) for each in value)
        elif key in ("labels", "name"):
            raise InputError(f"{key} is above the first supplier. {_EXAMPLE}.")
        else:
            raise unknown_name("key", key[:50], KEYS)


def _name(entry: dict[str, Any], heading: str | None) -> str:
    if not (isinstance(name := entry.get("name", heading), str) and name.strip()):
        raise InputError('a supplier has no name. Add one, as in name = "experts".')
    return name.strip()


def _columns(name: str, entry: dict[str, Any]) -> list[str]:
    given = entry.get("labels")
    columns: list[Any] = given if isinstance(given, list) else [given]
    if columns and all(isinstance(each, str) and each for each in columns):
        return columns
    if parts := [key for key, value in entry.items() if isinstance(value, dict) and key not in KEYS]:
        dotted = quoted(f"{name}.{parts[0]}").replace("'", '"')
        raise InputError(f"a dot in a supplier's name splits it in two. Put it in quotes: [{dotted}].")
    raise InputError(
        f'{quoted(name)} does not name the column of its labels. Add labels = "a column" below its heading, '
        'or labels = ["vote_1", "vote_2", "vote_3"] for repeated votes.'
    )


def _prices(name: str, entry: dict[str, Any]) -> dict[str, Any]:
    try:
        if "budget" in entry:
            raise InputError("the budget is for all suppliers. Move it above the first of them.")
        return {
            key: checked_price(key, value) for key, value in entry.items() if key not in ("name", "labels")
        }
    except InputError as cause:
        raise InputError(f"under {quoted(name)}: {cause}") from None
