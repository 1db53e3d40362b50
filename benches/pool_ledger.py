"""CPU time and peak memory of each command of a campaign whose ledger holds a large pool.

python benches/pool_ledger.py [ROWS]
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

LABELLED, COLUMNS = 1_000, 20
START = (
    "start labels.db data.csv --target label --pool pool.csv --id item --learner logistic --repeats 1 "
    "--jobs 1 --example-cost 0.4 --error-cost 5 --predictions 1000000"
)
STEPS = {
    "start": START,
    "next": "next labels.db --jobs 1 --to-label next.csv",
    "add": "add labels.db next.csv",
    "add-pool": "add-pool labels.db more.csv",
    "status": "status labels.db",
}


def write_tables(rows):
    import numpy as np
    import polars as pl

    X = np.random.default_rng(0).standard_normal((rows + 2 * LABELLED, COLUMNS)).round(4)
    table = pl.DataFrame(X).with_columns(item=pl.format("item-{}", pl.int_range(len(X))))
    table[:LABELLED].with_columns(label=X[:LABELLED].sum(axis=1) > 0).write_csv("data.csv")
    table[LABELLED:-LABELLED].write_csv("pool.csv")
    table[-LABELLED:].write_csv("more.csv")


def fill_in_labels():
    import polars as pl

    rows = pl.read_csv("next.csv")
    rows.with_columns(label=pl.sum_horizontal(pl.col("^column_.*$")) > 0).write_csv("next.csv")


def usage_of(*arguments):
    """A child's peak memory starts from its parent's, so this process never holds a table."""
    child = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    said = child.stderr.read().decode()
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0, said
    return usage


def main(script, rows):
    usage_of(script, "--write", rows)
    for name, command in STEPS.items():
        usage = usage_of("-m", "dataworth", "campaign", *command.split())
        print(
            f"{name:9} {usage.ru_utime + usage.ru_stime:5.1f} s {usage.ru_maxrss / 1e3:6,.0f} MB", flush=True
        )
        if name == "next":
            usage_of(script, "--label")
    for name in ("pool.csv", "labels.db"):
        print(f"{name}: {Path(name).stat().st_size / 1e6:,.0f} MB")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--write", rows]:
            write_tables(int(rows))
        case ["--label"]:
            fill_in_labels()
        case given:
            script = Path(__file__).resolve()
            with TemporaryDirectory() as folder:
                os.chdir(folder)
                main(script, given[0] if given else "1000000")
