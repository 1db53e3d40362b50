"""The slips that people make, and what must be alike in every command."""

import subprocess
import sys
from pathlib import Path

import pytest

import dataworth as dw
from support.commands import refusal, run, run_json
from support.curves import PRICE_FLAGS, PRICES, falling_curve
from support.measuring import customers

CURVE = f"--curve curve.csv {' '.join(PRICE_FLAGS)}"
TABLE = f"data.csv --target label {' '.join(PRICE_FLAGS)}"


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    falling_curve(eval_rows=1000).save("curve.csv")
    customers().write_csv("data.csv")
    (tmp_path / "prices.csv").write_text("error_cost\n1\n5\n")


@pytest.mark.parametrize(
    ("line", "alike"),
    [
        (f"plan {CURVE} --available {{}}", ("2000", "2e3", "2k", "0.002M")),
        (f"plan {CURVE} --budget {{}}", ("1100", "1.1e3", "1.1k")),
        (f"plan {CURVE} --sizes {{}}", ("1000,2000,3000", "1k,2k,3k", "1k:3k:3")),
        (f"plan {CURVE} --pack {{}}=100", ("1000", "1k")),
        (f"sweep {CURVE} --sizes {{}}", ("1000,2000,3000", "1k:3k:3")),
        ("forecast --curve curve.csv --at {}", ("1000,10000,100000", "1k:100k:3:log")),
        ("forecast --curve curve.csv --level {}", ("0.8", "80%")),
        ("analyse utility --curve curve.csv --cost-ratios {}", ("100,1000", "100:1k:2")),
    ],
)
def test_a_number_may_be_spelt_in_several_ways(line, alike):
    (printed,) = {run(*line.format(each).split()).stdout for each in alike}
    assert printed not in ("", run(*line.format("0.5").split()).stdout)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        (f"plan {CURVE} --budget 10,000", "--budget is '10,000'. Give a number with no currency sign"),
        (f"plan {CURVE} --available 100.000", "no thousands separator"),
        (f"plan {CURVE} --owned 1000.5", "--owned is 1000.5. Give a whole number"),
        (f"plan {CURVE} --budget 5%", "--budget is '5%'"),
        (f"plan {CURVE} --sizes 10,000", "commas separate values"),
        (f"sweep {CURVE} --sizes 1000,2000.5", "--sizes must be whole numbers"),
        (f"plan {CURVE} --fp-cost 1 --fn-cost 5", "--fp-cost is for training on a table"),
        (f"sweep {CURVE} --group shop", "--group is for training on a table"),
        (f"campaign start l.db {CURVE} --time day", "--time is for training on a table"),
        (f"plan {TABLE} --size-column age", "--size-column is for reading a curve file"),
        ("campaign add l.db data.csv --size-column age", "--size-column is for reading a curve file"),
        (f"plan curve.csv {' '.join(PRICE_FLAGS)}", "put --curve before it"),
        ("analyze", "Did you mean 'analyse'?"),
    ],
)
def test_a_slip_is_refused_with_its_fix(line, said):
    assert said in refusal(*line.split())


def test_a_script_may_pass_its_seed_and_jobs_with_a_curve():
    assert run_json("plan", *CURVE.split(), "--seed", 3, "--jobs", 1) == run_json("plan", *CURVE.split())


@pytest.mark.parametrize("name", ["curve.csv", "prices.csv"])
def test_a_sweep_does_not_overwrite_what_it_reads(name, tmp_path):
    before = (tmp_path / name).read_bytes()
    line = f"sweep --curve curve.csv --scenarios prices.csv --example-cost 1 --predictions 100 -o ./{name}"
    assert "would overwrite" in refusal(*line.split())
    assert (tmp_path / name).read_bytes() == before


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_output_to_a_full_disk_is_refused():
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "dataworth", "plugins"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2
    assert done.stderr == "Error: The disk is full, so the output is incomplete. Free some space.\n"


@pytest.mark.parametrize("group", [(), ("campaign",)])
def test_no_commands_summary_is_cut_short(group):
    assert "..." not in run(*group, "-h").stdout.split("Commands:")[1]


