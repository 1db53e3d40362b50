"""Finds classes that are too rare to be in both the training set and the test set."""

from collections.abc import Iterator, Sequence

import numpy as np

from dataworth.measuring.data.frames import Values
from dataworth.measuring.data.labels import Labels
from dataworth.measuring.running.job import Run
from dataworth.model.notice import Notice
from dataworth.model.wording import listed

# Beyond these shares of the rows, the curve no longer represents the data.
MOST_UNSCORED_SHARE = 0.02
MOST_UNTRAINED_SHARE = 0.1


def find_rare_classes(labels: Labels, runs: Sequence[Run]) -> Iterator[Notice]:
    if labels.classes is None:
        return
    counts = np.bincount(labels.values)
    if (lone := labels.classes[counts == 1]).size:
        yield Notice(
            "single-row-classes",
            f"{_subject(lone)} only one row, which is always used for training and never for testing. The "
            "curve says nothing about such a class. Get more rows of it, or merge it with another class.",
            serious=len(lone) > MOST_UNSCORED_SHARE * len(labels.values),
        )
    unseen = [np.bincount(labels.values[run.subsets.order], minlength=len(counts)) == 0 for run in runs]
    if (absent := labels.classes[np.any(unseen, axis=0) & (counts > 1)]).size:
        share = np.mean(
            [each[labels.values[run.test]].mean() for each, run in zip(unseen, runs, strict=True)]
        )
        yield Notice(
            "untrained-classes",
            f"{_subject(absent)} no training row in some splits, so those fits cannot predict it. Check its "
            "spelling, or get rows of it from more groups or earlier times.",
            serious=bool(share > MOST_UNTRAINED_SHARE),
        )


def _subject(classes: Values) -> str:
    shown = listed(repr(str(each)) for each in classes)
    return f"The class {shown} has" if len(classes) == 1 else f"{len(classes):,} classes ({shown}) each have"
