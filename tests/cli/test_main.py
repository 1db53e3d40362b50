"""What holds for every command: no flag is dropped, and users' text cannot steer the terminal."""

import re

import click
import polars as pl
import pytest

from dataworth.cli.main import main
from support.commands import refusal, run, run_json
from support.curves import PRICE_FLAGS, falling_curve

HOSTILE = "\x1b[31mred\x1b]0;title\x07\x9b"
CURVE = ("--curve", "curve.csv")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    falling_curve().save("curve.csv")
    return tmp_path


def text_flags(group=main, path=()):
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        if isinstance(command, click.Group):
            yield from text_flags(command, (*path, name))
        for option in command.params:
            if isinstance(option, click.Option) and option.type.name == "text" and not option.multiple:
                yield (*path, name), option.opts[-1]


def test_every_text_flag_of_every_command_refuses_two_values():
    flags = list(text_flags())
    assert (("campaign", "start"), "--group") in flags
    for command, flag in flags:
        assert f"{flag} takes one value, but was given 'a' and 'b'" in refusal(
            *command, flag, "a", f"{flag}=b"
        )


def test_a_repeated_price_is_refused_unless_it_is_the_same():
    plan = ("plan", *CURVE, *PRICE_FLAGS)
    assert "--example-cost takes one value" in refusal(*plan, "--example-cost", 4)
    assert run_json(*plan, "--predictions", "1e5", *CURVE, "--json") == run_json(*plan)


@pytest.mark.parametrize(
    "command",
    [
        ("campaign", "start", "a.db", "data.csv", *PRICE_FLAGS),
        ("plan", "data.csv", "--pool", "data.csv", *PRICE_FLAGS),
        ("plan", "data.csv", "--suppliers", "suppliers.toml", *PRICE_FLAGS[2:]),
    ],
    ids=["campaign", "pool", "suppliers"],
)
def test_two_targets_are_refused_where_only_one_can_be_bought(command, folder):
    pl.DataFrame({"x": range(60), "a": [0, 1] * 30, "b": [0, 0, 1] * 20}).write_csv("data.csv")
    (folder / "suppliers.toml").write_text('[experts]\nlabels = "a"\nper_example = 1\n')
    assert "Give --target once" in refusal(*command, "--target", "a", "--target", "b")


def test_two_spellings_of_a_flag_are_one_flag():
    assert "-o or --output takes one value" in refusal("sweep", *CURVE, "-o", "a.csv", "--output", "b.csv")


def assert_harmless(*arguments):
    result = run(*arguments, color=True)
    assert not re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", result.output), arguments
    return result


def test_a_scenario_s_name_is_spelt_out_when_printed_and_kept_in_a_file():
    names = [HOSTILE, *(f"scenario {each}" for each in range(50))]
    pl.DataFrame({"name": names, "example_cost": 0.4}).write_csv("prices.csv")
    sweep = ("sweep", *CURVE, "--scenarios", "prices.csv", *PRICE_FLAGS[2:])
    assert assert_harmless(*sweep).stdout.count(r"\x1b[31mred\x1b]0;title\x07") == 1
    run(*sweep, "-o", "results.csv")
    assert pl.read_csv("results.csv")["name"].to_list() == names


def test_no_command_prints_control_characters():
    falling_curve(learner=HOSTILE, metric=HOSTILE).save("curve.csv")
    ledger = f"{HOSTILE}.db"
    for arguments in [
        ("plan", *CURVE, *PRICE_FLAGS),
        ("forecast", *CURVE, "--goal-error", 0.15),
        ("compare", *CURVE, "--schedule", "geometric"),
        ("compare", *CURVE, "--schedule", "geometric", "--csv"),
        ("analyse", "learning-curves", *CURVE),
        ("analyse", "learning-curves", *CURVE, "--csv"),
        ("campaign", "start", ledger, *CURVE, *PRICE_FLAGS),
        ("campaign", "next", ledger),
        ("campaign", "close", ledger),
        ("campaign", "add", ledger, *CURVE),
        ("campaign", "change", ledger, "--budget", 5000),
        ("campaign", "status", ledger),
        ("campaign", "history", ledger),
    ]:
        result = assert_harmless(*arguments)
        assert result.exit_code == 0, result.output
    assert assert_harmless("plugins", HOSTILE).exit_code == 2
