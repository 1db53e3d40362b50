"""Writing results as a table, with users' text kept as text."""

import io
from os import PathLike
from pathlib import Path

import polars as pl

from dataworth.files.atomic import check_writable, write_atomically
from dataworth.model.errors import InputError

SUFFIXES = (".csv", ".tsv", ".parquet", ".json", ".jsonl")
# A spreadsheet runs a cell that starts so as a formula, unless an apostrophe stands before it.
_FORMULA = r"^([\t\r]|\s*[=+\-@])"


def check_export(path: str | PathLike[str]) -> None:
    """Refuse now what `export_frame` would refuse after long work."""
    _suffix(path)
    check_writable(path)


def export_frame(frame: pl.DataFrame, path: str | PathLike[str]) -> None:
    """Write `frame` atomically, in the format that the path's suffix names. CSV without a suffix."""
    match _suffix(path):
        case ".parquet":
            frame.write_parquet(buffer := io.BytesIO())
            write_atomically(path, buffer.getvalue())
        case ".json":
            write_atomically(path, frame.write_json() + "\n")
        case ".jsonl":
            write_atomically(path, frame.write_ndjson())
        case suffix:
            write_atomically(path, csv_text(frame, separator="\t" if suffix == ".tsv" else ","))


def csv_text(frame: pl.DataFrame, *, separator: str = ",") -> str:
    """`frame` as CSV in which no cell or header is a formula. Numbers stay numbers."""
    texts = [name for name, kind in frame.schema.items() if kind in (pl.String, pl.Categorical, pl.Enum)]
    body = frame.with_columns(_defused(frame[name]) for name in texts)
    # The header is written as a row, since two names may be equal once they are defused.
    header = _defused(pl.Series(frame.columns, dtype=pl.String)).to_frame().transpose()
    return "".join(part.write_csv(separator=separator, include_header=False) for part in (header, body))


def _defused(texts: pl.Series) -> pl.Series:
    return texts.cast(pl.String).str.replace(_FORMULA, "'$1")


def _suffix(path: str | PathLike[str]) -> str:
    suffix = Path(path).suffix.lower() or ".csv"
    if suffix not in SUFFIXES:
        raise InputError(f"Cannot write a {suffix} file. End the name in one of: {', '.join(SUFFIXES)}.")
    return suffix
