"""Prices beyond the stated limit are refused, and those at it give finite plans."""

import json

import pytest

import dataworth as dw
from support.commands import refusal
from support.curves import PRICE_FLAGS, PRICES, falling_curve

LIMIT = r"too large: the limit is 1e\+30"
SWEPT = ("per_example", "per_error", "predictions", "per_cpu_second", "per_order")


def each_price(amount):
    plain = [{name: amount} for name in (*SWEPT, "min_charge")]
    lists = [{"tiers": {100: amount}, "tiering": "graduated"}, {"packs": {126: amount}, "per_example": None}]
    return pytest.mark.parametrize("price", plain + lists, ids=lambda price: next(iter(price)))


@each_price(1.1e30)
def test_a_price_above_the_limit_is_refused(price):
    with pytest.raises(dw.InputError, match=LIMIT):
        PRICES.replace(**price)


@each_price(1e30)
@pytest.mark.parametrize("goal", [None, 0.15])
def test_a_price_at_the_limit_gives_a_finite_plan(price, goal):
    curve = falling_curve(eval_rows=2000, fit_seconds=range(1, 10))
    plan = dw.plan(curve, PRICES.replace(**price), goal_error=goal, budget=1e300)
    assert json.loads(json.dumps(plan.to_dict(), allow_nan=False))["total_cost"] > 0


def test_a_pack_whose_examples_would_cost_nothing_by_rounding_is_refused():
    with pytest.raises(dw.InputError, match="too small: the limit is 1e-30"):
        dw.Costs(packs={126: 5e-324})


@pytest.mark.parametrize("name", SWEPT)
def test_a_sweep_names_the_price(name):
    with pytest.raises(dw.InputError, match=f"{name} is 1e\\+300, which is {LIMIT}"):
        dw.sweep(falling_curve(), **dict.fromkeys(SWEPT, 1) | {name: [1, 1e300]})


def test_flags_and_price_files_are_held_to_the_limit(tmp_path):
    falling_curve().save(tmp_path / "curve.csv")
    (tmp_path / "prices.toml").write_text("per_order = 1e300")
    command = ["plan", "--curve", tmp_path / "curve.csv", *PRICE_FLAGS]
    assert "is 1e+300, which is too large" in refusal(*command, "--order-cost", "1e300")
    assert "pack at 126 is 1e+300, which is too large" in refusal(*command, "--pack", "126=1e300")
    message = refusal(*command, "--prices", tmp_path / "prices.toml")
    assert "per_order is 1e+300, which is too large" in message


def test_a_vast_pack_beside_single_examples_changes_nothing_below_it():
    plain, packed = (dw.plan(falling_curve(), PRICES.replace(packs=packs)) for packs in ({}, {10**7: 1e5}))
    assert (packed.best_size, packed.near_best, packed.buy) == (plain.best_size, plain.near_best, plain.buy)
