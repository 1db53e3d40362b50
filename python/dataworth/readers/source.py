"""From a path, or standard input, to bytes and text, within the limit on size."""

import bz2
import codecs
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

from dataworth.model.checks import user_path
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

_CHUNK_BYTES = 1 << 22
_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d(1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
_BYTE_ORDER_MARKS = b"\xef\xbb\xbf\xff\xfe"
# Latin-1 is chosen only for a file that has one of the five bytes that Windows-1252 leaves undefined.
_ENCODINGS = ("utf-8", "utf-16", "utf-32", "windows-1252", "latin-1")
# chardet takes control characters for binary data, but a table may be delimited, ended or padded with them.
_CONTROLS_AS_TABS = bytes.maketrans(bytes(range(32)), b"\t" * 32)
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_NOT_TEXT = (
    "it is not text, or any other known kind of table. Save it as CSV, Parquet, xlsx, JSON Lines or ARFF, "
    f"or set its encoding with {option('encoding')}."
)
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1e]")


def source_name(path: str | PathLike[str]) -> str:
    if not isinstance(path, str | PathLike):
        raise InputError(f"Give the path of a file, or '-' for standard input, not a {type(path).__name__}.")
    return "standard input" if path == STANDARD_INPUT else str(path)


def read_bytes(path: str | PathLike[str], log: ReadLog) -> bytes:
    """The file's content, unpacked if it is gzip, bzip2, xz or a zip archive of one file."""
    data = _stored_bytes(path, log)
    try:
        for signature, unpack in _DECOMPRESSORS.items():
            if re.match(signature, data):
                return b"".join(chunks(unpack(packed := io.BytesIO(data)), log.source, packed))
        return _only_member(data, log) if data.startswith(b"PK\x03\x04") else data
    except InputError:
        raise
    except UNPACKING_ERRORS as cause:
        raise log.refusal(f"it cannot be unpacked ({cause}). Copy or save it again.") from None


def chunks(stream: IO[bytes], source: str, packed: IO[bytes] | None = None) -> Iterator[bytes]:
    """A stream in pieces, up to the limit on size. `packed` is the stream that it unpacks."""
    total = 0
    while chunk := stream.read(_CHUNK_BYTES):
        size_limits.check_bytes(source, total := total + len(chunk), packed.tell() if packed else None)
        yield chunk


def decode(data: bytes, log: ReadLog) -> str:
    """The file's text, with every line end as a line feed."""
    if not data.strip(_BYTE_ORDER_MARKS):
        return ""
    data = data.removeprefix(codecs.BOM_UTF8)
    encoding = log.options.get("encoding") or _detected_encoding(data, log)
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except (LookupError, TypeError, ValueError) as cause:
        raise log.refusal(f"it cannot be read as {encoding} ({cause}). Name another encoding.") from None
    start = text[:10_000]
    if len(_CONTROL.findall(start)) > len(start) / 20 and start.count("\0") > 1:
        raise log.refusal(_NOT_TEXT)
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "").removesuffix("\x1a")


def _detected_encoding(data: bytes, log: ReadLog) -> str:
    import chardet

    encoding = chardet.detect(
        data if data.startswith(_WIDE_MARKS) else data.translate(_CONTROLS_AS_TABS),
        max_bytes=len(data),
        include_encodings=_ENCODINGS,
        prefer_superset=True,
    )["encoding"]
    if encoding is None:
        raise log.refusal(_NOT_TEXT)
    if (encoding := encoding.lower()) != "utf-8" and not data.isascii():
        log.remarks.append(f"{encoding} text")
    return encoding


def _stored_bytes(path: str | PathLike[str], log: ReadLog) -> bytes:
    if path == STANDARD_INPUT:
        if sys.stdin is None or sys.stdin.isatty():
            raise log.refusal("nothing is piped in. Pipe a file in, or give its path.")
        stream = getattr(sys.stdin, "buffer", None) or io.BytesIO(sys.stdin.read().encode())
        return b"".join(chunks(stream, log.source))
    file = user_path(path)
    try:
        if file.is_dir():
            raise log.refusal("it is a folder. Give the path of one file.")
        size_limits.check_bytes(log.source, file.stat().st_size)
        with file.open("rb") as stream:
            return b"".join(chunks(stream, log.source))
    except FileNotFoundError:
        raise log.refusal(f"there is no such file. {_hint_for_missing_file(file)}") from None
    except InputError:
        raise
    except (OSError, ValueError) as cause:
        why = getattr(cause, "strerror", cause)
        raise log.refusal(f"it cannot be opened ({why}). Check its path and permissions.") from None


def _hint_for_missing_file(file: Path) -> str:
    if re.match(r"\w\w+:/", file.as_posix()):
        return "Download it first, and give its path."
    nearest = get_close_matches(file.name, [each.name for each in file.parent.glob("*")], n=1, cutoff=0.8)
    return f"Did you mean {file.with_name(nearest[0])}?" if nearest else "Check its path."


def _only_member(data: bytes, log: ReadLog) -> bytes:
    """The one file of a zip archive. A workbook or a NumPy archive is returned as it is."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        size_limits.check_bytes(log.source, sum(each.file_size for each in archive.infolist()), len(data))
        names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
        if "[Content_Types].xml" in names or (names and all(name.endswith(".npy") for name in names)):
            return data
        if "mimetype" in names:
            raise log.refusal("it is an OpenDocument file. Save it as xlsx or CSV.")
        if len(names) != 1:
            raise log.refusal(f"it is an archive of {listed(names) or 'nothing'}. Unpack the table first.")
        return archive.read(names[0])
