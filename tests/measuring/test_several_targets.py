"""Multi-label and multi-output targets, against scikit-learn's own models and metrics."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn import metrics
from sklearn.base import clone
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.multioutput import ClassifierChain, MultiOutputClassifier, MultiOutputRegressor
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVR

import dataworth as dw
from support.commands import refusal, run
from support.measuring import QUICK, notice

RNG = np.random.default_rng(0)
X = RNG.normal(size=(200, 3))
AMOUNTS = X + RNG.normal(scale=0.4, size=X.shape)
Y = (AMOUNTS > 0).astype(int)
NAMES = ["billing", "log in", "refund"]
LISTS = [RNG.permutation(np.compress(row, NAMES)).tolist() for row in Y]
WEIGHTS = RNG.uniform(1, 3, 200)
TRAIN, TEST = np.arange(120), np.arange(120, 200)
SPLIT = {"cv": [(TRAIN, TEST)], "sizes": [120], "repeats": 1}
FRAME = pl.DataFrame(X, schema=["a", "b", "c"])
WIDE = FRAME.hstack(pl.DataFrame(Y, schema=NAMES))
COSTS = dw.Costs(per_example=0.01, per_error=5, predictions=100_000)


def probabilities(model):
    output = model.predict_proba(X[TEST])
    return np.column_stack([each[:, 1] for each in output]) if isinstance(output, list) else output


LOSSES = {
    None: lambda model: 1 - metrics.accuracy_score(Y[TEST], model.predict(X[TEST])),
    "hamming": lambda model: metrics.hamming_loss(Y[TEST], model.predict(X[TEST])),
    "1-f1": lambda model: 1 - metrics.f1_score(Y[TEST], model.predict(X[TEST]), average="macro"),
    "f1_micro": lambda model: 1 - metrics.f1_score(Y[TEST], model.predict(X[TEST]), average="micro"),
    "1-auc": lambda model: 1 - metrics.roc_auc_score(Y[TEST], probabilities(model)),
    "average_precision": lambda model: 1 - metrics.average_precision_score(Y[TEST], probabilities(model)),
    "log-loss": lambda model: metrics.log_loss(Y[TEST].ravel(), probabilities(model).ravel()),
}


@pytest.mark.parametrize("metric", LOSSES)
@pytest.mark.parametrize(
    ("learner", "peer"),
    [
        (LogisticRegression(), MultiOutputClassifier(LogisticRegression())),
        (KNeighborsClassifier(41), None),
        (ClassifierChain(LogisticRegression()), None),
    ],
)
def test_each_loss_on_labels_is_that_of_scikit_learn(learner, peer, metric):
    model = clone(learner if peer is None else peer).fit(X[TRAIN], Y[TRAIN])
    curve = dw.measure(learner, X, Y, metric=metric, **SPLIT)
    assert curve.error[0] == pytest.approx(LOSSES[metric](model), rel=1e-4)
    assert curve.baseline_error > curve.error[0]


@pytest.mark.parametrize("learner", [LinearRegression(), SVR()])
@pytest.mark.parametrize(
    ("metric", "loss"), [(None, metrics.mean_absolute_error), ("mse", metrics.mean_squared_error)]
)
def test_regression_targets_are_averaged(learner, metric, loss):
    model = MultiOutputRegressor(learner).fit(X[TRAIN], AMOUNTS[TRAIN], sample_weight=WEIGHTS[TRAIN])
    curve = dw.measure(learner, X, AMOUNTS, metric=metric, sample_weight=WEIGHTS, **SPLIT)
    expected = loss(AMOUNTS[TEST], model.predict(X[TEST]), sample_weight=WEIGHTS[TEST])
    assert curve.error[0] == pytest.approx(expected, rel=1e-3)
    assert "3 regression targets" in notice(curve, "several-targets").message


@pytest.mark.parametrize(
    ("features", "y"),
    [
        (X, Y.tolist()),
        (X, Y.astype(bool)),
        (X, sparse.csr_matrix(Y)),
        (X, pd.DataFrame(np.where(Y, "Yes", "No"))),
        (X, LISTS),
        (X, [set(each) for each in LISTS]),
        (X, [np.flatnonzero(row)[::-1] for row in Y]),
        (X, pd.Series(map(str, LISTS))),
        (WIDE, NAMES),
        (WIDE.to_pandas(), NAMES),
        (FRAME.with_columns(tags=pl.Series(LISTS)), "tags"),
        (FRAME.with_columns(tags=pl.Series(LISTS)).to_pandas(), "tags"),
    ],
)
def test_every_form_and_order_gives_the_same_curve(features, y):
    curve = dw.measure("logistic", features, y, **QUICK)
    assert curve.error.tolist() == dw.measure("logistic", X, Y, **QUICK).error.tolist()
    assert "3 labels. A prediction counts as one error unless" in notice(curve, "several-targets").message


@pytest.mark.parametrize(
    "learner",
    ["auto", "tree", "forest(n_estimators=9)", "boosting(max_iter=20)", "svm", "xgboost(n_estimators=9)"],
)
@pytest.mark.parametrize("y", [[*LISTS[:-1], ["only in the test set"]], AMOUNTS], ids=["labels", "amounts"])
def test_named_learners_learn_beside_a_category_with_a_fixed_test_set(learner, y):
    table = FRAME.with_columns(shop=pl.Series(["north", "south"] * 100))
    curve = dw.measure(learner, table[:120], y[:120], test=(table[120:], y[120:]), sizes=[120], repeats=1)
    assert curve.error[0] < 0.8 * curve.baseline_error


def test_a_row_with_a_missing_target_is_left_out_and_one_with_no_labels_is_not():
    assert [] in LISTS
    assert dw.measure("logistic", X, [None, *LISTS[1:]], **QUICK).owned == 199
    gaps = np.where(np.eye(200, 3), np.nan, AMOUNTS)
    assert dw.measure("logistic", X, gaps, time=np.arange(200), sizes=[50], repeats=1).owned == 197


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (Y * 2, {}, "other classes"),
        (np.where(Y, "red", "blue"), {}, "holds 'blue'"),
        (LISTS, {"metric": "mae"}, "sets of labels"),
        (Y, {"fp_cost": 1, "fn_cost": 2}, "several targets"),
        (Y, {"test": (X, Y[:, :2])}, "differ in form"),
        (Y[1:], {}, "199 entries for 200 rows"),
    ],
)
def test_what_cannot_be_measured_is_refused(y, options, message):
    with pytest.raises(dw.InputError, match=message):
        dw.measure("logistic", X, y, **options)


def test_a_pool_is_refused():
    with pytest.raises(dw.InputError, match="only for one target"):
        dw.forecast_pool("logistic", X, Y, X)


@pytest.mark.parametrize(("features", "y"), [(X, Y), (X, AMOUNTS), (WIDE, NAMES)])
def test_a_campaign_refuses_several_columns(features, y):
    with pytest.raises(dw.InputError, match="keeps one target column"):
        dw.Campaign(COSTS, features, y, learner="logistic")


@pytest.mark.parametrize("tags", [LISTS, list(map(str, LISTS))], ids=["lists", "text"])
@pytest.mark.parametrize("container", [pl.DataFrame.clone, pl.DataFrame.to_pandas])
def test_a_campaign_takes_a_column_of_lists(tags, container):
    table = container(FRAME.with_columns(tags=pl.Series(tags)))
    campaign = dw.Campaign(COSTS, table[:120], "tags", learner="logistic", measuring=QUICK)
    campaign.ask()
    campaign.tell(table[120:])
    curve = campaign.plan().forecast.curve
    assert curve.owned == 200
    assert "with 3 labels" in notice(curve, "several-targets").message


def test_the_separator_alone_is_a_row_without_labels_and_an_empty_cell_is_not(tmp_path):
    tags = [None, *(";".join(each) or ";" for each in LISTS[1:])]
    FRAME.with_columns(tags=pl.Series(tags)).write_csv(tmp_path / "data.csv")
    options = ["--target=tags", "--label-separator=;", "--learner=logistic", "--folds=2", "--repeats=1"]
    result = run("measure", tmp_path / "data.csv", *options, "-o", tmp_path / "curve.csv")
    assert "write ';' as its target" in result.stderr
    assert dw.read_curve(tmp_path / "curve.csv").owned == 199


def test_the_command_line_takes_columns_separated_labels_and_lists(tmp_path):
    WIDE.write_csv(tmp_path / "wide.csv")
    labelled = FRAME.with_columns(tags=pl.Series([each or ["none"] for each in LISTS]))
    labelled.with_columns(pl.col("tags").list.join("; ")).write_csv(tmp_path / "joined.csv")
    labelled.write_ndjson(tmp_path / "lists.jsonl")

    def errors(file, *flags):
        options = ["--learner", "logistic", "--folds", "2", "--repeats", "1", "--train-sizes", "0.25,0.5,1.0"]
        run("measure", tmp_path / file, *flags, *options, "-o", tmp_path / f"{file}.curve.csv")
        return dw.read_curve(tmp_path / f"{file}.curve.csv").error.tolist()

    wide = errors("wide.csv", *(f"--target={name}" for name in NAMES))
    assert wide == dw.measure("logistic", X, Y, **QUICK).error.tolist()
    expected = dw.measure("logistic", labelled, "tags", **QUICK).error.tolist()
    assert errors("joined.csv", "--target=tags", "--label-separator=;") == expected
    assert errors("lists.jsonl", "--target=tags") == expected
    start = [
        "campaign",
        "start",
        tmp_path / "ledger.db",
        "--example-cost=1",
        "--error-cost=1",
        "--predictions=9",
    ]
    assert "keeps one target" in refusal(*start, tmp_path / "wide.csv", "--target=billing", "--target=refund")
    assert "campaign" in refusal(*start, tmp_path / "joined.csv", "--target=tags", "--label-separator=;")
