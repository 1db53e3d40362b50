import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ttest_ind

import dataworth as dw
from support.curves import falling_curve


def runs_around(means, spread=0.004):
    sizes = 100 * np.arange(1, len(means) + 1)
    return dw.Curve(np.repeat(sizes, 3), np.add.outer(means, [-spread, 0, spread]).ravel())


@given(seed=st.integers(0, 1000), confidence=st.sampled_from([0.8, 0.9, 0.99]))
def test_it_keeps_what_scipy_keeps(seed, confidence):
    rng = np.random.default_rng(seed)
    n = rng.permutation(np.repeat(100 * np.arange(1, 7), rng.integers(2, 8, 6)))
    curve = dw.Curve(n, 0.1 + 2 / np.sqrt(n) + rng.normal(0, 0.015, n.size))
    kept, p_values = [100], [np.nan]
    for size in curve.sizes[1:]:
        p_values.append(ttest_ind(curve.error[n == kept[-1]], curve.error[n == size]).pvalue)
        kept += [size] if p_values[-1] < 1 - confidence else []

    result = dw.t_test_filter(curve, confidence=confidence)
    assert result.sizes[result.kept].tolist() == kept
    assert result.p_value == pytest.approx(p_values, nan_ok=True)
    assert result.curve == curve.select(np.isin(n, kept))


def test_runs_that_agree_exactly_differ_only_if_their_means_do():
    result = dw.t_test_filter(runs_around([0.3, 0.1, 0.1, 0.0, 0.0], spread=0))
    assert result.kept.tolist() == [True, True, False, True, False]


def test_single_runs_are_refused():
    with pytest.raises(dw.InputError, match="two fits or more at every size"):
        dw.t_test_filter(falling_curve())


def test_it_carries_a_schedule_over_a_bump_of_noise():
    curve = runs_around([0.4, 0.3, 0.301, 0.2, 0.25, 0.1])
    costs = dw.Costs(per_example=1, per_error=1, predictions=10_000)
    assert dw.replay(curve, costs, schedule=dw.Uniform(increment=100)).size == 300
    assert dw.replay(curve, costs, schedule=dw.Uniform(increment=100, t_test=0.9)).size == 500


def test_on_a_plateau_it_stops_once_no_gain_could_pay():
    costs = dw.Costs(per_example=1, per_error=1, predictions=2_200)
    replay = dw.replay(runs_around([0.4] + [0.2] * 20), costs, schedule="uniform(increment=100, t_test=0.9)")
    assert replay.size == 700  # The 500 since the last kept point cost more than its 440 of errors.
