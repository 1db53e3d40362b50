"""The SQLite file of kept fits survives crashes, and a bad one is refused untouched."""

import multiprocessing
import os
import sqlite3
import time
from contextlib import closing
from contextvars import ContextVar
from pathlib import Path

import numpy as np
import pytest

import dataworth as dw

pytestmark = pytest.mark.filterwarnings("error::dataworth.DataworthWarning")
VERSION_1 = Path(__file__).with_name("version-1.kept-fits")
Y = np.arange(40) % 2
# A loss function finds its result here, where the fingerprint of the function does not see it.
RESULT = ContextVar("result")
# Measures until it is killed or refused, and prints the size of each fit that is safe.
WRITER = """
import os, resource, warnings
import numpy as np
import dataworth as dw

def loss(train, test):
    trained.append(len(train))
    return 1 / len(train)

def progress(done, total):
    if trained:
        print(trained[-1], flush=True)

os.dup2(stdout.fileno(), 1)
os.dup2(stderr.fileno(), 2)
loss.dataworth_fingerprint, trained, y = "1", [], np.arange(4000) % 2
warnings.filterwarnings("ignore", category=dw.DataworthWarning)
warnings.filterwarnings("error", "The measurement continues")
resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
sizes = list(range(first, last))
dw.measure(loss, y[:, None], y, test_size=0.5, repeats=1, sizes=sizes, keep_fits=path, progress=progress)
"""


class Writer:
    """Runs WRITER in a process of its own. It is forked from a server, which saves the time of imports."""

    def __init__(self, path, first, last, room=2**30):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(["pytest", "dataworth.api.measure", "dataworth.measuring.measure"])
        (out, stdout), (err, stderr) = context.Pipe(duplex=False), context.Pipe(duplex=False)
        names = {"path": path, "first": first, "last": last, "room": room, "stdout": stdout, "stderr": stderr}
        self.process = context.Process(target=exec, args=(WRITER, names))
        with out, stdout, err, stderr:
            self.process.start()
            self.stdout, self.stderr = (os.fdopen(os.dup(each.fileno())) for each in (out, err))

    def communicate(self):
        with self.stdout, self.stderr:
            printed = self.stdout.read(), self.stderr.read()
        self.process.join()
        return printed


def measure(path, sizes=(10,), *, name="tree", result=lambda: 0.123456789, **options):
    """The losses at these sizes, from the file where it has them, and otherwise from `result`."""

    def loss(train, test):
        return RESULT.get()()

    RESULT.set(result)
    loss.__name__, loss.dataworth_fingerprint = name, "1"
    options |= {"test_size": 0.5, "repeats": 1, "sizes": list(sizes), "keep_fits": path}
    return dw.measure(loss, Y[:, None], Y, **options).error.tolist()


def rows_in(path, columns):
    with closing(sqlite3.connect(path)) as sql:
        return sql.execute(f"SELECT {columns} FROM fits ORDER BY n").fetchall()


def sizes_in(path):
    """The sizes that were kept, once dataworth has accepted the file and added a fit of its own."""
    measure(path, name="check")
    return [n for n, name in rows_in(path, "n, name") if name != "check"]


def execute(path, script):
    with closing(sqlite3.connect(path)) as sql:
        sql.executescript(script)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a b?#%.kept-fits"


def test_a_file_of_version_1_still_opens_and_grows(path):
    path.write_bytes(VERSION_1.read_bytes())
    with pytest.warns(dw.DataworthWarning, match="has 1 fit of forêt"):
        measure(path, name="forêt")
    assert sizes_in(path) == [10, 40, 80]
    assert rows_in(path, "split, name, value, seconds, train_value, plain_value, warning")[-2:] == [
        ("sp:40", "forest", 0.1, 1.5, 0.0, None, None),
        ("sp:80", "forêt", -1 / 3, 3.0, None, 0.25, "UserWarning: é"),
    ]


def test_the_file_appears_with_the_first_fit_and_a_fit_counts_once(path):
    def overtaken():
        assert not path.exists()
        measure(path, result=lambda: 0.25)
        return 0.9

    assert measure(path, result=overtaken) == [0.9]
    assert measure(path) == [0.25]
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    ("name", "stored"), [("12", "12"), ("\udc80\0x", "\\udc80\0x")], ids=["digits", "bytes"]
)
def test_values_that_sqlite_would_change_do_not_pass_for_damage(path, name, stored):
    assert measure(path, name=name, result=lambda: -0.0) == measure(path, name=name) == [0]
    assert rows_in(path, "name") == [(stored,)]


