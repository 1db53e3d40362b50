"""Scores models that were trained on growing sets of rows, all on the same held-out rows."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from dataworth.measuring.data.frames import RowIndices
from dataworth.measuring.experiment import Experiment
from dataworth.measuring.learners.trainers import Trained, Trainer
from dataworth.measuring.metrics.scorers import settled
from dataworth.measuring.running.process_state import one_thread, recorded_warnings
from dataworth.model.checks import Floats
from dataworth.model.errors import InputError

BLOCKS = 10


class Model(NamedTuple):
    """A learner, and the rows that train it."""

    trainer: Trainer
    rows: RowIndices


class PairedLosses(NamedTuple):
    """Each model's loss on each block of the test rows.

    Attributes:
        losses: A row for each model, and a column for each block.
        weights: Each block's share of the test rows.
        kept: For each model, the mean share of its training rows that cross-validation left for training.
    """

    losses: Floats
    weights: Floats
    kept: Floats


def paired_losses(experiment: Experiment, models: Sequence[Model], scoring_rows: RowIndices) -> PairedLosses:
    """Each model predicts the rows that it did not train on. Its training rows are cross-validated."""
    data, metric = experiment.data, experiment.work.metric
    blocks = _blocks(experiment, scoring_rows)
    try:
        with one_thread(), recorded_warnings():
            scored = [_score(experiment, model, blocks) for model in models]
    except InputError:
        raise
    except Exception as cause:
        raise InputError(
            f"{models[0].trainer.name} could not be trained and scored on the rows of each order ({cause}). "
            "Fix that error, or try again when there are more rows."
        ) from cause
    values, kept = (np.array(each) for each in zip(*scored, strict=True))
    metric = settled(metric, values.ravel(), _perfect_values(experiment, models[-1], blocks))
    model_of = np.repeat(np.arange(len(models)), len(blocks))
    losses = metric.pooled(model_of, metric.as_losses(values.ravel())).reshape(values.shape)
    weights = np.array([rows.size if data.weights is None else data.weights[rows].sum() for rows in blocks])
    return PairedLosses(losses, weights / weights.sum(), kept)


def _blocks(experiment: Experiment, rows: RowIndices) -> list[RowIndices]:
    """Assign whole groups to blocks at random. Rows with times are cut into periods instead."""
    data, count = experiment.data, BLOCKS
    rows = np.random.default_rng(experiment.request.random_state).permutation(rows)
    if experiment.work.metric.needs_every_class and data.has_classes:
        rows = rows[np.argsort(data.strata[rows], kind="stable")]
        count = min(count, max(int(np.sort(np.bincount(data.strata[rows], minlength=2))[-2]), 2))
    elif data.times is not None and data.groups is None:
        return np.array_split(rows[np.argsort(data.times[rows], kind="stable")], min(count, rows.size))
    _, first, unit = np.unique(_units(experiment)[rows], return_index=True, return_inverse=True)
    block = np.argsort(np.argsort(first))[unit] % count
    return [rows[block == each] for each in np.unique(block)]


def _units(experiment: Experiment) -> RowIndices:
    data = experiment.data
    return np.arange(len(data.positions)) if data.groups is None else data.groups


def _score(experiment: Experiment, model: Model, blocks: Sequence[RowIndices]) -> tuple[list[float], float]:
    """The metric's value on each block, and the share of the training rows that was kept."""
    units, trainer = _units(experiment), model.trainer

    def value(trained: Trained, rows: RowIndices) -> float:
        if not np.isfinite(result := experiment.work.metric.measure(trainer.scoring(trained, rows))):
            raise ValueError(f"{experiment.work.metric.name} is {result}")
        return result

    unseen = [rows[~np.isin(units[rows], units[model.rows])] for rows in blocks]
    whole = trainer.train(0, model.rows) if any(rows.size for rows in unseen) else None
    values, kept = [], []
    for rows, new_rows in zip(blocks, unseen, strict=True):
        if whole is not None and new_rows.size == rows.size:
            values.append(value(whole, rows))
            kept.append(1.0)
            continue
        fold = trainer.train(0, model.rows[~np.isin(units[model.rows], units[rows])])
        share = change = 0.0
        if whole is not None and new_rows.size:
            with suppress(ValueError, ZeroDivisionError):  # The metric may not be defined on so few rows.
                change, share = value(whole, new_rows) - value(fold, new_rows), new_rows.size / rows.size
        # For a mean over rows, this is the same as letting the whole model predict the rows that it can.
        values.append(value(fold, rows) + share * change)
        kept.append(share + (1 - share) * fold.rows.size / model.rows.size)
    return values, float(np.mean(kept))


def _perfect_values(experiment: Experiment, model: Model, blocks: Sequence[RowIndices]) -> list[float]:
    """The score of perfect predictions, if the metric is a scorer whose best value is unknown."""
    metric = experiment.work.metric
    if metric.scorer_loss is None or metric.reference is None:
        return []
    with recorded_warnings():
        value = metric.reference(model.trainer.scoring(model.trainer.train(0, model.rows), blocks[0]))
    return [] if np.isnan(value) else [value]
