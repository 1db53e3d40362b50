"""Cross-validate the default advice, leaving each curve's source and family of data sets out of its prior.

It uses the tasks and the scoring of transfer.py and replay.py in DATAWORTH_DATA, and plans through the public
`plan`. The prior of each fold is kept in build/prior, under the name of each family that it left out.
"""

import argparse
import runpy
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from make import EXAMPLES, NETWORKS
from sources import KEPT, curve_of, data_folder, load_banks, mixed_examples

import dataworth as dw
from dataworth.forecasting.auto.forecast import auto_forecast
from dataworth.forecasting.auto.prior import Prior
from dataworth.forecasting.auto.training.adapt import adapt
from dataworth.forecasting.auto.training.fit import fit_networks

FOLDS = 10
MANY_ROWS = 100_000
LEFT_OUT = KEPT / "without"
# The tables that LCDB or the published curves have under another name.
SAME_FAMILY = {
    "bank-marketing": "bank",
    "california-housing": "houses",
    "covertype-50k-sample": "covertype",
    "cpu-activity": "cpu",
    "elevators": "ailerons",
    "kr-vs-kp": "kr",
    "magic-telescope": "magictelescope",
    "movie-polarity": "sst",
    "noisy-ag-news": "agnews",
}


def fit_folds(published: pl.DataFrame, networks: int) -> None:
    """Sources that share a family are left out together. Other families are dealt out in order of size."""
    banks = load_banks()
    sources = published.select("family", pl.min("source").over("family").rank("dense") % FOLDS).unique()
    fold_of = dict(sources.rows())
    for name in ("lcdb", "measured"):
        families, members = np.unique(banks[name].family, return_counts=True)
        for place, family in enumerate(families[np.argsort(-members, kind="stable")]):
            fold_of.setdefault(family, place % FOLDS)
    fold_of |= {table: fold_of[family] for table, family in SAME_FAMILY.items()}
    examples = mixed_examples(banks, EXAMPLES)
    LEFT_OUT.mkdir(parents=True, exist_ok=True)
    for fold in range(FOLDS):
        left_out = [family for family, its_fold in fold_of.items() if its_fold == fold]
        prior = fit_networks(examples.where(~np.isin(examples.family, left_out)), networks)
        for family in left_out:
            prior.save(path_without(family))


def path_without(family: str) -> Path:
    return LEFT_OUT / f"{family}.npz"


def priors_without(families: set[str]) -> dict[str, Prior]:
    return {family: Prior.load(path_without(family)) for family in families}


def forecaster(tasks: list[Any], priors: dict[str, Prior]) -> Callable[[Any], dw.Forecast]:
    # A view does not name its task, but its errors are a slice of that task's array.
    prior_of = {id(_whole(task.seen)): priors[task.family] for task in tasks}
    made: dict[tuple[int, int], dw.Forecast] = {}

    def forecast(view: Any) -> dw.Forecast:
        key = id(_whole(view.error)), view.n.size
        if key not in made:
            made[key] = auto_forecast(
                dw.Curve(view.n, view.error, eval_rows=view.eval_rows), prior_of[key[0]]
            )
        return made[key]

    return forecast


def _whole(array: np.ndarray) -> np.ndarray:
    return _whole(array.base) if isinstance(array.base, np.ndarray) else array


def buyer(forecast: Callable[[Any], dw.Forecast], rounds: int | None) -> Callable[[Any], tuple[float, bool]]:
    totals: dict[tuple[int, int, float], int] = {}

    def advise(view: Any) -> tuple[float, bool]:
        key = id(_whole(view.error)), view.n.size, view.stake
        if key not in totals:
            costs = dw.Costs(per_example=1, per_error=1, predictions=view.stake)
            plan = dw.plan(forecast(view), costs, sizes=view.on_sale, rounds=rounds)
            totals[key] = plan.owned + plan.buy
        return totals[key], rounds == 1

    return advise


