"""From whom to buy, how many, and with how many votes."""

import json
import pickle
from functools import partial

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB

import dataworth as dw
from support.suppliers import QUICK, STAKES, biased, compare, flipped, offer, pilot

X, Y = pilot()
EXPERTS = offer("experts", Y, 1)
# For tests whose result does not depend on an accurate curve.
FEW_FITS = {"cv": 2, "sizes": [50, 100, 200]}


def codes(result):
    return {each.code for each in result.warnings}


@pytest.fixture(scope="module")
def choice():
    cheap = offer("good", flipped(Y, 0.03), 0.05), offer("biased", biased(X, Y), 0.01)
    return compare(X, Y, EXPERTS, *cheap, rounds=None)


def test_an_accurate_cheap_supplier_beats_experts_and_a_cheaper_biased_one(choice):
    assert list(choice.plans) == ["good", "experts", "biased"]
    assert choice.cheapest == "good"
    assert choice.plan.order_cost == pytest.approx(0.05 * choice.plan.buy)
    assert f"Buy labels for {choice.plan.buy:,} more examples from good" in str(choice)


def test_the_trusted_suppliers_plan_is_the_ordinary_one(choice):
    alone = dw.plan(dw.measure(GaussianNB(), X, Y, **QUICK), EXPERTS.costs)
    for name in ("buy", "best_size", "total_cost", "saving_interval"):
        assert getattr(choice.plans["experts"], name) == pytest.approx(getattr(alone, name))


def test_every_plan_starts_from_the_trusted_rows_and_what_they_cost(choice):
    start = choice.plans["experts"]
    for plan in choice.plans.values():
        assert (plan.owned, plan.cost_items.owned_examples) == (400, 400)
        assert plan.current_error == pytest.approx(start.current_error)
        assert plan.forecast.interval(400) == pytest.approx(start.forecast.interval(400))
        assert plan.total_cost == pytest.approx(plan.cost_items.total)


def test_only_trusted_labels_score_the_fits():
    """A supplier that swaps the classes is consistent with itself, and wrong on the trusted labels."""
    found = compare(X, Y, EXPERTS, offer("swapped", 1 - Y, 0.001), **FEW_FITS)
    right, wrong = (each.curve.mean_error for each in found.options)
    assert wrong == pytest.approx(1 - right)
    assert (found.cheapest, found.plans["swapped"].buy) == ("experts", 0)
    assert "labels-at-chance" in codes(found)


def test_agreement_is_the_share_of_equal_labels_with_its_interval(choice):
    same, agreement = int(np.sum(biased(X, Y) == Y)), choice.agreement["biased"]
    assert (agreement.rows, agreement.share) == (400, same / 400)
    assert agreement.interval == pytest.approx(stats.beta.interval(0.9, same + 0.5, 400.5 - same), abs=0.002)


def test_systematic_errors_are_warned_of_and_random_ones_are_not(choice):
    [warning] = [each for each in choice.warnings if each.code == "systematic-errors"]
    assert "errors of biased" in warning.message
    assert f"{biased(X, Y).mean():.0%} of the rows as '1'" in warning.message
    assert compare(X, Y, offer("crowd", flipped(Y, 0.25), 0.1)).agreement["crowd"].pattern is None


def test_two_suppliers_that_are_alike_are_too_close_to_call():
    found = compare(X, Y, offer("a", flipped(Y, 0.1, 1), 0.1), offer("b", flipped(Y, 0.1, 2), 0.1))
    assert found.too_close_to_call
    assert {found.cheapest, *found.rivals} == {"a", "b"}
    assert "too close to call" in str(found)


def test_the_same_labels_at_a_twentieth_of_the_price_are_a_clear_choice():
    found = compare(X, Y, EXPERTS, offer("llm", Y, 0.05))
    assert (found.cheapest, found.too_close_to_call) == ("llm", False)


def test_a_free_gain_is_counted_once():
    found = compare(X, Y, EXPERTS, offer("llm", flipped(Y, 0.05), 0.05), fp_cost=1, fn_cost=9)
    assert [[gain.code for gain in plan.free_gains] for plan in found.plans.values()] == [["threshold"]] * 2


def test_where_nothing_pays_the_most_accurate_supplier_leads_and_none_is_a_rival():
    found = compare(
        X,
        Y,
        offer("crowd", flipped(Y, 0.2), 0.5, predictions=10),
        offer("experts", Y, 1, predictions=10),
        **FEW_FITS,
    )
    assert (found.cheapest, found.plan.buy, found.too_close_to_call) == ("experts", 0, False)
    assert str(found).startswith("Buy no more labels")


