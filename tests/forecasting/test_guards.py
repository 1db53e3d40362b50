import numpy as np
import pytest

import dataworth as dw
from support.curves import PRICES, SIZES, falling_curve


def warnings_of(curve, costs=PRICES, family="auto", **limits):
    plan = dw.plan(dw.forecast(curve, family=family), costs, **limits)
    assert plan.confident == (not any(each.serious for each in plan.warnings))
    return {each.code: each for each in plan.warnings}


def test_a_sound_curve_has_no_warning():
    assert warnings_of(falling_curve(eval_rows=1000, class_counts={0: 400, 1: 400})) == {}


def test_too_few_rows_says_how_many_to_get():
    warning = warnings_of(falling_curve([10, 20, 32], owned=40))["few-rows"]
    assert warning.serious
    assert "60 more" in warning.message
    assert "70 more" in warnings_of(falling_curve(eval_rows=30))["few-rows"].message


@pytest.mark.parametrize(("unit", "enough"), [("rows", 100), ("groups", 20)])
def test_getting_as_many_as_the_warning_asks_for_removes_it(unit, enough):
    """The core decides whether to warn, and Python has its own copy of the limits for the message."""
    short, full = (falling_curve([8, 12, 16], owned=owned, unit=unit) for owned in (enough - 1, enough))
    assert "Get at least 1 more" in warnings_of(short)["few-rows"].message
    assert "few-rows" not in warnings_of(full)


@pytest.mark.parametrize(("fine", "fraud", "rows"), [(795, 5, "2,400"), (888, 12, "600")])
def test_too_few_of_a_class_says_how_many_to_get(fine, fraud, rows):
    warning = warnings_of(falling_curve(class_counts={"fine": fine, "fraud": fraud}))["few-of-a-class"]
    assert warning.serious
    assert f"{20 - fraud} more of that class (about {rows} rows" in warning.message


def test_one_stray_label_among_many_classes_is_no_cause_for_doubt():
    assert warnings_of(falling_curve(class_counts={"a": 300, "b": 300, "c": 199, "typo": 1})) == {}


@pytest.mark.parametrize("rows", [None, 400])
def test_a_dip_within_noise_is_no_rise(rows):
    assert warnings_of(dw.Curve([100, 200, 400, 800], [0.30, 0.24, 0.21, 0.22], eval_rows=rows)) == {}


def test_a_fall_and_then_a_real_rise_is_one():
    curve = dw.Curve([100, 200, 400, 800, 1600], [0.30, 0.24, 0.21, 0.26, 0.31], eval_rows=2000)
    assert warnings_of(curve)["rising"].serious


@pytest.mark.parametrize(
    ("last_two", "end"), [([0.5, 0.19], "50.0% at about 6,400"), ([0.3, 0.4], "40.0% at 12,800")]
)
def test_the_warning_of_a_rise_names_where_it_ends(last_two, end):
    curve = dw.Curve(100 * 2 ** np.arange(8), [0.3, 0.27, 0.25, 0.23, 0.21, 0.2, *last_two], eval_rows=2000)
    assert f"from 20.0% at a training size of about 3,200 to {end}," in warnings_of(curve)["rising"].message


@pytest.mark.parametrize("rows", [None, 1000])
def test_an_accuracy_given_as_the_error_is_seen_to_rise(rows):
    n = 100 * 2 ** np.arange(5)
    assert (
        "lower values of this metric are better"
        in warnings_of(dw.Curve(n, 0.9 - 2 / np.sqrt(n), eval_rows=rows))["rising"].message
    )


@pytest.mark.parametrize("family", ["log", "exponential"])
def test_a_family_that_goes_where_real_curves_do_not_is_doubted(family):
    curve = falling_curve(100 * 2 ** np.arange(5))
    assert warnings_of(curve, family=family)["unlikely-family"].serious
    assert warnings_of(curve, family="floored-power") == {}


def test_a_loss_that_scatters_between_folds_is_allowed_that_scatter():
    n = np.tile(SIZES, 5)
    for seed in range(5):
        losses = (0.1 + 4 / np.sqrt(n)) * np.random.default_rng(seed).gamma(2, 0.5, n.size)
        curve = dw.Curve(n, losses, eval_rows=200, split=np.repeat(range(5), SIZES.size), metric="cost")
        assert "poor-fit" not in warnings_of(curve)


def test_owning_less_than_was_trained_on_is_remarked():
    assert not warnings_of(falling_curve(eval_rows=1000), owned=500)["borrowed-curve"].serious