def risk_scores(
    replay: dict[str, Any], tasks: list[Any], forecast: Callable[[Any], dw.Forecast]
) -> dict[str, float]:
    """Compares the savings that one-order plans forecast with the true savings."""
    rows, start = [], replay["START"]
    for task in tasks:
        for stake in np.array(replay["STAKES"]) * task.sizes[-1]:
            seen = task.sizes[: start + 1], task.seen[: start + 1]
            view = replay["View"](*seen, task.eval_rows, task.sizes[start:], stake)
            costs = dw.Costs(per_example=1, per_error=1, predictions=stake)
            plan = dw.plan(forecast(view), costs, sizes=view.on_sale, rounds=1)
            if plan.buy:
                assert plan.saving_interval is not None
                assert plan.loss_chance is not None
                gain = task.truth[start] - task.truth[task.sizes == plan.best_size][0]
                saved = stake * max(gain, 0) - plan.buy
                low, high = plan.saving_interval
                rows.append(
                    (
                        low - 1e-9 * stake <= saved <= high,
                        plan.loss_chance,
                        saved < 0,
                        plan.saving / stake,
                        saved / stake,
                    )
                )
    names = ("saving held", "loss chance", "lost", "saving promised", "saved")
    return dict(zip(names, 100 * np.mean(rows, axis=0), strict=True))


def show(name: str, figures: dict[str, float]) -> None:
    print(f"{name:36}", *(f"{key} {value:.2f} " for key, value in figures.items()), flush=True)


def transfer_scores(table: pl.DataFrame, priors: dict[str, Prior]) -> dict[str, dict[str, float]]:
    score = runpy.run_path(str(data_folder() / "transfer.py"))["score"]
    scores: dict[str, dict[str, float]] = score(
        table, lambda curve, row: auto_forecast(curve, priors[row["family"]])
    )
    return scores


def score_transfer(published: pl.DataFrame) -> None:
    for name, figures in transfer_scores(published, priors_without(set(published["family"]))).items():
        show(name, figures)


def score_adapting(published: pl.DataFrame) -> None:
    """Adapts a prior that saw no language-model fine-tuning to two such tasks, and scores it on the third."""
    tasks = published.filter(domain="llm-finetune")
    for task, unadapted in sorted(priors_without(set(tasks["family"])).items()):
        others = [curve_of(fits) for fits in tasks.filter(pl.col("family") != task).partition_by("curve")]
        adapted = adapt(unadapted, others, np.random.default_rng(0))
        for name, prior in (("unadapted", unadapted), ("adapted", adapted)):
            show(f"{task}, {name}", transfer_scores(tasks.filter(family=task), {task: prior})["all"])


def score_replay() -> None:
    replay = runpy.run_path(str(data_folder() / "replay.py"))
    tasks = replay["load"](data_folder() / "curves/lcdb.parquet")
    forecast = forecaster(tasks, priors_without({task.family for task in tasks}))

    def predict(view: Any, n: float) -> tuple[float, float, float]:
        low, high = forecast(view).interval(n)
        return low, forecast(view).quantile(n, 0.5), high

    show("forecast at 16x", replay["foresight"](tasks, predict))
    in_rounds = buyer(forecast, None)
    show("in rounds", replay["excess"](tasks, in_rounds))
    # Money adds all costs up, so the data sets with the most rows decide it.
    for name, large in (("over", True), ("up to", False)):
        part = [task for task in tasks if (task.sizes[-1] > MANY_ROWS) == large]
        show(f"  {len(part)} curves, {name} {MANY_ROWS:,} rows", replay["excess"](part, in_rounds))
    show("one order", replay["excess"](tasks, buyer(forecast, 1)))
    show("savings of one order", risk_scores(replay, tasks, forecast))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--networks", type=int, default=NETWORKS)
    parser.add_argument("--reuse", action="store_true", help="score the priors that an earlier run kept")
    args = parser.parse_args()

    published = pl.read_parquet(data_folder() / "curves/published.parquet")
    if not args.reuse:
        fit_folds(published, args.networks)
    score_transfer(published)
    score_adapting(published)
    score_replay()


if __name__ == "__main__":
    main()
