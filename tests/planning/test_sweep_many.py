"""Each cell of a sweep over many curves equals `plan(rounds=1)`."""

import cProfile
import pickle
import pstats

import numpy as np
import pytest

import dataworth as dw
from support.curves import SIZES, any_curve, falling_curve
from support.price_lists import KINDS, random_costs

N = np.array([25, 50, 100, 200, 400, 800])
STAKES = np.array([0.01, 0.3, 20.0])
PRICE_LISTS = {
    "plain": {"per_example": 0.7, "per_order": 40},
    "graduated": {"tiers": {1: 1.0, 500: 0.6, 4000: 0.3}, "tiering": "graduated"},
    "all-units": {"tiers": {1: 1.0, 700: 0.6}, "tiering": "all-units", "min_order": 50, "min_charge": 90},
    "packs": {"packs": {300: 260, 1000: 700}, "per_order": 10},
    "packs-and-singles": {"packs": {250: 200}, "per_example": 1.1},
}


def some_curves(count, seed=0):
    random = np.random.default_rng(seed)
    floor, scale, power = random.uniform([0, -0.2, 0.1], [0.3, 1.2, 0.7], (count, 3)).T[:, :, None]
    errors = np.clip(floor + scale * N**-power + random.normal(0, 0.01, (count, N.size)), 0, 1)
    return dw.Curves.from_arrays(N, errors, eval_rows=random.choice([60, 2000, 2000], (count, 1)))


def assert_cell(swept, cell, plan):
    low, high = swept.saving_interval
    found = swept.best_size, swept.total_cost, swept.saving, low, high, swept.loss_chance, swept.confident
    wanted = (
        plan.best_size,
        plan.total_cost,
        plan.saving,
        *plan.saving_interval,
        plan.loss_chance,
        plan.confident,
    )
    assert tuple(each[cell] for each in found) == wanted
    assert swept.order_cost[cell] == plan.costs.order_cost(plan.best_size - plan.owned)


@pytest.mark.parametrize("budget", [None, 900])
@pytest.mark.parametrize("name", PRICE_LISTS)
def test_cells_equal_plans(name, budget):
    curves, costs = some_curves(6), dw.Costs(predictions=1e5, **PRICE_LISTS[name])
    swept = dw.sweep(curves, costs=costs, per_error=STAKES, budget=budget, risk=True)
    for row, column in np.ndindex(swept.best_size.shape):
        plan = dw.plan(curves[row], costs.replace(per_error=STAKES[column]), budget=budget, rounds=1)
        assert_cell(swept, (row, column), plan)


def test_prices_and_limits_may_differ_by_curve():
    curves = dict(zip("abc", some_curves(3).values(), strict=True))
    prices, owned, budgets = [0.5, 1.0, 4.0], {"c": 0, "a": 800, "b": 3000}, {"a": 50, "b": 1e9, "c": 4000}
    swept = dw.sweep(
        curves,
        per_example=prices,
        per_curve="per_example",
        per_error=STAKES,
        predictions=1e5,
        owned=owned,
        budget=budgets,
        available=[5000, 4000, 9000],
        risk=True,
    )
    assert swept.keys == swept.to_frame()["curve"].unique(maintain_order=True).to_list() == ["a", "b", "c"]
    for (row, column), _ in np.ndenumerate(swept.best_size):
        key, costs = "abc"[row], dw.Costs(per_example=prices[row], per_error=STAKES[column], predictions=1e5)
        limits = {"owned": owned[key], "budget": budgets[key], "available": [5000, 4000, 9000][row]}
        assert_cell(swept, (row, column), dw.plan(curves[key], costs, rounds=1, **limits))


def test_each_curve_may_have_its_own_price_list():
    curves = some_curves(len(PRICE_LISTS))
    costs = {
        key: dw.Costs(per_error=2, predictions=1e5, **each) for key, each in enumerate(PRICE_LISTS.values())
    }
    swept = dw.sweep(curves, costs=costs, risk=True)
    for key, curve in curves.items():
        assert_cell(swept, key, dw.plan(curve, costs[key], rounds=1))


