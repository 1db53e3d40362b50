"""The default `dataworth plan` beside scikit-learn's `learning_curve` on the best of a few peers.

    DATAWORTH_DATA=folder python benches/first_run.py [--peers-only] [TABLE ...]

Each table has hand-picked peers. The one with the lowest cross-validated loss runs `learning_curve` with 5
folds and 10 sizes. Both sides run on one thread, and are timed in CPU seconds. The peer's time leaves out
start-up and reading. Ours includes both, except that start-up is left out where the peer takes under two
seconds. On a large table, the peer is timed on one of its five folds, and that time counts five times.
The peers' figures are kept in build/first-run, so a later run times only dataworth.
"""

import json
import os
import subprocess
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import TransformedTargetRegressor, make_column_selector, make_column_transformer
from sklearn.datasets import load_digits
from sklearn.ensemble import (
    ExtraTreesClassifier,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
)
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_score, learning_curve
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, SVR, LinearSVC
from threadpoolctl import threadpool_limits

KEPT = Path(__file__).parents[1] / "build/first-run"
PRICES = ["--example-cost", "0.4", "--error-cost", "5", "--predictions", "100000"]
QUICK_PEER_SECONDS = 2
LARGE_TABLE_ROWS = 8_000
TEXT = ["word-pair SVM", "word SVM", "word Bayes"]
CLASSES = {
    "trec": TEXT,
    "banking77": TEXT,
    "sms-spam": TEXT,
    "letter": ["extra trees", "forest"],
    "digits": ["SVM", "extra trees", "logistic"],
    "pendigits": ["SVM", "extra trees"],
    "vehicle": ["SVM", "logistic", "forest"],
    "soybean-large": ["SVM", "logistic", "forest"],
    "german": ["logistic", "forest", "boosting"],
    "hypothyroid": ["boosting", "forest", "logistic"],
    "kr-vs-kp": ["boosting", "forest", "logistic"],
    "htru2-pulsars": ["boosting", "logistic"],
    "adult": ["boosting", "logistic"],
}
REGRESSIONS = {
    "abalone": ["SVR", "ridge", "boosted regression"],
    "bike-hours": ["boosted regression", "ridge"],
    "cpu-activity": ["boosted regression", "ridge"],
    "california-housing": ["boosted regression", "ridge"],
}
TIMED_COMMAND = """
import sys, time
import polars, sklearn.ensemble, dataworth.cli.commands.plan, dataworth.measuring.measure
from dataworth.cli.main import main
from dataworth.cli.options.measuring import MeasureFlags
started, curves, measure = time.process_time(), [], MeasureFlags.measure
MeasureFlags.measure = lambda *given, **options: curves.extend(measure(*given, **options)) or curves
try:
    main()
finally:
    [curve] = curves
    print(curve.learner, len(curve), curve.mean_error[-1], started, time.process_time(), file=sys.stderr)
"""


def make_peer(name, X):
    def encoded(model):
        if X.select_dtypes("category").empty and not X.isna().any(axis=None):
            return make_pipeline(StandardScaler(), model)
        encoder = make_column_transformer(
            (OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_include="category")),
            remainder=make_pipeline(SimpleImputer(), StandardScaler()),
            sparse_threshold=0,
        )
        return make_pipeline(encoder, model)

    def words(model, longest):
        return make_pipeline(TfidfVectorizer(ngram_range=(1, longest), sublinear_tf=True), model)

    return {
        "word-pair SVM": lambda: words(LinearSVC(random_state=0), 2),
        "word SVM": lambda: words(LinearSVC(random_state=0), 1),
        "word Bayes": lambda: words(MultinomialNB(alpha=0.1), 1),
        "extra trees": lambda: encoded(ExtraTreesClassifier(random_state=0)),
        "forest": lambda: encoded(RandomForestClassifier(random_state=0)),
        "SVM": lambda: encoded(SVC(C=10)),
        "logistic": lambda: encoded(LogisticRegression(max_iter=1000)),
        "boosting": lambda: HistGradientBoostingClassifier(random_state=0),
        "SVR": lambda: encoded(TransformedTargetRegressor(SVR(), transformer=StandardScaler())),
        "ridge": lambda: encoded(Ridge()),
        "boosted regression": lambda: HistGradientBoostingRegressor(random_state=0),
    }[name]()


