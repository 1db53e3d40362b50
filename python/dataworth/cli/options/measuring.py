"""The flags that say what to measure on a table, for every command that measures."""

import logging
import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal, cast

import click

from dataworth.cli.options.files import TableFlags
from dataworth.cli.options.types import AMOUNT, SHARE, OpenChoice, parse_number
from dataworth.cli.output import tell, warn_of
from dataworth.measuring.learners import AUTO, DEFAULT_LEARNER
from dataworth.measuring.options import MeasureOptions
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError, with_arguments_renamed
from dataworth.readers.table import Table, load_table

if TYPE_CHECKING:
    import polars as pl

# Below this many cells, starting workers takes longer than they save.
LEAST_PARALLEL_CELLS = 20_000
# Each worker holds a training set of its own.
MOST_DEFAULT_JOBS = 4
# The flag that an error message shows in place of each argument of `measure`.
_FLAG_OF_ARGUMENT = {
    "cv": "--folds",
    "sizes": "--train-sizes",
    "n_jobs": "--jobs",
    "random_state": "--seed",
    "sample_weight": "--weight",
    "scheduler": "--scheduler",
    "repeats": "--repeats",
    "unit": "--unit",
    "fp_cost": "--fp-cost",
    "fn_cost": "--fn-cost",
    "cost_matrix": "--cost-matrix",
    "test_size": "--test-size",
    "time_budget": "--time-budget",
    "groups": "--group",
    "time": "--time",
    "test": "--test",
    "features": "--feature",
    "drop": "--drop",
    "metric": "--metric",
    "chosen": "--chosen",
    "pool": "--pool",
}
_EVERY_ROW = ""

chosen_option = click.option(
    "--chosen",
    metavar="[COL]",
    is_flag=False,
    flag_value=_EVERY_ROW,
    help="Declare that another tool chose the rows, as in active learning. COL marks each chosen row with "
    "yes or with the number of its round. Without COL, all rows count as chosen.",
)


def _train_sizes(_context: click.Context, _option: click.Parameter, text: str | None) -> list[float] | None:
    def number(word: str) -> float:
        if word.endswith("%"):
            return float(word[:-1]) / 100
        value = parse_number(word)
        # 1 is a count and 1.0 a share.
        return int(value) if word.isdecimal() or (value > 1 and value.is_integer()) else value

    try:
        return None if text is None else [number(word) for word in text.replace(",", " ").split()]
    except ValueError:
        raise click.BadParameter("give counts (100,200,400) or shares (0.25,0.5,1.0).") from None


