import polars as pl
import pytest

import dataworth as dw
from support.campaigns import FEE_PRICES, QUICK, curve_up_to, doubling, table
from support.commands import refusal, run, run_json
from support.curves import PRICE_FLAGS

QUICK_FLAGS = ["--learner", "naive-bayes", "--folds", "2", "--repeats", "1"]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def campaign(action, *arguments):
    return run_json("campaign", action, "ledger.db", *arguments)


def test_a_campaign_of_rows_from_start_to_history():
    rows = table(400)
    rows[:200].write_csv("pilot.csv")
    rows[200:300].write_csv("first.csv", separator=";")
    rows[300:].write_parquet("second.parquet")
    terms = [*PRICE_FLAGS, "--order-cost", 20, "--budget", 500, "--available", 400, "--schedule", "straw-man"]
    assert campaign("start", "pilot.csv", "--target", -1, *QUICK_FLAGS, *terms)["owned"] == 200

    assert campaign("next", "--dry-run")["plan"]["buy"] == 200
    assert campaign("status")["orders"] == 0
    assert [campaign("next")["buy"] for _ in range(2)] == [200, 0]
    assert "do not place it twice" in run("campaign", "next", "ledger.db").stderr

    assert campaign("add", "first.csv")["open_order"]["delivered"] == 100
    again = run("campaign", "add", "ledger.db", "first.csv")
    assert "No examples were added" in again.stdout
    assert "added before" in again.stderr
    assert campaign("add", "first.csv", "--all-new", "--dry-run")["examples"] == 100
    assert campaign("add", "second.parquet", "--paid", 35)["open_order"] is None
    assert campaign("next")["plan"]["verdict"] == "stop"

    status, [order] = campaign("status"), campaign("history")["orders"]
    assert (status["stage"], status["owned"], status["spent"], status["budget_left"]) == (
        "stopped",
        400,
        95,
        405,
    )
    direct = dw.measure(
        "naive-bayes", dw.read_table("pilot.csv").frame.vstack(rows[200:]), "label", cv=2, repeats=1
    )
    assert order["outcome"]["measured"] == pytest.approx(direct.mean_error[-1])
    assert f"{order['outcome']['expected']:.1%}" in run("campaign", "history", "ledger.db").stdout
    assert "405 of 500" in run("campaign", "status", "ledger.db").stdout


def test_the_status_does_not_credit_an_order_with_examples_that_arrived_without_one():
    curve_up_to(800).save("pilot.csv")
    curve_up_to(1280).save("later.csv")
    campaign("start", "--curve", "pilot.csv", *PRICE_FLAGS)
    campaign("add", "--curve", "later.csv")

    lines = [line.split() for line in run("campaign", "status", "ledger.db").stdout.splitlines()]
    assert ["Bought", "480"] in lines
    assert ["Orders", "placed", "0"] in lines


def test_a_campaign_of_curves_towards_a_goal():
    curve_up_to(800).save("pilot.csv")
    curve_up_to(1280).save("later.csv")
    campaign(
        "start", "--curve", "pilot.csv", "--pack", "400=100", "--goal-error", "13%", "--schedule", "geometric"
    )
    assert campaign("next")["order"]["cost"] == 200
    assert campaign("add", "--curve", "later.csv", "--owned", 16000)["number"] == 1
    assert campaign("withdraw", "--delivery", 1)["examples"] == 15_200
    assert campaign("add", "--curve", "later.csv", "--owned", 1600)["examples"] == 800
    assert campaign("next")["buy"] == 1600
    assert campaign("close", "--paid", 10)["is_open"] is False
    assert campaign("status")["spent"] == 210
    charge = ["--order", 2, "--paid", 10]
    assert run("campaign", "close", "ledger.db", *charge).stderr.count("was not counted") == 1
    assert campaign("close", *charge, "--again")["spent"] == 20


def test_changes_keep_what_they_do_not_name(tmp_path):
    doubling("ledger.db", budget=5000, rounds=3)
    terms = campaign("change", "--example-cost", 0.3, "--lift", "rounds")
    assert (terms["costs"]["per_example"], terms["costs"]["per_order"]) == (0.3, 20)
    assert (terms["budget"], terms["rounds"]) == (5000, None)
    costs = campaign("change", "--pack", "1000=200")["costs"]
    assert (costs["per_example"], costs["packs"], costs["per_order"]) == (None, [[1000, 200]], 20)
    (tmp_path / "prices.toml").write_text("per_example = 0.25\n")
    costs = campaign("change", "--prices", "prices.toml")["costs"]
    assert (costs["packs"], costs["per_order"], costs["per_error"]) == ([], 0, 5)
    assert campaign("next")["order"]["cost"] == 200


def test_export_does_not_replace_the_ledger(tmp_path):
    dw.Campaign(FEE_PRICES, table(100), "label", ledger="ledger", **QUICK)
    assert "is the ledger itself" in refusal("campaign", "export", "ledger", tmp_path / "ledger")
    assert dw.Campaign.open("ledger").status().owned == 100


@pytest.mark.parametrize(
    ("column", "name"),
    [
        (pl.lit(b"\xff"), "rows.csv"),
        (pl.duration(seconds="age"), "rows.tsv"),
        (pl.struct(image=pl.lit(b"\xff")), "rows.jsonl"),
    ],
)
def test_export_names_a_column_that_only_parquet_can_hold(column, name):
    options = QUICK | {"measuring": QUICK["measuring"] | {"drop": ["raw"]}}
    dw.Campaign(FEE_PRICES, table(100).with_columns(raw=column), "label", ledger="ledger.db", **options)
    assert "The column 'raw' holds" in refusal("campaign", "export", "ledger.db", name)
    assert run("campaign", "export", "ledger.db", "rows.parquet").exit_code == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["start", "ledger.db", "--curve", "curve.csv", *PRICE_FLAGS], "already holds a campaign"),
        (["start", "curve.csv", "--curve", "curve.csv", *PRICE_FLAGS], "not a ledger"),
        (["start", "new.db", *PRICE_FLAGS], "Give either a table and its --target"),
        (["start", "new.db", "--curve", "curve.csv", "--example-cost", 1], "incomplete"),
        (
            ["start", "new.db", "--curve", "curve.csv", *PRICE_FLAGS, "--schedule", "optimal"],
            "only in replay",
        ),
        (["next", "new.db"], "There is no ledger"),
        (["add", "ledger.db"], "Give either a table of the new rows"),
        (["add", "ledger.db", "curve.csv"], "add that curve"),
        (["add", "ledger.db", "--owned", 500], "the number that you own in all"),
        (["close", "ledger.db"], "No order is open"),
        (["change", "ledger.db"], "nothing to change"),
        (["change", "ledger.db", "--budget", 5, "--lift", "budget"], "both set and lifted"),
    ],
)
def test_slips_are_refused_and_change_no_file(tmp_path, arguments, message):
    doubling("ledger.db")
    curve_up_to(800).save("curve.csv")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert message in refusal("campaign", *arguments)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
