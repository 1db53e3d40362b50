"""With `--by`, each curve gets the answer that it would get alone."""

import io
import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import dataworth as dw
from support.commands import refusal, run, run_json
from support.curves import SIZES

FLOORS = {"forest": 0.08, "=tree": 0.15, "линия\u202e": 0.2}
MANY = ("--curve", "runs.csv", "--by", "model")
PRICES = dw.Costs(per_example=0.4, per_error=5, predictions=1e5)
PACKS = PRICES.replace(per_example=None, packs={1000: 300, 5000: 1200})
PRICED = (*MANY, "--prices", "prices.toml")
# What projects.csv and lists.csv say.
OWN_PRICES = {"forest": PRICES.replace(per_error=2, per_order=100), "=tree": PRICES}
OWN_LISTS = {"forest": PACKS.replace(per_error=2), "=tree": PRICES.replace(min_order=30_000)}


@pytest.fixture(autouse=True)
def curves(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [(name, n, floor + 2 / np.sqrt(n), 2000) for name, floor in FLOORS.items() for n in SIZES.tolist()]
    rows.insert(2, ("short", 100, 0.3, 2000))
    pl.DataFrame(rows, ["model", "n", "error", "eval_rows"], orient="row").write_csv("runs.csv")
    rest = f"short,,,\n{list(FLOORS)[-1]},1,,\n"
    files = {
        "prices.toml": "per_example = 0.4\nper_error = 5\npredictions = 100000\n",
        "packs.toml": "[packs]\n1000 = 300\n5000 = 1200\n",
        "projects.csv": f"model,error cost,per_order,owned\n=tree,,,\nForest,2,100,3000\n{rest}",
        "lists.csv": f"model,per_error,prices,min_order\n=tree,,,30000\nforest,2,packs.toml,\n{rest}",
    }
    for name, text in files.items():
        Path(name).write_text(text, encoding="utf-8")
    return dw.read_curves("runs.csv", by="model")


def alone(command, name, *flags):
    return run_json(command, "--curve", "runs.csv", "--where", f"model={name}", *flags)


def test_forecasts():
    flags = ("--at", "5000,9000", "--level", "0.8", "--goal-score", "85%")
    rows = run_json("forecast", *MANY, *flags)["rows"]
    for name in FLOORS:
        expected, own = alone("forecast", name, *flags), [row for row in rows if row["model"] == name]
        for row, point in zip(own, expected["points"], strict=True):
            assert {each: row[each] for each in point} == pytest.approx(point)
            assert (row["goal_size"], row["confident"]) == (expected["goal"]["size"], True)
    short = [row for row in rows if row["model"] == "short"]
    assert [(row["error"], row["confident"]) for row in short] == [(None, False)] * 2
    assert "at least three" in short[0]["problem"]
    text = run("forecast", *MANY, *flags, "-o", "out.json")
    assert (text.stdout, json.loads(Path("out.json").read_text(encoding="utf-8"))) == ("", rows)
    text = run("forecast", *MANY, *flags).stdout
    assert all(words in text for words in (f"{own[0]['error']:.1%}", "left out", f"{rows[0]['goal_size']:,}"))


@pytest.mark.parametrize("flags", [(), ("--goal-error", "12%", "--budget", "900")])
def test_plans(flags):
    plans = run_json("plan", *PRICED, *flags, "-o", "out.parquet")["plans"]
    assert pl.read_parquet("out.parquet")["total_cost"].to_list() == [
        each.get("total_cost") for each in plans
    ]
    by_name = {each.pop("key")["model"]: each for each in plans}
    assert "at least three" in by_name.pop("short")["problem"]
    for name, plan in by_name.items():
        assert plan == {"problem": None} | alone("plan", name, "--prices", "prices.toml", *flags)
    spend = sum(each["order_cost"] for each in by_name.values())
    assert f"for {spend:,.2f}".removesuffix(".00") in run("plan", *PRICED, *flags).stdout


def test_models_are_compared_as_owning_the_same_examples():
    runs = pl.read_csv("runs.csv").filter((pl.col("model") != "=tree") | (pl.col("n") < SIZES[-1]))
    runs.write_csv("runs.csv")
    curves = dw.read_curves(runs, by="model")
    named = [curves[name].replace(learner=name) for name in FLOORS]
    result = run("plan", *PRICED, "--compare", "--json", "--report", "out.html", "--fail-if", "not-confident")
    assert json.loads(result.stdout) == dw.compare_learners(named, PRICES, owned=SIZES[-1]).to_dict()
    assert (result.exit_code, "For short:" in result.stderr) == (3, True)
    assert "forest" in Path("out.html").read_text(encoding="utf-8")


def check_row(row, plan):
    assert (row["best_size"], row["confident"]) == (plan.best_size, plan.confident)
    found = [row[name] for name in ("saving", "saving_low", "saving_high", "loss_chance")]
    assert found == pytest.approx([plan.saving, *plan.saving_interval, plan.loss_chance])


def test_a_sweep_with_a_price_list_and_budgets(curves):
    flags = ("--prices", "packs.toml", "--error-cost", "1,9", "--predictions", "1e5", "--budget", "700,4000")
    rows = run_json("sweep", *MANY, *flags, "--risk")["rows"]
    assert [row["model"] for row in rows] == [name for name in curves for _ in range(4)]
    for row in rows:
        if row["model"] == "short":
            assert (row["buy"], "at least three" in row["problem"]) == (None, True)
        else:
            costs = PACKS.replace(per_error=row["per_error"])
            check_row(row, dw.plan(curves[row["model"]], costs, budget=row["budget"], rounds=1))
    for own, row in zip(alone("sweep", "forest", *flags)["rows"], rows, strict=False):
        assert (own["saving"], own["confident"]) == (row["saving"], row["confident"])


@pytest.mark.parametrize(
    ("file", "costs", "owned"), [("projects.csv", OWN_PRICES, 3000), ("lists.csv", OWN_LISTS, None)]
)
def test_each_project_has_its_own_prices(curves, file, costs, owned):
    limits = {"forest": {"owned": owned}, "=tree": {}}
    rows = run_json("sweep", *PRICED, "--projects", file, "--predictions", "1e4,1e5", "--risk")["rows"]
    for row in (row for row in rows if row["model"] in costs):
        own = costs[name := row["model"]].replace(predictions=row["predictions"])
        check_row(row, dw.plan(curves[name], own, rounds=1, **limits[name]))
    plans = {each["key"]["model"]: each for each in run_json("plan", *PRICED, "--projects", file)["plans"]}
    for name, own in costs.items():
        assert plans[name]["total_cost"] == dw.plan(curves[name], own, **limits[name]).total_cost
    everyone = dict.fromkeys(curves, PRICES.replace(per_error=1)) | costs | {"short": PRICES}
    counts = dict(zip(curves, curves.owned.tolist(), strict=True)) | ({"forest": owned} if owned else {})
    expected = dw.allocate(curves, everyone, budget=2500, owned=counts)
    assert run_json("allocate", *PRICED, "--projects", file, "--budget", 2500) == expected.to_dict()


def test_a_table_of_projects_needs_the_key_columns():
    Path("projects.csv").write_text("team,per_error\nforest,2\n")
    assert "projects.csv needs the columns of --by" in refusal("plan", *PRICED, "--projects", "projects.csv")


def test_labels_of_scenarios_repeat_for_each_curve_and_keys_stay_text():
    Path("cases.csv").write_text("case,error_cost\nlow,1\nhigh,9\n")
    table = pl.read_csv(io.StringIO(run("sweep", *PRICED, "--scenarios", "cases.csv").stdout))
    assert table.select("case", "per_error").rows() == [("low", 1), ("high", 9)] * 4
    assert "'=tree" in table["model"]


def test_a_discount_counts_in_a_sweep(curves):
    Path("prices.toml").write_text(
        "per_example = 0.4\npredictions_per_year = 5e4\nlifetime_years = 4\ndiscount_rate = 0.2"
    )
    costs = dw.Costs(
        per_example=0.4, per_error=5, predictions_per_year=5e4, lifetime_years=4, discount_rate=0.2
    )
    row = run_json("sweep", *PRICED, "--error-cost", "5,6", "--risk")["rows"][0]
    check_row(row, dw.plan(curves["forest"], costs, rounds=1))


def test_regret(curves):
    flags = (
        "--prices",
        "packs.toml",
        "--error-cost",
        "1,3,20",
        "--predictions",
        "1e5",
        "--order-cost",
        "0,90",
    )
    expected = dw.least_regret(
        curves["forest"], costs=PACKS, per_error=[[1], [3], [20]], per_order=[0, 90], budget=3000
    )
    assert alone("regret", "forest", *flags, "--budget", 3000) == expected.to_dict()


def test_regret_does_not_ignore_the_chances_of_scenarios(tmp_path):
    (path := tmp_path / "chances.csv").write_text("error_cost,Probability\n1,0.99\n200,0.01\n")
    result = run("regret", "--curve", "none.csv", "--scenarios", path)
    assert (result.exit_code, "every row counts as equally likely" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    "command",
    [("forecast", *MANY), ("plan", *PRICED), ("sweep", *PRICED), ("allocate", *PRICED, "--budget", 900)],
)
def test_a_bad_curve_is_named_and_fails_a_pipeline_that_asks(command):
    result = run(*command, "--fail-if", "not-confident")
    assert (result.exit_code, "short" in result.stderr, "at least three" in result.stderr) == (3, True, True)
    assert "\u202e" not in result.output
    assert run(*command, "--fail-if", "not-confident", "--where", "model=forest").exit_code == 0
    assert "No curve can be used" in refusal(*command, "--where", "model=short")


def test_a_plot_has_a_panel_for_each_usable_curve():
    assert run("plan", *PRICED, "--where", "model=forest", "--plot", "out.svg").exit_code == 0
    assert "forest" in Path("out.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (("plan", "--curve", "runs.csv", "--compare"), "Add --by"),
        (("forecast", "runs.csv", "--by", "model"), "give it as --curve"),
        (("forecast", "--curve", "runs.csv", "--by", "modle"), "model"),
        (("forecast", *MANY, "-o", "runs.csv"), "would overwrite"),
        (("plan", *MANY), "Add --example-cost"),
        (("plan", *PRICED, "--report", "out.html"), "add --compare"),
        (("plan", *PRICED, "--compare", "--where", "model=forest"), "two usable curves"),
        (("plan", *PRICED, "--projects", "partial.csv"), "has no row for"),
        (("sweep", *MANY, "--example-cost", "1", "--predictions", "9"), "Add --error-cost"),
        (
            ("sweep", *MANY, "--example-cost", "1", "--predictions", "9", "--projects", "projects.csv"),
            "is empty",
        ),
        (("sweep", *PRICED, "--projects", "projects.csv", "--error-cost", "1,2"), "gives it too"),
        (("allocate", *PRICED), "Add --budget"),
        (("allocate", *PRICED, "--budget", "9", "--projects", "partial.csv"), "share one budget"),
    ],
)
def test_refusals(command, words):
    Path("partial.csv").write_text("model,budget\nforest,5\n")
    assert words in refusal(*command)


