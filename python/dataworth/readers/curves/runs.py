"""Choosing the runs of a results file that make one curve: those that finished, and share their settings."""

import re
import shlex

import numpy as np
import polars as pl

from dataworth.model.checks import Bools, Floats, Ints
from dataworth.model.errors import InputError
from dataworth.model.wording import counted, listed
from dataworth.readers.curves import column_names
from dataworth.readers.curves.groups import Groups
from dataworth.readers.grid import MISSING_AMONG_VALUES, Cells, folded
from dataworth.readers.log import ReadLog, quoted
from dataworth.readers.options import option
from dataworth.readers.table import find_column

_FINISHED = r"^(finished|completed?|success(ful)?|succeeded|ok|done|terminated|active)$"
_STOPPED_EARLY = r"^early.?stop"
# These mark a run in any column.
_FAILED = r"(?i)^(crashed|failed|killed|diverged|aborted|preempted|oom|out of memory|timed? ?out)$"
_MEANS = ("mean", "avg", "average", "median")
_SPREADS = ("std", "sd", "stdev", "sem", "se", "var", "min", "max")
_UNFINISHED = (
    r"crash|fail|kill|error|abort|cancel|interrupt|preempt|prune|diverge|delete|time.?out|^oom$|running"
    r"|pending|scheduled|queued|waiting|incomplete|unfinished"
)
# Levels differ if chance would seldom order their results so consistently, and if the gap between them is
# this share of the whole curve's rise. A column named like a run's number needs the wider gap.
_SIGNIFICANCE = 0.02
_SIGNIFICANCE_ACROSS_SIZES = 0.002
_MIN_GAP = 0.1
_MIN_GAP_BETWEEN_RUNS = 0.35
MIN_SIZES_OF_A_LEVEL = 3


def finished_runs(cells: Cells, curve_of_row: Ints, log: ReadLog) -> Bools:
    """Leaves out unfinished runs, and rows that summarise other runs, unless `where` chose them."""
    chosen = {find_column(cells.frame.columns, name) for name in log.options.get("where") or ()}
    kept = np.ones(cells.frame.height, bool)
    for column in cells.frame:
        if column.name in chosen:
            continue
        kept &= ~_summaries(column, curve_of_row, cells.lines, log)
        unfinished = _unfinished(column, curve_of_row, kept)
        if unfinished is None or not unfinished.any():
            continue
        states = f"{quoted(column.name)} is {_levels(column.filter(unfinished).cast(pl.String))}"
        if not (kept := kept & ~unfinished).any() and not curve_of_row.any():
            raise log.refusal(
                f"no run finished: {states}. To use some anyway, pick them with {option('where')}."
            )
        log.warn(
            "unfinished-runs",
            f"left out {counted(int(unfinished.sum()), 'runs')} that did not finish "
            f"(line {listed(cells.lines[unfinished])}: {states}).",
        )
    return kept


def _summaries(column: pl.Series, curve_of_row: Ints, lines: Ints, log: ReadLog) -> Bools:
    """The rows that have a word such as Mean or SD for their fold. Means stay if there are no folds."""
    if column.dtype.is_numeric() or not column_names.numbers_repeats(column.name):
        return np.zeros(column.len(), bool)
    words = folded(column.cast(pl.String).fill_null(""))
    means, spreads = (words.is_in(each).to_numpy() for each in (_MEANS, _SPREADS))
    found: Bools = spreads | (means & np.isin(curve_of_row, curve_of_row[~means & ~spreads]))
    if found.any():
        log.warn(
            "skipped-rows",
            f"left out {counted(int(found.sum()), 'rows')} of summaries (line {listed(lines[found])}: "
            f"{quoted(column.name)} is {_levels(column.filter(found).cast(pl.String))}).",
        )
    return found


