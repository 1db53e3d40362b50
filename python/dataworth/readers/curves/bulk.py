"""Reads many curves at once, by reusing the decisions that were made for one of them.

`read.py` decides how to read a curve from features of its rows, such as whether any result is above 1. This
module computes the same features for all curves with whole-column operations. Curves with equal features are
read in the same way. An unusual curve, such as one with a word among its numbers, is left to `read.py`.
A new rule in `read.py` or `runs.py` therefore needs a feature or an exclusion here.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dataworth.model.checks import LARGEST_SIZE, Bools, Floats, Ints
from dataworth.model.curve import Curve
from dataworth.readers.curves import column_names, saved
from dataworth.readers.curves.columns import only_column
from dataworth.readers.curves.groups import Groups
from dataworth.readers.curves.losses import HIGHEST_EDIT_RATE, trends
from dataworth.readers.curves.read import Reading
from dataworth.readers.curves.runs import (
    MIN_SIZES_OF_A_LEVEL,
    are_words,
    columns_differ,
    levels_differ,
    may_be_chosen,
    may_name_a_problem,
)
from dataworth.readers.curves.values import Values, finite_results, time_column
from dataworth.readers.grid import Cells, folded
from dataworth.readers.log import ReadLog
from dataworth.readers.options import CurveOptions
from dataworth.readers.values.numbers import Numbers

_MAX_LEVELS_CHECKED = 1_000


class FlatCurves(NamedTuple):
    """Some curves as flat arrays. `per_curve` has a value per curve, and `fits` has a value per fit."""

    curves: Ints
    per_curve: dict[str, Any]
    curve_of_fit: Ints
    fits: dict[str, Floats]


class _Parsed(NamedTuple):
    values: Floats
    has_percent: Bools


class BulkReader:
    """The finished runs of many curves, parsed from the columns that `reading` names."""

    def __init__(
        self, cells: Cells, curves: Groups, reading: Reading, options: CurveOptions, log: ReadLog
    ) -> None:
        self._cells, self._curves, self._options = cells, curves, options
        self._quiet_log = ReadLog(log.source, options)
        self._regular = np.ones(curves.count, bool)
        self._features: list[NDArray[Any]] = []

        results = [self._numbers(name) for name in reading.result.columns]
        table = np.array([each.values for each in results])
        finite = finite_results(table, cells, log)
        self._kept: Bools = np.asarray(finite.any(axis=0))
        self._regular &= curves.any(self._kept)
        self._folds, self._rows = np.nonzero(finite)
        self._fits = curves.only(self._rows)
        self._results = _Parsed(table[finite], np.array([each.has_percent for each in results])[finite])
        self._n = self._sizes(reading.size)
        means = np.mean(table[:, self._kept], axis=0, where=finite[:, self._kept])
        self._add_result_features(reading, means)
        self._add_column_features(reading, means)
        self._optional = self._optional_columns(reading)
        self._per_curve = self._per_curve_values()
        self._signatures = pl.DataFrame(self._features).to_struct().rank("dense").to_numpy()

    def similar_to(self, example: int, curve: Curve, reading: Reading, unread: Bools) -> FlatCurves | None:
        """The unread curves with the same features as `example`, read as `curve`. None if it is unusual."""
        if not self._regular[example] or curve.warnings:
            return None
        members = unread & self._regular & (self._signatures == self._signatures[example])
        members[example] = True
        picked = np.flatnonzero(members[self._fits.of_row])
        fits = {"n": self._n[self._rows[picked]]}
        for name, (values, has_percent) in {"error": self._results, **self._optional}.items():
            if getattr(curve, name) is not None:
                fits[name] = values[picked]
                if name in ("error", "train_error"):
                    fits[name] = reading.losses(fits[name], has_percent[picked], of_training=name != "error")
        per_curve = {name: values[members] for name, values in self._per_curve.items()}
        per_curve |= {"metric": curve.metric, "unit": curve.unit, "style": reading.style}
        return FlatCurves(np.flatnonzero(members), per_curve, self._fits.of_row[picked], fits)

    def _exclude(self, rows: Bools) -> None:
        """Leaves the curves of these rows to `read.py`."""
        self._regular &= ~self._curves.any(rows)

    def _values(self, name: str) -> Values:
        cells = replace(self._cells, frame=self._cells.frame.select(name))
        return Values(cells.as_text(), self._options, self._quiet_log)

    def _is_typed(self, name: str) -> bool:
        """Whether the column is numeric, with exactly the values that parsing its text would give."""
        kind = self._cells.frame[name].dtype
        is_exact = kind.is_integer() or kind == pl.Float64
        return is_exact and not self._options.get("missing") and self._options.get("decimal") != ","

    def _numbers(self, name: str, *, counts: bool = False) -> _Parsed:
        if self._is_typed(name):
            values = self._cells.frame[name].cast(pl.Float64).to_numpy()
            return _Parsed(values, np.zeros(values.size, bool))
        texts = self._values(name).texts(name)
        column, mark = Numbers(texts, counts=counts), self._options.get("decimal")
        self._exclude((texts.is_not_null() & ~column.readable).to_numpy())
        if mark is None and column.ambiguous.len() and (counts or not self._points_are_decimal(texts)):
            self._exclude((column.parsed_as["."] != column.parsed_as[","]).fill_null(False).to_numpy())
        has_percent = texts.str.ends_with("%").fill_null(False).to_numpy()
        return _Parsed(column.values(mark or ".").to_numpy(), has_percent)

    def _points_are_decimal(self, texts: pl.Series) -> bool:
        """Whether nothing suggests that the point in 1.234 is a thousands separator."""
        head = replace(self._cells, frame=self._cells.frame.head(1000)).as_text()
        is_plain = self._cells.plain_numbers and not texts.str.contains(",").any()
        return is_plain and Values(head, self._options, self._quiet_log).file_mark != ","

    def _sizes(self, name: str) -> Floats:
        n, has_percent = self._numbers(name, counts=True)
        is_scaled = column_names.is_relative_size(name) or column_names.size_multiple(name) > 1
        if "classes" in self._options or is_scaled:
            self._regular[:] = False
        self._exclude(has_percent | (n % 1 > 0) | (self._kept & ~((n >= 1) & (n <= LARGEST_SIZE))))
        return n

    def _add_result_features(self, reading: Reading, means: Floats) -> None:
        """Records the features that decide whether results are percentages, negated losses or scores."""
        fits, (values, has_percent), result = self._fits, self._results, reading.result
        self._regular &= ~(fits.any(has_percent) & fits.any(~has_percent))
        above = {level: fits.any(values > level) for level in (0, 1, HIGHEST_EDIT_RATE, 100)}
        self._features += [
            *above.values(),
            fits.any(has_percent),
            fits.any(values < 0),
            fits.any(values <= 1),
        ]
        if "percent" not in self._options and (result.quantity.is_fraction or result.is_unnamed):
            self._regular &= ~(above[1] & fits.any((values > 0) & (values <= 1)))
        if result.may_differ:
            self._regular &= ~columns_differ(fits, self._n[self._rows], self._folds, values)
        if result.is_unnamed:
            self._features.append(trends(self._curves.only(self._kept), self._n[self._kept], means))
        elif result.quantity.is_score and result.quantity.is_generic and not result.direction_given:
            self._features.append(trends(fits, self._n[self._rows], values) < 0)

    def _add_column_features(self, reading: Reading, means: Floats) -> None:
        """Records the features that decide the result column and the metric, or reveal several models."""
        curves, frame = self._curves, self._cells.frame
        if saved.own_column(frame, saved.VERSION_COLUMN) is not None:
            self._regular[:] = False
        if self._options.get("best_per_size"):
            self._regular &= curves.count_parts(curves.split(self._n)) == curves.lengths
        first_rows = curves.first(np.arange(frame.height))[curves.of_row]
        for column in frame.drop(reading.size, *saved.NUMBERS, *saved.LISTS, strict=False):
            if column_names.quantity(column.name):
                self._features.append(curves.any(self._holds_number(column)))
            if column_names.may_name_the_metric(column.name):
                names = column.cast(pl.String).set(pl.Series(self._holds_number(column)), None)
                self._features.append(curves.first(_codes(names)))
            if column.name not in reading.result.columns:
                varies = curves.any(column.ne_missing(column[first_rows]).to_numpy())
                if varies.any():
                    self._regular &= ~(varies & self._may_be_a_setting(column, means))

    def _holds_number(self, column: pl.Series) -> Bools:
        if self._is_typed(column.name):
            return column.is_finite().fill_null(False).to_numpy()
        return self._values(column.name).is_number(column.name)

    def _may_be_a_setting(self, column: pl.Series, means: Floats) -> Bools | bool:
        """False only for the curves in which `Runs` would surely not take this column for a setting."""
        role, curves = column_names.role(column.name), self._curves
        if role in ("problem", "model"):
            return True
        texts = None if column.dtype.is_numeric() else column.cast(pl.String)
        if texts is not None:
            worded = texts.filter(texts.str.contains("^[A-Za-z]")).unique(maintain_order=True)
            if may_name_a_problem(worded.head(_MAX_LEVELS_CHECKED)):
                return True
            if role in ("repeat", "outcome") and are_words(worded).any():
                return True
        if role == "repeat" or (role == "outcome" and not may_be_chosen(column if texts is None else texts)):
            return False
        levels, by_size = _codes(column), curves.split(self._n)
        within_a_size = curves.any(levels != by_size.first(levels)[by_size.of_row])
        may_alternate = np.zeros(curves.count, bool)
        if role in (None, "setting") and not within_a_size.all():
            sizes_needed = MIN_SIZES_OF_A_LEVEL * curves.count_parts(curves.split(levels))
            may_alternate = ~within_a_size & (sizes_needed <= curves.count_parts(by_size))
        if role in ("setting", "progress") or not within_a_size.any():
            return within_a_size | may_alternate
        numbers = (column if texts is None else texts).cast(pl.Float64, strict=False).to_numpy()
        # Run names may be equal apart from the size or the seed in them.
        names = levels if texts is None else _codes(folded(texts).str.replace_all(r"\d+", ""))
        distinct = curves.split(np.where(np.isnan(numbers), -1 - names, levels))
        recurs = curves.count_parts(distinct) < curves.lengths
        differ = levels_differ(curves.only(self._kept), self._n[self._kept], levels[self._kept], means, role)
        self._features.append(within_a_size & recurs)
        return may_alternate | (within_a_size & recurs & (differ | curves.any(numbers % 1 != 0)))

    def _optional_columns(self, reading: Reading) -> dict[str, _Parsed]:
        """The optional values of each fit. A curve's features decide which of them it keeps."""
        names, found = self._cells.frame.columns, {}
        if name := only_column(names, "eval_rows", column_names.is_eval_rows):
            counts = (parsed := self._numbers(name, counts=True)).values
            self._features.append(self._curves.any((counts > 0) & (counts < 1)))
            self._exclude((counts > 1) & (counts % 1 > 0))
            found["eval_rows"] = parsed
        if name := time_column(names, reading.size):
            times = self._numbers(name)
            found["fit_seconds"] = times._replace(
                values=times.values * (column_names.seconds_in_unit(name) or 1)
            )
        if name := reading.result.train_column:
            found["train_error"] = self._numbers(name)
        found = {
            name: _Parsed(values[self._rows], has_percent[self._rows])
            for name, (values, has_percent) in found.items()
        }
        self._features += [self._fits.any(~np.isfinite(each.values)) for each in found.values()]
        if "train_error" in found:
            values, has_percent = found["train_error"]
            bands = (values < 0, (values > 0) & (values <= 1), values > 1, values > 100)
            self._features += [
                self._fits.any(band & sign) for band in bands for sign in (has_percent, ~has_percent)
            ]
        if len(reading.result.columns) > 1:
            found["split"] = self._results._replace(values=self._folds.astype(np.float64))
        elif name := only_column(names, "split", column_names.is_split):
            found["split"] = self._results._replace(values=self._splits(self._cells.frame[name][self._rows]))
        return found

    def _splits(self, labels: pl.Series) -> Floats:
        """Whole numbers as they are, and other labels numbered in sorted order within their curve."""
        labels, fits = labels if labels.dtype.is_integer() else labels.cast(pl.String), self._fits
        numbers = labels.cast(pl.Int64, strict=False).cast(pl.Float64).to_numpy()
        self._regular &= ~fits.any(np.abs(numbers) >= LARGEST_SIZE)
        if not (labelled := fits.any(np.isnan(numbers))).any():
            return numbers
        parts = fits.split(_codes(labels.cast(pl.String).fill_null(""))).of_row.astype(np.float64)
        return np.where(labelled[fits.of_row], parts + fits.max(-parts)[fits.of_row], numbers)

    def _per_curve_values(self) -> dict[str, NDArray[Any]]:
        curves, frame, per_curve = self._curves, self._cells.frame, {}
        if (column := saved.own_column(frame, "owned")) is not None:
            counts = self._numbers(column.name, counts=True).values
            self._exclude((counts % 1 > 0) | (np.isnan(counts) & column.is_not_null().to_numpy()))
            per_curve["owned"] = np.where(
                curves.any(self._kept & ~np.isnan(counts)), curves.max(counts), np.nan
            )
        if "owned" in self._options:
            per_curve["owned"] = np.full(curves.count, self._options["owned"], np.float64)
        if (column := saved.own_column(frame, "learner")) is not None:
            per_curve["learner"] = column[curves.first(np.arange(frame.height))].cast(pl.String).to_numpy()
        return per_curve


def _codes(column: pl.Series) -> Ints:
    """A number for each distinct value, rising with it, and 0 for a missing one."""
    values = column if column.dtype.is_numeric() else column.cast(pl.String)
    return values.rank("dense").fill_null(0).to_numpy().astype(np.int64)
