"""A goal of 7% error on letter, from 1,000 rows: one order against stages, judged on rows held back.

DATAWORTH_DATA=folder python benches/goal_letter.py [LEARNER...]
"""

import os
import sys
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import dataworth as dw

GOAL, OWNED, POOL = 0.07, 1000, 16_000
COSTS = dw.Costs(per_example=1)
LEARNERS = {
    "svc": make_pipeline(StandardScaler(), SVC(C=10)),
    "forest": RandomForestClassifier(random_state=0),
    "logistic": make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)),
}


def buy_in_stages(learner, X, y):
    owned = OWNED
    while True:
        curve = dw.measure(learner, X[:owned], y[:owned])
        plan = dw.plan(curve, COSTS, goal_error=GOAL, available=POOL)
        true_error = 1 - learner.fit(X[:owned], y[:owned]).score(X[POOL:], y[POOL:])
        goal = plan.goal
        print(
            f"  own {owned:6,}: held-back error {true_error:5.1%}; {goal.status}, chance {goal.chance:.0%}, "
            f"one order needs {goal.size_needed}, stages near {goal.likely_size}; buy {plan.buy:,}",
            flush=True,
        )
        if not plan.buy:
            return
        owned += plan.buy


if __name__ == "__main__":
    table = pl.read_csv(Path(os.environ["DATAWORTH_DATA"], "datasets", "letter.csv.gz"))
    rows = np.random.default_rng(0).permutation(table.height)
    features, labels = table[:, :-1].to_numpy()[rows], table[:, -1].to_numpy()[rows]
    for name in sys.argv[1:] or LEARNERS:
        print(name)
        buy_in_stages(LEARNERS[name], features, labels)
