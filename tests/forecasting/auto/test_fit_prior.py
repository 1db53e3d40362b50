import pickle
from pathlib import Path

import numpy as np
import pytest

import dataworth as dw
import dataworth.testing
from support.commands import refusal, run_json
from support.curves import PRICES, falling_curve

FORMAT_1 = Path(__file__).with_name("files") / "prior-format-1.npz"
SIZES = 100 * 2 ** np.arange(8)


def stalling_curve(seed):
    """A team whose losses stop falling at 1,600 examples, which the default cannot know."""
    rng = np.random.default_rng(seed)
    losses = rng.uniform(1, 2) + rng.uniform(1, 2) * (np.minimum(SIZES, 1600) / 100) ** -0.15
    return dw.Curve(SIZES, losses + rng.normal(0, 0.002, SIZES.size), metric="log-loss")


@pytest.fixture(scope="module")
def adapted():
    return dw.fit_prior({f"task {seed}": stalling_curve(seed) for seed in range(6)})


def test_it_learns_what_the_curves_share_and_says_so(adapted):
    new = stalling_curve(99)
    pilot = new.select(new.n <= 1600)
    ours, default = (dw.forecast(pilot, forecaster=each).error(12_800) for each in (adapted, "auto"))
    assert abs(ours - new.error[-1]) < 0.5 * abs(default - new.error[-1])
    assert adapted.beats_default
    assert adapted.scores.miss < adapted.default_scores.miss
    assert "it beat the default" in str(adapted)


def test_it_is_tested_on_groups_that_it_did_not_see():
    """Each group goes on in the opposite way to the other, so what is learnt from one misleads."""
    stalling = [stalling_curve(seed) for seed in range(3)]
    dropping = [each.replace(error=each.error * np.minimum(1600 / SIZES, 1) ** 0.3) for each in stalling]
    prior = dw.fit_prior(stalling + dropping, groups=list("aaabbb"))
    assert not prior.beats_default
    assert "keep using the default" in str(prior)


def test_the_saved_file_forecasts_the_same_and_holds_no_pickle(adapted, tmp_path):
    adapted.save(path := tmp_path / "ours.npz")
    plans = [dw.plan(dw.forecast(falling_curve(), forecaster=each), PRICES) for each in (adapted, path)]
    assert plans[0].saving_interval == plans[1].saving_interval
    with np.load(path, allow_pickle=False) as stored:
        assert {name: stored[name].dtype.kind for name in stored} == {
            "dataworth_format": "i",
            "widths": "i",
            "weights": "f",
        }


def test_it_is_a_forecaster_that_can_be_sent_to_a_worker(adapted):
    dw.testing.check_forecaster(pickle.loads(pickle.dumps(adapted)))


def test_a_file_of_format_1_forecasts_as_it_did_when_it_was_written():
    forecast = dw.forecast(falling_curve(eval_rows=1000), forecaster=FORMAT_1)
    assert [forecast.error(5000), *forecast.interval(5000)] == pytest.approx(
        [0.13594, 0.10956, 0.15167], rel=1e-3
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"dataworth_format": 2}, "Upgrade dataworth"),
        ({"dataworth_format": "1"}, "not a saved prior"),
        ({"widths": [3, 4]}, "damaged"),
        ({"widths": [[1.5]]}, "damaged"),
        ({"weights": np.zeros(7)}, "damaged"),
        ({"weights": np.array([print], dtype=object)}, "damaged"),
    ],
)
def test_a_file_with_other_contents_is_refused(tmp_path, change, message):
    with np.load(FORMAT_1) as stored:
        np.savez(path := tmp_path / "changed.npz", **dict(stored) | change)
    with pytest.raises(dw.InputError, match=message):
        dw.forecast(falling_curve(), forecaster=path)


@pytest.mark.parametrize("kept", [0, 10, 500, -10])
def test_a_file_that_was_cut_short_is_refused(tmp_path, kept):
    (path := tmp_path / "cut.npz").write_bytes(FORMAT_1.read_bytes()[:kept])
    with pytest.raises(dw.InputError, match="damaged"):
        dw.forecast(falling_curve(), forecaster=path)


@pytest.mark.parametrize(
    ("curves", "options", "message"),
    [
        (falling_curve(), {}, "list or a mapping"),
        ([falling_curve()] * 2, {}, "at least 3"),
        ([falling_curve(), "b.csv", falling_curve()], {}, "Entry 1 is not a Curve"),
        (
            {"a": falling_curve(), "b": falling_curve(), "c": falling_curve([10, 20, 40])},
            {},
            "'c' is too short",
        ),
        ([falling_curve()] * 3, {"groups": [1, 2]}, "2 labels"),
        ([falling_curve()] * 3, {"groups": [1, 1, 1]}, "one group"),
    ],
)
def test_refusals(curves, options, message):
    with pytest.raises(dw.InputError, match=message):
        dw.fit_prior(curves, **options)


def test_the_command_saves_a_prior_that_other_commands_take(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    curves = {f"{seed}.csv": stalling_curve(seed) for seed in range(3)}
    for name, curve in curves.items():
        curve.save(name)
    fitted = run_json("fit-prior", *curves, "-o", "ours.npz")
    prior = dw.fit_prior(curves)
    assert fitted == prior.to_dict()
    used = run_json("forecast", "--curve", "0.csv", "--forecaster", "ours.npz")
    expected = dw.forecast(curves["0.csv"], forecaster=prior).error(12_800)
    assert used["points"][0]["error"] == expected
    assert "overwrite" in refusal("fit-prior", *curves, "-o", "0.csv")