@dataclass(frozen=True)
class MeasureFlags:
    target: Annotated[
        tuple[str, ...],
        click.option(
            "--target",
            metavar="COL",
            multiple=True,
            help="The column to predict, by name or by number (-1 is the last). Repeat it for several 0/1 "
            "labels or several regression targets.",
        ),
    ]
    label_separator: Annotated[
        str | None,
        click.option(
            "--label-separator",
            metavar="TEXT",
            help="The text that separates the labels, if the target has several labels in each cell.",
        ),
    ]
    learner: Annotated[
        tuple[str, ...],
        click.option(
            "--learner",
            metavar="NAME",
            multiple=True,
            help="The model to train. Give auto to choose one for the table, a name from `dataworth "
            "plugins` (such as forest, boosting, logistic or linear-text), or an import path such as "
            f"'sklearn.svm.SVC(C=10)'. Repeat it to compare several.  [default: {DEFAULT_LEARNER}]",
        ),
    ]
    metric: Annotated[
        str | None,
        click.option(
            "--metric",
            metavar="NAME",
            help="The loss to measure: error, balanced-error, 1-f1, 1-auc, log-loss, label-error, mae, "
            "mse, rmse, or a scikit-learn scorer.  [default: error for classification, mae for "
            "regression]",
        ),
    ]
    positive: Annotated[
        str | None,
        click.option(
            "--positive", metavar="CLASS", help="The positive class.  [default: 1, yes, or the rarer class]"
        ),
    ]
    fp_cost: Annotated[
        float | None,
        click.option(
            "--fp-cost", type=AMOUNT, metavar="AMOUNT", help="The cost of a false positive. Needs --fn-cost."
        ),
    ]
    fn_cost: Annotated[
        float | None,
        click.option(
            "--fn-cost", type=AMOUNT, metavar="AMOUNT", help="The cost of a false negative. Needs --fp-cost."
        ),
    ]
    cost_matrix: Annotated[
        str | None,
        click.option(
            "--cost-matrix",
            metavar="FILE",
            help="A table with the cost of each kind of mistake. It has a row for each true class, named "
            "in the first column, and a column for each predicted class.",
        ),
    ]
    group: Annotated[
        str | None,
        click.option(
            "--group",
            metavar="COL",
            help="A column of group ids. A group is never in both the training set and the test set.",
        ),
    ]
    unit: Annotated[
        str | None,
        click.option(
            "--unit",
            type=OpenChoice(["rows", "groups"]),
            metavar="WORDS",
            help="What counts as one example in sizes and prices: rows or groups. With --curve, any plural "
            "works, such as tokens or 'hours of audio'.",
        ),
    ]
    time: Annotated[
        str | None,
        click.option(
            "--time",
            metavar="COL",
            help="A column of dates or times. The latest rows are used for testing, and earlier ones for "
            "training.",
        ),
    ]
    weight: Annotated[
        str | None,
        click.option(
            "--weight", metavar="COL", help="A column of sample weights, used in both training and scoring."
        ),
    ]
    chosen: Annotated[str | None, chosen_option]
    features: Annotated[
        tuple[str, ...],
        click.option(
            "--feature",
            "features",
            metavar="COL",
            multiple=True,
            help="A column or nested field to use as a feature. May be repeated.  [default: all but the "
            "target]",
        ),
    ]
    drop: Annotated[
        tuple[str, ...],
        click.option(
            "--drop",
            metavar="COL",
            multiple=True,
            help="A column or nested field to leave out of the features. May be repeated.",
        ),
    ]
    test: Annotated[
        str | None,
        click.option("--test", metavar="FILE", help="A fixed test set, with the same columns as DATA."),
    ]
    protocol: Annotated[
        Literal["weiss-tian", "last"] | None,
        click.option(
            "--protocol",
            type=click.Choice(["weiss-tian", "last"]),
            help="Use the test share, sizes and number of runs of this paper, unless other flags set them.",
        ),
    ]
    train_sizes: Annotated[
        list[float] | None,
        click.option(
            "--train-sizes",
            metavar="LIST",
            callback=_train_sizes,
            help="The training sizes, as counts (100,200,400) or shares (0.25,0.5,1.0).",
        ),
    ]
    folds: Annotated[
        int | None,
        click.option(
            "--folds", type=int, metavar="N", help="The number of cross-validation folds.  [default: 5]"
        ),
    ]
    test_size: Annotated[
        float | None,
        click.option(
            "--test-size",
            type=SHARE,
            metavar="SHARE",
            help="Test on this random share of the rows, instead of using folds.",
        ),
    ]
    repeats: Annotated[
        int | None,
        click.option(
            "--repeats",
            type=int,
            metavar="N",
            help="How many times to repeat the splits.  [default: more for small tables]",
        ),
    ]
    time_budget: Annotated[
        float | None,
        click.option(
            "--time-budget",
            type=float,
            metavar="SECONDS",
            help="Train fewer models, to finish in about this time.",
        ),
    ]
    seed: Annotated[
        int,
        click.option(
            "--seed",
            type=int,
            default=0,
            metavar="N",
            help="The random seed. The same seed gives the same curve.",
        ),
    ]
    jobs: Annotated[
        int | None,
        click.option(
            "--jobs",
            type=int,
            metavar="N",
            help="The number of fits to run in parallel, or -1 for all cores.  [default: up to "
            f"{MOST_DEFAULT_JOBS}]",
        ),
    ]
    keep_fits: Annotated[
        str | None,
        click.option(
            "--keep-fits",
            metavar="FILE",
            help="Save the result of each fit in this file. A later run reuses those whose data and "
            "learner are unchanged.",
        ),
    ]
    scheduler: Annotated[
        str | None,
        click.option(
            "--scheduler",
            metavar="ADDRESS",
            help="Train on a Dask cluster. Give its scheduler's address, such as tcp://host:8786.",
        ),
    ]
    verbose: Annotated[
        bool,
        click.option("--verbose", is_flag=True, help="Log each fit, with the traceback of any that fails."),
    ]
    table: TableFlags

    @property
    def prices_mistakes(self) -> bool:
        """Whether mistakes have their own costs, so that the loss will be money."""
        return any(each is not None for each in (self.fp_cost, self.fn_cost, self.cost_matrix))

    @property
    def files(self) -> list[str | None]:
        """The files that measuring reads, besides the table."""
        return [self.test, self.cost_matrix, self.keep_fits]

    def measure(self, path: str, *, suggest_curve: bool) -> list[Curve]:
        """A curve for each --learner. The caller prints their warnings, since a plan repeats them."""
        from dataworth.api.measure import measure_learners

        frame, target, options = self.read(path, suggest_curve=suggest_curve, splits_labels=True)
        learners = self.learner or [DEFAULT_LEARNER]
        with training_shown() as progress:
            options["progress"] = progress
            curves = measure_learners(learners, frame, target, **options)
        for learner, curve in zip(learners, curves, strict=True):
            tell_of_measuring(learner, curve)
        return curves

    def read(
        self, path: str | Table, *, suggest_curve: bool, splits_labels: bool = False
    ) -> tuple["pl.DataFrame", Any, MeasureOptions]:
        """The rows, the target and the options of `measure`. Says what the tables hold.

        `suggest_curve` is for commands that also take --curve, since the file may be a curve. Without
        `splits_labels`, each set of labels stays one class.
        """
        from dataworth.measuring.data.frames import PANDAS_INDEX, nested_columns
        from dataworth.readers.grid import is_multi_label_warning

        if self.verbose:
            logging.basicConfig(format="%(message)s")
            logging.getLogger("dataworth").setLevel(logging.DEBUG)
        table = path if isinstance(path, Table) else self.table.read(path)
        if not self.target:
            last = table.frame.columns[-1]
            hint = " If the file is a learning curve, put --curve before it." if suggest_curve else ""
            raise InputError(
                f"Say which column to predict, as in --target {last!r}, or -1 for the last.{hint}"
            )
        targets = list(dict.fromkeys(map(table.column, self.target)))
        target = targets[0] if len(targets) == 1 else targets
        separator = self.label_separator
        if separator is not None and not (separator and splits_labels and len(targets) == 1):
            raise InputError(
                "--label-separator needs a non-empty text and exactly one --target, and it does not work "
                "with a campaign or a pool. If you leave it out, each set of labels counts as one class."
            )
        # The reader joins each list of labels with spaces, and says so.
        joined = [each for each in table.warnings if is_multi_label_warning(each, targets[0])]
        if joined and splits_labels and len(targets) == 1:
            separator = separator or " "
        groups, time, weight = (
            None if name is None else table.column(name) for name in (self.group, self.time, self.weight)
        )
        features, dropped = (
            [
                name
                if nested_columns(table.frame, name) or name.startswith(PANDAS_INDEX)
                else table.column(name)
                for name in names
            ]
            for names in (self.features, self.drop)
        )
        chosen = chosen_in(table, self.chosen)
        for name in sorted(
            {groups, time, weight, chosen, *features, *dropped}.intersection(targets), key=str
        ):
            raise InputError(
                f"{name!r} is the target, so it cannot be used for anything else. Check the columns."
            )
        described = targets[0] if len(targets) == 1 else None
        tell(table.describe(described))
        if separator == " ":
            tell("Each word of the target counts as one label.")
        elif separator is not None and table.frame[targets[0]].has_nulls():
            tell(
                "A row with an empty target counts as unlabelled. If no label applies to a row, write "
                f"{separator!r} as its target."
            )
        warn_of([each for each in table.warnings if separator is None or each not in joined])
        test = None if self.test is None else self.table.read(self.test)
        if test is not None:
            tell(test.describe(described))
            warn_of(test.warnings)
        jobs = self.jobs
        if jobs is None:
            jobs = default_jobs() if table.frame.height * table.frame.width >= LEAST_PARALLEL_CELLS else 1
        options = MeasureOptions(
            groups=groups,
            time=time,
            sample_weight=weight,
            chosen=chosen,
            features=features,
            drop=dropped,
            test=None if test is None else (_with_label_sets(test.frame, targets[0], separator), target),
            sizes=self.train_sizes,
            cv=self.folds,
            random_state=self.seed,
            n_jobs=jobs,
            cost_matrix=None if self.cost_matrix is None else _read_cost_matrix(self.cost_matrix),
            metric=self.metric,
            positive=self.positive,
            fp_cost=self.fp_cost,
            fn_cost=self.fn_cost,
            unit=cast(Literal["rows", "groups"], self.unit or "rows"),
            test_size=self.test_size,
            repeats=self.repeats,
            time_budget=self.time_budget,
            protocol=self.protocol,
            keep_fits=self.keep_fits,
            scheduler=self.scheduler,
        )
        return _with_label_sets(table.frame, targets[0], separator), target, options