def path_of(table):
    if table != "digits":
        return Path(os.environ["DATAWORTH_DATA"], "datasets", f"{table}.csv.gz")
    load_digits(as_frame=True).frame.to_csv(KEPT / "digits.csv", index=False)
    return KEPT / "digits.csv"


def best_peer(table):
    """Its name, its loss at the largest size, and the CPU seconds of its learning curve."""
    kept = KEPT / f"{table}.json"
    if not kept.exists():
        frame, names = pd.read_csv(path_of(table)), (CLASSES | REGRESSIONS)[table]
        X, y = frame.iloc[:, :-1], frame.iloc[:, -1].to_numpy()
        categories = dict.fromkeys(X.select_dtypes(exclude="number"), "category")
        X = X.iloc[:, 0].tolist() if names is TEXT else X.astype(categories)
        folds = (KFold if table in REGRESSIONS else StratifiedKFold)(5, shuffle=True, random_state=0)
        options = {"cv": folds, "scoring": "neg_mean_absolute_error" if table in REGRESSIONS else "accuracy"}
        scores = {name: cross_val_score(make_peer(name, X), X, y, **options).mean() for name in names}
        best, started = max(scores, key=scores.get), time.process_time()
        options["cv"] = list(folds.split(X, y))[: 1 if len(y) > LARGE_TABLE_ROWS else None]
        sizes = np.linspace(0.1, 1, 10)
        learning_curve(make_peer(best, X), X, y, train_sizes=sizes, shuffle=True, random_state=0, **options)
        loss = (table in CLASSES) - scores[best]
        seconds = (time.process_time() - started) * folds.n_splits / len(options["cv"])
        kept.write_text(json.dumps([best, loss, seconds]))
    return json.loads(kept.read_text())


def our_plan(table):
    """The learner, its fits, its loss at the largest size, and the CPU seconds of start-up and in all."""
    metric = ["--metric", "mae"] * (table in REGRESSIONS)
    arguments = ["plan", path_of(table), "--target", "-1", "--jobs", "1", "--json", *metric, *PRICES]
    command = [sys.executable, "-c", TIMED_COMMAND, *arguments]
    threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"], "1")
    done = subprocess.run(command, capture_output=True, text=True, check=True, env=os.environ | threads)
    learner, *figures = done.stderr.splitlines()[-1].split()
    return learner, *map(float, figures)


def main():
    KEPT.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore")
    print(
        "| table | best peer | its loss | its CPU s | `auto` chose | fits | loss | CPU s | ratio | targets |"
    )
    for table in [each for each in sys.argv[1:] if each != "--peers-only"] or CLASSES | REGRESSIONS:
        with threadpool_limits(1):
            peer, peer_loss, peer_seconds = best_peer(table)
        shown = "{:.1%}".format if table in CLASSES else "{:,.5g}".format
        cells = [table, peer, shown(peer_loss), f"{peer_seconds:.1f}"]
        if "--peers-only" not in sys.argv:
            learner, fits, loss, start_up, seconds = our_plan(table)
            seconds -= start_up * (peer_seconds < QUICK_PEER_SECONDS)
            is_close = loss <= (peer_loss + 0.01 if table in CLASSES else 1.03 * peer_loss)
            missed = ["loss"] * (not is_close) + ["time"] * (seconds > 2 * peer_seconds)
            cells += [
                f"`{learner}`",
                f"{fits:.0f}",
                shown(loss),
                f"{seconds:.1f}",
                f"{seconds / peer_seconds:.2f}",
            ]
            cells.append(f"{' and '.join(missed)} missed" if missed else "met")
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
