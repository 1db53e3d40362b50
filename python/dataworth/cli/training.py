"""What the commands that train models share: the progress bar, the messages and the number of jobs."""

import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import click

from dataworth.cli.output import tell
from dataworth.measuring.learners import AUTO
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError, with_arguments_renamed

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


def default_jobs() -> int:
    """How many fits to run in parallel, if the data is large enough to make that worthwhile."""
    from joblib import cpu_count

    return int(min(cpu_count(), MOST_DEFAULT_JOBS))


@contextmanager
def training_shown() -> Iterator[Callable[[int, int], None] | None]:
    """Yields a `progress` callback for `measure`, and makes its errors name flags instead of arguments."""
    with _progress_bar() as progress:
        try:
            yield progress
        except InputError as refusal:
            raise InputError(with_arguments_renamed(refusal, _FLAG_OF_ARGUMENT)) from None


def tell_chosen_learner(learner: str, curve: Curve) -> None:
    if learner == AUTO.name:
        tell(f"Chose the learner {curve.learner} for this table. To use another, give --learner.")


def tell_measured(learner: str, curve: Curve) -> None:
    tell_chosen_learner(learner, curve)
    sizes = curve.sizes
    tell(
        f"Measured the {curve.metric} of {curve.learner} in {len(curve):,} fits, "
        f"at {len(sizes)} sizes from {sizes[0]:,} to {sizes[-1]:,} {curve.unit}."
    )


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
