"""The table of `--projects`: a row for each curve, whose cells override the flags."""

from collections.abc import Sequence
from difflib import get_close_matches
from functools import cache
from typing import Any

import numpy as np
import polars as pl

from dataworth.cli.options.prices import complete_costs, error_price
from dataworth.cli.options.scenarios import HEADINGS, heading_of
from dataworth.cli.output import tell, warn, warn_of
from dataworth.model.checks import Floats, Ints, user_path
from dataworth.model.costs import Costs, with_changes
from dataworth.model.curves import Curves
from dataworth.model.errors import InputError
from dataworth.model.wording import counted, key_text, listed
from dataworth.readers.curves.keys import normalised_keys
from dataworth.readers.log import quoted
from dataworth.readers.prices import read_price_file
from dataworth.readers.table import is_missing_column, load_table

LIMITS = ("owned", "available", "budget")
_PRICE_LIST_COLUMNS = ("min_order", "min_charge", "prices")
_COUNTS = ("owned", "available", "min_order")
_HEADINGS = HEADINGS | {name: name for name in (*LIMITS, *_PRICE_LIST_COLUMNS)}
_TIME_PRICES = {"per_cpu_second", "per_gpu_hour"}
_SUPPLIER = {"per_example", "tiers", "tiering", "packs"}


