"""Numbers, dates and missing values, however they are spelled."""

from datetime import date, datetime

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import dataworth as dw

reusing_one_file = settings(suppress_health_check=list(HealthCheck))


@pytest.fixture
def column_of(table_of):
    def read(*cells, delimiter=";", **options):
        rows = "".join(f'"{cell}"{delimiter}a\n' for cell in cells)
        table = table_of(f"x{delimiter}y\n{rows}", header=True, skip_rows=0, **options)
        return table.frame["x"].to_list(), [each.code for each in table.warnings]

    return read


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "1,000", "12"], [1234.5, 1000, 12]),
        (["1.234,5", "1.000", "12"], [1234.5, 1000, 12]),
        (["1.234.567", "1.000"], [1234567, 1000]),
        (["1\u202f234,5", "1 000", "1'000"], [1234.5, 1000, 1000]),
        (["12,34,567"], [1234567]),
        (["0,125", "1,125"], [0.125, 1.125]),
        (["(1.5)", "2.5-", "\u22123.5", "+4.5", "-.5"], [-1.5, -2.5, -3.5, 4.5, -0.5]),
        (["$5.50", "-$6", "7 €"], [5.5, -6, 7]),
        (["82.3%", "5 %"], [0.823, 0.05]),
        (["1,5E-03", "2E+2"], [0.0015, 200]),
        (["\uff11\uff12", "3"], [12, 3]),
        (["9007199254740993", "?"], [9007199254740993, None]),
        (["01", "02"], [1, 2]),
    ],
)
def test_numbers(column_of, cells, values):
    assert column_of(*cells) == (values, [])


@pytest.mark.parametrize(
    "cells",
    [
        ["007", "7"],
        ["1" * 25, "1" * 24 + "2"],
        ["1", "2", "3", "4+"] * 5,
        ["1.2.3", "1.10.0"],
        ["10k", "2M"],
        ["1-2", "3-4"],
        ["10⁶", "2"],
        ["10₂", "1½", "½", "1①"],
        ["2024-01-1²", "2024-01-13"],
    ],
)
def test_codes_stay_text(column_of, cells):
    assert column_of(*cells) == (cells, [])


def test_whole_numbers_are_integers_however_written(table_of):
    assert table_of("a,b,c\n1.0,1e2,1.5\n2.0,2e2,2\n").frame.dtypes == [pl.Int64, pl.Int64, pl.Float64]


def test_an_ambiguous_mark_is_settled_by_the_file_or_by_option(column_of, table_of):
    with pytest.raises(dw.InputError, match=r"'1\.234' in column 'x'.*--decimal"):
        column_of("1.234", "12")
    assert column_of("1.234", decimal=",") == ([1234], [])
    assert column_of("1.234", decimal=".") == ([1.234], [])
    assert column_of("1.234", delimiter=",") == ([1.234], [])
    assert column_of("1,234", delimiter=",") == ([1234], ["assumed-thousands"])
    assert table_of("x;y\n1.234;0,5\n").frame.row(0) == (1234, 0.5)
    assert table_of("x;y\n1.234;0.5\n").frame.row(0) == (1.234, 0.5)


def test_percentages_do_not_mix_with_other_numbers(column_of):
    with pytest.raises(dw.InputError, match="with and without a percent sign"):
        column_of("82%", "85")


def test_a_slip_among_numbers_is_missing_and_named(table_of):
    content = "x,y\n" + "".join(f"{n}.5,a\n" for n in range(9)) + "about 3,a\ninf,a\n"
    table = table_of(content)
    assert table.frame["x"].to_list()[-3:] == [8.5, None, None]
    assert "'about 3' (first on line 11)" in table.warnings[0].message
    assert table.warnings[1].code == "infinite-cells"
    assert table_of(content, text_columns="X").frame["x"][9] == "about 3"


def test_na_is_a_category_unless_the_file_marks_numbers_with_it(table_of):
    content = "region,sales\nNA,1\nEU,{}\nnone,3\n?,4\n"
    assert table_of(content.format("")).frame["region"].to_list() == ["NA", "EU", "none", None]
    assert table_of(content.format("NA")).frame["region"].to_list() == [None, "EU", "none", None]
    assert table_of(content.format(""), missing="NA").frame["region"].to_list() == [None, "EU", "none", "?"]
    assert table_of(content.format(-999), missing=[-999]).frame["sales"].to_list() == [1, None, 3, 4]


