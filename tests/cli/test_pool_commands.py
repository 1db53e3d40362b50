"""Pools on the command line, with a ledger and without."""

from pathlib import Path

import polars as pl
import pytest

from support.campaigns import curve_up_to, items, labelled
from support.commands import refusal, run, run_json

ITEMS = items(600)
MEASURING = "--target label --learner naive-bayes --folds 2 --repeats 1 --train-sizes 0.25,0.5,1.0"
# The goal is out of reach, so this keeps ordering.
TERMS = "--example-cost 0.4 --goal-error 0.001 --budget 400 --schedule uniform(increment=100)"
QUICK = f"{MEASURING} --family power {TERMS}".split()
POOL = ["--pool", "pool.csv", "--id", "item", "--selector", "margin"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ITEMS[:150].drop("item").write_csv("data.csv")
    ITEMS[150:450].drop("label").write_csv("pool.csv")


def label_and_append():
    rows = labelled("next.csv", ITEMS)
    rows = rows.with_columns(label=pl.when(pl.int_range(pl.len()) >= 5).then("label"))
    rows.write_csv("next.csv")
    with Path("data.csv").open("a") as data:
        data.write(rows.write_csv(include_header=False))
    return rows["item"].to_list()


@pytest.mark.parametrize("pool_is_in_data", [False, True])
def test_a_plan_goes_on_from_the_appended_file_and_orders_no_row_twice(pool_is_in_data):
    if pool_is_in_data:
        pl.concat([ITEMS[:150], ITEMS[150:450].drop("label")], how="diagonal").write_csv("data.csv")
    ordered = []
    for owned in (150, 245, 340):
        plan = run_json("plan", "data.csv", *QUICK, *POOL[2 * pool_is_in_data :], "--to-label", "next.csv")
        assert (plan["owned"], plan["buy"]) == (owned, 100)
        ordered += label_and_append()
    assert sorted(ordered) == ITEMS["item"][150:450].to_list()
    plan = run_json("plan", "data.csv", *QUICK, *POOL[2 * pool_is_in_data :], "--to-label", "next.csv")
    assert (plan["owned"], plan["buy"]) == (435, 0)


def test_the_appended_ids_keep_chosen_rows_from_scoring():
    run("plan", "data.csv", *QUICK, *POOL, "--to-label", "next.csv")
    label_and_append()
    assert "95 rows were chosen" in run("plan", "data.csv", *QUICK, "--drop", "colour").stderr


def test_the_file_to_label_has_the_pools_own_cells_and_no_formula():
    pool = ITEMS[150:250].drop("label").with_columns(item="=" + pl.col("item"))
    pool.with_columns(pl.col("age").cast(pl.String) + ".50").write_csv("pool.csv")
    run("plan", "data.csv", *QUICK, *POOL, "--to-label", "next.csv")
    rows = pl.read_csv("next.csv", infer_schema=False)
    assert rows.columns == ["height", "age", "colour", "label", "item", "dataworth_id"]
    assert rows["item"].str.starts_with("'=").all()
    assert rows["age"].str.ends_with(".50").all()
    assert sorted(rows["height"].cast(float)) == sorted(pool["height"])


def test_a_campaign_from_start_to_the_end_of_the_pool():
    assert run_json("campaign", "start", "l.db", "data.csv", *QUICK, *POOL)["pool"]["left"] == 300
    ITEMS[400:550].drop("label").write_csv("more.csv")
    assert run_json("campaign", "add-pool", "l.db", "more.csv")["added"] == 100
    ordered = []
    while run_json("campaign", "next", "l.db", "--to-label", "next.csv")["buy"]:
        (rows := labelled("next.csv", ITEMS)).write_csv("next.csv", separator=";", include_bom=True)
        assert run_json("campaign", "add", "l.db", "next.csv")["paid"] == 40
        ordered += rows["item"].to_list()
    assert sorted(ordered) == ITEMS["item"][150:550].to_list()
    assert "0 of 400 rows left, 400 chosen" in run("campaign", "status", "l.db", "--report", "r.html").stdout
    assert "Added 100 rows to the pool." in run("campaign", "history", "l.db").stdout


def test_nothing_is_ordered_if_the_file_cannot_be_written():
    run("campaign", "start", "l.db", "data.csv", *QUICK, *POOL)
    assert "not a file to label" in refusal("campaign", "next", "l.db", "--to-label", "pool.csv")
    assert run_json("campaign", "status", "l.db")["orders"] == 0


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--pool", "pool.csv"], "unknown column 'item'. Give them the columns of the earlier rows, or name"),
        (["--pool", "pool.csv", "--id", "colour"], "occurs more than once"),
        (["--to-label", "next.csv"], "Give a --pool"),
        ([*POOL, "--to-label", "data.csv"], "left as it is"),
        ([*POOL, "--selector", "margni"], "margin"),
    ],
)
def test_refusals(flags, message):
    assert message in refusal("plan", "data.csv", *QUICK, *flags)


