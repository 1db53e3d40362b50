"""Reading a curve file: one that dataworth saved, or any trainer's."""

from dataclasses import replace
from functools import cached_property
from os import PathLike
from typing import Any, Unpack

import numpy as np
import polars as pl

from dataworth.model.checks import Floats
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError
from dataworth.model.wording import counted, listed
from dataworth.readers.cells import read_cells
from dataworth.readers.curves import column_names
from dataworth.readers.curves.columns import (
    Measure,
    check_one_curve,
    only_column,
    picked_rows,
    result_column,
    size_column,
)
from dataworth.readers.curves.losses import Mask, Results, complement, hundredths
from dataworth.readers.curves.saved import check_version, read_details
from dataworth.readers.grid import MISSING_AMONG_VALUES, Cells
from dataworth.readers.log import ReadLog, quoted
from dataworth.readers.numbers import Numbers, decimal_mark, inferred_mark
from dataworth.readers.options import CurveOptions, Decimal, checked, option
from dataworth.readers.source import source_name


def load_curve(path: str | PathLike[str], **options: Unpack[CurveOptions]) -> tuple[Curve, ReadLog]:
    """Read a curve, and return it with its log. `dataworth.read_curve` emits the log's warnings."""
    given: CurveOptions = checked(options, CurveOptions)
    log = ReadLog(source_name(path), given)
    cells = read_cells(path, log)
    cells = replace(cells, frame=cells.frame.cast(pl.String))
    is_saved = check_version(cells.frame, log)
    cells = picked_rows(cells, given.get("where") or {}, log)
    file = _CurveFile(cells, given, log)
    details = read_details(cells.frame, file.numbers, is_saved, log)
    arguments = details | file.fits(_metric(given, details.get("metric"), log), is_saved)
    if is_saved:
        # Rows may have been added by hand.
        arguments["owned"] = max(details.get("owned", 0), arguments["n"].max())
        arguments["metric"] = details.get("metric", arguments["metric"])
    arguments["owned"] = given.get("owned", arguments.get("owned"))
    try:
        return Curve(**arguments), log
    except InputError as refusal:
        raise log.refusal(str(refusal)) from None


def _metric(options: CurveOptions, of_file: str | None, log: ReadLog) -> str | None:
    asked = options.get("metric")
    if asked is None or of_file is None:
        return of_file if asked is None else asked
    if column_names.named_metric(asked).metric != column_names.named_metric(of_file).metric:
        raise log.refusal(
            f"it was measured in {of_file!r}, and not {asked!r}. "
            f"Leave out {option('metric')}, or measure again."
        )
    return of_file


