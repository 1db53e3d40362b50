"""Finds drift: the latest rows are harder than the earlier ones, or have a different mix of labels."""

import numpy as np
from scipy.stats import chi2_contingency, norm

from dataworth.measuring.data.dataset import Dataset
from dataworth.measuring.data.frames import RowIndices
from dataworth.measuring.data.labels import Labels
from dataworth.measuring.learners import builtin
from dataworth.model import wording
from dataworth.model.checks import Floats
from dataworth.model.notice import Notice

MOST_SAMPLED_ROWS = 4_000
LEAST_SAMPLED_ROWS = 20
DRIFT_SIGNIFICANCE = 0.001
NOTABLE_RISE = 1.2
NOTABLE_SHIFT = 0.03


def find_drift(data: Dataset, labels: Labels, early: RowIndices, late: RowIndices) -> list[Notice]:
    """A forest trained on early rows is scored on other early rows, and on late ones."""
    rng = np.random.default_rng(0)
    unit = early if data.groups is None else data.groups[early]
    held_out = rng.uniform(size=unit.max() + 1)[unit] < 0.25
    train, before, after = (
        rng.permutation(rows)[:MOST_SAMPLED_ROWS] for rows in (early[~held_out], early[held_out], late)
    )
    if min(len(train), len(before), len(after)) < LEAST_SAMPLED_ROWS:
        return []
    model = builtin.forest(labels.task, 0).set_params(estimator__n_estimators=30)
    model.fit(data.columns[train], labels[train])

    def losses(rows: RowIndices) -> Floats:
        predicted = model.predict(data.columns[rows])
        if labels.task == "regression":
            return np.asarray(np.abs(predicted - labels[rows]).reshape(len(rows), -1).mean(axis=1))
        return np.asarray((predicted != labels[rows]).reshape(len(rows), -1).any(axis=1), dtype=np.float64)

    old, new = losses(before), losses(after)
    advice = "More old rows may help less than the curve suggests. Buy recent rows, and measure again."
    if new.mean() > NOTABLE_RISE * old.mean() and _is_significantly_higher(old, new):
        metric = "mae" if labels.task == "regression" else "error"
        message = (
            f"The data drifts: a forest trained on the earlier rows has an {metric} of "
            f"{wording.loss(old.mean(), metric)} on other early rows, and "
            f"{wording.loss(new.mean(), metric)} on the latest rows. {advice}"
        )
        return [Notice("drift", message, serious=True)]
    counts = np.array(
        [np.bincount(labels.strata[rows], minlength=labels.strata.max() + 1) for rows in (early, late)]
    )
    counts = counts[:, counts.any(axis=0)]
    shift = np.abs(counts[0] / len(early) - counts[1] / len(late)).sum() / 2
    # Rows of one group are not independent evidence.
    independent = 1.0 if data.groups is None else len(np.unique(data.groups[late])) / len(late)
    if shift > NOTABLE_SHIFT and chi2_contingency(counts * independent).pvalue < DRIFT_SIGNIFICANCE:
        return [
            Notice(
                "drift",
                f"The data drifts: the mix of labels differs by {shift:.0%} in the latest rows. {advice}",
            )
        ]
    return []


def _is_significantly_higher(old: Floats, new: Floats) -> bool:
    spread = np.sqrt(old.var() / len(old) + new.var() / len(new))
    return bool(new.mean() - old.mean() > norm.isf(DRIFT_SIGNIFICANCE) * spread)
