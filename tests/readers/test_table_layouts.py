"""A file as people save it gives the same table as a clean one."""

import bz2
import gzip
import io
import lzma
import zipfile
from datetime import date

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import dataworth as dw

CLEAN = """day,name,income,age,label
2024-01-02,José,12345.5,34,yes
2024-03-25,Ann Lee,1200.25,51,no
2023-12-31,Roe,987654.75,28,yes
2024-07-14,Zoë €,,45,no
2024-05-06,Bo,-40000,39,no
2024-11-20,Li,0.125,62,no
"""
HEADER, BODY = CLEAN.split("\n", 1)
EXPECTED = pl.DataFrame(
    {
        "day": [date.fromisoformat(line[:10]) for line in BODY.splitlines()],
        "name": ["José", "Ann Lee", "Roe", "Zoë €", "Bo", "Li"],
        "income": [12345.5, 1200.25, 987654.75, None, -40000, 0.125],
        "age": [34, 51, 28, 45, 39, 62],
        "label": ["yes", "no", "yes", "no", "no", "no"],
    }
)
ALL_QUOTED = "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines())
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def zipped(**members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return buffer.getvalue()


SAME = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons with decimal commas": GERMAN,
    "tabs with decimal commas": GERMAN.replace(";", "\t"),
    "spaces": ALL_QUOTED.replace('","', '"   "'),
    "aligned": CLEAN.replace(",,", ",?,").replace(",", "   "),
    "space after commas": CLEAN.replace(",", ", "),
    "space around quoted cells": ALL_QUOTED.replace('","', '" , "'),
    "all quoted": ALL_QUOTED,
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "UTF-16, big end first": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "Windows-1252": GERMAN.replace("\n", "\r\n").encode("cp1252"),
    "accents apart": CLEAN.replace("é", "e\u0301"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "empty rows": "\n\n" + CLEAN.replace("\n", "\n  \n,,,,\n"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "delimiter after data only": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "spaces around names": CLEAN.replace(HEADER, HEADER.replace(",", " , ")),
    "sep line": "sep=;\n" + GERMAN,
    "Markdown": "".join(
        f"| {line.replace(',', ' | ')} |\n" for line in [HEADER, "---,---,--:,--:,---", *BODY.splitlines()]
    ).replace("--:", "---:"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped(table=CLEAN),
    **{
        f"{mark} for missing": CLEAN.replace(",,", f",{mark},")
        for mark in ("?", "NA", "n/a", "NULL", "-", "#N/A")
    },
}
WITH_ROWS_LEFT_OUT = {
    "title": "Customers\n\n" + CLEAN,
    "title with commas": "Customers, by age, 2024\n" + CLEAN,
    "title with a stray quote": 'The 12" list\n' + CLEAN,
    "padded title": "Customers;;;;\nRows;;6;;\n;;;;\n" + GERMAN,
    "comments": "# exported 2024-12-01\n# by: a, b, c, d, e\n" + CLEAN,
    "group names above": "who,who,how much,how much,\n" + CLEAN,
    "units below": f"{HEADER}\n,,(EUR),years,\n{BODY}",
    "dashes below": f"{HEADER}\n,,-,-,\n{BODY}",
    "total": CLEAN + "Total,,961200.625,259,\n",
    "note below": CLEAN + "\n(6 rows)\n",
    "joined files": CLEAN.replace("2024-07-14", f"{HEADER}\n2024-07-14"),
}


@pytest.mark.parametrize("form", SAME)
def test_a_form_gives_the_clean_table(table_of, form):
    table = table_of(SAME[form])
    assert_frame_equal(table.frame, EXPECTED, check_exact=True)
    assert table.warnings == ()


@pytest.mark.parametrize("form", WITH_ROWS_LEFT_OUT)
def test_rows_that_are_no_data_are_left_out_aloud(table_of, form):
    table = table_of(WITH_ROWS_LEFT_OUT[form])
    assert_frame_equal(table.frame, EXPECTED, check_exact=True)
    assert {each.code for each in table.warnings} == {"skipped-rows"}


@pytest.mark.parametrize("above", ["", "|junk line\n", "Customers,,,,\n"])
def test_a_table_without_a_header_keeps_its_first_row(table_of, above):
    table = table_of(above + BODY)
    assert table.frame.rows() == EXPECTED.rows()
    assert table.frame.columns[-1] == "column_5"
    assert "no header" in table.describe()


def test_a_first_row_with_gaps_is_data(table_of):
    assert table_of("?,,3,,a\n" + "1,2,3,4,b\n2,1,5,4,a\n" * 3).frame.row(0) == (None, None, 3, None, "a")


def test_an_empty_column_keeps_the_numbers_of_the_others(table_of):
    assert table_of("1,,a\n2,,b\n").frame.row(0) == (1, None, "a")


def test_a_title_as_wide_as_a_table_of_words_is_no_header(table_of):
    body = "".join(f"a short message {n},{'spam' if n % 3 else 'ham'}\n" for n in range(12))
    table = table_of("Export of data, 2024\ntext,class\n" + body)
    assert (table.frame.columns, table.frame.height) == (["text", "class"], 12)
    table = table_of("text,class\nthe one of its kind,rare\n" + body)
    assert (table.frame.columns, table.frame.height) == (["text", "class"], 13)


def test_a_header_is_told_among_categories_alone(table_of):
    body = "red,round,apple\nred,long,pepper\ngreen,round,apple\ngreen,long,pepper\n" * 3
    assert table_of(body).frame.height == 12
    assert table_of("colour,shape,fruit\n" + body).frame.shape == (12, 3)
    assert table_of("Fruit,,\ncolour,shape,fruit\n" + body).frame.columns == ["colour", "shape", "fruit"]


@pytest.mark.parametrize("header", ["0,1,2,3", "0,1,2,label", "2021,2022,2023,label", "x,10,25,label"])
def test_a_header_may_hold_numbers(table_of, header):
    last = "7" if header.endswith("3") else "yes"
    table = table_of(header + "\n" + f"5.1,3,1.5,{last}\n4.9,8,1.2,{last}\n" * 4)
    assert (table.frame.columns, table.frame.height) == (header.split(","), 8)


def test_options_overrule_the_search_for_a_header(table_of):
    assert table_of("7,3\n1,2\n4,5\n", header=True).frame.columns == ["7", "3"]
    assert table_of(",0,1\n0,0,1\n1,5,0\n", header=True).frame.columns == ["column_1", "0", "1"]
    assert table_of(CLEAN, header=False).frame.height == 7
    table = table_of("a,b,c,d,e\nf,g,h,i,j\n" + CLEAN, skip_rows=2)
    assert_frame_equal(table.frame, EXPECTED)
    assert table.warnings == ()


def test_row_names_as_r_and_numpy_headers(table_of):
    assert table_of('"x" "y"\n"1" 0.5 3\n"2" 0.7 4\n').frame.columns == ["column_1", "x", "y"]
    assert table_of("# x y\n5.0e-01 3.0e+00\n7.0e-01 4.0e+00\n").frame.to_dict(as_series=False) == {
        "x": [0.5, 0.7],
        "y": [3, 4],
    }


def test_repeated_and_blank_names_are_told_apart(table_of):
    table = table_of("a,a,,a_2,*,^a$\n" + "1,5,3,4,9,2\n" * 2)
    assert table.frame.columns == ["a", "a_3", "column_3", "a_2", "*_", "^a$_"]
    assert table.warnings[0].code == "repeated-names"


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ('t,y\n"a, ""b""\nc, d",1\ne,2\n', ['a, "b"\nc, d', "e"]),
        ('t,y\n5" nail,1\n6" nail,2\n', ['5" nail', '6" nail']),
        ('t\ty\n"open\t1\nshut"\t2\n', ['"open', 'shut"']),
        ('t\ty\n"two\nlines"\t1\nx\t2\n', ["two\nlines", "x"]),
        ('t,y\n"open,1\nplain,2\n', ['"open', "plain"]),
        ("t,y\n" + "w " * 100_000 + '"w,1\nx,2\n', ["w " * 100_000 + '"w', "x"]),
        ('t\ty\n"Hi" she said\t1\nx\t2\n', ['"Hi" she said', "x"]),
        ('t,y\n"a,\nb",1\n6" nail,2\n', ["a,\nb", '6" nail']),
    ],
    ids=["regular", "inches", "unquoted TSV", "quoted TSV", "unclosed", "long", "quotation", "mixed"],
)
def test_a_stray_quote_swallows_no_row(table_of, content, texts):
    assert table_of(content).frame.rows() == list(zip(texts, (1, 2), strict=True))


def test_a_short_row_is_kept_and_named(table_of):
    table = table_of(CLEAN + '2024-12-01,"Al\nB",5\n2024-12-02,C\n')
    assert table.frame.height == 8
    assert "line 8, 10" in table.warnings[0].message


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("\ufeff", "is empty"),
        (" \n\n", "is empty"),
        (gzip.compress(b""), "is empty"),
        (HEADER + "\n", "no rows"),
        (",,\n,,\n", "no rows"),
        (bytes(range(256)) * 4, "not text"),
        (CLEAN.encode("utf-16-le"), "--encoding"),
        (gzip.compress(CLEAN.encode())[:-20], "cannot be unpacked"),
        (zipped(one=CLEAN, two=CLEAN), "archive of one, two"),
        (b"%PDF-1.7\n", "PDF"),
        ("<!doctype html>\n<p>Not found", "web page"),
        (CLEAN.replace("1200.25", "1200,25"), "line 3 has 6 cells"),
        (CLEAN.replace("Roe", '"Roe') + '2024-01-01,"a,b",1,2,no\n', "quote opens on line 4"),
        (
            "Some notes\n\nFirst, this is prose.\nIt has no columns at all\nNone, really, here\nEnd\n",
            "--delimiter",
        ),
    ],
    ids=lambda each: each if isinstance(each, str) and len(each) < 25 else "file",
)
def test_what_is_no_table_is_refused_by_its_cause(table_of, content, cause):
    with pytest.raises(dw.InputError, match=cause):
        table_of(content)


