"""`allocate` on 1,000 projects, beside their sweep at one price. Both include the forecasts."""

import numpy as np
import pytest

import dataworth as dw

PROJECTS = 1000
SIZES = np.geomspace(20, 1280, 13).round()
PRICE_LISTS = (
    {"per_example": 0.4, "per_order": 300},
    {"per_example": 0.3, "min_order": 2000, "min_charge": 800},
    {"tiers": {0: 0.6, 1000: 0.4, 5000: 0.25}, "tiering": "all-units", "per_order": 50},
    {"packs": {500: 300, 2000: 900}},
)


@pytest.mark.parametrize("contender", ["dataworth", "their sweep at one price"])
@pytest.mark.parametrize("share", [0.02, 0.3])
@pytest.mark.parametrize("kind", ["one price and a fee", "own fees, minimums and price lists"])
def test_a_thousand_projects(race, finding, kind, share, contender):
    rng = np.random.default_rng(0)
    floor, scale, power = (rng.uniform(*ends, (PROJECTS, 1)) for ends in ((0.02, 0.3), (0.5, 2), (0.4, 0.7)))
    errors = floor + scale * SIZES**-power + rng.normal(0, 0.003, (PROJECTS, SIZES.size))
    curves = dw.Curves.from_arrays(SIZES, errors, eval_rows=2000)
    costs = one_price = dw.Costs(**PRICE_LISTS[0], per_error=5, predictions=1e5)
    if kind.startswith("own"):
        stakes = rng.lognormal(1.5, 1, PROJECTS)
        costs = {
            key: dw.Costs(**PRICE_LISTS[key % 4], per_error=stakes[key], predictions=1e5) for key in curves
        }
    budget = round(share * dw.sweep(curves, costs=costs).order_cost.sum())

    work = f"allocate, {kind}, {share:.0%} of what is wanted"
    if contender != "dataworth":
        race(work, contender, lambda: dw.sweep(curves, costs=one_price), reach=1 / 20)
        return
    found = race(work, contender, lambda: dw.allocate(curves, costs, budget=budget))
    assert found.spent <= budget
    assert found.saving == pytest.approx(sum(found.plan_of(key).saving for key in curves if found.buy[key]))
    finding(
        f"{work}: {found.gap:.4%} below the bound; within 0.1%: {'met' if found.gap <= 1e-3 else 'MISSED'}"
    )
