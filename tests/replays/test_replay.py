import gc
import pickle
import types

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dataworth as dw

POOL = 100 * np.arange(1, 101)


def recording(seed=0, noise=0.01):
    errors = 0.1 + 1 / np.sqrt(POOL) + np.random.default_rng(seed).normal(0, noise, POOL.size)
    return dw.Curve(POOL, np.maximum(errors, 0.01), eval_rows=5000, fit_seconds=1e-4 * POOL)


def prices(ratio=1000, **others):
    return dw.Costs(per_example=1, per_error=ratio, predictions=100, **others)


def cost_of_path(curve, costs, path):
    at = np.searchsorted(curve.n, path)
    cpu = curve.fit_seconds[at].sum() * costs.per_cpu_second
    return path[-1] + len(path) * costs.per_order + cpu + costs.stake * curve.error[at[-1]]


def progressive(curve, costs, sizes):
    for steps in range(2, len(sizes) + 1):
        if cost_of_path(curve, costs, sizes[:steps]) > cost_of_path(curve, costs, sizes[: steps - 1]):
            return sizes[:steps]
    return sizes


def projective(curve, costs):
    """Last's slide 10, with NumPy's regression."""
    axes = [(np.log, False), (lambda n: n / (n + 1), False), (np.log, True), (lambda n: n, True)]
    for points in range(3, POOL.size + 1):
        n, errors = POOL[:points], curve.error[:points]
        ys = [np.log(errors) if logged else errors for _, logged in axes]
        rs = [np.corrcoef(x(n), y)[0, 1] for (x, _), y in zip(axes, ys, strict=True)]
        if min(rs) < 0:
            (x, logged), y = axes[np.argmin(rs)], ys[np.argmin(rs)]
            line = np.polyval(np.polyfit(x(n), y, 1), x(ahead := POOL[points - 1 :]))
            total = ahead * (1 + 1e-4 * costs.per_cpu_second) + costs.per_order * (ahead > n[-1])
            best = ahead[np.argmin(total + costs.stake * np.clip(np.exp(line) if logged else line, 0, 1))]
            return sorted({*n.tolist(), best})
    return POOL.tolist()


@settings(max_examples=30)
@given(
    seed=st.integers(0, 1000),
    noise=st.sampled_from([0.0005, 0.03]),
    ratio=st.sampled_from([1, 300, 50_000]),
    per_order=st.sampled_from([0, 150]),
    per_cpu_second=st.sampled_from([0, 5000]),
)
def test_each_schedule_follows_its_paper_and_pays_for_everything(
    seed, noise, ratio, per_order, per_cpu_second
):
    curve = recording(seed, noise)
    costs = prices(ratio, per_order=per_order, per_cpu_second=per_cpu_second)
    best = min(POOL.tolist(), key=lambda size: cost_of_path(curve, costs, [size]))
    paths = {
        "uniform": progressive(curve, costs, POOL[1::2].tolist()),
        "geometric": progressive(curve, costs, [100, 200, 400, 800, 1600, 3200, 6400, 10_000]),
        "geometric(ratio=3, first=300)": progressive(curve, costs, [300, 900, 2700, 8100, 10_000]),
        "straw-man": [10_000],
        "projective": projective(curve, costs),
        "optimal": [best],
    }
    for schedule, path in paths.items():
        replay, cost = dw.replay(curve, costs, schedule=schedule), cost_of_path(curve, costs, path)
        assert (list(replay.sizes), replay.orders, replay.size) == (path, len(path), path[-1]), schedule
        assert replay.total_cost == pytest.approx(cost)
        assert replay.excess == pytest.approx(cost / cost_of_path(curve, costs, [best]) - 1, abs=1e-9)


def test_projective_ends_with_the_pool_where_nothing_ever_falls():
    rising = dw.Curve(POOL[:10], np.linspace(0.2, 0.3, 10))
    assert dw.replay(rising, prices(), schedule=dw.Projective(increment=100)).sizes == tuple(POOL[:10])


def test_steps_keep_to_an_even_grid_that_rounding_has_roughened():
    sizes = np.ceil(2397 * np.arange(1, 101) / 100)
    curve = dw.Curve(sizes, 1 / np.sqrt(sizes))
    assert dw.replay(curve, prices(1e9), schedule="uniform").sizes == tuple(sizes[1::2])


