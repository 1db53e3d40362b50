import io
import pickle
from dataclasses import dataclass

import numpy as np
import polars as pl
import pytest
from sklearn.naive_bayes import GaussianNB

import dataworth as dw
from support.campaigns import table
from support.commands import refusal, run, run_json
from support.curves import falling_curve

SIZES = 100 * np.arange(1, 51)
CURVE = falling_curve(SIZES, eval_rows=5000, fit_seconds=1e-4 * SIZES)
FLAGS = ["--schedule", "geometric(ratio=3)", "--schedule", "optimal", "--cost-ratios", "10,1000"]


@pytest.fixture
def curve_file(tmp_path):
    CURVE.save(path := tmp_path / "curve.csv")
    return path


def test_every_cell_is_the_replay_at_its_prices():
    result = dw.compare(CURVE, cost_ratios=[10, 1000], cpu_factors=[0, 1000], per_order=5, predictions=200)
    assert result.size.shape == (6, 2, 2)
    for (at, ratio, factor), size in np.ndenumerate(result.size):
        name, per_error, cpu = result.schedules[at], result.cost_ratios[ratio], result.cpu_factors[factor]
        costs = dw.Costs(per_example=1, per_error=per_error, predictions=200, per_cpu_second=cpu, per_order=5)
        alone = dw.replay(CURVE, costs, schedule=name)
        assert result.replay(name, per_error, cpu) == alone
        assert (size, result.total_cost[at, ratio, factor]) == (alone.size, alone.total_cost)
    assert result.excess == pytest.approx(result.total_cost / result.total_cost[-1] - 1)
    assert result.to_frame()["orders"].to_list() == result.orders.ravel().tolist()
    assert pickle.loads(pickle.dumps(result)) == result


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"schedules": []}, "No schedule"),
        ({"schedules": ["geometric", dw.Geometric()]}, "Two schedules are named"),
        ({"cost_ratios": []}, "flat list"),
        ({"cpu_factors": [-1]}, "at least 0"),
    ],
)
def test_senseless_comparisons_are_refused(options, message):
    with pytest.raises(dw.InputError, match=message):
        dw.compare(CURVE, **options)


def test_the_table_the_csv_and_the_json_agree(curve_file, tmp_path):
    expected = dw.compare(CURVE, schedules=["geometric(ratio=3)", "optimal"], cost_ratios=[10, 1000])
    arguments = ["compare", "--curve", curve_file, *FLAGS]
    assert run_json(*arguments) == expected.to_dict()
    assert pl.read_csv(io.StringIO(run(*arguments, "--csv").stdout)).equals(expected.to_frame())
    text = run(*arguments, "-o", tmp_path / "table.parquet").stdout
    assert pl.read_parquet(tmp_path / "table.parquet").equals(expected.to_frame())
    for replay in expected.replays:
        assert f"{replay.total_cost:,.0f}" in text or f"{replay.total_cost:.2f}" in text


class Counted(GaussianNB):
    fits = 0

    def fit(self, X, y):
        Counted.fits += 1
        return super().fit(X, y)


def test_a_pool_is_trained_on_once_for_all_prices(tmp_path):
    class Plugin:
        @dw.hookimpl
        def dataworth_learners(self):
            return [dw.Learner("counted", lambda task, seed: Counted())]

    table(400).drop("colour").write_csv(path := tmp_path / "pool.csv")
    arguments = ["compare", path, "--target", "label", "--learner", "counted", "--repeats", "1", *FLAGS]
    dw.register(plugin := Plugin())
    try:
        result = run_json(*arguments, "--cpu-factors", "0,1000")
    finally:
        dw.unregister(plugin)
    assert len(result["replays"]) == 8
    assert 95 <= Counted.fits <= 101  # Last's hundred sizes. The smallest may hold one class.


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--cost-ratios", "1,50,000"], "no thousands separator"),
        (["--cost-ratios", "-5"], "at least 0"),
        (["--json", "--csv"], "Leave out one"),
        (["--schedule", "best"], "no schedule 'best'"),
        (["-o", "table.docx"], "Cannot write a .docx"),
    ],
)
def test_the_command_refuses_slips(curve_file, flags, message):
    assert message in refusal("compare", "--curve", curve_file, *flags)


def test_a_plugin_s_schedule_is_compared_with_itself_at_other_options():
    @dataclass(frozen=True)
    class UpTo:
        size: int = 1000
        name = "up-to"

        def next_size(self, state):
            return max(self.size, state.owned)

        @dw.hookimpl
        def dataworth_schedules(self):
            return [self]

    dw.register(plugin := UpTo())
    try:
        result = dw.compare(CURVE, schedules=["up-to", "up-to(size=2000)"], cost_ratios=10)
    finally:
        dw.unregister(plugin)
    assert result.to_frame().select("schedule", "size").rows() == [
        ("up-to", 1000),
        ("up-to(size=2000)", 2000),
    ]
