"""Writing a file so that it is either whole or untouched."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from dataworth.model.checks import user_path
from dataworth.model.errors import InputError

_FIXES = {
    errno.ENOSPC: "Free some space, or write to another disk.",
    errno.EDQUOT: "Free some space, or write to another disk.",
    errno.EACCES: "Close any program that has it open, or choose a place that you may write to.",
}


def check_writable(path: str | PathLike[str]) -> None:
    """Raise now any error that `write_atomically` would raise after long work. Leaves nothing behind."""
    with _as_input_errors(path):
        if target := _regular_target(path):
            with _temporary_beside(target) as temporary:
                temporary.touch(exist_ok=False)


def write_atomically(path: str | PathLike[str], content: str | bytes) -> None:
    """Write `content`, text as UTF-8. After a failure or a crash, an older file is as it was."""
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    with atomic_stream(path) as stream:
        stream.write(data)


@contextmanager
def atomic_stream(path: str | PathLike[str]) -> Iterator[BinaryIO]:
    """A stream that replaces the file only if the block raises no error."""
    with _as_input_errors(path):
        target = _regular_target(path)
        if target is None:
            with Path(path).open("wb") as device:
                yield device
            return
        with _temporary_beside(target) as temporary:
            with temporary.open("xb") as stream:
                if target.exists():
                    shutil.copymode(target, temporary)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            temporary.replace(target)


def _regular_target(path: str | PathLike[str]) -> Path | None:
    """The file to replace, with links resolved. None for a pipe or a device, which must not be replaced."""
    if not isinstance(path, str | PathLike):
        raise InputError(f"Give the path of the file to write, not {path!r:.60}.")
    given = user_path(path)
    if given.is_dir() or str(path).endswith(("/", os.sep)):
        raise InputError(f"Cannot write {str(path)!r}: it is a folder. Give the name of a file.")
    if given.exists() and not given.is_file():
        return None
    target = given.resolve()
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {str(path)!r}: there is no folder {given.parent}. Create it first.")
    if target.exists() and not os.access(target, os.W_OK):
        raise InputError(f"Cannot write {str(path)!r}: it is read-only. Choose another name.")
    return target


@contextmanager
def _temporary_beside(target: Path) -> Iterator[Path]:
    # In the same folder, because only a rename within one file system is atomic.
    temporary = target.with_name(f".{target.name[:40]}.{secrets.token_hex(4)}.tmp")
    try:
        yield temporary
    finally:
        if temporary.exists():
            temporary.unlink()


@contextmanager
def _as_input_errors(path: str | PathLike[str]) -> Iterator[None]:
    try:
        yield
    except OSError as cause:
        fix = _FIXES.get(cause.errno or 0, "Choose another place.")
        raise InputError(f"Cannot write {str(path)!r}: {cause.strerror}. {fix}") from None
