"""The curves that the prior is fitted on, and how many examples each source gives."""

import os
import sys
from pathlib import Path

import numpy as np
import polars as pl
from measured import measure_all
from simulated import simulate

import dataworth as dw
from dataworth.forecasting.auto.training.bank import CurveBank, Recording, bank_of, recording_of
from dataworth.forecasting.auto.training.pilots import Examples, Variety, draw_examples

KEPT = Path(__file__).parents[1] / "build/prior"
SIMULATED_CURVES = 40_000
# The share of the examples that each source gives, and how far they depart from its curves.
MIX = {
    "lcdb": (0.52, Variety(varied=0.55, blur=0.25, warp=0.0, perfect=0.035, bare=0.2)),
    "published": (0.13, Variety(varied=0.35, blur=0.2, warp=0.2)),
    "measured": (0.06, Variety(varied=0.85, blur=0.25, warp=0.2)),
    "gradual": (0.255, Variety(varied=0.45, blur=0.02, warp=0.0, strided=0.7)),
    # Pilots that end after the drop would teach that every short, steep curve goes on falling.
    "sudden": (0.05, Variety(varied=0.45, blur=0.02, warp=0.0, strided=0.15, least_left=0.85)),
}


def data_folder() -> Path:
    if not os.environ.get("DATAWORTH_DATA"):
        sys.exit("Set DATAWORTH_DATA to the folder that holds curves/ and datasets/.")
    return Path(os.environ["DATAWORTH_DATA"])


def load_banks() -> dict[str, CurveBank]:
    measured = measure_all(data_folder() / "datasets", KEPT / "measured").with_columns(split="run")
    rng, curves = np.random.default_rng(0), data_folder() / "curves"
    return {
        "lcdb": bank_of(_lcdb(pl.read_parquet(curves / "lcdb.parquet")), rng),
        "published": bank_of(_recordings(pl.read_parquet(curves / "published.parquet")), rng),
        "measured": bank_of(_recordings(measured), rng),
        "gradual": simulate(SIMULATED_CURVES, ["at once", "slowly"], rng),
        "sudden": simulate(SIMULATED_CURVES // 2, ["suddenly"], rng),
    }


def mixed_examples(banks: dict[str, CurveBank], count: int) -> Examples:
    rng = np.random.default_rng(0)
    parts = [
        draw_examples(banks[name], int(share * count), variety, rng) for name, (share, variety) in MIX.items()
    ]
    return Examples.joined(parts)


def curve_of(fits: pl.DataFrame) -> dw.Curve:
    return dw.Curve(
        fits["n"],
        fits["loss"],
        metric="error" if fits["is_rate"][0] else "loss",
        eval_rows=fits["eval_rows"][0],
        train_error=fits.get_column("train_loss", default=None),
        split=fits.get_column("split", default=None),
        owned=100 * int(fits["n"].to_numpy().max()),
    )


def _recordings(table: pl.DataFrame) -> list[Recording]:
    curves = table.sort("curve", "n", "run").partition_by("curve")
    return [recording_of(curve_of(fits), fits["family"][0]) for fits in curves]


def _lcdb(table: pl.DataFrame) -> list[Recording]:
    """A pilot sees validation errors, and the truth is the mean test error of all runs."""
    place = pl.col("n").log(2) * 2
    table = table.filter(place > 7.9, (place - place.round()).abs() < 0.1)
    table = table.filter(pl.len().over("dataset", "learner", "n") >= 5).sort("dataset", "learner")
    recordings = []
    for fits in table.partition_by("dataset", "learner"):
        seeds = 1000 * fits["outer_seed"].cast(int) + fits["inner_seed"]
        run = np.unique(seeds.to_numpy(), return_inverse=True)[1]
        sizes, point = np.unique(fits["n"].to_numpy(), return_inverse=True)
        seen, train, test = errors = np.full((3, run.max() + 1, sizes.size), np.nan)
        errors[:, run, point] = fits["valid_error", "train_error", "test_error"].to_numpy().T
        if sizes.size >= 6:
            recording = Recording(
                family=fits["family"][0],
                is_rate=True,
                log_n=np.log2(sizes),
                truth=np.nanmean(test, axis=0),
                seen=seen,
                train=train,
                rows=fits["valid_rows"][0],
                runs_share_rows=False,
            )
            recordings.append(recording)
    return recordings
