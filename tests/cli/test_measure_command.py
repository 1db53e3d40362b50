import numpy as np
import polars as pl
import pytest

import dataworth as dw
from support.commands import refusal, run, run_json
from support.measuring import customers

FEW = ("--folds", 2, "--repeats", 1)
PRICES = ("--example-cost", 0.4, "--error-cost", 5, "--predictions", 100_000)


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    customers().write_csv("data.csv")
    return ("data.csv", "--target", "label", "--learner", "tree")


def measured(*arguments):
    result = run("measure", *arguments, "-o", "curve.csv")
    assert (result.exit_code, result.stdout) == (0, ""), result.stderr
    return dw.read_curve("curve.csv"), result.stderr


def test_a_saved_curve_gives_the_same_plan_as_its_table(data):
    measured(*data, *FEW)
    from_table = run_json("plan", *data, *FEW, *PRICES)
    assert run_json("plan", "--curve", "curve.csv", *PRICES) == from_table
    assert from_table["owned"] == 200


def test_the_command_measures_what_python_does_and_says_what_it_read(data):
    curve, said = measured(
        *data, "--seed", 3, "--test-size", 0.25, "--repeats", 2, "--train-sizes", "20%,0.5,1.0"
    )
    expected = dw.measure(
        "tree", customers(), "label", random_state=3, test_size=0.25, repeats=2, sizes=[30, 75, 150]
    )
    assert np.array_equal(curve.error, expected.error)
    assert "200 rows" in said
    assert "Training" not in said


def test_without_an_output_the_curve_goes_to_standard_output(data):
    assert run("measure", *data, *FEW).stdout.startswith("n,error,")


def test_groups_times_weights_and_dropped_columns_are_no_features(data):
    number = pl.int_range(200)
    table = customers().with_columns(shop=number % 20, day=number // 4, weight=1, leak=pl.col("label"))
    table.write_csv("data.csv")
    roles = ("--group", "shop", "--time", "day", "--weight", "weight", "--drop", "leak", "--unit", "groups")
    curve, said = measured(*data, *FEW, *roles)
    expected = dw.measure(
        "tree", customers(), "label", groups=table["shop"], time=table["day"], unit="groups", cv=2, repeats=1
    )
    assert np.array_equal(curve.error, expected.error)
    assert f"to {curve.sizes[-1]} groups" in said


def test_a_fixed_test_set_and_a_cost_matrix_come_from_files(data, tmp_path):
    customers(70, seed=1).select("label", "plan", "age").write_csv("test.csv")
    (tmp_path / "costs.csv").write_text("true,stays,leaves\nleaves,9,0\nstays,0,1\n")
    curve, _ = measured(*data, "--test", "test.csv", "--repeats", 1, "--cost-matrix", "costs.csv")
    by_flags, _ = measured(*data, "--test", "test.csv", "--repeats", 1, "--fp-cost", 9, "--fn-cost", 1)
    assert (curve.metric, curve.owned, set(curve.eval_rows)) == ("cost", 200, {70})
    assert np.array_equal(curve.error, by_flags.error)


def test_several_learners_get_a_file_each(data):
    assert run("measure", *data, "--learner", "sklearn.svm.SVC(C=10)", *FEW, "-o", "curve.csv").exit_code == 0
    tree, svc = dw.read_curve("curve-tree.csv"), dw.read_curve("curve-sklearn.svm.SVC-C=10.csv")
    assert np.array_equal(tree.n, svc.n)
    assert svc.learner == "sklearn.svm.SVC(C=10)"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "--target 'label'"),
        (("--target", "lable"), "Did you mean 'label'"),
        (("--target", -1, "--learner", "forrest"), "Did you mean 'forest'"),
        (("--target", -1, "--group", "label"), "is the target"),
        (("--target", -1, "--drop", "age", "--drop", "plan"), "No feature"),
        (("--target", -1, "--train-sizes", "a,b"), "give counts"),
        (("--target", -1, "--train-sizes", "0.5,1"), "--train-sizes mixes a share"),
        (("--target", -1, "--fp-cost", 3), "Give --fn-cost too"),
        (("--target", -1, "--folds", 1), "--folds is 1"),
        (("--target", -1, "--learner", "tree", "--learner", "svm"), "Give -o"),
        (("--target", -1, "-o", "data.csv"), "overwrite an input file"),
    ],
)
def test_bad_input_is_refused(data, arguments, cause):
    assert cause in refusal("measure", "data.csv", *arguments)


def test_what_measuring_found_reaches_the_plan_through_the_file(data):
    lone = pl.when(pl.int_range(200) < 9).then(pl.int_range(200).cast(pl.String)).otherwise("label")
    customers().with_columns(label=lone).write_csv("data.csv")
    assert "9 classes" in measured(*data, *FEW)[1]
    plan = run_json("plan", "--curve", "curve.csv", *PRICES)
    assert "single-row-classes" in [warning["code"] for warning in plan["warnings"]]
    assert plan["confident"] is False


def test_a_learner_that_always_fails_gives_no_advice(data):
    result = run("plan", *data[:3], "--learner", "sklearn.svm.SVC(C=-1)", *FEW, *PRICES)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "failed, so there is no curve" in result.stderr


def test_an_unwritable_output_is_refused_before_the_table_is_read(data):
    assert "nowhere" in refusal("measure", "absent.csv", "--target", -1, "-o", "nowhere/curve.csv")


def test_no_row_of_a_cost_matrix_is_dropped_silently(data, tmp_path):
    (tmp_path / "costs.csv").write_text("Costs\n\ntrue,stays,leaves\nleaves,9,0\nstays,0,1\nleaves,2,0\n")
    result = run("measure", *data, "--cost-matrix", "costs.csv")
    assert result.exit_code == 2
    assert "left out 1 row above the header" in result.stderr
    assert "several rows for the class 'leaves'" in result.stderr


def test_a_test_set_without_the_column_of_labels_is_refused(data):
    customers().drop("label").write_csv("test.csv")
    assert "no column 'label'" in refusal("measure", *data, "--label-separator", ";", "--test", "test.csv")
