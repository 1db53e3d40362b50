"""`least_regret` against a table of every order's saving in every draw."""

import numpy as np
import pytest

import dataworth as dw
from support.curves import PRICES, repeated_curve
from support.price_lists import every_order_cost

FORECAST = dw.forecast(repeated_curve())
LARGEST = 4000
ORDERS = np.arange(LARGEST + 1)


def every_saving(bills, budget, per_error, predictions, per_cpu_second=0.0):
    """With the orders along the last axis. One that the budget does not pay for saves minus infinity."""
    errors, seconds = FORECAST.error(800 + ORDERS), FORECAST.cpu_seconds(800 + ORDERS)
    gains = np.multiply.outer(per_error * predictions, errors[0] - errors)
    gains = gains - np.multiply.outer(per_cpu_second, seconds - seconds[0])
    return np.where(bills <= (np.inf if budget is None else budget), gains - bills, -np.inf)


def plain_bills(per_example, per_order):
    return np.multiply.outer(per_example, ORDERS) + np.multiply.outer(per_order, ORDERS > 0)


def check(found, savings):
    regrets = (savings.max(-1, keepdims=True) - savings).reshape(-1, ORDERS.size)
    assert found.buy == regrets.mean(0).argmin()
    assert found.regret.ravel() == pytest.approx(regrets[:, found.buy], abs=1e-7)
    assert found.expected_regret == pytest.approx(regrets.mean(0).min())
    assert found.saving == pytest.approx(savings[..., found.buy].mean())
    assert found.unprofitable_share == (savings[..., found.buy] < 0).mean()


@pytest.mark.parametrize("budget", [None, 500])
@pytest.mark.parametrize("seed", range(4))
def test_joint_draws(seed, budget):
    rng = np.random.default_rng(seed)
    size = rng.lognormal(0, 1, 12)  # Errors and predictions rise together.
    stakes = {"per_error": size * rng.uniform(1, 2, 12), "predictions": 1e4 * size}
    stakes["per_cpu_second"] = rng.uniform(0, 50, 12)
    buying = {"per_example": rng.uniform(0.2, 1, 12), "per_order": rng.uniform(0, 200, 12)}
    found = dw.least_regret(FORECAST, **stakes, **buying, budget=budget, available=800 + LARGEST)
    check(found, every_saving(plain_bills(**buying), budget, **stakes))
    assert found.value_of_knowing == {}


@pytest.mark.parametrize("budget", [None, 700])
def test_the_value_of_knowing_one_price(budget):
    per_example, per_error = np.array([0.2, 0.5, 0.9]), np.geomspace(0.1, 20, 5)[:, None]
    found = dw.least_regret(
        FORECAST, per_example=per_example, per_error=per_error, predictions=1e4, budget=budget, available=4800
    )
    savings = every_saving(plain_bills(per_example, 0), budget, per_error, 1e4)
    check(found, savings)
    blind = savings.mean((0, 1)).max()
    assert found.value_of_knowing == pytest.approx(
        {
            "per_example": savings.mean(0).max(1).mean() - blind,
            "per_error": savings.mean(1).max(1).mean() - blind,
        }
    )


@pytest.mark.parametrize("budget", [None, 1000])
def test_a_price_list(budget):
    costs = dw.Costs(packs={300: 180, 1000: 450}, min_charge=200, predictions=1e4)
    fees, per_error = np.array([0.0, 150]), np.geomspace(0.2, 30, 6)[:, None]
    found = dw.least_regret(
        FORECAST, costs=costs, per_order=fees, per_error=per_error, budget=budget, available=800 + LARGEST
    )
    check(
        found, every_saving(every_order_cost(costs, LARGEST) + plain_bills(0, fees), budget, per_error, 1e4)
    )


@pytest.mark.parametrize(("log", "mean"), [(False, 10.5), (True, 19 / np.log(20))])
def test_a_range_is_planned_at_its_mean(log, mean):
    found = dw.least_regret(FORECAST, costs=PRICES, per_error=dw.PriceRange(1, 20, log=log))
    assert found.buy == pytest.approx(dw.plan(FORECAST, PRICES.replace(per_error=mean), rounds=1).buy, abs=1)
    assert found.value_of_knowing == pytest.approx({"per_error": found.expected_regret})
    assert found.buy_interval[0] < found.buy < found.buy_interval[1]
    assert found.plot().get_xlabel() == "Cost of an error"


def test_known_prices_leave_no_regret():
    found = dw.least_regret(FORECAST, costs=PRICES)
    assert (found.buy, found.expected_regret) == (dw.plan(FORECAST, PRICES, rounds=1).buy, 0)
    assert "need not know them more exactly" in str(found)


def test_the_plan_keeps_the_discount_rate_and_the_gpu_price():
    costs = PRICES.replace(predictions_per_year=5000, lifetime_years=10, discount_rate=0.2, per_gpu_hour=3)
    found = dw.least_regret(FORECAST, costs=costs, per_error=[4, 6])
    assert found.plan.costs == costs
    assert found.plan.payback_years == dw.plan(FORECAST, costs, rounds=1).payback_years
    assert found.value_of_knowing == pytest.approx({"per_error": found.expected_regret})
    assert dw.least_regret(FORECAST, costs=PRICES.replace(per_order=500), per_order=0).plan.costs == PRICES


def test_an_order_that_pays_only_at_rare_prices_is_not_confident():
    found = dw.least_regret(FORECAST, costs=PRICES, per_error=[0.01] * 9 + [20])
    assert (found.plan.confident, found.confident, found.unprofitable_share) == (True, False, 0.9)
    assert "price-long-shot" in [each.code for each in found.warnings]


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: dw.PriceRange(5, 1), "low end first"),
        (lambda: dw.PriceRange(0, 1, log=True), "cannot reach 0"),
        (lambda: dw.least_regret(FORECAST, costs=PRICES, per_error=[]), "no draws"),
        (lambda: dw.least_regret(FORECAST, per_example=1, per_error=[1, 2]), "predictions is missing"),
        (
            lambda: dw.least_regret(FORECAST, costs=PRICES.replace(min_charge=9), per_example=[1, 2]),
            "minimum",
        ),
    ],
)
def test_refusals(make, words):
    with pytest.raises(dw.InputError, match=words):
        make()


def test_free_examples_are_not_taken_if_training_on_them_costs_more_than_they_save():
    costs = dw.Costs(per_example=0.01, min_charge=40, per_error=1, predictions=10_000, per_cpu_second=200)
    found = dw.least_regret(FORECAST, costs=costs, per_error=[0.5, 1.5], available=800 + LARGEST)
    bills = np.maximum(0.01 * ORDERS, 40) * (ORDERS > 0)
    savings = every_saving(bills, None, 1, 10_000, 200)
    assert 0 < found.buy == savings.argmax() < LARGEST
    assert found.saving == pytest.approx(found.savings.mean())
