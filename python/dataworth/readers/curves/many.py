"""Reads a table of many curves, which are identified by key columns."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dataworth.model.checks import Bools, Ints
from dataworth.model.curve import PER_FIT, Curve
from dataworth.model.curves import Curves
from dataworth.model.errors import Argument, InputError
from dataworth.model.notice import Notice
from dataworth.readers.curves.bulk import BulkReader, FlatCurves
from dataworth.readers.curves.groups import Groups
from dataworth.readers.curves.keys import normalised_keys, typed_keys
from dataworth.readers.curves.parquet_blocks import parquet_blocks
from dataworth.readers.curves.read import Reading, curve_of, run_table
from dataworth.readers.curves.runs import finished_runs
from dataworth.readers.frames import Source, cells_of, name_of
from dataworth.readers.grid import Cells
from dataworth.readers.log import ReadLog, quoted
from dataworth.readers.options import CurveOptions, checked, option
from dataworth.readers.table import find_column

# If this many curves from all over the table fail before any is read, the whole table is rejected.
_CURVES_TRIED = 100
_NUMBERS = ("owned", "baseline_error")
_OTHERS = {"metric": "error", "unit": "rows"} | dict.fromkeys(["learner", "reason", "original", "style"])
_MORE = " There are more cases like this in other curves."


@dataclass(frozen=True)
class _Block:
    """Some complete curves. `fits` is sorted by curve, and `lengths` has the number of fits of each."""

    keys: pl.DataFrame
    lengths: Ints
    fits: dict[str, NDArray[Any]]
    per_curve: dict[str, NDArray[Any]]


class CurveTable:
    """The curves of a file or a frame. `log` says how they were read, with one warning of each kind."""

    def __init__(self, source: Source, by: str | int | Iterable[str | int], options: CurveOptions) -> None:
        self._source, self._options = source, checked(options, CurveOptions)
        self._by = list(by) if isinstance(by, Iterable) and not isinstance(by, str) else [by]
        if not self._by or not all(isinstance(each, str | int) for each in self._by):
            raise InputError(
                Argument("by"),
                f" is {by!r:.60}. Name the column, or the columns, that identify each curve.",
            )
        self.log = ReadLog(name_of(source), self._options)
        self._any_read = False
        self._styles: Counter[tuple[str, str | None]] = Counter()

    def whole(self) -> Curves:
        return _as_curves(list(self._blocks()))

    def blocks(self) -> Iterator[Curves]:
        """The same curves in parts. Of a long Parquet file, only one part is in memory at a time."""
        return (_as_curves([block]) for block in self._blocks())

    def _blocks(self) -> Iterator[_Block]:
        parts = parquet_blocks(self._source, self._by, self.log)
        for cells in parts or [cells_of(self._source, self.log)]:
            has_types = parts is not None or any(kind != pl.String for kind in cells.frame.dtypes)
            block = self._block(run_table(cells, self.log), has_types)
            self.log.remarks[:] = dict.fromkeys(self.log.remarks)
            self.log.warnings[:] = _one_of_each_kind(self.log.warnings)
            yield block

    def _block(self, cells: Cells, has_types: bool) -> _Block:
        names = list(dict.fromkeys(find_column(cells.frame.columns, each) for each in self._by))
        curves, first_rows = _grouped(cells.frame[names], self.log)
        keys = cells.frame[names][first_rows]
        # Each curve is read as if `where` had chosen it.
        where = dict(self._options.get("where") or {}) | dict.fromkeys(names)
        parts = list(self._parts(cells, curves, keys, self._options | {"where": where}))

        per_curve = {name: np.full(curves.count, np.nan) for name in _NUMBERS}
        per_curve |= {name: np.full(curves.count, each, object) for name, each in _OTHERS.items()}
        for part in parts:
            for name, values in part.per_curve.items():
                per_curve[name][part.curves] = values
        self._reject_inconsistent_styles(per_curve)
        curve_of_fit = np.concatenate([part.curve_of_fit for part in parts])
        order = np.argsort(curve_of_fit, kind="stable")
        fits = _joined([part.fits for part in parts], [part.curve_of_fit.size for part in parts])
        return _Block(
            keys if has_types else typed_keys(keys),
            np.bincount(curve_of_fit, minlength=curves.count),
            {name: values[order] for name, values in fits.items()},
            per_curve,
        )

    def _parts(
        self, cells: Cells, curves: Groups, keys: pl.DataFrame, options: CurveOptions
    ) -> Iterator[FlatCurves]:
        """Reads one curve alone, then all those with the same features in bulk, until none is left."""
        if curves.count > 1:
            finished = finished_runs(cells, curves.of_row, replace(self.log, options=options))
        rows, ends = np.argsort(curves.of_row, kind="stable"), np.cumsum(curves.lengths)
        unread, refusals, readers = np.ones(curves.count, bool), [], {}
        for place in _reading_order(unread):
            own = rows[ends[place] - curves.lengths[place] : ends[place]]
            runs = Cells(cells.frame[own], cells.lines[own], cells.plain_numbers)
            try:
                curve, reading = curve_of(runs, options, log := ReadLog(self.log.source, options))
            except InputError as refusal:
                refusals.append(refusal)
                if not self._any_read and len(refusals) == min(curves.count, _CURVES_TRIED):
                    raise refusals[0] from None
                yield FlatCurves(np.array([place]), {"reason": str(refusal)}, own[:0], {})
                continue
            self.log.remarks += [] if self._any_read else log.remarks
            self._any_read, similar = True, None
            if curves.count > 1:
                if (layout := (reading.size, *reading.result.columns)) not in readers:
                    readers[layout] = BulkReader(
                        cells.only(finished), curves.only(finished), reading, options, self.log
                    )
                similar = readers[layout].similar_to(place, curve, reading, unread)
            if similar is not None:
                unread[similar.curves] = False
            # The table's own warnings have counted these rows already.
            notices = (each for each in log.warnings if each.code != "unfinished-runs" or curves.count == 1)
            self.log.warnings += [
                each if similar and similar.curves.size > 1 else _of_curve(each, keys.row(place))
                for each in notices
                if not (similar and each.code == "skipped-rows")
            ]
            yield similar or _flattened(place, curve, reading)

    def _reject_inconsistent_styles(self, per_curve: dict[str, NDArray[Any]]) -> None:
        """Rejects a curve that looks like fractions among percentages, or the reverse."""
        pairs = list(zip(per_curve["metric"], per_curve.pop("style"), strict=True))
        self._styles.update(pairs)
        usual = {metric: style for (metric, style), _ in reversed(self._styles.most_common()) if style}
        for place, (metric, style) in enumerate(pairs):
            if style and style != usual[metric]:
                per_curve["original"][place] = None
                per_curve["reason"][place] = (
                    f"Its results look like {style}, but those of other curves look like {usual[metric]}. "
                    f"Correct them, or say how to read all curves with {option('percent')}, --no-percent, "
                    "--error-column or --score-column."
                )


def _one_of_each_kind(notices: Iterable[Notice]) -> list[Notice]:
    firsts: dict[str, Notice] = {}
    for each in notices:
        first = firsts.setdefault(each.code, each)
        if each is not first and first.message.removesuffix(_MORE) != each.message:
            firsts[each.code] = replace(first, message=first.message.removesuffix(_MORE) + _MORE)
    return list(firsts.values())


def _reading_order(unread: Bools) -> Iterator[int]:
    """Each curve that is still unread when its turn comes, starting with some from all over the table."""
    spread = np.linspace(0, unread.size - 1, _CURVES_TRIED).round().astype(int)
    for places in (lambda: spread, lambda: np.flatnonzero(unread)):
        for place in places().tolist():
            if unread[place]:
                unread[place] = False
                yield place


def _grouped(keys: pl.DataFrame, log: ReadLog) -> tuple[Groups, Ints]:
    """The curves in the order of their first rows, and those rows."""
    as_written = _first_equal_row(keys)
    spellings = np.flatnonzero(as_written == np.arange(keys.height))
    merged = _first_equal_row(normalised_keys(keys[spellings]))
    if (respelt := np.flatnonzero(merged != np.arange(merged.size))).size:
        one, other = (
            ", ".join(map(quoted, keys.row(spellings[at]))) for at in (merged[respelt[0]], respelt[0])
        )
        log.warn("lookalike-keys", f"took {one} and {other} to be one curve. If they are two, rename one.")
    firsts, numbers = np.unique(merged, return_inverse=True)
    return Groups(numbers[np.searchsorted(spellings, as_written)], firsts.size), spellings[firsts]


def _first_equal_row(keys: pl.DataFrame) -> Ints:
    rows = keys.to_struct("key").to_frame().with_row_index()
    return rows.select(pl.col("index").min().over("key")).to_series().to_numpy().astype(np.int64)


def _of_curve(notice: Notice, key: Sequence[Any]) -> Notice:
    return replace(notice, message=f"Curve {', '.join(map(quoted, key))}: {notice.message}")


def _flattened(place: int, curve: Curve, reading: Reading) -> FlatCurves:
    known = {name: each for name in (*_NUMBERS, *_OTHERS) if (each := getattr(curve, name, None)) is not None}
    per_curve = known | {"original": np.fromiter([curve], object), "style": reading.style}
    fits = {name: values for name in PER_FIT if (values := getattr(curve, name)) is not None}
    return FlatCurves(np.array([place]), per_curve, np.full(len(curve), place), fits)


def _joined(parts: Sequence[dict[str, NDArray[Any]]], lengths: Sequence[int]) -> dict[str, NDArray[Any]]:
    """A part that lacks a column gets NaN there."""
    return {
        name: np.concatenate(
            [
                part[name] if name in part else np.full(size, np.nan)
                for part, size in zip(parts, lengths, strict=True)
            ]
        )
        for name in {"n", "error"}.union(*parts)
    }


def _as_curves(blocks: Sequence[_Block]) -> Curves:
    fits: dict[str, Any] = _joined(
        [block.fits for block in blocks], [block.lengths.sum() for block in blocks]
    )
    per_curve: dict[str, Any] = {
        name: np.concatenate([each.per_curve[name] for each in blocks]) for name in blocks[0].per_curve
    }
    reasons, originals = per_curve.pop("reason"), per_curve.pop("original")
    curves = Curves.from_columns(
        np.cumsum(np.concatenate([[0], *(block.lengths for block in blocks)])),
        keys={each.name: _key_values(each) for each in pl.concat(block.keys for block in blocks)},
        problems={place: reasons[place] for place in np.flatnonzero(reasons).tolist()},
        **per_curve | fits,
    )
    # A curve that was read alone keeps what the flat arrays leave out, such as its warnings.
    curves._wholes = replace(curves._wholes, original=originals)
    return curves


def _key_values(column: pl.Series) -> Any:
    return column.to_numpy() if column.dtype.is_numeric() and not column.has_nulls() else column.to_list()
