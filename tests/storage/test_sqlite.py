import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

import dataworth as dw
from dataworth.measuring.cache.store import FitKey, KeptFit, KeptFitsFile
from dataworth.storage import sqlite as database

VERSION_1 = Path(__file__).with_name("version-1.kept-fits")
# Keeps fits until it is killed or refused, and prints the number of each that is safe.
WRITER = """
import resource, sys
from dataworth.measuring.cache.store import KeptFitsFile
from dataworth.measuring.cache.store import FitKey, KeptFit

path, first, last, room = sys.argv[1], *map(int, sys.argv[2:])
resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
file = KeptFitsFile(path)
for n in range(first, last):
    file.keep(KeptFit(FitKey("d", "l", "s", str(n)), "tree", n, 1 / (n + 1), 0.5, None, None, "w" * 900))
    print(n, flush=True)
"""


def writer(path, first, last, room=2**30):
    command = [sys.executable, "-B", "-c", WRITER, path, str(first), str(last), str(room)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def fit(n, **changes):
    return KeptFit(FitKey("d", "l", "s", str(n)), "tree", n, 0.123456789, 2.0, None, None, None)._replace(
        **changes
    )


def sizes_in(path):
    return sorted(each.n for each in KeptFitsFile(path).read())


def execute(path, script):
    with closing(sqlite3.connect(path)) as sql:
        sql.executescript(script)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a b?#%.kept-fits"


def test_a_file_of_version_1_still_opens_and_grows(path):
    path.write_bytes(VERSION_1.read_bytes())
    assert KeptFitsFile(path).read() == [
        KeptFit(FitKey("da", "le", "so", "sp:40"), "forest", 40, 0.1, 1.5, 0.0, None, None),
        KeptFit(FitKey("da", "le", "so", "sp:80"), "forêt", 80, -1 / 3, 3.0, None, 0.25, "UserWarning: é"),
    ]
    KeptFitsFile(path).keep(fit(1))
    assert sizes_in(path) == [1, 40, 80]


def test_the_file_appears_with_the_first_fit_and_a_fit_counts_once(path):
    file = KeptFitsFile(path)
    assert file.read() == []
    assert not path.exists()
    file.keep(fit(1))
    file.keep(fit(1, value=0.9))
    assert KeptFitsFile(path).read() == [fit(1)]
    assert list(path.parent.iterdir()) == [path]


def test_values_that_sqlite_would_change_do_not_pass_for_damage(path):
    KeptFitsFile(path).keep(fit(1, value=-0.0, plain_value=float("nan"), name="12", warning="\udc80\0x"))
    assert KeptFitsFile(path).read() == [fit(1, value=0.0, name="12", warning="\\udc80\0x")]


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
    KeptFitsFile(path).keep(fit(1))
    spoil(path)
    before = {each: each.read_bytes() for each in path.parent.iterdir()}
    with pytest.raises(dw.InputError, match=message):
        KeptFitsFile(path).read()
    assert {each: each.read_bytes() for each in path.parent.iterdir()} == before


def test_no_changed_byte_gives_a_wrong_fit(path):
    whole = VERSION_1.read_bytes()
    path.write_bytes(whole)
    fits, refused = KeptFitsFile(path).read(), 0
    for place in (place for place in range(len(whole)) if whole[place] or place < 100):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x91]) + whole[place + 1 :])
        try:
            assert KeptFitsFile(path).read() == fits
        except dw.InputError:
            refused += 1
    assert refused > 100


@pytest.mark.parametrize(("place", "message"), [("", "folder"), ("nowhere/kept", "no folder")])
def test_a_place_that_cannot_be_written_is_refused_at_once(tmp_path, place, message):
    with pytest.raises(dw.InputError, match=message):
        KeptFitsFile(tmp_path / place)


def test_a_file_that_stays_locked_is_refused(path, monkeypatch):
    monkeypatch.setattr(database, "WAIT_SECONDS", 0.01)
    file = KeptFitsFile(path)
    file.keep(fit(1))
    with closing(sqlite3.connect(path)) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(dw.InputError, match="Another process is using it"):
            file.keep(fit(2))


def test_kill_9_in_the_middle_of_a_write_loses_no_finished_fit(path):
    safe, journal = set(), Path(f"{path}-journal")
    for attempt in range(4):
        process = writer(path, 1000 * attempt, 1000 * attempt + 1000)
        # The first dies as it lays out the file.
        printed = [process.stdout.readline() for _ in range(3 * attempt)]
        while not journal.exists() and process.poll() is None:
            time.sleep(0.0002)
        time.sleep(0.0005 * attempt)
        os.kill(process.pid, signal.SIGKILL)
        safe |= {int(line) for line in [*printed, *process.communicate()[0].split()]}
        assert safe <= set(sizes_in(path))
    assert len(safe) >= 18


def test_two_processes_create_and_fill_one_file(path):
    processes = [writer(path, 0, 40), writer(path, 20, 60)]
    assert [process.communicate()[1] for process in processes] == ["", ""]
    assert sizes_in(path) == list(range(60))


def test_a_write_with_no_room_left_leaves_the_file_whole(path):
    printed, errors = writer(path, 0, 1000, room=30_000).communicate()
    assert "InputError: Cannot use the file of kept fits" in errors
    assert "Free some space" in errors
    assert sizes_in(path) == [int(line) for line in printed.split()] != []
