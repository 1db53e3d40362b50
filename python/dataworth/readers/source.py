"""From a path, or standard input, to bytes and text, within the limit on size."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import IO, Any

from dataworth.model.errors import InputError
from dataworth.model.wording import listed
from dataworth.readers import size_limits
from dataworth.readers.log import ReadLog
from dataworth.readers.options import option

STANDARD_INPUT = "-"
# zipfile raises RuntimeError for a password, and ValueError for an impossible offset.
UNPACKING_ERRORS = (
    OSError,
    EOFError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    RuntimeError,
    ValueError,
)

_CHUNK = 1 << 22
_KEPT_WHILE_COUNTING = 1 << 28
_PACKINGS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d(1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
_BYTE_ORDER_MARKS = b"\xef\xbb\xbf\xff\xfe"
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1e]")


def source_name(path: str | PathLike[str]) -> str:
    if not isinstance(path, str | PathLike):
        raise InputError(f"Give the path of a file, or '-' for standard input, not a {type(path).__name__}.")
    return "standard input" if path == STANDARD_INPUT else str(path)


def read_bytes(path: str | PathLike[str], reading: ReadLog) -> bytes:
    """The file's content, unpacked if it is gzip, bzip2, xz or a zip archive of one file."""
    data = _stored_bytes(path, reading)
    try:
        for signature, unpack in _PACKINGS.items():
            if re.match(signature, data):
                return _unpacked(data, unpack, reading)
        return _only_member(data, reading) if data.startswith(b"PK\x03\x04") else data
    except InputError:
        raise
    except UNPACKING_ERRORS as cause:
        raise reading.refusal(f"it cannot be unpacked ({cause}). Copy or save it again.") from None


def chunks(stream: IO[bytes], source: str) -> Iterator[bytes]:
    """A stream in pieces, up to the limit on size."""
    total = 0
    while chunk := stream.read(_CHUNK):
        size_limits.check_bytes(source, total := total + len(chunk))
        yield chunk


def decode(data: bytes, reading: ReadLog) -> str:
    """The text, with plain line ends."""
    if not data.strip(_BYTE_ORDER_MARKS):
        return ""
    if encoding := reading.options.get("encoding"):
        try:
            text = data.decode(encoding).removeprefix("\ufeff")
        except (LookupError, ValueError) as cause:
            raise reading.refusal(
                f"it cannot be read as {encoding} ({cause}). Name another encoding."
            ) from None
    else:
        from bs4.dammit import UnicodeDammit

        # A byte-order mark decides, else the first of these that fits. Nothing is guessed from statistics.
        decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252", "latin-1"])
        text = decoded.unicode_markup or ""
        if decoded.original_encoding not in ("utf-8", None):
            reading.remarks.append(f"{decoded.original_encoding} text")
    start = text[:10_000]
    if len(_CONTROL.findall(start)) > len(start) / 20 and start.count("\0") > 1:
        raise reading.refusal(
            "it is not text, or any other known kind of table. Save it as CSV, Parquet, xlsx, JSON Lines "
            f"or ARFF, or name its encoding with {option('encoding')}."
        )
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "").removesuffix("\x1a")


def _stored_bytes(path: str | PathLike[str], reading: ReadLog) -> bytes:
    if path == STANDARD_INPUT:
        if sys.stdin is None or sys.stdin.isatty():
            raise reading.refusal("nothing is piped in. Pipe a file in, or give its path.")
        stream = getattr(sys.stdin, "buffer", None) or io.BytesIO(sys.stdin.read().encode())
        return b"".join(chunks(stream, reading.source))
    file = Path(path)
    try:
        file = file.expanduser()
        if file.is_dir():
            raise reading.refusal("it is a folder. Give the path of one file.")
        size_limits.check_bytes(reading.source, file.stat().st_size)
        with file.open("rb") as stream:
            return b"".join(chunks(stream, reading.source))
    except FileNotFoundError:
        raise reading.refusal(f"there is no such file. {_mend_for_missing(file)}") from None
    except InputError:
        raise
    except (OSError, ValueError, RuntimeError) as cause:
        why = getattr(cause, "strerror", cause)
        raise reading.refusal(f"it cannot be opened ({why}). Check its path and permissions.") from None


def _mend_for_missing(file: Path) -> str:
    if re.match(r"\w\w+:/", file.as_posix()):
        return "Download it first, and give its path."
    nearest = get_close_matches(file.name, [each.name for each in file.parent.glob("*")], n=1, cutoff=0.8)
    return f"Did you mean {file.with_name(nearest[0])}?" if nearest else "Check its path."


def _unpacked(data: bytes, unpack: Callable[[IO[bytes]], IO[bytes]], reading: ReadLog) -> bytes:
    """A large stream is measured before it is kept, so one that swells past the limit takes little memory."""
    kept, total = [], 0
    with unpack(packed := io.BytesIO(data)) as stream:
        for chunk in chunks(stream, reading.source):
            total += len(chunk)
            if total <= _KEPT_WHILE_COUNTING:
                kept.append(chunk)
            else:
                # At this rate the whole is well past the limit, so the rest need not be unpacked.
                size_limits.check_bytes(reading.source, int(0.8 * total * len(data) / packed.tell()))
    if total <= _KEPT_WHILE_COUNTING:
        return b"".join(kept)
    kept.clear()
    with unpack(io.BytesIO(data)) as stream:
        return stream.read(total)


def _only_member(data: bytes, reading: ReadLog) -> bytes:
    """The one file of a zip archive. A workbook, which is a zip archive too, is returned as it is."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        size_limits.check_bytes(reading.source, sum(each.file_size for each in archive.infolist()))
        names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
        if "[Content_Types].xml" in names:
            return data
        if "mimetype" in names:
            raise reading.refusal("it is an OpenDocument file. Save it as xlsx or CSV.")
        if len(names) != 1:
            raise reading.refusal(
                f"it is an archive of {listed(names) or 'nothing'}. Unpack the table first."
            )
        return _unpacked(data, lambda packed: zipfile.ZipFile(packed).open(names[0]), reading)
