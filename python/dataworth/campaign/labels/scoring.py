"""A measurement in which all labels are used for training, and only trusted ones for testing."""

from dataclasses import replace

import numpy as np

from dataworth.campaign.books import Books
from dataworth.campaign.labels.sources import representative_rows, rows_from_source, trusted_rows
from dataworth.measuring.experiment import Experiment
from dataworth.measuring.sampling.subsets import draw_subsets
from dataworth.model.curve import LEAST_RANDOM_ROWS
from dataworth.model.errors import InputError
from dataworth.model.notice import Notice
from dataworth.model.wording import counted, listed

_TEST_ROWS_REUSED = (
    "The only trusted test rows also trained the model that chose the other rows. This can make the measured "
    "loss several points too high, so the size of the order and its saving may be wrong. For a reliable "
    "plan, export the rows, and start a new campaign with a fixed test set of other trusted rows: --test "
    "FILE (measuring={'test': (X, y)} in Python)."
)


def scored_on_trusted_rows(books: Books, experiment: Experiment) -> tuple[Experiment, int]:
    """The experiment with only trusted test rows, and their number. A fixed test set is trusted."""
    data, work = experiment.data, experiment.work
    if data.fixed_test.size:
        return experiment, data.fixed_test.size
    is_trusted = trusted_rows(books)
    may_score = is_trusted & representative_rows(books, data.rounds)
    runs = [replace(run, test=run.test[may_score[run.test]]) for run in work.runs]
    count = np.unique(np.concatenate([run.test for run in runs])).size
    names = listed(books.untrusted_suppliers)
    if count < LEAST_RANDOM_ROWS:
        raise InputError(
            f"Labels from {names} are not trusted, and only {counted(count, 'random rows')} with a trusted "
            "label can be used for testing. Add 100 or more from a supplier that you trust. If you do "
            "trust these labels, change the campaign with --trusted NAME (trusted= in Python)."
        )
    message = (
        f"The {counted(int(np.sum(~is_trusted)), 'labels')} from {names} are not trusted, so they are used "
        f"for training but not for testing. The loss was measured on {count:,} trusted labels."
    )
    work = replace(work, runs=tuple(run for run in runs if run.test.size))
    notices = (*experiment.notices, Notice("untrusted-labels", message))
    if data.rounds is not None and data.rounds.any():
        notices += (Notice("test-rows-reused", _TEST_ROWS_REUSED, serious=True),)
    return replace(experiment, work=work, notices=notices), count


def with_next_supplier_last(books: Books, experiment: Experiment) -> Experiment:
    """Put the next supplier's rows last in the subsets, so that the curve's end shows what they add."""
    data, request = experiment.data, experiment.request
    rounds = np.zeros(data.owned, np.int64) if data.rounds is None else data.rounds
    rounds = rounds + (rounds.max() + 1) * rows_from_source(books, books.terms[-1].supplier)
    rng = np.random.default_rng(request.random_state)
    runs = tuple(
        replace(
            run,
            subsets=draw_subsets(
                run.subsets.order,
                data.strata,
                data.groups,
                has_classes=data.has_classes,
                count_groups=request.unit == "groups",
                rounds=rounds,
                rng=rng,
            ),
        )
        for run in experiment.work.runs
    )
    return replace(experiment, work=replace(experiment.work, runs=runs))
