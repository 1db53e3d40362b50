"""No input makes the kernels of the forecast, the search, the risk or the goal panic or hang."""

from contextlib import suppress

import numpy as np
import pytest

import dataworth as dw
from dataworth import _core
from dataworth.forecasting.auto.prior import shipped_prior

ABSURD = [np.nan, np.inf, -np.inf, -1, 0, 0.5, 1, 2, 5e-324, 1e-300, 1e15, 1e19, 1e300, 1.7e308]


class Spoiler:
    """Replaces some entries of sound arrays with absurd ones: none, a few, or most."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)

    def __call__(self, sound):
        spoilt = self.rng.random(np.shape(sound)) < self.rng.choice([0, 0, 0.05, 0.7])
        return np.where(spoilt, self.rng.choice(ABSURD, np.shape(sound)), sound)

    def uniform(self, *shape, high=1):
        return self(self.rng.uniform(0, high, shape))

    def counts(self, *shape, high=1e6):
        return self(np.ceil(high ** self.rng.random(shape)))


def forecasts(spoil):
    curves, rng = spoil.rng.integers(1, 4), spoil.rng
    offsets = np.append(0, rng.integers(0, 15, curves).cumsum()) + rng.choice([0] * 9 + [-1, 1])
    count = max(offsets[-1], 0)
    sizes, rows, split = (spoil.counts(count, high=high) for high in (rng.choice([3, 1e15]), 1e4, 3))
    fits = offsets, sizes, spoil.uniform(count), rows, split, spoil.uniform(count)
    wholes = spoil(
        np.column_stack([np.full(curves, 1e6), rng.integers(0, 2, (curves, 2)), rng.random(curves)])
    )
    made = (
        np.empty((curves, 9)),
        np.empty((curves, 110), np.float32),
        np.empty((curves, rng.integers(45, 110))),
    )
    _core.fit_runtimes(fits, bool(rng.integers(2)), np.empty((curves, 5)), None)
    shipped_prior().network.forecast(fits, wholes, made, None)
    made = spoil(made[0]), made[1], spoil(made[2])
    for columns in (1, 11):
        _core.forecasts_at(made, rng.integers(curves, size=9), spoil.counts(9), np.empty((9, columns)), None)
    _core.quantile_rows(made, rng.integers(curves))
    _core.profile_inputs(spoil.uniform(3, 41), np.empty((3, 79), np.float32), np.empty((3, 5)))
    _core.findings(fits, wholes, spoil.uniform(rng.integers(20)))


def searches(spoil):
    rng = spoil.rng
    lines = [(1, 99, *spoil.uniform(2), 0), (*spoil([100, 1e15]), *spoil.uniform(2), 0)][: rng.integers(3)]
    packs = (
        spoil.uniform(rng.integers(5), high=50),
        *spoil([50, 2, 60]),
        rng.choice([None, *spoil.uniform(1)]),
    )
    tariff = _core.Tariff(lines, packs if rng.random() < 0.4 else None, *spoil([10, 20]))
    tariffs = [[], [tariff], [None, tariff]][rng.integers(3)]
    listed = rng.choice([1, 1, -1]) * np.sort(rng.integers(0, 10**6, rng.integers(50)))
    splines = spoil(np.sort(rng.random((2, rng.integers(1, 40))))[:, ::-1].copy())
    market = splines, spoil([[3, 1e-3, 1], [5, 1e-4, 1.5]]), tariffs, listed if rng.random() < 0.3 else None
    cells = spoil([[rng.integers(2), 100, 10 ** rng.integers(2, 16), 1e5, 1, 1, 10 ** rng.uniform(2, 9), 5]])
    best = np.zeros(1, np.int64), np.zeros(1)
    _core.order_costs(tariffs, cells, rng.integers(-9, 10**6, 1))
    _core.power_laws(spoil.counts(9), spoil.uniform(9, 2))
    _core.round_money(spoil.counts(9), rng.choice([None, *ABSURD]))
    _core.cheapest_sizes(market, cells, best, None)
    _core.run_under(market, cells[0], *spoil([best[0][0], 1.01 * best[1][0]]))


def risks(spoil):
    draws, quantiles = spoil(spoil.rng.normal(size=(3, 256))), spoil(np.sort(spoil.rng.random((6, 11))))
    _core.futures_at(quantiles, spoil.counts(5), *spoil([1]), draws)
    _core.risks(quantiles, spoil.counts(2, 6), draws, None)


def goals(spoil):
    count, rng = spoil.rng.integers(6), spoil.rng
    rungs = (
        spoil(2.0 ** np.arange(count)),
        spoil.uniform(count, 256),
        spoil.uniform(256),
        spoil.uniform(count),
    )
    ladder = *rungs, spoil.uniform(count, count), spoil.uniform(count), spoil.uniform(4)
    policy = _core.GoalPolicy(ladder, rng.choice([None, 0, 1, 3, 2**60]))
    policy.play(ladder, rng.integers(6), spoil.uniform(rng.integers(8), rng.integers(300)))


@pytest.mark.parametrize("kernels", [forecasts, searches, risks, goals])
def test_absurd_arrays_are_answered_or_refused(kernels, monkeypatch):
    answered, paths = 0, _core.vector_paths()
    for seed in range(600):
        monkeypatch.setenv("DATAWORTH_SIMD", paths[seed % len(paths)])
        with suppress(dw.InputError), np.errstate(all="ignore"):
            kernels(Spoiler(seed))
            answered += 1
    assert answered > 50


@pytest.mark.parametrize("metric", ["error", "mse"])
def test_each_curve_gets_figures_or_a_reason(metric):
    spoil = Spoiler(0)
    n, errors = (np.array([make(6) for _ in range(3000)]) for make in (spoil.counts, spoil.uniform))
    curves = dw.Curves.from_arrays(n, errors, metric=metric)
    swept = dw.sweep(curves, per_example=1, per_error=1, predictions=1e5, risk=True)
    figures = np.array([swept.total_cost, swept.saving, *swept.saving_interval, swept.loss_chance])
    assert np.flatnonzero(np.isnan(figures).any(axis=0)).tolist() == list(swept.problems)
    assert 100 < len(swept.problems) < 2000
    assert all(swept.problems.values())
