"""Replacing wrong labels, and finding those that are worth checking."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.datasets import load_digits

import dataworth as dw
from support.campaigns import FEE_PRICES, QUICK, codes, doubling, items, labelled
from support.commands import run

RIGHT = items(400)
FLIPPED = pl.col("label").replace({"yes": "no", "no": "yes"})
WRONG = RIGHT.with_columns(pl.when(pl.int_range(400) % 10 == 0).then(FLIPPED).otherwise("label"))
DIGITS, TRUTH = load_digits(return_X_y=True)


def with_wrong_labels(ledger=None, **options):
    measuring = QUICK["measuring"] | {"drop": ["item"]}
    return dw.Campaign(
        FEE_PRICES, WRONG[:200], "label", ledger=ledger, **QUICK | {"measuring": measuring} | options
    )


@pytest.mark.parametrize(
    "rows",
    [
        RIGHT[:200:10],
        RIGHT[:200].reverse(),
        RIGHT[:200:10]["label", "item"].cast({"item": int}),
        RIGHT[:200:10]
        .drop("item")
        .with_columns(pl.col("height").round(4), pl.col("label").str.to_uppercase()),
    ],
)
def test_a_correction_replaces_labels_once_and_keeps_the_old_ones(rows, tmp_path):
    first = with_wrong_labels(path := tmp_path / "ledger.db", budget=100).measure()
    rows.write_csv(file := tmp_path / "checked.csv")
    assert dw.Campaign.open(path).correct(file, paid=7, dry_run=True).changed == 20
    assert dw.Campaign.open(path).correct(file, paid=7).number == 1

    campaign = dw.Campaign.open(path)
    assert codes(campaign.correct(file, paid=7)) == ["repeated-correction"]
    status, [correction] = campaign.status(), campaign.history().corrections
    assert (status.stage, status.owned, status.spent, status.budget_left) == ("unmeasured", 200, 7, 93)
    assert campaign.data()[1].tolist() == RIGHT["label"][:200].to_list()
    assert list(correction.before) == WRONG["label"][correction.positions].to_list()
    assert "Correction 1: changed 20 labels (" in str(campaign.history())
    clean = dw.Campaign(FEE_PRICES, RIGHT[:200].drop("item"), "label", **QUICK).measure()
    assert campaign.measure().error.tolist() == clean.error.tolist() != first.error.tolist()


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix, pd.DataFrame])
def test_rows_of_any_form_are_found_by_their_values(form, tmp_path):
    X, y = RIGHT["height", "age"].to_numpy(), np.arange(400) % 2
    campaign = dw.Campaign(
        FEE_PRICES, form(X), y, ledger=tmp_path / "l.db", **QUICK | {"learner": "logistic"}
    )
    assert campaign.correct(form(X[[7, 4]]), [0.0, 1.0]).positions.tolist() == [7, 4]
    assert np.flatnonzero(campaign.data()[1] != y).tolist() == [4, 7]


def test_a_whole_numbered_target_can_be_corrected_to_a_fraction():
    rows = RIGHT.with_columns(label=pl.int_range(400) ** 2).drop("item")
    campaign = dw.Campaign(FEE_PRICES, rows, "label", **QUICK | {"learner": "tree"})
    assert campaign.correct(labels=[0.5, 9], rows=[2, 3]).changed == 1
    assert campaign.data()[1][:4].tolist() == [0, 1, 0.5, 9]
    with pytest.raises(dw.InputError, match="only for classification"):
        campaign.recheck(1)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (RIGHT[195:205], "Row 6, 7, 8, 9, 10 is not among"),
        (RIGHT[:5]["age", "label"], "cannot be matched"),
        (pl.concat([RIGHT[0], WRONG[0]]), "different labels"),
        (RIGHT[:5].with_columns(label=None), "None of these rows has a label"),
    ],
)
def test_a_correction_that_may_reach_the_wrong_row_is_refused(rows, message):
    campaign = with_wrong_labels()
    with pytest.raises(dw.InputError, match=message):
        campaign.correct(rows, paid=5)
    assert campaign.status().spent == 0


def test_one_of_two_equal_rows_is_not_guessed():
    rows = pl.concat([WRONG[:200], WRONG[0]]).drop("item")
    campaign = dw.Campaign(FEE_PRICES, rows, "label", **QUICK)
    with pytest.raises(dw.InputError, match="same features as several rows"):
        campaign.correct(RIGHT[0].drop("item"))
    assert campaign.correct(RIGHT[[0, 0]].drop("item")).changed == 2


def test_a_withdrawal_keeps_the_corrections_of_other_rows():
    campaign = with_wrong_labels()
    campaign.tell(WRONG[200:300])
    campaign.correct(RIGHT[0], paid=1)
    campaign.withdraw(1)
    assert (campaign.status().spent, campaign.data()[1][0]) == (1, RIGHT["label"][0])
    campaign.tell(WRONG[200:300])
    campaign.correct(RIGHT[200])
    with pytest.raises(dw.InputError, match="have been corrected since"):
        campaign.withdraw(2)


def test_the_file_to_label_can_come_back_again_with_corrections(tmp_path):
    terms = {"goal_error": 0.001, "schedule": "uniform(increment=200)"}
    campaign = with_wrong_labels(pool=RIGHT[200:].drop("label"), pool_id="item", **terms)
    rows = campaign.ask().pool_rows
    campaign.export_order(path := tmp_path / "next.csv")
    campaign.tell(labelled(path, WRONG))
    assert campaign.correct(labelled(path, RIGHT)["dataworth_id", "label"]).changed == 20
    assert campaign.correct(labels=RIGHT["label"][200:][rows], pool_rows=rows).changed == 0


@pytest.mark.parametrize("pool", [None, RIGHT[200:].drop("label")])
def test_a_delivery_is_still_recognised_after_its_labels_were_corrected(pool, tmp_path):
    campaign = with_wrong_labels(pool=pool, goal_error=0.001, schedule="uniform(increment=100)")
    campaign.ask()
    delivery, path = WRONG[200:300], tmp_path / "next.csv"
    if pool is not None:
        campaign.export_order(path)
        delivery = labelled(path, WRONG)
    delivery.write_csv(path)
    campaign.tell(path)
    assert campaign.correct(RIGHT.filter(pl.col("item").is_in(delivery["item"].to_list()))).changed > 0
    assert codes(campaign.tell(path)) == ["repeated-delivery"]
    if pool is not None:
        campaign.ask()
        campaign.export_order(path)


@pytest.mark.parametrize("from_pool", [False, True])
def test_the_files_to_check_and_to_train_on_keep_the_leading_zeros_of_ids(from_pool, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    WRONG[:200].write_csv("owned.csv")
    WRONG[200:].drop("label" if from_pool else []).write_csv("more.csv")
    start = "start l.db owned.csv --target label --drop item --learner naive-bayes --repeats 1"
    start += " --example-cost 1 --goal-error 0.001 --schedule uniform(increment=200)"
    steps = [start + " --pool more.csv --id item" * from_pool, "next l.db --to-label more2.csv"]
    assert [run("campaign", *each.split()).exit_code for each in steps[: 1 + from_pool]] == [0] * (
        1 + from_pool
    )
    if from_pool:
        labelled("more2.csv", WRONG)["dataworth_id", "label"].write_csv("more.csv")
    for step in (
        "add l.db more.csv",
        "recheck l.db --check-cost 1 --count 400 --to-check c.csv",
        "export l.db e.csv",
    ):
        assert run("campaign", *step.split()).exit_code == 0
    for name in ("c.csv", "e.csv"):
        assert sorted(pl.read_csv(name, infer_schema=False)["item"]) == RIGHT["item"].to_list()
    labelled("c.csv", RIGHT).write_csv("c.csv")
    assert dw.Campaign.open("l.db").correct("c.csv").changed == 40


def test_codes_that_were_text_keep_their_zeros_in_a_delivery_of_only_digits(tmp_path):
    campaign = with_wrong_labels()
    RIGHT[200:].write_csv(path := tmp_path / "delivery.csv")
    campaign.tell(path)
    assert campaign.data()[0]["item"].to_list() == RIGHT["item"].to_list()


def test_a_campaign_of_curves_has_no_labels_to_correct():
    with pytest.raises(dw.InputError, match="holds no labelled rows"):
        doubling().correct(labels=[1], rows=[0])


def test_positions_in_a_pool_need_a_pool():
    with pytest.raises(dw.InputError, match="this campaign has none"):
        with_wrong_labels().correct(labels=["yes"], pool_rows=[0])


def test_checks_may_use_the_whole_budget_and_no_more():
    campaign = with_wrong_labels(budget=0.3)
    assert "over-budget" not in codes(campaign.recheck(0.1, count=3))
    assert "more than the budget has left" in str(campaign.recheck(0.1, count=4))


def of_digits(share):
    rng = np.random.default_rng(0)
    labels = np.where(rng.random(TRUTH.size) < share, (TRUTH + rng.integers(1, 10, TRUTH.size)) % 10, TRUTH)
    options = {"learner": "sklearn.linear_model.RidgeClassifier(alpha=1000)", "measuring": QUICK["measuring"]}
    order = rng.permutation(TRUTH.size)
    campaign = dw.Campaign(FEE_PRICES, DIGITS[order[:200]], TRUTH[order[:200]], supplier="crowd", **options)
    campaign.tell(DIGITS[order[200:800]], labels[order[200:800]], paid=0)
    return campaign, TRUTH[order]


def test_checks_go_to_wrong_labels_and_no_label_is_listed_twice():
    campaign, truth = of_digits(0.3)
    first = campaign.recheck(0.4)
    wrong = np.sum(truth[first.rows] != first.labels)
    assert first.beats_buying
    assert wrong > 0.7 * first.rows.size
    assert first.wrong_interval[0] <= wrong <= first.wrong_interval[1]
    assert (first.cost, first.new_rows) == (pytest.approx(0.4 * first.rows.size), first.rows.size)
    assert campaign.correct(labels=truth[first.rows], rows=first.rows, paid=first.cost).changed == wrong
    assert not np.isin(campaign.recheck(0.4).rows, first.rows).any()
    assert not campaign.recheck(1000).beats_buying
    campaign.change(budget=campaign.status().spent + 2)
    assert campaign.recheck(0.4).cost <= 2


def test_checks_that_find_nothing_end_the_checking():
    campaign, truth = of_digits(0)
    first = campaign.recheck(0.4, count=50)
    campaign.correct(labels=truth[first.rows], rows=first.rows)
    second = campaign.recheck(0.4)
    assert (second.beats_buying, second.checked) == (False, 50)
    assert second.wrong < 1


def test_a_file_to_check_is_accepted_after_a_delivery_turned_integers_into_floats(tmp_path):
    campaign, path = with_wrong_labels(), tmp_path / "check.csv"
    assert WRONG["age"].dtype.is_integer()
    campaign.export_checks(path, [0, 10])
    campaign.tell(RIGHT[200:].with_columns(pl.col("age") + 0.5), "label")
    pl.read_csv(path).with_columns(label=RIGHT["label"][[0, 10]]).write_csv(path)
    assert campaign.correct(path).changed == 2
