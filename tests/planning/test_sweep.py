import pickle
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import dataworth as dw
from support.curves import falling_curve
from support.pools import noisy_rows
from support.twins import brute_force, shaped

SEEDS = st.integers(0, 2**32)
TABLES = {
    "noisy": lambda rng, n: n**-0.5 + rng.uniform(0, 0.05, n.size),
    "rising": lambda rng, n: np.log(n) / 20,
    "wavy": lambda rng, n: 1 + np.sin(n / rng.uniform(2, 300)),
    "wandering": lambda rng, n: np.abs(rng.normal(size=n.size).cumsum()),
    "stepped": lambda rng, n: np.sort(rng.integers(0, 5, n.size))[::-1] / 4,
    "tied": lambda rng, n: (n.max() - n) / 4,
    "almost tied": lambda rng, n: (n.max() - n) / 3,
    "needle": lambda rng, n: (n != rng.choice(n)) * 0.5,
    "wild": lambda rng, n: 10 ** rng.uniform(-320, 290, n.size),
    "flat": lambda rng, n: np.full(n.size, 0.1),
}


def random_prices(rng, count):
    """Half are small whole numbers, which make ties."""

    def column(low, high):
        return np.where(whole, rng.integers(0, 5, count), 10 ** rng.uniform(low, high, count))

    whole = rng.random(count) < 0.5
    spans = {"per_example": (-2, 1), "per_error": (-1, 4), "predictions": (0, 3), "per_cpu_second": (-2, 2)}
    return {name: column(*span) for name, span in (spans | {"per_order": (-1, 3)}).items()}


def assert_equals_brute_force(result, forecast, sizes, prices):
    rows = (dict(zip(prices, row, strict=True)) for row in zip(*prices.values(), strict=True))
    best_size, total_cost = zip(*(brute_force(forecast, sizes, **row) for row in rows), strict=True)
    assert_array_equal(result.best_size, best_size)
    assert_array_equal(result.total_cost, total_cost)


@pytest.mark.parametrize("kind", TABLES)
@settings(max_examples=20)
@given(SEEDS, st.sampled_from([1, 2, 8, 9, 65, 66, 513, 700, 4200]), st.booleans())
def test_equals_brute_force_on_any_shape_ties_included(kind, seed, count, listed):
    rng = np.random.default_rng(seed)
    sizes = 3 + (rng.geometric(rng.uniform(0.01, 1), count).cumsum() if listed else np.arange(count))
    table = TABLES[kind](rng, sizes)
    runtime = dw.RuntimeCurve(kind="power", scale=0.25, exponent=rng.choice([0.5, 1, 1.7]))
    forecast = shaped(lambda n: table[np.searchsorted(sizes, n)], runtime=runtime, owned=sizes[0])
    prices = random_prices(rng, 24)
    limit = {"sizes": sizes} if listed else {"available": sizes[-1]}
    assert_equals_brute_force(dw.sweep(forecast, **prices, **limit), forecast, sizes, prices)


SMOOTH = {
    "floored": lambda knob, n: 0.1 + 2 * n ** -(0.1 + 1.4 * knob),
    "reaches zero": lambda knob, n: np.clip(1.1 - (0.09 + knob / 9) * np.log(n), 0, 0.5),
    "many valleys": lambda knob, n: n**-0.1 * (1.2 + np.sin(60 * knob * np.log(n))),
    "equal valleys": lambda knob, n: np.abs(np.sin(60 * knob * np.log(n))),
    "cliff": lambda knob, n: 0.5 - 0.4 * np.tanh(50 * (np.log(n) - 4 - 7 * knob)),
}


@pytest.mark.parametrize("kind", SMOOTH)
@settings(max_examples=12)
@given(SEEDS, st.sampled_from([(3, 520), (10, 5000), (290, 60_000), (20_000, 20_600), (20_000, 90_000)]))
def test_skipping_sizes_on_a_smooth_curve_loses_nothing(kind, seed, span):
    rng = np.random.default_rng(seed)
    runtime = dw.RuntimeCurve(kind="power", scale=1e-3, exponent=rng.choice([0.5, 1, 1.4]))
    forecast = shaped(partial(SMOOTH[kind], rng.random()), smooth=True, runtime=runtime, owned=span[0])
    prices = random_prices(rng, 8)
    result = dw.sweep(forecast, **prices, available=span[1])
    assert_equals_brute_force(result, forecast, np.arange(span[0], span[1] + 1), prices)


