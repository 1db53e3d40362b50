"""Deliveries of rows."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.naive_bayes import GaussianNB

import dataworth as dw
from support.campaigns import FEE_PRICES, QUICK, codes, table

ROWS = table(900)
NUMBERS, LABELS = ROWS.select("height", "age").to_numpy(), ROWS["label"].to_numpy()


def holding(rows=ROWS[:300], **measuring):
    options = QUICK | {"measuring": QUICK["measuring"] | measuring}
    campaign = dw.Campaign(FEE_PRICES, rows, "label", schedule="straw-man", available=100_000, **options)
    campaign.ask()
    return campaign


@pytest.fixture(scope="module")
def campaign():
    """Shared, so only for dry runs and refusals."""
    return holding()


@pytest.mark.parametrize(
    "X",
    [
        ROWS.drop("label"),
        pd.DataFrame(ROWS.drop("label").to_dict(as_series=False)).astype({"colour": "category"}),
        NUMBERS,
        NUMBERS.reshape(-1, 2, 1),
        sparse.csr_matrix(np.where(NUMBERS > 0.5, NUMBERS, 0) * (np.arange(900) % 7 > 0)[:, None]),
        sparse.csr_matrix(abs(NUMBERS)),
        np.array(ROWS.drop("label").rows(), dtype=object),
        [f"a {colour} one aged {age} of {height:.3f}" for height, age, colour, _ in ROWS.rows()],
    ],
    ids=["polars", "pandas", "array", "images", "sparse", "sparse with even rows", "objects", "texts"],
)
def test_the_ledger_s_rows_measure_as_the_originals_do(X, tmp_path):
    dw.Campaign(FEE_PRICES, X[:300], LABELS[:300], ledger=(path := tmp_path / "ledger.db"), **QUICK)
    assert codes(dw.Campaign.open(path).tell(X[300:], LABELS[300:])) == ["unordered-delivery"]
    curve, direct = (
        dw.Campaign.open(path).measure(),
        dw.measure("naive-bayes", X, LABELS, **QUICK["measuring"]),
    )
    assert curve.replace(fit_seconds=None) == direct.replace(fit_seconds=None)


def test_a_test_set_and_a_cost_matrix_outlast_the_file(tmp_path):
    y = (LABELS == "yes").astype(int)
    options = {
        "test": (NUMBERS[600:], y[600:]),
        "cost_matrix": {0: {0: 0, 1: 1}, 1: {0: 5, 1: 0}},
        "repeats": 1,
    }
    path = tmp_path / "ledger.db"
    dw.Campaign(FEE_PRICES, NUMBERS[:300], y[:300], ledger=path, learner="naive-bayes", measuring=options)
    dw.Campaign.open(path).tell(NUMBERS[300:600], y[300:600])
    direct = dw.measure("naive-bayes", NUMBERS[:600], y[:600], **options)
    assert dw.Campaign.open(path).measure().error.tolist() == direct.error.tolist()


@pytest.mark.parametrize(
    "again",
    [
        ROWS[:300],
        ROWS[:300].reverse().select("label", "colour", "age", "height"),
        ROWS[:300].cast({"age": pl.Float64}),
        pd.DataFrame(ROWS[:300].to_dict(as_series=False)),
        ROWS[40:60],
    ],
    ids=["same", "reordered", "retyped", "pandas", "a part"],
)
def test_rows_sent_again_count_for_nothing(campaign, again):
    delivery = campaign.tell(again, dry_run=True)
    assert (delivery.examples, delivery.paid, codes(delivery)) == (0, 0, ["repeated-delivery"])


def test_of_a_cumulative_file_only_the_new_rows_count(campaign):
    delivery = campaign.tell(ROWS[:500], dry_run=True)
    assert (delivery.examples, codes(delivery)) == (200, ["repeated-rows"])


def test_rows_that_are_alike_by_chance_all_count():
    coarse = ROWS.drop("height")
    campaign = holding(coarse[:300])
    assert len(coarse[300:].join(coarse[:300], on=coarse.columns, how="semi")) > 200
    assert campaign.tell(coarse[300:]).examples == 600
    assert campaign.tell(coarse[300:].reverse()).examples == 0


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (ROWS[300:].rename({"age": "years"}), "lack the column 'age', and have the unknown column 'years'"),
        (ROWS[300:].drop("label"), "'label', which had the labels"),
        (ROWS[300:].with_columns(age=pl.lit("n/a")), "'age' holds text in the new rows, and numbers"),
        (ROWS[300:].with_columns(pl.col("label").str.to_uppercase()), "class 'NO', 'YES', where"),
        (ROWS[300:].with_columns(pl.col("label").replace({"no": "no."})), "class 'no.', where"),
        (ROWS[300:].with_columns((pl.col("label") == "yes").cast(int)), "class '0', '1', where"),
        (ROWS[300:].with_columns(label=None), "None of these rows has a label"),
    ],
)
def test_other_columns_or_classes_are_refused(campaign, rows, message):
    with pytest.raises(dw.InputError, match=message):
        campaign.tell(rows)
    assert campaign.status().owned == 300


def test_another_container_is_refused(campaign):
    with pytest.raises(
        dw.InputError, match="array of numbers of 2 columns, and the earlier ones a data frame"
    ):
        campaign.tell(NUMBERS, LABELS)


@pytest.mark.parametrize(
    ("rows", "code", "named"),
    [
        (ROWS[300:].with_columns(pl.col("height") * 2.54), "delivery-differs", "'height'"),
        (ROWS[300:].with_columns(age=pl.when(pl.col("height") > 0).then("age")), "delivery-differs", "'age'"),
        (ROWS[300:].with_columns(pl.col("colour").replace({"red": "Red"})), "delivery-differs", "'colour'"),
        (
            ROWS[300:].filter((pl.col("label") == "no") | (pl.col("age") % 3 == 0)),
            "delivery-differs",
            "labels",
        ),
        (pl.concat([ROWS[301:], ROWS[300].with_columns(label=pl.lit("unsure"))]), "new-classes", "'unsure'"),
        (pl.concat([ROWS[301:], ROWS[300].with_columns(label=pl.lit(""))]), "unlabelled-rows", "1 row "),
    ],
)
def test_a_delivery_that_differs_is_warned_of(campaign, rows, code, named):
    [warning] = campaign.tell(rows, dry_run=True).warnings
    assert warning.code == code
    assert named in warning.message


def test_deliveries_like_the_earlier_rows_are_not_warned_of():
    def numbered(rows, first):
        return rows.with_row_index("id", first).cast({"id": int})

    campaign = holding(numbered(ROWS[:300], 0))
    for seed in range(1, 16):
        assert codes(campaign.tell(numbered(table(20 * seed**2, seed), 300), dry_run=True)) == []


def test_a_delivery_that_differs_makes_the_next_plan_uncertain():
    campaign = holding()
    campaign.tell(ROWS[300:].with_columns(pl.col("age") + 30), final=True)
    plan = campaign.ask().plan
    assert "delivery-differs" in codes(plan)
    assert not plan.fields["confident"]


def test_withdrawn_rows_are_no_longer_measured():
    campaign = holding()
    campaign.tell(ROWS[300:600])
    campaign.measure()
    campaign.withdraw(1)
    campaign.tell(ROWS[600:])
    direct = dw.measure("naive-bayes", pl.concat([ROWS[:300], ROWS[600:]]), "label", **QUICK["measuring"])
    assert campaign.measure().error.tolist() == direct.error.tolist()


def test_where_groups_are_bought_groups_are_counted():
    rows = ROWS.with_columns(patient=pl.int_range(900) // 10)
    campaign = holding(rows[:300], groups="patient", unit="groups")
    assert campaign.tell(rows[300:]).examples == 60
    assert campaign.measure().owned == campaign.status().owned == 90


def test_a_table_s_path_is_read_with_the_campaign_s_options(tmp_path):
    ROWS[:300].write_csv(first := tmp_path / "first.csv")
    ROWS[300:].with_columns(pl.col("label").replace({"no": "skipped"})).write_csv(
        second := tmp_path / "2.csv"
    )
    campaign = dw.Campaign(FEE_PRICES, first, "label", reading={"missing": ["skipped"]}, **QUICK)
    assert campaign.tell(second).examples == (LABELS[300:] == "yes").sum()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"measuring": {"sizes": [50, 100, 200]}}, "must grow"),
        ({"measuring": {"groups": np.arange(300)}}, "name of a data frame's column"),
        ({"measuring": {"folds": 3}}, "no measuring option 'folds'"),
        ({"measuring": {"cv": 1}}, "cv is 1"),
        ({"measuring": {"metric": print}}, "a ledger cannot keep"),
        ({"forecasting": {"family": "cubic"}}, "no family 'cubic'"),
        ({"learner": lambda train, test: 0.5}, "give that curve to the campaign"),
    ],
)
def test_options_that_cannot_work_leave_no_file(tmp_path, options, message):
    with pytest.raises(dw.InputError, match=message):
        dw.Campaign(FEE_PRICES, ROWS[:300], "label", ledger=tmp_path / "ledger.db", **options)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("learner", "is_made_again"),
    [
        ("sklearn.naive_bayes.GaussianNB(var_smoothing=0.5)", True),
        ("sklearn.pipeline.make_pipeline(sklearn.naive_bayes.GaussianNB())", False),
        (GaussianNB(var_smoothing=0.5), False),
    ],
)
def test_a_ledger_calls_no_code_of_its_own_choosing(tmp_path, learner, is_made_again):
    path, options = tmp_path / "ledger.db", QUICK | {"learner": learner}
    dw.Campaign(FEE_PRICES, NUMBERS[:300], LABELS[:300], ledger=path, **options).tell(
        NUMBERS[300:], LABELS[300:]
    )
    if not is_made_again:
        with pytest.raises(dw.InputError, match="give it again with --learner"):
            dw.Campaign.open(path).measure()
    with pytest.raises(dw.InputError, match="not forest"):
        dw.Campaign.open(path, learner="forest")
    assert dw.Campaign.open(path, learner=None if is_made_again else learner).measure().owned == 900


@pytest.mark.parametrize("name", ["adult", "breast-cancer-wisconsin", "sms-spam", "abalone"])
def test_real_rows_raise_no_false_alarm_and_a_cumulative_file_is_seen_through(reference_data, name):
    rows = dw.read_table(reference_data / "datasets" / f"{name}.csv.gz").frame.sample(
        690, shuffle=True, seed=0
    )
    options = QUICK | {"learner": "tree"}
    campaign = dw.Campaign(FEE_PRICES, rows[:300], rows.columns[-1], **options)
    fresh, cumulative = (campaign.tell(each, dry_run=True) for each in (rows[300:], rows))
    assert (fresh.examples, codes(fresh)) == (390, ["unordered-delivery"])
    assert (cumulative.examples, codes(cumulative)) == (390, ["repeated-rows", "unordered-delivery"])


def test_labels_first_taken_as_classes_stay_classes_as_rarer_ones_come():
    X = np.random.default_rng(0).normal(size=(1000, 1))
    X = X[np.argsort(np.abs(X[:, 0]) > 2, kind="stable")]
    grades = np.round(2 * X[:, 0]).astype(int)
    options = QUICK | {"learner": "tree"}
    assert dw.measure("tree", X, grades, **QUICK["measuring"]).metric == "mae"
    campaign = dw.Campaign(FEE_PRICES, X[:200], grades[:200], **options)
    campaign.tell(X[200:], grades[200:])
    campaign.measure()
    assert [each.curve.metric for each in campaign.history().measurements] == ["error", "error"]


def test_a_column_that_was_empty_at_first_holds_numbers_once_they_come():
    rows = ROWS.with_columns(label=pl.col("height") > 0)
    empty = rows[:60].with_columns(height=pl.lit(None, pl.String))
    campaign = dw.Campaign(FEE_PRICES, empty, "label", **QUICK | {"learner": "tree"})
    campaign.tell(rows[60:600])
    assert campaign.measure().mean_error[-1] < 0.15
    assert campaign.tell(rows[600:]).examples == 300
