"""Rows that came before count once, however they were saved, and new rows always count."""

import numpy as np
import polars as pl
import pytest
from scipy import sparse

import dataworth as dw
from support.campaigns import FEE_PRICES, codes

FLOATS = pl.selectors.float()
QUICKEST = {"repeats": 1, "test_size": 0.5, "sizes": [1.0]}


def measured(rows, seed=0):
    rng = np.random.default_rng(seed)
    columns = {"a": rng.normal(size=rows), "b": rng.lognormal(3, 2, rows), "c": rng.random(rows).round(3)}
    return pl.DataFrame(columns | {"shop": rng.choice(["x", "y"], rows), "label": rng.integers(2, size=rows)})


def categorical(rows, seed=0, levels=4):
    rng = np.random.default_rng(seed)
    columns = {name: rng.integers(levels, size=rows) for name in "ab"}
    return pl.DataFrame(columns | {"c": rng.integers(2, size=rows) / 3, "label": rng.integers(2, size=rows)})


def numbered(rows, first=0):
    return rows.with_columns(id=pl.int_range(first, first + len(rows)))


def flipped(rows, every=10):
    return rows.with_columns(pl.col("label") ^ (pl.int_range(len(rows)) % every == 0).cast(int))


def holding(first, *later, **measuring):
    campaign = dw.Campaign(FEE_PRICES, first, "label", learner="tree", measuring=QUICKEST | measuring)
    for rows in later:
        assert campaign.tell(rows).examples == len(rows)
    return campaign


def counted(campaign, *rows):
    return campaign.tell(*rows, dry_run=True).examples


def printed(form):
    return lambda rows: rows.with_columns(
        pl.Series(column.name, [float(format(value, form)) for value in column])
        for column in rows.select(FLOATS)
    )


ROWS = measured(700)
SAVINGS = {
    "15 digits": printed(".15g"),
    "4 digits": printed(".4g"),
    "6 decimals": printed(".6f"),
    "2 decimals": printed(".2f"),
    "halves rounded up": lambda rows: rows.with_columns(FLOATS.round(2, mode="half_away_from_zero")),
    "float32": lambda rows: rows.cast({pl.Float64: pl.Float32}),
    "float32 as text": lambda rows: pl.read_csv(rows.cast({pl.Float64: pl.Float32}).write_csv().encode()),
    "rounded, then float32": lambda rows: printed(".3f")(rows).cast({pl.Float64: pl.Float32}),
    "padded text": lambda rows: rows.with_columns(pl.col("shop") + " "),
}


@pytest.fixture(scope="module")
def campaign():
    return holding(ROWS[:200], ROWS[200:500])


@pytest.mark.parametrize("save", SAVINGS.values(), ids=SAVINGS)
def test_rows_that_were_saved_again_count_once(campaign, save):
    again = campaign.tell(save(ROWS[200:500]).reverse())
    assert (again.examples, again.paid, codes(again)) == (0, 0, ["repeated-delivery"])
    assert [counted(campaign, save(rows)) for rows in (ROWS[250:260], ROWS, ROWS[500:])] == [0, 200, 200]
    assert counted(holding(ROWS[:200], save(ROWS[200:500])), ROWS[200:]) == 200


def test_a_workbook_with_times_and_codes_counts_once(tmp_path):
    rows = ROWS.with_columns(
        at=pl.from_epoch((1.7e15 + pl.col("a") * 1e12).cast(int), "us"),
        code=pl.int_range(700).mod(30).cast(str).str.zfill(3),
    )
    campaign = holding(rows[:200], rows[200:])
    rows[200:].with_columns(pl.col("code").cast(int)).write_excel(path := tmp_path / "again.xlsx")
    assert counted(campaign, path) == 0
    assert counted(campaign, rows[200:].with_columns(pl.col("at").dt.truncate("1m"))) == 0


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
def test_arrays_and_regression_targets_as_float32_count_once(container):
    rng = np.random.default_rng(0)
    X, y = rng.random((300, 50)) * (rng.random((300, 50)) < 0.8), rng.normal(size=300)
    campaign = dw.Campaign(FEE_PRICES, container(X[:200]), y[:200], learner="tree", measuring=QUICKEST)
    assert counted(campaign, container(X.astype(np.float32)), y.astype(np.float32)) == 100


@pytest.mark.parametrize(
    "corrections",
    [
        flipped(ROWS[200:500]),
        flipped(ROWS[200:500], every=1000).reverse(),
        flipped(ROWS[:500:7], every=1),
        flipped(ROWS[300], every=1),
        printed(".3f")(flipped(ROWS[:500])),
    ],
    ids=["a tenth", "one among all", "only the changed rows", "a single row", "rounded too"],
)
def test_a_file_of_corrected_labels_is_refused(campaign, corrections):
    before = campaign.history()
    with pytest.raises(dw.InputError, match=r"another label to .* Nothing was added"):
        campaign.tell(corrections)
    assert campaign.history() == before


