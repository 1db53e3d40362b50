"""How much the choice of a supplier costs, against the best supplier and size in hindsight.

    DATAWORTH_DATA=... python benches/suppliers.py CACHE_FOLDER [--development]

Each task has real cheap labels beside trusted ones; docs/explanations/labels.md credits them. A buyer
owns 400 random rows with both kinds, and places one order. The truth is the error, on held-out trusted rows,
of a model that is trained on the 400 trusted labels and those bought. The folder keeps the truth and the
pilots, so that scoring again after a change to the forecast needs no training. Empty it after a change to
measuring.

With --development, the tasks are other tables with simulated suppliers. Only those may be used for tuning.
"""

import itertools
import os
import sys
from functools import cache, partial
from pathlib import Path

import joblib
import numpy as np
import polars as pl
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import PolynomialFeatures, scale

import dataworth as dw
from dataworth.api.suppliers import pilot_of
from dataworth.suppliers.choice import choose_supplier

# The table, and which of its workers are the cheap supplier.
TASKS = {
    "polarity, LLM": ("movie-polarity", pl.col("worker") == "llm"),
    "polarity, crowd": ("movie-polarity", pl.col("worker") != "llm"),
    "politeness, LLM": ("politeness", pl.lit(True)),
    "AG News, people": ("noisy-ag-news", pl.lit(True)),
    "restaurants, crowd": ("restaurant-stars", pl.lit(True)),
}
FAULTS = ("random", "unsure", "biased", "weak", "mixed")
DEVELOPMENT = [f"{table}, {fault}" for table in ("trec", "magic-telescope", "pendigits") for fault in FAULTS]
OWNED, MOST_VOTES = 400, 5
CHEAP_PRICES = (0.05, 0.3)
STAKES = (10_000, 30_000, 100_000, 300_000)
LEARNER = LogisticRegression(C=10, solver="newton-cg", tol=1e-3)


@cache
def table_of(name):
    rows = pl.read_csv(Path(os.environ["DATAWORTH_DATA"], "datasets", f"{name}.csv.gz")).head(11_000)
    classes, y = np.unique(rows[:, -1].to_numpy(), return_inverse=True)
    if "text" in rows.columns:
        return TfidfVectorizer(min_df=3, sublinear_tf=True).fit_transform(rows["text"]), y, classes
    products = scale(PolynomialFeatures(include_bias=False).fit_transform(scale(rows[:, :-1].to_numpy())))
    return products / np.sqrt(products.shape[1]), y, classes


def load(task):
    """The features, the trusted classes, and each row's votes, which are NaN where it has fewer."""
    if task not in TASKS:
        table, fault = task.split(", ")
        X, y, _ = table_of(table)
        return X, y, simulated(fault, X, y)[:, None].astype(float)
    table, workers = TASKS[task]
    X, y, classes = table_of(table)
    given = pl.read_csv(Path(os.environ["DATAWORTH_DATA"], "datasets", f"{table}-votes.csv.gz")).filter(
        workers
    )
    given = given.with_columns(turn=pl.int_range(pl.len()).over("item")).filter(pl.col("turn") < MOST_VOTES)
    votes = np.full((len(y), given["turn"].max() + 1), np.nan)
    votes[given["item"], given["turn"]] = np.searchsorted(classes, given["label"].to_numpy())
    return X, y, votes


def simulated(fault, X, y):
    """A supplier that slips at random, errs on hard rows, favours a class, or is itself a weak model."""
    rng = np.random.default_rng(0)
    classes = np.unique(y)
    if fault == "random":
        return np.where(rng.random(len(y)) < 0.3, rng.choice(classes, len(y)), y)
    if fault == "mixed":
        return np.where(rng.random(len(y)) < 0.5, simulated("random", X, y), simulated("weak", X, y))
    taught = rng.permutation(len(y))[: 60 if fault == "weak" else 2_000]
    teacher = LEARNER.fit(X[taught], y[taught])
    scores = np.full((len(y), len(classes)), -20.0)
    scores[:, teacher.classes_] = teacher.predict_log_proba(X).clip(-20)
    scores += rng.gumbel(size=scores.shape) * (0.3 if fault == "weak" else 1.5)
    scores += (y[:, None] == classes) * (0.5 if fault == "weak" else 2)
    scores[:, np.bincount(y).argmax()] += 4 * (fault == "biased")
    return scores.argmax(axis=1)


