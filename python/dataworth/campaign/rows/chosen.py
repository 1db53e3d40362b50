"""Detects a delivery that is much nearer the decision boundary than random rows, as in active learning."""

from typing import Any

import numpy as np
from scipy.stats import mannwhitneyu

from dataworth.api.pool import candidates_of
from dataworth.campaign.rows.layout import is_regression
from dataworth.campaign.rows.store import StoredRows
from dataworth.measuring.options import MeasureOptions
from dataworth.model.checks import Ints
from dataworth.model.errors import DataworthError
from dataworth.model.notice import Notice

LOOKS_CHOSEN = "delivery-looks-chosen"
_LEAST_ROWS = 20
_MOST_ROWS = 3_000
_FOLDS = 3
_SIGNIFICANCE = 0.001
# The chance that the model is less sure of a delivered row than of a random one. Random deliveries have 0.5.
_NOTABLE = 0.65


def find_choosing(
    held: StoredRows, rounds: Ints | None, new: StoredRows, learner: Any, options: MeasureOptions
) -> list[Notice]:
    """Compare the delivery's margins with the out-of-fold margins of the random rows that are owned."""
    rng = np.random.default_rng(0)
    places = rng.permutation(len(held))[:_MOST_ROWS]
    is_random = np.ones(places.size, dtype=bool) if rounds is None else rounds[places] == 0
    if min(is_random.sum(), len(new)) < _LEAST_ROWS or is_regression(held):
        return []
    features = new.at(rng.permutation(len(new))[:_MOST_ROWS]).as_given()[0]
    margins = np.zeros(places.size), np.zeros(features.shape[0])
    try:
        candidates = candidates_of(learner, *held.at(places).as_given(), features, options)
        folds = np.arange(places.size) % _FOLDS
        with candidates.explaining_failure():
            for fold in range(_FOLDS):
                judge = candidates.judge_on(np.flatnonzero(folds != fold))
                scored = np.flatnonzero(folds == fold)
                margins[0][scored] = judge.of_labelled(scored).margins
                # Each delivered row is judged by one model, as each owned row is.
                margins[1][fold::_FOLDS] = judge.of_pool(candidates.pool.features).margins[fold::_FOLDS]
    except DataworthError:
        # A failing learner must not block the delivery. The next measurement reports the error.
        return []
    test = mannwhitneyu(margins[0][is_random], margins[1], alternative="greater")
    share = test.statistic / (is_random.sum() * margins[1].size)
    if not (share > _NOTABLE and test.pvalue < _SIGNIFICANCE):
        return []
    message = (
        "The delivery looks chosen, as by active learning: the model is less sure of its typical row than "
        f"of {share:.0%} of random rows. Cross-validation on such rows overestimates the loss, often "
        "several times over. If they were chosen, withdraw the delivery and add it again with --chosen "
        "(chosen=True in Python), so that only random rows are used for testing."
    )
    return [Notice(LOOKS_CHOSEN, message, serious=True)]
