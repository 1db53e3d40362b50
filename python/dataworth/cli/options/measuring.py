"""The flags that say what to measure on a table, for every command that measures."""

import logging
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal, cast

import click

from dataworth.cli.options.columns import ColumnFlags
from dataworth.cli.options.files import TableFlags
from dataworth.cli.options.types import AMOUNT, SHARE, OpenChoice, parse_number
from dataworth.cli.output import warn_of
from dataworth.cli.training import MOST_DEFAULT_JOBS, default_jobs, tell_measured, training_shown
from dataworth.measuring.learners import DEFAULT_LEARNER
from dataworth.measuring.options import MeasureOptions
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError
from dataworth.readers.log import quoted
from dataworth.readers.table import Table, load_table

if TYPE_CHECKING:
    import polars as pl

# Below this many cells, starting workers takes longer than they save.
_MIN_PARALLEL_CELLS = 20_000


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
    columns: ColumnFlags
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
            tell_measured(learner, curve)
        return curves

    def read(
        self, path: str | Table, *, suggest_curve: bool, splits_labels: bool = False
    ) -> tuple["pl.DataFrame", Any, MeasureOptions]:
        """The rows, the target and the options of `measure`. Prints a description of each table.

        `suggest_curve` is for commands that also take --curve, since the file may be a curve. Without
        `splits_labels`, each set of labels stays one class.
        """
        if self.verbose:
            logging.basicConfig(format="%(message)s")
            logging.getLogger("dataworth").setLevel(logging.DEBUG)
        table = path if isinstance(path, Table) else self.table.read(path)
        target = self.columns.target_in(table, suggest_curve=suggest_curve, splits_labels=splits_labels)
        options = self.columns.options(table, target)
        frame = target.prepare(table)
        test = None if self.test is None else (target.prepare(self.table.read(self.test)), target.argument)
        jobs = self.jobs
        if jobs is None:
            jobs = default_jobs() if frame.height * frame.width >= _MIN_PARALLEL_CELLS else 1
        options |= MeasureOptions(
            test=test,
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
        return frame, target.argument, options


def _read_cost_matrix(path: str) -> dict[Any, dict[str, Any]]:
    table = load_table(path, header=True)
    warn_of(table.warnings)
    frame, classes = table.frame, table.frame.to_series().drop_nulls()
    if (repeated := classes.filter(classes.is_duplicated())).len():
        raise InputError(f"{table.source} has several rows for the class {quoted(repeated[0])}. Keep one.")
    return {true: dict(zip(frame.columns[1:], costs, strict=True)) for true, *costs in frame.rows()}
