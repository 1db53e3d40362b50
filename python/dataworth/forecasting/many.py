"""The forecasts of many curves."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from dataworth.model.checks import LARGEST_SIZE, Floats, as_counts, as_floats, as_probability, read_only
from dataworth.model.curve import Curve
from dataworth.model.curves import Curves, Flags
from dataworth.model.errors import DataworthError, InputError
from dataworth.model.forecast import Forecast
from dataworth.model.notice import Notice
from dataworth.model.wording import counted, listed

if TYPE_CHECKING:
    import polars as pl

UNUSABLE = "unusable-curve"


class Forecasts(Mapping[Any, Forecast]):
    """A mapping from key to `Forecast`, as `forecast` gives it for many curves.

    Arrays have the curves as their first axis. `n` is one size, a list for all curves, or a table with a row
    for each. A curve that could not be forecast has NaN there, and `problems` says why.
    """

    def __init__(self, curves: Curves, made: Sequence[Forecast | str]) -> None:
        """`made` has each curve's forecast, or the reason why it has none."""
        self.curves, self._made = curves, made

    @classmethod
    def of(cls, forecasts: Mapping[Any, Forecast]) -> Forecasts:
        """From forecasts that were made one by one."""
        return cls(Curves({key: each.curve for key, each in forecasts.items()}), list(forecasts.values()))

    @property
    def usable(self) -> Flags:
        """Whether each curve has a forecast."""
        return read_only(np.array([isinstance(each, Forecast) for each in self._made], bool))

    @property
    def problems(self) -> Mapping[Any, str]:
        """Why a curve has no forecast, by key."""
        places = np.flatnonzero(~self.usable).tolist()
        return {self.curves.key_at(place): self._warnings_at(place)[0].message for place in places}

    @property
    def warned(self) -> Mapping[str, Flags]:
        """For each warning code that occurs, which curves have it."""
        found: dict[str, Flags] = {}
        for place in range(len(self)):
            for notice in self._warnings_at(place):
                found.setdefault(notice.code, np.zeros(len(self), bool))[place] = True
        return found

    @property
    def warnings(self) -> tuple[Notice, ...]:
        """One warning for each code that occurs. It names the curves, and has the message of the first."""
        return tuple(self._summed_up(code, np.flatnonzero(has)) for code, has in self.warned.items())

    def warnings_of(self, key: Any) -> tuple[Notice, ...]:
        """The warnings of one curve."""
        return self._warnings_at(self.curves.position_of(key))

    def at(self, position: int) -> Forecast:
        """The forecast at a position. If there is none, an InputError says why."""
        if isinstance(made := self._made[position], str):
            raise InputError(f"The curve {self.curves.key_at(position)!r} has no forecast. {made}")
        return made

    def error(self, n: ArrayLike) -> Floats:
        """The expected loss of each curve at `n`."""
        return self._by_curve(n, Forecast.error)

    def quantile(self, n: ArrayLike, q: float) -> Floats:
        """The loss that each curve's true one at `n` stays under with chance `q`."""
        q = as_probability("q", q)
        return self._by_curve(n, lambda forecast, sizes: forecast.quantile(sizes, q))

    def interval(self, n: ArrayLike, level: float = 0.9) -> tuple[Floats, Floats]:
        """The (low, high) range that holds each curve's true loss at `n` with chance `level`."""
        tail = max((1 - as_probability("level", level)) / 2, 1e-15)
        return self.quantile(n, tail), self.quantile(n, 1 - tail)

    def to_frame(self, n: ArrayLike | None = None, *, level: float = 0.9) -> pl.DataFrame:
        """A polars table with the keys, and a row for each curve at `n` or at doublings of what it owns."""
        import polars as pl

        doublings = np.minimum(np.maximum(self.curves.owned, 1)[:, None] * 2 ** np.arange(6), LARGEST_SIZE)
        sizes = self._rows(doublings if n is None else as_counts("n", n))
        low, high = self.interval(sizes, level)
        columns = {"n": sizes.astype(np.int64), "error": self.error(sizes), "low": low, "high": high}
        table = pl.DataFrame({name: each.ravel() for name, each in columns.items()}, nan_to_null=True)
        return self._keyed(table, sizes.shape[1])

    def _keyed(self, table: pl.DataFrame, rows_each: int) -> pl.DataFrame:
        """The table between the keys and each curve's warning codes and problem."""
        import polars as pl

        empty = pl.repeat(None, len(self), dtype=pl.String, eager=True)
        codes = [pl.when(pl.Series(has)).then(pl.lit(code)) for code, has in self.warned.items()]
        places = np.flatnonzero(~self.usable).tolist()
        notes = pl.select(
            warnings=pl.concat_str([empty, *codes], separator=", ", ignore_nulls=True),
            problem=empty.clone().scatter(places, [self._warnings_at(each)[0].message for each in places]),
        )
        table = table.hstack(notes[np.repeat(np.arange(len(self)), rows_each)])
        return self.curves._keyed(table, np.arange(len(self) + 1) * rows_each)

    def __len__(self) -> int:
        return len(self.curves)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.curves)

    def __contains__(self, key: object) -> bool:
        return key in self.curves

    def __getitem__(self, key: Any) -> Forecast:
        return self.at(self.curves.position_of(key))

    def __repr__(self) -> str:
        return f"Forecasts({counted(len(self), 'curves')}, warnings={list(self.warned)})"

    def _warnings_at(self, position: int) -> tuple[Notice, ...]:
        made = self._made[position]
        return (Notice(UNUSABLE, made, serious=True),) if isinstance(made, str) else made.warnings

    def _summed_up(self, code: str, places: Any) -> Notice:
        first = next(each for each in self._warnings_at(int(places[0])) if each.code == code)
        keys = [repr(self.curves.key_at(place)) for place in places[:3].tolist()]
        whose = f"Curve {keys[0]}"
        if places.size > 1:
            rest = f" and {places.size - 3:,} more" if places.size > 3 else ""
            whose = f"Curves {listed(keys)}{rest}. For {keys[0]}"
        return Notice(code, f"{whose}: {first.message}", serious=first.serious)

    def _rows(self, n: ArrayLike) -> Floats:
        sizes = np.atleast_2d(as_floats("n", n))
        if sizes.ndim > 2 or len(sizes) not in (1, len(self)):
            raise InputError(
                f"n has shape {sizes.shape}. Give one size, a list of sizes, or a table with a row for each "
                f"of the {counted(len(self), 'curves')}."
            )
        return np.broadcast_to(sizes, (len(self), sizes.shape[1]))

    def _by_curve(self, n: ArrayLike, figure: Callable[[Forecast, Floats], Floats]) -> Floats:
        sizes = self._rows(n)
        values = np.full(sizes.shape, np.nan)
        for place in np.flatnonzero(self.usable).tolist():
            values[place] = figure(self.at(place), sizes[place])
        return values if np.ndim(n) else values[:, 0]


@dataclass(frozen=True)
class InOrder(Sequence[Forecast]):
    """Forecasts by position, each made when it is asked for."""

    forecasts: Forecasts

    def __len__(self) -> int:
        return len(self.forecasts)

    def __getitem__(self, index: Any) -> Any:
        places = range(len(self))[index]
        return (
            tuple(map(self.forecasts.at, places)) if isinstance(places, range) else self.forecasts.at(places)
        )


def forecast_each(curves: Curves, make: Callable[[Curve], Forecast]) -> Forecasts:
    """One curve at a time. A refusal of one spoils no other."""
    made: list[Forecast | str] = []
    for place, usable in enumerate(curves.usable.tolist()):
        try:
            made.append(make(curves.at(place)) if usable else curves._problem_at(place))
        except DataworthError as cause:
            made.append(str(cause))
    return Forecasts(curves, made)
