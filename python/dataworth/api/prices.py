"""`read_prices`."""

from os import PathLike
from typing import Any

from dataworth.model.arrays import as_amount
from dataworth.model.costs import Costs
from dataworth.model.prices import Prices


def read_prices(path: str | PathLike[str], **changes: Any) -> Prices:
    """Read a TOML file whose keys are the arguments of `Costs`, and `budget`.

    Args:
        changes: Values that complete the file's, or replace them.
    """
    from dataworth.files.price_file import read_price_file

    values = read_price_file(path) | changes
    budget = values.pop("budget", None)
    return Prices(
        costs=Costs.from_dict(values), budget=None if budget is None else as_amount("budget", budget)
    )
