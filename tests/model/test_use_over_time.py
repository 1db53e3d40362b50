"""Predictions per year, the lifetime, the discount rate, and the other terms that describe a purchase."""

import json
import pickle

import pytest
from scipy.integrate import quad

import dataworth as dw
from support.commands import refusal, run_json
from support.curves import PRICES, falling_curve

YEARLY = PRICES.replace(predictions_per_year=50_000, lifetime_years=3, discount_rate=0.08)
ALL_TERMS = YEARLY.replace(per_test_label=2, currency="€", title="Labels for the fraud model")


@pytest.mark.parametrize(("years", "rate"), [(3, 0.08), (0.5, 0.3), (40, 0.9), (3, 0), (3, 1e-18)])
def test_the_stake_is_the_present_value_of_the_errors(years, rate):
    costs = YEARLY.replace(lifetime_years=years, discount_rate=rate)
    assert costs.predictions == 50_000 * years
    assert costs.stake == pytest.approx(quad(lambda time: 5 * 50_000 / (1 + rate) ** time, 0, years)[0])


def test_predictions_in_one_unit_replace_those_in_the_other():
    in_all = YEARLY.replace(predictions=150_000)
    assert in_all.predictions_per_year is None
    assert in_all.stake == YEARLY.stake


def test_the_terms_survive_json_a_pickle_a_repr_and_a_ledger(tmp_path):
    dw.Campaign(ALL_TERMS, falling_curve(), ledger=tmp_path / "labels.db").ask()
    assert dw.Campaign.open(tmp_path / "labels.db").status().terms.costs == ALL_TERMS
    assert dw.Costs.from_dict(json.loads(json.dumps(ALL_TERMS.to_dict()))) == ALL_TERMS
    assert pickle.loads(pickle.dumps(ALL_TERMS)) == ALL_TERMS
    assert eval(f"dw.{ALL_TERMS!r}") == ALL_TERMS


def test_flags_and_a_price_file_give_the_same_terms(tmp_path):
    (file := tmp_path / "prices.toml").write_text(
        'per_example = 0.4\nper_error = 5\npredictions_per_year = "50k"\nlifetime_years = 3\n'
        'discount_rate = "8%"\nper_test_label = 2\ncurrency = "€"\ntitle = "Labels for the fraud model"\n',
        encoding="utf-8",
    )
    assert dw.read_prices(file).costs == ALL_TERMS
    falling_curve().save(curve := tmp_path / "curve.csv")
    flags = "--example-cost 0.4 --error-cost 5 --predictions-per-year 50k --lifetime-years 3"
    flags += " --discount-rate 8% --test-label-cost 2 --currency € --title"
    from_flags = run_json("plan", "--curve", curve, *flags.split(), ALL_TERMS.title)
    assert from_flags == run_json("plan", "--curve", curve, "--prices", file)
    assert from_flags["total_cost"] == dw.plan(falling_curve(), ALL_TERMS).total_cost


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--predictions-per-year 9", "Add --lifetime-years"),
        ("--predictions 9 --discount-rate 8%", "--discount-rate needs"),
        ("--predictions 9 --lifetime-years 3 --discount-rate 8", "Give 0.08 for 8%"),
        ("--predictions 9 --lifetime-years 0", "--lifetime-years is 0"),
        ("--predictions 9 --lifetime-years 3 --predictions-per-year 9", "Leave out one of them"),
        ("--predictions 1e31", "--predictions is 1e+31, which is too large"),
        ("--predictions 9 --currency 100", "--currency is '100'"),
    ],
)
def test_unclear_terms_are_refused_by_their_flags(tmp_path, flags, cause):
    falling_curve().save(curve := tmp_path / "curve.csv")
    assert cause in refusal("plan", "--curve", curve, "--example-cost", 1, "--error-cost", 5, *flags.split())
