import json

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import make_classification
from sklearn.naive_bayes import GaussianNB

import dataworth as dw
from support.campaigns import FEE_PRICES, QUICK, codes, curve_up_to, doubling, table
from support.commands import run, run_json

X, Y = make_classification(24_000, 60, n_informative=30, class_sep=1.5, flip_y=0, random_state=0)
TEST = X[4000:], Y[4000:]


def true_error(rows):
    return np.mean(GaussianNB().fit(X[rows], Y[rows]).predict(TEST[0]) != TEST[1])


def bought_twice(costs=FEE_PRICES, ledger=None, **measuring):
    """Begins with 100 rows, and buys 100 and then 200 more."""
    options = {"learner": GaussianNB(), "measuring": QUICK["measuring"] | measuring, "schedule": "geometric"}
    campaign = dw.Campaign(costs, X[:100], Y[:100], ledger=ledger, **options)
    for owned in (100, 200):
        rows = slice(owned, owned + campaign.ask().size)
        campaign.tell(X[rows], Y[rows])
    return campaign


def test_with_a_fixed_test_set_the_saving_is_that_of_the_models_before_and_after():
    payoff = bought_twice(test=TEST, cv=None).payoff()

    errors = [true_error(slice(size)) for size in (100, 200, 400)]
    assert [(each.order, each.examples, each.spent) for each in payoff.orders] == [
        (1, 100, 60),
        (2, 200, 100),
    ]
    assert [each.error_before for each in payoff.orders] == pytest.approx(errors[:2])
    assert [each.error_after for each in payoff.orders] == pytest.approx(errors[1:])
    assert payoff.total.saving == pytest.approx(500_000 * (errors[0] - errors[2]) - 160)
    assert payoff.total.saving == pytest.approx(sum(each.saving for each in payoff.orders))
    assert payoff.scoring_rows == 20_000
    assert str(payoff).startswith("The data paid for itself.")


def test_a_correction_has_its_own_line_and_the_total_is_all_that_was_spent():
    labels = np.where(np.arange(200) < 40, 1 - Y[:200], Y[:200])
    options = {"learner": GaussianNB(), "measuring": QUICK["measuring"] | {"test": TEST, "cv": None}}
    campaign = dw.Campaign(
        FEE_PRICES, X[:100], labels[:100], schedule="uniform(increment=100)", goal_error=0.001, **options
    )
    campaign.ask()
    campaign.tell(X[100:200], labels[100:])
    campaign.ask()
    campaign.correct(labels=Y[:50], rows=np.arange(50), paid=25)
    campaign.tell(X[200:300], Y[200:300])
    payoff = campaign.payoff()

    errors = [np.mean(GaussianNB().fit(X[:n], labels[:n]).predict(TEST[0]) != TEST[1]) for n in (100, 200)]
    errors += [true_error(slice(size)) for size in (200, 300)]
    lines = [(each.order, each.correction, each.spent) for each in payoff.orders]
    assert lines == [(1, None, 60), (None, 1, 25), (2, None, 60)]
    assert [each.error_before for each in payoff.orders] == pytest.approx(errors[:3])
    assert payoff.total.spent == campaign.status().spent == 145
    assert payoff.total.saving == pytest.approx(500_000 * (errors[0] - errors[3]) - 145)
    assert payoff.total.saving == pytest.approx(sum(each.saving for each in payoff.orders))
    assert "correction 1" in str(payoff)


def test_lines_are_in_the_order_in_which_the_data_changed():
    labels = np.where(np.arange(200) < 160, Y[:200], 1 - Y[:200])
    options = {"learner": GaussianNB(), "measuring": QUICK["measuring"] | {"test": TEST, "cv": None}}
    campaign = dw.Campaign(FEE_PRICES, X[:100], Y[:100], schedule="geometric", supplier="a", **options)
    campaign.ask()
    campaign.tell(X[100:200], labels[100:], supplier="b", paid=5)
    campaign.correct(labels=Y[160:200], rows=np.arange(160, 200), paid=7)
    campaign.tell(X[200:300], Y[200:300])

    lines = campaign.payoff().orders

    assert [(each.order, each.correction) for each in lines] == [(None, None), (None, 1), (1, None)]
    assert lines[1].error_after == pytest.approx(true_error(slice(200)))
    assert lines[1].error_before > lines[1].error_after


