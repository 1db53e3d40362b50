"""A campaign whose orders go to suppliers that may not be trusted."""

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression

import dataworth as dw
from support.campaigns import FEE_PRICES, QUICK, codes, curve_up_to, doubling, table

RNG = np.random.default_rng(0)
X = RNG.normal(size=(8000, 4))
Y = (X[:, 0] + 0.5 * RNG.normal(size=8000) > 0).astype(int)
# Easy to learn, and often wrong.
BIASED = (X[:, 0] + 2 * X[:, 1] > 0).astype(int)
CHEAP = FEE_PRICES.replace(per_example=0.05, per_order=0)
STEADY = QUICK | {
    "learner": "logistic",
    "goal_error": 0.001,
    "budget": 10_000,
    "schedule": "uniform(increment=1200)",
    "forecasting": {"family": "power"},
}


def from_llm(ledger=None, **options):
    return dw.Campaign(CHEAP, X[:400], Y[:400], ledger=ledger, supplier="llm", **STEADY | options)


def true_error(campaign):
    return np.mean(LogisticRegression().fit(*campaign.data()).predict(X[5000:]) != Y[5000:])


def test_only_trusted_labels_score_the_fits_until_the_supplier_is_trusted(tmp_path):
    campaign = from_llm(path := tmp_path / "ledger.db")
    order = campaign.ask()
    assert (order.supplier, codes(order.plan)[-1]) == ("llm", "untested-supplier")
    assert not order.plan.fields["confident"]
    assert campaign.tell(X[400:1600], BIASED[400:1600]).supplier == "llm"

    campaign = dw.Campaign.open(path)
    curve, payoff = campaign.measure(), campaign.payoff()
    assert curve.mean_error[-1] == pytest.approx(true_error(campaign), abs=0.04)
    assert curve.mean_error[0] < curve.mean_error[-1] - 0.1, "the supplier's rows come last"
    assert "untested-supplier" not in codes(campaign.plan())
    assert (payoff.scoring_rows, payoff.total.saving < 0) == (400, True)
    campaign.change(trusted="llm")
    assert campaign.measure().mean_error[-1] < true_error(campaign) - 0.1


def test_with_a_pool_only_trusted_random_rows_score():
    campaign = from_llm(pool=X[400:5000], selector="margin")
    rows = campaign.ask().pool_rows
    assert campaign.tell(labels=BIASED[400:][rows]).supplier == "llm"
    curve = campaign.measure()
    assert curve.eval_rows[curve.n == curve.n.max()].sum() == 400
    assert curve.mean_error[-1] == pytest.approx(true_error(campaign), abs=0.05)


@pytest.mark.parametrize(
    ("selector", "test", "is_warned"),
    [("margin", None, True), ("random", None, False), ("margin", (X[6000:], Y[6000:]), False)],
)
def test_chosen_rows_with_untrusted_labels_need_a_fixed_test_set(selector, test, is_warned):
    measuring = QUICK["measuring"] | ({"test": test, "cv": None} if test else {})
    campaign = from_llm(pool=X[400:5000], selector=selector, measuring=measuring)
    campaign.tell(labels=Y[400:][campaign.ask().pool_rows])
    plan = campaign.plan()
    advice = [each.message for each in plan.warnings if each.code == "test-rows-reused" and each.serious]
    assert ["--test FILE" in each for each in advice] == [True] * is_warned
    assert not (is_warned and plan.confident)


def test_a_supplier_keeps_its_prices_and_an_open_order_keeps_its_supplier():
    campaign = doubling(supplier="experts", trusted="experts")
    campaign.ask()
    llm = dw.Supplier("llm", labels="llm", costs=dw.Costs(per_example=0.05))
    assert campaign.change(supplier=llm).costs == CHEAP
    assert "800 examples from experts towards order 1, for 340" in str(campaign.tell(curve_up_to(1600)))
    assert (campaign.ask().supplier, campaign.ask().cost) == ("llm", 80)
    assert campaign.change(supplier="experts").costs == FEE_PRICES
    with pytest.raises(dw.InputError, match="no prices for the supplier 'expert'"):
        campaign.change(supplier="expert")


def test_the_accounts_are_in_one_currency():
    campaign = doubling(costs=FEE_PRICES.replace(currency="$"))
    assert str(campaign.ask()) == "Order 1: 800 examples for $340."
    assert str(campaign.tell(curve_up_to(1600))).endswith("for $340.")
    with pytest.raises(dw.InputError, match="prices are in EUR"):
        campaign.change(supplier=dw.Supplier("llm", labels="llm", costs=CHEAP.replace(currency="EUR")))
    campaign.change(costs=CHEAP)
    with pytest.raises(dw.InputError, match=r"already spent or ordered in \$"):
        campaign.change(costs=CHEAP.replace(currency="EUR"))


def test_the_currency_can_change_until_money_is_due():
    campaign = doubling(costs=FEE_PRICES.replace(currency="$"))
    campaign.change(costs=FEE_PRICES.replace(currency="EUR"))
    campaign.ask()
    with pytest.raises(dw.InputError, match="already spent or ordered in EUR"):
        campaign.change(costs=FEE_PRICES.replace(currency="$"))


def test_another_suppliers_rows_do_not_fill_the_order():
    campaign = from_llm(trusted="experts")
    campaign.ask()
    with pytest.raises(dw.InputError, match="say what this delivery cost"):
        campaign.tell(X[400:500], Y[400:500], supplier="experts")
    delivery = campaign.tell(X[400:500], Y[400:500], supplier="experts", paid=40)
    assert (delivery.order, campaign.ask().outstanding) == (None, 1200)


def test_rows_that_could_be_either_suppliers_are_refused():
    campaign = from_llm()
    campaign.ask()
    campaign.close_order()
    campaign.change(supplier="experts", costs=FEE_PRICES, trusted="experts")
    with pytest.raises(dw.InputError, match="may be late for order 1"):
        campaign.tell(X[400:500], Y[400:500])
    assert campaign.tell(X[400:500], Y[400:500], order=1).supplier == "llm"


def test_pool_rows_of_two_suppliers_cannot_share_a_delivery():
    campaign = from_llm(pool=X[400:900], schedule="uniform(increment=50)")
    first = campaign.ask().pool_rows
    campaign.close_order()
    campaign.change(supplier="experts", costs=FEE_PRICES, trusted="experts")
    rows = np.append(first, campaign.ask().pool_rows)
    with pytest.raises(dw.InputError, match="different suppliers"):
        campaign.tell(labels=Y[400:][rows], pool_rows=rows)
    assert "other-supplier" in codes(campaign.tell(labels=Y[400:][rows], pool_rows=rows, supplier="experts"))


def test_with_no_trusted_labels_nothing_is_measured():
    campaign = dw.Campaign(CHEAP, supplier="llm", **STEADY)
    campaign.tell(X[:300], BIASED[:300])
    with pytest.raises(dw.InputError, match="Add 100 or more from a supplier that you trust"):
        campaign.ask()


@pytest.mark.parametrize(("column", "trusted"), [("llm", ()), ("label", ("offer",))])
def test_a_supplier_is_trusted_if_its_labels_are_the_target_and_its_column_is_no_feature(column, trusted):
    pilot = table(150).with_columns(**{column: pl.col("label")})
    campaign = dw.Campaign(
        CHEAP, pilot, "label", supplier=dw.Supplier("offer", labels=column, costs=CHEAP), **QUICK
    )
    assert (campaign.status().terms.trusted, campaign.data()[0].columns) == (
        trusted,
        ["height", "age", "colour"],
    )
