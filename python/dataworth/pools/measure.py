"""Measuring a curve on rows that were chosen from a pool."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from dataworth.measuring.data.frames import RowIndices, take_rows
from dataworth.measuring.experiment import Experiment, scored_on_random_rows
from dataworth.measuring.measure import run_experiment
from dataworth.measuring.metrics.scorers import takes_weights
from dataworth.measuring.request import Request
from dataworth.measuring.sampling.splits import DEFAULT_FOLDS, make_splits
from dataworth.model.checks import Bools, Ints
from dataworth.model.curve import LEAST_RANDOM_ROWS, Curve
from dataworth.model.errors import InputError
from dataworth.model.notice import Notice
from dataworth.pools.candidates import Candidates
from dataworth.pools.evidence import (
    Assessment,
    ChosenRows,
    PoolEvidence,
    pool_evidence,
    random_evidence,
    scoring_weights,
)
from dataworth.pools.selectors import AUTO, RANDOM, Selector

_SAMPLE_ROWS = 20_000
_RANKING_ROWS = 500
_MOST_REFITS = 8


def measure_with_pool(
    candidates: Candidates, selector: Selector, scored: tuple[Experiment, int] | None = None
) -> tuple[Curve, PoolEvidence]:
    """The curve in the order of purchase, scored as future rows would score it.

    `scored` has the experiment with its test rows cut down to a fair sample, and the size of that.
    """
    data, request = candidates.data, candidates.request
    experiment, fair_rows = scored or (candidates.experiment, data.fixed_test.size)
    is_regression = candidates.labels.classes is None
    if not candidates.rounds.any() and (selector == RANDOM or (selector == AUTO and is_regression)):
        [curve] = run_experiment(experiment)
        return curve, random_evidence(curve.owned + candidates.pool.units)

    order, units = _purchase_order(candidates)
    with candidates.explaining_failure():
        assessment = _assess(candidates, order, units)
    evidence = pool_evidence(assessment)
    if fair_rows and evidence.scoring_rows is not None:
        evidence = replace(evidence, error=None, scoring_rows=fair_rows)
    elif evidence.scoring_rows is not None:
        if takes_weights(experiment.work.metric):
            weights = np.empty(data.owned)
            weights[order] = scoring_weights(assessment)
            notices = (*experiment.notices, *_too_few_random_rows(assessment))
            experiment = replace(
                experiment, work=replace(experiment.work, scoring_weights=weights), notices=notices
            )
        else:
            experiment = scored_on_random_rows(experiment)
        # The estimate of the error rate rests on plain cross-validation, with every row counting alike.
        own_splits = request.cv not in (None, DEFAULT_FOLDS) or data.times is not None
        if experiment.work.metric.name != "error" or own_splits or data.weights is not None:
            evidence = replace(evidence, error=None)
    [curve] = run_experiment(experiment)
    return curve, evidence


def _purchase_order(candidates: Candidates) -> tuple[RowIndices, Ints]:
    """The labelled rows by round, and the number of the row or group that each was bought as."""
    groups = candidates.data.groups if candidates.pool.groups is not None else None
    if groups is None:
        return np.argsort(candidates.rounds, kind="stable"), candidates.labelled_rows
    order = np.lexsort((groups, candidates.rounds))
    return order, np.append(0, np.cumsum(np.diff(groups[order]) != 0))


def _assess(candidates: Candidates, order: RowIndices, units: Ints) -> Assessment:
    data, pool, labels = candidates.data, candidates.pool, candidates.labels
    labelled_only = replace(
        data,
        labels=labels.first(data.owned),
        positions=data.positions[: data.owned],
        times=None,
    )
    folds = make_splits(
        labelled_only, Request(X=None, repeats=1), most_folds=DEFAULT_FOLDS, rng=candidates.rng(2)
    )
    # The only row of a class is in no fold, and could not have been predicted.
    confidence, decisions = np.zeros(data.owned), np.full(data.owned, -1)
    for fold in folds:
        judge = candidates.judge_on(fold.train)
        opinion = judge.of_labelled(fold.test)
        confidence[fold.test], decisions[fold.test] = judge.confidence(opinion), opinion.decisions

    places, pool_units = _sample(candidates)
    sample = take_rows(pool.features, pool.open_rows[places])
    of_all, of_fold = candidates.judge.of_pool(sample), judge.of_pool(sample)
    is_wrong = None if labels.classes is None else decisions != labels.values[: data.owned]
    return Assessment(
        round=candidates.rounds[order],
        unit=units,
        confidence=confidence[order],
        is_wrong=None if is_wrong is None else is_wrong[order],
        pool_confidence=judge.confidence(of_all),
        pool_fold_confidence=judge.confidence(of_fold),
        pool_unit=pool_units,
        chosen=None if is_wrong is None else _replay_choices(candidates, is_wrong, sample),
        pool_rows=pool.open_rows.size,
        pool_units=pool.units,
    )


def _replay_choices(candidates: Candidates, is_wrong: Bools, sample: Any) -> ChosenRows | None:
    """Predict the rows of each round with a model that is trained on the earlier rounds."""
    rounds, truth = candidates.rounds, candidates.labels.values[: candidates.data.owned]
    is_random = rounds == 0
    if is_random.all() or is_random.sum() < LEAST_RANDOM_ROWS or np.unique(truth[is_random]).size < 2:
        return None
    starts = np.unique(rounds[~is_random])
    starts = starts[:: -(-starts.size // _MOST_REFITS)]
    others = take_rows(sample, np.arange(0, sample.shape[0], sample.shape[0] // _RANKING_ROWS + 1))
    wrong_before, ranks = 0, []
    for start, end in pairwise([*starts, np.inf]):
        rows = np.flatnonzero((rounds >= start) & (rounds < end))
        try:
            with candidates.explaining_failure():
                judge = candidates.judge_on(np.flatnonzero(rounds < start))
                opinion, left = judge.of_labelled(rows), np.sort(judge.of_pool(others).margins)
        except InputError:
            # The earlier rounds may be too few rows for this learner. The round then shows no gain.
            wrong_before += int(is_wrong[rows].sum())
            continue
        wrong_before += int(np.sum(opinion.decisions != truth[rows]))
        less_sure = sum(np.searchsorted(left, opinion.margins, side) for side in ("left", "right")) / 2
        ranks.append(less_sure / max(left.size, 1))
    if not ranks:
        return None
    fitted = candidates.judge.of_labelled(candidates.labelled_rows)
    return ChosenRows(
        wrong_before=wrong_before,
        wrong_after=int(is_wrong[~is_random].sum()),
        selectivity=max(1 - 2 * float(np.concatenate(ranks).mean()), 0),
        training_mistakes=int(np.sum(fitted.decisions != truth)),
    )


def _sample(candidates: Candidates) -> tuple[RowIndices, Ints]:
    """Random rows or groups of the pool, as places among its open rows, and the number of each one's unit."""
    pool = candidates.pool
    count = min(pool.units, max(_SAMPLE_ROWS * pool.units // max(pool.open_rows.size, 1), 1))
    drawn = np.sort(candidates.rng(3).choice(pool.units, count, replace=False))
    if pool.groups is None:
        return drawn, np.arange(count)
    places = np.flatnonzero(np.isin(pool.groups, drawn))
    return places, np.searchsorted(drawn, pool.groups[places])


def _too_few_random_rows(assessment: Assessment) -> list[Notice]:
    count = int(assessment.is_random.sum())
    if count >= LEAST_RANDOM_ROWS:
        return []
    message = (
        f"Only {count} of the labelled rows were drawn at random, so the error on future rows is a rough "
        "estimate, and probably too high. The next batch includes random rows to improve the estimate."
    )
    return [Notice("few-random-rows", message, serious=True)]