def test_the_correction_of_a_regression_target_can_be_all_that_was_bought():
    targets = 10 * X[:200, 0]
    campaign = dw.Campaign(
        FEE_PRICES,
        X[:200, :2],
        targets + 300 * (np.arange(200) < 20),
        **QUICK | {"learner": "sklearn.linear_model.LinearRegression"},
    )
    campaign.correct(labels=targets[:20], rows=np.arange(20), paid=9)
    total = campaign.payoff().total
    assert (total.spent, total.examples) == (9, 0)
    assert total.error_before == pytest.approx(30, rel=0.3)
    assert total.error_after < 1


def test_without_a_test_set_the_interval_holds_the_saving_on_unseen_rows():
    total = bought_twice().payoff().total

    low, high = total.saving_interval
    assert 0 < low < 500_000 * (true_error(slice(100)) - true_error(slice(400))) - 160 < high


def test_rows_that_teach_nothing_did_not_pay():
    rng = np.random.default_rng(0)
    labels = np.arange(6000) % 2
    features = rng.normal(size=(6000, 2)) + 20 * labels[:, None]
    costs = FEE_PRICES.replace(predictions=1000)
    campaign = dw.Campaign(costs, features[:3000], labels[:3000], schedule="geometric", **QUICK)
    campaign.ask()
    campaign.tell(features[3000:], labels[3000:])

    payoff = campaign.payoff()

    assert payoff.total.saving == pytest.approx(-1220, abs=5)
    assert str(payoff).startswith("The data did not pay for itself.")


def test_the_promise_is_the_figure_of_the_plan_behind_the_order():
    campaign = dw.Campaign(FEE_PRICES, X[:200], Y[:200], available=3000, **QUICK)
    plan, size = campaign.plan(), campaign.ask().size
    campaign.tell(X[200 : 200 + size], Y[200 : 200 + size])

    [order] = campaign.payoff().orders

    assert order.promised == pytest.approx(plan.order_saving)
    assert order.promised_interval == pytest.approx(plan.order_saving_interval)


def test_all_money_is_counted_once():
    campaign = bought_twice()
    campaign.tell(X[400:450], Y[400:450], paid=7)
    campaign.ask()
    campaign.close_order(paid=11)

    payoff = campaign.payoff()

    assert [(each.order, each.examples, each.spent) for each in payoff.orders[2:]] == [
        (None, 50, 7),
        (3, 0, 11),
    ]
    assert payoff.orders[3].saving_interval == (-11, -11)
    assert payoff.total.spent == campaign.status().spent == 178


def test_no_model_is_trained_for_a_step_that_only_cost_money(monkeypatch):
    campaign, sizes, fit = bought_twice(test=TEST, cv=None), [], GaussianNB.fit
    campaign.ask()
    campaign.close_order(paid=11)
    monkeypatch.setattr(GaussianNB, "fit", lambda self, X, y: sizes.append(len(X)) or fit(self, X, y))

    *_, last, cancelled = campaign.payoff().orders

    assert sizes == [100, 200, 400]
    assert cancelled.error_before == cancelled.error_after == last.error_after


def test_an_interval_that_is_too_wide_comes_with_advice_that_narrows_it():
    campaign = dw.Campaign(FEE_PRICES, X[:500], Y[:500], **QUICK)
    campaign.tell(X[500:550], Y[500:550])
    first = campaign.payoff()
    [advice] = [each.message for each in first.warnings if each.code == "few-test-rows"]
    assert "550 test rows" in advice
    assert "--test FILE" in advice

    campaign.tell(X[550:2200], Y[550:2200])
    later = campaign.payoff()

    assert np.ptp(later.orders[0].saving_interval) < 0.6 * np.ptp(first.total.saving_interval)
    assert "few-test-rows" not in codes(later)


def test_chosen_rows_do_not_score_the_models():
    campaign = dw.Campaign(FEE_PRICES, X[:300], Y[:300], pool=X[300:4000], selector="margin", **QUICK)
    rows = 300 + campaign.ask().pool_rows
    campaign.tell(labels=Y[rows])

    payoff = campaign.payoff()

    low, high = payoff.total.gain_interval
    assert payoff.scoring_rows == 300
    assert low < true_error(np.arange(300)) - true_error(np.append(np.arange(300), rows)) < high


