"""The features of a curve that the prior takes as input. Training and forecasting share this code."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dataworth._core import fit_floored
from dataworth.forecasting.evidence import BINS_PER_DOUBLING, Evidence
from dataworth.model.checks import Floats

NODES = 12
# Added to a loss, as a share of the reference, so that zero has a logarithm.
OFFSET = 0.05
_UNKNOWN_RESOLUTION = 2e-4
_RECENCY = 0.8 ** np.arange(NODES - 2)
_PLACES = np.arange(NODES)
_SIZES = 1000 * 2.0 ** (-_PLACES[None] / BINS_PER_DOUBLING)
_POWER_LAW_SIZES = 1000 * np.array([1.0, 4, 64])


@dataclass(frozen=True, kw_only=True)
class Profiles:
    """Curves, a row each, read off at `NODES` sizes half a doubling apart, the largest first.

    NaN marks what was not measured, or is not known.
    """

    error: Floats
    train_error: Floats
    largest: Floats
    scoring_rows: Floats
    runs: Floats
    is_rate: NDArray[np.bool_]


def profile_of(evidence: Evidence) -> Profiles:
    places = (np.log2(evidence.largest) - evidence.log_n[::-1]) * BINS_PER_DOUBLING
    measured = np.zeros(NODES, dtype=bool)
    measured[np.minimum(np.round(places).astype(int), NODES - 1)] = True

    def at_nodes(values: Floats | None) -> Floats:
        if values is None:
            return np.full((1, NODES), np.nan)
        return np.where(measured, _interpolate(places, values[::-1]), np.nan)[None]

    return Profiles(
        error=at_nodes(evidence.error),
        train_error=at_nodes(evidence.train_error),
        largest=np.array([float(evidence.largest)]),
        scoring_rows=np.array([evidence.scoring_rows or np.nan]),
        runs=evidence.runs[-3:].mean(keepdims=True),
        is_rate=np.array([evidence.is_rate]),
    )


def _interpolate(places: Floats, values: Floats) -> Floats:
    """Interpolates. An end bin's centre may lie short of its node, so the ends continue their slope."""
    if places.size > 1:
        outer = [0, -1]
        slopes = (values[outer] - values[[1, -2]]) / np.maximum(np.abs(places[outer] - places[[1, -2]]), 1)
        places = np.concatenate([[places[0] - 1], places, [places[-1] + 1]])
        values = np.concatenate([[values[0] + slopes[0]], values, [values[-1] + slopes[1]]])
    return np.maximum(np.interp(_PLACES, places, values), 0)


def features(profiles: Profiles) -> tuple[NDArray[np.float32], Floats]:
    """The network's inputs, each scaled to about ±1, and the loss that they and its outputs are relative to.

    For losses other than error rates, only the shape of the curve is used, so the unit doesn't matter.
    """
    error, measured, within = _fill_gaps(profiles.error)
    rate, counted = profiles.is_rate, np.isfinite(profiles.scoring_rows)
    rows = np.where(counted, profiles.scoring_rows, 1 / _UNKNOWN_RESOLUTION)
    latest, highest = error[:, :3] @ np.array([0.5, 0.3, 0.2]), error.max(axis=1)
    resolution = np.where(rate, 1 / rows, np.maximum(1e-6 * highest, 1e-300))
    # After a steep drop, the sizes before it say little about the scale of what follows.
    reference = np.minimum(latest, 2 * error[:, 0] + resolution) + resolution

    shape = np.log(error / reference[:, None] + OFFSET)
    steps = shape[:, 1:] - shape[:, :-1]
    recent = _RECENCY * within[:, 2:]
    roughness = (np.abs(steps[:, 1:] - steps[:, :-1]) * recent).sum(axis=1) / (recent.sum(axis=1) + 1e-9)
    level = np.clip(reference, 1e-5, 0.995)
    binomial_noise = np.sqrt((1 - level) / (level * rows))
    summary = [
        (np.log2(np.clip(profiles.largest, 16, 2**15)) - 8.5) / 2.5,
        np.log(np.clip(profiles.runs, 1, 25)) / 1.5,
        np.log(roughness + 0.003) + 2.7,
        2 * (np.abs(steps[:, :4]) < 1e-6).mean(axis=1) * within[:, 4],
        2 * (error[:, :4] == 0).mean(axis=1),
        counted,
        counted * (np.log(np.clip(rows, 30, 30_000)) - 6.5) / 1.3,
        rate,
        rate * (np.clip(np.log(level / (1 - level)), -7, 4) + 1.3) / 1.5,
        rate * (level - 0.3) * 4,
        rate * (np.minimum(highest, 1) - 0.45) * 4,
        rate * counted * (np.clip(np.log(binomial_noise), -5, 1) + 2.7),
        rate * counted * (np.arcsinh(roughness / binomial_noise) - 1),
    ]
    columns = [
        np.arcsinh(2 * shape) * within,
        0.6 * np.arcsinh(12 * steps),
        measured[:, 1:] - 0.5,
        within[:, 1:] - 0.5,
        np.array(summary).T,
        _power_law_features(profiles.error / reference[:, None]),
        _training_gap_features(profiles.train_error, reference),
    ]
    return np.clip(np.concatenate(columns, axis=1), -5, 5).astype(np.float32), reference


def _power_law_features(error: Floats) -> Floats:
    """Where a power law with a floor would go, fitted to the latest sizes and to all. 0 without three."""
    recent = np.where(_PLACES < NODES // 2, error, np.nan)
    fits = np.empty((2 * len(error), 5))
    fit_floored((_SIZES, np.concatenate([recent, error]), np.sqrt(_SIZES)), "floored-power", False, fits, 1)
    _, floor, scale, power, _ = fits.T[:, :, None]
    heights = 2 * np.log(np.clip(floor + scale * _POWER_LAW_SIZES**-power, 0, 3) + OFFSET)
    return np.hstack(np.split(np.where(np.isfinite(heights), heights, 0), 2))


def _training_gap_features(train_error: Floats, reference: Floats) -> Floats:
    """Training error far below the measured one leaves room for more data to help."""
    known = np.isfinite(train_error[:, 0])
    gap = np.zeros((known.size, 5))
    if known.any():
        share = np.minimum(_fill_gaps(train_error[known])[0] / reference[known, None], 2)
        latest, before, early = share[:, 0], share[:, 1:3].mean(axis=1), share[:, 3:6].mean(axis=1)
        gap[known] = np.array([np.ones_like(latest), latest, before, early, np.log(latest + 0.02) / 2]).T
    return gap


def _fill_gaps(values: Floats) -> tuple[Floats, NDArray[np.bool_], NDArray[np.bool_]]:
    """The values with gaps interpolated, a mask of the measured nodes, and a mask of the measured range."""
    measured = np.isfinite(values)
    before = np.maximum.accumulate(np.where(measured, _PLACES, 0), axis=1)
    after = np.minimum.accumulate(np.where(measured, _PLACES, NODES)[:, ::-1], axis=1)[:, ::-1]
    within = after < NODES
    after = np.where(within, after, before)
    rows = np.arange(len(values))[:, None]
    low, high = values[rows, before], values[rows, after]
    return low + (high - low) * (_PLACES - before) / np.maximum(after - before, 1), measured, within
