"""Asking and telling, with errors measured elsewhere."""

import pickle
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dataworth as dw
from support.campaigns import FEE_PRICES, codes, curve_up_to, doubling, supplier_of_curves


@pytest.fixture(params=["memory", "file"])
def campaign(request, tmp_path):
    return doubling(tmp_path / "ledger.db" if request.param == "file" else None, budget=5000)


def test_asking_again_gives_the_open_order_and_no_second_one(campaign):
    first, again = campaign.ask(), campaign.ask()
    assert (first.number, first.size, first.cost, first.is_new) == (1, 800, 340, True)
    assert (again, again.is_new) == (first, False)
    status = campaign.status()
    assert (status.stage, status.orders, status.spent) == ("waiting", 1, 0)
    assert (status.committed, status.budget_left) == (340, 4660)


def test_a_short_delivery_leaves_the_order_open_for_the_rest(campaign):
    campaign.ask()
    assert campaign.tell(curve_up_to(1000)).paid == 20 + 80
    assert (campaign.ask().outstanding, campaign.status().committed) == (600, 240)
    assert campaign.tell(curve_up_to(1600)).paid == 240
    assert (campaign.status().open_order, campaign.status().spent) == (None, 340)


def test_a_late_delivery_counts_towards_its_closed_order_at_that_order_s_price(campaign):
    campaign.ask()
    campaign.tell(curve_up_to(1000), final=True)
    campaign.change(costs=FEE_PRICES.replace(per_example=1))
    assert (campaign.ask().size, campaign.ask().cost) == (1000, 1020)
    late = campaign.tell(curve_up_to(1600), order=1)
    assert (late.order, late.paid, codes(late)) == (1, 240, ["late-delivery"])
    assert campaign.status().open_order.outstanding == 1000


def test_the_same_delivery_counts_once_however_late_it_is_repeated(campaign):
    for total in (1600, 3200):
        campaign.ask()
        campaign.tell(curve_up_to(total))
    campaign.ask()
    before = campaign.history()
    for total in (800, 1600, 3200):
        again = campaign.tell(curve_up_to(total), paid=99)
        assert (again.examples, again.paid, codes(again)) == (
            0,
            0,
            ["repeated-delivery", "payment-not-counted"],
        )
    assert campaign.history() == before


def test_what_was_paid_is_never_charged_again(campaign):
    campaign.ask()
    campaign.tell(curve_up_to(1000), paid=340)
    assert campaign.status().committed == 0
    campaign.tell(curve_up_to(1600))
    assert campaign.status().spent == 340


def test_surplus_and_unordered_deliveries_are_kept_and_warned_of(campaign):
    campaign.ask()
    surplus = campaign.tell(curve_up_to(1700))
    assert (surplus.examples, surplus.paid, codes(surplus)) == (900, 340, ["surplus"])
    unordered = campaign.tell(curve_up_to(21_700))
    assert (unordered.order, unordered.paid) == (None, 8020)
    assert codes(unordered) == ["unordered-delivery", "over-budget"]
    assert campaign.ask() is None


def test_a_cancelled_order_costs_only_its_charge_and_uses_no_round():
    campaign = doubling(rounds=1)
    campaign.ask()
    assert campaign.close_order(paid=15).spent == 15
    with pytest.warns(dw.DataworthWarning, match="already has a charge of 15"):
        assert campaign.close_order(1, paid=15).spent == 15
    assert campaign.ask().number == 2
    campaign.tell(curve_up_to(1600))
    assert (campaign.ask(), campaign.status().spent, campaign.status().stage) == (None, 355, "stopped")


def test_nothing_more_is_ordered_until_a_delivery_is_measured(campaign):
    campaign.ask()
    assert campaign.tell(owned=1600).examples == 800
    assert campaign.tell(owned=1600).examples == 0
    assert campaign.status().stage == "unmeasured"
    with pytest.raises(dw.InputError, match="Measure the loss with all of them"):
        campaign.ask()
    campaign.tell(dw.Curve([1280], [0.15], eval_rows=5000), owned=1600)
    assert campaign.status().curve.sizes.tolist() == [100, 200, 400, 800, 1280]
    assert (campaign.ask().size, campaign.status().spent) == (1600, 340)


