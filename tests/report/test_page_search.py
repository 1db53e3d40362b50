"""The page's search alone, without the charts, against `sweep` and `plan` at many prices."""

import json
import re
from importlib.resources import files

import numpy as np
import pytest

import dataworth as dw
from support.curves import PRICES, SIZES, falling_curve, repeated_curve

# The arguments go as JSON text, because Playwright is slow to convert long lists.
SEARCH = f"""(texts) => {{
  const [data, scenarios] = texts.map((text) => JSON.parse(text));
  {files("dataworth.report").joinpath("templates/scripts/offers.js").read_text(encoding="utf-8")}
  return scenarios.map(([factor, stake, fee]) => {{
    const offers = new Offers(data.learners[0].offers, {{ factor, stake, fee, cpu: 0, budget: Infinity }});
    const best = offers.cheapest();
    return [best, offers.costAt(best)];
  }});
}}"""
SCENARIOS = np.exp(np.random.default_rng(0).uniform([-4, 5, -3], [3, 17, 8], (200, 3)))


@pytest.fixture
def searched(tab, tmp_path):
    def search(plan, scenarios):
        plan.report(page := tmp_path / "page.html")
        data = re.search(r'id="data">(.*?)</script>', page.read_text(encoding="utf-8"))[1]
        return np.array(tab.evaluate(SEARCH, [data, json.dumps(scenarios.tolist())])).T

    return search


@pytest.mark.parametrize(
    ("family", "limits"),
    [
        ("auto", {}),
        ("auto", {"owned": 0, "available": 40_000}),
        ("auto", {"available": 803}),
        ("auto", {"sizes": [900, 2000, 2001, 50_000]}),
        ("power", {}),
        ("log", {}),
        ("exponential", {}),
        ("mmf", {"owned": 5000}),
    ],
    ids=str,
)
def test_it_finds_the_size_of_sweep(searched, family, limits):
    forecast = dw.forecast(repeated_curve(), family=family)
    sizes, costs = searched(dw.plan(forecast, PRICES, rounds=1, **limits), SCENARIOS)
    per_example, stake, fee = SCENARIOS.T
    swept = dw.sweep(
        forecast, per_example=per_example, per_error=stake, predictions=1, per_order=fee, **limits
    )
    assert costs == pytest.approx(swept.total_cost, rel=1e-9)
    # Where neighbours cost the same to a dozen digits, either may win.
    assert np.abs(sizes - swept.best_size).max() <= 1
    assert (sizes == swept.best_size).mean() >= 0.98


def test_it_agrees_at_sizes_in_the_millions(searched):
    forecast = dw.forecast(falling_curve([10**5, 10**6, 3 * 10**6, 10**7]))
    scenarios = SCENARIOS * [1, 1e5, 1]
    sizes, costs = searched(dw.plan(forecast, PRICES, rounds=1), scenarios)
    per_example, stake, fee = scenarios.T
    swept = dw.sweep(forecast, per_example=per_example, per_error=stake, predictions=1, per_order=fee)
    assert costs == pytest.approx(swept.total_cost, rel=1e-9)
    assert sizes == pytest.approx(swept.best_size, rel=1e-5)


def test_it_finds_the_corner_where_a_fitted_loss_reaches_zero(searched):
    forecast = dw.forecast(dw.Curve(SIZES[:5], 624 - 97 * np.log(SIZES[:5]), metric="mse"), family="log")
    sizes, _ = searched(dw.plan(forecast, PRICES, available=10**9), np.array([[1, 5000, 0], [1, 6, 0]]))
    assert sizes.tolist() == [np.ceil(np.exp(624 / 97)), 6 * 97]


@pytest.mark.parametrize("single", [0.5, None], ids=["beside single examples", "alone"])
def test_packs_cost_what_plan_finds(searched, single):
    def costs(factor, stake, fee):
        packs, each = {250: 110 * factor, 1000: 400 * factor}, single and single * factor
        return dw.Costs(per_example=each, packs=packs, per_error=stake, predictions=1, per_order=fee)

    forecast, scenarios = dw.forecast(repeated_curve()), SCENARIOS[:12]
    _, found = searched(dw.plan(forecast, costs(1, 5e5, 0), rounds=1), scenarios)
    exact = [dw.plan(forecast, costs(*each), rounds=1).total_cost for each in scenarios]
    assert found == pytest.approx(exact, rel=1e-6)
