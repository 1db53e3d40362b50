"""The summary and the page, read by whoever signs for the money."""

import re
from pathlib import Path

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.optimize import brentq

import dataworth as dw
from support.campaigns import QUICK, table
from support.commands import run, run_json
from support.curves import PRICES, falling_curve, repeated_curve
from support.pages import markup, tiles, words
from support.wording import amount_in, chance, is_rounded_from

HERE = Path(__file__).parent
BANK = ["plan", "--curve", HERE / "bank_curve.csv", "--prices", HERE / "bank_prices.toml"]
DOLLARS = PRICES.replace(currency="$")


def choices(plan):
    """The cells of the summary's table, by their row's label."""
    rows = [re.split(r" {2,}", line.strip()) for line in str(plan).splitlines() if line.startswith("  ")]
    return {"": rows[0]} | {label: cells for label, *cells in rows[1:]}


@pytest.mark.parametrize(
    ("currency", "written"),
    [("$", "$1,000.50"), ("R$", "R$1,000.50"), ("EUR", "1,000.50 EUR"), (None, "1,000.50 currency units")],
)
def test_what_is_paid_is_exact_and_never_reads_as_a_count(currency, written):
    costs = dw.Costs(per_example=1, per_order=0.5, currency=currency, title="Buy labels for Q3")
    plan = dw.plan(falling_curve(), costs, available=1800, schedule="straw-man")
    assert str(plan).startswith(f"Buy labels for Q3\n\nBuy 1,000 more examples for {written}. This follows")


def test_estimates_are_rounded_in_the_text_and_whole_in_the_json():
    plan = dw.plan(repeated_curve(), DOLLARS)
    paid = {plan.order_cost, 0.4 * (plan.best_size - plan.owned), 0.4 * plan.owned}
    amounts = {amount_in(each) for each in re.findall(r"\$[\d,.]+", str(plan))}
    estimates = [each for each in amounts if not np.isclose(each, list(paid)).any()]
    assert len(estimates) > 8
    assert all(each == float(f"{each:.3g}") for each in estimates)
    shown = amount_in(str(plan).partition("should save about")[2])
    assert shown == round(plan.order_saving, -3) != plan.to_dict()["order_saving"] == plan.order_saving


def test_three_choices_stand_side_by_side_without_what_is_already_spent():
    plan = dw.plan(repeated_curve(), DOLLARS.replace(per_example=2, per_order=100))
    cells, sizes = choices(plan), np.array([plan.owned, plan.owned + plan.buy, plan.best_size])
    assert cells[""] == ["Buy nothing", "This order", "Best size"]
    bills = (2 * (sizes - 800) + 100) * (sizes > 800)
    assert cells["Spend now"] == [f"${each:,}" for each in bills]
    for shown, total in zip(
        cells["Total cost from now on"], bills + 500_000 * plan.forecast.error(sizes), strict=True
    ):
        assert amount_in(shown) == round(total, -3)
    assert cells["Chance of losing money"] == ["-", chance(plan.order_loss_chance), chance(plan.loss_chance)]
    assert "already spent is left out: the 800 examples that you own would cost $1,600" in str(plan)
    assert choices(dw.plan(repeated_curve(), DOLLARS, rounds=1))[""] == [
        "Buy nothing",
        "This order (best size)",
    ]


def test_rounding_does_not_hide_the_price_of_the_order_in_the_totals():
    cells = choices(dw.plan(repeated_curve(runs=1), DOLLARS.replace(per_error=10, per_example=1)))
    rows = [cells[label] for label in ("Spend now", "Cost of errors", "Total cost from now on")]
    for spend, errors, total in zip(*(map(amount_in, row) for row in rows), strict=True):
        assert spend + errors == pytest.approx(total, abs=1000)


def test_a_better_threshold_comes_first_in_money_over_all_predictions(tmp_path):
    (gain,) = run_json(*BANK)["free_gains"]
    assert gain["saving"] == pytest.approx((3.761 - 1.713) * 200_000)
    first = run(*BANK, "--currency", "$", "--report", tmp_path / "bank.html").stdout.splitlines()[0]
    assert "predict yes where its probability is above 0.0476" in first
    assert "about $410,000 over all predictions" in first
    page = markup(tmp_path / "bank.html")
    assert words(page.h1.find_previous_sibling()) == first
    assert "a miss costs about 20 times as much as a false alarm" in words(page.select_one("#assumptions"))


