"""How often a comparison names the learner that is truly better at 16 times the data, on recorded curves.

DATAWORTH_DATA=folder python benches/learner_calls.py
"""

import os
from itertools import combinations
from pathlib import Path

import numpy as np
import polars as pl

import dataworth as dw
from dataworth.planning.learners import compare_plans

OWNED, GOAL = 512, 8192
# Examples are all but free, so each plan ends at GOAL and the lower error wins.
COSTS = dw.Costs(per_example=1e-6, per_error=1, predictions=1e6)


def plans_and_truths(fits):
    """For each learner: the plan from one run's small sizes, and all runs' mean error at GOAL."""
    for (learner,), rows in sorted(fits.partition_by("learner", as_dict=True).items()):
        pilot = rows.filter(pl.col("n") <= OWNED, outer_seed=0, inner_seed=0)
        truth = rows.filter(n=GOAL)["test_error"]
        if pilot.height >= 7 and pilot["n"].max() == OWNED and len(truth) >= 5:
            curve = dw.Curve(pilot["n"], pilot["valid_error"], eval_rows=pilot["valid_rows"], learner=learner)
            yield dw.plan(curve, COSTS, sizes=[GOAL], rounds=1), truth.mean()


def main():
    fits = pl.read_parquet(Path(os.environ["DATAWORTH_DATA"], "curves", "lcdb.parquet"))
    called, right = [], []
    for dataset in fits.filter(pl.col("n") <= GOAL).partition_by("dataset"):
        for (one, first), (other, second) in combinations(plans_and_truths(dataset), 2):
            comparison = compare_plans([one, other])
            called.append(not comparison.too_close_to_call)
            right.append((comparison.cheapest == one.curve.learner) == (first <= second))
    called, right = np.array(called), np.array(right)
    print(f"{len(called):,} pairs; called: {called.mean():.0%}, of which right: {right[called].mean():.1%}")
    print(f"too close to call: the leader was right in {right[~called].mean():.1%}")


if __name__ == "__main__":
    main()
