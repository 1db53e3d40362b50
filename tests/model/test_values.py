import dataclasses
import pickle

import numpy as np
import pytest

import dataworth as dw
from support.curves import PRICES, falling_curve


def test_a_curve_owns_its_largest_size_unless_told_more():
    assert dw.Curve([10, 40, 20], [0.3, 0.1, 0.2]).owned == 40
    assert dw.Curve([10, 40, 20], [0.3, 0.1, 0.2], owned=50).owned == 50


def test_repeated_sizes_are_averaged():
    curve = dw.Curve([20, 10, 20, 10], [0.1, 0.5, 0.3, 0.3])
    assert curve.sizes.tolist() == [10, 20]
    assert curve.mean_error == pytest.approx([0.4, 0.2])


@pytest.mark.parametrize("fits", [[], [True, False], [9]])
def test_selecting_fits_that_do_not_exist_is_refused(fits):
    with pytest.raises(dw.InputError, match="has 9 fits"):
        falling_curve().select(fits)


def test_a_curve_keeps_its_own_copy_and_cannot_change():
    errors = np.array([0.3, 0.2, 0.1])
    curve = dw.Curve([1, 2, 3], errors)
    errors[0] = 0.9
    assert curve.error[0] == 0.3
    for copy in (curve, pickle.loads(pickle.dumps(curve))):
        with pytest.raises(ValueError, match="read-only"):
            copy.error[0] = 0.5
    with pytest.raises(dataclasses.FrozenInstanceError):
        curve.owned = 7


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"n": [1, 2], "error": [0.1, 0.2, 0.3]}, "one entry per fit"),
        ({"n": [], "error": []}, "a size for each fit"),
        ({"n": [0.1, 0.5, 1.0], "error": [0.3, 0.2, 0.1]}, "not fractions"),
        ({"n": [1, 2, 3], "error": [0.3, np.nan, 0.1]}, "contains nan"),
        ({"n": [1, 2, 3], "error": [0.3, -0.2, 0.1]}, "contains -0.2"),
        ({"n": [1, 2, 3], "error": [30, 20, 10]}, "Divide percentages by 100"),
        ({"n": [1, 2, 3], "error": ["a", "b", "c"]}, "must be a number"),
        ({"n": [1, 2, 3], "error": [0.7, 0.8, 0.9], "metric": "accuracy"}, "is a score"),
        ({"n": [1, 2, 3], "error": [0.3, 0.2, 0.1], "owned": 2}, "at least that many"),
        ({"n": [1, 2, 3], "error": [0.3, 0.2, 0.1], "eval_rows": 0}, "eval_rows"),
    ],
)
def test_a_bad_curve_is_refused_with_its_cause(arguments, cause):
    with pytest.raises(dw.InputError, match=cause):
        dw.Curve(**arguments)


@pytest.mark.parametrize("field", ["per_example", "per_error", "predictions", "per_cpu_second", "per_order"])
@pytest.mark.parametrize("price", [-1, float("nan"), float("inf"), "5", True, [1, 2]])
def test_a_bad_price_is_refused_by_name(field, price):
    with pytest.raises(ValueError, match=field) as caught:
        dw.Costs(**{"per_example": 1, "per_error": 1, "predictions": 1, field: price})
    assert isinstance(caught.value, dw.DataworthError)


def test_results_and_errors_survive_pickling():
    curve = falling_curve(eval_rows=500, fit_seconds=np.arange(9.0))
    for value in (
        curve,
        PRICES,
        dw.plan(curve, PRICES),
        dw.forecast(curve),
        dw.forecast(curve, family="power"),
    ):
        assert pickle.loads(pickle.dumps(value)) == value
    for error in (dw.InputError("why"), dw.PluginError("who")):
        copy = pickle.loads(pickle.dumps(error))
        assert (type(copy), str(copy)) == (type(error), str(error))


@pytest.mark.parametrize(
    ("price", "written"), [(0, "0"), (0.004, "0.004"), (12.5, "12.50"), (40, "40"), (16463.3, "16,463.30")]
)
def test_money_is_written_with_the_digits_that_matter(price, written):
    curve = dw.Curve([10, 20, 40], [0.4, 0.3, 0.25])
    plan = dw.plan(curve, dw.Costs(per_example=price), available=41, schedule="straw-man")
    assert f"example for {written} currency units. This follows" in str(plan)


def test_losses_are_written_with_the_digits_that_matter():
    rates = dw.Curve([1, 2, 3, 4], [0.139, 0.046, 0.0012, 0.00004])
    assert str(rates).split()[-7::2] == ["13.9%", "4.60%", "0.12%", "0.0040%"]
    assert str(dw.Curve([1], [4.56789], metric="mse")).split()[-1] == "4.568"


@pytest.mark.parametrize(
    ("code", "message", "action", "saving"),
    [
        (
            "threshold",
            "The decision threshold alone cuts the cost of a prediction by 20%, from 1,250 to 999.5, with no "
            "new data. The curve assumes it, so have forest say 'yes' above a probability of 0.1.",
            "have forest say 'yes' above a probability of 0.1",
            lambda plan: 250.5 * 500_000,
        ),
        (
            "better-learner",
            "The built-in learner boosting does clearly better than tree: trained on the same 1,600 rows, it "
            "has a loss of 7.50% against 10.0%. If you can use it, measure with it before you buy.",
            "switch to the built-in learner boosting",
            lambda plan: 0.25 * plan.current_cost_items.errors,
        ),
    ],
)
def test_the_warnings_in_stored_curves_still_give_free_gains(code, message, action, saving):
    plan = dw.plan(falling_curve(warnings=[dw.Notice(code, message)]), PRICES)
    (gain,) = plan.free_gains
    assert (gain.code, gain.action, gain.saving) == (code, action, pytest.approx(saving(plan)))