def test_errors_measured_elsewhere_are_read_from_the_latest_curve():
    campaign = doubling()
    campaign.ask()
    campaign.tell(curve_up_to(1600))

    payoff = campaign.payoff()

    assert payoff.total.saving == pytest.approx(500_000 * (2 / 800**0.5 - 2 / 1600**0.5) - 340)
    assert payoff.scoring_rows is None
    assert "not-rescored" in codes(payoff)


def test_a_campaign_with_a_goal_shows_the_fall_in_its_error():
    rows = table(400)
    campaign = dw.Campaign(dw.Costs(per_example=1), rows[:200], "label", goal_error=0.2, **QUICK)
    campaign.tell(rows[200:])

    payoff = campaign.payoff()

    assert payoff.total.saving is None
    assert "fall (90%)" in str(payoff)
    assert json.loads(json.dumps(payoff.to_dict()))["total"]["spent"] == 200


def test_a_change_in_the_price_of_errors_is_pointed_out():
    campaign = bought_twice()
    campaign.change(costs=FEE_PRICES.replace(per_error=50))
    assert "prices-changed" in codes(campaign.payoff())


def test_a_promise_for_more_than_has_arrived_is_pointed_out():
    campaign = dw.Campaign(FEE_PRICES, X[:100], Y[:100], learner=GaussianNB(), measuring=QUICK["measuring"])
    end = 100 + campaign.ask().size
    campaign.tell(X[100:140], Y[100:140])
    assert "part-delivered" in codes(campaign.payoff())
    campaign.tell(X[140:end], Y[140:end])
    assert "part-delivered" not in codes(campaign.payoff())


def test_a_campaign_that_bought_nothing_says_so():
    with pytest.raises(dw.InputError, match="has not bought anything"):
        doubling().payoff()


@pytest.mark.parametrize(("error", "word"), [(0.25, "above"), (0.02, "below")])
def test_a_measurement_outside_its_forecast_makes_the_next_plan_not_confident(error, word):
    campaign = dw.Campaign(FEE_PRICES, curve_up_to(800))
    total = 800 + campaign.ask().size
    campaign.tell(dw.Curve([total], [error], eval_rows=5000))

    plan = campaign.plan()

    [warning] = [each for each in plan.warnings if each.code == "outside-forecast"]
    assert word in warning.message
    assert not plan.confident


def test_a_measurement_within_its_forecast_leaves_the_plan_confident():
    campaign = dw.Campaign(FEE_PRICES, curve_up_to(800))
    campaign.tell(curve_up_to(800 + campaign.ask().size))
    assert campaign.plan().confident


@pytest.mark.parametrize("share", [0, 0.03])
def test_a_few_flipped_labels_are_noticed(share):
    rng = np.random.default_rng(1)
    labels = rng.integers(2, size=20_000)
    rows = pl.DataFrame(rng.normal(size=(20_000, 40)) + 0.7 * labels[:, None]).with_columns(label=labels)
    costs = FEE_PRICES.replace(predictions=10**7)
    campaign = dw.Campaign(costs, rows[:1000], "label", learner="naive-bayes", sizes=[4000, 8000, 16000])
    bought = rows[1000:][: campaign.ask().size]
    campaign.tell(
        bought.with_columns(pl.col("label") ^ pl.Series(rng.random(bought.height) < share).cast(int))
    )

    assert ("outside-forecast" in codes(campaign.plan())) == bool(share)


def test_the_command_prints_what_python_gives(tmp_path):
    rows, ledger = table(400), tmp_path / "labels.db"
    costs = FEE_PRICES.replace(currency="€")
    campaign = dw.Campaign(costs, rows[:200], "label", ledger=ledger, schedule="geometric", **QUICK)
    campaign.ask()
    campaign.tell(rows[200:])

    assert run_json("campaign", "payoff", ledger) == campaign.payoff().to_dict()
    assert "For €100, the error went from" in run("campaign", "payoff", ledger).stdout
