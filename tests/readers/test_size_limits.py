"""Files beyond the limits are refused before they fill memory, and no file crashes a reader."""

import bz2
import csv
import gzip
import io
import subprocess
import sys
import tracemalloc
import zipfile
from contextlib import suppress

import polars as pl
import pytest
import xlsxwriter
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import dataworth as dw

MEBIBYTE = 1 << 20
reusing_one_file = settings(max_examples=30, suppress_health_check=list(HealthCheck))


def zipped(data):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("table.csv", data)
    return buffer.getvalue()


def workbook(cells, **options):
    with xlsxwriter.Workbook(buffer := io.BytesIO(), options) as book:
        sheet = book.add_worksheet()
        for row, column, value in cells:
            sheet.write(row, column, value, book.add_format({"bold": True}))
    return buffer.getvalue()


def parquet(*columns):
    pl.select(*columns).write_parquet(buffer := io.BytesIO())
    return buffer.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        lambda: gzip.compress(b"1,2\n" * MEBIBYTE) * 25,
        lambda: gzip.compress(b'{"a":1}\n' * MEBIBYTE) * 25,
        lambda: zipped(b"1,2\n" * 3 * MEBIBYTE),
    ],
    ids=["CSV", "JSON Lines", "zip"],
)
def test_a_packed_file_that_swells_is_refused_early(table_of, content):
    packed = content()
    tracemalloc.start()
    with pytest.raises(dw.InputError, match="unpack it first"):
        table_of(packed)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 64 * MEBIBYTE


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on the address space")
def test_a_file_too_large_for_a_cap_on_memory_is_refused_before_polars_aborts(saved):
    script = "import resource, sys, dataworth; resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9,) * 2); "
    command = [
        sys.executable,
        "-c",
        script + "dataworth.read_table(sys.argv[1])",
        saved(b"1,2\n" * 9_000_000),
    ]
    assert "GB of memory" in subprocess.run(command, capture_output=True, text=True, check=False).stderr


def test_a_far_cell_is_named_unless_it_is_only_formatted(table_of):
    rows = [(0, 0, "a"), (0, 1, "b"), (1, 0, 1), (1, 1, 2)]
    with pytest.raises(dw.InputError, match="cell GR1048576 lies far"):
        table_of(workbook([*rows, (1_048_575, 199, "x")], constant_memory=True))
    assert table_of(workbook([*rows, (1_048_575, 16_383, None)], constant_memory=True)).frame.rows() == [
        (1, 2)
    ]


def test_a_long_dotted_key_is_no_price_file(saved):
    with pytest.raises(dw.InputError, match="too long for a price file"):
        dw.read_prices(saved("a" + ".a" * 20_000 + "=1\n"))


@pytest.mark.parametrize(
    "content",
    [
        lambda: b"1,2\n" * MEBIBYTE,
        lambda: bz2.compress(b"0" * 2 * MEBIBYTE),
        lambda: zipped(b"1,2\n" * MEBIBYTE),
        lambda: workbook((row, 0, "x" * 30_000) for row in range(100)),
        lambda: parquet(pl.repeat("x" * 30_000, 100)),
        lambda: parquet(pl.struct(texts=pl.repeat(["x" * 30_000], 100))),
        lambda: parquet(pl.repeat([0] * 3_000, 100)),
    ],
    ids=["plain", "bzip2", "zip", "shared texts", "dictionary", "nested texts", "lists"],
)
def test_size_counts_as_unpacked(table_of, monkeypatch, content):
    monkeypatch.setattr("dataworth.readers.size_limits.MAX_BYTES", MEBIBYTE)
    with pytest.raises(dw.InputError, match=r"larger than the limit of .* GiB, uncompressed"):
        table_of(content())


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: ("1," * 25_000 + "1\n") * 2, "25,001 columns"),
        (lambda: ("a," * 3_000 + "a\n") * 3, "3,001 of its columns"),
        (lambda: "a,b\n" + "\n" * 10_000_001, "rows, and the limit"),
        (lambda: "1,2\n" * 10_000 + "," * 20_000, "cells"),
        (lambda: parquet(pl.repeat(True, 10_000_001)), "10,000,001 rows"),
        (lambda: "@relation r\n" + "@attribute a real\n" * 5000 + "@data\n" + "{}\n" * 60_000, "cells"),
    ],
    ids=["wide", "wide text", "long", "one wide row", "Parquet", "sparse ARFF"],
)
def test_shape_is_limited(table_of, content, cause):
    with pytest.raises(dw.InputError, match=cause):
        table_of(content())


def test_json_records_with_ever_new_keys_are_limited(table_of, monkeypatch):
    monkeypatch.setattr("dataworth.readers.size_limits.MAX_PARSED_CELLS", 10_000)
    with pytest.raises(dw.InputError, match="cells"):
        table_of("".join(f'{{"key{n}": 1}}\n' for n in range(200)))


SEEDS = [
    'Title\n\nn;error;day\n1.000;"0,5";1/2/2024\n2k;40%;13/2/2024\n300;?;Jan 2024\nTotal;1;\n',
    "n,error,owned,metric,dataworth_format,warnings\n"
    '1,0.5,9,error,1,"[{""code"": ""a""}]"\n2,0.4,9,error,1,\n',
    "size\tval_acc\ttrain_acc\tfold\n10\t71\t99\ta\n20\t82\t95\tb\n",
    '{"n": 1, "error": 0.5, "v": [1, {"a": null}]}\n{"n": 2, "error": "4%"}\n',
    "@relation r\n@attribute n real\n@attribute error {0.5,'b c'}\n@data\n1,0.5\n{0 2, 1 'b c'}\n",
]
PIECES = [*"\"',;\t |\n\r{}[]%?-+.#@\\\0é\ufeff\x1f*²٣", "1e999", "9" * 30, "nan", "null", "-0", ""]
edits = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 12), st.sampled_from(PIECES)), max_size=6)


@pytest.mark.parametrize("seed", SEEDS, ids=["CSV", "saved curve", "TSV", "JSON", "ARFF"])
@reusing_one_file
@given(edits=edits)
def test_a_damaged_file_is_read_or_refused(table_of, curve_of, seed, edits):
    for place, removed, piece in edits:
        at = int(place * len(seed))
        seed = seed[:at] + piece + seed[at + removed :]
    with suppress(dw.InputError):
        table = table_of(seed)
        assert table.describe(-1).startswith(f"Read {table.frame.height} row")
    with suppress(dw.InputError):
        assert curve_of(seed)[0].error.min() >= 0


@reusing_one_file
@given(
    texts=st.lists(st.text('ab ,;\t"\n', max_size=8).map("x{}x".format), min_size=1, max_size=8),
    delimiter=st.sampled_from(",;|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_the_csv_module_writes_reads_back(table_of, texts, delimiter, quoting):
    rows = [(text, 3 * place + 0.5) for place, text in enumerate(texts)]
    csv.writer(out := io.StringIO(), delimiter=delimiter, quoting=quoting).writerows([("t", "y"), *rows])
    assert table_of(out.getvalue()).frame.rows() == rows
