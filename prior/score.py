"""Score the default advice on LCDB, with no curve meeting a prior that saw its family. About ten minutes.

It uses the tasks and the scoring of DATAWORTH_DATA/replay.py, and plans through the public `plan`.
"""

import argparse
import runpy
from collections.abc import Callable
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from lcdb import load_bank
from make import EXAMPLES, NETWORKS, data_folder

import dataworth as dw
from dataworth.forecasting.auto.forecast import auto_forecast
from dataworth.forecasting.auto.prior import Prior
from dataworth.forecasting.auto.training.fit import fit_prior
from dataworth.forecasting.auto.training.pilots import CurveBank, draw_examples


def priors_by_family(bank: CurveBank, folds: int, networks: int) -> dict[str, Prior]:
    """For each family, a prior fitted without it. Families are dealt to the folds in order of size."""
    families, place, members = np.unique(bank.family, return_inverse=True, return_counts=True)
    fold = np.argsort(np.argsort(-members, kind="stable")) % folds
    examples = draw_examples(bank, EXAMPLES, np.random.default_rng(0))
    priors = Parallel(n_jobs=-1)(
        delayed(fit_prior)(examples.where(fold[place[examples.curve]] != left_out), networks)
        for left_out in range(folds)
    )
    return {family: priors[left_out] for family, left_out in zip(families, fold, strict=True)}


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
    def advise(view: Any) -> tuple[float, bool]:
        costs = dw.Costs(per_example=1, per_error=1, predictions=view.stake)
        plan = dw.plan(forecast(view), costs, sizes=view.on_sale, rounds=rounds)
        return plan.owned + plan.buy, rounds == 1

    return advise


def risk_scores(
    replay: dict[str, Any], tasks: list[Any], forecast: Callable[[Any], dw.Forecast]
) -> dict[str, float]:
    """How the savings that one-order plans promised turned out."""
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folds", type=int, default=10)
    parser.add_argument("--networks", type=int, default=NETWORKS)
    args = parser.parse_args()

    curves = data_folder() / "curves/lcdb.parquet"
    replay = runpy.run_path(str(data_folder() / "replay.py"))
    tasks = replay["load"](curves)
    forecast = forecaster(tasks, priors_by_family(load_bank(curves), args.folds, args.networks))

    def predict(view: Any, n: float) -> tuple[float, float, float]:
        low, high = forecast(view).interval(n)
        return low, forecast(view).quantile(n, 0.5), high

    def show(name: str, figures: dict[str, float]) -> None:
        print(f"{name:36}", *(f"{key} {value:.2f} " for key, value in figures.items()), flush=True)

    show("forecast at 16x", replay["foresight"](tasks, predict))
    show("savings of one order", risk_scores(replay, tasks, forecast))
    show("one order", replay["excess"](tasks, buyer(forecast, 1)))
    show("in rounds", replay["excess"](tasks, buyer(forecast, None)))
    never_perfect = [task for task in tasks if task.truth.min() > 0]
    show("in rounds, curves that never reach 0", replay["excess"](never_perfect, buyer(forecast, None)))


if __name__ == "__main__":
    main()