def test_a_plugin_is_tried_at_every_size_however_far():
    forecast = shaped(lambda n: np.where(n == 777_777, 0.0, 0.5))
    result = dw.sweep(forecast, per_example=1, per_error=[1, 2e6], predictions=1, available=10**9)
    assert result.best_size.tolist() == [10, 777_777]


def test_scenarios_with_too_many_valleys_for_one_search_get_the_answers_that_they_get_alone():
    forecast = shaped(lambda n: n**-0.001 * (2 + np.sin(n)), owned=10**8)
    prices = {"per_example": 1e-9, "predictions": 1, "available": 2 * 10**8}
    stakes = np.geomspace(1, 1e4, 300)
    result = dw.sweep(forecast, per_error=stakes, **prices)
    for index in (0, 149, 299):
        assert result.best_size[index] == dw.sweep(forecast, per_error=stakes[index], **prices).best_size


@pytest.mark.parametrize("available", [10**9, 10**15])
def test_a_huge_pool_needs_no_grid_of_its_size(available):
    asked = []
    forecast = shaped(lambda n: (asked.append(n.size), 0.1 + 2 / np.sqrt(n))[1], smooth=True)
    stake = np.geomspace(1e3, 1e13, 11)
    result = dw.sweep(forecast, per_example=1, per_error=stake, predictions=1, available=available)
    assert result.best_size == pytest.approx(stake ** (2 / 3), abs=1, rel=1e-6)
    assert sum(asked) < 20_000


@pytest.mark.parametrize("family", ["auto", "power", "log", dw.LinearizedFamily("root", x=np.sqrt)])
@pytest.mark.parametrize(
    "limit", [{}, {"available": 10**9}, {"sizes": [500, 900, 4000, 10**5], "owned": 850}]
)
def test_equals_plan_price_by_price(family, limit):
    curve = falling_curve(eval_rows=500, fit_seconds=np.linspace(0.1, 2, 9))
    forecast = dw.forecast(curve, family=family)
    prices = random_prices(np.random.default_rng(1), 6) | {"predictions": np.geomspace(1, 1e9, 6)}
    result = dw.sweep(forecast, **prices, **limit)
    for index in range(6):
        costs = dw.Costs(**{name: values[index] for name, values in prices.items()})
        plan = dw.plan(forecast, costs, rounds=1, **limit)
        found = (getattr(result, name)[index] for name in ("best_size", "total_cost", "buy"))
        assert tuple(found) == (plan.best_size, plan.total_cost, plan.buy)
        assert result.expected_error[index] == pytest.approx(plan.expected_error, rel=1e-12)


@pytest.fixture(scope="module")
def forecast():
    return dw.forecast(falling_curve(), family="power")


def test_prices_broadcast_across_blocks(forecast):
    per_example, per_error = np.geomspace(0.1, 9, 310)[:, None], np.geomspace(1, 99, 450)[::-2]
    result = dw.sweep(forecast, per_example=per_example, per_error=per_error, predictions=[[[1e3]], [[1e4]]])
    assert result.best_size.shape == result.total_cost.shape == result.at_edge.shape == (2, 310, 225)
    row = dw.sweep(forecast, per_example=per_example[301, 0], per_error=per_error, predictions=1e4)
    assert_array_equal(result.best_size[1, 301], row.best_size)


def test_one_price_and_no_price_keep_their_shapes(forecast):
    one = dw.sweep(forecast, per_example=1, per_error=5, predictions=1e5)
    none = dw.sweep(forecast, per_example=1, per_error=np.empty((0, 3)), predictions=1e5)
    assert (one.best_size.shape, one.expected_error.shape, len(one.to_frame())) == ((), (), 1)
    assert (none.best_size.shape, none.expected_error.shape, len(none.to_frame())) == ((0, 3), (0, 3), 0)


