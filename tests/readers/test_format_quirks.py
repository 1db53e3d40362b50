"""What pandas, Weka, NumPy and spreadsheets write is read as they meant it."""

import io
import json
import zipfile
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from sklearn.datasets import dump_svmlight_file

import dataworth as dw

FRAME = pd.DataFrame({"a": [5, 3, 8, 1], "b": [0.5, 1.5, 2.25, 4.0], "y": list("uvuv")}, index=[7, 2, 9, 4])


def written(write):
    write(buffer := io.BytesIO())
    return buffer.getvalue()


def warned(table):
    return [each.code for each in table.warnings]


@pytest.mark.parametrize("orient", ["columns", "index", "records", "split", "table", "values"])
@pytest.mark.parametrize("index", [[7, 2, 9, 4], list("pqrs")], ids=["numbered", "named"])
def test_every_json_orientation_of_pandas_gives_the_rows(table_of, orient, index):
    frame = table_of(FRAME.set_axis(index).to_json(orient=orient)).frame
    assert frame.rows() == list(FRAME.itertuples(index=False, name=None))
    assert orient == "values" or frame.columns == ["a", "b", "y"]


def test_the_index_of_pandas_in_parquet_is_left_out_or_comes_first_if_it_has_a_name(table_of):
    assert table_of(FRAME.to_parquet()).frame.columns == ["a", "b", "y"]
    assert table_of(FRAME.rename_axis("id").to_parquet()).frame.columns == ["id", "a", "b", "y"]


def test_a_parquet_column_that_cannot_be_decoded_is_left_out(table_of):
    table = pa.table({"price": pa.array([Decimal("1.25")] * 2, pa.decimal128(10, 2)), "y": [1, 2]})
    options = {"use_dictionary": False, "column_encoding": {"price": "BYTE_STREAM_SPLIT"}}
    read = table_of(written(lambda file: pq.write_table(table, file, **options)))
    assert read.frame["y"].to_list() == [1, 2]
    assert "price" in read.frame.columns or "'price'" in read.warnings[0].message


@pytest.mark.parametrize("rows", ["1\tx\n2\ty", "1 x\n2  'y'", "1,x,\n2,y,", "{0 1} % note\n{0 2, 1 y}"])
def test_arff_rows_are_read_as_weka_reads_them(table_of, rows):
    text = f"@relation r\n@attribute a numeric\n@attribute c {{x y}}\n@data\n{rows}\n"
    assert table_of(text).frame.rows() == [(1, "x"), (2, "y")]


@pytest.mark.parametrize(
    ("form", "cell", "moment"),
    [
        ("dd/MM/yyyy", "01/02/2024", date(2024, 2, 1)),
        ("yy/MM/dd", "24/01/05", date(2024, 1, 5)),
        ("yyyyMMdd'T'HH:mm", "20240105T08:30", datetime(2024, 1, 5, 8, 30)),
    ],
)
def test_arff_dates_have_their_declared_form(table_of, form, cell, moment):
    assert table_of(f'@relation r\n@attribute d date "{form}"\n@data\n{cell}\n').frame.item() == moment


def test_declared_levels_are_not_missing_values(table_of):
    text = "@relation r\n@attribute c {null,N/A,'?'}\n@data\nnull\nN/A\n'?'\n?\n"
    assert table_of(text).frame["c"].to_list() == ["null", "N/A", "?", None]


@pytest.mark.parametrize("zero_based", [True, False])
def test_libsvm_has_the_label_first(table_of, zero_based):
    X, y = np.array([[0, 0, 0], [0.5, 0, 2], [0, 1.5, -3]]), [1, -1, 1]
    table = table_of(written(lambda file: dump_svmlight_file(X, y, file, zero_based=zero_based)))
    assert table.frame.to_numpy().tolist() == np.column_stack([y, X]).tolist()


def test_numpy_arrays_with_the_same_rows_are_a_table(table_of):
    frame = table_of(written(lambda file: np.savez(file, X=[[1, 2], [3, 4]], y=["u", "v"]))).frame
    assert frame.to_dict(as_series=False) == {"X.0": [1, 3], "X.1": [2, 4], "y": ["u", "v"]}
    with pytest.raises(dw.InputError, match=r"x_test \(1,\).*dataworth.measure"):
        table_of(written(lambda file: np.savez(file, x_train=[1, 2], x_test=[3])))


@pytest.mark.parametrize("start", ["\\begin{tabular}{rr}\n", "% results\n\\toprule\n", ""])
def test_latex_is_refused_by_name(table_of, start):
    with pytest.raises(dw.InputError, match=r"LaTeX.*CSV"):
        table_of(start + "n & Accuracy \\\\\n100 & 71.2 \\\\\n")


