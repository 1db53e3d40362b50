"""Score `Campaign.recheck` against what checking and buying really bring, and its ranking against cleanlab's.

    DATAWORTH_DATA=folder python benches/rechecking.py [SEED ...]

A campaign owns trusted rows, and three times as many from a cheap supplier. It is asked about 100 checks at
three prices, before and after a first batch of 50. The truth comes from rows that it never saw.
"""

import os
import sys
import warnings
from pathlib import Path

import numpy as np
import polars as pl
from cleanlab.rank import get_label_quality_scores
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.preprocessing import StandardScaler

import dataworth as dw

FOLDER = Path(os.environ["DATAWORTH_DATA"]) / "datasets"
# Real labels from people or an LLM, or else the share of labels that is flipped at random.
TASKS = [
    ("movie-polarity", "people"),
    ("movie-polarity", "llm"),
    ("music-genre", "people"),
    ("restaurant-stars", "people"),
    ("noisy-ag-news", "people"),
    ("politeness", "llm"),
    ("dry-bean", 0.15),
    ("htru2-pulsars", 0.1),
    ("trec", 0.2),
    ("trec", 0.0),
]
OWNED, CHECKS, FIRST_BATCH, STAKE = 1200, 100, 50, 200_000
PRICES = (0.2, 1, 5)
RANKINGS = ("self_confidence", "normalized_margin", "confidence_weighted_entropy")


def load(name, source):
    """The features, the true classes, and the supplier's, with -1 where it gave none."""
    table = pl.read_csv(FOLDER / f"{name}.csv.gz", infer_schema_length=None)
    classes, y = np.unique(table[:, -1].cast(str).to_numpy(), return_inverse=True)
    if table.width == 2:
        X = 4 * TfidfVectorizer(min_df=3, sublinear_tf=True, max_features=3000).fit_transform(table[:, 0])
    else:
        X = StandardScaler().fit_transform(table[:, :-1].to_numpy())
    if not isinstance(source, str):
        rng = np.random.default_rng(0)
        others = (y + rng.integers(1, classes.size, y.size)) % classes.size
        return X, y, np.where(rng.random(y.size) < source, others, y)
    votes = pl.read_csv(FOLDER / f"{name}-votes.csv.gz", infer_schema=False)
    votes = votes.filter(pl.col("worker").is_in(["llm", "gpt-4o"]) == (source == "llm"))
    votes, supplied = votes.unique("item", keep="first"), np.full(y.size, -1)
    supplied[votes["item"].cast(int)] = np.searchsorted(classes, votes["label"].to_numpy())
    return X, y, supplied


def trial(X, y, supplied, seed):
    """A row for each question that the campaign is asked."""
    order = np.random.default_rng(seed).permutation(np.flatnonzero(supplied >= 0))
    size = min(OWNED, int(0.6 * order.size))
    own, more, trusted = order[:size], order[size : size + min(size, order.size // 4)], size // 4
    test = np.setdiff1d(np.arange(y.size), np.append(own, more))[:6000]
    model = LogisticRegression(C=0.3, tol=1e-3)

    def error(rows, labels):
        return np.mean(model.fit(X[rows], labels).predict(X[test]) != y[test])

    costs = dw.Costs(per_example=1, per_error=1, predictions=STAKE)
    measuring = {"repeats": 1, "sizes": [0.125, 0.25, 0.5, 0.7, 1.0]}
    first = own[:trusted]
    campaign = dw.Campaign(costs, X[first], y[first], learner=model, supplier="cheap", measuring=measuring)
    campaign.tell(X[own[trusted:]], supplied[own[trusted:]], all_new=True)
    for stage in ("before", "after"):
        labels = campaign.data()[1].copy()
        now, answers = error(own, labels), [campaign.recheck(price, count=CHECKS) for price in PRICES]
        rows, is_wrong = answers[0].rows, labels != y[own]
        gain = now - error(own, np.where(np.isin(np.arange(size), rows), y[own], labels))
        # A few new rows change the error by less than its noise, so their gain is scaled from that of many.
        slope = (now - error(np.append(own, more), np.append(labels, supplied[more]))) / np.log1p(
            more.size / size
        )
        hits = dict.fromkeys(RANKINGS)
        if stage == "before":
            probabilities = cross_val_predict(model, X[own], labels, method="predict_proba")
            for method in RANKINGS:
                quality = get_label_quality_scores(labels, probabilities, method=method)
                hits[method] = int(is_wrong[np.argsort(quality)[:CHECKS]].sum())
        for answer in answers:
            other_use = max(slope * np.log1p(answer.new_rows / size), answer.cost / STAKE)
            yield {
                "stage": stage,
                "found": int(is_wrong[rows].sum()),
                **hits,
                "expected": answer.wrong,
                "count held": answer.wrong_interval[0] <= is_wrong[rows].sum() <= answer.wrong_interval[1],
                "gain": 100 * gain,
                "forecast": 100 * answer.gain,
                "gain held": answer.gain_interval[0] <= gain <= answer.gain_interval[1],
                "confident": answer.confident,
                "right": answer.beats_buying == (gain > other_use),
                "regret": 100 * (max(gain, other_use) - (gain if answer.beats_buying else other_use)),
                "regret of never": 100 * max(gain - other_use, 0),
                "regret of always": 100 * max(other_use - gain, 0),
            }
        campaign.correct(labels=y[own][rows[:FIRST_BATCH]], rows=rows[:FIRST_BATCH])


def main(seeds):
    warnings.simplefilter("ignore")
    results = pl.DataFrame(
        {"task": f"{name}, {source}"} | row
        for name, source in TASKS
        for data in [load(name, source)]
        for seed in seeds
        for row in trial(*data, seed)
    )
    with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=260, float_precision=2):
        for keys in (["stage", "task"], ["stage"], ["confident"]):
            print(
                results.group_by(keys, maintain_order=True).agg(pl.exclude("stage", "task").mean(), pl.len())
            )


if __name__ == "__main__":
    main(list(map(int, sys.argv[1:])) or [2, 3])