def test_a_path_that_is_no_file_is_refused(saved, tmp_path):
    saved(CLEAN, "customers.csv")
    for path, cause in [
        (tmp_path / "customer.csv", r"no such file. Did you mean .*customers\.csv"),
        (tmp_path / "nowhere" / "x.csv", "no such file"),
        (tmp_path, "is a folder"),
        ("a\0b", "cannot be opened"),
        (EXPECTED, "not a DataFrame"),
    ]:
        with pytest.raises(dw.InputError, match=cause):
            dw.read_table(path)


def test_a_name_is_no_pattern(saved):
    assert dw.read_table(saved(CLEAN, "data [v2] (copy).CSV")).frame.height == 6


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(CLEAN.encode()))))
    assert_frame_equal(dw.read_table("-").frame, EXPECTED)


def test_another_encoding_is_named(table_of):
    content = "бюджет,y\n5,1\n".encode("cp1251")
    assert table_of(content, encoding="cp1251").frame.columns[0] == "бюджет"
    for name in ("utf-8", "klingon", 1252):
        with pytest.raises(dw.InputError, match=f"cannot be read as {name}"):
            table_of(content, encoding=name)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"delimeter": ";"}, "Did you mean 'delimiter'"),
        ({"delimiter": "::"}, "one ASCII character"),
        ({"decimal": "comma"}, "decimal is 'comma'"),
        ({"header": 0}, "True or False"),
        ({"skip_rows": -1}, "skip_rows is -1"),
        ({"skip_rows": 99}, "no rows"),
    ],
)
def test_a_bad_option_is_refused(table_of, options, cause):
    with pytest.raises(dw.InputError, match=cause):
        table_of(CLEAN, **options)


