"""The numbers in a curve file's cells: results, training sizes and times."""

import re
from functools import cached_property

import numpy as np
import polars as pl

from dataworth.model.checks import Bools, Floats
from dataworth.model.wording import counted, listed
from dataworth.readers.curves import column_names
from dataworth.readers.curves.columns import only_column
from dataworth.readers.grid import MISSING_AMONG_VALUES, Cells
from dataworth.readers.log import ReadLog, quoted
from dataworth.readers.options import CurveOptions, Decimal, option
from dataworth.readers.values.numbers import Numbers, decimal_mark, inferred_mark

_EMPHASIS = r"\\(textbf|mathbf|underline)|[*†{}]|^[_$]+|[_$]+$"
# What follows a mean: 71.2 ± 1.3, 71.2 (1.3) or 71.2 [70.1, 72.3].
_SPREAD = (
    r"^(.*?\d) ?(%?)\$?\s*(?:\(?\s*(?:±|\+ ?/? ?-|\$?\\pm\$?)|[(\[])"
    r"(?:[\d\s.,;eE$\u2013-]|(?i:nan|s[de]))+(%?)\s*[)\]]?$"
)
# How PyTorch and NumPy print a number.
_WRAPPED = r"^(?:tensor|np\.float\d+)\(([^,()]+)(?:,[^()]*)?\)$"
_WHOLE_SET = r"(?i)^((all|full|whole|entire)([ _-]?(data|dataset|set|train))?|max|none|inf|-1(\.0)?)$"
_DURATION = re.compile(r"(\d+(?:\.\d+)?) ?([a-z]+)")


