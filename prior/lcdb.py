"""Reads the learning curves of LCDB."""

from pathlib import Path

import numpy as np
import polars as pl

from dataworth.forecasting.auto.training.pilots import GRID, RUNS, SMALLEST, CurveBank
from dataworth.model.checks import Floats


def load_bank(path: Path) -> CurveBank:
    place = (pl.col("n") / SMALLEST).log(2) * 2
    table = pl.read_parquet(path).filter(place > -0.1, (place - place.round()).abs() < 0.1)
    table = table.with_columns(place=place.round().cast(int)).sort("dataset", "learner")
    rng, curves = np.random.default_rng(0), []
    for fits in table.partition_by("dataset", "learner"):
        run = fits.select(pl.struct("outer_seed", "inner_seed").rank("dense") - 1).to_series().to_numpy()
        errors = np.full((3, run.max() + 1, GRID), np.nan)
        errors[:, run, fits["place"].to_numpy()] = (
            fits["valid_error", "train_error", "test_error"].to_numpy().T
        )
        truth = np.where(np.isfinite(errors[2]).sum(axis=0) >= 5, _mean(errors[2]), np.nan)
        if np.isfinite(truth).sum() >= 6:
            picks = [rng.permutation(run.max() + 1)[:count] for count in RUNS]
            views = ([_mean(kind[pick]) for pick in picks] for kind in errors)
            curves.append((fits["family"][0], fits["valid_rows"][0], truth, *views))
    return CurveBank(*map(np.array, zip(*curves, strict=True)))


def _mean(runs: Floats) -> Floats:
    count = np.isfinite(runs).sum(axis=0)
    mean: Floats = np.nansum(runs, axis=0) / np.where(count, count, np.nan)
    return mean
