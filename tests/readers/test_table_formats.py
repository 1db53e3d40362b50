"""Parquet, xlsx, JSON and ARFF, written by other programs."""

import gzip
import io
from datetime import UTC, date, datetime
from decimal import Decimal

import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from polars.testing import assert_frame_equal

import dataworth as dw

FRAME = pl.DataFrame(
    {
        "day": [date(2024, 1, 2), date(2024, 3, 25), None],
        "amount": [0.123456789012345, 1e-12, None],
        "count": [1, 2, 3],
        "label": ["é, x", None, "NA"],
    }
)


def written(write, **options):
    write(buffer := io.BytesIO(), **options)
    return buffer.getvalue()


def workbook(**sheets):
    with xlsxwriter.Workbook(buffer := io.BytesIO()) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for place, row in enumerate(rows):
                sheet.write_row(place, 1, row)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        lambda: written(FRAME.write_parquet),
        lambda: written(FRAME.to_pandas().to_parquet),
        lambda: written(FRAME.write_excel),
        lambda: FRAME.write_ndjson(),
        lambda: gzip.compress(FRAME.write_ndjson().encode("utf-16")),
        lambda: f"```json\n// exported\n{FRAME.write_json()}\n```",
        lambda: f'{{"data": {FRAME.write_json()}, "count": 3}}',
        lambda: FRAME.to_pandas().to_json(date_format="iso", double_precision=15),
    ],
    ids=["polars", "pyarrow", "xlsx", "lines", "packed lines", "array", "wrapped array", "columns"],
)
def test_every_format_gives_the_same_table(table_of, content):
    assert_frame_equal(table_of(content()).frame, FRAME, check_exact=True)


def test_parquet_kinds_become_numbers_dates_and_text(table_of):
    frame = pl.DataFrame(
        {
            "flag": [True],
            "price": [Decimal("1.50")],
            "code": pl.Series(["01"], dtype=pl.Categorical),
            "at": [datetime(2024, 1, 2, 3, tzinfo=UTC)],
            "vector": [[0.5, float("nan")]],
            "tags": [["a", "b"]],
            "who": [{"age": 3}],
            "image": [b"\x89PNG"],
        }
    ).with_columns(pl.col("at").dt.convert_time_zone("Asia/Tokyo"))
    table = table_of(written(frame.write_parquet))
    assert table.frame.row(0, named=True) == {
        "flag": "true",
        "price": 1.5,
        "code": "01",
        "at": datetime(2024, 1, 2, 3),
        "vector.0": 0.5,
        "vector.1": None,
        "tags": "a b",
        "who.age": 3,
    }
    assert "'image'" in table.warnings[0].message


def test_json_records_may_be_nested_and_differ(table_of):
    table = table_of(
        '{"a": {"b": 1}, "v": [0.5, 2], "ok": true}\n\n{"tags": ["x", "\\ud800"], "a": {"b": "2"}}'
    )
    assert table.frame.to_dict(as_series=False) == {
        "a.b": [1, 2],
        "v.0": [0.5, None],
        "v.1": [2, None],
        "ok": ["true", None],
        "tags": [None, "x ?"],
    }


def test_a_sheet_is_chosen_and_its_title_left_out(table_of):
    content = workbook(
        Cover=[["Read me"]],
        Train=[["Customers"], [], ["x", "y"], [1, "a"], [2, "b"]],
        Test=[["x", "y"], [3, "c"]],
    )
    table = table_of(content)
    assert table.frame.rows() == [(1, "a"), (2, "b")]
    assert [each.code for each in table.warnings] == ["several-sheets", "skipped-rows"]
    assert (
        table_of(content, sheet="test").frame.rows() == table_of(content, sheet=3).frame.rows() == [(3, "c")]
    )
    with pytest.raises(dw.InputError, match="Did you mean 'Test'"):
        table_of(content, sheet="Tests")


ARFF = """% A comment, it's said
@RELATION 'a b'
@attribute 'the size' NUMERIC
@attribute\tgrade {1, 2,
   3}
@attribute note string
@attribute day date "yyyy-MM-dd"

@data
1.5, 2, 'it\\'s, 100%', 2024-01-02 % remark
?,1,"two words",?
{0 7, 2 'a, b', 3 2024-03-04}
"""


def test_arff_dense_and_sparse(table_of):
    assert table_of(ARFF).frame.to_dict(as_series=False) == {
        "the size": [1.5, None, 7],
        "grade": ["2", "1", "1"],
        "note": ["it's, 100%", "two words", "a, b"],
        "day": [date(2024, 1, 2), None, date(2024, 3, 4)],
    }


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (ARFF + "1,2\n", "line 13"),
        (ARFF + "1,2,'open,?\n", "line 13"),
        (ARFF + "{9 1}\n", "line 13"),
        (ARFF.split("@data")[0], "no @data"),
        (ARFF.split("1.5")[0], "no rows"),
        ('{"a": 1}\n{"a": 2,}\n', "line 2 is not valid JSON"),
        ('{"a": 1}\n[2]\n', "record 2 is not an object"),
        ('{"a": [1, 2], "b": [1]}', "differ in length"),
        ('{"a":' * 100_000, "nested too deeply"),
        ("[]", "no rows"),
        (written(FRAME.write_parquet)[:-30], "cannot be read as Parquet"),
        (written(FRAME.clear().write_parquet), "no rows"),
        (workbook(Empty=[]), "sheets are empty"),
        (workbook(One=[["x"]])[:-200], "cannot be unpacked"),
    ],
    ids=lambda each: each if len(each) < 30 else "file",
)
def test_a_broken_file_is_refused_by_its_cause(table_of, content, cause):
    with pytest.raises(dw.InputError, match=cause):
        table_of(content)


@pytest.mark.parametrize(
    ("name", "shape", "label", "classes"),
    [
        ("SMSSpamCollection", (5574, 2), 1, 2),
        ("adult.test", (16281, 15), -1, 2),
        ("agaricus-lepiota.data", (8124, 23), 1, 2),
        ("bank-additional.csv", (4119, 21), "y", 2),
        ("breast-cancer-wisconsin.data", (699, 11), -1, 2),
        ("credit-g.arff", (1000, 21), "class", 2),
        ("german.data", (1000, 21), -1, 2),
        ("soybean.arff", (683, 36), "class", 19),
    ],
)
@pytest.mark.filterwarnings("ignore:.*Cross validator")
def test_published_files_load_with_all_their_rows(reference_data, name, shape, label, classes):
    table = dw.read_table(reference_data / "datasets/published" / name)
    assert table.frame.shape == shape
    assert table.frame[table.column(label)].n_unique() == classes


def test_published_prose_is_no_table(reference_data):
    with pytest.raises(dw.InputError, match="does not look like a table"):
        dw.read_table(reference_data / "datasets/published/covtype.info")


@pytest.mark.parametrize("name", ["adult", "hypothyroid", "abalone"])
def test_real_tables_read_as_pandas_reads_them(reference_data, name):
    path = reference_data / f"datasets/{name}.csv.gz"
    expected = pl.from_pandas(pd.read_csv(path))
    assert_frame_equal(dw.read_table(path).frame, expected, check_dtypes=False, check_exact=True)
