"""A Curve or Costs that a release pickled opens whole. Other formats are tested with their readers."""

import pickle
from pathlib import Path

import pytest

import dataworth as dw

PICKLES = Path(__file__).with_name("pickles")
ERRORS = {"per_error": 5, "predictions": 100_000}
# What each file was made from. Its name begins with the version that made it.
RELEASED = {
    "0.1.0-curve": dw.Curve(
        [100, 200, 400, 400],
        [0.3, 0.25, 0.2, 0.21],
        eval_rows=100,
        fit_seconds=[0.1, 0.2, 0.4, 0.5],
        split=[0, 0, 0, 1],
        owned=500,
        train_error=[0.0, 0.05, 0.1, 0.1],
        baseline_error=0.4,
        class_counts={"no": 300, "yes": 200},
        learner="forest",
        warnings=[dw.Notice("leak", "A column gives the label away.", serious=True)],
        failures=[dw.FailedFit(200, 1, "ValueError: one class")],
    ),
    "0.1.0-costs-plain": dw.Costs(per_example=0.4, per_cpu_second=0.01, per_order=20, **ERRORS),
    "0.1.0-costs-tiers": dw.Costs(tiers={1: 0.5, 1000: 0.4}, tiering="all-units", min_charge=100, **ERRORS),
    "0.1.0-costs-packs": dw.Costs(packs={1000: 600, 5000: 2500}, min_order=1000, **ERRORS),
    "0.2.0-curve": dw.Curve(
        [100, 200, 400], [3.0, 2.5, 2.2], metric="cost", mistake_costs={"a miss": 20, "a false alarm": 1}
    ),
    "0.2.0-costs-yearly": dw.Costs(
        per_example=0.4,
        per_error=5,
        predictions_per_year=50_000,
        lifetime_years=3,
        discount_rate=0.08,
        per_test_label=2,
        currency="EUR",
        title="Claims",
    ),
}


def opened(name):
    return pickle.loads((PICKLES / f"{name}.pickle").read_bytes())


@pytest.mark.parametrize("name", RELEASED)
def test_a_released_pickle_opens_whole(name):
    assert opened(name) == RELEASED[name]
    assert repr(opened(name)) == repr(RELEASED[name])


@pytest.mark.parametrize("costs", [name for name in RELEASED if "costs" in name])
def test_released_pickles_give_the_same_plan_as_new_values(costs):
    assert dw.plan(opened("0.1.0-curve"), opened(costs)).to_dict() == (
        dw.plan(RELEASED["0.1.0-curve"], RELEASED[costs]).to_dict()
    )
