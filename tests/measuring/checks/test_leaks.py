import numpy as np
import polars as pl
import pytest
from scipy import sparse

import dataworth as dw
from support.measuring import blobs, codes, customers, notice

ONCE = {"test_size": 0.3, "repeats": 1, "sizes": [1.0]}


def measured(table, **options):
    return dw.measure("tree", table, "label", **ONCE | options)


def test_a_clean_table_raises_no_warning():
    assert codes(measured(customers().with_columns(pl.col("age").fill_null(pl.int_range(200) / 7)))) == []


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_duplicates_across_the_split_are_warned_of_unless_groups_keep_them_together(container):
    X, y = blobs(200)
    rows = np.r_[np.arange(200), np.arange(30)]
    curve = dw.measure("tree", container(X[rows]), y[rows], **ONCE)
    assert notice(curve, "duplicate-rows").message.startswith("30 rows are duplicates")
    assert not curve.warnings[0].serious
    assert codes(dw.measure("tree", container(X[rows]), y[rows], groups=rows, **ONCE)) == [
        "groups-or-weights"
    ]
    thrice = np.tile(np.arange(200), 3)
    assert notice(dw.measure("tree", container(X[thrice]), y[thrice], **ONCE), "duplicate-rows").serious


def test_rows_that_repeat_because_the_columns_have_few_values_are_no_duplicates():
    assert codes(measured(customers().drop("age"))) == []


@pytest.mark.parametrize(
    "column",
    [
        pl.int_range(1000, 1200).alias("number"),
        pl.format("C-{}", pl.int_range(200)).alias("customer"),
        (pl.int_range(200) * 7919 % 100_003).alias("order_id"),
        (1_000_000 + pl.int_range(200) ** 2).alias("sample"),
    ],
)
def test_an_identifier_is_warned_of_and_can_be_dropped(column):
    table = customers().with_columns(column)
    assert repr(table.columns[-1]) in notice(measured(table), "identifier-column").message
    assert np.array_equal(measured(table, drop=table.columns[-1]).error, measured(customers()).error)


@pytest.mark.parametrize(
    "column",
    [
        pl.col("label").str.to_uppercase(),
        pl.when(pl.col("label") == "leaves").then(pl.int_range(200) / 3),
        (pl.col("label") == "leaves") * 100 + pl.int_range(200) / 9,
    ],
)
def test_a_column_that_gives_the_label_away_is_serious(column):
    found = notice(measured(customers().with_columns(refund=column)), "label-leak")
    assert found.serious
    assert found.message.startswith("The column 'refund' gives")


def test_an_amount_in_another_unit_gives_the_label_away():
    price = np.random.default_rng(0).lognormal(size=200)
    table = customers().with_columns(label=price, with_tax=1.2 * price)
    assert "'with_tax'" in notice(measured(table, metric="mae"), "label-leak").message


def test_the_row_number_of_a_sorted_file_gives_the_label_away():
    assert "label-leak" in codes(measured(customers().sort("label").with_row_index()))


@pytest.mark.parametrize(
    ("name", "expected"),
    [("sms-spam", ["duplicate-rows"]), ("mushroom", []), ("german", []), ("kr-vs-kp", []), ("vehicle", [])],
)
def test_real_tables_get_the_warnings_that_they_deserve(reference_data, name, expected):
    table = pl.read_csv(reference_data / f"datasets/{name}.csv.gz")
    curve = dw.measure("naive-bayes", table, table.columns[-1], test_size=0.2, repeats=1, sizes=[100])
    assert codes(curve) == expected


@pytest.mark.parametrize(
    ("X", "cause"),
    [
        (np.broadcast_to(0.0, (10**9, 1)), "rows, and the limit"),
        (np.broadcast_to(0.0, (10, 10**7)), "columns, and the limit"),
        (np.broadcast_to(0.0, (10**6, 10**4)), "values, and the limit"),
        (sparse.coo_array((10, 10**9)), "columns, and the limit"),
        (np.empty((10, 0)), "at least one feature"),
        ([[1, 2], [3]] * 5, "differ in length"),
        ([np.zeros((2, 1)), np.zeros((2, 2))] * 5, "differ in length"),
        ("table.csv", "name of a file. Read it first"),
        (np.full((10, 1), 1j), "complex numbers"),
        (None, "must be a table"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_features_beyond_the_limits_or_of_no_shape_are_refused(X, cause):
    with pytest.raises(dw.InputError, match=cause):
        dw.measure("tree", X, np.arange(10) % 2)
