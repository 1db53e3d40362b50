"""Reads a file of any format into cells. The format is detected from the content, not from the name."""

import re
from os import PathLike

from dataworth.readers import size_limits
from dataworth.readers.formats import arff, arrays, delimited, json_records
from dataworth.readers.formats.parquet import read_parquet
from dataworth.readers.grid import Cells
from dataworth.readers.layout import find_table
from dataworth.readers.log import ReadLog
from dataworth.readers.source import decode, read_bytes

_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old Excel file (.xls), or one with a password",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard",
    b"ARROW1": "an Arrow file",
    b"\x93NUMPY": "a single NumPy array, which you can pass to dataworth.measure in Python",
    b"\x80\x04\x95": "a Python pickle",
    b"\x80\x05\x95": "a Python pickle",
    b"\x89HDF": "an HDF5 file",
    b"SQLite format 3": "an SQLite database",
    b"%PDF": "a PDF document",
    b"<!DOCTYPE html": "a web page",
    b"<html": "a web page",
    b"<table": "an HTML table",
    b"<?xml": "XML",
    b"version https://git-lfs": "a Git LFS pointer to a file that was not fetched",
}
_OTHER_TEXTS = {
    r"\s*(\\(begin\{|toprule|hline|documentclass)|.* & .*\\\\\s)": "LaTeX",
    r"(---\n)?([\w-]+:\n\s*- |- \w+: .*\n +\w+: |[\w-]+:\n +\w+: |(\w+: \[.*\]\n){2})": "YAML",
}


def read_cells(path: str | PathLike[str], log: ReadLog) -> Cells:
    """The file's table, with at least one row."""
    cells = _parse(path, log)
    if cells.frame.is_empty():
        raise log.refusal("it has no rows of data. Give a file that has some below its header.")
    return cells


def _parse(path: str | PathLike[str], log: ReadLog) -> Cells:
    data = read_bytes(path, log)
    for signature, what in _OTHER_FORMATS.items():
        if data[:30].lower().startswith(signature.lower()):
            raise log.refusal(f"it is {what}. Give the table as CSV, Parquet, xlsx, JSON Lines or ARFF.")
    if data.startswith(b"PAR1") and (data.endswith(b"PAR1") or b"\0" in data[:100]):
        return read_parquet(data, log)
    if data.startswith(b"PK\x03\x04") and re.match(rb"[^\0]{1,200}?\.npy", data[30:300]):
        return arrays.read_npz(data, log)
    if data.startswith(b"PK\x03\x04"):
        from dataworth.readers.formats.workbook import read_workbook

        return find_table(read_workbook(data, log), log)
    size_limits.check_shape(log.source, data.count(b"\n"), 1)
    text = decode(data, log)
    del data  # To save memory, each copy of the file is freed as soon as the next one exists.
    if not text or text.isspace():
        raise log.refusal("it is empty. Give a file that has a header and rows of data.")
    if arff.START.match(text):
        return arff.read_arff(text, log)
    if json_records.START.match(text):
        return json_records.read_json(text, log)
    if arrays.LIBSVM_START.match(text) and "delimiter" not in log.options:
        return arrays.read_libsvm(text, log)
    for start, what in _OTHER_TEXTS.items():
        if re.match(start, re.sub(r"(?m)^%.*", "", text[:2000])):
            raise log.refusal(f"it is {what}. Save the table as CSV.")
    table = delimited.standard_csv(text, log)
    del text
    grid, plain_numbers = delimited.read_grid(table, log), table.delimiter != ";"
    del table
    return find_table(grid, log, plain_numbers=plain_numbers)
