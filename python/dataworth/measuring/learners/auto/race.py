"""Chooses among learners with a few fits of growing size, dropping those that fall behind.

The race has folds of its own, and none of its fits enters the curve. It may still share rows with the curve,
so a learner that won by luck would look a little too good there. That is why a later learner must lead an
earlier one by more than the noise.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, wraps
from typing import Any, NamedTuple

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor

from dataworth.measuring.data.dataset import Dataset
from dataworth.measuring.data.frames import RowIndices
from dataworth.measuring.learners import LEAST_RACE_ROWS
from dataworth.measuring.learners.trainers import Trainer
from dataworth.measuring.metrics.losses import Metric, Scoring, response_methods
from dataworth.measuring.metrics.scorers import settled
from dataworth.measuring.request import Request
from dataworth.measuring.running.process_state import one_thread, recorded_warnings
from dataworth.measuring.sampling.splits import make_splits
from dataworth.measuring.sampling.subsets import stratified_order
from dataworth.model.checks import Floats
from dataworth.model.curve import LEAST_RANDOM_ROWS
from dataworth.model.errors import InputError
from dataworth.model.losses import StandIn

ROUND_SIZES = (1_000, 4_000, 16_000)
MOST_SCORING_ROWS = 6_000
# The test rows are divided into blocks. The variance between blocks estimates the noise of any metric.
MOST_BLOCKS = 10
LEAST_BLOCK_ROWS = 5
# A lead of less than this share of the loss is not worth a slower learner.
LEAST_WINNING_LEAD = 0.015
# With each doubling of the rows, a learner that is not linear may close a gap of this share of the loss.
GAIN_PER_DOUBLING = 0.1
_LINEAR = ("logistic", "linear-text")
# The lead, in standard errors, to win, to drop a rival early, and for both if no learner beats a constant.
WINNING, DROPPING, CERTAIN = 1.0, 2.0, 3.0


class _Round(NamedTuple):
    split: int
    train: RowIndices
    blocks: list[RowIndices]


def race(
    trainers: Sequence[Trainer],
    data: Dataset,
    metric: Metric,
    rows: RowIndices,
    *,
    largest: int,
    rng: np.random.Generator,
) -> Trainer:
    """The first of the trainers that is not behind the best. The race uses only `rows`."""
    rounds = (
        _make_rounds(data, metric, rows, largest, rng)
        if len(trainers) > 1 and len(rows) >= LEAST_RACE_ROWS
        else []
    )
    remaining, winner, baseline = list(trainers), trainers[0], _baseline(trainers[0])
    by_split: dict[int, tuple[int, dict[str, Floats]]] = {}
    for round_ in rounds:
        size = len(round_.train)
        losses = _run_round([*remaining, baseline], round_, metric)
        if not (remaining := [each for each in remaining if each.name in losses]):
            break
        by_split[round_.split] = size, losses
        # Pool the rounds that used other splits and at least half as many rows.
        recent = [each for n, each in by_split.values() if 2 * n >= size]
        pooled = {
            name: np.concatenate([each[name] for each in recent])
            for name in losses
            if all(name in each for each in recent)
        }
        best = min((pooled[each.name] for each in remaining), key=np.mean)
        learns = baseline.name not in pooled or _is_behind(pooled[baseline.name], best, CERTAIN)
        winner = next(
            each
            for each in remaining
            if not _is_behind(pooled[each.name], best, WINNING if learns else CERTAIN, LEAST_WINNING_LEAD)
        )
        allowance = GAIN_PER_DOUBLING * np.log2(max(largest / size, 1))
        remaining = [
            each
            for each in remaining
            if not _is_behind(
                pooled[each.name],
                best,
                DROPPING if learns else CERTAIN,
                allowance * (each.name not in _LINEAR),
            )
        ]
        if len(recent) > 1 and not allowance:
            # With most of the evidence in, a slower learner that is not ahead will not win.
            slower = remaining[remaining.index(winner) + 1 :] if winner in remaining else []
            remaining = [
                each
                for each in remaining
                if each not in slower or pooled[each.name].mean() < pooled[winner.name].mean()
            ]
        if len(remaining) == 1:
            return remaining[0]
    return winner


def _is_behind(losses: Floats, best: Floats, errors: float, share: float = 0.0) -> bool:
    """Whether the gap exceeds both so many standard errors, and that share of the best loss."""
    gaps = losses - best
    noise = gaps.std(ddof=1) / np.sqrt(gaps.size) if gaps.size > 1 else np.inf
    return bool(gaps.mean() > max(errors * noise, share * best.mean()))


def _baseline(trainer: Trainer) -> Trainer:
    model = DummyRegressor() if trainer.labels.task == "regression" else DummyClassifier()
    return replace(trainer, name="", estimators=(model,))


def _make_rounds(
    data: Dataset, metric: Metric, rows: RowIndices, largest: int, rng: np.random.Generator
) -> list[_Round]:
    """The rounds of the race. Their splits respect groups and times. Without such splits there are none."""
    assert data.labels is not None
    part = replace(
        data,
        labels=replace(data.labels, values=data.labels.values[rows]),
        owned=len(rows),
        positions=rows,
        groups=None if data.groups is None else np.unique(data.groups[rows], return_inverse=True)[1],
        times=None if data.times is None else np.unique(data.times[rows], return_inverse=True)[1],
    )
    try:
        splits = make_splits(part, Request(X=None, repeats=1), most_folds=len(ROUND_SIZES), rng=rng)
    except InputError:
        return []
    rounds, strata = [], data.strata
    for index, size in enumerate(ROUND_SIZES):
        split = splits[index % len(splits)]
        train = stratified_order(rows[split.train], strata, rng)[: min(size, largest)]
        test = stratified_order(_random_rows(rows[split.test], data), strata, rng)[
            : min(2 * size, MOST_SCORING_ROWS)
        ]
        count = min(MOST_BLOCKS, len(test) // LEAST_BLOCK_ROWS)
        if metric.needs_every_class and len(present := np.unique(strata[test], return_counts=True)[1]) > 1:
            count = min(count, np.sort(present)[-2])
        by_stratum = test[np.argsort(strata[test], kind="stable")]
        rounds.append(_Round(index % len(splits), train, [by_stratum[at::count] for at in range(count)]))
    return [each for each in rounds if each.blocks]


def _random_rows(rows: RowIndices, data: Dataset) -> RowIndices:
    """Only the random rows, if there are enough. Rows that a model found hard are biased against it."""
    random = rows if data.rounds is None else rows[data.rounds[rows] == 0]
    return random if len(random) >= LEAST_RANDOM_ROWS else rows


def _run_round(trainers: Sequence[Trainer], round_: _Round, metric: Metric) -> dict[str, Floats]:
    """Each trainer's loss on each block. A trainer that fails is left out, and so is an undefined block."""
    scores, perfect = {}, []
    with one_thread(), recorded_warnings():
        for trainer in trainers:
            with suppress(Exception):
                scorings = _block_scorings(trainer, round_)
                values = np.array([_or_nan(metric.measure, each) for each in scorings])
                if np.isfinite(values).any():
                    scores[trainer.name] = values
                if metric.scorer is not None and metric.reference is not None:
                    perfect.append(metric.reference(scorings[0]))
    if not scores or not (defined := np.isfinite(list(scores.values())).all(axis=0)).any():
        return {}
    every_score = np.concatenate([each[defined] for each in scores.values()])
    metric = settled(metric, every_score, [each for each in perfect if np.isfinite(each)])
    return {name: metric.as_losses(each[defined]) for name, each in scores.items()}


def _block_scorings(trainer: Trainer, round_: _Round) -> list[Scoring]:
    """All blocks are predicted in one call, because a call to an ensemble is slow however few its rows."""
    trained, test = trainer.train(0, round_.train), np.concatenate(round_.blocks)

    @cache
    def outputs(method: str) -> list[Any]:
        output = getattr(trained.model, method)(trainer.features_of(trained, test))
        return np.split(output, np.cumsum([len(block) for block in round_.blocks]))

    def stand_in(block: int) -> StandIn:
        def cached_method(method: str) -> Any:
            return wraps(getattr(trained.model, method))(lambda X: outputs(method)[block])

        return StandIn(
            trained.model, **{method: cached_method(method) for method in response_methods(trained.model)}
        )

    return [
        trainer.scoring(trained, rows)._replace(model=stand_in(block))
        for block, rows in enumerate(round_.blocks)
    ]


def _or_nan(measure: Any, scoring: Scoring) -> float:
    try:
        return float(measure(scoring))
    except (ValueError, ZeroDivisionError):  # The metric is not defined on these rows.
        return np.nan
