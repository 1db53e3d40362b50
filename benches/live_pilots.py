"""Own 300 or 1,000 rows of a real table, take the default advice, and judge it on the rest of the table.

    DATAWORTH_DATA=folder python benches/live_pilots.py [--learner NAME] [--pilots N] [TABLE ...]

Measured curves are kept in build/live-pilots, so a later run resumes, and rescoring takes seconds.
The shipped prior has seen curves of most of these tables, so run prior/score.py first: it keeps a prior
without each table, which is then used.
"""

import argparse
import os
import runpy
from functools import cache, partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import polars as pl

import dataworth as dw
from dataworth.measuring.learners import DEFAULT_LEARNER

LOW_ERROR = ["hypothyroid", "kr-vs-kp", "mushroom"]
# Small tables are quick to measure, so they get more pilots. Each table weighs the same in the results.
PILOTS = dict.fromkeys([*LOW_ERROR, "abalone"], 10)
PILOTS |= dict.fromkeys(["adult", "bank-marketing", "census-income", "sms-spam"], 3) | {
    "covertype-50k-sample": 1
}
REGRESSION = ["abalone", "bike-hours", "california-housing", "cpu-activity", "elevators", "wages-regions"]
MORE_CLASSES = [
    "credit-default",
    "dry-bean",
    "htru2-pulsars",
    "magic-telescope",
    "online-shoppers",
    "pendigits",
]
PILOTS = dict.fromkeys(REGRESSION, 5) | dict.fromkeys([*MORE_CLASSES, "politeness", "trec"], 3) | PILOTS
OWNED = [300, 1000]
TIMES = np.array([1, 2, 4, 8, 16])
STAKES = np.array([1, 4, 16, 64, 256])
LEAST_REST, MOST_REST = 700, 10_000
TRUTH_RUNS = 3
KEPT = Path(__file__).parents[1] / "build/live-pilots"


class ReplayPowerLaw:
    """The baseline of the recorded curves: a + b n^-c, weighted by n."""

    name = "weighted-power"

    def fit(self, curve):
        power_law = runpy.run_path(str(Path(os.environ["DATAWORTH_DATA"], "replay.py")))["power_law"]
        return partial(power_law, SimpleNamespace(n=curve.sizes.astype(float), error=curve.mean_error))


RULES = {
    "dataworth": {},
    "Last's rule": {"family": "pearson"},
    "power law, a n^b": {"family": "power"},
    "replay.py's power law": {"family": ReplayPowerLaw()},
}


@cache
def table(name):
    frame = dw.read_table(Path(os.environ["DATAWORTH_DATA"], "datasets", f"{name}.csv.gz")).frame
    return frame.sample(min(frame.height, 50_000), seed=0, shuffle=True)


def kept(learner, name, rows, **options):
    """`measure` with its defaults. Naming a metric marks whole numbers as regression targets."""
    path = KEPT / f"{learner}-{name}.csv"
    if not path.exists():
        frame, metric = rows(), "mae" if name.startswith(tuple(REGRESSION)) else None
        dw.measure(learner, frame, frame.columns[-1], metric=metric, **options).save(path)
    return dw.read_curve(path)


def truth(learner, name, size):
    """The mean loss of training on `size` random rows, scored on the rest."""
    orders = [np.random.default_rng([size, run]).permutation(table(name).height) for run in range(TRUTH_RUNS)]
    splits = [(order[:size], order[size : size + MOST_REST]) for order in orders]
    return kept(learner, f"{name}-truth-{size}", lambda: table(name), cv=splits, sizes=[1.0]).error.mean()


def judge(learner, name, owned, seed):
    sizes = owned * TIMES[owned * TIMES + LEAST_REST <= table(name).height]
    if sizes.size < 3:
        return [], []
    curve = kept(
        learner, f"{name}-{owned}-{seed}", lambda: table(name).sample(owned, seed=owned + seed, shuffle=True)
    )
    true = np.array([truth(curve.learner, name, int(size)) for size in sizes])
    intervals, purchases = [], []
    without = KEPT.parent / f"prior/without/{name}.npz"
    for rule, options in RULES.items():
        forecast = dw.forecast(curve, **options or {"forecaster": without if without.exists() else "auto"})
        for size, error in zip(sizes, true, strict=True):
            if size in (4 * owned, 16 * owned):
                low, high = forecast.interval(size)
                intervals.append((rule, name, size // owned, low <= error <= high, error < low))
        # A loss that is not a rate is priced like an error rate whose baseline is 0.5.
        for stake in STAKES * sizes[-1] * (1 if curve.is_rate else 0.5 / curve.baseline_error):
            costs = dw.Costs(per_example=1, per_error=1, predictions=stake)
            cost = sizes + stake * true
            best = dw.plan(forecast, costs, sizes=sizes).best_size
            purchases.append((rule, name, np.log(cost[sizes == best][0] / cost.min())))
    return intervals, purchases


def mean_of_tables(rows, column):
    return rows.group_by("table").agg(pl.mean(column))[column].mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--learner", default=DEFAULT_LEARNER)
    parser.add_argument("--pilots", type=int, default=10, help="the most for each table and size")
    parser.add_argument("tables", nargs="*", default=list(PILOTS))
    args = parser.parse_args()
    KEPT.mkdir(parents=True, exist_ok=True)
    os.environ["DATAWORTH_NO_PLUGINS"] = "1"
    pilots = sorted(
        (seed, name, owned)
        for name in args.tables
        for seed in range(min(PILOTS[name], args.pilots))
        for owned in OWNED
    )
    judged = [judge(args.learner, name, owned, seed) for seed, name, owned in pilots]
    intervals, purchases = ([row for rows in part for row in rows] for part in zip(*judged, strict=True))

    held = pl.DataFrame(intervals, schema=["rule", "table", "times", "held", "below"], orient="row")
    ours = held.filter(rule="dataworth")
    groups = {
        "all": ours,
        "at 4x": ours.filter(times=4),
        "at 16x": ours.filter(times=16),
        "low-error tables": ours.filter(pl.col("table").is_in(LOW_ERROR)),
        "regression": ours.filter(pl.col("table").is_in(REGRESSION)),
        **{name: ours.filter(table=name) for name in args.tables},
        **{f"all, {rule}": held.filter(rule=rule) for rule in list(RULES)[1:]},
    }
    print("90% intervals that held the truth")
    for label, rows in groups.items():
        if rows.height:
            share, below = mean_of_tables(rows, "held"), rows["below"].sum()
            print(f"  {label:30}{share:5.0%} of {rows.height:3}; {below} fell below")
    print("Cost above the lowest possible, with one order")
    paid = pl.DataFrame(purchases, schema=["rule", "table", "over"], orient="row")
    for rule in RULES:
        print(f"  {rule:30}{np.expm1(mean_of_tables(paid.filter(rule=rule), 'over')):7.2%}")
    for name in args.tables:
        print(f"  {name:30}{np.expm1(paid.filter(rule='dataworth', table=name)['over'].mean()):7.2%}")


if __name__ == "__main__":
    main()
