"""Replay campaigns on real tables, and check each realised saving against rows that the campaign never saw.

    DATAWORTH_DATA=folder python benches/realised_saving.py [--seeds N] [TABLE ...]

A campaign owns 300 rows and may place three orders, of random rows or from a pool. The true saving comes from
the models before and after, scored on half the table. It also counts how often a sound delivery is measured
outside its forecast interval. Each replay is kept in build/realised-saving, so a later run resumes.
"""

import argparse
import json
import os
import warnings
from pathlib import Path

import polars as pl

import dataworth as dw

LEARNERS = {
    "bank-marketing": "logistic",
    "credit-default": "logistic",
    "htru2-pulsars": "naive-bayes",
    "online-shoppers": "tree",
    "census-income": "tree",
    "mushroom": "naive-bayes",
    "california-housing": "tree",
    "bike-hours": "tree",
    "cpu-activity": "tree",
    "elevators": "logistic",
}
REGRESSION = ["california-housing", "bike-hours", "cpu-activity", "elevators"]
OWNED, FOR_SALE, MOST_TEST, ROUNDS = 300, 3_700, 20_000, 3
# What doing no better than a guess would cost, in the price of one example.
STAKES = [50_000, 200_000]
KEPT = Path(__file__).parents[1] / "build/realised-saving"


def replay(table, name, seed, has_pool):
    """A row for each order, and one for the whole campaign if it has several."""
    rows, target = (
        table.sample(min(table.height, OWNED + FOR_SALE + MOST_TEST), seed=seed, shuffle=True),
        table.columns[-1],
    )
    owned, for_sale, test = rows[:OWNED], rows[OWNED : OWNED + FOR_SALE], rows[OWNED + FOR_SALE :]
    learner, metric = LEARNERS[name], "mae" if name in REGRESSION else "error"

    def fit(train):
        return dw.measure(learner, train, target, metric=metric, test=(test, target), sizes=[1.0], repeats=1)

    stake = STAKES[seed % 2] / (first := fit(owned)).baseline_error
    costs = dw.Costs(per_example=1, per_order=25, per_error=1, predictions=stake)
    source = {"pool": for_sale.drop(target)} if has_pool else {"available": OWNED + FOR_SALE}
    measuring = {"metric": metric, "repeats": 1, "random_state": seed}
    campaign = dw.Campaign(
        costs, owned, target, learner=learner, rounds=ROUNDS, measuring=measuring, **source
    )
    true, outside = [first.error.mean()], []
    while (order := campaign.ask()) is not None:
        bought = for_sale[order.pool_rows] if has_pool else for_sale[owned.height - OWNED :][: order.size]
        campaign.tell(labels=bought[target]) if has_pool else campaign.tell(bought)
        true.append(fit(owned := pl.concat([owned, bought])).error.mean())
        outside.append("outside-forecast" in [each.code for each in campaign.plan().warnings])
    if not outside:
        return []
    payoff = campaign.payoff()
    judged = [(each, true[k] - true[k + 1], outside[k]) for k, each in enumerate(payoff.orders)]
    judged += [(payoff.total, true[0] - true[-1], None)] * (len(judged) > 1)
    return [
        {"table": name, "pool": has_pool, "is_total": each is payoff.total, "outside": is_outside}
        | dict(zip(("low", "high"), each.saving_interval, strict=True))
        | {"realised": each.saving, "true": float(stake * gain - each.spent)}
        for each, gain, is_outside in judged
    ]


def kept(table, name, seed, has_pool):
    path = KEPT / f"{name}-{seed}-{'pool' if has_pool else 'random'}.json"
    if not path.exists():
        path.write_text(json.dumps(replay(table, name, seed, has_pool)))
    return json.loads(path.read_text())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=8)
    parser.add_argument("tables", nargs="*", default=list(LEARNERS))
    args = parser.parse_args()
    KEPT.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore")
    rows = []
    for name in args.tables:
        table = dw.read_table(Path(os.environ["DATAWORTH_DATA"], "datasets", f"{name}.csv.gz")).frame
        for seed in range(args.seeds):
            for has_pool in (False,) if name in REGRESSION else (False, True):
                rows += kept(table, name, seed, has_pool)
    figures = {
        "savings": pl.len(),
        "held": pl.col("true").is_between("low", "high").mean(),
        "too high": (pl.col("true") < pl.col("low")).mean(),
        "outside forecast": pl.mean("outside"),
    }
    savings = pl.DataFrame(rows, infer_schema_length=None)
    with pl.Config(tbl_rows=-1, float_precision=3, tbl_hide_column_data_types=True):
        print(savings.select(**figures))
        for by in (["pool", "is_total"], ["table"]):
            print(savings.group_by(by).agg(**figures).sort(by))


if __name__ == "__main__":
    main()
