"""Finished curves, in the form that pilots are cut from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dataworth.forecasting.evidence import pool
from dataworth.model.checks import Bools, Floats, Ints
from dataworth.model.curve import Curve

# Each curve is seen through this many single runs, and through as many means of several.
VIEWS = 12


@dataclass(frozen=True, kw_only=True)
class CurveBank:
    """The points of many curves in one list: curve after curve, and the smallest size first.

    Attributes:
        family: The group of related data sets that each curve belongs to.
        is_rate: Whether each curve's loss is a rate.
        curve: The curve of each point.
        log_n: The log2 of each point's size.
        truth: The true loss at each point, as well as it is known.
        seen: The loss that a pilot measures, as (points, views). The first half of the views are single runs.
        train: The training loss of the same runs, or NaN.
        scatter: The standard error of `seen`, as its runs show it.
        runs: The number of runs in each view, as (curves, views).
        rows: The number of scoring rows in each view, or NaN.
    """

    family: NDArray[np.str_]
    is_rate: Bools
    curve: Ints
    log_n: Floats
    truth: Floats
    seen: Floats
    train: Floats
    scatter: Floats
    runs: Floats
    rows: Floats


@dataclass(frozen=True, kw_only=True)
class Recording:
    """One finished curve. `seen` and `train` are (runs, points), and `rows` scored one run."""

    family: str
    is_rate: bool
    log_n: Floats
    truth: Floats
    seen: Floats
    train: Floats
    rows: float
    runs_share_rows: bool


def recording_of(curve: Curve, family: str) -> Recording:
    """The mean of all fits is the truth. The first fit at each size makes the first run, and so on."""
    whole, order = pool(curve), np.argsort(curve.n, kind="stable")
    _, starts, counts = np.unique(curve.n[order], return_index=True, return_counts=True)
    runs = [pool(curve.select(order[starts + run % counts])) for run in range(min(counts.max(), 25))]
    unknown = np.full(whole.log_n.size, np.nan)
    return Recording(
        family=family,
        is_rate=curve.is_rate,
        log_n=whole.log_n,
        truth=whole.error,
        seen=np.array([run.error for run in runs]),
        train=np.array([unknown if run.train_error is None else run.train_error for run in runs]),
        rows=runs[0].scoring_rows or np.nan,
        runs_share_rows=runs[0].scoring_rows == whole.scoring_rows,
    )


def bank_of(recordings: Sequence[Recording], rng: np.random.Generator) -> CurveBank:
    seen, train, scatter, runs = zip(*(_views(each, rng) for each in recordings), strict=True)
    shared = np.array([[each.runs_share_rows] for each in recordings])
    return CurveBank(
        family=np.array([each.family for each in recordings]),
        is_rate=np.array([each.is_rate for each in recordings]),
        curve=np.repeat(np.arange(len(recordings)), [each.log_n.size for each in recordings]),
        log_n=np.concatenate([each.log_n for each in recordings]),
        truth=np.concatenate([each.truth for each in recordings]),
        seen=np.concatenate(seen),
        train=np.concatenate(train),
        scatter=np.concatenate(scatter),
        runs=np.array(runs),
        rows=np.array([[each.rows] for each in recordings]) * np.where(shared, 1, runs),
    )


def _views(recording: Recording, rng: np.random.Generator) -> tuple[Floats, Floats, Floats, Floats]:
    count = len(recording.seen)
    wanted = np.minimum([1] * VIEWS + [2, 2, 3, 3, 3, 4, 5, 5, 5, 5, 10, 25], count)
    starts = rng.integers(count) + np.cumsum(wanted)
    chosen = ((np.arange(count) - starts[:, None]) % count < wanted[:, None])[:, :, None]
    chosen = chosen & np.isfinite(recording.seen)
    fits = chosen.sum(axis=1)

    def mean(values: Floats) -> Floats:
        means: Floats = np.where(chosen, values, 0).sum(axis=1) / np.where(fits, fits, np.nan)
        return means

    seen = mean(recording.seen)
    scatter = np.sqrt(mean((recording.seen - seen[:, None]) ** 2) / np.maximum(fits - 1, 1))
    return seen.T, mean(recording.train).T, scatter.T, wanted.astype(np.float64)