def newer(path):
    execute(path, "PRAGMA user_version = 2")


def of_another_program(path):
    path.unlink()
    execute(path, "CREATE TABLE fits (x); INSERT INTO fits VALUES (1)")


def of_another_program_with_a_pending_log(path):
    live = path.with_name("live")
    with closing(sqlite3.connect(live)) as sql:
        sql.executescript("PRAGMA journal_mode = WAL; CREATE TABLE t (x)")
        path.write_bytes(live.read_bytes())
        Path(f"{path}-wal").write_bytes(Path(f"{live}-wal").read_bytes())


def changed(change):
    return lambda path: path.write_bytes(change(path.read_bytes()))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (newer, "format version 2, and this release reads up to 1.*Upgrade"),
        (of_another_program, "not a file of kept fits"),
        (of_another_program_with_a_pending_log, "not a file of kept fits"),
        (changed(lambda whole: b"n,error\n10,0.5\n"), "not a file of kept fits"),
        (changed(lambda whole: b"\n"), "not a file of kept fits"),
        (changed(lambda whole: whole[:4096]), "damaged.*Delete it"),
        (changed(lambda whole: whole[:-1]), "damaged"),
        (changed(lambda whole: whole[:4096] + bytes(4096) + whole[8192:]), "damaged"),
        (changed(lambda whole: whole.replace(b"tree", b"t\xffee")), "damaged"),
        (lambda path: execute(path, "UPDATE fits SET value = 0.12"), "damaged.*checksum"),
        (lambda path: execute(path, "DROP TABLE fits"), "damaged"),
    ],
)
def test_a_newer_foreign_or_damaged_file_is_refused_untouched(path, spoil, message):
    measure(path)
    spoil(path)
    before = {each: each.read_bytes() for each in path.parent.iterdir()}
    with pytest.raises(dw.InputError, match=message):
        measure(path)
    assert {each: each.read_bytes() for each in path.parent.iterdir()} == before


def test_no_changed_byte_gives_a_wrong_fit(path):
    kept = measure(path)
    whole, refused = path.read_bytes(), 0
    for place in (at for at, byte in enumerate(whole) if at < 100 or byte):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x91]) + whole[place + 1 :])
        try:
            assert measure(path, result=lambda: 0.9) == kept
        except dw.InputError:
            refused += 1
    assert refused > 100


@pytest.mark.parametrize(("place", "message"), [("", "folder"), ("nowhere/kept", "no folder")])
def test_a_place_that_cannot_be_written_is_refused_at_once(tmp_path, place, message):
    with pytest.raises(dw.InputError, match=message):
        measure(tmp_path / place)


def test_a_file_that_stays_locked_is_refused(path, monkeypatch):
    monkeypatch.setattr("dataworth.storage.sqlite.WAIT_SECONDS", 0.01)
    measure(path)
    with closing(sqlite3.connect(path)) as other:

        def lock():
            other.execute("BEGIN EXCLUSIVE")
            return 0.5

        with pytest.warns(dw.DataworthWarning, match="keeps no more fits.*Another process is using it"):
            measure(path, [10, 12], result=lock)
        with pytest.raises(dw.InputError, match="Another process is using it"):
            measure(path)


def test_kill_9_in_the_middle_of_a_write_loses_no_finished_fit(path):
    safe, journal = set(), Path(f"{path}-journal")
    for attempt in range(4):
        writer = Writer(path, 400 * attempt + 10, 400 * attempt + 410)
        # The first dies as it lays out the file.
        printed = [writer.stdout.readline() for _ in range(3 * attempt)]
        while not journal.exists() and writer.process.is_alive():
            time.sleep(0.0002)
        time.sleep(0.0005 * attempt)
        writer.process.kill()
        safe |= {int(line) for line in [*printed, *writer.communicate()[0].split()]}
        assert safe <= set(sizes_in(path))
    assert len(safe) >= 18


def test_two_processes_create_and_fill_one_file(path):
    writers = [Writer(path, 10, 50), Writer(path, 30, 70)]
    assert [writer.communicate()[1] for writer in writers] == ["", ""]
    assert sizes_in(path) == list(range(10, 70))


def test_a_write_with_no_room_left_leaves_the_file_whole(path):
    printed, errors = Writer(path, 10, 1000, room=30_000).communicate()
    assert "keeps no more fits. Cannot use the file of kept fits" in errors
    assert "Free some space" in errors
    assert sizes_in(path) == sorted(map(int, printed.split())) != []
