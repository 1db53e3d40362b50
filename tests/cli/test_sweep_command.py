import io
import itertools

import polars as pl
import pytest

import dataworth as dw
from support.commands import refusal, run
from support.curves import PRICE_FLAGS, SIZES, falling_curve

CURVE = falling_curve(eval_rows=500, fit_seconds=SIZES / 100)
PRICES = ("per_example", "per_error", "predictions", "per_cpu_second", "per_order")
# The command sweeps and writes this many scenarios at a time.
BLOCK = 2**17


@pytest.fixture
def sweep_curve(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    CURVE.save("curve.csv")
    return "sweep", "--curve", "curve.csv", "--family", "power"


def printed(result):
    assert result.exit_code == 0, result.stderr
    return pl.read_csv(io.StringIO(result.stdout))


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("5", [5]),
        ("100,200, 1e3", [100, 200, 1000]),
        ("0.1:0.5:5", [0.1, 0.2, 0.3, 0.4, 0.5]),
        ("0,0.01:1000:6:log", [0, 0.01, 0.1, 1, 10, 100, 1000]),
        ("8:1:4:log", [8, 4, 2, 1]),
    ],
)
def test_values(sweep_curve, text, values):
    result = run(*sweep_curve, "--example-cost", "1", "--error-cost", text, "--predictions", "9")
    assert printed(result)["per_error"].to_list() == values


def test_every_combination_is_swept_as_plan_would(sweep_curve):
    flags = "--example-cost 0.2,0.4 --error-cost 1:100:3:log --predictions 1e5 --cpu-cost 0,9 --order-cost 50"
    table = printed(run(*sweep_curve, *flags.split()))
    combinations = table.select("per_example", "per_error", "per_cpu_second").rows()
    assert combinations == list(itertools.product([0.2, 0.4], [1, 10, 100], [0, 9]))
    forecast = dw.forecast(CURVE, family="power")
    for row in table.iter_rows(named=True):
        plan = dw.plan(forecast, dw.Costs(**{name: row[name] for name in PRICES}), rounds=1)
        assert (row["best_size"], row["buy"], row["total_cost"]) == (
            plan.best_size,
            plan.buy,
            plan.total_cost,
        )


def test_a_file_of_each_format_holds_all_blocks_in_order(sweep_curve):
    count = BLOCK + 9
    arguments = (*sweep_curve, "--example-cost", f"1:{count}:{count}", *PRICE_FLAGS[2:])
    expected = printed(run(*arguments))
    assert expected["per_example"].to_list() == list(range(1, count + 1))
    readers = {"csv": pl.read_csv, "parquet": pl.read_parquet, "json": pl.read_json, "jsonl": pl.read_ndjson}
    for suffix, read in readers.items():
        result = run(*arguments, "-o", name := f"a.{suffix}")
        assert (result.stdout, f"Saved {count:,} scenarios to {name}" in result.stderr) == ("", True)
        assert read(name).equals(expected), name


def test_a_table_of_scenarios_keeps_its_labels_as_text_and_crosses_with_flags(sweep_curve, tmp_path):
    (tmp_path / "prices.csv").write_text("name,Example cost,per_error,order_cots\n=1+1,0.4,5,1\nb,2,7,1\n")
    result = run(*sweep_curve, "--scenarios", "prices.csv", "--predictions", "1e4,1e5,1e6")
    assert printed(result).select("name", "per_example", "per_error", "predictions").rows() == [
        (*row, predictions) for row in [("'=1+1", 0.4, 5), ("b", 2, 7)] for predictions in (1e4, 1e5, 1e6)
    ]
    assert "Did you mean 'order_cost'" in result.stderr


def test_labels_stay_with_their_rows_across_blocks(sweep_curve, tmp_path):
    (tmp_path / "prices.csv").write_text("name,per_example,per_error\na,1,5\nb,2,7\n")
    table = printed(run(*sweep_curve, "--scenarios", "prices.csv", "--predictions", "1:9:70000"))
    assert table.select("name", "per_example").rows() == [("a", 1)] * 70_000 + [("b", 2)] * 70_000


