"""Reads one curve, from a file that dataworth saved or from a results file of another tool."""

from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np
import polars as pl

from dataworth.model.checks import Bools, Floats, Ints
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError
from dataworth.model.losses import loss_name
from dataworth.model.wording import listed
from dataworth.readers.curves import column_names, saved
from dataworth.readers.curves.columns import ResultColumns, only_column, result_column, size_column
from dataworth.readers.curves.groups import Groups
from dataworth.readers.curves.long_form import with_labels_repeated, with_size_column
from dataworth.readers.curves.losses import Results, complement, hundredths
from dataworth.readers.curves.runs import Runs, columns_differ, finished_runs
from dataworth.readers.curves.values import Values, finite_results
from dataworth.readers.frames import Source, cells_of, name_of
from dataworth.readers.grid import Cells
from dataworth.readers.log import ReadLog, quoted
from dataworth.readers.options import CurveOptions, checked, option
from dataworth.readers.rows import picked_rows


@dataclass(frozen=True)
class Reading:
    """How a curve's sizes and losses were found in its columns. `style` is what was guessed, in words."""

    size: str
    result: ResultColumns
    percent: bool
    negated: bool
    style: str | None
    train_percent: bool = False

    def losses(self, values: Floats, has_percent: Bools, *, of_training: bool = False) -> Floats:
        """`has_percent` marks the values that had a percent sign, which are already fractions."""
        if self.train_percent if of_training else self.percent:
            values = np.where(has_percent, values, hundredths(values))
        if self.negated:
            return 0.0 - values
        return complement(values) if self.result.quantity.is_score else values


def load_curve(source: Source, **options: Unpack[CurveOptions]) -> tuple[Curve, ReadLog]:
    """Read a curve, and return it with its log. The curve carries the log's serious warnings too."""
    given: CurveOptions = checked(options, CurveOptions)
    log = ReadLog(name_of(source), given)
    return curve_of(run_table(cells_of(source, log), log), given, log)[0], log


def run_table(cells: Cells, log: ReadLog) -> Cells:
    """The runs that `where` asks for, with the sizes in a column."""
    cells = with_labels_repeated(cells, log)
    return picked_rows(cells if "size_column" in log.options else with_size_column(cells, log), log)


def curve_of(cells: Cells, given: CurveOptions, log: ReadLog) -> tuple[Curve, Reading]:
    """The curve in a table of runs, or in any group of its rows."""
    cells = cells.as_text().only(finished_runs(cells, np.zeros(cells.frame.height, np.int64), log))
    file = _CurveFile(cells, given, saved.check_version(cells.frame, log), log)
    arguments = file.arguments()
    arguments["owned"] = given.get("owned", arguments.get("owned"))
    arguments["warnings"] = [*arguments.get("warnings", ()), *(each for each in log.warnings if each.serious)]
    try:
        return Curve(**arguments), file.reading
    except InputError as refusal:
        raise log.refusal(str(refusal)) from None