def test_a_stop_is_recorded_once_and_new_prices_can_undo_it(campaign):
    campaign.change(costs=FEE_PRICES.replace(per_example=400))
    assert campaign.ask() is campaign.ask() is None
    assert [plan.fields["verdict"] for plan in campaign.history().plans] == ["stop"]
    campaign.change(costs=FEE_PRICES, budget=None)
    assert campaign.ask().size == 800
    assert [terms.budget for terms in campaign.history().terms] == [5000, 5000, None]


def test_a_withdrawn_delivery_leaves_things_as_they_were(campaign):
    campaign.ask()
    before = campaign.status()
    wrong = campaign.tell(curve_up_to(1000), paid=9999, final=True)
    assert campaign.ask() is None
    assert campaign.withdraw(wrong.number) == campaign.withdraw(wrong.number)
    assert campaign.status() == before
    assert "Delivery 1 was withdrawn" in str(campaign.history())

    right = campaign.tell(curve_up_to(1000), final=True)
    campaign.withdraw(wrong.number)
    assert (right.number, campaign.status().spent) == (2, 100)
    campaign.ask()
    with pytest.raises(dw.InputError, match="depends on it"):
        campaign.withdraw(right.number)


def test_previews_write_nothing(campaign):
    assert campaign.plan().buy == 800
    campaign.ask()
    before = campaign.history()
    assert "open-order" in codes(campaign.plan())
    assert campaign.tell(curve_up_to(1600), dry_run=True).paid == 340
    assert campaign.history() == before


@pytest.mark.parametrize("total", [1600, 1234])
def test_the_forecast_of_the_day_is_set_beside_what_was_measured(campaign, total):
    campaign.ask()
    campaign.tell(curve_up_to(total), final=True)
    outcome, forecast = campaign.history().orders[0].outcome, dw.forecast(curve_up_to(800))
    assert (outcome.size, outcome.measured) == (total, pytest.approx(0.1 + 2 / np.sqrt(total)))
    assert outcome.expected == pytest.approx(forecast.error(total), rel=1e-3)
    assert outcome.interval == pytest.approx(forecast.interval(total), rel=1e-3)


def test_its_values_survive_pickling(campaign):
    campaign.ask()
    campaign.tell(curve_up_to(1000))
    for value in (campaign.status(), campaign.history()):
        assert pickle.loads(pickle.dumps(value)) == value


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda c: c.tell(curve_up_to(700)), "Give the number that you own in all"),
        (lambda c: c.tell(curve_up_to(1600), owned=900), "trained on 1,600"),
        (lambda c: c.tell(curve_up_to(1600).replace(metric="mse")), "metric is 'mse'"),
        (lambda c: c.tell(curve_up_to(1600), order=3), "There is no order 3"),
        (lambda c: c.tell(curve_up_to(1600), paid=-1), "at least 0"),
        (lambda c: c.tell(np.ones((9, 2)), np.ones(9)), "has no rows to add these to"),
        (lambda c: c.tell(), "Give rows"),
        (lambda c: c.withdraw(1), "not the latest"),
        (lambda c: c.close_order(), "No order is open"),
        (lambda c: c.change(budjet=1), "Did you mean 'budget'"),
        (lambda c: c.change(available=5), "below the 800"),
        (lambda c: c.change(costs=dw.Costs(per_example=1)), "or a goal_error"),
        (lambda c: c.run(None), "Give a function"),
    ],
)
def test_a_slip_is_refused_and_changes_nothing(attempt, message):
    campaign = doubling()
    before = campaign.history()
    with pytest.raises(dw.InputError, match=message):
        attempt(campaign)
    assert campaign.history() == before