def test_corrections_among_new_rows_are_left_out_and_named(campaign):
    delivery = campaign.tell(pl.concat([ROWS[500:], flipped(ROWS[:2], every=1)]), dry_run=True)
    assert (delivery.examples, codes(delivery)) == (200, ["corrected-labels", "unordered-delivery"])
    assert "2 rows that the campaign already has (row 201, 202)" in delivery.warnings[0].message


def test_the_advice_of_the_refusal_works():
    campaign, corrected = holding(ROWS[:200], ROWS[200:500]), flipped(ROWS[200:500])
    assert campaign.tell(corrected, all_new=True, dry_run=True).examples == 300
    campaign.withdraw(1)
    assert campaign.tell(corrected).examples == 300
    assert campaign.status().spent == 20 + 0.4 * 300


@pytest.mark.parametrize("levels", [1, 2, 4, 12, 40])
def test_new_rows_that_equal_earlier_ones_by_chance_all_count(levels):
    campaign = holding(categorical(200, 0, levels), categorical(300, 1, levels))
    for seed, size in enumerate([1, 5, 40, 199, 300, 2000], 2):
        rows = categorical(size, seed, levels)
        assert counted(campaign, rows) == counted(campaign, printed(".2f")(rows)) == size


def test_a_table_of_categories_is_recognised_when_it_is_whole():
    rows = categorical(700)
    campaign = holding(rows[:200], rows[200:500])
    assert counted(campaign, printed(".2f")(rows[200:500]).reverse()) == 0
    assert counted(campaign, rows) == 200
    for corrected in (flipped(rows[200:500]), flipped(rows[200:500]).reverse()):
        with pytest.raises(dw.InputError, match="another label"):
            campaign.tell(corrected)


@pytest.mark.parametrize("drop", [["id"], []])
def test_an_id_tells_old_rows_from_new_ones_where_features_cannot(drop):
    rows = numbered(categorical(500))
    campaign = holding(rows[:200], rows[200:], drop=drop)
    assert counted(campaign, numbered(rows[200:], 500)) == 300
    assert counted(campaign, pl.concat([rows[250:253], numbered(rows[:50], 500)])) == 50
    assert counted(campaign, rows[200:].cast({"id": pl.Float32})) == 0
    with pytest.raises(dw.InputError, match="another label to 3 rows"):
        campaign.tell(flipped(rows[250:253], every=1))


def test_an_id_finds_rows_with_an_edited_column_and_features_find_renumbered_ones():
    campaign = holding(numbered(ROWS[:300]), drop="id")
    assert counted(campaign, numbered(ROWS).with_columns(pl.col("shop").str.to_uppercase())) == 400
    assert counted(campaign, numbered(ROWS[100:300])) == counted(campaign, numbered(ROWS[:300], 1000)) == 0


@pytest.mark.parametrize("make", [measured, categorical])
def test_row_numbers_that_start_again_in_every_file_are_no_ids(make):
    campaign = holding(numbered(make(200)), numbered(make(200, 1)), drop="id")
    for seed, size in enumerate([3, 30, 200, 500], 2):
        assert counted(campaign, numbered(make(size, seed))) == size
    assert counted(campaign, numbered(make(200, 1))[50:60]) == 0


def test_a_row_that_a_delivery_lists_twice_under_one_id_counts_once():
    rows = numbered(ROWS)
    campaign, twice = holding(rows[:200], drop=["id"]), pl.concat([rows[200:300], rows[280:300]])
    assert campaign.tell(twice, all_new=True, dry_run=True).examples == 120
    delivery = campaign.tell(twice)
    assert (delivery.examples, codes(delivery)[0]) == (100, "repeated-rows")
    assert codes(campaign.tell(twice)) == ["repeated-delivery"]


@pytest.mark.parametrize("copies", [25, 100])
def test_rows_pasted_twice_without_an_id_are_pointed_out(copies):
    campaign, twice = holding(ROWS[:200]), pl.concat([ROWS[200:300], ROWS[200 : 200 + copies]])
    assert "copied-rows" not in codes(campaign.tell(twice, all_new=True, dry_run=True))
    delivery = campaign.tell(twice)
    assert delivery.examples == 100 + copies
    [warning] = [each for each in delivery.warnings if each.code == "copied-rows"]
    assert warning.message.startswith(f"{copies} of the delivery's {100 + copies} rows")
    campaign.withdraw(delivery.number)
    assert counted(campaign, ROWS[200:300]) == 100


@pytest.mark.parametrize("levels", [4, 20, 100])
@pytest.mark.parametrize("size", [30, 300, 3000])
def test_rows_that_are_equal_by_chance_are_not_called_copies(levels, size):
    campaign = holding(categorical(200, levels=levels))
    for seed in range(1, 4):
        assert "copied-rows" not in codes(campaign.tell(categorical(size, seed, levels), dry_run=True))
