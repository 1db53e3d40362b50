"""`sweep` beside what a strong user would write instead."""

import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose

import dataworth as dw

SCENARIOS, OWNED = 10_000, 1000
SIZES = np.arange(OWNED, OWNED + 100_000)
WORK = f"sweep: {SCENARIOS:,} scenarios x {SIZES.size:,} sizes, {{}} forecast"
PREDICTIONS = 100

RNG = np.random.default_rng(0)
PER_ERROR, PER_CPU_SECOND = 10 ** RNG.uniform(2, 5.5, SCENARIOS), 10 ** RNG.uniform(-2, 2, SCENARIOS)


@pytest.fixture(scope="module", params=["power", "auto"])
def case(request):
    n = np.geomspace(20, OWNED, 20).round()
    curve = dw.Curve(n, 0.1 + 2 / np.sqrt(n), eval_rows=1000, fit_seconds=1e-4 * n**1.3)
    return WORK.format(request.param), dw.forecast(curve, family=request.param, runtime="power")


def with_dataworth(forecast, **options):
    prices = {"per_error": PER_ERROR, "predictions": PREDICTIONS, "per_cpu_second": PER_CPU_SECOND}
    result = dw.sweep(forecast, per_example=1, **prices, sizes=SIZES, **options)
    return result.best_size, result.total_cost


def terms_and_prices(forecast):
    terms = np.array([SIZES, forecast.cpu_seconds(SIZES), forecast.error(SIZES)])
    return terms, np.column_stack([np.ones(SCENARIOS), PER_CPU_SECOND, PER_ERROR * PREDICTIONS])


def with_numpy(forecast, rows=16, columns=4096):
    """Matrix products, on blocks that fit the cache."""
    terms, prices = terms_and_prices(forecast)
    best, lowest = np.zeros(SCENARIOS, np.int64), np.full(SCENARIOS, np.inf)
    found, each = np.empty(SCENARIOS, np.int64), np.arange(rows)
    found_cost = np.empty(SCENARIOS)
    for first in range(0, SIZES.size, columns):
        part = terms[:, first : first + columns].copy()
        costs = np.empty((rows, part.shape[1]))
        for row in range(0, SCENARIOS, rows):
            np.matmul(prices[row : row + rows], part, out=costs)
            found[row : row + rows] = cheapest = costs.argmin(axis=1)
            found_cost[row : row + rows] = costs[each, cheapest]
        best, lowest = np.where(found_cost < lowest, first + found, best), np.minimum(found_cost, lowest)
    return SIZES[best], lowest


@numba.njit(parallel=True, fastmath=True)
def numba_kernel(terms, prices, best, lowest):
    sizes, seconds, errors = terms[0], terms[1], terms[2]
    for row in numba.prange(len(prices)):
        per_example, per_second, stake = prices[row]
        position, least = 0, 1e300
        for index in range(sizes.size):
            cost = sizes[index] * per_example + seconds[index] * per_second + errors[index] * stake
            if cost < least:
                position, least = index, cost
        best[row], lowest[row] = position, least


def with_numba(forecast):
    best, lowest = np.empty(SCENARIOS, np.int64), np.empty(SCENARIOS)
    numba_kernel(*terms_and_prices(forecast), best, lowest)
    return SIZES[best], lowest


def test_dataworth(race, case):
    work, forecast = case
    race(work, "dataworth", lambda: with_dataworth(forecast), rounds=101)


@pytest.mark.parametrize(("name", "peer", "reach"), [("NumPy", with_numpy, 100), ("Numba", with_numba, 50)])
def test_peer(race, case, name, peer, reach):
    work, forecast = case
    sizes, costs = race(work, name, lambda: peer(forecast), reach=reach, rounds=3)
    our_sizes, our_costs = with_dataworth(forecast)
    assert_allclose(our_costs, costs, rtol=1e-14)
    # The peers round their sums differently, which can tip a near tie.
    assert_allclose(our_sizes, sizes, atol=1, rtol=0)


def test_forecast_alone(race, case):
    work, forecast = case
    race(work, "limit: only the forecast at each size", lambda: terms_and_prices(forecast), rounds=41)