class _CurveFile:
    """A row may hold several fits, one in each column of its result. `rows` has the row of each fit."""

    reading: Reading

    def __init__(self, cells: Cells, options: CurveOptions, is_saved: bool, log: ReadLog) -> None:
        self.cells, self.options, self.is_saved, self.log = cells, options, is_saved, log
        self.values = Values(cells, options, log)
        self.rows = np.arange(0)

    def arguments(self) -> dict[str, Any]:
        """The arguments of Curve."""
        frame, log = self.cells.frame, self.log
        size = size_column(frame.columns, self.options, log)
        described = frame.drop(size, *saved.NUMBERS, *saved.LISTS, strict=False)
        Runs(described, frame[size], log).check_comparable()
        details = saved.read_details(frame, self.values.numbers, self.is_saved, log) if self.is_saved else {}
        # A column such as `loss` may hold a setting's name instead of a result.
        names = [
            name
            for name in frame.columns
            if not column_names.quantity(name) or self.values.is_number(name).any()
        ]
        names = names if any(map(column_names.quantity, names)) else frame.columns
        metric = self._metric(details.get("metric"))
        asked = None if metric is None else column_names.named_metric(metric)
        if "metric" in details:  # A saved curve holds losses, whatever their name.
            asked = column_names.Quantity(loss_name(details["metric"]))
        result = result_column(names, size, self.options, asked, log)

        results = np.array([self.values.numbers(name) for name in result.columns])
        n, finite = self.values.sizes(size), finite_results(results, self.cells, log)
        if not finite.any():
            raise log.refusal("no row has a result. Give the error at each size.")
        kept = self.values.usable_sizes(size, n, np.asarray(finite.any(axis=0)))
        means = np.mean(results[:, kept], axis=0, where=finite[:, kept])
        if result.is_unnamed:
            by_trend = Results(result.columns[0], n[kept], means, kept[kept], log).quantity_by_trend()
            result = replace(result, quantity=by_trend)
        scores = means if result.quantity.is_score or means.max() <= 0 else -means
        described = described.drop(result.columns, strict=False)[np.flatnonzero(kept)]
        runs = Runs(described, frame[size].filter(kept), log, n[kept], scores)
        kept[kept] = runs.of_one_curve(best_per_size=bool(self.options.get("best_per_size")))

        folds, self.rows = np.nonzero(finite & kept)
        one_curve = Groups.one(self.rows.size)
        if result.may_differ and columns_differ(one_curve, n[self.rows], folds, results[folds, self.rows])[0]:
            raise log.refusal(
                f"{listed(map(quoted, result.columns))} differ too much to be repeats of one result. Name "
                f"one with {option('score-column' if result.quantity.is_score else 'error-column')}. If "
                "they are repeats, repeat the flag for each (give a list in Python)."
            )
        log.remarks.append(f"sizes from {quoted(size)}")
        fits = {"n": n[self.rows]} | self._losses(size, result, n, results[folds, self.rows], folds)
        fits |= self._optional_columns(size) | {"unit": self._unit(details.get("unit"), size)}
        if len(result.columns) > 1:
            fits["split"] = folds
        if not self.is_saved:
            return saved.read_details(frame.filter(kept), self.values.numbers, False, log) | fits
        # Rows may have been added by hand.
        owned = max(details.get("owned", 0), fits["n"].max())
        return details | fits | {"owned": owned, "metric": details.get("metric", fits["metric"])}

    def _metric(self, of_file: str | None) -> str | None:
        """The option's metric, which must agree with the one that a column of the file names."""
        for column in () if self.is_saved else self.cells.frame:
            if column_names.may_name_the_metric(column.name) and column.count():
                name = column.drop_nulls()[0]
                known = column_names.quantity(name)
                if known and not known.is_generic:
                    of_file = name if known.is_score else known.metric
                elif column.name.lower() == "metric" and not self.values.is_number(column.name).any():
                    of_file = name
        asked = self.options.get("metric")
        if asked is None or of_file is None:
            return of_file if asked is None else asked
        if column_names.named_metric(asked).metric != column_names.named_metric(of_file).metric:
            raise self.log.refusal(
                f"its metric is {of_file!r}, not {asked!r}. Leave out {option('metric')}, or measure again."
            )
        return of_file

    def _unit(self, saved_unit: str | None, size: str) -> str:
        """The option's unit. A saved curve may be given one only in place of the default."""
        asked = self.options.get("unit")
        if asked is not None and saved_unit not in (None, "rows", asked):
            raise self.log.refusal(f"its sizes count {saved_unit}, not {asked}. Leave out {option('unit')}.")
        return asked if asked is not None else saved_unit or column_names.size_unit(size) or "rows"

    def _losses(
        self, size: str, result: ResultColumns, n: Floats, values: Floats, folds: Ints
    ) -> dict[str, Any]:
        quantity, name = result.quantity, result.columns[0]
        has_percent = np.array([self.values.has_percent_sign(each) for each in result.columns])[
            folds, self.rows
        ]
        results = Results(name, n[self.rows], values, has_percent, self.log)
        if quantity.is_score and quantity.is_generic and not result.direction_given:
            results.check_rises()
        # scikit-learn turns a loss into a score by negating it.
        negated = values.max() <= 0 > values.min() and quantity.metric != "1-r2"
        negated = negated and (
            quantity.is_score or not quantity.is_fraction or "neg" in column_names.words(name)
        )
        percent = self.options.get("percent")
        if percent is None:
            percent = not (self.is_saved or negated) and results.in_percent(
                quantity, named_so=column_names.is_in_percent(name)
            )
        style = "percentages" if percent else "fractions"
        style += (" that rise" if quantity.is_score else " that fall") * result.is_unnamed
        self.reading = Reading(size, result, percent, bool(negated), None if has_percent.all() else style)
        metric = "loss" if negated and quantity.is_generic and quantity.is_score else quantity.metric
        if (
            metric == "error"
            and quantity.is_generic
            and not (percent or result.is_unnamed or column_names.is_plain_result(name))
        ):
            self.log.warn(
                "assumed-metric",
                f"took column {quoted(name)} to be an {'accuracy' if quantity.is_score else 'error rate'}. "
                f"If it is another metric, name it with {option('metric')}.",
            )
        how = "minus " if negated else "1 - " if quantity.is_score else ""
        self.log.remarks.append(
            f"{metric} from {how}{listed(map(quoted, result.columns), 2)}{', in percent' if percent else ''}"
        )
        fields: dict[str, Any] = {"error": self.reading.losses(values, has_percent), "metric": metric}
        if result.train_column:
            fields["train_error"] = self._train_losses(result.train_column, values)
        return fields

    def _train_losses(self, name: str, held_out: Floats) -> Floats | None:
        """The training results may be fractions beside held-out percentages, or the reverse."""
        if (values := self._if_complete(name, self.values.numbers(name))) is None:
            return None
        has_percent, quantity = self.values.has_percent_sign(name)[self.rows], self.reading.result.quantity
        bare, percent, is_mixed = values[~has_percent], self.reading.percent, False
        if quantity.is_fraction and not (self.is_saved or self.reading.negated):
            # An error of 0.5 may well be a percentage, but a score of 0.5 beside one of 80 is not.
            percent = bool((bare > 1).any() or (percent and not (quantity.is_score and held_out.max() > 1)))
            is_mixed = quantity.is_score and bool((bare > 1).any() and ((bare > 0) & (bare <= 1)).any())
        self.reading = replace(self.reading, train_percent=percent)
        losses = self.reading.losses(values, has_percent, of_training=True)
        if not self.is_saved and (is_mixed or losses.min() < 0):
            self.log.warn(
                "skipped-column", f"left out column {quoted(name)}, since it is not on the results' scale."
            )
            return None
        return losses

    def _optional_columns(self, size: str) -> dict[str, Any]:
        names, fits = self.cells.frame.columns, {}
        if name := only_column(names, "eval_rows", column_names.is_eval_rows):
            counts = self.values.numbers(name, counts=True)
            # scikit-learn's test_size is usually a share, which does not give the count.
            if not ((counts > 0) & (counts < 1)).any():
                fits["eval_rows"] = self._if_complete(name, counts)
        if times := self.values.seconds(size):
            fits["fit_seconds"] = self._if_complete(*times)
            if times[0] != "fit_seconds":
                self.log.remarks.append(f"fit times from {quoted(times[0])}")
        if name := only_column(names, "split", column_names.is_split):
            labels = self.cells.frame[name][self.rows]
            numbered = labels.cast(pl.Int64, strict=False)
            fits["split"] = (labels.fill_null("") if numbered.has_nulls() else numbered).to_numpy()
        return fits

    def _if_complete(self, name: str, values: Floats) -> Floats | None:
        """The value of each fit, if each has one."""
        if np.isfinite(values[self.rows]).all():
            return values[self.rows]
        self.log.warn("skipped-column", f"left out column {quoted(name)}, since not every row has a value.")
        return None