class ProjectTable:
    """Without a file it is empty, and overrides nothing. An empty cell is NaN."""

    def __init__(self, path: str | None, by: Sequence[str]) -> None:
        self._amounts: dict[str, Floats] = {}
        self._files: list[str | None] | None = None
        self._price_files: dict[str, dict[str, Any]] = {}
        self._lookup: pl.DataFrame | None = None
        self._path = path
        if path is not None:
            self._read(path, by)

    def gives(self, name: str) -> bool:
        """Whether a column, or a project's price file, has this price or limit."""
        return name in self._amounts or any(each.get(name) is not None for each in self._price_files.values())

    @property
    def has_price_lists(self) -> bool:
        return bool(self._price_files) or any(name in self._amounts for name in _PRICE_LIST_COLUMNS)

    def completed(self, name: str, flagged: Any, curves: Curves) -> Floats:
        """A column in the order of the curves. Empty cells take the flag's value."""
        column = self._amounts[name][self._rows(curves)]
        if flagged is None and (empty := np.flatnonzero(np.isnan(column))).size:
            raise InputError(
                f"{self._source}: {name} is empty for {key_text(curves.key_at(int(empty[0])))}. "
                "Fill it in, or give a flag for the empty cells."
            )
        return column if flagged is None else np.where(np.isnan(column), flagged, column)

    def prices(self, curves: Curves, flagged: dict[str, Any]) -> dict[str, Floats]:
        """The columns of plain prices."""
        free = ["per_order"] + ([] if flagged.keys() & _TIME_PRICES else list(_TIME_PRICES))
        defaults = dict.fromkeys(free, 0) | flagged
        return {
            name: self.completed(name, defaults.get(name), curves)
            for name in self._amounts
            if name not in LIMITS
        }

    def limits(self, curves: Curves, *, owned: int | None, available: int | None) -> dict[str, Any]:
        """The `owned` and `available` of `sweep` and `allocate`."""
        limits: dict[str, Any] = {"owned": owned, "available": available}
        defaults = limits | {"owned": curves.owned if owned is None else owned}
        return limits | {
            name: self.completed(name, defaults[name], curves) for name in limits if self.gives(name)
        }

    def limits_of_each(self, curves: Curves) -> list[dict[str, float]]:
        """The limits of `plan` that each curve's row gives."""
        columns = {name: self._amounts[name] for name in LIMITS if name in self._amounts}
        return [
            {name: float(each[row]) for name, each in columns.items() if not np.isnan(each[row])}
            for row in self._rows(curves).tolist()
        ]

    def costs(
        self, curves: Curves, flagged: dict[str, Any], *, has_goal: bool | None = None
    ) -> dict[Any, Costs]:
        """By key. A row's cells override its price file, which overrides the flags."""
        rows = self._rows(curves).tolist()
        amounts = {name: each for name, each in self._amounts.items() if name not in LIMITS}

        @cache
        def build(file: str | None, cells: tuple[tuple[str, float], ...], is_money: bool) -> Costs:
            own = self._price_files[file] if file else {}
            kept = {
                name: each
                for name, each in flagged.items()
                if not (name in _SUPPLIER and (own | dict(cells)).keys() & _SUPPLIER)
            }
            prices = with_changes(with_changes(kept, own), dict(cells))
            prices |= {"per_error": error_price(prices.get("per_error"))} if is_money else {}
            return complete_costs(prices, has_goal=has_goal)

        costs, is_money = {}, curves._where("metric", ["cost"]) | ~curves.usable
        for key, row, money in zip(curves, rows, is_money.tolist(), strict=True):
            cells = tuple(
                (name, float(each[row])) for name, each in amounts.items() if not np.isnan(each[row])
            )
            try:
                costs[key] = build(self._files[row] if self._files else None, cells, money)
            except InputError as refusal:
                raise (
                    refusal if self._path is None else InputError(f"For {key_text(key)}: {refusal}")
                ) from None
        return costs

    def _price_file(self, name: str) -> dict[str, Any]:
        values = read_price_file(user_path(self._path or "").parent / user_path(name))
        if "budget" in values:
            warn(f"The budget in {name} is ignored. Only prices are read from a project's price file.")
        return {name: each for name, each in values.items() if name != "budget"}

    def _read(self, path: str, by: Sequence[str]) -> None:
        try:
            table = load_table(path, header=True, text_columns=by)
        except InputError as refusal:
            if not is_missing_column(refusal):
                raise
            raise InputError(f"{path} needs the columns of --by. {refusal}") from None
        warn_of(table.warnings)
        self._source, self._keys = table.source, table.frame[list(dict.fromkeys(map(table.column, by)))]
        found: dict[str, pl.Series] = {}
        for column in table.frame.drop(self._keys.columns):
            if (name := _HEADINGS.get(heading := heading_of(column.name))) in found:
                raise InputError(f"{table.source} has two columns for {name}. Remove one.")
            if name is not None:
                found[name] = column
            else:
                nearest = get_close_matches(heading, _HEADINGS, n=1, cutoff=0.8)
                hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
                warn(f"{table.source}: column {quoted(column.name)} is not used.{hint}")
        if not found:
            raise InputError(
                f"{table.source} has no prices. It needs a column with one of these names: "
                f"{', '.join(_HEADINGS)}."
            )
        # Report empty cells, because a spreadsheet's #N/A is read as empty too.
        read = (
            f"{name} ({counted(each.null_count(), 'empty cells')})" if each.has_nulls() else name
            for name, each in found.items()
        )
        tell(f"Read {listed(read, 12)} from {table.source}.")
        self._files = found.pop("prices").cast(pl.String).to_list() if "prices" in found else None
        self._price_files = {
            name: self._price_file(name) for name in dict.fromkeys(self._files or ()) if name
        }
        self._amounts = {name: self._numbers(column, name in _COUNTS) for name, column in found.items()}

    def _numbers(self, column: pl.Series, are_counts: bool) -> Floats:
        readable = column if column.dtype.is_numeric() else column.cast(str)
        values: Floats = readable.cast(float, strict=False).to_numpy()
        good = (values >= 0) & (values < np.inf) & ((values == np.floor(values)) | (not are_counts))
        if (bad := np.flatnonzero(~good & column.is_not_null().to_numpy())).size:
            row = int(bad[0])
            raise InputError(
                f"{self._source}: {quoted(column.name)} is {quoted(column[row])} for "
                f"{key_text(self._keys.row(row))}. "
                f"Give a {'whole' if are_counts else 'finite'} number that is at least 0."
            )
        return values

    def _rows(self, curves: Curves) -> Ints:
        """Keys match as they do for `where`: as numbers, or as text in any letter case."""
        if self._path is None:
            return np.zeros(len(curves), np.int64)
        wanted = curves.key_frame()
        if self._lookup is None:
            self._lookup = _join_keys(self._keys, wanted).with_row_index("row")
            if (twice := self._lookup["key"].is_duplicated()).any():
                key = key_text(self._keys.row(twice.arg_true()[0]))
                raise InputError(f"{self._source} has several rows for {key}. Keep one.")
        joined = _join_keys(wanted, wanted).join(self._lookup, on="key", how="left", maintain_order="left")
        if (rows := joined["row"]).has_nulls():
            key = key_text(curves.key_at(rows.is_null().arg_true()[0]))
            raise InputError(
                f"{self._source} has no row for {key}. Add one, or leave the curve out with --where."
            )
        return rows.to_numpy().astype(np.int64)


def _join_keys(keys: pl.DataFrame, like: pl.DataFrame) -> pl.DataFrame:
    """Returns one text to match for each row of keys. A column is read as numbers if it is in `like`."""
    texts = []
    for place, (column, kind) in enumerate(zip(keys, like.dtypes, strict=True)):
        text = column.cast(pl.String).alias(str(place))
        if kind.is_numeric():
            text = text.cast(kind, strict=False).cast(pl.String).fill_null(text.str.strip_suffix(".0"))
        texts.append(text)
    return normalised_keys(pl.DataFrame(texts)).select(key=pl.concat_str(pl.all(), separator="\0"))
