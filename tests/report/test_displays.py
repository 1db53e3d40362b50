"""Results in a terminal, in a notebook and as frames."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from bs4 import BeautifulSoup

import dataworth as dw
from support.curves import PRICES, SIZES, falling_curve, repeated_curve


def results(curve):
    sweep = dw.sweep(curve, per_example=0.4, per_error=np.geomspace(1, 50, 1000), predictions=100_000)
    return [curve, dw.forecast(curve), dw.forecast(curve, family="power"), dw.plan(curve, PRICES), sweep]


def test_a_notebook_shows_the_words_of_the_terminal():
    for result in results(repeated_curve(warnings=[dw.Notice("leak", "Rows <b>leak</b>.")])):
        soup = BeautifulSoup(result._repr_html_(), "html.parser")
        assert soup.get_text(" ").split() == str(result).split()
        assert "Warning: Rows <b>leak</b>." in str(result)
        assert soup.table is not None


def test_large_results_stay_short():
    for result in results(falling_curve(np.arange(50, 2050))):
        assert len(str(result).splitlines()) < 35
        assert len(repr(result)) < 160
        assert "\n" not in repr(result)


def test_a_curve_shows_the_mean_and_range_at_each_size():
    curve = dw.Curve([10, 10, 2000], [0.4, 0.2, 0.125], learner="tree")
    assert str(curve).splitlines() == [
        "Learning curve of tree: 3 fits at 2 sizes. You own 2,000 rows.",
        "",
        "   rows  error           range  fits",
        "     10  30.0%  20.0% to 40.0%     2",
        "  2,000  12.5%  12.5% to 12.5%     1",
    ]


def test_a_sweep_shows_the_prices_that_vary_and_marks_the_edge():
    forecast = dw.forecast(dw.Curve(SIZES, 2 / np.sqrt(SIZES)), family="power")
    sweep = dw.sweep([forecast] * 2, per_example=1, per_error=[640, 1e6], predictions=100, available=9000)
    title, _, heading, *rows = str(sweep).splitlines()
    assert title == "The best size in 4 scenarios, at per_example = 1, predictions = 100."
    assert heading.split() == ["curve", "per_error", "best_size", "buy", "expected_error", "total_cost"]
    # The cost n + 128,000 / sqrt(n) is lowest at 64,000 ** (2 / 3).
    assert rows[2].split() == ["1", "640", "1,600", "800", "5.00%", "4,800"]
    assert rows[3].split()[2] == "9,000*"
    assert "no scenarios" in str(dw.sweep(forecast, per_example=[], per_error=1, predictions=1))


def test_a_curve_comes_back_from_its_frame():
    curve = repeated_curve(split=np.repeat(np.arange(5), SIZES.size))
    assert dw.Curve(**{column.name: column.to_numpy() for column in curve.to_frame()}) == curve


def test_a_forecast_frame_holds_the_sizes_and_level_asked_for():
    forecast = dw.forecast(repeated_curve())
    assert forecast.to_frame()["n"].to_list() == [800, 1600, 3200, 6400, 12_800, 25_600]
    row = forecast.to_frame(5000, level=0.5).row(0)
    assert row == (5000, forecast.error(5000), *forecast.interval(5000, 0.5), forecast.cpu_seconds(5000))
    with pytest.raises(dw.InputError):
        forecast.to_frame([-1])


def test_the_frames_of_any_plans_stack():
    curve = repeated_curve()
    plans = [
        dw.plan(curve, PRICES),
        dw.plan(curve, PRICES, schedule="straw-man", available=1000),
        dw.plan(curve, dw.Costs(per_example=1), goal_error=0.5),
    ]
    frame = pl.concat(each.to_frame() for each in plans)
    assert frame["buy"].to_list() == [plans[0].buy, 200, 0]
    assert frame["saving_high"].to_list() == [plans[0].saving_interval[1], None, None]
    assert frame["goal_status"].to_list() == [None, None, "met"]


def test_printing_loads_no_heavy_library():
    program = """
import sys, dataworth as dw
plan = dw.plan(dw.Curve([10, 20, 40], [0.4, 0.3, 0.25]), dw.Costs(per_example=1, per_error=9, predictions=99))
str(plan), str(plan.curve), str(plan.forecast)
print(*sys.modules.keys() & {"jinja2", "polars", "matplotlib"})
"""
    assert (
        subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout.strip() == b""
    )