def test_results_can_be_swept_again(sweep_curve):
    run(*sweep_curve, *PRICE_FLAGS, "-o", "first.csv")
    again = printed(run(*sweep_curve, "--scenarios", "first.csv", "--sizes", "900,1000:2000:4"))
    assert again.columns == pl.read_csv("first.csv").columns
    assert again.select("best_size", "at_edge").rows() == [(2000, True)]


def test_the_horizon_is_counted_once_over_all_blocks(sweep_curve):
    result = run(*sweep_curve, "--example-cost", "1,0", "--error-cost", "1:7:70000", "--predictions", "100")
    assert printed(result)["at_edge"].to_list() == [False] * 70_000 + [True] * 70_000
    assert result.stderr.count("In 70,000 of 140,000 scenarios") == 1


def test_a_failure_in_a_late_block_leaves_the_older_file(sweep_curve, tmp_path):
    (tmp_path / "a.csv").write_text("older")
    flags = f"--example-cost 1:9:{BLOCK},1e308 --error-cost 1 --predictions 1 -o a.csv"
    assert "too large" in refusal(*sweep_curve, *flags.split())
    assert (tmp_path / "a.csv").read_text() == "older"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.csv", "curve.csv"]


def test_a_loss_that_is_money_needs_no_error_cost(sweep_curve):
    CURVE.replace(metric="cost").save("curve.csv")
    assert printed(run(*sweep_curve, "--example-cost", "1", "--predictions", "9"))["per_error"].to_list() == [
        1
    ]


def test_several_learners_are_named(sweep_curve):
    pl.DataFrame({"x": range(60), "y": [0, 0, 1] * 20}).write_csv("data.csv")
    flags = (
        "data.csv --target y --learner tree --learner logistic --train-sizes 10,20,40 --folds 3 --repeats 1"
    )
    assert printed(run("sweep", *flags.split(), *PRICE_FLAGS))["learner"].to_list() == ["tree", "logistic"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--error-cost 1:5", "FROM:TO:COUNT"),
        ("--error-cost 1,,5", "FROM:TO:COUNT"),
        ("--error-cost 1:5:0.5", "whole number"),
        ("--error-cost 0:5:3:log", "cannot reach 0"),
        ("--error-cost 1,-2", "--error-cost must be finite and at least 0"),
        ("--error-cost nan", "--error-cost must be finite"),
        ("--error-cost 100,000", "commas separate values"),
        ("--error-cost 1:2:1e14", "the limit is"),
        ("", "Add --error-cost"),
        ("--error-cost 1 -o results.xyz", ".parquet"),
        ("--scenarios curve.csv", "has no prices"),
        ("--scenarios gap.csv", "'per_error' is empty in scenario 2"),
        ("--scenarios word.csv", "'per_error' is 'dear' in scenario 1"),
        ("--scenarios twice.csv", "--predictions is also a column"),
    ],
)
def test_refusals(sweep_curve, tmp_path, flags, words):
    tables = {"gap": "per_error,a\n1,x\n,y\n", "word": "per_error\ndear\n2\n", "twice": "predictions\n5\n"}
    for name, text in tables.items():
        (tmp_path / f"{name}.csv").write_text(text)
    assert words in refusal(*sweep_curve, "--example-cost", "1", "--predictions", "9", *flags.split())


def test_a_file_of_price_columns_alone_is_swept(sweep_curve):
    pl.DataFrame({"example_cost": [0.4, 0.2], "error_cost": [5, 5]}).write_csv("prices.csv")
    table = printed(run(*sweep_curve, "--scenarios", "prices.csv", "--predictions", 100_000))
    forecast = dw.forecast(CURVE, family="power")
    expected = dw.sweep(forecast, per_example=[0.4, 0.2], per_error=5, predictions=100_000)
    assert table["best_size"].to_list() == expected.best_size.tolist()


def test_a_column_of_scenarios_that_sets_nothing_is_pointed_out(sweep_curve, tmp_path):
    (tmp_path / "prices.csv").write_text(
        "budget,Available,min order,discount_rate,error_cost\n9,900,10,0.1,5\n"
    )
    said = run(*sweep_curve, "--scenarios", "prices.csv", "--example-cost", 1, "--predictions", 9).stderr
    for flag in ("--budget", "--available", "--min-order", "--prices"):
        assert f"does not affect the results. Use {flag}." in said
