"""Writing results as a table, with users' text kept as text."""

import io
import json
import shutil
from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

import polars as pl

from dataworth.model.errors import InputError
from dataworth.storage.atomic import atomic_stream, check_writable

SUFFIXES = (".csv", ".tsv", ".parquet", ".json", ".jsonl")
# A spreadsheet runs a cell that starts like this as a formula, unless an apostrophe comes first.
_FORMULA = r"^([\t\r]|\s*[=+\-@])"
_NUMBER = r"^[+-]([0-9.,' ]*([eE][+-]?[0-9]+)?%?|(?i:inf|infinity|nan))$"


def check_export(path: str | PathLike[str]) -> None:
    """Raise now any error that `export_frame` would raise after long work."""
    _suffix(path)
    check_writable(path)


def export_frame(frame: pl.DataFrame, path: str | PathLike[str], *, numbers_as_text: bool = False) -> None:
    """Write `frame` atomically, in the format that the path's suffix names. CSV without a suffix.

    With `numbers_as_text`, a text such as -1.50 is a number as its file had it, and is not escaped.
    """
    export_frames([frame], path, numbers_as_text=numbers_as_text)


def export_frames(
    frames: Iterable[pl.DataFrame], path: str | PathLike[str], *, numbers_as_text: bool = False
) -> None:
    """Write one or more frames as one table, holding only one in memory at a time."""
    suffix = _suffix(path)
    with atomic_stream(path) as stream:
        if suffix == ".parquet":
            _write_parquet(frames, stream)
        else:
            checked = (_checked_for_text(frame, suffix) for frame in frames)
            stream.writelines(text.encode() for text in _texts(checked, suffix, numbers_as_text))


def csv_text(frame: pl.DataFrame, *, separator: str = ",") -> str:
    """`frame` as CSV in which no cell or header is a formula. Numbers stay numbers."""
    return "".join(csv_parts([frame], separator=separator))


def csv_parts(
    frames: Iterable[pl.DataFrame], *, separator: str = ",", numbers_as_text: bool = False
) -> Iterator[str]:
    """The `csv_text` of several frames as one table, piece by piece."""
    for index, frame in enumerate(frames):
        if index == 0:
            # The header is written as a row, since two names may be equal once they are escaped.
            header = _escape_formulas(pl.Series(frame.columns, dtype=pl.String)).to_frame().transpose()
            yield header.write_csv(separator=separator, include_header=False)
        texts = [name for name, kind in frame.schema.items() if kind in (pl.String, pl.Categorical, pl.Enum)]
        body = frame.with_columns(_escape_formulas(frame[name], numbers_as_text) for name in texts)
        body = body.with_columns(_as_json(column) for column in body if column.dtype.is_nested())
        yield body.write_csv(separator=separator, include_header=False)


def unescaped(frame: pl.DataFrame) -> pl.DataFrame:
    """Without the apostrophes that keep a spreadsheet from running text as a formula."""
    return frame.with_columns(pl.col(pl.String).str.replace(f"^'{_FORMULA[1:]}", "$1"))


def _as_json(column: pl.Series) -> pl.Series:
    return pl.Series(column.name, [json.dumps(cell, default=str) for cell in column.to_list()])


def _checked_for_text(frame: pl.DataFrame, suffix: str) -> pl.DataFrame:
    is_json = suffix in (".json", ".jsonl")
    for name, kind in frame.schema.items():
        # In CSV, a nested value is written as text, whatever it holds.
        if _has_bytes(kind) if is_json else kind in (pl.Binary, pl.Duration):
            raise InputError(
                f"The column {name!r} holds {'durations' if kind == pl.Duration else 'binary data'}, which "
                f"cannot be written to a {suffix} file. End the file's name in .parquet."
            )
    return frame


def _has_bytes(kind: object) -> bool:
    if isinstance(kind, pl.Struct):
        return any(_has_bytes(field.dtype) for field in kind.fields)
    return _has_bytes(kind.inner) if isinstance(kind, pl.List | pl.Array) else kind == pl.Binary


def _texts(frames: Iterable[pl.DataFrame], suffix: str, numbers_as_text: bool) -> Iterator[str]:
    match suffix:
        case ".json":
            yield "["
            for index, frame in enumerate(each for each in frames if each.height):
                yield "," * (index > 0) + frame.write_json()[1:-1]
            yield "]\n"
        case ".jsonl":
            yield from (frame.write_ndjson() for frame in frames)
        case _:
            yield from csv_parts(
                frames, separator="\t" if suffix == ".tsv" else ",", numbers_as_text=numbers_as_text
            )


def _write_parquet(frames: Iterable[pl.DataFrame], stream: BinaryIO) -> None:
    # polars cannot append to a Parquet file, but it can stream several into one.
    with TemporaryDirectory() as folder:
        parts = []
        for index, frame in enumerate(frames):
            parts.append(Path(folder, f"{index}.parquet"))
            frame.write_parquet(buffer := io.BytesIO(), compression="lz4")
            parts[-1].write_bytes(buffer.getbuffer())
        pl.scan_parquet(parts, glob=False).sink_parquet(joined := Path(folder, "joined.parquet"))
        with joined.open("rb") as source:
            shutil.copyfileobj(source, stream)


def _escape_formulas(texts: pl.Series, numbers_as_text: bool = False) -> pl.Series:
    texts = texts.cast(pl.String)
    escaped = texts.str.replace(_FORMULA, "'$1")
    return texts.zip_with(texts.str.contains(_NUMBER), escaped) if numbers_as_text else escaped


def _suffix(path: str | PathLike[str]) -> str:
    suffix = Path(path).suffix.lower() or ".csv"
    if suffix not in SUFFIXES:
        raise InputError(f"Cannot write a {suffix} file. End the name in one of: {', '.join(SUFFIXES)}.")
    return suffix
