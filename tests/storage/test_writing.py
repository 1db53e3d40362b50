"""Output files are whole or untouched, and users' text stays text."""

import csv
import errno
import os
import stat

import pandas as pd
import polars as pl
import pytest

import dataworth as dw
from dataworth.storage.atomic import check_writable, write_atomically
from dataworth.storage.export import check_export, export_frame

FRAME = pl.DataFrame({"=1+1": ["=1+1", " @x", "-a", "plain"], "number": [-1.5, 2, 3, 4]})


def test_a_full_disk_leaves_the_old_file_and_no_draft(saved, tmp_path, monkeypatch):
    def fail(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    path = saved("old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(dw.InputError, match="Free some space"):
        dw.Curve([1], [0.5]).save(path)
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("act", [check_writable, lambda path: write_atomically(path, "x")])
def test_a_place_that_cannot_be_written_is_refused(tmp_path, act):
    for path, cause in [
        (tmp_path, "is a folder"),
        (f"{tmp_path}/new/", "is a folder"),
        (tmp_path / "no" / "x.csv", "there is no folder"),
        (tmp_path / ("x" * 300), "too long"),
        (None, "Give the path"),
    ]:
        with pytest.raises(dw.InputError, match=cause):
            act(path)


def test_checking_leaves_nothing_behind(tmp_path):
    check_writable(tmp_path / "new.csv")
    assert list(tmp_path.iterdir()) == []


def test_a_link_and_permissions_outlast_a_write(saved, tmp_path):
    path = saved("old")
    path.chmod(0o600)
    (link := tmp_path / "link").symlink_to(path)
    write_atomically(link, "é")
    assert link.is_symlink()
    assert (path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == ("é".encode(), 0o600)


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    write_atomically(pipe, "through")
    assert os.read(reader, 99) == b"through"
    os.close(reader)


def test_no_text_of_an_exported_csv_is_a_formula(tmp_path):
    export_frame(FRAME, path := tmp_path / "out.csv")
    assert list(csv.reader(path.read_text().splitlines())) == [
        ["'=1+1", "number"],
        ["'=1+1", "-1.5"],
        ["' @x", "2.0"],
        ["'-a", "3.0"],
        ["plain", "4.0"],
    ]


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("a.parquet", pd.read_parquet),
        ("a.JSON", pd.read_json),
        ("a.jsonl", lambda path: pd.read_json(path, lines=True)),
    ],
)
def test_other_formats_keep_text_as_it_is(tmp_path, name, read):
    export_frame(FRAME, tmp_path / name)
    assert read(tmp_path / name).to_dict("list") == FRAME.to_dict(as_series=False)


def test_an_unknown_suffix_is_refused_before_the_work(tmp_path):
    with pytest.raises(dw.InputError, match=r"\.parquet"):
        check_export(tmp_path / "out.doc")
