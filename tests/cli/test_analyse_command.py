import io

import polars as pl
import pytest

from dataworth import analyses
from support.commands import refusal, run, run_json
from support.curves import PRICE_FLAGS, repeated_curve

CURVE = repeated_curve()


@pytest.fixture
def saved(tmp_path):
    CURVE.save(path := tmp_path / "pilot.csv")
    return path


@pytest.mark.parametrize("name", analyses.__all__)
def test_the_command_gives_what_python_does(name, saved):
    command = name.replace("_", "-")
    assert run_json("analyse", command, "--curve", saved) == getattr(analyses, name)(CURVE).to_dict()
    assert f" {command} " in run("analyse", "--help").stdout


def test_options_reach_the_analysis_and_csv_holds_its_rows(saved, tmp_path):
    flags = ["--cost-ratios", "5,50", "--cpu-factors", 100, "--predictions", 7, "-o", tmp_path / "out.csv"]
    printed = run("analyse", "utility", "--curve", saved, *flags, "--csv").stdout
    expected = analyses.utility(CURVE, cost_ratios=[5, 50], cpu_factors=100, predictions=7)
    assert pl.read_csv(io.StringIO(printed)).equals(expected.to_frame())
    assert (tmp_path / "out.csv").read_text() == printed


def test_curves_side_by_side_are_named_after_their_files(saved, tmp_path):
    repeated_curve(seed=1).save(other := tmp_path / "other.csv")
    summary = run_json("analyse", "learning-curves", "--curve", saved, "--beside", other)["summary"]
    assert [row["curve"] for row in summary] == ["pilot", "other"]


@pytest.mark.parametrize(
    ("command", "suffix", "start"),
    [
        (["analyse", "utility"], "pdf", b"%PDF"),
        (["compare", "--schedule", "geometric"], "svg", b"<?xml"),
        (["plan", *PRICE_FLAGS], "PNG", b"\x89PNG"),
    ],
)
def test_plot_writes_a_picture_and_leaves_the_result_alone(command, suffix, start, saved, tmp_path):
    picture = tmp_path / f"picture.{suffix}"
    assert run_json(*command, "--curve", saved, "--plot", picture) == run_json(*command, "--curve", saved)
    assert picture.read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["utilty"], "Did you mean 'utility'"),
        (["utility", "--points", 4], "--points does not apply to utility, which takes --cost-ratios"),
        (["utility", "--plot", "picture.bmp"], ".png, .svg or .pdf"),
        (["utility", "--plot", "nowhere/picture.png"], "no folder"),
        (["projection", "--family", "powr"], "Did you mean 'power'"),
    ],
)
def test_slips_are_refused_before_any_reading(flags, message):
    assert message in refusal("analyse", *flags, "absent.csv", "--target", "label")


@pytest.mark.parametrize("command", [["analyse", "utility"], ["compare"]])
def test_the_table_never_replaces_the_curve(command, saved):
    assert "overwrite" in refusal(*command, "--curve", saved, "-o", saved)