def _unfinished(column: pl.Series, curve_of_row: Ints, kept: Bools) -> Bools | None:
    name, states = column_names.phrase(column.name), pl.col("state").cast(pl.String).str.to_lowercase()
    if re.fullmatch(r"((?!random)\w+ )?(state|status)|lifecycle stage", name):
        finished = states.str.contains(_FINISHED)
        any_finished = (finished & pl.col("kept")).any().over("curve")
        found = pl.when(any_finished).then(~finished).otherwise(states.str.contains(_UNFINISHED))
        found &= ~states.str.contains(_STOPPED_EARLY)
    elif re.fullmatch(r"((is|has|sys|run|job) )?(crashed|failed|killed|diverged|oom)", name):
        found = states.is_in(["true", "yes", "1"])
    elif re.fullmatch(r"((is|has|run|job) )?(finished|completed|success(ful)?|succeeded)", name):
        is_flag = states.is_in(["0", "1"]).all().over("curve")
        found = states.is_in(["false", "no"]) | (is_flag & (states == "0"))
    elif re.fullmatch(r"(exit|return) ?code", name):
        found = states.cast(pl.Float64, strict=False) != 0
    elif column.dtype.is_numeric() or column_names.role(column.name) in ("problem", "model"):
        return None
    elif re.fullmatch(r"(error|exception|traceback)( message| msg)?|fail(ure)? reason", name):
        # A message beside some runs. A column called error may hold the results instead.
        has_message = states.str.contains("[a-z]{3}") & ~states.is_in([*MISSING_AMONG_VALUES, "false"])
        has_message = has_message.fill_null(False)
        holds_results = states.str.contains(r"^\W*\d[^a-z]*$").any() & (name == "error")
        is_message = has_message & ~(holds_results | has_message.all()).over("curve")
        found = is_message | states.str.contains(_FAILED)
    elif column.cast(pl.String).str.contains(_FAILED).any():
        failed = states.str.contains(_FAILED).fill_null(False)
        found = failed & ~failed.all().over("curve")
    else:
        return None
    runs = pl.DataFrame({"state": column, "kept": kept, "curve": curve_of_row})
    return runs.select(found.fill_null(False) & pl.col("kept")).to_series().to_numpy()


