import numpy as np
import pytest

import dataworth as dw
from support.commands import run_json
from support.curves import PRICE_FLAGS, PRICES, falling_curve

N = 100 * 2 ** np.arange(6)
QUADRATIC = dw.Curve(N[:5], [0.3, 0.241, 0.2, 0.171, 0.15], eval_rows=2000, fit_seconds=(N[:5] / 100) ** 2)


def runtime_of(seconds, n=N, **options):
    return dw.forecast(falling_curve(n, fit_seconds=seconds), **options).runtime


def test_quadratic_time_is_priced_as_quadratic_in_plans_campaigns_and_the_command(tmp_path):
    costs = PRICES.replace(per_cpu_second=0.1)
    plan = dw.plan(QUADRATIC, costs)
    n = np.arange(1600, 50_000)
    assert plan.best_size == n[np.argmin(0.4 * n + 0.1 * (n / 100) ** 2 + 5e5 * plan.forecast.error(n))]
    assert plan.cost_items.cpu == pytest.approx(0.1 * (plan.best_size / 100) ** 2)
    assert dw.Campaign(costs, QUADRATIC).ask().size == plan.buy

    QUADRATIC.save(tmp_path / "curve.csv")
    command = ("plan", "--curve", tmp_path / "curve.csv", *PRICE_FLAGS, "--cpu-cost", 0.1)
    assert run_json(*command)["best_size"] == plan.best_size
    assert run_json(*command, "--runtime", "linear")["best_size"] > plan.best_size


def test_a_fixed_overhead_does_not_hide_quadratic_growth():
    fitted = runtime_of(5 + (N / 100) ** 2)
    assert fitted(8 * N[-1]) == pytest.approx(5 + (8 * N[-1] / 100) ** 2, rel=0.15)


@pytest.mark.parametrize(
    "seconds",
    [N / 100, 5 + N / 1000, np.full(6, 0.3), N * np.log(N), [0, 0, 0, 0, 0.016, 0.047], [1, 2, 4, 8, 16, 90]],
    ids=["linear", "overhead", "constant", "n log n", "coarse clock", "one slow fit"],
)
def test_other_times_are_extended_as_a_line(seconds):
    assert runtime_of(seconds) == runtime_of(seconds, runtime="linear")


def test_a_noisy_clock_seldom_changes_the_choice():
    noises = np.random.default_rng(0).lognormal(0, 0.15, (100, N.size))
    assert sum(runtime_of(N * noise).kind == "power" for noise in noises) <= 3
    assert sum(runtime_of(N**2 * noise).kind == "power" for noise in noises) >= 90


def test_sizes_close_together_show_no_exponent():
    assert runtime_of([1.0, 1.05, 1.1], n=[1000, 1010, 1020]).kind == "linear"


def test_a_named_curve_is_fitted_to_all_sizes():
    seconds = 5 + (N / 100) ** 2
    assert runtime_of(seconds, runtime="linear").scale == pytest.approx(
        np.linalg.lstsq(N[:, None], seconds)[0][0]
    )
    exponent, _ = np.polyfit(np.log(N), np.log(seconds), 1)
    assert runtime_of(seconds, runtime="power").exponent == pytest.approx(exponent)
