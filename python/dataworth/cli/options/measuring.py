"""The options that say what to measure on a table, for every command that measures."""

import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

import click

from dataworth.cli.options.files import read_table_from, table_options
from dataworth.cli.options.prices import stacked
from dataworth.cli.options.types import AMOUNT, SHARE, parse_number
from dataworth.cli.output import tell, warn_of
from dataworth.measuring.learners import DEFAULT_LEARNER
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError

# Below this many cells, starting workers takes longer than they save.
LEAST_PARALLEL_CELLS = 20_000
# Each worker holds a training set of its own.
MOST_DEFAULT_JOBS = 4
_ARGUMENT = re.compile(
    r"^(cv|scheduler|sizes|repeats|unit|n_jobs|random_state)\b"
    r"|(?<![^ ])(f[pn]_cost|cost_matrix|test_size|sample_weight|time_budget)\b"
)
_FLAGS = {
    "cv": "--folds",
    "sizes": "--train-sizes",
    "n_jobs": "--jobs",
    "random_state": "--seed",
    "sample_weight": "--weight",
}
_NAMED_ALIKE = ("metric", "positive", "fp_cost", "fn_cost", "unit", "test_size", "repeats", "time_budget")


def _sizes(context: click.Context, option: click.Parameter, text: str | None) -> list[float] | None:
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


# What `measure_from` reads.
measure_options = stacked(
    click.option(
        "--target", metavar="COL", help="The column to predict: its name, or its number (-1 is the last)."
    ),
    click.option(
        "--learner",
        metavar="NAME",
        multiple=True,
        help="What to train: tree, forest, boosting, logistic, naive-bayes, svm, a plugin's learner, or a "
        f"path such as 'sklearn.svm.SVC(C=10)'. Repeat it to compare several.  [default: {DEFAULT_LEARNER}]",
    ),
    click.option(
        "--metric",
        metavar="NAME",
        help="The loss: error, balanced-error, 1-f1, 1-auc, log-loss, mae, mse, rmse, or a scikit-learn "
        "scorer.  [default: error for classes, mae for amounts]",
    ),
    click.option("--positive", metavar="CLASS", help="The class to detect.  [default: 1, yes, or the rarer]"),
    click.option(
        "--fp-cost", type=AMOUNT, metavar="AMOUNT", help="What a false positive costs. Needs --fn-cost."
    ),
    click.option("--fn-cost", type=AMOUNT, metavar="AMOUNT", help="What a false negative costs."),
    click.option(
        "--cost-matrix",
        metavar="FILE",
        help="What each mistake costs: a table with a row for each true class, named in the first column, "
        "and a column for each predicted class.",
    ),
    click.option(
        "--group", metavar="COL", help="Rows that share this column never both train and score a fit."
    ),
    click.option(
        "--unit",
        type=click.Choice(["rows", "groups"]),
        default="rows",
        help="What sizes, and so prices, count.",
    ),
    click.option(
        "--time", metavar="COL", help="Score on the latest rows by this column, and train on earlier ones."
    ),
    click.option("--weight", metavar="COL", help="How much each row counts, in training and in scoring."),
    click.option(
        "--drop", metavar="COL", multiple=True, help="A column that is no feature. May be repeated."
    ),
    click.option("--test", metavar="FILE", help="A fixed test set, with the same columns."),
    click.option(
        "--protocol",
        type=click.Choice(["weiss-tian", "last"]),
        help="Measure as that paper did: its held-out share, sizes and runs, where those are not given.",
    ),
    click.option(
        "--train-sizes",
        metavar="LIST",
        callback=_sizes,
        help="Sizes to train at: 100,200,400 or 0.25,0.5,1.0.",
    ),
    click.option("--folds", type=int, metavar="N", help="Folds of cross-validation.  [default: 5]"),
    click.option(
        "--test-size", type=SHARE, metavar="SHARE", help="Hold out this share at random, without folds."
    ),
    click.option(
        "--repeats", type=int, metavar="N", help="How often to split anew.  [default: more on few rows]"
    ),
    click.option(
        "--time-budget", type=float, metavar="SECONDS", help="Trim the runs to end in about this time."
    ),
    click.option("--seed", type=int, default=0, metavar="N", help="The same seed gives the same errors."),
    click.option(
        "--jobs",
        type=int,
        metavar="N",
        help=f"Fits at a time; -1 for all cores.  [default: up to {MOST_DEFAULT_JOBS}]",
    ),
    click.option(
        "--keep-fits",
        metavar="FILE",
        help="Keep each fit in this file as it ends, and reuse those whose data and learner are unchanged.",
    ),
    click.option(
        "--scheduler", metavar="ADDRESS", help="Train on the workers of a Dask scheduler: tcp://host:8786."
    ),
    table_options,
)


