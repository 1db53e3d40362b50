import subprocess
import sys

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure

import dataworth as dw
from dataworth import analyses
from support.curves import PRICES, repeated_curve
from support.pages import svg_of

CURVE = repeated_curve()


@pytest.fixture
def ax():
    return Figure().add_subplot()


def lines_of(ax):
    """The lines that stand for data, without the marks and keys."""
    return [line for line in ax.lines if line.get_gid()]


def legend_of(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def diamonds_of(ax):
    return [tuple(xy) for line in ax.lines if line.get_marker() == "D" for xy in line.get_xydata()]


@pytest.mark.parametrize("name", analyses.__all__)
def test_each_analysis_draws_labelled_lines_that_differ_without_colour(name, ax):
    analysis = getattr(analyses, name)({"first": CURVE, "second": repeated_curve(seed=1)})
    assert analysis.plot(ax) is ax
    lines = lines_of(ax)
    assert len({(line.get_marker(), line.get_linestyle()) for line in lines}) == len(analysis.summary)
    assert {line.get_label() for line in lines} <= set(legend_of(ax))
    assert all([ax.get_xlabel(), ax.get_ylabel(), ax.get_title("left")])


def test_diamonds_mark_the_minima(ax):
    analyses.utility(CURVE).plot(ax)
    lowest = [tuple(line.get_xydata()[line.get_ydata().argmin()]) for line in lines_of(ax)]
    assert diamonds_of(ax) == lowest


def test_without_axes_a_plot_makes_its_own():
    matplotlib.use("agg")
    from matplotlib import pyplot

    ax = CURVE.plot()
    assert lines_of(ax)[0].get_ydata().tolist() == CURVE.mean_error.tolist()
    assert ax.figure is pyplot.gcf()
    pyplot.close(ax.figure)


def test_what_is_no_axes_is_refused():
    with pytest.raises(dw.InputError, match="matplotlib Axes"):
        CURVE.plot("curve.png")


def test_a_forecasts_band_is_its_interval(ax):
    forecast = dw.forecast(CURVE, family="power")
    forecast.plot(ax, up_to=5_000)
    band = ax.collections[0].get_paths()[0].vertices
    at_end = band[np.isclose(band[:, 0], 5_000), 1]
    assert (at_end.min(), at_end.max()) == pytest.approx(forecast.interval(5_000))


@pytest.mark.parametrize(
    ("costs", "limits"),
    [
        (PRICES, {}),
        (PRICES, {"sizes": [1_000, 3_000, 90_000]}),
        (PRICES, {"budget": 0}),
        (PRICES.replace(per_order=1e9), {}),
        (PRICES.replace(per_example=None, packs={1_000: 400}), {}),
    ],
)
def test_a_plans_diamond_is_the_lowest_point_of_its_line(costs, limits, ax):
    plan = dw.plan(dw.forecast(CURVE, family="floored-power"), costs, rounds=1, **limits)
    [line] = lines_of(plan.plot(ax))
    assert diamonds_of(ax) == [pytest.approx((plan.best_size, plan.total_cost))]
    assert line.get_ydata().min() == pytest.approx(plan.total_cost)
    assert np.isfinite(line.get_ydata()).all()


def test_a_plan_without_a_forecast_shows_its_curve(ax):
    dw.plan(CURVE, PRICES, schedule="geometric").plot(ax)
    assert lines_of(ax)[0].get_xdata().tolist() == CURVE.sizes.tolist()


def test_a_sweep_has_a_line_for_each_of_a_few_other_prices(ax):
    errors, examples = np.geomspace(10, 0.1, 30), np.arange(1.0, 12)[:, None]
    sweep = dw.sweep(
        dw.forecast(CURVE, family="power"), per_example=examples, per_error=errors, predictions=1e5
    )
    lines = lines_of(sweep.plot(ax))
    assert "6 of 11" in ax.get_title("left")
    assert lines[-1].get_label() == "price of an example 11"
    assert lines[-1].get_xydata().tolist() == np.c_[errors, sweep.best_size[-1]][::-1].tolist()


def test_unrelated_scenarios_are_dots_by_stake(ax):
    sweep = dw.sweep(
        dw.forecast(CURVE, family="power"), per_example=[1, 2], per_error=[3, 40], predictions=1e4
    )
    assert lines_of(sweep.plot(ax))[0].get_xydata().tolist() == np.c_[[3e4, 2e5], sweep.best_size].tolist()


def test_a_comparison_shows_the_excess_at_one_cpu_factor(ax):
    compared = dw.compare(
        CURVE, schedules=["uniform", "straw-man"], cost_ratios=[1, 100], cpu_factors=[0, 1e4]
    )
    lines = lines_of(compared.plot(ax, cpu_factor=1e4))
    assert [line.get_ydata().tolist() for line in lines] == compared.excess[..., 1].tolist()


@pytest.mark.parametrize("name", [r"$\nonsense{$", "_hidden", "a $x$ b"])
def test_users_text_is_drawn_as_it_is_spelt(name):
    curve = CURVE.replace(learner=name, metric=f"loss{name}")
    picture = svg_of(curve)
    assert picture.count(f"{name}</text>") == 1
    assert f"Loss ({curve.metric})</text>" in picture


def test_matplotlib_loads_only_for_a_plot():
    code = (
        "import runpy, sys, atexit; atexit.register(lambda: print('matplotlib' in sys.modules));"
        "runpy.run_module('dataworth', run_name='__main__')"
    )
    assert subprocess.check_output([sys.executable, "-c", code, "--help"], text=True).endswith("False\n")


def test_a_sweep_of_many_curves_names_budgets_and_draws_no_bad_curve():
    curves = {"bad": dw.Curve([50, 100], [0.3, 0.2]), "good": dw.Curve([50, 100, 200], [0.3, 0.25, 0.22])}
    result = dw.sweep(curves, per_example=1, per_error=[1, 5, 9], predictions=1e5, budget=[[10], [90]])
    drawn = {line.get_label(): list(line.get_ydata()) for line in result.plot().lines}
    assert drawn == {"good, budget 10": [210] * 3, "good, budget 90": [290] * 3}
    assert "budget" in str(result)
