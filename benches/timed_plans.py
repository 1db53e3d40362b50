"""Prints the CPU time and the answers of some plans, as JSON. It runs on the first release too."""

import json
import time

import numpy as np

import dataworth as dw

N = np.geomspace(16, 1024, 13).round()
COSTS = dw.Costs(per_example=0.4, per_error=5, predictions=100_000)


def power_laws(count):
    """A row for each curve. More of them leave the first as they are."""
    floor, power, *noise = np.random.default_rng(0).random((count, 2 + N.size)).T
    clean = 0.02 + 0.18 * floor[:, None] + N ** -(0.3 + 0.5 * power[:, None])
    return clean * (0.95 + 0.1 * np.transpose(noise))


def timed(plan, count):
    """The mean over curves of the shortest of five runs, and each plan's size and cost."""
    curves = [dw.Curve(N, errors, eval_rows=2000) for errors in power_laws(count)]
    seconds, plans = np.empty((5, count)), [None] * count
    for run, place in np.ndindex(seconds.shape):
        start = time.process_time()
        plans[place] = plan(curves[place])
        seconds[run, place] = time.process_time() - start
    return seconds.min(axis=0).mean(), [[each.best_size, each.total_cost] for each in plans]


def goal_plan(curve):
    return dw.plan(curve, dw.Costs(per_example=0.4), goal_error=0.85 * curve.error[-3:].mean())


if __name__ == "__main__":
    found = {
        "one order": timed(lambda curve: dw.plan(curve, COSTS, rounds=1), 60),
        "default": timed(lambda curve: dw.plan(curve, COSTS), 60),
        "goal": timed(goal_plan, 12),
    }
    print(json.dumps(found))