def test_the_prices_of_mistakes_reach_the_assumptions_through_a_file_and_a_ledger(tmp_path):
    rows = table(200)
    positive, negative = sorted(set(rows["label"]), reverse=True)
    curve = dw.measure("naive-bayes", rows, "label", fp_cost=2, fn_cost=40, positive=positive, repeats=1)
    curve.save(tmp_path / "curve.csv")
    assert dw.read_curve(tmp_path / "curve.csv") == curve
    dw.Campaign(DOLLARS.replace(per_error=1.5), curve, ledger=tmp_path / "labels.db")
    campaign = dw.Campaign.open(tmp_path / "labels.db")
    campaign.report(tmp_path / "page.html")
    assumptions = words(markup(tmp_path / "page.html").select_one("#assumptions"))
    assert f"Cost of one miss ({positive} predicted as {negative})$60" in assumptions
    assert f"Cost of one false alarm ({negative} predicted as {positive})$3" in assumptions
    assert "$60 for each miss" in str(campaign.plan())


@pytest.mark.parametrize("rate", [0, 0.08, 0.6])
def test_the_payback_time_is_when_the_discounted_savings_reach_the_outlay(rate):
    costs = DOLLARS.replace(per_example=3, predictions_per_year=40_000, lifetime_years=3, discount_rate=rate)
    plan = dw.plan(repeated_curve(), costs)
    for size, payback in [(800 + plan.buy, plan.order_payback_years), (plan.best_size, plan.payback_years)]:
        yearly, outlay = 5 * 40_000 * (plan.forecast.error(800) - plan.forecast.error(size)), 3 * (size - 800)
        closed_form = (
            -np.log(1 - outlay * np.log(1 + rate) / yearly) / np.log(1 + rate) if rate else outlay / yearly
        )
        repaid = brentq(lambda t, y=yearly, o=outlay: quad(lambda s: y / (1 + rate) ** s, 0, t)[0] - o, 0, 3)
        assert payback == pytest.approx(closed_form) == repaid
    assert f"pay for itself in about {round(12 * plan.order_payback_years)} months" in str(plan)


def test_there_is_no_payback_time_without_a_lifetime_or_beyond_it():
    assert dw.plan(repeated_curve(), DOLLARS).order_payback_years is None
    costs = DOLLARS.replace(per_example=500, lifetime_years=1)
    plan = dw.plan(repeated_curve(), costs, goal_error=0.16, rounds=1, confidence=0.6)
    assert plan.order_saving < 0
    assert (plan.order_payback_years, choices(plan)["Payback time"][-1]) == (None, "never")


@pytest.mark.parametrize("price_list", [{}, {"min_order": 500}])
def test_a_sweep_discounts_as_a_plan_does(price_list):
    costs = PRICES.replace(lifetime_years=5, discount_rate=0.2, **price_list)
    plan, swept = dw.plan(falling_curve(), costs, rounds=1), dw.sweep(falling_curve(), costs=costs)
    assert (swept.best_size, swept.saving) == (plan.best_size, pytest.approx(plan.saving))
    with pytest.raises(dw.InputError, match="have a discount rate"):
        dw.sweep(falling_curve(), costs=costs, predictions=[1, 2])


def test_learners_are_compared_under_one_title_without_what_is_already_spent():
    curves = [
        falling_curve(learner="a"),
        dw.Curve([100, 200, 400, 800], [0.4, 0.36, 0.34, 0.33], learner="b"),
    ]
    comparison = dw.compare_learners(curves, DOLLARS.replace(per_example=20, title="Q3"))
    lines = str(comparison).splitlines()
    assert (lines[0], str(comparison).count("Q3")) == ("Q3", 1)
    cost = next(line for line in lines if line.startswith("  a ")).partition("$")[2]
    assert is_rounded_from(cost, comparison.plans["a"].total_cost - 20 * 800)


