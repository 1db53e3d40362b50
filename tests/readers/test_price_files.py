from pathlib import Path

import pytest

import dataworth as dw
from support.commands import refusal, run, run_json
from support.curves import falling_curve
from support.price_lists import VENDOR

EXAMPLE = Path(__file__).parents[2] / "examples" / "prices.toml"
COSTS = dw.Costs(per_error=5, predictions=100_000, **VENDOR)
STAKE = ["--error-cost", 5, "--predictions", 100_000]


@pytest.fixture
def written(tmp_path):
    def write(content):
        (tmp_path / "prices.toml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / "prices.toml"

    return write


@pytest.fixture
def plan_command(tmp_path):
    falling_curve().save(tmp_path / "curve.csv")
    return ["plan", "--curve", tmp_path / "curve.csv", "--family", "floored-power", "--rounds", 1]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_the_example_reads_however_it_is_saved(written, encoding, line_end):
    text = "# Prix en \N{EURO SIGN}\n" + EXAMPLE.read_text()
    prices = dw.read_prices(written(text.replace("\n", line_end).encode(encoding)))
    assert prices == dw.Prices(costs=COSTS, budget=10_000)


@pytest.mark.parametrize(
    "text",
    [
        '[packs]\n"5,000" = 2500\n1000 = 600',
        "packs = { 1000 = 600, 5_000 = 2500.0 }",
        '[packs]  # per m²\n"1\u202f000"\u2009=\u3000600\n"5\xa0000" \uff1d \uff12500',
        "packs = [[1000, 600], [5000, 2500]]",
        '[packs]\n1000 =\N{NO-BREAK SPACE}600\n5000 = "2500.00"',
        "[[packs]]\nsize = 1000\nprice = 600\n[[packs]]\nprice = 2500\nsize = 5000",
    ],
)
def test_each_way_that_toml_pairs_counts_with_prices(written, text):
    assert dw.read_prices(written(text)).costs == dw.Costs(packs={1000: 600, 5000: 2500})


def test_arguments_complete_and_override_the_file(written):
    file = written('tiering = "All units"\nbudget = 5\n[[tiers]]\nfrom = 1000\nprice = 0.4')
    prices = dw.read_prices(file, per_example=0.5, budget=7)
    assert (prices.costs.order_cost([10, 1000]).tolist(), prices.budget) == ([5, 400], 7)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no prices"),
        ("per_example = 0,40\nbudget = 1", r"line 1.*'per_example = 0,40'.*decimal point"),
        ("budget = 1\nper_example = $1", r"line 2.*currency sign"),
        ("tiering = graduated", "straight quotes"),
        ('budget = "2.500"', "budget is the text '2.500'"),
        ("per_example = 0.4\npredictions = 10⁶", "line 2.*'predictions = 10⁶'.*Write numbers with"),
        ('predictions = "10⁶"', "predictions is the text '10⁶'"),
        ("per_example = ½", "'per_example = ½'"),
        ("[packs]\n10³ = 600", "line 2.*'10³ = 600'"),
        ('[packs]\n"10³" = 600', "'10³' is not a count"),
        ("per_example = true", "one number"),
        ("per_example = nan", "finite"),
        ("budget = -1", "budget is -1"),
        ("per_exmaple = 1", "Did you mean 'per_example'"),
        ("[prices]\nper_example = 1", "no key 'prices'"),
        ('tiering = "volume"', "'volume'"),
        ("[packs]\n1000 = 600\nbudget = 9", "Move it above"),
        ("[[packs]]\nsize = 1000\nprice = 600\nbudget = 9", "Move it above"),
        ("[packs]\n1.000 = 600", "no decimal point or range"),
        ("[tiers]\n1-999 = 0.5", "no decimal point or range"),
        ("[packs]\n1000 = 600\n1_000 = 500", "Two packs"),
        ("[[packs]]\nsize = 1000", "takes size and price"),
        ("packs = 1000", "takes size and price"),
        pytest.param("packs = " + "[" * 5000, "not TOML", id="deep"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_and_cause(written, text, cause):
    with pytest.raises(dw.InputError, match=rf"prices\.toml: .*{cause}"):
        dw.read_prices(written(text))


def test_the_file_the_flags_and_python_give_one_plan(plan_command):
    packs = [part for size, price in VENDOR["packs"].items() for part in ("--pack", f"{size:,}={price}")]
    plan = dw.plan(dw.forecast(falling_curve(), family="floored-power"), COSTS, budget=10_000, rounds=1)
    printed = run_json(*plan_command, "--prices", EXAMPLE)
    assert printed == run_json(*plan_command, *packs, *STAKE, "--order-cost", 500, "--budget", 10_000)
    assert (printed["buy"], printed["total_cost"]) == (plan.buy, pytest.approx(plan.total_cost))
    assert printed["order_items"] == [{"quantity": 1, "pack_size": 20_000, "price": 6000}]


def test_the_files_budget_binds_and_a_flag_overrides_it(plan_command):
    eager = ["--error-cost", 5000, "--prices", EXAMPLE]
    text = run(*plan_command, *eager, "--currency", "$").stdout
    assert (
        "1 pack of 20,000 at $6,000, 1 pack of 5,000 at $2,500, 1 pack of 1,000 at $600 and the fee of $500"
        in text
    )
    assert run_json(*plan_command, "--budget", 12_500, *eager)["buy"] == 40_000


def test_tiers_and_minimums_on_the_command_line(plan_command):
    tiers = ["--example-cost", 0.5, "--tier", "100=0.25", "--tiering", "graduated", "--available", 1800]
    text = run(*plan_command, *STAKE, *tiers, "--min-charge", 300, "--currency", "$").stdout
    assert "99 examples at $0.50 each, 901 examples at $0.25 each and $25.25 to reach the minimum" in text
    assert run_json(*plan_command, *STAKE, *tiers, "--min-order", 1001)["verdict"] == "stop"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--pack", "1000"], "takes SIZE=PRICE"),
        (["--pack", "1.5=3"], "takes SIZE=PRICE"),
        (["--pack", "10=-3"], "at least 0"),
        (["--tier", "1=0.5"], "no tiering"),
        (["--prices", "absent.toml"], "no such file"),
        ([], "Add --example-cost"),
    ],
)
def test_bad_price_flags_exit_with_one_message(plan_command, arguments, cause):
    assert cause in refusal(*plan_command, *STAKE, *arguments)


def test_a_loss_that_is_money_needs_no_error_price(plan_command, tmp_path):
    prices = ["--example-cost", 0.4, "--predictions", 500_000]
    assert "Add --error-cost" in refusal(*plan_command, *prices)
    falling_curve(metric="cost").save(tmp_path / "curve.csv")
    assert run_json(*plan_command, *prices) == run_json(*plan_command, *prices, "--error-cost", 1)
