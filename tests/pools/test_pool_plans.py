"""Plans whose rows come from a pool."""

import json

import numpy as np
import pytest
from bs4 import BeautifulSoup
from sklearn.linear_model import LogisticRegression

import dataworth as dw
from support.pools import noisy_rows
from support.wording import is_rounded_from

X, Y = noisy_rows(6000)
COSTS = dw.Costs(per_example=1, per_order=25, per_error=1, predictions=200_000)


@pytest.fixture(scope="module")
def forecast():
    return dw.forecast_pool(LogisticRegression(), X[:300], Y[:300], X[300:], repeats=1)


def test_the_plan_names_the_least_certain_rows(forecast):
    plan = dw.plan(forecast, COSTS)
    distances = np.abs(LogisticRegression().fit(X[:300], Y[:300]).decision_function(X[300:]))
    assert plan.pool_rows.tolist() == np.argsort(distances)[: plan.buy].tolist()
    assert 0 < plan.buy < plan.best_size - plan.owned


def test_what_choosing_saves_is_the_gap_between_the_two_cheapest_totals(forecast):
    sizes = np.arange(300, 6001)
    chosen, random = (
        sizes + 25 * (sizes > 300) + 200_000 * each.error(sizes)
        for each in (forecast, forecast.rest_random())
    )
    plan, in_batches = dw.plan(forecast, COSTS, rounds=1), dw.plan(forecast, COSTS, rounds=3)
    assert in_batches.choosing.saving == pytest.approx(plan.choosing.saving - 2 * 25)
    assert plan.best_size == sizes[chosen.argmin()]
    assert plan.choosing.random_best_size == sizes[random.argmin()]
    assert plan.choosing.saving == pytest.approx(random.min() - chosen.min())
    assert json.loads(json.dumps(plan.to_dict()))["choosing"]["selector"] == "margin"


def test_a_higher_fee_or_fewer_rounds_make_batches_larger(forecast):
    by_fee = [dw.plan(forecast, COSTS.replace(per_order=fee)).buy for fee in (0, 300, 2000)]
    by_rounds = [dw.plan(forecast, COSTS, rounds=rounds) for rounds in (None, 2, 1)]
    assert by_fee[0] < by_fee[1] < by_fee[2]
    assert by_rounds[0].buy < by_rounds[1].buy < by_rounds[2].buy == by_rounds[2].best_size - 300


@pytest.mark.parametrize(
    ("costs", "options", "holds"),
    [
        (COSTS, {"budget": 100}, lambda plan: 0 < plan.order_cost <= 100),
        (COSTS, {"available": 320}, lambda plan: plan.buy == 20),
        (COSTS.replace(per_example=0), {"available": 10**6, "rounds": 1}, lambda plan: plan.buy == 5700),
        (COSTS.replace(per_example=None, packs=[(250, 200)]), {}, lambda plan: plan.buy in (250, 500)),
        (COSTS.replace(predictions=10), {}, lambda plan: plan.buy == 0),
        (COSTS, {"schedule": "geometric"}, lambda plan: plan.buy == 300),
    ],
)
def test_limits_price_lists_and_schedules_apply(forecast, costs, options, holds):
    plan = dw.plan(forecast, costs, **options)
    assert holds(plan)
    assert np.unique(plan.pool_rows).size == plan.buy


def test_a_goal_takes_fewer_chosen_rows_than_random_ones(forecast):
    plan = dw.plan(forecast, dw.Costs(per_example=1), goal_error=forecast.quantile(900, 0.9))
    assert plan.goal.size_needed <= 900 < plan.choosing.random_best_size
    assert f"need a total of {plan.choosing.random_best_size:,}" in str(plan)


def test_the_text_the_plots_and_the_page_show_chosen_against_random(forecast, tmp_path):
    plan = dw.plan(forecast, COSTS)
    assert f"{plan.choosing.order_equivalent:,} random ones" in str(plan)
    for axes in (plan.plot(), forecast.plot()):
        assert "with random rows instead" in [text.get_text() for text in axes.get_legend().get_texts()]
    plan.report(tmp_path / "plan.html")
    page = BeautifulSoup((tmp_path / "plan.html").read_text(), "html.parser")
    shown = page.find("dt", string="Saved by choosing the rows").find_next("dd").text
    assert is_rounded_from(shown, plan.choosing.saving)
    line = json.loads(page.find(id="data").string)["learners"][0]["atRandom"]
    assert line["expected"] == pytest.approx(forecast.rest_random().error(line["sizes"]))


def test_another_number_owned_is_refused(forecast):
    with pytest.raises(dw.InputError, match="Leave out owned"):
        dw.plan(forecast, COSTS, owned=500)