def divide(votes, seed):
    """The pilot, the rows on sale in the order of purchase, and the test rows."""
    order = np.random.default_rng(seed).permutation(len(votes))
    voted = ~np.isnan(votes[order, 0])
    trainable = order[voted][: len(votes) - max(min(len(votes) // 4, 2_000), np.sum(~voted))]
    return trainable[:OWNED], trainable[OWNED:], np.setdiff1d(order, trainable)


def commonest(votes):
    support = (votes[:, :, None] == votes[:, None, :]).sum(axis=2)
    return votes[np.arange(len(votes)), support.argmax(axis=1)]


def measure_truth(X, y, votes, seeds):
    """The sizes of order, and the mean true error after each, by supplier and votes a row."""
    cheap = {("cheap", count): commonest(votes[:, :count]) for count in range(1, votes.shape[1] + 1, 2)}
    orders = np.append(0, np.geomspace(100, len(divide(votes, 0)[1]), 8).round().astype(int))

    def error(labels, order, seed):
        pilot, on_sale, test = divide(votes, seed)
        rows = on_sale[:order]
        model = LEARNER.fit(X[np.append(pilot, rows)], np.append(y[pilot], labels[rows]))
        return np.mean(model.predict(X[test]) != y[test])

    return orders, {
        key: np.array([[error(labels, order, seed) for seed in range(seeds)] for order in orders]).mean(
            axis=1
        )
        for key, labels in ({("trusted", 1): y} | cheap).items()
    }


def measure_one_pilot(X, y, votes, seed):
    rows, free = divide(votes, seed)[0], dw.Costs(per_example=0)
    offers = [
        dw.Supplier("trusted", labels=y[rows], costs=free),
        dw.Supplier("cheap", labels=votes[rows], costs=free),
    ]
    used = np.flatnonzero(abs(X[rows]).sum(axis=0))
    return pilot_of(LEARNER, X[rows][:, used], y[rows], offers, {"random_state": seed, "repeats": 1})


def measured(task, folder):
    path = Path(folder, task.replace(", ", "-").replace(" ", "-") + ".joblib")
    if not path.exists():
        data, (truths, pilots) = load(task), (10, 20) if task in TASKS else (3, 5)
        path.parent.mkdir(parents=True, exist_ok=True)
        joblib.dump(
            (*measure_truth(*data, truths), [measure_one_pilot(*data, seed) for seed in range(pilots)]), path
        )
    return joblib.load(path)


def score(orders, truth, pilots):
    """A row for each pilot, cheap price and stake, with each buyer's excess cost in percent."""
    sizes = np.arange(orders[-1] + 1)
    errors = {
        key: np.interp(np.log(OWNED + sizes), np.log(OWNED + orders), each) for key, each in truth.items()
    }
    for price, stake in itertools.product(CHEAP_PRICES, STAKES):
        prices = {"trusted": 1, "cheap": price}
        costs = {key: sizes * key[1] * prices[key[0]] + stake * each for key, each in errors.items()}
        best_of = {name: min(each.min() for key, each in costs.items() if key[0] == name) for name in prices}
        least = min(best_of.values())
        offers = [
            dw.Supplier(name, labels=None, costs=dw.Costs(per_example=each, per_error=1, predictions=stake))
            for name, each in prices.items()
        ]
        for pilot in pilots:
            choice = choose_supplier(
                pilot, offers, dw.forecast, partial(dw.plan, available=OWNED + orders[-1], rounds=1)
            )
            paid = {name: costs[name, choice.votes[name]][plan.buy] for name, plan in choice.plans.items()}
            is_clear = choice.plan.buy > 0 and not choice.too_close_to_call
            yield {
                "price": price,
                "stake": stake,
                "chosen": 100 * (paid[choice.cheapest] / least - 1),
                "always trusted": 100 * (paid["trusted"] / least - 1),
                "always cheap": 100 * (paid["cheap"] / least - 1),
                "picks cheap": 100.0 * (choice.cheapest == "cheap"),
                "too close": 100.0 * choice.too_close_to_call,
                "wrong supplier": 100.0 * (is_clear and best_of[choice.cheapest] > 1.01 * least),
                "systematic": 100.0 * (choice.agreement["cheap"].pattern is not None),
            }


def main(folder, *flags):
    tasks = DEVELOPMENT if "--development" in flags else TASKS
    rows = pl.DataFrame({"task": task} | row for task in tasks for row in score(*measured(task, folder)))
    figures = pl.exclude("task", "price", "stake").mean()
    with pl.Config(
        tbl_rows=-1,
        tbl_cols=-1,
        tbl_width_chars=160,
        float_precision=1,
        tbl_formatting="ASCII_MARKDOWN",
        tbl_hide_column_data_types=True,
        tbl_hide_dataframe_shape=True,
    ):
        for keys in (["task"], [pl.col("price").cast(str), "stake"]):
            print(rows.group_by(keys, maintain_order=True).agg(figures))
        print(rows.select(figures))
        print("The settings in which the choice costs most:")
        settings = rows.group_by("task", pl.col("price").cast(str), "stake").agg(figures)
        print(settings.sort("chosen", descending=True).head(3))
    print(f"Single decisions more than 6% above the best: {(rows['chosen'] > 6).mean():.1%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
