import subprocess
import sys

import polars as pl
import pytest
from sklearn.datasets import load_iris

import dataworth as dw
from support.commands import refusal, run, run_json
from support.curves import PRICE_FLAGS, PRICES, falling_curve


@pytest.fixture
def iris(tmp_path):
    data = load_iris()
    table = pl.DataFrame(data.data, schema=data.feature_names).with_columns(
        species=data.target_names[data.target]
    )
    table.write_csv(tmp_path / "iris.csv")
    return tmp_path / "iris.csv"


@pytest.fixture
def curve_file(tmp_path):
    falling_curve(eval_rows=1000).save(tmp_path / "curve.csv")
    return tmp_path / "curve.csv"


def test_json_holds_the_plans_fields(curve_file):
    printed = run_json("plan", "--curve", curve_file, *PRICE_FLAGS, "--owned", 1000, "--order-cost", 0)
    plan = dw.plan(dw.read_curve(curve_file), PRICES, owned=1000)
    for name in (
        "verdict",
        "buy",
        "best_size",
        "expected_error",
        "total_cost",
        "saving",
        "confident",
        "owned",
    ):
        assert printed[name] == getattr(plan, name)
    assert printed["near_best"] == list(plan.near_best)


def test_the_answer_leads_with_a_sentence_then_itemises(curve_file):
    plan = dw.plan(dw.read_curve(curve_file), PRICES)
    lines = run("plan", "--curve", curve_file, *PRICE_FLAGS).stdout.splitlines()
    assert lines[0].startswith(f"Buy {plan.buy:,} more examples")
    total = next(line for line in lines if "Total cost from now on" in line).split()[-1]
    assert float(total.replace(",", "")) == pytest.approx(plan.total_cost - 0.4 * plan.owned, rel=0.01)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--example-cost", "-1"], "--example-cost is -1"),
        (["--error-cost", "nan"], "--error-cost is nan"),
        (["--family", "powr"], "Did you mean 'power'"),
        (["--schedule", "projectiv"], "Did you mean 'projective'"),
        (["--available", "10"], "below the 800 already owned"),
        (["--cpu-cost", "1"], "no fit times"),
        (["--learner", "tree"], "With --curve, leave"),
        (["table.csv"], "Leave out one"),
    ],
)
def test_bad_options_exit_with_one_message(curve_file, arguments, cause):
    assert cause in refusal("plan", "--curve", curve_file, *PRICE_FLAGS, *arguments)


def test_bad_input_exits_with_one_message(iris, tmp_path):
    (tmp_path / "empty.csv").touch()
    (tmp_path / "short.csv").write_text("n,error\n10,0.3\n20,0.2\n20,0.25\n")
    assert "empty" in refusal("plan", tmp_path / "empty.csv", "--target", "y", *PRICE_FLAGS)
    assert "at least three" in refusal("plan", "--curve", tmp_path / "short.csv", *PRICE_FLAGS)
    assert "Did you mean 'species'" in refusal("plan", iris, "--target", "speces", *PRICE_FLAGS)
    assert "Did you mean 'forest'" in refusal(
        "plan", iris, "--target", "-1", "--learner", "forrest", *PRICE_FLAGS
    )
    assert "--error-cost and --predictions" in refusal("plan", iris, "--target", "-1", "--example-cost", 1)
    assert "Add --example-cost, --error-cost and --predictions." in refusal("plan", iris, "--target", "-1")
    assert "Give a table" in refusal("plan", *PRICE_FLAGS)


def test_heavy_libraries_load_only_when_needed(curve_file):
    script = f"""
import sys, dataworth
assert not {{"sklearn", "scipy", "polars", "matplotlib", "click", "joblib"}} & set(sys.modules), "on import"
from dataworth.cli.main import main
main(["plan", "--curve", {str(curve_file)!r}, *{PRICE_FLAGS!r}], standalone_mode=False)
assert not {{"sklearn", "matplotlib"}} & set(sys.modules), "on plan --curve"
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