class Runs:
    """The columns that describe each run, beside its size. `results` are higher for a better run.

    `sizes` are as written, and `n` has them as numbers. `n` and `results` are None until they have been read.
    """

    def __init__(
        self,
        frame: pl.DataFrame,
        sizes: pl.Series,
        log: ReadLog,
        n: Floats | None = None,
        results: Floats | None = None,
    ) -> None:
        self.sizes, self.log = sizes.rank("dense").fill_null(0).to_numpy(), log
        self.n, self.results = n, results
        self.size_count = np.unique(self.sizes).size
        self.columns = [
            _without_run_numbers(_with_one_spelling(each), sizes) for each in frame if each.n_unique() > 1
        ]
        self.roles = {each.name: _role(each) for each in self.columns}
        seeds = [each for each in self.columns if self.roles[each.name] == "repeat"]
        names = [each for each in frame if {"run", "name", "id"} & set(column_names.words(each.name))]
        self.are_seeds, self.are_named = self._are_unique(seeds), self._are_unique(seeds + names)

    def check_comparable(self) -> None:
        """Rejects results of several metrics or data sets, or of both training and test rows."""
        if any(self.roles[each.name] == "problem" and self._is_setting(each) for each in self.columns):
            raise self._several_curves(self._settings())

    def of_one_curve(self, *, best_per_size: bool) -> Bools:
        """All runs if they are repeats of one model, or the runs of the best settings at each size."""
        settings = self._settings()
        if best_per_size and (settings or not self.are_seeds):
            return self._best(settings)
        if settings:
            raise self._several_curves(settings)
        for column in self.columns:
            if self.roles[column.name] is None and not self.are_seeds and self._recurs(column):
                self.log.warn(
                    "assumed-repeats",
                    f"took the runs of each {quoted(column.name)} ({_levels(column)}) as repeats, since "
                    "their results are similar. If they are different models, choose one with "
                    f"{option('where')}.",
                )
        return np.ones(self.sizes.size, dtype=bool)

    def _settings(self) -> list[pl.Series]:
        """The columns that distinguish curves, except those that are redundant given earlier ones."""
        found: list[pl.Series] = []
        for column in sorted(self.columns, key=lambda each: self.roles[each.name] != "problem"):
            if self._is_setting(column) and (
                not found or self._combinations([*found, column]) > self._combinations(found)
            ):
                found.append(column)
        return found

    def _is_setting(self, column: pl.Series) -> bool:
        role, levels = self.roles[column.name], column.drop_nulls().unique()
        varies_within_a_size = self._combinations([column]) > self.size_count
        if role in ("problem", "model"):
            # A model or a data set may be named after its size.
            names_size = not varies_within_a_size and levels.len() == self.size_count
            return levels.len() > 1 and (not names_size or column_names.phrase(column.name) == "metric")
        if not varies_within_a_size:
            return role in (None, "setting") and self._alternates(column)
        numbers = levels.cast(pl.Float64, strict=False)
        if role == "repeat" or (role == "outcome" and (self.are_seeds or not may_be_chosen(column))):
            return False
        if role == "setting":
            is_known = not column_names.is_parameter(column.name) or not numbers.has_nulls()
            return is_known or self._recurs(column)
        # A tracker's table has one row for a run, with the step at which it ended.
        if role == "progress" and not self.are_named:
            return True
        if not self._recurs(column):
            return False
        # Words and fractions cannot be seeds. Whole numbers and codes may be, so the results decide.
        cannot_be_seed = levels.str.contains(r"^\D+$").all() or (numbers % 1 > 0).any()
        if cannot_be_seed and role is None and not self.are_seeds:
            return True
        if self.results is None:
            return False
        one_curve = Groups.one(self.sizes.size)
        return bool(levels_differ(one_curve, self.sizes, _codes([column]), self.results, role)[0])

    def _alternates(self, column: pl.Series) -> bool:
        """Whether levels that were run at different sizes take turns, and lie on different curves."""
        if self.n is None or self.results is None:
            return False
        by_size = Groups.one(self.n.size).split(self.n)
        if MIN_SIZES_OF_A_LEVEL * column.n_unique() > by_size.count:
            return False
        from scipy.special import fdtrc

        codes, means = by_size.first(_codes([column])), by_size.mean(self.results)
        levels = np.eye(codes.max() + 1)[codes]
        between, within = levels.shape[1] - 1, means.size - levels.shape[1] - 2
        if not between or np.count_nonzero(np.diff(codes)) <= 2 * between:
            return False
        trend = np.vander(np.log(by_size.first(self.n)), 3)
        pooled, apart = (
            np.sum((means - terms @ np.linalg.lstsq(terms, means, rcond=None)[0]) ** 2)
            for terms in (trend, np.column_stack([trend, levels]))
        )
        ratio = (pooled - apart) / between / max(apart / within, 1e-20)
        return bool(fdtrc(between, within, max(ratio, 0)) < _SIGNIFICANCE_ACROSS_SIZES)

    def _recurs(self, column: pl.Series) -> bool:
        """Whether most runs have a level that was tried at many sizes, beside another level."""
        codes = _codes([column])
        sizes_of_level = np.bincount(np.unique(np.column_stack([codes, self.sizes]), axis=0)[:, 0])
        common = sizes_of_level >= max(2, self.size_count / 2)
        return (
            bool(common.sum() > 1 and common[codes].mean() > 0.5)
            and self._combinations([column]) > self.size_count
        )

    def _best(self, settings: list[pl.Series]) -> Bools:
        assert self.results is not None
        tried = _codes([*settings, pl.Series(self.sizes)]) if settings else np.arange(self.sizes.size)
        order = np.argsort(-Groups(tried, int(tried.max()) + 1).mean(self.results)[tried], kind="stable")
        best = order[np.unique(self.sizes[order], return_index=True)[1]]
        self.log.warn(
            "best-per-size",
            f"kept the best {listed(quoted(each.name) for each in settings) or 'run'} at each size. They "
            "were chosen and scored on the same results, so the curve is somewhat optimistic.",
        )
        return np.isin(tried, tried[best])

    def _several_curves(self, settings: list[pl.Series]) -> InputError:
        curves = pl.DataFrame(settings).fill_null("")
        sizes_of: dict[tuple[str, ...], list[int]] = {}
        for levels, size in zip(curves.rows(), self.sizes.tolist(), strict=True):
            if not any(map(_is_training_part, levels)):
                sizes_of.setdefault(levels, []).append(size)
        longest = sorted(sizes_of, key=lambda levels: -len(set(sizes_of[levels])))
        is_tuning = all(self.roles[name] != "problem" for name in curves.columns)
        choices = [
            " ".join(
                f"--where {shlex.quote(f'{name}={level}')}"
                for name, level in zip(curves.columns, levels, strict=True)
            )
            for levels in longest
            if len(set(sizes_of[levels])) >= min(2, self.size_count) or not is_tuning
        ]
        message = f"it has a curve for each {listed(map(quoted, curves.columns), 8, ' and ')}."
        fixes = []
        if choices:
            fixes.append(f"Choose one (where= in Python) with {listed(choices, 3, ', or ')}.")
            by = " ".join(f"--by {shlex.quote(name)}" for name in curves.columns)
            fixes.append(f"To forecast, plan or sweep them all, add {by} (read_curves in Python).")
        if is_tuning:
            fixes.append(f"If these are tuning runs, {option('best-per-size')} keeps the best at each size.")
        return self.log.refusal(" ".join([message, *fixes]))

    def _combinations(self, columns: list[pl.Series]) -> int:
        """How many combinations of a size and these columns' levels there are."""
        return int(_codes([*columns, pl.Series(self.sizes)]).max()) + 1

    def _are_unique(self, columns: list[pl.Series]) -> bool:
        return bool(columns) and self._combinations(columns) == self.sizes.size


