"""`dataworth plan --suppliers`."""

import json

import polars as pl
import pytest
from sklearn.naive_bayes import GaussianNB

import dataworth as dw
from support.commands import refusal, run, run_json
from support.suppliers import biased, flipped, pilot

X, Y = pilot(200)
X = X[:, :12]
VOTES = {f"vote_{seed}": flipped(Y, 0.2, seed) for seed in range(3)}
TABLE = pl.DataFrame(X).with_columns(label=Y, llm=biased(X, Y), **VOTES)
FILE = """
currency = "EUR"
per_error = 1
predictions = 200_000
[experts]
labels = "label"
per_example = 1
per_order = 30
[crowd]
labels = ["Vote 0", "vote_1", "vote_2"]
per_example = 0.05
[llm]
labels = "llm"
per_example = 0.01
"""
PLAN = ["plan", "pilot.csv", "--target", "label", "--suppliers", "suppliers.toml"]
QUICK = ["--learner", "sklearn.naive_bayes.GaussianNB", "--repeats", 1, "--folds", 3, "--rounds", 1]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.write_csv("pilot.csv")
    (tmp_path / "suppliers.toml").write_text(FILE)
    return tmp_path


def test_the_json_is_what_python_gives():
    offers = dw.read_suppliers("suppliers.toml")
    offers[1] = dw.Supplier("crowd", labels=list(VOTES), costs=offers[1].costs)
    expected = dw.compare_suppliers(GaussianNB(), TABLE, "label", offers, repeats=1, cv=3, rounds=1)
    found, fields = run_json(*PLAN, *QUICK), json.loads(json.dumps(expected.to_dict()))
    for name in ("cheapest", "too_close_to_call", "buy", "votes", "options", "warnings"):
        assert found[name] == fields[name]


def test_the_text_names_every_option_and_warnings_go_to_standard_error(folder):
    result = run(*PLAN, *QUICK, "--plot", "plan.svg", "--report", "plan.html", "--fail-if", "buy")
    assert result.exit_code == 4
    assert "crowd, 3 votes per row" in result.stdout
    assert f"{(TABLE['llm'] == Y).mean():.0%}" in result.stdout
    assert "The errors of llm are systematic" in result.stderr
    assert "Warning" not in result.stdout
    assert all("experts" in (folder / name).read_text() for name in ("plan.svg", "plan.html"))


def test_flags_and_a_price_file_change_only_what_the_suppliers_share(folder):
    (folder / "suppliers.toml").write_text(f"budget = 90\n{FILE}")
    (folder / "prices.toml").write_text("per_example = 7\nper_error = 3\nper_order = 5")
    result = run(*PLAN, *QUICK, "--prices", "prices.toml", "--predictions", 100_000, "--json")
    plans = (found := json.loads(result.stdout))["plans"]
    experts, llm = plans["experts"], plans["llm"]
    assert (experts["buy"], experts["cost_items"]["order_fees"]) == (60, 30)
    crowd = plans["crowd"]
    assert crowd["order_cost"] == pytest.approx(5 + 0.05 * crowd["buy"] * found["votes"]["crowd"])
    assert llm["current_cost_items"]["errors"] == pytest.approx(300_000 * llm["current_error"])
    assert plans["experts"]["order_cost"] == 90
    assert "price list in prices.toml is not used" in result.stderr


def test_mistakes_with_their_own_costs_need_no_price_per_error(folder):
    (folder / "suppliers.toml").write_text('[llm]\nlabels = "llm"\nper_example = 0.01')
    found = run_json(*PLAN, *QUICK, "--fp-cost", 1, "--fn-cost", 4, "--predictions", 1_000)
    assert found["current_cost_items"]["errors"] == pytest.approx(1_000 * found["current_error"])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--example-cost", 1], "Leave out --example-cost"),
        (["--pack", "100=5"], "give packs under the supplier's name"),
        (["--owned", 500], "--owned cannot be used with --suppliers"),
        (["--curve", "pilot.csv"], "--curve cannot be used with --suppliers"),
        (["--learner", "tree", "--learner", "forest"], "one learner at a time"),
        (["--feature", "llm"], "Leave it out of --feature"),
    ],
)
def test_a_flag_that_does_not_fit_is_refused(flags, message):
    assert message in refusal(*PLAN, *flags)


@pytest.mark.parametrize(
    ("schedule", "message"),
    [
        *((name, "cannot tell which supplier is cheapest") for name in ("geometric", "uniform", "straw-man")),
        ("optimal", "works only in replay"),
    ],
)
def test_a_schedule_without_a_forecast_is_refused_before_the_table_is_read(schedule, message, folder):
    (folder / "pilot.csv").write_text("no table")
    assert message in refusal(*PLAN, "--schedule", schedule)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"llm"', '"lmm"', "suppliers.toml, supplier 'llm'"),
        ("per_error = 1", "", "Add --error-cost, or write per_error at the top of suppliers.toml"),
        ("[llm]", "[llm", "not TOML"),
    ],
)
def test_a_mistake_in_the_file_is_named(folder, old, new, message):
    (folder / "suppliers.toml").write_text(FILE.replace(old, new))
    assert message in refusal(*PLAN)