def test_yaml_is_refused_by_name(table_of):
    with pytest.raises(dw.InputError, match=r"YAML.*CSV"):
        table_of("sizes:\n  - 100\n  - 200\n")


def test_codes_that_differ_by_a_last_zero_stay_apart(table_of):
    assert table_of("code,y\n1.1,a\n1.10,b\n1.2,a\n").frame["code"].to_list() == ["1.1", "1.10", "1.2"]
    prices = table_of("price,y\n" + "1.5,a\n1.50,b\n1.05,a\n" * 3)
    assert prices.frame["price"].to_list() == [1.5, 1.5, 1.05] * 3
    assert warned(prices) == ["lookalike-numbers"]


def test_a_header_of_years_is_a_header(table_of):
    assert table_of("Country,2019,2020,2021\nA,1,2,3\nB,4,5,6\nC,7,8,9\n").frame.row(0) == ("A", 1, 2, 3)


def test_quotes_may_be_escaped_with_a_backslash(table_of):
    assert table_of('text,y\n"say \\"hi\\", ok",a\nb,c\n').frame["text"].to_list() == ['say "hi", ok', "b"]


def test_formulas_without_values_are_warned_of(table_of):
    with xlsxwriter.Workbook(buffer := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["a", "twice"])
        sheet.write_row(1, 0, [1, "=A2*2"])
    assert warned(table_of(buffer.getvalue())) == []
    with zipfile.ZipFile(buffer) as source, zipfile.ZipFile(bare := io.BytesIO(), "w") as copy:
        for name in source.namelist():
            copy.writestr(name, source.read(name).replace(b"</f><v>0</v>", b"</f><v/>"))
    assert "(in B2)" in table_of(bare.getvalue()).warnings[0].message


def test_a_list_of_labels_is_a_set_and_an_empty_one_is_no_label(table_of):
    labels = [["b", "a"], ["a", "b"], ["a"], []] * 3
    table = table_of("\n".join(json.dumps({"id": at, "y": each}) for at, each in enumerate(labels)))
    assert table.frame["y"].to_list() == ["a b", "a b", "a", None] * 3
    assert warned(table) == ["multi-label"]


def test_annotations_are_filtered_and_then_merged_by_majority(table_of):
    text = "id,label,seconds,answer\n1,a,1.5,ok\n2,,1.5,ok\n1,b,2.5,ok\n1,b,9.5,ok\n1,a,1.5,no\n,c,1.5,ok\n"
    rows = table_of(text, where={"answer": "OK"}, merge_by="id").frame.drop("answer").rows()
    assert rows == [(1, "b", 2.5), (2, None, 1.5), (None, "c", 1.5)]


def test_a_parquet_time_zone_may_be_an_offset_of_half_hours(saved):
    table = pa.table({"at": pa.array([0, 3600], pa.timestamp("s", tz="+05:30")), "y": [1, 2]})
    frame = dw.read_table(saved(written(lambda buffer: pq.write_table(table, buffer)))).frame
    assert frame["at"].dt.epoch("s").to_list() == [0, 3600]


def test_a_price_file_may_be_pasted_with_its_code_fence(saved):
    assert dw.read_prices(saved("```toml\nper_example = 0.4\n```\n")).costs.per_example == 0.4


def test_a_point_that_may_set_off_thousands_in_a_price_file_is_doubted(saved):
    # A price file that the first release read must still open.
    with pytest.warns(dw.DataworthWarning, match="Write either 100 or 100_000"):
        prices = dw.read_prices(saved("per_example = 0.4\nper_error = 5\npredictions = 100.000\n"))
    assert prices.costs.predictions == 100
    with pytest.warns(dw.DataworthWarning, match="Write either 10 or 10_000"):
        assert dw.read_prices(saved("per_example = 1.125\nbudget = 10.000\n")).budget == 10


@pytest.mark.parametrize("store_schema", [True, False])
def test_a_parquet_column_of_wide_decimals_is_left_out_with_a_warning(table_of, store_schema):
    wide = pa.array([Decimal("1.5"), Decimal("2.5")], pa.decimal256(50, 2))
    content = pa.table({"a": [1, 2], "wide": wide, "y": ["u", "v"]})
    table = table_of(written(lambda file: pq.write_table(content, file, store_schema=store_schema)))
    assert table.frame.to_dict(as_series=False) == {"a": [1, 2], "y": ["u", "v"]}
    assert [(each.code, "'wide'" in each.message) for each in table.warnings] == [("skipped-column", True)]
