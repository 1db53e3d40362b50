"""Sizes in tokens or hours, counts such as 1B, and training time by the GPU hour."""

import pickle
from datetime import timedelta

import numpy as np
import pytest

import dataworth as dw
from support.commands import run, run_json

RUNS = "tokens,loss,gpu_hours\n10M,4.0,1\n40M,3.0,4\n160M,2.5,16\n0.64B,2.25,64\n"
# The loss is 2 + 2 sqrt(1e7 / n). A token costs 1e-6, and as much again to train on at 10 an hour.
BEST_SIZE = (1e6 * 1e7**0.5 / 2e-6) ** (2 / 3)
PRICES = ["--example-cost", "1e-6", "--error-cost", "0.001", "--predictions", "1B"]
GPU_COSTS = dw.Costs(per_example=1e-6, per_error=0.001, predictions=1e9, per_gpu_hour=10)


@pytest.fixture
def runs(tmp_path):
    (tmp_path / "runs.csv").write_text(RUNS)
    return tmp_path / "runs.csv"


def test_a_plan_in_tokens_and_gpu_hours_has_the_closed_form_optimum(runs):
    flags = ["--curve", runs, *PRICES, "--gpu-cost", 10, "--family", "floored-power", "--available", "1T"]
    plan = run_json("plan", *flags)
    assert (plan["unit"], plan["best_size"]) == ("tokens", pytest.approx(BEST_SIZE, rel=1e-5))
    text = run("plan", *flags).stdout
    assert "more tokens" in text
    assert "Cost of GPU time" in text
    header, row = (line.split(",") for line in run("sweep", *flags).stdout.splitlines())
    swept = dict(zip(header, row, strict=True))
    assert (float(swept["per_gpu_hour"]), int(swept["best_size"])) == (10, plan["best_size"])


def test_a_gpu_price_is_kept_as_it_was_given(runs, tmp_path):
    assert GPU_COSTS.per_cpu_second == 10 / 3600
    assert eval(f"dw.{GPU_COSTS!r}") == pickle.loads(pickle.dumps(GPU_COSTS)) == GPU_COSTS
    assert GPU_COSTS.replace(per_order=1).per_gpu_hour == 10
    assert GPU_COSTS.replace(per_gpu_hour=0).per_cpu_second == 0
    assert GPU_COSTS.replace(per_cpu_second=2).per_gpu_hour == 0
    dw.Campaign(GPU_COSTS, dw.read_curve(runs), ledger=tmp_path / "ledger")
    status = dw.Campaign.open(tmp_path / "ledger").status()
    assert (status.terms.costs, status.curve.unit) == (GPU_COSTS, "tokens")
    assert "10 per GPU hour" in str(status)
    with pytest.raises(dw.InputError, match="only one kind of training time"):
        dw.Costs(per_example=1, per_cpu_second=1, per_gpu_hour=1)


def test_a_price_file_takes_a_gpu_price_and_short_counts(tmp_path):
    (path := tmp_path / "prices.toml").write_text(
        'per_gpu_hour = 2.5\npredictions = "1.5B"\n[packs]\n1M = 20\n'
    )
    assert dw.read_prices(path).costs == dw.Costs(per_gpu_hour=2.5, predictions=1.5e9, packs={10**6: 20})
    assert dw.read_prices(path, per_cpu_second=1).costs.per_gpu_hour == 0


@pytest.mark.parametrize("kind", [list, np.array, lambda times: np.array(times, "m8[ns]")])
def test_fit_times_may_be_durations(kind):
    times = kind([timedelta(minutes=1), timedelta(hours=1), timedelta(days=1)])
    assert dw.Curve([1, 2, 3], [0.3, 0.2, 0.1], fit_seconds=times).fit_seconds.tolist() == [60, 3600, 86400]


@pytest.mark.parametrize(
    ("unit", "one"),
    [
        ("hours of audio", "hour of audio"),
        ("biopsies", "biopsy"),
        ("batches", "batch"),
        ("time series", "time series"),
    ],
)
def test_a_unit_is_saved_and_used_in_the_advice(runs, tmp_path, unit, one):
    curve = dw.read_curve(runs, unit=unit)
    curve.save(tmp_path / "saved.csv")
    assert dw.read_curve(tmp_path / "saved.csv") == curve
    plan = dw.plan(curve, GPU_COSTS)
    assert f"more {unit}" in str(plan)
    assert "example" not in str(plan)
    plan.report(tmp_path / "plan.html")
    page = (tmp_path / "plan.html").read_text()
    assert f"Price of one {one}<" in page
    assert "Price of a GPU hour" in page
    with pytest.raises(dw.InputError, match=f"its sizes count {unit}"):
        dw.read_curve(tmp_path / "saved.csv", unit="tokens")


def test_hours_of_data_are_not_taken_for_training_time(tmp_path):
    (path := tmp_path / "speech.csv").write_text("hours,wer\n100,0.2\n200,0.15\n400,0.12\n")
    flags = ["--curve", path, "--size-column", "hours", "--unit", "hours of audio"]
    assert "hours of audio  expected wer" in run("forecast", *flags).stdout
    assert dw.read_curve(path, size_column="hours").fit_seconds is None


@pytest.mark.parametrize("unit", ["", None, "<b>rows</b>", "a\x1b[0m", "x" * 41])
def test_a_unit_is_a_few_plain_words(unit):
    with pytest.raises(dw.InputError, match="plain words"):
        dw.Curve([1, 2, 3], [0.3, 0.2, 0.1], unit=unit)
