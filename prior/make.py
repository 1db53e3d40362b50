"""Fit the prior that ships, on DATAWORTH_DATA/curves/lcdb.parquet. About two minutes."""

import os
import sys
from pathlib import Path

import numpy as np
from lcdb import load_bank

from dataworth.forecasting.auto.prior import SHIPPED
from dataworth.forecasting.auto.training.fit import fit_prior
from dataworth.forecasting.auto.training.pilots import draw_examples

EXAMPLES = 900_000
NETWORKS = 4


def data_folder() -> Path:
    if not os.environ.get("DATAWORTH_DATA"):
        sys.exit("Set DATAWORTH_DATA to the folder that holds curves/lcdb.parquet.")
    return Path(os.environ["DATAWORTH_DATA"])


if __name__ == "__main__":
    bank = load_bank(data_folder() / "curves/lcdb.parquet")
    fit_prior(draw_examples(bank, EXAMPLES, np.random.default_rng(0)), NETWORKS).save(SHIPPED)
    print(f"Wrote {SHIPPED.stat().st_size:,} bytes, fitted on {len(bank.truth):,} curves.")