def test_categories_that_look_alike_are_warned_of(column_of):
    assert column_of("Spam", "spam", "ham") == (["Spam", "spam", "ham"], ["lookalike-categories"])
    assert column_of("A", "a") == (["A", "a"], [])
    assert column_of("TRUE", "True", "false") == (["true", "true", "false"], [])


@pytest.mark.parametrize(
    "cell",
    [
        *["2024-01-31", "2024/1/31", "2024.01.31", "2024年1月31日", "31/01/2024", "1/31/2024", "1/31/24"],
        *[
            "31-01-2024",
            "31.1.2024",
            "31.01.24",
            "31 Jan 2024",
            "31-JAN-24",
            "31JAN2024",
            "31st January 2024",
        ],
        *[
            "January 31, 2024",
            "Jan. 31 2024",
            "Wed, 31 Jan 2024",
            "2024-01-31 00:00:00",
            "1/31/2024 12:00 AM",
        ],
    ],
)
def test_dates(column_of, cell):
    assert column_of(cell, "?") == ([date(2024, 1, 31), None], [])


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        ("2024-01-31T17:05:09.25Z", datetime(2024, 1, 31, 17, 5, 9, 250_000)),
        ("2024-01-31 00:35:00+05:30", datetime(2024, 1, 30, 19, 5)),
        ("2024-01-31T17:05:09-0800", datetime(2024, 2, 1, 1, 5, 9)),
        ("1/31/2024 5:05 p.m.", datetime(2024, 1, 31, 17, 5)),
        ("31.01.2024 12:05", datetime(2024, 1, 31, 12, 5)),
        ("2024-03", date(2024, 3, 1)),
        ("Sept 2024", date(2024, 9, 1)),
        ("31/12/99", date(1999, 12, 31)),
        ("2024-02-30", "2024-02-30"),
    ],
)
def test_times_and_months(column_of, cell, moment):
    assert column_of(cell) == ([moment], [])


def test_the_order_of_day_and_month_is_never_guessed(column_of, table_of):
    with pytest.raises(dw.InputError, match=r"'01/02/2024' in column 'x'.*--date-order"):
        column_of("01/02/2024", "03/04/2024")
    with pytest.raises(dw.InputError, match="mixes dates"):
        column_of("13/02/2024", "02/13/2024")
    assert column_of("01/02/2024", date_order="month-first")[0] == [date(2024, 1, 2)]
    assert column_of("01/02/2024", "13/02/2024")[0][0] == date(2024, 2, 1)
    assert table_of("a,b\n01/02/2024,12/25/2024\n").frame["a"][0] == date(2024, 1, 2)


def test_a_superscript_among_numbers_is_missing_and_named(column_of):
    assert column_of(*range(9), "10⁶") == ([*range(9), None], ["unreadable-cells"])


@reusing_one_file
@given(values=st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=20))
def test_any_float_reads_back_exactly_under_either_mark(column_of, values):
    for mark in ".,":
        assert column_of(*(repr(each).replace(".", mark) for each in values), decimal=mark) == (values, [])


@settings(reusing_one_file, max_examples=30)
@given(moments=st.lists(st.datetimes(datetime(1000, 1, 1)), min_size=1, max_size=10))
def test_any_moment_reads_back_as_python_writes_it(column_of, moments):
    moments = [*moments, datetime(2024, 1, 2, 3)]  # A column of midnights alone would hold dates.
    for form, order in (("%m/%d/%Y %I:%M:%S.%f %p", "month-first"), ("%d %B %Y %H:%M:%S.%f", "day-first")):
        assert column_of(*(each.strftime(form) for each in moments), date_order=order) == (moments, [])


def test_round_numbers_with_a_point_are_doubted(table_of):
    assert [each.code for each in table_of("price,y\n100.000,a\n1.500,b\n950,a\n").warnings] == [
        "assumed-thousands"
    ]
    assert not table_of("weight,y\n100.000,a\n1.537,b\n").warnings
