import json
import pickle

import numpy as np
import pytest
from scipy import stats

import dataworth as dw
from dataworth import analyses
from support.curves import falling_curve, repeated_curve

EVERY = [getattr(analyses, name) for name in analyses.__all__]
# Total costs at a ratio of 10, with 100 predictions: 600, 400, 450, 590.
SMALL = dw.Curve([100, 200, 300, 500], [0.5, 0.2, 0.15, 0.09], fit_seconds=[1, 4, 9, 25])


def column(rows, name):
    return [row[name] for row in rows]


@pytest.mark.parametrize("analyse", EVERY)
def test_each_gives_the_same_rows_as_a_frame_json_and_text(analyse):
    analysis = analyse({"first": repeated_curve(), "second": repeated_curve(seed=1)})
    assert analysis.name == analyse.__name__.replace("_", "-")
    assert analysis.to_frame().to_dicts() == list(analysis.rows)
    assert json.loads(json.dumps(analysis.to_dict(), allow_nan=False))["rows"] == list(analysis.rows)
    assert len(str(analysis).splitlines()) == len(analysis.rows) + len(analysis.summary) + 3
    assert set(column(analysis.summary, "curve")) == {"first", "second"}
    assert pickle.loads(pickle.dumps(analysis)) == analysis


def test_learning_curves_give_means_and_deviations():
    rows = analyses.learning_curves(dw.Curve([10, 20, 10], [0.5, 0.1, 0.3])).rows
    assert column(rows, "error") == pytest.approx([0.4, 0.1])
    assert column(rows, "standard_deviation") == [pytest.approx(np.std([0.5, 0.3], ddof=1)), None]


def test_runs_are_averaged_in_the_order_they_were_made():
    curve = dw.Curve([10, 20, 20, 10], [0.2, 0.3, 0.1, 0.6])
    analysis = analyses.effect_of_runs(curve)
    assert column(analysis.rows, "error") == pytest.approx([0.2, 0.3, 0.4, 0.2])
    assert column(analysis.summary, "rises") == [1, 0]


def test_the_t_test_is_students():
    curve = repeated_curve()
    first, second = (curve.error[curve.n == size] for size in curve.sizes[:2])
    rows = analyses.t_test(curve).rows
    assert column(rows, "p_value")[:2] == [None, pytest.approx(stats.ttest_ind(first, second).pvalue)]


def test_cpu_time_finds_the_exponent():
    analysis = analyses.cpu_time(SMALL)
    assert (analysis.summary[0]["scale"], analysis.summary[0]["exponent"]) == pytest.approx((1e-4, 2))
    assert column(analysis.rows, "fitted_seconds") == pytest.approx([1, 4, 9, 25])


def test_utility_is_equation_three():
    analysis = analyses.normalised_utility(SMALL, cost_ratios=10, cpu_factors=[0, 100])
    assert column(analysis.rows, "total_cost") == pytest.approx([600, 400, 450, 590, 700, 800, 1350, 3090])
    assert column(analysis.rows, "normalised_cost")[:4] == pytest.approx([1, 4 / 6, 0.75, 59 / 60])
    assert (
        [row["n"] for row in analysis.rows if row["best"]]
        == column(analysis.summary, "best_size")
        == [200, 100]
    )


def test_optimal_sizes_are_those_of_the_optimal_schedule():
    curve, prices = repeated_curve(), {"cost_ratios": [1, 30, 1_000], "cpu_factors": [0, 1e4]}
    optimal = dw.compare(curve, schedules=["optimal"], **prices).size[0]
    assert len(np.unique(optimal)) > 2
    assert column(analyses.size_by_cpu_factor(curve, **prices).rows, "best_size") == optimal.ravel().tolist()
    assert (
        column(analyses.size_by_cost_ratio(curve, **prices).rows, "best_size") == optimal.T.ravel().tolist()
    )


def test_projection_takes_points_until_the_curve_falls():
    sizes, errors = np.arange(100, 700, 100), np.array([0.30, 0.31, 0.32, 0.33, 0.10, 0.09])
    analysis = analyses.projection(dw.Curve(sizes, errors), family="log")
    line = stats.linregress(np.log(sizes[:5]), errors[:5])
    assert column(analysis.rows, "used") == [True] * 5 + [False]
    assert analysis.summary[0]["r"] == pytest.approx(line.rvalue)
    assert analysis.rows[-1]["projected_error"] == pytest.approx(line.intercept + line.slope * np.log(600))


def test_the_derived_optimum_of_covertype_is_the_papers_formula():
    sizes, ratios = np.arange(1_000, 436_000, 1_000), np.array([1_000, 10_000, 50_000])
    curve = dw.Curve(sizes, 0.22 - 0.22 * sizes / (sizes + 120_000))
    rows = analyses.derived_optimum(curve, cost_ratios=ratios).rows
    formula = np.maximum(np.sqrt(2_640_000 * ratios) - 120_000, 1_000)
    assert column(rows, "derived_size") == pytest.approx(formula, abs=1)
    assert column(rows, "observed_size") == pytest.approx(formula, abs=500)
    assert max(column(rows, "excess")) < 1e-4


def test_a_uniform_path_ends_one_step_past_the_minimum():
    rows = analyses.schedule_paths(SMALL, schedules=[dw.Uniform(increment=100)], cost_ratios=10).rows
    assert column(rows, "n") == [100, 200, 300]
    assert column(rows, "total_cost") == pytest.approx([600, 400, 450])


def test_curves_of_one_learner_keep_apart():
    assert column(analyses.learning_curves([SMALL, SMALL]).summary, "curve") == ["curve 1", "curve 2"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: analyses.utility("curve.csv"), "read_curve"),
        (lambda: analyses.utility([]), "Expected a Curve"),
        (lambda: analyses.utility([SMALL, SMALL.replace(metric="mse")]), "have different metrics or units"),
        (lambda: analyses.utility(SMALL, cost_ratios=[]), "cost_ratios is empty"),
        (lambda: analyses.utility(SMALL, cost_ratios=-1), "at least 0"),
        (lambda: analyses.utility(SMALL, cost_ratios=1e308), "too large"),
        (lambda: analyses.cpu_time({"a": SMALL, "b": falling_curve()}), "^b: .*no fit times"),
        (lambda: analyses.effect_of_runs(SMALL, runs=[2]), "has 1 run"),
        (lambda: analyses.projection(SMALL, points=5), "has 4 sizes"),
        (lambda: analyses.projection(SMALL.select([0, 1])), "at least three"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(dw.InputError, match=message):
        call()
