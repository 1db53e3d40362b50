"""Output files are whole or untouched, and users' text stays text."""

import csv
import errno
import os
import stat

import pandas as pd
import polars as pl
import pytest

import dataworth as dw
from support.commands import refusal, run
from support.curves import falling_curve
from support.measuring import blobs

CURVE = dw.Curve([1], [0.5], learner="é")
LABELS = ["=1+1", "@x", "-a", "plain"]
NUMBERS = [-1.5, 2, 3, 4]


@pytest.fixture
def sweep(tmp_path):
    """A command that copies a user's own columns to its output."""
    falling_curve().save(curve := tmp_path / "curve.csv")
    scenarios = pl.DataFrame({"=1+1": LABELS, "number": NUMBERS, "per_example": 1})
    scenarios.write_csv(tmp_path / "scenarios.csv")
    prices = ["--scenarios", tmp_path / "scenarios.csv", "--error-cost", 5, "--predictions", 1000]
    return "sweep", "--curve", curve, "--family", "power", *prices


def check_early(path):
    dw.measure(never_trained, *blobs(), keep_fits=path)


def never_trained(train, test):
    pytest.fail("The path must be refused before any training.")


def test_a_full_disk_leaves_the_old_file_and_no_draft(saved, tmp_path, monkeypatch):
    def fail(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    path = saved("old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(dw.InputError, match="Free some space"):
        dw.Curve([1], [0.5]).save(path)
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("act", [check_early, CURVE.save])
def test_a_place_that_cannot_be_written_is_refused(tmp_path, act):
    for path, cause in [
        (tmp_path, "is a folder"),
        (f"{tmp_path}/new/", "is a folder"),
        (tmp_path / "no" / "x.csv", "there is no folder"),
        (tmp_path / ("x" * 300), "too long"),
        (5, "Give the path"),
    ]:
        with pytest.raises(dw.InputError, match=cause):
            act(path)


def test_checking_leaves_nothing_behind(tmp_path):
    (folder := tmp_path / "out").mkdir()
    prices = ["--example-cost", 1, "--error-cost", 5, "--predictions", 1000]
    assert "no such file" in refusal("sweep", "--curve", tmp_path / "no.csv", *prices, "-o", folder / "a.csv")
    assert list(folder.iterdir()) == []


def test_a_link_and_permissions_outlast_a_write(saved, tmp_path):
    path = saved("old")
    path.chmod(0o600)
    (link := tmp_path / "link").symlink_to(path)
    CURVE.save(link)
    assert link.is_symlink()
    assert (dw.read_curve(path), stat.S_IMODE(path.stat().st_mode)) == (CURVE, 0o600)


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    CURVE.save(pipe)
    CURVE.save(file := tmp_path / "file.csv")
    assert os.read(reader, 9999) == file.read_bytes()
    assert pipe.is_fifo()
    os.close(reader)


def test_no_text_of_an_exported_csv_is_a_formula(sweep, tmp_path):
    run(*sweep, "-o", path := tmp_path / "out.csv")
    rows = [(row["'=1+1"], row["number"]) for row in csv.DictReader(path.read_text().splitlines())]
    assert rows == [("'=1+1", "-1.5"), ("'@x", "2.0"), ("'-a", "3.0"), ("plain", "4.0")]


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("a.parquet", pd.read_parquet),
        ("a.JSON", pd.read_json),
        ("a.jsonl", lambda path: pd.read_json(path, lines=True)),
    ],
)
def test_other_formats_keep_text_as_it_is(sweep, tmp_path, name, read):
    run(*sweep, "-o", tmp_path / name)
    assert read(tmp_path / name)[["=1+1", "number"]].to_dict("list") == {"=1+1": LABELS, "number": NUMBERS}


def test_an_unknown_suffix_is_refused_before_the_work(sweep, tmp_path):
    (tmp_path / "curve.csv").unlink()
    assert ".parquet" in refusal(*sweep, "-o", tmp_path / "out.doc")
