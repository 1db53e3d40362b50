"""Shows that a change leaves every result as it was, on a few hundred seeded cases.

python benches/recorded_results.py before.json    # records, where the file does not exist yet
python benches/recorded_results.py before.json    # after the change: compares, to the last bit
"""

import json
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from difflib import unified_diff
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import dataworth as dw

CASES = {
    "plan": 240,
    "goal": 60,
    "sweep": 30,
    "campaign": 24,
    "rows": 3,
    "replay": 12,
    "analysis": 2,
    "measure": 7,
}
FAMILIES = ["auto"] * 8 + ["pearson", "power", "log", "exponential", "floored-power", "mmf"]
SCHEDULES = ["adaptive"] * 6 + ["geometric", "uniform", "projective"]
LEARNERS = ["tree", "logistic", "naive-bayes", "forest", "svm", "boosting", "sklearn.svm.SVC(C=3)"]
_TIME = re.compile(r"\d{4}-\d\d-\d\d([T ][\d:+]+)?")


def curve_maker(rng: np.random.Generator) -> Callable[[int], dw.Curve]:
    floor, scale, power = rng.uniform(0, 0.3), rng.uniform(0, 2), rng.uniform(0.25, 0.7)
    noise, metric = rng.choice([0, 0.003, 0.02]), rng.choice(["error", "error", "mse"])

    def up_to(total: int) -> dw.Curve:
        n = np.tile(np.geomspace(max(total / 16, 5), total, 7).round(), 3)
        error = np.clip(floor + scale * n**-power + rng.normal(0, noise, n.size), 0, 1)
        split = np.repeat(np.arange(3), 7)
        return dw.Curve(n, error, eval_rows=600, fit_seconds=n**1.1 / 1e3, split=split, metric=str(metric))

    return up_to


def any_costs(rng: np.random.Generator) -> dw.Costs:
    price = round(10 ** rng.uniform(-1.5, 0.5), 2)
    lists: list[dict[str, Any]] = [
        *[{"per_example": price}] * 3,
        {"per_example": price, "min_order": 500, "min_charge": 300 * price},
        {"tiers": {1: price, 1000: 0.8 * price, 5000: 0.6 * price}, "tiering": "graduated"},
        {"tiers": {1: price, 1000: 0.8 * price, 5000: 0.6 * price}, "tiering": "all-units"},
        {"packs": {500: 500 * price, 2000: 1500 * price}},
    ]
    return dw.Costs(
        per_error=round(10 ** rng.uniform(-1, 1.5), 2),
        predictions=100_000,
        per_order=float(rng.choice([0, 0, 50])),
        per_cpu_second=float(rng.choice([0, 0, 0.5])),
        **lists[rng.integers(len(lists))],
    )


def any_limits(rng: np.random.Generator, owned: int) -> dict[str, Any]:
    limits = {
        "available": owned * int(rng.integers(1, 40)),
        "budget": float(rng.integers(100, 20_000)),
        "rounds": int(rng.integers(1, 4)),
        "sizes": [owned * times for times in (2, 3, 5, 12, 30)],
    }
    return {name: value for name, value in limits.items() if rng.random() < 0.25}


def any_table(rng: np.random.Generator, rows: int) -> pl.DataFrame:
    x, kind = rng.normal(size=(rows, 3)), rng.choice(["red", "green", "blue"], rows)
    label = np.where(x[:, 0] * x[:, 1] + x[:, 2] + (kind == "red") > 0.3, "yes", "no")
    return pl.DataFrame({"a": x[:, 0], "b": x[:, 1], "c": x[:, 2], "kind": kind, "label": label})


def results_of(kind: str, seed: int) -> Iterator[Any]:
    rng = np.random.default_rng([seed, *kind.encode()])
    up_to, costs, owned = curve_maker(rng), any_costs(rng), int(10 ** rng.uniform(1.9, 3.8))
    curve, limits, schedule = up_to(owned), any_limits(rng, owned), str(rng.choice(SCHEDULES))
    forecast = dw.forecast(curve, family=str(rng.choice(FAMILIES)))
    if kind in ("plan", "goal"):
        goal = round(curve.mean_error[-1] * rng.uniform(0.6, 1.1), 4) if kind == "goal" else None
        plan = dw.plan(forecast, costs, schedule=schedule, goal_error=goal, **limits)
        yield from (plan.to_dict(), str(plan), plan._repr_html_(), str(forecast), str(curve))
    elif kind == "sweep":
        prices = {"per_example": [[0.1], [1]], "per_error": np.geomspace(0.01, 100, 9), "per_order": seed}
        sweep = dw.sweep(forecast, predictions=1e5, per_cpu_second=seed % 2, **prices)
        yield from (sweep.to_frame().rows(), str(sweep))
    elif kind == "campaign":
        campaign = dw.Campaign(costs, curve, schedule=schedule, **limits | {"rounds": 3})
        campaign.run(lambda examples: up_to(campaign.status().owned + examples))
        yield from (campaign.history().to_dict(), str(campaign.history()), str(campaign.status()))
    elif kind == "rows":
        costs, quick = dw.Costs(per_example=1, per_error=1, predictions=1e5), {"cv": 3, "repeats": 1}
        campaign = dw.Campaign(costs, any_table(rng, 150), "label", learner="tree", rounds=2, measuring=quick)
        campaign.run(lambda examples: any_table(rng, examples))
        yield from (campaign.history().to_dict(), str(campaign.history()))
    elif kind == "replay":
        replay = dw.replay(curve, costs, schedule=schedule)
        yield from (replay.to_dict(), str(replay), dw.compare(curve, cost_ratios=[10, 1e4]).to_dict())
    elif kind == "analysis":
        yield from (getattr(dw.analyses, name)(curve).to_dict() for name in dw.analyses.__all__)
    else:
        table = any_table(rng, 120).drop(["kind"] if "." in LEARNERS[seed] else [])
        curve = dw.measure(LEARNERS[seed], table, "label", cv=2, repeats=1, sizes=[15, 30, 60])
        yield from (curve.error.tolist(), [each.message for each in curve.warnings])


def recorded(kind: str, seed: int) -> list[str]:
    try:
        results = list(results_of(kind, seed))
    except dw.InputError as refusal:
        results = [f"refused: {refusal}"]
    texts = (each if isinstance(each, str) else json.dumps(each, indent=0, default=str) for each in results)
    return [line for text in texts for line in _TIME.sub("TIME", text).splitlines()]


def main(path: Path) -> int:
    warnings.simplefilter("ignore")
    now = {f"{kind} {seed}": recorded(kind, seed) for kind, count in CASES.items() for seed in range(count)}
    if not path.exists():
        path.write_text(json.dumps(now))
        print(f"Recorded {len(now)} cases.")
        return 0
    before = json.loads(path.read_text())
    changed = [case for case in now if now[case] != before[case]]
    for case in changed[:5]:
        print(*list(unified_diff(before[case], now[case], case, case, n=1, lineterm=""))[:30], sep="\n")
    print(f"{len(changed)} of {len(now)} cases changed.", *changed[:40], sep="\n")
    return bool(changed)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
