"""Fits any mix of straight-line and floored families to many curves."""

from collections.abc import Sequence

import numpy as np

from dataworth.forecasting.floored import FlooredFamily
from dataworth.forecasting.lines import Batch, axes_of, regress
from dataworth.model.family import LinearizedFamily
from dataworth.model.fits import CurveFits

BatchFamily = LinearizedFamily | FlooredFamily


def bytes_needed(batch: Batch, families: Sequence[BatchFamily]) -> int:
    """A rough count: results, plugins' transformed copies of the input, and one thread's scratch."""
    curves, points = map(int, batch[1].shape)
    floored = any(isinstance(family, FlooredFamily) for family in families)
    plugins = sum(type(family) is LinearizedFamily for family in families)
    return 8 * (curves * (len(families) * (8 if floored else 3) + 1 + points * plugins) + 100 * points)


def fit_batch(
    batch: Batch, families: Sequence[BatchFamily], *, bounded: bool, n_jobs: int | None
) -> CurveFits:
    names, shape = tuple(family.name for family in families), (len(batch[1]), len(families))
    lines = {
        column: axes_of(family, *batch[:2])
        for column, family in enumerate(families)
        if isinstance(family, LinearizedFamily)
    }
    if len(lines) == len(families):
        r, a, b, best = regress(batch, list(lines.values()), n_jobs)
        absent = np.broadcast_to(np.nan, shape)
        return CurveFits(families=names, r=r, a=a, b=b, c=absent, d=absent, best=best)

    results = np.full((5, *shape), np.nan)
    if lines:
        results[:3, :, list(lines)] = regress(batch, list(lines.values()), n_jobs)[:3]
    for column, family in enumerate(families):
        if isinstance(family, FlooredFamily):
            results[:, :, column] = family.fit_many(batch, bounded=bounded, n_jobs=n_jobs).T
    r, a, b, c, d = results
    best = np.where((r < 0).any(axis=1), np.fmin(r, 0).argmin(axis=1), -1)
    return CurveFits(families=names, r=r, a=a, b=b, c=c, d=d, best=best)
