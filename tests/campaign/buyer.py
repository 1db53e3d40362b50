"""A program that buys for a campaign, and the mishaps that befall it. Run as: buyer.py FOLDER.

Each victim is a fork, which starts in no time. The results go to standard output as JSON.
"""

import json
import os
import resource
import shutil
import signal
import sqlite3
import sys
import time
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np

import dataworth as dw

ROUNDS, STEP, START = 3, 100, 800


def curve(total):
    """Large enough to span several pages of the file."""
    n = np.repeat([total // 4, total // 2, total], 100)
    return dw.Curve(n, 0.1 + 2 / np.sqrt(n))


def begin(ledger):
    costs = dw.Costs(per_example=1, per_order=20, per_error=1000, predictions=10_000)
    options = {"schedule": f"uniform(increment={STEP})", "forecasting": {"family": "power"}}
    return dw.Campaign(costs, curve(START), ledger=ledger, rounds=ROUNDS, **options)


def note_purchase(ledger, number):
    with ledger.with_suffix(".sold").open("a") as supplier:
        supplier.write(f"{number}\n")


def buy_in_a_loop(ledger):
    def acquire(examples):
        order = campaign.status().open_order
        note_purchase(ledger, order.number)
        return curve(order.owned + order.size)

    campaign = dw.Campaign.open(ledger)
    campaign.run(acquire)


def buy_by_hand(ledger):
    """Everybody tells of every delivery, and only the one who made an order places it."""
    campaign = dw.Campaign.open(ledger)
    while order := campaign.ask():
        if order.is_new:
            note_purchase(ledger, order.number)
        campaign.tell(curve(order.owned + order.size))


def fork(work, prepare=lambda: None):
    if pid := os.fork():
        return pid
    code = 1
    try:
        prepare()
        work()
        code = 0
    except dw.InputError:
        code = 2
    finally:
        os._exit(code)


def ending(pid):
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def accounts(ledger):
    campaign, sold = dw.Campaign.open(ledger), ledger.with_suffix(".sold")
    status, history = campaign.status(), campaign.history()
    return {
        "sold": sorted(map(int, sold.read_text().split())) if sold.exists() else [],
        "delivered": [order.delivered for order in history.orders],
        "plans": sum(plan.fields["buy"] > 0 for plan in history.plans),
        "measurements": len(history.measurements),
        "owned": status.owned,
        "spent": status.spent,
    }


def suffer(folder, harm):
    """Harm one victim after another, each a little later, until one gets through."""
    begin(fresh := folder / "fresh.db")
    for turn in count():
        ledger = Path(shutil.copy(fresh, folder / f"{turn}.db"))
        code = harm(partial(buy_in_a_loop, ledger), turn, fresh.stat().st_size)
        journal = Path(f"{ledger}-journal")
        result = {"code": code, "midway": journal.exists(), "after": accounts(ledger)}
        buy_by_hand(ledger)
        yield result | {"finished": accounts(ledger)}
        if code == 0:
            return


def kill_before_a_statement(work, turn, _):
    def prepare():
        writes, connect = count(), sqlite3.connect

        def watch(statement):
            if statement.startswith(("INSERT", "BEGIN IMMEDIATE")) and next(writes) == turn:
                os.kill(os.getpid(), signal.SIGKILL)

        def traced(*arguments, **options):
            connection = connect(*arguments, **options)
            connection.set_trace_callback(watch)
            return connection

        sqlite3.connect = traced

    return ending(fork(work, prepare))


def kill_from_outside(work, turn, _):
    pid = fork(work)
    time.sleep(0.004 * 1.25**turn)
    os.kill(pid, signal.SIGKILL)
    return ending(pid)


def run_out_of_room(work, turn, size, *, fatally=False):
    """With `fatally`, the system ends the process inside the write that passes the limit."""

    def prepare():
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL if fatally else signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (size + 5000 * (turn - 1),) * 2)

    return ending(fork(work, prepare))


def race(folder):
    for turn, work in enumerate([buy_by_hand, buy_in_a_loop] * 3):
        ledger = folder / f"{turn}.db"
        beginnings = list(map(ending, at_once(partial(begin, ledger))))
        codes = list(map(ending, at_once(partial(work, ledger))))
        yield {"beginnings": sorted(beginnings), "codes": codes, "finished": accounts(ledger)}


def at_once(work):
    wait, go = os.pipe()
    pids = [fork(work, partial(os.read, wait, 1)) for _ in range(3)]
    os.write(go, b"...")
    return pids


MISHAPS = {
    "kill-before-a-statement": partial(suffer, harm=kill_before_a_statement),
    "kill-from-outside": partial(suffer, harm=kill_from_outside),
    "death-inside-a-commit": partial(suffer, harm=partial(run_out_of_room, fatally=True)),
    "full-disk": partial(suffer, harm=run_out_of_room),
    "race": race,
}


def results(folder):
    # A first purchase loads everything, so that each fork does not load it again.
    begin(ledger := folder / "first.db")
    buy_in_a_loop(ledger)
    for name, mishap in MISHAPS.items():
        (folder / name).mkdir()
        yield name, list(mishap(folder / name))


if __name__ == "__main__":
    print(json.dumps(dict(results(Path(sys.argv[1])))))