def test_sizes_limit_a_plan_and_a_campaign():
    assert run_json("plan", *CURVE.split(), "--sizes", "1500")["buy"] == 700
    assert "1,500" in run("campaign", "start", "l.db", *CURVE.split(), "--sizes", "1500").stdout
    assert run_json("campaign", "next", "l.db")["buy"] == 700
    assert run_json("campaign", "change", "l.db", "--lift", "sizes")["sizes"] is None


def test_a_campaign_takes_no_goal_in_percent(tmp_path):
    assert "0.07 for 7%" in refusal("campaign", "start", "l.db", *CURVE.split(), "--goal-error", 7)
    assert not (tmp_path / "l.db").exists()
    run("campaign", "start", "l.db", *CURVE.split())
    assert "0.07 for 7%" in refusal("campaign", "change", "l.db", "--goal-error", 7)
    assert dw.Campaign.open("l.db").status().terms.goal is None


def test_a_new_budget_below_the_spending_is_pointed_out():
    run("campaign", "start", "l.db", *CURVE.split(), "--sizes", "1500")
    run("campaign", "next", "l.db")
    assert "280 is already spent or due" in run("campaign", "change", "l.db", "--budget", 100).stderr
    assert "spent or due" not in run("campaign", "change", "l.db", "--budget", 300).stderr


def test_a_price_on_top_of_the_mistakes_own_is_pointed_out():
    falling_curve(metric="cost").save("curve.csv")
    assert "multiplies these by 5" in run("plan", *CURVE.split()).stderr
    assert "multiplies" not in run("plan", *CURVE.split(), "--error-cost", 1).stderr


@pytest.mark.parametrize(
    ("goal", "metric", "warned"), [(0.93, "error", 1), (0.3, "error", 0), (0.93, "mse", 0)]
)
def test_an_accuracy_given_as_the_goal_is_pointed_out(goal, metric, warned):
    plan = dw.plan(falling_curve(metric=metric), PRICES, goal_error=goal)
    assert sum("give 0.07." in each.message for each in plan.warnings) == warned


def test_measure_takes_a_table_and_says_what_to_do_with_its_name():
    table, quick = dw.read_table("data.csv"), {"cv": 2, "repeats": 1, "sizes": [0.5, 1.0]}
    curves = [dw.measure("tree", each, "label", **quick) for each in (table, table.frame)]
    assert curves[0].error.tolist() == curves[1].error.tolist()
    with pytest.raises(dw.InputError, match="read_table"):
        dw.measure("tree", "data.csv", "label")
    with pytest.raises(dw.InputError, match="learner comes before the data"):
        dw.measure(table.frame, "label")


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("plan --example-cost 1 --error-cost 5 --predictions 100.000", "either 100 or 100_000"),
        ("plan --example-cost 1 --error-cost 5 --predictions 1e5 --budget 12.345", "either 12.345 or 12_345"),
        ("plan --pack 1.000=600 --error-cost 5 --predictions 1e5", "either 1 or 1_000"),
        ("sweep --example-cost 1 --error-cost 5,2.500 --predictions 1e5", "either 2.5 or 2_500"),
        ("forecast --at 10.000", "either 10 or 10_000"),
        ("plan --example-cost 1.125 --error-cost 2.50 --predictions 100_000", None),
    ],
)
def test_a_point_that_may_separate_thousands_is_pointed_out(line, said):
    result = run(*line.split(), "--curve", "curve.csv")
    assert result.exit_code == 0
    assert result.stderr.count(said or "Write either") == bool(said)


def test_a_name_that_begins_with_a_tilde_is_an_ordinary_name(tmp_path):
    (tmp_path / "~curve.csv").write_text("n,error\n100,0.3\n200,0.25\n400,0.22\n800,0.2\n")
    assert run("plan", "--curve", "~curve.csv", *PRICE_FLAGS, "--report", "~plan.html").exit_code == 0
    assert run("campaign", "start", "~ledger.db", "--curve", "~curve.csv", *PRICE_FLAGS).exit_code == 0
    assert {"~plan.html", "~ledger.db"} <= {each.name for each in tmp_path.iterdir()}
