"""These tests look everything up by name, so they pass only when the package is installed."""

import numpy as np
import pytest

import dataworth as dw
from dataworth.testing import check_family, check_forecaster, check_learner, check_schedule

SIZES = np.array([50, 100, 200, 400, 800])
CURVE = dw.Curve(SIZES, 0.1 + 0.3 * np.exp(-SIZES / 500))


def test_the_learner_passes_the_checks():
    check_learner("extra-trees")


def test_the_family_passes_the_checks():
    check_family("plateau")


def test_the_forecaster_passes_the_checks():
    check_forecaster("recent-slope")


def test_the_forecaster_continues_a_power_law():
    forecast = dw.forecast(dw.Curve(SIZES, 2 / np.sqrt(SIZES)), forecaster="recent-slope")
    assert forecast.quantile(10_000, 0.5) == pytest.approx(0.02, rel=1e-4)


def test_the_schedule_passes_the_checks():
    check_schedule("lookahead")


def test_the_family_finds_the_plateau():
    assert dw.forecast(CURVE, family="plateau").error(10**6) == pytest.approx(0.1, abs=0.003)


@pytest.mark.parametrize(
    ("schedule", "per_example", "buy"),
    [("lookahead", 5, 800), ("lookahead", 7, 0), ("lookahead(ratio=1.5)", 7, 400)],
)
def test_the_schedule_takes_a_step_only_if_it_pays(schedule, per_example, buy):
    # The next 800 examples save 6.0 each, and the next 400 save 8.3 each.
    costs = dw.Costs(per_example=per_example, per_error=1, predictions=100_000)
    assert dw.plan(dw.forecast(CURVE, family="plateau"), costs, schedule=schedule).buy == buy
