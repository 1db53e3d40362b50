"""Exit codes for a pipeline."""

import json

import pytest

import dataworth as dw
from support.campaigns import doubling
from support.commands import refusal, run
from support.curves import PRICE_FLAGS, repeated_curve

BOTH = ("--fail-if", "buy", "--fail-if", "not-confident")
TOO_EXPENSIVE = ("--example-cost", 1000, *PRICE_FLAGS[2:])


@pytest.fixture(autouse=True)
def curves(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    repeated_curve().save("sound.csv")
    repeated_curve(warnings=[dw.Notice("leak", "Rows leak.", serious=True)]).save("doubtful.csv")


@pytest.mark.parametrize(
    ("command", "buying", "stopping"),
    [
        ("plan", PRICE_FLAGS, TOO_EXPENSIVE),
        ("sweep", ("--example-cost", "1,1000", *PRICE_FLAGS[2:]), TOO_EXPENSIVE),
        ("forecast", ("--goal-error", 0.165), ("--goal-error", 0.3)),
    ],
)
def test_each_condition_has_its_own_code_and_only_if_asked(command, buying, stopping):
    def code(curve, terms, *flags):
        return run(command, "--curve", f"{curve}.csv", *terms, *flags).exit_code

    assert code("doubtful", buying) == 0
    assert code("sound", stopping, *BOTH) == 0
    assert code("sound", buying, *BOTH) == 4
    assert code("sound", buying, "--fail-if", "not-confident") == 0
    assert code("doubtful", buying, "--fail-if", "buy") == 4
    assert code("doubtful", buying, "--fail-if", "buy,not confident") == 3
    assert code("doubtful", stopping, *BOTH) == 3


def test_everything_is_written_before_the_exit(tmp_path):
    result = run("plan", "--curve", "sound.csv", *PRICE_FLAGS, *BOTH, "--json", "--report", "plan.html")
    assert (result.exit_code, json.loads(result.stdout)["verdict"]) == (4, "buy")
    assert (tmp_path / "plan.html").exists()


def test_a_campaign_says_buy_once_for_each_order():
    doubling("labels.db")
    flags = [("--dry-run",), (), ()]
    assert [run("campaign", "next", "labels.db", *BOTH, *each).exit_code for each in flags] == [4, 4, 0]


def test_a_campaign_stays_not_confident_while_its_order_is_open():
    run("campaign", "start", "labels.db", "--curve", "doubtful.csv", *PRICE_FLAGS)
    assert [run("campaign", "next", "labels.db", *BOTH).exit_code for _ in range(2)] == [3, 3]


def test_a_condition_that_could_never_hold_is_refused():
    assert "Did you mean 'not-confident'" in refusal(
        "plan", "--curve", "sound.csv", "--fail-if", "unconfident"
    )
    assert "Add --goal-error" in refusal("forecast", "--curve", "sound.csv", *BOTH)
