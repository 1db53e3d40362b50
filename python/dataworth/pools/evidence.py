"""Estimates for future rows from cross-validation, when the labelled rows were chosen for being hard.

Future rows are like the labelled rows and the rest of the pool taken together. docs/explanations/pools.md
explains the three estimates: the weights, the error rate, and the equivalent size of chosen rows.
"""

from dataclasses import dataclass

import numpy as np

from dataworth.model.checks import Bools, Floats, Ints
from dataworth.model.curve import LEAST_RANDOM_ROWS

_ROWS_PER_STRATUM = 10
# Fitted on simulated purchases, as docs/explanations/pools.md describes.
_PESSIMISM_POWER = 0.92
# Added to counts of mistakes, so that a few of them cannot give an extreme ratio.
_PRIOR_MISTAKES = 10
# The weights are estimates themselves, so weighted rows are worth less than their effective number.
_WEIGHTING_EFFICIENCY = 0.7
_RIDGE = 0.05
_KNOTS = 40


@dataclass(frozen=True, kw_only=True)
class ChosenRows:
    """How a classifier did on the chosen rows, before and after they were labelled.

    Attributes:
        wrong_before: How many of them a model trained on the earlier rounds gets wrong.
        wrong_after: How many of them are wrong in cross-validation on all the labelled rows.
        selectivity: 1 if they were the least certain rows of the pool, and 0 if they were ordinary ones.
        training_mistakes: How many labelled rows, chosen or random, are wrong after training on them all.
    """

    wrong_before: int
    wrong_after: int
    selectivity: float
    training_mistakes: int


@dataclass(frozen=True, kw_only=True)
class Assessment:
    """How sure a learner is of the labelled rows and of a sample of the pool.

    The first four have an entry for each labelled row, in the order of purchase, and the next three for
    each row of the sample.

    Attributes:
        round: 0 for a row that was drawn at random, and else the round in which it was chosen.
        unit: Rows that are bought together, as a group, share a number. The numbers rise from 0.
        confidence: Of a model that was not trained on the row. Higher is more sure.
        is_wrong: Whether that model was wrong. None for regression.
        pool_confidence: Of a model that was trained on all the labelled rows.
        pool_fold_confidence: Of one of the models that gave `confidence`.
        pool_unit: As `unit`.
        chosen: None for regression, and unless there are both chosen rows and enough random ones.
        pool_rows: How many rows the pool has left.
        pool_units: How many rows, or groups, that is.
    """

    round: Ints
    unit: Ints
    confidence: Floats
    is_wrong: Bools | None
    pool_confidence: Floats
    pool_fold_confidence: Floats
    pool_unit: Ints
    chosen: ChosenRows | None
    pool_rows: int
    pool_units: int

    @property
    def is_random(self) -> Bools:
        return np.equal(self.round, 0)


@dataclass(frozen=True, kw_only=True)
class PoolEvidence:
    """What a forecast for chosen rows needs beside the curve.

    Attributes:
        sizes: Totals of labelled rows, rising from 0 to the rows owned plus the whole pool.
        worth: How many random rows each of those totals is worth, if the least certain rows come next.
        error: The error rate on future rows, where it is known better than the curve shows it.
        scoring_rows: The number of random rows that would score a model as exactly. None where all the
            labelled rows are random, so that the curve needs no correction.
    """

    sizes: tuple[float, ...]
    worth: tuple[float, ...]
    error: float | None = None
    scoring_rows: int | None = None