def levels_differ(
    curves: Groups, sizes: Ints | Floats, levels: Ints, results: Floats, role: column_names.Role | None
) -> Bools:
    """For each curve, an analysis of variance of its results, by size and by level."""
    from scipy.special import fdtrc

    by_size, by_level = curves.split(sizes), curves.split(levels)
    means = by_size.mean(results)[by_size.of_row]
    effects = by_level.mean(results - means)[by_level.of_row]
    between = curves.count_parts(by_level) - 1
    within = curves.lengths - curves.count_parts(by_size) - between
    least_gap = _MIN_GAP_BETWEEN_RUNS if role == "bookkeeping" else _MIN_GAP
    with np.errstate(all="ignore"):
        noise = np.maximum(curves.sum((results - means - effects) ** 2) / within, 1e-30)
        is_significant = fdtrc(between, within, curves.sum(effects**2) / between / noise) < _SIGNIFICANCE
    differ: Bools = (within >= 1) & (curves.range(effects) > least_gap * curves.range(means)) & is_significant
    return differ


def columns_differ(curves: Groups, sizes: Floats, columns: Ints, results: Floats) -> Bools:
    """For each curve, whether its result columns lie further apart than those of seeds or folds would."""
    return levels_differ(curves, sizes, columns, results, "bookkeeping")


def may_be_chosen(outcome: pl.Series) -> bool:
    """Whether a column that is named as an outcome may be a setting, as a `precision` of 16 or 32 is."""
    if column_names.is_eval_rows(outcome.name) or column_names.seconds_in_unit(outcome.name):
        return False
    numbers = outcome.drop_nulls().cast(pl.Float64, strict=False)
    return not numbers.has_nulls() and bool((numbers % 1 == 0).all())


def are_words(texts: pl.Series) -> pl.Series:
    """Marks the cells that can be neither a seed nor a measurement, such as "hinge"."""
    has_letters = texts.str.contains(r"^[A-Za-z]\D+$")
    return (has_letters & ~texts.str.to_lowercase().is_in([*MISSING_AMONG_VALUES, "inf"])).fill_null(False)


def may_name_a_problem(levels: pl.Series) -> bool:
    """Whether some of these levels could make a column one of metrics, or of training and held-out rows."""
    return any(
        column_names.is_of_training(each) or column_names.is_held_out(each) or column_names.quantity(each)
        for each in levels
    )


def _role(column: pl.Series) -> column_names.Role | None:
    """The role from the column's name, unless levels such as "train" or "Fold1" show another."""
    role, levels = column_names.role(column.name), column.drop_nulls().unique(maintain_order=True).head(10)
    if not levels.str.contains("^[A-Za-z]").all() or levels.len() < 2:
        return role
    if 0 < sum(map(_is_training_part, levels)) < levels.len() or all(map(column_names.is_held_out, levels)):
        return "problem" if not all(re.search(r"\d", each) for each in levels) else role
    if role is None and all(map(column_names.quantity, levels)):
        return "problem"
    if role is None and all(re.fullmatch(r"(#\s*)+", column_names.without_fold(each)) for each in levels):
        return "repeat"
    if role in ("repeat", "outcome") and are_words(levels).all():
        # Folds may be named after sites or people, so they need the wider gap.
        return "bookkeeping" if column_names.is_split(column.name) else None
    return role


def _is_training_part(level: str) -> bool:
    """True for "Training" and "train_acc", but not for the method "self-training"."""
    return column_names.is_of_training(level) and column_names.is_of_training(column_names.words(level)[0])


def _with_one_spelling(column: pl.Series) -> pl.Series:
    """Gives Forest and forest the same spelling, because `where` treats them as equal."""
    both = pl.DataFrame({"text": column, "normalised": folded(column)})
    return both.select(pl.col("text").first().over("normalised").alias(column.name)).to_series()


def _without_run_numbers(column: pl.Series, sizes: pl.Series) -> pl.Series:
    """Turns a run name such as tree-500-seed1 into tree-*-*, a pattern for its model in `where`."""
    if column.is_duplicated().any() or not column.str.contains("[A-Za-z]").all():
        return column
    numbers = r"(?i)(?<![\d.]){}(?!\d)|(?<![a-z])(seed|fold|rep|s)[-_]?\d+"
    return pl.Series(
        column.name,
        [
            name and re.sub(numbers.format(re.escape(str(n))), "*", name)
            for name, n in zip(column, sizes, strict=True)
        ],
    )


def _codes(columns: list[pl.Series]) -> Ints:
    """A number from 0 for each combination of the columns' levels."""
    frame = pl.DataFrame([column.alias(str(place)) for place, column in enumerate(columns)])
    return frame.to_struct().rank("dense").to_numpy().astype(np.int64) - 1


def _levels(column: pl.Series) -> str:
    return listed(map(quoted, column.drop_nulls().unique(maintain_order=True)))