def _with_label_sets(frame: "pl.DataFrame", target: str, separator: str | None) -> "pl.DataFrame":
    import polars as pl

    if separator is None:
        return frame
    label = pl.element().str.strip_chars()
    return frame.with_columns(
        pl.col(target).cast(pl.String).str.split(separator).list.eval(label.filter(label != ""))
    )


def tell_of_measuring(learner: str, curve: Curve) -> None:
    if learner == AUTO.name:
        tell(f"Chose the learner {curve.learner} for this table. To use another, give --learner.")
    sizes = curve.sizes
    tell(
        f"Measured the {curve.metric} of {curve.learner} in {len(curve):,} fits, "
        f"at {len(sizes)} sizes from {sizes[0]:,} to {sizes[-1]:,} {curve.unit}."
    )


def chosen_in(table: Table, flag: str | None) -> str | bool | None:
    """What --chosen means to `measure`: a column's exact name, or True for every row."""
    return None if flag is None else flag == _EVERY_ROW or table.column(flag)


def default_jobs() -> int:
    """How many fits to run in parallel, if the data is large enough to make that worthwhile."""
    from joblib import cpu_count

    return int(min(cpu_count(), MOST_DEFAULT_JOBS))


@contextmanager
def training_shown() -> Iterator[Callable[[int, int], None] | None]:
    """Yields a `progress` callback for `measure`, and makes its errors name flags instead of arguments."""
    with _progress_bar() as progress, _naming_flags():
        yield progress


