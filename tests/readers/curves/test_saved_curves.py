"""Curves that dataworth saved."""

import csv
import io
from dataclasses import fields
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import dataworth as dw

WHOLE = dw.Curve(
    [100, 100, 400, 1600],
    [0.1 + 0.2, 1 / 3, 0.25, 1e-17],
    eval_rows=[400, 399, 400, 400],
    fit_seconds=[0.001, 1.234, 0.5, 12.0],
    split=[0, 1, 0, 0],
    owned=2000,
    metric="1-f1",
    train_error=[0, 0.01, 0.05, 0.1],
    baseline_error=0.4,
    class_counts={"=1+1": 1200, 'é, "b"': 800},
    unit="groups",
    learner="=SVC(C=10, kernel='rbf')",
    warnings=[
        dw.Notice("duplicates", "Rows repeat;\ncheck them.", serious=True),
        dw.Notice("other", "Note."),
    ],
    failures=[dw.FailedFit(10, 1, "ValueError: too few rows")],
    mistake_costs=[("false positive", 2.5), ("false negative", 40)],
)


def curve_csv(curve):
    with TemporaryDirectory() as folder:
        curve.save(path := Path(folder, "curve.csv"))
        return path.read_bytes().decode()


def test_every_field_is_kept(tmp_path):
    bare = dw.Curve([1], [0.5])
    assert all(str(getattr(WHOLE, each.name)) != str(getattr(bare, each.name)) for each in fields(dw.Curve))
    for curve in (WHOLE, bare):
        curve.save(tmp_path / "curve.csv")
        assert dw.read_curve(tmp_path / "curve.csv") == curve


def test_format_1_still_opens():
    released = WHOLE.replace(mistake_costs=())  # Version 0.1.0, which wrote the file, had no such field.
    assert dw.read_curve(Path(__file__).parent / "saved_curves/format_1.csv") == released


@settings(max_examples=25, suppress_health_check=list(HealthCheck))
@given(
    fits=st.lists(
        st.tuples(st.integers(1, 10**15), st.floats(0, 1e300), st.integers(-(2**63), 2**63 - 1)),
        min_size=1,
        max_size=5,
    ),
    text=st.text() | st.sampled_from(["NA", "null", "1", "Total", "true", "n", "'a", " a "]),
    metric=st.sampled_from(
        ["mse", "cost", "loss", "1-r2", "1-f1-macro", "1-recall-macro", "f1-loss", "max-error", "my løss"]
    ),
)
def test_any_curve_is_kept_bit_for_bit(curve_of, fits, text, metric):
    n, error, split = zip(*fits, strict=True)
    curve = dw.Curve(
        n,
        error,
        split=split,
        metric=metric,
        learner=text,
        class_counts={text: 1},
        warnings=[dw.Notice(text, text)],
    )
    assert curve_of(curve_csv(curve)) == (curve, [])


def test_plain_readers_need_no_options():
    text = curve_csv(WHOLE)
    assert pl.read_csv(text.encode())["error"].to_list() == WHOLE.error.tolist()
    assert pd.read_csv(io.StringIO(text))["n"].tolist() == WHOLE.n.tolist()


def as_a_spreadsheet_saves(text, delimiter, decimal):
    """Sorted anew, with 15 digits, CRLF and a byte-order mark. No cell may be a formula, or too long."""

    def cell(content):
        assert not content.startswith(("=", "+", "-", "@"))
        assert len(content) <= 32_767
        try:
            return f"{float(content):.15G}".replace(".", decimal)
        except ValueError:
            return content

    header, *rows = csv.reader(io.StringIO(text))
    csv.writer(out := io.StringIO(), delimiter=delimiter).writerows(
        [header, *(map(cell, row) for row in rows[::-1])]
    )
    return out.getvalue().encode("utf-8-sig")


@pytest.mark.parametrize(("delimiter", "decimal"), [(",", "."), (";", ","), ("\t", ",")])
def test_a_spreadsheet_may_save_it_again(curve_of, delimiter, decimal):
    curve = WHOLE.replace(failures=[dw.FailedFit(10, split, "x" * 200) for split in range(300)])
    read, _ = curve_of(as_a_spreadsheet_saves(curve_csv(curve), delimiter, decimal))
    np.testing.assert_allclose(read.error[::-1], curve.error, rtol=1e-14)
    assert set(read.failures) == set(curve.failures)
    assert read.select([3, 2, 1, 0], error=curve.error, failures=curve.failures) == curve


def test_rows_may_be_added_by_hand(curve_of):
    curve, _ = curve_of(curve_csv(dw.Curve([10, 20], [9, 8], metric="mae", owned=25)) + "40,7\n")
    assert curve == dw.Curve([10, 20, 40], [9, 8, 7], metric="mae")


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (
            "size_v2,dataworth_format\n1,2\n",
            {},
            "format 2, but this version of dataworth reads only up to format 1. Upgrade",
        ),
        ("n,error,dataworth_format\n1,0.5,x\n2,0.5,x\n", {}, "not a version number"),
        ("n,error,dataworth_format,warnings\n1,0.5,1,[1]\n", {}, "'warnings' is damaged"),
        (curve_csv(WHOLE), {"metric": "mse"}, "its metric is '1-f1', not 'mse'"),
    ],
    ids=["newer", "not a version number", "damaged", "other metric"],
)
def test_refusals(curve_of, content, options, cause):
    with pytest.raises(dw.InputError, match=cause):
        curve_of(content, **options)


def test_a_curve_saved_under_another_formats_name_is_pointed_out(tmp_path):
    with pytest.warns(dw.DataworthWarning, match="plain CSV") as caught:
        WHOLE.save(tmp_path / "curve.parquet")
    assert caught[0].filename == __file__
    assert dw.read_curve(tmp_path / "curve.parquet") == WHOLE
