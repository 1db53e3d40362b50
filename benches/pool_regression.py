"""On regression tables, compare a campaign that has a pool and the default selector with one on random rows.

    DATAWORTH_DATA=folder python benches/pool_regression.py

Both own 300 rows, and can buy 3,700 more for 1 each and 25 an order. The true loss is measured on the rest of
the table. The random rows come in the order in which the selector drew them, so both meet the same luck.
"""

import os
import warnings
from itertools import product
from pathlib import Path

import numpy as np

import dataworth as dw

LEARNERS = {"bike-hours": "tree", "cpu-activity": "tree", "elevators": "logistic"}
OWNED, FOR_SALE, FEE, SEEDS = 300, 3_700, 25, 2
# What doing no better than a guess would cost, in the price of one example.
STAKES = [16_000, 64_000, 256_000]


def cost_ratio(table, learner, stake, seed):
    rows, target = table.sample(fraction=1, seed=seed, shuffle=True), table.columns[-1]
    owned, pool, test = rows[:OWNED], rows[OWNED:][:FOR_SALE], rows[OWNED + FOR_SALE :]
    measuring = {"metric": "mae", "repeats": 1}

    def fit(train):
        return dw.measure(learner, train, target, test=(test, target), sizes=[1.0], **measuring)

    costs = dw.Costs(per_example=1, per_order=FEE, per_error=1, predictions=stake / fit(owned).baseline_error)

    def total_cost(campaign, bought):
        return campaign.status().spent + costs.stake * fit(owned.vstack(pool[bought])).error.mean()

    options = {"learner": learner, "measuring": measuring}
    with_pool, drawn = dw.Campaign(costs, owned, target, pool=pool.drop(target), **options), []
    while order := with_pool.ask():
        assert order.selector == "random", "Chosen rows cannot serve as the random ones."
        drawn += order.pool_rows.tolist()
        with_pool.tell(labels=pool[target][order.pool_rows])

    queue, count = np.concatenate([drawn, np.setdiff1d(range(FOR_SALE), drawn)]).astype(int), 0
    at_random = dw.Campaign(costs, owned, target, available=OWNED + FOR_SALE, **options)
    while order := at_random.ask():
        at_random.tell(pool[queue[count : (count := count + order.size)]])
    return total_cost(with_pool, queue[: len(drawn)]) / total_cost(at_random, queue[:count])


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for name, learner in LEARNERS.items():
        table = dw.read_table(Path(os.environ["DATAWORTH_DATA"], "datasets", f"{name}.csv.gz")).frame
        ratios = [cost_ratio(table, learner, *case) for case in product(STAKES, range(SEEDS))]
        print(f"{name:14} mean {np.exp(np.mean(np.log(ratios))):.3f}, worst {max(ratios):.3f}", flush=True)