def test_forecasts_equal_those_of_single_curves_and_warnings_name_their_curves():
    curves = some_curves(12)
    forecasts, sizes = dw.forecast(curves), [10, 800, 1e5]
    for key, curve in curves.items():
        alone = dw.forecast(curve)
        assert forecasts[key] == alone
        assert forecasts.warnings_of(key) == alone.warnings
        assert np.array_equal(forecasts.error(sizes)[key], alone.error(sizes))
        assert np.array_equal(np.array(forecasts.interval(sizes))[:, key], alone.interval(sizes))
    few = [key for key, curve in curves.items() if curve.eval_rows[0] == 60]
    assert np.flatnonzero(forecasts.warned["few-rows"]).tolist() == few
    message = next(each.message for each in forecasts.warnings if each.code == "few-rows")
    assert message.startswith(f"Curves {few[0]}, {few[1]}")
    assert forecasts.to_frame(sizes).columns == ["curve", "n", "error", "low", "high", "warnings", "problem"]


@pytest.mark.parametrize("seed", range(12))
def test_cells_equal_plans_for_any_curves_prices_and_limits(seed):
    rng = np.random.default_rng(seed)
    curves = [any_curve(rng) for _ in range(8)]
    curves[0] = curves[0].replace(warnings=[dw.Notice("leak", "A column leaks.", serious=True)])
    curves[1] = curves[1].replace(class_counts={"a": 500, "b": 7})
    forecasts = dw.forecast(dict(enumerate(curves)), family="log" if seed % 4 == 3 else "auto")
    costs = random_costs(rng, KINDS[seed % 5], 9000) if seed % 3 else dw.Costs(per_example=seed % 2)
    costs = costs.replace(predictions=1e5, per_cpu_second=rng.choice([0, 3]))
    limits = {"owned": 900, "budget": 3000, "available": 2_000_000, "sizes": rng.integers(1, 10**5, 50)}
    limits = {name: value for name, value in limits.items() if rng.random() < 0.3}
    swept = dw.sweep(forecasts, costs=costs, per_error=STAKES, risk=True, **limits)
    for row, column in np.ndindex(swept.best_size.shape):
        plan = dw.plan(forecasts[row], costs.replace(per_error=STAKES[column]), rounds=1, **limits)
        assert_cell(swept, (row, column), plan)
    for code, has in forecasts.warned.items():
        assert has.tolist() == [code in [each.code for each in own.warnings] for own in forecasts.values()]


def test_a_curve_that_cannot_meet_the_terms_spoils_only_its_own_results():
    timed = falling_curve(fit_seconds=SIZES / 100)
    curves = {"good": timed, "untimed": falling_curve(), "large": timed.replace(owned=9000)}
    prices = {"per_example": 0.4, "per_error": 5, "predictions": 1e5, "per_cpu_second": 1}
    swept = dw.sweep(curves, **prices, available=5000, risk=True)
    assert_cell(swept, 0, dw.plan(timed, dw.Costs(**prices), available=5000, rounds=1))
    assert "no fit times" in swept.problems["untimed"]
    assert "below the 9,000 already owned" in swept.problems["large"]
    assert (swept.buy[1:].tolist(), swept.confident[1:].tolist()) == ([0, 0], [False, False])
    assert pickle.loads(pickle.dumps(swept)) == swept
    with pytest.raises(dw.InputError, match="already owned"):
        dw.sweep(curves, **prices, available=500)


def test_no_python_is_called_for_each_curve():
    def calls(count):
        curves, profiler = some_curves(count), cProfile.Profile()
        swept = profiler.runcall(
            dw.sweep, curves, per_example=1, per_error=STAKES, predictions=1e5, risk=True
        )
        assert swept.confident.any()
        return pstats.Stats(profiler).total_calls

    assert calls(4000) < calls(1000) + 1000


@pytest.mark.parametrize("limits", [{}, {"available": 10**7}, {"sizes": np.arange(1, 10**5, 3)}])
def test_a_result_does_not_depend_on_how_many_scenarios_are_swept(limits):
    rng = np.random.default_rng(0)
    curves = dw.Curves([any_curve(rng) for _ in range(6)])
    prices = {"per_example": 1, "predictions": 100, "per_cpu_second": 0.1, "per_order": 20, **limits}
    stakes = 10 ** rng.uniform(0, 8, 4500)
    whole, part = (dw.sweep(curves, per_error=each, **prices) for each in (stakes, stakes[:1500]))
    assert np.array_equal(whole.best_size[:, :1500], part.best_size)
    assert np.array_equal(whole.total_cost[:, :1500], part.total_cost)
