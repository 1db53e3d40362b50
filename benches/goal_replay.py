"""Plans for a goal, replayed on recorded curves: how often they get there, and what stages save.

The buyer owns 512 examples, sees one run's validation error, and wants a tenth or a quarter less than it
sees. The truth is the mean test error of all runs.

DATAWORTH_DATA=folder python benches/goal_replay.py [CURVES]
"""

import os
import sys
from pathlib import Path

import numpy as np
import polars as pl

import dataworth as dw

OWNED, LEAST_POOL, SHARES = 512, 8192, (0.9, 0.75)
COSTS = dw.Costs(per_example=1)


def recorded_curves(table):
    for rows in table.sort("dataset", "learner", "outer_seed", "inner_seed", "n").partition_by(
        "dataset", "learner"
    ):
        truth = rows.group_by("n").agg(pl.mean("test_error"), pl.len()).filter(pl.col("len") >= 5)
        run = rows.partition_by("outer_seed", "inner_seed")[0].join(truth, on="n", suffix="_mean").sort("n")
        pilot = run.filter(pl.col("n") <= OWNED)
        if pilot.height == 11 and run["n"].max() >= LEAST_POOL and pilot["valid_error"][-1] > 0:
            yield run


def replay(run, share, rounds):
    sizes, seen, truth = (run[name].to_numpy() for name in ("n", "valid_error", "test_error_mean"))
    goal, owned, plans = share * seen[sizes == OWNED][0], OWNED, []
    while not plans or (plans[-1].buy and len(plans) != rounds):
        curve = dw.Curve(sizes[sizes <= owned], seen[sizes <= owned], eval_rows=run["valid_rows"][0])
        left = rounds and rounds - len(plans)
        plans.append(dw.plan(curve, COSTS, goal_error=goal, sizes=sizes, rounds=left))
        owned += plans[-1].buy
    return {
        "rounds": str(rounds or "any"),
        "first said": plans[0].goal.status,
        "chance given": plans[0].goal.chance,
        "was possible": truth[sizes >= OWNED].min() <= goal,
        "got there": truth[sizes == owned][0] <= goal,
        "bought": owned - OWNED,
        "orders": sum(plan.buy > 0 for plan in plans),
    }


if __name__ == "__main__":
    runs = list(
        recorded_curves(pl.read_parquet(Path(os.environ["DATAWORTH_DATA"], "curves", "lcdb.parquet")))
    )
    picked = np.random.default_rng(0).permutation(len(runs))[: int(sys.argv[1]) if sys.argv[1:] else None]
    results = pl.DataFrame(
        [replay(runs[place], share, rounds) for place in picked for share in SHARES for rounds in (1, None)]
    )
    summary = results.group_by("first said", "rounds").agg(
        pl.all().mean().round(2), median=pl.median("bought"), tasks=pl.len()
    )
    with pl.Config(tbl_cols=-1, tbl_rows=-1, tbl_width_chars=140):
        print(summary.sort("first said", "rounds"))
