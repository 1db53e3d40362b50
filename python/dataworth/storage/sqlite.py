"""A SQLite file in one of dataworth's formats. A newer, foreign or damaged file is rejected unchanged."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from urllib.parse import quote

from dataworth.model.checks import user_path
from dataworth.model.errors import InputError
from dataworth.storage.atomic import check_writable

WAIT_SECONDS = 60.0

# A journal ends with these bytes only if it names a further file, which SQLite deletes when it recovers.
_JOURNAL_NAMES_A_FILE = bytes.fromhex("d9d505f920a163d7")

_NO_ROOM = "Free some space, check the disk, and try again."
_NO_ACCESS = "Check that you may write to it and to its folder."
_FIXES = {
    sqlite3.SQLITE_BUSY: "Another process is using it. Try again when that has ended.",
    sqlite3.SQLITE_FULL: _NO_ROOM,
    sqlite3.SQLITE_IOERR: _NO_ROOM,
    sqlite3.SQLITE_READONLY: _NO_ACCESS,
    sqlite3.SQLITE_CANTOPEN: _NO_ACCESS,
    sqlite3.SQLITE_PERM: _NO_ACCESS,
}


@dataclass(frozen=True, kw_only=True)
class Format:
    """`noun` follows "a" in messages. `schema` has the statements that create the tables."""

    noun: str
    application_id: int
    version: int
    schema: tuple[str, ...]
    if_damaged: str = "Restore it from a copy."


class Database:
    """Each transaction has a connection of its own, so nothing needs closing and threads may share this.

    With `create`, the first `writing` creates the tables in a missing or empty file, in its transaction.
    """

    def __init__(self, path: str | PathLike[str], kind: Format, *, create: bool = False) -> None:
        if not isinstance(path, str | PathLike):
            raise InputError(f"Give the path of the {kind.noun}, not {path!r:.60}.")
        self.name, self.path = str(path), user_path(path).absolute()
        self._kind, self._create = kind, create
        if create:
            check_writable(path)
        if self.path.exists() and not self.path.is_file():
            raise self._foreign()
        if self.path.exists() or not create:
            self._check()

    def reading(self) -> AbstractContextManager[sqlite3.Connection]:
        """A read transaction. A file that is still to be created reads as empty tables."""
        return self._transaction(write=False)

    def writing(self) -> AbstractContextManager[sqlite3.Connection]:
        """A write transaction. It waits for other writers, and is on the disk when the block ends."""
        return self._transaction(write=True)

    def upgrade(self, sql: sqlite3.Connection) -> None:
        """Mark an older file as the current format. Call this inside `writing`."""
        if sql.execute("PRAGMA user_version").fetchone()[0] < self._kind.version:
            sql.execute(f"PRAGMA user_version = {self._kind.version}")

    def damaged(self, cause: object) -> InputError:
        return InputError(
            f"The {self._kind.noun} {self.name!r} is damaged ({' '.join(str(cause).split()):.120}), and was "
            f"left as it is. {self._kind.if_damaged}"
        )

    def _check(self) -> None:
        if not self.path.exists():
            raise InputError(f"There is no {self._kind.noun} {self.name!r}. Check the path.")
        if self._size():
            # An ordinary connection would apply another program's journal to that program's file.
            with self._as_input_errors(), closing(self._connect("mode=ro&immutable=1")) as sql:
                # Read the header even if the file is shorter than it says, as in the middle of a write.
                sql.execute("PRAGMA writable_schema = ON")
                self._has_schema(sql)
        with self.reading() as sql:
            self._check_tables(sql)
            if (finding := sql.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
                raise self.damaged(finding)
            # SQLite reads the missing end of a last page as zeros.
            if self._size() % sql.execute("PRAGMA page_size").fetchone()[0]:
                raise self.damaged("its end is missing")

    def _check_tables(self, sql: sqlite3.Connection) -> None:
        """A trigger, or a view in a table's place, would run SQL that is stored in the file."""
        found = sql.execute("SELECT type, sql FROM sqlite_master").fetchall()
        statements = [str(statement).split() for _, statement in found]
        has_trigger = any(str(kind).lower() not in ("table", "index", "view") for kind, _ in found)
        if has_trigger or any(each.split() not in statements for each in self._kind.schema):
            raise self.damaged("its tables were changed")

    def _check_journal(self) -> None:
        journal = Path(f"{self.path.resolve()}-journal")
        # Usually there is no journal.
        with suppress(OSError), journal.open("rb") as stream:
            stream.seek(-len(_JOURNAL_NAMES_A_FILE), os.SEEK_END)
            if stream.read() == _JOURNAL_NAMES_A_FILE:
                raise InputError(
                    f"{str(journal)!r} was not written by dataworth, and refers to another file. Move it "
                    f"away from the {self._kind.noun}, and try again."
                )

    @contextmanager
    def _transaction(self, *, write: bool) -> Iterator[sqlite3.Connection]:
        self._check_journal()
        with self._as_input_errors():
            if write or not self._create or self.path.exists():
                with closing(self._connect("mode=rwc" if write and self._create else "mode=rw")) as sql:
                    sql.execute("PRAGMA trusted_schema = OFF")
                    sql.execute("PRAGMA foreign_keys = ON")
                    # Deleting the journal is what commits. Only EXTRA waits until that is on the disk.
                    sql.execute("PRAGMA synchronous = EXTRA")
                    # On macOS, a plain fsync leaves the data in the drive's cache.
                    sql.execute("PRAGMA fullfsync = ON")
                    # Otherwise, a crash in a large first write leaves pages without a header.
                    sql.execute("PRAGMA cache_spill = OFF")
                    sql.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                    has_schema = self._has_schema(sql)
                    if not (has_schema or self._create):
                        raise InputError(
                            f"{self.name!r} is empty, so it is not a {self._kind.noun}. Check the path."
                        )
                    if has_schema or write:
                        yield sql if has_schema else self._create_schema(sql)
                        sql.execute("COMMIT")
                        return
            with closing(sqlite3.connect(":memory:")) as sql:
                yield self._create_schema(sql)

    def _connect(self, options: str) -> sqlite3.Connection:
        # Path.as_uri would make the server of a UNC path the URI's host, which SQLite refuses.
        uri = f"file:{quote(os.fsencode(self.path), safe='')}?{options}"
        return sqlite3.connect(uri, uri=True, timeout=WAIT_SECONDS, isolation_level=None)

    def _size(self) -> int:
        try:
            return self.path.stat().st_size
        except FileNotFoundError:  # Another process has just deleted it.
            return 0

    def _has_schema(self, sql: sqlite3.Connection) -> bool:
        owner = sql.execute("PRAGMA application_id").fetchone()[0]
        version = sql.execute("PRAGMA user_version").fetchone()[0]
        if not self._size():
            return False
        if owner != self._kind.application_id:
            raise self._foreign()
        if version > self._kind.version:
            raise InputError(
                f"The {self._kind.noun} {self.name!r} has format version {version}, and this release reads "
                f"up to {self._kind.version}. It was left as it is. Upgrade dataworth."
            )
        return True

    def _create_schema(self, sql: sqlite3.Connection) -> sqlite3.Connection:
        sql.execute(f"PRAGMA application_id = {self._kind.application_id}")
        sql.execute(f"PRAGMA user_version = {self._kind.version}")
        for statement in self._kind.schema:
            sql.execute(statement)
        return sql

    def _foreign(self) -> InputError:
        return InputError(
            f"{self.name!r} is not a {self._kind.noun} written by dataworth, and was left as it is. Give "
            "another file name."
        )

    @contextmanager
    def _as_input_errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise
        except (sqlite3.DatabaseError, UnicodeDecodeError) as cause:
            code = getattr(cause, "sqlite_errorcode", 0) & 0xFF
            if code == sqlite3.SQLITE_NOTADB:
                raise self._foreign() from None
            if code not in _FIXES:
                raise self.damaged(cause) from None
            raise InputError(
                f"Cannot use the {self._kind.noun} {self.name!r}: {cause}. {_FIXES[code]}"
            ) from None