def scoring_weights(assessment: Assessment) -> Floats:
    """How many rows each labelled row stands for: itself, and if it is random, pool rows of like confidence.

    Chosen rows do not stand in for the pool, as they are harder than other rows of the same confidence.
    """
    confidence, sample = assessment.confidence, assessment.pool_fold_confidence
    weights = np.ones(confidence.size)
    if assessment.is_random.all() or not sample.size:
        return weights
    donors = np.flatnonzero(assessment.is_random | (assessment.is_random.sum() < LEAST_RANDOM_ROWS))
    strata = max(donors.size // _ROWS_PER_STRATUM, 1)
    edges = np.unique(np.quantile(confidence[donors], np.arange(1, strata + 1) / strata, method="lower"))[:-1]
    stratum = np.searchsorted(edges, confidence[donors])
    in_pool = np.bincount(np.searchsorted(edges, sample), minlength=edges.size + 1)
    weights[donors] += (in_pool * assessment.pool_rows / sample.size / np.bincount(stratum))[stratum]
    return weights


def pool_evidence(assessment: Assessment) -> PoolEvidence:
    owned = int(assessment.unit[-1]) + 1
    total, weights = owned + assessment.pool_units, scoring_weights(assessment)
    effective_rows = _WEIGHTING_EFFICIENCY * weights.sum() ** 2 / (weights**2).sum()
    scoring_rows = None if assessment.is_random.all() else max(int(effective_rows), 1)
    if assessment.is_wrong is None:
        return random_evidence(total, scoring_rows)
    chances = _chances_of_error(assessment, assessment.is_wrong)
    sizes, worth = _worth(assessment, assessment.is_wrong, chances)
    return PoolEvidence(
        sizes=tuple(sizes.tolist()),
        worth=tuple(worth.tolist()),
        error=None if scoring_rows is None else _error_rate(assessment, assessment.is_wrong, chances),
        scoring_rows=scoring_rows,
    )


def random_evidence(total: int, scoring_rows: int | None = None) -> PoolEvidence:
    """Every row counts as one random row."""
    return PoolEvidence(sizes=(0.0, float(total)), worth=(0.0, float(total)), scoring_rows=scoring_rows)


def _chances_of_error(assessment: Assessment, is_wrong: Bools) -> Floats:
    """For each row of the sample, by logistic regression on confidence, with an offset for chosen rows."""
    confidence, is_random = assessment.confidence, assessment.is_random
    centre, scale = confidence.mean(), confidence.std() or 1.0
    is_chosen = ~is_random & (is_random.sum() >= LEAST_RANDOM_ROWS)
    design = np.column_stack([np.ones(confidence.size), (confidence - centre) / scale, is_chosen])
    weights = np.zeros(3)
    for _ in range(30):
        chances = _sigmoid(design @ weights)
        hessian = (design.T * (chances * (1 - chances))) @ design + _RIDGE * np.eye(3)
        step = np.linalg.solve(hessian, design.T @ (is_wrong - chances) - _RIDGE * weights)
        weights += step / max(np.abs(step).max() / 2, 1)
    # A model that is more often wrong where it is more sure shows only noise.
    return _sigmoid(weights[0] + min(weights[1], 0) * (assessment.pool_confidence - centre) / scale)


def _sigmoid(values: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(values / 2)


def _error_rate(assessment: Assessment, is_wrong: Bools, chances: Floats) -> float:
    in_pool = chances.mean() * assessment.pool_rows if chances.size else 0.0
    rate = (is_wrong.sum() + in_pool) / (is_wrong.size + assessment.pool_rows)
    return float(rate / _pessimism(assessment, is_wrong))


def _pessimism(assessment: Assessment, is_wrong: Bools) -> float:
    """The factor by which cross-validation overstates the error.

    Once a row is labelled, the model is sure of its neighbours, and they are not chosen. So a row that is
    held out leaves a larger gap in the training set than a future row would meet. The factor grows with
    the share of chosen rows, with how much they taught, and with how much the model depends on single rows.
    """
    chosen, is_random = assessment.chosen, assessment.is_random
    if chosen is None:
        return 1.0
    learnt = max((chosen.wrong_before + _PRIOR_MISTAKES) / (chosen.wrong_after + _PRIOR_MISTAKES), 1)
    memorised = max(1 - (chosen.training_mistakes + 1) / (is_wrong.sum() + 1), 0)
    # Random rows are the easier ones, unless holding them out makes them hard.
    hardness = min((is_wrong[is_random].mean() + 0.01) / (is_wrong[~is_random].mean() + 0.01), 1)
    share = chosen.selectivity * np.mean(~is_random)
    return float(learnt ** (_PESSIMISM_POWER * share * memorised * np.sqrt(hardness)))


def _worth(assessment: Assessment, is_wrong: Bools, chances: Floats) -> tuple[Floats, Floats]:
    """A model learns from its mistakes, so rows are worth as many random rows as hold as many mistakes."""
    unit, rounds = assessment.unit, assessment.round
    owned, left = int(unit[-1]) + 1, assessment.pool_units
    start = int(assessment.is_random.sum())
    ends = np.searchsorted(rounds, np.unique(rounds[start:]), side="right")
    random_units = int(unit[start - 1]) + 1 if start else 0
    sizes = np.concatenate([[random_units], unit[ends - 1] + 1.0])
    mistakes = np.concatenate([[0], np.cumsum(is_wrong[start:])[ends - start - 1]], dtype=np.float64)
    if left:
        by_unit = np.bincount(assessment.pool_unit, chances)
        hardest_first = np.argsort(-by_unit / np.bincount(assessment.pool_unit), kind="stable")
        found = np.append(0, np.cumsum(by_unit[hardest_first])) * assessment.pool_rows / chances.size
        more = np.unique(
            np.geomspace(max(owned / 16, 1), max(left, owned / 16), _KNOTS).round().clip(1, left)
        )
        sizes = np.append(sizes, owned + more)
        ahead = np.interp(more / left, np.linspace(0, 1, found.size), found)
        mistakes = np.append(mistakes, mistakes[-1] + ahead)
    # Every row counts for a little, so that the worth keeps rising where no mistake was seen.
    mistakes += 1e-4 * (sizes - random_units)
    worth = random_units + (sizes[-1] - random_units) * mistakes / (mistakes[-1] or 1.0)
    sizes, first = np.unique(np.append(0.0, sizes), return_index=True)
    return sizes, np.maximum(np.append(0.0, worth)[first], sizes)