@pytest.mark.parametrize(
    ("budget", "crowd_price", "said"),
    [
        (20, 25, "Buy no more labels: your limits allow no order."),
        (2_000, 1_000, "Buy no more labels: every order that your limits allow should cost more"),
        (2_000, 0.1, "Within your limits, no order from another supplier should save more"),
    ],
)
def test_labels_that_the_budget_cannot_buy_are_not_called_a_loss(budget, crowd_price, said):
    offers = offer("experts", Y, 1, min_order=2_500), offer("crowd", flipped(Y, 0.05), crowd_price)
    assert said in str(compare(X, Y, *offers, budget=budget, **FEW_FITS))


def test_more_votes_are_bought_where_rows_are_scarce_and_votes_are_cheap():
    votes = [flipped(Y, 0.25, seed) for seed in range(5)]
    found = compare(X, Y, offer("crowd", votes, 0.001), available=2_000)
    assert (found.votes, found.plan.buy) == ({"crowd": 5}, 1_600)
    assert found.plan.order_cost == pytest.approx(1_600 * 5 * 0.001)
    assert found.options[-1].agreement.share == np.mean((np.sum(votes, axis=0) > 2) == Y)
    assert "with 5 votes on each" in str(found)


def test_votes_that_repeat_each_other_are_not_bought():
    assert compare(X, Y, offer("crowd", [flipped(Y, 0.05)] * 3, 0.1), **FEW_FITS).votes == {"crowd": 1}


@pytest.mark.parametrize(
    "prices",
    [
        {"tiers": {1: 0.1, 1_000: 0.06, 2_002: 0.02}, "tiering": "graduated", "per_order": 20},
        {"tiers": {1: 0.1, 1_000: 0.06}, "tiering": "all-units", "min_order": 100},
        {"packs": {900: 50, 3_000: 120}},
    ],
)
def test_a_price_list_counts_labels_and_not_rows(prices):
    costs = dw.Costs(**prices, **STAKES)
    crowd = dw.Supplier("crowd", labels=[flipped(Y, 0.1, seed) for seed in range(3)], costs=costs)
    rows = np.arange(2_500)
    assert compare(X, Y, crowd, **FEW_FITS).options[1].plan.costs.order_cost(rows) == pytest.approx(
        costs.order_cost(3 * rows)
    )


@pytest.mark.parametrize(
    ("prices", "rows", "bill"),
    [
        ({"packs": {1_000: 50, 10_000: 400}}, 3_330, 400),
        ({"packs": {1_010: 50, 10_000: 400}}, 10_000, 1_200),
        ({"packs": {1_000: 50}, "min_order": 1_000}, 333, 50),
        ({"packs": {1_000: 50}, "min_order": 1_001}, 333, np.inf),
    ],
)
def test_packs_need_not_divide_by_the_number_of_votes(prices, rows, bill):
    costs = dw.Costs(**prices, **STAKES)
    crowd = dw.Supplier("crowd", labels=[flipped(Y, 0.1, seed) for seed in range(3)], costs=costs)
    found = compare(X, Y, crowd, available=20_000, **FEW_FITS)
    assert found.options[1].plan.costs.order_cost(rows) == bill


def test_an_order_with_votes_is_listed_as_the_supplier_sells_it(tmp_path):
    costs = dw.Costs(packs={900: 9}, **STAKES, currency="$")
    crowd = dw.Supplier("crowd", labels=[flipped(Y, 0.25, seed) for seed in range(3)], costs=costs)
    found = compare(X, Y, crowd, available=len(Y) + 600, **FEW_FITS)
    found.report(tmp_path / "page.html")
    order = "The order is for 1,800 labels. It consists of 2 packs of 900 at $9 each."
    assert order in (tmp_path / "page.html").read_text()


def test_with_few_trusted_rows_it_says_how_many_to_get():
    X, y = pilot(80)
    found = compare(X, y, offer("experts", y, 1), offer("crowd", flipped(y, 0.1), 0.1))
    assert found.trusted_rows_needed == 120
    assert not any(plan.confident for plan in found.plans.values())
    assert "120 more rows" in str(found)
    assert "may settle" not in str(found)


def test_rows_with_only_a_cheap_label_train_and_are_owned_but_never_score():
    X, y = pilot(1_200)
    trusted = np.where(np.arange(1_200) < 300, y, np.nan)
    found = compare(X, trusted, offer("experts", trusted, 1), offer("llm", flipped(y, 0.05), 0.05))
    curve = found.plans["llm"].curve
    assert curve.sizes[-1] > 900
    assert curve.eval_rows[curve.n == curve.sizes[-1]].sum() == 300
    assert {plan.owned for plan in found.plans.values()} == {1_200}
    assert found.plan.cost_items.owned_examples == pytest.approx(300 + 900 * 0.05)
    assert found.plans["experts"].current_error == pytest.approx(found.plans["llm"].current_error)
    assert "unlabelled-rows" not in codes(found)