class _CurveFile:
    def __init__(self, cells: Cells, options: CurveOptions, log: ReadLog) -> None:
        self.cells, self.options, self.log = cells, options, log
        self.marks = list(map(str.lower, options.get("missing") or MISSING_AMONG_VALUES))

    @cached_property
    def file_mark(self) -> Decimal | None:
        return inferred_mark([Numbers(pl.concat(self.cells.frame[:1000, :100].get_columns()))])

    def fits(self, metric: str | None, is_saved: bool) -> dict[str, Any]:
        """The arguments of Curve that have an entry for each fit, and the metric."""
        names = self.cells.frame.columns
        size = size_column(names, self.options, self.log)
        check_one_curve(self.cells.frame, size, self.log)
        measure = result_column(names, size, self.options, metric, self.log)
        folds = len(measure.columns)
        n = np.tile(self.numbers(size, counts=True), folds)
        values = np.concatenate([self.numbers(name) for name in measure.columns])
        kept = self._finished_fits(size, n, values)
        self.log.remarks.append(f"sizes from {quoted(size)}")
        fits = {"n": n[kept]} | self._losses(measure, n[kept], values[kept], kept, is_saved)
        for field, fits_name in (
            ("eval_rows", column_names.is_eval_rows),
            ("fit_seconds", column_names.is_fit_seconds),
        ):
            if name := only_column(names, field, fits_name):
                fits[field] = self._if_complete(
                    name, np.tile(self.numbers(name, counts=field == "eval_rows"), folds)[kept]
                )
        if folds > 1:
            fits["split"] = np.repeat(np.arange(folds), self.cells.frame.height)[kept]
        elif name := only_column(names, "split", column_names.is_split):
            labels = self.cells.frame[name].filter(kept)
            numbered = labels.cast(pl.Int64, strict=False)
            fits["split"] = (labels.fill_null("") if numbered.has_nulls() else numbered).to_numpy()
        return fits

    def numbers(self, name: str, *, counts: bool = False) -> Floats:
        """A column's values, with NaN where one is missing."""
        texts = self.cells.frame[name]
        texts = texts.set(texts.str.to_lowercase().is_in(self.marks).fill_null(False), None)
        column = Numbers(texts, counts=counts)
        if (stray := texts.is_not_null() & ~column.readable).any():
            at = stray.arg_true()[0]
            raise self.log.refusal(
                f"line {self.cells.lines[at]:,} has {quoted(texts[at])} in column {quoted(name)}, "
                "which is no number. Correct it, or remove the line."
            )
        ambiguous = column.ambiguous
        of_file = self.file_mark if ambiguous.len() else None
        if counts and ambiguous.len() and "decimal" not in self.options and inferred_mark([column]) is None:
            # A count has no decimals, unless all have .000 for decimals.
            padded = ambiguous.len() == texts.count() and ambiguous.str.ends_with(f"{of_file}000").all()
            if not padded:
                return np.asarray(np.fmax(column.under["."].to_numpy(), column.under[","].to_numpy()))
        return column.values(decimal_mark(column, of_file, self.cells.plain_numbers, self.log)).to_numpy()

    def _finished_fits(self, size: str, n: Floats, values: Floats) -> Mask:
        """Which entries have a result. Each of those must have a size."""
        lines = np.resize(self.cells.lines, n.size)
        if not (kept := np.isfinite(values)).any():
            raise self.log.refusal("no row has a result. Give the error at each size.")
        if not kept.all():
            self.log.warn(
                "skipped-rows",
                f"left out {counted(int((~kept).sum()), 'fits')} with no finite result "
                f"(line {listed(lines[~kept])}).",
            )
        is_share = self.cells.frame[size].str.ends_with("%").any() or column_names.is_in_percent(size)
        if (bad := np.flatnonzero(kept & (~(n >= 1) | (n != np.floor(n)) | is_share))).size:
            cell = self.cells.frame[size][int(bad[0] % self.cells.frame.height)]
            raise self.log.refusal(
                f"line {lines[bad[0]]:,} has {quoted(cell) if cell else 'nothing'} in column {quoted(size)}. "
                "Give the count of training examples there: a whole number from 1, and not a share."
            )
        return kept

    def _losses(
        self, measure: Measure, n: Floats, values: Floats, kept: Mask, is_saved: bool
    ) -> dict[str, Any]:
        quantity, name = measure.quantity, measure.columns[0]
        results = Results(name, n, values, self._has_percent_sign(measure.columns)[kept], self.log)
        if quantity.is_score and quantity.is_vague and not measure.direction_given:
            results.check_rises()
        # scikit-learn turns a loss into a score by negating it.
        negated = values.max() <= 0 > values.min() and quantity.metric != "1-r2"
        negated = negated and (quantity.is_score or "neg" in column_names.words(name))
        percent = self.options.get("percent")
        if percent is None:
            percent = not (is_saved or negated) and results.in_percent(
                quantity, named_so=column_names.is_in_percent(name)
            )

        def losses(column: Floats, signed: Mask) -> Floats:
            column = np.where(signed, column, hundredths(column)) if percent else column
            return 0.0 - column if negated else complement(column) if quantity.is_score else column

        metric = "loss" if negated and quantity.is_vague and quantity.is_score else quantity.metric
        how = "minus " if negated else "1 - " if quantity.is_score else ""
        self.log.remarks.append(
            f"{metric} from {how}{listed(map(quoted, measure.columns), 2)}{', in percent' if percent else ''}"
        )
        fields: dict[str, Any] = {"error": losses(values, results.signed), "metric": metric}
        if (train := measure.train_column) and (
            on_train := self._if_complete(train, self.numbers(train)[kept])
        ) is not None:
            fields["train_error"] = losses(on_train, self._has_percent_sign([train])[kept])
        return fields

    def _has_percent_sign(self, names: list[str]) -> Mask:
        return np.concatenate([self.cells.frame[name].str.ends_with("%").fill_null(False) for name in names])

    def _if_complete(self, name: str, values: Floats) -> Floats | None:
        if np.isfinite(values).all():
            return values
        self.log.warn("skipped-column", f"left out column {quoted(name)}, since not every row has a value.")
        return None
