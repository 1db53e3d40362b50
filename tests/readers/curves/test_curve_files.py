"""Curves that other trainers wrote."""

import numpy as np
import pytest
from sklearn.datasets import load_diabetes, load_iris
from sklearn.linear_model import Ridge
from sklearn.model_selection import learning_curve
from sklearn.naive_bayes import GaussianNB

import dataworth as dw
from support.commands import refusal, run, run_json

EXPECTED = dw.Curve([500, 1000, 10_000], [0.3, 0.177, 0.1])
PRICES = ("--example-cost", 1, "--error-cost", 5, "--predictions", 100_000, "--family", "power")


def table(header, sizes=("500", "1000", "10000"), results=("0.3", "0.177", "0.1"), mark=","):
    return header + "\n" + "".join(f"{n}{mark}{result}\n" for n, result in zip(sizes, results, strict=True))


ACCURACIES = ("0.7", "0.823", "0.9")
SAME = [
    *[
        table(f"{size},error")
        for size in ("n", "Size", "samples", "train_size", "Training Set Size", "numExamples")
    ],
    *[table(f"n,{error}") for error in ("Error Rate", "test_error", "val err", "1 - accuracy")],
    *[
        table(f"n,{score}", results=ACCURACIES)
        for score in ("accuracy", "val_acc", "score", "mean_test_score")
    ],
    table("n,accuracy", results=("70", "82.3", "90")),
    table("n,accuracy", results=("70%", "82.3 %", "90")),
    table("n,error (%)", results=("30", "17.7", "10")),
    table("n,error", results=("30%", "17.7%", "10%")),
    table("n,error", sizes=("500", '"1,000"', '"10,000"')),
    table("n,error", sizes=("0.5k", "1.000K", "0.01M")),
    table("train size  test error", mark="    "),
    table("n,error", sizes=("500.000", "1000.000", "10000.000")),
    table("n;error", sizes=("500", "1.000", "10.000"), results=("0,3", "0,177", "0,1"), mark=";"),
    table("n;error", sizes=("500", "1,000", "10,000"), results=("0,3", "0,177", "0,1"), mark=";"),
    table("n\terror", sizes=("500", "1.000", "10 000"), mark="\t").encode("utf-16"),
    table("# n error", sizes=("5.0e+02", "1.0e+03", "1.0e+04"), mark=" "),
    "error,note,n,error_std\n0.3,a,500,0.1\n0.177,b,1000,0.1\n0.1,c,10000,0.1\n",
    '{"train_sizes": [500, 1000, 10000], "test_scores": [0.7, 0.823, 0.9]}',
]


@pytest.mark.parametrize("content", SAME, ids=lambda content: str(content)[:40])
def test_a_form_gives_the_very_same_curve(curve_of, content):
    assert curve_of(content) == (EXPECTED, [])


@pytest.mark.parametrize(
    ("content", "options", "warning"),
    [
        ("My results, run 3\n\n" + table("n,error"), {}, "left out 1 row"),
        ("Model:,tree\n" + table("n,error"), {}, "left out 1 row"),
        (table("n,error") + "20000,nan\n40000,\n", {}, "left out 2 fits"),
        (table("n,error", results=(30, 17.7, 10)), {}, "to be in percent"),
        (table("n,val_loss,val_acc", results=("2,0.7", "1,0.823", "1,0.9")), {}, "val_loss"),
        (table(""), {"error_column": 2}, None),
        (table("x,y", results=ACCURACIES), {"size_column": "X", "score_column": "y"}, None),
        (table("n,loss"), {"metric": "error"}, None),
        (table("n,error", results=(30, 17.7, 10)), {"percent": True}, None),
        (
            table("n,error,Model", results=("0.3,A", "0.177,A", "0.1,A")) + "9,0.9,B",
            {"where": {"model": "a"}},
            None,
        ),
    ],
)
def test_what_is_assumed_is_said_and_options_settle_it(curve_of, content, options, warning):
    curve, messages = curve_of(content, **options)
    assert curve == EXPECTED
    assert [warning in each for each in messages] == ([True] if warning else [])


@pytest.mark.parametrize(
    ("name", "results", "options", "metric", "losses"),
    [
        ("val_loss", (3, 2, 0.5), {}, "loss", [3, 2, 0.5]),
        ("RMSE", (90, 50, 40), {}, "rmse", [90, 50, 40]),
        ("error", (90, 50, 40), {"metric": "mae"}, "mae", [90, 50, 40]),
        ("macro F1", (50, 60, 75), {}, "1-f1", [0.5, 0.4, 0.25]),
        ("1-recall", (0.3, 0.2, 0.1), {}, "1-recall", [0.3, 0.2, 0.1]),
        ("r2", (-0.5, 0.2, 0.6), {}, "1-r2", [1.5, 0.8, 0.4]),
        ("test_score", (-9, -5, -4), {}, "loss", [9, 5, 4]),
        ("neg_mean_squared_error", (-9, -5, -4), {}, "mse", [9, 5, 4]),
        ("error", (12, 0.9, 0.3), {}, "error", [0.12, 0.009, 0.003]),
        ("error %", (0.9, 0.5, 0), {}, "error", [0.009, 0.005, 0]),
    ],
)
def test_the_name_gives_the_metric(curve_of, name, results, options, metric, losses):
    curve, _ = curve_of(table(f"n,{name}", results=results), **options)
    assert (curve.metric, curve.error.tolist()) == (metric, losses)


def test_optional_columns_are_taken(curve_of):
    content = "fold,size,train_acc,test_acc,n_test,fit_time,owned\nb,10,99,70,50,0.5,80\na,20,95,80,50,1,80\n"
    assert curve_of(content)[0] == dw.Curve(
        [10, 20],
        [0.3, 0.2],
        train_error=[0.01, 0.05],
        eval_rows=50,
        fit_seconds=[0.5, 1],
        split=[1, 0],
        owned=80,
    )