def test_python_users_are_warned_of_what_was_left_out(saved):
    with pytest.warns(dw.DataworthWarning, match="line 1: 'Customers'"):
        dw.read_table(saved(WITH_ROWS_LEFT_OUT["title"]))


def test_a_column_is_found_by_name_or_number(table_of):
    table = table_of("Customer Id,2,Label\n7,5,a\n8,6,b\n", header=True)
    found = [table.column(each) for each in ("customer_id", " LABEL ", "2", 3, "1", "-1", -3)]
    assert found == ["Customer Id", "Label", "2", "Label", "Customer Id", "Label", "Customer Id"]
    for wanted, cause in [("lable", "Did you mean 'Label'"), (0, "1 to 3"), ("4", "1 to 3"), (-4, "1 to 3")]:
        with pytest.raises(dw.InputError, match=cause):
            table.column(wanted)


def test_the_description_gives_rows_kinds_and_classes(table_of):
    table = table_of(GERMAN.replace(";;", ";?;"))
    assert table.describe("label").replace(table.source, "FILE").splitlines() == [
        "Read 6 rows and 5 columns from FILE (separated by semicolons; decimal commas; "
        "'?' taken as missing).",
        "  numbers: income, age",
        "  dates: day",
        "  text: name, label",
        "  missing: 1 cell",
        "  target: label, with 2 values: no (4), yes (2)",
    ]