@settings(max_examples=25)
@given(
    st.lists(st.tuples(st.floats(0.05, 1), st.booleans(), st.booleans()), max_size=6), st.floats(100, 3000)
)
def test_the_money_adds_up_and_stays_within_the_budget(deliveries, budget):
    steady = SimpleNamespace(name="steady", next_size=lambda state: state.owned + 500)
    campaign = doubling(budget=budget, schedule=steady, forecasting={"family": "power"})
    owned = 800
    for share, final, twice in deliveries:
        if (order := campaign.ask()) is None:
            break
        owned += max(int(share * order.outstanding), 1)
        for _ in range(1 + twice):
            campaign.tell(curve_up_to(owned), final=final)
    status, filled = campaign.status(), sum(order.delivered > 0 for order in campaign.history().orders)
    assert status.owned == owned
    assert status.spent == pytest.approx(0.4 * (owned - 800) + 20 * filled)
    assert status.spent + status.committed <= budget + 1e-9


@pytest.mark.parametrize("schedule", ["adaptive", "uniform", "geometric", "straw-man", "projective"])
def test_every_schedule_runs_to_its_end_within_a_price_list(schedule):
    costs = dw.Costs(packs={1000: 600, 5000: 2500}, per_order=500, per_error=50, predictions=100_000)
    campaign, calls = doubling(costs=costs, schedule=schedule, budget=10_000), []
    status = campaign.run(supplier_of_curves(campaign, calls))
    assert (status.stage, status.owned) == ("stopped", 800 + sum(calls))
    assert calls
    assert status.spent == costs.order_cost(calls).sum() <= 10_000


@pytest.mark.parametrize("schedule", ["adaptive", "uniform", "geometric"])
def test_a_goal_is_reached_with_no_price_per_error(schedule):
    campaign = doubling(costs=dw.Costs(per_example=0.4), schedule=schedule, goal_error=0.13, budget=20_000)
    status = campaign.run(supplier_of_curves(campaign, []))
    assert status.stage == "stopped"
    assert 4445 <= status.owned <= 15_000  # 0.1 + 2 / sqrt(4,445) is the goal.


def test_projective_jumps_once_even_if_the_new_curve_promises_more():
    campaign, calls = doubling(schedule="projective"), []
    campaign.run(supplier_of_curves(campaign, calls))
    assert calls == [dw.plan(curve_up_to(800), FEE_PRICES, schedule="projective").buy]
    steeper = dw.Curve(
        campaign.status().curve.sizes, np.geomspace(0.9, 0.3, campaign.status().curve.sizes.size)
    )
    campaign.tell(steeper)
    assert dw.plan(steeper, FEE_PRICES, schedule="projective").buy > 0
    assert campaign.ask() is None


def test_a_budget_of_three_packs_buys_all_three():
    costs = dw.Costs(packs={800: 100.3}, per_error=500, predictions=100_000)
    campaign = doubling(costs=costs, budget=300.9, schedule="uniform")
    assert campaign.run(supplier_of_curves(campaign, [])).bought == 2400


def test_a_size_beyond_what_was_available_is_on_sale_once_more_is():
    campaign = doubling(sizes=[1600], available=1000)
    assert campaign.ask() is None
    campaign.change(available=None)
    assert campaign.ask().size == 800


def test_a_charge_for_an_order_that_has_come_whole_counts_once(campaign):
    campaign.ask()
    campaign.tell(owned=1600)
    assert codes(campaign.tell(curve_up_to(1600), paid=400)) == ["payment-not-counted"]
    assert codes(campaign.close_order(1, paid=60)) == []
    with pytest.warns(dw.DataworthWarning, match="again=True"):
        retry = campaign.close_order(1, paid=60)
    assert (retry.spent, codes(retry), campaign.status().budget_left) == (400, ["payment-not-counted"], 4600)
    assert campaign.close_order(1, paid=60, again=True).spent == campaign.status().spent == 460


def test_a_payment_or_a_closing_that_brings_no_examples_is_reported(campaign):
    campaign.ask()
    campaign.tell(owned=1000)
    again = campaign.tell(owned=1000, paid=250, final=True)
    assert codes(again) == ["repeated-delivery", "payment-not-counted", "order-not-closed"]
    assert "the 250 paid was not counted, and the total spent is still 100" in again.warnings[1].message
    assert codes(campaign.tell(curve_up_to(1000), final=True)) == ["order-not-closed"]
    assert (campaign.status().stage, campaign.status().spent) == ("waiting", 100)
    campaign.close_order()
    assert codes(campaign.tell(owned=1000, final=True)) == ["repeated-delivery"]