def test_many_curves_add_a_first_axis(forecast):
    curves = [forecast, falling_curve(owned=5000)]
    prices = {"per_example": 1, "per_error": [0, 5, 50], "predictions": 1e5}
    result = dw.sweep(curves, **prices)
    for row, curve in enumerate(curves):
        alone = dw.sweep(curve, **prices).to_frame()
        assert result.to_frame().filter(curve=row).drop("curve").equals(alone)


def test_the_edge_is_marked_and_only_the_horizon_warns(forecast):
    prices = {"per_example": 1, "per_error": [0, 1e5, 1e12], "predictions": 1}
    open_ended, bounded = dw.sweep(forecast, **prices), dw.sweep(forecast, **prices, available=10**5)
    assert open_ended.at_edge.tolist() == bounded.at_edge.tolist() == [False, False, True]
    assert bounded.warnings == forecast.warnings
    assert [each.code for each in open_ended.warnings if each not in forecast.warnings] == ["horizon"]
    assert not dw.sweep(forecast, **prices, available=800).at_edge.any()


def test_a_price_of_zero_overrides_the_one_in_costs():
    curve = falling_curve(fit_seconds=range(1, 10))
    prices = {"per_example": 1, "per_error": 5, "predictions": 1e5}
    costs = dw.Costs(per_order=500, per_cpu_second=9, **prices)
    free = dw.sweep(curve, **prices).total_cost
    assert dw.sweep(curve, costs=costs, per_order=0, per_cpu_second=0).total_cost == free
    assert dw.sweep(curve, costs=costs, per_order=0, per_gpu_hour=0).total_cost == free
    assert dw.sweep(curve, costs=costs).total_cost == dw.plan(curve, costs, rounds=1).total_cost > free


def test_no_more_rows_are_bought_than_a_pool_has():
    X, y = noisy_rows(1000)
    pool = dw.forecast_pool("logistic", X[:200], y[:200], X[200:], repeats=1)
    costs = dw.Costs(packs={300: 1}, per_error=5, predictions=1e6)
    assert dw.sweep(pool, costs=costs).buy == dw.plan(pool, costs, rounds=1).buy == 600
    assert dw.allocate({"a": pool}, costs, budget=100).buy == {"a": 600}


def test_a_result_pickles_and_outlives_changes_to_its_input(forecast):
    per_error = np.array([1.0, 5.0])
    result = dw.sweep(forecast, per_example=1, per_error=per_error, predictions=1e5)
    per_error[0] = 99
    assert result.to_frame()["per_error"].to_list() == [1, 5]
    assert pickle.loads(pickle.dumps(result)) == result


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"per_error": [1, -2]}, "per_error must be finite and at least 0, but it contains -2"),
        ({"per_order": np.array([1, np.nan])}, "per_order .* contains nan"),
        ({"predictions": None}, "predictions"),
        ({"per_example": "cheap"}, "must be a number"),
        ({"per_example": [1, 2], "per_error": [1, 2, 3]}, r"per_example \(2,\), per_error \(3,\)"),
        ({"per_cpu_second": [0, 1]}, "no fit times"),
        ({"per_error": 1e200, "predictions": 1e200}, "too large"),
        ({"per_example": 1e308}, "too large"),
        ({"available": 5}, "below the 800"),
        ({"per_order": [[1], [1, 2]]}, "per_order must be a number"),
        ({"owned": [[1], [1, 2]]}, "owned must be a number"),
        ({"n_jobs": 1.5}, "n_jobs"),
        ({"per_example": np.ones((10**6, 1)), "per_error": np.ones(10**6)}, "the limit is .* GB"),
        ({"per_example": np.broadcast_to(1, (10**12, 1)), "per_error": np.broadcast_to(1, 10**12)}, "limit"),
    ],
)
def test_refusals(forecast, change, words):
    with pytest.raises(dw.InputError, match=words):
        dw.sweep(forecast, **{"per_example": 1, "per_error": 1, "predictions": 1} | change)


@pytest.mark.parametrize("curve", [[], "curve.csv", [None]])
def test_what_is_no_curve_is_refused(curve):
    with pytest.raises(dw.InputError, match=r"[Cc]urve"):
        dw.sweep(curve, per_example=1, per_error=1, predictions=1)
