"""Use an installed dataworth as a user would, in a temporary folder.

    python .ci/main_job.py [plan | boosters | embeddings | dask ...]

`plan` is the default. It needs an environment without the extras. Each other job needs the extra of its name.
"""

import json
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from contextlib import chdir
from importlib.metadata import version
from pathlib import Path

import polars as pl
from sklearn.datasets import load_digits, load_iris

import dataworth as dw

PRICES = "--example-cost 0.4 --error-cost 5 --predictions 100000"
MEASURING = "--target digit --learner logistic --folds 3 --repeats 1"
ONE_SIZE = {"sizes": [1.0], "cv": 2, "repeats": 1, "n_jobs": 1}


def dataworth(arguments, status=0):
    """Run the command. Return its output, or its error message if it is expected to fail."""
    program = shutil.which("dataworth", path=sysconfig.get_path("scripts"))
    done = subprocess.run([program, *arguments.split()], capture_output=True, text=True)
    assert done.returncode == status, f"dataworth {arguments}\n{done.stdout}{done.stderr}"
    return done.stderr if status else done.stdout


def plan():
    assert dataworth("--version") == f"dataworth, version {version('dataworth')}\n"
    # The help loads every command, so it fails on an import that no dependency provides.
    dataworth("--help")

    X, y = load_digits(return_X_y=True)
    digits = pl.DataFrame(X.astype(int)).with_columns(digit=y)
    digits[:600].write_csv("labelled.csv")
    digits[600:].drop("digit").with_row_index("item").write_csv("pool.csv")
    command = f"plan labelled.csv {MEASURING} {PRICES} --json"

    advice = json.loads(dataworth(f"{command} --jobs 2 --plot plan.png --report plan.html"))
    assert advice["owned"] == 600 < advice["best_size"], advice
    assert 0 < advice["expected_error"] < 0.1, advice
    assert Path("plan.png").read_bytes().startswith(b"\x89PNG")
    assert f"{advice['buy']:,}" in Path("plan.html").read_text(encoding="utf-8")

    advice = json.loads(dataworth(f"{command} --jobs 1 --pool pool.csv --id item --to-label next.csv"))
    chosen = pl.read_csv("next.csv")["item"]
    assert 0 < advice["buy"] == chosen.len() == chosen.n_unique(), advice
    assert chosen.is_in(range(digits.height - 600)).all()

    message = dataworth(f"plan labelled.csv --target digit --learner lightgbm {PRICES}", status=2)
    assert 'pip install ".[boosters]"' in message, message


def boosters():
    for learner in ("lightgbm", "xgboost", "catboost"):
        error = dw.measure(learner, *load_iris(return_X_y=True), **ONE_SIZE).error[0]
        assert error < 0.15, (learner, error)


def embeddings():
    # Each noun occurs once, so only a pretrained model can tell its class.
    animals = "cat dog horse sheep goat rabbit tiger lion wolf fox bear deer"
    vehicles = "car bus truck van tram train taxi ferry boat tractor scooter jeep"
    texts = [f"I saw a {noun}" for noun in f"{animals} {vehicles}".split()]
    table = pl.DataFrame({"text": texts, "kind": ["animal"] * 12 + ["vehicle"] * 12})
    error = dw.measure("embeddings", table, "kind", **ONE_SIZE).error[0]
    assert error < 0.15, error


def dask():
    from distributed import LocalCluster

    X, y = load_iris(return_X_y=True)
    with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        remote = dw.measure("logistic", X, y, cv=2, repeats=1, scheduler=cluster.scheduler_address)
    assert list(remote.error) == list(dw.measure("logistic", X, y, cv=2, repeats=1, n_jobs=1).error)


JOBS = {job.__name__: job for job in (plan, boosters, embeddings, dask)}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name in sys.argv[1:] or ["plan"]:
            JOBS[name]()
