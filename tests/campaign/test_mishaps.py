"""Real processes that are killed, run out of room, or race. buyer.py has them buy three orders of 100."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and POSIX signals")

FINISHED = {"delivered": [100] * 3, "plans": 3, "measurements": 4, "owned": 1100, "spent": 360}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    command = [sys.executable, Path(__file__).with_name("buyer.py"), tmp_path_factory.mktemp("mishaps")]
    done = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize(
    ("mishap", "ending"),
    [
        ("kill-before-a-statement", "SIGKILL"),
        ("kill-from-outside", "SIGKILL"),
        ("death-inside-a-commit", "SIGXFSZ"),
        ("full-disk", None),
    ],
)
def test_the_ledger_is_whole_and_nothing_counts_twice(mishap, ending, results):
    *harmed, unharmed = results[mishap]
    assert {each["code"] for each in harmed} == {-getattr(signal, ending) if ending else 2}
    assert unharmed["after"] == FINISHED | {"sold": [1, 2, 3]}
    for each in harmed:
        after, filled = each["after"], each["after"]["delivered"].count(100)
        assert after["delivered"] in ([100] * filled, [100] * filled + [0])
        assert (after["owned"], after["spent"]) == (800 + 100 * filled, 120 * filled)
        assert (after["plans"], after["measurements"]) == (len(after["delivered"]), 1 + filled)
        assert len(after["sold"]) <= len(after["delivered"]), "nothing is bought before it is written down"
        sold = each["finished"].pop("sold")
        assert (each["finished"], len(sold)) == (FINISHED, len(set(sold)))
    if mishap != "kill-from-outside":
        assert {each["after"]["owned"] for each in harmed} >= {800, 900, 1000}
    if mishap == "death-inside-a-commit":
        assert all(each["midway"] for each in harmed)


def test_of_processes_that_race_one_begins_and_each_order_is_placed_once(results):
    for each in results["race"]:
        assert each["beginnings"] == [0, 2, 2]
        assert 0 in each["codes"]
        assert set(each["codes"]) <= {0, 2}
        assert each["finished"] == FINISHED | {"sold": [1, 2, 3]}
