"""Real processes that are killed, run out of room, or race, while they label a pool or upgrade a ledger."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and POSIX signals")

HERE = Path(__file__).parent
FINISHED = {"pool": 500, "rows": 200, "corrections": 1, "spent": 63}
each_mishap = pytest.mark.parametrize(
    ("mishap", "ending"), [("kill", "SIGKILL"), ("death-inside-a-commit", "SIGXFSZ"), ("full-disk", None)]
)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    paths = os.pathsep.join([str(HERE.parent), str(HERE.parents[1]), *sys.path])
    one_thread = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "POLARS_MAX_THREADS"), "1")
    done = subprocess.run(
        [sys.executable, HERE / "pool_buyer.py", tmp_path_factory.mktemp("mishaps")],
        capture_output=True,
        text=True,
        env=os.environ | one_thread | {"PYTHONPATH": paths},
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def check_finished(accounts):
    sold, ordered = accounts["sold"], accounts["ordered"]
    assert {name: accounts[name] for name in FINISHED} == FINISHED
    assert (len(set(ordered)), len(ordered), len(set(sold))) == (100, 100, len(sold))
    assert set(sold) <= set(ordered)


@each_mishap
def test_no_row_is_ordered_or_paid_for_twice(mishap, ending, results):
    *harmed, unharmed = results["label"][mishap]
    assert {each["code"] for each in harmed} == {-getattr(signal, ending) if ending else 2}
    assert len({(each["after"]["pool"], each["after"]["rows"]) for each in harmed}) > 2
    for each in [*harmed, unharmed]:
        after = each["after"]
        assert after["pool"] in (200, 500)
        assert after["spent"] == {100: 0, 150: 40, 200: 60}[after["rows"]] + 3 * after["corrections"]
        assert set(after["sold"]) <= set(after["ordered"]), "no row is sent before it is written down"
        check_finished(each["finished"])


def test_of_processes_that_race_one_sends_each_row(results):
    for each in results["label"]["race"]:
        assert (each["codes"], len(each["finished"]["sold"])) == ([0, 0, 0], 100)
        check_finished(each["finished"])
    for each in results["upgrade"]["race"]:
        assert (each["codes"], each["finished"]["pool"]) == ([0, 0, 0], 1000)


@each_mishap
def test_a_crash_during_the_upgrade_loses_nothing(mishap, ending, results):
    *harmed, unharmed = results["upgrade"][mishap]
    assert {each["code"] for each in harmed} == {-getattr(signal, ending) if ending else 2}
    assert mishap == "full-disk" or any(each["midway"] for each in harmed)
    old = unharmed["after"]["checksums"][:-1]
    for each in harmed:
        after, finished = each["after"], each["finished"]
        assert (after["version"], after["pool"], after["checksums"]) == (1, None, old)
        assert (finished["version"], finished["pool"], finished["checksums"][:-1]) == (2, 1000, old)
        assert (finished["rows"], finished["spent"]) == (200, 56.5)
