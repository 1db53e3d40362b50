"""Measures regression and text curves with quick learners, for the kinds of task that LCDB lacks."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge, SGDClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.preprocessing import scale
from sklearn.tree import DecisionTreeRegressor

from dataworth.model.checks import Floats

# The target's column. The tables whose target is the first column were made for classification.
REGRESSION = dict.fromkeys(
    ["abalone", "bike-hours", "california-housing", "cpu-activity", "elevators", "wages-regions"], -1
) | dict.fromkeys(["covertype-50k-sample", "credit-default", "magic-telescope", "pendigits"], 0)
TEXT = ["banking77", "movie-polarity", "noisy-ag-news", "politeness", "restaurant-stars", "sms-spam", "trec"]
REGRESSORS = {
    "ridge": Ridge(),
    "neighbours": KNeighborsRegressor(algorithm="brute"),
    "tree": DecisionTreeRegressor(min_samples_leaf=5, random_state=0),
    "forest": RandomForestRegressor(10, max_features=1 / 3, min_samples_leaf=3, random_state=0),
    "boosting": HistGradientBoostingRegressor(
        max_iter=20, learning_rate=0.25, min_samples_leaf=5, max_leaf_nodes=16, max_bins=63
    ),
}
CLASSIFIERS = {
    "naive-bayes": MultinomialNB(alpha=0.1),
    "logistic": SGDClassifier(loss="log_loss", max_iter=8, tol=None, random_state=0),
}
SIZES = np.round(16 * 2 ** (np.arange(18) / 2)).astype(int)
RUNS = 4
MOST_SCORING_ROWS = 2000


def measure_all(datasets: Path, kept: Path) -> pl.DataFrame:
    """A row for each fit and loss. Each table's rows are kept in a file, so that a later run resumes."""
    kept.mkdir(parents=True, exist_ok=True)
    paths = {name: kept / f"{name}.parquet" for name in [*TEXT, *REGRESSION]}
    for name, path in paths.items():
        if not path.exists():
            table = pl.read_csv(datasets / f"{name}.csv.gz", infer_schema_length=None).head(20_000)
            features, target = _text(table) if name in TEXT else _numbers(table, REGRESSION[name])
            with warnings.catch_warnings(action="ignore"):
                pl.DataFrame(list(_fits(name, features, target))).write_parquet(path)
    return pl.read_parquet(list(paths.values()))


def _text(table: pl.DataFrame) -> tuple[Any, Any]:
    words = TfidfVectorizer(min_df=2, max_features=5000).fit_transform(table[:, 0].fill_null(""))
    return words, np.unique(table[:, -1].to_numpy(), return_inverse=True)[1]


def _numbers(table: pl.DataFrame, column: int) -> tuple[Any, Any]:
    rest = table.drop(table.columns[column])
    rest = rest.to_dummies(pl.selectors.string()).fill_null(strategy="mean")
    return scale(rest.to_numpy().astype(float)), table[:, column].to_numpy().astype(float)


def _fits(name: str, features: Any, target: Any) -> Iterator[dict[str, Any]]:
    scoring_rows = min(MOST_SCORING_ROWS, target.size // 4)
    for run in range(RUNS):
        scoring, pool = np.split(np.random.default_rng(run).permutation(target.size), [scoring_rows])
        for n in SIZES[pool.size >= SIZES]:
            if np.unique(target[pool[:n]]).size == 1:
                continue
            for learner, model in (CLASSIFIERS if name in TEXT else REGRESSORS).items():
                model.fit(features[pool[:n]], target[pool[:n]])
                rows = np.concatenate([scoring, pool[: min(n, 300)]])
                for metric, losses in _losses(model, features[rows], target[rows]).items():
                    yield {
                        "family": name,
                        "curve": f"{name} {learner} {metric}",
                        "is_rate": metric == "error",
                        "eval_rows": scoring_rows,
                        "run": run,
                        "n": n,
                        "loss": losses[:scoring_rows].mean(),
                        "train_loss": losses[scoring_rows:].mean(),
                    }


def _losses(model: Any, features: Any, target: Any) -> dict[str, Floats]:
    if not hasattr(model, "classes_"):
        misses = model.predict(features) - target
        return {"mae": np.abs(misses), "mse": misses**2}
    chances = model.predict_proba(features)
    right = (chances * (model.classes_ == target[:, None])).sum(axis=1)
    return {
        "error": model.classes_[chances.argmax(axis=1)] != target,
        "log-loss": -np.log(np.maximum(right, 1e-4)),
    }