@pytest.mark.parametrize(("flag", "chosen"), [(["--chosen"], 50), (["--chosen", "round"], 20), ([], 0)])
def test_a_flag_or_a_column_says_which_rows_another_tool_chose(flag, chosen):
    run("campaign", "start", "l.db", "data.csv", *QUICK)
    rows = ITEMS[200:250].drop("item")
    (rows.with_columns(round=pl.int_range(50) // 30) if "round" in flag else rows).write_csv("new.csv")
    assert sum(run_json("campaign", "add", "l.db", "new.csv", *flag)["chosen"]) == chosen


def test_a_campaign_counts_in_the_unit_of_its_curve():
    for total in (800, 900):
        curve_up_to(total).replace(unit="tokens").save(f"{total}.csv")
    commands = [
        ["start", "l.db", "--curve", "800.csv", *TERMS.split()],
        ["next", "l.db"],
        ["next", "l.db", "--dry-run"],
        ["add", "l.db", "--curve", "900.csv"],
        ["add", "l.db", "--owned", "900", "--paid", "5"],
        ["withdraw", "l.db", "--delivery", "1"],
        ["change", "l.db", "--budget", "500"],
        ["history", "l.db"],
    ]
    for command in commands:
        said = run("campaign", *command).output.lower()
        assert "token" in said
        assert "example" not in said


SUPPLIERS = """
[experts]
labels = "label"
per_example = 1
[llm]
labels = "llm"
per_example = 0.05
per_order = 2
"""


def test_the_supplier_changes_between_orders_from_a_pool():
    Path("s.toml").write_text(SUPPLIERS)
    ITEMS[:150].drop("item").with_columns(llm="label").write_csv("data.csv")
    start = [
        "campaign",
        "start",
        "l.db",
        "data.csv",
        *QUICK[:-8],
        *QUICK[-6:],
        *POOL,
        "--suppliers",
        "s.toml",
    ]
    assert "--supplier: experts, llm" in refusal(*start)
    assert run_json(*start, "--supplier", "llm")["terms"]["trusted"] == ["experts"]
    for flags in (["experts", "--suppliers", "s.toml"], ["llm"], ["crowd", "--example-cost", "0.2"]):
        run("campaign", "next", "l.db", "--to-label", "next.csv")
        labelled("next.csv", ITEMS).write_csv("next.csv")
        run("campaign", "add", "l.db", "next.csv")
        terms = run_json("campaign", "change", "l.db", "--supplier", *flags)
    deliveries = run_json("campaign", "history", "l.db")["deliveries"][1:]
    assert [(each["supplier"], each["paid"]) for each in deliveries] == [
        ("llm", 7),
        ("experts", 100),
        ("llm", 7),
    ]
    assert (terms["costs"]["per_example"], terms["costs"]["per_order"]) == (0.2, 0)
    assert "no prices" in refusal("campaign", "change", "l.db", "--supplier", "lmm")
    assert run_json("campaign", "change", "l.db", "--trusted", "llm", "--untrusted", "experts")[
        "trusted"
    ] == ["llm"]


def test_doubtful_labels_are_written_checked_and_corrected():
    run("campaign", "start", "l.db", "data.csv", *QUICK)
    recheck = [
        "campaign",
        "recheck",
        "l.db",
        "--check-cost",
        "0.1",
        "--count",
        "20",
        "--to-check",
        "check.csv",
    ]
    positions = run_json(*recheck)["rows"]
    rows = pl.read_csv("check.csv")
    assert rows["height"].to_list() == ITEMS["height"][positions].to_list()
    rows = rows.with_columns(
        label=pl.Series(["maybe"] * 5 + [*rows["dataworth_present_label"][5:15]] + [None] * 5)
    )
    rows.reverse().write_csv("check.csv", separator=";")
    assert "labels that have not been added" in refusal(*recheck)
    done = run_json("campaign", "correct", "l.db", "check.csv", "--paid", "1.5")
    assert (done["checked"], done["changed"], done["paid"]) == (15, 5, 1.5)
    assert "chance that the label is wrong" in run(*recheck).stdout
    run("campaign", "export", "l.db", "all.csv")
    assert pl.read_csv("all.csv")["label"].eq("maybe").arg_true().to_list() == sorted(positions[:5])
