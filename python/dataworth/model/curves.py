"""Many learning curves, stored as flat arrays."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dataworth.model.checks import (
    LARGEST_SIZE,
    Bools,
    Floats,
    Ints,
    as_count,
    as_counts,
    as_floats,
    read_only,
)
from dataworth.model.curve import Curve
from dataworth.model.errors import Argument, InputError
from dataworth.model.forecast import check_curve
from dataworth.model.losses import RATES, loss_name
from dataworth.model.wording import counted, listed

if TYPE_CHECKING:
    import polars as pl

Objects = NDArray[np.object_]
_OPTIONAL = ("eval_rows", "fit_seconds", "split", "train_error")


@dataclass(frozen=True, kw_only=True)
class FitColumns:
    """The fits of all curves, concatenated. A curve that lacks an optional column has NaN there."""

    n: Floats
    error: Floats
    eval_rows: Floats | None
    fit_seconds: Floats | None
    split: Floats | None
    train_error: Floats | None


@dataclass(frozen=True, kw_only=True)
class CurveAttributes:
    """The values that describe a whole curve, with an entry per curve.

    Attributes:
        owned: NaN stands for the curve's largest size.
        baseline_error: NaN where it is unknown.
        reason: Why the reader could not use the curve, or None.
        original: The Curve that was given, or None. It has what the flat arrays leave out.
    """

    owned: Floats
    baseline_error: Floats
    metric: Objects
    unit: Objects
    learner: Objects
    reason: Objects
    original: Objects


class Curves(Mapping[Any, Curve]):
    """Many learning curves, as an immutable mapping from a key to a `Curve`.

    `forecast`, `sweep` and `allocate` accept one. Like a dict, it has `keys`, `values`, `items` and `get`. A
    curve that cannot be forecast keeps its position, and `problems` says what is wrong with it.

    Args:
        curves: A dict of curves, or a list of curves. The keys of a list are 0, 1, 2 and so on.
        key_names: The name of the column that contains the key in tables. If you give several names, each
            key must be a tuple with one part for each name.
    """

    _keys: dict[str, NDArray[Any]]
    _offsets: Ints
    _fits: FitColumns
    _wholes: CurveAttributes

    def __init__(
        self, curves: Mapping[Any, Curve] | Iterable[Curve], *, key_names: str | Sequence[str] = "curve"
    ) -> None:
        if isinstance(curves, Curves):
            vars(self).update(vars(curves))
            return
        if not isinstance(curves, Iterable):
            raise InputError(f"Expected a dict or a list of curves, but got {type(curves).__name__}.")
        by_key = dict(curves) if isinstance(curves, Mapping) else dict(enumerate(curves))
        given = list(by_key.values())
        for key, curve in by_key.items():
            if not isinstance(curve, Curve):
                raise InputError(f"Expected a Curve for the key {key!r}, but got {type(curve).__name__}.")
        self._keys = _key_columns(list(by_key), [key_names] if isinstance(key_names, str) else key_names)
        self._offsets = np.cumsum([0, *map(len, given)])
        columns: dict[str, Any] = {each.name: _joined(given, each.name) for each in fields(FitColumns)}
        self._fits = FitColumns(**columns)
        self._wholes = CurveAttributes(
            owned=np.array([each.owned for each in given], float),
            baseline_error=np.array([each.baseline_error for each in given], float),
            metric=_objects([each.metric for each in given]),
            unit=_objects([each.unit for each in given]),
            learner=_objects([each.learner for each in given]),
            reason=_objects([None] * len(given)),
            original=_objects(given),
        )

    @classmethod
    def from_arrays(
        cls,
        n: ArrayLike,
        errors: ArrayLike,
        *,
        eval_rows: ArrayLike | None = None,
        fit_seconds: ArrayLike | None = None,
        train_errors: ArrayLike | None = None,
        owned: ArrayLike | None = None,
        baseline_error: ArrayLike | None = None,
        metric: str = "error",
        unit: str = "rows",
    ) -> Curves:
        """Create curves from a table of losses with one row for each curve, as in `fit_curves`.

        The keys are 0, 1, 2 and so on.

        Args:
            n: The training sizes, as one list for all curves or as one row for each curve.
            errors: The losses, with NaN for a missing point. A flat list is one curve.
            eval_rows: The number of test rows of each fit, as a number or as an array that broadcasts with
                `errors`.
            fit_seconds: The training time of each fit, in the same form.
            train_errors: The loss of each fit on its own training rows, in the same form.
            owned: The number of examples you own, as one number or as one for each curve. The default is
                each curve's largest size.
            baseline_error: The loss of a model that ignores the features, as one number or as one for each
                curve.
            metric: The name of the loss.
            unit: What the sizes count.
        """
        losses = np.atleast_2d(_floats("errors", errors))
        if losses.ndim != 2:
            raise InputError(f"errors has shape {losses.shape}. Give a flat list, or a row for each curve.")
        given = {"n": n, "eval_rows": eval_rows, "fit_seconds": fit_seconds, "train_errors": train_errors}
        tables = {name: _like(losses, name, each) for name, each in given.items() if each is not None}
        measured = ~(np.isnan(losses) | np.isnan(tables["n"]))
        flat = {name: table[measured] for name, table in tables.items()}
        return cls.from_columns(
            np.append(0, np.cumsum(np.count_nonzero(measured, axis=1))),
            flat["n"],
            losses[measured],
            eval_rows=flat.get("eval_rows"),
            fit_seconds=flat.get("fit_seconds"),
            train_error=flat.get("train_errors"),
            owned=owned,
            baseline_error=baseline_error,
            metric=metric,
            unit=unit,
        )

    @classmethod
    def from_columns(
        cls,
        offsets: ArrayLike,
        n: ArrayLike,
        error: ArrayLike,
        *,
        keys: Mapping[str, ArrayLike] | None = None,
        eval_rows: ArrayLike | None = None,
        fit_seconds: ArrayLike | None = None,
        split: ArrayLike | None = None,
        train_error: ArrayLike | None = None,
        owned: ArrayLike | None = None,
        baseline_error: ArrayLike | None = None,
        metric: str | Sequence[str] = "error",
        unit: str | Sequence[str] = "rows",
        learner: str | Sequence[str | None] | None = None,
        problems: Mapping[int, str] | None = None,
    ) -> Curves:
        """Create curves from flat columns that list the fits of one curve after another.

        Curve i has the fits from `offsets[i]` up to `offsets[i + 1]`. The arguments that are not listed here
        have the same meaning as in `Curve`, except that `split` must contain numbers. `owned`,
        `baseline_error`, `metric`, `unit` and `learner` take one value, or one for each curve. Use NaN for a
        number that is unknown.

        Args:
            offsets: Ascending positions, from 0 to the number of fits.
            n: The training size of each fit.
            error: The loss of each fit.
            keys: Named columns with one entry for each curve. With several columns, each key is a tuple.
            problems: For each curve that must not be used, its position and the reason.
        """
        sizes, starts = _floats("n", n).ravel().copy(), _checked_offsets(offsets, np.size(n))
        count = starts.size - 1
        given = dict(zip(_OPTIONAL, (eval_rows, fit_seconds, split, train_error), strict=True))
        optional = {
            name: None if each is None else _each(name, _floats(name, each), sizes.size, "fit")
            for name, each in given.items()
        }
        reason = np.full(count, None, object)
        reason[list(problems or ())] = list((problems or {}).values())
        columns = {name: _key_column(each) for name, each in (keys or {"curve": np.arange(count)}).items()}
        return cls._of(
            {name: _each(f"The key {name!r}", each, count, "curve") for name, each in columns.items()},
            starts,
            FitColumns(n=sizes, error=_each("error", _floats("error", error), sizes.size, "fit"), **optional),
            CurveAttributes(
                owned=_each("owned", _floats("owned", owned), count, "curve"),
                baseline_error=_each(
                    "baseline_error", _floats("baseline_error", baseline_error), count, "curve"
                ),
                metric=_names("metric", metric, count, loss_name),
                unit=_names("unit", unit, count, lambda each: Curve([1], [0], unit=each).unit),
                learner=_each("learner", np.asarray(learner, object), count, "curve"),
                reason=reason,
                original=np.broadcast_to(np.asarray(None), count),
            ),
        )

    @classmethod
    def _of(
        cls, keys: dict[str, NDArray[Any]], offsets: Ints, fits: FitColumns, wholes: CurveAttributes
    ) -> Curves:
        curves = cls.__new__(cls)
        vars(curves).update(_keys=keys, _offsets=offsets, _fits=fits, _wholes=wholes)
        return curves

    @property
    def key_names(self) -> tuple[str, ...]:
        """The names of the columns that contain the key in tables."""
        return tuple(self._keys)

    @cached_property
    def owned(self) -> Ints:
        """The number of examples you own for each curve, or 0 if that number is invalid."""
        counts = np.where(np.isnan(self._wholes.owned), self._largest, self._wholes.owned)
        return read_only(np.where(_are_counts(counts), counts, 0).astype(np.int64))

    @cached_property
    def usable(self) -> Bools:
        """Whether each curve can be forecast."""
        fits, wholes, lengths = self._fits, self._wholes, np.diff(self._offsets)
        highest = np.repeat(np.where(self._is_rate, 1, np.finfo(float).max), lengths)
        usable = self._all(_are_counts(fits.n) & (fits.error >= 0) & (fits.error <= highest))
        checks = (
            (fits.eval_rows, _are_counts),
            (fits.fit_seconds, lambda each: (each >= 0) & (each < np.inf)),
            (fits.split, np.isfinite),
            (fits.train_error, lambda each: (each >= 0) & (each <= highest)),
        )
        for column, is_valid in checks:
            if column is not None:
                usable &= self._all(is_valid(column)) | self._all(np.isnan(column))
        ends = (np.repeat(each, lengths) for each in (self._reduced(np.minimum, fits.n, 0), self._largest))
        usable &= ~self._all((fits.n == next(ends)) | (fits.n == next(ends)))
        usable &= (self.owned >= self._largest) & ~(wholes.baseline_error < 0)
        return read_only(usable & ~np.isinf(wholes.baseline_error) & ~wholes.reason.astype(bool))

    @cached_property
    def problems(self) -> Mapping[Any, str]:
        """What is wrong with each curve that cannot be forecast, by key."""
        return {
            self.key_at(place): self._problem_at(place) for place in np.flatnonzero(~self.usable).tolist()
        }

    def key_at(self, position: int) -> Any:
        """Return the key of the curve at a position."""
        parts = tuple(column[[position]].tolist()[0] for column in self._keys.values())
        return parts if len(parts) > 1 else parts[0]

    def position_of(self, key: Hashable) -> int:
        """Return the position of the curve with this key, which is its index in arrays of results."""
        return self._positions[key]

    def at(self, position: int) -> Curve:
        """Return the curve at a position.

        Raises:
            InputError: If the values of that curve are invalid.
        """
        try:
            return self._built(range(len(self))[position])
        except InputError as cause:
            raise InputError(f"The curve {self.key_at(position)!r} cannot be used. {cause}") from None

    def take(self, positions: slice | ArrayLike) -> Curves:
        """Return the curves that a slice, a boolean mask or a list of positions selects."""
        if isinstance(positions, slice) and (span := range(len(self))[positions]).step == 1:
            offsets = self._offsets[span.start : span.start + len(span) + 1]
            fits: slice | Ints = slice(offsets[0], offsets[-1])
            picked: slice | Ints = positions
        else:
            index = positions if isinstance(positions, slice) else np.asarray(positions)
            picked = np.arange(len(self))[index if np.size(index) else slice(0)]  # type: ignore[arg-type]
            lengths = np.diff(self._offsets)[picked]
            offsets = np.append(0, np.cumsum(lengths))
            fits = np.arange(offsets[-1]) + np.repeat(self._offsets[:-1][picked] - offsets[:-1], lengths)
        keys = {name: column[picked] for name, column in self._keys.items()}
        return self._of(keys, offsets - offsets[0], _part(self._fits, fits), _part(self._wholes, picked))

    def blocks(self, size: int) -> Iterator[Curves]:
        """Iterate over the curves in order, in blocks of at most `size` curves."""
        size = as_count("size", size)
        return (self.take(slice(start, start + size)) for start in range(0, len(self), size))

    def key_frame(self) -> pl.DataFrame:
        """Return the keys as a polars DataFrame with one row for each curve."""
        import polars as pl

        return pl.DataFrame([_series(name, column) for name, column in self._keys.items()])

    def to_frame(self) -> pl.DataFrame:
        """Return a polars DataFrame with one row for each fit, including the key of its curve."""
        import polars as pl

        table = pl.DataFrame({name: each for name, each in vars(self._fits).items() if each is not None})
        counts = pl.col(name for name in ("n", "eval_rows", "split") if name in table.columns)
        return self._keyed(table.fill_nan(None).with_columns(counts.cast(int, strict=False)), self._offsets)

    def _keyed(self, table: pl.DataFrame, offsets: Ints) -> pl.DataFrame:
        """The table with the keys in front. A key that has the name of a column gets the suffix "_key"."""
        keys = self.key_frame().rename(lambda name: f"{name}_key" if name in table.columns else name)
        return keys[np.repeat(np.arange(len(self)), np.diff(offsets))].hstack(table)

    def __len__(self) -> int:
        return self._offsets.size - 1

    def __iter__(self) -> Iterator[Any]:
        columns = [column.tolist() for column in self._keys.values()]
        return zip(*columns, strict=True) if len(columns) > 1 else iter(columns[0])

    def __contains__(self, key: object) -> bool:
        return key in self._positions

    def __getitem__(self, key: Any) -> Curve:
        return self.at(self.position_of(key))

    def __repr__(self) -> str:
        unusable = np.count_nonzero(~self.usable)
        rest = f", {unusable:,} unusable" if unusable else ""
        return f"Curves({counted(len(self), 'curves')} by {listed(self.key_names)}{rest})"

    @cached_property
    def _positions(self) -> dict[Any, int]:
        positions = {key: place for place, key in enumerate(self)}
        if len(positions) < len(self):
            twice = next(key for place, key in enumerate(self) if positions[key] != place)
            raise InputError(f"Several curves have the key {twice!r}. Give each curve a key of its own.")
        return positions

    @cached_property
    def _largest(self) -> Floats:
        return self._reduced(np.maximum, self._fits.n, 0)

    @cached_property
    def _is_rate(self) -> Bools:
        return self._where("metric", RATES)

    def _where(self, name: str, wanted: Iterable[str]) -> Bools:
        """Which curves have one of the `wanted` values as their metric or unit."""
        column = getattr(self._wholes, name)
        distinct = column[:1] if column.strides == (0,) else column
        found = np.logical_or.reduce([distinct == each for each in wanted])
        return np.broadcast_to(found, column.shape).copy()

    def _all(self, by_fit: Bools) -> Bools:
        return self._reduced(np.logical_and, by_fit, True)

    def _reduced(self, how: np.ufunc, by_fit: NDArray[Any], if_empty: float) -> NDArray[Any]:
        starts = self._offsets[:-1]
        filled, by_curve = starts < self._offsets[1:], np.full(len(self), if_empty, by_fit.dtype)
        with np.errstate(invalid="ignore"):
            by_curve[filled] = how.reduceat(by_fit, starts[filled])
        return by_curve

    def _built(self, position: int) -> Curve:
        whole = {name: column[position] for name, column in vars(self._wholes).items()}
        if (original := whole.pop("original")) is not None:
            return original  # type: ignore[no-any-return]
        if reason := whole.pop("reason"):
            raise InputError(reason)
        fits = vars(_part(self._fits, slice(*self._offsets[position : position + 2])))
        if not fits["n"].size:
            raise InputError("The curve has no measurements. Give its loss at three sizes or more.")
        values = fits | whole
        for name in (*_OPTIONAL, "owned", "baseline_error"):
            if values[name] is not None and np.isnan(values[name]).all():
                values[name] = None
        if values["split"] is not None:
            if not np.isfinite(split := values["split"]).all():
                raise InputError("Only some fits have a split. Give one for every fit, or for none.")
            values["split"] = split.astype(np.int64) if _are_counts(np.abs(split) + 1).all() else split
        return Curve(**values)

    def _problem_at(self, position: int) -> str:
        try:
            check_curve(self._built(position))
        except InputError as cause:
            return str(cause)
        return ""


def _are_counts(values: Floats) -> Bools:
    whole: Bools = values == np.floor(values)
    return whole & (values >= 1) & (values <= LARGEST_SIZE)


def _part(columns: Any, index: slice | Ints) -> Any:
    return replace(columns, **{name: each[index] for name, each in vars(columns).items() if each is not None})


def _objects(values: Sequence[Any]) -> Objects:
    """A flat array, even if the values are tuples."""
    return np.fromiter(values, object, len(values))


def _floats(name: str, values: ArrayLike | None) -> Floats:
    if isinstance(values, np.ma.MaskedArray):
        values = np.where(np.ma.getmaskarray(values), np.nan, as_floats(name, values.data))
    return as_floats(name, np.nan if values is None else values)


def _joined(curves: Sequence[Curve], name: str) -> Floats | None:
    columns = [getattr(curve, name) for curve in curves]
    if name in _OPTIONAL and all(each is None for each in columns):
        return None
    parts = (
        np.full(len(c), np.nan) if each is None else each for c, each in zip(curves, columns, strict=True)
    )
    return np.concatenate([np.empty(0), *parts])


def _each(name: str, values: NDArray[Any], count: int, thing: str) -> NDArray[Any]:
    """A copy with an entry for each fit or curve. A single value is broadcast, to save memory."""
    if values.shape not in ((), (count,)):
        raise InputError(
            f"{name} has shape {values.shape}, but there are {counted(count, thing + 's')}. "
            f"Give one value, or one for each {thing}."
        )
    return np.broadcast_to(values.copy(), count)


def _names(name: str, given: str | Sequence[str], count: int, normalise: Any) -> Objects:
    values = np.asarray(given, object)
    spellings = {each: normalise(each) for each in set(values.ravel().tolist())}
    return _each(name, np.asarray(np.frompyfunc(spellings.get, 1, 1)(values), object), count, "curve")


def _like(errors: Floats, name: str, values: ArrayLike) -> Floats:
    table = _floats(name, values)
    if name in ("n", "eval_rows") and (table.ndim < 2 or len(table) == 1):
        as_counts(name, table[~np.isnan(table)])  # A bad value here would affect every curve.
    try:
        return np.broadcast_to(table, errors.shape)
    except ValueError:
        curves, points = errors.shape
        raise InputError(
            f"errors has shape {errors.shape}, as (curves, points), but {name} has {table.shape}. "
            f"Give {name} the shape ({points},), ({curves}, 1) or ({curves}, {points})."
        ) from None


def _checked_offsets(offsets: ArrayLike, fits: int) -> Ints:
    starts = as_floats("offsets", offsets)
    rising = starts.ndim == 1 and starts.size and (np.diff(starts) >= 0).all()
    if not (rising and starts[0] == 0 and starts[-1] == fits and _are_counts(starts + 1).all()):
        raise InputError(
            Argument("offsets"), f" must be whole numbers that rise from 0 to the number of fits, {fits:,}."
        )
    return starts.astype(np.int64)


def _key_column(values: ArrayLike) -> NDArray[Any]:
    return _objects(values) if isinstance(values, list | tuple) else np.asarray(values)


def _key_columns(keys: list[Any], names: Sequence[str]) -> dict[str, NDArray[Any]]:
    if len(names) == 1:
        return {names[0]: _objects(keys)}
    if not names or not all(isinstance(key, tuple) and len(key) == len(names) for key in keys):
        raise InputError(f"key_names has {len(names)} names, so each key must be a tuple of that length.")
    return {name: _objects([key[place] for key in keys]) for place, name in enumerate(names)}


def _series(name: str, column: NDArray[Any]) -> pl.Series:
    """Keys that are of mixed types, or that no file can hold, become text."""
    import polars as pl

    if column.dtype != object:
        return pl.Series(name, column)
    values = column.tolist()
    kinds = set(map(type, values)) - {type(None)}
    if len(kinds) <= 1 and all(kind.__module__ in ("builtins", "datetime", "numpy") for kind in kinds):
        series = pl.Series(name, values, strict=False) if kinds.isdisjoint((tuple, frozenset)) else None
        if series is not None and series.dtype != pl.Object:
            return series
    return pl.Series(name, [None if each is None else str(each) for each in values], pl.String)