def test_noise_alone_seldom_trips_a_guard():
    rng = np.random.default_rng(0)
    curves = [
        dw.Curve(SIZES, rng.binomial(500, 0.1 + 2 / SIZES**0.5) / 500, eval_rows=500) for _ in range(100)
    ]
    assert sum(bool(dw.forecast(curve, families=[]).warnings) for curve in curves) <= 3


def test_a_poor_fit_is_warned_of():
    erratic = dw.Curve(SIZES, [0.6, 0.2, 0.5, 0.1, 0.45, 0.12, 0.4, 0.08, 0.2], eval_rows=2000)
    assert warnings_of(erratic)["poor-fit"].serious
    smooth = falling_curve(np.geomspace(200, 3200, 9).round(), eval_rows=50_000)
    assert "poor-fit" in warnings_of(smooth, family="exponential")
    assert "poor-fit" not in warnings_of(smooth, family="floored-power")


def test_sizes_too_close_together():
    assert warnings_of(falling_curve([1000, 1010, 1020]))["narrow-range"].serious


def test_zero_errors_on_200_rows_are_no_proof_of_zero_error():
    curve = dw.Curve(SIZES, [0.05, 0.02, 0.01, 0.005, 0, 0, 0, 0, 0], eval_rows=200)
    forecast = dw.forecast(curve)
    assert forecast.error(800) > 0
    assert forecast.quantile(800, 0.95) > 0.5 / 200
    warning = warnings_of(curve)["no-errors"]
    assert warning.serious
    assert "1.50%" in warning.message


def test_a_flat_curve_is_serious_only_where_something_is_at_stake():
    flat = dw.Curve(SIZES, np.full(9, 0.2), eval_rows=1000)
    assert warnings_of(flat)["flat"].serious
    assert not warnings_of(flat, dw.Costs(per_example=1, per_error=1, predictions=100))["flat"].serious


def test_a_plateau_well_below_the_baseline_is_not_called_flat():
    assert "flat" not in warnings_of(dw.Curve(SIZES, np.full(9, 0.05), eval_rows=1000, baseline_error=0.5))


def test_one_huge_order_is_not_confident():
    rich = dw.Costs(per_example=0.01, per_error=100, predictions=100_000)
    assert warnings_of(falling_curve(eval_rows=1000), rich, rounds=1, available=10**8)[
        "far-extrapolation"
    ].serious


@pytest.mark.parametrize(
    ("metric", "baseline"),
    [
        ("error", "the majority class"),
        ("cost", "the class whose mistakes cost least"),
        ("balanced-error", "the same class"),
        ("1-f1", "the same class"),
        ("1-auc", "at random"),
        ("log-loss", "the class frequencies"),
        ("mae", "always predicting the median"),
        ("mse", "always predicting the mean"),
        ("rmse", "always predicting the mean"),
        ("loss", "ignores the features"),
    ],
)
def test_the_baseline_that_is_named_fits_the_loss(metric, baseline):
    flat = dw.Curve([200, 400, 800, 1600], [0.491, 0.490, 0.492, 0.490], metric=metric)
    assert baseline in warnings_of(flat)["flat"].message
    message = warnings_of(flat.replace(baseline_error=0.49))["no-skill"].message
    assert baseline in message
    assert ("use balanced-error" in message) == (metric == "error")


def test_under_costs_the_baseline_may_be_the_rare_class():
    y = np.arange(200) % 5 == 0
    curve = dw.measure(
        "logistic", np.ones((200, 1)) + np.arange(200)[:, None] // 100, y, fp_cost=1, fn_cost=50
    )
    assert curve.baseline_error == pytest.approx(0.8)
    message = {each.code: each.message for each in dw.forecast(curve).warnings}["no-skill"]
    assert "cost least in total (0.8)" in message


@pytest.mark.parametrize("family", ["floored-power", "general-weiss-tian", "mmf"])
def test_a_floor_that_the_measurements_do_not_determine_is_warned_of(family):
    def is_warned(n, errors):
        return "unidentified-floor" in warnings_of(dw.Curve(n, errors), family=family)

    n = 50 * 2 ** np.arange(9)
    noise = np.random.default_rng(0).normal(0, 0.002, n.size)
    assert not is_warned(n, 0.2 + 15 / (n + 20) + noise)
    assert is_warned(n, 0.7 - 0.02 * np.log(n) - n / 50_000 + noise)
    assert is_warned(n[:3], 0.2 + 15 / (n[:3] + 20))