def _read_cost_matrix(path: str) -> dict[Any, dict[str, Any]]:
    frame = load_table(path, header=True).frame
    return {true: dict(zip(frame.columns[1:], costs, strict=True)) for true, *costs in frame.rows()}


@contextmanager
def _naming_flags() -> Iterator[None]:
    """Errors name Python's arguments, but the user typed flags."""
    try:
        yield
    except InputError as refusal:
        raise InputError(with_arguments_renamed(refusal, _FLAG_OF_ARGUMENT)) from None


def _time_left(seconds: float, done: int, left: int) -> str:
    """The largest fits come first, and measuring may stop early, so it seldom takes longer than this."""
    if not (done and left):
        return ""
    remaining = math.ceil(seconds / done * left)
    return f"up to {remaining} s left" if remaining < 120 else f"up to {round(remaining / 60):,} min left"


@contextmanager
def _progress_bar() -> Iterator[Callable[[int, int], None]]:
    """The bar appears with the first report, which says how many fits there are."""
    with ExitStack() as stack:
        bar: Any = None
        started, reused = 0.0, 0

        def report(done: int, total: int) -> None:
            nonlocal bar, started, reused
            if bar is None:
                started, reused = time.monotonic(), done
                if done:
                    tell(f"Reusing {done:,} of {total:,} fits from an earlier measurement.")
                bar = stack.enter_context(
                    click.progressbar(
                        length=total,
                        label="Training",
                        file=sys.stderr,
                        show_pos=True,
                        show_eta=False,
                        item_show_func=lambda text: text,
                        hidden=not sys.stderr.isatty(),
                    )
                )
            bar.length = total
            bar.update(done - bar.pos, _time_left(time.monotonic() - started, done - reused, total - done))

        yield report
