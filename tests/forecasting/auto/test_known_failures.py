"""The ways in which a simpler forecast failed. The truths here are closed forms that the prior never saw."""

import numpy as np
import pytest
from scipy.special import ndtri

import dataworth as dw
from support.curves import SIZES, falling_curve

TRIALS = 60
HIGH_STAKES = dw.Costs(per_example=1, per_error=100, predictions=100_000)


def true_curves(level=1.0):
    """Power laws with a floor, over the range of shapes that real learners have."""
    for seed in range(TRIALS):
        rng = np.random.default_rng(seed)
        floor, start, power = rng.uniform(0.03, 0.25), rng.uniform(0.05, 0.3), rng.uniform(0.25, 0.7)
        yield rng, lambda n, a=floor, b=start, c=power: level * (a + b * (np.asarray(n) / 50) ** -c)


def observed(rng, truth, n, rows, training_noise=0.04):
    """Each scoring row has its own difficulty, which mostly stays the same at every size."""
    difficulty = 0.9 * rng.normal(size=rows) + 0.436 * rng.normal(size=(len(n), rows))
    rate = truth(n) * np.exp(training_noise * (np.asarray(n) / 100) ** -0.25 * rng.normal(size=len(n)))
    return (difficulty < ndtri(rate)[:, None]).mean(axis=1)


def coverage(cases):
    intervals = [(*dw.forecast(curve, families=[]).interval(n), true) for curve, n, true in cases]
    return np.mean([low <= true <= high for low, high, true in intervals])


def test_five_folds_given_as_five_points_are_not_five_times_the_evidence():
    def cases(labelled):
        for rng, truth in true_curves():
            errors = np.concatenate([observed(rng, truth, SIZES, 200) for _ in range(5)])
            split = np.repeat(np.arange(5), SIZES.size) if labelled else None
            yield (
                dw.Curve(np.tile(SIZES, 5), errors, eval_rows=200, split=split, owned=1000),
                3200,
                truth(3200),
            )

    assert coverage(cases(labelled=True)) >= 0.85
    assert coverage(cases(labelled=False)) >= 0.85


def test_repeated_cross_validation_counts_each_owned_row_once():
    def width(splits):
        split = np.repeat(np.arange(splits), SIZES.size)
        low, high = dw.forecast(
            falling_curve(np.tile(SIZES, splits), eval_rows=200, split=split, owned=1000)
        ).interval(800)
        return high - low

    assert width(25) == pytest.approx(width(100))
    assert width(25) > 2 * 1.645 * np.sqrt(0.17 * 0.83 / 1000) * 0.7


def test_hundreds_of_points_on_one_curve():
    n = np.arange(20, 1001, 3)
    cases = (
        (dw.Curve(n, observed(rng, truth, n, 400), eval_rows=400), 4000, truth(4000))
        for rng, truth in true_curves()
    )
    assert coverage(cases) >= 0.85


def test_sizes_in_the_millions():
    cases = [
        (
            dw.Curve(SIZES * 10_000, observed(rng, truth, SIZES, 5000, 0.01), eval_rows=5000),
            16 * 8e6,
            truth(12_800),
        )
        for rng, truth in true_curves()
    ]
    assert coverage(cases) >= 0.85
    assert np.mean([abs(dw.forecast(curve).quantile(n, 0.5) - true) for curve, n, true in cases]) < 0.03


def test_errors_near_one_in_a_thousand():
    cases = []
    for rng, truth in true_curves(level=0.006):
        errors = rng.binomial(30_000, truth(SIZES)) / 30_000
        cases.append((dw.Curve(SIZES * 10, errors, eval_rows=30_000), 32_000, truth(3200)))
    assert coverage(cases) >= 0.85
    ratios = [dw.forecast(curve).error(n) / true for curve, n, true in cases]
    assert 0.7 < np.median(ratios) < 1.15


@pytest.mark.parametrize("unit", [1e-6, 1 / 20, 20, 1e9])
def test_a_loss_that_is_no_rate_is_not_clipped_and_its_unit_is_immaterial(unit):
    def plan(unit):
        curve = dw.Curve(SIZES, unit * (4 + 30 / np.sqrt(SIZES)), eval_rows=500, metric="mse")
        return dw.plan(curve, dw.Costs(per_example=1, per_error=1 / unit, predictions=20_000))

    plain, scaled = plan(1), plan(unit)
    assert plain.verdict == "buy"
    assert 3 < plain.expected_error < 5.1
    assert (scaled.buy, scaled.best_size) == (plain.buy, plain.best_size)
    assert scaled.expected_error == pytest.approx(unit * plain.expected_error)


@pytest.mark.parametrize(
    ("errors", "code"),
    [(np.linspace(0.2, 0.3, 9), "rising"), (0.5 + 0.004 * np.cos(np.arange(9) * 2), "flat")],
)
def test_a_curve_that_rises_or_stays_at_chance_gets_a_warning_and_at_most_a_probe(errors, code):
    plan = dw.plan(dw.Curve(SIZES, errors, eval_rows=1000), HIGH_STAKES)
    assert code in [each.code for each in plan.warnings]
    assert not plan.confident
    assert plan.buy <= 3 * 800


def test_a_pilot_no_better_than_the_majority_is_no_confident_stop():
    curve = dw.Curve(
        SIZES, np.full(9, 0.024), eval_rows=1000, owned=1000, class_counts={"no": 976, "yes": 24}
    )
    plan = dw.plan(curve, dw.Costs(per_example=1, per_error=1, predictions=1000))
    assert (plan.verdict, plan.confident) == ("stop", False)
    assert "no better than always predicting the majority class (2.40%)" in plan.warnings[0].message


def test_the_size_for_a_goal_does_not_depend_on_a_seed():
    sizes = set()
    for seed in range(3):
        np.random.seed(seed)  # noqa: NPY002
        sizes.add(dw.forecast(falling_curve(eval_rows=5000)).size_for(0.14, confidence=0.7))
    assert len(sizes) == 1
    assert None not in sizes
