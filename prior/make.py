"""Fit the prior that ships, on the curves and tables in DATAWORTH_DATA. About five minutes on one core."""

from sources import load_banks, mixed_examples

from dataworth.forecasting.auto.prior import SHIPPED
from dataworth.forecasting.auto.training.fit import fit_networks

EXAMPLES = 2_000_000
NETWORKS = 3

if __name__ == "__main__":
    fit_networks(mixed_examples(load_banks(), EXAMPLES), NETWORKS).save(SHIPPED)
    print(f"Wrote {SHIPPED.stat().st_size:,} bytes.")
