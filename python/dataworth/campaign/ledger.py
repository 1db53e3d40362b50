"""Stores a campaign's entries. A writer can only append, and only after reading all earlier entries."""

import hashlib
import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from functools import partial
from os import PathLike
from typing import Any, Protocol

from dataworth.campaign.ledger_format import FORMAT, decode, encode
from dataworth.campaign.records import Entry, PoolPart, Setup
from dataworth.campaign.setup import check_stored_setup
from dataworth.model.checks import user_path
from dataworth.model.errors import InputError
from dataworth.storage.sqlite import Database

_ALREADY_RUNNING = "This campaign is being run elsewhere right now. Let that run end, or stop it."


class Ledger(Protocol):
    def read(self, after: int) -> list[Entry]:
        """Return the entries that follow the first `after`, which were read before."""

    def append(self, entries: Sequence[Entry], after: int) -> bool:
        """Append all the entries. If the ledger no longer has exactly `after`, add none and return False."""

    def run_lock(self) -> AbstractContextManager[None]:
        """A lock that is held while `Campaign.run` runs. A second caller gets an error."""

    def damaged(self, cause: str) -> InputError:
        """The error to raise for entries that cannot be right."""

    def is_stored_in(self, path: str | PathLike[str]) -> bool:
        """Whether this is the ledger's own file."""


class MemoryLedger:
    def __init__(self) -> None:
        self._entries: list[Entry] = []
        self._run_lock = threading.Lock()

    def read(self, after: int) -> list[Entry]:
        return self._entries[after:]

    def append(self, entries: Sequence[Entry], after: int) -> bool:
        if is_current := len(self._entries) == after:
            self._entries += entries
        return is_current

    @contextmanager
    def run_lock(self) -> Iterator[None]:
        if not self._run_lock.acquire(blocking=False):
            raise InputError(_ALREADY_RUNNING)
        try:
            yield
        finally:
            self._run_lock.release()

    def damaged(self, cause: str) -> InputError:
        return InputError(f"The campaign's records are damaged ({cause}). Start a new campaign.")

    def is_stored_in(self, path: str | PathLike[str]) -> bool:
        return False


class FileLedger:
    """A ledger in a SQLite file. SQLite does not detect changed values, so entries have chained checksums."""

    def __init__(self, path: str | PathLike[str], *, create: bool = False) -> None:
        self._database = Database(path, FORMAT, create=create)
        self._checksums = [""]

    def read(self, after: int) -> list[Entry]:
        checksums, entries = self._checksums[: after + 1], []
        with self._database.reading() as sql:
            last_known = sql.execute("SELECT checksum FROM entries WHERE position = ?", [after]).fetchone()
            if after and last_known != (self._checksums[after],):
                raise self._replaced()
            found = sql.execute(
                "SELECT checksum, at, kind, body, rows FROM entries WHERE position > ? ORDER BY position",
                [after],
            )
            for position, (checksum, *cells) in enumerate(found, after + 1):
                entry = self._checked_entry(position, checksums[-1], checksum, cells)
                if isinstance(entry, PoolPart):
                    # A pool may be far larger than all the rest, so its rows stay in the file until needed.
                    entry = replace(entry, rows=partial(self._rows_at, position, checksums[-1], checksum))
                entries.append(entry)
                checksums.append(checksum)
        if not after and len(entries) < 2:
            raise self.damaged("its first entries are missing")
        self._checksums = checksums
        return entries

    def append(self, entries: Sequence[Entry], after: int) -> bool:
        with self._database.writing() as sql:
            last = sql.execute("SELECT checksum FROM entries ORDER BY position DESC LIMIT 1").fetchone()
            if is_current := (last[0] if last else "") == self._checksums[after]:
                # Format 2 only adds to format 1, so the earlier entries stay as they are.
                self._database.upgrade(sql)
                sql.executemany(
                    "INSERT INTO entries (position, checksum, at, kind, body, rows) VALUES (?,?,?,?,?,?)",
                    _records(entries, after, self._checksums[after]),
                )
        return is_current

    def _checked_entry(self, position: int, previous: str, checksum: str, cells: list[Any]) -> Entry:
        try:
            if checksum != _checksum(previous, *cells):
                raise ValueError("it does not match its checksum")
            if isinstance(entry := decode(*cells), Setup):
                check_stored_setup(entry)
        except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError) as cause:
            raise self.damaged(f"entry {position}: {cause}") from None
        return entry

    def _rows_at(self, position: int, previous: str, checksum: str) -> bytes:
        with self._database.reading() as sql:
            cells = sql.execute(
                "SELECT at, kind, body, rows FROM entries WHERE position = ?", [position]
            ).fetchone()
        if cells is None or checksum != _checksum(previous, *cells):
            raise self._replaced()
        return bytes(cells[-1])

    def _replaced(self) -> InputError:
        return InputError(f"The ledger {self._database.name!r} was replaced while open. Open it again.")

    def damaged(self, cause: str) -> InputError:
        return self._database.damaged(cause)

    def is_stored_in(self, path: str | PathLike[str]) -> bool:
        with suppress(OSError):
            return self._database.path.samefile(user_path(path))
        return False

    def is_empty(self) -> bool:
        with self._database.reading() as sql:
            return sql.execute("SELECT 1 FROM entries LIMIT 1").fetchone() is None

    @contextmanager
    def run_lock(self) -> Iterator[None]:
        """The lock is released if the process dies. It does not block other commands."""
        from filelock import FileLock, Timeout

        path = self._database.path.resolve()
        try:
            held = FileLock(path.with_name(f".{path.name}.lock")).acquire(timeout=0)
        except Timeout:
            raise InputError(_ALREADY_RUNNING) from None
        except OSError as cause:
            raise InputError(
                f"Cannot lock the ledger {self._database.name!r}: {cause.strerror}. Check that you may write "
                "to its folder."
            ) from None
        with held:
            yield


def _records(entries: Sequence[Entry], after: int, checksum: str) -> Iterator[tuple[Any, ...]]:
    for position, cells in enumerate(map(encode, _in_parts(entries)), after + 1):
        checksum = _checksum(checksum, *cells)
        yield position, checksum, *cells


def _in_parts(entries: Sequence[Entry]) -> Iterator[Entry]:
    for entry in entries:
        if isinstance(entry, PoolPart):
            from dataworth.campaign.pool.store import parts_for_file

            yield from parts_for_file(entry)
        else:
            yield entry


def _checksum(previous: str, at: str, kind: str, body: str, rows: bytes | None) -> str:
    digest = hashlib.sha256("\n".join([previous, at, kind, body, ""]).encode())
    digest.update(rows or b"")
    return digest.hexdigest()
