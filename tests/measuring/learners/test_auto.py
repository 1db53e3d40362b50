"""What `auto` chooses, and that choosing does not flatter the curve."""

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import make_circles

import dataworth as dw
from support.commands import run
from support.measuring import ONCE, QUICK, blobs, messages

COSTS = dw.Costs(per_example=1, per_error=1, predictions=10_000)


def circles(rows=200):
    return make_circles(rows, noise=0.1, factor=0.4, random_state=0)


def test_it_takes_the_quickest_learner_unless_another_is_better():
    assert dw.measure("auto", *blobs(200), **ONCE).learner == "logistic"
    curve = dw.measure("auto", *circles(), **ONCE)
    assert curve.learner == "svm"
    assert curve.error < 0.05


def test_trees_win_where_one_column_among_many_has_steps():
    X = np.random.default_rng(0).uniform(size=(300, 8))
    curve = dw.measure("auto", X, 10 * np.floor(6 * X[:, 0] % 2), metric="mae", **ONCE)
    assert curve.learner == "deep-boosting"
    assert curve.error < 0.3 * curve.baseline_error


@pytest.mark.parametrize("data", [circles, messages])
def test_the_name_of_the_choice_gives_the_same_curve(data):
    chosen = dw.measure("auto", *data(), **QUICK)
    assert np.array_equal(dw.measure(chosen.learner, *data(), **QUICK).error, chosen.error)


def test_beside_other_learners_the_choice_has_a_name_of_its_own():
    curves = dw.measure_learners(["auto", "linear-text"], *messages(), **ONCE)
    assert [curve.learner for curve in curves] == ["linear-text (auto)", "linear-text"]


@pytest.mark.parametrize(
    "options", [{"metric": "log-loss"}, {"metric": "neg_brier_score"}, {"fp_cost": 2, "fn_cost": 1}]
)
def test_it_gives_probabilities_where_they_are_needed(options):
    curve = dw.measure("auto", *circles(), **ONCE, **options)
    assert curve.error < 0.4 * curve.baseline_error


def test_on_labels_of_pure_noise_it_finds_nothing():
    """Three classes leave boosting out, which keeps this quick. The true error of any model is 2/3."""
    errors, options = [], {"sizes": [1.0], "repeats": 1}
    for seed in range(12):
        X, y = np.random.default_rng(seed).normal(size=(90, 5)), np.arange(90) % 3
        curves = dw.measure_learners(["auto", "logistic", "svm"], X, y, **options)
        errors.append([curve.error.mean() for curve in curves])
    chosen, *fixed = np.transpose(errors)
    assert chosen.mean() == pytest.approx(2 / 3, abs=0.03)
    assert chosen.mean() > np.mean(fixed) - 0.01 > np.min(fixed, axis=0).mean()


def test_a_fixed_test_set_has_no_say_in_the_choice():
    X, y = blobs(200)
    ring, inside = circles(2000)
    test = (np.c_[ring, np.zeros(2000)], inside)
    assert dw.measure("auto", X, y, test=test, sizes=[1.0], repeats=1).learner == "logistic"


def test_it_races_with_groups_times_and_weights():
    X, y = circles(300)
    rows = np.arange(300)
    curve = dw.measure(
        "auto", X, y, groups=rows // 3, time=rows, sample_weight=1 + rows % 2, sizes=[1.0], repeats=1
    )
    assert curve.error.mean() < 0.1


def test_a_campaign_keeps_its_first_choice(tmp_path):
    X, y = blobs(100)
    ring, inside = circles(400)
    more = np.c_[ring, np.zeros(400)]
    dw.Campaign(COSTS, X, y, ledger=tmp_path / "ledger.db", measuring=QUICK)
    campaign = dw.Campaign.open(tmp_path / "ledger.db")
    campaign.tell(more, inside)
    assert campaign.measure().learner == "logistic"
    assert dw.measure("auto", np.r_[X, more], np.r_[y, inside], **QUICK).learner != "logistic"


def test_the_command_says_what_it_chose(tmp_path):
    texts, y = messages()
    pl.DataFrame({"text": texts, "label": y}).write_csv(tmp_path / "data.csv")
    result = run(
        "measure",
        tmp_path / "data.csv",
        "--target",
        -1,
        "--folds",
        2,
        "--repeats",
        1,
        "-o",
        tmp_path / "curve.csv",
    )
    assert "Chose the learner linear-text" in result.stderr
    assert dw.read_curve(tmp_path / "curve.csv").learner == "linear-text"


def test_a_ledger_that_names_boosting_keeps_it(tmp_path):
    dw.Campaign(COSTS, *blobs(100), learner="boosting", ledger=tmp_path / "ledger.db", measuring=ONCE)
    campaign = dw.Campaign.open(tmp_path / "ledger.db")
    campaign.tell(*blobs(120))
    assert campaign.measure().learner == "boosting"
    assert "boosting" in str(campaign.status())


def test_many_labels_on_few_rows_are_not_boosted_one_by_one():
    X = np.random.default_rng(0).uniform(size=(300, 12))
    # Boosting is the best learner of such steps, but would need twelve models for each fit.
    assert "boosting" in dw.measure("auto", X, X[:, 0] > 0.5, **ONCE).learner
    assert "boosting" not in dw.measure("auto", X, X > 0.5, metric="label-error", **ONCE).learner