def test_a_column_for_each_fold(curve_of):
    curve, _ = curve_of(
        "n,split0_test_score,split1_test_score,mean_test_score\n10,0.6,0.7,0.65\n20,0.8,,0.8\n"
    )
    assert curve == dw.Curve([10, 20, 10], [0.4, 0.2, 0.3], split=[0, 0, 1])


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (table("n,value"), {}, "unclear whether lower or higher is better in 'value'"),
        (table("n,score"), {}, "'score' falls as the size grows"),
        (table(""), {}, "--size-column.*--error-column"),
        (table("n,accuracy", results=(0.7, 82, 90)), {}, "'accuracy' seems to mix"),
        (table("n,accuracy", results=("70%", 0.82, "90%")), {}, "'accuracy' seems to mix"),
        (table("n,error", results=(30, 18, 0.1)), {}, "'error' seems to mix"),
        (table("n,error", results=(0.5, 10, 8)), {}, "'error' seems to mix"),
        (table("n,accuracy %", results=ACCURACIES), {}, "--no-percent"),
        (table("n,error", results=(300, 200, 100)), {}, "--metric"),
        (table("n,error", results=(0.3, -0.2, 0.1)), {}, "at least 0"),
        (table("n,error", results=(0.3, "oops", 0.1)), {}, "line 3 has 'oops'"),
        (table("n,error", sizes=(0.1, 0.5, 1.0)), {}, "shares of the data.*--full-size"),
        (table("n,error", sizes=("100%", "200%", "300%")), {"full_size": 1000}, "share above 100%"),
        (table("n,error", sizes=("10²", "10³", "10⁴")), {}, "'10²' in column 'n', which is not a number"),
        (table("n,error", results=(0.6, "½", 0.1)), {}, "line 3 has '½'"),
        (table("n,error", sizes=(1, "", 3)), {}, "line 3 has nothing"),
        (table("n,train_error"), {}, "on the training rows"),
        (table("n,mse"), {"metric": "mae"}, "gives 'mse'"),
        (table("n,error"), {"error_column": "eror"}, "Did you mean 'error'"),
        (table("n,error"), {"owned": 10}, "owned is 10"),
        ("size,samples,error\n1,2,0.5\n", {}, "could each be the training size"),
        ("n,val_acc,test_acc\n1,0.5,0.5\n", {}, "could each be the result"),
        ("n,model,error\n1,tree,0.5\n1,forest,0.4\n", {}, "--where.*model=forest"),
        ("n,kind,error\n1,tree,0.5\n1,forest,0.4\n2,tree,0.4\n2,forest,0.3\n", {}, "--where"),
        ("n,split,error\n1,train,0.1\n1,test,0.4\n", {}, "--where.*split=test"),
        ("n,model,error\n1,tree,0.5\n", {"where": {"model": "svm"}}, "no row has model=svm"),
    ],
)
def test_what_is_unclear_is_refused_by_name(curve_of, content, options, cause):
    with pytest.raises(dw.InputError, match=cause):
        curve_of(content, **options)


def test_the_command_line_plans_alike_from_percent_and_fractions(saved):
    plain = saved(table("n,error"), "plain.csv")
    untidy = saved(
        "Results\n" + table("x;y", ("500", "1k", "10.000"), ("70", "82,3", "90"), ";"), "untidy.csv"
    )
    assert run_json("plan", "--curve", untidy, "--score-column", "y", *PRICES) == run_json(
        "plan", "--curve", plain, *PRICES
    )
    told = run("plan", "--curve", "-", "--score-column", 2, *PRICES, input=untidy.read_bytes()).stderr
    assert "error from 1 - 'y', in percent" in told
    assert "left out 1 row" in told
    assert "model=forest" in refusal("plan", "--curve", plain, "--where", "forest", *PRICES)


def test_scikit_learns_accuracies_become_errors():
    X, y = load_iris(return_X_y=True)
    result = learning_curve(GaussianNB(), X, y, cv=3, shuffle=True, random_state=0, return_times=True)
    curve = dw.from_learning_curve(result, owned=150, eval_rows=50)
    assert (curve.metric, curve.owned, curve.sizes.tolist()) == ("error", 150, result[0].tolist())
    np.testing.assert_allclose(curve.error[curve.split == 1], 1 - result[2][:, 1], atol=1e-15)
    np.testing.assert_allclose(curve.train_error, 1 - result[1].ravel(), atol=1e-15)
    assert curve.fit_seconds.tolist() == result[3].ravel().tolist()


def test_scikit_learns_negated_losses_need_their_name():
    scoring = "neg_mean_squared_error"
    result = learning_curve(Ridge(), *load_diabetes(return_X_y=True), cv=2, scoring=scoring)
    curve = dw.from_learning_curve(result, scoring=scoring)
    assert (curve.metric, curve.error.tolist()) == ("mse", (-result[2]).ravel().tolist())
    with pytest.raises(dw.InputError, match="Name the scorer"):
        dw.from_learning_curve(result)
    with pytest.raises(dw.InputError, match="as one tuple"):
        dw.from_learning_curve(result[2])


def test_scikit_learns_failed_fits_are_listed_and_not_scored():
    scores = np.array([[np.nan, 0.5], [0.7, 0.8]])
    curve = dw.from_learning_curve(([10, 20], scores, scores), scoring="roc_auc")
    assert (curve.metric, curve.error.tolist()) == ("1-auc", [0.5, 0.3, 0.2])
    assert [(each.n, each.split) for each in curve.failures] == [(10, 0)]