class Values:
    """Reads the columns of `cells` as numbers, with NaN where one is missing."""

    def __init__(self, cells: Cells, options: CurveOptions, log: ReadLog) -> None:
        self.cells, self.options, self.log = cells, options, log
        self.marks = list(map(str.lower, options.get("missing") or MISSING_AMONG_VALUES))
        self._texts: dict[str, pl.Series] = {}

    def texts(self, name: str) -> pl.Series:
        """A column's cells, without bold type or a spread, and with null for a missing value."""
        if name not in self._texts:
            texts = self.cells.frame[name].str.replace(_WRAPPED, "$1")
            texts = texts.str.replace_all(_EMPHASIS, "").str.replace(_SPREAD, "$1$2$3")
            texts = texts.str.replace("%%", "%", literal=True)
            self._texts[name] = texts.set(texts.str.to_lowercase().is_in(self.marks).fill_null(False), None)
        return self._texts[name]

    def is_number(self, name: str) -> Bools:
        return self.texts(name).str.contains(r"^\W*\d").fill_null(False).to_numpy()

    def has_percent_sign(self, name: str) -> Bools:
        return self.texts(name).str.ends_with("%").fill_null(False).to_numpy()

    def numbers(self, name: str, *, counts: bool = False) -> Floats:
        return self._parsed(self.texts(name), counts)

    def sizes(self, name: str) -> Floats:
        """Each row's total of training examples. It is infinite for an "all" of unknown size."""
        is_whole_set = self.cells.frame[name].str.contains(_WHOLE_SET).fill_null(False)
        texts, full_size = self.texts(name).set(is_whole_set, None), self.options.get("full_size")
        has_percent = self.has_percent_sign(name)
        # A cell such as 2B already has its multiple.
        if (multiple := column_names.size_multiple(name)) > 1 and not texts.str.contains("[kKMB%]").any():
            if re.search(r"[(\[][kK][)\]]", name):
                self.log.warn(
                    "assumed-sizes",
                    f"took the k in column {quoted(name)} to mean thousands. If it does, write 'thousands' "
                    "in its place. Otherwise, remove it.",
                    serious=True,
                )
            n = np.round(multiple * self._parsed(texts, counts=False))
            return np.where(is_whole_set, full_size or np.inf, n)
        n = self._parsed(
            texts, counts=not column_names.is_share(name) and not texts.str.contains(r"^0[.,]\d+$").any()
        )
        largest = np.fmax.reduce(n, initial=0)
        if has_percent.any() or column_names.is_share(name) or (largest <= 1 and (n % 1 > 0).any()):
            largest_bare = np.fmax.reduce(n[~has_percent], initial=0)
            in_percent = column_names.is_in_percent(name) or largest_bare > 1
            if in_percent and 0 < largest_bare <= 1 and not has_percent.any():
                self.log.warn(
                    "assumed-percent",
                    f"took the largest size in column {quoted(name)} to be {largest_bare:g}% of the data. "
                    "If the sizes are fractions, call the column train_fraction. Otherwise, add % to each.",
                    serious=True,
                )
            n = self._shares_of(full_size, name, np.where(has_percent | (not in_percent), n, n / 100))
        elif column_names.is_per_class(name) or "classes" in self.options:
            n = n * self._class_count(name)
        return np.where(is_whole_set, full_size or np.inf, n)

    def usable_sizes(self, name: str, n: Floats, has_result: Bools) -> Bools:
        """The rows that have a result and a size that can be a point of the curve."""
        lines = self.cells.lines
        if (untrained := has_result & (n == 0)).any():
            self.log.warn(
                "skipped-rows",
                f"left out {counted(int(untrained.sum()), 'rows')} of size 0 "
                f"(line {listed(lines[untrained])}), since a learning curve starts at one example.",
            )
        # A tracker lists every run of a project, including those that did not log the size.
        is_tracked = any(
            column_names.phrase(each) in ("state", "status") for each in self.cells.frame.columns
        )
        if (unknown := has_result & (np.isinf(n) | (np.isnan(n) & is_tracked))).any():
            self.log.warn(
                "unknown-size",
                f"left out {counted(int(unknown.sum()), 'rows')} with no count in column {quoted(name)} "
                f"(line {listed(lines[unknown])}), so you may own more examples than the curve shows. Write "
                f"the count there, or give the number of examples in 'all' with {option('full-size')}.",
                serious=bool(np.isinf(n[unknown]).any()),
            )
        kept: Bools = has_result & ~untrained & ~unknown
        if (bad := np.flatnonzero(kept & (~(n >= 1) | (n != np.floor(n))))).size or not kept.any():
            at = int(bad[0]) if bad.size else 0
            cell = self.cells.frame[name][at]
            raise self.log.refusal(
                f"line {lines[at]:,} has {quoted(cell) if cell else 'nothing'} in column {quoted(name)}. "
                "Give the number of training examples there, as a whole number of at least 1."
            )
        return kept

    def seconds(self, size: str) -> tuple[str, Floats] | None:
        """The column of training times, if there is one, and its values in seconds. It is not `size`."""
        if (name := time_column(self.cells.frame.columns, size)) is None:
            return None
        texts = self.texts(name)
        if texts.str.contains(r"\d ?[a-df-z]|\d:\d").any():
            return name, np.array([_duration(text or "") for text in texts])
        if column_names.phrase(name) == "duration" or not Numbers(texts.drop_nulls()).readable.all():
            return None
        return name, self.numbers(name) * (column_names.seconds_in_unit(name) or 1)

    def _shares_of(self, full_size: int | None, name: str, shares: Floats) -> Floats:
        if full_size is None:
            raise self.log.refusal(
                f"column {quoted(name)} contains shares of the data, not counts. Give the size of the full "
                f"training set with {option('full-size')}."
            )
        if (shares > 1).any():
            raise self.log.refusal(f"column {quoted(name)} has a share above 100%. Give counts of examples.")
        self.log.remarks.append(f"shares of {full_size:,}")
        return np.round(shares * full_size)

    def _class_count(self, name: str) -> Floats | int:
        column = only_column(self.cells.frame.columns, "n_classes", column_names.is_class_count)
        if classes := self.options.get("classes"):
            self.log.remarks.append(f"sizes multiplied by {classes:,} classes")
            return classes
        if column is None:
            raise self.log.refusal(
                f"column {quoted(name)} counts the examples of each class, but a curve needs the total. "
                f"Give the number of classes with {option('classes')}."
            )
        self.log.remarks.append(f"sizes multiplied by {quoted(column)}")
        return self.numbers(column, counts=True)

    @cached_property
    def file_mark(self) -> Decimal | None:
        names = self.cells.frame.columns[:100]
        return inferred_mark([Numbers(pl.concat([self.texts(name).head(1000) for name in names]))])

    def _parsed(self, texts: pl.Series, counts: bool) -> Floats:
        column = Numbers(texts, counts=counts)
        if (unreadable := texts.is_not_null() & ~column.readable).any():
            at = unreadable.arg_true()[0]
            raise self.log.refusal(
                f"line {self.cells.lines[at]:,} has {quoted(texts[at])} in column {quoted(texts.name)}, "
                "which is not a number. Correct it, or remove the line."
            )
        ambiguous = column.ambiguous
        of_file = self.file_mark if ambiguous.len() else None
        if counts and ambiguous.len() and "decimal" not in self.options and inferred_mark([column]) is None:
            # A separator in a count marks thousands, unless every count is padded, as in 100.000.
            padded = ambiguous.len() == texts.count() and ambiguous.str.ends_with(f"{of_file}000").all()
            if not (padded and self._is_padded(ambiguous, of_file or ".")):
                return np.asarray(np.fmax(column.parsed_as["."].to_numpy(), column.parsed_as[","].to_numpy()))
        return column.values(decimal_mark(column, of_file, self.cells.plain_numbers, self.log)).to_numpy()

    def _is_padded(self, counts: pl.Series, mark: str) -> bool:
        """Whether 100.000 is a hundred. It likely is if the file writes every number with three decimals."""
        cells = pl.concat(self.cells.frame[:1000, :100].get_columns())
        decimals = cells.str.extract(rf"^\d+[{mark}](\d+)$").drop_nulls()
        padded = bool((decimals.str.len_chars() == 3).all()) and f"1{mark}000" not in counts
        taken = int(counts[0][:-4]) * (1 if padded else 1000) if counts[0][:-4].isdecimal() else counts[0]
        self.log.warn(
            "assumed-thousands",
            f"took {quoted(counts[0])} in column {quoted(counts.name)} to be {taken}, but its separator may "
            "mark either decimals or thousands. Write the counts without separators, or give "
            f"{option('decimal')}.",
            serious=True,
        )
        return padded


