"""The forecasts of many curves."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from statistics import NormalDist
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import ArrayLike

from dataworth._core import losses_at_scores
from dataworth.model.checks import (
    LARGEST_SIZE,
    Bools,
    Floats,
    Ints,
    as_counts,
    as_floats,
    as_probability,
    read_only,
)
from dataworth.model.curve import Curve
from dataworth.model.curves import Curves
from dataworth.model.errors import DataworthError, InputError
from dataworth.model.forecast import SCORES, Forecast, checked_sizes
from dataworth.model.losses import highest_loss
from dataworth.model.notice import Notice
from dataworth.model.wording import counted, listed

if TYPE_CHECKING:
    import polars as pl

UNUSABLE = "unusable-curve"
_SIZES_AT_ONCE = 2**16


class Forecasts(Mapping[Any, Forecast]):
    """The forecasts of many curves, as a mapping from each curve's key to its `Forecast`.

    `forecast` returns one if you give it many curves. Like a dict, it has `keys`, `values`, `items` and
    `get`.

    Its methods return arrays whose first axis is the curves. Their argument `n` can be one training size, a
    list of sizes for all curves, or a 2-D array with one row for each curve. A curve that could not be
    forecast has NaN in these arrays, and `problems` says why.

    Attributes:
        curves: The measured curves, as `Curves`.
    """

    def __init__(self, curves: Curves, results: Sequence[Forecast | str]) -> None:
        """`results` has each curve's forecast, or the reason why it has none."""
        self.curves, self._results = curves, results
        self._failures = {place: each for place, each in enumerate(results) if isinstance(each, str)}

    @classmethod
    def of(cls, forecasts: Mapping[Any, Forecast]) -> Forecasts:
        """Combine a dict of single forecasts into a `Forecasts`."""
        if not isinstance(forecasts, Mapping):
            raise InputError(f"Expected a dict of forecasts, but got {type(forecasts).__name__}.")
        for key, each in forecasts.items():
            if not isinstance(each, Forecast):
                raise InputError(f"Expected a Forecast for the key {key!r}, but got {type(each).__name__}.")
        return cls(Curves({key: each.curve for key, each in forecasts.items()}), list(forecasts.values()))

    @property
    def usable(self) -> Bools:
        """Whether each curve has a forecast."""
        usable = self._valid_curves.copy()
        usable[list(self._failures)] = False
        return read_only(usable)

    @property
    def problems(self) -> Mapping[Any, str]:
        """A mapping from the key of each curve that has no forecast to the reason."""
        places = np.flatnonzero(~self.usable).tolist()
        return {self.curves.key_at(place): self._problem_at(place) or "" for place in places}

    @property
    def warned(self) -> Mapping[str, Bools]:
        """A mapping from each warning code that occurs to a boolean array that marks its curves."""
        found: dict[str, Bools] = {}
        for (code, _), has in sorted(self._flags().items(), key=lambda item: int(item[1].argmax())):
            found[code] = has | found.get(code, False)
        return found

    @property
    def warnings(self) -> tuple[Notice, ...]:
        """One warning for each code that occurs. It names the curves, and has the message of the first."""
        return tuple(self._combined_warning(code, np.flatnonzero(has)) for code, has in self.warned.items())

    def warnings_of(self, key: Any) -> tuple[Notice, ...]:
        """Return the warnings of the curve with this key."""
        return self._warnings_at(self.curves.position_of(key))

    def at(self, position: int) -> Forecast:
        """Return the forecast of the curve at this position.

        Raises:
            InputError: If that curve could not be forecast.
        """
        position = range(len(self))[position]
        if problem := self._problem_at(position):
            raise InputError(f"The curve {self.curves.key_at(position)!r} has no forecast. {problem}")
        return self._forecast_at(position)

    def error(self, n: ArrayLike) -> Floats:
        """Return the expected loss of each curve at the training size `n`."""
        return self._table_of(n, self._errors)

    def quantile(self, n: ArrayLike, q: float) -> Floats:
        """Return a quantile of each curve's true loss.

        Args:
            n: The training size.
            q: The chance that the true loss is below the result, between 0 and 1.
        """
        return self._table_of(n, partial(self._quantile, q=as_probability("q", q)))

    def interval(self, n: ArrayLike, level: float = 0.9) -> tuple[Floats, Floats]:
        """Return the lower and the upper end of an interval for each curve's true loss.

        Args:
            n: The training size.
            level: The chance that the interval contains the true loss.
        """
        tail = max((1 - as_probability("level", level)) / 2, 1e-15)
        return self.quantile(n, tail), self.quantile(n, 1 - tail)

    def to_frame(self, n: ArrayLike | None = None, *, level: float = 0.9) -> pl.DataFrame:
        """Return the forecasts as a polars DataFrame, with one row for each curve and size.

        The columns are the keys, `n`, `error`, `low`, `high`, `warnings` and `problem`.

        Args:
            n: The training sizes. By default, they start at the number of examples owned for each curve, and
                double five times.
            level: The chance that the interval contains the true loss.
        """
        import polars as pl

        doublings = np.minimum(np.maximum(self.curves.owned, 1)[:, None] * 2 ** np.arange(6), LARGEST_SIZE)
        sizes = self._size_table(doublings if n is None else as_counts("n", n))
        low, high = self.interval(sizes, level)
        columns = {"n": sizes.astype(np.int64), "error": self.error(sizes), "low": low, "high": high}
        table = pl.DataFrame({name: each.ravel() for name, each in columns.items()}, nan_to_null=True)
        return self._keyed(table, sizes.shape[1])

    def _keyed(self, table: pl.DataFrame, rows_each: int) -> pl.DataFrame:
        """Adds the keys before the table's columns, and each curve's warning codes and problem after them."""
        import polars as pl

        empty = pl.repeat(None, len(self), dtype=pl.String, eager=True)
        codes = [pl.when(pl.Series(has)).then(pl.lit(code)) for code, has in self.warned.items()]
        places = np.flatnonzero(~self.usable).tolist()
        notes = pl.select(
            warnings=pl.concat_str([empty, *codes], separator=", ", ignore_nulls=True),
            problem=empty.clone().scatter(places, [self._problem_at(each) for each in places]),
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

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Forecasts):
            return super().__eq__(other)
        same_keys = list(self) == list(other) and self.problems == other.problems
        usable = np.flatnonzero(self.usable).tolist()
        return same_keys and all(self.at(each) == other.at(each) for each in usable)

    def __repr__(self) -> str:
        return f"Forecasts({counted(len(self), 'curves')}, warnings={list(self.warned)})"

    def _without(self, reasons: Mapping[int, str]) -> Forecasts:
        """A copy in which the curves at these positions have no forecast."""
        reduced = copy(self)
        reduced._failures = {**reasons, **self._failures}
        return reduced

    def _problem_at(self, position: int) -> str | None:
        if position in self._failures or self._valid_curves[position]:
            return self._failures.get(position)
        return self.curves._problem_at(position)

    def _warnings_at(self, position: int) -> tuple[Notice, ...]:
        if problem := self._problem_at(position):
            return (Notice(UNUSABLE, problem, serious=True),)
        return self._forecast_at(position).warnings

    def _flags(self) -> dict[tuple[str, bool], Bools]:
        """A mask of the curves that have each kind of warning. Its key is (code, whether it is serious)."""
        usable = self.usable
        flags = {kind: has & usable for kind, has in self._warning_masks.items()}
        flags[UNUSABLE, True] = ~usable
        return {kind: has for kind, has in flags.items() if has.any()}

    def _masks_of(self, notices: Iterable[tuple[int, Iterable[Notice]]]) -> dict[tuple[str, bool], Bools]:
        found: dict[tuple[str, bool], Bools] = defaultdict(lambda: np.zeros(len(self), bool))
        for place, own in notices:
            for notice in own:
                found[notice.code, notice.serious][place] = True
        return dict(found)

    def _combined_warning(self, code: str, places: Any) -> Notice:
        first = next(each for each in self._warnings_at(int(places[0])) if each.code == code)
        keys = [repr(self.curves.key_at(place)) for place in places[:3].tolist()]
        subject = f"Curve {keys[0]}"
        if places.size > 1:
            rest = f" and {places.size - 3:,} more" if places.size > 3 else ""
            subject = f"Curves {listed(keys)}{rest}. For {keys[0]}"
        return Notice(code, f"{subject}: {first.message}", serious=first.serious)

    def _size_table(self, n: ArrayLike) -> Floats:
        sizes = np.atleast_2d(as_floats("n", n))
        if sizes.ndim > 2 or len(sizes) not in (1, len(self)):
            raise InputError(
                f"n has shape {sizes.shape}. Give one size, a list of sizes, or a table with a row for each "
                f"of the {counted(len(self), 'curves')}."
            )
        return np.broadcast_to(sizes, (len(self), sizes.shape[1]))

    def _table_of(self, n: ArrayLike, evaluate: Callable[[Ints, Floats], Floats]) -> Floats:
        sizes, usable = checked_sizes(self._size_table(n)), np.flatnonzero(self.usable)
        values, columns = np.full(sizes.shape, np.nan), max(sizes.shape[1], 1)
        for start in range(0, usable.size, step := max(_SIZES_AT_ONCE // columns, 1)):
            rows = usable[start : start + step]
            values[rows] = evaluate(rows.repeat(sizes.shape[1]), sizes[rows].ravel()).reshape(rows.size, -1)
        return values if np.ndim(n) else values[:, 0]

    def _quantile(self, positions: Ints, sizes: Floats, q: float) -> Floats:
        scores = np.full((sizes.size, 1), NormalDist().inv_cdf(q))
        losses = losses_at_scores(self._quantiles(positions, sizes), scores)
        return np.clip(losses, 0.0, self._ceilings(positions))

    def _ceilings(self, positions: Ints) -> Floats:
        return np.where(self.curves._is_rate[positions], highest_loss(True), highest_loss(False))

    # `AutoForecasts` overrides the rest with calls to the core. `positions` are those of usable curves, and
    # `sizes` has a valid size for each of them.

    @cached_property
    def _valid_curves(self) -> Bools:
        """False where the curve itself is invalid. `curves` then has the reason."""
        return np.ones(len(self), bool)

    def _forecast_at(self, position: int) -> Forecast:
        return cast(Forecast, self._results[position])

    @cached_property
    def _warning_masks(self) -> dict[tuple[str, bool], Bools]:
        return self._masks_of((place, each.warnings) for place, each in self._forecasts())

    @cached_property
    def _runtimes(self) -> Floats:
        """Each curve's scale and exponent of CPU time, or NaN."""
        table = np.full((len(self), 2), np.nan)
        for place, each in self._forecasts():
            if each.runtime:
                table[place] = each.runtime.scale, each.runtime.exponent
        return table

    @cached_property
    def _splines(self) -> tuple[Floats, Floats]:
        """Each curve's first knot, or NaN if its expected loss is not a spline, and its coefficients."""
        splines = {place: spline for place, each in self._forecasts() if (spline := each._spline)}
        width = max((each.coefficients.size for each in splines.values()), default=1)
        first_knots, table = np.full(len(self), np.nan), np.zeros((len(self), width))
        for place, (first_knot, coefficients) in splines.items():
            first_knots[place], table[place] = first_knot, coefficients[-1]
            table[place, : coefficients.size] = coefficients
        return first_knots, table

    def _errors(self, positions: Ints, sizes: Floats) -> Floats:
        return self._evaluate_each(positions, sizes, np.empty(sizes.size), lambda each: each._error)

    def _quantiles(self, positions: Ints, sizes: Floats) -> Floats:
        return self._evaluate_each(
            positions, sizes, np.empty((sizes.size, SCORES.size)), lambda each: each._quantiles
        )

    def _evaluate_each(
        self, positions: Ints, sizes: Floats, out: Floats, method: Callable[[Forecast], Callable[..., Floats]]
    ) -> Floats:
        """Calls `method` of each curve once for each run of equal positions."""
        starts = np.flatnonzero(np.diff(positions, prepend=-1)).tolist()
        for start, end in pairwise([*starts, sizes.size]):
            out[start:end] = method(self._forecast_at(int(positions[start])))(sizes[start:end])
        return out

    def _forecasts(self) -> Iterator[tuple[int, Forecast]]:
        return ((place, each) for place, each in enumerate(self._results) if isinstance(each, Forecast))


@dataclass(frozen=True)
class InOrder(Sequence[Forecast]):
    """Forecasts by position, each built when it is accessed."""

    forecasts: Forecasts

    def __len__(self) -> int:
        return len(self.forecasts)

    def __getitem__(self, index: Any) -> Any:
        places = range(len(self))[index]
        return (
            tuple(map(self.forecasts.at, places)) if isinstance(places, range) else self.forecasts.at(places)
        )


def forecast_each(curves: Curves, make: Callable[[Curve], Forecast]) -> Forecasts:
    """Forecasts one curve at a time. An error for one curve does not affect the others."""
    results: list[Forecast | str] = []
    for place, usable in enumerate(curves.usable.tolist()):
        try:
            results.append(make(curves.at(place)) if usable else curves._problem_at(place))
        except DataworthError as cause:
            results.append(str(cause))
    return Forecasts(curves, results)
