import pickle

import numpy as np
import pytest

import dataworth as dw
from support.commands import refusal, run_json
from support.curves import PRICE_FLAGS, PRICES, SIZES, falling_curve

CHEAP_ERRORS = dw.Costs(per_example=1, per_error=1, predictions=100)


@pytest.mark.parametrize(
    ("schedule", "available", "buy"),
    [
        ("uniform", None, 800),
        ("uniform", 50_000, 1000),
        (dw.Uniform(increment=250), None, 250),
        (dw.Uniform(increment=0.1), 50_000, 5000),
        ("geometric", None, 800),
        ("geometric", 1000, 200),
        (dw.Geometric(ratio=1.5), None, 400),
        ("geometric(ratio=3)", None, 1600),
        ("straw-man", 50_000, 49_200),
        ("straw-man", 800, 0),
    ],
)
def test_the_first_order_of_a_plain_plan(schedule, available, buy):
    plan = dw.plan(falling_curve(), PRICES, schedule=schedule, available=available)
    assert plan.buy == buy
    assert plan.best_size is None


@pytest.mark.parametrize("schedule", ["uniform", "geometric", "projective"])
@pytest.mark.parametrize("available", [None, 50_000])
def test_a_plain_plan_stops_where_the_last_step_did_not_pay(schedule, available):
    assert dw.plan(falling_curve(), CHEAP_ERRORS, schedule=schedule, available=available).verdict == "stop"


@pytest.mark.parametrize(
    ("extra", "buy"),
    [
        ({"per_order": 99}, 400),
        ({"per_order": 101}, 0),
        ({"per_cpu_second": 24}, 400),
        ({"per_cpu_second": 26}, 0),
    ],
)
def test_the_fee_and_the_latest_model_count_in_the_rise(extra, buy):
    # The last doubling cost 200, took 4 seconds, and saved 300.
    curve = dw.Curve([100, 200, 400], [0.5, 0.3, 0.27], fit_seconds=[1, 2, 4])
    costs = dw.Costs(per_example=1, per_error=1, predictions=10_000, **extra)
    assert dw.plan(curve, costs, schedule="geometric").buy == buy


def test_a_cross_validated_curve_steps_from_what_is_owned():
    assert dw.plan(falling_curve(owned=1000), PRICES, schedule="geometric").buy == 1000


@pytest.mark.parametrize("schedule", ["uniform", "geometric"])
def test_a_borrowed_curve_starts_with_the_first_order(schedule):
    assert dw.plan(falling_curve(), PRICES, schedule=schedule, owned=0).buy == 100


def test_the_straw_man_needs_to_know_how_much_everything_is():
    with pytest.raises(dw.InputError, match="how many examples are available, or give a budget"):
        dw.plan(falling_curve(), PRICES, schedule="straw-man")
    assert dw.plan(falling_curve(), PRICES, schedule="straw-man", budget=1000).buy == 2500


@pytest.mark.parametrize(("available", "buy"), [(None, 800), (50_000, 500)])
def test_projective_buys_an_increment_while_no_family_falls(available, buy):
    rising = dw.Curve(SIZES, np.linspace(0.2, 0.3, SIZES.size))
    assert dw.plan(rising, PRICES, schedule="projective", available=available).buy == buy


@pytest.mark.parametrize("schedule", ["uniform", "geometric", "projective"])
def test_steps_are_whole_packs(schedule):
    costs = dw.Costs(packs={1000: 400}, per_error=5, predictions=100_000)
    buy = dw.plan(falling_curve(), costs, schedule=schedule).buy
    assert buy > 0
    assert buy % 1000 == 0


def test_optimal_is_refused_outside_replays():
    for attempt in (dw.plan, lambda curve, costs, **options: dw.Campaign(costs, curve, **options)):
        with pytest.raises(dw.InputError, match="only in replay"):
            attempt(falling_curve(), PRICES, schedule="optimal")


@pytest.mark.parametrize(
    "schedule",
    [dw.Uniform(increment=0.01, t_test=0.9), dw.Geometric(ratio=3, first=10), dw.Projective(increment=50)],
)
def test_a_name_spells_out_the_options_and_makes_the_same_schedule(schedule):
    curve = dw.Curve(np.repeat(SIZES, 2), np.repeat(falling_curve().error, 2) + np.tile([0, 0.001], 9))
    plans = [dw.plan(curve, PRICES, schedule=each, available=9000) for each in (schedule, schedule.name)]
    assert "=" in schedule.name
    assert (plans[0].buy, plans[0].schedule) == (plans[1].buy, plans[1].schedule)
    assert pickle.loads(pickle.dumps(schedule)) == schedule


@pytest.mark.parametrize(
    ("schedule", "message"),
    [
        ("geometric(ratio=1)", "above 1"),
        ("geometric(ration=3)", "Did you mean 'ratio'"),
        ("geometric(3)", "cannot be read"),
        ("geometric(ratio=3", "cannot be read"),
        ("geometric(ratio=print(1))", "cannot be read"),
        ("geometric(ratio='x')", "must be one number"),
        ("uniform(increment=0)", "Give a count"),
        ("uniform(increment=1.0)", "one example or all"),
        ("uniform(increment=0.1)", "share of the available examples"),
        ("uniform(t_test=90)", "0.9 for 90%"),
        ("straw-man(ratio=2)", "has no options"),
        ("geometrc(ratio=2)", "Did you mean 'geometric'"),
    ],
)
def test_senseless_options_are_refused(schedule, message):
    with pytest.raises(dw.InputError, match=message):
        dw.plan(falling_curve(), PRICES, schedule=schedule)


def test_options_reach_the_command_line(tmp_path):
    falling_curve().save(path := tmp_path / "curve.csv")
    arguments = ["plan", "--curve", path, *PRICE_FLAGS, "--schedule"]
    assert run_json(*arguments, "geometric(ratio=3)")["buy"] == 1600
    assert "only in replay" in refusal(*arguments, "optimal")


@pytest.mark.parametrize("schedule", ["uniform", "geometric", "projective"])
def test_a_goal_is_bought_towards_until_it_is_met(schedule):
    def buy(goal_error):
        return dw.plan(falling_curve(), dw.Costs(per_example=1), schedule=schedule, goal_error=goal_error).buy

    assert (buy(0.15) > 0, buy(0.2)) == (True, 0)
    with pytest.raises(dw.InputError, match="7"):
        buy(7)


def test_projective_does_not_buy_towards_a_goal_that_it_cannot_pay_for():
    plan = dw.plan(falling_curve(), dw.Costs(per_example=1), schedule="projective", goal_error=0.1, budget=50)
    assert plan.buy == 0
