"""A campaign that chooses its rows from a pool, in Python."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import dataworth as dw
from support.campaigns import FEE_PRICES, QUICK, codes, items, labelled
from support.pools import margin_sampling, noisy_rows

X, Y = noisy_rows(900, columns=4)
ITEMS = items(700)
# The goal is out of reach, so this keeps ordering.
STEADY = QUICK | {
    "goal_error": 0.001,
    "budget": 10_000,
    "schedule": "uniform(increment=60)",
    "selector": "margin",
    "forecasting": {"family": "power"},
}


def of_arrays(ledger=None, form=np.asarray, costs=FEE_PRICES, **options):
    return dw.Campaign(costs, form(X[:150]), Y[:150], pool=form(X[150:]), ledger=ledger, **STEADY | options)


def of_items(ledger=None, pool=ITEMS[150:500], **options):
    options = STEADY | {"pool_id": "item", "ledger": ledger} | options
    return dw.Campaign(FEE_PRICES, ITEMS[:150], "label", pool=pool.drop("label"), **options)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix, pd.DataFrame, pl.DataFrame])
def test_a_file_orders_the_rows_that_memory_does_and_none_twice(form, tmp_path):
    in_memory, ordered = of_arrays(None, form, learner="logistic"), []
    of_arrays(path := tmp_path / "ledger.db", form, learner="logistic")
    for _ in range(2):
        campaigns = in_memory, dw.Campaign.open(path)
        one, other = (each.ask().pool_rows for each in campaigns)
        assert one.tolist() == other.tolist()
        assert [each.tell(labels=Y[150:][one]).paid for each in campaigns] == [44, 44]
        ordered += one.tolist()
    assert len(set(ordered)) == 120
    assert dw.Campaign.open(path).status().pool == in_memory.status().pool
    assert in_memory.status().pool.left == 630


def test_the_first_order_is_the_one_that_a_plan_names():
    forecast = dw.forecast_pool("naive-bayes", X[:150], Y[:150], X[150:], **QUICK["measuring"])
    order = dw.Campaign(FEE_PRICES, X[:150], Y[:150], pool=X[150:], **QUICK).ask()
    assert order.pool_rows.tolist() == dw.plan(forecast, FEE_PRICES).pool_rows.tolist()


def test_skipped_rows_are_not_paid_for_or_ordered_again_and_may_come_late():
    campaign = of_arrays()
    rows = campaign.ask().pool_rows
    labels = [None] * 10 + Y[150:][rows[10:]].tolist()
    delivery = campaign.tell(labels=labels)
    assert (delivery.examples, delivery.paid, codes(delivery)) == (50, 40, ["skipped-pool-rows"])
    assert codes(campaign.tell(labels=labels)) == ["repeated-delivery"]
    assert not np.isin(campaign.ask().pool_rows, rows).any()
    late = campaign.tell(labels=Y[150:][rows[:10]], pool_rows=rows[:10])
    assert (late.order, late.paid) == (1, pytest.approx(4))


def test_a_retry_after_the_next_order_does_not_label_other_rows():
    campaign = of_arrays()
    labels = Y[150:][campaign.ask().pool_rows]
    campaign.tell(labels=labels)
    campaign.ask()
    assert codes(campaign.tell(labels=labels)) == ["repeated-delivery"]


@pytest.mark.parametrize("return_rows", [False, True])
def test_the_rows_of_a_closed_order_return_only_on_request(return_rows):
    campaign = of_arrays()
    rows = campaign.ask().pool_rows
    campaign.close_order(return_rows=return_rows)
    assert np.isin(campaign.ask().pool_rows, rows).mean() == return_rows


@pytest.mark.parametrize(
    ("options", "bought"),
    [
        ({"budget": 100}, 120),
        ({"rounds": 1}, 60),
        ({"available": 240}, 90),
        ({"costs": FEE_PRICES.replace(per_example=None, packs={50: 20}), "rounds": 1}, 100),
        ({"schedule": "uniform(increment=500)"}, 750),
    ],
)
def test_the_loop_keeps_to_limits_price_lists_and_the_pool(options, bought):
    campaign = of_arrays(**options)
    assert campaign.run(lambda rows: Y[150:][rows]).bought == bought


def test_a_goal_sets_the_order():
    costs = dw.Costs(per_example=1)
    assert of_arrays(costs=costs, goal_error=0.4, schedule="adaptive").ask() is None
    now = of_arrays().measure().mean_error[-1]
    order = of_arrays(costs=costs, goal_error=0.9 * now, schedule="adaptive").ask()
    assert order.pool_rows.size == order.size > 0


def test_rows_with_no_label_can_be_the_pool():
    y = np.where(np.arange(900) % 6, np.nan, Y)
    campaign = dw.Campaign(FEE_PRICES, X, y, **STEADY)
    rows = campaign.ask().pool_rows
    assert np.isnan(y[rows]).all()
    assert campaign.tell(labels=Y[rows]).examples == 60


def test_a_campaign_with_no_labels_begins_with_random_rows():
    campaign = dw.Campaign(FEE_PRICES, pool=X, rounds=2, **QUICK)
    campaign.run(lambda rows: Y[rows])
    first, second = campaign.history().orders
    assert (first.random_rows.size, first.selector, second.delivered) == (100, "random", second.size)


def test_more_rows_join_the_pool_once(tmp_path):
    campaign = of_items(tmp_path / "ledger.db")
    addition = campaign.add_pool(ITEMS[100:].drop("label"))
    assert (addition.start, addition.added, addition.left_out) == (350, 200, 400)
    assert campaign.add_pool(ITEMS[600:].drop("label")).added == 0
    campaign.change(schedule="uniform(increment=1000)")
    whole = pl.concat([ITEMS[150:500], ITEMS[100:]])
    assert sorted(whole["item"][campaign.ask().pool_rows]) == ITEMS["item"][150:].to_list()


@pytest.mark.parametrize(
    ("pool", "message"),
    [
        (ITEMS[150:].drop("age"), "lack the column 'age'"),
        (ITEMS[150:].with_columns(weight=1), "unknown column 'weight'"),
        (ITEMS[150:].with_columns(age=pl.col("colour")), "'age' holds text"),
        (pl.concat([ITEMS[150:], ITEMS[200]]), "'000200' occurs more than once"),
    ],
)
def test_a_faulty_pool_is_refused_by_name_and_leaves_no_file(pool, message, tmp_path):
    with pytest.raises(dw.InputError, match=message):
        of_items(tmp_path / "ledger.db", pool)
    assert list(tmp_path.iterdir()) == []


def test_a_known_id_on_another_row_is_refused():
    with pytest.raises(dw.InputError, match="already has the 'item' '000200'"):
        of_items().add_pool(ITEMS[600].drop("label").with_columns(item=pl.lit("000200")))


@pytest.fixture
def sent(tmp_path):
    campaign = of_items(tmp_path / "ledger.db")
    campaign.ask()
    campaign.export_order(path := tmp_path / "next.csv")
    return campaign, labelled(path, ITEMS), path


@pytest.mark.parametrize(
    "resave",
    [
        lambda rows: rows.reverse(),
        lambda rows: rows["dataworth_id", "label"].rename(lambda name: name.replace("_", " ").title()),
        lambda rows: rows["dataworth_id", "label"],
        lambda rows: rows["label", "item"].cast({"item": int}),
        lambda rows: rows.drop("dataworth_id").with_columns(pl.col("label").str.to_uppercase()),
        lambda rows: rows.with_columns(pl.col("height").cast(float).round(3), note=pl.lit("unsure")),
        lambda rows: pl.concat([rows, rows[:5]]),
    ],
)
def test_the_file_may_come_back_changed_and_each_label_reaches_its_own_row(sent, resave):
    campaign, rows, path = sent
    resave(rows).write_csv(path)
    delivery = campaign.tell(path)
    assert (delivery.examples, delivery.paid, codes(delivery)) == (60, 44, [])
    assert (
        pl.read_parquet(delivery.rows).sort("item").rows() == ITEMS.join(rows, on="item", how="semi").rows()
    )
    assert campaign.tell(path).paid == 0


def test_a_part_leaves_the_order_open_for_the_rest(sent):
    campaign, rows, path = sent
    rows[:20].write_csv(path)
    campaign.tell(path)
    campaign.export_order(path)
    assert sorted(labelled(path, ITEMS)["item"]) == sorted(rows["item"][20:])
    rows.write_csv(path)
    assert (campaign.tell(path).examples, campaign.status().spent) == (40, 44)


@pytest.mark.parametrize("final", [False, True])
def test_a_file_with_no_label_filled_in_is_refused_and_changes_nothing(sent, final):
    campaign, rows, path = sent
    before = campaign.history()
    for blank in ({"data": path}, {"labels": [None] * 60}):
        with pytest.raises(dw.InputError, match=r"None of these rows has a label.*Order 1 is still open"):
            campaign.tell(**blank, final=final)
    assert campaign.history() == before
    assert campaign.tell(rows).examples == 60
    with pytest.raises(dw.InputError, match="None of these rows has a label"):
        campaign.tell(path)


@pytest.mark.parametrize(
    "skip_all",
    [lambda rows: [None] * rows.size, lambda rows: ITEMS[150:][rows].with_columns(label=None)],
    ids=["labels", "table"],
)
def test_the_loop_ends_when_every_row_is_skipped(skip_all):
    status = of_items().run(skip_all)
    assert (status.orders, status.open_order, status.spent, status.pool.skipped) == (1, None, 0, 60)


def test_labels_that_were_not_added_are_never_overwritten(sent):
    campaign, rows, path = sent
    rows.write_csv(path)
    with pytest.raises(dw.InputError, match="labels that have not been added"):
        campaign.export_order(path)
    ITEMS.write_csv(path)
    with pytest.raises(dw.InputError, match="not a file to label"):
        campaign.export_order(path)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda rows: rows.with_columns(pl.col("dataworth_id").reverse()), "id of one row and the values"),
        (lambda rows: rows.with_columns(pl.col("dataworth_id").str.head(-6) + "000000"), "no row with"),
        (lambda rows: pl.concat([rows, rows[0].with_columns(label=pl.lit("maybe"))]), "different labels"),
    ],
)
def test_a_file_that_would_mislabel_rows_is_refused(sent, spoil, message):
    campaign, rows, path = sent
    spoil(rows).write_csv(path)
    with pytest.raises(dw.InputError, match=message):
        campaign.tell(path)
    assert campaign.status().owned == 150


def test_a_withdrawn_delivery_is_awaited_again(sent):
    campaign, rows, _ = sent
    campaign.withdraw(campaign.tell(rows).number)
    assert (campaign.status().pool.waiting, campaign.status().spent) == (60, 0)


def test_rows_that_another_tool_chose_are_noticed_and_once_marked_do_not_score():
    X, y = noisy_rows(20_000)
    rows, _ = margin_sampling(X, y, [300, 700])
    campaign = dw.Campaign(FEE_PRICES, X[:300], y[:300], learner="logistic", measuring=QUICK["measuring"])
    assert "delivery-looks-chosen" not in codes(campaign.tell(X[300:700], y[300:700], dry_run=True))
    delivery = campaign.tell(X[rows[300:]], y[rows[300:]])
    assert codes(delivery) == ["delivery-looks-chosen", "unordered-delivery"]
    assert "overestimates the loss" in delivery.warnings[0].message
    unmarked = campaign.measure().mean_error[-1]
    campaign.withdraw(delivery.number)
    assert codes(campaign.tell(X[rows[300:]], y[rows[300:]], chosen=True)) == ["unordered-delivery"]
    assert campaign.measure().mean_error[-1] < unmarked / 2


def test_whole_groups_are_ordered_and_counted():
    rows = ITEMS.with_columns(item=pl.int_range(700) // 5)
    measuring = QUICK["measuring"] | {"groups": "item", "unit": "groups"}
    options = STEADY | {"measuring": measuring, "schedule": "uniform(increment=10)"}
    campaign = dw.Campaign(FEE_PRICES, rows[:300], "label", pool=rows[300:].drop("label"), **options)
    order = campaign.ask()
    assert (order.size, order.pool_rows.size) == (10, 50)
    assert str(campaign.tell(labels=rows["label"][300:][order.pool_rows])).startswith("Delivery 1: 10 groups")