def test_a_bad_curve_in_a_block_of_its_own_spoils_no_other():
    Path("limits.csv").write_text("model,available\n=tree,5\nforest,900\n")
    pl.read_csv("runs.csv").filter(pl.col("model").is_in(["forest", "=tree"])).write_csv("runs.csv")
    flags = ("--projects", "limits.csv", "--error-cost", "0:0.01:70000", "-o", "out.parquet")
    assert "below the 800 already owned" in run("sweep", *PRICED, *flags).stderr
    assert pl.read_parquet("out.parquet")["best_size"].to_list() == [800] * 70_000 + [None] * 70_000


@pytest.mark.parametrize(
    ("column", "flags"),
    [
        ("budget\nforest,100\n=tree,", "--prices prices.toml --budget 500"),
        ("prices\nforest,packs.toml\n=tree,packs.toml", "--predictions 1e5"),
        ("example_cost\nforest,1\n=tree,", "--prices packs.toml --predictions 1e5"),
        ("predictions\nforest,1e6\n=tree,", "--example-cost 1 --prices yearly.toml"),
    ],
    ids=["budgets", "packs alone", "a price in place of packs", "a total in place of a yearly number"],
)
def test_a_sweep_combines_projects_and_flags_as_plan_does(column, flags):
    Path("projects.csv").write_text(f"model,{column}\n")
    Path("yearly.toml").write_text("predictions_per_year = 5e4\nlifetime_years = 4\n")
    two = ("--where", "model=forest", "--where", "model==tree")
    arguments = (*MANY, *two, "--projects", "projects.csv", *flags.split())
    rows = run_json("sweep", *arguments, "--error-cost", "5,6,7")["rows"][::3]
    plans = run_json("plan", *arguments, "--error-cost", 5, "--rounds", 1)["plans"]
    for row, plan in zip(rows, plans, strict=True):
        assert (row["buy"], row["total_cost"]) == (plan["buy"], pytest.approx(plan["total_cost"]))


def test_a_range_does_not_override_a_projects_price_in_another_unit():
    Path("projects.csv").write_text("model,gpu_cost\nforest,2\n")
    assert "gives it too" in refusal("sweep", *PRICED, "--projects", "projects.csv", "--cpu-cost", "1,2")
