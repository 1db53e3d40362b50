"""A program written against a release keeps working. Lines are added to the recorded list, never removed."""

import re
from types import SimpleNamespace

import numpy as np
import pytest

import dataworth as dw
from support.commands import run, run_json
from support.curves import PRICE_FLAGS, falling_curve
from support.interface import RECORDED, command_lines, json_lines, python_lines


def missing(lines, *kinds):
    promised = {line for line in RECORDED.read_text().splitlines() if line.split()[0] in kinds}
    assert promised
    return sorted(promised - set(lines))


def test_no_python_name_or_argument_is_gone():
    now = set(python_lines())
    required = dict(line.split(" requires ") for line in now if " requires " in line)

    def still_holds(line):
        name, _, promised = line.partition(" requires ")
        if promised:
            return set(re.findall(r"\w+", required.get(name, "gone"))) <= set(re.findall(r"\w+", promised))
        return re.sub(r"\(\w+=\)$", "(**=)", line) in now

    assert [line for line in missing(now, "python") if not still_holds(line)] == []


def test_no_command_or_flag_is_gone():
    assert missing(command_lines(), "command") == []


def test_no_json_field_or_built_in_name_is_gone(tmp_path):
    assert missing(json_lines(tmp_path), "json", "built-in") == []


@pytest.mark.parametrize(
    ("flags", "exit_code"),
    [(PRICE_FLAGS, 0), ([*PRICE_FLAGS, "--owned", 10**6], 0), ([], 2), (["--no-such-flag"], 2)],
    ids=["buy", "stop and not confident", "refusal", "usage"],
)
def test_exit_codes(tmp_path, flags, exit_code):
    falling_curve().save(tmp_path / "curve.csv")
    assert run("plan", "--curve", tmp_path / "curve.csv", *flags).exit_code == exit_code


def test_the_released_hooks_are_called():
    class Plugin:
        @dw.hookimpl
        def dataworth_learners(self):
            return [dw.Learner("promised", lambda task, random_state: None)]

        @dw.hookimpl
        def dataworth_curve_families(self):
            return [dw.LinearizedFamily("promised", x=np.sqrt)]

        @dw.hookimpl
        def dataworth_schedules(self):
            return [SimpleNamespace(name="promised", next_size=lambda state: None)]

    dw.register(plugin := Plugin())
    try:
        offers = run_json("plugins")["offers"]
    finally:
        dw.unregister(plugin)
    assert {each["kind"] for each in offers if each["name"] == "promised"} == {
        "learner",
        "family",
        "schedule",
    }


def test_every_public_name_is_there_and_listed():
    assert all(getattr(dw, name) is not None for name in dw.__all__)
    assert set(dw.__all__) <= set(dir(dw))
    assert not hasattr(dw, "Campain")