def test_a_long_curve_of_noisy_labels_does_not_promise_less_error_than_is_possible():
    """No model errs less than the distance between the two classes allows."""
    X, y = pilot(4_000)
    trusted = np.where(np.arange(4_000) < 400, y, np.nan)
    found = compare(X, trusted, offer("experts", trusted, 1), offer("crowd", flipped(y, 0.2), 0.05))
    assert found.plan.owned == 4_000
    assert found.plan.current_error == pytest.approx(stats.norm.sf(0.25 * 60**0.5 / 2), abs=0.05)


def test_owned_labels_that_harm_the_model_are_left_out():
    X, y = pilot(1_200)
    trusted = np.where(np.arange(1_200) < 300, y, np.nan)
    found = compare(
        X, trusted, offer("experts", trusted, 1), offer("llm", np.where(X[:, 0] > -0.6, 1, y), 0.05)
    )
    assert "harmful-labels" in codes(found)
    assert (found.cheapest, found.plan.owned) == ("experts", 300)


def test_a_goal_is_reached_by_the_supplier_that_can():
    offers = [
        dw.Supplier(name, labels=labels, costs=dw.Costs(per_example=price))
        for name, labels, price in [("biased", biased(X, Y), 0.01), ("experts", Y, 1)]
    ]
    now = dw.measure(GaussianNB(), X, Y, **QUICK).mean_error[-1]
    found = compare(X, Y, *offers, goal_error=now - 0.01, confidence=0.6)
    assert (found.cheapest, found.too_close_to_call) == ("experts", False)
    assert found.plans["biased"].goal.chance < 0.6 <= found.plan.goal.chance


@pytest.fixture(scope="module")
def for_a_goal():
    offers = [
        dw.Supplier(name, labels=labels, costs=dw.Costs(per_example=price))
        for name, labels, price in [("good", flipped(Y, 0.02), 0.01), ("experts", Y, 1)]
    ]
    now = dw.measure(GaussianNB(), X, Y, **QUICK).mean_error[-1]
    return partial(compare, X, Y, *offers, goal_error=now - 0.01, available=5_000)


def test_for_a_goal_a_supplier_at_many_times_the_price_is_no_rival(for_a_goal):
    found = for_a_goal(confidence=0.6)
    assert found.plans["experts"].goal.status == "reachable"
    assert (found.cheapest, found.too_close_to_call) == ("good", False)


def test_a_cheap_supplier_that_just_misses_the_confidence_asked_is_a_rival(for_a_goal):
    chances = [plan.goal.chance for plan in for_a_goal().plans.values()]
    found = for_a_goal(confidence=np.mean(chances))
    assert (found.cheapest, found.rivals) == ("experts", ("good",))


def test_the_plot_has_a_line_for_each_supplier_and_all_start_at_one_cost(choice):
    lines = {line.get_label(): line.get_ydata() for line in choice.plot(Figure().subplots()).lines}
    for name, plan in choice.plans.items():
        assert lines[name].min() == pytest.approx(plan.total_cost)
        assert lines[name][0] == pytest.approx(lines["experts"][0])


def test_the_budget_holds_for_every_supplier():
    found = compare(
        X,
        Y,
        EXPERTS,
        offer("crowd", [flipped(Y, 0.05, seed) for seed in range(3)], 0.1),
        budget=50,
        **FEW_FITS,
    )
    assert all(0 < each.plan.order_cost <= 50 for each in found.options)


def test_in_regression_noise_is_bought_and_a_shift_is_not():
    rng = np.random.default_rng(0)
    y = X.sum(axis=1) + 4 * rng.normal(size=400)
    noisy, shifted = offer("noisy", y + rng.normal(size=400), 0.05), offer("shifted", y + 5, 0.01)
    found = compare(X, y, offer("experts", y, 1), noisy, shifted, learner=Ridge(), metric="mse")
    assert list(found.plans) == ["noisy", "experts", "shifted"]
    assert found.agreement["shifted"].mean_difference == pytest.approx(5)
    assert "too high by 5" in found.agreement["shifted"].pattern


def test_the_result_goes_into_json_and_a_pickle(choice):
    fields = json.loads(json.dumps(choice.to_dict(), allow_nan=False))
    assert (fields["cheapest"], fields["buy"], fields["votes"]["good"]) == ("good", choice.plan.buy, 1)
    assert [each["supplier"] for each in fields["options"]] == ["experts", "good", "biased"]
    assert str(pickle.loads(pickle.dumps(choice))) == str(choice)
