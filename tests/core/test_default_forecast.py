"""The core's default forecast, guards, search and risk, each against its slow twin."""

from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import ndtr

import dataworth as dw
from dataworth._core import splines_at
from dataworth.forecasting.auto.prior import shipped_prior
from dataworth.forecasting.auto.profile import Profiles, inputs_of
from support.curves import any_curve
from support.goals import SCORES
from support.price_lists import KINDS, random_costs
from support.slow import bands, evidence, futures, guards, profile


@pytest.fixture(scope="module")
def forecasts():
    rng = np.random.default_rng(0)
    return dw.forecast(dw.Curves([any_curve(rng) for _ in range(250)]))


def test_losses_and_quantiles_agree_with_the_twin(forecasts):
    sizes = forecasts.curves.owned[:, None] * np.geomspace(1e-4, 1e9, 30)
    found = np.stack([forecasts.error(sizes), *(forecasts.quantile(sizes, q) for q in ndtr(SCORES))], axis=2)
    for curve, n, ours in zip(forecasts.curves.values(), sizes, found, strict=True):
        first_knot, expected, quantiles = bands.bands_of(evidence.pool(curve), shipped_prior())
        wanted = splines_at(first_knot, np.vstack([expected, quantiles]), n).reshape(n.size, -1)
        # The core's network is in single precision.
        assert_allclose(ours, wanted, rtol=1e-4, atol=1e-5 * wanted.max())


def test_training_gets_the_features_of_the_twin(forecasts):
    for curve in forecasts.curves.values():
        start = profile.profile_of(evidence.pool(curve))
        for ours, wanted in zip(inputs_of(Profiles(**vars(start))), profile.inputs_of(start), strict=True):
            assert_allclose(ours, wanted, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("family", ["auto", "power"])
def test_guards_agree_with_the_twin(forecasts, family):
    seen = Counter()
    for curve in forecasts.curves.values():
        if family == "power" and not curve.error.all():
            continue
        forecast = dw.forecast(curve, family=family)
        wanted = guards.codes(curve, evidence.pool(curve), forecast.error)
        assert [each.code for each in forecast.warnings if each.code != "unlikely-family"] == wanted
        seen.update(wanted)
    assert len(seen) == (8 if family == "auto" else 7)


def test_futures_and_risk_agree_with_the_twin(forecasts):
    for forecast in map(forecasts.at, range(40)):
        sizes, scale = forecast.curve.owned * np.array([0.1, 1, 3, 1000]), forecast.curve.error.max() or 1
        assert_allclose(forecast.futures(sizes), futures.futures(forecast, sizes), atol=1e-7 * scale)
        costs = dw.Costs(per_example=1, per_error=100 / scale, predictions=forecast.curve.owned)
        if (plan := dw.plan(forecast, costs, rounds=1)).buy:
            assert (*plan.saving_interval, plan.loss_chance) == pytest.approx(futures.risk(plan), rel=1e-6)


@pytest.mark.parametrize("kind", ["plain", *KINDS])
def test_the_search_equals_brute_force(forecasts, kind):
    rng = np.random.default_rng(list(kind.encode()))
    for forecast in map(forecasts.at, rng.integers(len(forecasts), size=25)):
        costs = dw.Costs(per_example=0.3) if kind == "plain" else random_costs(rng, kind, 2400)
        costs = costs.replace(
            per_error=10 ** rng.uniform(2, 7) / (forecast.curve.error.max() or 1),
            predictions=1,
            per_order=rng.choice([0, 60]),
            per_cpu_second=rng.choice([0, 0, 5]),
        )
        owned, budget = int(rng.integers(1, 3000)), rng.choice([None, rng.integers(9000)])
        listed = rng.integers(1, 50_000, 3000) if rng.random() < 0.3 else None
        plan = dw.plan(forecast, costs, owned=owned, available=40_000, sizes=listed, budget=budget, rounds=1)

        sizes = np.arange(owned, 40_001)
        sizes = sizes[(sizes == owned) | (True if listed is None else np.isin(sizes, listed))]
        sizes = sizes[costs.order_cost(sizes - owned) <= (1e300 if budget is None else budget)]
        running = forecast.cpu_seconds(sizes) * costs.per_cpu_second + forecast.error(sizes) * costs.stake
        totals = owned * costs.base_price + costs.order_cost(sizes - owned) + running
        (best,) = np.flatnonzero(sizes == plan.best_size)
        assert plan.total_cost == pytest.approx(totals[best], rel=1e-11)
        assert plan.total_cost == pytest.approx(totals.min(), rel=1e-11)
        over = np.r_[-1, np.flatnonzero(totals > plan.total_cost * 1.01), sizes.size]
        assert plan.near_best == (sizes[over[over < best][-1] + 1], sizes[over[over > best][0] - 1])