def measure_from(data_path: str, options: Mapping[str, Any]) -> list[Curve]:
    """A curve for each --learner. Their warnings are the caller's to print, since a plan repeats them."""
    from dataworth.api.measure import measure_learners

    request = request_from(data_path, options)
    with training_shown() as progress:
        curves = measure_learners(options["learner"] or [DEFAULT_LEARNER], **request, progress=progress)
    for curve in curves:
        sizes = curve.sizes
        tell(
            f"Measured the {curve.metric} of {curve.learner} in {len(curve):,} fits, at {len(sizes)} sizes "
            f"from {sizes[0]:,} to {sizes[-1]:,} {curve.unit}."
        )
    return curves


def request_from(data_path: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments of `measure`, but for the learner. Reads the tables, and says what they hold."""
    from joblib import cpu_count

    table = read_table_from(data_path, options)
    if options["target"] is None:
        last = table.frame.columns[-1]
        as_curve = " If the file is a learning curve, put --curve before it." if "curve" in options else ""
        raise InputError(
            f"Say which column to predict, as in --target {last!r}, or -1 for the last.{as_curve}"
        )
    target = table.column(options["target"])
    roles = {
        role: table.column(options[role]) for role in ("group", "time", "weight") if options[role] is not None
    }
    dropped = [table.column(name) for name in options["drop"]]
    if target in [*roles.values(), *dropped]:
        raise InputError(f"{target!r} is the target, so it cannot have another part too. Check the columns.")
    tell(table.describe(target))
    warn_of(table.warnings)
    test = None if options["test"] is None else read_table_from(options["test"], options)
    if test is not None:
        tell(test.describe(target))
        warn_of(test.warnings)
    worth_workers = table.frame.height * table.frame.width >= LEAST_PARALLEL_CELLS
    default_jobs = min(cpu_count(), MOST_DEFAULT_JOBS) if worth_workers else 1
    return {
        "X": table.frame,
        "y": target,
        "groups": roles.get("group"),
        "time": roles.get("time"),
        "sample_weight": roles.get("weight"),
        "drop": dropped,
        "test": None if test is None else (test.frame, target),
        "sizes": options["train_sizes"],
        "cv": options["folds"],
        "random_state": options["seed"],
        "n_jobs": default_jobs if options["jobs"] is None else options["jobs"],
        "cost_matrix": None if options["cost_matrix"] is None else _read_cost_matrix(options["cost_matrix"]),
    } | {name: options[name] for name in (*_NAMED_ALIKE, "protocol", "keep_fits", "scheduler")}


@contextmanager
def training_shown() -> Iterator[Callable[[int, int], None] | None]:
    """Gives `measure` its `progress`, and words its refusals for the command line."""
    with _progress_bar() as progress, _naming_flags():
        yield progress


def _read_cost_matrix(path: str) -> dict[Any, dict[str, Any]]:
    frame = read_table_from(path, {"header": True}).frame
    return {true: dict(zip(frame.columns[1:], costs, strict=True)) for true, *costs in frame.rows()}


@contextmanager
def _naming_flags() -> Iterator[None]:
    """A refusal names Python's arguments, and the user typed flags."""
    try:
        yield
    except InputError as refusal:
        ours, mark, learners_own = str(refusal).partition("the cause was")
        reworded = _ARGUMENT.sub(lambda found: _FLAGS.get(found[0], f"--{found[0]}".replace("_", "-")), ours)
        raise InputError(reworded + mark + learners_own) from None


@contextmanager
def _progress_bar() -> Iterator[Callable[[int, int], None]]:
    """The bar appears with the first report, which says how many fits there are."""
    with ExitStack() as stack:
        bar = None

        def report(done: int, total: int) -> None:
            nonlocal bar
            if bar is None:
                if done:
                    tell(f"Reusing {done:,} of {total:,} fits, which an earlier measurement kept.")
                bar = stack.enter_context(
                    click.progressbar(
                        length=total,
                        label="Training",
                        file=sys.stderr,
                        show_pos=True,
                        hidden=not sys.stderr.isatty(),
                    )
                )
            bar.length = total
            bar.update(done - bar.pos)

        yield report