def numbers_within_reach(root):
    """Every float that attributes, closures and the bases of arrays lead to."""
    seen, waiting, found = {}, [root], set()
    while waiting:
        item = waiting.pop()
        if id(item) in seen or isinstance(item, type | types.ModuleType):
            continue
        seen[id(item)] = item
        if isinstance(item, np.ndarray):
            found |= set(item.ravel().tolist()) if item.dtype.kind == "f" else set()
            waiting.append(item.base)
        elif isinstance(item, float):
            found.add(item)
        elif isinstance(item, types.FunctionType):
            waiting += [item.__closure__, item.__defaults__]
        else:
            waiting += gc.get_referents(item)
    return found


@pytest.mark.parametrize("owned", [0, 500])
def test_a_schedule_that_pries_finds_nothing_that_it_has_not_bought(owned):
    curve = recording().replace(class_counts={"a": 9000, "b": 1000})
    looks = []

    def next_size(state):
        known = numbers_within_reach([state, state.forecast])
        looks.append((state.owned, POOL[np.isin(curve.error, list(known))].max()))
        assert state.curve.owned == state.owned
        assert state.curve.class_counts is None
        return 2 * state.owned

    dw.replay(
        curve, prices(), schedule=types.SimpleNamespace(name="prying", next_size=next_size), owned=owned
    )
    assert len(looks) > 4
    assert all(bought == largest_seen for bought, largest_seen in looks)
    assert numbers_within_reach([curve.error[:3]]) >= set(curve.error), "a view would give the rest away"


def test_a_schedule_that_needs_a_forecast_gets_a_pilot_and_pays_for_every_model_it_sees():
    seen = []

    def next_size(state):
        seen.append(state.forecast.curve.sizes)
        return 5000

    schedule = types.SimpleNamespace(name="fixed", next_size=next_size)
    replay = dw.replay(recording(), prices(per_cpu_second=7), schedule=schedule)
    assert replay.sizes == (300, 5000)
    assert seen[0].tolist() == [100, 200, 300]
    assert seen[1].size > 6
    assert replay.cost_items.cpu == pytest.approx(7 * 1e-4 * seen[1].sum())


def test_a_model_costs_the_mean_time_of_its_runs():
    curve = dw.Curve([100, 100, 200, 200], [0.3, 0.5, 0.1, 0.3], fit_seconds=[1, 3, 4, 6])
    replay = dw.replay(curve, prices(per_cpu_second=10), schedule="geometric")
    assert (replay.error, replay.cost_items.cpu) == pytest.approx((0.2, 70))


@pytest.mark.parametrize(
    "schedule", ["uniform", "geometric", "straw-man", "projective", "adaptive", "optimal"]
)
def test_every_schedule_keeps_to_a_budget_a_price_list_and_its_rounds(schedule):
    costs = dw.Costs(packs={500: 600, 2000: 1800}, per_order=50, per_error=50_000, predictions=100)
    replay = dw.replay(recording(noise=0), costs, schedule=schedule, owned=500, budget=5000, rounds=2)
    assert 1 <= replay.orders <= 2
    assert replay.steps[-1].spent == pytest.approx(costs.order_cost(np.diff(replay.sizes)).sum())
    assert replay.steps[-1].spent <= 5000
    assert replay.excess >= 0
    assert pickle.loads(pickle.dumps(replay)) == replay


@pytest.mark.parametrize(
    ("curve", "costs", "options", "message"),
    [
        (np.zeros((9, 2)), prices(), {}, "measure it first"),
        (recording(), prices(), {"owned": 50}, "recorded curve begins at 100"),
        (recording(), prices(), {"budget": 50}, "No recorded size can be bought"),
        (recording().replace(fit_seconds=None), prices(per_cpu_second=1), {}, "no fit times"),
        (recording(), dw.Costs(per_example=1), {}, "per_error and predictions"),
    ],
)
def test_what_cannot_be_replayed_is_refused(curve, costs, options, message):
    with pytest.raises(dw.InputError, match=message):
        dw.replay(curve, costs, schedule="geometric", **options)
