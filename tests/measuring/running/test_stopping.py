"""A default measurement leaves out the fits that would not change the advice."""

import numpy as np
import pytest

import dataworth as dw
from support.measuring import blobs, codes


def power_law(noise):
    def loss(train, test):
        luck = np.random.default_rng([*train[:3], len(train)]).normal()
        return float(np.clip(0.1 + len(train) ** -0.5 + noise * luck, 0, 1))

    return loss


def fits_by_size(curve):
    return np.unique(curve.n, return_counts=True)[1]


@pytest.mark.parametrize(("rows", "runs"), [(600, 5), (6000, 5), (20_000, 3)])
def test_a_clean_curve_takes_the_fewest_runs_that_score_enough_rows(rows, runs):
    reports = []
    curve = dw.measure(power_law(0), np.zeros(rows), progress=lambda *counts: reports.append(counts))
    assert set(fits_by_size(curve)) == {runs}
    assert reports[-1] == (len(curve), len(curve))
    assert not codes(curve)


def test_a_noisy_curve_is_repeated_at_its_seven_largest_sizes():
    fits = fits_by_size(dw.measure(power_law(0.1), np.zeros(1000)))
    assert set(fits[:-7]) == {5}
    assert fits[-7:].min() >= 10


@pytest.mark.parametrize("options", [{"repeats": 3}, {"cv": 5}, {"sizes": [0.05, 0.5, 1.0]}])
def test_a_caller_who_says_how_to_measure_gets_every_fit(options):
    assert set(fits_by_size(dw.measure(power_law(0), np.zeros(600), **options))) == {15}


@pytest.mark.parametrize("seed", range(4))
def test_the_shorter_measurement_buys_as_well_as_the_full_one(seed):
    costs, X = dw.Costs(per_example=1, per_error=1, predictions=1e6), np.zeros(1000)
    short, full = (dw.measure(power_law(0.01), X, random_state=seed, repeats=each) for each in (None, 3))
    sizes = np.array([dw.plan(curve, costs).best_size for curve in (short, full)])
    true_costs = sizes + 1e6 * (0.1 + sizes**-0.5)
    assert len(short) < len(full) / 2
    assert true_costs[0] < 1.01 * true_costs[1]


def test_jobs_and_kept_fits_do_not_change_where_it_stops(tmp_path):
    X, y = blobs(100)
    alone = dw.measure("naive-bayes", X, y)
    dw.measure("naive-bayes", X, y, repeats=3, keep_fits=tmp_path / "fits")
    for options in ({"n_jobs": 2}, {"keep_fits": tmp_path / "fits"}):
        assert np.array_equal(dw.measure("naive-bayes", X, y, **options).error, alone.error)