def finite_results(results: Floats, cells: Cells, log: ReadLog) -> Bools:
    """Marks the finite results, and warns of the others. `results` has a row for each result column."""
    finite: Bools = np.isfinite(results)
    if not finite.all():
        log.warn(
            "skipped-rows",
            f"left out {counted(int((~finite).sum()), 'fits')} with no finite result "
            f"(line {listed(cells.lines[~finite.all(axis=0)])}).",
        )
    return finite


def time_column(names: list[str], size: str) -> str | None:
    found = [name for name in names if name != size and column_names.seconds_in_unit(name)]
    # Beside fit_time_max, fit_time_min is not in minutes.
    found = [name for name in found if "min" not in name or name.replace("min", "max") not in names]
    return only_column(
        list(filter(column_names.is_of_training, found)) or found, "fit_seconds", lambda _: True
    )


def _duration(text: str) -> float:
    """The seconds in a time such as 350ms, 1h 5min or 0:02:30; NaN for anything else."""
    if clock := re.fullmatch(r"(?:(\d+) days?,? )?(\d+):(\d\d):(\d\d(?:\.\d+)?)", text):
        return float(np.dot([float(part or 0) for part in clock.groups()], [86400, 3600, 60, 1]))
    if not text or _DURATION.sub("", text).strip():
        return np.nan
    units = column_names.SECONDS_IN
    return sum(float(n) * units.get(column_names.phrase(unit), np.nan) for n, unit in _DURATION.findall(text))