def test_a_saving_is_also_given_against_the_learner_that_is_best_without_buying(tmp_path):
    sizes = np.array([100, 200, 400, 800])
    shapes = {"hungry": 0.02 + 6 / sizes**0.5, "quick": 0.17 + 0.4 / sizes**0.5}
    forecasts = [
        dw.forecast(dw.Curve(sizes, errors, learner=name), family="floored-power")
        for name, errors in shapes.items()
    ]
    comparison = dw.compare_learners(forecasts, DOLLARS, rounds=1)
    bought = comparison.plans["hungry"].buy
    saving = 500_000 * (shapes["quick"][-1] - 0.02 - 6 / (800 + bought) ** 0.5) - 0.4 * bought
    said = re.search(r"using quick and buying nothing, this order should save about \S+", str(comparison))[0]
    assert is_rounded_from(said, saving)
    comparison.report(tmp_path / "page.html")
    assert said in words(markup(tmp_path / "page.html").header)
    assert "Against" not in str(dw.compare_learners(forecasts, DOLLARS.replace(per_example=500)))


def test_a_loss_that_is_money_has_its_currency_and_a_figure_reads_the_same_everywhere(tmp_path):
    text = run(*BANK, "--currency", "$", "--report", tmp_path / "bank.html").stdout
    now = f"${run_json(*BANK)['current_error']:.2f} "
    assert re.search(f"Cost of mistakes per prediction +{re.escape(now)}", text)
    page = markup(tmp_path / "bank.html")
    assert tiles(page)["Cost of mistakes per prediction"].startswith(now)
    assert tiles(page)["Expected saving"] == "about " + re.search(r"Expected saving +- +(\S+)", text)[1]


def test_a_page_says_whether_the_orders_paid_only_when_asked(tmp_path):
    rows, ledger, path = table(400), tmp_path / "labels.db", tmp_path / "page.html"
    campaign = dw.Campaign(
        DOLLARS.replace(title="Q2"), rows[:200], "label", ledger=ledger, rounds=1, available=400, **QUICK
    )
    campaign.report(path)
    assert markup(path).select("#payoff, #payoff-hint") == []
    with pytest.raises(dw.InputError, match="has not bought anything"):
        campaign.report(path, payoff=True)
    order = campaign.ask()
    campaign.tell(rows[200 : 200 + order.size], paid=81.5)
    campaign.report(path)
    accounts = words(markup(path).select_one("#campaign"))
    assert "Spent$81.50" in accounts
    assert "Plan: Buy " in accounts
    assert "payoff=True" in words(markup(path).select_one("#payoff-hint"))

    total = run_json("campaign", "payoff", ledger, "--report", path)["total"]
    page = markup(path)
    assert words(page.h1) == str(campaign.payoff()).splitlines()[0]
    assert words(page.select_one("#advice .verdict")) == str(campaign.plan()).splitlines()[2]
    assert [each["id"] for each in page.select("section")][:3] == ["payoff", "advice", "campaign"]
    section = page.select_one("#payoff")
    cells = {cell["data-heading"]: words(cell) for cell in section.select("td")}
    assert cells["spent"] == "$81.50"
    assert is_rounded_from(cells["promised saving (90%)"], order.plan.fields["order_saving"])
    shown = [cells["realised saving (90%)"], *cells["realised saving (90%)"].partition("(")[2].split(" to ")]
    assert all(map(is_rounded_from, shown, [total["saving"], *total["saving_interval"]]))
    campaign.report(path, payoff=True, title="Q3")
    assert (markup(path).select_one("#payoff"), markup(path).title.text) == (section, "Q3")
    assert markup(path).select_one("#payoff-hint") is None


def test_the_size_to_go_on_to_is_within_what_is_left_of_the_budget():
    curve = dw.Curve([125, 250, 500, 1000], [0.30, 0.25, 0.21, 0.18], eval_rows=2000)
    costs = dw.Costs(tiers={1: 0.6, 5_000: 0.3}, tiering="graduated", per_error=5, predictions=100_000)
    plan = dw.plan(curve, costs, budget=4_000)
    about = int(re.search(r"up to about ([\d,]+)", str(plan))[1].replace(",", ""))
    assert about == pytest.approx(1_000 + plan.buy + (4_000 - plan.order_cost) / 0.6, rel=0.01)


def test_the_price_at_which_buying_pays_says_that_it_ignores_the_budget():
    plan = dw.plan(falling_curve(), DOLLARS.replace(per_order=1_000), budget=900)
    assert plan.break_even_price > DOLLARS.per_example
    assert "With a large enough budget, buying would pay at a price below" in str(plan)
