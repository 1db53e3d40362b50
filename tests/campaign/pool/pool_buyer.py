"""A program that labels rows of a pool, for buyer.py's mishaps. Run as: pool_buyer.py FOLDER.

polars hangs in a child of a process that has used it, so all the work is done in forks.
"""

import json
import pkgutil
import shutil
import sqlite3
import sys
from contextlib import closing
from functools import partial
from importlib import import_module
from itertools import count
from pathlib import Path

import buyer
import numpy as np

import dataworth as dw
from support.campaigns import FEE_PRICES, table
from support.pools import noisy_rows

VERSION_1 = Path(__file__).parents[1] / "ledgers" / "version-1.db"
X, Y = noisy_rows(600, columns=2)
OPTIONS = {
    "learner": "sklearn.naive_bayes.GaussianNB",
    "schedule": "uniform(increment=100)",
    "goal_error": 0.001,
    "rounds": 1,
    "measuring": {"cv": 2, "repeats": 1, "sizes": [0.25, 0.5, 1.0]},
    "forecasting": {"family": "power"},
}


def begin(ledger):
    dw.Campaign(FEE_PRICES, X[500:], Y[500:], pool=X[:200], ledger=ledger, **OPTIONS)


def label(ledger):
    """Everybody tells of every delivery, and only the one who made an order sends its rows."""
    campaign = dw.Campaign.open(ledger)
    campaign.add_pool(X[200:500])
    if not campaign.status().bought and (order := campaign.ask()):
        for row in order.pool_rows if order.is_new else ():
            buyer.note_purchase(ledger, row)
        for half in np.split(order.pool_rows, 2):
            campaign.tell(labels=Y[half], pool_rows=half)
    elif order := campaign.status().open_order:
        campaign.tell(labels=Y[order.pool_rows], pool_rows=order.pool_rows)
    campaign.correct(labels=1 - Y[500:502], rows=[0, 1], paid=3)


def upgrade(ledger):
    dw.Campaign.open(ledger).add_pool(table(1000, seed=7).drop("label"))


def in_a_fork(function, ledger):
    answer = ledger.with_suffix(".json")
    assert buyer.ending(buyer.fork(lambda: answer.write_text(json.dumps(function(ledger))))) == 0
    return json.loads(answer.read_text())


def accounts(ledger):
    campaign, sold = dw.Campaign.open(ledger), ledger.with_suffix(".sold")
    status, history = campaign.status(), campaign.history()
    with closing(sqlite3.connect(ledger)) as sql:
        [(version,)] = sql.execute("PRAGMA user_version")
        checksums = [each for (each,) in sql.execute("SELECT checksum FROM entries ORDER BY position")]
    return {
        "sold": list(map(int, sold.read_text().split())) if sold.exists() else [],
        "ordered": np.ravel([each.pool_rows for each in history.orders if each.selector]).tolist(),
        "pool": status.pool and status.pool.size,
        "rows": len(campaign.data()[1]),
        "corrections": len(history.corrections),
        "spent": status.spent,
        "version": version,
        "checksums": checksums,
    }


def suffer(harm, work, fresh):
    """Harm one victim after another, each a little later, until one gets through."""
    for turn in count():
        ledger = Path(shutil.copy(fresh, fresh.with_name(f"{turn}.db")))
        code = harm(partial(work, ledger), turn, fresh.stat().st_size)
        result = {"code": code, "midway": Path(f"{ledger}-journal").exists()}
        before, _, after = in_a_fork(lambda path: [step(path) for step in (accounts, work, accounts)], ledger)
        yield result | {"after": before, "finished": after}
        if code == 0:
            return


def race(work, fresh):
    for turn in range(2):
        ledger = Path(shutil.copy(fresh, fresh.with_name(f"{turn}.db")))
        codes = list(map(buyer.ending, buyer.at_once(partial(work, ledger))))
        yield {"codes": codes, "finished": in_a_fork(accounts, ledger)}


MISHAPS = {
    "kill": partial(suffer, buyer.kill_before_a_statement),
    "death-inside-a-commit": partial(suffer, partial(buyer.run_out_of_room, fatally=True)),
    "full-disk": partial(suffer, buyer.run_out_of_room),
    "race": race,
}


def results(folder, work):
    for name, mishap in MISHAPS.items():
        (fresh := folder / f"{work.__name__}-{name}" / "fresh.db").parent.mkdir()
        shutil.copyfile(VERSION_1, fresh) if work is upgrade else in_a_fork(begin, fresh)
        yield name, list(mishap(work, fresh))


def warm_up():
    """Load the modules and fill the caches that each fork needs. None of this may use polars."""
    for module in pkgutil.walk_packages(dw.__path__, "dataworth."):
        if module.name.split(".")[1] in ("campaign", "pools"):
            import_module(module.name)
    curve = dw.measure(OPTIONS["learner"], X, Y, **OPTIONS["measuring"])
    str(dw.plan(dw.forecast(curve, family="power"), FEE_PRICES, schedule=OPTIONS["schedule"]))


if __name__ == "__main__":
    warm_up()
    print(json.dumps({work.__name__: dict(results(Path(sys.argv[1]), work)) for work in (label, upgrade)}))
