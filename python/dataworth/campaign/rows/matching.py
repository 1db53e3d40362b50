"""Finding the rows of one table in another, although saving may have changed their numbers and text."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.spatial import KDTree

from dataworth.campaign.rows.precision import Precision, precision_of, time_precision_of
from dataworth.measuring.data.frames import joined_frames
from dataworth.model.checks import Bools, Floats, Ints

NO_MATCH = -1
# This many continuous entries identify a row, so the rest of a long vector is not compared.
_MOST_MEASUREMENTS = 32
_MOST_LIST_ENTRIES = 256
# The search for close rows uses this many columns. The others then check what it found.
_SEARCH_COLUMNS = 5


class _Cells(NamedTuple):
    """One column of both tables, the known rows first. Equal cells have equal `codes`.

    If the values may have been rounded, `numbers` has them, and `codes` only marks the missing ones.
    """

    codes: NDArray[np.uint64]
    numbers: Floats | None = None
    precision: Precision = Precision(1.0)

    def agree(self, first: Ints, second: Ints) -> Bools:
        same: Bools = self.codes[first] == self.codes[second]
        if self.numbers is None:
            return same
        one, other = self.numbers[first], self.numbers[second]
        return same & (np.abs(one - other) <= self.precision.tolerance(np.maximum(abs(one), abs(other))))

    def rounded_codes(self) -> NDArray[np.uint64]:
        if self.numbers is None:
            return self.codes
        return self.codes ^ _hashed(pl.Series(self.precision.rounded(self.numbers)))


class RowMatcher:
    """Compares `new` rows with `known` ones, which have the same columns in the same order.

    Numbers agree if one could be the other after rounding or a cast to float32. Text agrees whatever its
    spacing, and whatever leading zeros a number in it has lost. A matching has, for each new row, a position
    in `known` or `NO_MATCH`. Whether a match is more than a coincidence is for the caller to judge.
    """

    def __init__(self, known: pl.DataFrame, new: pl.DataFrame) -> None:
        self._known, self._new = len(known), len(new)
        self._both = joined_frames([known, new])
        self._cells = {column.name: list(_cells_of(column, self._known)) for column in self._both}

    def by_values(self, columns: Sequence[str], *, after: Ints | None = None) -> Ints:
        """Match rows that agree in all the columns, one to one: the closest first, and equal rows in order.

        With `after`, an earlier matching is kept, and only the rows that it left over are matched.
        """
        matches = np.full(self._new, NO_MATCH) if after is None else after.copy()
        free = np.setdiff1d(np.arange(self._known), matches), self._known + np.flatnonzero(matches < 0)
        if not (free[0].size and free[1].size):
            return matches
        cells = self._cells_in(columns)
        codes = _combined([each.codes for each in cells])
        exact = _combined([codes, *(_hashed(pl.Series(c.numbers)) for c in cells if c.numbers is not None)])
        # Equal rows are searched for once, since a table of categories may have thousands of each.
        distinct = [rows[np.unique(exact[rows], return_index=True)[1]] for rows in free]
        old, new = _close_pairs(cells, codes, *distinct)
        waiting: list[dict[int, deque[int]]] = [defaultdict(deque), defaultdict(deque)]
        for queues, rows, paired in zip(waiting, free, (old, new), strict=True):
            rows = rows[np.isin(exact[rows], exact[paired])]
            for row, code in zip(rows.tolist(), exact[rows].tolist(), strict=True):
                queues[code].append(row)
        for old_code, new_code in zip(exact[old].tolist(), exact[new].tolist(), strict=True):
            olds, news = waiting[0][old_code], waiting[1][new_code]
            while olds and news:
                matches[news.popleft() - self._known] = olds.popleft()
        return matches

    def by_id(self, column: str) -> Ints:
        """Match rows by a column whose known values are distinct. Several new rows may have the same id."""
        ids = self._both[column]
        codes = _hashed(ids if ids.dtype.is_numeric() else _plain_text(ids)).tolist()
        places = {code: place for place, code in enumerate(codes[: self._known])}
        matches = np.array([places.get(code, NO_MATCH) for code in codes[self._known :]], dtype=np.int64)
        return np.where(ids[self._known :].is_null().to_numpy(), NO_MATCH, matches)

    def agreement(self, columns: Sequence[str], matches: Ints) -> Bools:
        """Whether each new row agrees with its match: a column for each value, such as a vector's entry."""
        new_rows = self._known + np.arange(self._new)
        cells = np.column_stack([each.agree(matches, new_rows) for each in self._cells_in(columns)])
        return cells & (matches >= 0)[:, None]

    def value_ids(self, columns: Sequence[str], matches: Ints | None = None) -> tuple[Ints, Ints]:
        """A number for each known and each new row. Rows share it if they round alike, or are matched."""
        codes = _combined([each.rounded_codes() for each in self._cells_in(columns)])
        old, new = np.split(np.unique(codes, return_inverse=True)[1], [self._known])
        return old, new if matches is None else np.where(matches >= 0, old[matches], new)

    def known_repeats(self, columns: Sequence[str]) -> Ints:
        """For each value that is compared, how many pairs of known rows share it."""
        counts = (
            np.unique(each.rounded_codes()[: self._known], return_counts=True)[1]
            for each in self._cells_in(columns)
        )
        return np.array([np.sum(each * (each - 1)) // 2 for each in counts])

    def _cells_in(self, columns: Sequence[str]) -> list[_Cells]:
        return [each for name in columns for each in self._cells[name]]


def _close_pairs(cells: list[_Cells], codes: NDArray[np.uint64], old: Ints, new: Ints) -> tuple[Ints, Ints]:
    """Every pair of an old and a new row that agree, the closest first."""
    scaled = [each.precision.scaled(each.numbers) for each in cells if each.numbers is not None]
    scaled.sort(key=lambda values: -np.unique(values[:: len(values) // 1000 + 1].round()).size)
    # Rows whose exact cells differ lie too far apart on the first axis.
    points = np.column_stack([2.0 * np.unique(codes, return_inverse=True)[1], *scaled[:_SEARCH_COLUMNS]])
    trees = KDTree(points[old]), KDTree(points[new])
    found = np.sort(trees[0].sparse_distance_matrix(trees[1], 1, p=np.inf, output_type="ndarray"), order="v")
    old, new = old[found["i"]], new[found["j"]]
    for each in cells:
        agree = each.agree(old, new)
        old, new = old[agree], new[agree]
    return old, new


def _cells_of(column: pl.Series, known: int) -> Iterator[_Cells]:
    kind = column.dtype
    if isinstance(kind, pl.Array | pl.List) and kind.inner.is_float():
        yield from _vector_cells(column.cast(pl.List(pl.Float64)), known)
    elif isinstance(kind, pl.Datetime):
        yield _number_cells(column.dt.epoch("us"), known, is_time=True)
    elif kind.is_float() or kind.is_decimal():
        yield _number_cells(column.cast(pl.Float64), known)
    elif kind in (pl.String, pl.Categorical):
        yield _Cells(_hashed(_plain_text(column)))
    else:
        yield _Cells(_hashed(column))


def _vector_cells(vectors: pl.Series, known: int) -> Iterator[_Cells]:
    lengths = vectors.list.len().fill_null(0).to_numpy()
    yield _Cells(_hashed(pl.Series(lengths)))
    measurements, longest = 0, int(lengths.max())
    for place in range(longest if lengths.min() == longest else min(longest, _MOST_LIST_ENTRIES)):
        entries = vectors.list.get(place, null_on_oob=True)
        yield _number_cells(entries, known)
        measurements += entries.n_unique() > max(known / 2, _MOST_MEASUREMENTS)
        if measurements == _MOST_MEASUREMENTS:
            return


def _number_cells(column: pl.Series, known: int, *, is_time: bool = False) -> _Cells:
    values = column.to_numpy().astype(np.float64)
    is_finite = np.isfinite(values)
    numbers = np.where(is_finite, values, 0.0) + 0.0
    find = time_precision_of if is_time else precision_of
    sides = [find(side) for side in np.split(numbers, [known])]
    precision, levels = sides[0].coarser(sides[1]), np.unique(numbers)
    # If no two values are within the tolerance, an exact comparison gives the same result much faster.
    are_apart = (np.diff(levels) > precision.tolerance(np.maximum(-levels[:-1], levels[1:]))).all()
    if are_apart or (is_time and sides[0] == sides[1]):
        return _Cells(_hashed(pl.Series(values + 0.0)))
    return _Cells(_hashed(pl.Series(np.where(is_finite, 0.0, values))), numbers, precision)


def _plain_text(column: pl.Series) -> pl.Series:
    spaced = column.cast(pl.String).fill_null("").str.replace_all(r"\s+", " ").str.strip_chars()
    return spaced.str.replace(r"^0+(\d+)$", "$1")


def _hashed(column: pl.Series) -> NDArray[np.uint64]:
    return column.to_frame().hash_rows().to_numpy()


def _combined(codes: Sequence[NDArray[np.uint64]]) -> NDArray[np.uint64]:
    return pl.DataFrame({str(place): each for place, each in enumerate(codes)}).hash_rows().to_numpy()
